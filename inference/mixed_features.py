"""What `features=` adds to 20 random labels, and what shuffled features cost.

"All" scores every unlabelled node, and counts one without a class as wrong. "Reached" scores those
that a label reaches without the features.
"""

import numpy as np
import pandas as pd
from mixed_common import accuracy, draw_labels, load, load_features, seeds_of, study_parser

import rocs_ppl as rp


def one_draw(graph: rp.MixedGraph, truth: pd.Series, features: object, seed: int) -> dict:
    labels = draw_labels(truth, 20, seed, "random")
    shuffled = features[np.random.default_rng(seed).permutation(len(graph.nodes))]
    tables = {"edges alone": None, "features": features, "shuffled features": shuffled}
    results = {name: rp.wvrn_mg(graph, labels, features=table) for name, table in tables.items()}
    return {
        (nodes, name): accuracy(result, truth, among)
        for nodes, among in {"all": True, "reached": results["edges alone"].reached}.items()
        for name, result in results.items()
    }


def main() -> None:
    args, rows = study_parser(__doc__, draws=16).parse_args(), {}
    for name in ("cora", "citeseer"):
        data = *load(args.data, name), load_features(args.data, name)
        means = pd.DataFrame(one_draw(*data, seed) for seed in seeds_of(args)).mean()
        for (nodes, method), value in means.items():
            rows.setdefault(f"{name}, {nodes}", {})[method] = value
    print(pd.DataFrame(rows).T.to_markdown(floatfmt=".1f"))


if __name__ == "__main__":
    main()
