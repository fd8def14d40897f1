"""A fit as one netCDF file. docs/file-format.md describes the layout."""

import json
import math
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from scipy import sparse

from rocs_ppl.blockmodel.families import family_named
from rocs_ppl.blockmodel.parameters import SIGN, Parameters, Side
from rocs_ppl.data.covariates import Covariates
from rocs_ppl.data.files import atomic_buffer
from rocs_ppl.data.kinds import Outcome
from rocs_ppl.data.network import Network
from rocs_ppl.data.nodes import NodeIndex
from rocs_ppl.gibbs import slot_lists
from rocs_ppl.gibbs.chain import ChainState
from rocs_ppl.gibbs.draws import slot_type
from rocs_ppl.posterior.record import Record
from rocs_ppl.posterior.samples import Samples

FIT, PREDICTOR, CUSTOM = "rocs_ppl fit", "rocs_ppl predictor", "rocs_ppl custom fit"
VERSIONS = {FIT: 2, PREDICTOR: 1, CUSTOM: 1}

_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_MOST_COMPRESSION = 1100  # deflate reaches 1,032 to 1
_VALUES: dict[Outcome, str] = {"count": "values", "sign": "signs"}
_STATE_FIELDS = [name for name in ChainState._fields if name != "params"]


class Contents(NamedTuple):
    network: Network
    samples: Samples
    record: Record
    states: list[ChainState]
    """Where each chain stopped, with its parameters packed."""


def write(contents: Contents, path: str | os.PathLike[str]) -> None:
    """Write a fit atomically."""
    with creating(path, FIT, contents.network) as file:
        write_draws(file, *contents[1:])


@contextmanager
def creating(
    path: str | os.PathLike[str], form: str, network: Network | None = None
) -> Iterator[Any]:
    """Give a file that holds any network, and replaces ``path`` if the block ends well."""
    import h5netcdf

    with atomic_buffer(path) as buffer, h5netcdf.File(buffer, "w") as file:
        file.attrs.update(format=form, format_version=VERSIONS[form])
        if network is not None:
            file.attrs["kind"] = network.kind
            _write_network(file.create_group("network"), network)
        yield file


def write_draws(file: Any, samples: Samples, record: Record, states: list[ChainState]) -> None:
    """Add all of a fit but its network."""
    file.attrs.update(link=samples.link, record=json.dumps(record._asdict()))
    group = file.create_group("draws")
    _write_parameters(group, samples.packed, ("chain", "draw"))
    put(group, "log_lik", samples.log_lik, ("chain", "draw"))
    for name, values in samples.counts.items():
        put(group, f"counts_{name}", values, ("chain", "draw", "accepted_or_made"))
    for chain, state in enumerate(states):
        group = file.create_group(f"state_{chain}")
        _write_parameters(group, state.params, ())
        for name in _STATE_FIELDS:
            put(group, name, getattr(state, name))


def read(path: str | os.PathLike[str]) -> Contents:
    """Read a fit whole, and close the file."""
    return read_with(path, {FIT: read_contents})


def read_with(path: str | os.PathLike[str], readers: Mapping[str, Callable[[Any], Any]]) -> Any:
    """Return what the reader for the file's format makes of it, and close the file."""
    import h5netcdf

    foreign = f"{path} is not a saved rocs_ppl fit."
    with Path(path).open("rb") as file:
        start = file.read(len(_HDF5_SIGNATURE))
    if not start or not _HDF5_SIGNATURE.startswith(start):
        raise ValueError(foreign if start else f"{foreign} It is empty.")
    try:
        with h5netcdf.File(os.fspath(path), "r") as file:
            ours = (form := str(file.attrs.get("format"))) in readers
            version = int(file.attrs["format_version"]) if ours else 0
            if ours and 1 <= version <= VERSIONS[form]:
                _check_claimed_size(file, Path(path).stat().st_size)
                return readers[form](file)
    except (OSError, LookupError, ValueError, TypeError, RuntimeError) as error:
        raise ValueError(f"{path} is truncated or damaged: {error}") from error
    raise ValueError(
        f"{path} has format version {version}, and this rocs_ppl reads up to {VERSIONS[form]}. "
        "Upgrade rocs_ppl to load it."
        if ours
        else foreign
    )


def _check_claimed_size(file: Any, num_bytes: int) -> None:
    variables = [each for group in file.groups.values() for each in group.variables.values()]
    if sum(math.prod(each.shape) for each in variables) > _MOST_COMPRESSION * num_bytes:
        raise ValueError("it claims more values than it can hold.")


def read_contents(file: Any) -> Contents:
    """Read the fit in an open file."""
    record = Record(**json.loads(file.attrs["record"]))
    network = read_network(file)
    draws = arrays_of(file["draws"])
    link, counts = family_named(file.attrs["link"]).name, _prefixed(draws, "counts_")
    samples = Samples(link, _read_parameters(draws), draws["log_lik"], counts=counts)
    states = []
    for chain in range(samples.shape[0]):
        arrays = arrays_of(file[f"state_{chain}"])
        arrays["filled"] = np.asarray(arrays["filled"].any())  # format 1 has one for each side
        states.append(ChainState(_read_parameters(arrays), *(arrays[n] for n in _STATE_FIELDS)))
    sizes = tuple(samples.packed.sides[end].relevant.shape[-1] for end in (0, -1))
    if sizes != network.shape:
        raise ValueError("its draws do not belong to its network.")
    return Contents(network, samples, record, states)


def _write_network(group: Any, network: Network) -> None:
    put(group, "links", network.links, ("link", "end"))
    put(group, "unknown", network.unknown, ("unknown_pair", "end"))
    if network.values is not None:
        put(group, _VALUES[network.outcome], network.values, ("link",))
    if network.covariates is not None:
        names, values, *moments = network.covariates
        put_text(group, "covariate_names", json.dumps(names))
        put(group, "covariates", values, ("covariate", "row", "column"))
        put(group, "covariate_moments", moments, ("moment", "covariate"))
    sides = zip((network.rows, network.columns), network.similarities, strict=False)
    for side, (nodes, similarity) in enumerate(sides):
        put_text(group, f"nodes_{side}", nodes.to_json())
        if isinstance(similarity, np.ndarray):
            put(group, f"similarity_{side}", similarity, (f"node_{side}", f"other_node_{side}"))
        elif similarity is not None:
            for part in ("data", "indices", "indptr"):
                put(group, f"similarity_{side}_{part}", getattr(similarity, part))


def read_network(file: Any) -> Network:
    """Read the network in an open file."""
    arrays, kind = arrays_of(file["network"]), file.attrs["kind"]
    sides, similarities = [], []
    for side in range(2 if kind == "bipartite" else 1):
        sides.append(NodeIndex.from_json(arrays[f"nodes_{side}"].tobytes().decode()))
        similarity = arrays.get(name := f"similarity_{side}")
        if f"{name}_data" in arrays:
            parts = tuple(arrays[f"{name}_{part}"] for part in ("data", "indices", "indptr"))
            similarity = sparse.csr_array(parts, shape=(len(sides[-1]),) * 2)
            similarity.check_format()
        similarities.append(similarity)
    pairs, covariates = (arrays["links"], arrays["unknown"]), None
    if "covariates" in arrays:
        names = json.loads(arrays["covariate_names"].tobytes())
        covariates = Covariates(names, arrays["covariates"], *arrays["covariate_moments"])
    outcome: Outcome = "sign" if _VALUES["sign"] in arrays else "count"
    given: Any = similarities, covariates, arrays.get(_VALUES[outcome]), outcome
    return Network.from_positions(kind, sides[0], sides[-1], *pairs, *given)


def _write_parameters(group: Any, params: Any, axes: tuple[str, ...]) -> None:
    for index, side in enumerate(params.sides):
        for name, values in side._asdict().items():
            if values is not None:
                put(group, f"{name}_{index}", values, (*axes, f"node_{index}", f"place_{index}"))
    for prefix, part in params.parts.items():
        for index, values in enumerate(part.effects):
            node = f"node_{min(index, len(params.sides) - 1)}"
            put(group, f"{prefix}effects_{index}", values, (*axes, node))
        put(group, f"{prefix}weights", part.weights, (*axes, "slot", "target_slot"))
        put(group, f"{prefix}intercept", part.intercept, axes)
        for name, values in part.hyper.items():
            put(group, f"{prefix}hyper_{name}", values, axes)


def _read_parameters(arrays: dict[str, Any]) -> Parameters:
    sides = tuple(
        Side(
            _as_lists(arrays[f"memberships_{i}"]),
            arrays[f"relevant_{i}"],
            arrays.get(f"arrival_{i}"),
        )
        for i in (0, 1)
        if f"memberships_{i}" in arrays  # the model of any signs has none
    )
    effects = tuple(arrays[f"effects_{index}"] for index in range(1 + ("effects_1" in arrays)))
    hyper, signs = _prefixed(arrays, "hyper_"), _prefixed(arrays, SIGN)
    params = Parameters(sides, arrays["weights"], arrays["intercept"], effects, hyper)
    return params.with_signs(_read_parameters(signs)) if signs else params


def _as_lists(stored: np.ndarray) -> Any:
    """Format 1 has a bit for each slot."""
    if slot_lists.are_lists(stored):
        return stored
    rows = stored.reshape(-1, stored.shape[-1])
    nodes, byte = rows.nonzero()
    entry, bit = np.unpackbits(rows[nodes, byte][:, None], axis=1).nonzero()
    entries, capacity = (nodes[entry], 8 * byte[entry] + bit), 8 * stored.shape[-1]
    table = sparse.csr_array((np.ones(len(bit), bool), entries), (len(rows), capacity))
    lists = slot_lists.from_table(table).astype(slot_type(capacity))
    return lists.reshape(*stored.shape[:-1], -1)


def _prefixed(arrays: dict[str, Any], prefix: str) -> dict[str, Any]:
    return {name.removeprefix(prefix): x for name, x in arrays.items() if name.startswith(prefix)}


def put(group: Any, name: str, values: Any, axes: tuple[str, ...] = ()) -> None:
    """Write an array. Axes beyond those named take the array's name; spare names are ignored."""
    values = np.asarray(jax.device_get(values))
    axes = (*axes, *(f"{name}_axis_{axis}" for axis in range(len(axes), values.ndim)))
    for axis, size in zip(axes, values.shape, strict=False):
        if axis not in group.dimensions:
            group.dimensions[axis] = size
    options: dict[str, Any] = {"fletcher32": True} if values.ndim and values.size else {}
    # Random floats do not compress, but a W that is mostly zero does.
    if options and (values.dtype.kind != "f" or 2 * np.count_nonzero(values) < values.size):
        options |= {"compression": "gzip", "compression_opts": 1}
    # netCDF has no booleans. xarray reads this attribute as we do.
    stored = values.view(np.int8) if values.dtype == bool else values
    variable = group.create_variable(name, axes[: values.ndim], data=stored, **options)
    if values.dtype == bool:
        variable.attrs["dtype"] = "bool"


def put_text(group: Any, name: str, text: str) -> None:
    put(group, name, np.frombuffer(text.encode(), np.uint8))


def arrays_of(group: Any) -> dict[str, Any]:
    return {
        name: np.asarray(variable[...], bool if "dtype" in variable.attrs else None)
        for name, variable in group.variables.items()
    }
