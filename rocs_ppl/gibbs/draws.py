"""Kept draws, held compactly on the host."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from rocs_ppl.blockmodel.parameters import Parameters, Side
from rocs_ppl.gibbs import slot_lists


class Draw(NamedTuple):
    """One draw of NumPy arrays. Memberships are `slot_lists`."""

    packed: Parameters
    log_lik: float
    counts: Mapping[str, np.ndarray] = {}
    """By kind of proposal, how many the draw's sweep accepted and how many it made."""

    @classmethod
    def of(cls, params: Parameters, log_lik: Any, counts: Any = ()) -> Draw:
        """Keep what results are made from, which leaves out the arrival times."""
        packed, kind = pack(params), slot_type(len(params.weights))
        sides: Any = tuple(
            Side(x[:, : max(1, np.sum(x.max(0) != slot_lists.NONE))].astype(kind), relevant)
            for x, relevant, _ in packed.sides
        )
        counts = {name: np.asarray(tally) for name, tally in dict(counts).items()}
        return cls(packed._replace(sides=sides), float(log_lik), counts)

    def unpacked(self) -> Parameters:
        """The draw as floats."""
        return unpack(self.packed)


Chains = Sequence[Sequence[Draw]]
"""Draws by chain, equally many in each. Their numbers of slots may differ."""


def slot_type(capacity: int) -> np.dtype:
    return np.min_scalar_type(-capacity)


def pack(params: Parameters) -> Parameters:
    """Bring parameters to the host, with memberships as lists and relevance as booleans."""
    host = jax.tree.map(np.asarray, params)
    sides = tuple(
        Side(
            x if slot_lists.are_lists(x) else slot_lists.from_table(x),
            relevant > 0,
            arrival,
        )
        for x, relevant, arrival in host.sides
    )
    return host._replace(sides=sides)


def unpack(packed: Parameters, as_lists: bool = False) -> Parameters:
    """Invert `pack`, on the host. The sides' lists then have one width."""
    sides: Any = packed.sides
    real, width = packed.weights.dtype, max(side.memberships.shape[1] for side in sides)

    def memberships(lists: np.ndarray) -> Any:
        if as_lists:
            return slot_lists.padded(lists.astype(np.int32), width)
        return slot_lists.to_sparse(lists, len(packed.weights)).toarray().astype(real)

    return packed._replace(
        sides=tuple(Side(memberships(x), y.astype(real), arrival) for x, y, arrival in sides)
    )
