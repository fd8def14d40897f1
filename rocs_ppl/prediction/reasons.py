"""Why a pair is likely, in terms that a user can look up in their own data."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rocs_ppl import markup
from rocs_ppl.posterior.fit import Fit
from rocs_ppl.posterior.wording import wrapped
from rocs_ppl.stacking import kinds
from rocs_ppl.stacking.evidence import Evidence
from rocs_ppl.stacking.products import cells, inverse, shared_entries
from rocs_ppl.stacking.votes import SHARPNESS

CLUSTERS, TYPICAL = "clusters", "typical pair"
_CLUSTERS_HEADING, _NONE = "ROCS clusters", ": none"
_ITEMS, _LEAST_SHOWN = 3, 0.05

Names = Sequence[Mapping[Hashable, Any]]
"""What to call the rows, and the columns."""


class Reasons(NamedTuple):
    """The evidence for one pair, and what each piece adds to its log-odds."""

    probability: float
    state: str
    """The pair's state in the network: "absent", "unknown", or "linked". A link is explained as if
    it were absent."""
    terms: pd.DataFrame
    """A row for each piece: its kind of ``evidence``; in words, its ``heading`` and ``item``; the
    ``nodes`` that it names; and its ``contribution``."""

    def lines(self) -> list[tuple[float, str]]:
        """Each heading's weight, and its items with their parts of it, the strongest first."""
        lines = []
        for weight, heading, terms in self._headings():
            parts = terms["contribution"].map(" [{:+.2f}]".format) if len(terms) > 1 else ""
            lines.append((weight, _listed(heading, terms["item"] + parts)))
        return lines

    def in_brief(self, count: int = 3) -> str:
        """The support that is easiest to check, on one line: nodes, clusters, and the rest."""
        found = []
        for weight, heading, terms in self._headings():
            is_cluster = heading == _CLUSTERS_HEADING
            named = terms[terms["nodes"].map(bool)].head(1 if is_cluster else 2)
            more = ["..."] * (0 < len(named) < len(terms))
            text = f"{_listed(heading, [*named['item'], *more])} [{weight:+.1f}]"
            if weight > 0 and not heading.endswith(_NONE):
                lead = max(named["contribution"], default=-1) * (not is_cluster)
                found.append((lead, weight, text))
        return "; ".join(text for *_, text in sorted(found, reverse=True)[:count])

    def __repr__(self) -> str:
        return wrapped([*self._head(), *(f"{x:+.2f} {text}" for x, text in self.lines())])

    def _repr_html_(self) -> str:
        head, lead = self._head()
        return markup.card(head, markup.paragraphs([lead]), self.as_html())

    def as_html(self) -> str:
        """A table of the headings, with a line for each item."""
        rows = []
        for weight, heading, terms in self._headings():
            items = terms["item"] + terms["contribution"].map(" [{:+.2f}]".format)
            text = "<br>&emsp;".join(map(markup.text, [heading, *items[terms["item"] != ""]]))
            rows.append(
                f'<tr><td style="text-align:right">{weight:+.2f}</td>'
                f'<td style="text-align:left">{text}</td></tr>'
            )
        return f"<table>{''.join(rows)}</table>"

    def _headings(self) -> Iterator[tuple[float, str, pd.DataFrame]]:
        for heading, terms in self.terms.iloc[1:].groupby("heading", sort=False):
            if abs(weight := float(terms["contribution"].sum())) >= _LEAST_SHOWN:
                yield weight, heading, terms

    def _head(self) -> list[str]:
        known = "This is a known link. Were it absent: probability"
        lead = known if self.state == "linked" else f"This pair is {self.state}. Probability"
        start = self.terms["contribution"].iloc[0]
        return [
            f"{lead} {self.probability:.3g}.",
            f"A typical pair has log-odds {start:.2f}. The evidence adds:",
        ]


def _listed(heading: str, items: Iterable[str]) -> str:
    return f"{heading}: {', '.join(items)}".removesuffix(": ")


class _Item(NamedTuple):
    text: str
    nodes: tuple[Hashable, ...]
    share: float


class Wording:
    """Puts the evidence for one pair into words. An undirected pair comes `Graph.oriented`."""

    def __init__(self, evidence: Evidence, row: int, column: int, names: Names) -> None:
        self.evidence, self.graph, self.names = evidence, evidence.graph, names
        self.pair, self.ends = (row, column), (row, column + evidence.graph.offset)

    def terms(self, kind: str, weight: float) -> Iterator[tuple]:
        """Rows of `Reasons.terms`. A kind's weight goes to its items by their share of it."""
        heading, items = self._describe(kind)
        total = sum(item.share for item in items)
        for text, nodes, share in items or [_Item("", (), 0.0)]:
            yield kind, heading, text, nodes, weight * (share / total if items else 1)

    def cluster_terms(self, rocs: Fit, leaders: Sequence[pd.Series], weight: float) -> list[tuple]:
        """Of the ROCS term, named clusters get the share that they have in its own explanation."""
        source, target = map(self._node, self.ends)
        terms = rocs.explain(source, target).terms.drop("baseline", errors="ignore")
        shares = terms["contribution"].clip(lower=0)
        terms["share"] = shares / (shares.sum() or 1) * (weight > 0)
        clusters = terms[["source_cluster", "target_cluster"]]
        named = terms[clusters.notna().any(axis=1) & (terms["share"] >= _LEAST_SHOWN)]
        rows = []
        for term in named.nlargest(_ITEMS, "share").itertuples():
            first = self._cluster(term.source_cluster, 0, leaders[0])
            second = self._cluster(term.target_cluster, -1, leaders[-1])
            text, nodes = f"{first[0]} to {second[0]}", first[1] + second[1]
            if first == second and not self.graph.offset:
                text, nodes = f"both in {first[0]}", first[1]
            rows.append((CLUSTERS, _CLUSTERS_HEADING, text, nodes, weight * term.share))
        rest = weight - sum(row[-1] for row in rows)
        return [*rows, (CLUSTERS, "ROCS, apart from named clusters", "", (), rest)]

    def _cluster(self, cluster: Any, end: int, leaders: pd.Series) -> tuple[str, tuple]:
        """An end's cluster by its leading members, or the end itself if that has no name."""
        if pd.isna(cluster):
            return self._name(self.ends[end]), ()
        nodes = tuple(leaders[cluster][:_ITEMS])
        return f"cluster {cluster} ({', '.join(self._called(x, end) for x in nodes)})", nodes

    def _describe(self, kind: str) -> tuple[str, list[_Item]]:
        network, called = self.graph.network, [self._name(node) for node in self.ends]
        if kind in kinds.STANDING:
            end = kinds.STANDING.index(kind)
            count = int(self.graph.degrees[self.ends[end]])
            return f"{called[end]} has {markup.counted(count, 'neighbour')}", []
        if kind in kinds.VOTES:
            end = kinds.VOTES.index(kind)
            heading = f"similar to {called[end]} and linked to {called[1 - end]}"
            return _or_none(heading, self._voters(end))
        if kind == kinds.SHARED:
            return _or_none(kind, self._shared())
        if kind == kinds.PATHS:
            return _or_none(f"paths from {called[0]} to {called[1]} through", self._paths())
        if kind == kinds.SIMILARITY:
            value = cells(network.similarities[0], *np.array(self.pair)[:, None])[0]
            return f"similarity of the two ({value:.2f}) and of their neighbours", []
        if kind == kinds.REVERSE:
            exists = self.graph.is_linked(*np.array(self.pair[::-1])[:, None])[0]
            return f"{called[1]} {'links' if exists else 'has no link'} to {called[0]}", []
        if kind.startswith(kinds.COVARIATE) and (given := network.covariates) is not None:
            at = given.names.index(name := kind.removeprefix(kinds.COVARIATE))
            value = given.values[at][self.pair] * given.scales[at] + given.means[at]
            return f"{name} is {round(value, 5 - int(np.log10(given.scales[at]))):.4g}", []
        return "longer paths and the overall pattern of links", []

    def _shared(self) -> list[_Item]:
        links = self.graph.whole
        nodes = shared_entries(links, links, *np.array(self.ends)[:, None]).indices
        return self._items(nodes[:, None], inverse(self.graph.degrees[nodes]))

    def _paths(self) -> list[_Item]:
        links, (first, last) = self.graph.whole, self.ends
        seconds = np.setdiff1d(links[[first]].indices, last)
        thirds = np.setdiff1d(links[[last]].indices, first)
        places = links[seconds][:, thirds].nonzero()
        steps = np.column_stack([seconds[places[0]], thirds[places[1]]])
        return self._items(steps, inverse(self.graph.degrees[steps].prod(axis=1)))

    def _voters(self, end: int) -> list[_Item]:
        votes, pair = self.evidence.likeness[-end].votes, np.array(self.pair)[:, None]
        found = shared_entries(votes.likeness, votes.partners, pair[end], pair[1 - end])
        nodes = found.indices[:, None] + end * self.graph.offset
        return self._items(nodes, found.data**SHARPNESS, lambda at: f" ({found.data[at]:.2f})")

    def _items(
        self, nodes: np.ndarray, shares: np.ndarray, note: Callable[[int], str] = lambda at: ""
    ) -> list[_Item]:
        order = np.argsort(-shares, kind="stable")
        items = [
            _Item(
                " > ".join(map(self._name, nodes[at])) + note(at),
                tuple(map(self._node, nodes[at])),
                float(shares[at]),
            )
            for at in order[:_ITEMS]
        ]
        rest = order[_ITEMS:]
        return items + [_Item(f"{len(rest):,} more", (), float(shares[rest].sum()))] * any(
            shares[rest]
        )

    def _node(self, place: int) -> Hashable:
        network, offset = self.graph.network, self.graph.offset
        return (
            network.rows.names[place] if place < offset else network.columns.names[place - offset]
        )

    def _name(self, place: int) -> str:
        return self._called(self._node(place), 0 if place < self.graph.offset else -1)

    def _called(self, node: Hashable, end: int) -> str:
        return str(self.names[end].get(node, node))


def _or_none(heading: str, items: list[_Item]) -> tuple[str, list[_Item]]:
    return (heading, items) if items else (heading.removesuffix(" through") + _NONE, [])


def table_of(start: float, terms: list[tuple]) -> pd.DataFrame:
    """`Reasons.terms`: the typical pair, and then each heading's rows, by falling total."""
    columns = ["evidence", "heading", "item", "nodes", "contribution"]
    table = pd.DataFrame([(TYPICAL, TYPICAL, "", (), start), *terms], columns=columns)
    totals = table.groupby("heading")["contribution"].transform("sum")
    totals[0] = np.inf
    return table.iloc[np.argsort(-totals, kind="stable")].reset_index(drop=True)
