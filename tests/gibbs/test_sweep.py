"""Whole sweeps against the NumPyro model: every engine, kind of network and form of W."""

from functools import partial

import jax
import jax.numpy as jnp
import numpyro.distributions as dist
import pytest

import rocs_ppl as rp
from rocs_ppl.gibbs import shapes, slots, sweep
from rocs_ppl.gibbs.dense import node_scan, tallies
from rocs_ppl.gibbs.move import Info
from rocs_ppl.gibbs.sparse import pairs, rates
from tests.gibbs import geweke
from tests.gibbs.tiny import FEW_CLUSTERS, Case

GROWING = {"max_clusters": None, "alpha": FEW_CLUSTERS}
# Or some draws of the prior would have counts in the billions.
LIGHT_TAILS = {"effect_tail": 30.0}
UNUSUAL_PRIORS = {
    "coefficient": dist.TruncatedNormal(0.5, 1.5, low=-1.0),
    "intercept": dist.Uniform(-2.0, 0.5, validate_args=False),
    "alpha": dist.TransformedDistribution(
        dist.LogNormal(0.0, 0.4),
        dist.transforms.AffineTransform(0.2, 1.0, domain=dist.constraints.positive),
    ),
    "noise_rate": dist.Uniform(0.1, 0.6),
}

# The link, the kind of network, the form of W, whether there is a similarity, and other settings.
CASES = [
    ("logistic", "undirected", "sparse", False, GROWING),
    ("logistic", "undirected", "sparse", True, {"covariates": 2} | UNUSUAL_PRIORS),
    ("logistic", "directed", "sparse", True, {"reciprocity": True}),
    ("logistic", "bipartite", "sparse", True, GROWING),
    ("logistic", "directed", "full", False, {"covariates": 1}),
    ("logistic", "bipartite", "full", False, {}),
    ("poisson", "undirected", "sparse diagonal", False, GROWING),
    ("poisson", "directed", "sparse diagonal", True, {"sharpen": False, "degree_effects": False}),
    ("poisson", "undirected", "full", False, {}),
    ("poisson", "bipartite", "full diagonal", False, {"relevance": False}),
    ("negative binomial", "undirected", "sparse diagonal", True, LIGHT_TAILS),
    ("negative binomial", "directed", "sparse", False, LIGHT_TAILS),
    ("negative binomial", "bipartite", "sparse", False, LIGHT_TAILS),
    # These make every move of the Poisson link too.
    ("signed", "undirected", "sparse", False, {}),
    ("signed", "directed", "sparse", False, GROWING),
    ("signed", "bipartite", "sparse", True, GROWING),
]


def padded_sweep(key, params, target):
    """As a fit makes it. The nodes that pad must come back as they were, which is all zero."""
    target = target.padded()
    resized = partial(shapes.with_nodes, engine=target.engine)
    moved, info = sweep.step(key, resized(params, padding=True), target)
    real = resized(moved, padding=False)
    changes = jax.tree.map(lambda x, y: jnp.any(x != y), moved, resized(real, padding=True))
    is_touched = jnp.any(jnp.array(jax.tree.leaves(changes)))
    return real._replace(intercept=jnp.where(is_touched, jnp.nan, real.intercept)), info


@pytest.mark.parametrize(
    "case",
    CASES,
    ids=["-".join([*case[:3], *["similarity"] * case[3], *case[4]][:5]) for case in CASES],
)
def test_a_sweep_keeps_the_joint_distribution(case):
    width = 2 if case[2] == "full" else 3
    assert not geweke.failures(Case.of(*case[:4], **case[4]), step=padded_sweep, width=width)


def test_the_slides_model_keeps_it_too():
    """Without padding, as under NumPyro."""
    model = rp.ROCS.paper(FEW_CLUSTERS, dist.Gamma(6.0, 4.0))
    assert not geweke.failures(Case.of_model(model, "logistic", "undirected", True))


def only(move):
    return {"step": move, "num_rounds": 3}


def test_a_sampler_that_never_moves_is_caught():
    case = Case.of("logistic", "undirected", smoothed=True)
    found = geweke.failures(case, **only(slots.redraw_free_weights))
    latents = {*case.design.learned, "memberships", "relevant", "arrival", "effects", "weights"}
    assert set(found) == {f"{name} never moved" for name in latents}


def test_growth_with_weights_of_zero_is_caught():
    def padded(design, capacity, key, params):
        return params._replace(weights=jnp.pad(params.weights, (0, capacity - len(params.weights))))

    case = Case.of("poisson", "undirected", "sparse diagonal", **GROWING)
    found = geweke.failures(case, grow=padded, **only(lambda _, params, __: (params, Info())))
    assert {"free own weights", "last slot of nodes"} <= set(found)


def test_flips_that_forget_later_nodes_are_caught(monkeypatch):
    """The slides' conditionals, which leave out a node's effect on those that follow it."""

    def forgetful(params, target, side):
        tally = tallies.tally_of(params, target, side)
        return tally._replace(influence=tally.influence / 1000)

    monkeypatch.setattr(node_scan, "tally_of", forgetful)
    case = Case.of("logistic", "undirected", smoothed=True)
    found = geweke.failures(case, 16_000, **only(lambda *x: node_scan.step(*x, 0)))
    assert "memberships of nodes" in found


def test_a_move_that_counts_nodes_with_themselves_is_caught(monkeypatch):
    monkeypatch.setattr(pairs, "exposures", lambda _, nodes: nodes.mass[0] * nodes.mass[-1])
    case = Case.of("poisson", "undirected", "sparse diagonal")
    assert "weights" in geweke.failures(case, **only(rates.step))
