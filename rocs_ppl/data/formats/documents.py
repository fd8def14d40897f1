"""GraphML, GEXF and GML through NetworkX. A file of which it would drop a part is refused."""

import io
import re
import warnings
from collections.abc import Callable
from typing import Any
from xml.etree import ElementTree

from rocs_ppl.data.graphs import Graph, as_graph
from rocs_ppl.data.limits import MAX_DOCUMENT_BYTES
from rocs_ppl.data.source import Source, parsing

# Strings are matched first, so that nothing inside one is rewritten.
_GML_PARTS = re.compile(r'"[^"]*"|(?P<graph>\bgraph\s*\[)|(?<![\w.])(?P<digits>\d+)(?=[eE][+-]?\d)')


def read_graphml(source: Source) -> Graph:
    """Read GraphML. Nodes go by their ids, unless those are igraph's n0, n1, ... beside names."""
    import networkx as nx

    def parse(root: ElementTree.Element) -> Any:
        for key in root.findall("{*}key"):  # NetworkX ignores a default that is for all
            key.set("for", key.get("for", "all").replace("all", "edge"))
        for edge in root.findall(".//{*}edge"):  # and merges edges that share an id
            edge.attrib.pop("id", None)
        if "{" not in root.tag:
            root.set("xmlns", "http://graphml.graphdrawing.org/xmlns")
        return nx.parse_graphml(ElementTree.tostring(root), force_multigraph=True)

    graph = _read_xml(source, "GraphML", parse)
    numbered = all(node == f"n{number}" for number, node in enumerate(graph))
    return _named(graph, ("name",) if numbered else ())


def read_gexf(source: Source) -> Graph:
    """Read GEXF. Nodes go by their labels, if those are distinct."""
    import networkx as nx

    def parse(root: ElementTree.Element) -> Any:
        return nx.read_gexf(io.BytesIO(ElementTree.tostring(root)))

    return _named(_read_xml(source, "GEXF", parse), ("label",))


def read_gml(source: Source) -> Graph:
    """Read GML. Nodes go by their labels or names, if those are distinct."""
    import networkx as nx

    def mend(found: re.Match[str]) -> str:
        # NetworkX refuses repeated edges outside a multigraph, and reads 1e-05 as 1.
        return found[0] + (" multigraph 1 " if found["graph"] else ".0" if found["digits"] else "")

    text = _GML_PARTS.sub(mend, source.read_text(MAX_DOCUMENT_BYTES))
    with parsing("GML"):
        return _named(nx.parse_gml(text, label=None), ("label", "name"))


def _read_xml(source: Source, name: str, parse: Callable[[ElementTree.Element], Any]) -> Any:
    content = source.read_bytes(MAX_DOCUMENT_BYTES)
    with parsing(name):
        root = ElementTree.fromstring(content)
    if len(root.findall("{*}graph")) > 1:
        raise ValueError("A file of several graphs is not read. Export one graph.")
    with parsing(name), warnings.catch_warnings(action="ignore"):  # of ports and untyped keys
        graph = parse(root)
    nodes, edges = (root.findall(f"{{*}}graph//{{*}}{tag}") for tag in ("node", "edge"))
    if len(edges) > graph.number_of_edges() or any(node.get("id") not in graph for node in nodes):
        raise ValueError("Nested graphs, and edges that share an id, are not read. Flatten it.")
    if any(None in (edge.get("source"), edge.get("target")) for edge in edges):
        raise ValueError("An edge lacks its source or its target.")
    for *_, attributes in graph.edges(data=True):  # NetworkX keeps default values aside
        attributes.update(graph.graph.get("edge_default", {}) | attributes)
    return graph


def _named(graph: Any, attributes: tuple[str, ...]) -> Graph:
    """Name the nodes by the first of these attributes that they have."""
    for attribute in attributes:
        values = [value for _, value in graph.nodes(data=attribute)]
        if any(value is not None for value in values):
            return as_graph(graph).named_by(attribute, values)
    return as_graph(graph)
