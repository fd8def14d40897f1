"""The joint distribution of a pair's two directions."""

import itertools

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from rocs_ppl.blockmodel.reciprocity import Reciprocated, given_reverse, lift

LOG_ODDS = st.floats(-5, 5)
SEEDED = settings(derandomize=True, deadline=None)


def table(first, second, reciprocity):
    """The probabilities of the four outcomes, each computed on its own."""
    chances = (np.array([expit(-x), expit(x)]) for x in (first, second))
    rows, columns = np.meshgrid(*chances, indexing="ij")
    return rows * columns * lift(rows, columns, np.exp(reciprocity * (2 * np.eye(2) - 1)))


@SEEDED
@given(LOG_ODDS, LOG_ODDS, LOG_ODDS)
def test_each_direction_keeps_its_probability_at_the_given_odds_ratio(first, second, reciprocity):
    with jax.enable_x64():
        cells = np.asarray(table(first, second, reciprocity))
        after = given_reverse(expit(first), expit(second), np.array([-1, 1, 0]), reciprocity)
    np.testing.assert_allclose([cells[1].sum(), cells[:, 1].sum()], expit([first, second]))
    assert np.sum(np.log(cells) * (2 * np.eye(2) - 1)) == pytest.approx(reciprocity, abs=1e-7)
    np.testing.assert_allclose(after, [*cells[1] / cells.sum(0), expit(first)])


@SEEDED
@given(st.floats(-25, 25), st.floats(-25, 25), st.floats(-16, 16))
def test_single_precision_never_makes_a_pair_likelier_than_one_direction(
    first, second, reciprocity
):
    chances = expit(np.float32([first, second]))
    assert 0 <= chances.max() * lift(*chances, np.exp(np.float32(reciprocity))) < 1.0001


def test_draws_follow_the_density():
    known = ~np.eye(2, dtype=bool)
    pair = Reciprocated(np.array([[0.5, 0.2], [0.6, 0.5]]), np.full((2, 2), 1.5), known)
    draws = np.asarray(pair.sample(jax.random.key(0), (40_000,))) * known
    for forth, back in itertools.product((0, 1), repeat=2):
        value = np.array([[0, forth], [back, 0]])
        share = np.all(draws == value, axis=(1, 2)).mean()
        assert share == pytest.approx(np.exp(pair.log_prob(value)), abs=0.01)
