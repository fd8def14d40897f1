"""Which classes attract and which repel, from the paths between a few labelled nodes.

If a step along an edge takes class a to class b with probability H[a, b], a path of k edges that
never turns back does so with H^k. Few labelled nodes are adjacent, but many are joined by such
paths (Kumar, Langton and Gatterbauer 2020). Here H is symmetric, and is kept less its mean 1/C.
"""

import numpy as np
from scipy import optimize, sparse

from rocs_ppl.propagation.seeds import Seeds

_MAX_LENGTH = 5
_BALANCING_ROUNDS = 50
_SPREADING_STEPS = 10


def path_counts(matrix: sparse.csr_array, seeds: Seeds) -> np.ndarray:
    """Count the paths between labels that never turn back, shaped (lengths, classes, classes)."""
    links = matrix.sign().astype(float)
    degrees = links.sum(axis=1)[:, None]
    ends = np.zeros((len(degrees), len(seeds.classes)))
    ends[seeds.positions] = seeds.distributions
    counts, returning = [], np.zeros_like(ends)
    for length in range(_MAX_LENGTH):
        ends, returning = links @ ends - returning, (degrees - (length > 0)) * ends
        counts.append(seeds.distributions.T @ ends[seeds.positions])
    return np.array(counts)


def fit_compatibility(counts: np.ndarray) -> np.ndarray:
    """Return the H whose powers best match the path counts, by weighted least squares."""
    observed = np.array([_balanced(table) for table in counts])
    weights = counts.sum(axis=(1, 2)) + 1
    weights /= weights.sum()

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        step = flat.reshape(observed.shape[1:])
        powers = np.array([np.linalg.matrix_power(step, k) for k in range(_MAX_LENGTH + 1)])
        errors = powers[1:] - observed
        gradient = sum(
            2 * weights[k] * (powers[: k + 1] @ errors[k] @ powers[k::-1]).sum(axis=0)
            for k in range(_MAX_LENGTH)
        )
        return weights @ np.square(errors).sum(axis=(1, 2)), np.ravel(gradient)

    # The loss has a minimum for each choice of the eigenvalues' signs, which odd lengths show.
    starts = (_root(observed[length - 1], length) for length in range(1, _MAX_LENGTH + 1, 2))
    fits = (
        optimize.minimize(loss, x.ravel(), jac=True, method="L-BFGS-B", tol=1e-12) for x in starts
    )
    return min(fits, key=lambda fit: fit.fun).x.reshape(observed.shape[1:])


def spread_labels(matrix: sparse.csr_array, seeds: Seeds, pattern: np.ndarray) -> np.ndarray:
    """Return rough scores, shaped (classes, nodes), from walks on which each step votes."""
    step, _ = unit_step(pattern)
    degrees = matrix.sum(axis=1).clip(min=1e-20)[:, None]
    at = np.zeros((len(degrees), len(step)))
    at[seeds.positions] = seeds.distributions / degrees[seeds.positions].clip(min=1)
    total = np.zeros_like(at)
    for _ in range(_SPREADING_STEPS):
        at = matrix @ at @ step / degrees
        total += at
    return (1 + total.T / (2 * abs(total).max() or 1)) / len(step)


def unit_step(pattern: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the H of a pattern of votes scaled to norm 1, and the norm that it had."""
    step = _balanced(1e6 * pattern / pattern.sum())
    norm = max(float(np.linalg.norm(step, 2)), 1e-2)
    return step / norm, norm


def _balanced(counts: np.ndarray) -> np.ndarray:
    """Scale symmetric counts until each row and column sums to 1, and subtract the mean."""
    table = counts + 0.5
    for _ in range(_BALANCING_ROUNDS):
        scale = table.sum(axis=0) ** -0.5
        table = scale[:, None] * table * scale
    return table - 1 / len(table)


def _root(table: np.ndarray, odd: int) -> np.ndarray:
    values, vectors = np.linalg.eigh(table)
    values = np.where(abs(values) > 1e-9, np.sign(values) * abs(values) ** (1 / odd), 0)
    return vectors * values @ vectors.T
