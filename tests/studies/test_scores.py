import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import normalized_mutual_info_score

import rocs_ppl as rp

covers = st.lists(st.sets(st.integers(0, 11), min_size=1), min_size=1, max_size=4)


def test_link_metrics_by_hand():
    assert rp.link_metrics([1, 0, 1, 0], [0.9, 0.6, 0.4, 0.2]) == pytest.approx(
        {
            "auc": 3 / 4,
            "average_precision": (1 + 2 / 3) / 2,
            "precision_at_k": 1 / 2,
            "hits_at_k": 1,
            "mrr": (1 + 1 / 2) / 2,
            "error_rate": 1 / 2,
            "log_loss": -np.log([0.9, 0.4, 0.4, 0.8]).mean(),
            "brier": (0.01 + 0.36 + 0.36 + 0.04) / 4,
        }
    )


@pytest.mark.parametrize("labels", [[1, 1, 0, 0, 0], [1, 0, 0, 0, 1]])
def test_precision_at_k_ignores_the_order_of_ties(labels):
    assert rp.link_metrics(labels, [5, 1, 1, 1, 1], k=3)["precision_at_k"] == pytest.approx(1.5 / 3)


def test_undefined_metrics_are_missing():
    assert np.isnan(rp.link_metrics([1, 0], [3.0, 0.5])["log_loss"])
    assert np.isnan(rp.link_metrics([1, 0], [1.0, 0.5], is_probability=False)["brier"])
    no_links = rp.link_metrics([0, 0], [0.1, 0.7])
    assert np.isnan(no_links["auc"])
    assert no_links["error_rate"] == 0.5


def test_best_match_f1_by_hand():
    found, known = [{1, 2, 3}], {"left": [1, 2], "right": [3, 4, 5]}
    assert rp.best_match_f1(found, known) == pytest.approx((4 / 5 + (4 / 5 + 1 / 3) / 2) / 2)


def test_nmi_of_single_sets_is_the_ordinary_nmi():
    found, known = np.arange(20) < 8, np.arange(20) < 11
    sets = [np.flatnonzero(found)], [np.flatnonzero(known)]
    expected = normalized_mutual_info_score(found, known, average_method="max")
    assert rp.overlapping_nmi(*sets, range(20)) == pytest.approx(expected)


def test_nmi_counts_missed_groups_and_rejects_complements():
    groups = [set(range(start, start + 5)) for start in range(0, 40, 5)]
    assert rp.overlapping_nmi(groups[:2], groups) == pytest.approx(2 / 8)
    assert rp.overlapping_nmi([{0, 1}], [{2, 3}]) == 0
    # By the definition, a set of most nodes still tells of a small one outside it.
    assert rp.overlapping_nmi([{0}], [set(range(30, 100))], range(100)) > 0


@settings(derandomize=True, deadline=None)
@given(covers, covers, st.sampled_from([rp.best_match_f1, rp.overlapping_nmi]))
def test_cluster_scores_are_symmetric_and_bounded(first, second, score):
    assert 0 <= score(first, second) <= 1
    assert score(first, second) == pytest.approx(score(second, first))
    assert score(first, first[::-1]) == pytest.approx(1)
    assert score([], first) == 0


def test_cluster_scores_refuse_what_is_not_a_cover():
    with pytest.raises(TypeError, match="collection of nodes"):
        rp.best_match_f1({"ann": "red"}, [{"ann"}])
    with pytest.raises(ValueError, match="not among the nodes"):
        rp.overlapping_nmi([{1}], [{9}], nodes=[1, 2])


def test_a_link_is_ranked_among_the_non_links_of_each_end():
    ends = [[0, 0, 0, 1, 5], [1, 2, 3, 4, 6]]
    scores = rp.link_metrics([1, 0, 0, 0, 0], [5, 9, 5, 1, 9], k=2, ends=ends)
    # It is second or third for node 0, and first for node 1.
    assert scores["mrr"] == pytest.approx(((1 / 2 + 1 / 3) / 2 + 1) / 2)
    assert scores["hits_at_k"] == pytest.approx((1 / 2 + 1) / 2)


def test_a_weight_counts_as_that_many_copies():
    rng = np.random.default_rng(0)
    labels, scores = rng.random(60) < 0.3, rng.integers(1, 10, size=60) / 10
    weights = np.where(labels, 1, rng.integers(1, 4, size=60))
    copies = rp.link_metrics(labels.repeat(weights), scores.repeat(weights))
    assert rp.link_metrics(labels, scores, weights=weights) == pytest.approx(copies)
