"""What is known about each pair of nodes, checked and put in node order."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rocs_ppl.data.edges import as_dense, as_numbers
from rocs_ppl.data.kinds import Kind
from rocs_ppl.data.limits import MAX_DENSE_CELLS, check_size
from rocs_ppl.data.nodes import NodeIndex
from rocs_ppl.data.similarity import is_unlabelled

MOST_COVARIATES = 32
_ROUNDING = 1e-6
# With fewer links, an honest covariate could match them by chance.
_LEAST_LINKS_TO_ECHO = 10


class Covariates(NamedTuple):
    """Pair covariates, standardised so that one prior suits them all, whatever their units."""

    names: list[str]
    values: np.ndarray
    """By covariate, row and column: mean 0 and variance 1 over all pairs, known or not."""
    means: np.ndarray
    scales: np.ndarray

    @classmethod
    def of(cls, given: Any, kind: Kind, rows: NodeIndex, columns: NodeIndex) -> Covariates:
        """Check a dict from names to matrices: arrays in node order, or labelled DataFrames."""
        if not (isinstance(given, Mapping) and given and all(isinstance(k, str) for k in given)):
            raise ValueError("covariates must map names to matrices, as in {'distance': matrix}.")
        check_size(len(given), MOST_COVARIATES, "covariates")
        check_size(len(given) * len(rows) * len(columns), MAX_DENSE_CELLS, "covariate values")
        pairs = np.ones((len(rows), len(columns)), bool)
        if kind != "bipartite":
            np.fill_diagonal(pairs, False)
        values, moments = np.zeros((len(given), *pairs.shape), np.float32), []
        for (name, data), standard in zip(given.items(), values, strict=True):
            matrix = np.where(pairs, _in_node_order(name, data, rows, columns), 0.0)
            _refuse(~np.isfinite(matrix), name, "must be finite, with no gaps", rows, columns)
            if not (spread := np.ptp(matrix[pairs])):
                raise ValueError(f"The covariate {name!r} is the same for every pair.")
            if kind == "undirected":
                rule = "must be symmetric, since the network is undirected"
                _refuse(abs(matrix - matrix.T) > _ROUNDING * spread, name, rule, rows, columns)
                matrix = (matrix + matrix.T) / 2
            moments.append((matrix[pairs].mean(), matrix[pairs].std()))
            standard[pairs] = (matrix[pairs] - moments[-1][0]) / moments[-1][1]
        return cls(list(given), values, *np.transpose(moments))

    def given(self) -> dict[str, np.ndarray]:
        """By name, the matrices in their own units."""
        return {
            name: values * scale + mean for name, values, mean, scale in zip(*self, strict=True)
        }


def refuse_echoes(covariates: Covariates, adjacency: np.ndarray, kind: Kind) -> None:
    """Refuse what is plainly made from the links: it would explain them by themselves."""
    known, links = ~np.isnan(adjacency), np.nan_to_num(adjacency).astype(np.float32)
    if links.sum() < _LEAST_LINKS_TO_ECHO:
        return
    echoes = {"the links themselves": links}
    if kind != "bipartite":
        known &= known.T
        echoes["the number of shared partners"] = links @ links
    if kind == "directed":
        echoes["the transposed adjacency"] = links.T
        echoes["the sum of both directions"] = links + links.T
        echoes["the links in either direction"] = np.maximum(links, links.T)
    echoes = {what: _centred(echo[known]) for what, echo in echoes.items()}
    for name, matrix in zip(covariates.names, covariates.values, strict=True):
        values = matrix[known]
        # Weighted links are told by where they rise above the least value.
        forms = _centred(values), _centred(values > values.min(initial=np.inf))
        for what, echo in echoes.items():
            if any(abs(echo @ form) > 1 - _ROUNDING for form in forms):
                raise ValueError(
                    f"The covariate {name!r} is made from the outcome: it is {what}. The fit would "
                    "be no posterior, and held-out scores would leak. Leave it out."
                    + " For mutual links, use ROCS(reciprocity=True)."
                    * (kind == "directed")
                )


def _centred(values: np.ndarray) -> np.ndarray:
    """Of length 1, so that the product of two is their correlation."""
    centred = values - values.sum(dtype=float) / max(len(values), 1)
    return centred / (np.linalg.norm(centred) or 1.0)


def _in_node_order(name: str, data: Any, rows: NodeIndex, columns: NodeIndex) -> np.ndarray:
    matrix = as_numbers(data, f"covariate {name!r}")
    if isinstance(data, pd.DataFrame):
        for axis, (labels, nodes) in enumerate(zip(data.axes, (rows, columns), strict=True)):
            if not is_unlabelled(labels, nodes):
                where = f"the {('rows', 'columns')[axis]} of the covariate {name!r}"
                matrix = matrix.take(NodeIndex(labels).positions(nodes.index, where), axis)
    if matrix.shape != (len(rows), len(columns)):
        raise ValueError(
            f"The covariate {name!r} is {matrix.shape[0]} by {matrix.shape[1]}, but the network "
            f"is {len(rows)} by {len(columns)}."
        )
    return as_dense(matrix)


def _refuse(invalid: np.ndarray, name: str, rule: str, rows: NodeIndex, columns: NodeIndex) -> None:
    if invalid.any():
        row, column = divmod(int(invalid.argmax()), len(columns))
        pair = rows.names[row], columns.names[column]
        raise ValueError(f"The covariate {name!r} {rule}; see the pair {pair!r}.")
