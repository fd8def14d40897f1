"""The baselines by name, each with a fair setting."""

from rocs_ppl.data.network import Network
from rocs_ppl.studies.baselines import heuristics
from rocs_ppl.studies.baselines.bcd import BCD
from rocs_ppl.studies.baselines.boosted import BoostedPaths
from rocs_ppl.studies.baselines.fits import MAX_DENSE_NODES
from rocs_ppl.studies.baselines.kpmf import KPMF
from rocs_ppl.studies.baselines.nmf import KLNMF, OCNMF
from rocs_ppl.studies.baselines.nrlmf import NRLMF
from rocs_ppl.studies.baselines.stacked import StackedPaths
from rocs_ppl.studies.baselines.tuned import Tuned
from rocs_ppl.studies.holdouts import GivenPairs, Holdout, RandomPairs, SampledEdges
from rocs_ppl.studies.runs import Method

_CLASSES = (
    OCNMF,
    KPMF,
    BCD,
    NRLMF,
    KLNMF,
    StackedPaths,
    BoostedPaths,
    heuristics.CommonNeighbours,
    heuristics.Jaccard,
    heuristics.AdamicAdar,
    heuristics.ResourceAllocation,
    heuristics.PreferentialAttachment,
)
_BIPARTITE = (KPMF, NRLMF, KLNMF, StackedPaths, BoostedPaths, heuristics.PreferentialAttachment)
_MAX_NODES_FOR_DENSE = 2500
_MOST_NODES = dict.fromkeys((KPMF, BCD, NRLMF), _MAX_NODES_FOR_DENSE) | {
    BoostedPaths: MAX_DENSE_NODES
}
_LEARNED, _LEAST_LINKS_TO_LEARN = (StackedPaths, BoostedPaths), 50
_CALIBRATED = (BCD, StackedPaths)


def standard(
    network: Network, holdout: Holdout | None = None, names: list[str] | None = None
) -> dict[str, Method]:
    """Return the baselines that suit a network, by name.

    BCD and StackedPaths need no tuning. The others come inside :class:`Tuned`, so their settings
    are chosen on training data and their predictions are probabilities.

    Parameters
    ----------
    network : Network
        Only its kind and size are read. Above 2,500 nodes the dense baselines are left out, and
        below 50 links those that learn from hidden ones.
    holdout : Holdout, optional
        The study's hold-out, which validation then imitates. By default, random pairs, or sampled
        edges above 2,500 nodes.
    names : list of str, optional
        Class names, to get exactly these baselines.
    """
    is_large = max(network.shape) > _MAX_NODES_FOR_DENSE
    if holdout is None or isinstance(holdout, GivenPairs):
        holdout = SampledEdges() if is_large else RandomPairs()
    defined = _BIPARTITE if network.kind == "bipartite" else _CLASSES
    by_name = {kind.__name__: kind for kind in defined}
    if names is None:
        names = [name for name, kind in by_name.items() if _suits(kind, network)]
    for name in names:
        if name not in by_name:
            raise ValueError(
                f"{name} is not a baseline for {network.kind} networks. "
                f"Choose from {', '.join(by_name)}."
            )
    methods = {name: by_name[name]() for name in names}
    return {
        name: method if isinstance(method, _CALIBRATED) else Tuned(method, holdout=holdout)
        for name, method in methods.items()
    }


def _suits(kind: type, network: Network) -> bool:
    if kind in _LEARNED and network.num_edges < _LEAST_LINKS_TO_LEARN:
        return False
    return kind not in _MOST_NODES or max(network.shape) <= _MOST_NODES[kind]
