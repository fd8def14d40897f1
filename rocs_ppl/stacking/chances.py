"""From a pair's log-odds to the probability that it is a link."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from rocs_ppl.stacking.graph import Graph
from rocs_ppl.stacking.stack import Stack

_LINKS_SAMPLED, _MOST_LEVEL = 5000, 60


class Chances(NamedTuple):
    """If links go unseen at random, an absent pair's chance of being one is in proportion to its
    odds. That bends before it reaches 1, and is scaled to add up to the undiscovered links."""

    undiscovered: float
    level: float
    """The logarithm of that proportion."""

    @staticmethod
    def check(graph: Graph, undiscovered: float) -> None:
        if (count := num_undiscovered(graph, undiscovered)) >= graph.num_absent:
            raise ValueError(
                f"undiscovered={undiscovered:g} means {count:,.0f} more links, but only "
                f"{graph.num_absent:,} pairs are absent."
            )

    @classmethod
    def of(cls, stack: Stack, log_odds: Callable, undiscovered: float) -> Chances:
        """Find the level on a weighted sample of the absent pairs."""
        cls.check(stack.graph, undiscovered)
        graph, rng = stack.graph, np.random.default_rng([stack.seed, 3])
        share = min(_LINKS_SAMPLED / graph.network.num_edges, 1)
        rows, columns = stack.evidence.draw(share, rng)
        absent = graph.is_absent(rows, columns)
        pairs = rows[absent], columns[absent]
        scores, weights = (
            log_odds(*pairs),
            np.exp(-stack.evidence.offsets(stack.evidence.table(*pairs))),
        )
        rate = num_undiscovered(graph, undiscovered) / graph.num_absent

        def excess(level: float) -> float:
            return weights @ (cls(undiscovered, level)._if_absent(scores) - rate)

        return cls(undiscovered, brentq(excess, -_MOST_LEVEL, _MOST_LEVEL))

    def at(
        self, graph: Graph, rows: np.ndarray, columns: np.ndarray, log_odds: np.ndarray
    ) -> np.ndarray:
        """An unknown pair is a link if it would show as one, or else is one undiscovered."""
        shows = np.where(graph.is_unknown(rows, columns), expit(log_odds), 0)
        chances = shows + (1 - shows) * self._if_absent(log_odds)
        chances[graph.is_linked(rows, columns)] = 1
        chances[graph.is_loop(rows, columns)] = 0
        return chances

    def _if_absent(self, log_odds: np.ndarray) -> np.ndarray:
        return np.sqrt(expit(2 * (log_odds + self.level)))


def num_undiscovered(graph: Graph, undiscovered: float) -> float:
    """How many absent pairs are links."""
    return graph.network.num_edges * undiscovered / (1 - undiscovered)
