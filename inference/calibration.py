"""Simulation-based calibration of whole fits, from their start to their kept draws.

Draw a network from the default model and fit it. If fits sample the posterior, the true value of
any quantity has a uniform rank among the draws.
"""

import argparse

import jax
import numpy as np
import pandas as pd
from numpyro.infer import Predictive
from scipy import stats

import rocs_ppl as rp
from rocs_ppl.blockmodel.model import from_sites
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.fitting.plans.choice import plan_for

NUM_NODES = 12
NUM_DRAWS = 19
NUM_BINS = 5


def quantities(params: Parameters) -> dict[str, float]:
    memberships, relevant, _ = (np.asarray(values) for values in params.sides[0])
    fixed = "concentration", "effect_tail"
    return {name: float(x) for name, x in params.hyper.items() if name not in fixed} | {
        "intercept": float(params.intercept),
        "clusters": memberships.any(0).sum(),
        "memberships": memberships.sum(),
        "relevant nodes": relevant.sum(),
        "affinity of a pair": memberships[0] @ np.asarray(params.weights) @ memberships[1],
        "a degree effect": float(params.effects[0][0]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", type=int, default=200)
    parser.add_argument("--thinning", type=int, default=100)
    args = parser.parse_args()
    model, blank = rp.ROCS(max_clusters=16), rp.Network(np.zeros((NUM_NODES, NUM_NODES)))
    design = plan_for(model, blank).target.design
    simulate = Predictive(model.numpyro_model(blank, observed=False), num_samples=args.networks)
    simulated, rng, ranks = (
        jax.device_get(simulate(jax.random.key(0))),
        np.random.default_rng(0),
        [],
    )
    for seed in range(args.networks):
        sites = {name: values[seed] for name, values in simulated.items()}
        upper = np.triu(sites["links"], 1)
        fit = model.fit(upper + upper.T, 1, 500, NUM_DRAWS, args.thinning, seed, progress=False)
        draws = pd.DataFrame([quantities(x.unpacked()) for x in fit.samples.spread(NUM_DRAWS)])
        truth = pd.Series(quantities(from_sites(design, sites)))[draws.columns]
        ranks.append((draws < truth).sum() + rng.integers((draws == truth).sum() + 1))
    bins = pd.DataFrame(ranks) * NUM_BINS // (NUM_DRAWS + 1)
    table = bins.apply(np.bincount, minlength=NUM_BINS).T
    table["p of uniformity"] = stats.chisquare(table.to_numpy(), axis=1).pvalue
    print(table.to_markdown(floatfmt=".3g"))


if __name__ == "__main__":
    main()
