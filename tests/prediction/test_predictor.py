import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import rocs_ppl as rp
from rocs_ppl.prediction import candidates


def quick(network, **settings):
    return rp.LinkPredictor(rocs=False, **settings).fit(network, progress=False)


def open_pairs(network):
    matrix = np.nan_to_num(network.adjacency()) == 0
    rows, columns = np.nonzero(np.triu(matrix, 1) if network.kind == "undirected" else matrix)
    return list(zip(network.rows.index[rows], network.columns.index[columns], strict=True))


@pytest.fixture(scope="module")
def triangles():
    """A split of a graph with hubs and triangles that lacks a fifth of its links, and its fit."""
    network = rp.Network(nx.powerlaw_cluster_graph(450, 5, 0.9, seed=0))
    (split,) = rp.holdouts.AbsentLinks(0.2).splits(network)
    return split, quick(split.train, undiscovered=0.2)


def test_it_beats_resource_allocation_at_the_top_and_overall(triangles):
    split, fit = triangles
    peer = rp.baselines.ResourceAllocation().fit(split.train)
    ours, theirs = (split.score(each.predict(split.pairs)) for each in (fit, peer))
    assert ours["average_precision"] > 1.2 * theirs["average_precision"]
    assert 1 - ours["auc"] < 0.9 * (1 - theirs["auc"])


def test_probabilities_match_the_share_of_absent_pairs_that_are_links(triangles):
    split, fit = triangles
    chances = fit.predict(split.pairs)
    bins = np.digitize(chances, [0.003, 0.03])
    expected, found = np.bincount(bins, chances * split.weights), np.bincount(bins, split.labels)
    assert expected.sum() == pytest.approx(found.sum(), rel=0.05)
    assert expected == pytest.approx(found, rel=0.3)


def test_a_random_graph_is_not_predictable():
    (split,) = rp.holdouts.SampledEdges(0.4).splits(rp.Network(nx.gnm_random_graph(150, 1000, 0)))
    # With 400 links and 400 non-links, the standard error is .02.
    assert split.score(quick(split.train).predict(split.pairs))["auc"] == pytest.approx(
        0.5, abs=0.06
    )


@pytest.mark.parametrize("rocs", [False, True])
def test_nothing_about_a_hidden_pair_reaches_training(synthetic, rocs):
    matrix, model = synthetic.network.sparse_adjacency().toarray(), rp.LinkPredictor(rocs=rocs)
    hidden = [(0, 1), (0, 9), (32, 33), (5, 20)]
    flipped = matrix.copy()
    for pair in hidden:
        flipped[pair] = flipped[pair[::-1]] = 1 - matrix[pair]
    fits = (model.fit(rp.Network(x, missing=hidden), progress=False) for x in (matrix, flipped))
    pairs = list(itertools.combinations(range(50), 2))
    np.testing.assert_array_equal(*(fit.predict(pairs) for fit in fits))


def test_each_state_of_a_pair_has_its_own_probability(triangles):
    split, fit = triangles
    source, target, chance = fit.top_links(1).iloc[0]
    both_ways = fit.predict([(source, target), (target, source)])
    assert both_ways == pytest.approx(chance)
    assert fit.predict([tuple(split.train.links[0]), (3, 3)]).tolist() == [1, 0]
    assert fit.predict([]).shape == (0,)


def test_unknown_pairs_are_calibrated_and_likelier_than_absent_ones(synthetic):
    (split,) = rp.holdouts.RandomPairs(0.3).splits(synthetic.network)
    fit = quick(split.train, undiscovered=0.01)
    assert fit.predict(split.pairs).sum() == pytest.approx(split.labels.sum(), rel=0.2)
    assert set(map(tuple, fit.top_links(20).iloc[:, :2].to_numpy())) <= set(split.pairs)


def test_the_baseline_is_the_predictor_without_rocs():
    network = rp.Network(nx.karate_club_graph())
    pairs = open_pairs(network)
    baseline = rp.baselines.StackedPaths().fit(network)
    np.testing.assert_array_equal(baseline.predict(pairs), quick(network).predict(pairs))


def test_it_learns_direction_and_covariates():
    rng = np.random.default_rng(0)
    affinity = np.triu(rng.normal(size=(70, 70)), 1)
    links = affinity > 1.3
    network = rp.Network(links | links.T, directed=True, covariates={"affinity": affinity})
    # Of one pair only the covariate tells, and of the other only the reverse link.
    first, second = map(tuple, np.argwhere(affinity > 2)[:2])
    fit = quick(network.hide([first, first[::-1], second[::-1]]))
    assert fit.predict([first, second[::-1]]).min() > 0.5
    assert f"affinity is {affinity[first]:.4g}" == fit.explain(*first).lines()[0][1]
    assert "{} links to {}".format(*second) in fit.explain(*second[::-1]).in_brief(9)
    new = fit.predict_new(links=[3], covariates={"affinity": affinity[0]})
    assert (len(new), new[3]) == (70, 1)


def test_top_links_are_the_best_of_all_pairs(binding_fit):
    pairs = open_pairs(binding_fit.network)
    table = pd.DataFrame(pairs, columns=["source", "target"])
    table["probability"] = binding_fit.predict(pairs)
    table = table.sort_values("probability", ascending=False)
    pd.testing.assert_frame_equal(binding_fit.top_links(15), table.head(15).reset_index(drop=True))
    expected = pd.concat([table[table["target"] == node].head(4) for node in ("T7", "T2")])
    found = binding_fit.top_links(4, ["T7", "T2"], side="column")
    pd.testing.assert_frame_equal(found, expected.reset_index(drop=True))
    assert binding_fit.top_links(0).empty
    assert binding_fit.top_links(3, []).empty


@pytest.mark.parametrize("side", [None, "row", "column"])
def test_a_search_among_few_candidates_finds_the_same(triangles, binding_fit, monkeypatch, side):
    for fit in triangles[1], binding_fit:
        nodes = side and list(getattr(fit.network, f"{side}s"))[:20]
        arguments = {"n": 3, "nodes": nodes, "side": side} if side else {"n": 30}
        whole = fit.top_links(**arguments)
        with monkeypatch.context() as patch:
            for name, value in (
                ("MOST_SCORED_WHOLE", 0),
                ("_LEAST_OVERALL", 300),
                ("_LEAST_FOR_NODE", 15),
            ):
                patch.setattr(candidates, name, value)
            assert len(candidates.overall(fit._stack.evidence, 30)[0]) < 1500
            found = fit.top_links(**arguments)
        assert len(found) == len(whole)
        assert len(found.merge(whole, on=["source", "target"])) >= 0.9 * len(whole)


def test_a_new_drug_is_placed_by_its_similarity(binding, binding_fit):
    links, (drugs, _) = binding
    truth = links.iloc[:6].stack()
    inside = binding_fit.predict(list(truth.index))
    outside = pd.concat([binding_fit.predict_new(drugs[drug]) for drug in links.index[:6]])
    for chances in inside, outside:
        assert roc_auc_score(truth, chances) > 0.85
        assert chances.sum() == pytest.approx(truth.sum(), rel=0.3)
    told = binding_fit.predict_new(links=["D10"], non_links=["D11"], side="column")
    assert told["D10"] == 1 > 0.1 > told["D11"]


def test_rocs_moves_the_probabilities_by_a_learned_weight(with_rocs, synthetic):
    pairs = open_pairs(synthetic.network)
    alone, rocs = quick(synthetic.network).predict(pairs), with_rocs.rocs.predict(pairs)
    assert 0.1 < with_rocs.rocs_weight < 1
    agreement = [np.corrcoef(np.log([x, rocs]))[0, 1] for x in (alone, with_rocs.predict(pairs))]
    assert agreement[0] < agreement[1] < 1
    assert "not a posterior" in " ".join(repr(with_rocs).split())


@pytest.mark.parametrize("name", ["with_rocs", "binding_fit"])
def test_a_loaded_predictor_gives_the_same(name, request, tmp_path):
    fit = request.getfixturevalue(name)
    fit.save(tmp_path / "saved.nc")
    loaded = rp.load(tmp_path / "saved.nc")
    pd.testing.assert_frame_equal(best := loaded.top_links(50), fit.top_links(50), check_exact=True)
    pair = best.iloc[0, :2]
    assert (repr(loaded), repr(loaded.explain(*pair))) == (repr(fit), repr(fit.explain(*pair)))
    (tmp_path / "cut.nc").write_bytes((tmp_path / "saved.nc").read_bytes()[:5000])
    with pytest.raises(ValueError, match="truncated or damaged"):
        rp.load(tmp_path / "cut.nc")


@pytest.mark.parametrize(
    "graph", [nx.star_graph(12), nx.from_edgelist([(2 * i, 2 * i + 1) for i in range(10)])]
)
def test_graphs_with_no_evidence_still_give_probabilities(graph):
    fit = quick(graph)
    chances = fit.predict(open_pairs(fit.network))
    assert chances.sum() == pytest.approx(len(graph.edges) / 9, rel=0.1)


def test_bad_input_is_named(binding_fit):
    with pytest.raises(ValueError, match="undiscovered must lie between 0 and 1"):
        rp.LinkPredictor(undiscovered=10)
    with pytest.raises(TypeError, match="rocs must be"):
        rp.LinkPredictor(rocs="no")
    with pytest.raises(ValueError, match="at least 10, and this one has 4"):
        quick(nx.path_graph(5))
    with pytest.raises(ValueError, match="linked or unknown"):
        quick(nx.complete_graph(8))
    with pytest.raises(ValueError, match="only 483 pairs are absent"):
        quick(nx.karate_club_graph(), undiscovered=0.9)
    with pytest.raises(ValueError, match="'T1' is not in the network's rows"):
        binding_fit.top_links(3, ["T1"])
    with pytest.raises(TypeError, match="a list of nodes"):
        binding_fit.top_links(3, "D1")
