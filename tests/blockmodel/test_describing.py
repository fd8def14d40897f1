import numpy as np
import numpyro.distributions as dist
import pytest
from numpyro.distributions.transforms import AffineTransform, ExpTransform, SigmoidTransform

import rocs_ppl as rp


def priors():
    normal, coin = dist.Normal(0.0, 1.0), dist.Categorical(np.array([0.5, 0.5]))
    transforms = [
        ExpTransform(),
        SigmoidTransform(),
        AffineTransform(0.0, 2.0),
        AffineTransform(0.0, 2.0).inv,
        [AffineTransform(0.0, 3.0), ExpTransform()],
    ]
    return [
        normal,
        dist.Normal(0.0, 1.0000001),
        dist.Uniform(0.0, 1.0),
        dist.LogUniform(0.1, 1.0),
        dist.StudentT(3.0),
        dist.TruncatedNormal(0.0, 1.0, low=0.0),
        dist.TruncatedNormal(0.0, 2.0, low=0.0),
        dist.TruncatedNormal(0.0, 1.0, high=0.0),
        dist.TruncatedCauchy(0.0, 1.0, low=0.0),
        dist.FoldedDistribution(normal),
        *(dist.TransformedDistribution(normal, each) for each in transforms),
        *(dist.MixtureSameFamily(coin, dist.Normal(np.array([0.0, x]))) for x in (1.0, 2.0)),
    ]


def test_a_models_text_tells_its_priors_apart_and_is_stable():
    texts = [repr(rp.ROCS(intercept=prior)) for prior in priors()]
    assert len(set(texts)) == len(texts)
    assert not any("0x" in text for text in texts)
    used = priors()
    for prior in used:
        prior.log_prob(0.5 if prior.support(0.5) else -0.5)
    assert [repr(rp.ROCS(intercept=prior)) for prior in used] == texts
    assert texts[0] == "ROCS(intercept=Normal(loc=0.0, scale=1.0))"


@pytest.mark.parametrize("call", ["ROCS.paper()", "LFRM()", "LFRM(alpha=2.0, max_clusters=5)"])
def test_a_named_model_is_shown_as_its_call(call):
    assert repr(eval(call, {"ROCS": rp.ROCS, "LFRM": rp.LFRM})) == call


def test_a_changed_preset_is_spelled_out():
    assert "concentration0=2.0" in repr(rp.ROCS.paper(noise_prior=(1, 2)))
    assert "relevance_rate=0.25" in repr(rp.ROCS.paper(relevance_prior=(1, 3)))


def test_a_printed_model_shows_the_priors_of_the_link_that_it_names():
    logistic, poisson = str(rp.ROCS()), str(rp.ROCS(interactions="diagonal"))
    assert "interaction_share" in logistic
    assert "logistic link" in logistic
    assert "log_weight_mean" not in logistic
    assert "poisson link" in poisson
    assert "log_weight_mean" in poisson


def test_a_prior_that_overstates_its_support_is_refused():
    shifted = dist.TransformedDistribution(dist.Beta(2.0, 2.0), AffineTransform(-3.0, 2.0))
    with pytest.raises(ValueError, match="no density in a part of the support"):
        rp.ROCS(intercept=shifted)
