"""What the scans compute for one proposal, against the model's own density in double precision."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from rocs_ppl.gibbs import slot_lists
from rocs_ppl.gibbs.dense import node_scan as dense
from rocs_ppl.gibbs.dense.visit import toggled
from rocs_ppl.gibbs.sparse import node_scan as sparse
from rocs_ppl.gibbs.sparse.proposals import Proposal
from rocs_ppl.gibbs.sparse.visit import proposed
from tests.gibbs.tiny import Case, quick_jit

NODE, SLOT = 2, 1
# The model holds probabilities, which lose digits near 1, so these keep them from it.
MILD = {"effect_scale": 0.3, "effect_tail": 8.0}
MILD_SPARSE = MILD | {"strength_mean": -1.0, "strength_scale": 0.4}
MILD_SIGNS = {"sign_within_scale": 0.7, "sign_weight_scale": 0.7, "sign_effect_scale": 0.5}


def dense_flip(params, target, side):
    scan = dense.Scan.of(params, target, side)
    row, visit = scan.open(NODE, scan, params, target, side)
    row, log_ratio = toggled(row, visit, SLOT)
    return row.memberships, row.relevant, row.effects, log_ratio, visit.shared[SLOT]


def sparse_flips(params, target, side):
    """Two flips at once, which may open or close clusters; a stride; and sometimes relevance."""
    scan = sparse.Scan(jax.random.key(0), slot_lists.listed(params), target, side)
    setting, node, state = scan.open(NODE, scan.first_state())
    switches = params.intercept > -1.2
    proposal = Proposal.flipping(jnp.array(SLOT), jnp.array(3))
    proposal = proposal._replace(stride=~switches * jnp.array([0.2, -0.1]), switches=switches)
    new, _, log_ratio = proposed(proposal, node, state.spaces, state.odds, setting, -jnp.inf)
    row = jnp.isin(jnp.arange(scan.capacity), new.clusters)
    return row, new.relevant, new.effects, log_ratio, True


@pytest.mark.parametrize(
    ("propose", "case", "side"),
    [
        (dense_flip, Case.of("logistic", "undirected", smoothed=True, **MILD_SPARSE), 0),
        (dense_flip, Case.of("logistic", "directed", "full", covariates=1, weight_scale=0.7), 0),
        (dense_flip, Case.of("logistic", "bipartite", smoothed=True, **MILD_SPARSE), 1),
        (sparse_flips, Case.of("poisson", "undirected", "sparse diagonal", **MILD_SPARSE), 0),
        (dense_flip, Case.of("logistic", "directed", reciprocity=True, **MILD_SPARSE), 0),
        # These score the Poisson link too.
        (sparse_flips, Case.of("signed", "directed", **MILD_SPARSE, **MILD_SIGNS), 0),
        (sparse_flips, Case.of("signed", "bipartite", **MILD_SPARSE, **MILD_SIGNS), 1),
        (sparse_flips, Case.of("negative binomial", "directed", **MILD_SPARSE), 0),
    ],
)
def test_a_proposal_and_the_likelihood_agree_with_the_model(propose, case, side):
    def compare(randomness):
        params, links = case.draw(*randomness)
        target, (memberships, relevant, _) = case.target(links), params.sides[side]
        row, is_relevant, effects, log_ratio, applies = propose(params, target, side)
        roles = case.design.roles_of(side)
        moved = params.with_side(
            side,
            memberships=memberships.at[NODE].set(row),
            relevant=relevant.at[NODE].set(is_relevant),
        ).with_effects(
            roles, (params.effects[i].at[NODE].set(x) for i, x in zip(roles, effects, strict=True))
        )
        (before, trace), (after, _) = (case.log_density(x, links) for x in (params, moved))
        observed = [site for site in trace.values() if site.get("is_observed")]
        held = slot_lists.listed(params) if propose is sparse_flips else params
        log_liks = target.log_lik(held), sum(x["fn"].log_prob(x["value"]) for x in observed)
        return jnp.array([(log_ratio, after - before), log_liks]), applies

    with jax.enable_x64():
        compare_all = quick_jit(lambda randomness: jax.lax.map(compare, randomness))
        values, applies = jax.device_get(compare_all(case.randomness(200)))
    assert applies.sum() > 50
    assert values[applies, 0].std() > 0.5
    np.testing.assert_allclose(values[applies, :, 0], values[applies, :, 1], rtol=0, atol=1e-7)
