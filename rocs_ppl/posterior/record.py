"""How a fit was made."""

from typing import Literal, NamedTuple

Ending = Literal["finished", "interrupted", "out of time", "target missed", "running"]

_USABLE = {"num_warmup": 30, "num_samples": 10}


class Record(NamedTuple):
    """The model, the schedule and how the run ended, in values that JSON can hold."""

    model: str
    """The model's ``repr``."""
    learned: list[str]
    """The names of the scalars that are not fixed."""
    max_clusters: int | None
    seed: int
    planned: dict[str, int]
    """The ``num_chains``, ``num_warmup``, ``num_samples`` and ``thinning`` that were asked for."""
    num_warmup: int
    thinning: int
    sweeps: int
    """How many sweeps each chain has made, warm-up included."""
    ending: Ending = "finished"
    """A checkpoint of a run that has not ended says "running"."""
    target_rhat: float | None = None
    priors: dict[str, str] | None = None
    """`Design.description`. A fit of format 1 has none."""
    budget: int = 0
    """Up to this many sweeps over all chains, the run went on until its answers were stable."""
    adds_chains: bool = False
    """Whether it could do so with more chains, and not only with longer ones."""
    stage: list[int] | None = None
    """The chains, and the multiple of the planned sampling, that it last worked towards."""
    stuck_chains: list[int] | None = None
    """Those that results leave out. It is kept here so that a saved fit's results never change."""

    @property
    def ran_too_short(self) -> bool:
        """Whether a time limit left too little of the plan for results to mean anything."""
        made = {"num_warmup": self.num_warmup, "num_samples": self.num_samples}
        is_short = any(made[k] < min(self.planned[k], least) for k, least in _USABLE.items())
        return is_short and self.ending == "out of time"

    @property
    def num_samples(self) -> int:
        """The posterior draws in each chain. With none, a fit holds the chains' last states."""
        return max(0, self.sweeps - self.num_warmup) // self.thinning
