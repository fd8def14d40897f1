"""A fit's structure as matrices and bars."""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, LogNorm
from matplotlib.ticker import MaxNLocator

from rocs_ppl.data.kinds import Side, end_of
from rocs_ppl.plots.arrangement import Arrangement, arrange, by_side, network_of
from rocs_ppl.plots.canvas import axes, inches, open_axes, plain
from rocs_ppl.plots.palette import BLUE, GREY, INK
from rocs_ppl.plots.rasters import Raster, adjacency_raster, membership_raster

if TYPE_CHECKING:
    from rocs_ppl.custom.summary import CustomFit
    from rocs_ppl.posterior.fit import Fit, Part

_NAMES_AN_INCH = 10
_STRIP_INCHES = 0.08
_MOST_ANNOTATED = 12


def adjacency(fit: Fit | CustomFit, ax: Axes | None = None, *, network: Any = None) -> Axes:
    """The adjacency matrix ordered by cluster, with the noise nodes last and shaded.

    Links are dark, negative ones red, and unknown pairs orange. A node in several clusters is drawn
    with the one whose members link most like it. Beyond 360 nodes a pixel covers several pairs. It
    darkens with the logarithm of their links or counts. A `CustomFit` needs its ``network``.
    """
    network = network_of(fit, network)
    sides = arrange(fit, network)
    rows, columns = sides[0], sides[-1]
    height, width = network.shape
    aspect = float(np.clip(height / width, 0.5, 1.5))
    ax = axes(ax, 5.4 / aspect**0.5, 5.4 * aspect**0.5)
    ax.set_box_aspect(aspect)
    _show(ax, adjacency_raster(network, rows, columns), (height, width))
    _mark_blocks(ax, columns, "x")
    _mark_blocks(ax, rows, "y")
    nouns = {"directed": ("sources", "targets"), "bipartite": ("rows", "columns")}
    down, across = nouns.get(network.kind, ("nodes", "nodes"))
    ax.set(xlabel=f"{width:,} {across}, by cluster", ylabel=f"{height:,} {down}, by cluster")
    return ax


def memberships(fit: Fit | CustomFit, ax: Axes | None = None, *, side: Side = "row") -> Axes:
    """Each node's probability of being in each cluster, in the order of `adjacency`.

    A column with two dark cells is a node in two clusters. Nodes are named where the names fit.
    ``side`` chooses between the rows and the columns of a bipartite network.
    """
    found = arrange(fit, getattr(fit, "network", None))[end_of(side)]
    count, size = len(found.cluster_order), len(found.nodes)
    ax = axes(ax, 8, min(1.7 + 0.17 * count, 5.5))
    if not count:
        return _no_clusters(ax)
    image = _show(ax, membership_raster(found), (count, size), cmap="Blues", vmin=0, vmax=1)
    ax.figure.colorbar(image, ax=ax, label="probability", pad=0.015, ticks=[0, 0.5, 1])
    if count <= 8 * inches(ax)[1]:
        ax.set_yticks(np.arange(count) + 0.5, found.cluster_order, fontsize=8)
        ax.set_ylabel("cluster")
    else:
        ax.set(yticks=[], ylabel=f"{count:,} clusters")
    if not _name_nodes(ax, found.nodes[found.order]):
        _mark_blocks(ax, found, "x")
    ax.set_xlabel(f"{size:,} nodes, by cluster")
    return ax


def interactions(
    fit: Fit, ax: Axes | None = None, *, max_clusters: int = 20, of: Part = "link"
) -> Axes:
    """The mean weights between the ``max_clusters`` largest clusters.

    Red makes a link likelier and blue less likely. Weights that are never negative get a
    logarithmic scale. An empty cell has no weight. ``of`` is as for `Fit.interactions`.
    """
    table = fit.interactions(of)
    weights = table.to_numpy()[:max_clusters, :max_clusters]
    ax = axes(ax, 5.4, 4.4)
    if not weights.size:
        return _no_clusters(ax)
    is_signed = (weights < 0).any()
    weights = np.where(weights == 0, np.nan, weights)
    colours, norm = ("RdBu_r", CenteredNorm()) if is_signed else ("Reds", LogNorm())
    image = ax.imshow(weights, cmap=colours, norm=norm, aspect="auto")
    scale = (
        f"{fit.samples.family.scale} of a link" if of == "link" else "log-odds of a positive sign"
    )
    ax.figure.colorbar(image, ax=ax, label=f"added to the {scale}")
    ax.grid(False)
    if max(weights.shape) <= _MOST_ANNOTATED:
        for (row, column), weight in np.ndenumerate(weights):
            if np.isfinite(weight):
                is_dark = np.mean(image.to_rgba(weight)[:3]) < 0.5
                text = f"{weight:z.1f}" if is_signed else f"{weight:.2g}"
                colour = "white" if is_dark else INK
                ax.text(column, row, text, ha="center", va="center", color=colour, size=8)
    prefixes = {"directed": ("source ", "target "), "bipartite": ("row ", "column ")}
    names = prefixes.get(fit.network.kind, ("", ""))
    for axis, prefix, shown, total in zip(
        (ax.yaxis, ax.xaxis), names, weights.shape, table.shape, strict=True
    ):
        axis.set_major_locator(MaxNLocator(20, integer=True, min_n_ticks=1))
        rest = f" (the {shown} largest of {total:,})" if shown < total else ""
        axis.set_label_text(f"{prefix}cluster{rest}")
    ax.tick_params(labelsize=7 if max(weights.shape) > _MOST_ANNOTATED else 9)
    return ax


def relevance(fit: Fit | CustomFit, ax: Axes | None = None, *, side: Side = "row") -> Axes:
    """Each node's probability of taking part in the cluster structure, in falling order.

    ``side`` chooses between the rows and the columns of a bipartite network.
    """
    values = by_side(fit.relevance())[end_of(side)]
    values = values.sort_values(ascending=False, kind="stable")
    size, split = len(values), int((values > 0.5).sum())
    ax = open_axes(ax, 8, 2.8)
    parts = (0, split, BLUE, "take part"), (split, size, GREY, "look like noise")
    for start, stop, colour, meaning in parts:
        if stop > start:
            heights, edges = values.iloc[start:stop], np.arange(start, stop + 1)
            ax.stairs(heights, edges, fill=True, color=colour, label=f"{stop - start:,} {meaning}")
    ax.axhline(0.5, color=INK, linewidth=0.6, linestyle=":")
    ax.set(xlim=(0, size), ylim=(0, 1), xlabel="nodes, by relevance", ylabel="relevance")
    _name_nodes(ax, values.index)
    ax.legend(loc="lower left", framealpha=0.95)
    return ax


def _show(ax: Axes, raster: Raster, shape: tuple[int, int], **style: Any) -> Any:
    height, width = raster.span
    if raster.values.shape[1] <= ax.bbox.width / 1.5:  # else smoothing keeps every cell in sight
        style["interpolation"] = "nearest"
    image = ax.imshow(raster.values, extent=(0, width, height, 0), aspect="auto", **style)
    ax.set(xlim=(0, shape[1]), ylim=(shape[0], 0))
    ax.spines[:].set_color(GREY)
    ax.grid(False)
    return image


def _mark_blocks(ax: Axes, side: Arrangement, along: Literal["x", "y"]) -> None:
    """A coloured strip beside an axis, with the names of the blocks that have room for one."""
    is_x, blocks, size = along == "x", side.blocks(), len(side.nodes)
    length, depth = inches(ax) if is_x else inches(ax)[::-1]
    span, line = (ax.axvspan, ax.axvline) if is_x else (ax.axhspan, ax.axhline)
    for block in blocks:
        strip = span(block.start, block.stop, -_STRIP_INCHES / depth, 0, facecolor=block.colour)
        strip.set(edgecolor="white", linewidth=0.5 * (len(blocks) < 60), clip_on=False)
    if side.noise_start < size:
        line(side.noise_start, color=GREY, linewidth=0.8)
    room = [0.03 + 0.07 * len(block.name) if is_x else 0.1 for block in blocks]
    named = [
        block
        for block, needed in zip(blocks, room, strict=True)
        if (block.stop - block.start) / size * length >= needed
    ]
    axis = ax.xaxis if is_x else ax.yaxis
    axis.set_ticks([(block.start + block.stop) / 2 for block in named], [b.name for b in named])
    axis.set_tick_params(length=0, pad=9, labelsize=8)


def _name_nodes(ax: Axes, nodes: pd.Index) -> bool:
    fits = len(nodes) <= _NAMES_AN_INCH * inches(ax)[0]
    if fits:
        ax.set_xticks(np.arange(len(nodes)) + 0.5, plain(nodes), rotation=90, fontsize=7)
        ax.xaxis.set_tick_params(length=0)
    return fits


def _no_clusters(ax: Axes) -> Axes:
    ax.text(0.5, 0.5, "No cluster holds across the draws", ha="center", transform=ax.transAxes)
    ax.set_axis_off()
    return ax
