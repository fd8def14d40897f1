"""Held-out link prediction with default settings, beside the best peer on each task.

A tenth of the pairs, or the whole rows of 15% of the drugs, are unknown during training.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
import public_data

import rocs_ppl as rp

# The best AUC and the best average precision on seeds 0, 1 and 2 among resource allocation, KL-NMF,
# graph-tool's nested blockmodel (first three tasks, with its log-loss) and NRLMF (drug tasks).
BEST_PEER = {
    "facebook_348": (0.9426, 0.749, 0.202),
    "nips234": (0.9122, 0.686, 0.065),
    "protein230": (0.9261, 0.449, 0.068),
    "seal_celegans": (0.9047, 0.416, np.nan),
    "seal_usair": (0.9560, 0.763, np.nan),
    "lazega_cowork_mutual": (0.8644, 0.590, np.nan),
    "seal_ns": (0.9329, 0.822, np.nan),
    "seal_yeast": (0.9073, 0.507, np.nan),
    "yamanishi_gpcr": (0.9751, 0.742, np.nan),
    "yamanishi_gpcr:new": (0.9047, 0.406, np.nan),
    "yamanishi_nr": (0.8927, 0.624, np.nan),
    "yamanishi_e": (0.9596, 0.820, np.nan),
}


def measure(model: rp.ROCS, folder: Path, task: str, seed: int) -> dict:
    name, _, new = task.partition(":")
    holdout = rp.holdouts.NewNodes() if new else rp.holdouts.RandomPairs()
    split = next(iter(holdout.splits(public_data.load(folder, name), seed)))
    began = time.process_time()
    predicted = model.fit(split.train, seed=seed, progress=False).predict(split.pairs)
    seconds = time.process_time() - began
    scores = rp.link_metrics(split.labels, predicted)
    bins = np.digitize(predicted, [0.01, 0.05, 0.2, 0.5, 0.8])
    return {
        "AUC": scores["auc"],
        "AP": scores["average_precision"],
        "log-loss": scores["log_loss"],
        "calibration error": np.abs(np.bincount(bins, predicted - split.labels)).sum() / len(bins),
        "CPU s": seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the public datasets")
    parser.add_argument("--tasks", nargs="+", default=list(BEST_PEER), choices=list(BEST_PEER))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--interactions", choices=["auto", "full"], default="auto")
    args = parser.parse_args()
    model, rows = rp.ROCS(interactions=args.interactions), {}
    for task in args.tasks:
        means = pd.DataFrame([measure(model, args.data, task, seed) for seed in args.seeds]).mean()
        peer = pd.Series(BEST_PEER[task], ["peer AUC", "peer AP", "peer log-loss"])
        rows[task] = pd.concat([means, peer])
        print(task, means.round(4).to_dict(), flush=True)
    table = pd.DataFrame(rows).T
    print(table.to_markdown(floatfmt=".4g"))
    ratio = np.exp(np.log((1 - table["AUC"]) / (1 - table["peer AUC"])).mean())
    print(f"1 - AUC is {ratio:.2f} of the best peer's, as a geometric mean.")


if __name__ == "__main__":
    main()
