"""K-fold cross-validation over pairs, in the form that ArviZ compares."""

from typing import Any

import numpy as np

from rocs_ppl.arguments import check_count
from rocs_ppl.data.network import as_network
from rocs_ppl.fitting.rocs import ROCS
from rocs_ppl.posterior.inference_data import to_elpd
from rocs_ppl.posterior.pointwise import known_pairs


def kfold(
    model: ROCS, network: Any, k: int = 10, seed: int = 0, max_pairs: int = 100_000, **options: Any
) -> Any:
    """Each known pair's log predictive probability under a fit that has not seen it.

    Give a dict of the results to ``az.compare``. The pairs and folds depend only on the network's
    known pairs and on ``seed``, so they are the same for every model and set of covariates.

    Parameters
    ----------
    k
        How many folds, and so how many fits.
    max_pairs
        Beyond this a uniform sample of pairs stands in.
    options
        For `ROCS.fit`.

    Returns
    -------
    arviz.ELPDData
    """
    check_count("k", k, 2)
    check_count("max_pairs", max_pairs, k)
    network, rng = as_network(network), np.random.default_rng(seed)
    keys = known_pairs(rng, network, max_pairs)
    if k > len(keys):
        raise ValueError(f"{k} folds need as many known pairs, and there are {len(keys)}.")
    scores, num_draws = np.empty(len(keys)), 0
    for fold in np.array_split(rng.permutation(len(keys)), k):
        rows, columns = np.divmod(keys[fold], network.shape[1])
        fit = model.fit(network.hide_positions(rows, columns), seed=seed, **options)
        pairs = list(zip(network.rows.index[rows], network.columns.index[columns], strict=True))
        scores[fold] = fit.log_predictive(pairs, network.values_at(rows, columns))
        num_draws += fit.samples.log_lik.size
    return to_elpd(scores, keys, k, num_draws // k)
