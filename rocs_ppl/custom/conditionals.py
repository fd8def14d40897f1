"""A user's model as the conditional of one site, and the check that the moves agree with it."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpyro import handlers
from numpyro.infer.util import compute_log_probs

from rocs_ppl.blockmodel import buffet
from rocs_ppl.custom import scans
from rocs_ppl.custom.expressions import express
from rocs_ppl.custom.local import Term, terms_of
from rocs_ppl.gibbs.dense.visit import toggled

_NUM_PROBES = 32
# A term that mixes the nodes is evaluated whole for every flip. Up to this size that is cheap.
_MOST_CHEAP_ELEMENTS = 1000


@dataclass(frozen=True)
class Conditional:
    """One site of a model that takes no arguments, with the ``values`` of all that are latent."""

    model: Callable[[], Any]
    values: dict[str, Array]
    site: str

    @property
    def value(self) -> Array:
        return jnp.asarray(self.values[self.site], float)

    def log_probs(self, value: Array) -> dict[str, Array]:
        """The model's own log density of each site, not yet summed."""
        given = self.values | {self.site: value.astype(self.values[self.site].dtype)}
        return compute_log_probs(self.model, (), {}, given, sum_log_prob=False)[0]

    def parts(self) -> tuple[list[Term], scans.Buffet | None]:
        """The terms that depend on the site, and its prior if that is a buffet, which they omit."""
        trace = handlers.trace(handlers.substitute(self.model, self.values)).get_trace()
        expressions = express(self.log_probs, self.value)
        prior = trace[self.site]["fn"]
        if isinstance(prior, scans.Buffet):
            del expressions[self.site]
        terms = [term for site, each in expressions.items() for term in terms_of(site, each)]
        return terms, prior if isinstance(prior, scans.Buffet) else None

    def step(self, key: Array) -> Array:
        """A new value of the site, from a scan that leaves its conditional invariant."""
        terms, prior = self.parts()
        if prior is None:
            moved = scans.scan_indicators(key, self.value, terms)
        else:
            moved = scans.scan_memberships(key, self.value, terms, prior)
        return moved.astype(self.values[self.site].dtype)

    def probe(self) -> tuple[Array, Array, Array]:
        """For some flips, the change in log density by the moves and by the model; and slack."""
        terms, prior = self.parts()
        _warn_if_slow(self.site, self.value.size, terms)
        value, before = self.value, self.log_probs(self.value)

        def one(at: tuple[Array, ...]) -> tuple[Array, Array, Array]:
            after = self.log_probs(value.at[at].set(1 - value[at]))
            pairs = [(after[site], before[site]) for site in before]
            theirs = sum(jnp.sum(new - old) for new, old in pairs)
            size = sum(jnp.sum((new != old) * (abs(new) + abs(old))) for new, old in pairs)
            if prior is None:
                ours = scans.switch_log_ratio(terms, value, *at)
            else:
                ours = _flip_log_ratio(terms, prior, value, *at)
            return ours, jnp.asarray(theirs), 1e-3 + 20 * jnp.finfo(value.dtype).eps * size

        rng = np.random.default_rng(0)
        return jax.lax.map(one, tuple(rng.integers(n, size=_NUM_PROBES) for n in value.shape))


def check(conditional: Conditional) -> None:
    """Refuse a model whose own log density changes otherwise than the moves compute."""

    def probe(values: dict[str, Array]) -> tuple[Array, Array, Array]:
        return Conditional(conditional.model, values, conditional.site).probe()

    found, compare = jax.jit(probe)(conditional.values), partial(_compare, conditional.site)
    if isinstance(found[0], jax.core.Tracer):  # as with parallel chains
        jax.debug.callback(compare, *found)
    else:
        compare(*found)


def _compare(site: str, *found: Any) -> None:
    ours, theirs, rounding = map(np.asarray, found)
    if not (np.isfinite(theirs) | (theirs == -np.inf)).any():
        raise ValueError(
            f"The model's log density is not finite at the starting value of {site!r}. Look for "
            "NaN or impossible values in the data, or give init_params."
        )
    with np.errstate(invalid="ignore"):
        wrong = np.isfinite(theirs) & ~(abs(ours - theirs) <= rounding)
    wrong |= (theirs == -np.inf) & (ours > -np.inf)
    if wrong.any():
        raise ValueError(
            f"Flipping an entry of {site!r} changes the model's log density by "
            f"{theirs[wrong][0]:.4g}, but the kernel computes {ours[wrong][0]:.4g}. The site "
            "must have the density of rp.IBP or rp.SimilarityIBP, neither scaled nor overridden."
        )


def _flip_log_ratio(
    terms: list[Term], prior: scans.Buffet, memberships: Array, node: Array, slot: Array
) -> Array:
    tally = scans.tally_of(prior, memberships)
    row, visit = scans.open_visit(terms, prior, memberships, tally, node)
    member = row.memberships[slot]
    opening = buffet.opening_log_odds(visit.alpha, jnp.sum(~memberships.any(0)) + member)
    own = toggled(row, scans.one_by_one(visit), slot)[1] + (1 - 2 * member) * opening
    return jnp.where(visit.shared[slot], toggled(row, visit, slot)[1], own)


def _warn_if_slow(site: str, size: int, terms: list[Term]) -> None:
    for term in terms:
        mixed_by = term.expression.mixed_by
        if mixed_by and term.expression.largest > max(_MOST_CHEAP_ELEMENTS, size):
            warnings.warn(
                f"The site {term.site!r} mixes the rows of {site!r} (in JAX's {mixed_by}), so "
                "every flip evaluates it whole. The draws are exact but slow. For speed, write it "
                "as a node-by-node array by products and broadcasting, and mask the unused pairs.",
                stacklevel=2,
            )
