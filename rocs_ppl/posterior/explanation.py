"""The weights seen through the cluster estimate: between clusters, and behind one link."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logit

from rocs_ppl import markup
from rocs_ppl.data.covariates import Covariates
from rocs_ppl.gibbs.slot_lists import NONE, to_sparse
from rocs_ppl.posterior.clusters import Estimate
from rocs_ppl.posterior.probabilities import pair_draws
from rocs_ppl.posterior.samples import Samples

_OTHER = -1
_SHOWN = 10
_ROUNDING = 1e-5
_CERTAIN, _LEAST_GAP = 1e-7, 1e-3


class Explanation(NamedTuple):
    """Why a pair has its link probability."""

    probability: float
    noise: float
    """The probability that either node is irrelevant, so that the pair links at the noise rate."""
    scale: str
    """What the terms add up to: the "log-odds" of a link, or its Poisson "rate"."""
    terms: pd.DataFrame
    """The mean ``contribution`` of each term, over the draws in which both nodes are relevant."""
    event: str = "a link"

    def __repr__(self) -> str:
        head, lead, shown = self._parts()
        table = shown.rename_axis(None).to_string(float_format="{:+.3g}".format)
        return f"{head}\n{lead}\n{table}" if len(shown) else head

    def _repr_html_(self) -> str:
        head, lead, shown = self._parts()
        table = markup.table(["term", "contribution"], shown.items())
        return markup.card(head, markup.paragraphs([lead]) + table if len(shown) else "")

    def _parts(self) -> tuple[str, str, pd.Series]:
        head = f"Probability {self.probability:.3g}."
        if self.noise:
            head += f" In {self.noise:.0%} of the draws one of the nodes is noise."
        shown, rest = (self.terms["contribution"].iloc[x] for x in np.s_[:_SHOWN, _SHOWN:])
        if len(rest):
            shown = pd.concat([shown, pd.Series({f"{len(rest)} more": rest.sum()})])
        return (
            head,
            f"The {self.scale} of {self.event} between relevant nodes, term by term:",
            shown,
        )


def interactions(samples: Samples, estimates: Sequence[Estimate]) -> pd.DataFrame:
    """The mean of W between the matches of two clusters, over the draws that have both."""
    ends = [estimates[end].slots.reshape(samples.log_lik.size, -1) for end in (0, -1)]
    totals = np.zeros((ends[0].shape[1], ends[1].shape[1]))
    for at, *slots in zip(np.ndindex(samples.shape), *ends, strict=True):
        sources, targets = (to_sparse(own[:, None], samples.capacity) for own in slots)
        weights = samples.packed.weights[at]
        table = sparse.diags_array(weights) if weights.ndim == 1 else sparse.csr_array(weights)
        between = (sources @ table @ targets.T).tocoo()
        totals[between.coords] += between.data
    counts = (ends[0] != NONE).T.astype(np.float32) @ (ends[1] != NONE).astype(np.float32)
    totals /= np.where(counts > 0, counts, np.nan)
    means = pd.DataFrame(totals, copy=False)
    return means.rename_axis(index="source_cluster", columns="target_cluster")


def explain(
    samples: Samples,
    estimates: Sequence[Estimate],
    row: int,
    column: int,
    probability: float,
    covariates: Covariates | None,
) -> Explanation:
    """Split the mean log-odds or rate of a pair into terms that add up to it."""
    packed, ends = samples.packed, ((0, row), (-1, column))
    relevant = packed.sides[0].relevant[..., row] & packed.sides[-1].relevant[..., column]
    blocks: dict[tuple[int, int], float] = defaultdict(float)
    affinity = np.zeros(samples.shape)
    for at in zip(*np.nonzero(relevant), strict=True):
        lists = (packed.sides[end].memberships[at][node] for end, node in ends)
        slots = [np.sort(own[own != NONE]) for own in lists]
        weights = _entries(packed.weights[at], slots[0][:, None], slots[1])
        affinity[at] = weights.sum()
        labels = [_labels(estimates[end], at, samples.capacity)[slots[end]] for end in (0, -1)]
        for i, j in zip(*np.nonzero(weights), strict=True):
            blocks[labels[0][i], labels[1][j]] += weights[i, j]

    combine = samples.family.predictor
    source, target = (packed.effects[end][..., node][relevant] for end, node in ends)
    stages = [(0.0, 0.0), *((affinity[relevant], x) for x in (0.0, source, source + target))]
    count = max(relevant.sum(), 1)
    base, clustered, with_source, whole = (
        np.asarray(combine(shared, packed.intercept[relevant], effects), float).sum() / count
        for shared, effects in stages
    )
    terms = [
        (_name(*pair, len(estimates)), *(None if x == _OTHER else x for x in pair), total / count)
        for pair, total in blocks.items()
    ]
    rest = {
        "source's degree effect": with_source - clustered,
        "target's degree effect": whole - with_source,
    }
    if covariates is not None:
        # In the covariates' own units, so that the baseline is that of a pair where all are 0.
        names, standardised, means, scales = covariates
        slopes = samples.coefficients()[:, relevant].sum(1) / count / scales
        values = standardised[:, row, column] * scales + means
        values[abs(values) < _ROUNDING * scales] = 0.0
        rest |= {f"covariate {k}": x for k, x in zip(names, slopes * values, strict=True)}
        base -= slopes @ means
    if samples.heeds_reverse and samples.family.is_log_odds:
        given = pair_draws(samples, np.array([row]), np.array([column]))[relevant].astype(float)
        others = base + sum(blocks.values()) / count + sum(rest.values())
        gap = logit(given.clip(_CERTAIN, 1 - _CERTAIN)).sum() / count - others
        rest["the other direction"] = gap * (abs(gap) > _LEAST_GAP)
    rows: list[Any] = terms + [(name, None, None, value) for name, value in rest.items()]
    rows = [("baseline", None, None, base), *sorted(rows, key=lambda term: -abs(term[-1]))]
    table = pd.DataFrame(rows, columns=["term", "source_cluster", "target_cluster", "contribution"])
    table = table.astype({"source_cluster": "Int64", "target_cluster": "Int64"}).set_index("term")
    noise = float(np.mean(~relevant))
    return Explanation(probability, noise, samples.family.scale, table[table["contribution"] != 0])


def _entries(weights: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return weights[rows, columns] if weights.ndim == 2 else weights[rows] * (rows == columns)


def _labels(estimate: Estimate, at: tuple[int, ...], capacity: int) -> np.ndarray:
    """Each slot's cluster in one draw. Of two that share a slot, the closer one has it."""
    labels = np.full(capacity + 1, _OTHER)  # the spare place takes the unmatched clusters
    order = np.argsort(estimate.likeness[at])
    labels[estimate.slots[at][order]] = order
    return labels


def _name(source: int, target: int, num_sides: int) -> str:
    first, second = ("row ", "column ") if num_sides == 2 else ("", "")
    if source == target == _OTHER:
        return "passing clusters"
    if source == _OTHER:
        return f"source's other ties to {second}cluster {target}"
    if target == _OTHER:
        return f"target's other ties to {first}cluster {source}"
    if num_sides == 2:
        return f"row cluster {source} to column cluster {target}"
    return f"both in cluster {source}" if source == target else f"cluster {source} to {target}"
