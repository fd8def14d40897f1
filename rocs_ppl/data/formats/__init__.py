"""A reader for each file format that is not delimited text, by extension."""

from collections.abc import Callable
from typing import Any

from rocs_ppl.data.cells import Grid
from rocs_ppl.data.formats import documents, matrices, pajek, sheets, sif
from rocs_ppl.data.graphs import Graph
from rocs_ppl.data.source import Source

GRAPH_READERS: dict[str, Callable[[Source], Graph]] = {
    ".graphml": documents.read_graphml,
    ".gexf": documents.read_gexf,
    ".gml": documents.read_gml,
    ".net": pajek.read_pajek,
    ".paj": pajek.read_pajek,
    ".sif": sif.read_sif,
}
MATRIX_READERS: dict[str, Callable[[Source], Any]] = {
    ".mtx": matrices.read_matrix_market,
    ".npy": matrices.read_npy,
    ".npz": matrices.read_npz,
    ".mat": matrices.read_matlab,
}
TABLE_READERS: dict[str, Callable[[Source], Grid]] = {
    ".xlsx": sheets.read_workbook,
    ".xlsm": sheets.read_workbook,
    ".parquet": sheets.read_parquet,
    ".pq": sheets.read_parquet,
}
