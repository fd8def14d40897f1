"""Networks from a model's prior, before it has seen any link."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np
from numpyro import handlers

from rocs_ppl.arguments import check_count
from rocs_ppl.blockmodel.parameters import Parameters
from rocs_ppl.blockmodel.settings import Settings
from rocs_ppl.data.limits import check_size
from rocs_ppl.data.network import as_network
from rocs_ppl.fitting.numpyro_parts import BoundModel
from rocs_ppl.fitting.plans.choice import plan_for
from rocs_ppl.gibbs.draws import Draw
from rocs_ppl.posterior.checks import Predictive
from rocs_ppl.posterior.replicates import simulate
from rocs_ppl.posterior.samples import Samples

# A prior draws dense networks too, and each is kept as a list of links.
_MOST_PAIRS = 250_000_000
_FIRST_CAPACITY = 64
_MOST_CAPACITY = 4096


def prior_predictive(
    model: Settings, network: Any, num_networks: int = 100, seed: int = 0
) -> Predictive:
    """Simulate networks from a model's prior, to compare with the observed one.

    Only the nodes, similarities and unknown pairs of ``network`` reach the simulations.
    """
    check_count("num_networks", num_networks, 1)
    network = as_network(network)
    check_size(num_networks * max(network.shape) ** 2, _MOST_PAIRS, "pairs in all the networks")
    design = plan_for(model, network).target.design
    keys = np.random.default_rng(seed).integers(2**32, size=(num_networks, 2), dtype=np.uint32)
    capacity = design.max_clusters or _FIRST_CAPACITY
    while True:
        bound = BoundModel(design, network, model.use_similarity, capacity, observed=False).draw
        sample = jax.jit(partial(_sample, bound))
        draws = [Draw.of(sample(key), np.nan) for key in keys]
        # Slots truncate the prior unless there are many more than any draw uses.
        most_used = Samples.of(design.family.name, [draws]).slots_in_use().max()
        if design.max_clusters or most_used < 0.8 * capacity:
            return simulate(design.family.name, draws, network, seed + 1)
        capacity *= 4
        check_size(capacity, _MOST_CAPACITY, "slots for the prior's clusters")


def _sample(model: Callable[[], Parameters], key: Any) -> Parameters:
    return handlers.seed(model, key)()
