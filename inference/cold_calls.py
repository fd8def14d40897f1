"""Whole cold calls with the defaults, beside another checkout such as the first release.

Each runs in a fresh process with an empty compilation cache, so import, compilation and summaries
all count. Run it on an idle machine. Needs Linux or macOS.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

_FIT = "import networkx as nx, numpy as np, rocs_ppl as rp\n{}"
_SMALL = """
for size in range(101, 106):
    network = rp.datasets.planted(size, 600, 4).network
    rp.ROCS().fit(network, 2, 100, 20, 5, progress=False).clusters()
"""
_ROUTER = """
links = np.load("{data}/splits/router_1.npz")["train"]
rp.ROCS().fit(rp.Network.from_edges(links), progress=False).top_links(100)
"""


def command(name: str, *options: str) -> list[str]:
    files = f"{{data}}/{name}/edges.csv", "--nodes", f"{{data}}/{name}/nodes.csv"
    return ["-m", "rocs_ppl.cli", "fit", *files, *options, "--quiet"]


JOBS = {
    "karate": ["-c", _FIT.format("print(rp.ROCS().fit(nx.karate_club_graph(), progress=False))")],
    "demo": ["-m", "rocs_ppl.cli", "demo"],
    "five_small": ["-c", _FIT.format(_SMALL)],
    "facebook_348": command("facebook_348"),
    "ca_astroph": command("ca_astroph"),
    "router": ["-c", _FIT.format(_ROUTER)],
    "cora": command("cora", "--features", "{data}/cora/features.npz"),
}


def seconds(job: str, checkout: Path, data: Path) -> tuple[float, float]:
    """By the clock, and of the CPU."""
    arguments = [part.format(data=data.resolve()) for part in JOBS[job]]
    began, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as scratch:
        own = {"PYTHONPATH": str(checkout.resolve()), "JAX_COMPILATION_CACHE_DIR": scratch}
        options = {"cwd": scratch, "env": os.environ | own, "capture_output": True}
        subprocess.run([sys.executable, *arguments], check=True, **options)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - began, sum(after[:2]) - sum(before[:2])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the public datasets")
    parser.add_argument("--against", type=Path, required=True, help="the other checkout")
    parser.add_argument("--jobs", nargs="+", default=list(JOBS), choices=JOBS)
    args, rows = parser.parse_args(), {}
    for job in args.jobs:
        this, other = (
            seconds(job, x, args.data) for x in (Path(__file__).parents[1], args.against)
        )
        rows[job] = this[0], other[0], other[0] / this[0], this[1], other[1], other[1] / this[1]
        print(job, *(f"{x:.1f}" for x in rows[job]), file=sys.stderr)  # the slowest take minutes
    columns = ["seconds", "other", "times as fast", "CPU seconds", "other", "times as fast"]
    print(pd.DataFrame(rows.values(), list(rows), columns).to_markdown(floatfmt=".1f"))
