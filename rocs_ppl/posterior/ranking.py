"""An exact search for the likeliest absent links, one block of pairs at a time."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd
from scipy import sparse

from rocs_ppl.data.network import Network
from rocs_ppl.posterior import factors
from rocs_ppl.posterior.ceiling import Ceiling
from rocs_ppl.posterior.probabilities import TILE, block_means, credible_intervals, pair_means
from rocs_ppl.posterior.samples import Samples

# Up to this many pairs, scoring them all is quicker than setting up bounds.
_MOST_PAIRS_UNBOUNDED = 1 << 20
_BOUNDED_COLUMNS = 4 * TILE
_CANDIDATES_AT_ONCE = 4096

Ranked = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Rows, columns and mean probabilities."""


def top_links(
    samples: Samples,
    network: Network,
    count: int,
    nodes: Iterable[Hashable] | None,
    end: int,
    mass: float,
) -> pd.DataFrame:
    """The table of `Fit.top_links`. ``nodes`` are sources (``end`` 0) or targets (-1)."""
    if nodes is None:
        rows, columns, scores = likeliest(samples, network, count, None)
    elif end == 0:
        rows, columns, scores = _for_each(
            samples, network, count, distinct_positions(network, nodes, 0)
        )
    else:
        links = network.links[:, ::-1]
        turned = Network.from_positions(network.kind, network.columns, network.rows, links)
        targets = distinct_positions(network, nodes, end)
        columns, rows, scores = _for_each(samples.transposed(), turned, count, targets)
    lower, upper = credible_intervals(samples, rows, columns, mass)
    ends = {"source": network.rows.index[rows], "target": network.columns.index[columns]}
    return pd.DataFrame(ends | {"probability": scores, "lower": lower, "upper": upper})


def distinct_positions(network: Network, nodes: Iterable[Hashable], end: int) -> np.ndarray:
    """Of the rows (``end`` 0) or columns (-1) that a user lists, in the order given."""
    if isinstance(nodes, str) or not isinstance(nodes, Iterable):
        raise TypeError(f"nodes must be a list of nodes, such as [{nodes!r}].")
    side, known = ("column", network.columns) if end else ("row", network.rows)
    where = (
        f"the network's {side}s (side={side!r})" if network.kind == "bipartite" else "the network"
    )
    return pd.unique(known.positions(nodes, where))


def _for_each(samples: Samples, network: Network, count: int, sources: np.ndarray) -> Ranked:
    """The best pairs of each of these rows, in the order given."""
    rows, columns, scores = likeliest(samples, network, count, sources)
    order = np.argsort(pd.Index(sources).get_indexer(rows), kind="stable")
    return rows[order], columns[order], scores[order]


def likeliest(samples: Samples, network: Network, count: int, rows: np.ndarray | None) -> Ranked:
    """The best ``count`` pairs that are not known links: overall, or for each of some rows."""
    search = _Search(samples, network, count, each_row=rows is not None)
    rows = np.arange(network.shape[0]) if rows is None else rows
    cells = max(len(rows), TILE) * network.shape[1]
    if factors.exist(samples.link) and cells > _MOST_PAIRS_UNBOUNDED:
        search.bounded(rows, Ceiling(samples))
    else:
        search.exhaustive(rows)
    return search.result()


class _Search:
    def __init__(self, samples: Samples, network: Network, count: int, each_row: bool) -> None:
        self.samples, self.network, self.count, self.each_row = samples, network, count, each_row
        self.links = sparse.csr_array(network.sparse_adjacency(), dtype=bool)
        self.triangular = network.kind == "undirected" and not each_row
        self.floors = np.full(network.shape[0] if each_row else 1, -1.0 if count else np.inf)
        self.leaders: list[Ranked] = [(np.empty(0, int), np.empty(0, int), np.empty(0))]
        self.settled: list[Ranked] = []

    def exhaustive(self, rows: np.ndarray) -> None:
        columns = np.arange(self.network.shape[1])
        for top in range(0, len(rows), TILE):
            for left in range(top if self.triangular else 0, len(columns), TILE):
                block = rows[top : top + TILE], columns[left : left + TILE]
                scores = block_means(self.samples, *block).mean(0)
                i, j = self._contenders(scores, *block, top - left)
                self._offer(block[0][i], block[1][j], scores[i, j])
            self._finish_rows()

    def bounded(self, rows: np.ndarray, ceiling: Ceiling) -> None:
        """Go from the largest norms down, and score only the pairs whose bound may lead."""
        columns = np.argsort(-ceiling.norms[1], kind="stable")
        rows = columns if self.triangular else rows[np.argsort(-ceiling.norms[0][rows])]
        waiting, noisiest = np.empty((2, 0), int), ceiling.noise[1].argmax()
        for top in range(0, len(rows), TILE):
            tile = rows[top : top + TILE]
            listed = ceiling.listed(tile)
            waiting = np.hstack([waiting, self._listed_contenders(tile, listed.tocoo())])
            if self._floors(tile).min() < 0:  # or every block would contend
                waiting = self._score(waiting)
            for left in range(top if self.triangular else 0, len(columns), _BOUNDED_COLUMNS):
                block, floors = (tile, columns[left : left + _BOUNDED_COLUMNS]), self._floors(tile)
                # No later column has a larger norm than this one.
                if np.all(ceiling.of_rows(tile, np.array([columns[left], noisiest])) <= floors):
                    break
                if np.any(ceiling.of_rows(*block) > floors):
                    bounds = ceiling.of_pairs(*block)
                    bounds[listed[:, block[1]].nonzero()] = -np.inf
                    i, j = self._contenders(bounds, *block, top - left)
                    pairs = self._probe(np.array([block[0][i], block[1][j]]), bounds[i, j])
                    waiting = np.hstack([waiting, pairs])
                if waiting.shape[1] >= _CANDIDATES_AT_ONCE:
                    waiting = self._score(waiting)
            if self.each_row or top + TILE >= len(rows):
                waiting = self._score(waiting)
            self._finish_rows()

    def result(self) -> Ranked:
        rows, columns, scores = _joined(self.settled + self.leaders)
        if self.triangular:
            rows, columns = np.minimum(rows, columns), np.maximum(rows, columns)
        return rows, columns, scores

    def _floors(self, rows: np.ndarray) -> np.ndarray:
        """What a pair of each row must beat to lead."""
        return self.floors[rows * self.each_row]

    def _contenders(
        self, scores: np.ndarray, rows: np.ndarray, columns: np.ndarray, diagonal: int
    ) -> tuple[np.ndarray, ...]:
        contends = scores > self._floors(rows)[:, None]
        if contends.any():
            contends &= ~self.links[rows][:, columns].toarray()
            if self.network.kind != "bipartite":
                contends &= rows[:, None] != columns
        return np.nonzero(np.triu(contends, diagonal + 1) if self.triangular else contends)

    def _listed_contenders(self, rows: np.ndarray, bounds: sparse.coo_array) -> np.ndarray:
        pairs = np.array([rows[bounds.row], bounds.col])
        contends = bounds.data > self._floors(pairs[0])
        if self.network.kind != "bipartite":
            contends &= pairs[0] < pairs[1] if self.triangular else pairs[0] != pairs[1]
        if contends.any():
            contends[contends] = ~self.links[*pairs[:, contends]]
        return self._probe(pairs[:, contends], bounds.data[contends])

    def _probe(self, pairs: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """Of many contenders score the best bets, which raises the floor; return those left."""
        if len(bounds) < _CANDIDATES_AT_ONCE:
            return pairs
        order, place = self._rank(pairs[0], bounds)
        self._score(pairs[:, order[place < 2 * self.count]])
        rest = order[place >= 2 * self.count]
        return pairs[:, rest[bounds[rest] > self._floors(pairs[0, rest])]]

    def _rank(self, rows: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """An order by falling score within each contest, and the place there of each in turn."""
        contests = rows * self.each_row
        order = np.lexsort((-scores, contests))
        return order, np.arange(len(order)) - np.searchsorted(contests[order], contests[order])

    def _score(self, pairs: np.ndarray) -> np.ndarray:
        self._offer(pairs[0], pairs[1], pair_means(self.samples, *pairs).mean(0))
        return pairs[:, :0]

    def _offer(self, rows: np.ndarray, columns: np.ndarray, scores: np.ndarray) -> None:
        if not len(rows):
            return
        rows, columns, scores = _joined([*self.leaders, (rows, columns, scores)])
        order, place = self._rank(rows, scores)
        last, kept = order[place == self.count - 1], order[place < self.count]
        self.floors[rows[last] * self.each_row] = scores[last]
        self.leaders = [(rows[kept], columns[kept], scores[kept])]

    def _finish_rows(self) -> None:
        if self.each_row:
            self.settled, self.leaders = self.settled + self.leaders, []


def _joined(parts: list[Ranked]) -> Ranked:
    rows, columns, scores = map(np.concatenate, zip(*parts, strict=True))
    return rows, columns, scores
