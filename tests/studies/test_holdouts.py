import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rocs_ppl as rp
from rocs_ppl.studies.holdouts import GivenPairs, KFold, NewNodes, RandomPairs, SampledEdges

KINDS = ["undirected", "directed", "bipartite"]
HOLDOUTS = [RandomPairs(0.3), KFold(3), SampledEdges(0.3), NewNodes(0.5), NewNodes(0.5, "column")]


def all_pairs(network):
    cells = np.ones(network.shape, dtype=bool)
    if network.kind == "undirected":
        cells = np.triu(cells, 1)
    elif network.kind == "directed":
        np.fill_diagonal(cells, False)
    return np.argwhere(cells)


@settings(derandomize=True, deadline=None, max_examples=90)
@given(st.sampled_from(KINDS), st.sampled_from(HOLDOUTS), st.integers(0, 1000))
def test_training_is_the_network_without_the_test_pairs(random_network, kind, holdout, seed):
    network = random_network(kind, unknown=0.1, seed=seed + 1)
    truth = network.adjacency()
    for split in holdout.splits(network, seed):
        assert np.array_equal(split.labels, truth[split.rows, split.columns])
        expected = truth.copy()
        expected[split.rows, split.columns] = np.nan
        if kind == "undirected":
            expected[split.columns, split.rows] = np.nan
        assert np.array_equal(split.train.adjacency(), expected, equal_nan=True)
        assert split.pairs == sorted(set(split.pairs))


@pytest.mark.parametrize("kind", KINDS)
def test_random_pairs_follow_the_documented_draw(random_network, kind):
    network = random_network(kind)
    pairs = all_pairs(network)
    (split,) = RandomPairs().splits(network, seed=2)
    assert np.array_equal(split.pairs, pairs[np.random.default_rng(2).random(len(pairs)) < 0.1])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("side", "axis"), [("row", 0), ("column", 1)])
def test_new_nodes_lose_all_their_pairs_and_no_others(random_network, kind, side, axis):
    network = random_network(kind)
    is_new = np.random.default_rng(1).random(network.shape[axis]) < 0.15
    pairs = all_pairs(network)
    touched = is_new[pairs[:, axis]] if kind == "bipartite" else is_new[pairs].any(axis=1)
    (split,) = NewNodes(side=side).splits(network, seed=1)
    assert np.array_equal(split.pairs, pairs[touched])


@pytest.mark.parametrize("kind", KINDS)
def test_folds_cover_each_pair_once(random_network, kind):
    network = random_network(kind)
    folds = [split.pairs for split in KFold(4).splits(network)]
    assert np.array_equal(sorted(pair for fold in folds for pair in fold), all_pairs(network))
    assert np.ptp([len(fold) for fold in folds]) <= 1


def test_sampled_non_edges_are_uniform_and_as_many_as_the_edges(random_network):
    network = random_network("undirected", size=8, unknown=0.1)
    counts = np.zeros(network.shape)
    for seed in range(400):
        (split,) = SampledEdges(0.5).splits(network, seed)
        assert split.labels.sum() == (~split.labels).sum() == round(network.num_edges / 2)
        counts[split.rows, split.columns] += ~split.labels
    counts = counts[np.triu(network.adjacency() == 0)]
    assert np.abs(counts - counts.mean()).max() < 4 * np.sqrt(counts.mean())


def test_large_networks_are_never_made_dense():
    network = rp.datasets.planted(200_000, 20_000, 10).network
    tracemalloc.start()
    (split,) = SampledEdges().splits(network)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(split.labels) == 4000
    assert peak < 30e6
    for holdout in (RandomPairs(), KFold(), NewNodes()):
        with pytest.raises(ValueError, match="use SampledEdges"):
            holdout.splits(network)


def test_given_pairs_keep_names_and_count_both_directions_once():
    network = rp.Network.from_edges([("a", "b"), ("b", "c"), ("c", ("d", 1))])
    holdout = GivenPairs(iter([("b", "a"), ("a", "b"), ("a", "c")]), [(("d", 1), "c")])
    for _ in range(2):
        first, second = holdout.splits(network)
        assert dict(zip(first.pairs, first.labels, strict=True)) == {("a", "b"): 1, ("a", "c"): 0}
        assert second.labels.tolist() == [True]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: GivenPairs([(0, 0)]), "no known state"),
        (lambda: GivenPairs([(2, 0)]), "no known state"),
        (lambda: GivenPairs([(0, 9)]), "9 is not in"),
        (lambda: GivenPairs([]), "hides no known pair"),
        (lambda: SampledEdges(0.5), "needs as many non-links"),
        (lambda: RandomPairs(10), "between 0 and 1"),
        (lambda: KFold(1), "at least 2"),
        (lambda: NewNodes(side="drugs"), "'row' or 'column'"),
    ],
)
def test_bad_holdouts_name_the_cause(make, message):
    network = rp.Network.from_edges([(0, 1), (1, 2)], missing=[(0, 2)])
    with pytest.raises(ValueError, match=message):
        make().splits(network)


@pytest.mark.parametrize("holdout", HOLDOUTS)
def test_the_reverse_of_a_test_pair_is_hidden_where_every_arc_is_mutual(random_network, holdout):
    network = rp.Network(random_network("undirected").adjacency(), directed=True)
    for split in holdout.splits(network, 0):
        assert np.isnan(split.train.adjacency()[split.columns, split.rows]).all()
