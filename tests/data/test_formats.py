import gzip
import pickle
import zipfile

import networkx as nx
import numpy as np
import pytest
from scipy import io, sparse

from rocs_ppl import read_network
from rocs_ppl.data import cells
from rocs_ppl.data.formats import sheets
from rocs_ppl.data.readers import read_edges

GRAPH = nx.Graph([("a", "b", {"weight": 2.5}), ("b", "c", {}), ("a", "c", {"weight": 0.0})])
GRAPH.add_node("z")
MATRIX = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
WRITERS = {
    "g.graphml": lambda path: nx.write_graphml(GRAPH, path),
    "g.graphml.gz": lambda path: nx.write_graphml(GRAPH, path),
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
    monkeypatch.setattr(cells, "MAX_TABLE_BYTES", 10_000)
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
