"""A joint-distribution test of a sweep against the NumPyro model.

Draw parameters and a network from the model, then alternate a sweep with a fresh network. If the
sweep is exact the pair keeps its distribution, so every statistic keeps its mean. Replicates are
independent, which gives standard errors without estimating autocorrelation. A sampler that never
moves is exact too, so every latent must also have moved.
"""

import jax
import jax.numpy as jnp
import numpy as np

from rocs_ppl import xla
from rocs_ppl.blockmodel.links import block_probabilities, block_terms
from rocs_ppl.blockmodel.model import to_sites
from rocs_ppl.gibbs import slot_lists, slots, sweep
from rocs_ppl.gibbs.move import select
from tests.gibbs.tiny import random_similarity

# About 70 statistics in each of 20 cases: an exact sampler exceeds this once in 1,000 runs.
Z_LIMIT = 5.0
GROWN_CAPACITY = 16
_LEAST_MOVED = 0.005


def statistics(case, params, links):
    """Functions of the parameters and the network that a faulty move would shift.

    None depends on the number of slots.
    """
    counted = np.triu(case.known) if case.design.kind == "undirected" else case.known
    found = _of_memberships(case.design, params)
    found |= _of_part(case.design, params, abs(links), counted, case.covariates)
    if params.signs is not None:
        mutual = (
            (case.known * (2 * abs(links) - 1)).T[None] if case.design.kind == "directed" else None
        )
        signs = case.design.signs, params.parts["sign_"], 1 * (links > 0), counted * (links != 0)
        found |= {f"sign {name}": x for name, x in _of_part(*signs, mutual).items()}
    return {name: jnp.asarray(value, float) for name, value in found.items()}


def _of_part(design, params, links, counted, covariates):
    probabilities = block_probabilities(design.family, params, covariates=covariates)
    square = jnp.diag(params.weights) if design.diagonal else params.weights
    sources, targets = (params.sides[end].memberships.any(0) for end in (0, -1))
    used, is_free = sources[:, None] & targets, ~sources[:, None] & ~targets
    own = jnp.eye(len(square), dtype=bool)
    found = {name: params.scalars[name] for name in design.learned} | {
        "intercept squared": params.intercept**2,
        "log-likelihood": jnp.sum(
            counted * jnp.log(1e-3 + jnp.where(links, probabilities, 1 - probabilities))
        ),
        "density": jnp.mean(probabilities * counted),
        "unknown pair": probabilities[0, 2],
        "fit": jnp.sum(counted * jnp.log1p(links) * probabilities),
        "weights": jnp.sum(used * square),
        "weight sizes": jnp.sum(used * jnp.abs(square)),
        "weights in use": jnp.sum(used & (square != 0)),
        "diagonal": jnp.sum(jnp.diag(used * square)),
    }
    if "reciprocity" in params.hyper:
        surprises = counted * (links - probabilities)
        found["mutual surprise"] = jnp.sum(surprises * surprises.T)
        found["reciprocity and surprise"] = params.hyper["reciprocity"] * found["mutual surprise"]
    if "dispersion" in design.learned:
        sizes = counted * jnp.log(jnp.maximum(links, 1))
        rates = block_terms(design.family, params)[0]
        found["dispersion and counts"] = params.hyper["dispersion"] * jnp.log1p(sizes.sum())
        found["rates and counts"] = jnp.sum(sizes * jnp.log(rates))
    for name, free in ("own", is_free & own), ("other", is_free & ~own):
        found[f"free {name} weights"] = jnp.sum(free * jnp.abs(square)) / jnp.maximum(free.sum(), 1)
    for sites, values in zip(design.roles, params.effects, strict=True):
        found |= {sites.effects: values.sum(), f"sizes of {sites.effects}": jnp.abs(values).sum()}
    return found


def _of_memberships(design, params):
    found = {}
    for sites, (memberships, relevant, arrival) in zip(design.sides, params.sides, strict=True):
        sizes = memberships.sum(0)
        of_side = {
            "clusters": jnp.sum(sizes > 0),
            "singletons": jnp.sum(sizes == 1),
            "memberships": sizes.sum(),
            "first slot": sizes[0] * len(sizes),
            "last slot": sizes[-1] * len(sizes),
            "overlap": jnp.sum(memberships.sum(1) ** 2),
            "shared by 0 and 1": memberships[0] @ memberships[1],
            "relevant": relevant.sum(),
            "relevant memberships": relevant @ memberships.sum(1),
        }
        if arrival is not None:
            apart = jnp.abs(memberships[:, None] - memberships).sum(-1)
            of_side |= {
                "first arrival": arrival[0],
                "early outsiders": (arrival - 0.5) @ apart.sum(1),
                "apart in time": jnp.sum(apart * jnp.abs(arrival[:, None] - arrival)),
                "apart but similar": jnp.sum(apart * random_similarity(len(arrival))),
            }
        found |= {f"{name} of {sites.nodes}": value for name, value in of_side.items()}
    return found


def movement(design, before, after):
    """By latent and element, whether it changed. Free weights change whatever the moves do."""
    old, new = to_sites(design, before), to_sites(design, after)
    moved = {name: old[name] != new[name] for name in old}
    bound = slots.bound_weights(before, design) & slots.bound_weights(after, design)
    for name in (f"{prefix}weights" for prefix in design.parts):
        moved[name] = jnp.any(moved[name] & bound & (old[name] * new[name] != 0))
    return {name: x.any(-1) if x.ndim == 2 else x for name, x in moved.items()}


def on_lists(step, width):
    """Lists this short are often full. A state that has no room in them stays, as it may."""

    def narrowed(key, params, target):
        whole = slot_lists.listed(params)
        sides = tuple(x._replace(memberships=x.memberships[:, :width]) for x in whole.sides)
        has_room = jnp.array([x.memberships.sum(1).max() <= width for x in params.sides]).all()
        moved, info = step(key, params._replace(sides=sides), target)
        return select(has_room, slot_lists.tabled(moved), params), info

    return narrowed


def failures(case, num_replicates=4000, num_rounds=4, step=sweep.step, grow=slots.grow, width=3):
    """What shifted, in standard errors, and what never moved. Without a limit, slots grow first."""
    design = case.design
    step = on_lists(step, width) if design.family.adds_rates else step

    def one_round(state, key):
        params, links = state
        sweep_key, links_key = jax.random.split(key)
        moved, info = step(sweep_key, params, case.target(links))
        fresh = case.redraw(links_key, moved)
        accepted = {f"move {name}": tally[0] > 0 for name, tally in info.counts.items()}
        changes = movement(design, params, moved) | accepted
        return (moved, fresh), ((moved, links), changes)

    def replicate(start):
        key, state = start
        states, changes = jax.lax.scan(one_round, state, jax.random.split(key, num_rounds))[1]
        ends = jax.tree.map(lambda x: x[np.array([0, -1])], states)
        return ends, jax.tree.map(lambda x: x.any(0), changes)

    def prior_draw(key, scalars):
        draw_key, growth_key = jax.random.split(key)
        params, links = case.draw(draw_key, scalars)
        grown = params
        if not design.max_clusters:
            held = slot_lists.listed(params) if design.family.adds_rates else params
            grown = slot_lists.tabled(grow(design, GROWN_CAPACITY, growth_key, held))
        return statistics(case, params, links), (grown, links)

    keys = jax.random.split(jax.random.key(0), num_replicates)
    before, starts = jax.jit(jax.vmap(prior_draw))(*case.randomness(num_replicates))
    ends, changes = xla.jit(lambda starts: jax.lax.map(replicate, starts))((keys, starts))
    after = jax.jit(jax.vmap(jax.vmap(lambda end: statistics(case, *end))))(ends)
    found = {
        f"{name} never moved": 0.0
        for name, moved in changes.items()
        if np.mean(moved, axis=0).min() < _LEAST_MOVED
    }
    for name in before:
        # The first sweep alone, where a shift that a new network would undo still shows.
        for label, values in zip(
            (f"{name} (one sweep)", name), np.transpose(after[name]), strict=True
        ):
            change = np.asarray(values, np.float64) - np.asarray(before[name])
            z = change.mean() / change.std() * np.sqrt(num_replicates) if change.any() else 0.0
            found |= {} if abs(z) < Z_LIMIT else {label: round(z, 1)}
    return found
