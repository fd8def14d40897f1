import jax
import networkx as nx
import numpy as np
import pytest
from numpyro.infer import MCMC, Predictive
from numpyro.infer.inspect import get_model_relations
from numpyro.infer.util import compute_log_probs

import rocs_ppl as rp

NETWORK = rp.Network(nx.ring_of_cliques(3, 5), missing=[(0, 7)])


def test_vectorized_chains_draw_the_models_sites_and_resume():
    model = rp.LFRM(alpha=0.5)
    options = {"num_chains": 2, "chain_method": "vectorized", "progress_bar": False}
    mcmc = MCMC(model.numpyro_kernel(NETWORK), num_warmup=20, num_samples=20, **options)
    mcmc.run(jax.random.key(0), extra_fields=["log_lik"])
    draws, bound = mcmc.get_samples(), model.numpyro_model(NETWORK)
    assert not np.array_equal(draws["memberships"][0], draws["memberships"][20])
    scores = jax.jit(jax.vmap(lambda z: compute_log_probs(bound, (), {}, z)[0]))(draws)
    assert set(scores) == {*draws, "links"}
    np.testing.assert_allclose(scores["links"], mcmc.get_extra_fields()["log_lik"], rtol=1e-3)
    tuned = mcmc.last_state.chain.step_size
    mcmc.post_warmup_state = mcmc.last_state
    mcmc.run(mcmc.last_state.rng_key, extra_fields=["log_lik"])
    assert mcmc.last_state.chain.sweeps.tolist() == [60, 60]
    np.testing.assert_array_equal(mcmc.last_state.chain.step_size, tuned)


def test_the_model_draws_networks_and_never_caps_clusters_unasked():
    model = rp.LFRM(alpha=3.0, weight_scale=1e-6)
    drawn = Predictive(model.numpyro_model(NETWORK, False), num_samples=50)(jax.random.key(0))
    assert drawn["links"].mean() == pytest.approx(0.5, abs=0.02)
    assert drawn["memberships"].sum(2).mean() == pytest.approx(3.0, abs=0.6)
    assert get_model_relations(model.numpyro_model(NETWORK))["observed"] == ["links"]
    cramped = Predictive(model.numpyro_model(NETWORK, False, num_slots=3), num_samples=5)
    with pytest.raises(Exception, match="All 3 slots hold clusters"):
        jax.block_until_ready(cramped(jax.random.key(0)))


def test_a_dense_model_of_a_large_network_is_refused():
    with pytest.raises(ValueError, match="Too large"):
        rp.ROCS().numpyro_model(nx.path_graph(6000))
