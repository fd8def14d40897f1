"""Which two columns of an edge list hold its nodes. What no rule makes plain is asked."""

import re
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from rocs_ppl.data import vocabulary as words
from rocs_ppl.data.choices import Choices, unclear
from rocs_ppl.data.columns import (
    as_signs,
    find_column,
    holds_values,
    is_bare_triple,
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
    """Return the ends' positions: as chosen, by their names, by their places, or by their cells."""
    if choices.source is not None:
        return named_column(table, choices.source), named_column(table, choices.target)
    if named := named_ends(table.columns):
        return named
    free = _possible_ends(table)
    key = None if choices.bipartite else find_column(table, words.NODE_NAMES)
    if table.empty or (len(free) == 2 and key is None):
        return free[0], free[1]
    cells = _Cells(table, free[:_MOST_COLUMNS], bool(choices.bipartite))
    if key is not None and cells.describe_nodes(key):
        doubt = "This looks like a table of nodes, not of edges"
    elif ends := cells.by_place() or cells.by_shared_names():
        return ends
    else:
        doubt = "It is unclear which two columns hold the nodes"
    source, target = table.columns[list(cells.likeliest())].tolist()
    remedy = f"Name the edges' ends, as in source={source!r}, target={target!r}"
    if cells.ends_in_a_weight():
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
        self.table, self.bipartite, self.first_two = table, bipartite, (columns[0], columns[1])
        self.names = {c: pd.Index(table.iloc[:, c].unique(), dtype=object) for c in columns}
        self.numbers = {c: parse_numbers(self.names[c][:_SAMPLE_NAMES])[0] for c in columns}
        self.texts = [c for c in columns if np.isnan(self.numbers[c]).mean() > 0.5]
        nodes = {
            c: self.names[c][self.names[c] != ""]
            for c, values in self.numbers.items()
            if not (bipartite or (values > np.floor(values)).any())  # fractions are measures
            if c < 2 or not np.isin(values, (-1, 0, 1)).all()  # and these are flags
        }
        self.shares: dict[Pair, float] = {}
        """The pairs that draw on the same names, with the share of those that both have."""
        for first, second in combinations(nodes, 2):
            both = nodes[first].isin(nodes[second]).sum()
            if (
                both
                and (share := both / (len(nodes[first]) + len(nodes[second]) - both))
                >= _LEAST_SHARE
            ):
                self.shares[first, second] = share

    def describe_nodes(self, key: int) -> bool:
        """Whether the rows are one for each id, with a label or with no other id beside it."""
        is_labelled = (
            len(self.names) == 2 and find_column(self.table, words.LABEL_NAMES) is not None
        )
        return self.table.iloc[:, key].is_unique and (is_labelled or not self.shares)

    def by_place(self) -> Pair | None:
        """The first two, if they are alone, or text before numbers, or before a bare weight."""
        if self.ends_in_a_weight():
            return None if self._may_start_with_a_time() else self.first_two
        return (
            self.first_two if len(self.names) == 2 or tuple(self.texts) == self.first_two else None
        )

    def by_shared_names(self) -> Pair | None:
        """The one pair that draws on the same names. Numbers of different things may by chance."""
        if len(self.shares) != 1 or self.ends_in_a_weight():
            return None
        [pair] = self.shares
        by_chance = pair[0] not in self.texts and name_different_things(
            *self.table.columns[list(pair)]
        )
        # Beside two columns with more names, the pair may describe those, as their teams do.
        most = max(len(self.names[end]) for end in pair)
        is_outdone = sum(len(names) > most for names in self.names.values()) > 1
        return None if is_outdone or (by_chance and pair != self.first_two) else pair

    def likeliest(self) -> Pair:
        """The pair to suggest."""

        def likeliness(pair: Pair) -> tuple[Any, ...]:
            headed = all(words.NODE_WORD.fullmatch(plain(self.table.columns[c])) for c in pair)
            fewest = min(len(self.names[end]) for end in pair)
            alike = (pair[0] in self.texts) == (pair[1] in self.texts)
            return headed, self.shares.get(pair, 0) * fewest, alike, fewest

        pairs = [(1, 2), (0, 2)] if self.ends_in_a_weight() else combinations(self.names, 2)
        return max(pairs, key=likeliness)

    def ends_in_a_weight(self) -> bool:
        """Whether the table has no header, and a third and last column that could be weights."""
        if not is_bare_triple(self.table) or len(self.names) < 3:
            return False
        return 2 not in self.texts or as_signs(self.table.iloc[:, 2]) is not None

    def _may_start_with_a_time(self) -> bool:
        """Whether the would-be weights are more like nodes than one of the first two columns is."""
        sizes = [len(names) for names in self.names.values()]
        has_relation = sizes[1] < min(sizes[0], sizes[2])
        rival = max(self.shares.get((1, 2), 0), has_relation * self.shares.get((0, 2), 0))
        if (0, 1) in self.shares:  # a few small weights can equal the nodes by chance
            return sizes[2] >= _FEW_NAMES and rival > 2 * self.shares[0, 1]
        first, second, third = self.numbers.values()
        is_apart = first.min() > second.max() and not self.bipartite
        mingle = all(
            a.min() <= np.median(b) <= a.max() for a, b in ((second, third), (third, second))
        )
        return bool(
            rival or (is_apart and mingle and third.max() > 1 and all(third == third.round()))
        )


def name_different_things(first: Any, second: Any) -> bool:
    """Whether two columns are headed as userId and movieId are, and unlike citing and cited."""
    names = [re.sub(r"\d", "", plain(name)) for name in (first, second)]
    alike = len({name.removeprefix("id")[:3] for name in names}) == 1 or min(map(len, names)) < 3
    return not (alike or named_ends([first, second]))
