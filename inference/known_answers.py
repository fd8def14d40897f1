"""Default fits of networks whose right answer is plain, most of them too large for the tests."""

import networkx as nx
import numpy as np
import pandas as pd

import rocs_ppl as rp


def runs(count: int, size: int) -> list[range]:
    return [range(start, start + size) for start in range(0, count * size, size)]


def two_sides(size: int, density: float) -> tuple[rp.Network, list]:
    across = np.random.default_rng(0).random((size, size)) < density
    return rp.Network(np.block([[0 * across, across], [across.T, 0 * across]])), runs(2, size)


def layers(size: int, density: float) -> tuple[rp.Network, list]:
    layer = np.arange(4 * size) // size
    kept = np.random.default_rng(0).random((4 * size, 4 * size)) < density
    return rp.Network((layer[:, None] + 1 == layer) & kept, directed=True), runs(4, size)


def cases() -> dict[str, tuple[rp.Network, list]]:
    blocks = rp.Network(np.kron(np.eye(100), np.ones((7, 7))), bipartite=True)
    return {
        "complete bipartite, 50 and 50": two_sides(50, 1.0),
        "two sides of 300, linked at .05": two_sides(300, 0.05),
        "two sides of 350, linked at .05": two_sides(350, 0.05),
        "four directed layers of 150, at .09": layers(150, 0.09),
        "four directed layers of 175, at .09": layers(175, 0.09),
        "100 bipartite blocks of 7 by 7": (blocks, runs(100, 7)),
        "234 separate triangles": (rp.Network(nx.caveman_graph(234, 3)), runs(234, 3)),
    }


def measure(network: rp.Network, known: list) -> dict:
    fit = rp.ROCS().fit(network, progress=False)
    found = fit.clusters()[0] if network.kind == "bipartite" else fit.clusters()
    return {
        "link": fit.link,
        "clusters": len(found),
        "NMI": rp.overlapping_nmi(found, known),
        "top 100 links' mean probability": fit.top_links(100)["probability"].mean(),
    }


if __name__ == "__main__":
    table = pd.DataFrame({name: measure(*case) for name, case in cases().items()}).T
    print(table.to_markdown(floatfmt=".3f"), flush=True)
    for seed in range(3):
        fit = rp.ROCS().fit(nx.les_miserables_graph(), seed=seed, progress=False)
        found = [sorted(cluster) for cluster in fit.clusters() if "Myriel" in cluster]
        print(f"Seed {seed}: Myriel's relevance is {fit.relevance()['Myriel']:.2f}, in {found}")
