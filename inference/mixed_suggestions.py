"""Accuracy after 12 random labels and 18 chosen ones, beside graphlearning (the `bench` extra).

`suggest` chooses its 18 at once, or in three rounds. graphlearning's learners choose one at a time,
on the largest component of the similar edges, with Laplace learning and the 100 lowest
eigenvectors. They are slow, so they get only the first draws. Their labels go to WvRN-MG, and to
graphlearning's Laplace and Poisson learning. Every row is scored on the unlabelled nodes of the
largest component, and on all unlabelled nodes.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from graphlearning import active_learning, ssl
from graphlearning import graph as peer_graph
from mixed_common import accuracy, draw_labels, load, seeds_of, study_parser
from scipy import sparse
from scipy.sparse.csgraph import connected_components

import rocs_ppl as rp

DATASETS = ["cora", "citeseer", "pubmed", "house_108"]
LEARNERS = ["unc_sampling", "var_opt", "sigma_opt", "model_change", "model_change_var_opt"]
BLIND = ["var_opt", "sigma_opt"]  # these do not read the scores
FIRST, ADDED, ROUNDS = 12, 18, 3


class Peer:
    """graphlearning on the largest component, which its solvers need."""

    def __init__(self, graph: rp.MixedGraph, truth: pd.Series) -> None:
        parts = connected_components(graph.similar)[1]
        kept = parts == np.bincount(parts).argmax()
        self.matrix = sparse.csr_matrix(graph.similar[kept][:, kept])
        self.truth = truth.reindex(graph.nodes[kept])
        values, vectors = peer_graph(self.matrix).eigen_decomp("normalized", k=100)
        self.spectrum = {"C": np.diag(1 / (values + 1e-11)), "V": vectors}

    def _coded(self, nodes: pd.Index) -> tuple[np.ndarray, np.ndarray, pd.Index]:
        known = self.truth[self.truth.index.intersection(nodes)].dropna()
        return self.truth.index.get_indexer(known.index), *pd.factorize(known)

    def choose(self, learner: str, nodes: pd.Index) -> pd.Index:
        options = {} if learner == "unc_sampling" else self.spectrum
        rule: Any = getattr(active_learning, learner)(**options)
        rule.update(*self._coded(nodes)[:2])
        model, candidates = ssl.laplace(self.matrix), self.truth.notna().to_numpy()
        for _ in range(ADDED):
            free = np.flatnonzero(candidates & ~self.truth.index.isin(nodes))
            scores = model.fit(*self._coded(nodes)[:2]) if learner not in BLIND else None
            best = free[[rule.compute(scores, free).argmax()]]
            rule.update(best, None)
            nodes = nodes.append(self.truth.index[best])
        return nodes

    def accuracy(self, method: Any, nodes: pd.Index) -> float:
        positions, codes, classes = self._coded(nodes)
        found = classes[method(self.matrix).fit_predict(positions, codes)]
        hidden = self.truth.notna() & ~self.truth.index.isin(nodes)
        return 100 * (self.truth == found)[hidden].mean()


def suggested(graph: rp.MixedGraph, truth: pd.Series, nodes: pd.Index, rounds: int) -> pd.Index:
    for _ in range(rounds):
        nodes = nodes.append(rp.wvrn_mg(graph, truth.reindex(nodes)).suggest(ADDED // rounds).index)
    return nodes


def one_draw(
    graph: rp.MixedGraph, truth: pd.Series, peer: Peer, seed: int, with_peers: bool
) -> pd.Series:
    first = draw_labels(truth, FIRST, seed, "random").index
    chosen = {
        "random": draw_labels(truth, FIRST + ADDED, seed, "random").index,
        "suggest": suggested(graph, truth, first, 1),
        f"suggest, {ROUNDS} rounds": suggested(graph, truth, first, ROUNDS),
    } | {learner: peer.choose(learner, first) for learner in LEARNERS if with_peers}
    largest, row = pd.Series(graph.nodes.isin(peer.truth.index), graph.nodes), {}
    for name, nodes in chosen.items():
        result = rp.wvrn_mg(graph, truth.reindex(nodes))
        row["WvRN-MG, largest component", name] = accuracy(result, truth, largest)
        row["WvRN-MG, all nodes", name] = accuracy(result, truth)
        for method in (ssl.laplace, ssl.poisson) if with_peers else ():
            row[f"{method.__name__}, largest component", name] = peer.accuracy(method, nodes)
    return pd.Series(row)


def show(draws: dict[str, pd.DataFrame], count: int) -> None:
    """Print the means of the first draws, for the rows that all of them have."""
    table = pd.DataFrame({name: rows[:count].mean(skipna=False) for name, rows in draws.items()})
    table = table.dropna().assign(mean=table.mean(axis=1))
    for title, part in table.groupby(level=0, sort=False):
        part = part.droplevel(0).rename_axis(f"{title}, {count} draws")
        print(part.to_markdown(floatfmt=".1f"), end="\n\n")


def main() -> None:
    parser = study_parser(__doc__, draws=40)
    parser.add_argument("--peer-draws", type=int, default=6, help="(default: 6)")
    args, draws = parser.parse_args(), {}
    warnings.simplefilter("ignore")
    for name in DATASETS:
        data = load(args.data, name)
        peer = Peer(*data)
        draws[name] = pd.DataFrame(
            one_draw(*data, peer, seed, number < args.peer_draws)
            for number, seed in enumerate(seeds_of(args))
        )
    show(draws, args.draws)
    show(draws, args.peer_draws)
    gains = sum(
        rows["WvRN-MG, largest component"].eval("suggest - random") for rows in draws.values()
    )
    print(f"The mean gain of `suggest` has a standard error of {gains.sem() / len(draws):.1f}.")


if __name__ == "__main__":
    main()
