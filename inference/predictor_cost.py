"""What `LinkPredictor` costs. Each fit has a fresh process, so compilation is included.

ratio: CPU seconds beside those of a default ROCS fit.
search: the share of the best links of all pairs that `top_links` finds.
million: time and memory on a planted network of a million links.
"""

import argparse
import resource
import time
from multiprocessing import get_context
from pathlib import Path
from unittest import mock

import public_data

import rocs_ppl as rp


def seconds_of(model: str, folder: Path, name: str) -> float:
    began = time.process_time()
    getattr(rp, model)().fit(public_data.load(folder, name), progress=False)
    return time.process_time() - began


def ratio(folder: Path, name: str) -> None:
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        ours, rocs = (pool.apply(seconds_of, (x, folder, name)) for x in ("LinkPredictor", "ROCS"))
    print(f"{name}: {ours:.1f} against {rocs:.1f} CPU seconds, {ours / rocs:.2f}", flush=True)


def search(folder: Path, name: str) -> None:
    fit = rp.LinkPredictor(rocs=False).fit(public_data.load(folder, name), progress=False)
    found = fit.top_links(1000)
    with mock.patch("rocs_ppl.prediction.candidates.MOST_SCORED_WHOLE", float("inf")):
        shared = found.merge(fit.top_links(1000), on=["source", "target"])
    print(f"{name}: {len(shared)} of the best 1,000", flush=True)


def million(rocs: bool) -> None:
    network = rp.datasets.planted(100_000, 1_000_000, 24, power_law=True).network
    began = time.process_time()

    def note(step: str) -> None:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"{step}: {time.process_time() - began:.0f} CPU seconds, {peak:.2f} GiB", flush=True)

    fit = rp.LinkPredictor(rocs=rocs).fit(network, progress=False)
    note(f"fit of {network!r}")
    fit.top_links(100)
    note("and the top 100")
    fit.top_links(10, range(1000))
    note("and the top 10 of 1,000 nodes")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", choices=["ratio", "search", "million"])
    parser.add_argument("--data", type=Path, help="the public datasets")
    parser.add_argument("--names", nargs="+", default=["facebook_348", "yamanishi_gpcr", "seal_ns"])
    parser.add_argument("--no-rocs", dest="rocs", action="store_false", help="for the million")
    args = parser.parse_args()
    if args.table == "million":
        million(args.rocs)
    else:
        for name in args.names:
            (ratio if args.table == "ratio" else search)(args.data, name)


if __name__ == "__main__":
    main()
