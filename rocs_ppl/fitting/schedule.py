"""How many chains and sweeps a fit gets. They follow from the network and not from the clock."""

from typing import NamedTuple

import numpy as np

from rocs_ppl.blockmodel.settings import Settings
from rocs_ppl.data.network import Network
from rocs_ppl.fitting import memory
from rocs_ppl.fitting.layout import Layout, num_nodes

MOST_CHAINS = 64

# In the dense engine: sweeps times pairs times slots over all chains, about ten seconds of one core.
_DENSE_WORK = 6.8e10
_MOST_DENSE_SWEEPS = 64_000
# With a sparse W, compiling, starts and comparing the chains take a share of that.
_SPARSE_W_COST = 1.3
# In the sparse engine: sweeps times links over all chains, and the memory for kept draws.
_SPARSE_WORK = 5e7
_DRAWS_BYTES = 600_000_000


class Schedule(NamedTuple):
    num_chains: int
    num_warmup: int
    num_samples: int
    thinning: int

    @property
    def sweeps(self) -> int:
        """Over all chains."""
        return self.num_chains * (self.num_warmup + self.num_samples * self.thinning)


def check_memory(settings: Settings, network: Network, given: dict[str, int]) -> None:
    """Refuse at once what no layout could hold, since finding one takes a while."""
    counts = given.get("num_chains", 1), given.get("num_samples", 1)
    diagonal = settings.interactions in ("auto", "diagonal")
    memory.check_chains(num_nodes(network), settings.max_clusters or 16, diagonal, *counts)


def plan(layout: Layout, network: Network, given: dict[str, int]) -> tuple[Schedule, int]:
    """The first schedule, with the ``given`` parts as they are, and the most sweeps in all."""
    design, capacity = layout.target.design, layout.starter.capacity
    schedule, budget = (_sparse if design.family.adds_rates else _dense)(layout, network)
    schedule = schedule._replace(**given)
    memory.check_chains(
        num_nodes(network), capacity, design.diagonal, schedule.num_chains, schedule.num_samples
    )
    return schedule, budget if design.is_sparse else 0


def _dense(layout: Layout, network: Network) -> tuple[Schedule, int]:
    rows, columns = network.shape
    partners = rows * columns * (1 if network.kind == "undirected" else 2)
    voters = sum(len(side) ** 2 for side in layout.target.engine.similarities if side is not None)
    work = (partners + voters + 250 * num_nodes(network)) * (layout.starter.capacity + 16)
    is_sparse = layout.target.design.is_sparse
    work *= _SPARSE_W_COST if is_sparse else 1
    budget = int(np.clip(_DENSE_WORK / work, 2400, _MOST_DENSE_SWEEPS))
    if is_sparse:
        # A small network's chains can cross between modes, and a large one's only add up.
        length = max(budget**2 // 1_000_000, 300)
        num_warmup, num_samples = min(length // 2, 400), 25 if length < 1000 else 50
    else:  # these chains start far from a mode, and need their length
        length = budget // 4
        num_warmup, num_samples = (
            min(length // 2, 400 + length // 10),
            250 if length < 5000 else 500,
        )
    thinning = max(1, round((length - num_warmup) / num_samples))
    return Schedule(4, num_warmup, num_samples, thinning), budget


def _sparse(layout: Layout, network: Network) -> tuple[Schedule, int]:
    # Chains keep to the mode they start near, so more chains predict better than longer ones.
    work = network.num_edges + len(network.unknown) / 4 + 1
    num_chains = int(2 * np.clip(round(2000 / np.sqrt(work)), 2, 4))
    num_warmup = int(np.clip(30_000 / np.sqrt(work), 40, 300))
    design, capacity = layout.target.design, layout.starter.capacity
    draw = memory.draw_bytes(num_nodes(network), capacity, design.diagonal)
    num_samples = int(np.clip(_DRAWS_BYTES / (num_chains * draw), 4, min(50, num_warmup // 2)))
    schedule = Schedule(num_chains, num_warmup, num_samples, round(num_warmup / num_samples))
    return schedule, int(_SPARSE_WORK / (work + 2 * num_nodes(network) + 2000))
