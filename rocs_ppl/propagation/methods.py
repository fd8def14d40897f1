"""IR-MG and WvRN-MG, and the classic methods for a similar graph alone."""

from dataclasses import replace
from numbers import Real
from typing import Any, Literal

from rocs_ppl.arguments import check_count, check_fraction
from rocs_ppl.propagation.feature_edges import choose_feature_edges, with_similar_edges
from rocs_ppl.propagation.graph import MixedGraph, as_mixed_graph
from rocs_ppl.propagation.layout import normalized
from rocs_ppl.propagation.result import Classification
from rocs_ppl.propagation.seeds import as_seeds
from rocs_ppl.propagation.selection import Choice, checked_grid, choose_gamma
from rocs_ppl.propagation.solvers import Consistency, Propagation

Normalize = Literal["auto", "row", "symmetric"] | None
Schedule = Literal["converged", "paper"]

_PAPER_TOLERANCE = 1e-3
_FOLD_TOLERANCE, _ROUGH_TOLERANCE = 1e-4, 3e-3
_MAX_ITERATIONS = 20_000


def wvrn_mg(
    graph: Any,
    labels: Any,
    gamma: Any = "auto",
    normalize: Normalize = "auto",
    *,
    features: Any = None,
    regularization: float | None = None,
    schedule: Schedule = "converged",
    tolerance: float | None = None,
    max_iterations: int = _MAX_ITERATIONS,
) -> Classification:
    """Classify nodes by the weighted vote of their similar and dissimilar neighbours (WvRN-MG).

    Parameters
    ----------
    graph
        A `MixedGraph`, or a graph or matrix in which negative weights mark dissimilar edges.
    labels
        A dict or Series from node to class, for the nodes whose class is known. For soft labels,
        a DataFrame of probabilities, node by class, or a dict of dicts.
    gamma : float, list of float, "auto", "cv" or "nac"
        The weight of the similar graph; the dissimilar one gets 1 - gamma. "cv" takes the best
        of a grid, or of the list, by cross-validation. "auto" moves towards the best
        only as far as the labels justify. "nac" uses the graphs' assortativity.
    normalize : None, "row", "symmetric" or "auto"
        How to divide each graph's weights by its degrees. "auto" keeps the weights as they are.
    features
        A table of node features, in any form that `Network` takes. Nodes with like features get
        similar edges, weighted by cross-validation, or none if the features do not help. The graph
        may have up to 100,000 nodes.
    regularization
        For noisy labels: lambda in equation (2), the weight of the graph against the labels.
        The larger it is, the more easily neighbours overrule a label. By default `scores` and
        `labels` keep it, and `Classification.suspects` says whether it is likely to be wrong.
    schedule : {"converged", "paper"}
        Solve for the fixed point, or follow the paper's algorithm, which stops well short of it.
    tolerance
        The residual to reach, relative to the first: by default 1e-9, or 1e-5 on a graph of more
        than about half a million edges. Under the paper's schedule, its epsilon: 1e-3.
    max_iterations
        Stopping here gives a `ConvergenceWarning`.

    Examples
    --------
    >>> graph = MixedGraph.from_signed([[0, 1, 0], [1, 0, -1], [0, -1, 0]])
    >>> wvrn_mg(graph, {0: "red", 2: "blue"}).labels.tolist()
    ['red', 'red', 'blue']
    """
    options = normalize, features, regularization, schedule, tolerance, max_iterations
    return _classify("WvRN-MG", as_mixed_graph(graph), labels, gamma, *options)


def ir_mg(
    graph: Any,
    labels: Any,
    gamma: Any = "auto",
    normalize: Normalize = "auto",
    *,
    features: Any = None,
    regularization: float | None = None,
    schedule: Schedule = "converged",
    tolerance: float | None = None,
    max_iterations: int = _MAX_ITERATIONS,
) -> Classification:
    """Classify nodes by information regularisation on a mixed graph (IR-MG).

    The scores minimise equation (2): the weighted Jensen-Shannon divergence of each node from
    its similar neighbours, and from the opposite of its dissimilar ones. The arguments are those
    of `wvrn_mg`.
    """
    options = normalize, features, regularization, schedule, tolerance, max_iterations
    return _classify("IR-MG", as_mixed_graph(graph), labels, gamma, *options)


def wvrn(graph: Any, labels: Any, **options: Any) -> Classification:
    """Run WvRN: `wvrn_mg`, with its keywords, on the similar edges alone."""
    return _renamed("WvRN", wvrn_mg(_for_similar_edges(graph), labels, 1.0, **options))


def ir(graph: Any, labels: Any, **options: Any) -> Classification:
    """Run information regularisation: `ir_mg`, with its keywords, on the similar edges alone."""
    return _renamed("IR", ir_mg(_for_similar_edges(graph), labels, 1.0, **options))


def harmonic_field(graph: Any, labels: Any) -> Classification:
    """Find the harmonic field of Zhu, Ghahramani and Lafferty (2003): WvRN's fixed point."""
    return _renamed("Harmonic field", wvrn(graph, labels, normalize=None))


def lgc(
    graph: Any,
    labels: Any,
    alpha: float = 0.99,
    *,
    tolerance: float | None = None,
    max_iterations: int = _MAX_ITERATIONS,
) -> Classification:
    """Run local and global consistency (Zhou et al. 2004) on the similar edges alone.

    `alpha`, between 0 and 1, is the weight of a node's neighbours against its own label. The
    other arguments are those of `wvrn_mg`.
    """
    check_fraction("alpha", alpha)
    graph = _for_similar_edges(graph)
    seeds = as_seeds(labels, graph.node_index)
    limits = _limits(graph, tolerance, max_iterations)
    solver = Consistency(graph.layout, len(graph.nodes), seeds, *limits, alpha=alpha)
    return Classification("LGC", graph, solver, _rough(solver), Choice(1.0, "given"), graph.layout)


def checked_normalization(normalize: Normalize) -> str | None:
    """Resolve the `normalize` argument."""
    if normalize not in (None, "auto", "row", "symmetric"):
        raise ValueError(f"`normalize` is None, 'row', 'symmetric' or 'auto', not {normalize!r}.")
    return None if normalize == "auto" else normalize


def _classify(
    method: str,
    graph: MixedGraph,
    labels: Any,
    gamma: Any,
    normalize: Normalize,
    features: Any,
    regularization: float | None,
    schedule: Schedule,
    tolerance: float | None,
    max_iterations: int,
) -> Classification:
    if schedule not in ("converged", "paper"):
        raise ValueError(f"`schedule` is 'converged' or 'paper', not {schedule!r}.")
    if regularization is not None and not 0 < regularization < float("inf"):
        raise ValueError(f"`regularization` must be above 0, or None, not {regularization}.")
    by_paper = schedule == "paper"
    if by_paper and tolerance is None:
        tolerance = _PAPER_TOLERANCE
    seeds, normalization = as_seeds(labels, graph.node_index), checked_normalization(normalize)

    def solver_for(graph: MixedGraph) -> Propagation:
        return Propagation(
            normalized(graph.layout, len(graph.nodes), normalization),
            len(graph.nodes),
            seeds,
            *_limits(graph, tolerance, max_iterations),
            information=method == "IR-MG",
            symmetric=normalize != "row",
            paper_schedule=by_paper,
            regularization=regularization,
        )

    added, whole = None, graph
    if features is not None:
        mix = float(checked_grid(gamma)[0]) if isinstance(gamma, Real) else 0.5
        if mix == 0:
            raise ValueError("Features become similar edges, which gamma=0 would switch off.")
        added = choose_feature_edges(graph, features, mix, lambda each: _quick(solver_for(each)))
        whole = with_similar_edges(graph, added.matrix)
    solver = solver_for(whole)
    solver.prepare()
    choice = choose_gamma(gamma, whole, _for_folds(solver), _quick(solver))
    return Classification(method, graph, solver, _rough(solver), choice, whole.layout, added)


def _for_folds(solver: Propagation) -> Propagation:
    if solver.paper_schedule:
        return solver
    return replace(solver, tolerance=max(solver.tolerance, _FOLD_TOLERANCE))


def _quick(solver: Propagation) -> Propagation:
    """The two methods favour much the same weights, and WvRN-MG finds them several times sooner."""
    return replace(_for_folds(solver), information=False)


def _rough(solver: Propagation) -> Propagation:
    """For calibration, whose one number does not need a large graph's scores to many digits."""
    quick = _quick(solver)
    is_costly = solver.layout.is_large and not solver.paper_schedule
    return replace(quick, tolerance=max(quick.tolerance, _ROUGH_TOLERANCE)) if is_costly else quick


def _limits(graph: MixedGraph, tolerance: float | None, max_iterations: int) -> tuple[float, int]:
    if tolerance is not None:
        check_fraction("tolerance", tolerance)
    check_count("max_iterations", max_iterations, 1)
    return tolerance or (1e-5 if graph.layout.is_large else 1e-9), max_iterations


def _for_similar_edges(graph: Any) -> MixedGraph:
    return graph if isinstance(graph, MixedGraph) else MixedGraph(graph)


def _renamed(method: str, result: Classification) -> Classification:
    result.method = method
    return result
