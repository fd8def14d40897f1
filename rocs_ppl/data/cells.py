"""A table's cells as text, exactly as typed."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from rocs_ppl.data.files import ESCAPED_FORMULA
from rocs_ppl.data.limits import MAX_TABLE_CELLS, check_size
from rocs_ppl.data.source import parsing

_SAMPLE_LINES = 50
_UNSEEN = str.maketrans("\u00a0\u202f", "  ", "\ufeff\u200b")
_COMMENT = re.compile(r"(?m)^[#%].*")
_SPACED_COMMENT = re.compile(r"(?m)^[#%](?!\w).*")
_TAG_IN_SECOND_CELL = re.compile(r'(?m)^[^\s,;]+[,;\t ]"?#\w')
_QUOTED = re.compile(r'(?<![^\s,;|])"[^"]*"')
_SPACED_NUMBERS = re.compile(r"\d+ +\d+\s+-?\d+([.,]\d+)?")
_SPACED_WORDS = re.compile(r"([^\s,;|]+ +){2}(-?\d+,\d+|[^\s,;|]+)")
_NETWORKX_DATA = re.compile(r"(?m)[ \t,]\{(?:.*'weight': (?:[\w.]+\()?([^,)}]+))?.*\}$")


class Grid(NamedTuple):
    """Cells indexed by line, the comments above them, and what the format says of a header."""

    cells: pd.DataFrame
    comments: Sequence[str] = ()
    delimiter: str = ","
    header: bool | None = None


def text_grid(whole: str, names: pd.Index | None) -> Grid:
    """Split text into cells. A line that is one of `names`, whole, marks one column."""
    text = _without_comments(re.sub(r"\Asep=.\n", "\n", whole))  # Excel's hint
    if all(map(_NETWORKX_DATA.search, _first_lines(text))):  # as write_edgelist ends each line
        text = _NETWORKX_DATA.sub(lambda found: found[0][0] + (found[1] or "1"), text)
    if not (lines := _first_lines(text)):
        raise ValueError("The file holds no data.")
    is_list = names is not None and names.isin([line.strip('"') for line in lines]).any()
    if (delimiter := "\0" if is_list else _find_delimiter(lines)) == "::":
        text = text.replace("::", "\0")  # pandas is fast only with one character
    widths = [len(split(line, delimiter)) for line in lines]
    check_size(text.count("\n") * max(widths), MAX_TABLE_CELLS, "cells")
    with parsing("a table"):
        values = pd.read_csv(
            io.BytesIO(text.encode()),
            sep={" ": r"\s+", "::": "\0"}.get(delimiter, delimiter),
            names=range(max(widths)),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        ).to_numpy()
    if len(values) <= text.count("\n", 0, -1):
        _check_quotes(text, delimiter.replace("::", "\0"))
    cells = as_cells(values)
    # R's write.table quotes the rows' names, and gives their column no heading.
    is_short = all(line[0] == '"' for line in lines) and set(widths[1:]) == {widths[0] + 1}
    if is_short and (delimiter == " " or cells.iloc[1:, 0].str.isdecimal().all()):
        cells.iloc[0] = np.roll(cells.iloc[0].to_numpy(), cells.iat[0, -1] == "")
    above = whole.split("\n", cells.index[0] - 1)[:-1]
    return Grid(cells, list(filter(_COMMENT.match, above)), delimiter)


def as_cells(values: np.ndarray) -> pd.DataFrame:
    """Return text stripped and indexed by line, without empty rows and outer columns."""
    codes, distinct = pd.factorize(values.ravel())
    cleaned = np.array([clean(cell) for cell in distinct] + [""], dtype=object)
    codes = codes.reshape(values.shape)  # -1, for a cell past the end of its line, picks the ""
    if not (filled := (cleaned != "")[codes]).any():
        raise ValueError("The file holds no data.")
    rows, columns = (np.flatnonzero(filled.any(axis=axis)) for axis in (1, 0))
    # Empty columns inside the table stay: in a matrix they are unknown pairs.
    cells = cleaned[codes[rows, columns[0] : columns[-1] + 1]]
    return pd.DataFrame(cells, index=pd.Index(rows + 1, name="line"), dtype=object)


def clean(cell: str) -> str:
    """Even out what nobody can see: outer and no-break spaces, and an accent's two encodings."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell.translate(_UNSEEN))
    return ESCAPED_FORMULA.sub("", cell.strip()) if "'" in cell else cell.strip()


def split(line: str, delimiter: str) -> list[str]:
    """Split a line into cells; a space stands for any run of spaces and tabs."""
    line = line.replace("\t", " ").strip(" ") if delimiter == " " else line
    with parsing("a table"):
        rows = csv.reader([line], delimiter=delimiter[0], skipinitialspace=True)
        return line.split("::") if delimiter == "::" else next(rows)


def _first_lines(text: str) -> list[str]:
    lines = (found[0] for found in re.finditer(r".+", text))
    return list(islice(filter(str.strip, lines), _SAMPLE_LINES))


def _find_delimiter(lines: list[str]) -> str:
    """Return the mark that the most lines have equally often, outside quotes."""
    lines = [_QUOTED.sub("name", line).strip(" ") for line in lines]

    def agreeing(mark: str) -> int:
        counts = Counter(line.count(mark) for line in lines if mark in line)
        return max(counts.values()) if 2 * counts.total() >= len(lines) else 0

    best = " " if all(map(_SPACED_NUMBERS.fullmatch, lines)) else max("\t;,|", key=agreeing)
    if best == "," and agreeing(best) and all(map(_SPACED_WORDS.fullmatch, lines)):
        raise ValueError(
            f"In a line such as {next(line for line in lines if ',' in line)!r}, the comma may be "
            "a decimal mark or part two columns. Separate the columns by tabs or semicolons."
        )
    return next(filter(agreeing, (best, " ", "::")), ",")


def _without_comments(text: str) -> str:
    """Blank the lines that start with # or %, unless hashtags are the file's nodes."""
    if "#" not in text and "%" not in text:
        return text
    lines = _first_lines(text := _SPACED_COMMENT.sub("", text))
    rows = [line for line in lines if line[0] not in "#%"]
    if not rows or 2 * len(rows) < len(lines) or _TAG_IN_SECOND_CELL.search(text):
        return text
    delimiter = _find_delimiter(rows)
    names = {cell for row in rows for cell in split(row, delimiter)}
    # Above the rows it may be their header, or prose with as many words, unless it has their names.
    above = lines[: lines.index(rows[0])][0 if delimiter == " " else -1 :]
    for tagged in _COMMENT.finditer(text):
        tag, *rest = split(tagged[0], delimiter)
        is_edge = tagged[0] not in above or (tag[1].isalpha() and not names.isdisjoint(rest))
        if is_edge and 1 + len(rest) == len(split(rows[-1], delimiter)):
            number = text.count("\n", 0, tagged.start()) + 1
            raise ValueError(
                f"It is unclear whether line {number} is a comment: {tagged[0][:40]!r}. Put a "
                f"space after the {tagged[0][0]} if it is, or else double quotes around the name."
            )
    return _COMMENT.sub("", text)


def _check_quotes(text: str, separator: str) -> None:
    """A cell may span lines, but pandas also joins those between two stray quotes."""
    rows, line = csv.reader(io.StringIO(text), delimiter=separator, strict=True), 1
    try:
        for _ in rows:
            line = rows.line_num + 1
    except csv.Error:
        raise ValueError(f'Line {line} has a stray quote. Write "Al" as """Al""".') from None
