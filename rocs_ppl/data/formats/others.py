"""Formats that are not tables, so that they are refused by name and not misread as one."""

import re

from rocs_ppl.data.limits import MAX_TABLE_BYTES
from rocs_ppl.data.source import Source

_NOT_READ = {
    "UCINET": (".dl", ".##h", ".##d"),
    "Graphviz": (".dot", ".gv"),
    "GUESS": (".gdf",),
    "NetDraw": (".vna",),
    "LEDA": (".gw",),
    "Tulip": (".tlp",),
    "Trivial Graph Format": (".tgf",),
    "LGL": (".lgl",),
    "graph6": (".g6", ".s6"),
    "graph-tool": (".gt",),
    "Gephi project": (".gephi",),
    "Cytoscape": (".cys", ".cyjs", ".cx", ".cx2", ".xgmml"),
    "Adjacency list": (".adjlist",),
    "JSON": (".json", ".jsonl"),
    "R data": (".rds", ".rda", ".rdata"),
    "Pickle": (".pkl", ".pickle", ".gpickle", ".pt"),
    "Feather": (".feather", ".arrow"),
    "HDF5": (".h5", ".hdf5", ".nc"),
    "Spreadsheet": (".xls", ".xlsb", ".ods", ".numbers"),
    "Archive": (".zip", ".tar", ".tgz", ".7z", ".rar", ".zst"),
}
# How files start that a reader of tables would make nonsense of, and what to do instead.
_EXPORT = "Export the network as CSV or GraphML"
_OPENINGS = [
    ("UCINET DL, which is not read", r"dl[\s,]+(n[rcm]?\s*=|n\s+\d|format)", _EXPORT),
    ("Graphviz, which is not read", r"(strict )?(di)?graph\b[^\n,]*\{(?![}'])", _EXPORT),
    ("JSON, which is not read", r'\[?\s*\{\s*"|\[\s*\[', _EXPORT),
    ("a web page", r"<(!doctype html|html)", "Download the file itself"),
    ("XML", r"<(\?xml|graphml|gexf)", "If it is GraphML or GEXF, name it .graphml or .gexf"),
    ("GML", r'(creator\s+".*\s+)?(version .*\s+)?graph\s*\[', "Name the file .gml"),
    ("Pajek", r"(%.*\s*?\n)*+\s*\*(network|vertices)\b", "Name the file .net"),
    ("Matrix Market", r"%+ ?MatrixMarket", "Name the file .mtx"),
]


def table_text(source: Source) -> str:
    """Return a file's text, unless its extension or its opening is that of another format."""
    for name, extensions in _NOT_READ.items():
        if source.format in extensions:
            raise ValueError(f"{name} files ({source.format}) are not read. {_EXPORT}.")
    text = source.read_text(MAX_TABLE_BYTES)
    for name, opening, remedy in _OPENINGS:
        if re.match(opening, text[:2000].lstrip(), re.IGNORECASE):
            raise ValueError(f"This is not a table but {name}. {remedy}.")
    return text
