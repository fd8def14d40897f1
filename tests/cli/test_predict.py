from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

import rocs_ppl as rp
from rocs_ppl.cli import main


@pytest.fixture
def rocs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JAX_COMPILATION_CACHE_DIR", str(tmp_path / "jax"))
    graph = nx.davis_southern_women_graph()
    women = graph.graph["top"]
    links = [(f"w{i}", event) for i, woman in enumerate(women) for event in graph[woman]]
    pd.DataFrame(links, columns=["guest", "party"]).to_csv("net.csv", index=False)
    names = {"id": [f"w{i}" for i in range(len(women))], "name": ["=<i>Eve", *women[1:]]}
    pd.DataFrame(names).to_csv("guests.csv", index=False)
    fixed = ["predict", "net.csv", "--bipartite", "--no-rocs", "--quiet"]
    return lambda *options: main([*fixed, *options])


def test_it_lists_the_predictors_links_under_the_files_own_headings(rocs):
    assert rocs("--top", "7") == 0
    table, best = (
        pd.read_csv("net_links/candidates.csv"),
        rp.load("net_links/predictor.nc").top_links(7),
    )
    assert list(table) == ["guest", "party", "probability", "reasons"]
    pd.testing.assert_frame_equal(table.iloc[:, :3], best.set_axis(table.columns[:3], axis=1))
    assert f"paths from {best.source[0]} to {best.target[0]} through: E" in table["reasons"][0]
    page = Path("net_links/report.html").read_text()
    assert page.index("<h2>") == page.index("<h2>Candidates") < page.index("<th>guest</th>")


def test_chosen_nodes_go_by_either_name_on_either_side(rocs):
    assert rocs("--row-nodes", "guests.csv", "--for", "=<i>Eve", "--for", "E3", "--top", "2") == 0
    table = pd.read_csv("net_links/candidates.csv")
    assert list(table)[:3] == ["guest", "guest name", "party"]
    assert table["guest name"][:2].tolist() == ["'=<i>Eve"] * 2
    assert table["party"][2:].tolist() == ["E3"] * 2
    page = Path("net_links/report.html").read_text()
    assert "paths from =&lt;i&gt;Eve" in page
    assert "<i>" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--for e3", "Close matches: 'E3'"),
        ("--for E3 --side row", "not in the network's rows"),
        ("--column-names guests.csv", "guests.csv lists none of the nodes"),
        ("--undiscovered 20", "--undiscovered must lie between 0 and 1"),
        ("--out .", "not this command's"),
    ],
)
def test_mistakes_are_named_before_any_work(rocs, capsys, options, message):
    Path("report.html").write_text("mine")
    assert rocs(*options.split()) == 1
    assert message in capsys.readouterr().err
    assert Path("report.html").read_text() == "mine"
