"""The paper's Table 2: AUC of five methods on graphs that an oracle has split.

The propagation methods use raw weights and the paper's schedule. For "NAC", gamma is N / (N + 1)
with N taken from all true classes. The paper's figures are in brackets.
"""

import numpy as np
import pandas as pd
from mixed_common import auc, draw_labels, load, load_features, seeds_of, study_parser

import rocs_ppl as rp

PERCENTS = (5, 10, 20)
NUM_LABELS = {"g50c": 50, "windows_mac": 100, "webkb_link": 40}
PAPER = {
    "g50c": {
        "WvRN-MG (NAC)": (0.9844, 0.9886, 0.9983),
        "WvRN-MG (CV)": (0.9916, 0.9930, 0.9970),
        "IR-MG (NAC)": (0.9851, 0.9892, 0.9986),
        "IR-MG (CV)": (0.9914, 0.9938, 0.9967),
        "Goldberg et al.": (0.9886, 0.9946, 0.9980),
    },
    "windows_mac": {
        "WvRN-MG (NAC)": (0.9632, 0.9714, 0.9927),
        "WvRN-MG (CV)": (0.9811, 0.9887, 0.9938),
        "IR-MG (NAC)": (0.9639, 0.9722, 0.9933),
        "IR-MG (CV)": (0.9815, 0.9883, 0.9940),
        "Goldberg et al.": (0.9714, 0.9863, 0.9950),
    },
    "webkb_link": {
        "WvRN-MG (NAC)": (0.9465, 0.9524, 0.9696),
        "WvRN-MG (CV)": (0.9626, 0.9723, 0.9800),
        "IR-MG (NAC)": (0.9432, 0.9499, 0.9693),
        "IR-MG (CV)": (0.9614, 0.9718, 0.9801),
        "Goldberg et al.": (0.9451, 0.9545, 0.9607),
    },
}


def one_draw(
    graph: rp.MixedGraph, truth: pd.Series, labels: pd.Series, features: object, nac: float
) -> dict[str, float]:
    results = {
        f"{name} ({rule})": method(graph, labels, gamma, None, schedule="paper")
        for name, method in {"WvRN-MG": rp.wvrn_mg, "IR-MG": rp.ir_mg}.items()
        for rule, gamma in {"NAC": nac / (nac + 1), "CV": "cv"}.items()
    }
    results["Goldberg et al."] = rp.lap_rlsc(graph, labels, features)
    results["WvRN-MG (defaults)"] = rp.wvrn_mg(graph, labels)
    return {name: auc(result, truth, labels) for name, result in results.items()}


def cell(values: pd.Series, name: str, percent: int) -> str:
    published = dict(zip(PERCENTS, PAPER[name].get(values.name, ()), strict=False))
    text = f"{values.mean():.4f} ± {np.std(values):.4f}"
    return f"{text} ({published[percent]:.4f})" if percent in published else text


def main() -> None:
    parser = study_parser(__doc__, draws=25)
    parser.add_argument("--datasets", nargs="+", default=list(PAPER), choices=list(PAPER))
    parser.add_argument("--percents", nargs="+", type=int, default=PERCENTS, metavar="P")
    args = parser.parse_args()
    for name in args.datasets:
        (whole, truth), features = load(args.data, name), load_features(args.data, name)
        nac, columns = rp.nac(whole, truth), {}
        for percent in args.percents:
            rows = []
            for seed in seeds_of(args):
                labels = draw_labels(truth, NUM_LABELS[name], seed)
                graph = rp.oracle_split(whole, truth, labels, percent / 100, seed)
                rows.append(one_draw(graph, truth, labels, features, nac))
            columns[f"P = {percent}"] = pd.DataFrame(rows).apply(cell, args=(name, percent))
        title = f"`{name}`, {NUM_LABELS[name]} labels, NAC {nac:.2f}"
        print(pd.DataFrame(columns).rename_axis(title).to_markdown(), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
