"""Ways to step towards a fixed point. Each has an `init` and a `step` for the one driver.

``step(system, x, memory, count)`` returns the next state, its memory and each problem's residual.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import jax.numpy as jnp
from jax import Array

from rocs_ppl.propagation.updates import System, anchor_votes, last_class, neighbour_votes, uniform

Update = Callable[[System, Array], Array]
Step = tuple[Array, Any, Array]

_INDEPENDENT = 1e-3
_RISING = 1.02


class Scheme(Protocol):
    """An iteration. If `relative`, its residual is judged against the first one."""

    @property
    def relative(self) -> bool: ...

    def init(self, system: System, x: Array) -> Any: ...

    def step(self, system: System, x: Array, memory: Any, count: Array) -> Step: ...


@dataclass(frozen=True)
class PaperSchedule:
    """Algorithms 1 and 2: steps of length decay^t, until no probability changes much."""

    update: Update
    decay: float
    relative = False

    def init(self, system: System, x: Array) -> None:
        return None

    def step(self, system: System, x: Array, memory: None, count: Array) -> Step:
        change = self.decay**count * (self.update(system, x) - x)
        return x + change, None, jnp.maximum(abs(change), abs(last_class(change))).max(axis=(0, 2))


@dataclass(frozen=True)
class ConjugateGradients:
    """WvRN-MG's fixed point as a symmetric linear system, with 1/s as the preconditioner."""

    relative = True

    def init(self, system: System, x: Array) -> Any:
        residual = jnp.zeros_like(x) + anchor_votes(system.problems)
        return residual, x.astype(jnp.float32), jnp.zeros_like(x[0])

    def step(self, system: System, x: Array, memory: Any, count: Array) -> Step:
        # Directions are float32, which halves the memory that a sweep reads at random. No accuracy
        # is lost, as the state and its residual move by the same rounded direction.
        residual, direction, energy = memory
        product = system.strength * direction - neighbour_votes(system, direction)
        # The first direction is the start itself, so one compiled sweep also finds its residual.
        first = count == 0
        length = _ratio(energy, _total(direction * product))
        x += length * direction
        residual -= jnp.where(first, 1, length) * product
        change = residual * system.inverse
        next_energy = _total(residual * change)
        direction = (change + _ratio(next_energy, energy) * direction).astype(jnp.float32)
        return x, (residual, direction, next_energy), _norm(change)


@dataclass(frozen=True)
class Anderson:
    """Anderson acceleration, for updates that are not linear or not symmetric.

    Each new difference of residuals is made orthogonal to the last two, weighted by strength.
    For a nearly symmetric update two then do the work of a long history, with no system to solve.
    """

    update: Update
    stay_positive: bool
    relative = True

    def init(self, system: System, x: Array) -> Any:
        zeros = jnp.zeros_like(x)
        return (zeros, zeros), [(zeros, zeros)] * 2, jnp.zeros((), int)

    def step(self, system: System, x: Array, memory: Any, count: Array) -> Step:
        (last_residual, last_image), history, restart = memory
        image = self.update(system, x)
        residual = image - x

        def inner(first: Array, second: Array) -> Array:
            return _total(system.strength * first * second).sum(axis=-1, keepdims=True)

        # Old directions go stale as the update's slope changes, which it does less and less.
        fresh = count == restart
        restart = jnp.where(fresh, count + 25 + count // 4, restart)
        raw = residual - last_residual, image - last_image
        direction, move = raw
        removed = jnp.zeros(())
        for old_direction, old_move in history:
            overlap = inner(direction, old_direction)
            direction, move = direction - overlap * old_direction, move - overlap * old_move
            removed = removed + overlap**2
        # If the history already spans the new direction, what remains is noise: keep that alone.
        size = inner(direction, direction)
        spanned = size < _INDEPENDENT * removed
        scale = _ratio(~fresh, jnp.sqrt(size + spanned * removed))
        newest = tuple(
            scale * jnp.where(spanned, *pair) for pair in zip(raw, (direction, move), strict=True)
        )
        kept = ~(fresh | spanned)
        history = [newest, *((kept * direction, kept * move) for direction, move in history)]
        leap = -sum(inner(residual, direction) * move for direction, move in history)
        # A step against the update heads for a fixed point that repels, such as probability 0.
        jump = image + jnp.where(inner(residual, residual + leap) < 0, -leap, leap)
        x = _restrained(jump, x, image) if self.stay_positive else jump
        return x, ((residual, image), history[:2], restart), _norm(residual)


def _restrained(jump: Array, x: Array, image: Array) -> Array:
    """Keep a jump away from probability 0, where IR-MG's update is so slow as to look converged.

    A probability may fall to a tenth of the plain update's, and not at all if that is rising fast.
    """

    def bounded(jump: Array, before: Array, plain: Array) -> Array:
        jump, before, plain = (part + uniform(x) for part in (jump, before, plain))
        return jnp.maximum(jump, jnp.where(plain > _RISING * before, plain, plain / 10))

    kept, last = bounded(jump, x, image), bounded(*map(last_class, (jump, x, image)))
    rescaled = kept / (kept.sum(axis=-1, keepdims=True) + last) - uniform(x)
    return jnp.where(jump == image, jump, rescaled)


def _total(values: Array) -> Array:
    """Sum over nodes. For many columns a matrix product is much faster than a reduction."""
    if values[0].size < 4:
        return values.sum(axis=0)
    ones = jnp.ones(len(values), values.dtype)
    sums = jnp.dot(ones, values.reshape(len(values), -1), precision="highest")
    return sums.reshape(values.shape[1:])


def _norm(x: Array) -> Array:
    return jnp.sqrt(_total(x * x).sum(axis=-1))


def _ratio(numerator: Array, denominator: Array) -> Array:
    return jnp.where(denominator > 0, numerator / denominator, 0)
