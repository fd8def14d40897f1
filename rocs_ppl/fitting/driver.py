"""Drive a run of chains to a fit, stage by stage, and show its progress."""

import os
import warnings
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from joblib.externals.loky import get_reusable_executor

from rocs_ppl.data.interrupts import interrupts_deferred, sigterm_as_interrupt
from rocs_ppl.data.network import Network
from rocs_ppl.exceptions import ConvergenceWarning
from rocs_ppl.fitting import effort
from rocs_ppl.fitting.checkpoint import Checkpoint, to_fit
from rocs_ppl.fitting.deadline import Deadline
from rocs_ppl.fitting.effort import Stage
from rocs_ppl.fitting.plans import memory
from rocs_ppl.fitting.plans.plan import Plan
from rocs_ppl.fitting.starts import Starts
from rocs_ppl.gibbs import leg
from rocs_ppl.gibbs.runner import Run, rounds
from rocs_ppl.posterior.fit import Fit
from rocs_ppl.posterior.record import Ending, Record
from rocs_ppl.posterior.summary import LEAST_DRAWS
from rocs_ppl.posterior.wording import TOO_SHORT
from rocs_ppl.progress import progress_bar

# As chains lengthen, draws are thinned to stay within these, over all chains.
_MOST_DRAWS = 2000
_MOST_DRAW_BYTES = 500_000_000
_MOST_EARLY_STARTS = 24


@dataclass(frozen=True)
class Controls:
    """The options of `ROCS.fit` that leave the draws as they are, or only cut them short."""

    progress: bool = True
    max_seconds: float | None = None
    checkpoint: str | os.PathLike[str] | None = None
    executor: Executor | None = None

    def __post_init__(self) -> None:
        check_limit("max_seconds", self.max_seconds, 0)
        if self.executor is not None and not isinstance(self.executor, Executor):
            raise TypeError(
                "executor must be a concurrent.futures.Executor. For Dask, give "
                "client.get_executor()."
            )


def check_limit(name: str, value: Any, least: float) -> None:
    if value is not None and not (isinstance(value, Real) and least < float(value) < np.inf):
        raise ValueError(f"{name} must be a finite number above {least}, got {value!r}.")


def sample(
    network: Network, plan: Plan, record: Record, controls: Controls, run: Run | None = None
) -> Fit:
    """Do what ``record`` plans: from ``run``, from the checkpoint, or else from fresh starts."""
    counts = record.planned["num_chains"], record.planned["num_samples"]
    capacity, diagonal = plan.starter.capacity, plan.target.design.diagonal
    rows = plan.starter.width or capacity, any(plan.target.smoothed)
    memory.check_chains(network, capacity, diagonal, *counts, *rows)
    checkpoint = Checkpoint(controls.checkpoint)
    if resumed := checkpoint.resume(network, plan, record):
        run, record = resumed
    controls = replace(controls, executor=_safe_for_jax(controls.executor))
    sampling = _Sampling(network, plan, record, controls, checkpoint, run)
    checkpoint.begin(lambda: sampling.fit("running"))
    with sampling.bar, closing(sampling.starts), sigterm_as_interrupt():
        try:
            ending = sampling.finish()
        except KeyboardInterrupt:
            ending = "interrupted"
    if ending == "target missed":
        warnings.warn(
            f"Stopped after {sampling.run.sweeps:,} sweeps without reaching target_rhat="
            f"{record.target_rhat:g}. Print the fit to see what can be trusted; "
            "model.extend(fit) goes on.",
            ConvergenceWarning,
            stacklevel=3,
        )
    fit = sampling.fit(ending)
    if fit.record.ran_too_short and controls.checkpoint is None:  # with one, it is one slice
        warnings.warn(TOO_SHORT, ConvergenceWarning, stacklevel=3)
    with interrupts_deferred():
        checkpoint.save(fit)
    return fit


class _Sampling:
    def __init__(
        self,
        network: Network,
        plan: Plan,
        record: Record,
        controls: Controls,
        checkpoint: Checkpoint,
        run: Run | None,
    ) -> None:
        self.network, self.record, self.controls = network, record, controls
        self.checkpoint, self.deadline = checkpoint, Deadline(controls.max_seconds)
        self.target, planned = plan.target.padded(), record.planned
        self.stage = Stage(*record.stage or (planned["num_chains"], 1))
        self.length = planned["num_samples"] * planned["thinning"]
        """The sweeps after warm-up that give the planned draws."""
        self.starts = Starts(plan.starter, record.seed)
        self.run = run or self._started(
            0, self.stage.num_chains, planned["num_warmup"], planned["thinning"]
        )
        if record.adds_chains:  # compiling leaves a core idle
            affordable = record.budget // (planned["num_warmup"] + self.length)
            self.starts.prepare(range(len(self.run.states), min(affordable, _MOST_EARLY_STARTS)))
        done = self.run.sweeps * len(self.run.states)
        self.bar = progress_bar(controls.progress, desc="Compiling", initial=done, unit=" sweeps")

    def finish(self) -> Ending:
        if self.record.target_rhat is not None:
            return self._reach_target()
        run, planned = self.run, self.record.planned
        # A schedule that was cut more than it needed spends the rest on wider spacing.
        while (in_time := self._reach_stage()) and 2 * run.thinning <= planned["thinning"]:
            run.thin()
            self.length *= 2
        in_time &= run.num_warmup >= planned["num_warmup"]
        while in_time and (
            stage := effort.towards_stability(self.stage, self.record, self._so_far)
        ):
            self.stage = stage
            in_time = not self.deadline.has_passed() and self._reach_stage()
        return "finished" if in_time else "out of time"

    def fit(self, ending: Ending) -> Fit:
        record = self.record._replace(ending=ending, stage=list(self.stage))
        return to_fit(self.run, self.network, self.target.design.family.name, record)

    def _so_far(self) -> Fit:
        return self.fit("running")

    def _reach_target(self) -> Ending:
        while True:
            in_time = self._reach_stage()
            if effort.reaches_target(self._so_far()):
                return "finished"
            is_endless = self.controls.max_seconds is None
            is_spent = is_endless and self.stage.longer().effort > effort.MOST_EFFORT
            if is_spent or not in_time or self.deadline.has_passed():
                return "target missed"
            self.stage = self.stage.longer()

    def _reach_stage(self) -> bool:
        """Return whether there was the time."""
        run, goal = self.run, self.stage.num_chains
        while self.stage.effort * self.length > self._most_draws() * run.thinning:
            run.thin()
        if self.record.budget:
            run.lengthen_warm_up(self._after(self.stage.settling))
        while run.sweeps < (stop := self._stop()):
            for _ in self._rounds(run, 0):
                self.checkpoint.save_if_due(self._so_far)
                if self._is_out_of_time():
                    return run.sweeps >= stop and len(run.states) == goal
                if stop != self._stop():
                    break
        while (count := len(run.states)) < goal:
            added = min(effort.CHAINS_AT_ONCE, goal - count)
            more = self._started(count, added, run.num_warmup, run.thinning)
            for _ in self._rounds(more, count):
                pass
            run.absorb(more)
            self.checkpoint.save_if_due(self._so_far)
            if self.deadline.has_passed():
                break
        return len(run.states) == goal

    def _started(self, first: int, count: int, num_warmup: int, thinning: int) -> Run:
        states, seed = [], self.record.seed
        self.starts.prepare(range(first, self.stage.num_chains))
        for chain in range(first, first + count):
            states.append(self.starts.take(chain))
            if chain == 0 and self.controls.executor is None:  # while the others find their starts
                leg.prepare(states[0], self.target, count)
        return Run(seed, num_warmup, thinning, states, [[] for _ in states], first)

    def _rounds(self, run: Run, num_finished: int) -> Iterator[None]:
        stop, bar = self._stop(), self.bar
        bar.total = self.stage.num_chains * stop
        bar.refresh()
        is_timed = self.controls.max_seconds is not None
        for _ in rounds(run, self.target, stop, self.controls.executor, is_timed):
            if self.deadline.compiled_at is None:  # or the estimate of time left would be hours
                bar.unpause()
            bar.set_description(
                "Warm-up" if self.run.sweeps < run.num_warmup else "Sampling", False
            )
            bar.update(num_finished * stop + len(run.states) * run.sweeps - bar.n)
            yield

    def _is_out_of_time(self) -> bool:
        has_passed, controls = self.deadline.has_passed(), self.controls
        if controls.checkpoint is not None:  # it promises the draws of an unbroken run
            return has_passed
        if controls.max_seconds is not None:
            num_samples = self.record.planned["num_samples"]
            self.length = self.deadline.cut_warm_up(self.run, num_samples, self.length)
        return has_passed and self.run.num_samples > 0

    def _stop(self) -> int:
        return self._after(self.stage.effort)

    def _after(self, effort: int) -> int:
        """The sweeps of each chain. A deadline may have cut the planned warm-up."""
        return min(self.run.num_warmup, self.record.planned["num_warmup"]) + effort * self.length

    def _most_draws(self) -> int:
        """For each chain."""
        params, design = self.run.states[0].params, self.target.design
        room = len(params.weights), params.sides[0].memberships.shape[1]
        each = memory.draw_bytes(memory.num_nodes(self.network), *room, design.diagonal)
        affordable = min(_MOST_DRAWS, _MOST_DRAW_BYTES // (len(design.parts) * each))
        planned = self.record.planned["num_samples"]
        return max(planned, 2 * LEAST_DRAWS, affordable // self.stage.num_chains)


def _safe_for_jax(executor: Executor | None) -> Executor | None:
    """JAX hangs in a forked process, so as many fresh ones stand in for a pool that would fork."""
    pool: Any = executor
    if isinstance(executor, ProcessPoolExecutor) and pool._mp_context.get_start_method() == "fork":
        return get_reusable_executor(pool._max_workers)
    return executor
