"""The log-likelihood of single pairs, for cross-validation by importance sampling."""

from typing import Any

import numpy as np

from rocs_ppl.data.links import contains, pair_keys
from rocs_ppl.data.network import Network
from rocs_ppl.posterior.checks import num_known_pairs
from rocs_ppl.posterior.samples import Samples
from rocs_ppl.posterior.values import log_liks

# ArviZ cannot fit a tail to equal values, which rounding and fixed parameters both produce.
_TIE_BREAK = 1e-9


def pointwise_groups(samples: Samples, network: Network, max_pairs: int) -> dict[str, Any]:
    """The xarray datasets ``log_likelihood`` and ``observed_data``."""
    import xarray as xr

    rng = np.random.default_rng(0)
    keys = known_pairs(rng, network, max_pairs)
    rows, columns = np.divmod(keys, network.shape[1])
    observed = network.values_at(rows, columns)
    values = log_liks(samples, rows, columns, observed).reshape(*samples.shape, -1)
    values -= _TIE_BREAK * rng.random((*samples.shape, 1))
    axis = "observed_pair"
    coords = {axis: keys, "source_position": (axis, rows), "target_position": (axis, columns)}
    draws = {"chain": np.arange(samples.shape[0]), "draw": np.arange(samples.shape[1])}
    attrs = {"num_known_pairs": num_known_pairs(network)}
    return {
        "log_likelihood": xr.Dataset({"link": ((*draws, axis), values)}, coords | draws, attrs),
        "observed_data": xr.Dataset({"link": (axis, observed)}, coords),
    }


def known_pairs(rng: np.random.Generator, network: Network, most: int) -> np.ndarray:
    """The keys of all known pairs, or of a uniform sample that depends only on which they are."""
    cells, width = network.shape[0] * network.shape[1], network.shape[1]
    wanted = 1.2 * (most + 100) * cells / max(num_known_pairs(network), 1)
    keys = rng.choice(cells, min(cells, int(wanted)), replace=False)
    rows, columns = np.divmod(keys, width)
    known = ~contains(pair_keys(network.kind, network.shape, *network.unknown.T), keys)
    if network.kind != "bipartite":
        known &= rows < columns if network.kind == "undirected" else rows != columns
    return np.sort(keys[known][:most])
