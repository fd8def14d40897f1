"""The built-in model and its sampler, bound to a network, as ordinary NumPyro objects."""

from dataclasses import dataclass, replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from scipy import special

from rocs_ppl.arguments import check_count
from rocs_ppl.blockmodel import buffet
from rocs_ppl.blockmodel.design import Design
from rocs_ppl.blockmodel.model import blockmodel
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.blockmodel.settings import Settings
from rocs_ppl.blockmodel.smoothing import Smoothing
from rocs_ppl.custom.sweep_kernel import SweepKernel, require_room
from rocs_ppl.data.edges import as_dense
from rocs_ppl.data.limits import check_size
from rocs_ppl.data.network import Network, as_network
from rocs_ppl.fitting.plans.choice import plan_for
from rocs_ppl.fitting.plans.plan import Plan
from rocs_ppl.gibbs.slots import capacity_for

MOST_DENSE_PAIRS = 5000**2
MOST_SLOTS = 4096
_MOST_PRIOR_SLOTS = 512
_PRIOR_DRAWS = 1000
_PRIOR_OVERFLOW = 1e-5


@dataclass(frozen=True, eq=False)
class BoundModel:
    """`blockmodel` with every argument given. It makes its dense matrices only when called."""

    design: Design
    network: Network
    use_similarity: bool
    capacity: int
    observed: bool

    __name__ = "rocs"

    def __call__(self) -> None:
        _check_dense(self.network)
        params = self.draw()
        if self.design.max_clusters is None:
            full = [side.memberships.any(0).all() for side in params.sides]
            require_room(jnp.any(jnp.stack(full)), self.capacity)

    def draw(self) -> Parameters:
        given: Any = [side if self.use_similarity else None for side in self.network.similarities]
        matrices = [None if side is None else jnp.asarray(as_dense(side), float) for side in given]
        values = self.network.sparse_adjacency(valued=True).toarray()
        links = jnp.asarray(values, int) if self.observed else None
        pairs: Any = ~np.isnan(self.network.adjacency()), links, self.network.covariate_values
        return blockmodel(self.design, self.capacity, matrices, *pairs)


def model_of(settings: Settings, network: Any, observed: bool, num_slots: int | None) -> BoundModel:
    """`ROCS.numpyro_model`, which documents it."""
    network = as_network(network)
    _check_dense(network)
    plan = plan_for(settings, network)
    capacity = _capacity(plan, network, num_slots)
    return BoundModel(plan.target.design, network, settings.use_similarity, capacity, observed)


def kernel_of(settings: Settings, network: Any, num_slots: int | None) -> SweepKernel:
    """`ROCS.numpyro_kernel`, which documents it."""
    network = as_network(network)
    target, starter, *_ = plan = plan_for(settings, network)
    capacity = _capacity(plan, network, num_slots)
    model = BoundModel(target.design, network, settings.use_similarity, capacity, observed=True)
    # Lists cannot widen under NumPyro, so they have room for every slot.
    starter = replace(starter, capacity=capacity, width=starter.width and capacity)
    return SweepKernel(model, jax.device_put(target), starter)


def _check_dense(network: Network) -> None:
    check_size(max(network.shape) ** 2, MOST_DENSE_PAIRS, "pairs for a dense NumPyro model")


def _capacity(plan: Plan, network: Network, num_slots: int | None) -> int:
    """The slots asked for, or enough for both the prior and most posteriors."""
    design = plan.target.design
    if num_slots is not None:
        check_count("num_slots", num_slots, 1)
        check_size(num_slots, MOST_SLOTS, "slots")
        if design.max_clusters not in (None, num_slots):
            raise ValueError(f"This model has {design.max_clusters} slots: leave num_slots out.")
        return num_slots
    capacity = plan.starter.capacity
    if design.max_clusters is not None:
        return capacity
    alpha = design.priors[design.sides[0].alpha]
    alphas = alpha if isinstance(alpha, float) else alpha.sample(jax.random.key(0), (_PRIOR_DRAWS,))
    concentration = Smoothing.of(design.priors, design.sides[0]).concentration
    harmonic = float(jnp.sum(1 / buffet.plain_totals(max(network.shape), concentration)))
    # A similarity can open more clusters than the plain buffet does.
    rates = np.asarray(alphas) * harmonic * (1 + any(plan.target.smoothed))
    while special.pdtrc(capacity - 1, rates).mean() > _PRIOR_OVERFLOW:
        capacity = capacity_for(capacity + 1)
        if capacity > _MOST_PRIOR_SLOTS:
            raise ValueError(
                f"The prior of alpha can open over {_MOST_PRIOR_SLOTS} clusters, and shapes cannot "
                "grow under NumPyro. Pass num_slots, or set max_clusters."
            )
    return capacity
