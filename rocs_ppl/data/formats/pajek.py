"""Pajek networks. NetworkX's reader drops sections and weights, and knows no two-mode network."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from rocs_ppl.data.columns import require_numbers
from rocs_ppl.data.graphs import Graph
from rocs_ppl.data.limits import MAX_DOCUMENT_BYTES, MAX_NODES, check_size
from rocs_ppl.data.source import Source

_TOKEN = re.compile(r'"([^"]*)"|(\S+)')
_OF_A_NETWORK = ("vertices", "arcs", "edges", "matrix", "arcslist", "edgeslist")
_BESIDE_A_NETWORK = ("partition", "vector", "permutation", "cluster", "hierarchy")
# After the ends comes a weight, or else a drawing option such as "c Blue" or a time as "[1-3]".
_NOT_A_WEIGHT = re.compile(r"(?i)(?!nan|inf)[a-z\[]")
_MOST_UNLISTED_VERTICES = 1_000_000


class _Section(NamedTuple):
    kind: str
    arguments: str
    lines: dict[int, str]


def read_pajek(source: Source) -> Graph:
    """Read a network, or one of those in a project."""
    text = source.read_text(MAX_DOCUMENT_BYTES)
    networks = _networks(text)
    vertices, *sections = networks[source.choose(list(networks), list(networks), "Pajek network")]
    sizes = re.fullmatch(r"(\d{1,15})(?:\s+(\d{1,15}))?\s*(%.*)?", vertices.arguments)
    if vertices.kind != "vertices" or not sizes or int(sizes[2] or 0) > int(sizes[1]):
        raise ValueError("A Pajek network starts with its size, as in *Vertices 34.")
    size, num_rows = int(sizes[1]), int(sizes[2] or 0)
    check_size(size, MAX_NODES, "nodes")
    if size > _MOST_UNLISTED_VERTICES + len(text):
        raise ValueError(f"The file is too short for the {size:,} vertices that it announces.")
    if not sections:
        raise ValueError("The network has no *Edges, *Arcs or *Matrix.")
    numbers, labels = _vertices(vertices.lines, size)
    places = {name: place for names in (labels, numbers) for place, name in enumerate(names)}
    is_two_mode = 0 < num_rows < size
    parts = [
        _matrix(section, size, num_rows * is_two_mode)
        if section.kind == "matrix"
        else _pairs(section, places)
        for section in sections
    ]
    edges = pd.concat([part for part in parts if len(part)] or parts[:1])
    sources, targets = (edges[end].to_numpy(dtype=np.int64) for end in ("source", "target"))
    return Graph(
        numbers,
        sources,
        targets,
        edges[["weight"]],
        one_way=edges["one_way"].to_numpy(dtype=bool),
        sides=[place >= num_rows for place in range(size)] if is_two_mode else None,
        is_two_mode=is_two_mode,
    ).named_by("label", [] if labels == numbers else labels)


def _networks(text: str) -> dict[str, list[_Section]]:
    networks: dict[str, list[_Section]] = {}
    sections = networks.setdefault("", [])
    lines: dict[int, str] = {}
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        if heading := re.fullmatch(r"\*\s*(\w*)\s*(.*)", line):
            kind, arguments, lines = heading[1].lower(), heading[2], {}
            if kind == "network":
                is_free = arguments and arguments not in networks
                sections = networks[arguments if is_free else f"line {number}"] = []
            elif kind in _OF_A_NETWORK:
                sections.append(_Section(kind, arguments, lines))
            elif kind in _BESIDE_A_NETWORK:
                sections = []  # their *Vertices are not the network's
            elif kind != "description":
                raise ValueError(f"Line {number} starts a section that is not read: *{kind[:20]}.")
        elif line and not line.startswith("%"):
            lines[number] = line
    return {name: found for name, found in networks.items() if found}


def _tokens(line: str) -> list[str]:
    return [quoted or bare for quoted, bare in _TOKEN.findall(line)]


def _vertices(lines: dict[int, str], size: int) -> tuple[list[str], list[str]]:
    """Return the vertices' numbers and labels. One with no label goes by its number."""
    rows = {number: _tokens(line) for number, line in lines.items()}
    first = 0 if any(row[0] == "0" for row in rows.values()) else 1
    numbers = list(map(str, range(first, first + size)))
    unlisted, labels = set(numbers), dict(zip(numbers, numbers, strict=True))
    for line, (vertex, *rest) in rows.items():
        if vertex not in unlisted or (rest and rest[0].startswith('"')):
            raise ValueError(f"Line {line} is not a new vertex of the {size}, with its label.")
        unlisted.remove(vertex)
        labels[vertex] = rest[0] if rest and rest[0] else vertex
    return numbers, list(labels.values())


def _pairs(section: _Section, places: dict[str, int]) -> pd.DataFrame:
    if section.kind not in ("arcs", "edges") or section.arguments.startswith(":"):
        raise ValueError(
            f"Pajek adjacency lists, multiple relations and a second *Vertices (*{section.kind}) "
            "are not read. Export one relation as *Edges or *Arcs."
        )
    rows = []
    for number, line in section.lines.items():
        tokens = _tokens(line)
        ends = [places[end] for end in tokens[:2] if end in places]
        if len(ends) < 2:
            raise ValueError(f"Line {number} does not join two of the vertices: {line[:40]!r}.")
        is_weighted = len(tokens) > 2 and not _NOT_A_WEIGHT.match(tokens[2])
        rows.append((*ends, tokens[2] if is_weighted else "1"))
    lines = pd.Index(list(section.lines), name="line")
    table = pd.DataFrame(rows, lines, ["source", "target", "weight"], dtype=object)
    return table.assign(one_way=section.kind == "arcs")


def _matrix(section: _Section, size: int, num_rows: int) -> pd.DataFrame:
    if section.arguments.startswith(":"):
        raise ValueError("Pajek's multiple relations are not read. Export one relation.")
    shape = (num_rows, size - num_rows) if num_rows else (size, size)
    cells = [(number, cell) for number, line in section.lines.items() for cell in line.split()]
    if len(cells) != shape[0] * shape[1]:
        raise ValueError(f"The *Matrix has {len(cells):,} entries, not {shape[0]} by {shape[1]}.")
    entries = pd.DataFrame(cells, columns=["line", "entry"], dtype=object).set_index("line")
    matrix = require_numbers(entries).reshape(shape)
    one_way = bool(num_rows) or not np.array_equal(matrix, matrix.T)
    rows, columns = np.nonzero(matrix if one_way else np.triu(matrix))
    pairs = {"source": rows, "target": columns + num_rows, "weight": matrix[rows, columns]}
    return pd.DataFrame(pairs, dtype=object).assign(one_way=one_way)
