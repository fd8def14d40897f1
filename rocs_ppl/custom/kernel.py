"""A block of `numpyro.infer.Gibbs` for the memberships of any model."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpyro.distributions as dist
from jax import Array
from numpyro.infer import NUTS, Gibbs
from numpyro.infer.gibbs import GIBBS_SITES_KWARG, conditioned, latent_sample_sites, prototype_trace
from numpyro.infer.mcmc import MCMCKernel
from numpyro.util import is_prng_key

from rocs_ppl.custom.conditionals import Conditional, check
from rocs_ppl.custom.scans import Buffet


class BuffetState(NamedTuple):
    z: dict[str, Array]
    rng_key: Array


class BuffetGibbs(MCMCKernel):
    """Gibbs moves on the `IBP` and `SimilarityIBP` sites of a model, and on its node indicators.

    The likelihood is read from the model itself. Where it is a sum over nodes or pairs, a flip
    evaluates only the node's own row and column. Any other term is evaluated whole, which is as
    exact and much slower. Before sampling, the moves are checked against the model's log density.

    Examples
    --------
    >>> kernel = Gibbs([(BuffetGibbs(model), buffet_sites), (NUTS(model), None)])
    """

    sample_field = "z"

    def __init__(self, model: Callable[..., Any]) -> None:
        self.model = model
        self._checked: list[Any] | None = None

    def init(
        self, rng_key: Array, num_warmup: int, init_params: Any, model_args: Any, model_kwargs: Any
    ) -> BuffetState:
        if not is_prng_key(rng_key):
            raise ValueError("BuffetGibbs runs sequential or parallel chains, not vectorized ones.")
        rng_key, trace_key = jax.random.split(rng_key)
        model = self._bound(model_args, model_kwargs)
        trace = prototype_trace(model, trace_key, (), {})
        sites = latent_sample_sites(trace)
        if others := [name for name in sites if name not in buffet_sites(trace)]:
            raise ValueError(
                f"BuffetGibbs moves IBP and SimilarityIBP sites outside any plate or mask, and "
                f"vectors of Bernoulli indicators. Give {others} to another block of Gibbs."
            )
        values = {name: trace[name]["value"] for name in sites} | (init_params or {})
        for name in sites:
            if jnp.shape(values[name]) != jnp.shape(trace[name]["value"]):
                raise ValueError(f"init_params[{name!r}] needs shape {trace[name]['fn'].shape()}.")
            values[name] = jnp.asarray(values[name], trace[name]["value"].dtype)
        # One check serves every chain and every run on the same arguments.
        own = {k: v for k, v in (model_kwargs or {}).items() if k != GIBBS_SITES_KWARG}
        arguments = jax.tree.leaves((model_args, own))
        if self._checked is None or list(map(id, arguments)) != list(map(id, self._checked)):
            for name in sites:
                check(Conditional(model, values, name))
            self._checked = arguments
        return BuffetState(values, rng_key)

    def sample(self, state: BuffetState, model_args: Any, model_kwargs: Any) -> BuffetState:
        rng_key, *keys = jax.random.split(state.rng_key, 1 + len(state.z))
        model, values = self._bound(model_args, model_kwargs), state.z
        for name, key in zip(sorted(values), keys, strict=True):
            values = values | {name: Conditional(model, values, name).step(key)}
        return BuffetState(values, rng_key)

    def refresh(self, state: BuffetState, model_args: Any, model_kwargs: Any) -> BuffetState:
        """Nothing is cached between sweeps."""
        return state

    def wrap_model(self, wrapper: Callable[..., Any]) -> BuffetGibbs:
        return BuffetGibbs(wrapper(self.model))

    def _bound(self, args: Any, kwargs: Any) -> Callable[[], Any]:
        return partial(conditioned(self.model), *args, **(kwargs or {}))


def buffet_sites(trace: dict[str, Any]) -> list[str]:
    """The sites of a trace that `BuffetGibbs` moves: buffets, and vectors of Bernoulli draws."""

    def is_ours(prior: Any) -> bool:
        if isinstance(prior, Buffet):
            return not prior.batch_shape
        is_vector = len(prior.shape()) == 1
        while isinstance(prior, dist.ExpandedDistribution | dist.Independent):
            prior = prior.base_dist
        return is_vector and isinstance(prior, dist.BernoulliProbs | dist.BernoulliLogits)

    return [name for name in latent_sample_sites(trace) if is_ours(trace[name]["fn"])]


def buffet_nuts(model: Callable[..., Any], **options: Any) -> Gibbs:
    """`BuffetGibbs` on a model's memberships and indicators, and NUTS on its other sites.

    ``options`` go to `numpyro.infer.NUTS`.
    """
    return Gibbs([(BuffetGibbs(model), buffet_sites), (NUTS(model, **options), None)])
