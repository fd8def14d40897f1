"""`LinkPredictor` with its defaults, beside its peers.

splits: SEAL's six networks in their published splits, and two citation networks with their words.
    A tenth of the links is absent during training.
tasks: the twelve tasks of link_prediction.py, on which a tenth of the pairs is unknown.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import public_data
from link_prediction import BEST_PEER
from scipy import sparse

import rocs_ppl as rp
from rocs_ppl.data.nodes import NodeIndex

# Zhang and Chen (2018), the mean AUC of ten runs.
SEAL = {
    "usair": 0.9662,
    "ns": 0.9885,
    "yeast": 0.9791,
    "celegans": 0.9030,
    "power": 0.8761,
    "router": 0.9638,
}
TASKS = {"splits": [*SEAL, "cora", "citeseer"], "tasks": list(BEST_PEER)}
OURS, ALONE, BOOSTED = "LinkPredictor", "StackedPaths", "BoostedPaths"
HEURISTIC = "ResourceAllocation"


def split_of(folder: Path, task: str, seed: int) -> tuple[rp.holdouts.Split, np.ndarray | None]:
    """A split, and the published non-links for its AUC if there are any."""
    if task in SEAL:
        saved = np.load(folder / "splits" / f"{task}_{seed + 1}.npz")
        nodes, hidden = NodeIndex(range(int(saved["num_nodes"]))), saved["test_links"]
        links = np.vstack([saved["train"], hidden])
        network = rp.Network.from_positions("undirected", nodes, nodes, links)
        return rp.holdouts.AbsentLinks().hiding(network, hidden, seed), saved["test_non_links"]
    name, _, new = task.partition(":")
    holdout = rp.holdouts.NewNodes() if new else rp.holdouts.RandomPairs()
    if has_words := task in TASKS["splits"]:
        holdout = rp.holdouts.AbsentLinks()
    return holdout.splits(public_data.load(folder, name, has_words), seed)[0], None


def measure(folder: Path, task: str, seed: int, with_rocs: bool) -> Iterator[dict]:
    split, non_links = split_of(folder, task, seed)
    words = folder / task / "features.npz"
    methods = {
        ALONE: rp.baselines.StackedPaths(),
        BOOSTED: rp.baselines.BoostedPaths(
            words=sparse.load_npz(words) if words.exists() else None
        ),
    }
    if split.train.kind == "bipartite":
        methods["NRLMF"] = rp.baselines.NRLMF()
    else:
        methods[HEURISTIC] = rp.baselines.ResourceAllocation()
    if task in BEST_PEER:
        methods["KLNMF"] = rp.baselines.KLNMF()
    if with_rocs:
        methods[OURS] = rp.LinkPredictor()
    for name, method in methods.items():
        began = time.process_time()
        fit = method.fit(split.train, **{"progress": False} if name == OURS else {})
        seconds, scores = time.process_time() - began, fit.predict(split.pairs)
        found = split.score(scores)
        if non_links is not None:
            published = np.append(scores[split.labels], fit.predict(non_links))
            labels = np.arange(len(published)) < split.labels.sum()
            found["auc"] = rp.link_metrics(labels, published)["auc"]
        row = {"task": task, "seed": seed, "method": name, "seconds": seconds}
        row |= {"AUC": found["auc"], "AP": found["average_precision"]}
        if name == OURS:
            weights = 1 if split.weights is None else split.weights
            bins = np.digitize(scores, [0.01, 0.1, 0.5])
            expected, seen = (np.bincount(bins, x * weights, 4) for x in (scores, split.labels))
            row |= {f"expected {k}": x for k, x in enumerate(expected)}
            row |= {f"found {k}": x for k, x in enumerate(seen)} | {"weight": fit.rocs_weight}
        yield row


def report(runs: pd.DataFrame) -> None:
    means = runs.pivot_table(["AUC", "AP", "seconds"], "task", "method", sort=False)
    for measure_name in "AUC", "AP", "seconds":
        print(means[measure_name].rename_axis(measure_name).to_markdown(floatfmt=".4f"), end="\n\n")
    for method in {OURS, ALONE} & set(runs["method"]):
        peers = [name for name in runs["method"].unique() if name not in (OURS, ALONE)]
        errors, precision = 1 - means["AUC"], means["AP"]
        ratios = {
            "1 - AUC": errors[method] / errors[peers].min(axis=1),
            "AP": precision[method] / precision[peers].max(axis=1),
        }
        table = pd.DataFrame(ratios)
        table.loc["geometric mean"] = np.exp(np.log(table).mean())
        print(table.rename_axis(f"{method} / best peer").to_markdown(floatfmt=".3f"), end="\n\n")
    print("Links by predicted probability: below .01, .1, .5, and above")
    print(runs.filter(regex="expected|found").sum().round().to_string())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", choices=list(TASKS))
    parser.add_argument("--data", type=Path, required=True, help="the public datasets")
    parser.add_argument("--tasks", nargs="+", help="(default: all of the table's)")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument(
        "--no-rocs", dest="rocs", action="store_false", help="only the fast methods"
    )
    parser.add_argument("--out", type=Path, help="a CSV file for the single runs")
    args, rows = parser.parse_args(), []
    for task in args.tasks or TASKS[args.table]:
        for seed in args.seeds:
            rows += measure(args.data, task, seed, args.rocs)
            if args.out:
                pd.DataFrame(rows).to_csv(args.out, index=False)
    report(pd.DataFrame(rows))


if __name__ == "__main__":
    main()
