"""The known labels, as distributions over the user's classes."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rocs_ppl.data.limits import MAX_DENSE_CELLS, check_size
from rocs_ppl.data.nodes import NodeIndex, as_index
from rocs_ppl.data.tables import read_labels
from rocs_ppl.data.vocabulary import GAPS

_GAP_WORDS = {*GAPS, "unknown", "unlabeled", "unlabelled"}
_GAP_NUMBERS = {"-1", "-1.0"}


@dataclass(frozen=True)
class Seeds:
    """Labelled nodes, in node order.

    Attributes
    ----------
    positions : (labels,) int
    distributions : (labels, classes) float
        The paper's p_i: one-hot for a hard label.
    classes : pandas.Index
    """

    positions: np.ndarray
    distributions: np.ndarray
    classes: pd.Index

    @property
    def codes(self) -> np.ndarray:
        """Each label's likeliest class, as a position in `classes`."""
        return self.distributions.argmax(axis=1)

    @property
    def prior(self) -> np.ndarray:
        """The share of each class among the labels."""
        return self.distributions.mean(axis=0)

    def select(self, kept: np.ndarray) -> Seeds:
        """Keep some of the labels, and all of the classes."""
        return Seeds(self.positions[kept], self.distributions[kept], self.classes)

    def mask(self, num_nodes: int) -> np.ndarray:
        """Return whether each node is labelled."""
        labelled = np.zeros(num_nodes, dtype=bool)
        labelled[self.positions] = True
        return labelled

    def __len__(self) -> int:
        return len(self.positions)


def as_seeds(labels: Any, nodes: NodeIndex) -> Seeds:
    """Read hard labels (a dict, Series or file) or soft ones (a DataFrame or dict of dicts)."""
    if isinstance(labels, str | os.PathLike):
        labels = read_labels(labels, nodes)
    if isinstance(labels, Mapping) and isinstance(next(iter(labels.values()), None), Mapping):
        labels = pd.DataFrame(list(labels.values()), index=as_index(labels)).fillna(0)
    if not isinstance(labels, pd.DataFrame):
        positions, codes, classes = hard_labels(labels, nodes)
        _check_classes(classes, len(nodes))
        if len(positions) == len(nodes):
            _check_gaps_are_marked(classes, codes)
        return Seeds(positions, (codes[:, None] == np.arange(len(classes))) * 1.0, classes)
    positions = nodes.positions(NodeIndex(labels.index).index, "the graph")
    distributions, classes = _distributions(labels), as_index(labels.columns).rename("class")
    _check_classes(classes[distributions.any(axis=0)], len(nodes))
    return Seeds(positions, distributions, classes).select(np.argsort(positions))


def hard_labels(labels: Any, nodes: NodeIndex) -> tuple[np.ndarray, np.ndarray, pd.Index]:
    """Return the labelled nodes' positions in order, their classes' codes, and the classes.

    None and NaN are gaps, not classes.
    """
    if isinstance(labels, pd.Series):
        names, values = as_index(labels.index), as_index(labels)
    elif isinstance(labels, Mapping):
        names, values = as_index(labels), as_index(labels.values())
    else:
        raise TypeError(
            f"`labels` must be a dict or a Series from node to class, not {type(labels).__name__}. "
            "Leave unlabelled nodes out."
        )
    known = ~values.isna()
    listed = nodes.positions(names[known], "the graph")
    classes, codes = NodeIndex.from_mentions(values[known])
    positions, first, again = np.unique(listed, return_index=True, return_inverse=True)
    if (differs := codes != codes[first][again]).any():
        raise ValueError(f"Node {names[known][differs].tolist()[0]!r} has two different labels.")
    return positions, codes[first], classes.index.rename("class")


def _distributions(table: pd.DataFrame) -> np.ndarray:
    advice = (
        "Soft labels have a column for each class, and rows of probabilities that sum to 1. "
        "Give hard labels as a dict or a Series."
    )
    try:
        values = table.to_numpy(dtype=float)
    except TypeError, ValueError:
        raise ValueError(f"The table of labels holds more than numbers. {advice}") from None
    valid = (values >= 0).all(axis=1) & np.isclose(values.sum(axis=1), 1, atol=0.02)
    if not valid.all():
        node = table.index[~valid].tolist()[0]
        raise ValueError(f"The label of node {node!r} is not a distribution. {advice}")
    if not table.columns.is_unique:
        raise ValueError(f"A class heads two columns. {advice}")
    return values / values.sum(axis=1, keepdims=True)


def _check_gaps_are_marked(classes: pd.Index, codes: np.ndarray) -> None:
    """Refuse labels for every node, if most of them look like another tool's mark for a gap."""
    counts = np.bincount(codes)
    commonest = classes.tolist()[counts.argmax()]
    text = str(commonest).strip().lower()
    are_signs = {str(name).removesuffix(".0").lstrip("+") for name in classes} == {"-1", "1"}
    is_gap = text in _GAP_WORDS or (text in _GAP_NUMBERS and not are_signs)
    if is_gap and 2 * counts.max() >= len(codes):
        raise ValueError(
            f"Every node has a label, and {counts.max():,} of the {len(codes):,} are "
            f"{commonest!r}, so there is nothing to predict. To mark a gap, leave the node out, "
            f"or leave its class empty. If {commonest!r} is a class, rename it."
        )


def _check_classes(classes: pd.Index, num_nodes: int) -> None:
    if len(classes) == 0:
        raise ValueError("No node is labelled. Label at least one node of each class.")
    if len(classes) == 1:
        raise ValueError(
            f"Every label is {classes.tolist()[0]!r}. Label nodes of at least two classes."
        )
    check_size(num_nodes * len(classes), MAX_DENSE_CELLS, "scores (nodes times classes)")
