"""Evidence from the similarities between nodes."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from rocs_ppl.data.similarity import Similarity
from rocs_ppl.stacking import kinds
from rocs_ppl.stacking.graph import Graph
from rocs_ppl.stacking.products import (
    cells,
    inverse,
    largest_in_rows,
    row_maxima,
    row_products,
    row_shares,
    scaled,
    unit_rows,
    without_diagonal,
)
from rocs_ppl.stacking.proposals import Proposal
from rocs_ppl.stacking.votes import Votes
from rocs_ppl.stacking.walks import Diffusion, lazy, walk

_VOTERS, _CLOSEST = 30, 4
_RANK, _SMOOTHING_STEPS = 64, 3
_DIFFUSION_TIMES, _SIGNALS = (4, 8, 16), 128


class Resemblance(NamedTuple):
    """One side's similarity in the forms that evidence needs. No link has a part in it."""

    matrix: Similarity
    nearest: sparse.csr_array
    """Each node's most similar others, among which its voters are chosen."""
    embedding: np.ndarray

    @classmethod
    def of(cls, matrix: Similarity) -> Resemblance:
        rank = min(_RANK, matrix.shape[0])
        if isinstance(matrix, np.ndarray):
            means = matrix.mean(axis=0)
            centred = matrix - means - means[:, None] + means.mean()
            vectors, values, _ = randomized_svd(centred, rank, random_state=0)
            vectors *= np.sqrt(values)
        else:  # a graph of nearest neighbours, whose smooth eigenvectors fill in the rest
            damping = inverse(np.sqrt(matrix.sum(axis=1)))
            damped = scaled(matrix, damping, damping)
            vectors, values, _ = randomized_svd(damped, rank, n_iter=10, random_state=0)
            vectors *= values**2
        nearest = without_diagonal(largest_in_rows(matrix, 2 * _VOTERS + 1))
        return cls(matrix, nearest, unit_rows(vectors.astype(np.float32)))


class Likeness:
    """What one end's similarity says: the votes of similar nodes, and how well the ends match."""

    def __init__(self, graph: Graph, resemblance: Resemblance, end: int) -> None:
        self._graph, self._end = graph, end
        # A new node's missing links are no vote against.
        voters = scaled(resemblance.nearest, columns=~graph.is_new(end))
        partners = graph.links if end else graph.links_back
        self.votes = Votes(largest_in_rows(voters, _VOTERS), partners)
        self._closest = largest_in_rows(self.votes.likeness, _CLOSEST)
        activity = row_shares(self._closest) @ partners.sum(axis=0)
        self._of_nodes = [row_maxima(self._closest), activity]
        places = np.zeros((len(graph.degrees), resemblance.embedding.shape[1]), np.float32)
        start = graph.offset if end else 0
        places[start : start + len(activity)] = resemblance.embedding
        self.places, step = [places], lazy(graph.step)
        for _ in range(_SMOOTHING_STEPS):
            places = step @ places
            self.places.append(unit_rows(places))

    def proposal(self) -> Proposal:
        factors = row_shares(self._closest), self.votes.partners
        return Proposal(kinds.VOTES[self._end], *(factors[::-1] if self._end else factors))

    def measure(self, rows: np.ndarray, columns: np.ndarray) -> kinds.Measurements:
        order, kind = -1 if self._end else 1, kinds.VOTES[self._end]
        nodes, others = (rows, columns)[::order]
        yield from ((kind, values) for values in self.votes.measure(nodes, others))
        yield kind, row_products(self._closest, self.votes.partners, nodes, others)
        yield from ((kinds.STANDING[self._end], values[nodes]) for values in self._of_nodes)
        ends = (rows, columns + self._graph.offset)[::order]
        yield kind, row_products(self.places[0], self.places[1], *ends)
        yield kind, row_products(self.places[2], self.places[2], *ends)


class Kinship:
    """How alike the two ends are themselves, where both belong to one side."""

    def __init__(self, graph: Graph, resemblance: Resemblance, places: list, seed: int) -> None:
        self._resemblance, self._places = resemblance, places
        closest, size = largest_in_rows(resemblance.nearest, _CLOSEST), len(graph.degrees)
        itself = sparse.eye_array(size, dtype=np.float32)
        either = row_shares(graph.whole + closest.maximum(closest.T) + itself)
        self._walks = unit_rows(walk(either, 3, graph.budget))
        voters = row_shares(largest_in_rows(resemblance.nearest, _VOTERS))
        signals = np.random.default_rng(seed).standard_normal((size, _SIGNALS), np.float32)
        step, mass = row_shares(graph.step + voters / 2 + itself), np.ones(size, np.float32)
        self._diffusion = Diffusion(step, signals, mass, _DIFFUSION_TIMES)

    def proposal(self) -> Proposal:
        closest = largest_in_rows(self._resemblance.nearest, _CLOSEST)
        return Proposal(kinds.SIMILARITY, closest, scaled(sparse.eye_array(closest.shape[0])))

    def measure(self, rows: np.ndarray, columns: np.ndarray) -> kinds.Measurements:
        yield kinds.SIMILARITY, cells(self._resemblance.matrix, rows, columns)
        for vectors in self._places[0], self._places[1], self._places[-1], self._walks:
            yield kinds.SIMILARITY, row_products(vectors, vectors, rows, columns)
        yield from ((kinds.SIMILARITY, x) for x in self._diffusion.nearness(rows, columns))
