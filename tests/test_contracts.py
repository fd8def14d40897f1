"""What NumPyro and ArviZ expect of any distribution and of any kernel."""

import pickle

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from numpyro.infer import MCMC

import rocs_ppl as rp

SIMILARITY = np.array([[1, 0.8, 0.1], [0.8, 1, 0.3], [0.1, 0.3, 1]])
ALPHAS, CONCENTRATIONS = np.array([0.5, 2.0]), np.array([[1.0], [3.0], [9.0]])

# How to build it from its batched parameters, those parameters, and the batch shape.
DISTRIBUTIONS = {
    "IBP": (lambda a: rp.IBP(a, 3, 4), (0.7,), ()),
    "IBP by alpha": (lambda a: rp.IBP(a, 3, 4), (ALPHAS,), (2,)),
    "IBP by both": (
        lambda a, c: rp.IBP(a, 3, 4, concentration=c),
        (ALPHAS, CONCENTRATIONS),
        (3, 2),
    ),
    "SimilarityIBP": (lambda a: rp.SimilarityIBP(a, SIMILARITY, 4), (0.7,), ()),
    "SimilarityIBP by alpha": (
        lambda a: rp.SimilarityIBP(a, SIMILARITY, 4, arrival=jnp.array([2, 0, 1])),
        (ALPHAS,),
        (2,),
    ),
}


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_a_distribution(name):
    build, parameters, batch_shape = DISTRIBUTIONS[name]
    buffet = build(*parameters)
    assert (buffet.batch_shape, buffet.event_shape) == (batch_shape, (3, 4))

    @jax.jit
    def use(buffet, key):
        draws = buffet.expand((5, *batch_shape)).sample(key, (2,))
        return buffet, draws, buffet.log_prob(draws), buffet.support(draws)

    returned, draws, scores, is_valid = use(pickle.loads(pickle.dumps(buffet)), jax.random.key(0))
    assert (type(returned), returned.batch_shape) == (type(buffet), batch_shape)
    assert draws.shape == (2, 5, *batch_shape, 3, 4)
    assert is_valid.all()
    # A member of a batch scores as it would alone, and its gradient is finite.
    last = [np.broadcast_to(x, batch_shape).ravel()[-1] for x in parameters]
    alone = jax.jit(jax.value_and_grad(lambda x, draw: build(*x).log_prob(draw)))
    score, gradient = alone(last, draws.reshape(-1, 3, 4)[-1])
    assert scores.shape == draws.shape[:-2]
    np.testing.assert_allclose(scores.ravel()[-1], score, atol=1e-5)
    assert np.isfinite(gradient).all()
    for shape in (4, 4), (3, 5), (4,):
        with pytest.raises(ValueError, match="shape"):
            buffet.log_prob(np.zeros(shape))


NETWORK = rp.Network(nx.ring_of_cliques(3, 4))


def own_model():
    memberships = numpyro.sample("memberships", rp.IBP(1.0, 12, 3))
    intercept = numpyro.sample("intercept", dist.Normal())
    outcome = dist.Bernoulli(logits=intercept + memberships @ memberships.T)
    numpyro.sample("links", outcome.to_event(2), obs=1 * (NETWORK.adjacency() == 1))


KERNELS = {
    "dense": lambda: rp.ROCS(max_clusters=4).numpyro_kernel(NETWORK),
    "sparse": lambda: rp.ROCS("poisson", max_clusters=4).numpyro_kernel(NETWORK),
    "buffet_nuts": lambda: rp.buffet_nuts(own_model),
}


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel(name):
    import arviz as az

    mcmc = MCMC(KERNELS[name](), num_warmup=10, num_samples=10, progress_bar=False)
    mcmc.run(jax.random.key(0))
    draws = mcmc.get_samples()
    assert np.ptp(draws["memberships"], axis=0).any()
    assert np.ptp(draws["intercept"]) > 0
    idata = az.from_numpyro(mcmc, log_likelihood=True)
    np.testing.assert_array_equal(idata.posterior["intercept"][0], draws["intercept"])
    assert np.isfinite(idata.log_likelihood["links"]).all()
    assert rp.CustomFit(mcmc).memberships().shape[0] == 12

    copy = pickle.loads(pickle.dumps(mcmc))
    np.testing.assert_array_equal(copy.get_samples()["intercept"], draws["intercept"])
    copy.post_warmup_state = copy.last_state
    copy.run(copy.last_state.rng_key)
    assert not np.array_equal(copy.get_samples()["intercept"], draws["intercept"])
