"""The sections of a fit's report."""

import os
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rocs_ppl import markup
from rocs_ppl.plots.arrangement import Arrangement, arrange, by_side
from rocs_ppl.posterior import wording
from rocs_ppl.report import drawings
from rocs_ppl.report.document import section, write_page

if TYPE_CHECKING:
    from rocs_ppl.posterior.fit import Fit

_LINKS = 20
_CLUSTERS = 40
_NAMES = 8
_VALUES = {"count": " Darker is a larger count.", "sign": " Negative links are red."}


def write_report(
    fit: Fit,
    path: str | os.PathLike[str],
    *,
    title: str = "ROCS fit",
    links: pd.DataFrame | None = None,
) -> None:
    """Write a fit as one HTML file, which holds no script and loads nothing.

    Parameters
    ----------
    title
        The page's heading.
    links
        A result of `Fit.top_links`, to save searching again. The first 20 are listed.
    """
    sides = arrange(fit, fit.network)
    nouns = ["nodes"] if len(sides) == 1 else ["row nodes", "column nodes"]
    lines = wording.paragraphs(fit.record, fit.link, repr(fit.network), fit.summary())
    body = [markup.paragraphs(lines), _matrix(fit, sides)]
    body += map(_clusters, sides, by_side(fit.cluster_table()), nouns, strict=False)
    body += [_factions(fit)] if fit.network.outcome == "sign" else []
    body += _links(fit.top_links(_LINKS) if links is None else links), _chains(fit)
    write_page(title, body, path)


def _matrix(fit: Fit, sides: list[Arrangement]) -> str:
    note = (
        "Links are dark. A node in several clusters is drawn with the one whose members link most "
        "like it, and nodes that look like noise come last, on grey."
    )
    note += _VALUES.get(fit.network.outcome, "")
    note += " Unknown pairs are orange." * bool(len(fit.network.unknown))
    picture = drawings.adjacency(fit.network, sides[0], sides[-1])
    return section("The network, ordered by cluster", note, picture)


def _clusters(side: Arrangement, described: pd.DataFrame, noun: str) -> str:
    heading, count = f"Clusters of {noun}", len(side.cluster_order)
    if not count:
        return section(heading, "None holds across the draws.", _noise(side))
    means = [name for name in ("mean_inside", "mean_outside") if name in described]
    rows = [
        (
            f"{row.Index}{' (tentative)' * bool(row.tentative)}",
            *row[1:5],
            *(getattr(row, name) for name in means),
            "" if pd.isna(row.nested_in) else str(row.nested_in),
            ", ".join(map(str, row.leading_members)),
        )
        for row in described.head(_CLUSTERS).itertuples()
    ]
    note = (
        "Each row is a cluster and each column a node, in the order above. Darker is likelier. "
        "Stability is the share of draws that have the cluster; many lack a tentative one."
    )
    header = [
        "cluster",
        "nodes",
        "density inside",
        "outside",
        "stability",
        *("value inside", "outside")[: len(means)],
        "within",
        "leading members",
    ]
    table = markup.table(header, rows)
    rest = [f"These are the {_CLUSTERS} largest of {count:,}."] * (count > _CLUSTERS)
    picture = drawings.memberships(side)
    return section(heading, note, picture, table, markup.paragraphs(rest), _noise(side))


def _factions(fit: Fit) -> str:
    found = pd.concat(by_side(fit.factions()))
    rows = [(str(k), len(x), _names(x)) for k, x in found.groupby(found).groups.items()]
    note = "Clusters that side with each other, and the nodes whose links favour them."
    return section(
        "Factions", note, markup.table(["faction", "nodes", "such as"], rows[:_CLUSTERS])
    )


def _noise(side: Arrangement) -> str:
    noise = side.nodes[np.argsort(side.relevance, kind="stable")[: np.sum(side.relevance <= 0.5)]]
    return markup.paragraphs([f"Most like noise: {_names(noise)}."] if len(noise) else [])


def _names(nodes: pd.Index) -> str:
    rest = f" and {len(nodes) - _NAMES:,} more" if len(nodes) > _NAMES else ""
    return ", ".join(map(str, nodes[:_NAMES])) + rest


def _links(links: pd.DataFrame) -> str:
    rows = [
        (str(source), str(target), *numbers)
        for source, target, *numbers in links.head(_LINKS).itertuples(index=False)
    ]
    note = "Among the pairs that are absent or unknown, with a credible interval."
    return section("The likeliest links", note, markup.table(list(links.columns), rows))


def _chains(fit: Fit) -> str:
    scalars = fit.scalars()
    traces = "".join(drawings.trace(name, scalars[name]) for name in scalars)
    table = markup.frame(fit.diagnostics())
    return section(
        "The chains",
        "Each colour is a chain. Chains that agree cover the same band, and show no trend.",
        f'<div class="traces">{traces}</div>',
        f"<details><summary>Every quantity checked</summary>{table}</details>",
    )
