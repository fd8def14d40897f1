"""From a run of chains to a fit and back, so that sampling can go on; and a file that does so."""

import os
import re
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from scipy import sparse

from rocs_ppl.blockmodel.design import Design
from rocs_ppl.data.network import Network
from rocs_ppl.fitting.plans.plan import Plan
from rocs_ppl.gibbs.draws import Draw, pack, unpack
from rocs_ppl.gibbs.runner import Run
from rocs_ppl.posterior.fit import Fit, load
from rocs_ppl.posterior.modes import stuck_chains
from rocs_ppl.posterior.record import Record
from rocs_ppl.posterior.samples import Samples

_LEAST_SECONDS_APART = 5.0
_MOST_SHARE_OF_TIME = 0.05


class Checkpoint:
    """A file that is rewritten as a fit goes on. Without a path it does nothing."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self.path, self.due = path, np.inf

    def resume(self, network: Network, plan: Plan, record: Record) -> tuple[Run, Record] | None:
        """The run in the file, which must be of the fit that these arguments describe."""
        if self.path is None or not Path(self.path).exists():
            return None
        saved = load(self.path)
        theirs, ours = (
            {"seed": each.seed, "budget of sweeps": each.budget} | each.planned
            for each in (saved.record, record)
        )
        differences = model_differences(saved, plan.target.design, record.model)
        differences = differences or _differences(theirs, ours)
        if not _same_network(saved.network, network):
            differences.insert(0, "network is different")
        if differences:
            raise ValueError(
                f"The checkpoint {self.path} belongs to another fit: its "
                f"{'; its '.join(differences)}. Name another file, or delete this one."
            )
        return to_run(saved, plan.starter.has_lists), record._replace(stage=saved.record.stage)

    def begin(self, so_far: Callable[[], Fit]) -> None:
        """Write once, so that a file that cannot be written is found before the work."""
        if self.path is not None:
            self._write(so_far())

    def save_if_due(self, so_far: Callable[[], Fit]) -> None:
        if time.monotonic() > self.due:
            self.save(so_far())

    def save(self, fit: Fit) -> None:
        """A failure only warns: the draws are worth more than the file."""
        try:
            if self.path is not None:
                self._write(fit)
        except OSError as error:
            warnings.warn(f"Could not update the checkpoint {self.path}: {error}", stacklevel=2)

    def _write(self, fit: Fit) -> None:
        assert self.path is not None
        began = time.monotonic()
        try:
            fit.save(self.path)
        finally:
            pause = (time.monotonic() - began) / _MOST_SHARE_OF_TIME
            self.due = time.monotonic() + max(_LEAST_SECONDS_APART, pause)


def to_fit(run: Run, network: Network, link: str, record: Record) -> Fit:
    """A run as it stands. Before its first draw, each chain's state stands in for one."""
    chains = run.draws if run.num_samples else [[Draw.of(s.params, np.nan)] for s in run.states]
    states = [jax.device_get(state._replace(params=pack(state.params))) for state in run.states]
    samples = Samples.of(link, chains)
    record = record._replace(
        num_warmup=int(run.num_warmup),
        thinning=int(run.thinning),
        sweeps=run.sweeps,
        stuck_chains=stuck_chains(samples.log_lik, network),
    )
    return Fit(network, samples, record, states)


def to_run(fit: Fit, as_lists: bool = False) -> Run:
    """Invert `to_fit`."""
    record = fit.record
    states = [state._replace(params=unpack(state.params, as_lists)) for state in fit.states]
    draws = fit.samples.chains() if record.num_samples else [[] for _ in states]
    return Run(record.seed, record.num_warmup, record.thinning, states, draws)


def model_differences(fit: Fit, design: Design, model: str) -> list[str]:
    """How the posterior that a fit sampled differs from that of a design, and the model's repr."""
    if fit.record.priors is not None:
        return _differences(fit.record.priors, design.description())
    # Format 1 knows only the repr. Its defaults are today's for a W that is not sparse.
    held, ours = fit.samples.packed, "diagonal" if design.diagonal else "full"
    theirs = "diagonal" if held.weights.ndim == 3 else "full"
    if "log_weight_mean" in held.hyper and any(
        side.sharpness in held.hyper for side in design.sides
    ):
        return ["prior is the first release's, which scaled a similarity in another way"]
    if design.is_sparse or ours != theirs:
        return [f"priors are the first release's, which interactions={theirs!r} selects"]
    plain = (
        re.sub(r"interactions='\w+'(, )?", "", x).replace(", )", ")")
        for x in (fit.record.model, model)
    )
    both = zip(plain, (fit.link, design.family.name), strict=True)
    return _differences(*({"model": text, "link": link} for text, link in both))


def _differences(theirs: dict[str, Any], ours: dict[str, Any]) -> list[str]:
    pairs = {name: (theirs.get(name, "absent"), ours.get(name, "absent")) for name in theirs | ours}
    return [f"{name} is {its}, not {own}" for name, (its, own) in pairs.items() if its != own]


def _same_network(first: Network, second: Network) -> bool:
    return (
        first.kind == second.kind
        and first.rows.to_json() == second.rows.to_json()
        and first.columns.to_json() == second.columns.to_json()
        and np.array_equal(first.links, second.links)
        and np.array_equal(first.unknown, second.unknown)
        and first.outcome == second.outcome
        and _same_matrix(first.values, second.values)
        and _same_matrix(first.covariate_values, second.covariate_values)
        and all(map(_same_matrix, first.similarities, second.similarities, strict=False))
    )


def _same_matrix(first: Any, second: Any) -> bool:
    if sparse.issparse(first) and sparse.issparse(second):
        return not (first != second).nnz
    return type(first) is type(second) and np.array_equal(first, second)
