"""Cytoscape's simple interaction format: a node, a relation, and the nodes that it reaches."""

import numpy as np
import pandas as pd

from rocs_ppl.data.cells import clean
from rocs_ppl.data.graphs import Graph
from rocs_ppl.data.limits import MAX_DOCUMENT_BYTES, MAX_EDGES, check_size
from rocs_ppl.data.source import Source


def read_sif(source: Source) -> Graph:
    """Read SIF. A line of one name is an isolated node, and a file with tabs is split by them."""
    text = source.read_text(MAX_DOCUMENT_BYTES)
    delimiter = "\t" if "\t" in text else " "
    places: dict[str, int] = {}
    rows: list[tuple[int, int, str]] = []
    spaced = 0
    for number, line in enumerate(text.split("\n"), start=1):
        cells = [cell for cell in map(clean, line.split(delimiter)) if cell]
        if len(cells) == 2:
            raise ValueError(f"Line {number} needs a node, a relation and more nodes, or one node.")
        nodes = [places.setdefault(name, len(places)) for name in cells[:1] + cells[2:]]
        rows += [(nodes[0], target, cells[1]) for target in nodes[1:]]
        spaced += len(cells) == 1 and cells[0].count(" ") > 1
    if spaced > len(rows):
        raise ValueError("Some lines are split by tabs and most by spaces. Use one of the two.")
    check_size(len(rows), MAX_EDGES, "edges")
    table = pd.DataFrame(rows, columns=["source", "target", "relation"], dtype=object)
    sources, targets = (table.pop(end).to_numpy(dtype=np.int64) for end in ("source", "target"))
    return Graph(list(places), sources, targets, table, is_directed=None)
