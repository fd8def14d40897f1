"""Columns by their names, and the numbers in them."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from rocs_ppl.data.vocabulary import DEFAULT_NAME, END_NAMES, GAPS, NODE_WORD, ROLES, SIGNS, TRUTHS

SAMPLE_ROWS = 500


def plain(name: Any) -> str:
    """Reduce a column name to lower-case letters and digits."""
    return re.sub(r"[\W_]", "", str(name)).casefold()


def listed(names: Any) -> str:
    """Return the first few names, quoted, for a message."""
    return ", ".join(map(repr, list(names)[:12])) + ", ..." * (len(names) > 12)


def find_column(frame: pd.DataFrame, names: list[str]) -> int | None:
    """Return the position of the column with the earliest of these plain names, if any."""
    present = [plain(column) for column in frame.columns]
    return next((present.index(name) for name in names if name in present), None)


def named_column(frame: pd.DataFrame, name: Any) -> int:
    """Return the position of a column that the user chose."""
    columns = list(frame.columns)
    found = columns.index(name) if name in columns else find_column(frame, [plain(name)])
    if found is None:
        raise ValueError(f"There is no column {name!r} among {listed(columns) or 'none'}.")
    return found


def named_ends(header: Any) -> tuple[int, int] | None:
    """Return the pair of columns that are named as ends: from and to, gene A and gene B."""
    names = list(map(plain, header))
    roles = [NODE_WORD.sub("", name) if name[1:] else "" for name in names]
    for words, pairs in ((names, END_NAMES), (roles, () if {"3", "c"} & {*roles} else ROLES)):
        for first, second in pairs:
            if words.count(first) == words.count(second) == 1:
                return words.index(first), words.index(second)
    return None


def has_bare_weights(table: pd.DataFrame) -> bool:
    """Whether the last of three columns holds numbers or signs, under no header or V1, V2, V3."""
    if table.shape[1] != 3 or not all(DEFAULT_NAME.fullmatch(plain(name)) for name in table):
        return False
    third = table.iloc[:SAMPLE_ROWS, 2]
    numbers, is_text = parse_numbers(third)
    return as_signs(third) is not None or bool(np.isfinite(numbers).sum() >= max(is_text.sum(), 1))


def as_signs(column: pd.Series) -> np.ndarray | None:
    """Return a column of words such as friend and enemy as 1 and -1, and any other as None."""
    if column.empty or str(column.iloc[0]).casefold() not in SIGNS:
        return None
    signs = column.astype(str).str.casefold().map(SIGNS).to_numpy(dtype=float)
    return None if np.isnan(signs).any() else signs


def parse_numbers(cells: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return cells as floats, with NaN for gaps, and a mask of those that are not numbers."""
    cells = np.asarray(cells)
    if cells.dtype.kind in "biuf":
        return cells.astype(float), np.zeros(cells.shape, dtype=bool)
    with suppress(TypeError, ValueError):  # plain numbers throughout, the usual case
        numbers = pd.to_numeric(cells.ravel().astype(object, copy=False)).astype(float)
        return numbers.reshape(cells.shape), np.zeros(cells.shape, dtype=bool)
    try:
        codes, distinct = pd.factorize(cells.ravel())
    except TypeError:  # lists, as a graph's attributes may be
        return np.full(cells.shape, np.nan), np.ones(cells.shape, dtype=bool)
    text = pd.Series(distinct, dtype=object).astype(str)
    numbers = pd.to_numeric(text, errors="coerce").astype(float)
    words = text[numbers.isna()].str.strip().str.casefold()
    words = words.str.replace("\N{MINUS SIGN}", "-")
    # A comma is a decimal mark if some number shows that it is, as 0,5 does and 1,234 does not.
    with_comma = words[words.str.fullmatch(r"[+-]?\d+,\d+(e[+-]?\d+)?")]
    if not with_comma.str.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}").all() and not any(
        numbers > np.floor(numbers)
    ):
        words = words.str.replace(",", ".")
    signed = pd.to_numeric(words, errors="coerce")
    numbers = numbers.fillna(words.map(TRUTHS)).fillna(signed).astype(float)
    invalid = numbers.isna() & ~words.isin(GAPS).reindex(text.index, fill_value=False)
    codes = codes.reshape(cells.shape)  # -1, for a null cell, picks the appended gap
    return np.append(numbers, np.nan)[codes], np.append(invalid, False)[codes]


def require_numbers(frame: pd.DataFrame) -> np.ndarray:
    """Return a table as floats, with NaN for gaps; an error names the first other cell."""
    numbers, invalid = parse_numbers(frame)
    if invalid.any():
        row, column = np.argwhere(invalid)[0]
        cell = frame.iat[row, column]
        hint = " Write numbers as 1234.5." if re.search(r"\d[, ]\d", str(cell)) else ""
        raise ValueError(f"{cell!r} is not a number ({place_of(frame, row, column)}).{hint}")
    return numbers


def place_of(frame: pd.DataFrame, row: int | np.integer, column: int | np.integer) -> str:
    """Say where a cell is, as in "line 3, column 'weight'"."""
    name = frame.columns.tolist()[column]
    return f"{frame.index.name or 'row'} {frame.index[row]}, column {name!r}"
