"""What each engine's planner gives."""

from typing import NamedTuple

from rocs_ppl.gibbs.start.state import Starter
from rocs_ppl.gibbs.target import Target


class Schedule(NamedTuple):
    num_chains: int
    num_warmup: int
    num_samples: int
    thinning: int


class Plan(NamedTuple):
    target: Target
    starter: Starter
    schedule: Schedule
    """What runs first."""
    budget: int
    """The most sweeps over all chains, should that not give stable answers."""
    adds_chains: bool = True
    """Whether they may go on more chains, and not only on longer ones."""
