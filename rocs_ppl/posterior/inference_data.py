"""The one place where draws are handed to ArviZ."""

from typing import Any

import numpy as np

from rocs_ppl.posterior.quantities import Quantities
from rocs_ppl.posterior.samples import Samples


def sample_stats(samples: Samples, step_sizes: np.ndarray) -> Any:
    """For each kind of proposal, how many a draw's own sweep made and the share that it took."""
    import xarray as xr

    axes, variables = ("chain", "draw"), {}
    for name, counts in samples.counts.items():
        accepted, made = np.moveaxis(counts.astype(float), -1, 0)
        variables[f"{name}_acceptance"] = axes, accepted / np.where(made > 0, made, np.nan)
        variables[f"{name}_proposals"] = axes, made
    if "hamiltonian" in samples.counts:
        variables["step_size"] = axes, np.repeat(step_sizes[:, None], samples.shape[1], axis=1)
    return xr.Dataset(variables, dict(zip(axes, map(np.arange, samples.shape), strict=True)))


def to_elpd(scores: np.ndarray, keys: np.ndarray, num_folds: int, num_draws: int) -> Any:
    """ArviZ's summary of the held-out log probabilities of pairs with these keys."""
    import xarray as xr
    from arviz_stats.utils import ELPDDataLOOKFold

    pointwise = xr.DataArray(scores, {"observed_pair": keys})
    total, error = scores.sum(), np.sqrt(len(scores) * scores.var())
    return ELPDDataLOOKFold(
        elpd=total,
        se=error,
        p=np.nan,
        good_k=None,  # type: ignore[arg-type]
        n_samples=num_draws,
        n_data_points=len(scores),
        warning=False,
        scale="log",
        elpd_i=pointwise,
        n_folds=num_folds,
    )


def to_arviz(quantities: Quantities, **groups: Any) -> Any:
    """ArviZ's container, with these quantities as its posterior.

    ``groups`` are further xarray datasets.
    """
    import xarray as xr

    axes = "chain", "draw"
    chains, draws = quantities.link_probability.shape[:2]
    variables: dict[str, Any] = {name: (axes, x) for name, x in quantities.scalars.items()}
    coords: dict[str, Any] = {"chain": np.arange(chains), "draw": np.arange(draws)}
    if quantities.pairs:
        variables["link_probability"] = (*axes, "pair"), quantities.link_probability
        coords["pair"] = quantities.pairs
    groups = {"posterior": xr.Dataset(variables, coords)} | groups
    return xr.DataTree.from_dict(groups)
