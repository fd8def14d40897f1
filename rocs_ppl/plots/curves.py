"""How well predictions do: on held-out pairs, across a study, and along gamma."""

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rocs_ppl.plots.canvas import open_axes, plain
from rocs_ppl.plots.palette import BLUE, GREY, INK, VERMILION, colour

if TYPE_CHECKING:
    from rocs_ppl.propagation.result import Classification
    from rocs_ppl.studies.study import Study

_DASHES = ("-", "--", "-.", ":")
_LOWER_IS_BETTER = ("error_rate", "log_loss", "brier", "seconds")
_HIGHER_IS_BETTER = ("auc", "average_precision", "precision_at_k")


def roc(labels: Any, scores: Any, ax: Axes | None = None) -> Axes:
    """The ROC curve of held-out pairs, with its area.

    Parameters
    ----------
    labels
        Whether each pair is a link, such as a split's ``labels``.
    scores
        The predictions for those pairs, or a dict of them by method.
    """
    from sklearn import metrics

    labels, named = _checked(labels, scores)
    ax = _unit_square(ax, "false positive rate", "true positive rate")
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    for name, values, style in named:
        false, true, _ = metrics.roc_curve(labels, values)
        ax.plot(false, true, label=f"{name}AUC {metrics.auc(false, true):.3f}", **style)
    _legend(ax, len(named), "lower right")
    return ax


def precision_recall(labels: Any, scores: Any, ax: Axes | None = None) -> Axes:
    """Precision against recall, with its average (AP). The arguments are those of `roc`."""
    from sklearn import metrics

    labels, named = _checked(labels, scores)
    ax = _unit_square(ax, "recall", "precision")
    ax.axhline(labels.mean(), color=GREY, linewidth=0.8)
    for name, values, style in named:
        precision, recall, _ = metrics.precision_recall_curve(
            labels, values, drop_intermediate=True
        )
        average = metrics.average_precision_score(labels, values)
        ax.step(recall, precision, where="post", label=f"{name}AP {average:.3f}", **style)
    _legend(ax, len(named), "best")
    return ax


def calibration(labels: Any, scores: Any, ax: Axes | None = None, *, bins: int = 8) -> Axes:
    """The share of links among pairs of like probability, with 90% Jeffreys intervals.

    The arguments are those of `roc`. The ``bins`` are even in the root of the probability, so they
    are narrow near zero, where most pairs lie.
    """
    from scipy.special import betaincinv

    labels, named = _checked(labels, scores)
    if any(values.min() < 0 or values.max() > 1 for _, values, _ in named):
        raise ValueError("Calibration needs probabilities, but some scores are not from 0 to 1.")
    ax = _unit_square(ax, "predicted probability", "share that are links")
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    for name, values, style in named:
        pairs = pd.DataFrame({"predicted": values, "linked": labels})
        groups = pairs.groupby(np.minimum(np.sqrt(values) * bins, bins - 1).astype(int))
        means, links, count = groups.mean(), groups["linked"].sum(), groups.size()
        low, high = (betaincinv(links + 0.5, count - links + 0.5, q) for q in (0.05, 0.95))
        ax.vlines(means["predicted"], low, high, color=style["color"], alpha=0.4)
        ax.plot(*means.T.to_numpy(), marker="o", markersize=4, label=name[:-2], **style)
    if isinstance(scores, Mapping):
        _legend(ax, len(named), "upper left")
    return ax


def comparison(
    study: Study, metric: str = "auc", ax: Axes | None = None, *, reference: Hashable = None
) -> Axes:
    """A study's methods from best to worst, with each run as a dot and the mean as a diamond.

    With a ``reference`` method it draws the paired differences from it, and the 95% intervals of
    `Study.differences`.
    """
    if metric not in study.select_dtypes("number"):
        raise ValueError(f"No metric is called {metric!r}. The columns are {list(study.columns)}.")
    runs = pd.DataFrame(study).pivot(index=["repeat", "fold"], columns="method", values=metric)
    label = "AUC" if metric == "auc" else plain([metric])[0].replace("_", " ")
    if reference is not None:
        gaps = study.differences(reference, [metric]).droplevel("metric")
        runs = runs.drop(columns=reference).sub(runs[reference], axis=0)
        label += f" minus that of {plain([reference])[0]}"
    means = runs.mean().dropna().sort_values(ascending=metric in _LOWER_IS_BETTER)
    if means.empty:
        raise ValueError(f"No run has a value of {metric!r} to compare.")
    ax, heights = open_axes(ax, 5.5, 1 + 0.32 * len(means)), np.arange(len(means))
    dots = runs[means.index].to_numpy()
    ax.scatter(dots, np.broadcast_to(heights, dots.shape), 14, BLUE, alpha=0.45, linewidths=0)
    ax.scatter(means, heights, 36, INK, marker="D", edgecolors="white", zorder=3)
    if reference is not None:
        ax.hlines(heights, *gaps.loc[means.index, ["low", "high"]].T.to_numpy(), color=INK, lw=1)
        ax.axvline(0, color=VERMILION, linewidth=1)
    elif metric == "seconds":
        ax.set_xscale("log")
    if metric in _LOWER_IS_BETTER + _HIGHER_IS_BETTER:
        label += f" ({'lower' if metric in _LOWER_IS_BETTER else 'higher'} is better)"
    ax.set_yticks(heights, plain(means.index))
    ax.set(ylim=(len(means) - 0.5, -0.5), xlabel=label, axisbelow=True)
    ax.grid(axis="y", color=GREY, linewidth=0.4, alpha=0.5)
    return ax


def gamma_curve(result: Classification, ax: Axes | None = None) -> Axes:
    """The cross-validated AUC at each gamma, and the gamma that was chosen."""
    if result.gamma_curve is None:
        raise ValueError(
            f"This result has no curve, since its gamma was not cross-validated "
            f"({result.gamma_source}). Classify with gamma='cv' and both kinds of edge."
        )
    ax = open_axes(ax)
    ax.plot(result.gamma_curve, marker="o", markersize=4, color=BLUE, label="held-out labels")
    ax.axvline(result.gamma, color=VERMILION, linestyle="--", label=f"chosen: {result.gamma:.2g}")
    ax.set_xlabel("gamma (0: dissimilar edges only, 1: similar edges only)")
    ax.set(xlim=(-0.03, 1.03), ylabel="cross-validated AUC")
    ax.legend(frameon=False, fontsize=8)
    return ax


def _unit_square(ax: Axes | None, across: str, up: str) -> Axes:
    ax = open_axes(ax, 4, 4)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel=across, ylabel=up, aspect="equal")
    return ax


def _legend(ax: Axes, count: int, corner: Any) -> None:
    """Name the last lines explicitly, or a name that starts with an underscore is left out."""
    ax.legend(handles=list(ax.lines)[-count:], loc=corner, edgecolor="none", fontsize=8)


def _checked(labels: Any, scores: Any) -> tuple[np.ndarray, list[tuple[str, np.ndarray, Any]]]:
    """The labels, and for each method the start of its legend, its scores and its line style."""
    labels = np.asarray(labels)
    if labels.ndim != 1 or set(np.unique(labels).tolist()) != {0, 1}:
        raise ValueError("labels must be one 0 or 1 for each pair, with both links and non-links.")
    named = {"": scores}
    if isinstance(scores, Mapping):
        named = {f"{name}: ": x for name, x in zip(plain(scores), scores.values(), strict=True)}
    result = []
    for number, (name, given) in enumerate(named.items()):
        values = np.asarray(given, float)
        if values.shape != labels.shape or not np.isfinite(values).all():
            raise ValueError(
                f"{name}scores must be one finite number for each of {len(labels)} pairs."
            )
        style = {"color": colour(number), "linestyle": _DASHES[number % len(_DASHES)]}
        result.append((name, values, style))
    return labels.astype(bool), result
