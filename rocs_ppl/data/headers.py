"""Where a grid's header is: under a title, in the last comment, in the first row, or nowhere."""

import re

import numpy as np
import pandas as pd

from rocs_ppl.data.cells import split, unclear_comment
from rocs_ppl.data.columns import named_ends, parse_numbers, plain
from rocs_ppl.data.grid import Grid, clean
from rocs_ppl.data.vocabulary import END_NAMES, HEADER_WORD

_SAMPLE_ROWS = 500
_MAX_TITLE_ROWS = 10
_LONGEST_HEADER = 100_000  # the csv module refuses a longer cell


def names_usual_ends(row: np.ndarray) -> bool:
    """Whether a row has source and target, from and to, or the like."""
    return any(set(map(plain, row)).issuperset(pair) for pair in END_NAMES)


def _is_header_word(cell: str) -> bool:
    return bool(HEADER_WORD.fullmatch(plain(cell)))


def without_titles(cells: pd.DataFrame) -> pd.DataFrame:
    """Drop what stands above a header: anything above the usual one, else lone cells."""
    top = cells.iloc[:_MAX_TITLE_ROWS].to_numpy()
    start = int(((top != "").sum(axis=1) > 1).argmax())
    if start and not (top[start, 0] == "" or any(map(_is_header_word, top[start]))):
        start = 0
    usual = (row for row, line in enumerate(top) if {"source", "target"} <= set(map(plain, line)))
    if not (start := next(usual, start)):
        return cells
    used = np.flatnonzero((cells.iloc[start:] != "").any())
    return cells.iloc[start:, used[0] : used[-1] + 1]


def with_commented_header(grid: Grid, expected: bool) -> Grid:
    """Make the last comment the header, if it fits the columns and is no prose."""
    cells, comments, delimiter, _ = grid
    line = comments[-1][:_LONGEST_HEADER] if comments else ""
    names = [clean(name) for row in split([line.lstrip("#% ")], delimiter or ",") for name in row]
    if len(names) != cells.shape[1] or (own := has_header(cells, 2, None)):
        return grid
    is_tight = line[1:2].isalnum()
    is_plain = named_ends(names) or all(_is_header_word(n) or len(n) == 1 for n in names)
    if is_tight and not is_plain and cells.isin(names).any(axis=None):
        raise unclear_comment(cells.index[0] - 1, line)
    is_tabular = delimiter == "\t" or (is_tight and delimiter != " ")
    is_header = (is_plain and len(names) > 1) or is_tabular or (expected and own is False)
    if not is_header or ":" in line or not parse_numbers(names)[1].any():
        return grid
    row = pd.DataFrame([names], cells.index[:1] - 1, cells.columns, dtype=object)
    return grid._replace(cells=pd.concat([row, cells]), header=True)


def has_header(cells: pd.DataFrame, num_keys: int, nodes: pd.Index | None) -> bool | None:
    """Whether the first row is a header, or None if nothing tells.

    The first `num_keys` columns hold nodes, some of which may be among `nodes`.
    """
    grid = cells.to_numpy()
    first, keys = grid[0], grid[0, :num_keys]
    if names_usual_ends(first) or (first[0] == "" and len(first) > num_keys):
        return True
    is_known = nodes is not None and nodes.isin(keys).any()
    if is_known and num_keys == 1:
        return False
    below = grid[(grid != first).any(axis=1)]  # joined files repeat their header
    first_numbers, first_is_text = parse_numbers(first)
    numbers, is_text = parse_numbers(below[:_SAMPLE_ROWS])
    if len(first) > 1 and first.tolist() == [str(number) for number in range(len(first))]:
        return bool(len(below) and is_text[:, 0].all())  # pandas' default column names
    if np.isfinite(first_numbers[:num_keys]).any():
        return False
    if (first_is_text & ~is_text.any(axis=0) & np.isfinite(numbers).any(axis=0)).any():
        return True  # text above numbers
    # A first node comes again below, if only as n1 does in n2.
    own, later = (
        {re.sub(r"\d", "0", name) for name in part.flat}
        for part in (keys, below[:_SAMPLE_ROWS, :num_keys])
    )
    if is_known or own & later or any(key in below[:, :num_keys] for key in keys):
        return False
    is_above_codes = later and all("0" in name for name in later) and "0" not in "".join(own)
    is_named = named_ends(first) or any(map(_is_header_word, first))
    if is_above_codes or is_named or keys.tolist() == ["V1", "V2"]:
        return True
    is_like_the_rest = np.isfinite(first_numbers).any() or (below == first)[:, first != ""].any()
    return False if is_like_the_rest or grid.size == num_keys else None


def with_header(cells: pd.DataFrame, header: bool) -> pd.DataFrame:
    """Name the columns by the first row, or else number them from 1."""
    if not header:
        return cells.set_axis(range(1, cells.shape[1] + 1), axis=1)
    first = cells.iloc[0].to_numpy()
    too_long = (cells.iloc[:, np.flatnonzero(first != "")[-1] + 1 :] != "").any(axis=1)
    if too_long.any():
        raise ValueError(
            f"Line {too_long.idxmax()} has more cells than the header. Give every column a "
            "heading, and put double quotes around a name that contains the delimiter."
        )
    table = cells[(cells.to_numpy() != first).any(axis=1)]  # joined files repeat their header
    table = table.set_axis(first, axis=1)
    return table.loc[:, (first != "") | (table != "").any().to_numpy()]


def counts_rows(column: pd.Series) -> bool:
    """Whether a column is the row numbers that pandas and R write beside a table."""
    numbers = parse_numbers(column)[0]
    return bool((numbers == numbers.round()).all() and column.is_unique)
