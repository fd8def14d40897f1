"""Kept draws, held compactly on the host."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from rocs_ppl.blockmodel.parameters import Parameters


class Draw(NamedTuple):
    """One draw of NumPy arrays. Memberships are bits, eight slots to a byte."""

    packed: Parameters
    log_lik: float
    counts: Mapping[str, np.ndarray] = {}
    """By kind of proposal, how many the draw's sweep accepted and how many it made."""

    @classmethod
    def of(cls, params: Parameters, log_lik: Any, counts: Any = ()) -> Draw:
        """Keep what results are made from, which leaves out the arrival times."""
        packed = pack(params)
        sides = tuple(side._replace(arrival=None) for side in packed.sides)
        counts = {name: np.asarray(tally) for name, tally in dict(counts).items()}
        return cls(packed._replace(sides=sides), float(log_lik), counts)

    def unpacked(self) -> Parameters:
        """The draw as floats."""
        return unpack(self.packed)


Chains = Sequence[Sequence[Draw]]
"""Draws by chain, equally many in each. Their numbers of slots may differ."""


def pack(params: Parameters) -> Parameters:
    """Bring parameters to the host, with memberships as bits and relevance as booleans."""
    host = jax.tree.map(np.asarray, params)
    sides = tuple(
        side._replace(
            memberships=np.packbits(side.memberships.astype(bool, copy=False), axis=-1),
            relevant=side.relevant > 0,
        )
        for side in host.sides
    )
    return host._replace(sides=sides)


def unpack(packed: Parameters, xp: Any = np, as_bool: bool = False) -> Parameters:
    """Invert `pack`. Inside compiled code ``xp`` is `jax.numpy`."""
    count, real = len(packed.weights), packed.weights.dtype
    kind = bool if as_bool else real
    sides = tuple(
        side._replace(
            memberships=xp.unpackbits(side.memberships, axis=-1, count=count).astype(kind),
            relevant=side.relevant.astype(real),
        )
        for side in packed.sides
    )
    return packed._replace(sides=sides)
