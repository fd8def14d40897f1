"""The front door for someone who wants the best list of missing links."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rocs_ppl.arguments import check_count, check_fraction
from rocs_ppl.data.network import Network, as_network
from rocs_ppl.fitting.rocs import ROCS
from rocs_ppl.posterior.fit import Fit
from rocs_ppl.prediction.blend import Blend, learn_weight
from rocs_ppl.prediction.fitted import FittedPredictor
from rocs_ppl.progress import progress_bar
from rocs_ppl.stacking.chances import Chances
from rocs_ppl.stacking.stack import Stack

_LEAST_CHAINS, _MOST_CHAINS, _TRIAL_CHAINS = 4, 6, 2
_MOST_LINKS_FOR_MORE_CHAINS = 10_000


@dataclass(frozen=True)
class LinkPredictor:
    """Ranks missing links by paths, similarities, covariates and ROCS together.

    It learns their weights on links that it hides from the network it is given. It is a predictor
    and not a posterior: it has no model of how the network arose, and gives no intervals.

    Parameters
    ----------
    undiscovered
        The share of all true links that the network shows as absent. It sets the level of the
        probabilities, and leaves the order of absent pairs as it is.
    rocs
        Whether ROCS takes part, or your own `ROCS` model. Without it a fit takes seconds.
    """

    undiscovered: float = 0.1
    rocs: bool | ROCS = True

    def __post_init__(self) -> None:
        check_fraction("undiscovered", self.undiscovered)
        if not isinstance(self.rocs, bool | ROCS):
            raise TypeError(f"rocs must be True, False or a model such as ROCS(): {self.rocs!r}.")

    def fit(self, network: Any, seed: int = 0, progress: bool = True) -> FittedPredictor:
        """Learn from a `Network`, a NetworkX graph or a matrix. A seed fixes the result."""
        check_count("seed", seed, 0)
        stack = Stack(network := as_network(network), int(seed))
        Chances.check(stack.graph, self.undiscovered)
        rehearsals = stack.rehearsals(for_new=False)
        fold, trial = next(rehearsals)
        bar = progress_bar(progress, rehearsals, desc="Hiding links", unit=" folds")
        parts = [trial, *(examples for _, examples in bar)]
        stack.learners[False] = stack.learn(parts)
        if stack.graph.is_new(0).any() or stack.graph.is_new(-1).any():
            stack.learner(for_new=True)
        blend = Blend(stack)
        if self.rocs:
            # Neither side of the blend may have learned from the links that weigh it.
            keys = stack.graph.keys(*trial[:2])[trial.labels]
            rest = [x.where(~np.isin(stack.graph.keys(*x[:2]), keys)) for x in parts[1:]]
            inner = self._sample(fold.graph.network, _TRIAL_CHAINS, seed, progress)
            weight = learn_weight(fold.graph, inner, stack.learn(rest), trial)
            del inner, fold
            is_small = network.num_edges <= _MOST_LINKS_FOR_MORE_CHAINS
            num_chains = _MOST_CHAINS if is_small else _LEAST_CHAINS
            blend = Blend(stack, self._sample(network, num_chains, seed, progress), weight)
        return FittedPredictor(blend, Chances.of(stack, blend.log_odds, self.undiscovered))

    def _sample(self, network: Network, num_chains: int, seed: int, progress: bool) -> Fit:
        """Short chains: a mean probability settles long before the clusters do."""
        model = self.rocs if isinstance(self.rocs, ROCS) else ROCS()
        warmup = int(np.clip(12_000 / np.sqrt(network.num_edges), 20, 120))
        draws = min(20, warmup // 2)
        fit = model.fit(network, num_chains, warmup, draws, warmup // draws, seed, progress)
        if fit.interrupted:
            raise KeyboardInterrupt
        return fit
