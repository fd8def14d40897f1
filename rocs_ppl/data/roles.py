"""Which columns of an edge list are its ends and its weights. What is not plain is asked."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from rocs_ppl.data import vocabulary as words
from rocs_ppl.data.choices import Choices, unclear
from rocs_ppl.data.columns import (
    find_column,
    listed,
    named_column,
    named_ends,
    parse_numbers,
    plain,
    require_numbers,
)

_MOST_COLUMNS = 30
_LEAST_OVERLAP = 0.1
_SAMPLE_ROWS = 500
_SIZE_NAMES = [name for name in words.WEIGHT_NAMES if name != "sign"]


def end_columns(table: pd.DataFrame, choices: Choices) -> tuple[int, int]:
    """Return the ends' positions: as chosen, by name, by convention, or by shared names."""
    if choices.source is not None:
        return named_column(table, choices.source), named_column(table, choices.target)
    if named := named_ends(table.columns):
        return named
    names = [plain(name) for name in table.columns]
    free = [column for column, name in enumerate(names) if name not in words.WEIGHT_NAMES]
    if len(free) < 2:
        raise ValueError("An edge list needs two columns of nodes, but this has one.")
    other = words.BOOKKEEPING.fullmatch, words.KIND_OF_EDGE.fullmatch
    if len(kept := [c for c in free if not any(match(names[c]) for match in other)]) > 1:
        free = kept
    key = None if choices.bipartite else find_column(table, words.NODE_NAMES)
    if table.empty or (len(free) == 2 and key is None):
        return free[0], free[1]

    distinct = {c: pd.Index(table.iloc[:, c].unique(), dtype=object) for c in free[:_MOST_COLUMNS]}
    overlap = {} if choices.bipartite else _overlaps(distinct)
    first_two = free[0], free[1]
    best = max(overlap, key=lambda pair: overlap[pair] * len(distinct[pair[0]]), default=first_two)
    doubt = "It is unclear which two columns hold the nodes"
    is_keyed = key is not None and table.iloc[:, key].is_unique
    if is_keyed and (not overlap or (len(free) == 2 and set(names) & set(words.LABEL_NAMES))):
        doubt = "This looks like a table of nodes, not of edges"
    elif len(free) == 2 or _is_conventional(table, free):
        if max(overlap.values(), default=0) <= 2 * overlap.get(first_two, 0):
            return first_two
    # Beside two columns with more names, the pair may be attributes of those, such as their teams.
    elif len(overlap) == 1:
        rest = [len(distinct[column]) for column in distinct if column not in best]
        if sum(size > max(len(distinct[end]) for end in best) for size in rest) < 2:
            return best
    source, target = (table.columns.tolist()[column] for column in best)
    raise unclear(table, doubt, f"Name the edges' ends, as in source={source!r}, target={target!r}")


def _overlaps(distinct: dict[int, pd.Index]) -> dict[tuple[int, int], float]:
    """Return the pairs of columns that draw on the same names, with the share in common."""
    nodes = {}
    for column, names in distinct.items():
        numbers = parse_numbers(names[:_SAMPLE_ROWS])[0]
        if not (
            (numbers > np.floor(numbers)).all() or np.isin(numbers, (-1, 0, 1)).all()
        ):  # measures, flags
            nodes[column] = names[names != ""]
    shared = {(i, j): nodes[i].isin(nodes[j]).sum() for i, j in combinations(nodes, 2)}
    shares = {(i, j): n / (len(nodes[i]) + len(nodes[j]) - n) for (i, j), n in shared.items() if n}
    return {pair: share for pair, share in shares.items() if share >= _LEAST_OVERLAP}


def _is_conventional(table: pd.DataFrame, free: list[int]) -> bool:
    """Two columns of text before numbers, or three columns with no header, the last a weight."""
    is_text = parse_numbers(table.iloc[:_SAMPLE_ROWS, free])[1].mean(axis=0) > 0.5
    if _is_bare_triple(table):
        return not is_text[2] or _signs(table.iloc[:, 2]) is not None
    return bool(is_text[:2].all() and not is_text[2:].any())


def _is_bare_triple(table: pd.DataFrame) -> bool:
    """Whether a table has three columns and no header, or only one like V1, V2, V3."""
    return table.shape[1] == 3 and all(words.DEFAULT_NAME.fullmatch(plain(c)) for c in table)


def name_different_things(first: Any, second: Any) -> bool:
    """Whether two columns are headed as userId and movieId are, and unlike citing and cited."""
    stems = [re.sub(r"\d|id$|^id", "", plain(name)) for name in (first, second)]
    alike = stems[0][:3] == stems[1][:3] or min(map(len, stems)) < 3
    return not (alike or named_ends([first, second]))


def column_weights(
    table: pd.DataFrame, ends: tuple[int, int], choices: Choices
) -> tuple[np.ndarray, str]:
    """Return an edge list's weights, and which columns gave them, in words."""
    others = table.iloc[:, [column for column in range(table.shape[1]) if column not in ends]]
    if choices.weight is None and _is_bare_triple(table) and 2 not in ends:
        third = others.iloc[:, 0]
        if _signs(third) is not None or np.isfinite(parse_numbers(third[:_SAMPLE_ROWS])[0]).any():
            choices = replace(choices, weight=third.name)

    def may_be_weights(name: str, column: pd.Series) -> bool:
        if name == "id" or words.BOOKKEEPING.fullmatch(name):
            return False
        return (choices.signed and column.nunique() > 1) or bool(
            (parse_numbers(column)[0] <= 0).any()
        )

    return _weights(table, others, choices, may_be_weights)


def attribute_weights(attributes: pd.DataFrame, choices: Choices) -> tuple[np.ndarray, str]:
    """As `column_weights`, for a graph, whose edges often carry what only a drawing needs."""

    def may_be_weights(name: str, column: pd.Series) -> bool:
        telling = words.DISTANCE.fullmatch(name) or words.KIND_OF_EDGE.fullmatch(name)
        return bool(choices.signed and telling and column.astype(str).nunique() > 1)

    return _weights(attributes, attributes, choices, may_be_weights)


def _weights(
    table: pd.DataFrame, others: pd.DataFrame, choices: Choices, may_be_weights: Callable[..., bool]
) -> tuple[np.ndarray, str]:
    """Use the column that the user names, or those named as a size and as a sign, or else ask."""
    used = [] if choices.weight is False else _weight_columns(others, choices)
    if choices.weight is None and not used:
        doubtful = [name for name, column in others.items() if may_be_weights(plain(name), column)]
        if doubtful:
            raise unclear(
                table,
                f"It is unclear whether the weights are in {listed(doubtful)}",
                "A weight is a link's strength or sign, never a distance, and 0 is no link. "
                "Name the column with weight=, or set weight=False",
            )
    weights = np.ones(len(others))
    for column in used:
        if (values := _signs(others.iloc[:, column])) is None:
            values = require_numbers(others.iloc[:, [column]])[:, 0]
        weights = np.where(values < 0, abs(weights), weights) * values
    notes = {"weights from": others.columns[used], "not used:": others.columns.delete(used)}
    return weights, "; ".join(
        f"{say} {listed(names)}" for say, names in notes.items() if len(names)
    )


def _weight_columns(others: pd.DataFrame, choices: Choices) -> list[int]:
    if choices.weight is not None:
        return [named_column(others, choices.weight)]
    size, sign = find_column(others, _SIZE_NAMES), find_column(others, ["sign"])
    for position, (_, column) in enumerate(others.items()):
        is_worded = choices.signed and position != size and _signs(column) is not None
        if sign is None and is_worded and (column != "-").any():  # dashes alone only mark gaps
            sign = position
    return [column for column in (size, sign) if column is not None]


def _signs(column: pd.Series) -> np.ndarray | None:
    """Return a column of words such as friend and enemy as 1 and -1, and any other as None."""
    if column.empty or str(column.iloc[0]).casefold() not in words.SIGNS:
        return None
    signs = column.astype(str).str.casefold().map(words.SIGNS).to_numpy(dtype=float)
    return None if np.isnan(signs).any() else signs
