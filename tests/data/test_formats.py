import datetime
import gzip
import pickle
import zipfile

import igraph
import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import polars
import pyarrow
import pytest
from scipy import io, sparse

from rocs_ppl import Network, read_network
from rocs_ppl.data.formats import others, sheets
from rocs_ppl.data.readers import read_edges

GRAPH = nx.Graph([("a", "b", {"weight": 2.5}), ("b", "c", {}), ("a", "c", {"weight": 0.0})])
GRAPH.add_node("z")
MATRIX = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
WRITERS = {
    "g.graphml": lambda path: nx.write_graphml(GRAPH, path),
    "g.graphml.gz": lambda path: nx.write_graphml(GRAPH, path),
    "g.gexf": lambda path: nx.write_gexf(GRAPH, path),
    "g.gml": lambda path: nx.write_gml(GRAPH, path),
    "g.net": lambda path: nx.write_pajek(GRAPH, path),
    "m.mtx": lambda path: io.mmwrite(path, sparse.coo_array(MATRIX)),
    "dense.mtx": lambda path: io.mmwrite(path, MATRIX),
    "m.npy": lambda path: np.save(path, MATRIX),
    "m.npz": lambda path: sparse.save_npz(path, sparse.csr_array(MATRIX)),
    "dense.npz": lambda path: np.savez(path, adjacency=MATRIX),
    "m.mat": lambda path: io.savemat(
        path, {"A": sparse.csc_array(MATRIX * 1.0), "F": np.eye(3, 2)}
    ),
}
VERTICES = '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n'


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_reads_and_its_truncation_is_reported(tmp_path, links, name):
    path = tmp_path / name
    WRITERS[name](path)
    network = read_network(path)
    a, b, c, *_ = network.nodes
    assert network.nodes == (list("abcz") if name.startswith("g.") else [0, 1, 2])
    assert (network.kind, links(network)) == ("undirected", {(a, b), (b, c)})
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 3])
    with pytest.raises(ValueError, match=name):
        read_network(path)


def test_gml_with_repeats_values_and_no_labels(write):
    edge = "edge [ source 1 target 2 value -3 ]"
    edges = read_edges(
        write(f"graph [ directed 1 node [ id 1 ] node [ id 2 ] {edge} {edge} ]", "g.gml")
    )
    assert (edges.nodes.names, edges.origin) == ([1, 2], "directed graph")
    assert edges.weights.tolist() == [-3, -3]


def test_pajek_sections_are_kept_apart(write, links):
    text = f"% note\n*Network one\n{VERTICES}*Arcs\n1 2\n*Edges\n2 3\n"
    text += "*Partition p\n*Vertices 3\n1\n1\n2\n"
    assert links(read_network(write(text, "g.paj"))) == {("a", "b"), ("b", "c"), ("c", "b")}
    path = write(text + "*Network two\n*Vertices 2\n*Arcs\n*Edges\n1 2\n", "g.paj")
    assert links(read_network(f"{path}#two")) == {("1", "2")}
    with pytest.raises(ValueError, match="Choose one Pajek network of 'one', 'two'"):
        read_network(path)
    with pytest.raises(ValueError, match="adjacency lists"):
        read_network(write(f"{VERTICES}*Edgeslist\n1 2 3\n", "g.net"))


def test_a_matlab_variable_can_be_chosen(tmp_path):
    path = tmp_path / "m.mat"
    io.savemat(path, {"A": MATRIX, "S": MATRIX / 2 + np.eye(3)})
    assert read_network(f"{path}#A", similarity=f"{path}#S").similarities[0][0, 1] == 0.5
    with pytest.raises(ValueError, match="Choose one numeric matrix of 'A', 'S'"):
        read_network(path)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("m.mtx", "coordinate real general\n1000000000 1000000000 1\n1 2 1", "limit is"),
        ("m.mtx", "array real general\n100000 100000\n1", "limit is"),
        ("m.mtx", "coordinate real general\n9999 9999 90000000\n1 2 1", "too short"),
        ("g.net", "*Vertices 1000000000\n*Edges\n1 2", "limit is"),
    ],
)
def test_a_header_that_claims_too_much_is_refused(write, name, text, message):
    banner = "%%MatrixMarket matrix " if name == "m.mtx" else ""
    with pytest.raises(ValueError, match=message):
        read_network(write(banner + text, name))


def test_compressed_files_are_measured_unpacked(write, tmp_path, monkeypatch):
    monkeypatch.setattr(others, "MAX_TABLE_BYTES", 10_000)
    monkeypatch.setattr(sheets, "MAX_DOCUMENT_BYTES", 10_000)
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("sheet.xml", " " * 20_000)
    for path in (write(gzip.compress(b"1 2\n" * 5000), "e.txt.gz"), tmp_path / "book.xlsx"):
        with pytest.raises(ValueError, match="the limit is 10,000"):
            read_network(path)


def test_sparse_indices_outside_the_matrix_are_refused(tmp_path):
    parts = {"format": b"csr", "shape": (2, 2), "data": [1], "indices": [99], "indptr": [0, 1, 1]}
    np.savez(tmp_path / "m.npz", **parts)
    with pytest.raises(ValueError, match="sparse matrix"):
        read_network(tmp_path / "m.npz")


def test_nothing_is_unpickled(write, tmp_path):
    np.save(tmp_path / "m.npy", MATRIX.astype(object))
    np.savez(tmp_path / "m.npz", MATRIX.astype(object))
    disguised = write(pickle.dumps(MATRIX), "pickle.npz")
    for path in (tmp_path / "m.npy", tmp_path / "m.npz", disguised):
        with pytest.raises(ValueError, match="Cannot be read"):
            read_network(path)


def weighted(path):
    edges = read_edges(path)
    ends = zip(edges.rows.index[edges.sources], edges.columns.index[edges.targets], strict=True)
    return dict(zip(ends, edges.weights, strict=True))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"*Description a test\n{VERTICES} *Edges\n 1 2 -1,5\n", {("a", "b"): -1.5}),
        (f'{VERTICES}*Arcs\n1 2 c Blue\n2 3 2 l "x y"\n', {("a", "b"): 1, ("b", "c"): 2}),
        (
            "*Vertices 3\n1\n3 O'Neil 0.1 0.2\n*Edges\n1 3\n2 3",
            {("1", "O'Neil"): 1, ("2", "O'Neil"): 1},
        ),
        ("*Vertices 2\n*Matrix\n0.000 1.500\n0.000 0.000\n", {("1", "2"): 1.5}),
        ("*Vertices 2\n0 a\n1 b\n*Edges\n0 1\n", {("a", "b"): 1}),
        ("*Vertices 2\n1 2\n2 1\n*Arcs\n1 2\n", {("2", "1"): 1}),
        ("*Vertices 2\n1 Al\n2 Al\n*Edges\n1 2\n", {("1", "2"): 1}),
    ],
)
def test_pajek_as_it_is_published(write, text, expected):
    assert weighted(write(text, "g.net")) == expected


@pytest.mark.parametrize("pairs", ["*Edges\n1 3\n4 2\n1 4\n", "*Matrix\n1 1\n0 1\n"])
def test_two_mode_pajek_is_bipartite(write, links, pairs):
    network = read_network(write(f"*Vertices 4 2\n1 a\n2 b\n3 a\n4 x\n{pairs}", "g.net"))
    assert network.nodes == (["a", "b"], ["a", "x"])
    assert links(network) == {("a", "a"), ("a", "x"), ("b", "x")}


def test_sif_with_several_targets_and_isolated_nodes(write, links):
    network = read_network(write("A pp B C\nC pd D\nE\n", "g.sif"))
    assert (network.nodes, links(network)) == (list("ABCDE"), {("A", "B"), ("A", "C"), ("C", "D")})
    assert read_network(write("gene A\tbinds to\tgene B\n", "g.sif")).nodes == ["gene A", "gene B"]


def test_gml_numbers_with_an_exponent(write):
    nodes = 'node [ id 1 label "1e5" ] node [ id 2 label "graph [" ]'
    path = write(f"graph [ {nodes} edge [ source 1 target 2 weight 1e-05 ] ]", "g.gml")
    assert weighted(path) == {("1e5", "graph ["): 1e-5}


def graphml(*graphs, keys=""):
    body = "".join(f'<graph edgedefault="undirected">{graph}</graph>' for graph in graphs)
    return f"<graphml>{keys}{body}</graphml>"


TWO_NODES = '<node id="a"/><node id="b"/><edge source="a" target="b"/>'


@pytest.mark.parametrize("scope", ['for="edge"', 'for="all"', ""])
def test_a_default_weight_of_zero_is_no_link(write, scope):
    key = f'<key id="w" {scope} attr.name="weight" attr.type="double"><default>0</default></key>'
    assert weighted(write(graphml(TWO_NODES, keys=key), "g.graphml")) == {("a", "b"): 0}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.graphml", graphml(TWO_NODES, TWO_NODES), "several graphs"),
        ("g.graphml", graphml(f'<node id="n"><graph>{TWO_NODES}</graph></node>'), "Nested"),
        ("g.net", f"{VERTICES}*Edges\n1 4\n", "Line 6 does not join"),
        ("g.net", f"{VERTICES}*Edges\n1 2 1x\n", "'1x' is not a number .line 6"),
        ("g.net", f"{VERTICES}*Egdes\n1 2\n", "Line 5 starts a section"),
        ("g.dl", "dl n=2\ndata:\n0 1\n1 0\n", r"UCINET files \(.dl\) are not read"),
        ("g.txt", "DL N=2\nformat=edgelist1\ndata:\n1 2\n", "UCINET DL, which is not read"),
        ("g.txt", f"{VERTICES}*Edges\n1 2\n", "Name the file .net"),
        (
            "g.txt",
            "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2\n",
            "Matrix Market",
        ),
        ("g.csv", "<!DOCTYPE html>\n<p>Log in, please</p>\n", "a web page"),
        ("g.mtx", "% a graph\n2 2 1\n1 2\n", "one without it is not read"),
    ],
)
def test_what_cannot_be_read_whole_is_refused_by_name(write, name, text, message):
    with pytest.raises(ValueError, match=message):
        read_network(write(text, name))


def test_matrices_as_collections_publish_them(write, tmp_path, links):
    banner = "%MatrixMarket matrix coordinate pattern symmetric"
    io.savemat(tmp_path / "m.mat", {"Problem": {"name": "x", "A": sparse.csc_array(MATRIX * 1.0)}})
    for path in (write(f"{banner}\n3 3 2\n2 1\n3 2\n", "m.mtx"), tmp_path / "m.mat"):
        assert links(read_network(path)) == {(0, 1), (1, 2)}
    assert read_network(f"{tmp_path}/m.mat#Problem.A").num_edges == 2


@pytest.fixture
def sheet(tmp_path):
    def save(*rows, merge=None):
        book = openpyxl.Workbook()
        for row in [("source", "target"), *rows]:
            book.active.append(row)
        if merge:
            book.active.merge_cells(merge)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("#N/A", r"'#N/A' \(line 3, column 'target'\)"),
        ("#REF!", r"'#REF!' \(line 3, column 'target'\)"),
        ("=A2", "Cell B3 holds a formula with no stored value"),
        (datetime.date(2024, 9, 2), r"\(line 3, column 'target'\) is a date among names"),
    ],
)
def test_a_damaged_cell_is_named(sheet, cell, message):
    with pytest.raises(ValueError, match=message):
        read_network(sheet(("a", "b"), ("c", cell)))


def test_a_merged_cell_is_in_each_of_its_rows(sheet, links):
    network = read_network(sheet(("a", "b"), (None, "c"), merge="A2:A3"))
    assert links(network) == {("a", "b"), ("a", "c")}


@pytest.mark.parametrize("table", [polars.DataFrame, polars.LazyFrame, pyarrow.table])
def test_polars_and_arrow_tables(links, table):
    edges = table({"time": [0, 1], "from": ["a", "b"], "to": ["b", "c"]})
    features = table({"node": ["c", "b", "a"], "age": [1, 9, 9]})
    missing = table({"source": ["a"], "target": ["c"]})
    network = Network.from_edges(edges, features=features, missing=missing)
    assert (links(network), network.unknown.tolist()) == ({("a", "b"), ("b", "c")}, [[0, 2]])
    assert network.similarities[0][0, 1] == pytest.approx(1)
    with pytest.raises(ValueError, match="from_edges"):
        Network(edges)


def test_igraph_graphs(links):
    graph = igraph.Graph([(0, 1), (1, 2), (2, 0)], directed=True)
    graph.es["weight"] = [2, 0, None]
    assert links(Network(graph)) == {(0, 1), (2, 0)}
    two_mode = igraph.Graph.Bipartite([0, 1, 1], [(0, 1), (2, 0)])
    two_mode.vs["name"] = list("axy")
    assert links(Network(two_mode, bipartite=True)) == {("a", "x"), ("a", "y")}


def test_parquet_names_match_those_of_other_files(write, tmp_path):
    pd.DataFrame({"from": [7, 8], "to": [8, 9]}, index=[5, 3]).to_parquet(tmp_path / "e.parquet")
    pd.DataFrame({"age": [1.5, None, 4]}, [9, 8, 7]).to_parquet(tmp_path / "n.parquet")
    nodes = write("node\n9\n8\n7\n")
    network = read_network(tmp_path / "e.parquet", nodes, features=tmp_path / "n.parquet")
    assert (network.nodes, network.links.tolist()) == (["9", "8", "7"], [[0, 1], [1, 2]])


def test_parquet_keeps_a_named_range_of_nodes_and_whole_floats(tmp_path, links):
    table = pd.DataFrame({"to": [8.0, 9.0], "weight": [0.5, 2]}, pd.RangeIndex(7, 9, name="from"))
    table.to_parquet(tmp_path / "e.parquet")
    assert links(read_network(tmp_path / "e.parquet")) == {("7", "8"), ("8", "9")}


@pytest.mark.parametrize("name", ["e.npy", "e.mat"])
def test_an_array_of_edges_is_read_as_its_error_advises(write, tmp_path, links, name):
    edges, path = np.array([[1, 2, 0.5], [2, 3, 1], [3, 4, 0], [4, 1, 2]]), tmp_path / name
    np.save(path, edges) if name == "e.npy" else io.savemat(path, {"E": edges})
    with pytest.raises(ValueError, match="layout='edges'"):
        read_network(path)
    network = read_network(path, write("node\n1\n2\n3\n4\n5\n"), layout="edges")
    assert links(network) == {(1, 2), (2, 3), (1, 4)}
    np.save(tmp_path / "edge_index.npy", edges[:, :2].T)
    assert read_network(tmp_path / "edge_index.npy", layout="edges").num_edges == 4
