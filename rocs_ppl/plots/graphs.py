"""Nodes and edges: a network with its clusters, and a mixed graph with its classes."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from scipy import sparse

from rocs_ppl.data.kinds import Side, end_of
from rocs_ppl.plots.arrangement import arrange, network_of
from rocs_ppl.plots.canvas import axes, inches, plain
from rocs_ppl.plots.palette import COLOURS, GREY, INK, PALE, SLATE, VERMILION, colour
from rocs_ppl.plots.positions import MOST_SPRUNG, near_neighbours, place

if TYPE_CHECKING:
    from rocs_ppl.custom.summary import CustomFit
    from rocs_ppl.posterior.fit import Fit
    from rocs_ppl.propagation.result import Classification

Positions = Mapping[Hashable, Sequence[float]]

_MOST_EDGES = 4000
_MOST_PIES = 1000
_MOST_NUMBERED = 25


def network(
    fit: Fit | CustomFit,
    ax: Axes | None = None,
    *,
    network: Any = None,
    side: Side = "row",
    pos: Positions | None = None,
    with_labels: bool | Iterable[Hashable] = False,
    seed: int = 0,
) -> Axes:
    """The network, with each node a pie of its clusters and the noise nodes in a ring around.

    Of more than nine clusters, the nine main ones get a colour. Beyond 1,000 nodes every cluster is
    a disc of one colour instead, and the largest are numbered. At most 4,000 links of each sign
    are drawn, and only positive ones pull nodes together.

    Parameters
    ----------
    network
        Needed for a `CustomFit`.
    side
        Which side of a bipartite network to colour. The other is drawn as small squares.
    pos
        Each node's (x, y), as from a NetworkX layout.
    with_labels
        Whether to write the nodes' names, or the nodes to name.
    seed
        For the layout and the sample of links.
    """
    network = network_of(fit, network)
    sides, links = arrange(fit, network), network.sparse_adjacency(valued=True)
    if end_of(side):
        sides, links = sides[::-1], links.T
    found, nodes = sides[0], [node for each in sides for node in each.nodes]
    if len(sides) == 2:
        links = sparse.block_array([[None, links], [links.T, None]])
    links, negative = (sparse.csr_array(1.0 * (x + x.T)) for x in (links > 0, links < 0))
    ranks, size = found.ranks(), len(found.nodes)
    clusters = found.cluster_order[np.argsort(ranks)]
    homes = np.append(ranks, [-1, -1])[found.homes]
    members = (found.memberships[:, clusters[: len(COLOURS)]] > 0.5).astype(float)
    is_noise = found.homes > len(clusters)
    all_homes = near_neighbours(
        links, np.pad(homes, (0, len(nodes) - size), constant_values=-1), is_noise
    )
    points = place(links, all_homes, members, seed) if pos is None else _given(pos, nodes)

    ax, own = _blank(ax), points[:size]
    area = _node_area(ax, len(nodes))
    _draw_edges(ax, points, links, SLATE, "solid", seed)
    ax.scatter(*_xy(points[size:]), 0.25 * area, INK, marker="s", linewidths=0, zorder=2)
    keys = {}
    if len(nodes) <= _MOST_PIES or len(clusters) <= len(COLOURS):
        _draw_pies(ax, own, members, area)
        main = sorted(zip(clusters, COLOURS, strict=False))
        keys = {f"cluster {cluster}": _dot(tint) for cluster, tint in main}
        if (others := (homes >= 0) & (members.sum(1) == 0)).any():
            ax.scatter(*_xy(own[others]), 0.8 * area, "white", edgecolors=SLATE, lw=0.6, zorder=2)
            keys["other clusters"] = _dot("white", mec=SLATE)
    else:
        tints = to_rgba_array(COLOURS)[homes[homes >= 0] % len(COLOURS)]
        ax.scatter(*_xy(own[homes >= 0]), area, tints, linewidths=0, zorder=3)
        _name_groups(ax, own, homes, plain(clusters))
    rest = ("no cluster", (homes < 0) & ~is_noise, PALE), ("noise", is_noise, GREY)
    for meaning, chosen, tint in rest:
        if chosen.any():
            ax.scatter(*_xy(own[chosen]), 0.6 * area, tint, linewidths=0, zorder=2)
            keys[meaning] = _dot(tint)
    _name_nodes(ax, points, nodes, with_labels, area)
    if negative.nnz:
        _draw_edges(ax, points, negative, VERMILION, "dashed", seed)
        keys["negative"] = Line2D([], [], color=VERMILION, linestyle="dashed")
    if len(sides) == 2:
        keys["rows" if side == "column" else "columns"] = _dot(INK, marker="s", markersize=3)
    _legend(ax, keys)
    return ax


def mixed_graph(
    result: Classification,
    ax: Axes | None = None,
    *,
    pos: Positions | None = None,
    with_labels: bool | Iterable[Hashable] = False,
    seed: int = 0,
) -> Axes:
    """A classified mixed graph: nodes coloured by class, with the given labels as outlined squares.

    Similar edges are grey and dissimilar ones dashed orange; of each kind at most 4,000 are drawn.
    The layout gathers each predicted class, so it illustrates the result and is no evidence for it.
    The options are those of `network`.
    """
    graph, classes = result.graph, result.scores.columns
    homes = classes.get_indexer(pd.Index(result.labels, tupleize_cols=False))
    given, similar, dissimilar = result.labelled.to_numpy(), graph.similar, graph.dissimilar
    links = (similar > 0).astype(float)
    points = place(links, homes, None, seed) if pos is None else _given(pos, graph.nodes)

    ax = _blank(ax)
    area = _node_area(ax, len(homes))
    _draw_edges(ax, points, dissimilar, VERMILION, "dashed", seed)
    _draw_edges(ax, points, similar, SLATE, "solid", seed)
    tints = to_rgba_array([*map(colour, range(len(classes))), GREY])[homes]
    ax.scatter(*_xy(points[~given]), area, tints[~given], linewidths=0, zorder=3)
    boxed = max(1.3 * area, min(14, 3000 / given.sum()))
    style: dict[str, Any] = {"marker": "s", "edgecolors": "black", "linewidths": boxed**0.5 / 6}
    ax.scatter(*_xy(points[given]), boxed, tints[given], zorder=4, **style)
    _name_nodes(ax, points, graph.nodes, with_labels, area)

    keys = {}
    if len(classes) <= len(COLOURS):
        keys = {f"class {name}": _dot(colour(k)) for k, name in enumerate(plain(classes))}
    else:
        _name_groups(ax, points, homes, plain(classes))
    keys["given label"] = _dot("white", marker="s", mec="black")
    if (homes < 0).any():
        keys["unreached"] = _dot(GREY)
    keys["similar"] = Line2D([], [], color=SLATE)
    keys["dissimilar"] = Line2D([], [], color=VERMILION, linestyle="dashed")
    _legend(ax, keys)
    return ax


def _blank(ax: Axes | None) -> Axes:
    ax = axes(ax, 6, 6)
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()
    return ax


def _given(pos: Positions, nodes: Any) -> np.ndarray:
    if absent := [node for node in nodes if node not in pos]:
        raise ValueError(f"pos has no position for the node {absent[0]!r}.")
    return np.array([complex(*pos[node]) for node in nodes])


def _xy(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return points.real, points.imag


def _node_area(ax: Axes, count: int) -> float:
    """In square points, so that the nodes cover a fixed share of the axes."""
    share = 0.13 if count <= MOST_SPRUNG else 0.25
    return float(np.clip(share * (72 * min(inches(ax))) ** 2 / count, 0.5, 130))


def _draw_edges(
    ax: Axes, points: np.ndarray, links: sparse.csr_array, tint: str, style: Any, seed: int
) -> None:
    pairs = np.column_stack(sparse.triu(links).coords)
    if len(pairs) > _MOST_EDGES:
        pairs = np.random.default_rng(seed).choice(pairs, _MOST_EDGES, replace=False)
    opacity = float(np.clip(4 / np.sqrt(max(len(pairs), 1)), 0.06, 0.6))
    segments: Any = np.stack(_xy(points[pairs]), axis=-1)
    lines = LineCollection(segments, colors=tint, linestyles=style, linewidths=0.7, alpha=opacity)
    ax.add_collection(lines).set_zorder(1)


def _draw_pies(ax: Axes, points: np.ndarray, members: sparse.csr_array, area: float) -> None:
    """One scatter for each shape of slice, since a patch for each node would be slow."""
    members = members.sorted_indices()
    counts = np.diff(members.indptr)
    for count in np.unique(counts[counts > 0]):
        nodes = np.flatnonzero(counts == count)
        for part in range(count):
            angles = 90 + 360 * np.array([part, part + 1]) / count
            marker: Any = Path.wedge(*angles) if count > 1 else "o"
            tints = to_rgba_array(COLOURS)[members.indices[members.indptr[nodes] + part]]
            ax.scatter(*_xy(points[nodes]), area, tints, marker=marker, linewidths=0, zorder=3)


def _name_nodes(ax: Axes, points: np.ndarray, nodes: Any, which: Any, area: float) -> None:
    wanted = set(nodes if which is True else () if which is False else which)
    places = [place for place, node in enumerate(nodes) if node in wanted]
    names = plain(nodes[place] for place in places)
    _write(ax, points[places], names, lift=0.6 * area**0.5 + 5, size=7)


def _name_groups(ax: Axes, points: np.ndarray, homes: np.ndarray, names: list[str]) -> None:
    """Where colours repeat, a legend cannot tell groups apart: the largest are named in place."""
    sizes = np.bincount(homes[homes >= 0])
    largest = [group for group in np.argsort(-sizes)[:_MOST_NUMBERED] if sizes[group]]
    centres = [complex(*np.median(_xy(points[homes == group]), axis=1)) for group in largest]
    _write(ax, np.array(centres), [names[group] for group in largest], size=8, weight="bold")


def _write(ax: Axes, points: np.ndarray, texts: list[str], lift: float = 0, **font: Any) -> None:
    halo = [withStroke(linewidth=2.5, foreground="white")]
    style: dict[str, Any] = {"ha": "center", "va": "center", "path_effects": halo, "zorder": 5}
    for point, text in zip(points, texts, strict=True):
        ax.annotate(text, _xy(point), (0, lift), textcoords="offset points", **style, **font)


def _dot(tint: str, marker: str = "o", **style: Any) -> Line2D:
    return Line2D([], [], marker=marker, linestyle="", color=tint, **style)


def _legend(ax: Axes, keys: dict[str, Line2D]) -> None:
    if keys:
        columns = max(int(inches(ax)[0] / 1.0), 1)
        style: dict[str, Any] = {"frameon": False, "fontsize": 8, "columnspacing": 0.8}
        ax.legend(
            keys.values(), keys, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=columns, **style
        )
