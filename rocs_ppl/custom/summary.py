"""What a run of a user's model found, in terms that do not depend on the order of the columns."""

import copy
import os
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import jax
import numpy as np
import pandas as pd
from numpyro import handlers
from numpyro.infer import MCMC
from numpyro.infer.util import compute_log_probs
from scipy import special

from rocs_ppl import markup
from rocs_ppl.arguments import check_fraction
from rocs_ppl.custom import storage
from rocs_ppl.custom.observed import Observed
from rocs_ppl.custom.scans import Buffet
from rocs_ppl.data.nodes import NodeIndex
from rocs_ppl.posterior import values as predictive
from rocs_ppl.posterior import wording
from rocs_ppl.posterior.checks import Predictive
from rocs_ppl.posterior.clustering import Clustering, ClusterResults
from rocs_ppl.posterior.columns import Columns
from rocs_ppl.posterior.diagnostics import diagnose
from rocs_ppl.posterior.inference_data import to_arviz
from rocs_ppl.posterior.quantities import Quantities
from rocs_ppl.posterior.replicates import how_many
from rocs_ppl.posterior.samples import evenly
from rocs_ppl.posterior.stability import ENOUGH, Stability
from rocs_ppl.posterior.summary import Agreement

_MOST_ELEMENTS = 20


class CustomFit(ClusterResults):
    """The results of a finished `numpyro.infer.MCMC` run of a model with buffets.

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
    outcome
        The observed site to predict and to check, whose last two axes are the pairs'; with an index
        for each other axis, as in ``("links", 2)``. By default, the only such site.
    """

    def __init__(
        self,
        mcmc: MCMC,
        nodes: Iterable[Hashable] | Mapping[str, Iterable[Hashable]] | None = None,
        *,
        memberships: str | Sequence[str] | None = None,
        monitor: str | Sequence[str] | None = None,
        outcome: str | tuple[Any, ...] | None = None,
    ) -> None:
        if mcmc.last_state is None:
            raise ValueError("This MCMC has no draws yet: call its `run` first.")
        self.draws = jax.device_get(mcmc.get_samples(group_by_chain=True))
        # ArviZ reads the run's arguments in the same way; NumPyro has no public name for them.
        self._model: Any = partial(mcmc.sampler.model, *mcmc._args, **mcmc._kwargs)
        last = {name: values[-1, -1] for name, values in self.draws.items()}
        trace = handlers.trace(handlers.substitute(self._model, last)).get_trace()
        buffets = [name for name, site in trace.items() if isinstance(site.get("fn"), Buffet)]
        if not (sites := self._named(memberships, buffets)):
            raise ValueError("The model has no rp.IBP or rp.SimilarityIBP site to summarise.")
        for name in sites:
            if last[name].ndim != 2 or not np.isin(last[name], (0, 1)).all():
                raise ValueError(f"The site {name!r} is not a node-by-slot matrix of 0 and 1.")
        slots = {last[name].shape[1] for name in sites + buffets}
        small = [name for name in trace if name in last and last[name].size <= _MOST_ELEMENTS]
        monitored = self._named(monitor, [k for k in small if slots.isdisjoint(last[k].shape)])
        by_site: Any = nodes if isinstance(nodes, Mapping) else dict.fromkeys(sites, nodes)
        self._named(list(by_site), [])
        sides = [_index(by_site.get(name), name, len(last[name])) for name in sites]
        names = sites, buffets, monitored, _outcome(outcome, trace)
        self._hold(storage.Contents(self.draws, _log_lik(self._model, self.draws), sides, *names))

    @classmethod
    def restored(cls, contents: storage.Contents) -> CustomFit:
        """What `load` makes of a saved one."""
        fit = cls.__new__(cls)
        fit._model = None
        fit._hold(contents)
        return fit

    def predict(self, pairs: Any) -> np.ndarray:
        """As `Fit.predict`: the probability of a value other than 0, masked pairs included."""
        return self._observed.chances(*self._positions(pairs)).mean(0)

    def predict_value(self, pairs: Any, *, interval: float | None = None, seed: int = 0) -> Any:
        """As `Fit.predict_value`. The interval is predictive, from one simulated value a draw."""
        means = self._observed.means(*(ends := self._positions(pairs))).mean(0)
        if interval is None:
            return means
        check_fraction("interval", interval)
        levels, values = (
            [(1 - interval) / 2, (1 + interval) / 2],
            self._observed.simulated(*ends, seed),
        )
        return predictive.with_interval(
            means, np.quantile(values, levels, 0, method="inverted_cdf")
        )

    def log_predictive(self, pairs: Any, values: Any) -> np.ndarray:
        """The log posterior predictive probability, or density, of each pair's value."""
        ends = self._positions(pairs)
        log_liks = self._observed.log_liks(*ends, predictive.one_for_each(ends[0], values))
        return special.logsumexp(log_liks, axis=0) - np.log(len(log_liks))

    def posterior_predictive(self, num_networks: int | None = None, seed: int = 0) -> Predictive:
        """As `Fit.posterior_predictive`. A real value is a link if it is above the median."""
        observed = self._observed
        draws = evenly(how_many(num_networks, observed.network), observed.num_draws)
        return Predictive(observed.network, observed.replicates(draws, seed))

    def stability(self) -> pd.Series:
        """As `Fit.stability`, for the ``clusters``."""
        if len(self._contents.log_lik) < 2:
            raise ValueError("Stability compares chains, and this run has one.")
        return pd.Series({"clusters": self._cluster_stability}, name="stability")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the draws to one netCDF file, which `load` reads. It holds no code and no data."""
        storage.write(self._contents, path)

    def with_model(self, model: Callable[..., Any], *args: Any, **kwargs: Any) -> CustomFit:
        """This fit with its model and its run's arguments, which a loaded one needs to predict."""
        fit = copy.copy(self)
        fit._model = partial(model, *args, **kwargs)
        vars(fit).pop("_observed", None)
        first = jax.tree.map(lambda values: values[:1, :1], self.draws)
        if not np.isclose(_log_lik(fit._model, first).item(), self._contents.log_lik[0, 0], 1e-4):
            raise ValueError("This model and its arguments do not give the run's log-likelihood.")
        return fit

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
        return wording.wrapped(self._paragraphs())

    def _repr_html_(self) -> str:
        return markup.card("Custom model", markup.paragraphs(self._paragraphs()))

    def _paragraphs(self) -> list[str]:
        buffets, (num_chains, num_draws) = self._contents.buffets, self._contents.log_lik.shape
        is_stable = self._cluster_stability >= ENOUGH
        lines = wording.describe_stability(Stability(self._cluster_stability), is_stable)
        lines += [
            f"{name}: {wording.describe_structure(side.structure())}"
            for name, side in zip(self.sites, self._sides, strict=True)
        ]
        for name in buffets:
            if share := self.draws[name].any(2).all(-1).mean():
                lines.append(
                    f"{name} used all of its max_clusters in {max(share, 0.01):.0%} of the draws, "
                    "so the limit shapes the posterior. Raise it."
                )
        lines.append(wording.describe_agreement(self._agreement))
        if rest := self.draws.keys() - {*self.monitored, *self.sites, *buffets}:
            lines.append(f"Checked only through the log-likelihood: {', '.join(sorted(rest))}.")
        longer = "run again with a larger num_warmup and num_samples"
        return lines + wording.advice(self._agreement, is_stable, num_chains, num_draws, longer)

    def _hold(self, contents: storage.Contents) -> None:
        self._contents, self.draws = contents, contents.draws
        self.sites, self.monitored = contents.sites, contents.monitored

    def _positions(self, pairs: Any) -> tuple[np.ndarray, np.ndarray]:
        return self._observed.network.pair_positions(pairs)

    def _named(self, given: str | Sequence[str] | None, default: list[str]) -> list[str]:
        names = default if given is None else [given] if isinstance(given, str) else list(given)
        if unknown := [name for name in names if name not in self.draws]:
            raise ValueError(f"The run has no draws of {unknown}, only of {sorted(self.draws)}.")
        return names

    @cached_property
    def _observed(self) -> Observed:
        if self._model is None:
            raise ValueError("A file holds no code. First call fit.with_model(model, *arguments).")
        if not self._contents.outcome or len(self.sites) > 2:
            raise ValueError(
                "Predictions need one observed matrix, and one or two sites of memberships for its "
                "rows and columns. Name them with outcome= and memberships=."
            )
        site, *layer = self._contents.outcome
        draws = jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), self.draws)
        return Observed(self._model, draws, site, tuple(layer), self._contents.nodes)

    @cached_property
    def _sides(self) -> list[Clustering]:
        columns = [Columns.of(self.draws[name]) for name in self.sites]
        return list(
            map(Clustering, columns, [side.index for side in self._contents.nodes], strict=True)
        )

    @cached_property
    def _scalars(self) -> dict[str, np.ndarray]:
        counts = [side.columns.num_clusters().astype(float) for side in self._sides]
        scalars = {"num_clusters": np.sum(counts, axis=0), "train_log_lik": self._contents.log_lik}
        if len(counts) > 1:
            scalars |= {f"{k}_num_clusters": x for k, x in zip(self.sites, counts, strict=True)}
        for name in self.monitored:
            for at in np.ndindex(self.draws[name].shape[2:]):
                label = f"{name}{list(at) if at else ''}"
                scalars[label] = self.draws[name][:, :, *at].astype(float)
        return scalars

    @cached_property
    def _agreement(self) -> Agreement:
        return Agreement.of(self.diagnostics(), self._sides[0].columns.shape)


def _index(nodes: Iterable[Hashable] | None, site: str, count: int) -> NodeIndex:
    index = pd.Index(range(count) if nodes is None else list(nodes), tupleize_cols=False)
    if len(index) != count or not index.is_unique:
        raise ValueError(f"The site {site!r} needs {count} different nodes, got {index.nunique()}.")
    return NodeIndex(index)


def _outcome(given: Any, trace: dict[str, Any]) -> list[Any]:
    found = [k for k, x in trace.items() if x.get("is_observed") and np.ndim(x["value"]) >= 2]
    if given is None:
        return found if len(found) == 1 else []
    site, *layer = [given] if isinstance(given, str) else given
    if site not in found:
        raise ValueError(f"outcome must name one of the observed matrices {found}, not {site!r}.")
    return [site, *map(int, layer)]


def _log_lik(model: Callable[[], Any], draws: dict[str, Any]) -> np.ndarray:
    """By chain and draw."""

    def of_draw(draw: dict[str, Any]) -> Any:
        log_probs, trace = compute_log_probs(model, (), {}, draw)
        return sum((x for name, x in log_probs.items() if trace[name]["is_observed"]), 0.0)

    return np.asarray(jax.lax.map(partial(jax.lax.map, of_draw), draws))
