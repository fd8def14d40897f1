"""Fits that the first release saved."""

import json
import shutil

import numpy as np
import pytest

import rocs_ppl as rp
from rocs_ppl.gibbs import chain
from tests.fitting import toy_chain
from tests.posterior.format_1.make import HERE, SCHEDULE, answers, cases, default_priors

ANSWERS = json.loads((HERE / "answers.json").read_text())


@pytest.mark.parametrize("name", ANSWERS)
def test_it_opens_whole_and_can_be_saved_again(name, tmp_path):
    rp.load(HERE / f"{name}.nc").save(tmp_path / "again.nc")
    for fit in rp.load(HERE / f"{name}.nc"), rp.load(tmp_path / "again.nc"):
        found, expected, network = answers(fit), dict(ANSWERS[name]), cases()[name][1]
        np.testing.assert_allclose(found.pop("predictions"), expected.pop("predictions"), atol=3e-6)
        np.testing.assert_equal(found, expected)
        np.testing.assert_array_equal(fit.network.adjacency(), network.adjacency())
        np.testing.assert_equal(fit.network.similarities, network.similarities)
        np.testing.assert_equal(fit.network.covariate_values, network.covariate_values)
    assert fit.record.model in str(fit)
    assert fit.idata.posterior.sizes["chain"] == 2
    assert len(fit.top_links(3)) == 3


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("logistic_directed", rp.ROCS(interactions="full")),
        ("poisson_directed", rp.ROCS("poisson", interactions="diagonal")),
        ("paper", rp.ROCS.paper()),
    ],
)
def test_it_is_extended_under_its_own_priors(name, model, tmp_path):
    old = rp.load(HERE / f"{name}.nc")
    model.extend(old, progress=False).save(tmp_path / "longer.nc")
    longer = rp.load(tmp_path / "longer.nc")
    np.testing.assert_array_equal(longer.samples.log_lik[:, :4], old.samples.log_lik)
    assert abs(longer.samples.log_lik[:, 4:].mean() - old.samples.log_lik.mean()) < 10
    assert set(longer.scalars()) == set(old.scalars())


@pytest.mark.parametrize(
    ("name", "model", "reason"),
    [
        ("logistic_directed", rp.ROCS(), "first release's, which interactions='full' selects"),
        ("poisson_directed", rp.ROCS("poisson"), "interactions='diagonal' selects"),
        ("poisson_bipartite", rp.ROCS("poisson", interactions="full"), "scaled a similarity"),
        ("logistic_directed", rp.ROCS(interactions="full", alpha=2), r"model is ROCS\(\), not"),
    ],
)
def test_other_priors_are_refused_with_the_reason(name, model, reason):
    with pytest.raises(ValueError, match=reason):
        model.extend(rp.load(HERE / f"{name}.nc"))


def test_a_checkpoint_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr(chain, "advance", toy_chain.advance)
    path = shutil.copy(HERE / "checkpoint.nc", tmp_path)
    options = SCHEDULE | {"num_samples": 40, "num_warmup": 300, "checkpoint": path}
    with pytest.raises(ValueError, match="interactions='full'"):
        rp.ROCS().fit(cases()["checkpoint"][1], **options)
    fit = rp.ROCS(interactions="full").fit(cases()["checkpoint"][1], **options)
    assert (fit.record.sweeps, fit.record.ending) == (380, "finished")


def test_the_defaults_that_stand_for_those_of_format_1_have_not_changed():
    """Such a fit lists no priors. Before these change, `model_differences` must know them."""
    assert default_priors() == json.loads((HERE / "priors.json").read_text())
