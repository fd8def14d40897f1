import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.sparse.csgraph import connected_components

import rocs_ppl as rp
from rocs_ppl.propagation import layout
from rocs_ppl.propagation.components import labelled_components
from rocs_ppl.propagation.messages import Coupling, Messages

SEEDED = settings(derandomize=True, deadline=None, max_examples=10)
SEEDS = st.integers(0, 10**6)


def accuracy_and_confidence(result, classes):
    hidden = result.reached & ~result.labelled
    return (result.labels == classes)[hidden].mean(), result.proba.max(axis=1)[hidden].mean()


@SEEDED
@given(seed=SEEDS)
def test_messages_on_a_tree_give_the_exact_marginals(seed):
    rng, size = np.random.default_rng(seed), 6
    tree = nx.random_labeled_tree(size, seed=seed)
    weights = dict(zip(tree.edges, rng.choice([-2, -1, 0.5, 3], size - 1), strict=True))
    nx.set_edge_attributes(tree, weights, "weight")
    graph = rp.MixedGraph.from_signed(nx.to_numpy_array(tree, range(size)))
    own, odds = rng.dirichlet([1] * 3, size).T, np.array([2.0, 0.7])

    states = np.indices((3,) * size)
    joint = np.prod([own[states[node], node] for node in range(size)], axis=0)
    for (first, second), weight in weights.items():
        alike = states[first] == states[second]
        joint *= 1 + abs(weight) * (odds[0] * 3 * alike if weight > 0 else odds[1] * 1.5 * ~alike)
    exact = np.array([np.bincount(state.ravel(), joint.ravel()) for state in states]).T

    messages, beliefs = Messages(graph.layout, np.ones(size, np.int32), 3, None), own
    for _ in range(size):
        logs = messages.sweep(beliefs, Coupling(odds, np.full((3, 2), 1 / 3)))
        beliefs = own * np.exp(np.vstack([logs, np.zeros(size)]))
        beliefs /= beliefs.sum(axis=0)
    assert_allclose(beliefs, exact / joint.sum(), atol=1e-5)


@pytest.mark.parametrize("large", [False, True])
@SEEDED
@given(seed=SEEDS, gamma=st.sampled_from([0, 0.5, 1]))
def test_components_match_scipys(large, seed, gamma):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.choice([-1, 0, 1], (80, 80), p=[0.02, 0.96, 0.02]), 1)
    signed, labelled = upper + upper.T, rng.choice(80, 10)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(layout, "_LARGE_ENTRIES", 0 if large else 10**6)
        found = labelled_components(rp.MixedGraph.from_signed(signed).layout, gamma, 80, labelled)
    parts = connected_components(gamma * (signed > 0) + (1 - gamma) * (signed < 0))[1]
    parts = np.where(np.isin(parts, parts[labelled]), parts, -1)
    assert ((found == 0) == (parts < 0)).all()
    assert ((found[:, None] == found) == (parts[:, None] == parts)).all()


@pytest.mark.parametrize("bridged", [False, True])
@pytest.mark.parametrize("method", [rp.wvrn_mg, rp.ir_mg])
def test_a_wrong_label_does_not_split_its_component(blocks, method, bridged):
    matrix, classes = blocks((400, 400), degree=12, across=0)
    if bridged:
        matrix = matrix + sparse.csr_array(([1, 1], ([99, 499], [499, 99])), matrix.shape)
    labels = pd.Series(classes)[::40].copy()
    labels[[0, 400]] = 1, 0
    result = method(matrix, labels)
    accuracy, confidence = accuracy_and_confidence(result, classes)
    assert result.converged
    assert accuracy == 1
    assert confidence > 0.95
    assert result.labels[0] == 1

    suspects = result.suspects(3)
    assert suspects[["given", "alternative"]][:2].sort_index().to_numpy().tolist() == [
        [1, 0],
        [0, 1],
    ]
    assert suspects["wrong"].round(1).tolist() == [1, 1, 0]


def test_many_components_follow_most_of_their_labels(blocks):
    matrix, parts = blocks((40,) * 20, degree=12, across=0)
    labels = pd.Series(parts % 2)[::8].copy()
    labels.iloc[::10] = 1 - labels.iloc[::10]
    assert accuracy_and_confidence(rp.wvrn_mg(matrix, labels), parts % 2)[0] > 0.99


@pytest.mark.parametrize(
    ("sizes", "each", "across"),
    [((400, 400), 1, 1), ((20,) * 40, 2, 0.005), ((760, 40), 10, 0.4)],
    ids=["no signal", "many classes", "faint minority"],
)
def test_confidence_is_near_accuracy(blocks, sizes, each, across):
    rows = []
    for seed in range(4):
        matrix, classes = blocks(sizes, seed, degree=12, across=across)
        result = rp.wvrn_mg(matrix, pd.Series(classes).groupby(classes).head(each))
        by_score = (result.scores.idxmax(axis=1) == classes)[~result.labelled].mean()
        rows.append([*accuracy_and_confidence(result, classes), by_score])
    accuracy, confidence, by_score = np.mean(rows, axis=0)
    assert confidence == pytest.approx(accuracy, abs=0.12)
    assert accuracy > by_score - 0.02


@pytest.mark.parametrize("each", [3, 10])
def test_classes_that_repel_give_little_confidence_when_taken_as_alike(blocks, each):
    matrix, classes = blocks((1000, 1000), degree=10, across=9)
    labels = pd.Series(classes).groupby(classes).head(each)
    accuracy, confidence = accuracy_and_confidence(rp.wvrn_mg(matrix, labels), classes)
    assert confidence < accuracy + 0.2


def test_classes_that_cut_across_tight_groups_are_not_trusted(blocks):
    matrix, groups = blocks((20,) * 40, degree=12, across=0.01)
    classes = np.where(np.arange(800) % 10 < 3, 1 - groups % 2, groups % 2)
    labels = pd.Series(classes).sample(200, random_state=0)
    accuracy, confidence = accuracy_and_confidence(rp.wvrn_mg(matrix, labels), classes)
    assert confidence == pytest.approx(accuracy, abs=0.1)


def test_the_reference_graph_follows_its_scores(graph_a):
    result = rp.wvrn_mg(graph_a, {0: 1, 1: 0}, 0.6)
    assert result.labels.tolist() == [1, 0, 1, 1, 0]
    assert len(result.suspects()) == 2


@pytest.mark.parametrize("gap", [-1, "-1", "NA"])
def test_gaps_marked_as_a_class_are_refused(gap):
    labels = dict.fromkeys(range(9), gap) | {0: "a", 8: "b"}
    with pytest.raises(ValueError, match="To mark a gap, leave the node out"):
        rp.wvrn_mg(nx.path_graph(9), labels)


def test_minus_one_and_one_are_classes_even_if_every_node_has_one():
    result = rp.wvrn_mg(nx.path_graph(9), dict.fromkeys(range(9), -1) | {8: 1})
    assert result.suspects(1).index.tolist() == [8]
    with pytest.raises(ValueError, match="none to suggest"):
        result.suggest()


def test_misfit_is_small_for_a_planted_partition_and_large_for_a_grid(blocks):
    planted, classes = blocks((400, 400), degree=12)
    grid = nx.to_scipy_sparse_array(nx.grid_2d_graph(16, 16))
    labels = pd.Series(classes)[::40]
    assert rp.wvrn_mg(planted, labels)._classes.misfit < 0.05
    assert rp.wvrn_mg(grid, {0: "a", 255: "b"})._classes.misfit > 0.8


def test_labels_that_ignore_the_groups_give_little_confidence(blocks):
    matrix, groups = blocks((400, 400), degree=12)
    classes = np.where(np.arange(800) % 20 < 9, 1 - groups, groups)
    labels = pd.Series(classes)[::3]
    accuracy, confidence = accuracy_and_confidence(rp.wvrn_mg(matrix, labels), classes)
    assert confidence == pytest.approx(accuracy, abs=0.15)


def test_an_overruled_label_does_not_name_a_group_that_it_is_not_in(blocks):
    matrix, groups = blocks((350, 350, 100), degree=12, across=0.02)
    labels = pd.Series(groups)[:700:35].copy()
    labels[0] = 2
    result = rp.wvrn_mg(matrix, labels)
    assert result.suspects(1).index.tolist() == [0]
    assert result.proba[2][700:].mean() < 0.5


def test_a_large_graphs_short_cut_gives_nearly_the_same_confidence(blocks, monkeypatch):
    matrix, groups = blocks((20,) * 40, degree=12, across=0.01)
    labels = pd.Series(groups % 2).sample(200, random_state=0)
    in_full = rp.wvrn_mg(matrix, labels).proba
    monkeypatch.setattr(layout.Layout, "is_large", True)
    short = rp.wvrn_mg(matrix, labels).proba
    assert 0 < abs(short - in_full).to_numpy().mean() < 0.02
