"""Which two columns of an edge list hold its nodes. What no rule makes plain is asked."""

import re
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from rocs_ppl.data import vocabulary as words
from rocs_ppl.data.choices import Choices, unclear
from rocs_ppl.data.columns import (
    find_column,
    has_bare_weights,
    holds_values,
    named_column,
    named_ends,
    parse_numbers,
    plain,
)

Pair = tuple[int, int]

_MOST_COLUMNS = 30
_SAMPLE_NAMES = 500
_LEAST_SHARE = 0.1
_FEW_NAMES = 8


def end_columns(table: pd.DataFrame, choices: Choices) -> Pair:
    """Return the ends' positions: as chosen, by their names, or by their cells."""
    if choices.source is not None:
        return named_column(table, choices.source), named_column(table, choices.target)
    named, free = named_ends(table.columns), _possible_ends(table)
    # In drug,target,source the last is where the fact comes from.
    if named and not free[0] < named[1] < named[0]:
        return named
    key = None if choices.bipartite else find_column(table, words.NODE_NAMES)
    if table.empty or (len(free) == 2 and key is None):
        return free[0], free[1]
    cells = _Cells(table, free[:_MOST_COLUMNS], bool(choices.bipartite))
    doubt = "It is unclear which two columns hold the nodes"
    if key is not None and cells.describe_nodes(key):
        doubt = "This looks like a table of nodes, not of edges"
    elif not named and (ends := cells.plain_ends()):
        return ends
    source, target = table.columns[list(cells.likeliest())].tolist()
    remedy = f"Name the edges' ends, as in source={source!r}, target={target!r}"
    if cells.has_bare_weights:
        source, target = table.columns[:2].tolist()
        remedy += f", or source={source!r}, target={target!r} if the third is a weight"
    raise unclear(table, doubt, remedy)


def _possible_ends(table: pd.DataFrame) -> list[int]:
    """Set aside the columns named as weights, and if that leaves enough, as times or kinds."""
    names = {c: plain(name) for c, (name, cells) in enumerate(table.items()) if holds_values(cells)}
    if len(free := [c for c in names if names[c] not in words.WEIGHT_NAMES]) < 2:
        raise ValueError("An edge list needs two columns of nodes, but this has one.")
    others = words.BOOKKEEPING, words.KIND_OF_EDGE
    kept = [c for c in free if not any(other.fullmatch(names[c]) for other in others)]
    return kept if len(kept) > 1 else free


class _Cells:
    """What the possible ends hold, and the rules that go by it."""

    def __init__(self, table: pd.DataFrame, columns: list[int], bipartite: bool) -> None:
        self.table, self.first_two = table, (columns[0], columns[1])
        self.has_bare_weights = len(columns) == 3 and has_bare_weights(table)
        distinct = {c: table.iloc[:, c].unique() for c in columns}
        self.names = {c: set(distinct[c].tolist()) - {""} for c in columns}
        self.numbers = {c: parse_numbers(distinct[c][:_SAMPLE_NAMES])[0] for c in columns}
        self.texts = tuple(c for c in columns if np.isnan(self.numbers[c]).mean() > 0.5)
        self.nodes = [
            c
            for c, values in self.numbers.items()
            if not (bipartite or (values > np.floor(values)).any())  # fractions are measures
            if c < 2 or not np.isin(values, (-1, 0, 1)).all()  # and these are flags
        ]
        self.shares: dict[Pair, float] = {}
        """The pairs that draw on the same names, with the share of those that both have."""
        for pair in combinations(self.nodes, 2):
            first, second = (self.names[end] for end in pair)
            both = len(first & second)
            if (share := both / max(len(first) + len(second) - both, 1)) >= _LEAST_SHARE:
                self.shares[pair] = share

    def describe_nodes(self, key: int) -> bool:
        """Whether the rows are one for each id, with a label or with no names that recur."""
        is_labelled = find_column(self.table, words.LABEL_NAMES) is not None
        names_recur = any(first in self.texts for first, _ in self.shares)
        return self.table.iloc[:, key].is_unique and (is_labelled or not names_recur)

    def plain_ends(self) -> Pair | None:
        """Two before a bare weight, two of text before numbers, or the two that share names."""
        if self.has_bare_weights:
            return None if self._third_may_be_a_node() else self.first_two
        is_unrivalled = self.first_two in self.shares or not self.shares
        if len(self.names) == 2 or (self.texts == self.first_two and is_unrivalled):
            return self.first_two
        if len(self.shares) != 1:
            return None
        [pair] = self.shares
        by_chance = pair != self.first_two and pair[0] not in self.texts  # as small counts do
        # Beside two columns with more names, the pair may describe those, as their teams do.
        most = max(len(self.names[end]) for end in pair)
        is_outdone = sum(len(names) > most for names in self.names.values()) > 1
        return None if by_chance or is_outdone else pair

    def _third_may_be_a_node(self) -> bool:
        """Whether it could be one, with a time first or a relation second."""
        if 2 not in self.nodes or self.texts == (0, 1):
            return False
        if (0, 1) in self.shares:  # a few small weights can equal the nodes by chance
            rival = max(self.shares.get(pair, 0) for pair in ((0, 2), (1, 2)))
            return len(self.names[2]) >= _FEW_NAMES and rival > 2 * self.shares[0, 1]
        has_relation = (0, 2) in self.shares and len(self.names[1]) < len(self.names[0])
        # A date or a word has no minimum, so it counts as apart too.
        is_apart = not self.numbers[0].min() <= self.numbers[1].max()
        return (1, 2) in self.shares or has_relation or is_apart

    def likeliest(self) -> Pair:
        """The pair to suggest."""

        def likeliness(pair: Pair) -> tuple[Any, ...]:
            headed = all(words.NODE_WORD.fullmatch(plain(self.table.columns[c])) for c in pair)
            fewest = min(len(self.names[end]) for end in pair)
            alike = (pair[0] in self.texts) == (pair[1] in self.texts)
            return headed, self.shares.get(pair, 0) * fewest, alike, fewest

        pairs = [(1, 2), (0, 2)] if self.has_bare_weights else combinations(self.names, 2)
        return max(pairs, key=likeliness)


def name_different_things(first: Any, second: Any) -> bool:
    """Whether two columns are headed as userId and movieId are, and unlike citing and cited."""
    names = [re.sub(r"\d", "", plain(name)) for name in (first, second)]
    alike = len({name.removeprefix("id")[:3] for name in names}) == 1 or min(map(len, names)) < 3
    return not (alike or named_ends([first, second]))
