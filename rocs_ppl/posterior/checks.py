"""Predictive checks: does the observed network look like those that the model generates?"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from rocs_ppl import markup
from rocs_ppl.data.kinds import Kind
from rocs_ppl.data.network import Network

_WALKS_AT_ONCE = 4_000_000


class Profile(NamedTuple):
    """What one network is compared on."""

    statistics: dict[str, float]
    histograms: dict[str, np.ndarray]


class Predictive:
    """Simulated networks beside the observed one. Its unknown pairs are unknown in them too.

    Attributes
    ----------
    observed : Network
    networks : list of Network
    """

    def __init__(self, observed: Network, networks: Sequence[Network]) -> None:
        self.observed, self.networks = observed, list(networks)

    def statistics(self) -> pd.DataFrame:
        """Each simulated network's statistics, one network a row."""
        return pd.DataFrame([each.statistics for each in self._profiles[1:]]).rename_axis("network")

    def checks(self) -> pd.DataFrame:
        """Compare each statistic with its simulations.

        Returns
        -------
        DataFrame
            ``observed``; the simulations' ``mean`` and 90% range from ``lower`` to ``upper``; and
            ``p_value``, the share of them above the observed value, with ties counted as half.
            One near 0 or 1 marks something that the model misses.
        """
        observed, simulated = pd.Series(self._profiles[0].statistics), self.statistics()
        table = {
            "observed": observed,
            "mean": simulated.mean(),
            "lower": simulated.quantile(0.05),
            "upper": simulated.quantile(0.95),
            "p_value": (simulated.gt(observed).mean() + simulated.ge(observed).mean()) / 2,
        }
        return pd.DataFrame(table).rename_axis("statistic")

    def distributions(self) -> dict[str, tuple[pd.Series, pd.DataFrame]]:
        """Histograms of degrees, counts and shared partners: the observed, and one a simulation."""
        result = {}
        for name in self._profiles[0].histograms:
            counts = pd.DataFrame([pd.Series(each.histograms[name]) for each in self._profiles])
            counts = counts.fillna(0).astype(int).rename_axis(columns=name)
            result[name] = counts.iloc[0].rename("observed"), counts[1:].reset_index(drop=True)
        return result

    def __repr__(self) -> str:
        table = self.checks().to_string(float_format="{:.6g}".format)
        return f"{self._title}\n{table}"

    def _repr_html_(self) -> str:
        return markup.card(self._title, markup.frame(self.checks()))

    @property
    def _title(self) -> str:
        return f"{len(self.networks)} networks simulated like {self.observed}"

    @cached_property
    def _profiles(self) -> list[Profile]:
        return [profile(network) for network in (self.observed, *self.networks)]


def profile(network: Network) -> Profile:
    """Density, degrees, values, triangles and shared partners. The last two ignore direction.

    Shared partners are counted for each linked pair. A bipartite network has no triangles: it has
    four-cycles, and shared partners for each two rows that have any.
    """
    adjacency = network.sparse_adjacency()
    names = {
        "undirected": ["degree"],
        "directed": ["out_degree", "in_degree"],
        "bipartite": ["row_degree", "column_degree"],
    }[network.kind]
    statistics, histograms = {"density": network.num_edges / max(num_known_pairs(network), 1)}, {}
    for name, axis in zip(names, (1, 0), strict=False):
        degrees = adjacency.sum(axis).astype(int)
        statistics |= {f"{name}_sd": degrees.std(), f"{name}_max": degrees.max()}
        histograms[name] = np.bincount(degrees)
    if network.outcome == "sign":
        statistics |= _of_signs(network.sparse_adjacency(valued=True), network.kind)
    elif network.values is not None:
        values, strengths = network.values, network.sparse_adjacency(valued=True).sum(1)
        statistics |= {"count_total": values.sum(), "count_max": values.max(initial=0)}
        statistics["share_of_ones"] = np.sum(values == 1) / max(len(values), 1)
        statistics["row_total_sd"] = strengths.std()
        histograms["log2_count"] = np.bincount(np.log2(values).astype(int))
    if network.kind == "directed":
        statistics["reciprocity"] = (adjacency * adjacency.T).sum() / max(network.num_edges, 1)
        adjacency = adjacency.maximum(adjacency.T)
    partners = _shared_partners(adjacency, linked_only=network.kind != "bipartite")
    counts = np.arange(len(partners))
    if network.kind == "bipartite":
        statistics["four_cycles"] = partners @ (counts * (counts - 1) // 2)
    else:
        degrees, closed = adjacency.sum(1), partners @ counts
        statistics["triangles"] = closed / 3
        statistics["transitivity"] = closed / max(degrees @ (degrees - 1) / 2, 1)
    statistics["shared_partners_mean"] = partners @ counts / max(partners.sum(), 1)
    histograms["shared_partners"] = partners
    return Profile({name: float(value) for name, value in statistics.items()}, histograms)


def _of_signs(signs: sparse.csr_array, kind: Kind) -> dict[str, float]:
    """A triangle is balanced if the product of its signs is positive."""
    negative = (signs < 0).sum(1)
    found = {"share_negative": negative.sum() / max(signs.nnz, 1), "negative_sd": negative.std()}
    if kind == "directed":
        found["mutual_agreement"] = _share_positive(signs * signs.T)
    if kind != "bipartite":
        signs = sparse.csr_array(signs + signs.T).sign()
        forms, blocks = (signs, abs(signs)), list(_row_blocks(abs(signs)))
        net, total = (sum(((x[rows] @ x) * x[rows]).sum() for rows in blocks) for x in forms)
        found["balanced_triangles"] = (1 + net / max(total, 1)) / 2
    return found


def _share_positive(signs: sparse.csr_array) -> float:
    return (signs > 0).sum() / max(signs.nnz, 1)


def num_known_pairs(network: Network) -> int:
    """How many pairs are data."""
    rows, columns = network.shape
    ordered = rows * (columns - (network.kind != "bipartite"))
    return ordered // (1 + (network.kind == "undirected")) - len(network.unknown)


def _shared_partners(adjacency: sparse.csr_array, linked_only: bool) -> np.ndarray:
    """How many pairs of rows share 0, 1, 2, ... partners."""
    transposed = sparse.csr_array(adjacency.T)
    histogram = np.zeros(int(adjacency.sum(1).max()) + 1, int)
    for rows in _row_blocks(adjacency):
        shared = adjacency[rows] @ transposed
        if linked_only:
            shared = shared * adjacency[rows]
        upper = sparse.triu(shared, rows.start + 1).data.astype(int)
        histogram += np.bincount(upper, minlength=len(histogram))
    if linked_only:
        histogram[0] = adjacency.nnz // 2 - histogram[1:].sum()
    return histogram[: np.flatnonzero(histogram).max(initial=0) + 1]


def _row_blocks(adjacency: sparse.csr_array) -> Iterator[slice]:
    """Ranges of rows with a bounded number of two-step walks, which bounds the memory."""
    walks = np.cumsum(adjacency @ adjacency.sum(0)) // _WALKS_AT_ONCE
    bounds = np.flatnonzero(np.diff(walks, prepend=-1, append=-1))
    return map(slice, bounds[:-1], bounds[1:], strict=True)
