"""A start for the model of the signs: a ridge regression on the blocks and the nodes."""

import numpy as np
from scipy import sparse

from rocs_ppl.blockmodel.design import Design
from rocs_ppl.blockmodel.families.family import coded

_PRIOR_VARIANCE = 2.0
_MOST_ITERATIONS = 30


def fitted(
    design: Design, signs: sparse.csr_array, members: list[sparse.csr_array]
) -> tuple[np.ndarray, list[np.ndarray], dict[str, float]]:
    """Each block's log-odds, the effects by role, and guesses at the scalars.

    ``members`` are node by block, for sources and targets.
    """
    from scipy.optimize import minimize  # slow to import, and only signs need it

    links = signs.tocoo()
    columns = [members[0][links.row].multiply(members[1][links.col])] + [
        design.has_effects * sparse.eye_array(size, format="csr")[nodes]
        for size, nodes in zip(signs.shape, links.coords, strict=True)
    ]
    is_directed = design.kind == "directed" and links.nnz > 0
    back = signs[links.col, links.row] if is_directed else 0 * links.data
    shared = np.column_stack([np.ones(links.nnz), coded(abs(back), is_directed)])
    table = sparse.hstack([*columns, shared], "csr").multiply(links.data[:, None])
    scales = (abs(table).sum(0) / 8 + 1 / _PRIOR_VARIANCE) ** -0.5
    table = sparse.csr_array(table.multiply(scales))

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        losses, pull = np.logaddexp(0, -(table @ point)), scales**2 * point / _PRIOR_VARIANCE
        return losses.sum() + pull @ point / 2, pull + np.expm1(-losses) @ table

    options = {"maxiter": _MOST_ITERATIONS}
    found = scales * minimize(loss, 0 * scales, jac=True, method="L-BFGS-B", options=options).x
    blocks, *effects, (intercept, mutual) = np.split(
        found, np.cumsum([x.shape[1] for x in columns])
    )
    cells = [np.sum(back[back != 0] + links.data[back != 0] == x) + 2 for x in (2, -2, 0)]
    guesses = {role.effect_scale: 2 * effects[0].std() + 0.3 for role in design.roles}
    guesses |= {"reciprocity": np.log(cells[0] * cells[1] / (cells[2] / 2) ** 2), "mutual": mutual}
    return blocks, effects, guesses | {"intercept": intercept, "noise_rate": 0.5}
