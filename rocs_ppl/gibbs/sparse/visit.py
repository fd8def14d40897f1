"""A visit to one node: Metropolis moves on its memberships, degree effects and relevance."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from rocs_ppl import xla
from rocs_ppl.blockmodel import buffet
from rocs_ppl.blockmodel.effects import EffectPrior
from rocs_ppl.gibbs import slot_lists
from rocs_ppl.gibbs.indexing import get
from rocs_ppl.gibbs.move import select
from rocs_ppl.gibbs.sparse.odds import Odds
from rocs_ppl.gibbs.sparse.proposals import Proposal
from rocs_ppl.gibbs.sparse.rows import Role, Spaces
from rocs_ppl.gibbs.sparse.sign_rows import SignRow

_STRIDE = 3.5


class Node(NamedTuple):
    """The visited node's variables. Effects and exposures are by role."""

    clusters: Array
    relevant: Array
    effects: tuple[Array, ...]
    exposures: tuple[Array, ...]
    page: Array
    """The page of the workspaces that belongs to these memberships."""
    num_free: Array
    """How many slots have no member."""
    log_density: Array
    """Of the node's pairs, effects and relevance; the memberships' prior is not included."""
    sign_log_lik: Any = None
    """Of its links' signs, were it relevant. `log_density` holds only that of a noise node's."""


class Setting(NamedTuple):
    """What stays fixed while a node's variables move. None of it depends on them."""

    position: Array
    """The node's position within its side."""
    roles: tuple[Role, ...]
    least_exposures: tuple[Array, ...]
    """By role, the exposure with no cluster. Adding and removing a huge one can round it away."""
    others: Array
    """By slot, the other members on the node's side."""
    alpha: Array
    effect_priors: tuple[EffectPrior, ...]
    noise_log_density: Array | None
    """The log-likelihood of the node's pairs as noise, plus the prior log-odds of being noise."""
    signs: SignRow | None


def toggled(
    node: Node, spaces: Spaces, setting: Setting, slot: Array, page: Array
) -> tuple[Node, Spaces]:
    """Flip one membership onto ``page``, and leave the effects and the log density as they are."""
    sign = jnp.where(slot_lists.holds(node.clusters, slot), -1.0, 1.0)
    moved = [
        role.toggle(space, node.page, page, slot, sign)
        for role, space in zip(setting.roles, spaces, strict=True)
    ]
    node = node._replace(
        clusters=slot_lists.toggled(node.clusters, slot),
        exposures=tuple(old + new[1] for old, new in zip(node.exposures, moved, strict=True)),
        page=page,
        num_free=node.num_free - sign * (get(setting.others, slot) == 0),
    )
    return node, tuple(space for space, _ in moved)


def scored(node: Node, spaces: Spaces, setting: Setting) -> Node:
    """The node with its log density brought up to date."""
    terms = zip(setting.roles, spaces, node.effects, _exposures(node, setting), strict=True)
    total = sum(
        role.log_lik(space, node.page, effect, exposure) for role, space, effect, exposure in terms
    )
    if setting.noise_log_density is not None:
        total = jnp.where(node.relevant, total, setting.noise_log_density)
    for prior, effect in zip(setting.effect_priors, node.effects, strict=False):
        total += prior.log_kernel(effect)
    return node._replace(log_density=jnp.asarray(total))


def proposed(
    proposal: Proposal, node: Node, spaces: Spaces, odds: Odds, setting: Setting, least: Any
) -> tuple[Node, Spaces, Array]:
    """The node as a proposal would leave it, and the log ratio on which Metropolis decides.

    A ratio that is sure to fall short of ``least`` may be any that does.
    """

    def flip(index: Array, carry: tuple[Node, Spaces, Array]) -> tuple[Node, Spaces, Array]:
        old, spaces, log_ratio = carry
        slot = get(proposal.slots, index)
        held, others = slot_lists.holds(old.clusters, slot), get(setting.others, slot)
        new, spaces = toggled(old, spaces, setting, slot, 1 - node.page)
        opening = buffet.opening_log_odds(setting.alpha, old.num_free + held)
        log_odds = odds.joining_log_odds(setting.position, slot, held, others)
        log_odds += jnp.where(others > 0, 0.0, opening)
        # A full list refuses the flip, and with it the way back. The chain then gets wider ones.
        log_odds = jnp.where(held | (old.clusters[-1] == slot_lists.NONE), log_odds, -jnp.inf)
        return new, spaces, log_ratio + jnp.where(held, -log_odds, log_odds)

    first = node, spaces, proposal.log_correction
    new, spaces, log_ratio = xla.repeat(0, proposal.num_slots, flip, first)
    if setting.noise_log_density is not None:
        new = new._replace(relevant=node.relevant ^ proposal.switches)
    if setting.effect_priors:
        new = new._replace(effects=_moved_effects(node, new, setting, proposal.stride))
    new = scored(new, spaces, setting)
    log_ratio += new.log_density - node.log_density
    if (signs := setting.signs) is None:
        return new, spaces, log_ratio
    # No memberships could do better than to make every sign certain, and most fall short of that.
    log_ratio -= node.relevant * node.sign_log_lik
    contends = (proposal.num_slots > 0) & (least < log_ratio)
    spaces, log_lik = xla.when(
        contends,
        lambda both: signs.flipped(both[0], node.page, node.clusters, proposal),
        (spaces, node.sign_log_lik),
    )
    return new._replace(sign_log_lik=log_lik), spaces, log_ratio + new.relevant * log_lik


def attempt(
    number: Array,
    uniform: Array,
    proposal: Proposal,
    node: Node,
    spaces: Spaces,
    odds: Odds,
    setting: Setting,
) -> tuple[Node, Spaces, Odds, Array]:
    """Make the scan's proposal ``number`` or reject it, and say which."""
    new, spaces, log_ratio = proposed(proposal, node, spaces, odds, setting, jnp.log(uniform))
    accepted = jnp.log(uniform) < log_ratio
    odds, accepted = odds.settle(
        number, setting.position, node.clusters, setting.others, proposal, accepted
    )
    return select(accepted, new, node), spaces, odds, accepted


def _exposures(node: Node, setting: Setting) -> list[Array]:
    return list(map(jnp.maximum, node.exposures, setting.least_exposures, strict=True))


def _moved_effects(old: Node, new: Node, setting: Setting, stride: Array) -> tuple[Array, ...]:
    """Theta's conditional mode is near (degree + precision) / (exposure + precision): follow it.

    The shift is a function of the two rows' memberships that changes sign with their order, so
    the map is its own inverse and preserves volume.
    """
    effects = []
    for i, (role, prior) in enumerate(zip(setting.roles, setting.effect_priors, strict=True)):
        before, after = (_exposures(each, setting)[i] + prior.precision for each in (old, new))
        shift = jnp.where(old.relevant & new.relevant, jnp.log(before / after), 0.0)
        # The same in both directions, since only a proposal that keeps the relevance has a stride.
        spread = jax.lax.rsqrt(role.linked.span(role.node)[1] * old.relevant + prior.precision)
        effects.append(old.effects[i] + shift + _STRIDE * spread * stride[i])
    return tuple(effects)
