"""Tables that could be taken for another network are read rightly, or asked about."""

import ast
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from rocs_ppl import MixedGraph, Network, read_network, wvrn_mg
from rocs_ppl.cli.wording import with_options
from rocs_ppl.data.nodes import NodeIndex
from rocs_ppl.data.tables import read_labels


def pairs(text):
    return {tuple(pair.split("-")) for pair in text.split()}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("t i j\n20 ann bob\n40 bob cy\n60 ann cy\n", "ann-bob bob-cy ann-cy"),
        ("20 ann bob\n40 bob cy\n", "ann-bob bob-cy"),
        ("id,node1,node2\n1,7,8\n2,8,9\n", "7-8 8-9"),
        (",time,day,id1,id2\n0,20,1,7,8\n1,40,1,8,9\n2,60,2,7,9\n3,80,2,7,8\n", "7-8 8-9 7-9"),
        ("head,relation,tail\na,likes,b\nc,likes,d\n", "a-b c-d"),
        ("a pp b\nb pp c\nc pd d\n", "a-b b-c c-d"),
        ("year,giver,taker\n1,1,7\n2,3,8\n", "1-7 3-8"),
        ("plant,insect,visits\nrose,bee,3\nsage,moth,1\n", "bee-rose moth-sage"),
        ("row,from_id,to_id\n1,2,3\n2,1,3\n", "2-3 1-3"),
        ("#Interaction ID\tGene A\tGene B\n101\t11\t12\n102\t12\t13\n", "11-12 12-13"),
        ("# made today\n#node1\tnode2\tscore\na\tb\t0.9\nb\tc\t0\nc\td\t1\n", "a-b c-d"),
        ("# source target weight\na b 2\nb c 0\n", "a-b"),
        ("#left,right\nann,bob\ncy,dee\n", "ann-bob cy-dee"),
        ("# my weighted graph\n5 6 1\n6 7 0\n", "5-6"),
        ("# Nodes: 3\tEdges: 2\n1\t2\n2\t3\n", "1-2 2-3"),
        ("# two words\nsource target\na b\n", "a-b"),
        ("source,target,timestamp\na,b,0\nb,c,5\n", "a-b b-c"),
        ("source,target,key\na,b,0\na,b,1\nb,c,0\n", "a-b b-c"),
        ("source,target,distance\na,b,2\nb,c,0.5\n", "a-b b-c"),
        ("1::10::5::900\n2::11::5::901\n", "1-10 11-2"),
        ("1 2 1\n2 3 2\n", "1-2 2-3"),
        ("#py,1\n#rs,1\n#go,2\nal,2\n", "#py-1 #rs-1 #go-2 2-al"),
        ("#1,2\n2,3\n3,4\n", "2-3 3-4"),
        ("#a small graph\na b 1\nb c 2\n", "a-b b-c"),
        ("V1,V2,V3\na,b,1\nb,c,0\n", "a-b"),
        ("citing,cited\n1,2\n2,3\n", "1-2 2-3"),
        ("id,caller,callee\n1,ann,bob\n2,bob,cy\n", "ann-bob bob-cy"),
        ('"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n', "a-b b-c"),
        ('"from" "to"\n"1" "a,b" "c"\n"2" "a,b" "d"\n', "a,b-c a,b-d"),
        ('"V1" "V2"\n"1" 5 6\n"3" 6 7\n', "5-6 6-7"),
        ('"","from","to"\n"1","a","b"\n"2","b","c"\n', "a-b b-c"),
        ('"","V1","V2"\n"1",0,1\n"2",1,0\n', "1-2"),
        ('"V1" "V2" "V3"\n"1" 0 1 0\n"2" 1 0 1\n"3" 0 1 0\n', "1-2 2-3"),
        ('"","a","b"\n"1",0,1\n"2",1,0\n', "a-b"),
        ('"","X7","X9"\n"7",0,1\n"9",1,0\n', "7-9"),
        ("from,to\n99999,1e+05\n", "1e+05-99999"),
        ('from,to,note\na,b,"two\nlines"\nb,c,\n', "a-b b-c"),
        ("1 2 0,5\n2 3 1,5\n3 1 0\n", "1-2 2-3"),
        ("1 7 5\n2 8 5\n3 9 5\n", "1-7 2-8 3-9"),
        ("1 2\t5\n2 3\t7\n", "1-2 2-3"),
        ("giver,taker,sum\nann,bob,1\ngiver,taker,sum\nbob,cy,2\n", "ann-bob bob-cy"),
        ("V1,V2\nann,bob\ncy,dee\n", "ann-bob cy-dee"),
        ("% sym unweighted\n% 2 3 3\n1 2 1 20\n2 3 1 40\n", "1-2 2-3"),
    ],
)
def test_what_is_plain_is_read(write, links, text, expected):
    network = read_network(write(text))
    assert (network.kind, links(network)) == ("undirected", pairs(expected))


@pytest.mark.parametrize(
    ("text", "advice", "expected"),
    [
        ("20 1 2\n40 1 2\n60 2 3\n80 1 3\n", "source=2, target=3", "1-2 2-3 1-3"),
        ("20 0 1\n40 0 1\n60 1 2\n", "source=2, target=3", "0-1 1-2"),
        ("900 11 12\n920 13 14\n940 15 16\n", "source=2, target=3", "11-12 13-14 15-16"),
        ("a\tlikes\tb\nc\tlikes\td\n", "source=1, target=3", "a-b c-d"),
        ("uid,iid\n1,1\n1,2\n", "bipartite=True", "1-1 1-2"),
        ("7 50 8\n8 50 9\n9 60 7\n", "source=1, target=3", "7-8 8-9 7-9"),
        ("20 5 6 A B\n40 6 7 B A\n60 7 5 A A\n", "source=2, target=3", "5-6 6-7 5-7"),
        ("a,b,,9,x\nb,c,7,,\nc,a,,,y\n", "source=1, target=2", "a-b b-c a-c"),
        ("source,target,p-value\na,b,0\nb,c,0.04\n", "weight=False", "a-b b-c"),
        ("source,target,layer\na,b,0\nb,c,1\n", "weight=False", "a-b b-c"),
        ("5 6 0 900\n6 7 1 901\n", "weight=False", "5-6 6-7"),
        ("userId,movieId,rating\n1,1,4\n1,2,3\n2,1,5\n", "bipartite=True", "1-1 1-2 2-1"),
        ("giver,taker\n1,2\n2,3\n", "bipartite=False", "1-2 2-3"),
        ("11::12::5::900\n12::13::4::901\n", "bipartite=True", "11-12 12-13"),
        ("name,team\nann,red\nbob,red\n", "source='name', target='team'", "ann-red bob-red"),
        ("ida,bob\ncy,dee\n", "header=False", "bob-ida cy-dee"),
        ("TP53,MDM2\nBRCA1,BARD1\n", "header=False", "MDM2-TP53 BARD1-BRCA1"),
        ("teamA,teamB\nteamC,teamD\n", "header=False", "teamA-teamB teamC-teamD"),
        ("P1,P2\nP04637,Q00987\n", "header=True", "P04637-Q00987"),
        ("giver,taker\nann,bob\ngiver,taker\nbob,cy\n", "header=True", "ann-bob bob-cy"),
        ("drug,target,source\nd,p,Bank\ne,q,Bank\n", "source='drug', target='target'", "d-p e-q"),
        ("shift,room,p,q\nam,A,1,2\npm,B,2,3\npm,A,3,1\n", "source='p', target='q'", "1-2 2-3 1-3"),
        ("2020-01-01 11 12\n2020-01-02 13 14\n", "source=2, target=3", "11-12 13-14"),
        ("1 likes 2\n2 likes 3\n", "source=1, target=3", "1-2 2-3"),
        ("ann,bob,sum\nann,cy,2\n", "header=True", "ann-cy"),
        ("".join(f"{n} {n % 3} 9\n" for n in range(1, 9)), "source=2, target=3", "0-9 1-9 2-9"),
        ("1 2 3\n3 4 1\n", "source=1, target=2", "1-2 3-4"),
        ("0 1 5\n0 2 7\n", "source=1, target=2", "0-1 0-2"),
        ("id,friend\nann,bob\nbob,cy\n", "source='id', target='friend'", "ann-bob bob-cy"),
        ("1 1\n1 2\n2 3\n", "bipartite=True", "1-1 1-2 2-3"),
        ("0 2 3\n2 0 4\n1 4 0\n", "layout='edges'", "0-2"),
    ],
)
def test_what_is_unclear_is_asked_and_the_advice_works(write, links, text, advice, expected):
    path = write(text)
    with pytest.raises(ValueError, match=f"It starts: .* / .*{re.escape(advice)}"):
        read_network(path)
    options = {k: ast.literal_eval(v) for k, v in re.findall(r"(\w+)=([^,]+)", advice)}
    assert links(read_network(path, **options)) == pairs(expected)


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        ("% bip unweighted\n1 1\n1 2\n2 1\n", "bipartite", "1-1 1-2 2-1"),
        ("% my ratings\n% bip\n1 1\n2 2\n", "bipartite", "1-1 2-2"),
        ("% asym posweighted\n1 2 3 900\n3 2 1 901\n", "directed", "1-2 3-2"),
        ("# Directed graph: votes\n# FromNodeId\tToNodeId\n2\t1\n", "directed", "2-1"),
        ("Source,Target,Type\nb,a,Directed\nb,c,Directed\n", "directed", "b-a b-c"),
        ("Source,Target,Type\nb,a,Directed\nb,c,Undirected\n", "directed", "b-a b-c c-b"),
    ],
)
def test_a_file_that_states_its_kind_is_believed(write, links, text, kind, expected):
    network = read_network(write(text))
    assert (network.kind, links(network)) == (kind, pairs(expected))
    if kind == "directed":
        assert read_network(write(text), directed=False).kind == "undirected"


@pytest.mark.parametrize("width", [2, 3, 4])
def test_users_and_films_numbered_under_no_header(write, links, width):
    rng = np.random.default_rng(0)
    users, films = np.argwhere(rng.random((60, 90)) < 0.2).T + 1
    rows = np.array([users, films, rng.integers(1, 6, len(users)), 9**9 + np.arange(len(users))])
    text = pd.DataFrame(rows.T[:, :width]).to_csv(sep="\t", header=False, index=False)
    expected = set(zip(map(str, users), map(str, films), strict=True))
    with pytest.raises(ValueError, match="Set bipartite=True"):
        read_network(write(text))
    assert links(read_network(write(text), bipartite=True)) == expected
    assert links(read_network(write("% bip positive\n" + text))) == expected
    assert len(read_network(write(text), bipartite=False).nodes) == 90
    assert len(read_network(write("% sym positive\n" + text)).nodes) == 90


def test_the_command_spells_the_advice_for_a_file_that_says_it_is_bipartite(write):
    with pytest.raises(ValueError, match="is a pair") as refusal:
        read_network(write("% bip\n1 1\n"), features="users.csv")
    assert with_options(refusal.value).endswith("--row-features or --column-features.")


def test_a_commented_header_names_columns_and_loses_no_edge(write):
    path = write("# giver,taker,vote\n1,2,1\n2,3,0\n")
    chosen = {"source": "giver", "target": "taker", "directed": True}
    assert read_network(path, weight="vote", **chosen).num_edges == 1
    assert read_network(path, header=True, weight=False, bipartite=False).num_edges == 2


def test_a_no_break_space_is_a_space(write):
    assert read_network(write("from,to\nAl\u00a0B,cy\nAl B,\u200bcy\n")).nodes == ["Al B", "cy"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("node,label\na,1\nb,1.0\nc,2\n", r"'1.0' \(node b.*also written '1'"),
        ("node,label\na,x\nb,-1\nc,-1\nd,-1\n", "leave its class empty"),
        ("node,label\na,x\nb,y\nc,NA\nd,NA\n", "2 of the 4 are 'NA'"),
    ],
)
def test_labels_that_would_invent_a_class(write, text, message):
    with pytest.raises(ValueError, match=message):
        wvrn_mg(nx.path_graph("abcd"), write(text))


def test_row_numbers_are_not_taken_for_numbered_nodes(write):
    text, nodes = ",user,label\n0,5,x\n1,7,y\n", NodeIndex(range(9))
    with pytest.raises(ValueError, match=r"nodes or row numbers.*the heading node"):
        read_labels(write(text), nodes)
    assert read_labels(write(text.replace("user", "node")), nodes).to_dict() == {5: "x", 7: "y"}


def test_an_unknown_first_node_is_not_dropped_as_a_header(write):
    labels = read_labels(write("Ann,x\nbob,y\ncy,x\n"), NodeIndex(["ann", "bob", "cy", "dee"]))
    assert labels.index.tolist() == ["Ann", "bob", "cy"]


def test_minus_one_is_a_class_where_there_is_something_to_predict(write):
    labels = read_labels(write("node,label\na,1\nb,-1\nc,-1\n"), NodeIndex(list("abcd")))
    assert labels.tolist() == ["1", "-1", "-1"]


def test_a_network_says_what_was_read(write):
    text = "time,from,to,weight\n1,a,b,2\n2,b,a,1\n3,c,c,1\n4,b,c,0\n5,a,c,7\n"
    assert str(read_network(write(text))).splitlines() == [
        "Network(undirected, 3 nodes, 2 links)",
        "Read 5 edges as undirected: 1 self-loop (dropped), 1 repeat (merged), 1 zero (no link), "
        "2 unused weights (any above 0 is a link).",
        "Nodes from columns 'from', 'to'; weights from 'weight'; not used: 'time'.",
    ]


def test_edges_held_as_other_libraries_hold_them():
    edge_index = np.array([[0, 1, 2, 3, 4], [1, 2, 3, 4, 5]])
    with pytest.raises(ValueError, match=r"edges\.T"):
        Network.from_edges(edge_index)
    assert Network.from_edges(edge_index.T).num_edges == 5
    tagged = pd.DataFrame({"giver": ["a", "b"], "tags": [[1], [2]], "taker": ["b", "c"]})
    assert Network.from_edges(tagged).nodes == ["a", "b", "c"]
    multigraph = nx.MultiGraph([(0, 1), (0, 1), (1, 2)])
    assert Network.from_edges(multigraph.edges).num_edges == 2


def signs(graph):
    return (graph.similar - graph.dissimilar).toarray()[1].tolist()


SIGNED = {"source": ["a", "b"], "target": ["b", "c"]}


@pytest.mark.parametrize(
    "column",
    [
        {"weight": [2, -2]},
        {"weight": [2, 2], "sign": [1, -1]},
        {"weight": [2, 2], "sign": ["+", "-"]},
        {"weight": [2, 2], "relation": ["Friend", "enemy"]},
        {"weight": [2, -2], "note": ["-", "-"]},
    ],
)
def test_signs_are_honoured_from_a_file_a_table_and_a_graph(write, column):
    table = pd.DataFrame(SIGNED | column)
    graph = nx.from_pandas_edgelist(table, edge_attr=True)
    for given in (table, graph, graph.edges(data=True), write(table.to_csv(index=False))):
        assert signs(MixedGraph.from_signed(given)) == [2, 0, -2]


def test_signs_without_a_header_and_in_triples(write):
    for given in (write("a b +\nb c -\n"), [("a", "b", 1), ("b", "c", -1)]):
        assert signs(MixedGraph.from_signed(given)) == [1, 0, -1]
    square = [(0, 1, 1), (1, 2, -1), (2, 3, 1)]
    with pytest.raises(ValueError, match="layout='edges'"):
        MixedGraph.from_signed(square)
    assert signs(MixedGraph.from_signed(square, layout="edges")) == [1, 0, -1, 0]
    named = pd.DataFrame(square, columns=["u", "v", "weight"])
    assert signs(MixedGraph.from_signed(named)) == [1, 0, -1, 0]


@pytest.mark.parametrize("column", [{"distance": [0.1, 9]}, {"relation": ["loves", "hates"]}])
def test_a_mixed_graph_asks_about_what_may_be_dissimilarity(column):
    table = pd.DataFrame(SIGNED | column)
    for given in (table, nx.from_pandas_edgelist(table, edge_attr=True)):
        with pytest.raises(ValueError, match=r"never a distance.*weight=False"):
            MixedGraph.from_signed(given)
        graph = MixedGraph.from_signed(given, weight=False)
        assert signs(graph) == [1, 0, 1]
        assert f"ot used: {next(iter(column))!r}" in str(graph)


def test_a_network_does_not_count_enemies_as_links():
    with pytest.raises(ValueError, match="MixedGraph"):
        Network(nx.Graph([("a", "b", {"sign": -1})]))


@pytest.mark.parametrize("header", ["", "from to weight\n"])
def test_spaced_names_before_a_decimal_comma_are_asked_about(write, header):
    text = header + "a b 0,5\nb c 1,5\nc a 2\n"
    with pytest.raises(ValueError, match="'a b 0,5', the comma may be a decimal mark"):
        read_network(write(text))
    assert read_network(write(text.replace(" ", ";"))).nodes == ["a", "b", "c"]
