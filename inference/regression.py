"""Regression on pairs: how often the intervals of coefficients cover the truth.

The simulated networks are not from the prior: they have fixed coefficients, three overlapping
clusters, normal degree effects and reciprocity, and one term is confounded with a cluster.
"""

import argparse
from typing import Any

import jax
import numpy as np
import pandas as pd
from scipy.special import expit

import rocs_ppl as rp
from rocs_ppl.blockmodel.reciprocity import Reciprocated

SIZE, RECIPROCITY = 50, 1.5
PLANTED = {"same:office": 1.0, "gap:age": -0.4, "sender:age": 0.3, "receiver:age": 0.0}


def simulated(seed: int, confounding: float, with_similarity: bool) -> rp.Network:
    rng = np.random.default_rng(seed)
    members, age = rng.random((SIZE, 3)) < 0.3, rng.normal(size=SIZE)
    office = np.where(
        members[:, 0] & (rng.random(SIZE) < confounding), 0, rng.integers(3, size=SIZE)
    )
    terms = office[:, None] == office, abs(age[:, None] - age), age[:, None], age
    senders, receivers = rng.normal(0, 0.5, (2, SIZE))
    logits = -2.5 + 2.0 * members @ members.T + senders[:, None] + receivers
    logits += sum(beta * term for beta, term in zip(PLANTED.values(), terms, strict=True))
    pairs = Reciprocated(expit(logits), np.full(logits.shape, RECIPROCITY), None)
    links, similarity = np.asarray(pairs.sample(jax.random.key(seed))), 1.0 * terms[0]
    network = rp.Network(links, directed=True, similarity=similarity if with_similarity else None)
    return network.with_terms(pd.DataFrame({"office": office, "age": age}), *PLANTED)


def coverage(num_networks: int, *kind: Any) -> pd.DataFrame:
    """With short chains, so that many networks are affordable."""
    rows = []
    for seed in range(num_networks):
        network = simulated(seed, *kind)
        fit = rp.ROCS(reciprocity=True).fit(network, 4, 250, 50, 4, seed, progress=False)
        for name, truth in (PLANTED | {"reciprocity": RECIPROCITY}).items():
            draws = fit.scalars()[f"coefficient of {name}" if name in PLANTED else name]
            lower, upper = np.quantile(draws, [0.05, 0.95])
            rows.append((name, truth, draws.mean(), draws.std(), lower <= truth <= upper))
    table = pd.DataFrame(rows, columns=["term", "planted", "mean", "sd", "90% intervals cover"])
    return table.groupby("term", sort=False).mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", type=int, default=100)
    parser.add_argument(
        "--confounding", type=float, default=0.5, help="of a cluster, in one office"
    )
    parser.add_argument("--similarity", action="store_true", help="give the offices as one too")
    args = parser.parse_args()
    print(coverage(args.networks, args.confounding, args.similarity).to_markdown(floatfmt=".3f"))
