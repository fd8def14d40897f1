"""The user's node names, and their positions in arrays."""

import difflib
import json
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rocs_ppl.data.names import decode_names, encode_names

_NAMES_SEARCHED_FOR_MATCHES = 50_000


def as_index(names: Iterable[Any]) -> pd.Index:
    """Put names in a flat index without changing any: tuples stay whole, and 1 stays an int."""
    if isinstance(names, pd.MultiIndex):
        return names.to_flat_index()
    if isinstance(names, pd.Index | pd.Series | np.ndarray | range):
        index = pd.Index(names, tupleize_cols=False)
        return pd.Index(index.to_numpy()) if isinstance(index, pd.CategoricalIndex) else index
    index = pd.Index(np.fromiter(names, dtype=object), dtype=object, tupleize_cols=False)
    return index.infer_objects() if index.inferred_type in ("integer", "string") else index


def as_pandas(data: Any) -> Any:
    """Return a Polars or Arrow table as a DataFrame, and anything else as it is."""
    if type(data).__module__.partition(".")[0] not in ("polars", "pyarrow"):
        return data
    return (data.collect() if hasattr(data, "collect") else data).to_pandas()


class NodeIndex:
    """Distinct node names in a fixed order.

    Parameters
    ----------
    names
        Any hashable objects. ``range(n)`` takes no memory.

    Attributes
    ----------
    index : pandas.Index
        The names as a flat index, to key results with.
    """

    index: pd.Index

    def __init__(self, names: Iterable[Hashable]) -> None:
        if isinstance(names, str):
            raise TypeError(f"Expected a collection of nodes, not the text {names!r}.")
        self.index = as_index(names.index if isinstance(names, NodeIndex) else names).rename("node")
        if not self.index.is_unique:
            repeated = self.index[self.index.duplicated()].tolist()[0]
            raise ValueError(f"Node {repeated!r} is listed more than once.")

    @classmethod
    def from_mentions(cls, mentions: pd.Index) -> tuple[NodeIndex, np.ndarray]:
        """Return the distinct names, sorted, and the position of each mention.

        Sorting makes the node order independent of the order and the presence of edges.
        """
        codes, names = mentions.factorize()
        order = _natural_order(names)
        return cls(names[order]), np.argsort(order)[codes]

    @cached_property
    def names(self) -> list[Any]:
        """The names, as a list."""
        return self.index.tolist()

    def positions(self, names: Iterable[Hashable], source: str = "the network") -> np.ndarray:
        """Return the position of each name; an unknown one is reported as not in `source`."""
        wanted = as_index(names)
        positions = self.index.get_indexer(wanted)
        absent = positions < 0
        if absent.any():
            raise ValueError(self._describe_unknown(wanted[absent].unique(), source))
        return positions

    def _describe_unknown(self, unknown: pd.Index, source: str) -> str:
        name = unknown[:1].tolist()[0]
        message = f"Node {name!r} is not in {source}"
        message += f" (nor are {len(unknown) - 1:,} more)." if len(unknown) > 1 else "."
        known = self.index[:_NAMES_SEARCHED_FOR_MATCHES].tolist()
        by_text = {str(node).casefold(): node for node in known}
        matches = difflib.get_close_matches(str(name).casefold(), by_text)
        if matches:
            message += f" Close matches: {', '.join(repr(by_text[text]) for text in matches)}."
        return message

    def to_json(self) -> str:
        """Return JSON text from which `from_json` rebuilds the names with their types.

        A name of a type that JSON cannot hold is saved as its ``repr``, with a warning.
        """
        if self.index.dtype.kind == "i" and self.index.equals(pd.RangeIndex(len(self))):
            return json.dumps(len(self))
        return json.dumps(encode_names(self.names))

    @classmethod
    def from_json(cls, text: str) -> NodeIndex:
        """Rebuild an index from the output of `to_json`."""
        saved = json.loads(text)
        return cls(range(saved) if isinstance(saved, int) else decode_names(saved))

    def __len__(self) -> int:
        return len(self.index)

    def __iter__(self) -> Any:
        return iter(self.names)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NodeIndex) and self.index.equals(other.index)

    def __repr__(self) -> str:
        first = ", ".join(map(repr, self.index[:5].tolist()))
        return f"NodeIndex({len(self):,} nodes: {first}{', ...' if len(self) > 5 else ''})"


def _natural_order(names: pd.Index) -> np.ndarray:
    if names.inferred_type == "string":
        text = names.to_numpy(dtype=np.dtypes.StringDType())
        order = np.argsort(text, kind="stable")
        if np.strings.isdigit(text).all():  # "9" comes before "10"
            order = order[np.argsort(np.strings.str_len(text)[order], kind="stable")]
        return order
    try:
        return names.argsort()
    except TypeError:  # names of several types
        return np.argsort([repr(name) for name in names])


def pair_ends(pairs: Any) -> tuple[pd.Index, pd.Index]:
    """Split pairs of names (tuples, an (n, 2) array or a DataFrame) into first and second ends."""
    if isinstance(pairs := as_pandas(pairs), pd.DataFrame):
        if {"source", "target"} <= set(pairs.columns):
            pairs = pairs[["source", "target"]]
        if pairs.shape[1] != 2:
            raise ValueError("A table of pairs needs two columns, or 'source' and 'target'.")
        return as_index(pairs.iloc[:, 0]), as_index(pairs.iloc[:, 1])
    if hasattr(pairs, "__array__") and np.ndim(pairs) == 2:
        pairs = np.asarray(pairs)
        if pairs.shape[1] != 2:
            raise ValueError(f"An array of pairs needs shape (n, 2), not {pairs.shape}.")
        return as_index(pairs[:, 0]), as_index(pairs[:, 1])
    pairs = list(pairs)
    if not set(map(type, pairs)) <= {tuple, list} or set(map(len, pairs)) - {2}:
        for pair in pairs:
            if isinstance(pair, str) or not hasattr(pair, "__getitem__") or np.isscalar(pair):
                raise ValueError(f"Expected a list of pairs such as [('a', 'b')]; found {pair!r}.")
            if len(pair) != 2:
                raise ValueError(f"A pair has two nodes; found {pair!r}.")
    return as_index([pair[0] for pair in pairs]), as_index([pair[1] for pair in pairs])
