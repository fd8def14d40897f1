"""A leg of a run, of one chain or a batch: a task for any thread or process."""

import os
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np

from rocs_ppl import xla
from rocs_ppl.gibbs import batch, chain, shapes, slots
from rocs_ppl.gibbs.chain import ChainState
from rocs_ppl.gibbs.draws import Draw
from rocs_ppl.gibbs.target import Target

# No chain makes this many sweeps, so growth shares its key with none of them.
_GROWTH_KEY = 2**31 - 1
# An accelerator's time follows the nodes, and a core's the pairs of each of its chains. It is
# clearly ahead from this many chains times nodes for each core.
_LEAST_BATCH = 1500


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

    def limits(self, sweeps: int) -> list[np.ndarray]:
        """What `chain.advance` needs to go on from here to the next draw, or to the stop."""
        num_kept = max(sweeps - self.num_warmup, 0) // self.thinning
        next_kept = self.num_warmup + (num_kept + 1) * self.thinning
        return list(map(_whole, (self.num_warmup, min(self.stop, next_kept), next_kept)))


def num_cores() -> int:
    return os.process_cpu_count() or 1


def layout(target: Target, num_chains: int) -> tuple[list[Any], int]:
    """The devices for a run, and how many chains make one leg."""
    found, can_batch = jax.local_devices(), target.engine.has_batch_form and num_chains > 1
    if jax.config.values["jax_default_device"] is not None:
        found = [xla.default_device()]
    elif not can_batch or num_chains * target.engine.num_partners < _LEAST_BATCH * num_cores():
        platforms = jax.config.values["jax_platforms"]
        found = jax.local_devices(backend="cpu" if not platforms or "cpu" in platforms else None)
    return (found[:1], num_chains) if can_batch and found[0].platform != "cpu" else (found, 1)


def run(
    place: Place, keys: list[np.ndarray], states: list[ChainState], course: Course
) -> tuple[list[ChainState], list[list[Draw]], float]:
    """Give the new states, the draws kept on the way, and the seconds spent waiting to compile."""
    device, waited = place.device or layout(place.target, 1)[0][0], 0.0
    states = [_padded(state, place.target) for state in states]
    draws: list[list[Draw]] = [[] for _ in states]
    with jax.enable_x64(course.x64), jax.default_device(device):
        target, programs = jax.device_put(place.target, device), {}
        while behind := [i for i, state in enumerate(states) if int(state.sweeps) < course.stop]:
            if place.abandoned and place.abandoned.is_set():
                break
            began = time.perf_counter()
            for i in behind:
                if bool(states[i].filled) and target.design.max_clusters is None:
                    states[i] = _grown(keys[i], states[i], target)
                if slots.is_crowded(params := jax.tree.map(np.asarray, states[i].params)):
                    states[i] = states[i]._replace(params=slots.widened(params))
            room = min(_room(states[i]) for i in behind)
            group = [i for i in behind if _room(states[i]) == room]
            if room not in programs:
                programs[room] = _program(states[group[0]], target, len(states))
            waited += time.perf_counter() - began
            tasks = [(keys[i], states[i], *course.limits(int(states[i].sweeps))) for i in group]
            for i, task, result in zip(group, tasks, programs[room](tasks), strict=True):
                states[i], counts, log_lik = result
                _check_finite(states[i], log_lik)
                if int(states[i].sweeps) == task[-1]:
                    params = _padded(states[i], target, padding=False).params
                    draws[i].append(Draw.of(params, log_lik, counts))
    states = [_padded(state, target, padding=False) for state in states]
    return states if place.device else jax.device_get(states), draws, waited


def prepare(state: ChainState, target: Target, num_chains: int) -> Any:
    """Start to compile what a leg from this state will need."""
    devices, width = layout(target, num_chains)
    with jax.default_device(devices[0]):
        return start_compiling(_padded(state, target), target, width)


def _room(state: ChainState) -> tuple[int, int]:
    return len(state.params.weights), state.params.sides[0].memberships.shape[1]


def _padded(state: ChainState, target: Target, padding: bool = True) -> ChainState:
    return state._replace(params=shapes.with_nodes(state.params, target.engine, padding))


def start_compiling(state: ChainState, target: Target, width: int = 1) -> Any:
    """A future for the compiled `chain.advance`, of a batch if ``width`` is more than one chain."""
    task = np.zeros(2, np.uint32), state, *[_whole(0)] * 3
    if width == 1:
        return xla.start_compiling(chain.advance, (), (target, *task), xla.FUSION)
    arguments = target, batch.stacked([task], width)
    return xla.start_compiling(batch.mapped, (chain.advance,), arguments, ())


def _program(state: ChainState, target: Target, width: int) -> Callable[[list[Any]], list[Any]]:
    """From up to ``width`` tasks of `chain.advance` to their results."""
    advance = start_compiling(state, target, width).result()
    if width == 1:
        return lambda tasks: [advance(target, *tasks[0])]
    return lambda tasks: batch.unstacked(advance(target, batch.stacked(tasks, width)), len(tasks))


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
