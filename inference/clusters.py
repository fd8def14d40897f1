"""Clusters from default fits: beside known groups, beside a second seed's, and beside the peers.

No method is told the number of groups. The peers need the `bench` extra.
"""

import argparse
import random
import time
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import public_data

import rocs_ppl as rp

NETWORKS = [
    "facebook_348",
    "facebook_414",
    "facebook_1684",
    "facebook_0",
    "yamanishi_gpcr",
    "power-500",
    "power-2000",
    "ppi_human",
]
SAME_JACCARD = 0.75


def power_law(size: int) -> tuple[rp.Network, list[set]]:
    """Degrees and cluster sizes with power-law tails. A fifth of the nodes are in two clusters."""
    rng = np.random.default_rng(size)
    shares = np.minimum(1 + rng.pareto(1.5, size // 50), 10)
    first, second = rng.choice(len(shares), (2, size), p=shares / shares.sum())
    members = np.eye(len(shares))[first]
    twice = np.flatnonzero(rng.random(size) < 0.2)
    members[twice, second[twice]] = 1
    activity = np.minimum(1 + rng.pareto(1.5, size), 12)
    activity /= activity.mean()
    loadings = activity[:, None] * members
    rates = 12 * (loadings / loadings.sum(0)) @ loadings.T + 3 * np.outer(activity, activity) / size
    upper = np.triu(rng.exponential(size=rates.shape) < rates, 1)
    return rp.Network(upper + upper.T), [set(np.flatnonzero(x).tolist()) for x in members.T]


def peers(network: rp.Network) -> dict[str, list[set]]:
    """Leiden, and two overlapping methods from CDlib, each with its library's defaults."""
    import igraph
    from cdlib import algorithms

    random.seed(0)
    np.random.seed(0)  # noqa: NPY002  CDlib draws from NumPy's global generator.
    graph = nx.from_scipy_sparse_array(network.sparse_adjacency())
    linked = graph.subgraph(node for node, degree in graph.degree if degree).copy()
    found = {
        "Leiden": igraph.Graph.from_networkx(graph).community_leiden("modularity", n_iterations=-1),
        "LPANNI": algorithms.lpanni(linked.copy()).communities,
        "SLPA": algorithms.slpa(linked).communities,
    }
    names = network.rows.index
    return {k: [set(names[list(x)]) for x in sets if len(x) > 2] for k, sets in found.items()}


def by_side(result: object) -> tuple:
    return result if isinstance(result, tuple) else (result,)


def recurring(first: rp.Fit, second: rp.Fit) -> list[bool]:
    """For each cluster that is not tentative, whether the other fit has nearly the same."""
    sides = zip(
        *map(by_side, (first.clusters(), first.cluster_table(), second.clusters())), strict=True
    )
    return [
        any(len(own & other) >= SAME_JACCARD * len(own | other) for other in others)
        for clusters, table, others in sides
        for own, is_tentative in zip(clusters, table["tentative"], strict=True)
        if not is_tentative
    ]


def measure(args: argparse.Namespace, name: str) -> dict:
    if name.startswith("power"):
        network, known = power_law(int(name.split("-")[1]))
    else:
        network = public_data.load(args.data, name)
        known = None if network.kind == "bipartite" else public_data.groups(args.data, name)
    model, began = rp.ROCS(interactions=args.interactions), time.process_time()
    fits = [model.fit(network, args.chains, seed=seed, progress=False) for seed in (0, 1)]
    row = {"CPU s a fit": (time.process_time() - began) / 2, "chains": fits[0].samples.shape[0]}
    found = [by_side(fit.clusters()) for fit in fits]
    tops = [set(fit.top_links(100).iloc[:, :2].itertuples(index=False)) for fit in fits]
    firm = recurring(*fits) + recurring(*fits[::-1])
    row |= {
        "clusters": np.mean([sum(map(len, sides)) for sides in found]),
        "NMI of seeds": min(map(rp.overlapping_nmi, *found, by_side(network.nodes), strict=True)),
        "top links shared": len(tops[0] & tops[1]),
        "firm ones that recur": f"{sum(firm)} of {len(firm)}",
    }
    if known is not None:
        row["ROCS"] = np.mean([rp.overlapping_nmi(x[0], known, network.nodes) for x in found])
        rivals = {} if args.no_peers else peers(network)
        row |= {k: rp.overlapping_nmi(x, known, network.nodes) for k, x in rivals.items()}
    print(name, row, flush=True)
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=NETWORKS)
    parser.add_argument("--data", type=Path, required=True, help="the public datasets")
    parser.add_argument("--chains", type=int, help="(default: as many as the fit chooses)")
    parser.add_argument("--interactions", default="auto")
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    table = pd.DataFrame([measure(args, name) for name in args.networks], args.networks)
    print(table.to_markdown(floatfmt=".3g"))
