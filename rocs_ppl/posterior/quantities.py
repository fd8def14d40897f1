"""What the chains are compared on: quantities that do not depend on column order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from rocs_ppl.blockmodel.design import coefficient_sites
from rocs_ppl.data.links import contains, pair_keys
from rocs_ppl.data.network import Network
from rocs_ppl.posterior.columns import Columns
from rocs_ppl.posterior.probabilities import pair_draws
from rocs_ppl.posterior.samples import Samples

_PAIRS_OF_A_KIND = 10
_WALKS = 200


class Quantities(NamedTuple):
    scalars: dict[str, np.ndarray]
    """By chain and draw."""
    pairs: list[str]
    link_probability: np.ndarray
    """By chain, draw and pair."""

    def flat(self) -> dict[str, np.ndarray]:
        """Every quantity by chain and draw, named as ArviZ's summary names it."""
        names = [f"link_probability[{pair}]" for pair in self.pairs]
        by_pair = np.moveaxis(self.link_probability, -1, 0)
        return self.scalars | dict(zip(names, by_pair, strict=True))


def monitor(
    samples: Samples, network: Network, columns: Sequence[Columns], learned: Sequence[str]
) -> Quantities:
    """Collect the number of clusters, the log-likelihood, learned scalars and some pairs."""
    counts = [side.num_clusters().astype(float) for side in columns]
    scalars = {"num_clusters": np.sum(counts, axis=0), "train_log_lik": samples.log_lik}
    if network.kind == "bipartite":
        scalars |= {"row_num_clusters": counts[0], "column_num_clusters": counts[1]}
    values = samples.packed.all_scalars
    scalars |= {name: values[name].astype(float) for name in learned}
    if network.covariates is not None:  # by the user's names, and in the user's units
        names, _, _, scales = network.covariates
        for site, name, scale in zip(coefficient_sites(values), names, scales, strict=True):
            if site in scalars:
                scalars[f"coefficient of {name}"] = scalars.pop(site) / scale
    rows, targets = watched_pairs(network)
    ends = network.rows.index[rows].tolist(), network.columns.index[targets].tolist()
    labels = [f"{source}, {target}" for source, target in zip(*ends, strict=True)]
    if len(set(labels)) < len(labels):  # such as the nodes 1 and "1"
        labels = [f"{label} #{number}" for number, label in enumerate(labels)]
    return Quantities(scalars, labels, pair_draws(samples, rows, targets).astype(float))


def watched_pairs(network: Network) -> tuple[np.ndarray, np.ndarray]:
    """Some links, and some other pairs a short walk apart. The network alone decides which.

    Most pairs are far apart and near zero in every chain, which would show nothing.
    """
    rng = np.random.default_rng(0)
    adjacency = network.sparse_adjacency()
    links = pair_keys(network.kind, network.shape, *network.links.T)
    near = np.empty(0, np.int64)
    if len(links):
        starts, ends = network.links[rng.integers(len(links), size=_WALKS)].T
        if network.kind == "bipartite":
            ends = _step(rng, adjacency, _step(rng, sparse.csr_array(adjacency.T), ends))
        else:
            ends = _step(rng, sparse.csr_array(adjacency + adjacency.T), ends)
        near = pair_keys(network.kind, network.shape, starts, ends)
    if contains(links, near).all():
        near = pair_keys(network.kind, network.shape, *rng.integers(network.shape, size=(20, 2)).T)
    kinds = links, near[~contains(links, near)]
    chosen = [rng.choice(keys, min(len(keys), _PAIRS_OF_A_KIND), replace=False) for keys in kinds]
    return np.divmod(np.concatenate(chosen), network.shape[1])


def _step(rng: np.random.Generator, adjacency: sparse.csr_array, nodes: np.ndarray) -> np.ndarray:
    return adjacency.indices[rng.integers(adjacency.indptr[nodes], adjacency.indptr[nodes + 1])]
