"""Pair covariates from a table of the nodes' attributes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from rocs_ppl.data.columns import parse_numbers
from rocs_ppl.data.covariates import MOST_COVARIATES
from rocs_ppl.data.kinds import Kind
from rocs_ppl.data.limits import MAX_DENSE_CELLS, check_size
from rocs_ppl.data.nodes import NodeIndex, as_pandas

_OF_NUMBERS: dict[str, Any] = {
    "gap": lambda source, target: abs(source - target),
    "sender": lambda source, target: source,
    "receiver": lambda source, target: target,
    "either": np.add,
}
_FORMS = ("same", *_OF_NUMBERS)
_ENDS = {"sender": (0,), "receiver": (1,)}


def term_matrices(
    terms: Iterable[str], tables: tuple[Any, Any], kind: Kind, nodes: tuple[NodeIndex, NodeIndex]
) -> dict[str, np.ndarray]:
    """By name, the row-by-column matrices of terms. Tables and nodes are the rows' and columns'."""
    shape = len(nodes[0]), len(nodes[1])
    found: dict[str, np.ndarray] = {}
    for term in terms:
        form, _, column = term.partition(":")
        if form not in _FORMS or not column:
            raise ValueError(f"A term is FORM:COLUMN with a form among {_FORMS}, not {term!r}.")
        if form in _ENDS and kind == "undirected":
            raise ValueError(f"An undirected link has no {form}. Use 'either:{column}'.")
        ends = [_attribute(tables[end], column, nodes[end]) for end in _ENDS.get(form, (0, 1))]
        parts = {term: ends} if form == "same" else _as_numbers(term, form, ends)
        check_size(len(found) + len(parts), MOST_COVARIATES, f"covariates with {term!r}")
        check_size((len(found) + len(parts)) * shape[0] * shape[1], MAX_DENSE_CELLS, "term values")
        for name, values in parts.items():
            pair = values[0].to_numpy()[:, None], values[-1].to_numpy()
            found[name] = np.broadcast_to(_OF_NUMBERS.get(form, np.equal)(*pair), shape)
    return found


def _attribute(table: Any, column: str, nodes: NodeIndex) -> pd.Series:
    table = as_pandas(table)
    if not isinstance(table, pd.DataFrame):
        raise ValueError(f"The attribute {column!r} needs a table with a row for each node.")
    table = table.set_index("node") if "node" in table else table
    if column not in table:
        raise ValueError(f"The attributes have no column {column!r}, only {list(table.columns)}.")
    values = table[column].iloc[NodeIndex(table.index).positions(nodes.index, "the attributes")]
    numbers, is_text = parse_numbers(values)
    if (gaps := np.isnan(numbers) & ~is_text).any():
        raise ValueError(f"The node {nodes.names[gaps.argmax()]!r} has no value of {column!r}.")
    return values if is_text.any() else pd.Series(numbers, name=column)


def _as_numbers(term: str, form: str, ends: list[pd.Series]) -> dict[str, list[pd.Series]]:
    """Numbers as they are. Categories give a term for each but the commonest."""
    if all(map(pd.api.types.is_float_dtype, ends)):
        return {term: ends}
    if form == "gap":
        raise ValueError(f"{term!r} needs numbers. For categories use 'same:{ends[0].name}'.")
    texts = [values.astype(str) for values in ends]
    levels = pd.concat(texts).sort_values().value_counts(sort=False)
    others = levels.index.drop(levels.idxmax())
    if others.empty:
        raise ValueError(f"The attribute of {term!r} is the same for every node.")
    return {f"{term}={level}": [1.0 * (values == level) for values in texts] for level in others}
