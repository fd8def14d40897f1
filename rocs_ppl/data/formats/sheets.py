"""Workbooks through openpyxl and Parquet through Arrow, as grids of text."""

import io
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from rocs_ppl.data.cells import Grid, as_cells
from rocs_ppl.data.limits import MAX_DOCUMENT_BYTES, MAX_TABLE_BYTES, MAX_TABLE_CELLS, check_size
from rocs_ppl.data.source import Source, parsing


def read_workbook(source: Source) -> Grid:
    """Read a sheet. A value that is merged down several rows is in each of them."""
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.utils import range_boundaries

    content = source.read_archive(MAX_DOCUMENT_BYTES)
    with parsing("a workbook"):
        reader = ExcelReader(content, read_only=True, data_only=True)
        reader.read()
        book, parts = reader.wb, {s.name: part.target for s, part in reader.parser.find_sheets()}
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # the size that a sheet claims is often wrong
        shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        used = [sheet.title for sheet in shown if any(map(any, sheet.values))]
    sheet = book[source.choose(book.sheetnames, used or book.sheetnames[:1], "sheet")]
    rows, width = [], 0
    with parsing("a workbook"):
        for row in sheet.values:
            rows.append(["" if cell is None else str(cell) for cell in row])
            width = max(width, len(row))
            check_size(len(rows) * max(width, 1), MAX_TABLE_CELLS, "cells")
        values = np.array([row + [""] * (width - len(row)) for row in rows], dtype=object, ndmin=2)
        merged, unsolved = _hidden_by_openpyxl(reader.archive.read(parts[sheet.title]))
        for left, top, _, bottom in map(range_boundaries, merged):
            values[top:bottom, left - 1 : left] = values[top - 1 : top, left - 1 : left]
    if unsolved:
        raise ValueError(
            f"Cell {unsolved[0]} holds a formula with no stored value. Open the workbook in a "
            "spreadsheet and save it."
        )
    return Grid(as_cells(values))


def _hidden_by_openpyxl(content: bytes) -> tuple[list[str], list[str]]:
    """Return the merged ranges and the formulas with no value, which its fast mode shows empty."""
    merged, unsolved = [], []
    if re.search(rb"[<:](f|mergeCell)[ />]", content):
        for _, element in ElementTree.iterparse(io.BytesIO(content)):
            tag = element.tag.rpartition("}")[2]
            if tag == "mergeCell":
                merged.append(element.attrib["ref"])
            elif tag == "c" and element.find("{*}f") is not None:
                if not element.findtext("{*}v") and element.get("t") != "str":  # "" is a value
                    unsolved.append(element.get("r", ""))
            elif tag == "row":
                element.clear()
    return merged, unsolved


def read_parquet(source: Source) -> Grid:
    """Read a Parquet table as its CSV would be read, so that its names match other files'."""
    try:
        from pyarrow import parquet
    except ModuleNotFoundError:
        raise ValueError("Reading Parquet needs Arrow: pip install pyarrow.") from None

    content = io.BytesIO(source.read_bytes(MAX_TABLE_BYTES))
    with parsing("Parquet"):
        claims = parquet.read_metadata(content)
        size = sum(claims.row_group(n).total_byte_size for n in range(claims.num_row_groups))
    check_size(claims.num_rows * claims.num_columns, MAX_TABLE_CELLS, "cells")
    check_size(size, MAX_TABLE_BYTES, "bytes once unpacked")
    with parsing("Parquet"):
        table = pd.read_parquet(content, dtype_backend="numpy_nullable")
        if table.index.name or not isinstance(table.index, pd.RangeIndex):
            table = table.reset_index(names=[name or "" for name in table.index.names])
        floats = np.flatnonzero([dtype.kind == "f" for dtype in table.dtypes])
        table = table.astype("string")
        for column in floats:  # pandas turns whole numbers into floats, and 7.0 is still node 7
            table.isetitem(column, table.iloc[:, column].str.removesuffix(".0"))
        text = table.to_numpy(dtype=object, na_value="")
    header = np.array([str(name) for name in table.columns], dtype=object)
    return Grid(as_cells(np.vstack([header, text])), header=True)
