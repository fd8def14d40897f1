"""Node features as a similarity."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from rocs_ppl.data.columns import find_column, parse_numbers, require_numbers
from rocs_ppl.data.edges import as_numbers
from rocs_ppl.data.nodes import NodeIndex
from rocs_ppl.data.similarity import Similarity, as_similarity, is_unlabelled
from rocs_ppl.data.vocabulary import NODE_NAMES

MAX_DENSE_NODES = 2_000
NUM_NEIGHBOURS = 20
_MOSTLY_ZERO = 0.25
_MAX_TREE_COLUMNS = 64


def feature_similarity(features: Any, nodes: NodeIndex) -> Similarity:
    """Turn a table of features into a similarity between nodes.

    Non-negative numbers that are mostly zero (tags, word counts) are compared by their cosine.
    In any other table each column counts equally, whatever its scale or type, and the similarity
    is ``exp(-squared distance / its mean)``. Past `MAX_DENSE_NODES` nodes only each node's
    `NUM_NEIGHBOURS` nearest neighbours are kept, in a sparse matrix.
    """
    numbers, categories = _split_by_type(features, nodes)
    values = numbers.data if sparse.issparse(numbers) else numbers
    if np.isinf(values).any():
        raise ValueError("Features must be finite; leave a gap or NaN for an unknown value.")
    mostly_zero = np.count_nonzero(np.nan_to_num(values)) < _MOSTLY_ZERO * np.prod(numbers.shape)
    by_cosine = sparse.issparse(numbers) or (
        mostly_zero and not categories and not (values < 0).any()
    )
    points = _unit_rows(numbers) if by_cosine else _standardised(numbers, categories)
    norms = points.multiply(points).sum(axis=1)
    mean_distance = 2 * (norms.mean() - np.square(points.mean(axis=0)).sum())
    if mean_distance < 1e-12:
        raise ValueError("The features do not tell which nodes are alike: no column varies.")

    def from_distance(squared: np.ndarray) -> np.ndarray:
        return (1 - squared / 2).clip(0) if by_cosine else np.exp(-squared / mean_distance)

    described = norms > 0 if by_cosine else np.ones(len(nodes), dtype=bool)
    if len(nodes) <= MAX_DENSE_NODES:
        squared = (norms[:, None] + norms - 2 * (points @ points.T).toarray()).clip(0)
        similarity = from_distance(squared) * np.outer(described, described)
        np.fill_diagonal(similarity, 1.0)
        return as_similarity(similarity, nodes)
    kept = np.flatnonzero(described)
    distances, neighbours = _nearest_neighbours(points[kept])
    pairs = kept.repeat(neighbours.shape[1]), kept[neighbours.ravel()]
    graph = sparse.csr_array((from_distance(distances.ravel() ** 2), pairs), (len(nodes),) * 2)
    return as_similarity(graph.maximum(graph.T) + sparse.eye_array(len(nodes)), nodes)


def _split_by_type(features: Any, nodes: NodeIndex) -> tuple[Any, list[np.ndarray]]:
    """Return the numeric columns, and the codes of the others (-1 in gaps), in node order."""
    if sparse.issparse(features):
        table = sparse.csr_array(as_numbers(features, "features"), dtype=float)
    elif isinstance(features, pd.DataFrame | pd.Series):
        table = _in_node_order(pd.DataFrame(features), nodes)
    elif isinstance(features, dict):
        raise TypeError("Give the features as a DataFrame with one row for each node.")
    else:
        table = pd.DataFrame(features)
    if table.shape[0] != len(nodes):
        raise ValueError(
            f"The features have {table.shape[0]} rows, but there are {len(nodes)} nodes."
        )
    if sparse.issparse(table):
        return table, []
    numbers, not_numbers = parse_numbers(table)
    is_text = not_numbers.any(axis=0) | (table.dtypes == "category").to_numpy()
    for column in np.flatnonzero(is_text & (table.dtypes != "category").to_numpy()):
        _check_is_text(table.iloc[:, [column]])
    gaps = np.isnan(numbers) & ~not_numbers
    categories = [
        pd.factorize(table.iloc[:, column].mask(gaps[:, column]))[0]
        for column in np.flatnonzero(is_text)
    ]
    # A column of names, in which no two nodes agree, says nothing about who is alike.
    return numbers[:, ~is_text], [
        codes for codes in categories if codes.max() + 1 < sum(codes >= 0)
    ]


def _check_is_text(column: pd.DataFrame) -> None:
    """Numbers with a typo or a unit among them would otherwise pass for categories."""
    distinct = column.iloc[:, 0].drop_duplicates().astype(str)
    if len(distinct) > 2 and distinct.str.fullmatch(r"\W?\d[\d.,\s]*\W?").mean() > 0.5:
        require_numbers(column)


def _in_node_order(table: pd.DataFrame, nodes: NodeIndex) -> pd.DataFrame:
    if table.index.name is None and table.index.dtype.kind == "i" and table.shape[1] > 1:
        # Only row numbers down the side, so the nodes may be in a column. Comparing as text
        # means that 1 for "1" is reported below instead of passing for a feature.
        named = find_column(table, NODE_NAMES)
        found = nodes.index.astype(str).isin(table.iloc[:, named or 0].astype(str))
        if found.all() or (named is not None and found.any()):
            table = table.set_index(table.columns[named or 0])
    if is_unlabelled(table.index, nodes):
        return table
    return table.iloc[NodeIndex(table.index).positions(nodes.index, "the features")]


def _unit_rows(numbers: Any) -> sparse.csr_array:
    points = sparse.csr_array(numbers, copy=True)
    points.data = np.nan_to_num(points.data)
    lengths = np.sqrt(points.multiply(points).sum(axis=1))
    return sparse.csr_array(points.multiply(1 / np.where(lengths > 0, lengths, 1)[:, None]))


def _standardised(numbers: np.ndarray, categories: list[np.ndarray]) -> sparse.csr_array:
    """Give every column variance 1. A missing number sits at the mean."""
    table = pd.DataFrame(numbers)
    table = table.loc[:, table.max() > table.min()]
    blocks = [sparse.csr_array(((table - table.mean()) / table.std(ddof=0)).fillna(0).to_numpy())]
    for codes in categories:
        known = np.flatnonzero(codes >= 0)
        variance = 1 - np.square(np.bincount(codes[known]) / len(known)).sum()
        if variance > 0:
            entries = np.full(len(known), variance**-0.5), (known, codes[known])
            blocks.append(sparse.csr_array(entries, shape=(len(codes), codes.max() + 1)))
    return sparse.hstack(blocks, format="csr")


def _nearest_neighbours(points: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    from sklearn import config_context
    from sklearn.neighbors import NearestNeighbors

    size = points.shape[0]
    if size < 2:
        raise ValueError("The features do not tell which nodes are alike: all rows but one are 0.")
    # Without this jitter, all nodes with equal features would choose the same few neighbours.
    jitter = np.random.default_rng(0).uniform(0, 1e-3, size=(size, 2))
    points = sparse.hstack([points, sparse.csr_array(jitter)], format="csr")
    if points.shape[1] <= _MAX_TREE_COLUMNS or points.nnz > _MOSTLY_ZERO * size * points.shape[1]:
        points = points.toarray()
    with config_context(working_memory=128):
        return NearestNeighbors(n_neighbors=min(NUM_NEIGHBOURS, size - 1)).fit(points).kneighbors()
