import numpy as np
import pytest

import rocs_ppl as rp
from rocs_ppl.fitting import prior


def test_prior_networks_follow_the_prior_and_not_the_data():
    # With negligible weights and the intercept at zero, every pair is a fair coin.
    model = rp.LFRM(alpha=1.0, weight_scale=1e-6, max_clusters=2)
    network = rp.Network(np.zeros((20, 20)), missing=[(0, 1)])
    result = rp.prior_predictive(model, network, 50)
    density = result.statistics()["density"]
    assert density.mean() == pytest.approx(0.5, abs=4 * 0.5 / np.sqrt(50 * 189))
    assert density.std() == pytest.approx(0.5 / np.sqrt(189), rel=0.4)
    assert result.checks().p_value["density"] == 1
    assert all(each.unknown.tolist() == [[0, 1]] for each in result.networks)


def test_slots_never_truncate_the_prior_silently(monkeypatch):
    monkeypatch.setattr(prior, "_FIRST_CAPACITY", 2)
    monkeypatch.setattr(prior, "_MOST_CAPACITY", 4)
    with pytest.raises(ValueError, match="8 slots"):
        rp.prior_predictive(rp.LFRM(alpha=9.0, weight_scale=1.0), np.zeros((20, 20)), 3)
