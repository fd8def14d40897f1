"""Finished runs on disk, each filed under a hash of everything that decides its result."""

import inspect
import json
import os
import warnings
import zipfile
from functools import partial
from importlib.metadata import version
from pathlib import Path
from pickle import PicklingError
from types import CodeType
from typing import Any

import numpy as np
from joblib.hashing import NumpyHasher

from rocs_ppl.data.files import atomic_buffer
from rocs_ppl.studies.holdouts import Split
from rocs_ppl.studies.runs import Outcome, Run


class RunCache:
    """A folder with one NumPy archive a run, and no pickles."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._folder = Path(folder)
        self._folder.mkdir(parents=True, exist_ok=True)
        self._version = version("rocs_ppl")

    def key(self, run: Run, split_hash: str) -> str:
        """Return the name that this run is filed under."""
        parts = _identity(run.method), _identity(run.record), dict(run.options)
        try:
            return _hash((self._version, split_hash, *parts))
        except PicklingError as error:
            raise TypeError(
                f"With a cache, {type(run.method).__name__} and `record` must be picklable: define "
                "classes at the top level of a module or notebook, and store no lambda in them."
            ) from error

    def load(self, key: str) -> Outcome | None:
        """Return the run's outcome, if it has finished before."""
        try:
            with (self._folder / f"{key}.npz").open("rb") as file, np.load(file) as saved:
                arrays = dict(saved)
                return Outcome(**json.loads(arrays.pop("details").item()), **arrays)
        except OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile:  # absent or damaged
            return None

    def save(self, key: str, outcome: Outcome) -> None:
        """File an outcome, whole or not at all. A full disk is no reason to end the study."""
        arrays: Any = {k: x for k, x in vars(outcome).items() if isinstance(x, np.ndarray)}
        details = {name: value for name, value in vars(outcome).items() if name not in arrays}
        try:
            with atomic_buffer(self._folder / f"{key}.npz") as file:
                np.savez(file, details=json.dumps(details), **arrays)
        except OSError as error:
            message = f"Cannot keep finished runs in {self._folder}: {error.strerror or error}."
            warnings.warn(f"{message} The study goes on.", stacklevel=3)


class _Hasher(NumpyHasher):
    """joblib sorts a set's members but not a frozenset's, whose order varies by process."""

    def save(self, thing: Any) -> None:
        is_frozen = type(thing) is frozenset
        super().save((frozenset, sorted(map(_hash, thing))) if is_frozen else thing)


def _hash(thing: Any) -> str:
    return _Hasher().hash(thing)


def hash_split(split: Split) -> str:
    """Return a hash of all that a method can learn from a split."""
    train = split.train
    names = repr((train.rows.names, train.columns.names))
    arrays = train.links, train.unknown, train.similarities, split.rows, split.columns
    return _hash((train.kind, names, arrays, train.covariates, train.values, train.outcome))


def _identity(thing: Any) -> Any:
    """Return a method's or function's settings, and the user's code behind it.

    A class redefined in a notebook keeps its name, and must not inherit the old one's results.
    """
    if isinstance(thing, partial):
        return _identity(thing.func), thing.args, thing.keywords
    if inspect.isfunction(thing):
        captured = [cell.cell_contents for cell in thing.__closure__ or ()]
        return captured, _user_code(thing)
    wrapped = [part for part in getattr(thing, "__dict__", {}).values() if hasattr(part, "fit")]
    return thing, [_user_code(type(part)) for part in (thing, *wrapped)]


def _user_code(start: Any) -> list[Any]:
    """Return the code of a class or function, and of those in its module that it names."""
    reached, code = [start], []
    found: list[Any]
    for item in reached:
        if inspect.isclass(item):
            found = [function for _, function in inspect.getmembers(item, inspect.isfunction)]
        else:
            instructions, names = _instructions(item.__code__)
            code.append((instructions, names, item.__defaults__))
            found = [
                named
                for named in map(item.__globals__.get, names)
                if inspect.isfunction(named) or inspect.isclass(named)
                if named.__module__ == item.__module__
            ]
        # The library's own code is covered by its version.
        reached += [
            new
            for new in found
            if new not in reached and not str(new.__module__).startswith("rocs_ppl.")
        ]
    return code


def _instructions(code: CodeType) -> tuple[Any, tuple[str, ...]]:
    """Return what the code does and the names it uses, without file names or line numbers."""
    constants, names = [], code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            constant, inner_names = _instructions(constant)
            names += inner_names
        constants.append(constant)
    return (code.co_code, constants), names
