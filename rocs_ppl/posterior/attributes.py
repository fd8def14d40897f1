"""The attributes of nodes that set a cluster apart from the other nodes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats

_MOST_LISTED = 3
_FALSE_ALARMS = 0.05
"""The chance that a cluster of random nodes gets any attribute, by Bonferroni's bound."""

_Finding = tuple[int, float, str]
"""A cluster, a p-value and its text."""


def distinctive(attributes: Any, nodes: pd.Index, members: sparse.csr_array) -> list[str]:
    """For each row of ``members``, its most telling attributes in words."""
    table = _by_node(attributes, nodes)
    findings: list[list[tuple[float, str]]] = [[] for _ in range(members.shape[0])]
    for name, values in table.items():
        known = values.notna().to_numpy()
        is_measure = pd.api.types.is_numeric_dtype(values) and values.nunique() > 2
        test = _measures if is_measure else _categories
        for cluster, chance, text in test(str(name), values[known], members[:, known]):
            if chance * table.shape[1] < _FALSE_ALARMS:
                findings[cluster].append((chance, text))
    return ["; ".join(text for _, text in sorted(each)[:_MOST_LISTED]) for each in findings]


def _by_node(attributes: Any, nodes: pd.Index) -> pd.DataFrame:
    table = pd.DataFrame(attributes)
    table = table.set_index("node") if "node" in table.columns else table
    if not table.index.is_unique:
        twice = table.index[table.index.duplicated()][0]
        raise ValueError(f"attributes has more than one row for the node {twice!r}.")
    if not nodes.isin(table.index).any():
        raise ValueError(
            f"attributes must be indexed by node, or have a column 'node'. The nodes start with "
            f"{nodes[:3].tolist()}, and its rows with {table.index[:3].tolist()}."
        )
    return table.reindex(nodes)


def _categories(name: str, values: pd.Series, members: sparse.csr_array) -> Iterator[_Finding]:
    """Fisher's exact test that a value is commoner inside."""
    codes, labels = pd.factorize(values)
    shape = len(codes), len(labels)
    counts = (
        members @ sparse.csr_array((np.ones(len(codes)), (range(len(codes)), codes)), shape)
    ).tocoo()
    inside, sizes = counts.data, members.sum(1)[counts.row]
    overall = np.bincount(codes, minlength=len(labels))[counts.col]
    chances = stats.hypergeom.sf(inside - 1, len(codes), overall, sizes) * len(labels)
    for i in np.flatnonzero(chances < _FALSE_ALARMS):
        shares = inside[i] / sizes[i], (overall[i] - inside[i]) / (len(codes) - sizes[i])
        text = f"{name} = {labels[counts.col[i]]} ({shares[0]:.0%} against {shares[1]:.0%})"
        yield counts.row[i], chances[i], text


def _measures(name: str, values: pd.Series, members: sparse.csr_array) -> Iterator[_Finding]:
    """The rank-sum test, in its normal approximation."""
    numbers, ranks = values.to_numpy(float), values.rank().to_numpy()
    sizes, total = members.sum(1).astype(float), len(ranks)
    variances = sizes * (total - sizes) / (total - 1) * ranks.var()
    scores = members @ (ranks - ranks.mean()) / np.sqrt(np.where(variances > 0, variances, np.inf))
    chances, inside = 2 * stats.norm.sf(abs(scores)), members @ numbers
    for k in np.flatnonzero(chances < _FALSE_ALARMS):
        means = inside[k] / sizes[k], (numbers.sum() - inside[k]) / (total - sizes[k])
        way = "high" if scores[k] > 0 else "low"
        yield int(k), chances[k], f"{way} {name} (mean {means[0]:.3g} against {means[1]:.3g})"
