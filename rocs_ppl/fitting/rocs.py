"""The front door: choose a model, and fit it."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from os import PathLike
from typing import Any

import numpyro.distributions as dist

from rocs_ppl.arguments import check_count
from rocs_ppl.blockmodel.design import Design
from rocs_ppl.blockmodel.families.family import Prior
from rocs_ppl.blockmodel.settings import Settings
from rocs_ppl.custom.sweep_kernel import SweepKernel
from rocs_ppl.data.network import as_network
from rocs_ppl.fitting import driver, numpyro_parts
from rocs_ppl.fitting.checkpoint import model_differences, to_run
from rocs_ppl.fitting.plans.choice import plan_for
from rocs_ppl.fitting.plans.plan import Schedule
from rocs_ppl.posterior.fit import Fit
from rocs_ppl.posterior.record import Record


class ROCS(Settings):
    """An overlapping blockmodel with relevance indicators and a similarity-smoothed buffet.

    Each scalar below is learned under its default prior if None, learned under your prior if a
    NumPyro distribution, and fixed if a number. Print a model to see its priors.

    Parameters
    ----------
    link : {"auto", "logistic", "poisson"}
        The logistic link costs nodes squared and the Poisson link costs links. "auto" goes by size.
        Counts and signs build on the Poisson link.
    relevance
        Whether a node may be noise, linking at ``noise_rate`` whatever its clusters.
    alpha
        The mean number of clusters a node belongs to, a priori.
    max_clusters
        A limit on the clusters of each side. By default there is none.
    degree_effects, effect_scale, effect_tail
        Whether each node has its own tendency to link; their spread; and, as a number, the degrees
        of freedom of their t distribution.
    use_similarity, sharpen, sharpness
        Whether to use the network's similarities; whether to raise them to a power; and that power.
    concentration
        A number; above 1 it favours more and smaller clusters.
    relevance_rate, noise_rate, intercept
        The share of relevant nodes, phi, and the intercept.
    interactions : {"auto", "sparse", "full", "diagonal"}
        The prior of W. "sparse" is nonnegative and mostly zero. "full" uses every entry, with
        either sign under the logistic link. "diagonal" needs the Poisson link. "auto" is sparse,
        unless a setting of the other two is given.
    strength_mean, strength_scale, interaction_share, cohesion_share
        For a sparse W: the mean and spread of the logarithm of an entry in use, and the share of
        entries in use between two clusters and within one.
    weight_scale, log_weight_mean, assortative, within_mean, within_scale
        For a full or diagonal W: the spread of its entries; under the Poisson link, the mean of
        their logarithms; and whether the diagonal has a mean and a spread of its own.
    coefficient
        The coefficient of each of the network's pair covariates.
    dispersion
        For counts: the logarithm of a count's variance over its mean, given its rate.
    reciprocity
        In a directed network, the log odds ratio between a pair's two links, or between their
        signs. True learns it and False leaves it out. By default only signs have it.
    sign_intercept, sign_effect_scale, sign_mutual
        For the log-odds that a link is positive: the intercept; the spread of the nodes' effects;
        and what they gain if the link is returned, and lose if it is not.
    sign_noise_rate
        The share of positive links among those of noise nodes.
    sign_within_mean, sign_within_scale, sign_weight_scale
        The mean and the spread of what a shared cluster adds to those log-odds; in a bipartite
        network, the spread of what a row cluster and a column cluster add.
    """

    @classmethod
    def paper(
        cls,
        alpha: Prior | None = None,
        weight_scale: Prior | None = None,
        *,
        noise_prior: tuple[float, float] = (1.0, 1.0),
        relevance_prior: tuple[float, float] = (1.0, 1.0),
        max_clusters: int | None = None,
    ) -> ROCS:
        """The model of Whang, Rai and Dhillon's slides: no intercept, effects or sharpness.

        ``noise_prior`` and ``relevance_prior`` are the parameters of the Beta priors on phi and
        on each node's own rho_n. The latter is integrated out, which leaves its mean.
        """
        if not all(value > 0 for value in (*noise_prior, *relevance_prior)):
            raise ValueError("The parameters of noise_prior and relevance_prior must be positive.")
        return cls(
            link="logistic",
            alpha=alpha,
            max_clusters=max_clusters,
            degree_effects=False,
            assortative=False,
            sharpen=False,
            relevance_rate=relevance_prior[0] / sum(relevance_prior),
            noise_rate=dist.Beta(*map(float, noise_prior)),
            intercept=0.0,
            weight_scale=weight_scale,
        )

    def fit(
        self,
        network: Any,
        num_chains: int | None = None,
        num_warmup: int | None = None,
        num_samples: int | None = None,
        thinning: int | None = None,
        seed: int = 0,
        progress: bool = True,
        *,
        target_rhat: float | None = None,
        max_seconds: float | None = None,
        checkpoint: str | PathLike[str] | None = None,
        executor: Executor | None = None,
    ) -> Fit:
        """Sample the posterior with several chains from different starts.

        Parameters
        ----------
        network
            A `Network`, or a NetworkX graph or a matrix.
        num_chains, num_warmup, num_samples, thinning
            Each chain makes ``num_warmup`` sweeps, then keeps ``num_samples`` draws that are
            ``thinning`` sweeps apart. By default chains and sweeps are added until the answers are
            stable or a fixed amount of work is spent. Giving any of the last three ends that.
        seed
            The same seed gives the same draws on the same machine.
        progress
            Whether to show a progress bar.
        target_rhat
            Go on sampling until every R-hat is at most this.
        max_seconds
            Stop after about this long.
        checkpoint
            A file that is rewritten as the fit goes on. The same call resumes from it.
        executor
            A `concurrent.futures.Executor` on which the chains run, with the same draws.

        Returns
        -------
        Fit
            After Ctrl-C it holds what had been drawn, and its ``interrupted`` is true.
        """
        arguments = num_chains, num_warmup, num_samples, thinning
        given = {k: x for k, x in zip(Schedule._fields, arguments, strict=True) if x is not None}
        for name, value in (given | {"seed": seed}).items():
            check_count(name, value, 0 if name in ("num_warmup", "seed") else 1)
        controls = driver.Controls(progress, max_seconds, checkpoint, executor)
        network = as_network(network)
        plan = plan_for(self, network, **given)
        record = self._record(plan.target.design, seed, plan.schedule, target_rhat)
        if self.is_sparse and target_rhat is None and given.keys() <= {"num_chains"}:
            record = record._replace(budget=plan.budget, adds_chains=plan.adds_chains and not given)
        return driver.sample(network, plan, record, controls)

    def extend(
        self,
        fit: Fit,
        num_samples: int | None = None,
        progress: bool = True,
        *,
        target_rhat: float | None = None,
        max_seconds: float | None = None,
        checkpoint: str | PathLike[str] | None = None,
        executor: Executor | None = None,
    ) -> Fit:
        """Return a longer fit: this model's ``fit``, with its chains run on as if unbroken.

        ``num_samples`` counts the draws to add to each chain. By default a fit that stopped early
        is completed, and any other is doubled. The other arguments are those of `ROCS.fit`.
        """
        if num_samples is not None:
            check_count("num_samples", num_samples, 1)
        controls = driver.Controls(progress, max_seconds, checkpoint, executor)
        plan, old = plan_for(self, fit.network), fit.record
        run = to_run(fit, plan.starter.has_lists)
        if differences := model_differences(fit, plan.target.design, repr(self)):
            raise ValueError(
                f"This fit was made by {old.model}, and {self!r} cannot extend it: its "
                f"{'; its '.join(differences)}."
            )
        if num_samples is None:
            num_samples = max(old.planned["num_samples"] - run.num_samples, 0) or run.num_samples
        total = run.num_samples + num_samples
        schedule = Schedule(len(run.states), run.num_warmup, total, run.thinning)
        record = self._record(plan.target.design, old.seed, schedule, target_rhat)
        return driver.sample(fit.network, plan, record, controls, run)

    def numpyro_model(
        self, network: Any, observed: bool = True, *, num_slots: int | None = None
    ) -> Callable[[], None]:
        """This model of ``network`` as a NumPyro model that takes no arguments.

        Parameters
        ----------
        observed
            Whether the site ``links`` holds the network. Otherwise the model draws one, of which
            only the known pairs count: those above the diagonal, if it is undirected.
        num_slots
            The columns of the memberships, since shapes cannot grow under NumPyro. Without
            ``max_clusters`` it is an error to fill them all, and the default makes that rare.
        """
        return numpyro_parts.model_of(self, network, observed, num_slots)

    def numpyro_kernel(self, network: Any, *, num_slots: int | None = None) -> SweepKernel:
        """The sweep of `fit` as a kernel for `numpyro.infer.MCMC`, run with only a random key.

        It draws the latent sites of `numpyro_model`, which explains ``num_slots``.
        """
        return numpyro_parts.kernel_of(self, network, num_slots)

    def _record(
        self, design: Design, seed: int, schedule: Schedule, target_rhat: float | None
    ) -> Record:
        driver.check_limit("target_rhat", target_rhat, 1)
        if target_rhat is not None and schedule.num_chains < 2:
            raise ValueError("target_rhat needs at least two chains to compare.")
        planned = {name: int(value) for name, value in schedule._asdict().items()}
        return Record(
            model=repr(self),
            learned=design.all_learned,
            max_clusters=None if design.max_clusters is None else int(design.max_clusters),
            seed=int(seed),
            planned=planned,
            num_warmup=planned["num_warmup"],
            thinning=planned["thinning"],
            sweeps=0,
            target_rhat=None if target_rhat is None else float(target_rhat),
            priors=design.description(),
        )


def LFRM(
    alpha: Prior | None = None,
    weight_scale: Prior | None = None,
    *,
    max_clusters: int | None = None,
) -> ROCS:
    """Miller et al.'s latent feature relational model: no relevance and no similarity."""
    paper = ROCS.paper(alpha, weight_scale, max_clusters=max_clusters)
    return replace(
        paper, relevance=False, use_similarity=False, relevance_rate=None, noise_rate=None
    )
