"""Damaged names, which would pass for nodes or classes of their own."""

import re

import numpy as np
import pandas as pd

from rocs_ppl.data.columns import place_of

_DAMAGE = re.compile(
    r"(?P<error>#(?:N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!))"
    r"|(?P<date>\d{4}-\d\d-\d\d 00:00:00)"
    r"|(?P<number>-?\d{1,15}\.0+|\d(?:\.\d+)?[eE]\+\d\d)"
    r"|(?P<lines>[^\n]*\n(?s:.*))"
)


def check_spellings(cells: pd.DataFrame, names: list[str] | None = None) -> None:
    """Refuse a damaged name, and say where it is. `names` are the distinct cells, if at hand."""
    names = pd.unique(cells.to_numpy().ravel()).tolist() if names is None else names
    damaged = [found for found in map(_DAMAGE.fullmatch, names) if found]
    dates = sum(found.lastgroup == "date" for found in damaged)
    present = set(names) if damaged else set()
    for found in damaged:
        name = found[0]
        if found["error"]:
            fault = "is a spreadsheet's error. Correct the cell or delete the row"
        elif found["lines"]:
            fault = "runs over several lines. Look for a stray quote"
        elif found["date"] and 2 * dates < len(names):
            fault = "is a date among names. Format the cell as text, and type the name again"
        elif found["number"] and (whole := str(round(float(name)))) in present:
            fault = f"is also written {whole!r}. Write it one way, as a whole number"
        else:
            continue
        row, column = np.argwhere(cells.to_numpy() == name)[0]
        raise ValueError(f"The name {name[:40]!r} ({place_of(cells, row, column)}) {fault}.")
