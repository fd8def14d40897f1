"""Accuracy on graphs without signs: as they stand, and after `MixedGraph.from_network`.

The planted graphs have 3,000 nodes of mean degree 10, and classes that link to unlike classes.
The public graphs link like to like, so there the question is what the inference costs.
"""

import numpy as np
import pandas as pd
from mixed_common import accuracy, draw_labels, load, seeds_of, study_parser
from mixed_planted import patterned

import rocs_ppl as rp

# The affinity of the favoured pairs of classes is 9, and that of the others 1.
PLANTED = {
    "two classes that repel": ([[0, 1], [1, 0]], [1500, 1500]),
    "the same, sizes 3 to 1": ([[0, 1], [1, 0]], [2250, 750]),
    "three classes that repel": (1 - np.eye(3), [1000] * 3),
    "a with b, c with itself": ([[0, 1, 0], [1, 0, 0], [0, 0, 1]], [1000] * 3),
    "a with b, c with d": (np.eye(4)[[1, 0, 3, 2]], [750] * 4),
}
PUBLIC = ["cora", "citeseer", "pubmed", "polblogs"]


def one_draw(graph: object, truth: pd.Series, labels: pd.Series) -> dict[str, float]:
    inferred = rp.MixedGraph.from_network(graph, labels)
    plain, result = rp.wvrn_mg(graph, labels), rp.wvrn_mg(inferred, labels)
    classes = truth.reindex(inferred.nodes).to_numpy()
    largest, right = plain.scores.idxmax(axis=1), 0
    for edges, alike in ((inferred.similar, True), (inferred.dissimilar, False)):
        sources, targets = edges.nonzero()
        right += np.sum((classes[sources] == classes[targets]) == alike)
    return {
        "largest score": 100 * (largest == classes)[plain.reached & ~plain.labelled].mean(),
        "as it stands": accuracy(plain, truth, plain.reached),
        "inferred": accuracy(result, truth, plain.reached),
        "signs right": 50 * right / (inferred.num_similar + inferred.num_dissimilar),
        "draws with a dissimilar edge": 100 * (inferred.num_dissimilar > 0),
    }


def main() -> None:
    args, rows = study_parser(__doc__, draws=4).parse_args(), {}
    seeds = seeds_of(args)
    for name, (favoured, sizes) in PLANTED.items():
        for each in (3, 10):
            graphs = (patterned(1 + 8 * np.array(favoured), sizes, 10, seed) for seed in seeds)
            rows[f"{name}; {each} labels a class"] = pd.DataFrame(
                one_draw(graph, truth, truth.groupby(truth).head(each)) for graph, truth in graphs
            ).mean()
    for name in PUBLIC:
        graph, truth = load(args.data, name)
        draws = (draw_labels(truth, 20, seed, "random") for seed in seeds)
        rows[f"{name}; 20 labels"] = pd.DataFrame(one_draw(graph, truth, x) for x in draws).mean()
    print(pd.DataFrame(rows).T.to_markdown(floatfmt=".1f"))


if __name__ == "__main__":
    main()
