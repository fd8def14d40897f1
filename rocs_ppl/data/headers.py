"""Where a grid's header is: under a title, in the last comment, in the first row, or nowhere."""

import re

import numpy as np
import pandas as pd

from rocs_ppl.data.cells import Grid, clean, split
from rocs_ppl.data.columns import SAMPLE_ROWS, named_ends, parse_numbers, plain
from rocs_ppl.data.vocabulary import END_NAMES, HEADER_WORD

_MAX_TITLE_ROWS = 10
_LONGEST_HEADER = 100_000  # the csv module refuses a longer cell


def names_usual_ends(row: np.ndarray) -> bool:
    """Whether a row has source and target, from and to, or the like."""
    return any(map(set(map(plain, row)).issuperset, END_NAMES))


def _names_columns(row: np.ndarray) -> bool:
    return bool(named_ends(row)) or any(HEADER_WORD.fullmatch(plain(cell)) for cell in row)


def from_header_on(grid: Grid, expected: bool) -> Grid:
    """Drop a title above the header, or make the last comment the header if it is no prose."""
    cells, comments, delimiter, _ = grid
    top = cells.iloc[:_MAX_TITLE_ROWS].to_numpy()
    usual = [row for row, line in enumerate(top) if {"source", "target"} <= set(map(plain, line))]
    start = usual[0] if usual else int(((top != "").sum(axis=1) > 1).argmax())
    if start and (top[start, 0] == "" or _names_columns(top[start])):
        used = np.flatnonzero((cells.iloc[start:] != "").any())
        return grid._replace(cells=cells.iloc[start:, used[0] : used[-1] + 1])
    line = comments[-1][:_LONGEST_HEADER] if comments else ""
    names = [clean(name) for name in split(line.lstrip("#% "), delimiter)]
    if len(names) != cells.shape[1] or ":" in line or (own := has_header(cells, 2, None)):
        return grid
    is_plain = named_ends(names) or all(HEADER_WORD.fullmatch(plain(n)) or not n[1:] for n in names)
    is_tabular = delimiter == "\t" or (delimiter != " " and line[1].isalpha())
    if parse_numbers(names)[1].any() and (is_plain or is_tabular or (expected and own is False)):
        row = pd.DataFrame([names], cells.index[:1] - 1, cells.columns, dtype=object)
        return grid._replace(cells=pd.concat([row, cells]), header=True)
    return grid


def has_header(cells: pd.DataFrame, num_keys: int, nodes: pd.Index | None) -> bool | None:
    """Whether the first row is a header, or None. The first `num_keys` columns hold nodes."""
    grid = cells.to_numpy()
    first, keys = grid[0], grid[0, :num_keys]
    if names_usual_ends(first) or (first[0] == "" and len(first) > num_keys):
        return True
    if (is_known := nodes is not None and nodes.isin(keys).any()) and num_keys == 1:
        return False
    below = grid[(grid != first).any(axis=1)]  # joined files repeat their header
    (values, is_word), (numbers, is_text) = map(parse_numbers, (first, below[:SAMPLE_ROWS]))
    if np.isfinite(values[:num_keys]).any():  # only pandas heads its columns 0, 1, ...
        is_count = np.array_equal(values, range(max(len(first), 2)))
        return bool(is_count and len(below) and is_text[:, 0].all())
    comes_again = any(key in below[:, :num_keys] for key in keys)
    if (is_word & ~is_text.any(axis=0) & np.isfinite(numbers).any(axis=0)).any():
        return True if _names_columns(first) or not comes_again else None  # text above numbers
    # A first node comes again below, if only as n1 does in n2.
    shapes = [re.sub(r"\d", "0", name) for name in (*keys, *below[:SAMPLE_ROWS, :num_keys].flat)]
    own, later = set(shapes[:num_keys]), set(shapes[num_keys:])
    if is_known or comes_again or own & later:
        return False
    if _names_columns(first) or (later and all(("0" in s) == (s in later) for s in shapes)):
        return True  # usual names, or words above codes
    is_like_the_rest = np.isfinite(values).any() or (below == first)[:, first != ""].any()
    return False if is_like_the_rest or grid.size == num_keys else None


def with_header(cells: pd.DataFrame, header: bool) -> pd.DataFrame:
    """Name the columns by the first row, or else number them from 1."""
    if not header:
        return cells.set_axis(range(1, cells.shape[1] + 1), axis=1)
    first = cells.iloc[0].to_numpy()
    if (too_long := (cells.iloc[:, np.flatnonzero(first != "")[-1] + 1 :] != "").any(axis=1)).any():
        raise ValueError(
            f"Line {too_long.idxmax()} has more cells than the header. Give every column a "
            "heading, and put double quotes around a name that contains the delimiter."
        )
    table = cells[(cells.to_numpy() != first).any(axis=1)].set_axis(first, axis=1)
    return table.loc[:, (first != "") | (table != "").any().to_numpy()]


def has_row_numbers(table: pd.DataFrame) -> bool:
    """Whether the first column is the unnamed numbers that pandas and R write beside a table."""
    first = table.iloc[:, 0]
    return table.columns[0] == "" and first.is_unique and all(map(str.isdecimal, first))
