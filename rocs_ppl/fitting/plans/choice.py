"""The family and the engine for a network."""

from rocs_ppl.blockmodel.families import FAMILIES, LOGISTIC, POISSON
from rocs_ppl.blockmodel.families.family import Family
from rocs_ppl.blockmodel.settings import Settings
from rocs_ppl.data.network import Network
from rocs_ppl.fitting.plans import dense, memory, sparse
from rocs_ppl.fitting.plans.plan import Plan

MOST_DENSE_CELLS = 600**2
"""``link="auto"`` is logistic up to this many rows times columns, and Poisson beyond."""


def choose_family(settings: Settings, network: Network) -> Family:
    if settings.asks_for_reciprocity and network.kind != "directed":
        raise ValueError(f"Reciprocity needs a directed network, and this one is {network.kind}.")
    if network.outcome != "binary" and settings.family in (None, POISSON):
        return next(family for family in FAMILIES.values() if family.outcome == network.outcome)
    if settings.family is not None and settings.family.outcome != network.outcome:
        raise ValueError(
            f"link={settings.link!r} is for outcome={settings.family.outcome!r}, and this network "
            f"has outcome={network.outcome!r}. Leave the link out."
        )
    # The dense engine holds a side's similarity whole, however short the other side is.
    sides = [side for side in network.similarities if settings.use_similarity and side is not None]
    cells = max([network.shape[0] * network.shape[1]] + [side.shape[0] ** 2 / 2 for side in sides])
    needs_pairs = network.covariates is not None or settings.asks_for_reciprocity
    return settings.family or (LOGISTIC if needs_pairs or cells <= MOST_DENSE_CELLS else POISSON)


def plan_for(settings: Settings, network: Network, **schedule: int) -> Plan:
    """With the given parts of the ``schedule`` as they are."""
    # What no plan could hold is refused at once, since making one takes a while.
    counts = schedule.get("num_chains", 1), schedule.get("num_samples", 1)
    may_be_diagonal = settings.interactions in ("auto", "diagonal")
    memory.check_chains(network, settings.max_clusters or 16, may_be_diagonal, *counts)
    family = choose_family(settings, network)
    similarities = [side if settings.use_similarity else None for side in network.similarities]
    plan = (sparse if family.adds_rates else dense).plan(settings, network, family, similarities)
    return plan._replace(schedule=plan.schedule._replace(**schedule))
