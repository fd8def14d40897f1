"""Evidence from the links alone."""

import numpy as np
from scipy.sparse.csgraph import connected_components
from sklearn.utils.extmath import randomized_svd

from rocs_ppl.stacking import kinds
from rocs_ppl.stacking.graph import Graph
from rocs_ppl.stacking.products import (
    capped_product,
    inverse,
    row_lengths,
    row_maxima,
    row_products,
    scaled,
    shared_entries,
    transposed,
    unit_rows,
    without_diagonal,
)
from rocs_ppl.stacking.proposals import Proposal
from rocs_ppl.stacking.votes import Votes
from rocs_ppl.stacking.walks import Diffusion, lazy, walk

_WALK_LENGTH = 6
_DIFFUSION_TIMES, _SIGNALS = (3, 10, 40, 160), 64
_RANKS = (4, 16, 48)


class Paths:
    """Shared neighbours, paths, walks, low-rank structure and each end's place in the graph."""

    def __init__(self, graph: Graph, seed: int) -> None:
        self._graph, links, degrees = graph, graph.whole, graph.degrees
        self._allocation = without_diagonal(capped_product(links, graph.step, graph.budget))
        self._component = connected_components(links, directed=False)[1]
        damping = inverse(np.sqrt(np.maximum(degrees, 1)))
        ends = walk(lazy(graph.step), _WALK_LENGTH, graph.budget // 2)
        self._walks = scaled(ends, columns=damping)
        self._walk_lengths = row_lengths(self._walks)
        noise = np.random.default_rng(seed).standard_normal((len(degrees), _SIGNALS), np.float32)
        signals = noise * inverse(np.sqrt(degrees))[:, None]
        self._diffusion = Diffusion(lazy(graph.step, 0.2), signals, degrees, _DIFFUSION_TIMES)
        self._factors = _low_rank(graph, seed)
        self._twins = _twins(graph)
        closed = self._allocation * links
        self._closure = closed.sum(axis=1) * inverse(degrees)
        self._best_open = row_maxima(self._allocation - closed)
        self._of_nodes = [
            degrees,
            self._closure,
            degrees - np.diff(closed.indptr),
            self._allocation.sum(axis=1) - closed.sum(axis=1),
            graph.step @ degrees,
            links @ inverse(degrees),
            np.bincount(self._component)[self._component] - 1,
            self._walk_lengths,
            *self._diffusion.strengths,
        ]
        if graph.network.kind == "directed":
            mutual = (graph.links * graph.links_back).sum(axis=1) * inverse(degrees)
            self._of_nodes += [graph.links.sum(axis=1), graph.links.sum(axis=0), mutual]

    def proposals(self) -> list[Proposal]:
        """Paths of two and of three steps, each divided by the degrees that it passes through."""
        graph, num_rows = self._graph, self._graph.network.shape[0]
        last_step = transposed(graph.step)[graph.offset :]
        three = Proposal(kinds.PATHS, self._allocation[:num_rows], last_step)
        return [three] if graph.offset else [Proposal(kinds.SHARED, graph.whole, last_step), three]

    def measure(self, rows: np.ndarray, columns: np.ndarray) -> kinds.Measurements:
        graph = self._graph
        ends = rows, columns + graph.offset
        if not graph.offset:
            yield from self._shared(rows, columns)
        if graph.network.kind == "directed":
            yield from self._directions(rows, columns)
        for twins, pair in zip(self._twins, ((rows, columns), (columns, rows)), strict=True):
            yield from ((kinds.PATHS, values) for values in twins.measure(*pair))
        meeting = row_products(self._walks, self._walks, *ends)
        surroundings = [
            meeting,
            meeting * inverse(self._walk_lengths[ends[0]] * self._walk_lengths[ends[1]]),
            self._component[ends[0]] == self._component[ends[1]],
            *self._diffusion.nearness(*ends),
            *(row_products(*factors, rows, columns) for factors in self._factors),
        ]
        yield from ((kinds.SURROUNDINGS, values) for values in surroundings)
        for kind, nodes in zip(kinds.STANDING, ends, strict=True):
            yield from ((kind, values[nodes]) for values in self._of_nodes)

    def _shared(self, rows: np.ndarray, columns: np.ndarray) -> kinds.Measurements:
        links, degrees = self._graph.whole, self._graph.degrees
        shared = shared_entries(links, links, rows, columns)
        count = shared.sum(axis=1)
        yield kinds.SHARED, count
        for nodes in rows, columns:
            yield kinds.SHARED, shared @ inverse(degrees) * inverse(self._best_open[nodes])
        yield kinds.SHARED, shared @ inverse(degrees**2)
        yield kinds.SHARED, shared @ self._closure
        yield kinds.SHARED, count * inverse(degrees[rows] + degrees[columns] - count)
        yield kinds.SHARED, count * inverse(np.minimum(degrees[rows], degrees[columns]))

    def _directions(self, rows: np.ndarray, columns: np.ndarray) -> kinds.Measurements:
        graph = self._graph
        yield kinds.REVERSE, graph.is_linked(columns, rows)
        for first in graph.links, graph.links_back:
            for second in graph.links, graph.links_back:
                shared = shared_entries(first, second, rows, columns)
                yield kinds.SHARED, shared @ inverse(graph.degrees)


def _low_rank(graph: Graph, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Factors of the links at several ranks, with the hubs damped while they are found."""
    rows, columns = ((graph.links.sum(axis=axis) + 1) ** 0.25 for axis in (1, 0))
    damped, rank = scaled(graph.links, 1 / rows, 1 / columns), min(_RANKS[-1], *graph.links.shape)
    left, values, right = randomized_svd(damped, rank, n_iter=3, random_state=seed)
    left, right = left * values * rows[:, None], right.T * columns[:, None]
    # A rank near the matrix's own would only give back its zeros, as rounding error.
    ranks = np.minimum(_RANKS, np.sum(values > 1e-3 * values[0]) // 2)
    return [(left[:, :rank].copy(), right[:, :rank].copy()) for rank in ranks]


def _twins(graph: Graph) -> list[Votes]:
    """The votes of rows with the same partners, and of such columns."""
    votes: list[Votes] = []
    for links, back in (graph.links, graph.links_back), (graph.links_back, graph.links):
        if votes and graph.network.kind == "undirected":
            return votes * 2
        profiles = unit_rows(scaled(links, columns=(links.sum(axis=0) + 1) ** -0.25))
        cosines = capped_product(profiles, transposed(profiles), graph.budget)
        votes.append(Votes(without_diagonal(cosines), back))
    return votes
