"""Matrices as grids of bounded size, for the pictures and the report alike."""

from typing import NamedTuple

import numpy as np

from rocs_ppl.data.network import Network
from rocs_ppl.plots.arrangement import Arrangement
from rocs_ppl.plots.palette import INK, RED, SHADE, UNKNOWN

MOST_CELLS = 360
_FAINTEST = 0.12


class Raster(NamedTuple):
    """A grid in which each cell stands for ``steps`` rows and columns of a matrix."""

    values: np.ndarray
    steps: tuple[int, int]

    @property
    def span(self) -> tuple[int, int]:
        """The rows and columns covered, which the last cells round up."""
        return self.values.shape[0] * self.steps[0], self.values.shape[1] * self.steps[1]


def adjacency_raster(network: Network, rows: Arrangement, columns: Arrangement) -> Raster:
    """RGB pixels of the ordered adjacency matrix, on a shaded ground where a node is noise.

    A pixel's ink grows with the logarithm of its links or counts, and reddens if they are negative.
    """
    places = rows.places, columns.places

    def count(pairs: np.ndarray, weights: np.ndarray) -> Raster:
        if network.kind == "undirected":
            pairs, weights = np.concatenate([pairs, pairs[:, ::-1]]), np.tile(weights, 2)
        return _totals(places[0][pairs[:, 0]], places[1][pairs[:, 1]], network.shape, weights)

    values = np.ones(network.num_edges) if network.values is None else network.values
    links, steps = count(network.links, abs(values))
    unknown = count(network.unknown, np.ones(len(network.unknown))).values
    pixels = np.ones((*links.shape, 3))
    pixels[-(-rows.noise_start // steps[0]) :] = _rgb(SHADE)
    pixels[:, -(-columns.noise_start // steps[1]) :] = _rgb(SHADE)
    pixels = _blend(pixels, _rgb(UNKNOWN), 0.45 * unknown / np.prod(steps))
    ink = (links > 0).astype(float)
    if links.max() > 1:
        fullest = max(np.quantile(links[links > 0], 0.995), 2)
        faintest = max(_FAINTEST, 1 / fullest)
        ink *= faintest + (1 - faintest) * np.log(links.clip(1, fullest)) / np.log(fullest)
    negative = count(network.links, values < 0).values / links.clip(min=1)
    return Raster(_blend(pixels, _blend(_rgb(INK), _rgb(RED), negative), ink), steps)


def membership_raster(side: Arrangement) -> Raster:
    """Ordered clusters by ordered nodes: a cell has its nodes' mean, summed over its clusters."""
    entries, shape = side.memberships.tocoo(), side.memberships.shape[::-1]
    clusters = np.argsort(side.cluster_order)[entries.col]
    totals, steps = _totals(clusters, side.places[entries.row], shape, entries.data)
    return Raster((totals / np.bincount(np.arange(shape[1]) // steps[1])).clip(max=1), steps)


def tinted(values: np.ndarray, colour: str) -> np.ndarray:
    """RGB pixels from white at 0 to a colour at 1."""
    return _blend(np.ones((*values.shape, 3)), _rgb(colour), values)


def _totals(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int], weights: np.ndarray | None = None
) -> Raster:
    steps = -(-max(shape[0], 1) // MOST_CELLS), -(-shape[1] // MOST_CELLS)
    height, width = (-(-size // step) for size, step in zip(shape, steps, strict=True))
    cells = rows // steps[0] * width + columns // steps[1]
    return Raster(np.bincount(cells, weights, height * width).reshape(height, width), steps)


def _blend(pixels: np.ndarray, colours: np.ndarray, opacity: np.ndarray) -> np.ndarray:
    return (pixels + opacity[..., None] * (colours - pixels)).clip(0, 1)


def _rgb(colour: str) -> np.ndarray:
    return np.array(list(bytes.fromhex(colour[1:]))) / 255
