import os
import re
from unittest import mock

import jax  # noqa: F401  (imported before main(), so that its cache settings reach no other test)
import pandas as pd
import pytest

import rocs_ppl as rp
from rocs_ppl.cli import main
from rocs_ppl.cli.fit import node_table

SHORT = "--num-chains 2 --num-warmup 20 --num-samples 10 --thinning 1 --seed 3 --top 7 --quiet"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(os.environ, JAX_COMPILATION_CACHE_DIR=str(tmp_path)):
        yield tmp_path


def test_demo_recovers_what_was_planted_and_writes_nothing(capsys, folder, monkeypatch):
    monkeypatch.setattr("rocs_ppl.fitting.plans.dense._MOST_SWEEPS", 6000)
    assert main(["demo"]) == 0
    printed = capsys.readouterr().out
    relevant, classified = map(int, re.findall(r"correctly: (\d+)", printed))
    assert len(re.findall(r"(?m)^Cluster \d", printed)) == 3
    assert relevant >= 48
    assert classified >= 170
    assert not list(folder.iterdir())


@pytest.mark.parametrize(("interrupted", "status"), [(False, 0), (True, 130)])
def test_fit_writes_tables_that_match_the_saved_fit(
    capsys, folder, monkeypatch, interrupted, status
):
    # The demo's network, so that the compiled sampler is shared.
    names = pd.Index(["=1+1", "NA", *(f"{node:03}" for node in range(2, 50))])
    sources, targets = (names[end] for end in rp.datasets.synthetic().network.links.T)
    pd.DataFrame({"source": sources, "target": targets}).to_csv("edges.csv", index=False)
    monkeypatch.setattr(rp.Fit, "interrupted", interrupted)
    assert main(["fit", "edges.csv", *SHORT.split()]) == status
    printed = " ".join(capsys.readouterr().out.split())
    assert "larger --num-samples, or with --target-rhat 1.05 and a --max-seconds." in printed
    assert not re.search(r"(model|fit)\.\w+\(", printed)

    fit = rp.load(folder / "edges_fit/fit.nc")
    links, nodes = (
        pd.read_csv(
            folder / "edges_fit" / name,
            dtype=dict.fromkeys(["node", "source", "target"], str),
            keep_default_na=False,
        )
        for name in ("links.csv", "nodes.csv")
    )
    assert "<h1>edges.csv</h1>" in (folder / "edges_fit/report.html").read_text("utf-8")
    assert set(nodes["node"]) == {"'=1+1", *names[1:]}
    assert nodes["relevance"].tolist() == pytest.approx(fit.relevance().tolist())
    assert nodes.filter(like="cluster_").to_numpy() == pytest.approx(fit.memberships().to_numpy())
    assert links["probability"].tolist() == pytest.approx(fit.top_links(7)["probability"].tolist())


def test_a_second_fit_of_the_same_name_leaves_the_first(folder):
    rows = rp.datasets.synthetic().network.links
    pd.DataFrame(rows, columns=["source", "target"]).to_csv("edges.csv", index=False)
    (folder / "edges_fit").mkdir()
    (folder / "edges_fit/fit.nc").write_text("earlier")
    assert main(["fit", "edges.csv", *SHORT.split()]) == 0
    assert (folder / "edges_fit/fit.nc").read_text() == "earlier"
    assert rp.load(folder / "edges_fit_2/fit.nc").network.num_edges == len(rows)


def test_both_sides_of_a_bipartite_network_share_one_table():
    relevance = pd.Series({"a": 0.9}), pd.Series({"a": 0.2})
    memberships = pd.DataFrame([[1.0]], ["a"]), pd.DataFrame([[0.1, 0.3]], ["a"])
    assert node_table(relevance, memberships).to_csv().splitlines() == [
        "node,side,relevance,row_cluster_0,column_cluster_0,column_cluster_1",
        "a,row,0.9,1.0,,",
        "a,column,0.2,,0.1,0.3",
    ]


def test_a_vast_table_of_memberships_becomes_a_list_for_each_node(monkeypatch):
    monkeypatch.setattr("rocs_ppl.cli.fit._MOST_CELLS", 5)
    memberships = pd.DataFrame([[0.9, 0.2, 0.6], [0.0, 0.4, 0.0]], ["a", "b"])
    table = node_table(pd.Series([1.0, 0.5]), memberships.astype(pd.SparseDtype(float, 0.0)))
    assert table.to_csv().splitlines() == ["node,relevance,clusters", "a,1.0,0 2", "b,0.5,"]
