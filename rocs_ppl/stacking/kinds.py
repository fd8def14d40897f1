"""The kinds of evidence. Each measurement of a pair is of one, by which explanations add up."""

from collections.abc import Iterator

import numpy as np

SHARED = "shared neighbours"
PATHS = "paths of three steps"
SURROUNDINGS = "wider surroundings"
REVERSE = "reverse link"
SIMILARITY = "similarity"
COVARIATE = "covariate "
STANDING = ("source's own links", "target's own links")
VOTES = ("nodes like the source", "nodes like the target")

Measurements = Iterator[tuple[str, np.ndarray]]
"""A kind of evidence, and one number for each pair."""


def turned(kind: str) -> str:
    """The same evidence, of the pair with its ends exchanged."""
    return next((ends[ends[0] == kind] for ends in (STANDING, VOTES) if kind in ends), kind)


def in_general(kind: str) -> str:
    """The name of a kind, whichever end it is about."""
    return (
        "each node's own links" if kind in STANDING else "similar nodes" if kind in VOTES else kind
    )
