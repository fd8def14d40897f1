"""One sweep of every move."""

from functools import partial

import jax
from jax import Array

from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.gibbs import slots
from rocs_ppl.gibbs.move import Info, Move, sometimes
from rocs_ppl.gibbs.moves import buffets, hyperparameters, spreading
from rocs_ppl.gibbs.target import Target

# Beyond this, a log-likelihood in single precision is too coarse to decide on.
_MOST_SPREAD_NODES = 2000


def moves(params: Parameters, target: Target) -> list[Move]:
    """In order. The last two are one block: the first of them integrates free weights out."""
    design, sides = target.design, range(len(params.sides))
    is_small = sum(len(side.relevant) for side in params.sides) <= _MOST_SPREAD_NODES
    can_spread = design.is_sparse and is_small and design.roles[0].effect_scale in design.learned
    return [
        *target.engine.moves(design),
        *(partial(buffets.step, side=side) for side in sides),
        *[sometimes(1 / 4, spreading.step, "spreading")] * can_spread,
        hyperparameters.step,
        slots.redraw_free_weights,
    ]


def step(key: Array, params: Parameters, target: Target) -> tuple[Parameters, Info]:
    """Leave the posterior invariant."""
    listed, total = moves(params, target), Info()
    for move, own_key in zip(listed, jax.random.split(key, len(listed)), strict=True):
        params, info = move(own_key, params, target)
        total = total.merged(info)
    return params, total
