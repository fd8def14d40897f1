"""What was read, in words: the columns used, and the rows that did not become plain links."""

import numpy as np

from rocs_ppl.data.edges import Edges
from rocs_ppl.data.kinds import Kind, Outcome
from rocs_ppl.data.links import pair_keys, without_pairs
from rocs_ppl.data.values import is_mirrored
from rocs_ppl.markup import counted

_FATES = {
    "self-loop": " (dropped)",
    "repeat": " (merged)",
    "zero": " (no link)",
    "unused weight": " (any above 0 is a link)",
}


def account_of(
    edges: Edges,
    kind: Kind,
    hidden: np.ndarray | None = None,
    signed: bool = False,
    outcome: Outcome = "binary",
) -> str:
    """Say what `edges` held, but nothing of the `hidden` pairs.

    Unless they are `signed` or the outcome has values, a weight only tells a link from none.
    """
    # An undirected graph lists a pair once, even where it is read as two arcs.
    paired = "undirected" if (kind, edges.origin) == ("directed", "undirected graph") else kind
    edges = edges if hidden is None else without_pairs(edges, paired, hidden)
    loops = (edges.sources == edges.targets) & (kind != "bipartite")
    if edges.origin == "matrix":
        read, counts = "a matrix", {"self-loop": np.count_nonzero(abs(edges.weights[loops]) > 0)}
    else:
        read, counts = counted(len(loops), "edge"), {"self-loop": np.count_nonzero(loops)}
        edges, shape = edges.select(~loops), (len(edges.rows), len(edges.columns))
        by_sign = edges.select(edges.weights > 0), edges.select(edges.weights < 0)
        distinct = sum(len(pair_keys(paired, shape, e.sources, e.targets)) for e in by_sign)
        counts["repeat"] = np.count_nonzero(edges.weights) - distinct
        counts["zero"] = np.count_nonzero(edges.weights == 0)
        if not signed and outcome != "count":
            counts["unused weight"] = np.count_nonzero(~np.isin(edges.weights, (-1, 0, 1)))
    if kind == "bipartite":
        del counts["self-loop"]
    fates = _FATES | ({"unused weight": " (only its sign counts)"} if outcome == "sign" else {})
    if outcome == "count":
        is_doubled = kind == "undirected" and is_mirrored(edges)
        fates = fates | {"repeat": " (each pair is there both ways)" if is_doubled else " (added)"}
    found = ", ".join(counted(int(n), what) + fates[what] * bool(n) for what, n in counts.items())
    note = f"\n{edges.note[0].upper()}{edges.note[1:]}." if edges.note else ""
    return f"Read {read} as {kind}{': ' * bool(found)}{found}.{note}"
