"""Sweeps and results on the CPU and on the accelerator, if JAX has one.

The chains of a table start from four shared states, so that starts do not take most of the time.
"""

import argparse
import time
from concurrent.futures import wait
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import public_data

import rocs_ppl as rp
from rocs_ppl.fitting.plans.choice import plan_for
from rocs_ppl.gibbs import leg
from rocs_ppl.gibbs.runner import Run, rounds

NUM_SETTLING, NUM_TIMED = 20, 40


def sweeps(network: rp.Network, devices: list, counts: list[int]) -> pd.DataFrame:
    """Milliseconds for a sweep of all chains, which on the CPU have every core."""
    plan = plan_for(rp.ROCS(), network)
    target, starts = plan.target.padded(), [plan.starter.of_chain(0, x) for x in range(4)]
    cases, rows = [(device, count) for device in devices for count in counts], {}
    compiling = []
    for device, count in cases:
        with jax.default_device(device):
            compiling.append(leg.prepare(starts[0], target, count))
    wait(compiling)
    for device, count in cases:
        states, seconds = [starts[x % 4] for x in range(count)], []
        run = Run(0, NUM_SETTLING, NUM_TIMED, states, [[] for _ in states])
        with jax.default_device(device):
            for stop in (NUM_SETTLING, NUM_SETTLING + NUM_TIMED):
                began = time.perf_counter()
                list(rounds(run, target, stop))
                seconds.append(time.perf_counter() - began)
        log_liks = [draws[0].log_lik for draws in run.draws]
        row = 1000 * seconds[1] / NUM_TIMED, np.mean(log_liks), np.std(log_liks) / count**0.5
        print(device.device_kind, count, *np.round([seconds[0], *row], 1), flush=True)
        rows[device.device_kind, count] = row
    return pd.DataFrame(rows, ["ms a sweep", "mean log-likelihood", "its error"]).T


def largest_gaps(network: rp.Network, device: jax.Device) -> dict[str, float]:
    """Between the device's results and the CPU's: from the same draws, and from the same labels."""
    with jax.default_device("cpu"):
        fit = rp.ROCS().fit(network, 2, 20, 10, 1, progress=False)
    labels = {node: k for k, cluster in enumerate(fit.clusters()[:3]) for node in list(cluster)[:5]}
    pairs, results = network.rows.index.to_numpy()[network.links], []
    for place in ("cpu", device):
        with jax.default_device(place):
            classes = rp.wvrn_mg(network, labels)
            results.append([fit.predict(pairs), classes.scores, classes.proba])
    gaps = [np.nanmax(np.abs(x - y)) for x, y in zip(*results, strict=True)]
    return dict(zip(["predictions", "WvRN-MG's scores", "its proba"], gaps, strict=True))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the public datasets")
    parser.add_argument("--network", default="facebook_348")
    parser.add_argument("--chains", type=int, nargs="+", default=[16, 64, 256])
    args = parser.parse_args()
    network = public_data.load(args.data, args.network)
    devices = list(dict.fromkeys([jax.devices("cpu")[0], jax.devices()[0]]))
    print(sweeps(network, devices, args.chains).to_markdown(floatfmt=".1f"), flush=True)
    print(largest_gaps(network, devices[-1]))
