"""Counts: default fits with a tenth of the pairs unknown, beside two peers.

One is a negative binomial with degree effects alone. The other is a low-rank fit to log(1 + count),
whose rank and shrinkage are chosen on the test pairs, which flatters it.
"""

import argparse
import time
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pandas as pd
import public_data
from scipy import optimize, stats

import rocs_ppl as rp

NETWORKS = ["contacts_hospital", "contacts_school", "pollination"]


def load(folder: Path, name: str) -> rp.Network:
    if name == "pollination":
        return rp.read_network(folder / name / "counts.csv", bipartite=True, outcome="count")
    return rp.read_network(
        folder / name / "edges.csv", folder / name / "nodes.csv", outcome="count"
    )


def degree_effects(counts: np.ndarray, known: np.ndarray) -> dist.Distribution:
    """The posterior mode, with a standard normal prior on each effect."""

    def outcome(values: jax.Array) -> dist.Distribution:
        rows, columns = values[2 : 2 + len(counts)], values[2 + len(counts) :]
        mean = jnp.exp(values[0] + rows[:, None] + columns)
        return dist.NegativeBinomial2(mean, jnp.exp(values[1]))

    def loss(values: jax.Array) -> jax.Array:
        return jnp.sum(values[2:] ** 2) / 2 - jnp.sum(known * outcome(values).log_prob(counts))

    start = np.zeros(2 + sum(counts.shape))
    found = optimize.minimize(jax.jit(jax.value_and_grad(loss)), start, jac=True, method="L-BFGS-B")
    return outcome(found.x)


def low_rank_fits(counts: np.ndarray, known: np.ndarray) -> list[np.ndarray]:
    logs, fits = np.log1p(counts), []
    for rank in (1, 2, 3, 5, 8, 12, 20):
        for shrinkage in (0.0, 2.0, 5.0, 10.0):
            fitted = np.full(logs.shape, logs[known].mean())
            for _ in range(30):
                left, values, right = np.linalg.svd(np.where(known, logs, fitted), False)
                fitted = left[:, :rank] * np.maximum(values[:rank] - shrinkage, 1e-9) @ right[:rank]
            fits.append(fitted)
    return fits


def expected_coverage(fit: rp.Fit, pairs: list, found: pd.DataFrame) -> float:
    """The share of non-zero counts that these intervals would cover if the model were true."""
    spans = zip(pairs, found["lower"].astype(int), found["upper"].astype(int), strict=True)
    inside = [(pair, x) for pair, low, high in spans for x in range(max(low, 1), high + 1)]
    chances = np.exp(fit.log_predictive(*map(list, zip(*inside, strict=True))))
    return chances.sum() / fit.predict(pairs).sum()


def measure(network: rp.Network, seed: int) -> dict:
    split = next(iter(rp.holdouts.RandomPairs().splits(network, seed)))
    test = network.pair_positions(split.pairs)
    truth, began = network.values_at(*test), time.process_time()
    fit = rp.ROCS().fit(split.train, seed=seed, progress=False)
    seconds, found = time.process_time() - began, fit.predict_value(split.pairs, interval=0.9)
    is_covered = (found["lower"] <= truth) & (truth <= found["upper"])
    counts, known = network.sparse_adjacency(True).toarray(), ~np.isnan(split.train.adjacency())
    with jax.enable_x64():
        peer = np.asarray(degree_effects(known * counts, known).log_prob(counts))
    rivals = low_rank_fits(known * counts, known)
    return {
        "log predictive": fit.log_predictive(split.pairs, truth).mean(),
        "degree effects": peer[test].mean(),
        "rank correlation": stats.spearmanr(found["mean"], truth).statistic,
        "low rank": max(stats.spearmanr(x[test], truth).statistic for x in rivals),
        "covered": is_covered.mean(),
        "non-zero covered": is_covered[truth > 0].mean(),
        "expected": expected_coverage(fit, split.pairs, found),
        "CPU s": seconds,
    }


def classes_found(folder: Path) -> list[float]:
    """For each class of the school, the Jaccard index of the cluster most like it."""
    found = rp.ROCS().fit(load(folder, "contacts_school"), progress=False).clusters()
    classes = sorted(public_data.groups(folder, "contacts_school"), key=len)[-3:]
    return [max(len(own & x) / len(own | x) for x in found) for own in classes]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the public datasets")
    parser.add_argument("--networks", nargs="+", default=NETWORKS, choices=NETWORKS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    args = parser.parse_args()
    rows = {
        name: pd.DataFrame([measure(load(args.data, name), seed) for seed in args.seeds]).mean()
        for name in args.networks
    }
    print(pd.DataFrame(rows).T.to_markdown(floatfmt=".3f"), flush=True)
    if "contacts_school" in args.networks:
        print("The school's classes:", np.round(classes_found(args.data), 2))
