"""Switch entries of a sparse W on, with a value from their prior, or off."""

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl import xla
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.blockmodel.reciprocity import log_lift
from rocs_ppl.blockmodel.weights import WeightPrior, mirrored
from rocs_ppl.gibbs.dense import masks
from rocs_ppl.gibbs.dense.padding import pad
from rocs_ppl.gibbs.indexing import get, put
from rocs_ppl.gibbs.move import Info, tally
from rocs_ppl.gibbs.slots import bound_weights
from rocs_ppl.gibbs.target import Target

# A try costs a row of pairs for each member. This many rows is what an entry gets on average.
_ROWS_PER_ENTRY = 10.0
_MOST_FAVOUR = 8.0


def step(key: Array, params: Parameters, target: Target) -> tuple[Parameters, Info]:
    """As in `flips`, switching on is tried with a probability q, and switching off corrects for it.

    Which entries are tried follows from the memberships and the links, which do not move here.
    """
    design, weights = target.design, params.weights
    prior = WeightPrior.of(design, params.hyper, len(weights))
    assert prior.share is not None
    cells = target.engine.structure(params, design)
    outcomes, ends = cells.values, (params.sides[0], params.sides[-1])
    sources, targets = (side.memberships.T * side.relevant for side in ends)
    uniform_key, slab_key = jax.random.split(key)
    for_cost, for_decision = jax.random.uniform(uniform_key, (2, *weights.shape))
    log_odds, is_on = jax.scipy.special.logit(prior.share), weights > 0
    log_tries = jnp.minimum(log_odds + jnp.log1p(_excess(sources, outcomes > 0, targets)), 0.0)
    sizes = sources.sum(1)
    # An undirected pair of clusters is read from the smaller one.
    turned = (design.kind == "undirected") & (sizes[:, None] > sizes)
    is_affordable = for_cost * jnp.where(turned, sizes, sizes[:, None]) < _ROWS_PER_ENTRY
    is_tried = bound_weights(params, design) & is_affordable
    is_tried &= is_on | (jnp.log(for_decision) < log_tries)
    thresholds = jnp.log(for_decision) + jnp.where(is_on, log_odds - log_tries, -log_odds)
    changes = jnp.where(is_on, -weights, prior.values(prior.slab.sample(slab_key)))
    outcomes, sources, targets = map(pad, (outcomes, sources, targets))

    tried, num_tried = masks.places_of(is_tried.ravel())

    def attempt(turn: Array, carry: tuple[Array, Array]) -> tuple[Array, Array]:
        accepted, predictors = carry
        entry = divmod(get(tried, turn), len(weights))
        first, second = (jnp.where(get(turned, *entry), entry[1 - i], entry[i]) for i in (0, 1))
        members, partners, change = get(sources, first), get(targets, second), get(changes, *entry)
        is_undirected = design.kind == "undirected"

        def rise(node: Array) -> Array:
            reach = get(members, node) * partners
            if is_undirected:
                reach += (first != second) * get(partners, node) * members
            return change * reach

        def score(node: Array) -> Array:
            own, before = get(outcomes, node), get(predictors, node)
            new, old = (design.family.log_lik(own, x) for x in (before + rise(node), before))
            # Two members of the first cluster meet in the rows of both.
            total = jnp.sum((new - old) * (1 - members / 2 if is_undirected else 1.0))
            if "reciprocity" not in params.hyper:
                return total
            back, before = pad(outcomes[:, node]), pad(predictors[:, node])
            after = before + change * get(partners, node) * members
            new_back, old_back = (design.family.log_lik(back, x) for x in (after, before))
            tie = params.hyper["reciprocity"] * own * back
            lifts = log_lift(new, new_back, tie) - log_lift(old, old_back, tie)
            return total + jnp.sum(lifts * (1 - members / 2))

        gain = masks.total(members[: len(outcomes)] > 0, score)
        is_accepted = get(thresholds, *entry) < gain
        touched = is_accepted & ((members + partners if is_undirected else members) > 0)
        predictors = masks.add_to_rows(touched[: len(outcomes)], rise, predictors)
        return put(accepted, is_accepted, *entry), predictors

    predictors = pad(cells.predictors(params))
    accepted, _ = xla.loop(num_tried, attempt, (jnp.zeros_like(is_on), predictors))
    weights = mirrored(design, weights + accepted * changes)
    return params._replace(weights=weights), Info({"interactions": tally(accepted, is_tried)})


def _excess(sources: Array, links: Array, targets: Array) -> Array:
    """By pair of slots, how many more links join them than the degrees would suggest."""
    links = links.astype(float)
    expected = jnp.outer(sources @ links.sum(1), targets @ links.sum(0)) / (links.sum() + 1)
    return jnp.clip(sources @ links @ targets.T - expected, 0.0, _MOST_FAVOUR)
