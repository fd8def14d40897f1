"""Any graph or matrix as symmetric sparse matrices of signed weights, without self-loops."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from rocs_ppl.data.edges import Edges, as_edges
from rocs_ppl.data.limits import MAX_EDGES, MAX_NODES, check_size
from rocs_ppl.data.network import Network
from rocs_ppl.data.nodes import NodeIndex


class Adjacency(NamedTuple):
    """Named nodes, and matrices that between them hold every edge from both ends."""

    nodes: NodeIndex
    matrices: list[sparse.csr_array]
    named: bool


def as_adjacency(data: Any) -> Adjacency:
    """Convert a graph or a matrix. A pair listed again, either way, gets its mean weight."""
    if sparse.issparse(data) and (matrix := _if_clean(data)) is not None:
        return Adjacency(NodeIndex(range(matrix.shape[0])), [matrix], named=False)
    if isinstance(data, Network):
        if data.kind == "bipartite":
            raise ValueError("Nodes are classified in a graph with one set of nodes, not two.")
        matrices = as_adjacency(data.sparse_adjacency(valued=True)).matrices
        return Adjacency(NodeIndex(data.nodes), matrices, True)
    edges = as_edges(data)
    if (unknown := np.isnan(edges.weights)).any():
        raise ValueError(f"Weights must be finite numbers, but {edges.describe(unknown)}.")
    signs = [chosen for chosen in (edges.weights > 0, edges.weights < 0) if chosen.any()]
    matrices = [_undirected(edges, chosen) for chosen in signs or [edges.weights > 0]]
    named = edges.origin != "matrix" or hasattr(data, "columns")
    return Adjacency(edges.nodes, matrices, named)


def renumbered(adjacency: Adjacency, nodes: NodeIndex, source: str) -> list[sparse.csr_array]:
    """Return the matrices with their rows and columns in the order of `nodes`."""
    if adjacency.nodes == nodes:
        return adjacency.matrices
    positions = nodes.positions(adjacency.nodes.index, source)
    return [
        sparse.csr_array((old.data, (positions[old.row], positions[old.col])), (len(nodes),) * 2)
        for old in map(sparse.coo_array, adjacency.matrices)
    ]


def _if_clean(data: Any) -> sparse.csr_array | None:
    """Return a matrix as CSR if it is square, finite and symmetric, sharing its memory."""
    if data.ndim != 2 or data.shape[0] != data.shape[1] or data.dtype.kind == "c":
        return None
    check_size(data.shape[0], MAX_NODES, "nodes")
    check_size(data.nnz, MAX_EDGES, "edges")
    matrix = data.T if data.format == "csc" else data.tocsr()
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    matrix = sparse.csr_array(matrix, dtype=float)
    # For a symmetric matrix both products add the same terms in the same order, so they agree
    # exactly. Building the transpose to compare would take longer than the whole solve.
    probe = np.random.default_rng(0).uniform(1, 2, matrix.shape[0])
    with ThreadPoolExecutor(1) as pool:
        by_columns = pool.submit(matrix.T.dot, probe)
        by_rows, diagonal = matrix @ probe, matrix.diagonal()
    if not (np.isfinite(by_rows).all() and np.array_equal(by_rows, by_columns.result())):
        return None
    return matrix - sparse.diags_array(diagonal, format="csr") if diagonal.any() else matrix


def _undirected(edges: Edges, chosen: np.ndarray) -> sparse.csr_array:
    chosen = chosen & (edges.sources != edges.targets)
    ends = edges.sources[chosen].astype(np.int32), edges.targets[chosen].astype(np.int32)
    # The real part sums a pair's weights, and the imaginary part counts them.
    pairs = np.minimum(*ends), np.maximum(*ends)
    totals = sparse.csr_array((edges.weights[chosen] + 1j, pairs), (len(edges.nodes),) * 2)
    means = totals.data.real / totals.data.imag
    upper = sparse.csr_array((means, totals.indices, totals.indptr), totals.shape)
    return upper + upper.T
