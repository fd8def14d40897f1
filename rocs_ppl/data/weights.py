"""Which column or attribute holds the weights: the one that the user or its name points to."""

import numpy as np
import pandas as pd

from rocs_ppl.data import columns
from rocs_ppl.data.choices import Choices, unclear
from rocs_ppl.data.vocabulary import BOOKKEEPING, DISTANCE, KIND_OF_EDGE, WEIGHT_NAMES


def edge_weights(
    table: pd.DataFrame, choices: Choices, ends: tuple[int, ...] = ()
) -> tuple[np.ndarray, str]:
    """Return the weights, and which columns gave them. A graph's attributes have no `ends`."""
    others = table.iloc[:, [column for column in range(table.shape[1]) if column not in ends]]
    if choices.weight is not None:
        used = [] if choices.weight is False else [columns.named_column(others, choices.weight)]
    elif set(ends) == {0, 1} and columns.has_bare_weights(table):
        used = [0]
    elif not (used := _named_weights(others, choices.signed)):
        doubtful = [n for n, cells in others.items() if _may_matter(cells, choices.signed, ends)]
        if doubtful:
            raise unclear(
                table,
                f"It is unclear whether the weights are in {columns.listed(doubtful)}",
                "A weight is a link's strength or sign, never a distance, and 0 is no link. "
                "Name the column with weight=, or set weight=False",
            )
    weights = np.ones(len(others))
    for column in used:
        if (values := columns.as_signs(others.iloc[:, column])) is None:
            values = columns.require_numbers(others.iloc[:, [column]])[:, 0]
        weights = np.where(values < 0, abs(weights), weights) * values
    notes = {"weights from": others.columns[used], "not used:": others.columns.delete(used)}
    return weights, "; ".join(f"{say} {columns.listed(n)}" for say, n in notes.items() if len(n))


def _named_weights(others: pd.DataFrame, signed: bool) -> list[int]:
    """Return the columns of sizes and of signs. Words such as enemy need no heading."""
    size = columns.find_column(others, [name for name in WEIGHT_NAMES if name != "sign"])
    sign = columns.find_column(others, ["sign"])
    for position, (_, cells) in enumerate(others.items()):
        is_worded = signed and position != size and columns.as_signs(cells) is not None
        if sign is None and is_worded and (cells != "-").any():  # dashes alone only mark gaps
            sign = position
    return [column for column in (size, sign) if column is not None]


def _may_matter(cells: pd.Series, signed: bool, ends: tuple[int, ...]) -> bool:
    """Whether taking a column for the weights would give another network."""
    if (name := columns.plain(cells.name)) == "id" or BOOKKEEPING.fullmatch(name):
        return False
    # Of a graph's attributes only a telling name counts, since many serve a drawing.
    is_telling = ends or DISTANCE.fullmatch(name) or KIND_OF_EDGE.fullmatch(name)
    if signed and is_telling and cells.astype(str).nunique() > 1:
        return True
    return bool(ends and (columns.parse_numbers(cells)[0] <= 0).any())
