"""The cells of a table as text, whichever kind of file held them."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from rocs_ppl.data.files import ESCAPED_FORMULA

_UNSEEN = str.maketrans("\u00a0\u202f", "  ", "\ufeff\u200b")


class Grid(NamedTuple):
    """Cells indexed by line, the comments above them, and what the format says of a header."""

    cells: pd.DataFrame
    comments: Sequence[str] = ()
    delimiter: str = ""
    header: bool | None = None


def as_cells(values: np.ndarray) -> pd.DataFrame:
    """Return text stripped and indexed by line, without empty rows and outer columns."""
    codes, distinct = pd.factorize(values.ravel())
    cleaned = np.array([clean(cell) for cell in distinct] + [""], dtype=object)
    codes = codes.reshape(values.shape)  # -1, for a cell past the end of its line, picks the ""
    filled = (cleaned != "")[codes]
    if not filled.any():
        raise ValueError("The file holds no data.")
    rows, columns = (np.flatnonzero(filled.any(axis=axis)) for axis in (1, 0))
    # Empty columns inside the table stay: in a matrix they are unknown pairs.
    cells = cleaned[codes[rows, columns[0] : columns[-1] + 1]]
    return pd.DataFrame(cells, index=pd.Index(rows + 1, name="line"), dtype=object)


def clean(cell: str) -> str:
    """Even out what nobody can see: outer and no-break spaces, and an accent's two encodings."""
    cell = (
        cell if cell.isascii() else unicodedata.normalize("NFC", cell.translate(_UNSEEN))
    ).strip()
    return ESCAPED_FORMULA.sub("", cell) if cell.startswith("'") else cell
