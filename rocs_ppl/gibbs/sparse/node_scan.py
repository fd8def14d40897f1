"""Visit each node of a side in turn, keeping the sums that stand in for all other nodes."""

from collections.abc import Iterable
from itertools import chain, repeat
from typing import Any, NamedTuple, cast

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl import xla
from rocs_ppl.blockmodel.effects import effect_priors
from rocs_ppl.blockmodel.families.poisson import Poisson
from rocs_ppl.blockmodel.links import noise_log_likelihood
from rocs_ppl.blockmodel.numerics import long_sum
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.gibbs import slot_lists
from rocs_ppl.gibbs.indexing import add, get, put
from rocs_ppl.gibbs.move import Info
from rocs_ppl.gibbs.sparse import nodes, proposals
from rocs_ppl.gibbs.sparse.nodes import Nodes, Sums, column_sums
from rocs_ppl.gibbs.sparse.odds import Odds, odds_of
from rocs_ppl.gibbs.sparse.rows import Gains, Role, Spaces, Workspace
from rocs_ppl.gibbs.sparse.sign_rows import SignRow
from rocs_ppl.gibbs.sparse.visit import Node, Setting, attempt, scored, toggled
from rocs_ppl.gibbs.target import Target


class State(NamedTuple):
    """The first three fields cover all nodes, numbered as in `Nodes`; the next two, this side."""

    clusters: Array
    activity: tuple[Array, ...]
    gains: tuple[Array, ...]
    """For each of `Scan.weights` that is a matrix: W v_m, partner by slot."""
    relevant: Array
    effects: tuple[Array, ...]
    sums: Sums
    spaces: Spaces
    odds: Odds
    filled: Array
    counts: Array
    """By kind of proposal, how many were accepted and how many made."""


def step(key: Array, params: Parameters, target: Target, side: int) -> tuple[Parameters, Info]:
    """Move every node's memberships, effects and relevance."""
    scan = Scan(key, params, target, side)
    end = xla.loop(target.size(params, side), scan.visit, scan.first_state())
    relevant = end.relevant.astype(float)
    params = params.with_side(side, memberships=end.clusters[scan.own], relevant=relevant)
    counts = dict(zip(proposals.KINDS, end.counts, strict=True))
    for name, has in ("effects", target.design.has_effects), ("relevance", scan.has_relevance):
        if not has:
            del counts[name]
    return params.with_effects(scan.roles, end.effects), Info(counts, end.filled)


class Scan:
    """What stays fixed during a scan. An ``index`` counts within the side, a ``node`` overall."""

    def __init__(self, key: Array, params: Parameters, target: Target, side: int) -> None:
        self.params, self.target, self.side, self.engine = params, target, side, target.engine
        design, similarity = target.design, target.engine.similarities[side]
        self.roles, self.sites = design.roles_of(side), design.sides[side]
        self.has_relevance = design.has_relevance
        num_nodes, self.capacity = target.size(params, side), len(params.weights)
        first = side * len(params.sides[0].relevant)
        self.own = slice(first, first + num_nodes)
        parts = params.parts.values()
        self.weights = [(x.weights, x.weights.T)[role] for x in parts for role in self.roles]
        """By role, and then those of any signs."""
        self.sign_effects = params.signs and nodes.by_node(params, params.signs.effects)
        self.background = jnp.exp(params.intercept)
        priors = effect_priors(design, params.hyper)
        self.effect_priors = tuple(priors[role] for role in self.roles if priors)
        # Where clusters interact, a node may be more like its neighbours' neighbours than them.
        self.far_share = 0.25 if design.diagonal else 0.9 if design.kind == "bipartite" else 0.5
        self.nearest = None if similarity is None else similarity.nearest
        self.starts, count = proposals.schedule(
            self.engine.neighbours, first, num_nodes, similarity is not None
        )
        key, self.key = jax.random.split(key)
        self.uniforms = jax.random.uniform(key, (count, proposals.NUM_UNIFORMS + 1))

    def first_state(self) -> State:
        params = self.params
        clusters, activity, mass = Nodes.of(params)
        relevant = params.sides[self.side].relevant
        (sizes,) = column_sums(clusters[self.own], (jnp.ones_like(relevant),), self.capacity)
        matrices, has_signs = [x for x in self.weights if x.ndim == 2], params.signs is not None
        return State(
            clusters=clusters,
            activity=activity,
            gains=tuple(_all_gains(clusters, x) for x in matrices),
            relevant=relevant > 0,
            effects=tuple(params.effects[role] for role in self.roles),
            sums=Sums(
                sizes=sizes,
                num_free=jnp.sum(sizes == 0, dtype=float),
                mass=mass,
                activity=tuple(long_sum(values) for values in activity),
                num_relevant=tuple(jnp.sum(values > 0, dtype=float) for values in activity),
            ),
            spaces=tuple(Workspace.empty(self.engine.max_degree, has_signs) for _ in self.roles),
            odds=odds_of(self.key, params, self.target, self.side),
            filled=jnp.array(False),
            counts=jnp.zeros((len(proposals.KINDS), 2)),
        )

    def visit(self, turn: Array, state: State) -> State:
        index = state.odds.node_at(turn)
        setting, current, state = self.open(index, state)
        donors = proposals.Donors(
            node=self.own.start + index,
            clusters=state.clusters,
            neighbours=self.engine.neighbours,
            far_share=self.far_share,
            nearest=self.nearest,
            first=self.own.start,
            capacity=self.capacity,
        )
        start, stop = get(self.starts, index), get(self.starts, index + 1)
        Carry = tuple[Node, Spaces, Odds, Array]

        def propose(number: Array, carry: Carry) -> Carry:
            uniforms, kind = get(self.uniforms, number), proposals.kind_at(number - start)
            proposal = proposals.draw(kind, uniforms[:-1], carry[0].clusters, donors)

            def make(carry: Carry) -> Carry:
                current, spaces, odds, counts = carry
                current, spaces, odds, accepted = attempt(
                    number, uniforms[-1], proposal, current, spaces, odds, setting
                )
                return current, spaces, odds, add(counts, jnp.stack([1.0 * accepted, 1.0]), kind)

            return xla.when(proposal.log_correction > -jnp.inf, make, carry)

        first = current, state.spaces, state.odds, state.counts
        current, spaces, odds, counts = xla.repeat(start, stop, propose, first)
        return self._close(index, current, state._replace(spaces=spaces, odds=odds, counts=counts))

    def open(self, index: Array, state: State) -> tuple[Setting, Node, State]:
        """Take a node out of the sums, and score its row."""
        node, hyper = self.own.start + index, self.params.hyper
        clusters, activity = (
            get(state.clusters, node),
            [get(values, node) for values in state.activity],
        )
        sums, roles, opened = state.sums.including(clusters, activity, -1), [], []
        gains = list(
            map(Gains, self.weights, chain(state.gains, repeat(state.clusters)), strict=False)
        )
        for own, role in enumerate(self.roles):
            other = -1 - role
            view = Role(
                node=node,
                linked=self.engine.linked[role],
                hidden=self.engine.hidden[role],
                gains=gains[own],
                activity=state.activity[other],
                mass=sums.mass[other],
                family=cast(Poisson, self.target.design.family),
                hyper=hyper,
            )
            roles.append(view)
            total, count = sums.activity[other], sums.num_relevant[other]
            opened.append(view.open(state.spaces[own], self.background, total, count))
        spaces, exposures, counts = zip(*opened, strict=True)
        signs = self._signs(node, gains[len(roles) :], roles[0].activity)
        noise: Any = None
        if self.has_relevance:
            noise = sum(noise_log_likelihood(hyper["noise_rate"], *each) for each in counts)
            noise -= jax.scipy.special.logit(hyper[self.sites.relevance_rate])
            if signs is not None:
                noise += noise_log_likelihood(
                    self.params.signs.hyper["noise_rate"], *signs.counts()
                )
        alpha = hyper[self.sites.alpha]
        setting = Setting(
            index, tuple(roles), exposures, sums.sizes, alpha, self.effect_priors, noise, signs
        )
        bare = Node(
            clusters=jnp.full_like(clusters, slot_lists.NONE),
            relevant=get(state.relevant, index),
            effects=tuple(get(values, index) for values in state.effects),
            exposures=exposures,
            page=jnp.zeros((), int),
            num_free=sums.num_free,
            log_density=jnp.zeros(()),
        )
        if signs is not None:
            spaces, log_lik = signs.opened(spaces, clusters)
            bare = bare._replace(sign_log_lik=log_lik)
        current, spaces = slot_lists.fold(
            clusters, lambda slot, both: toggled(*both, setting, slot, bare.page), (bare, spaces)
        )
        return setting, scored(current, spaces, setting), state._replace(sums=sums, spaces=spaces)

    def _signs(self, node: Array, gains: list[Gains], activity: Array) -> SignRow | None:
        if (signs := self.params.signs) is None:
            return None
        by_role = dict(zip(self.roles, gains, strict=True))
        own = signs.intercept, self.sign_effects, signs.hyper
        return SignRow(node, self.engine.signs, by_role, *own, activity)

    def _close(self, index: Array, new: Node, state: State) -> State:
        node, activity = self.own.start + index, [jnp.zeros(())] * len(state.activity)
        for role, effect in zip(self.roles, new.effects, strict=True):
            activity[role] = nodes.activity(effect, new.relevant)
        gains = (_gains(new.clusters, weights) for weights in self.weights)
        return state._replace(
            clusters=put(state.clusters, new.clusters, node),
            activity=_put_each(state.activity, activity, node),
            gains=_put_each(state.gains, gains, node),
            relevant=put(state.relevant, new.relevant, index),
            effects=_put_each(state.effects, new.effects, index),
            sums=state.sums.including(new.clusters, activity, 1),
            filled=state.filled | (new.num_free == 0),
        )


def _put_each(arrays: tuple[Array, ...], values: Iterable[Array], at: Array) -> tuple[Array, ...]:
    return tuple(put(array, value, at) for array, value in zip(arrays, values, strict=False))


def _all_gains(clusters: Array, weights: Array) -> Array:
    def visit(node: Array, table: Array) -> Array:
        return put(table, _gains(get(clusters, node), weights), node)

    return xla.loop(len(clusters), visit, jnp.zeros((len(clusters), len(weights))))


def _gains(clusters: Array, weights: Array) -> Array:
    return slot_lists.fold(clusters, lambda slot, x: x + weights[:, slot], jnp.zeros(len(weights)))
