"""The chance that two groups of nodes have each other's class.

The edges say nothing about which group is which, and belief propagation cannot swap two whole
groups. With one or two labels a class, that is most of the uncertainty.
"""

import numpy as np
from scipy import special

from rocs_ppl.propagation.class_model import label_likelihood
from rocs_ppl.propagation.posterior import Posterior

_NEGLIGIBLE = 1e-6


def averaged_over_swaps(posterior: Posterior) -> np.ndarray:
    """Return the beliefs, averaged in each component over the swaps of two classes."""
    seeds, component_of = posterior.model.seeds, posterior.model.components.numbers
    beliefs, identity = posterior.beliefs.astype(float), np.eye(len(seeds.classes))
    # How likely each label would be, if the group that it names had each class's members.
    wrong_rate = posterior.parameters.wrong_rate
    logs = np.log(label_likelihood(np.exp(posterior.without_own_label), wrong_rate)).T
    members: list[np.ndarray] = []
    for component, labels in enumerate(_grouped(component_of[seeds.positions])):
        if len(labels) == 0:
            continue
        gains = seeds.distributions[labels].T @ logs[labels]
        gains -= gains.diagonal()[:, None].copy()
        # Beliefs that the edges do not resolve only echo the labels, and have no groups to swap.
        prior = (1 - 1 / posterior.resolved[component]) * (1 - identity)
        swaps = special.softmax(gains + gains.T + prior, axis=1)
        if swaps.diagonal().min() < 1 - _NEGLIGIBLE:
            members = members or _grouped(component_of)
            beliefs[:, members[component]] = swaps.T @ beliefs[:, members[component]]
    return beliefs


def _grouped(numbers: np.ndarray) -> list[np.ndarray]:
    return np.split(np.argsort(numbers, kind="stable"), np.bincount(numbers).cumsum()[:-1])
