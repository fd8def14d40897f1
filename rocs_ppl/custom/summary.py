"""What a run of a user's model found, in terms that do not depend on the order of the columns."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import jax
import numpy as np
import pandas as pd
from numpyro import handlers
from numpyro.infer import MCMC
from numpyro.infer.util import compute_log_probs

from rocs_ppl import markup
from rocs_ppl.custom.scans import Buffet
from rocs_ppl.posterior.clustering import Clustering, ClusterResults
from rocs_ppl.posterior.columns import Columns
from rocs_ppl.posterior.diagnostics import diagnose
from rocs_ppl.posterior.inference_data import to_arviz
from rocs_ppl.posterior.quantities import Quantities
from rocs_ppl.posterior.summary import Agreement
from rocs_ppl.posterior.wording import describe_agreement, describe_structure, wrapped

_MOST_ELEMENTS = 20


class CustomFit(ClusterResults):
    """Clusters and diagnostics from a finished `numpyro.infer.MCMC` run of a model with buffets.

    With several sites of memberships, results by node come as a tuple in the sites' order.

    Parameters
    ----------
    mcmc
        The run.
    nodes
        The names of the nodes, by default their positions; by site if there are several.
    memberships
        The node-by-slot sites to summarise, by default every buffet. A deterministic site will
        do, such as the memberships times the relevance.
    monitor
        The sites on which to compare the chains. They must not depend on column order, so the
        default leaves out any with an axis as long as the slots, and any of over 20 values.
    """

    def __init__(
        self,
        mcmc: MCMC,
        nodes: Iterable[Hashable] | Mapping[str, Iterable[Hashable]] | None = None,
        *,
        memberships: str | Sequence[str] | None = None,
        monitor: str | Sequence[str] | None = None,
    ) -> None:
        if mcmc.last_state is None:
            raise ValueError("This MCMC has no draws yet: call its `run` first.")
        self.draws = jax.device_get(mcmc.get_samples(group_by_chain=True))
        # ArviZ reads the run's arguments in the same way; NumPyro has no public name for them.
        self._model = partial(mcmc.sampler.model, *mcmc._args, **mcmc._kwargs)
        last = {name: values[-1, -1] for name, values in self.draws.items()}
        trace = handlers.trace(handlers.substitute(self._model, last)).get_trace()
        self._buffets = [name for name, site in trace.items() if isinstance(site.get("fn"), Buffet)]
        self._observed = [name for name, site in trace.items() if site.get("is_observed")]
        self.sites = self._named(memberships, self._buffets)
        if not self.sites:
            raise ValueError("The model has no rp.IBP or rp.SimilarityIBP site to summarise.")
        for name in self.sites:
            if last[name].ndim != 2 or not np.isin(last[name], (0, 1)).all():
                raise ValueError(f"The site {name!r} is not a node-by-slot matrix of 0 and 1.")
        slots = {last[name].shape[1] for name in self.sites + self._buffets}
        small = [name for name in trace if name in last and last[name].size <= _MOST_ELEMENTS]
        self.monitored = self._named(monitor, [k for k in small if slots.isdisjoint(last[k].shape)])
        by_site: Any = nodes if isinstance(nodes, Mapping) else dict.fromkeys(self.sites, nodes)
        self._named(list(by_site), [])
        self._nodes = [_index(by_site.get(name), name, len(last[name])) for name in self.sites]

    def aligned(self, site: str, *axes: str | None) -> np.ndarray:
        """A site's draws with the slots put in the order of `clusters`; NaN for no match.

        ``axes`` names the memberships that index each axis of the site, or None where none do:
        ``fit.aligned("weights", "U", "U")`` is W by chain, draw, cluster and cluster.
        """
        values = self.draws[self._named(site, [])[0]].astype(float)
        if len(axes) != values.ndim - 2 or not set(axes) <= {None, *self.sites}:
            raise ValueError(f"Name None or one of {self.sites} for each axis of {site!r}.")
        for axis, name in enumerate(axes, start=2):
            if name is None:
                continue
            if values.shape[axis] != self.draws[name].shape[-1]:
                raise ValueError(f"Axis {axis - 2} of {site!r} is not by the slots of {name!r}.")
            slots = self._sides[self.sites.index(name)].estimate.slots
            slots = np.expand_dims(slots, [i for i in range(2, values.ndim) if i != axis])
            values = np.where(slots < 0, np.nan, np.take_along_axis(values, slots, axis))
        return values

    def diagnostics(self) -> pd.DataFrame:
        """The ``mean``, ``sd``, ``ess_bulk`` and ``r_hat`` of each quantity in `idata`."""
        return diagnose(self._scalars)

    @cached_property
    def idata(self) -> Any:
        """ArviZ's container, holding quantities that do not depend on column order."""
        return to_arviz(Quantities(self._scalars, [], np.empty((*self._sides[0].columns.shape, 0))))

    def __repr__(self) -> str:
        return wrapped(self._paragraphs())

    def _repr_html_(self) -> str:
        return markup.card("Custom model", markup.paragraphs(self._paragraphs()))

    def _paragraphs(self) -> list[str]:
        lines = [
            f"{name}: {describe_structure(side.structure())}"
            for name, side in zip(self.sites, self._sides, strict=True)
        ]
        for name in self._buffets:
            if share := self.draws[name].any(2).all(-1).mean():
                lines.append(
                    f"{name} used all of its max_clusters in {max(share, 0.01):.0%} of the draws, "
                    "so the limit shapes the posterior. Raise it."
                )
        lines.append(describe_agreement(self._agreement))
        if rest := self.draws.keys() - {*self.monitored, *self.sites, *self._buffets}:
            lines.append(f"Checked only through the log-likelihood: {', '.join(sorted(rest))}.")
        return lines

    def _named(self, given: str | Sequence[str] | None, default: list[str]) -> list[str]:
        names = default if given is None else [given] if isinstance(given, str) else list(given)
        if unknown := [name for name in names if name not in self.draws]:
            raise ValueError(f"The run has no draws of {unknown}, only of {sorted(self.draws)}.")
        return names

    @cached_property
    def _sides(self) -> list[Clustering]:
        columns = [Columns.of(self.draws[name]) for name in self.sites]
        return list(map(Clustering, columns, self._nodes))

    @cached_property
    def _scalars(self) -> dict[str, np.ndarray]:
        def log_lik(draw: dict[str, Any]) -> Any:
            log_probs = compute_log_probs(self._model, (), {}, draw)[0]
            return sum((log_probs[name] for name in self._observed), 0.0)

        counts = [side.columns.num_clusters().astype(float) for side in self._sides]
        log_liks = jax.lax.map(partial(jax.lax.map, log_lik), self.draws)
        scalars = {"num_clusters": np.sum(counts, axis=0), "train_log_lik": np.asarray(log_liks)}
        if len(counts) > 1:
            scalars |= {f"{k}_num_clusters": x for k, x in zip(self.sites, counts, strict=True)}
        for name in self.monitored:
            for at in np.ndindex(self.draws[name].shape[2:]):
                scalars[f"{name}{list(at) if at else ''}"] = self.draws[name][:, :, *at].astype(
                    float
                )
        return scalars

    @cached_property
    def _agreement(self) -> Agreement:
        return Agreement.of(self.diagnostics(), self._sides[0].columns.shape)


def _index(nodes: Iterable[Hashable] | None, site: str, count: int) -> pd.Index:
    index = pd.Index(range(count) if nodes is None else list(nodes), tupleize_cols=False)
    if len(index) != count or not index.is_unique:
        raise ValueError(f"The site {site!r} needs {count} different nodes, got {index.nunique()}.")
    return index.rename("node")
