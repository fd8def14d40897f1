"""What a classification returns, keyed by the user's nodes and classes."""

import warnings
from functools import cached_property

import numpy as np
import pandas as pd

from rocs_ppl import markup
from rocs_ppl.exceptions import ConvergenceWarning
from rocs_ppl.propagation.calibration import calibrated
from rocs_ppl.propagation.fitting import Evidence, fit_classes
from rocs_ppl.propagation.graph import MixedGraph
from rocs_ppl.propagation.selection import Choice
from rocs_ppl.propagation.solvers import Solver

_CLASSES_LISTED = 12


class Classification:
    """The classes of a graph's nodes.

    Attributes
    ----------
    labels : Series by node
        The likeliest class under `proba`; missing where no label reaches the node.
    proba : DataFrame, node by class
        Calibrated probabilities. The first use solves again on folds of the labels.
    scores : DataFrame, node by class
        The method's own answer, the paper's q. It ranks nodes well, but its largest entry is a
        poor guess at the class when labels are few.
    reached, labelled : Series of bool by node
        Whether any label reaches the node, and whether it was given one. A node that none
        reaches has the labelled class shares as its `scores` and `proba`.
    gamma : float
        The weight of the similar graph; `gamma_source` says how it was chosen.
    gamma_curve : Series by gamma, or None
        The cross-validated AUC, if gamma was chosen that way.
    converged : bool
    num_iterations : int
    residual : float
    method : str
    graph : MixedGraph
    """

    def __init__(
        self, method: str, graph: MixedGraph, solver: Solver, for_folds: Solver, choice: Choice
    ) -> None:
        self.method, self.graph = method, graph
        self.gamma, self.gamma_source, self.gamma_curve = choice
        self._clamped = solver.clamped
        self._seeds = seeds = solver.seeds
        evidence = Evidence(graph.layout, self.gamma, solver.components(self.gamma))
        evidence.messages(seeds).prepare()
        solution = solver.solve(np.array([self.gamma]), np.ones((1, len(seeds)), dtype=bool))
        _, self.converged, self.num_iterations, self.residual = solution
        if not self.converged:
            warnings.warn(
                f"{method} did not converge in {self.num_iterations:,} iterations (residual "
                f"{self.residual:.1e}). Raise max_iterations.",
                ConvergenceWarning,
                stacklevel=4,
            )
        scores = solution.scores(len(graph.nodes))
        self._classes = calibrated(fit_classes(evidence, seeds, scores), for_folds)
        self._reached = evidence.component_of > 0
        self.reached = pd.Series(self._reached, graph.nodes, name="reached")
        self.labelled = pd.Series(seeds.mask(len(graph.nodes)), graph.nodes, name="labelled")
        self.scores = self._table(scores.clip(*solver.score_range, out=scores))
        self.labels = self._decide()

    @cached_property
    def proba(self) -> pd.DataFrame:
        return self._table(self._classes.probabilities())

    def to_frame(self) -> pd.DataFrame:
        """Return each node's label, its probability, where it came from, and `proba`."""
        source = np.array(["unreached", "predicted", "given"], dtype=object)
        table = self.labels.to_frame()
        table["probability"] = self.proba.max(axis=1).where(self.reached)
        table["source"] = source[self.reached.to_numpy() * 1 + self.labelled.to_numpy()]
        return pd.concat([table, self.proba.rename(columns=lambda name: f"p_{name}")], axis=1)

    def _table(self, values: np.ndarray) -> pd.DataFrame:
        values[:, ~self._reached] = self._seeds.prior[:, None]
        if self._clamped:
            values[:, self._seeds.positions] = self._seeds.distributions.T
        return pd.DataFrame(values.T, self.graph.nodes, self._seeds.classes, copy=False)

    def _decide(self) -> pd.Series:
        codes = self._classes.ranking.argmax(axis=0)
        if self._clamped:
            codes[self._seeds.positions] = self._seeds.codes
        classes = self._seeds.classes
        if not self._reached.all():
            # As objects, since a gap would turn whole-number classes into floats.
            classes = classes.astype(object).insert(len(classes), np.nan)
            codes[~self._reached] = -1
        return pd.Series(classes.take(codes), self.graph.nodes, name="label")

    def __repr__(self) -> str:
        lines, table, notes = self._description()
        counts = table.reset_index().to_string(index=False, max_rows=_CLASSES_LISTED)
        return "\n".join([*lines, counts, *notes])

    def _repr_html_(self) -> str:
        (title, gamma), table, notes = self._description()
        if len(table) > _CLASSES_LISTED:
            notes.insert(0, f"These are the first {_CLASSES_LISTED} of {len(table):,} classes.")
        counts = markup.frame(table.head(_CLASSES_LISTED))
        return markup.card(title, markup.paragraphs([gamma]), counts, markup.paragraphs(notes))

    def _description(self) -> tuple[list[str], pd.DataFrame, list[str]]:
        graph, seeds = self.graph, self._seeds
        outcome = "Converged" if self.converged else "DID NOT CONVERGE"
        lines = [
            f"{self.method} on {len(graph.nodes):,} nodes with {graph.num_similar:,} similar and "
            f"{graph.num_dissimilar:,} dissimilar edges",
            f"gamma = {self.gamma:.3g} ({self.gamma_source})",
        ]
        if self.num_iterations:
            lines[-1] += f". {outcome} in {self.num_iterations:,} iterations."
        predicted = seeds.classes.get_indexer(self.labels[self.reached & ~self.labelled])
        counts = {
            column: np.bincount(codes, minlength=len(seeds.classes))
            for column, codes in {"given": seeds.codes, "predicted": predicted}.items()
        }
        notes = []
        if unreached := int((~self.reached).sum()):
            notes.append(f"No label reaches {unreached:,} of the nodes, so they have no class.")
        return lines, pd.DataFrame(counts, seeds.classes), notes
