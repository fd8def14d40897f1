"""All the evidence that one graph holds about a pair, as a row of numbers."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from rocs_ppl.stacking.graph import Graph, Pairs
from rocs_ppl.stacking.kinds import COVARIATE, STANDING, Measurements
from rocs_ppl.stacking.likeness import Kinship, Likeness, Resemblance
from rocs_ppl.stacking.paths import Paths

_UNIFORM_SHARE = 1 / 3
# A small network draws as many pairs as one with this many links.
_DRAWS_PER_LINK, _LEAST_LINKS = 6, 3000
_LEAST_KNOWN = 0.05


class Evidence:
    """Measures pairs, and draws pairs that the evidence favours with a known chance.

    Attributes
    ----------
    likeness : dict
        By end, 0 or -1, the evidence of its similarity if it has one.
    proposals : list of Proposal
        Each gives one of the first columns of `table`: its chance of drawing the pair, as a
        multiple of a uniform draw's.
    """

    def __init__(
        self, graph: Graph, resemblances: Sequence[Resemblance | None], seed: int = 0
    ) -> None:
        self._num_cells = np.prod(graph.network.shape, dtype=float)
        # Draws of unknown pairs are of no use.
        known = max(1 - len(graph.network.unknown) / graph.num_pairs, _LEAST_KNOWN)
        self._num_draws = _DRAWS_PER_LINK * max(graph.network.num_edges, _LEAST_LINKS) / known
        self.graph, paths = graph, Paths(graph, seed)
        self.likeness = {
            end: Likeness(graph, side, end) for end in (0, -1) if (side := resemblances[end])
        }
        similar: list[Any] = list(self.likeness.values())
        if not graph.offset and (side := resemblances[0]):
            similar.append(Kinship(graph, side, self.likeness[0].places, seed))
        self._parts = [paths, *similar]
        self.proposals = [*paths.proposals(), *(part.proposal() for part in similar)]
        self._totals = [proposal.weights().sum() or np.inf for proposal in self.proposals]

    @cached_property
    def kinds(self) -> list[str]:
        """The kind of evidence in each column of `table`."""
        return [kind for kind, _ in self._measure(np.zeros(1, int), np.zeros(1, int))]

    def table(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """One row for each pair. An undirected pair is measured as `Graph.oriented` has it."""
        if not len(rows):
            return np.zeros((0, len(self.kinds)), np.float32)
        measured = self._measure(*self.graph.oriented(rows, columns))
        return np.stack([values for _, values in measured], axis=1, dtype=np.float32)

    def draw(self, share: float, rng: np.random.Generator) -> Pairs:
        """Pairs to set against this share of the links: some uniform, and most of them hard."""
        count = share * self._num_draws
        uniform = rng.integers(self.graph.network.shape, size=(round(count * _UNIFORM_SHARE), 2))
        each = round(count * (1 - _UNIFORM_SHARE) / len(self.proposals))
        rows, columns = np.hstack([uniform.T, *(x.draw(each, rng) for x in self.proposals)])
        return rows, columns

    def offsets(self, table: np.ndarray) -> np.ndarray:
        """The logarithm of how often, in expectation, ``draw(1)`` gives each pair of a table.

        Adding it turns the log-odds of a link among drawn pairs into those among all pairs.
        """
        hard = table[:, : len(self.proposals)].mean(axis=1, dtype=float)
        ways = 1 + (self.graph.network.kind == "undirected")
        uniform = ways * self._num_draws / self._num_cells
        return np.log(uniform * (_UNIFORM_SHARE + (1 - _UNIFORM_SHARE) * hard))

    def _measure(self, rows: np.ndarray, columns: np.ndarray) -> Measurements:
        graph, network = self.graph, self.graph.network
        for proposal, total in zip(self.proposals, self._totals, strict=True):
            scores = proposal.scores(rows, columns)
            if network.kind == "undirected":
                scores = (scores + proposal.scores(columns, rows)) / 2
            yield proposal.kind, scores * (self._num_cells / total)
        for part in self._parts:
            yield from part.measure(rows, columns)
        for end, nodes in (0, rows), (-1, columns):
            yield STANDING[end], np.where(graph.is_new(end), graph.known[end], 1)[nodes]
        if network.covariates is not None:
            for name, values in zip(*network.covariates[:2], strict=True):
                yield COVARIATE + name, values[rows, columns]
