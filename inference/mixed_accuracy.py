"""Accuracy with default settings and few labels, beside the peers (the `bench` extra).

The first table scores the unlabelled nodes that a label reaches. The second scores all of them,
and a node left without a class counts as wrong, although LabelSpreading guesses for it. The peers
cannot use dissimilar edges, so they get the similar ones.
"""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from mixed_common import (
    diffusion,
    draw_labels,
    label_spreading,
    load,
    poisson,
    seeds_of,
    study_parser,
)

import rocs_ppl as rp

DATASETS = ["g50c", "cora", "pubmed", "polblogs", "house_97"]
PEERS = {
    "LabelSpreading": label_spreading,
    "LabelSpreading, alpha 0.9": partial(label_spreading, alpha=0.9, max_iter=100),
    "DiffusionClassifier": diffusion,
    "Poisson": poisson,
}


def one_draw(graph: rp.MixedGraph, truth: pd.Series, labels: pd.Series) -> pd.Series:
    hidden = truth.drop(labels.index)
    results = {"WvRN-MG": rp.wvrn_mg(graph, labels), "IR-MG": rp.ir_mg(graph, labels)}
    predicted = {name: result.labels for name, result in results.items()}
    codes, classes = pd.factorize(labels, sort=True)
    numbered = dict(
        zip(graph.nodes.get_indexer(labels.index).tolist(), codes.tolist(), strict=True)
    )
    with warnings.catch_warnings(action="ignore"):
        for name, peer in PEERS.items():
            found = np.append(classes, None)[peer(graph.similar, numbered)]
            predicted[name] = pd.Series(found, graph.nodes)
    correct = pd.DataFrame(
        {name: found[hidden.index] == hidden for name, found in predicted.items()}
    )
    reached = results["WvRN-MG"].reached[hidden.index]
    row = pd.concat({"reached": correct[reached].mean(), "all": correct.mean()})
    confidence = results["WvRN-MG"].proba.max(axis=1)[hidden.index][reached].mean()
    row["reached", "WvRN-MG's mean top proba"] = confidence
    return 100 * row


def main() -> None:
    parser = study_parser(__doc__, draws=20)
    parser.add_argument("--labels", type=int, default=20, help="(default: 20)")
    parser.add_argument("--how", choices=("random", "stratified", "equal"), default="random")
    parser.add_argument("--datasets", nargs="+", default=DATASETS, metavar="NAME")
    args = parser.parse_args()
    rows = {}
    for name in args.datasets:
        graph, truth = load(args.data, name)
        draws = (draw_labels(truth, args.labels, seed, args.how) for seed in seeds_of(args))
        rows[name] = pd.DataFrame(one_draw(graph, truth, labels) for labels in draws).mean()
    for nodes in ("reached", "all"):
        table = pd.DataFrame(rows).T[nodes].rename_axis(f"{nodes} nodes")
        best = table[[name for name in PEERS if name != "Poisson"]].max(axis=1)
        table.insert(len(PEERS) + 2, "lead", table["WvRN-MG"] - best)
        table.loc["mean"] = table.mean()
        print(table.to_markdown(floatfmt=".1f"), end="\n\n")
    print("lead: WvRN-MG less the best of LabelSpreading and DiffusionClassifier.")


if __name__ == "__main__":
    main()
