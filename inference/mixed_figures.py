"""The paper's Figures 1 and 2 and its section 4.4, with raw weights and the paper's schedule.

The paper's CoRA, IMDb and shopping graphs are not public. Figure 1 uses one class of `cora`
against the rest, and the noisier `webkb_link`; Figure 2 uses two signed graphs of the US House.
"""

import argparse
import warnings
from functools import partial
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from mixed_common import auc, draw_labels, load, load_features, seeds_of, study_parser

import rocs_ppl as rp
from rocs_ppl.propagation.selection import GAMMAS

METHODS = {
    "IR-MG": partial(rp.ir_mg, normalize=None, schedule="paper"),
    "WvRN-MG": partial(rp.wvrn_mg, normalize=None, schedule="paper"),
}
FIGURE_1_LABELS = {"cora": (80, 200), "webkb_link": (20, 50)}
FIGURE_1_GAMMAS = (0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0)  # at 0 no label reaches any node


def figure_1(args: argparse.Namespace) -> None:
    """AUC over gamma, for each percentage P of unlike edges moved to the dissimilar graph."""
    rows = []
    for name, counts in FIGURE_1_LABELS.items():
        whole, truth = load(args.data, name)
        truth = truth == truth.value_counts().index[-1]
        for count, seed, percent in product(counts, seeds_of(args), (0, 10, 50, 100)):
            labels = draw_labels(truth, count, seed)
            graph = rp.oracle_split(whole, truth, labels, percent / 100, seed)
            for method, gamma in product(METHODS, FIGURE_1_GAMMAS if percent else [1.0]):
                score = auc(METHODS[method](graph, labels, gamma), truth, labels)
                rows.append((method, f"{name}, {count} labels", percent, gamma, score))
    runs = pd.DataFrame(rows, columns=["method", "setting", "P", "gamma", "AUC"])
    curves = runs.pivot_table("AUC", ["method", "setting", "P"], "gamma", sort=False)
    curves = curves.loc[list(METHODS)].sort_index(axis=1)
    print(
        curves.replace(np.nan, None).reset_index().to_markdown(index=False, floatfmt=".3f"),
        end="\n\n",
    )
    if args.images:
        figure, axes = plt.subplots(2, 4, figsize=(11, 5), sharex=True, layout="constrained")
        panels = curves.groupby(["method", "setting"], sort=False)
        for axis, (title, panel) in zip(axes.flat, panels, strict=True):
            panel = panel.droplevel([0, 1])
            panel.drop(0).T.rename(columns="P = {}".format).plot(ax=axis, marker=".", legend=False)
            axis.axhline(panel.loc[0, 1.0], color="black", linestyle=":", label="unsplit graph")
            axis.set_title(": ".join(title), fontsize=10)
        figure.supylabel("AUC")
        figure.legend(*axis.get_legend_handles_labels(), loc="outside upper center", ncols=4)
        figure.savefig(Path(args.images, "mixed-gamma-curves.png"), dpi=80)


def figure_2(args: argparse.Namespace) -> None:
    """Each graph alone, and both with gamma from NAC, from CV and at its best in hindsight."""
    rows = []
    for name in ("house_97", "house_108"):
        graph, truth = load(args.data, name)
        truth = truth[truth.isin(["D", "R"])]
        for method, count, seed in product(METHODS, (10, 40, 80, 160), seeds_of(args)):
            labels = draw_labels(truth, count, seed)
            with warnings.catch_warnings(action="ignore"):  # NAC falls back when labels are few
                results = {rule: METHODS[method](graph, labels, rule) for rule in ("nac", "cv")}
            results |= {gamma: METHODS[method](graph, labels, gamma) for gamma in GAMMAS}
            scores = {rule: auc(result, truth, labels) for rule, result in results.items()}
            best = max(scores[gamma] for gamma in GAMMAS)
            rows.append((name, method, count, *map(scores.get, (0.0, 1.0, "nac", "cv")), best))
    keys = ["graph", "method", "labels"]
    runs = pd.DataFrame(rows, columns=[*keys, "dissimilar", "similar", "NAC", "CV", "best"])
    means = runs.groupby(keys, sort=False).mean()
    print(means.reset_index().to_markdown(index=False, floatfmt=".4f"), end="\n\n")
    if args.images:
        figure, axes = plt.subplots(1, 4, figsize=(11, 2.8), layout="constrained")
        for axis, (title, panel) in zip(axes, means.groupby(keys[:2], sort=False), strict=True):
            panel.droplevel([0, 1]).plot.bar(ax=axis, legend=False, rot=0, width=0.85)
            axis.set(ylim=(1 - 1.2 * (1 - panel.min().min()), 1), title=", ".join(title))
        figure.supylabel("AUC")
        figure.legend(*axis.get_legend_handles_labels(), loc="outside upper center", ncols=5)
        figure.savefig(Path(args.images, "mixed-signed-graphs.png"), dpi=80)


def section_4_4(args: argparse.Namespace) -> None:
    """Lap-RLSC with and without gamma. The paper's "P = 1.0" may mean 1% or all, so both run."""
    (whole, truth), features = load(args.data, "webkb_link"), load_features(args.data, "webkb_link")
    gammas = {"original (paper: 0.93)": 0.5, "gamma = 0.7 (paper: 0.96)": 0.7, "gamma = 0.3": 0.3}
    table = {}
    for percent in (1, 100):
        scores = []
        for seed in seeds_of(args):
            labels = draw_labels(truth, 20, seed)
            graph = rp.oracle_split(whole, truth, labels, percent / 100, seed)
            results = (rp.lap_rlsc(graph, labels, features, gamma) for gamma in gammas.values())
            scores.append([auc(result, truth, labels) for result in results])
        table[f"P = {percent}"] = np.mean(scores, axis=0)
    print(pd.DataFrame(table, list(gammas)).T.to_markdown(floatfmt=".4f"), end="\n\n")


def main() -> None:
    parts = {"1": figure_1, "2": figure_2, "4.4": section_4_4}
    parser = study_parser(__doc__, draws=10)
    parser.add_argument("--parts", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument("--images", metavar="FOLDER", help="where to save the two figures")
    args = parser.parse_args()
    for part in args.parts:
        parts[part](args)


if __name__ == "__main__":
    main()
