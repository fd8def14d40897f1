"""Run several chains side by side, on this machine's cores or on an executor."""

import itertools
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any

import jax
import numpy as np

from rocs_ppl.gibbs import leg
from rocs_ppl.gibbs.chain import ChainState
from rocs_ppl.gibbs.draws import Draw
from rocs_ppl.gibbs.target import Target

# Nothing can interrupt compiled code, so chains return to Python about this often.
ROUND_SECONDS = 0.4
# An executor's workers are sent the network anew in every round.
_REMOTE_ROUND_SECONDS = 3.0
# Every call allocates its arrays anew, which on a large network costs a quarter of a sweep. So
# rounds grow to this many sweeps, once that is no more than a tenth of the run so far.
_LEAST_STRIDE = 4


@dataclass
class Run:
    """Everything needed to go on as if the chains had never paused. Its chains are in step."""

    seed: int
    num_warmup: int
    thinning: int
    states: list[ChainState]
    draws: list[list[Draw]] = field(default_factory=list)
    first_chain: int = 0
    """The number of the first of these chains, which with the seed decides its randomness."""
    sweep_seconds: float = 0.0
    """How long all chains together took over a sweep in the last round, without compilation."""

    @property
    def sweeps(self) -> int:
        """How many sweeps every chain has made."""
        return int(self.states[0].sweeps)

    @property
    def num_samples(self) -> int:
        """How many draws every chain has kept."""
        return len(self.draws[0])

    def thin(self) -> None:
        """Drop every other draw, as if the thinning had been twice as wide from the start."""
        self.update(thinning=2 * self.thinning, draws=[chain[1::2] for chain in self.draws])

    def lengthen_warm_up(self, num_warmup: int) -> None:
        """Drop the draws that lie within this many sweeps of the start."""
        count = max(num_warmup - self.num_warmup, 0) // self.thinning
        draws = [chain[count:] for chain in self.draws]
        self.update(num_warmup=self.num_warmup + count * self.thinning, draws=draws)

    def absorb(self, others: Run) -> None:
        """Take in further chains, which have caught up."""
        self.update(states=self.states + others.states, draws=self.draws + others.draws)

    def update(self, **fields: Any) -> None:
        """Set several fields in one step, which Ctrl-C cannot split."""
        vars(self).update(fields)


def rounds(
    run: Run, target: Target, stop: int, executor: Executor | None = None, is_timed: bool = False
) -> Iterator[None]:
    """Advance ``run`` in place to ``stop`` sweeps a chain, yielding between short rounds.

    A round is recorded whole or not at all, and an interrupted one is not waited for. A run
    that ``is_timed`` keeps its rounds short at any cost, so as to stop in time.
    """
    abandoned, futures = threading.Event(), []
    pool = executor or ThreadPoolExecutor(min(len(run.states), leg.num_cores()))
    places, width = [leg.Place(jax.device_get(target))], 1
    if executor is None:
        devices, width = leg.layout(target, len(run.states))
        places = [leg.Place(jax.device_put(target, x), x, abandoned) for x in devices]
    batches = [slice(first, first + width) for first in range(0, len(run.states), width)]
    seconds, stride = _REMOTE_ROUND_SECONDS if executor else ROUND_SECONDS, 1
    x64, flatten = jax.config.read("jax_enable_x64"), itertools.chain.from_iterable
    keys = [_key(run, chain) for chain, _ in enumerate(run.states, run.first_chain)]
    try:
        while run.sweeps < stop:
            goal, began = min(stop, run.sweeps + stride), time.perf_counter()
            course = leg.Course(int(run.num_warmup), int(run.thinning), goal, x64)
            futures = [
                pool.submit(leg.run, place, keys[chains], run.states[chains], course)
                for place, chains in zip(itertools.cycle(places), batches)
            ]
            states, draws, waits = zip(*map(result_of, futures), strict=True)
            elapsed = max(time.perf_counter() - began - max(waits), 1e-6)
            run.update(
                states=list(flatten(states)),
                draws=[old + new for old, new in zip(run.draws, flatten(draws), strict=True)],
                sweep_seconds=elapsed / (goal - run.sweeps),
            )
            least = 1 if is_timed else np.clip(run.sweeps // 10, 1, _LEAST_STRIDE)
            stride = max(int(least), round(min(4 * stride, seconds / run.sweep_seconds)))
            yield
    finally:
        abandoned.set()
        for future in futures:
            future.cancel()
        if executor is None:
            pool.shutdown(wait=False)


def _key(run: Run, chain: int) -> np.ndarray:
    return np.random.SeedSequence([run.seed, chain]).generate_state(2)


def result_of(future: Future[Any]) -> Any:
    """Wait in short spells: one long wait can sleep through Ctrl-C."""
    while not future.done():
        wait([future], timeout=0.1)
    return future.result()
