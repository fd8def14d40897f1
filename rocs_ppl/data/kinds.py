"""The kinds of network, and their sides."""

from typing import Literal

Kind = Literal["undirected", "directed", "bipartite"]
Outcome = Literal["binary", "count", "sign"]
Side = Literal["row", "column"]


def end_of(side: Side) -> int:
    """Where a side stands in a tuple of one or two sides: rows first, columns last."""
    if side not in ("row", "column"):
        raise ValueError(f"side must be 'row' or 'column', got {side!r}.")
    return 0 if side == "row" else -1
