"""A network's evidence with the combination that was learned on it."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from rocs_ppl.data.network import Network
from rocs_ppl.stacking.evidence import Evidence
from rocs_ppl.stacking.folds import Examples, Fold, link_folds, node_folds
from rocs_ppl.stacking.graph import Graph
from rocs_ppl.stacking.learner import Learner
from rocs_ppl.stacking.likeness import Resemblance
from rocs_ppl.stacking.threads import on_one_thread

LEAST_LINKS = 10
_PAIRS_AT_ONCE = 1 << 14
_TYPICAL_PAIRS, _STAIRS = 1000, 12


class Stack:
    """Scores a pair by the log-odds that it would show a link, if its state were unknown.

    ``learners[False]`` serves pairs of well-known nodes, and ``learners[True]`` those with a new
    node. One that is lacking is trained when it is first needed.
    """

    def __init__(
        self, network: Network, seed: int, learners: dict[bool, Learner] | None = None
    ) -> None:
        self.graph, self.seed = Graph.of(network), seed
        self.learners = {} if learners is None else learners
        if network.num_edges < LEAST_LINKS:
            raise ValueError(
                f"To learn from hidden links a network needs at least {LEAST_LINKS}, and this one "
                f"has {network.num_edges}. ROCS fits a network of any size."
            )
        if not self.graph.num_absent:
            raise ValueError(
                "Every pair is linked or unknown, so none shows what a non-link is like. Leave "
                "untested pairs absent, and say what share of the links is undiscovered."
            )

    @cached_property
    def resemblances(self) -> list[Resemblance | None]:
        return [x if x is None else Resemblance.of(x) for x in self.graph.network.similarities]

    @cached_property
    @on_one_thread()
    def evidence(self) -> Evidence:
        return Evidence(self.graph, self.resemblances)

    def rehearsals(self, for_new: bool) -> Iterator[tuple[Fold, Examples]]:
        """Yield each fold of the network with its examples."""
        rng = np.random.default_rng([self.seed, for_new])
        for fold in (node_folds if for_new else link_folds)(self.graph, rng):
            with on_one_thread():
                evidence = Evidence(fold.graph, self.resemblances, int(rng.integers(2**31)))
                examples = fold.examples(self.graph, evidence, rng)
            del evidence  # before the next one is built
            yield fold, examples

    @on_one_thread()
    def learn(self, parts: Iterable[Examples]) -> Learner:
        examples = Examples(*map(np.concatenate, zip(*parts, strict=True)))
        distinct = np.unique(self.graph.keys(examples.rows, examples.columns)[examples.labels])
        rng = np.random.default_rng([self.seed, 2])
        return Learner.fit(examples, len(distinct), rng)

    def learner(self, for_new: bool) -> Learner:
        if for_new not in self.learners:
            self.learners[for_new] = self.learn(part for _, part in self.rehearsals(for_new))
        return self.learners[for_new]

    @on_one_thread()
    def log_odds(
        self, rows: np.ndarray, columns: np.ndarray, evidence: Evidence | None = None
    ) -> np.ndarray:
        """Score pairs, by the network's own evidence or by that of a network much like it."""
        evidence, result = evidence or self.evidence, np.empty(len(rows))
        is_new = evidence.graph.has_new_end(rows, columns)
        for for_new in False, True:
            pairs = np.flatnonzero(is_new == for_new)
            for start in range(0, len(pairs), _PAIRS_AT_ONCE):
                block = pairs[start : start + _PAIRS_AT_ONCE]
                table = evidence.table(rows[block], columns[block])
                result[block] = self._of_table(table, for_new)
        return result

    @on_one_thread()
    def contributions(self, row: int, column: int, evidence: Evidence) -> tuple[float, pd.Series]:
        """The log-odds of a typical pair, and what each kind of evidence adds to them for this one.

        The kinds take turns to move a little from the typical values to the pair's own, and each
        is credited with the changes that its moves make.
        """
        pair = np.array([row]), np.array([column])
        for_new = bool(evidence.graph.has_new_end(*pair)[0])
        learner, (codes, names) = self.learner(for_new), pd.factorize(np.array(evidence.kinds))
        forth = np.arange(len(names))
        turns = np.tile([*forth, *forth[::-1]], _STAIRS // 2)
        progress = np.cumsum(np.append(-1, turns)[:, None] == codes, axis=0) / _STAIRS
        table = learner.nets.between(self._typical, evidence.table(*pair)[0], progress)
        path = self._of_table(table, for_new)
        return path[0], pd.Series(np.bincount(turns, np.diff(path)), names)

    def _of_table(self, table: np.ndarray, for_new: bool) -> np.ndarray:
        return self.learner(for_new).log_odds(table) + self.evidence.offsets(table)

    @cached_property
    def _typical(self) -> np.ndarray:
        rng = np.random.default_rng(self.seed)
        rows, columns = rng.integers(self.graph.network.shape, size=(_TYPICAL_PAIRS, 2)).T
        return np.median(self.evidence.table(rows, columns), axis=0)
