"""A fit's summary in plain words."""

import textwrap
from collections.abc import Sequence

import numpy as np

from rocs_ppl.markup import counted
from rocs_ppl.posterior.record import Record
from rocs_ppl.posterior.stability import ENOUGH, Stability
from rocs_ppl.posterior.summary import (
    LEAST_DRAWS,
    LEAST_ESS,
    MIXING_RHAT,
    MOST_RHAT,
    Agreement,
    Structure,
    Summary,
)

_MOST_LISTED = 12
_LEAST_SWEEPS_TO_SETTLE = 60  # fewer than in any default fit
_EXTEND = "model.extend(fit)"
TOO_SHORT = (
    "max_seconds was too short for a usable fit, so do not rely on its results. Allow more time; "
    "compiling alone takes several seconds."
)
_ENDINGS = {
    "interrupted": "Sampling was interrupted.",
    "out of time": "Sampling was cut to fit max_seconds.",
    "running": "This is a checkpoint of a run that had not ended.",
}


def paragraphs(record: Record, link: str, network: str, summary: Summary) -> list[str]:
    """What can be relied on, what was found, what was run, and what to do next."""
    head = f"{record.model} with the {link} link, fitted to {network}."
    chains = summary.num_chains
    if not record.num_samples:
        return [
            head,
            _schedule(record, chains),
            "These are not posterior draws: the fit holds only the state at which each chain "
            f"stopped, so do not rely on its results. {_EXTEND} goes on from there.",
        ]
    if record.ran_too_short:
        return [head, _schedule(record, chains), TOO_SHORT]
    lines = [head, *_reliance(summary)]
    nouns = ["node"] if len(summary.sides) == 1 else ["row node", "column node"]
    for side, noun in zip(summary.sides, nouns, strict=True):
        lines.append(describe_structure(side, noun, summary.has_covariates))
    if summary.has_unused_weights:
        lines.append(
            "The edges' weights went unused. If they are counts, read the network with "
            "outcome='count'."
        )
    if summary.truncated:
        lines.append(
            f"The limit max_clusters={record.max_clusters} was reached in "
            f"{max(summary.truncated, 0.01):.0%} of the draws, so the posterior is truncated. "
            "Raise the limit, or leave it out."
        )
    lines.append(_schedule(record, chains))
    if stuck := summary.stuck_chains:
        lines[-1] += (
            f" The results leave out {'chains' if stuck[1:] else 'chain'} {_list(stuck)}, stuck "
            "far below the others."
        )
    lines.append(describe_agreement(summary.agreement))
    if record.ending == "target missed":
        lines[-1] += f" The target R-hat of {record.target_rhat:g} was not reached."
    if summary.agreement.verdict == "disagree":
        lines[-1] += " So intervals and hyperparameters are rough."
        if len(errors := summary.link_errors) and np.isfinite(errors).all():
            lines[-1] += (
                f" The Monte Carlo error of a link probability is typically {np.median(errors):.3f}"
                f" and at most {errors.max():.3f} among the {len(errors)} checked."
            )
    return lines + _advice(summary, chains, record)


def wrapped(lines: Sequence[str]) -> str:
    """Paragraphs as text for a terminal."""
    return "\n".join(
        textwrap.fill(line, 100, subsequent_indent="  ", break_on_hyphens=False) for line in lines
    )


def describe_structure(side: Structure, noun: str = "node", has_covariates: bool = False) -> str:
    """The clusters and the relevant nodes of one side."""
    found = f"No cluster of {noun}s holds across the draws."
    if side.sizes:
        many, extremes = len(side.sizes) > _MOST_LISTED, sorted({min(side.sizes), max(side.sizes)})
        sizes = " to ".join(f"{size:,}" for size in extremes) if many else _list(side.sizes)
        found = f"Found {counted(len(side.sizes), 'cluster')} of {sizes} {noun}s"
        found += f"; {counted(side.num_overlapping, 'node')} in more than one."
    if tentative := side.disputed_clusters:
        found += f" Tentative: {'clusters' if tentative[1:] else 'cluster'} {_list(tentative)}."
    rest = "; the rest look like noise"
    if has_covariates:
        rest = "; the covariates and degrees explain the rest"
    taking_part = f"Taking part in the structure: {side.num_relevant:,} of {side.num_nodes:,}"
    return f"{found} {taking_part} {noun}s{rest * (side.num_relevant < side.num_nodes)}."


def describe_agreement(agreement: Agreement) -> str:
    """Whether the chains agree, claiming no more than the diagnostics show."""
    total, ess = agreement.num_quantities, f"smallest effective sample size {agreement.ess:,.0f}"
    digits = 3 if abs(agreement.r_hat - MOST_RHAT) < 0.005 else 2  # not "above 1.05, and is 1.05"
    r_hat = f"{agreement.r_hat:.{digits}f}" if agreement.r_hat < 100 else "over 100"
    return {
        "one chain": "One chain cannot show convergence. Fit with num_chains=4 to check it.",
        "few draws": f"Fewer than {LEAST_DRAWS} draws a chain cannot show convergence.",
        "agree": f"The chains agree on all {total} quantities checked (largest R-hat {r_hat}, "
        f"{ess}).",
        "imprecise": f"Convergence is not shown: no R-hat is above {MOST_RHAT}, but the draws "
        f"tell too little ({ess}; {LEAST_ESS} wanted).",
        "disagree": f"The chains disagree: R-hat is above {MOST_RHAT} for "
        f"{agreement.num_failing} of {total} quantities, and is {r_hat} for {agreement.worst}.",
    }[agreement.verdict]


def _schedule(record: Record, num_chains: int) -> str:
    chains = counted(num_chains, "chain")
    if not record.num_samples:
        done = f"{chains} stopped after {counted(record.sweeps, 'sweep')}, before the first draw."
    else:
        done = (
            f"{chains} of {counted(record.num_samples, 'draw')}, "
            f"{counted(record.thinning, 'sweep')} apart, after {record.num_warmup:,} of warm-up."
        )
    return f"{done} {_ENDINGS.get(record.ending, '')}".strip()


def _reliance(summary: Summary) -> list[str]:
    if summary.misses_structure:
        return [
            "Do not rely on this fit, although its chains give the same answer: plain disjoint "
            "groups explain the links better than any of them does."
        ]
    return describe_stability(summary.stability, summary.is_stable)


def describe_stability(stability: Stability, is_stable: bool) -> list[str]:
    """A line on how far two halves of the chains agree, if there are two."""
    clusters, top_links, coefficients, _ = stability
    if np.isnan(clusters):
        return []
    found = [f"the clusters at NMI {clusters:.2f}"]
    tied = " (the others are all but tied with them)" * stability.links_are_tied
    found += [f"{top_links:.0%} of the top links{tied}"] * bool(np.isfinite(top_links))
    found += [f"{coefficients:.0%} of the coefficients' intervals"] * bool(
        np.isfinite(coefficients)
    )
    verdict = "Stable" if is_stable else "Partly stable"
    if not (clusters >= ENOUGH / 2 or top_links >= ENOUGH / 2):
        verdict = "Not stable"
    return [f"{verdict}: two halves of the chains agree on {_list(found)}."]


def _advice(summary: Summary, num_chains: int, record: Record) -> list[str]:
    if summary.misses_structure:
        return [
            "Next: fit the default model, with no limit on clusters, and compare train_log_lik."
        ]
    agreement = summary.agreement
    if agreement.verdict == "few draws" and record.adds_chains:  # as a large network's are
        agreement = agreement._replace(verdict="disagree")
    longer = f"draw more with {_EXTEND}, or fit with target_rhat={MOST_RHAT} and a max_seconds"
    return advice(agreement, summary.is_stable, num_chains, record.sweeps, longer)


def advice(
    agreement: Agreement, is_stable: bool, num_chains: int, sweeps: int, longer: str
) -> list[str]:
    """A line on what to do next, if anything. ``longer`` says how to lengthen the chains."""
    if agreement.verdict in ("agree", "one chain"):
        return []
    keep_apart = agreement.verdict == "disagree" and not agreement.r_hat <= MIXING_RHAT
    if not keep_apart or sweeps < _LEAST_SWEEPS_TO_SETTLE:
        return [f"Next: {longer}. fit.diagnostics() lists every quantity."]
    if is_stable:
        return []
    return [
        f"Next: fit with num_chains={4 * num_chains}. Each chain keeps to one of many "
        "explanations, so more chains steady the answers where longer ones would not."
    ]


def _list(numbers: Sequence[int] | Sequence[str]) -> str:
    words = [str(number) for number in numbers]
    if len(words) > _MOST_LISTED:
        return f"{', '.join(words[:_MOST_LISTED])} and {len(words) - _MOST_LISTED:,} more"
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
