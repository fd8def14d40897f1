"""The library's messages, with options in place of Python's arguments and calls."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rocs_ppl.posterior.fit import Fit

_OPTIONS = {
    r"draw more with model\.extend\(fit\), or fit": "run again with a larger num_samples, or",
    r"fit\.diagnostics\(\) lists": "report.html lists",
    r" model\.extend\(fit\) goes on from there\.": "",
    r"Print the fit to see (what can be trusted);.*": r"The summary says \1.",
    r"\b(bipartite|directed|header)=True": r"--\1",
    r"ROCS\(reciprocity=True\)": "--reciprocity",
    r"\bdirected=False": "--undirected",
    r"\b(bipartite|header|weight)=False": r"--no-\1",
    r"\bsource=('.*?'|\d+), target=": r"--source \1 --target ",
    r"\b(weight|label)=(?=\W)": r"--\1",
    r"\b(max|num|target)_(clusters|chains|samples|warmup|seconds|rhat|iterations)\b": r"--\1-\2",
    r"(--[\w-]+)=": r"\1 ",
    r"\b(link|gamma|layout|interactions|outcome)=['\"](\w+)['\"]": r"--\1 \2",
    r"use Network\.from_edges, or for a file or a MixedGraph ": "",
    r"MixedGraph\.from_signed \(rocs classify\)": "rocs classify",
    r"`(\w+)` is a pair \(rows.*": r"use --bipartite with --row-\1 or --column-\1.",
    r"pass `matrix > 0`, or for a file ": "",
}


def with_options(message: object) -> str:
    """A message on one line, with its remedies as the command line spells them."""
    text = " ".join(str(message).split())
    for argument, option in _OPTIONS.items():
        text = re.sub(argument, option, text)
    return text


def summary_of(fit: Fit) -> str:
    """What printing a fit says. The first paragraph names the model, and stays as it is."""
    from rocs_ppl.posterior.wording import paragraphs, wrapped

    head, *rest = paragraphs(fit.record, fit.link, repr(fit.network), fit.summary())
    return wrapped([head, *map(with_options, rest)])
