from dataclasses import dataclass

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit

import rocs_ppl as rp
from rocs_ppl import baselines

FITTED = [baselines.KLNMF(3), baselines.OCNMF(), baselines.KPMF(), baselines.NRLMF(ridge=4)]
FITTED.append(baselines.BCD(num_chains=1, num_sweeps=30))


def cells(shape):
    return np.argwhere(np.ones(shape))


@pytest.mark.parametrize(
    ("method", "reference"),
    [
        (baselines.Jaccard(), nx.jaccard_coefficient),
        (baselines.AdamicAdar(), nx.adamic_adar_index),
        (baselines.ResourceAllocation(), nx.resource_allocation_index),
        (baselines.PreferentialAttachment(), nx.preferential_attachment),
        (
            baselines.CommonNeighbours(),
            lambda graph, pairs: [(*p, len(nx.common_neighbors(graph, *p))) for p in pairs],
        ),
    ],
)
def test_heuristics_match_networkx(method, reference):
    graph = nx.florentine_families_graph()
    graph.add_nodes_from(["Pucci", "Bardi"])
    pairs = list(nx.non_edges(graph))
    expected = [score for *_, score in reference(graph, pairs)]
    assert method.fit(rp.Network(graph)).predict(pairs) == pytest.approx(expected)


def test_rank_one_klnmf_is_the_product_of_the_margins(random_network):
    network = random_network("bipartite")
    matrix = network.adjacency()
    expected = np.outer(matrix.sum(axis=1), matrix.sum(axis=0)) / matrix.sum()
    scores = baselines.KLNMF(rank=1, num_starts=2).fit(network).predict(cells(network.shape))
    assert scores == pytest.approx(expected.ravel(), abs=1e-5)


def test_ocnmf_reaches_the_mode_of_a_clique():
    # With one component of equal entries w, the mode has w^2 (n + beta) = n - 1.
    size, method = 12, baselines.OCNMF(max_rank=1)

    def stationarity(rate):
        beta = (size + method.shape - 1) / (size * rate + method.rate)
        return rate * (size + beta) - (size - 1)

    (rate,) = method.fit(rp.Network(nx.complete_graph(size))).predict([(0, 1)])
    assert rate == pytest.approx(brentq(stationarity, 0.1, 2), rel=1e-4)


def test_ocnmf_finds_how_many_cliques_overlap():
    cliques = [set(range(10)), set(range(8, 18))]
    graph = nx.compose(*map(nx.complete_graph, cliques))
    assert sorted(baselines.OCNMF().fit(rp.Network(graph)).clusters(), key=min) == cliques


def test_kpmf_without_a_kernel_shrinks_the_singular_values(random_network):
    network = random_network("bipartite")
    left, values, right = np.linalg.svd(network.adjacency(), full_matrices=False)
    expected = left * np.maximum(values - 2, 0) @ right
    fit = baselines.KPMF(noise_variance=2, num_iterations=500).fit(network)
    assert fit.predict(cells(network.shape)) == pytest.approx(expected.ravel(), abs=5e-3)


def test_kpmf_extends_a_row_by_the_gaussian_process_mean():
    matrix = np.array([[1, 1, 0, 1], [np.nan] * 4])
    network = rp.Network(matrix, bipartite=True, similarity=([[1, 0.5], [0.5, 1]], None))
    kernel = np.linalg.inv(np.eye(2) + 3 * np.array([[0.5, -0.5], [-0.5, 0.5]]))
    fit = baselines.KPMF(rank=2, noise_variance=0.1, smoothing=3).fit(network)
    seen, new = fit.predict(cells((2, 4))).reshape(2, 4)
    assert seen[0] > 0.8
    assert new == pytest.approx(seen * kernel[1, 0] / kernel[0, 0], abs=1e-3)


def test_nrlmf_reaches_the_mode_of_a_complete_network():
    # With all factors equal, the gradient vanishes at c n (1 - p) = lambda.
    method = baselines.NRLMF(rank=2, ridge=3, num_iterations=1000)
    fit = method.fit(rp.Network(np.ones((4, 4)), bipartite=True))
    assert fit.predict([(0, 1)]) == pytest.approx(1 - 3 / (5 * 4), abs=1e-3)


def test_nrlmf_gives_a_new_drug_its_neighbours_factors():
    matrix = np.array([[1, 1, 0, 0], [0, 0, 1, 1], [np.nan] * 4])
    similarity = [[1, 0, 0.6], [0, 1, 0.2], [0.6, 0.2, 1]]
    fit = baselines.NRLMF().fit(rp.Network(matrix, bipartite=True, similarity=(similarity, None)))
    first, second, new = fit.predict(cells((3, 4))).reshape(3, 4)
    logits = [np.log(row / (1 - row)) for row in (first, second)]
    assert new == pytest.approx(expit(0.75 * logits[0] + 0.25 * logits[1]))


@pytest.mark.parametrize("method", FITTED, ids=lambda method: type(method).__name__)
def test_planted_blocks_are_predicted_symmetrically_and_repeatably(blocks, method):
    (split,) = rp.holdouts.RandomPairs(0.2).splits(blocks.network)
    scores = method.fit(split.train, seed=1).predict(split.pairs)
    assert rp.link_metrics(split.labels, scores)["auc"] > 0.9
    again = method.fit(split.train, seed=1).predict([pair[::-1] for pair in split.pairs])
    assert np.array_equal(scores, again)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", [*FITTED, baselines.Jaccard()], ids=lambda m: type(m).__name__)
@pytest.mark.parametrize("graph", [nx.empty_graph(4), nx.complete_graph(4), nx.path_graph(2)])
def test_degenerate_networks_give_finite_scores(method, graph):
    assert np.isfinite(method.fit(rp.Network(graph)).predict([(0, 1)])).all()


@dataclass(frozen=True)
class Signed:
    """Resource allocation, upside down for one setting."""

    sign: int = -1

    def fit(self, network):
        fit = baselines.ResourceAllocation().fit(network)
        return type(fit)(network, lambda *ends: self.sign * fit.score(*ends), False)


def test_tuning_picks_the_better_setting_and_calibrates_without_reordering(blocks):
    (split,) = rp.holdouts.RandomPairs().splits(blocks.network)
    fit = baselines.Tuned(Signed(), {"sign": (-1, 1)}).fit(split.train)
    assert fit.method == Signed(1)
    calibrated = rp.link_metrics(split.labels, fit.predict(split.pairs))
    raw = rp.link_metrics(split.labels, fit.inner.predict(split.pairs))
    assert calibrated["average_precision"] == raw["average_precision"]
    assert calibrated["brier"] < split.labels.var() / 2


def test_the_standard_set_suits_the_network(random_network):
    two_sided = random_network("bipartite")
    assert list(baselines.standard(two_sided)) == [
        "KPMF",
        "NRLMF",
        "KLNMF",
        "StackedPaths",
        "BoostedPaths",
        "PreferentialAttachment",
    ]
    with pytest.raises(ValueError, match="BCD is not a baseline for bipartite"):
        baselines.standard(two_sided, names=["BCD"])
    with pytest.raises(ValueError, match="not defined for a bipartite"):
        baselines.Jaccard().fit(two_sided)
    large = rp.datasets.planted(20_000, 1000, 5).network
    assert not {"KPMF", "BCD", "NRLMF", "BoostedPaths"} & set(baselines.standard(large))
    with pytest.raises(ValueError, match="up to 10,000 nodes"):
        baselines.KPMF().fit(large)


def test_settings_are_checked():
    with pytest.raises(ValueError, match="rank must be positive"):
        baselines.KLNMF(rank=0)
