"""When a run has done enough, and what it does next if not.

Every decision follows from the draws, so a seed fixes them all.
"""

from collections.abc import Callable
from typing import NamedTuple

from rocs_ppl.posterior.fit import Fit
from rocs_ppl.posterior.record import Record
from rocs_ppl.posterior.summary import LEAST_DRAWS, MIXING_RHAT

MOST_EFFORT = 32
"""With a target and no time limit, sampling ends at this many times the planned sweeps."""

MOST_CHAINS = 64
CHAINS_AT_ONCE = 4
"""Chains are added in groups of this many, so that Ctrl-C loses little."""


class Stage(NamedTuple):
    """What a run is working towards."""

    num_chains: int
    effort: int
    """The sweeps after the planned warm-up, as a multiple of those that were planned."""

    @property
    def settling(self) -> int:
        """The effort that goes on more warm-up: a chain that needs long is slow to settle, too."""
        return (self.effort - 1) // 3

    def longer(self) -> Stage:
        """Efforts go 1, 2, 3, 4, 6, 8, 12, 16, ..."""
        return self._replace(effort=self.effort + max(1, 1 << self.effort.bit_length() >> 2))


def reaches_target(fit: Fit) -> bool:
    r_hat, target = fit.diagnostics()["r_hat"].max(), fit.record.target_rhat
    return r_hat <= target and fit.record.num_samples >= LEAST_DRAWS


def towards_stability(stage: Stage, record: Record, so_far: Callable[[], Fit]) -> Stage | None:
    """Longer chains while they mix, and otherwise more, until they agree or the budget is spent."""
    planned = record.planned

    def length(effort: int) -> int:
        return planned["num_warmup"] + effort * planned["num_samples"] * planned["thinning"]

    efforts = stage.longer().longer(), stage.longer()
    longer = [x for x in efforts if x.num_chains * length(x.effort) <= record.budget]
    count = min(MOST_CHAINS, record.budget // length(stage.effort)) // 2 * 2
    if count > 2.5 * stage.num_chains:  # a smaller last step would not repay its check
        count = 2 * stage.num_chains
    wider = [stage._replace(num_chains=count)] * (record.adds_chains and count > stage.num_chains)
    if not (longer or wider) or (fit := so_far()).converged:
        return None
    if longer and fit.diagnostics()["r_hat"].max() <= MIXING_RHAT:
        return longer[0]
    return None if fit.is_stable else [*wider, *longer][0]
