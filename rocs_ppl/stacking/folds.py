"""Links hidden from the training network itself, and non-links to tell them from."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rocs_ppl.stacking.evidence import Evidence
from rocs_ppl.stacking.graph import NEW_BELOW, Graph

# The less a fold hides, the more its graph is like the one on which predictions are made.
_LEAST_FOLDS, _MOST_FOLDS, _LINKS_PER_FOLD = 10, 30, 100
# Over all folds: the hidden links to aim for, and the links whose evidence is affordable.
_LEAST_LINKS, _MOST_LINKS, _MOST_ROUNDS, _WORK = 6000, 16_000, 2, 300_000
_WHOLLY_NEW_SHARE, _MOST_IN_PAIRS = 0.7, 0.8


class Examples(NamedTuple):
    """Pairs, whether each is a hidden link, and their evidence in the graph that lacks those."""

    rows: np.ndarray
    columns: np.ndarray
    labels: np.ndarray
    table: np.ndarray
    offsets: np.ndarray
    """What to add to a label's log-odds in this sample, for those of a link in the network."""

    def where(self, chosen: np.ndarray) -> Examples:
        return Examples(*(field[chosen] for field in self))


class Fold(NamedTuple):
    """A graph with some links hidden."""

    graph: Graph
    hidden: np.ndarray
    """For each link of the whole network, whether it is."""
    share: float
    """Of all links, the share that the fold is meant to hide."""
    lost: tuple[np.ndarray, np.ndarray] | None = None
    """If it hides nodes: for each row and each column, the chance that a pair of it is hidden."""

    def examples(self, whole: Graph, evidence: Evidence, rng: np.random.Generator) -> Examples:
        """The hidden links, and pairs that are no links of the ``whole`` graph."""
        rows, columns = evidence.draw(self.share if self.lost is None else 1, rng)
        kept = whole.is_absent(rows, columns)
        if self.lost is not None:
            kept &= _are_lost(self.lost, rows, columns, rng)
        links = whole.network.links[self.hidden]
        rows, columns = np.append(links[:, 0], rows[kept]), np.append(links[:, 1], columns[kept])
        table = evidence.table(rows, columns)
        labels = np.arange(len(rows)) < len(links)
        return Examples(rows, columns, labels, table, evidence.offsets(table))


def link_folds(graph: Graph, rng: np.random.Generator) -> Iterator[Fold]:
    """Folds that each make up to a tenth of the links absent."""
    num_links, leaders = graph.network.num_edges, _hidden_with(graph, rng)
    for picks, (low, high) in _deal(num_links, num_links, rng):
        hidden = ((picks >= low) & (picks < high))[leaders]
        if hidden.any():
            yield Fold(graph.without(hidden), hidden, hidden.mean())


def node_folds(graph: Graph, rng: np.random.Generator) -> Iterator[Fold]:
    """Folds that each make most or all pairs of up to a tenth of the nodes unknown."""
    network, num_rows = graph.network, graph.network.shape[0]
    for picks, (low, high) in _deal(len(graph.degrees), network.num_edges, rng):
        shares = np.where(
            rng.random(len(picks)) < _WHOLLY_NEW_SHARE, 1, 1 - NEW_BELOW * rng.random(len(picks))
        )
        shares *= (picks >= low) & (picks < high)
        lost = shares[:num_rows], shares[graph.offset :]
        hidden = _are_lost(lost, network.links[:, 0], network.links[:, 1], rng)
        known = graph.known[0] * (1 - lost[0]), graph.known[1] * (1 - lost[1])
        yield Fold(replace(graph.without(hidden), known=known), hidden, high - low, lost)


def _hidden_with(graph: Graph, rng: np.random.Generator) -> np.ndarray:
    """For each link, the one whose fold it shares: itself, or its reverse.

    Arcs that went missing one by one would leave others one-way. Where few are, they go in pairs.
    """
    own, (rows, columns) = np.arange(graph.network.num_edges), graph.network.links.T
    if graph.network.kind != "directed":
        return own
    share = min(1 - _LEAST_FOLDS * graph.is_absent(columns, rows).mean(), _MOST_IN_PAIRS)
    follows = graph.is_linked(columns, rows) & (rows > columns) & (rng.random(len(own)) < share)
    reverse = np.searchsorted(graph.keys(rows, columns), graph.keys(columns, rows))
    return np.where(follows, reverse, own)


def _deal(
    num_items: int, num_links: int, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, tuple[float, float]]]:
    """Yield each item's place between 0 and 1, and a fold's range of places."""
    per_round = int(np.clip(num_links / _LINKS_PER_FOLD, _LEAST_FOLDS, _MOST_FOLDS))
    per_round = int(np.clip(_WORK / num_links, 2, per_round))
    width = min(_MOST_LINKS / num_links, 1) / per_round
    for fold in range(round(per_round * np.clip(_LEAST_LINKS / num_links, 1, _MOST_ROUNDS))):
        if not (place := fold % per_round):
            picks = (rng.permutation(num_items) + 0.5) / num_items
        yield picks, (place * width, (place + 1) * width)


def _are_lost(
    lost: tuple[np.ndarray, np.ndarray],
    rows: np.ndarray,
    columns: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    return rng.random(len(rows)) < np.maximum(lost[0][rows], lost[1][columns])
