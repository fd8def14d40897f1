"""What a classification returns, keyed by the user's nodes and classes."""

import warnings
from functools import cached_property

import numpy as np
import pandas as pd

from rocs_ppl import markup
from rocs_ppl.arguments import check_count
from rocs_ppl.exceptions import ConvergenceWarning
from rocs_ppl.propagation.calibration import Calibration
from rocs_ppl.propagation.feature_edges import FeatureEdges
from rocs_ppl.propagation.fitting import fit_classes
from rocs_ppl.propagation.graph import MixedGraph
from rocs_ppl.propagation.inferred import evidence_for
from rocs_ppl.propagation.layout import Layout
from rocs_ppl.propagation.posterior import Evidence
from rocs_ppl.propagation.selection import Choice
from rocs_ppl.propagation.solvers import Solver
from rocs_ppl.propagation.suggestions import most_helpful

_CLASSES_LISTED = 12


class Classification:
    """The classes of a graph's nodes.

    Attributes
    ----------
    labels : Series by node
        The likeliest class under `proba`; missing where no label reaches the node.
    proba : DataFrame, node by class
        Calibrated probabilities. The first use may solve again on folds of the labels.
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
    feature_weight : float or None
        The total weight that features were given, over that of the graph's edges.
    converged : bool
    num_iterations : int
    residual : float
    method : str
    graph : MixedGraph
    """

    def __init__(
        self,
        method: str,
        graph: MixedGraph,
        solver: Solver,
        for_folds: Solver,
        choice: Choice,
        layout: Layout,
        added: FeatureEdges | None = None,
    ) -> None:
        # The layout has the weights as they were given, and any edges that features added.
        self.feature_weight = added.weight if added else None
        self.method, self.graph = method, graph
        self.gamma, self.gamma_source, self.gamma_curve = choice
        self._clamped = solver.clamped
        self._seeds = seeds = solver.seeds
        by_signs = Evidence(layout, self.gamma, solver.components(self.gamma))
        evidence = evidence_for(
            graph, added.matrix if added and added.weight else None, seeds, by_signs
        )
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
        # The partition cannot speak for scores that know more than the edges.
        posterior = fit_classes(evidence, seeds, scores, None if solver.reads_edges_only else 1.0)
        self._classes = Calibration(posterior, for_folds, self.gamma)
        self._reached = evidence.component_of > 0
        self.reached = pd.Series(self._reached, graph.nodes, name="reached")
        self.labelled = pd.Series(seeds.mask(len(graph.nodes)), graph.nodes, name="labelled")
        self.scores = self._table(scores.clip(*solver.score_range, out=scores))
        self.labels = self._decide()

    @cached_property
    def proba(self) -> pd.DataFrame:
        return self._table(self._classes.probabilities())

    def suggest(self, n: int = 10) -> pd.DataFrame:
        """Return the `n` nodes to label next, best first, or all the unlabelled ones if fewer.

        They are spread out, so that all can be asked about at once. `effect` is the doubt, in
        nodes, that a label is expected to remove; `label` and `probability` are the present ones.
        """
        check_count("n", n, 1)
        evidence, labelled = self._classes.posterior.evidence, self.labelled.to_numpy()
        count, confidence = min(n, int((~labelled).sum())), self.proba.to_numpy().max(axis=1)
        if count == 0:
            raise ValueError("Every node has a label, so there is none to suggest.")
        nodes, effects = most_helpful(
            evidence.layout, evidence.gamma, 1 - confidence, labelled, count
        )
        probabilities = np.where(self._reached[nodes], confidence[nodes], np.nan)
        return self.labels.iloc[nodes].to_frame().assign(probability=probabilities, effect=effects)

    def suspects(self, n: int = 10) -> pd.DataFrame:
        """Return the `n` given labels that are most likely to be wrong, the likeliest first.

        The columns are the `given` class, the likeliest `alternative`, and the probability that
        the label is `wrong`.
        """
        check_count("n", n, 1)
        seeds, others = self._seeds, self._classes.of_labelled()
        others[seeds.codes, np.arange(len(seeds))] = 0
        columns = {
            "given": seeds.classes.take(seeds.codes),
            "alternative": seeds.classes.take(others.argmax(axis=0)),
            "wrong": others.sum(axis=0),
        }
        table = pd.DataFrame(columns, self.graph.nodes.take(seeds.positions))
        return table.sort_values("wrong", ascending=False, kind="stable").head(n)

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
        if self.feature_weight:
            notes.append(f"Weight of the features, relative to the edges: {self.feature_weight:g}.")
        elif self.feature_weight == 0:
            notes.append("The features did not help, and were not used.")
        if unreached := int((~self.reached).sum()):
            notes.append(f"No label reaches {unreached:,} of the nodes, so they have no class.")
        return lines, pd.DataFrame(counts, seeds.classes), notes
