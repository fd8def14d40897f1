"""The accuracy of a rival to the class model: the Gaussian field whose mean WvRN-MG computes.

Each class has a field with the signed Laplacian as precision, and an offset in each component.
Labels are noisy readings of it. The noise, the field's reach and the offsets' spread are chosen
for each row by the true classes, which flatters the field.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from mixed_calibration import CASES
from mixed_common import add_draws, seeds_of
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

import rocs_ppl as rp

RIDGES, NOISES, OFFSETS = (1e-4, 0.1), (0.01, 1, 100), (0, 0.1, 100)


def accuracies(matrix: sparse.csr_array, truth: pd.Series, labels: pd.Series) -> list[float]:
    """Of `labels`, and then of the field's mean at each setting."""
    result, given = rp.wvrn_mg(matrix, labels), labels.index.to_numpy()
    hidden = result.reached & ~result.labelled
    readings = np.eye(truth.max() + 1)[labels] - 1 / (truth.max() + 1)
    parts = connected_components(matrix)[1]
    same_part, found = parts[:, None] == parts[given], [result.labels]
    for ridge in RIDGES:
        precision = sparse.diags_array((1 + ridge) * abs(matrix).sum(1) + 1e-6) - matrix
        kernel = splu(precision.tocsc()).solve(np.eye(len(truth))[:, given])
        kernel -= pd.DataFrame(kernel).groupby(parts).transform("mean").to_numpy()
        unit = kernel[given].diagonal().mean()
        for noise, offset in product(NOISES, OFFSETS):
            whole = kernel + unit * offset * same_part
            weights = np.linalg.solve(whole[given] + unit * noise * np.eye(len(given)), readings)
            found.append((whole @ weights).argmax(1))
    return [(classes == truth)[hidden].mean() for classes in found]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_draws(parser, 5)
    seeds, rows = seeds_of(parser.parse_args()), {}
    for name, case in CASES.items():
        ours, *rivals = 100 * np.mean([accuracies(*case.draw(seed)) for seed in seeds], axis=0)
        rows[name] = {"labels": ours, "the field at its best": max(rivals)}
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(table.to_markdown(floatfmt=".1f"))
