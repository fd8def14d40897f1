"""What the user has settled about an input, and the error that asks for the rest."""

from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

Layout = Literal["edges", "matrix"]


@dataclass(frozen=True)
class Choices:
    """The arguments of `read_network` that say how to read. None leaves one to the input."""

    bipartite: bool | None = None
    source: Any = None
    target: Any = None
    weight: Any = None
    header: bool | None = None
    layout: Layout | None = None
    signed: bool = False
    """Whether the sizes and signs of weights will count, and not only which are 0."""

    def __post_init__(self) -> None:
        if self.layout not in (None, "edges", "matrix"):
            raise ValueError(f"`layout` is 'edges' or 'matrix', not {self.layout!r}.")
        if (self.source is None) != (self.target is None):
            raise ValueError("Name both the source and the target column, or neither.")

    @property
    def settled_layout(self) -> Layout | None:
        """The layout, which an argument that only edge lists take settles too."""
        of_edges = self.source is not None or self.header is not None
        return self.layout or ("edges" if of_edges else None)


def unclear(table: pd.DataFrame, doubt: str, remedy: str) -> ValueError:
    """Return an error that shows a table's first rows and names the argument to give."""
    rows = table.iloc[:3, :8].to_numpy(dtype=object).tolist()
    if not pd.api.types.is_integer_dtype(table.columns):
        rows.insert(0, table.columns[:8].tolist())
    more = ", ..." if table.shape[1] > 8 else ""
    shown = " / ".join(", ".join(str(cell)[:30] for cell in row) + more for row in rows)
    return ValueError(f"{doubt}. It starts: {shown}. {remedy}.")
