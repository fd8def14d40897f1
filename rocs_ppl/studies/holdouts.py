"""Ways to hide part of a network from the methods under test.

A hold-out's ``splits(network, seed)`` gives a list of :class:`Split`. Test pairs become unknown in
the training network, links and non-links alike, or under `AbsentLinks` absent. The network keeps
its shape.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from rocs_ppl.arguments import check_count, check_fraction
from rocs_ppl.data.kinds import Side, end_of
from rocs_ppl.data.network import Network
from rocs_ppl.stacking.graph import without_links
from rocs_ppl.studies import negatives
from rocs_ppl.studies.metrics import link_metrics
from rocs_ppl.studies.pair_codes import PairCodes

__all__ = [
    "AbsentLinks",
    "GivenPairs",
    "Holdout",
    "KFold",
    "NewNodes",
    "RandomPairs",
    "SampledEdges",
    "Split",
]

MAX_TEST_PAIRS = 10_000_000


@dataclass(frozen=True, eq=False)
class Split:
    """A training network and the pairs hidden from it.

    Attributes
    ----------
    train : Network
        The network with every test pair unknown, or every one absent.
    rows, columns : numpy.ndarray
        Positions of the test pairs, in row order: their order says nothing about their labels.
    labels : numpy.ndarray
        Whether each test pair is a link.
    weights : numpy.ndarray or None
        If the test pairs are a sample, how many pairs each stands for.
    """

    train: Network
    rows: np.ndarray
    columns: np.ndarray
    labels: np.ndarray
    weights: np.ndarray | None = None

    @property
    def pairs(self) -> list[tuple[Hashable, Hashable]]:
        """The test pairs by node name, as ``predict`` takes them."""
        sources, targets = self.train.rows.index[self.rows], self.train.columns.index[self.columns]
        return list(zip(sources.tolist(), targets.tolist(), strict=True))

    def score(
        self, scores: np.ndarray, k: int | None = None, is_probability: bool = True
    ) -> dict[str, float]:
        """The `link_metrics` of predictions for `pairs`, with links ranked node by node."""
        # A node's list as a target is apart from its list as a source, if links have direction.
        offset = self.train.shape[0] * (self.train.kind != "undirected")
        ends = np.array([self.rows, self.columns + offset])
        return link_metrics(
            self.labels, scores, k=k, is_probability=is_probability, weights=self.weights, ends=ends
        )


class Holdout(Protocol):
    """Anything that splits a network."""

    def splits(self, network: Network, seed: int = 0) -> list[Split]:
        """Return the splits of one repeat: one, or one a fold."""
        ...


@dataclass(frozen=True)
class RandomPairs:
    """Hide each pair, link or not, with probability ``fraction``."""

    fraction: float = 0.1

    def __post_init__(self) -> None:
        check_fraction("fraction", self.fraction)

    def splits(self, network: Network, seed: int = 0) -> list[Split]:
        """Return one split."""
        count = PairCodes(network).count
        _check_size(count * self.fraction)
        rng = np.random.default_rng(seed)
        # Drawing in blocks gives the same stream as one draw, in bounded memory.
        block = 2**22
        chosen = [
            start + np.flatnonzero(rng.random(min(block, count - start)) < self.fraction)
            for start in range(0, count, block)
        ]
        return [_hide(network, np.concatenate(chosen))]


@dataclass(frozen=True)
class KFold:
    """Deal the pairs at random into ``num_folds`` equal folds, and hide each in turn."""

    num_folds: int = 5

    def __post_init__(self) -> None:
        check_count("num_folds", self.num_folds, 2)

    def splits(self, network: Network, seed: int = 0) -> list[Split]:
        """Return one split a fold."""
        count = PairCodes(network).count
        _check_size(count)
        shuffled = np.random.default_rng(seed).permutation(count)
        return [_hide(network, fold) for fold in np.array_split(shuffled, self.num_folds)]


@dataclass(frozen=True)
class SampledEdges:
    """Hide ``fraction`` of the links and as many random non-links, at a cost linear in the links.

    Half of the test pairs are links, so only the ranking metrics carry over to the whole network.
    """

    fraction: float = 0.1

    def __post_init__(self) -> None:
        check_fraction("fraction", self.fraction)

    def splits(self, network: Network, seed: int = 0) -> list[Split]:
        """Return one split."""
        codes = PairCodes(network)
        links = np.sort(codes.encode(*network.links.T))
        taken = negatives.settled(network)
        size, num_non_links = round(self.fraction * len(links)), codes.count - len(taken)
        if size > num_non_links:
            raise ValueError(
                f"Hiding {size} links needs as many non-links, but the network has "
                f"{num_non_links}. For a network this dense, use RandomPairs (--holdout pairs)."
            )
        rng = np.random.default_rng(seed)
        test_links = rng.choice(links, size, replace=False)
        non_links = negatives.draw_others(taken, codes.count, size, rng)
        return [_hide(network, np.concatenate([test_links, non_links]))]


@dataclass(frozen=True)
class AbsentLinks:
    """Make ``fraction`` of the links absent, as undiscovered links are, and rank all absent pairs.

    Average precision is then over all pairs. In a large network a weighted sample stands for the
    non-links. With ``hard_negatives``, they are instead that many for each end of a hidden link:
    its nearest by resource allocation in the training network.
    """

    fraction: float = 0.1
    hard_negatives: int | None = None

    def __post_init__(self) -> None:
        check_fraction("fraction", self.fraction)
        if self.hard_negatives is not None:
            check_count("hard_negatives", self.hard_negatives, 1)

    def splits(self, network: Network, seed: int = 0) -> list[Split]:
        """Return one split."""
        size = round(self.fraction * network.num_edges)
        if not size:
            raise ValueError("The hold-out hides no link. Hide a larger share of the network.")
        chosen = np.random.default_rng(seed).choice(network.num_edges, size, replace=False)
        return [self.hiding(network, network.links[chosen], seed)]

    def hiding(self, network: Network, links: np.ndarray, seed: int = 0) -> Split:
        """Return the split that hides these links, which are pairs of positions."""
        codes, rng = PairCodes(network), np.random.default_rng([seed, 1])
        ends = np.vstack([links, links[:, ::-1]]) if _is_mutual(network) else links
        is_hidden = np.isin(codes.encode(*network.links.T), codes.encode(*ends.T))
        train, hidden = without_links(network, is_hidden), network.links[is_hidden]
        if self.hard_negatives is None:
            others, weights = negatives.standing_for_all(network, train, rng)
        else:
            others = negatives.hard_for_ends(network, train, hidden, self.hard_negatives, rng)
            weights = np.ones(len(others))
        test = np.append(codes.encode(*hidden.T), others)
        _check_size(len(test))
        order, weights = np.argsort(test), np.append(np.ones(len(hidden)), weights)
        return Split(train, *codes.decode(test[order]), order < len(hidden), weights[order])


@dataclass(frozen=True)
class NewNodes:
    """Pick each node with probability ``fraction`` and hide all of its pairs.

    ``side`` says which nodes of a bipartite network are new, such as new drugs or new targets.
    """

    fraction: float = 0.15
    side: Side = "row"

    def __post_init__(self) -> None:
        check_fraction("fraction", self.fraction)
        end_of(self.side)  # refuses any other word

    def splits(self, network: Network, seed: int = 0) -> list[Split]:
        """Return one split."""
        order = 1 if self.side == "row" else -1
        num_candidates, num_partners = network.shape[::order]
        picked = np.flatnonzero(np.random.default_rng(seed).random(num_candidates) < self.fraction)
        _check_size(len(picked) * num_partners)
        new, partner = np.repeat(picked, num_partners), np.tile(range(num_partners), len(picked))
        if network.kind == "bipartite":
            rows, columns = (new, partner)[::order]
        else:
            new, partner = new[new != partner], partner[new != partner]
            rows, columns = np.concatenate([new, partner]), np.concatenate([partner, new])
        return [_hide(network, PairCodes(network).encode(rows, columns))]


class GivenPairs:
    """Hide the user's own test pairs. Each argument is one fold, and labels come from the network.

    Examples
    --------
    >>> holdout = GivenPairs([("ann", "bob"), ("ann", "cy")])
    """

    def __init__(self, *folds: Iterable[tuple[Hashable, Hashable]]) -> None:
        if not folds:
            raise ValueError("GivenPairs needs at least one collection of test pairs.")
        # An iterator would be spent after the first repeat.
        self.folds = [list(fold) if iter(fold) is fold else fold for fold in folds]

    def splits(self, network: Network, seed: int = 0) -> list[Split]:
        """Return one split a fold, whatever the seed."""
        codes = PairCodes(network)
        unknown = codes.encode(*network.unknown.T)
        splits = []
        for fold in self.folds:
            rows, columns = network.pair_positions(fold)
            test = codes.encode(rows, columns)
            loops = (rows == columns) & (network.kind != "bipartite")
            for position in np.flatnonzero(loops | np.isin(test, unknown))[:1]:
                pair = network.rows.names[rows[position]], network.columns.names[columns[position]]
                raise ValueError(
                    f"The test pair {pair} has no known state in the network. Give the whole "
                    "network, test links included: the hold-out hides them."
                )
            splits.append(_hide(network, test))
        return splits


def _hide(network: Network, test: np.ndarray) -> Split:
    codes = PairCodes(network)
    # The result is sorted, which keeps the labels out of the pairs' order.
    test = np.setdiff1d(test, codes.encode(*network.unknown.T))
    if not len(test):
        raise ValueError("The hold-out hides no known pair. Hide a larger share of the network.")
    rows, columns = codes.decode(test)
    labels = np.isin(test, codes.encode(*network.links.T))
    hidden = (
        np.append([rows, columns], [columns, rows], 1) if _is_mutual(network) else (rows, columns)
    )
    return Split(network.hide_positions(*hidden), rows, columns, labels)


def _is_mutual(network: Network) -> bool:
    """Whether no arc is known to be one-way, so that a pair's reverse would give it away."""
    if network.kind != "directed":
        return False
    codes = PairCodes(network)
    reverse = codes.encode(*network.links[:, ::-1].T)
    linked, unknown = (
        np.isin(reverse, codes.encode(*p.T)) for p in (network.links, network.unknown)
    )
    return bool(linked.any() and (linked | unknown).all())


def _check_size(num_test_pairs: float) -> None:
    if num_test_pairs > MAX_TEST_PAIRS:
        raise ValueError(
            f"This hold-out would hide {num_test_pairs:,.0f} pairs, and the limit is "
            f"{MAX_TEST_PAIRS:,}. For a network this large, use SampledEdges (--holdout edges)."
        )
