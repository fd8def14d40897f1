"""What a fit will need, estimated before any of it is taken."""

from rocs_ppl.blockmodel.families.family import Family
from rocs_ppl.data.limits import available_memory
from rocs_ppl.data.network import Network

# Bytes, from the peak memory of fits on two cores.
_PER_DENSE_PAIR = 100
_PER_LISTED_PAIR = 400
_PER_SIMILAR_PAIR = 150
_PER_WEIGHT = 400
_GIB = 1 << 30


def check_network(network: Network, family: Family, use_similarity: bool) -> None:
    """Refuse a network that this family's engine cannot lay out."""
    rows, columns = network.shape
    given = [side for side in network.similarities if use_similarity and side is not None]
    if not family.adds_rates:
        cells = rows * columns + sum(side.shape[0] ** 2 for side in given)
        _check(
            _PER_DENSE_PAIR * cells,
            f"The {family.name} link holds every pair of nodes, so at {rows:,} by {columns:,} it",
            "Use link='poisson', whose cost follows the links.",
        )
        return
    listed = len(network.links) + len(network.unknown)
    _check(
        _PER_LISTED_PAIR * listed,
        f"A network with {listed:,} links and unknown pairs",
        "Fit a part of it, or mark fewer pairs as unknown.",
    )
    similar = sum(side.size for side in given)  # a sparse matrix counts what it stores
    _check(
        _PER_SIMILAR_PAIR * similar,
        f"A similarity with {similar:,} entries",
        "Give each node's nearest neighbours as a sparse matrix, or give features.",
    )


def draw_bytes(num_nodes: int, capacity: int, diagonal: bool) -> int:
    """A kept draw: a bit for each membership, the nodes' effects and relevance, and W."""
    return num_nodes * (capacity // 8 + 9) + 4 * capacity ** (1 if diagonal else 2)


def check_chains(
    num_nodes: int, capacity: int, diagonal: bool, num_chains: int, num_samples: int
) -> None:
    """Refuse chains whose states, or whose draws, have no room."""
    states = (3 * num_chains + (4 if diagonal else 24)) * num_nodes * capacity
    _check(
        states + (0 if diagonal else _PER_WEIGHT * capacity**2),
        f"Running {num_chains:,} chains with {capacity:,} slots for {num_nodes:,} nodes",
        "Lower max_clusters or num_chains"
        + ("." if diagonal else ", or use link='poisson' with interactions='diagonal'."),
    )
    _check(
        states + 2 * num_chains * num_samples * draw_bytes(num_nodes, capacity, diagonal),
        f"Keeping {num_chains * num_samples:,} draws of {num_nodes:,} nodes by {capacity:,} slots",
        "Lower num_samples; a larger thinning keeps the chains as long.",
    )


def _check(needed: int, subject: str, remedy: str) -> None:
    total = available_memory()
    if needed > total:
        raise ValueError(
            f"{subject} needs about {needed / _GIB:,.1f} GiB of memory, and this process has "
            f"{total / _GIB:,.1f} GiB left. {remedy}"
        )
