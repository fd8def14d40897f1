import csv
import gzip
import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from rocs_ppl import read_network
from rocs_ppl.data.nodes import NodeIndex
from rocs_ppl.data.readers import read_edges
from rocs_ppl.data.tables import read_labels

PATH = {("a", "b"), ("b", "c"), ("c", "d")}
CLEAN = "source,target\na,b\nb,c\nc,d\n"
ROWS = ["0,1,0,0", "1,0,1,0", "0,1,0,1", "0,0,1,0"]
NAMED_ROWS = "".join(f"{name},{row}\n" for name, row in zip("abcd", ROWS, strict=True))
seeded = settings(
    derandomize=True,
    deadline=None,
    max_examples=80,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        ("\ufeff" + CLEAN).encode("utf-16-be"),
        "a b\r\nb a\r\nb c\r\nc b\r\nc d\r\nd c\r\nd d\r\na b",
        "# A graph, of sorts\n#FromNodeId\tToNodeId\na\tb\n\n% more\nb\tc\n#the last one\nc\td\n",
        "  a   b\n  b   c\n  c \t d\n",
        '\ufeff"Source";"Target"\n"a";"b"\n"b";"c"\n;\n"c";"d"\n',
        "sep=;\nfrom;to;weight\na;b;0,5\nb;c;2\nc;d;1\na;d;0\n",
        "My network\n\nsource, target,,\na, b,,\nb , c,,\nc, d,,\n",
        "Exported by,someone\nweight,target,source\n1,b,a\n1,c,b\n3,d,c\n0,a,d\n",
        ",u,v\n0,a,b\n1,b,c\n2,c,d\n",
        "protein_a|protein_b|interacts\na|b|TRUE\nb|c|yes\nc|d|1\na|c|FALSE\n",
        "source,target\na,b\nsource,target\nb,c\nc,d\n",
        "Source,Target,Type,Id,Weight\na,b,Undirected,0,1\nb,c,Undirected,1,1\nc,d,Undirected,2,1\n",
        "a b {}\nb c {'weight': 2, 'colour': 'red'}\nc d {}\na d {'weight': np.float64(0.0)}\n",
        ",a,b,c,d\n" + NAMED_ROWS,
        "node,a,b,c,d\n" + NAMED_ROWS,
        "a,b,c,d\n" + NAMED_ROWS,
        NAMED_ROWS,
        "a,b,c,d\n" + "\n".join(ROWS),
        "Contacts\n" + (",a,b,c,d\n" + NAMED_ROWS).replace(",", "\t"),
    ],
)
def test_files_as_people_save_them(write, links, text):
    network = read_network(write(text))
    assert (network.kind, network.nodes, links(network)) == ("undirected", list("abcd"), PATH)
    assert len(network.unknown) == 0


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 2\n3 4\n", {("1", "2"), ("3", "4")}),
        ("0,1,1\n2,1,1\n3,1,1\n", {("0", "1"), ("1", "2"), ("1", "3")}),
        ("1 2 1 1700000000\n2 3 1 1700000001\n", {("1", "2"), ("2", "3")}),
        ("node1,node2\nnode3,node4\n", {("node1", "node2"), ("node3", "node4")}),
        ("drug,enzyme\nD01,hsa1\nD02,hsa2\n", {("D01", "hsa1"), ("D02", "hsa2")}),
        ("#py,#rs\nC#,#py\n", {("#py", "#rs"), ("#py", "C#")}),
        ('source,target\n"Lee, A.",New York\n', {("Lee, A.", "New York")}),
        ("source,target\nJos\u00e9,a\nJose\u0301,b\n", {("Jos\u00e9", "a"), ("Jos\u00e9", "b")}),
        ("0 1 1\n1 0 0\n1 0 0\n", {(0, 1), (0, 2)}),
    ],
)
def test_lookalikes_are_told_apart(write, links, text, expected):
    assert links(read_network(write(text))) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("# nothing\n", "no data"),
        ("ann,bob\ncy,dee\n", "unclear whether line 1.*header=True"),
        ("source,target\na,b\nc\n", "Line 3 does not name two nodes"),
        ("source,target\na,b\nLee, A.,b\n", "Line 3 has more cells"),
        ("a b c\nb c\nc d e f\n", "Lines 1 and 2 have different"),
        ("a,b\nb,c\n#c,d\nd,a\n", "unclear whether line 3 is a comment"),
        ('source,target\n"a,b\nb,c\n', "Cannot be read as a table"),
        ("source,target,weight\na,b,1\nb,c,high\n", r"'high' is not a number \(line 3"),
        ("source,target,weight\na,b,\n", "finite"),
        ("source;target;weight\na;b;1,234\n", "Write numbers as"),
        ("source,target,year,vote\na,b,2020,0\n", "unclear whether the weights"),
        ("source,target\n1,2.0\n2,3.0\n", "'2.0' .*line 2.* also written '2'"),
        ("target,weight\na,1\n", "two columns of nodes"),
        ("source,target\na,\xe9\n".encode("cp1252"), "Line 2 is not UTF-8"),
        (CLEAN.encode("utf-16-le"), "not UTF-8"),
        (",a,b\na,0,#REF!\nb,1,0\n", r"'#REF!' is not a number \(line 2, column 'b'"),
        (",a,b\na,0,1\nx,1,0\n", "'b' is not in the matrix's rows"),
        ("Id,Label\nn1,Ann\nn2,Bob\n", "table of nodes"),
        ("node,label\n0,1\n1,2\n2,2\n", "table of nodes"),
        ("id,name,age\nn1,Ann,30\nn2,Bob,41\n", "table of nodes"),
        ("id,name,age,years\nn1,Ann,3,4\nn2,Bob,4,3\n", "table of nodes"),
        ("name,city,id\nAnn,Rome,1\nBob,Oslo,2\n", "table of nodes"),
        ("id,group\n0,1\n1,1\n2,0\n3,2\n", "table of nodes"),
        ("Id,Label,Degree\nann,ann,2\nbob,bob,3\n", "table of nodes"),
        ("from,to\n99999,1e+05\n100000,100001\n", r"'1e\+05' \(line 2.*also written '100000'"),
        ('from,to\nann,bob\n"Big Al,bob\ncy,dee\n"Tiny,ann\n', "Line 3 has a stray quote"),
        ('from,to\n"Big Al,bob\nAl",ann\n', r"\(line 2, column 'from'\) runs over several lines"),
        ("from,to\na,b\nc,#N/A\n", r"'#N/A' \(line 3, column 'to'\) is a spreadsheet's error"),
        ("#py,al\n#rs,bo\ncy,di\ned,fy\n", "unclear whether line 1 is a comment"),
        ("#ann,bob\nbob,cy\ncy,dee\n", "unclear whether line 1 is a comment"),
        ("d,p,x,y\nd1,p1,A,B\nd2,p2,B,A\nd3,p3,A,B\n", "unclear which two columns"),
        ("user,item,plays\n11,5,4\n11,2,3\n12,4,5\n", "source='user', target='item'"),
        ("source,target\na,b,1\nb,c,1\n", "Give every column a heading"),
    ],
)
def test_a_broken_or_ambiguous_file_names_the_cause(write, content, message):
    with pytest.raises(ValueError, match=f"edges.csv: .*{message}"):
        read_network(write(content))


def test_options_settle_what_is_unclear(write, links):
    path = write("ann,bob\ncy,dee\n")
    assert [read_network(path, header=header).num_edges for header in (True, False)] == [1, 2]
    path = write("year,giver,taker,vote\n1,a,b,1\n2,b,c,0\n")
    chosen = {"source": "taker", "target": "giver", "directed": True}
    assert links(read_network(path, weight="vote", **chosen)) == {("b", "a")}
    assert read_network(path, weight=False, **chosen).num_edges == 2
    with pytest.raises(ValueError, match=r"no column 'votes'.*'vote'"):
        read_network(path, weight="votes", **chosen)
    assert links(read_network(write("9 a b\n9 b c\n"), source=2, target=3)) == PATH - {("c", "d")}
    counts = write("0,5\n5,0\n")
    assert read_network(counts, layout="matrix", weight=False).nodes == [0, 1]


def test_ids_stay_as_typed_across_files(write):
    ids = ["null", "NA", "007", "7", "1e3", "1000", "alone"]
    edges = write("007,7\nNA,null\n1e3,1000\n")
    network = read_network(
        edges, write("\n".join(ids), "nodes.csv"), missing=write("7,007\n", "missing.csv")
    )
    assert (network.nodes, network.num_edges, network.unknown.tolist()) == (ids, 2, [[2, 3]])
    labels = read_labels(write("node,label\n007,-1\nNA,+1\nnull,\n", "labels.csv"), network.rows)
    assert labels.to_dict() == {"007": "-1", "NA": "+1"}


@pytest.mark.parametrize(
    "text",
    [
        "New York\nLos Angeles\nSan Jose\n",
        "name\nNew York\nLos Angeles\nSan Jose\n",
        ",city,size\n0,New York,8\n1,Los Angeles,4\n2,San Jose,1\n",
    ],
)
def test_node_lists(write, text):
    network = read_network(write("source,target\nNew York,Los Angeles\n"), write(text, "n.txt"))
    assert network.nodes == ["New York", "Los Angeles", "San Jose"]


def test_a_matrix_without_names_takes_them_from_the_nodes(write, links):
    matrix = write("\n".join(ROWS))
    assert links(read_network(matrix, write("node\na\nb\nc\nd\n", "nodes.csv"))) == PATH
    assert read_network(matrix, write("1\n2\n3\n4\n", "nodes.csv")).nodes == ["1", "2", "3", "4"]
    assert read_network(matrix, missing=write("0,1\n", "missing.csv")).unknown.tolist() == [[0, 1]]
    with pytest.raises(ValueError, match="2 nodes are listed for a matrix side of 4"):
        read_network(matrix, ["a", "b"])


def test_a_numbered_bipartite_matrix_with_no_corner_cell(write, links):
    network = read_network(write("5 6 7 8\n1 0 1 0 0\n2 0 0 0 1\n"), bipartite=True)
    assert links(network) == {("1", "6"), ("2", "8")}


def test_a_drug_target_matrix_with_an_asymmetric_similarity(write):
    network = read_network(
        write("\tD1\tD2\tD3\nhsa1\t1\t0\t\nhsa2\t0\t1\t1\n", "links.tsv"),
        bipartite=True,
        similarity=(
            None,
            write("\tD3\tD2\tD1\nD3\t.9\t.2\t0\nD2\t.4\t1\t0\nD1\t0\t0\t1\n", "s.tsv"),
        ),
        features=(write("id,length\nhsa2,30\nhsa1,90\n", "features.csv"), None),
    )
    assert_array_equal(network.adjacency(), [[1, 0, np.nan], [0, 1, 1]])
    assert_allclose(network.similarities[1], [[1, 0, 0], [0, 1, 0.3], [0, 0.3, 1]])
    assert_allclose(network.similarities[0][0], [1, np.exp(-2)])


@pytest.mark.parametrize(
    "text", ["1,x\n2,y\n", "who,party\n1,x\n2,y\n", "id,age,class\n1,5,x\n2,6,y\n"]
)
def test_labels_find_numbered_nodes(write, text):
    assert read_labels(write(text), NodeIndex(range(3))).to_dict() == {1: "x", 2: "y"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("node,label\na,x\na,y\n", "Line 3 lists node 'a' again"),
        ("node,age,party\na,1,x\n", "unclear which of 'age', 'party'"),
        ("node\na\n", "two columns"),
    ],
)
def test_bad_labels(write, text, message):
    with pytest.raises(ValueError, match=message):
        read_labels(write(text))


def test_workbooks_and_compressed_files(write, links, tmp_path):
    assert links(read_network(write(gzip.compress(CLEAN.encode()), "e.csv.gz"))) == PATH
    book = tmp_path / "book.xlsx"
    with pd.ExcelWriter(book) as writer:
        edges = pd.DataFrame({"source": ["007", 1], "target": [1, "NA"], "weight": [0.5, 0]})
        edges.to_excel(writer, sheet_name="edges", index=False, startrow=2, startcol=1)
        pd.DataFrame({"node": ["NA", 1, "007"]}).to_excel(writer, sheet_name="nodes")
    network = read_network(f"{book}#edges", f"{book}#nodes")
    assert (network.nodes, links(network)) == (["NA", "1", "007"], {("007", "1")})
    with pytest.raises(ValueError, match="Choose one sheet of 'edges', 'nodes'"):
        read_network(book)


NAME = st.text('ab01 ,;"#é.-', min_size=1, max_size=4).filter(
    lambda name: name == name.strip() and not name.endswith(".0")
)


@seeded
@given(
    st.lists(st.tuples(NAME, NAME, st.floats(-9, 9, width=16)), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_any_quoted_edge_list_reads_back(write, rows, delimiter, newline):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=newline, quoting=csv.QUOTE_ALL)
    writer.writerows([("source", "target", "weight"), *rows])
    edges = read_edges(write(text.getvalue()))
    ends = zip(edges.nodes.index[edges.sources], edges.nodes.index[edges.targets], strict=True)
    assert list(ends) == [row[:2] for row in rows]
    assert_allclose(edges.weights, [row[2] for row in rows])


@seeded
@given(st.integers(3, 7), st.integers(0, 99), st.booleans(), st.booleans(), st.booleans())
def test_any_matrix_that_pandas_writes_reads_back(write, size, seed, header, index, lettered):
    names = list("abcdefg"[:size]) if lettered else range(10, 10 + size)
    matrix = nx.to_numpy_array(nx.gnp_random_graph(size, 0.5, seed), dtype=int)
    text = pd.DataFrame(matrix, names, names).to_csv(header=header, index=index)
    # Three lines of numbers that start with distinct ids could as well be weighted edges.
    layout = "matrix" if size <= 4 and not lettered and header != index else None
    network = read_network(write(text), layout=layout)
    assert_array_equal(network.sparse_adjacency().toarray(), matrix)
    assert network.nodes == (list(map(str, names)) if header or index else list(range(size)))


@settings(seeded, max_examples=150)
@given(st.lists(st.sampled_from([*'\n\n\n,,,\t "#01a;', "-1", "source", "target"]), max_size=20))
def test_any_text_gives_a_network_or_a_value_error(write, pieces):
    try:
        network = read_network(write("".join(pieces)))
    except ValueError as error:
        complaint = str(error)
    else:
        complaint = None
        assert "" not in network.nodes
    assert complaint is None or (complaint.endswith(".") or "Cannot be read" in complaint)
