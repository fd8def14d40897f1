"""Whether a grid of cells is a matrix, and which of its edges name the nodes."""

import numpy as np
import pandas as pd

from rocs_ppl.data.choices import unclear
from rocs_ppl.data.columns import SAMPLE_ROWS, named_ends, parse_numbers, require_numbers
from rocs_ppl.data.headers import names_usual_ends


def is_matrix(cells: pd.DataFrame) -> bool:
    """Whether a grid is an adjacency matrix, as opposed to an edge list."""
    height, width = cells.shape
    grid = cells.iloc[:SAMPLE_ROWS].to_numpy()
    if min(height, width) < 2 or names_usual_ends(grid[0]):
        return False
    if height == width > 2 and set(grid[0, 1:]) == set(cells.iloc[1:, 0]):
        return True
    numbers, is_text = parse_numbers(grid[1:, 1:])
    if is_text[:, 0].mean() > 0.5 or is_text.mean() > 0.1:
        return False
    # In an edge list the first two columns hold nodes, which are not all 0, 1 or -1.
    side, side_is_text = parse_numbers(grid[1:, 0])
    like_entries = np.isin(np.nan_to_num(np.column_stack([side, numbers])), (-1, 0, 1))
    if like_entries[:, 1:].all() and (grid[0, 0] == "" or (width > 2 and like_entries.all())):
        return True
    if named_ends(grid[0]):
        return False
    if grid[0, 0] == "":  # unless it stands above the numbers of an edge list's rows
        return bool(width > 4 or side_is_text.any())
    if width > 4:
        return bool(like_entries[:, 1].mean() >= 0.5 or height in (width, width + 1))
    if height == width > 2 and not parse_numbers(grid.diagonal())[0].any():
        remedy = "Set layout='matrix' or layout='edges'"
        raise unclear(cells, "It is unclear whether this is a matrix or an edge list", remedy)
    return False


def as_matrix(cells: pd.DataFrame) -> pd.DataFrame | np.ndarray:
    """Return a grid as numbers: a DataFrame if it names its rows or columns, or else an array."""
    height, width = cells.shape
    top, side = cells.iloc[0].tolist(), cells.iloc[1:, 0]
    top_is_text, side_is_text = (parse_numbers(labels)[1].any() for labels in (top, side))
    top_names = top_is_text or top[:-1] == side.tolist() or len(set(top)) == width != height
    if top[-1] == "" != top[0] and side.is_unique and top_names:
        top = ["", *top[:-1]]  # R leaves the corner cell out
    top_is_side = top[1:] == side.tolist()
    # Numbers are names where they are distinct, and the corner is empty or the rest is square.
    is_spare = top[0] == "" or (height == width + 1 > 3 and not side_is_text)
    has_top = parse_numbers(top[1:])[1].any() or (is_spare and len(set(top)) == width)
    if has_top := has_top or (top_is_text and (top_is_side or not side_is_text)):
        has_side = top[0] == "" or top_is_side or (side.is_unique and 3 < height != width + 1)
    else:
        has_side = cells.iloc[:, 0].is_unique and 2 < height == width - 1
    has_side |= side_is_text

    body = cells.iloc[int(has_top) :, int(has_side) :]
    names = top[int(has_side) :] if has_top else range(1 + has_side, width + 1)
    numbers = require_numbers(body.set_axis(names, axis=1))
    if not (has_top or has_side):
        return numbers
    rows = cells.iloc[int(has_top) :, 0].tolist() if has_side else names
    columns = names if has_top else rows
    if (len(rows), len(columns)) != numbers.shape:
        raise ValueError(
            "The matrix is {} by {} and names only one side.".format(*numbers.shape)
            + " Name both its rows and its columns."
        )
    if "" in rows or "" in columns:
        raise ValueError("A row or a column of the matrix has no name.")
    return pd.DataFrame(numbers, index=rows, columns=columns)
