"""One sweep of every move."""

from functools import partial

import jax
from jax import Array

from rocs_ppl.blockmodel.parameters import SIGN, Parameters
from rocs_ppl.gibbs import generator, slots
from rocs_ppl.gibbs.move import Info, Move, sometimes
from rocs_ppl.gibbs.moves import buffets, centring, hamiltonian, hyperparameters, spreading
from rocs_ppl.gibbs.target import Target

# Beyond this, a log-likelihood in single precision is too coarse to decide on.
_MOST_SPREAD_NODES = 2000
# One block: the first of them integrates free weights out.
_CLOSING = hyperparameters.step, slots.redraw_free_weights
_OF_SIGNS = sometimes(1 / 2, hamiltonian.step, "hamiltonian"), centring.step, *_CLOSING


def moves(params: Parameters, target: Target) -> list[Move]:
    """In order."""
    design, sides = target.design, range(len(params.sides))
    is_small = sum(len(side.relevant) for side in params.sides) <= _MOST_SPREAD_NODES
    can_spread = design.is_sparse and is_small and design.roles[0].effect_scale in design.learned
    return [
        *target.engine.moves(design),
        *(partial(buffets.step, side=side) for side in sides),
        *[sometimes(1 / 4, spreading.step, "spreading")] * can_spread,
        *_CLOSING,
        *(partial(_on_signs, move) for move in _OF_SIGNS if design.signs is not None),
    ]


def step(key: Array, params: Parameters, target: Target) -> tuple[Parameters, Info]:
    """Leave the posterior invariant."""
    listed, total = moves(params, target), Info()
    keys = jax.random.split(generator.adopted(key), len(listed))
    for move, own_key in zip(listed, keys, strict=True):
        params, info = move(own_key, params, target)
        total = total.merged(info)
    return params, total


def _on_signs(
    move: Move, key: Array, params: Parameters, target: Target
) -> tuple[Parameters, Info]:
    moved, info = move(key, params.parts[SIGN], target.signs)
    return params.with_signs(moved), info
