"""A sweep and a prediction on each kind of device that JAX has, and whether their results agree."""

import argparse
import time
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import public_data

import rocs_ppl as rp

NUM_SWEEPS = {"cpu": 200, "gpu": 4}


def measure(network: rp.Network, device: jax.Device) -> dict:
    model, pairs = rp.ROCS(), network.rows.index.to_numpy()[network.links]
    num_sweeps = NUM_SWEEPS.get(device.platform, 4)
    with jax.default_device(device):
        fit, seconds = model.fit(network, 1, 0, 1, 1, progress=False), []
        for count in (1, 1, 1 + num_sweeps):  # the first warms up, and the others differ by sweeps
            began = time.perf_counter()
            longer = model.extend(fit, count, progress=False)
            seconds.append(time.perf_counter() - began)
        predicted = longer.predict(pairs)
    with jax.default_device("cpu"):
        error = np.abs(predicted - longer.predict(pairs)).max()
    return {
        "link": fit.link,
        "ms a sweep": 1000 * (seconds[2] - seconds[1]) / num_sweeps,
        "log-likelihood after one": fit.samples.log_lik.item(),
        "largest gap to the CPU's predictions": error,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=["facebook_348", "seal_yeast"])
    parser.add_argument("--data", type=Path, required=True, help="the public datasets")
    args = parser.parse_args()
    rows = {
        f"{name} on {device.device_kind}": measure(public_data.load(args.data, name), device)
        for name in args.networks
        for device in dict.fromkeys([jax.devices("cpu")[0], jax.devices()[0]])
    }
    print(pd.DataFrame(rows).T.to_markdown(floatfmt=".6g"))
