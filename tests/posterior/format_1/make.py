"""Made the files beside it, with the code of commit ebca8e0. They must never be made again."""

import json
from itertools import product
from pathlib import Path
from typing import get_args

import networkx as nx
import numpy as np
import numpyro.distributions as dist

import rocs_ppl as rp
from rocs_ppl.blockmodel.describing import describe
from rocs_ppl.data.kinds import Kind

HERE = Path(__file__).parent
SCHEDULE = {"num_chains": 2, "num_warmup": 60, "num_samples": 4, "thinning": 2, "progress": False}


def cases():
    """By name: a model, a network and options of the fit."""
    rng = np.random.default_rng(0)
    ring = nx.relabel_nodes(nx.ring_of_cliques(3, 5), {0: "a", 1: (1, 2), 2: "1"})
    arcs = np.kron(np.eye(2), np.ones((7, 7))) * (rng.random((14, 14)) < 0.8)
    two_mode = np.kron(np.eye(2), np.ones((6, 4)))
    alike = np.kron(np.eye(3), np.full((5, 5), 0.8)) + 0.2 * np.eye(15)
    gap = abs(np.subtract.outer(np.arange(14.0), np.arange(14.0)))
    networks = {
        "undirected": rp.Network(ring, missing=[(3, 9)], similarity=alike),
        "directed": rp.Network(arcs, directed=True),
        "bipartite": rp.Network(two_mode, bipartite=True, similarity=(alike[:12, :12], None)),
    }
    found = {f"logistic_{kind}": (rp.ROCS(), each, {}) for kind, each in networks.items()}
    poisson = rp.ROCS(link="poisson")
    found |= {f"poisson_{kind}": (poisson, each, {}) for kind, each in networks.items()}
    own_priors = rp.ROCS(alpha=dist.Gamma(2.0, 2.0), max_clusters=6)
    return found | {
        "covariates": (own_priors, networks["directed"].with_covariates({"gap": gap}), {}),
        "paper": (rp.ROCS.paper(), rp.Network(ring), {}),
        "checkpoint": (rp.ROCS(), networks["directed"], {"max_seconds": 0.05}),
    }


def answers(fit):
    """What a user would have read off the fit."""
    pairs = [
        (row, column) for row in fit.network.rows.names for column in fit.network.columns.names
    ]
    return {
        "predictions": np.round(fit.predict(pairs), 6).tolist(),
        "scalars": {name: values.round(5).tolist() for name, values in fit.scalars().items()},
        "nodes": repr(list(fit.network.rows.names)),
        "sweeps": fit.record.sweeps,
    }


def default_priors():
    """By link, kind of network, form of W and fixed intercept."""
    found = {}
    forms = [("logistic", "full"), ("poisson", "full"), ("poisson", "diagonal")]
    for (link, form), kind, intercept in product(forms, get_args(Kind), (None, 0.0)):
        model = rp.ROCS(link, interactions=form, intercept=intercept)
        smoothed = [True] * (1 + (kind == "bipartite"))
        design = model.design(kind, link, smoothed, form == "diagonal", int(link == "logistic"))
        priors = {name: describe(prior) for name, prior in design.priors.items()}
        found[f"{link} {kind} {form} {intercept}"] = priors
    return found


if __name__ == "__main__":
    recorded = {}
    for name, (model, network, options) in cases().items():
        path = HERE / f"{name}.nc"
        if name == "checkpoint":
            options = options | {"num_samples": 40, "num_warmup": 300, "checkpoint": path}
            fit = model.fit(network, **SCHEDULE | options)
        else:
            fit = model.fit(network, **SCHEDULE | options)
            fit.save(path)
        recorded[name] = answers(fit)
    (HERE / "answers.json").write_text(json.dumps(recorded))
    (HERE / "priors.json").write_text(json.dumps(default_priors()))
