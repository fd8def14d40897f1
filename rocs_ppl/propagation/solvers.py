"""Solvers: a graph, its labels and a method, ready to run for many gammas and folds at once."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import jax
import numpy as np

from rocs_ppl.propagation.components import labelled_components
from rocs_ppl.propagation.driver import Run, iterate, prepare
from rocs_ppl.propagation.layout import Layout, aligned_zeros, bucket, degrees
from rocs_ppl.propagation.schemes import Anderson, ConjugateGradients, PaperSchedule, Scheme
from rocs_ppl.propagation.seeds import Seeds
from rocs_ppl.propagation.updates import Problems, ir_update, wvrn_update

_PAPER_DECAY = 0.95


class Solution(NamedTuple):
    """A batch's scores as q - 1/C without the last class, shaped (nodes, problems, C - 1).

    Rows of zeros may follow the last node.
    """

    x: np.ndarray
    converged: bool
    num_iterations: int
    residual: float

    def scores(self, num_nodes: int, problem: int = 0) -> np.ndarray:
        """Return one problem's q, shaped (classes, nodes)."""
        scores = np.empty((self.x.shape[2] + 1, num_nodes))
        np.add(self.x[:num_nodes, problem].T, 1 / len(scores), out=scores[:-1])
        np.subtract(1, scores[:-1].sum(axis=0), out=scores[-1])
        return scores


class Solver(Protocol):
    """What choosing gamma and calibrating need of a method."""

    @property
    def layout(self) -> Layout: ...

    @property
    def num_nodes(self) -> int: ...

    @property
    def seeds(self) -> Seeds: ...

    @property
    def clamped(self) -> bool:
        """Whether labelled nodes keep their labels."""

    @property
    def reads_edges_only(self) -> bool:
        """Whether the scores know nothing that the edges and the labels do not."""

    @property
    def score_range(self) -> tuple[float, float]:
        """The bounds that exact scores obey."""

    def solve(self, gammas: np.ndarray, used: np.ndarray) -> Solution:
        """Solve once for each gamma, with the labels in that row of the mask `used`."""

    def components(self, gamma: float) -> np.ndarray:
        """Number from 1 the parts that labels cannot pass between; 0 if no label reaches a node."""


@dataclass(frozen=True)
class Propagation:
    """WvRN-MG, or with `information` IR-MG. The other fields are the arguments of `ir_mg`."""

    layout: Layout
    num_nodes: int
    seeds: Seeds
    tolerance: float
    max_iterations: int
    information: bool = False
    symmetric: bool = True
    paper_schedule: bool = False
    regularization: float | None = None
    reads_edges_only = True
    score_range = (0.0, 1.0)

    @property
    def clamped(self) -> bool:
        return self.regularization is None

    def solve(self, gammas: np.ndarray, used: np.ndarray) -> Solution:
        problems, start = self._set_up(gammas, used)
        limits = self.tolerance, self.max_iterations
        first, *later = self._schemes()
        rounded = len(gammas) > 1 and self._single_precision_suffices()
        arrays = (
            jax.tree.map(_single_precision, (problems, start)) if rounded else (problems, start)
        )
        run = iterate(first, self.layout, arrays[0], arrays[1], limits)
        for scheme in later:
            start = run.x.astype(float, copy=False)
            run = iterate(scheme, self.layout, problems, start, limits, run.scale)
        return self._solution(run)

    def components(self, gamma: float) -> np.ndarray:
        return labelled_components(self.layout, gamma, self.num_nodes, self.seeds.positions)

    def prepare(self) -> None:
        """Start to compile the solve of a single problem."""
        problems, start = self._set_up(np.ones(1), np.ones((1, len(self.seeds)), dtype=bool))
        for scheme in self._schemes():
            prepare(scheme, self.layout, problems, start)

    def _schemes(self) -> list[Scheme]:
        """Return the schemes to run in turn. IR-MG starts from WvRN-MG's answer, which is close."""
        if self.paper_schedule:
            update, decay = (ir_update, 1.0) if self.information else (wvrn_update, _PAPER_DECAY)
            return [PaperSchedule(update, decay)]
        linear: Scheme = ConjugateGradients() if self.symmetric else Anderson(wvrn_update, False)
        return [linear, Anderson(ir_update, True)] if self.information else [linear]

    def _set_up(self, gammas: np.ndarray, used: np.ndarray) -> tuple[Problems, np.ndarray]:
        positions, distributions = self.seeds.positions, self.seeds.distributions
        targets = distributions[:, None, :-1] - 1 / len(self.seeds.classes)
        size, in_use = bucket(self.num_nodes), used.T[:, :, None]
        start = aligned_zeros((size, len(gammas), targets.shape[2]), float)
        if self.paper_schedule:
            start[: self.num_nodes] = used @ targets[:, 0] / used.sum(axis=1, keepdims=True)
        start[positions] = np.where(in_use, targets, start[positions])
        free = np.ones((size, len(gammas), 1), dtype=bool)
        if self.regularization is None:
            free[positions] = ~in_use
            return Problems(gammas[:, None], free), start
        anchor_weights, anchors = np.zeros(free.shape), np.zeros_like(start[:, :1])
        anchor_weights[positions], anchors[positions] = in_use / self.regularization, targets
        return Problems(gammas[:, None], free, anchor_weights, anchors), start

    def _single_precision_suffices(self) -> bool:
        """Whether a batch can run in float32, which halves its time and memory."""
        sizes = abs(self.layout.weights)
        extreme = ((sizes > 1e12) | ((sizes < 1e-12) & (sizes > 0))).any()
        by_gradients = self.symmetric and not self.paper_schedule
        return by_gradients and self.tolerance >= 1e-4 and self.clamped and not extreme

    def _solution(self, run: Run) -> Solution:
        residual = float(run.residual.max())
        return Solution(run.x, residual <= self.tolerance, int(run.steps), residual)


@dataclass(frozen=True)
class Consistency(Propagation):
    """Local and global consistency, F = alpha D^-1/2 W D^-1/2 F + (1 - alpha) Y.

    In G = D^-1/2 F this is WvRN with every node anchored: to D^-1/2 Y, with the weight
    d (1 - alpha) / alpha. The scores are the rows of F, scaled to sum to 1.
    """

    alpha: float = 0.99
    clamped = False

    def solve(self, gammas: np.ndarray, used: np.ndarray) -> Solution:
        size, positions = bucket(self.num_nodes), self.seeds.positions
        degree = degrees(self.layout, size, 1)[:, None, None]
        degree = np.where(degree > 0, degree, degree.max() or 1)
        anchors = np.zeros((size, len(gammas), len(self.seeds.classes)))
        anchors[positions] = used.T[:, :, None] * self.seeds.distributions[:, None]
        anchors *= np.sqrt(degree[positions].min() / degree)
        free = np.ones((size, len(gammas), 1), dtype=bool)
        problems = Problems(gammas[:, None], free, degree * (1 / self.alpha - 1), anchors)
        limits = self.tolerance, self.max_iterations
        run = iterate(ConjugateGradients(), self.layout, problems, 0 * anchors, limits)
        mass = run.x.clip(min=0) + np.finfo(float).tiny
        x = mass / mass.sum(axis=2, keepdims=True) - 1 / mass.shape[2]
        return self._solution(run._replace(x=x[:, :, :-1]))


def _single_precision(array: np.ndarray) -> np.ndarray:
    if array.dtype != float:
        return array
    rounded = aligned_zeros(array.shape, np.float32)
    rounded[:] = array
    return rounded
