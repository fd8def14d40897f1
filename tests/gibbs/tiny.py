"""Models of a handful of nodes, and draws of them from NumPyro, which is the tests' oracle."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from numpyro import handlers
from numpyro.infer.util import log_density

import rocs_ppl as rp
from rocs_ppl import xla
from rocs_ppl.blockmodel.design import Design, coefficient_sites
from rocs_ppl.blockmodel.model import blockmodel, from_sites, outcome, to_sites
from rocs_ppl.gibbs.dense.engine import DenseEngine
from rocs_ppl.gibbs.sparse.engine import SparseEngine
from rocs_ppl.gibbs.sparse.votes import SparseSimilarity
from rocs_ppl.gibbs.target import Target

CAPACITY = 4
# Under this prior of alpha, twelve slots fill less than once in ten million draws.
FEW_CLUSTERS, ROOMY = dist.Gamma(40.0, 80.0), 12

# Priors under which a handful of pairs says something about every variable.
_SHARED = {
    "alpha": dist.Gamma(4.0, 3.0),
    "concentration": 1.5,
    "sharpness": dist.Gamma(2.0, 1.5),
    "relevance_rate": dist.Beta(6.0, 2.0),
    "noise_rate": dist.Beta(2.0, 3.0),
    "intercept": dist.Normal(-1.5, 0.8),
    "effect_scale": dist.Gamma(8.0, 12.0),
    "dispersion": dist.Gamma(6.0, 5.0),
    "sign_intercept": dist.Normal(0.0, 1.0),
    "sign_within_mean": dist.Normal(1.0, 1.0),
}
_SPARSE = {
    "strength_mean": dist.Normal(0.0, 0.5),
    "strength_scale": dist.Gamma(8.0, 12.0),
    "interaction_share": dist.Beta(2.0, 4.0),
    "cohesion_share": dist.Beta(4.0, 2.0),
}
_SIGNED = {"weight_scale": dist.Gamma(6.0, 4.0)}
_RATES = {
    "log_weight_mean": dist.Normal(-0.5, 0.5),
    "weight_scale": dist.Gamma(8.0, 10.0),
    "within_mean": dist.Normal(0.0, 0.5),
    "within_scale": dist.Gamma(8.0, 10.0),
}


def quick_jit(function):
    """For the oracle, which takes far longer to optimise than to run."""
    return xla.jit(function, (("xla_backend_optimization_level", 0),))


class Case(NamedTuple):
    design: Design
    similarities: tuple
    capacity: int

    @classmethod
    def of(cls, link, kind, weights="sparse", smoothed=False, covariates=0, **changes):
        """``weights`` is "sparse" or "full", with " diagonal" after it if W is held so."""
        form, _, diagonal = weights.partition(" ")
        priors = _SPARSE if form == "sparse" else _SIGNED if link == "logistic" else _RATES
        settings = {"max_clusters": CAPACITY} | _SHARED | priors | changes
        return cls.of_model(rp.ROCS(**settings), link, kind, smoothed, bool(diagonal), covariates)

    @classmethod
    def of_model(cls, model, link, kind, smoothed, diagonal=False, covariates=0):
        sizes = known_pairs(kind).shape[: 2 if kind == "bipartite" else 1]
        design = model.design(kind, link, [smoothed] * len(sizes), diagonal, covariates)
        least = 0.15 * design.family.adds_rates  # so that the sparse engine lists only some
        given = [x * (x > least) if smoothed else None for x in map(random_similarity, sizes)]
        return cls(design, tuple(given), model.max_clusters or ROOMY)

    @property
    def known(self):
        return known_pairs(self.design.kind)

    @property
    def covariates(self):
        """As many random pair covariates as the design has coefficients."""
        shape = len(coefficient_sites(self.design.priors)), *self.known.shape
        values = np.random.default_rng(0).normal(size=shape)
        values = (
            (values + values.swapaxes(1, 2)) / 2 if self.design.kind == "undirected" else values
        )
        return jnp.asarray(values, float) if len(values) else None

    def randomness(self, count):
        """For so many calls of `draw`. Scalars are drawn here, where all cases share their code."""
        priors = {
            at + k: x for at, part in self.design.parts.items() for k, x in part.learned.items()
        }
        key, *keys = (jax.random.key(seed) for seed in range(1, len(priors) + 2))
        scalars = {
            k: x.sample(own, (count,)) for (k, x), own in zip(priors.items(), keys, strict=True)
        }
        return jax.random.split(key, count), scalars

    def draw(self, key, scalars):
        """Parameters and a network from the NumPyro model."""
        model = handlers.trace(handlers.substitute(handlers.seed(blockmodel, key), scalars))
        trace = model.get_trace(*self._arguments(None))
        sites = {name: site["value"] for name, site in trace.items() if site["type"] == "sample"}
        return from_sites(self.design, sites), sites["links"] * (2 * sites.get("positive", 1) - 1)

    def redraw(self, key, params):
        """A network given the parameters."""
        return handlers.seed(outcome, key)(self.design, params, self.known, None, self.covariates)

    def log_density(self, params, links):
        """The model's own, and its trace."""
        return log_density(blockmodel, self._arguments(links), {}, to_sites(self.design, params))

    def target(self, links):
        """The posterior given some links, which may be traced."""
        kind, known = self.design.kind, self.known
        if not self.design.family.adds_rates:
            engine = DenseEngine.of(kind, links > 0, known, self._matrices, self.covariates)
            return Target(self.design, engine, 0.5)
        pairs = np.ones_like(known) if kind == "bipartite" else ~np.eye(len(known), dtype=bool)
        pairs = np.triu(pairs) if kind == "undirected" else pairs
        listed = jnp.argwhere((links != 0) & known & pairs, size=pairs.sum(), fill_value=-1)
        unknown = jnp.asarray(np.argwhere(pairs & ~known))
        lists = tuple(None if x is None else SparseSimilarity.of(x) for x in self.similarities)
        lists = jax.tree.map(jnp.asarray, lists)
        form = self.design.family.outcome
        values = None if form == "binary" else links[*listed.T] * (listed[:, 0] >= 0)
        given = listed, unknown, lists, max(known.shape), values, form
        engine = SparseEngine.of(kind, known.shape, *given)
        return Target(self.design, engine)

    @property
    def _matrices(self):
        return jax.tree.map(lambda values: jnp.asarray(values, float), self.similarities)

    def _arguments(self, links):
        return self.design, self.capacity, self._matrices, self.known, links, self.covariates


def known_pairs(kind):
    """Six nodes, or five by four, with one unknown pair."""
    known = np.ones((5, 4), bool) if kind == "bipartite" else ~np.eye(6, dtype=bool)
    known[0, 2] = False
    return known & known.T if kind == "undirected" else known


def random_similarity(num_nodes):
    points = np.random.default_rng(0).random((num_nodes, 2))
    return np.exp(-4 * np.linalg.norm(points[:, None] - points, axis=-1))
