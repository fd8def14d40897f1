"""CPU seconds for `wvrn_mg(...).proba` on large graphs, beside another copy of the package.

Every graph has about ten edges a node, and its nodes in a random order. A clustered graph has
groups of 50 nodes within its classes. In the geometric one, nodes link to those near them in a
square, and the classes are a chessboard. Each copy runs in a new process, which times its best of
two calls after the first.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
from mixed_planted import Case, symmetric
from scipy import sparse, spatial

import rocs_ppl as rp

DEGREE, GROUP = 20, 50
# The shape, the number of classes, and the nodes for each label.
CASES = [
    ("planted", 2, 100),
    ("planted", 10, 100),
    ("geometric", 2, 100),
    ("clustered", 2, 100),
    ("clustered", 10, 100),
    ("clustered", 2, 1_000),
    ("clustered", 2, 30_000),
]


def draw(shape: str, size: int, num_classes: int) -> tuple[sparse.csr_array, np.ndarray]:
    rng = np.random.default_rng(0)
    if shape == "geometric":
        points = rng.random((size, 2))
        pairs = spatial.KDTree(points).query_pairs((DEGREE / np.pi / size) ** 0.5, 2, 0, "ndarray")
        return symmetric(pairs.T, size), (6 * points).astype(int).sum(axis=1) % num_classes
    in_groups = 0.5 * DEGREE * (shape == "clustered")
    case = Case((size // num_classes,) * num_classes, 1, 0.6, degree=DEGREE - in_groups)
    matrix, truth, _ = case.draw(0)
    sources = rng.integers(size, size=round(in_groups * size / 2))
    targets = sources // GROUP * GROUP + rng.integers(GROUP, size=len(sources))
    matrix = (matrix + symmetric(np.array([sources, targets]), size)).sign()
    order = rng.permutation(size)
    return matrix[order][:, order].sorted_indices(), truth.to_numpy()[order]


def measure(folder: Path, nodes_a_label: int) -> dict[str, float]:
    matrix, truth = sparse.load_npz(folder / "graph.npz"), np.load(folder / "truth.npy")
    labels = dict(enumerate(truth[: len(truth) // nodes_a_label].tolist()))
    proba = rp.wvrn_mg(matrix, labels).proba.to_numpy()
    seconds = timeit.repeat(
        lambda: rp.wvrn_mg(matrix, labels).proba, timer=time.process_time, number=1, repeat=2
    )
    return {
        "seconds": min(seconds),
        "peak GiB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
        "right": 100 * np.mean(proba.argmax(axis=1) == truth),
        "confidence": 100 * proba.max(axis=1).mean(),
    }


def measure_copy(root: Path, folder: str, nodes_a_label: int) -> pd.Series:
    command = [sys.executable, __file__, "--measure", folder, str(nodes_a_label)]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(root)})
    return pd.Series(json.loads(printed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="the folder of another checkout")
    parser.add_argument("--nodes", type=int, default=1_000_000)
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    args, rows = parser.parse_args(), {}
    if args.measure:
        print(json.dumps(measure(Path(args.measure[0]), int(args.measure[1]))))
        return
    copies = {"this": Path(__file__).parents[1], "other": args.against}
    with tempfile.TemporaryDirectory() as folder:
        for shape, num_classes, each in CASES:
            matrix, truth = draw(shape, args.nodes, num_classes)
            sparse.save_npz(Path(folder, "graph.npz"), matrix, compressed=False)
            np.save(Path(folder, "truth.npy"), truth)
            found = {
                name: measure_copy(root, folder, each) for name, root in copies.items() if root
            }
            title = f"{shape}, {num_classes} classes, {args.nodes // each:,} labels"
            rows[title] = pd.DataFrame(found).stack()
    table = pd.DataFrame(rows).T
    print(table.set_axis(map(", ".join, table.columns), axis=1).to_markdown(floatfmt=".1f"))


if __name__ == "__main__":
    main()
