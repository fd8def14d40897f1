"""A predictor's report: the candidates first, each with its reasons."""

import os
from collections.abc import Sequence

import pandas as pd

from rocs_ppl import markup
from rocs_ppl.prediction.reasons import Reasons
from rocs_ppl.report.document import section, write_page

_MOST_LISTED, _OPEN = 200, 3


def write_candidates(
    ends: pd.DataFrame,
    reasons: Sequence[Reasons],
    summary: Sequence[str],
    title: str,
    path: str | os.PathLike[str],
) -> None:
    """Write the page. ``ends`` has the pairs, under the user's headings and by display name."""
    header = "".join(f"<th>{markup.text(name)}</th>" for name in [*ends.columns, "probability"])
    rows = [
        _row(pair, why, is_open=place < _OPEN)
        for place, (pair, why) in enumerate(zip(ends.values[:_MOST_LISTED], reasons, strict=False))
    ]
    table = f'<table class="candidates"><tr>{header}<th>reasons</th></tr>{"".join(rows)}</table>'
    note = "Pairs that the network does not link, likeliest first."
    if len(ends) > _MOST_LISTED:
        note += f" These are the first {_MOST_LISTED} of {len(ends):,}."
    reading = (
        "A weight is what a piece of evidence adds to the log-odds of a typical pair: +0.7 doubles "
        "the odds. It tells what the predictor relied on, not what causes a link. In round "
        "brackets is a similarity, or a cluster's leading members; in square ones a weight."
    )
    about = section("How to read this", reading, markup.paragraphs(summary))
    write_page(title, [section("Candidates", note, table), about], path)


def _row(pair: Sequence[str], why: Reasons, is_open: bool) -> str:
    cells = [*pair, markup.number(why.probability) + " (unknown pair)" * (why.state == "unknown")]
    lead = markup.text(why.in_brief(1) or "no particular evidence")
    details = f"<details{' open' * is_open}><summary>{lead}</summary>{why.as_html()}</details>"
    return f"<tr>{''.join(f'<td>{markup.text(x)}</td>' for x in cells)}<td>{details}</td></tr>"
