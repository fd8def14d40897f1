"""What `class_model` is fitted to, and what a fit holds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse, special

from rocs_ppl.propagation.class_model import ClassModel, Parameters, label_likelihood
from rocs_ppl.propagation.layout import Layout, degrees, unsigned_matrix
from rocs_ppl.propagation.messages import Messages
from rocs_ppl.propagation.seeds import Seeds


@dataclass(frozen=True)
class Evidence:
    """The graph that the model explains.

    Attributes
    ----------
    layout, gamma
    component_of : (nodes,) int
        From 1; or 0 where no label reaches a node.
    pattern : (classes, classes) or None
        As for `Messages`.
    """

    layout: Layout
    gamma: float
    component_of: np.ndarray
    pattern: np.ndarray | None = None

    def messages(self, seeds: Seeds) -> Messages:
        """Return messages that say nothing yet."""
        return Messages(self.layout, self.component_of, len(seeds.classes), self.pattern)

    @cached_property
    def patterned_edges(self) -> sparse.csr_array:
        """The edges that vote by the pattern."""
        return unsigned_matrix(self.layout, 0, len(self.component_of))

    @cached_property
    def scaled(self) -> tuple[np.ndarray, np.ndarray]:
        """Factors that mix the two kinds of edge to a mean weight of 1, and the degrees then."""
        mix, size = np.array([self.gamma, 1 - self.gamma]), len(self.component_of)
        strengths, num_ends = np.zeros(size), 0
        for sign, weight in zip((1, -1), mix, strict=True):
            if weight and (count := self.layout.num_ends(sign)):
                strengths += weight * degrees(self.layout, size, sign)
                num_ends += count
        scale = num_ends / strengths.sum() if num_ends else 1
        return mix * scale, (strengths * scale).astype(np.float32)


@dataclass(frozen=True)
class Posterior:
    """The fitted model. Tables are shaped (classes, nodes).

    `edge_likelihood` is the mean log-likelihood of an edge given the others, less that of a random
    edge. `revised` is the share of nodes whose likeliest class is not that of the first sweep.
    """

    evidence: Evidence
    model: ClassModel
    parameters: Parameters
    beliefs: np.ndarray
    log_beliefs: np.ndarray
    edge_likelihood: float
    revised: float

    @cached_property
    def without_own_label(self) -> np.ndarray:
        """The log-beliefs of the labelled nodes, as if each had no label."""
        seeds = self.model.seeds
        own = label_likelihood(seeds.distributions.T, self.parameters.wrong_rate)
        return special.log_softmax(self.log_beliefs[:, seeds.positions] - np.log(own), axis=0)

    @cached_property
    def resolved(self) -> np.ndarray:
        """How much surer the beliefs are in each component than the graph's shares, from 0 to 1."""
        components = self.model.components
        chance = np.square(components.sums(self.beliefs).sum(axis=1) / components.sizes.sum()).sum()
        sure = components.means(np.square(self.beliefs)).sum(axis=0)
        return ((sure - chance) / (1.01 - chance)).clip(min=1e-6)
