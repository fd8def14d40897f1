"""One run: a method fitted to a training network and asked about the hidden pairs."""

import copy
import inspect
import json
import time
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from rocs_ppl.data.network import Network


class Method(Protocol):
    """Anything with ``fit(network)`` that returns an object with ``predict(pairs)``."""

    @property
    def fit(self) -> Callable[..., Any]:
        """Fit a network. It may also take ``seed`` and ``progress``."""
        ...


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a finished run leaves behind."""

    scores: np.ndarray
    is_probability: bool
    seconds: float
    records: dict[str, Any]
    means: np.ndarray | None = None
    """If links have values, and the method predicts them."""


@dataclass(frozen=True, eq=False)
class Run:
    """All that a worker receives. The labels of the test pairs stay with the caller."""

    method: Method
    train: Network
    pairs: list[tuple[Hashable, Hashable]]
    options: Mapping[str, Any] = field(default_factory=dict)
    record: Callable[[Any], Mapping[str, Any]] | None = None

    def execute(self) -> Outcome:
        """Fit, predict and check the predictions."""
        # Copies, so that nothing passes between runs: one fold's training is another's test.
        method, train = copy.deepcopy((self.method, self.train))
        start = time.perf_counter()
        fit = method.fit(train, **self.options)
        if fit is None:
            raise TypeError("fit returned None. It must return an object with predict(pairs).")
        scores, has_values = self._ask(fit, "predict"), train.values is not None
        means = (
            self._ask(fit, "predict_value")
            if has_values and hasattr(fit, "predict_value")
            else None
        )
        seconds = time.perf_counter() - start
        records = dict(self.record(fit)) if self.record else {}
        # Through JSON, so that a fresh run gives what a cached one does.
        records = json.loads(json.dumps(records, default=_plain_number))
        return Outcome(scores, getattr(fit, "is_probability", True), seconds, records, means)

    def _ask(self, fit: Any, call: str) -> np.ndarray:
        found = np.asarray(getattr(fit, call)(list(self.pairs)), dtype=float)
        if found.shape != (len(self.pairs),):
            raise ValueError(
                f"{call} returned shape {found.shape} for {len(self.pairs)} pairs. "
                "It must return one number a pair."
            )
        if not np.isfinite(found).all():
            raise ValueError(f"{call} returned NaN or infinite values.")
        return found


def _plain_number(value: Any) -> Any:
    if getattr(value, "ndim", None) != 0:
        raise TypeError(f"record must return numbers, text or lists, not {type(value).__name__}.")
    return value.item()


def options_for(method: Method, seed: int, **extra: Any) -> dict[str, Any]:
    """Return those of ``seed``, ``progress=False`` and ``extra`` that the method's fit names."""
    parameters = inspect.signature(method.fit).parameters
    options = {"seed": seed, "progress": False, **extra}
    return {name: value for name, value in options.items() if name in parameters}


def derive_seed(*keys: int) -> int:
    """Return a seed whose stream is unrelated to that of any key.

    With the hold-out's own seed, a method's first random numbers would be those that chose the
    test pairs.
    """
    return int(np.random.SeedSequence(keys).generate_state(1)[0] >> 1)
