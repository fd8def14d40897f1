"""Results as attributes of a NetworkX graph, in types that GraphML and GEXF can hold."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rocs_ppl.data.network import Network
from rocs_ppl.posterior.clusters import Estimate


def to_networkx(
    network: Network,
    estimates: Sequence[Estimate],
    relevance: Sequence[np.ndarray],
    probabilities: np.ndarray,
    graph: Any,
) -> Any:
    """`Fit.to_networkx`, given each side's results and the probability of each link."""
    import networkx as nx

    sides = [network.rows.names, network.columns.names][: len(estimates)]
    given = graph is not None
    if given:
        absent = [name for names in sides for name in names if name not in graph]
        if absent:
            raise ValueError(f"The graph lacks nodes of the fit, such as {absent[0]!r}.")
        graph = graph.copy()
    else:
        graph = nx.DiGraph() if network.kind == "directed" else nx.Graph()
    if len(sides) == 2 and not set(sides[0]).isdisjoint(sides[1]):
        if given:
            raise ValueError("Rows and columns share names, so they cannot be told apart in it.")
        sides = [
            [(side, name) for name in sides[end]] for end, side in enumerate(("row", "column"))
        ]

    for side, (names, estimate) in enumerate(zip(sides, estimates, strict=True)):
        values: list[dict[str, Any]] = [{"relevance": x} for x in relevance[side].tolist()]
        members = (estimate.probabilities * estimate.majority()).tocoo()
        for entry in np.lexsort((-members.row, members.data)):  # the likeliest is written last
            cluster, share = int(members.row[entry]), float(members.data[entry])
            values[members.col[entry]] |= {"cluster": cluster, f"membership_{cluster}": share}
        both = {"bipartite": side} if len(sides) == 2 else {}
        graph.add_nodes_from(zip(names, values, strict=True), **both)

    for link, (row, column) in enumerate(network.links.tolist()):
        ends, chance = (sides[0][row], sides[-1][column]), float(probabilities[link])
        if not given:
            weight = {} if network.values is None else {"weight": int(network.values[link])}
            graph.add_edge(*ends, probability=chance, **weight)
            continue
        for pair in (ends,) if network.kind == "directed" else (ends, ends[::-1]):
            if graph.has_edge(*pair):
                data = graph.get_edge_data(*pair)
                for attributes in data.values() if graph.is_multigraph() else [data]:
                    attributes["probability"] = chance
    return graph
