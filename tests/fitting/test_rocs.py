"""The front door on awkward networks and bad settings."""

import jax
import networkx as nx
import numpy as np
import numpyro
import pytest

import rocs_ppl as rp
from rocs_ppl.gibbs import chain

SHORT = {"num_chains": 2, "num_warmup": 100, "num_samples": 20, "thinning": 2, "progress": False}
SIZE = 36


@pytest.mark.parametrize(
    ("settings", "options", "cause"),
    [
        ({"link": "cauchit"}, {}, "link"),
        ({"alpha": 0}, {}, "alpha"),
        ({"noise_rate": numpyro.distributions.Normal()}, {}, "noise_rate"),
        ({"max_clusters": 2.5}, {}, "max_clusters"),
        ({"concentration": numpyro.distributions.Gamma(2.0)}, {}, "cannot be learned"),
        ({"weight_scale": 1.0, "interaction_share": 0.1}, {}, "interaction_share is no part"),
        ({"weight_scale": 1.0, "interactions": "sparse"}, {}, "weight_scale is no part"),
        ({}, {"num_chains": 0}, "num_chains"),
        ({}, {"seed": -1}, "seed"),
        ({}, {"network": np.ones((2, 3))}, "square"),
        ({}, {"network": np.full((3, 3), 0.5)}, "0.5"),
    ],
)
def test_bad_input_is_named_before_anything_is_sampled(settings, options, cause, monkeypatch):
    monkeypatch.delattr(chain, "advance")
    with pytest.raises(ValueError, match=cause):
        rp.ROCS(**settings).fit(**{"network": nx.path_graph(4)} | options)


def test_the_three_models_are_settings_of_one():
    network = rp.Network(nx.path_graph(4), similarity=np.full((4, 4), 0.5) + np.eye(4) / 2)

    def sites(model):
        function = model.numpyro_model(network, num_slots=16)
        trace = numpyro.handlers.trace(numpyro.handlers.seed(function, 0))
        return set(
            jax.eval_shape(
                lambda: {
                    k: v["value"] for k, v in trace.get_trace().items() if v["type"] == "sample"
                }
            )
        )

    lfrm, paper = sites(rp.LFRM()), sites(rp.ROCS.paper())
    assert lfrm == {"alpha", "weight_scale", "memberships", "weights", "links"}
    assert paper - lfrm == {"noise_rate", "relevant", "arrival"}
    assert sites(rp.ROCS(interactions="full")) > paper | {"intercept", "effects", "sharpness"}
    assert paper - sites(rp.ROCS()) == {"weight_scale"}


def test_the_model_can_be_drawn():
    assert (
        "memberships -> links"
        in numpyro.render_model(rp.LFRM(max_clusters=3).numpyro_model(nx.path_graph(4))).source
    )


@pytest.mark.parametrize("linked", [False, True], ids=["no edges", "complete"])
def test_extreme_networks_give_finite_results(linked):
    fit = rp.ROCS(alpha=0.05, max_clusters=3).fit(np.full((SIZE, SIZE), linked), **SHORT)
    assert fit.predict([(0, 1)]) == pytest.approx([float(linked)], abs=0.1)
    assert np.isfinite(fit.relevance()).all()


def test_too_few_clusters_are_reported_as_truncated():
    graph = nx.caveman_graph(6, SIZE // 6)
    assert (
        "max_clusters"
        in str(rp.ROCS(alpha=0.05, max_clusters=3).fit(graph, **SHORT)).split("\n", 1)[1]
    )
