"""Which column or attribute holds the weights: the one that the user or its name points to."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rocs_ppl.data import vocabulary as words
from rocs_ppl.data.choices import Choices, unclear
from rocs_ppl.data.columns import (
    as_signs,
    find_column,
    has_bare_weights,
    holds_values,
    listed,
    named_column,
    parse_numbers,
    plain,
    require_numbers,
)

_SIZE_NAMES = [name for name in words.WEIGHT_NAMES if name != "sign"]


def edge_weights(
    table: pd.DataFrame, choices: Choices, ends: tuple[int, ...] = ()
) -> tuple[np.ndarray, str]:
    """Return the weights, and which columns gave them. A graph's attributes have no `ends`."""
    others = table.iloc[:, [column for column in range(table.shape[1]) if column not in ends]]
    if choices.weight is None and set(ends) == {0, 1} and has_bare_weights(table):
        choices = replace(choices, weight=table.columns[2])
    used = [] if choices.weight is False else _weight_columns(others, choices)
    if choices.weight is None and not used:
        may_matter = _column_may_matter if ends else _attribute_may_matter
        if doubtful := [n for n, cells in others.items() if may_matter(plain(n), cells, choices)]:
            raise unclear(
                table,
                f"It is unclear whether the weights are in {listed(doubtful)}",
                "A weight is a link's strength or sign, never a distance, and 0 is no link. "
                "Name the column with weight=, or set weight=False",
            )
    weights = np.ones(len(others))
    for column in used:
        if (values := as_signs(others.iloc[:, column])) is None:
            values = require_numbers(others.iloc[:, [column]])[:, 0]
        weights = np.where(values < 0, abs(weights), weights) * values
    notes = {"weights from": others.columns[used], "not used:": others.columns.delete(used)}
    return weights, "; ".join(
        f"{say} {listed(names)}" for say, names in notes.items() if len(names)
    )


def _column_may_matter(name: str, cells: pd.Series, choices: Choices) -> bool:
    """Whether taking this column for the weights would give another network."""
    if name == "id" or words.BOOKKEEPING.fullmatch(name) or not holds_values(cells):
        return False
    return (choices.signed and cells.nunique() > 1) or bool((parse_numbers(cells)[0] <= 0).any())


def _attribute_may_matter(name: str, cells: pd.Series, choices: Choices) -> bool:
    """Only a telling name counts, since a graph's edges often carry what a drawing needs."""
    telling = words.DISTANCE.fullmatch(name) or words.KIND_OF_EDGE.fullmatch(name)
    return bool(choices.signed and telling and cells.astype(str).nunique() > 1)


def _weight_columns(others: pd.DataFrame, choices: Choices) -> list[int]:
    if choices.weight is not None:
        return [named_column(others, choices.weight)]
    size, sign = find_column(others, _SIZE_NAMES), find_column(others, ["sign"])
    for position, (_, column) in enumerate(others.items()):
        is_worded = choices.signed and position != size and as_signs(column) is not None
        if sign is None and is_worded and (column != "-").any():  # dashes alone only mark gaps
            sign = position
    return [column for column in (size, sign) if column is not None]
