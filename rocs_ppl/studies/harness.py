"""Runs every method on every split, here or on an executor, and tabulates the results."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocs_ppl.arguments import check_count
from rocs_ppl.data.network import Network, as_network
from rocs_ppl.progress import progress_bar
from rocs_ppl.studies.cache import RunCache, hash_split
from rocs_ppl.studies.holdouts import GivenPairs, Holdout, RandomPairs, Split
from rocs_ppl.studies.metrics import METRICS, PROBABILITY_METRICS, VALUE_METRICS, value_metric
from rocs_ppl.studies.runs import Method, Outcome, Run, derive_seed, options_for
from rocs_ppl.studies.study import Study
from rocs_ppl.studies.workers import run_all


class FailedRunWarning(UserWarning):
    """A method raised an error on some split. The other runs are unaffected."""


@dataclass(eq=False)
class _Task:
    """A run with what stays on the caller's side: its place in the table and the hidden labels."""

    place: dict[str, Any]
    split: Split
    run: Run
    key: str = ""
    result: Outcome | Exception | None = None


def evaluate(
    network: Any,
    methods: Mapping[str, Method] | Iterable[Method] | Method,
    holdout: Holdout | None = None,
    *,
    repeats: int = 3,
    seed: int = 0,
    k: int | None = None,
    fit_options: Mapping[str, Any] | None = None,
    record: Callable[[Any], Mapping[str, Any]] | None = None,
    cache: str | os.PathLike[str] | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> Study:
    """Compare link predictors on the same held-out pairs.

    Parameters
    ----------
    network : Network, graph or matrix
        The whole network. Methods see only copies that lack the test links.
    methods : dict from name to method, or list of methods
        Objects whose ``fit(network)`` returns something with ``predict(pairs)``. A ``fit`` that
        names ``seed`` gets one for each split, and one that names ``progress`` gets False.
    holdout : Holdout, optional
        One of ``rp.holdouts``. By default, a tenth of the pairs at random.
    repeats, seed : int
        The hold-out is drawn with the seeds ``seed``, ``seed + 1``, ..., ``repeats`` in all.
    k : int, optional
        For ``precision_at_k`` and ``hits_at_k``. By default, the number of test links and 10.
    fit_options : mapping, optional
        More keywords, such as ``num_warmup``, for each ``fit`` that names them.
    record : callable, optional
        Takes a fit and returns a dict of numbers, text or lists, which become more columns.
    cache : path, optional
        A folder that keeps each finished run, so that a repeated or longer study resumes.
    executor : concurrent.futures.Executor, optional
        Where the runs happen, such as a Dask client's ``get_executor()``. By default, here.
    progress : bool
        Whether to show a progress bar.

    Returns
    -------
    Study
        A DataFrame with a row a run, and the methods ``summary``, ``table`` and ``differences``.
        If links have values, ``rank_correlation`` or ``sign_auc`` scores ``predict_value``.
        A run that raised has its message in ``failure`` and no metrics, and causes a warning.
    """
    named, fit_options = _name_methods(methods), dict(fit_options or {})
    holdout = RandomPairs() if holdout is None else holdout
    _check_methods(named, fit_options)
    _check_settings(holdout, repeats, seed, k, executor)
    store = None if cache is None else RunCache(cache)
    tasks, network = [], as_network(network)
    for repeat, fold, split in _splits(network, holdout, repeats, seed):
        pairs, split_hash = split.pairs, hash_split(split) if store else ""
        for name, method in named.items():
            options = options_for(method, derive_seed(seed + repeat, fold), **fit_options)
            run = Run(method, split.train, pairs, options, record)
            task = _Task({"method": name, "repeat": repeat, "fold": fold}, split, run)
            if store:
                task.key = store.key(run, split_hash)
                task.result = store.load(task.key)
            tasks.append(task)

    waiting = [task for task in tasks if task.result is None]
    finished = run_all([task.run for task in waiting], executor)
    bar = progress_bar(progress and waiting, total=len(waiting), unit="run")
    with closing(finished), bar:
        for index, result in finished:
            waiting[index].result = result
            if store and isinstance(result, Outcome):
                store.save(waiting[index].key, result)
            bar.update()
    return _tabulate(tasks, network, k)


def _name_methods(methods: Any) -> dict[str, Method]:
    if isinstance(methods, Mapping):
        return dict(methods)
    is_many = isinstance(methods, Iterable) and not isinstance(methods, str)
    listed = list(methods) if is_many else [methods]
    names = [type(method).__name__ for method in listed]
    names = [
        repr(m) if names.count(name) > 1 else name for name, m in zip(names, listed, strict=True)
    ]
    if len(set(names)) < len(names):
        raise ValueError("Two methods have the same name. Give a dict from name to method.")
    return dict(zip(names, listed, strict=True))


def _check_methods(methods: dict[str, Method], fit_options: dict[str, Any]) -> None:
    if not methods:
        raise ValueError("A study needs at least one method.")
    for name, method in methods.items():
        if isinstance(method, type):
            raise TypeError(f"Give an instance such as {method.__name__}(), not the class.")
        if not callable(getattr(method, "fit", None)):
            raise TypeError(f"Method {name!r} is {method!r}, which has no fit(network).")
    if "seed" in fit_options:
        raise ValueError("Give the seed to evaluate, which derives one for each split.")
    taken = (options_for(method, 0, **fit_options) for method in methods.values())
    if unused := set(fit_options).difference(*taken):
        raise ValueError(f"No method's fit takes the options {sorted(unused)}.")


def _check_settings(holdout: Any, repeats: int, seed: int, k: int | None, executor: Any) -> None:
    if isinstance(holdout, type) or not hasattr(holdout, "splits"):
        raise TypeError(
            f"holdout must be one of rp.holdouts, such as RandomPairs(0.2), not {holdout!r}."
        )
    for name, value, least in (("repeats", repeats, 1), ("seed", seed, 0), ("k", k, 1)):
        if value is not None:
            check_count(name, value, least)
    if executor is not None and not isinstance(executor, Executor):
        raise TypeError(
            "executor must be a concurrent.futures.Executor. For Dask, give client.get_executor()."
        )


def _splits(
    network: Network, holdout: Holdout, repeats: int, seed: int
) -> Iterator[tuple[int, int, Split]]:
    """Yield each repeat's folds. Given pairs are used once: repeats would pose as new splits."""
    for repeat in range(1 if isinstance(holdout, GivenPairs) else repeats):
        for fold, split in enumerate(holdout.splits(network, seed + repeat)):
            yield repeat, fold, split


def _tabulate(tasks: list[_Task], network: Network, k: int | None) -> Study:
    rows = []
    for task in tasks:
        labels, result = task.split.labels, task.result
        if isinstance(result, Outcome):
            scores = task.split.score(result.scores, k, result.is_probability)
            row, failure = {**scores, "seconds": result.seconds}, ""
            row |= {name: value for name, value in result.records.items() if name not in row}
        else:
            row = dict.fromkeys((*METRICS, "seconds"), np.nan)
            failure = f"{type(result).__name__}: {result}"
        if name := VALUE_METRICS.get(network.outcome):
            values = network.values_at(task.split.rows, task.split.columns)
            row[name] = value_metric(network.outcome, values, getattr(result, "means", None))
        sizes = {
            "test_pairs": len(labels),
            "test_links": int(labels.sum()),
            "train_links": task.split.train.num_edges,
        }
        rows.append(task.place | sizes | row | {"failure": failure})
    study = Study(rows)
    failed = study["failure"] != ""
    # Scores that leave [0, 1] on one split were never probabilities on the others.
    only_rank = study["method"].isin(study.loc[study["brier"].isna() & ~failed, "method"])
    study.loc[only_rank, list(PROBABILITY_METRICS)] = np.nan
    for name, failures in study[failed].groupby("method", sort=False)["failure"]:
        message = f"{len(failures)} of the runs of {name} failed. {failures.iloc[0]}"
        warnings.warn(message, FailedRunWarning, stacklevel=3)
    return study
