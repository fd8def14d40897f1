"""A start for the model of the signs: a ridge regression on the blocks and the nodes."""

import numpy as np
from scipy import sparse

from rocs_ppl.blockmodel.design import Design

_PRIOR_VARIANCE = 2.0
_MOST_ITERATIONS = 30


def fitted(
    design: Design, signs: sparse.csr_array, members: list[sparse.csr_array]
) -> tuple[np.ndarray, list[np.ndarray], float]:
    """Each block's log-odds, the effects by role, and the intercept.

    ``members`` are node by block, for sources and targets.
    """
    from scipy.optimize import minimize

    links = signs.tocoo()
    columns = [members[0][links.row].multiply(members[1][links.col])] + [
        design.has_effects * sparse.eye_array(size, format="csr")[nodes]
        for size, nodes in zip(signs.shape, links.coords, strict=True)
    ]
    table = sparse.hstack([*columns, np.ones((links.nnz, 1))], "csr").multiply(links.data[:, None])
    scales = (abs(table).sum(0) / 8 + 1 / _PRIOR_VARIANCE) ** -0.5
    table = sparse.csr_array(table.multiply(scales))

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        losses, pull = np.logaddexp(0, -(table @ point)), scales**2 * point / _PRIOR_VARIANCE
        return losses.sum() + pull @ point / 2, pull + np.expm1(-losses) @ table

    options = {"maxiter": _MOST_ITERATIONS}
    found = scales * minimize(loss, 0 * scales, jac=True, method="L-BFGS-B", options=options).x
    blocks, *effects, intercept = np.split(found, np.cumsum([x.shape[1] for x in columns]))
    return blocks, effects, intercept.item()
