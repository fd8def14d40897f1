"""Predictive checks: the observed network against simulated ones."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from rocs_ppl.plots.canvas import open_axes
from rocs_ppl.plots.palette import BLUE, INK

if TYPE_CHECKING:
    from rocs_ppl.posterior.checks import Predictive

_USUAL = ("density", "reciprocity", "triangles", "four_cycles", "transitivity", "degree_sd")
_OF_COUNTS = ("count_total", "count_max", "share_of_ones")
_OF_SIGNS = ("share_negative", "balanced_triangles", "mutual_agreement")
_MOST_LINEAR = 100


def predictive_check(predictive: Predictive, name: str, ax: Axes | None = None) -> Axes:
    """One check, with the observed network in black and the simulated ones in blue.

    ``name`` is a row of ``predictive.checks()``, drawn as a histogram of the simulations, or a key
    of ``predictive.distributions()``, drawn as counts of at least each value with a 90% band.
    """
    checks, distributions = predictive.checks(), predictive.distributions()
    if name not in checks.index and name not in distributions:
        raise ValueError(
            f"No check is called {name!r}. Choose from {[*checks.index, *distributions]}."
        )
    ax = open_axes(ax, 4, 3)
    if name in distributions:
        _draw_tails(ax, *distributions[name])
        ax.set_ylabel(f"{'nodes' if name.endswith('degree') else 'pairs'} with at least so many")
    else:
        _draw_statistic(ax, checks.loc[name], predictive.statistics()[name])
    ax.set_xlabel(name.replace("_", " "))
    return ax


def predictive_checks(
    predictive: Predictive, axes: Any = None, *, names: Sequence[str] | None = None
) -> np.ndarray:
    """A grid of `predictive_check`: by default the main statistics and every distribution.

    It takes and returns an array of axes, one for each of ``names``.
    """
    if names is None:
        available = predictive.checks().index
        names = [
            *(name for name in _USUAL + _OF_COUNTS + _OF_SIGNS if name in available),
            *predictive.distributions(),
        ]
    if axes is None:
        columns = min(len(names), 4 if len(names) > 6 else 3)
        rows = -(-len(names) // columns)
        figure = plt.figure(figsize=(3 * columns, 2.5 * rows), layout="constrained")
        axes = [figure.add_subplot(rows, columns, number + 1) for number in range(len(names))]
    axes = np.ravel(axes)
    if len(axes) < len(names):
        raise ValueError(f"{len(names)} checks need as many axes, but got {len(axes)}: {names}.")
    for name, ax in zip(names, axes, strict=False):
        predictive_check(predictive, name, ax)
    axes[len(names) - 1].legend(frameon=False, fontsize=8)
    return axes


def _draw_statistic(ax: Axes, check: pd.Series, simulated: pd.Series) -> None:
    ax.hist(simulated, bins=15, color=BLUE, alpha=0.5, label="simulated")
    ax.axvline(check["observed"], color=INK, linewidth=2, label="observed")
    ax.set_title(f"p = {check['p_value']:.2f}", fontsize=9, loc="right")
    ax.xaxis.set_major_locator(MaxNLocator(4))
    ax.ticklabel_format(axis="x", scilimits=(-3, 5))
    ax.set_yticks([])
    ax.spines["left"].set_visible(False)


def _draw_tails(ax: Axes, observed: pd.Series, simulated: pd.DataFrame) -> None:
    """Cumulative counts need no bins, and stay smooth in a long tail."""
    counts = np.vstack([observed, simulated])
    tails = counts[:, ::-1].cumsum(axis=1)[:, ::-1]
    values = np.arange(counts.shape[1])
    low, high = np.quantile(tails[1:], [0.05, 0.95], axis=0)
    ax.fill_between(values, low, high, step="mid", color=BLUE, alpha=0.4, lw=0, label="simulated")
    ax.step(values, tails[0], where="mid", color=INK, label="observed")
    if values[-1] > _MOST_LINEAR:
        ax.set(xscale="log", yscale="log", xlim=(1, None), ylim=(0.8, None))
    else:
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        ax.set_ylim(bottom=0)
