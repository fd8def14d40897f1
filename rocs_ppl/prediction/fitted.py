"""The result of `LinkPredictor.fit`."""

import os
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rocs_ppl import markup
from rocs_ppl.arguments import check_count
from rocs_ppl.data.edges import both_sides
from rocs_ppl.data.kinds import Side, end_of
from rocs_ppl.data.network import Network
from rocs_ppl.posterior import newcomer
from rocs_ppl.posterior.fit import Fit
from rocs_ppl.posterior.ranking import distinct_positions
from rocs_ppl.posterior.wording import wrapped
from rocs_ppl.prediction import candidates, new_node, storage
from rocs_ppl.prediction.blend import Blend, has_say
from rocs_ppl.prediction.reasons import Names, Reasons, Wording, table_of
from rocs_ppl.stacking import kinds
from rocs_ppl.stacking.chances import Chances, num_undiscovered
from rocs_ppl.stacking.evidence import Evidence
from rocs_ppl.stacking.graph import Graph
from rocs_ppl.stacking.stack import Stack
from rocs_ppl.stacking.threads import on_one_thread

# ROCS is slow to ask, so of many candidates it hears only those that the stack puts first.
_LEAST_HEARD, _HEARD_PER_LINK = 20_000, 10
_NODES_AT_ONCE = 1000


class FittedPredictor:
    """Probabilities, candidates and reasons, keyed by the network's own nodes."""

    def __init__(self, blend: Blend, chances: Chances) -> None:
        self._blend, self._chances = blend, chances
        self._stack, self._graph = blend.stack, blend.stack.graph

    @property
    def network(self) -> Network:
        """The network that was fitted."""
        return self._graph.network

    @property
    def rocs(self) -> Fit | None:
        """The short ROCS fit, whose clusters the reasons name; None if it was left out."""
        return self._blend.rocs

    @property
    def rocs_weight(self) -> float:
        """How far ROCS moves a pair's log-odds towards its own, from 0 to 1."""
        return self._blend.weight

    def predict(self, pairs: Any) -> np.ndarray:
        """The probability that each pair is truly a link: 1 for a known link.

        ``pairs`` are as for `Fit.predict`. An unknown pair is likelier than an absent one with
        the same evidence, since it has not been seen to lack a link.
        """
        rows, columns = self.network.pair_positions(pairs)
        return self._chances.at(self._graph, rows, columns, self._blend.log_odds(rows, columns))

    def top_links(
        self, n: int = 10, nodes: Iterable[Hashable] | None = None, *, side: Side = "row"
    ) -> pd.DataFrame:
        """The likeliest links among the pairs that are absent or unknown.

        The arguments are those of `Fit.top_links`. Beyond 200,000 pairs it scores only those that
        paths, similarities or degrees suggest.

        Returns
        -------
        DataFrame
            ``source``, ``target`` and ``probability``, likeliest first.
        """
        check_count("n", n, 0)
        end, evidence = end_of(side), self._stack.evidence
        if nodes is None:
            pairs = np.array(candidates.overall(evidence, n))
            return self._best(pairs, np.zeros(pairs.shape[1], int), n)
        chosen, tables = distinct_positions(self.network, nodes, end), []
        for part in np.array_split(chosen, 1 + len(chosen) // _NODES_AT_ONCE):
            pairs = np.array(candidates.for_nodes(evidence, n, part, end))
            tables.append(self._best(pairs, pd.Index(part).get_indexer(pairs[end]), n))
        return pd.concat(tables, ignore_index=True)

    def predict_new(
        self,
        similarity: Any = None,
        links: Iterable[Hashable] = (),
        non_links: Iterable[Hashable] = (),
        *,
        covariates: Mapping[str, Any] | None = None,
        side: Side = "row",
    ) -> pd.Series:
        """By node, the probability of a link with a node that was not in the fit.

        The arguments are those of `Fit.predict_new`. ROCS has no part in the result.
        """
        end, network = end_of(side), self.network
        has_similarity = network.similarities[end] is not None
        new = newcomer.Newcomer.of(network, end, has_similarity, similarity, links, non_links)
        larger, pairs = new_node.joined(
            network, new, newcomer.standardised(network, end, covariates)
        )
        evidence = Stack(larger, self._stack.seed).evidence
        chances = self._chances.at(evidence.graph, *pairs, self._stack.log_odds(*pairs, evidence))
        return pd.Series(chances, self._sides[-1 - end], name="probability")

    def explain(self, source: Hashable, target: Hashable, names: Any = None) -> Reasons:
        """The similar nodes, shared neighbours, paths and clusters behind a pair, with weights.

        ``names`` is a dict or Series from nodes to what to call them; a pair if bipartite.
        """
        pair = self.network.pair_positions([(source, target)])
        graph, evidence, blend = self._graph, self._stack.evidence, self._blend
        if graph.is_loop(*pair)[0]:
            raise ValueError("There are no links from a node to itself.")
        state = "unknown" if graph.is_unknown(*pair)[0] else "absent"
        if graph.is_linked(*pair)[0]:  # it must not be its own evidence, and ROCS has seen it
            state, blend = "linked", Blend(self._stack)
            graph = graph.without(graph.keys(*self.network.links.T) == graph.keys(*pair))
            with on_one_thread():
                evidence = Evidence(graph, self._stack.resemblances)
        log_odds = blend.moved(*pair, self._stack.log_odds(*pair, evidence))
        probability = float(self._chances.at(graph, *pair, log_odds)[0])
        terms = self._terms(graph, evidence, blend, pair, log_odds[0], self._names(names))
        return Reasons(probability, state, terms)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the predictor and its network to one netCDF file, atomically. `load` reads it."""
        storage.write(self._blend, self._chances, path)

    def paragraphs(self) -> list[str]:
        """What printing the predictor says."""
        share = self._chances.undiscovered
        evidence = dict.fromkeys(map(kinds.in_general, self._stack.evidence.kinds))
        rocs = [f"ROCS, at weight {self.rocs_weight:.2f}"] * (self.rocs is not None)
        return [
            f"LinkPredictor fitted to {self.network!r}.",
            f"Evidence: {'; '.join([*evidence, *rocs])}.",
            f"The probabilities suppose that {100 * share:g}% of all links are undiscovered, which "
            f"makes {num_undiscovered(self._graph, share):,.0f} among the absent pairs, and that "
            "these are like the known ones. They are predictions, not a posterior.",
        ]

    def __repr__(self) -> str:
        return wrapped(self.paragraphs())

    def _repr_html_(self) -> str:
        head, *rest = self.paragraphs()
        return markup.card(head, markup.paragraphs(rest))

    @property
    def _sides(self) -> tuple[pd.Index, pd.Index]:
        return self.network.rows.index, self.network.columns.index

    def _best(self, pairs: np.ndarray, contests: np.ndarray, count: int) -> pd.DataFrame:
        """The table of the best candidates in each contest, which are numbered from 0."""
        stacked = self._stack.log_odds(pairs[0], pairs[1])
        heard = max(_LEAST_HEARD // (contests.max(initial=0) + 1), _HEARD_PER_LINK * count)
        kept = _leaders(contests, self._chances.at(self._graph, pairs[0], pairs[1], stacked), heard)
        rows, columns = pairs[:, kept]
        log_odds = self._blend.moved(rows, columns, stacked[kept])
        chances = self._chances.at(self._graph, rows, columns, log_odds)
        best = _leaders(contests[kept], chances, count)
        ends = {"source": self._sides[0][rows[best]], "target": self._sides[1][columns[best]]}
        return pd.DataFrame(ends | {"probability": chances[best]})

    def _names(self, names: Any) -> Names:
        sides = both_sides(names, "names") if self._graph.offset else (names, names)
        return [{} if side is None else side for side in sides]

    def _terms(
        self,
        graph: Graph,
        evidence: Evidence,
        blend: Blend,
        pair: tuple[np.ndarray, np.ndarray],
        log_odds: float,
        names: Names,
    ) -> pd.DataFrame:
        (row,), (column,) = graph.oriented(*pair)
        wording = Wording(evidence, row, column, names)
        start, weights = self._stack.contributions(row, column, evidence)
        share = blend.weight * has_say(graph, *pair)[0]
        weights *= 1 - share
        terms = [term for kind, x in weights.items() for term in wording.terms(kind, x)]
        if row != pair[0][0]:
            terms = [(kinds.turned(kind), *rest) for kind, *rest in terms]
        if share and blend.rocs is not None:
            rest = log_odds - start - weights.sum()
            terms += wording.cluster_terms(blend.rocs, self._cluster_leaders, rest)
        return table_of(start, terms)

    @cached_property
    def _cluster_leaders(self) -> list[pd.Series]:
        tables: Any = self.rocs and self.rocs.cluster_table()
        return [table["leading_members"] for table in (tables if self._graph.offset else [tables])]


def _leaders(contests: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
    """The places of the ``count`` best in each contest, by contest and then by falling score."""
    order = np.lexsort((-scores, contests))
    return order[np.arange(len(order)) - np.searchsorted(contests[order], contests[order]) < count]
