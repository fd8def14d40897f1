"""Delimited text as a grid of cells, exactly as typed."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import numpy as np
import pandas as pd

from rocs_ppl.data.formats.others import check_extension, check_is_table
from rocs_ppl.data.grid import Grid, as_cells
from rocs_ppl.data.limits import MAX_TABLE_BYTES, MAX_TABLE_CELLS, check_size
from rocs_ppl.data.source import Source, parsing

_SAMPLE_LINES = 50
_EXCEL_HINT = re.compile(r"\Asep=.(?=\n)")
_COMMENT = re.compile(r"^[#%].*", re.MULTILINE)
_SPACED_COMMENT = re.compile(r"^[#%](?!\w).*", re.MULTILINE)
_TAG_IN_SECOND_CELL = re.compile(r'^[^\s,;]+[,;\t ]"?#\w', re.MULTILINE)
_QUOTED = re.compile(r'(?<![^\s,;|])"[^"]*"')
_SPACED_NUMBERS = re.compile(r"\d+ +\d+\s+-?\d+([.,]\d+)?")
_SPACED_WORDS = re.compile(r"([^\s,;|]+ +){2}(-?\d+,\d+|[^\s,;|]+)")
_NETWORKX_DATA = re.compile(r"[ \t,]\{(?:.*'weight': (?:[\w.]+\()?([^,)}]+))?.*\}$", re.MULTILINE)


def text_grid(source: Source, names: pd.Index | None = None) -> Grid:
    """Split a text file into cells. A line that is one of `names`, whole, marks one column."""
    check_extension(source.format)
    check_is_table(whole := _EXCEL_HINT.sub("", source.read_text(MAX_TABLE_BYTES)))
    text = _without_comments(whole)
    if (sample := _first_lines(text)) and all(map(_NETWORKX_DATA.search, sample)):
        # networkx.write_edgelist ends each line with the edge's attributes.
        text = _NETWORKX_DATA.sub(lambda found: found[0][0] + (found[1] or "1"), text)
        sample = _first_lines(text)
    if not sample:
        raise ValueError("The file holds no data.")
    is_list = names is not None and names.isin([line.strip('"') for line in sample]).any()
    delimiter = separator = "\0" if is_list else _find_delimiter(sample)
    if delimiter == "::":
        text, separator = text.replace("::", "\x1f"), "\x1f"
    widths = [len(row) for row in split(sample, delimiter)]
    check_size(text.count("\n") * max(widths), MAX_TABLE_CELLS, "cells")
    with parsing("a table"):
        values = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=r"\s+" if separator == " " else separator,
            names=range(max(widths)),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        ).to_numpy()
    if '"' in text and len(values) < text.count("\n", 0, -1) + 1:
        _check_quotes(text, separator)
    cells = as_cells(values)
    # R's write.table quotes the rows' names, and gives their column no heading.
    is_quoted = all(line.startswith('"') for line in sample)
    lacks_heading = is_quoted and set(widths[1:]) == {widths[0] + 1} and cells.iat[0, -1] == ""
    if lacks_heading and (delimiter == " " or cells.iloc[1:, 0].str.isdecimal().all()):
        cells.iloc[0] = np.roll(cells.iloc[0].to_numpy(), 1)
    above = whole.split("\n", cells.index[0] - 1)[:-1]
    return Grid(cells, list(filter(_COMMENT.match, above)), delimiter)


def _check_quotes(text: str, separator: str) -> None:
    """A cell may span lines, but pandas also joins those between two stray quotes."""
    rows, line = csv.reader(io.StringIO(text), delimiter=separator, strict=True), 1
    try:
        for _ in rows:
            line = rows.line_num + 1
    except csv.Error:
        raise ValueError(f'Line {line} has a stray quote. Write "Al" as """Al""".') from None


def _without_comments(text: str) -> str:
    """Blank the lines that start with # or %, keeping those that start with a hashtag node."""
    if "#" not in text and "%" not in text:
        return text
    text = _SPACED_COMMENT.sub("", text)
    lines = _first_lines(text)
    untagged = [line for line in lines if line[0] not in "#%"]
    if 2 * len(untagged) < len(lines) or not untagged or _TAG_IN_SECOND_CELL.search(text):
        return text
    delimiter, first_row = _find_delimiter(untagged), text.find(f"\n{untagged[0]}")
    above = 0 if text.startswith(untagged[0]) else len(text[:first_row].rstrip())
    for tagged in _COMMENT.finditer(text):
        # Above the rows, a comment may be the header, or prose with as many words.
        if tagged.start() < above and (delimiter == " " or tagged.end() >= above):
            continue
        if len({len(split([line], delimiter)[0]) for line in (tagged[0], untagged[-1])}) == 1:
            raise unclear_comment(text.count("\n", 0, tagged.start()) + 1, tagged[0])
    return _COMMENT.sub("", text)


def unclear_comment(number: int, line: str) -> ValueError:
    """Return the error for a line that may be a comment, or an edge from a hashtag."""
    return ValueError(
        f"It is unclear whether line {number} is a comment: {line[:40]!r}. Put a space after the "
        f"{line[0]} if it is, or else double quotes around the name."
    )


def _first_lines(text: str) -> list[str]:
    lines = (found[0] for found in re.finditer(r".+", text))
    return list(islice((line for line in lines if line.strip()), _SAMPLE_LINES))


def split(lines: list[str], delimiter: str) -> list[list[str]]:
    """Split lines into cells; a space stands for any run of spaces and tabs."""
    if delimiter == "::":
        return [line.split("::") for line in lines]
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip(" ") for line in lines]
    with parsing("a table"):
        return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))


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
