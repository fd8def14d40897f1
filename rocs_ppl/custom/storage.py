"""A run of a user's model as one netCDF file. docs/file-format.md describes the layout."""

import json
import os
from typing import Any, NamedTuple

import numpy as np

from rocs_ppl.data.nodes import NodeIndex
from rocs_ppl.posterior import storage

_AXES = "chain", "draw"


class Contents(NamedTuple):
    """All that a `CustomFit` knows, but the model's code."""

    draws: dict[str, np.ndarray]
    log_lik: np.ndarray
    nodes: list[NodeIndex]
    sites: list[str]
    """The memberships to summarise."""
    buffets: list[str]
    monitored: list[str]
    outcome: list[Any]
    """The observed site and any index into it, or nothing if the model does not settle which."""


def write(contents: Contents, path: str | os.PathLike[str]) -> None:
    draws, log_lik, nodes, *names = contents
    with storage.creating(path, storage.CUSTOM) as file:
        file.attrs["names"] = json.dumps([list(draws), *names])
        group = file.create_group("draws")
        storage.put(group, "log_lik", log_lik, _AXES)
        for index, values in enumerate(draws.values()):  # netCDF does not take every site's name
            storage.put(group, f"site_{index}", values, _AXES)
        for index, side in enumerate(nodes):
            storage.put_text(group, f"nodes_{index}", side.to_json())


def read(file: Any) -> Contents:
    arrays, (latent, sites, *names) = (
        storage.arrays_of(file["draws"]),
        json.loads(file.attrs["names"]),
    )
    draws = {name: arrays[f"site_{index}"] for index, name in enumerate(latent)}
    nodes = [
        NodeIndex.from_json(arrays[f"nodes_{i}"].tobytes().decode()) for i in range(len(sites))
    ]
    return Contents(draws, arrays["log_lik"], nodes, sites, *names)
