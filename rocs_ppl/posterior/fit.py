"""The result of fitting a model to a network."""

import os
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from rocs_ppl import markup
from rocs_ppl.arguments import check_count, check_fraction
from rocs_ppl.data.kinds import Side, end_of
from rocs_ppl.data.network import Network
from rocs_ppl.gibbs.chain import ChainState
from rocs_ppl.posterior import (
    cluster_table,
    explanation,
    export,
    modes,
    newcomer,
    ranking,
    replicates,
    storage,
    wording,
)
from rocs_ppl.posterior import values as predictive
from rocs_ppl.posterior.checks import Predictive
from rocs_ppl.posterior.clustering import Clustering, ClusterResults, by_side
from rocs_ppl.posterior.clusters import Estimate
from rocs_ppl.posterior.coefficients import coefficients
from rocs_ppl.posterior.columns import Columns
from rocs_ppl.posterior.diagnostics import diagnose
from rocs_ppl.posterior.factions import factions
from rocs_ppl.posterior.inference_data import sample_stats, to_arviz
from rocs_ppl.posterior.pointwise import pointwise_groups
from rocs_ppl.posterior.probabilities import pair_means
from rocs_ppl.posterior.quantities import Quantities, monitor
from rocs_ppl.posterior.record import Record
from rocs_ppl.posterior.samples import Samples
from rocs_ppl.posterior.stability import ENOUGH, Stability, compare
from rocs_ppl.posterior.summary import Agreement, Summary, between_chain_error
from rocs_ppl.posterior.visible import partners_of, visible

# Beyond this many pairs, a search for the top links takes longer than printing a fit should.
_MOST_PAIRS_PRINTED = 2000**2
_VALUES = {
    "binary": (0, 1, "0 or 1"),
    "count": (0, np.inf, "whole numbers from 0 up"),
    "sign": (-1, 1, "-1, 0 or 1"),
}

Part = Literal["link", "sign"]


class Fit(ClusterResults):
    """Posterior draws, and results keyed by the network's own nodes.

    For a bipartite network, results by node come as a pair: rows, then columns.

    Attributes
    ----------
    network : Network
    samples : Samples
        The raw draws. Their column order means nothing. Results pool all chains but those that
        ``record`` lists as stuck; diagnostics cover every chain.
    record : Record
        The model, the schedule and how the run ended.
    states : list of ChainState
        Where each chain stopped, packed, for `ROCS.extend`.
    """

    def __init__(
        self, network: Network, samples: Samples, record: Record, states: list[ChainState]
    ) -> None:
        self.network, self.record, self.states = network, record, states
        self.samples = samples.beside(network)

    @property
    def link(self) -> str:
        """The link function: "logistic", "poisson", "negative binomial" or "signed"."""
        return self.samples.link

    @property
    def interrupted(self) -> bool:
        """Whether Ctrl-C stopped the sampling."""
        return self.record.ending == "interrupted"

    @property
    def is_stable(self) -> bool:
        """Whether two halves of the chains give nearly the same clusters and top links."""
        if not self._cluster_stability >= ENOUGH:
            return False
        # Chains that have converged differ on top links only where those are all but tied.
        return self.converged or self._stability.is_enough

    def predict(self, pairs: Any, *, return_error: bool = False) -> Any:
        """Posterior mean link probabilities; under reciprocity, given the other direction.

        Parameters
        ----------
        pairs
            Tuples of nodes, an (n, 2) array, or a DataFrame with ``source`` and ``target``. A
            bipartite pair is (row node, column node). A node has probability 0 with itself.
        return_error
            Also return each probability's Monte Carlo standard error, from between the chains.

        Returns
        -------
        ndarray, or a pair of them
        """
        if return_error and self.samples.shape[0] < 2:
            raise ValueError("Monte Carlo errors come from between chains, and this fit has one.")
        rows, columns = self.network.pair_positions(pairs)
        if self.network.kind == "undirected":
            rows, columns = np.minimum(rows, columns), np.maximum(rows, columns)
        means = pair_means(self._pooled, rows, columns)
        if self.network.kind != "bipartite":
            means[:, rows == columns] = 0.0
        return (means.mean(0), between_chain_error(means)) if return_error else means.mean(0)

    def predict_value(self, pairs: Any, *, interval: float | None = None) -> Any:
        """Posterior mean counts, or mean signs if there is a link, or else link probabilities.

        Parameters
        ----------
        pairs
            As for `predict`, but of two different nodes.
        interval
            The probability of a central interval: for a count the predictive one, and otherwise
            the credible one of the mean.

        Returns
        -------
        ndarray, or with an ``interval`` a DataFrame of ``mean``, ``lower`` and ``upper``
        """
        ends = self._modelled(pairs)
        if interval is None:
            return predictive.means(self._pooled, *ends)
        check_fraction("interval", interval)
        found = predictive.intervals(self._pooled, *ends, interval)
        return predictive.with_interval(predictive.means(self._pooled, *ends), found)

    def log_predictive(self, pairs: Any, values: Any) -> np.ndarray:
        """The log posterior predictive probability of each pair's value, which is 0 for no link."""
        ends = self._modelled(pairs)
        values = predictive.one_for_each(ends[0], values)
        least, most, words = _VALUES[self.network.outcome]
        if not np.all((least <= values) & (values <= most) & (values % 1 == 0)):
            raise ValueError(f"values must be {words}.")
        return predictive.log_predictive(self._pooled, *ends, values)

    def top_links(
        self,
        n: int = 10,
        nodes: Iterable[Hashable] | None = None,
        *,
        side: Side = "row",
        interval: float = 0.9,
    ) -> pd.DataFrame:
        """The likeliest links among the pairs that are absent or unknown.

        Parameters
        ----------
        n
            How many to list: in all, or for each of ``nodes``.
        nodes
            A list of nodes.
        side
            Whether ``nodes`` are the sources ("row") or the targets ("column") of their links.
        interval
            The probability of the central credible interval from ``lower`` to ``upper``.

        Returns
        -------
        DataFrame
            ``source``, ``target``, ``probability``, ``lower`` and ``upper``, likeliest first. If
            links have values, also ``mean_count`` or ``mean_sign``, as from `predict_value`.
        """
        check_count("n", n, 0)
        check_fraction("interval", interval)
        table = ranking.top_links(self._pooled, self.network, int(n), nodes, end_of(side), interval)
        if self.network.outcome != "binary":
            table[f"mean_{self.network.outcome}"] = self.predict_value(table)
        return table

    def predict_new(
        self,
        similarity: Any = None,
        links: Iterable[Hashable] = (),
        non_links: Iterable[Hashable] = (),
        *,
        covariates: Mapping[str, Any] | None = None,
        side: Side = "row",
        seed: int = 0,
    ) -> pd.Series:
        """By node, the probability of a link with a node that was not in the fit.

        Parameters
        ----------
        similarity
            The new node's similarity, from 0 to 1, to the nodes of its side: an array in node
            order, or a Series or dict, in which nodes left out count as 0.
        links, non_links
            Nodes that it is known to link to, and known not to. All other pairs are unknown.
        covariates
            If the network has any: by name, their values for its pair with every node.
        side
            In a directed network a new "row" is the source of its links, a "column" the target.
        """
        end = end_of(side)
        known = newcomer.Newcomer.of(
            self.network, end, self._is_smoothed(end), similarity, links, non_links
        )
        pairs = newcomer.standardised(self.network, end, covariates)
        values = newcomer.predict(self._pooled, known, pairs, seed)
        return pd.Series(values, self._nodes[-1 - end], name="probability")

    def explain(
        self, source: Hashable, target: Hashable, of: Part = "link"
    ) -> explanation.Explanation:
        """Which pairs of `clusters` and which degree effects make a link likely or unlikely.

        With ``of="sign"``, what makes it likely to be positive.
        """
        samples, pair = self._part(of), [(source, target)]
        (row,), (column,) = self._modelled(pair)
        chance = self.predict(pair) if of == "link" else (1 + self.predict_value(pair)) / 2
        found = explanation.explain(
            samples, self._estimates, row, column, chance.item(), self.network.covariates
        )
        return found if of == "link" else found._replace(event="a positive sign")

    def cluster_table(self, attributes: Any = None) -> Any:
        """One row for each of `clusters`.

        Parameters
        ----------
        attributes
            A table indexed by node, or with a column ``node``. A bipartite network takes a pair,
            either of which may be None.

        Returns
        -------
        DataFrame
            ``size``; ``density_inside`` and ``density_outside``; ``stability``, the share of draws
            that have the cluster, and whether that makes it ``tentative``; the cluster that it is
            ``nested_in``, and the one that it ``links_to`` most; its ``leading_members``; and the
            ``attributes`` that set it apart. In a bipartite network, inside is with ``links_to``.
            Links with values add their ``mean_inside`` and ``mean_outside``.
        """
        given = [attributes] * len(self._sides)
        if len(given) == 2 and attributes is not None:
            if not (isinstance(attributes, tuple | list) and len(attributes) == 2):
                raise ValueError("For a bipartite network, attributes is a pair: (rows, columns).")
            given = list(attributes)
        return by_side(
            cluster_table.describe(self.network, self._sides, side, own)
            for side, own in enumerate(given)
        )

    def factions(self) -> Any:
        """By node, its camp in a signed network: 0 for the largest, and missing for none.

        Camps are `clusters`, joined where the links between them are on balance positive. Each
        node is in the one that its own links favour.
        """
        return by_side(factions(self.network, self._sides))

    def bridging(self) -> Any:
        """By node, the share of its clustered neighbours outside the cluster that holds most."""
        sides = self._sides
        return by_side(cluster_table.bridging(self.network, sides, i) for i in range(len(sides)))

    def stability(self) -> pd.Series:
        """How far two halves of the chains agree, from 0 to 1. Two whole fits agree better.

        Returns
        -------
        Series
            ``clusters`` is their overlapping NMI, and ``top_links`` the share of their top 100
            links that both have. With covariates, ``coefficients`` is the least overlap of their
            90% intervals.
        """
        if self._pooled.shape[0] < 2:
            raise ValueError("Stability compares chains, and this fit has one.")
        found = self._stability if self._is_small else self._compare_halves(with_links=True)
        return pd.Series(found._asdict(), name="stability").drop("link_gap").dropna()

    def interactions(self, of: Part = "link") -> pd.DataFrame:
        """The mean weights W from each of `clusters` to each; NaN if no draw has both.

        With ``of="sign"``, what they add to the log-odds that a link is positive.
        """
        return explanation.interactions(self._part(of), self._estimates)

    def coefficients(self, interval: float = 0.9) -> pd.DataFrame:
        """One row for each pair covariate, per unit of it.

        Returns
        -------
        DataFrame
            The change in log-odds between nodes with given clusters and degree effects: ``mean``,
            ``sd``, ``lower`` and ``upper``. ``marginal_effect``, the mean change in a pair's link
            probability. ``ess_bulk`` and ``r_hat``.
        """
        return coefficients(self._pooled, self.network, interval)

    def to_networkx(self, graph: Any = None) -> Any:
        """The network, or a copy of ``graph``, with the results as attributes.

        Nodes get ``relevance``, their likeliest ``cluster``, and ``membership_k`` for each cluster
        k that holds them. Links get ``probability``. If rows and columns share names, nodes are
        ``("row", name)`` and ``("column", name)``.
        """
        chances = pair_means(self._pooled, *self.network.links.T).mean(0)
        relevance = [side.relevance.mean(0) for side in self._sides]
        return export.to_networkx(self.network, self._estimates, relevance, chances, graph)

    def posterior_predictive(self, num_networks: int | None = None, seed: int = 0) -> Predictive:
        """Simulate networks from evenly spaced draws: by default 100, or fewer if they are big."""
        draws = self._pooled.spread(replicates.how_many(num_networks, self.network))
        return replicates.simulate(self.samples.link, draws, self.network, seed)

    def scalars(self) -> dict[str, np.ndarray]:
        """The draws of each scalar in `idata`, by chain and draw."""
        return dict(self._quantities.scalars)

    def diagnostics(self) -> pd.DataFrame:
        """The ``mean``, ``sd``, ``ess_bulk`` and ``r_hat`` of each quantity in `idata`."""
        return self._diagnostics.copy()

    @cached_property
    def idata(self) -> Any:
        """ArviZ's container, with quantities that do not depend on column order, and each move's
        acceptance in ``sample_stats``."""
        return to_arviz(self._quantities, **self._sample_stats())

    def idata_with_log_likelihood(self, max_pairs: int = 30_000) -> Any:
        """`idata` with each known pair's log-likelihood, for ``az.loo`` and ``az.compare``.

        Beyond ``max_pairs`` a uniform sample stands in, the same for every fit of the network.
        """
        check_count("max_pairs", max_pairs, 1)
        groups = pointwise_groups(self.samples, self.network, max_pairs)
        return to_arviz(self._quantities, **groups, **self._sample_stats())

    def summary(self) -> Summary:
        """The facts that printing the fit puts into words."""
        return self._summary

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the whole fit to one netCDF file, atomically. `load` reads it."""
        storage.write(storage.Contents(self.network, self.samples, self.record, self.states), path)

    def __repr__(self) -> str:
        lines = wording.paragraphs(self.record, self.link, repr(self.network), self.summary())
        return wording.wrapped(lines)

    def _repr_html_(self) -> str:
        head, *rest = wording.paragraphs(self.record, self.link, repr(self.network), self.summary())
        return markup.card(head, markup.paragraphs(rest))

    @property
    def _nodes(self) -> list[pd.Index]:
        sides = self.network.rows, self.network.columns
        return [side.index for side in sides[: len(self.samples.packed.sides)]]

    @property
    def _estimates(self) -> list[Estimate]:
        return [side.estimate for side in self._sides]

    @property
    def _is_small(self) -> bool:
        return self.network.shape[0] * self.network.shape[1] <= _MOST_PAIRS_PRINTED

    def _modelled(self, pairs: Any) -> tuple[np.ndarray, np.ndarray]:
        rows, columns = self.network.pair_positions(pairs)
        if self.network.kind != "bipartite" and (rows == columns).any():
            raise ValueError("The model has no links from a node to itself.")
        return rows, columns

    def _part(self, of: Part) -> Samples:
        if of not in (parts := ["link"] + ["sign"] * (self.network.outcome == "sign")):
            raise ValueError(f"For this network `of` is one of {parts}, not {of!r}.")
        return self._pooled if of == "link" else self._pooled.signs

    def _is_smoothed(self, side: int) -> bool:
        return self.states[0].params.sides[side].arrival is not None

    def _sample_stats(self) -> dict[str, Any]:
        step_sizes = np.array([state.step_size for state in self.states], float)
        return (
            {"sample_stats": sample_stats(self.samples, step_sizes)} if self.samples.counts else {}
        )

    def _compare_halves(self, with_links: bool) -> Stability:
        return compare(self._pooled, self.network, self._cluster_stability, with_links)

    @cached_property
    def _pooled_chains(self) -> np.ndarray:
        return np.delete(np.arange(self.samples.shape[0]), self.record.stuck_chains or [])

    @cached_property
    def _pooled(self) -> Samples:
        return self.samples.of_chains(self._pooled_chains)

    @cached_property
    def _columns(self) -> list[Columns]:
        return [Columns.of(self.samples.memberships(side)) for side in range(len(self._nodes))]

    @cached_property
    def _sides(self) -> list[Clustering]:
        pooled = [columns.of_chains(self._pooled_chains) for columns in self._columns]
        shown = [
            visible(columns, self._pooled, self.network, side, self._is_smoothed(side))
            for side, columns in enumerate(pooled)
        ]
        partners = partners_of(self.network, 0) if len(shown) == 1 else None
        return [Clustering(*side, partners) for side in zip(shown, self._nodes, strict=True)]

    @cached_property
    def _quantities(self) -> Quantities:
        return monitor(self.samples, self.network, self._columns, self.record.learned)

    @cached_property
    def _diagnostics(self) -> pd.DataFrame:
        return diagnose(self._quantities.flat())

    @cached_property
    def _agreement(self) -> Agreement:
        return Agreement.of(self._diagnostics, self.samples.shape)

    @cached_property
    def _stability(self) -> Stability:
        return self._compare_halves(with_links=self._is_small)

    @cached_property
    def _summary(self) -> Summary:
        limit, agrees = self.record.max_clusters, self._stability.clusters >= ENOUGH
        means = self._quantities.link_probability[self._pooled_chains].mean(1)
        return Summary(
            sides=[side.structure() for side in self._sides],
            agreement=self._agreement,
            link_errors=between_chain_error(means),
            truncated=float(np.mean(self.samples.slots_in_use() >= limit)) if limit else 0.0,
            stability=self._stability,
            is_stable=self.is_stable,
            stuck_chains=self.record.stuck_chains or [],
            misses_structure=(agrees or self.converged)
            and modes.misses_plain_groups(self.samples.log_lik, self.network),
            has_covariates=self.network.covariates is not None,
            num_chains=self.samples.shape[0],
            has_unused_weights=self.network.has_unused_weights,
        )


def load(path: str | os.PathLike[str]) -> Fit:
    """Read a fit that `Fit.save` wrote. Nothing in the file is ever run or unpickled."""
    return Fit(*storage.read(path))
