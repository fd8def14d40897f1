"""Running a study's runs on an executor, so that a dead worker costs only its own run."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, as_completed, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import Any

from rocs_ppl.studies.runs import Outcome, Run

Finished = Generator[tuple[int, Outcome | Exception]]

_DIED = "The process died during this run, as when it is killed for taking too much memory."


def run_all(runs: Sequence[Run], executor: Executor | None) -> Finished:
    """Yield each run's position with its outcome or its error, as they finish."""
    if executor is None:
        yield from ((index, _attempt(run.execute)) for index, run in enumerate(runs))
        return
    futures, left = {}, dict(enumerate(runs))
    try:
        with suppress(BrokenProcessPool):
            for index, run in left.items():
                futures[executor.submit(Run.execute, run)] = index
        for future in as_completed(futures):
            if not isinstance(result := _attempt(future.result), BrokenProcessPool):
                del left[futures[future]]
                yield futures[future], result
    finally:
        # After an interrupt, the executor should not work through the rest of the study.
        for future in futures:
            future.cancel()
    yield from _run_apart(left, executor)


def _run_apart(runs: dict[int, Run], broken: Executor) -> Finished:
    """Finish what a broken pool left, on as many pools of one process each.

    A pool fails all its runs when one process dies, and does not say whose run that was.
    """
    # Unlike the standard pool, loky's can send the classes that a notebook defines.
    from joblib.externals.loky import ProcessPoolExecutor

    def new_pool() -> Any:
        setup = getattr(broken, "_initializer", None), getattr(broken, "_initargs", ())
        return ProcessPoolExecutor(1, initializer=setup[0], initargs=setup[1])

    waiting = deque(runs)
    idle = [new_pool() for _ in range(min(getattr(broken, "_max_workers", 1), len(runs)))]
    busy: dict[Future[Outcome], tuple[int, Any]] = {}
    try:
        while waiting or busy:
            while waiting and idle:
                index, pool = waiting.popleft(), idle.pop()
                busy[pool.submit(Run.execute, runs[index])] = index, pool
            for future in wait(busy, return_when=FIRST_COMPLETED).done:
                (index, pool), result = busy.pop(future), _attempt(future.result)
                if isinstance(result, BrokenProcessPool):
                    pool.shutdown()
                    pool, result = new_pool(), BrokenProcessPool(_DIED)
                idle.append(pool)
                yield index, result
    finally:
        for pool in idle + [pool for _, pool in busy.values()]:
            pool.shutdown(kill_workers=True)


def _attempt(get_outcome: Callable[[], Outcome]) -> Outcome | Exception:
    try:
        return get_outcome()
    except Exception as error:
        # The traceback would keep the failed fit's memory alive.
        return error.with_traceback(None)
