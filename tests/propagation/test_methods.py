from contextlib import nullcontext

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, special

import rocs_ppl as rp
from rocs_ppl import xla
from rocs_ppl.propagation import driver

BOTH = pytest.mark.parametrize("method", [rp.wvrn_mg, rp.ir_mg])
LABELS = {0: 1, 1: 0, 5: 1}
SEEDED = settings(derandomize=True, deadline=None, max_examples=10)
SEEDS = st.integers(0, 10**6)


@pytest.mark.parametrize(
    ("method", "options", "expected"),
    [
        (rp.wvrn_mg, {"normalize": None}, [390 / 437, 314 / 437, 74 / 437]),
        (rp.wvrn_mg, {"normalize": "row"}, [0.880309, 0.710425, 0.154440]),
        (rp.wvrn_mg, {"normalize": "symmetric"}, [0.884334, 0.765048, 0.184279]),
        (rp.wvrn_mg, {"schedule": "paper"}, [0.891976, 0.717865, 0.169189]),
        (rp.ir_mg, {"normalize": None}, [0.961847, 0.806640, 0.068159]),
        (rp.ir_mg, {"normalize": "row"}, [0.956983, 0.799683, 0.056499]),
        (rp.ir_mg, {"normalize": "symmetric"}, [0.958554, 0.867946, 0.078968]),
    ],
)
def test_reference_values(graph_a, method, options, expected):
    result = method(graph_a, {0: 1, 1: 0}, 0.6, **options)
    assert result.converged
    assert_allclose(result.scores[1], [1, 0, *expected], atol=6e-7)


@pytest.mark.parametrize("scale", [1e-100, 1, 100, 1e100])
@pytest.mark.parametrize(("method", "expected"), [(rp.wvrn, 2 / 3), (rp.ir, (1 + 13**0.5) / 6)])
def test_three_nodes_at_any_scale(method, expected, scale):
    result = method(scale * np.array([[0, 2, 0], [2, 0, 1], [0, 1, 0]]), {0: 1, 2: 0})
    assert result.scores.loc[1, 1] == pytest.approx(expected, abs=1e-8)
    assert result.labels[1] == 1


@pytest.mark.parametrize(("method", "next_to_end"), [(rp.harmonic_field, 0.75), (rp.ir, 0.809017)])
def test_five_node_chain(method, next_to_end):
    scores = method(nx.path_graph(5), {0: 1, 4: 0}).scores[1]
    assert_allclose(scores, [1, next_to_end, 0.5, 1 - next_to_end, 0], atol=1e-6)


@BOTH
def test_a_long_chain_converges_where_the_papers_schedule_stops_short(method):
    chain, ends = nx.path_graph(101), {0: "a", 100: "b"}
    result = method(chain, ends)
    assert_allclose(result.scores["a"], result.scores["b"][::-1], atol=1e-6)
    assert result.labels.drop(50).tolist() == ["a"] * 50 + ["b"] * 50
    early = method(chain, ends, schedule="paper")
    assert (early.scores - result.scores).abs().max().max() > 0.3


def jensen_shannon(p, q):
    def entropy(p):
        return special.entr(p) + special.entr(1 - p)

    return entropy((p + q) / 2) - (entropy(p) + entropy(q)) / 2


@pytest.mark.parametrize("regularization", [None, 0.4])
@pytest.mark.parametrize(
    ("method", "divergence"), [(rp.ir_mg, jensen_shannon), (rp.wvrn_mg, lambda p, q: (p - q) ** 2)]
)
def test_scores_minimise_equation_2(random_pair, method, divergence, regularization):
    (similar, dissimilar), gamma = random_pair(3), 0.7
    nodes, given = [0, 1, 5], np.array([1, 0, 0.8])

    def complete(logits):
        q = special.expit(logits)
        q[nodes] = q[nodes] if regularization else given
        return q

    def objective(logits):
        q = complete(logits)
        edges = gamma * similar * divergence(q[:, None], q)
        edges += (1 - gamma) * dissimilar * divergence(q[:, None], 1 - q)
        return divergence(given, q[nodes]).sum() + (regularization or 1) * edges.sum() / 2

    best = optimize.minimize(objective, np.zeros(12), method="BFGS", jac="3-point", tol=1e-10)
    labels = pd.DataFrame({"yes": given, "no": 1 - given}, index=nodes)
    result = method(
        rp.MixedGraph(similar, dissimilar), labels, gamma, regularization=regularization
    )
    assert_allclose(result.scores["yes"], complete(best.x), atol=1e-6)


@pytest.mark.parametrize("normalize", [None, "row"])
@BOTH
def test_three_classes_reach_the_fixed_point(random_pair, method, normalize):
    pair = random_pair(1, 15)
    q = method(rp.MixedGraph(*pair), {0: "a", 7: "b", 14: "c"}, 0.6, normalize).scores.to_numpy()
    if normalize:
        pair /= pair.sum(axis=2, keepdims=True).clip(min=1e-9)
    weights, votes = np.hstack([0.6 * pair[0], 0.4 * pair[1]]), np.vstack([q, (1 - q) / 2])
    weights /= weights.sum(axis=1, keepdims=True)
    expected = weights @ votes
    if method is rp.ir_mg:
        logs = special.xlogy(weights[:, :, None], q[:, None] + votes).sum(axis=1)
        expected = special.softmax(logs, axis=1)
    assert_allclose(np.delete(q, [0, 7, 14], 0), np.delete(expected, [0, 7, 14], 0), atol=1e-7)


def test_ir_follows_algorithm_1_under_the_papers_schedule(random_pair):
    similar, dissimilar = random_pair(2)
    weights = np.hstack([0.6 * similar, 0.4 * dissimilar])
    q, change, sweeps = np.full(12, 2 / 3), 1, 0
    q[list(LABELS)] = list(LABELS.values())
    free = np.delete(np.arange(12), list(LABELS))
    while change >= 1e-3:
        midpoints = (q[free, None] + np.append(q, 1 - q)) / 2
        logits = (weights[free] * special.logit(midpoints)).sum(axis=1) / weights[free].sum(axis=1)
        change, sweeps = abs(special.expit(logits) - q[free]).max(), sweeps + 1
        q[free] = special.expit(logits)
    result = rp.ir_mg(rp.MixedGraph(similar, dissimilar), LABELS, 0.6, schedule="paper")
    assert result.num_iterations == sweeps
    assert_allclose(result.scores[1], q, atol=1e-12)


def test_lgc_matches_its_closed_form(random_pair):
    similar = random_pair(4)[0]
    scale = similar.sum(axis=1) ** -0.5
    given = np.zeros((12, 2))
    given[list(LABELS), list(LABELS.values())] = 1
    expected = np.linalg.solve(np.eye(12) - 0.8 * scale[:, None] * similar * scale, given)
    expected /= expected.sum(axis=1, keepdims=True)
    assert_allclose(rp.lgc(similar, LABELS, alpha=0.8).scores, expected, atol=1e-7)


def test_neighbours_overrule_a_noisy_label_only_when_it_is_unclamped():
    cliques, labels = nx.barbell_graph(5, 0), {0: "a", 1: "a", 2: "a", 3: "b", 8: "b", 9: "b"}
    assert rp.ir_mg(cliques, labels).labels[3] == "b"
    assert rp.ir_mg(cliques, labels, regularization=1).labels.tolist() == ["a"] * 5 + ["b"] * 5


@BOTH
@SEEDED
@given(seed=SEEDS, exponent=st.integers(-8, 8))
def test_relabelling_nodes_and_scaling_weights_change_nothing(random_pair, method, seed, exponent):
    pair, order = random_pair(seed, 40), np.random.default_rng(seed).permutation(40)
    moved = [pd.DataFrame(w[order][:, order] * 10.0**exponent, order, order) for w in pair]
    first, second = (method(rp.MixedGraph(*graphs), LABELS, 0.6) for graphs in (pair, moved))
    assert_allclose(first.scores, second.scores.sort_index(), atol=1e-7)
    assert first.labels.tolist() == second.labels.sort_index().tolist()


@BOTH
@SEEDED
@given(seed=SEEDS)
def test_swapping_classes_swaps_the_answer(random_pair, method, seed):
    graph, labels = rp.MixedGraph(*random_pair(seed, 40)), pd.Series(LABELS | {9: 0, 30: 0})
    first, second = method(graph, labels), method(graph, 1 - labels)
    assert first.gamma == pytest.approx(second.gamma, abs=0.002)
    assert_allclose(first.scores[1], second.scores[0], atol=1e-3)
    assert_allclose(first.proba[1], second.proba[0], atol=0.002)


@BOTH
@pytest.mark.parametrize("limit", [3, 1000])
def test_not_converging_is_reported(method, limit):
    with pytest.warns(rp.ConvergenceWarning) if limit == 3 else nullcontext():
        result = method(nx.path_graph(101), {0: 0, 100: 1}, max_iterations=limit)
    assert result.converged == (limit > 3) == ("NOT CONVERGE" not in str(result))


def test_a_run_cut_into_short_calls_is_the_same_run(monkeypatch):
    whole = rp.wvrn_mg(nx.path_graph(101), {0: 0, 100: 1})
    monkeypatch.setattr(driver, "_WORK_PER_CALL", 1)
    cut = rp.wvrn_mg(nx.path_graph(101), {0: 0, 100: 1})
    assert cut.num_iterations == whole.num_iterations > 5
    assert_allclose(cut.scores, whole.scores, atol=1e-9)


def test_graphs_of_similar_size_share_compiled_code():
    rp.wvrn_mg(nx.cycle_graph(5), {0: 0, 2: 1})
    compiled = xla._start.cache_info().misses
    for size in (6, 11, 17):
        rp.wvrn_mg(nx.cycle_graph(size), {0: 0, 2: 1, 3: 1}, gamma=size / 20)
    assert xla._start.cache_info().misses == compiled


@pytest.mark.parametrize(
    "options",
    [
        {"gamma": 1.2},
        {"gamma": float("nan")},
        {"gamma": "best"},
        {"gamma": None},
        {"gamma": [0.5, -1]},
        {"normalize": "column"},
        {"schedule": "fast"},
        {"regularization": 0},
        {"tolerance": 0},
        {"max_iterations": 0},
    ],
)
def test_a_bad_option_is_named(graph_a, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        rp.wvrn_mg(graph_a, {0: 1, 1: 0}, **options)
