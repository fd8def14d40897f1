"""A leg of one chain's run: a task that any thread or process can do with the same result."""

import threading
import time
from typing import Any, NamedTuple

import jax
import numpy as np

from rocs_ppl import xla
from rocs_ppl.gibbs import chain, shapes, slots
from rocs_ppl.gibbs.chain import ChainState
from rocs_ppl.gibbs.draws import Draw
from rocs_ppl.gibbs.target import Target

# No chain makes this many sweeps, so growth shares its key with none of them.
_GROWTH_KEY = 2**31 - 1


class Place(NamedTuple):
    """Where a leg runs. In another process, only the target is known."""

    target: Target
    device: Any = None
    abandoned: threading.Event | None = None


class Course(NamedTuple):
    num_warmup: int
    thinning: int
    stop: int
    """How many sweeps the chain has made at the end of the leg."""
    x64: bool


def devices() -> list[Any]:
    """The device that the user chose with `jax.default_device`, or else all that suit a chain."""
    if jax.config.values["jax_default_device"] is not None:
        return [xla.default_device()]
    # A scan over nodes is a long series of tiny steps, which does not suit an accelerator.
    platforms = jax.config.values["jax_platforms"]
    return jax.local_devices(backend="cpu" if not platforms or "cpu" in platforms else None)


def run(
    place: Place, key: np.ndarray, state: ChainState, course: Course
) -> tuple[ChainState, list[Draw], float]:
    """Give the new state, the draws kept on the way, and the seconds spent waiting to compile."""
    device, draws, waited = place.device or devices()[0], [], 0.0
    state = _padded(state, place.target)
    with jax.enable_x64(course.x64), jax.default_device(device):
        target, sweep = jax.device_put(place.target, device), None
        while (sweeps := int(state.sweeps)) < course.stop:
            if place.abandoned and place.abandoned.is_set():
                break
            began = time.perf_counter()
            if bool(state.filled) and target.design.max_clusters is None:
                state, sweep = _grown(key, state, target), None
            sweep = sweep or start_compiling(state, target).result()
            waited += time.perf_counter() - began
            num_kept = max(sweeps - course.num_warmup, 0) // course.thinning
            next_kept = course.num_warmup + (num_kept + 1) * course.thinning
            limits = map(_whole, (course.num_warmup, min(course.stop, next_kept), next_kept))
            state, counts, log_lik = sweep(key, state, target, *limits)
            _check_finite(state, log_lik)
            if int(state.sweeps) == next_kept:
                draws.append(Draw.of(_padded(state, target, padding=False).params, log_lik, counts))
    state = _padded(state, target, padding=False)
    return state if place.device else jax.device_get(state), draws, waited


def prepare(state: ChainState, target: Target) -> None:
    """Start to compile what a leg from this state will need."""
    with jax.default_device(devices()[0]):
        start_compiling(_padded(state, target), target)


def _padded(state: ChainState, target: Target, padding: bool = True) -> ChainState:
    return state._replace(params=shapes.with_nodes(state.params, target.engine, padding))


def start_compiling(state: ChainState, target: Target) -> Any:
    """A future for the compiled `chain.advance`."""
    arguments = np.zeros(2, np.uint32), state, target, *[_whole(0)] * 3
    return xla.start_compiling(chain.advance, (), arguments, xla.FUSION)


def _grown(key: np.ndarray, state: ChainState, target: Target) -> ChainState:
    capacity = slots.capacity_for(len(state.params.weights) + 1)
    arguments = jax.random.fold_in(key, _GROWTH_KEY - capacity), state.params
    grow = xla.start_compiling(slots.grow, (target.design, capacity), arguments, ()).result()
    return state._replace(params=grow(*arguments), filled=np.False_)  # type: ignore[arg-type]


def _check_finite(state: ChainState, log_lik: Any) -> None:
    values = {"log-likelihood": log_lik} | state.params.all_scalars
    for prefix, part in state.params.parts.items():
        values[f"{prefix}weights"] = part.weights
        values |= {f"{prefix}degree effects {role}": x for role, x in enumerate(part.effects)}
    if broken := [name for name, x in values.items() if not np.isfinite(np.asarray(x)).all()]:
        raise FloatingPointError(
            f"After {int(state.sweeps):,} sweeps a chain's {', '.join(broken)} stopped being "
            "finite, so there is no result. A prior or a fixed value that is extreme for this "
            "network can cause it."
        )


def _whole(count: int) -> np.ndarray:
    return np.asarray(count, jax.dtypes.canonicalize_dtype(int))
