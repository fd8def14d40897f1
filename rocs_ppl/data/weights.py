"""Which column or attribute holds the weights: the one that the user or its name points to."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from rocs_ppl.data import vocabulary as words
from rocs_ppl.data.choices import Choices, unclear
from rocs_ppl.data.columns import (
    as_signs,
    find_column,
    holds_values,
    is_bare_triple,
    listed,
    named_column,
    parse_numbers,
    plain,
    require_numbers,
)

_SAMPLE_ROWS = 500
_SIZE_NAMES = [name for name in words.WEIGHT_NAMES if name != "sign"]


def column_weights(
    table: pd.DataFrame, ends: tuple[int, int], choices: Choices
) -> tuple[np.ndarray, str]:
    """Return an edge list's weights, and which columns gave them, in words."""
    others = table.iloc[:, [column for column in range(table.shape[1]) if column not in ends]]
    if choices.weight is None and is_bare_triple(table) and 2 not in ends:
        third = others.iloc[:, 0]
        if as_signs(third) is not None or np.isfinite(parse_numbers(third[:_SAMPLE_ROWS])[0]).any():
            choices = replace(choices, weight=third.name)

    def may_be_weights(name: str, column: pd.Series) -> bool:
        if name == "id" or words.BOOKKEEPING.fullmatch(name) or not holds_values(column):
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
        if (values := as_signs(others.iloc[:, column])) is None:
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
        is_worded = choices.signed and position != size and as_signs(column) is not None
        if sign is None and is_worded and (column != "-").any():  # dashes alone only mark gaps
            sign = position
    return [column for column in (size, sign) if column is not None]
