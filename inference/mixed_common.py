"""What the mixed-graph studies share: data, label draws, scoring and the peers."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import rocs_ppl as rp
from rocs_ppl.data.readers import read_edges


def study_parser(description: str | None, draws: int) -> argparse.ArgumentParser:
    """Return a parser with the options that every study takes."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the public datasets")
    add_draws(parser, draws)
    return parser


def add_draws(parser: argparse.ArgumentParser, draws: int) -> None:
    """Add the options that `seeds_of` reads."""
    parser.add_argument("--draws", type=int, default=draws, help=f"of labels (default: {draws})")
    parser.add_argument("--seed", type=int, default=0, help="of the first draw (default: 0)")


def seeds_of(args: argparse.Namespace) -> range:
    """Return the seed of each draw."""
    return range(args.seed, args.seed + args.draws)


def load(folder: Path, name: str) -> tuple[rp.MixedGraph, pd.Series]:
    """Return a dataset's graph, and the class of each node that has one."""
    root = folder / name
    graph = rp.MixedGraph.from_signed(read_edges(root / "edges.csv", root / "nodes.csv"))
    return graph, pd.read_csv(root / "nodes.csv", dtype=str, index_col="node")["label"].dropna()


def load_features(folder: Path, name: str) -> Any:
    """Return a dataset's features, in node order."""
    if (folder / name / "features.npz").exists():
        return sparse.load_npz(folder / name / "features.npz")
    return pd.read_csv(folder / name / "features.csv", index_col="node").to_numpy()


def draw_labels(truth: pd.Series, count: int, seed: int, how: str = "stratified") -> pd.Series:
    """Draw labels at "random", "stratified" (at least one a class) or in "equal" numbers."""
    shuffled = truth.sample(frac=1, random_state=seed)
    if how == "random":
        return shuffled.iloc[:count]
    rank = shuffled.groupby(shuffled).cumcount()
    if how == "stratified":
        rank = ((rank + 0.5) / shuffled.map(truth.value_counts())).where(rank > 0, 0)
    return shuffled.loc[rank.sort_values(kind="stable").index[:count]]


def accuracy(result: rp.Classification, truth: pd.Series, among: pd.Series | bool = True) -> float:
    """Return the percentage right `among` the unlabelled nodes. No class counts as wrong."""
    hidden = truth[(among & ~result.labelled)[truth.index]]
    return 100 * (result.labels[hidden.index] == hidden).mean()


def auc(result: rp.Classification, truth: pd.Series, labels: pd.Series) -> float:
    """Return the AUC of a two-class result's scores on the unlabelled nodes."""
    from sklearn.metrics import roc_auc_score

    hidden, positive = truth.drop(labels.index), result.scores.columns[0]
    return roc_auc_score(hidden == positive, result.scores.loc[hidden.index, positive])


def label_spreading(matrix: Any, labels: dict[int, int], **options: Any) -> np.ndarray:
    """Classify with scikit-learn."""
    from sklearn.semi_supervised import LabelSpreading

    known = np.full(matrix.shape[0], -1)
    known[list(labels)] = list(labels.values())
    model = LabelSpreading(kernel=lambda *_: matrix, **options)
    return model.fit(np.zeros((len(known), 1)), known).transduction_


def diffusion(matrix: Any, labels: dict[int, int]) -> np.ndarray:
    """Classify with scikit-network."""
    from sknetwork.classification import DiffusionClassifier

    return DiffusionClassifier().fit_predict(sparse.csr_matrix(matrix), labels)


def poisson(matrix: Any, labels: dict[int, int]) -> np.ndarray:
    """Classify with graphlearning's Poisson learning, on the nodes that have an edge."""
    from graphlearning import ssl

    linked = np.flatnonzero(matrix.sum(axis=1) > 0)
    known = np.flatnonzero(np.isin(linked, list(labels)))
    classes, codes = np.unique([labels[node] for node in linked[known]], return_inverse=True)
    predicted = np.full(matrix.shape[0], -1)
    if len(classes) > 1:
        model = ssl.poisson(sparse.csr_matrix(matrix[linked][:, linked]), solver="gradient_descent")
        predicted[linked] = classes[model.fit_predict(known, codes)]
    return predicted
