"""The whole built-in sweep as a kernel for `numpyro.infer.MCMC`."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpyro.infer.mcmc import MCMCKernel
from numpyro.util import is_prng_key

from rocs_ppl.blockmodel.model import from_sites, to_sites
from rocs_ppl.gibbs import chain, slot_lists
from rocs_ppl.gibbs.chain import ChainState
from rocs_ppl.gibbs.start.state import Starter
from rocs_ppl.gibbs.target import Target


class SweepState(NamedTuple):
    z: dict[str, Array]
    """The value of each latent site of the model."""
    log_lik: Array
    """Of the known pairs. Collect it with ``extra_fields=["log_lik"]``."""
    chain: ChainState
    num_warmup: Array
    rng_key: Array


class SweepKernel(MCMCKernel):
    """One step is one sweep of every move. `ROCS.numpyro_kernel` builds it."""

    sample_field = "z"

    def __init__(self, model: Callable[[], None], target: Target, starter: Starter) -> None:
        self.model, self._target, self._starter = model, target, starter
        self._example = self._start(np.zeros(1, int))

    def init(
        self, rng_key: Array, num_warmup: int, init_params: Any, model_args: Any, model_kwargs: Any
    ) -> SweepState:
        """Start as `fit` does. ``init_params`` replaces the values of some sites."""
        if model_args or model_kwargs:
            raise ValueError("This kernel holds its network: give `run` only a random key.")
        if is_prng_key(rng_key):
            return self._init_one(rng_key, num_warmup, init_params or {})
        chains = rng_key, init_params or {}
        return jax.lax.map(lambda each: self._init_one(each[0], num_warmup, each[1]), chains)

    def sample(self, state: SweepState, model_args: Any, model_kwargs: Any) -> SweepState:
        # Under `vmap` every chain would pay for every branch that any of them takes.
        return self._step(state) if is_prng_key(state.rng_key) else jax.lax.map(self._step, state)

    def get_diagnostics_str(self, state: SweepState) -> str:
        return f"log-likelihood {float(state.log_lik):,.1f}"

    def _init_one(self, key: Array, num_warmup: int, given: dict[str, Array]) -> SweepState:
        key, start_key = jax.random.split(key)
        # Starting points are made on the host, and parallel chains have only traced keys.
        state = jax.pure_callback(
            self._start,
            self._example,
            jax.random.key_data(start_key),
            vmap_method="sequential",
        )
        sites = self._sites(state)
        for name, value in given.items():
            if name not in sites or jnp.shape(value) != sites[name].shape:
                shapes = {name: value.shape for name, value in sites.items()}
                raise ValueError(f"init_params[{name!r}] fits none of the sites {shapes}.")
        if given:
            params = from_sites(self._target.design, sites | given)
            params = slot_lists.listed(params) if self._starter.has_lists else params
            params = jax.tree.map(lambda new, old: new.astype(old.dtype), params, state.params)
            state = state._replace(params=params)
        return SweepState(self._sites(state), jnp.zeros(()), state, jnp.asarray(num_warmup), key)

    def _step(self, state: SweepState) -> SweepState:
        key, sweep_key = jax.random.split(state.rng_key)
        moved, _ = chain.step(sweep_key, state.chain, self._target, state.num_warmup)
        if self._target.design.max_clusters is None:
            kept = moved.sweeps > state.num_warmup
            require_room(kept & moved.filled, len(moved.params.weights))
        log_lik = self._target.log_lik(moved.params)
        return SweepState(self._sites(moved), log_lik, moved, state.num_warmup, key)

    def _start(self, seed: Any) -> ChainState:
        rng = np.random.default_rng(np.asarray(seed))
        return self._starter(rng, int(rng.integers(4)))

    def _sites(self, state: ChainState) -> dict[str, Array]:
        return to_sites(self._target.design, slot_lists.tabled(state.params))


def require_room(full: Array, num_slots: int) -> None:
    """Stop compiled code if ``full``: it cannot add slots, and must not cap clusters unasked."""
    stop = partial(jax.debug.callback, partial(_raise_if_full, num_slots), full)
    jax.lax.cond(full, stop, lambda: None)


def _raise_if_full(num_slots: int, full: Array) -> None:
    if np.asarray(full):
        raise RuntimeError(
            f"All {num_slots} slots hold clusters, and shapes cannot grow under NumPyro. Pass "
            f"num_slots={2 * num_slots}, or set max_clusters to accept a limit."
        )
