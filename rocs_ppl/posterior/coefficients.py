"""The table of the covariates' effects."""

import jax
import numpy as np
import pandas as pd

from rocs_ppl.arguments import check_fraction
from rocs_ppl.data.network import Network
from rocs_ppl.posterior.diagnostics import diagnose
from rocs_ppl.posterior.pointwise import known_pairs
from rocs_ppl.posterior.samples import Samples
from rocs_ppl.posterior.values import predictors

_MOST_PAIRS = 5000


def coefficients(samples: Samples, network: Network, mass: float) -> pd.DataFrame:
    """`Fit.coefficients`, in the covariates' own units."""
    covariates = network.covariates
    if covariates is None:
        raise ValueError("This network has no covariates. Give them with `with_covariates`.")
    check_fraction("interval", mass)
    draws = samples.coefficients() / covariates.scales[:, None, None]
    lower, upper = np.quantile(draws, [(1 - mass) / 2, (1 + mass) / 2], axis=(1, 2))
    checks = diagnose(dict(zip(covariates.names, draws, strict=True)))
    table = {"mean": draws.mean((1, 2)), "sd": draws.std((1, 2)), "lower": lower, "upper": upper}
    table["marginal_effect"] = _marginal_effects(samples, network, draws)
    table |= {name: checks[name].to_numpy() for name in ("ess_bulk", "r_hat")}
    return pd.DataFrame(table, pd.Index(covariates.names, name="covariate"))


def _marginal_effects(samples: Samples, network: Network, draws: np.ndarray) -> list[float]:
    """The mean change in P(link) per unit: from one value to the other, or else its slope."""
    assert network.covariates is not None
    keys = known_pairs(np.random.default_rng(0), network, _MOST_PAIRS)
    pairs, chance = np.divmod(keys, network.shape[1]), samples.family.probability
    terms, is_noise = predictors(samples, *pairs)
    found = []
    _, standardised, _, scales = network.covariates
    for values, scale, own in zip(standardised[:, *pairs], scales, draws, strict=True):
        slopes, levels = own.reshape(-1, 1), np.unique(values)
        if len(levels) == 2:
            low, high = (chance(terms + slopes * scale * (x - values)) for x in levels)
            changes = (high - low) / (scale * np.ptp(levels))
        else:
            changes = slopes * jax.jvp(chance, [terms], [np.ones_like(terms)])[1]
        found.append(float(np.mean(np.asarray(changes, float) * ~is_noise)))
    return found
