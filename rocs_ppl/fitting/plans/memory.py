"""What a fit will need, estimated before any of it is taken. The figures are from peak use."""

from rocs_ppl.data.limits import available_memory
from rocs_ppl.data.network import Network
from rocs_ppl.gibbs.draws import slot_type

_BYTES_PER_WEIGHT, _BYTES_PER_CELL = 400, 32
_LEAST_WIDTH = 16
_GIB = 1 << 30


def num_nodes(network: Network) -> int:
    return sum(network.shape) if network.kind == "bipartite" else network.shape[0]


def draw_bytes(size: int, capacity: int, width: int, diagonal: bool) -> int:
    """A kept draw: the nodes' lists of slots, effects and relevance, and W."""
    lists = width * slot_type(capacity).itemsize
    return size * (lists + 9) + 4 * capacity ** (1 if diagonal else 2)


def check_chains(
    network: Network,
    capacity: int,
    diagonal: bool,
    num_chains: int,
    num_samples: int,
    width: int = _LEAST_WIDTH,
    smoothed: bool = False,
) -> None:
    """Refuse chains whose states, or whose draws, have no room."""
    size = num_nodes(network)
    tables = 0 if diagonal and not smoothed else _BYTES_PER_CELL * capacity
    states = size * (4 * (3 * num_chains + 4) * width + tables)
    check(
        states + _BYTES_PER_WEIGHT * capacity ** (1 if diagonal else 2),
        f"Running {num_chains:,} chains with {capacity:,} slots for {size:,} nodes",
        "Lower max_clusters or num_chains"
        + ("." if diagonal else ", or use link='poisson' with interactions='diagonal'."),
    )
    check(
        states + 2 * num_chains * num_samples * draw_bytes(size, capacity, width, diagonal),
        f"Keeping {num_chains * num_samples:,} draws of {size:,} nodes by {capacity:,} slots",
        "Lower num_samples; a larger thinning keeps the chains as long.",
    )


def check(needed: int, subject: str, remedy: str) -> None:
    total = available_memory()
    if needed > total:
        raise ValueError(
            f"{subject} needs about {needed / _GIB:,.1f} GiB of memory, and this process has "
            f"{total / _GIB:,.1f} GiB left. {remedy}"
        )
