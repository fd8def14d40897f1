"""Which two columns of an edge list hold its nodes. What no rule makes plain is asked."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from rocs_ppl.data import columns
from rocs_ppl.data.choices import Choices, unclear
from rocs_ppl.data.vocabulary import BOOKKEEPING, KIND_OF_EDGE, NODE_NAMES, NODE_WORD, WEIGHT_NAMES

Pair = tuple[int, int]

_MOST_COLUMNS = 30
_LEAST_SHARE = 0.1
_FEW_NAMES = 8  # so few small numbers can equal nodes by chance


def end_columns(table: pd.DataFrame, choices: Choices) -> Pair:
    """Return the ends: as chosen, as named, the only two left, or the two that share names."""
    if (source := choices.source) is not None:
        return columns.named_column(table, source), columns.named_column(table, choices.target)
    named, free = columns.named_ends(table.columns), _possible_ends(table)
    if named and not free[0] < named[1] < named[0]:  # in drug,target,source the last is a citation
        return named
    free[2:] = [column for column in free[2:] if not _is_measure(table.iloc[:, column])]
    key = columns.find_column(table, NODE_NAMES)
    lists_nodes = key is not None and table.iloc[:, key].is_unique
    if table.empty or (len(free) == 2 and (choices.bipartite or not lists_nodes)):
        return free[0], free[1]
    pair, is_plain = _sharing_pair(table, free, choices, lists_nodes)
    if is_plain and not (named or (lists_nodes and key in pair)):
        return pair
    advice, headings = "source={!r}, target={!r}".format, table.columns.tolist()
    remedy = f"Name the edges' ends, as in {advice(headings[pair[0]], headings[pair[1]])}"
    if columns.has_bare_weights(table):
        remedy += f", or {advice(*headings[:2])} if the third is a weight"
    if lists_nodes:
        raise unclear(table, "This looks like a table of nodes, not of edges", remedy)
    raise unclear(table, "It is unclear which two columns hold the nodes", remedy)


def _possible_ends(table: pd.DataFrame) -> list[int]:
    """Set aside weights and lists, and if that leaves enough, times and kinds of edge."""
    head, names = table.iloc[: columns.SAMPLE_ROWS], list(map(columns.plain, table.columns))
    free = [c for c, name in enumerate(names) if name not in WEIGHT_NAMES][:_MOST_COLUMNS]
    if len(free := [c for c in free if all(map(pd.api.types.is_hashable, head.iloc[:, c]))]) < 2:
        raise ValueError("An edge list needs two columns of nodes, but this has one.")
    kept = [c for c in free if not any(w.fullmatch(names[c]) for w in (BOOKKEEPING, KIND_OF_EDGE))]
    return kept if len(kept) > 1 else free


def _is_measure(cells: pd.Series) -> bool:
    """Whether a column holds fractions or flags."""
    values = columns.parse_numbers(cells.unique()[: columns.SAMPLE_ROWS])[0]
    return bool((values > np.floor(values)).any() or np.isin(values, (-1, 0, 1)).all())


def _sharing_pair(
    table: pd.DataFrame, free: list[int], choices: Choices, lists_nodes: bool
) -> tuple[Pair, bool]:
    """Return the pair that draws most on the same names, and whether it has no rival."""
    head, first_two = table.iloc[: columns.SAMPLE_ROWS], (free[0], free[1])
    texts = {c for c in free if columns.parse_numbers(head.iloc[:, c])[1].mean() > 0.5}
    names = {c: set(table.iloc[:, c].unique().tolist()) - {""} for c in free}
    shares = {(a, b): _share(names[a], names[b]) for a, b in combinations(free, 2)}
    # Numbers that never come again are likelier to count rows or seconds than to be nodes.
    counts = {c for c in {*free} - texts if len(names[c]) == len(table) >= _FEW_NAMES}
    if texts == {*first_two} and (shares[first_two] or not (any(shares.values()) or lists_nodes)):
        return first_two, True  # two columns of text, and numbers about them
    if is_bare := columns.has_bare_weights(table):
        own, sizes = shares.pop(first_two), [len(names[c]) for c in free]
        rival = max(shares.values()) if sizes[2] >= _FEW_NAMES else 0
        may_be_ends = own or choices.bipartite or 2 * sizes[2] < min(sizes[:2])
        if may_be_ends and rival <= 2 * own and counts != {0}:
            return first_two, True  # the third is less like nodes than these

    def likeliness(pair: Pair) -> tuple[Any, ...]:
        headed = all(NODE_WORD.fullmatch(columns.plain(table.columns[end])) for end in pair)
        fewest, alike = min(len(names[end]) for end in pair), len({*pair} & texts) != 1
        size = shares[pair] * fewest, alike, min(fewest, _FEW_NAMES)
        return len({*pair} & counts) != 1, headed, size, is_bare and pair

    pair = max(shares, key=likeliness)
    # Later numbers may share by chance, and text after two columns may describe those two.
    leads = pair == first_two or pair[0] in texts & {*first_two}
    return pair, leads and not is_bare and [p for p in shares if shares[p]] == [pair]


def _share(first: set[Any], second: set[Any]) -> float:
    share = len(first & second) / max(len(first | second), 1)
    return share if share >= _LEAST_SHARE else 0
