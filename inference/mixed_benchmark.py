"""Seconds from a SciPy matrix and a dict of labels to every node's class, beside the peers.

Graphs have two planted classes, ten edges a node and 1% of nodes labelled. All edges are similar
ones, which is all that the peers (the `bench` extra) can use; the cross-validation graph is
signed. Each first call is made in a new process, after the imports. Warm times are the best of 3.
With --cpu the clock is the process's CPU time, which a busy machine disturbs less.
"""

import argparse
import os
import resource
import tempfile
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mixed_common import diffusion, label_spreading
from scipy import sparse

import rocs_ppl as rp
from rocs_ppl.data.readers import read_edges
from rocs_ppl.propagation.folds import held_out_folds
from rocs_ppl.propagation.seeds import as_seeds
from rocs_ppl.propagation.selection import GAMMAS, cross_validate
from rocs_ppl.propagation.solvers import Propagation

CPU_CLOCK = "MIXED_BENCHMARK_CPU"  # an environment variable, so that new processes see it


def seconds(job: Callable[[], Any], repeats: int = 3) -> float:
    clock = time.process_time if os.environ.get(CPU_CLOCK) else time.perf_counter
    return min(timeit.repeat(job, timer=clock, number=1, repeat=repeats))


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


def planted(num_nodes: int, power_law: bool = False) -> tuple[sparse.csr_array, dict[int, int]]:
    data = rp.datasets.planted(
        num_nodes, 10 * num_nodes, 2, overlap=0, background=0.4, power_law=power_law
    )
    matrix = data.network.sparse_adjacency()
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return matrix, {node: int(node in data.clusters[0]) for node in range(num_nodes // 100)}


def scipy_cg(matrix: sparse.csr_array, labels: dict[int, int]) -> np.ndarray:
    """WvRN's fixed point as one would write it by hand: no checks, and no copy of the matrix."""
    x, degree = np.zeros(matrix.shape[0]), matrix @ np.ones(matrix.shape[0])
    inverse = 1 / np.where(degree > 0, degree, np.inf)
    x[list(labels)], inverse[list(labels)] = np.array(list(labels.values())) - 0.5, 0
    residual = matrix @ x
    direction = change = residual * inverse
    energy, goal = residual @ change, 1e-5 * np.linalg.norm(change)
    while np.linalg.norm(change) > goal:
        product = degree * direction - matrix @ direction
        length = energy / (direction @ product)
        x += length * direction
        residual -= length * product
        change = residual * inverse
        energy, previous = residual @ change, energy
        direction = change + energy / previous * direction
    return x + 0.5


def time_large(path: Path, labels: dict[int, int]) -> dict[str, float]:
    import sklearn.semi_supervised  # noqa: F401
    import sknetwork.classification  # noqa: F401

    matrix = sparse.load_npz(path)
    wvrn, ir = (partial(method, matrix, labels, 1.0) for method in (rp.wvrn_mg, rp.ir_mg))
    row = {"WvRN-MG, first call": seconds(wvrn, 1), "WvRN-MG": seconds(wvrn)}
    row["SciPy CG"] = seconds(partial(scipy_cg, matrix, labels))
    row["WvRN-MG with proba"] = seconds(lambda: wvrn().proba, 2)
    row["suggest(20)"] = seconds(partial(wvrn().suggest, 20), 1)
    row["IR-MG"] = seconds(ir, 2)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    result = wvrn()
    assert abs(result.scores[1] - scipy_cg(matrix, labels))[result.reached].max() < 1e-3
    row["DiffusionClassifier"] = seconds(partial(diffusion, matrix, labels), 1)
    row["LabelSpreading"] = seconds(partial(label_spreading, matrix, labels), 1)
    peer = min(row["DiffusionClassifier"], row["LabelSpreading"])
    return row | {
        "faster peer / first call": peer / row["WvRN-MG, first call"],
        "faster peer / WvRN-MG": peer / row["WvRN-MG"],
        "SciPy CG / WvRN-MG": row["SciPy CG"] / row["WvRN-MG"],
        "IR-MG / WvRN-MG": row["IR-MG"] / row["WvRN-MG"],
        "peak memory before the peers, GiB": peak,
    }


def large(num_nodes: int) -> pd.DataFrame:
    columns = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, power_law in {"uniform": False, "power law": True}.items():
            matrix, labels = planted(num_nodes, power_law)
            sparse.save_npz(path := Path(folder, "graph.npz"), matrix, compressed=False)
            columns[name] = in_new_process(time_large, path, labels)
    return pd.DataFrame(columns).rename_axis(f"{num_nodes:,} nodes")


def time_small(method: str, gamma: Any) -> dict[str, float]:
    data = rp.datasets.signed(5_000, 50_000)
    job = partial(getattr(rp, method), data.adjacency, data.labels[:50].to_dict(), gamma)
    return {"first call": seconds(job, 1), "warm": seconds(job)}


def small(_: int) -> pd.DataFrame:
    cases = [(method, gamma) for method in ("wvrn_mg", "ir_mg") for gamma in (0.5, "auto")]
    rows = {"{}, gamma={!r}".format(*case): in_new_process(time_small, *case) for case in cases}
    matrix, labels = planted(5_000)
    for name, peer in {"DiffusionClassifier": diffusion, "LabelSpreading": label_spreading}.items():
        rows[name] = {"warm": seconds(partial(peer, matrix, labels))}
    return pd.DataFrame(rows).T.rename_axis("5,000 nodes")


def time_folds(num_nodes: int) -> dict[str, float]:
    data = rp.datasets.signed(num_nodes, 10 * num_nodes)
    graph, labels = rp.MixedGraph.from_signed(data.adjacency), data.labels[: num_nodes // 100]
    seeds = as_seeds(labels, graph.node_index)
    solver = Propagation(graph.layout, num_nodes, seeds, tolerance=1e-4, max_iterations=1_000)
    problems = [(gamma, ~fold) for gamma in GAMMAS for fold in held_out_folds(seeds)]
    row = {
        "batched": seconds(partial(cross_validate, solver, np.array(GAMMAS))),
        "bare solves": seconds(
            lambda: [solver.solve(np.array([g]), u[None]) for g, u in problems], 2
        ),
        "gamma='cv'": seconds(partial(rp.wvrn_mg, graph, labels, "cv"), 2),
        "calls one by one": seconds(
            lambda: [rp.wvrn_mg(graph, labels[u], g) for g, u in problems], 1
        ),
    }
    return row | {
        "bare solves / batched": row["bare solves"] / row["batched"],
        "calls / gamma='cv'": row["calls one by one"] / row["gamma='cv'"],
    }


def folds(num_nodes: int) -> pd.DataFrame:
    columns = {f"{size:,} nodes": time_folds(size) for size in (5_000, num_nodes // 10)}
    return pd.DataFrame(columns).rename_axis(f"5 folds, {len(GAMMAS)} gammas")


def routes(num_nodes: int) -> pd.DataFrame:
    import networkx as nx

    matrix, labels = planted(num_nodes // 10)
    graph, upper = nx.from_scipy_sparse_array(matrix), sparse.triu(matrix, format="coo")
    as_text = {str(node): label for node, label in labels.items()}

    def peer_from_file(path: Path) -> np.ndarray:
        from sknetwork.data import from_csv

        return diffusion(from_csv(str(path), matrix_only=True), labels)

    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder, "edges.csv"), np.transpose(upper.coords), "%d", ",")
        jobs = {
            "SciPy matrix": (lambda: rp.wvrn_mg(matrix, labels), lambda: diffusion(matrix, labels)),
            "NetworkX graph": (
                lambda: rp.wvrn_mg(graph, labels),
                lambda: diffusion(nx.to_scipy_sparse_array(graph), labels),
            ),
            "CSV file": (
                lambda: rp.wvrn_mg(read_edges(path), as_text),
                lambda: peer_from_file(path),
            ),
        }
        rows = {name: [seconds(ours, 2), seconds(peer, 1)] for name, (ours, peer) in jobs.items()}
    table = pd.DataFrame(rows, ["WvRN-MG", "DiffusionClassifier"]).T
    return table.rename_axis(f"{num_nodes // 10:,} nodes, from a")


def main() -> None:
    parts = {"large": large, "small": small, "folds": folds, "routes": routes}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument("--nodes", type=int, default=1_000_000, help="of the largest graphs")
    parser.add_argument("--cpu", action="store_true", help="count CPU seconds")
    args = parser.parse_args()
    os.environ[CPU_CLOCK] = "1" * args.cpu
    for part in args.parts:
        print(
            parts[part](args.nodes).replace(np.nan, None).to_markdown(floatfmt=".3g"),
            end="\n\n",
            flush=True,
        )


if __name__ == "__main__":
    main()
