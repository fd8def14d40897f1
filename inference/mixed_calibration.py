"""Accuracy and confidence on planted graphs, beside the accuracy of the largest score.

The cases vary the components, the wrong labels, the balance and number of the classes, and the
labels a class. Each row is the mean over the draws, on the unlabelled nodes that a label reaches.
"""

import argparse

import pandas as pd
from mixed_common import add_draws, seeds_of
from mixed_planted import Case

import rocs_ppl as rp

EVEN, FIVE, RARE = (500, 500), (200,) * 5, (950, 50)
CASES = {
    "2 pure components, 10 labels each, 10% wrong": Case((1000,), 10, noise=0.1, components=2),
    "50 pure components, 5 labels each, 10% wrong": Case((100,), 5, noise=0.1, components=50),
    "6 pure components, 3 classes, 20% wrong": Case((300,), 10, noise=0.2, components=6, classes=3),
    "20 pure components, 1 label each": Case((100,), 1, components=20),
    "4 mixed components, 10% wrong": Case((200, 200), 5, 0.55, noise=0.1, components=4),
    "20 mixed components, 2 labels a class": Case((30, 30), 2, components=20),
    "no signal, 1 label a class": Case(EVEN, 1, 0),
    "no signal, 10 labels a class": Case(EVEN, 10, 0),
    "no signal, 5 classes": Case(FIVE, 3, 0),
    "weak signal, 10 labels a class": Case(EVEN, 10, 0.3),
    "weak signal, 100 labels a class": Case(EVEN, 100, 0.3),
    "medium signal, 3 labels a class": Case(EVEN, 3, 0.45),
    "medium signal, 20 labels a class, 20% wrong": Case(EVEN, 20, 0.45, noise=0.2),
    "1 label a class": Case(EVEN, 1),
    "5 labels a class, 20% wrong": Case(EVEN, 5, noise=0.2),
    "18 labels and 3": Case(EVEN, (18, 3), 0.6),
    "degree 3": Case(EVEN, 5, 0.8, degree=3),
    "5 classes, 1 label each": Case(FIVE, 1, 0.6),
    "5 classes, weak signal": Case(FIVE, 5, 0.35),
    "5 classes, 20% wrong": Case(FIVE, 5, 0.6, noise=0.2),
    "20 classes, 2 labels each": Case((60,) * 20, 2, 0.6),
    "100 classes, 2 labels each": Case((20,) * 100, 2, 0.8),
    "20% minority, weak signal, labels in proportion": Case((800, 200), (16, 4), 0.3),
    "20% minority with fewer edges": Case((800, 200), 5, 0.6, even_degrees=False),
    "5% minority, 10 labels a class": Case(RARE, 10, 0.6),
    "the same, weak signal": Case(RARE, 10, 0.25),
    "the same, weak signal, fewer edges": Case(RARE, 10, 0.4, even_degrees=False),
    "5% minority, labels in proportion, 10% wrong": Case(RARE, (38, 2), 0.6, noise=0.1),
    "shares 6:3:1, 10% wrong": Case((600, 300, 100), 4, 0.6, noise=0.1),
    "signed, 4 classes, 10% wrong": Case((250,) * 4, 5, 0.6, noise=0.1, degree=5, dissimilar=5),
}


def one_draw(case: Case, seed: int) -> dict[str, float]:
    matrix, truth, labels = case.draw(seed)
    result = rp.wvrn_mg(matrix, labels)
    hidden = result.reached & ~result.labelled
    return {
        "largest score": (result.scores.idxmax(axis=1) == truth)[hidden].mean(),
        "labels": (result.labels == truth)[hidden].mean(),
        "confidence": result.proba.max(axis=1)[hidden].mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_draws(parser, 20)
    seeds = seeds_of(parser.parse_args())
    rows = {
        name: 100 * pd.DataFrame(one_draw(case, seed) for seed in seeds).mean()
        for name, case in CASES.items()
    }
    table = pd.DataFrame(rows).T
    lead, gap = table["labels"] - table["largest score"], abs(table["confidence"] - table["labels"])
    table.loc["mean"] = table.mean()
    print(table.to_markdown(floatfmt=".1f"))
    print(f"\nLabels less the largest score: {lead.min():.1f} at worst ({lead.idxmin()}).")
    print(f"Confidence is {gap.mean():.1f} from accuracy, and {gap.max():.1f} at worst.")


if __name__ == "__main__":
    main()
