"""One sweep of every move."""

from functools import partial

import jax
from jax import Array

from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.gibbs import slots
from rocs_ppl.gibbs.move import Info, Move
from rocs_ppl.gibbs.moves import buffets, centring, hyperparameters
from rocs_ppl.gibbs.target import Target


def moves(target: Target) -> list[Move]:
    """In order. The last two are one block: the first of them integrates free weights out."""
    sides = range(len(target.design.sides))
    return [
        *target.engine.moves(target.design),
        *(partial(buffets.step, side=side) for side in sides),
        centring.step,
        hyperparameters.step,
        slots.redraw_free_weights,
    ]


def step(key: Array, params: Parameters, target: Target) -> tuple[Parameters, Info]:
    """Leave the posterior invariant."""
    listed, total = moves(target), Info()
    for move, own_key in zip(listed, jax.random.split(key, len(listed)), strict=True):
        params, info = move(own_key, params, target)
        total = total.merged(info)
    return params, total
