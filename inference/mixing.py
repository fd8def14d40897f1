"""How well chains from different starts agree, and how often each move is accepted.

R-hat and effective draws are those of `Fit.diagnostics`; the link probabilities are summarised by
their worst R-hat.
"""

import argparse
import time
from pathlib import Path

import networkx as nx
import pandas as pd
import public_data
from schedules import schedule

import rocs_ppl as rp

BUILT_IN = {"karate": nx.karate_club_graph, "les_miserables": nx.les_miserables_graph}
NETWORKS = [*BUILT_IN, "lazega_cowork_mutual", "lazega_friendship", "lazega_advice"]
NUM_DRAWS = 500


def measure(network: rp.Network, sweeps: int | None, seed: int) -> dict:
    options = schedule(sweeps, NUM_DRAWS) if sweeps else {}
    began = time.process_time()
    fit = rp.ROCS().fit(network, seed=seed, progress=False, **options)
    seconds, table = time.process_time() - began, fit.diagnostics()
    links = table[table.index.str.startswith("link_probability")]
    return {
        "chains": fit.samples.shape[0],
        "sweeps": fit.record.sweeps,
        "R-hat log-lik": table["r_hat"]["train_log_lik"],
        "links": links["r_hat"].max(),
        "worst": table["r_hat"].max(),
        "ESS/s log-lik": table["ess_bulk"]["train_log_lik"] / seconds,
    } | {name: x[..., 0].sum() / x[..., 1].sum() for name, x in fit.samples.counts.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the public datasets")
    parser.add_argument("--networks", nargs="+", default=NETWORKS)
    parser.add_argument("--sweeps", type=int, help="for each of four chains, half in warm-up")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    args = parser.parse_args()
    rows = []
    for name in args.networks:
        network = BUILT_IN[name]() if name in BUILT_IN else public_data.load(args.data, name)
        rp.ROCS().fit(network, 1, 0, 1, 1, progress=False)  # compiling says nothing about mixing
        rows += [
            {"network": name, "seed": x} | measure(network, args.sweeps, x) for x in args.seeds
        ]
    print(pd.DataFrame(rows).to_markdown(index=False, floatfmt=".3g"))


if __name__ == "__main__":
    main()
