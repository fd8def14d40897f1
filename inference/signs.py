"""Signs: the sign of a hidden link, factions without labels, and the cost beside a binary fit.

The first peer is a logistic regression on signed degrees, the 16 kinds of triad and the reverse
link. The second is k-means on the eigenvectors of the normalised signed Laplacian, with the number
of factions that suits it best.
"""

import argparse
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import public_data
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import rocs_ppl as rp


def load(folder: Path, name: str) -> rp.Network:
    files = folder / name / "edges.csv", folder / name / "nodes.csv"
    return rp.read_network(*files, directed=name in public_data.DIRECTED, outcome="sign")


def evidence(signs: sparse.csr_array, pairs: np.ndarray) -> np.ndarray:
    """A pair's own link is left out of its degrees, or training would see its answer."""
    rows, columns = pairs.T
    layers = [1.0 * (sign * signs > 0) for sign in (1, -1)]
    found = []
    for layer in layers:
        own, sent, received = layer[rows, columns], layer.sum(1), layer.sum(0)
        found += [sent[rows] - own, received[columns] - own, received[rows], sent[columns]]
        found.append(layer[columns, rows])
    steps = [sparse.csr_array(x) for layer in layers for x in (layer, layer.T)]
    found += [a[rows].multiply(b[columns]).sum(1) for a, b in product(steps, steps)]
    return np.log1p(np.column_stack(found))


def predict(network: rp.Network, seed: int) -> dict:
    (split,) = rp.holdouts.SampledEdges().splits(network, seed)
    pairs, train = np.column_stack([split.rows, split.columns])[split.labels], split.train
    truth, signs = network.values_at(*pairs.T), train.sparse_adjacency(valued=True)
    peer = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    peer.fit(evidence(signs, train.links), train.values)
    began = time.process_time()
    fit = rp.ROCS().fit(train, seed=seed, progress=False)
    return {
        "CPU s": time.process_time() - began,
        "AUC": roc_auc_score(truth, fit.predict_value(split.pairs)[split.labels]),
        "peer": roc_auc_score(truth, peer.decision_function(evidence(signs, pairs))),
    }


def spectral(network: rp.Network, count: int) -> np.ndarray:
    signs = network.sparse_adjacency(valued=True).toarray()
    scales = abs(signs + signs.T).sum(1).clip(min=1) ** -0.5
    vectors = np.linalg.eigh((signs + signs.T) * np.outer(scales, scales))[1][:, 1 - count :]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
    return KMeans(count, n_init=20, random_state=0).fit_predict(vectors)


def factions(folder: Path, name: str, seed: int) -> dict:
    """Adjusted Rand indices. Members of no large party are not scored."""
    network = load(folder, name)
    groups = [group for group in public_data.groups(folder, name) if len(group) > 2]
    truth = pd.Series({node: k for k, group in enumerate(groups) for node in group})
    began = time.process_time()
    found = rp.ROCS().fit(network, seed=seed, progress=False).factions()
    peers = [pd.Series(spectral(network, count), network.nodes) for count in (2, 3, 4)]
    return {
        "CPU s": time.process_time() - began,
        "factions": found.nunique(),
        "ARI": adjusted_rand_score(truth, found[truth.index].fillna(-1)),
        "peer": max(adjusted_rand_score(truth, peer[truth.index]) for peer in peers),
    }


def cost(network: rp.Network) -> dict:
    seconds = {}
    for outcome, given in ("signs", network), ("binary", rp.Network(network.sparse_adjacency())):
        began = time.process_time()
        rp.ROCS().fit(given, progress=False)
        seconds[f"CPU s, {outcome}"] = time.process_time() - began
    return seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=("predict", "factions", "cost"))
    parser.add_argument("--data", type=Path, required=True, help="the public datasets")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    args = parser.parse_args()
    if args.table == "predict":
        rows = {seed: predict(load(args.data, "bitcoin_alpha"), seed) for seed in args.seeds}
    elif args.table == "factions":
        cases = product(("house_108", "sampson"), args.seeds)
        rows = {f"{name}, {seed}": factions(args.data, name, seed) for name, seed in cases}
    else:
        rows = {"twitter_referendum": cost(load(args.data, "twitter_referendum"))}
    print(pd.DataFrame(rows).T.to_markdown(floatfmt=".3f"))
