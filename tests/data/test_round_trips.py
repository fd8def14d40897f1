"""Random networks through every format, and damaged files through the parsers written here."""

import csv
import random
import time
import tracemalloc

import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import io, sparse

from rocs_ppl import read_network

NAMES = ["007", "7", "NA", "null", "O'Neil", "Al B", "é", "a,b", "<b>", "x;y", "-1"]


@st.composite
def graphs(draw):
    """A graph whose edges weigh 0 or more. The first two arcs keep its matrix from a triangle."""
    names = draw(st.lists(st.sampled_from(NAMES), min_size=3, max_size=7, unique=True))
    graph = nx.empty_graph(names, nx.DiGraph if draw(st.booleans()) else nx.Graph)
    ends, weights = st.sampled_from(names), st.sampled_from([0.0, 1.0, 2.5, 1e-05])
    graph.add_weighted_edges_from(draw(st.lists(st.tuples(ends, ends, weights), max_size=10)))
    graph.add_weighted_edges_from([(names[0], names[1], 1.0), (names[2], names[1], 1.0)])
    return graph


def table(graph):
    return nx.to_pandas_edgelist(graph)


def matrix(graph):
    return (nx.to_pandas_adjacency(graph) > 0).astype(int)


def through_igraph(graph, path):
    converted = igraph.Graph.from_networkx(graph, vertex_attr_hashable="name")
    converted.write(str(path), format=path.suffix[1:])


def write_r_table(graph, path):
    rows = table(graph).rename(index=lambda row: str(row + 1))
    rows.to_csv(path, sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC)


def write_sif(graph, path):
    lines = [f"{a}\tpp\t{b}" for a, b, weight in graph.edges(data="weight") if weight]
    path.write_text("\n".join([*graph, *lines]), "utf-8")


# By file name: its writer, and the arguments that stand in for what the format does not hold.
FORMATS = {
    "e.csv": (lambda g, p: table(g).to_csv(p), "nodes directed"),
    "e.tsv.gz": (lambda g, p: table(g).to_csv(p, sep="\t", index=False), "nodes directed"),
    "r.txt": (write_r_table, "nodes directed"),
    "e.xlsx": (lambda g, p: table(g).to_excel(p, index=False), "nodes directed"),
    "e.parquet": (lambda g, p: table(g).to_parquet(p), "nodes directed"),
    "m.csv": (lambda g, p: matrix(g).to_csv(p), "directed"),
    "m.parquet": (lambda g, p: matrix(g).to_parquet(p), "directed"),
    "g.sif": (write_sif, "directed"),
    "g.graphml": (nx.write_graphml, ""),
    "g.gexf": (nx.write_gexf, ""),
    "g.gml": (nx.write_gml, ""),
    "g.net": (nx.write_pajek, ""),
    "igraph.graphml": (through_igraph, ""),
    "igraph.gml": (through_igraph, ""),
    "m.mtx": (lambda g, p: io.mmwrite(p, sparse.coo_array(matrix(g))), "nodes directed"),
    "m.npy": (lambda g, p: np.save(p, matrix(g)), "nodes directed"),
    "m.npz": (lambda g, p: sparse.save_npz(p, sparse.csr_array(matrix(g))), "nodes directed"),
    "m.mat": (lambda g, p: io.savemat(p, {"A": matrix(g).to_numpy()}), "nodes directed"),
}


@pytest.mark.parametrize("name", FORMATS)
@settings(
    derandomize=True,
    deadline=None,
    max_examples=10,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(graphs())
def test_a_random_network_reads_back(tmp_path, links, name, graph):
    save, lacking = FORMATS[name]
    save(graph, tmp_path / name)
    told = {"nodes": list(graph), "directed": graph.is_directed()}
    network = read_network(tmp_path / name, **{key: told[key] for key in lacking.split()})
    linked = [(a, b) for a, b, weight in graph.edges(data="weight") if weight and a != b]
    assert network.nodes == list(graph)
    assert network.kind == ("directed" if graph.is_directed() else "undirected")
    assert links(network) == {
        pair if graph.is_directed() else tuple(sorted(pair)) for pair in linked
    }


# A file's opening, then its edges, one a line.
SAMPLES = {
    "e.csv": ("# note\nsource,target,weight\n", "{},{},1.5"),
    "e.txt": ("% sym positive\n", "{} {} 2"),
    "r.txt": ('"from" "to"\n', '"{2}" "{0}" "{1}"'),
    "g.sif": ("", "{} pp {}"),
    "g.net": ('*Network n\n*Vertices 9\n1 "1"\n2 2 0.1 0.2\n*Edges\n', "{} {} 1"),
}
EDGES = [("1", "2"), ("2", "3"), ("3", "4"), ("4", "5"), ("5", "6"), ("6", "7")]
PIECES = [*'\n\n ,;\t"*#%:-.0\0é', "::", "1e999", "nan", "99999999999", "*Matrix", "*Vertices 9 4"]


def sample(name):
    opening, edge = SAMPLES[name]
    return opening, [edge.format(*pair, row + 1) for row, pair in enumerate(EDGES)]


def outcome(path):
    try:
        return read_network(path)
    except ValueError:
        return None


@pytest.mark.parametrize("name", SAMPLES)
def test_damage_to_one_line_changes_no_other_edge(write, links, name):
    rng = random.Random(name)
    opening, lines = sample(name)
    assert links(read_network(write(opening + "\n".join(lines), name))) == set(EDGES)
    read = 0
    for _ in range(50):
        row = rng.randrange(len(lines))
        start = rng.randrange(len(lines[row]) + 1)
        damaged = lines[row][:start] + rng.choice(PIECES) + lines[row][start + rng.randrange(2) :]
        text = opening + "\n".join([*lines[:row], damaged, *lines[row + 1 :]])
        if (network := outcome(write(text, name))) is not None:
            assert links(network) >= set(EDGES) - {EDGES[row]}, text
            assert network.num_edges <= len(EDGES) + damaged.count(" "), text
            read += 1
    assert read


@pytest.mark.parametrize("name", SAMPLES)
def test_any_damage_gives_a_network_or_a_value_error_at_little_cost(write, name):
    rng = random.Random(name)
    opening, lines = sample(name)
    texts = [opening + piece * 3000 for piece in rng.sample(PIECES, 4)]
    for _ in range(30):
        characters = list(opening + "\n".join(lines[: rng.randrange(7)]) + "\n")
        for _ in range(rng.randint(1, 5)):
            start = rng.randrange(len(characters))
            characters[start : start + rng.randrange(4)] = [rng.choice(PIECES)]
        texts.append("".join(characters))
    tracemalloc.start()
    try:
        for text in texts:
            began = time.process_time()
            outcome(write(text, name))
            assert time.process_time() - began < 5, text
            assert tracemalloc.get_traced_memory()[1] < 50_000_000, text
    finally:
        tracemalloc.stop()
