"""The draws of all chains, side by side in arrays."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import jax
import numpy as np
from scipy import sparse

from rocs_ppl.blockmodel.design import coefficient_sites
from rocs_ppl.blockmodel.families import LOGISTIC, family_named
from rocs_ppl.blockmodel.families.family import Family, coded
from rocs_ppl.blockmodel.parameters import SIGN
from rocs_ppl.data.network import Network
from rocs_ppl.gibbs import slot_lists
from rocs_ppl.gibbs.draws import Chains, Draw


class Samples(NamedTuple):
    """Packed draws whose arrays start with the axes chain and draw, padded to equal slots."""

    link: str
    packed: Any
    """`Parameters` of NumPy arrays."""
    log_lik: np.ndarray
    covariates: Any = None
    """The network's, by covariate, row and column."""
    counts: Mapping[str, np.ndarray] = {}
    """By kind of proposal, then chain and draw: how many that sweep accepted and made."""
    outcomes: Any = None
    """Under reciprocity, what a pair's reverse is read from: row by column, 1 for a link or a
    positive sign, -1 for none or a negative one, and 0 if it is unknown."""
    listed: Any = None
    """If links have signs, two sparse tables that mark the links and the unknown pairs."""

    @classmethod
    def of(cls, link: str, chains: Chains) -> Samples:
        """Stack the draws of chains."""
        draws = [draw for chain in chains for draw in chain]
        shape = len(chains), len(chains[0])

        def stack(*arrays: np.ndarray) -> np.ndarray:
            widest = max(array.shape for array in arrays)
            kind = np.result_type(*{array.dtype for array in arrays})
            empty = slot_lists.NONE if slot_lists.are_lists(arrays[0]) else 0
            stacked = np.full((len(arrays), *widest), empty, kind)
            for index, array in enumerate(arrays):
                stacked[index, ...][tuple(slice(size) for size in array.shape)] = array
            return stacked.reshape(shape + widest)

        log_lik = np.reshape([draw.log_lik for draw in draws], shape)
        packed = jax.tree.map(stack, *(draw.packed for draw in draws))
        # Draws that were saved in format 1 have no counts.
        none = np.zeros(2, packed.weights.dtype)
        counts = {k: stack(*(x.counts.get(k, none) for x in draws)) for k in draws[-1].counts}
        return cls(link, packed, log_lik, counts=counts)

    def beside(self, network: Network) -> Samples:
        """With what predictions need of the network."""
        outcomes = listed = None
        if network.outcome == "sign":
            outcomes, pairs = network.sparse_adjacency(valued=True), network.unknown.T
            unknown = sparse.csr_array((np.ones(pairs.shape[1]), tuple(pairs)), network.shape)
            listed = abs(outcomes), unknown
        elif "reciprocity" in self.packed.hyper:
            links = network.adjacency()
            outcomes = coded(links == 1, ~np.isnan(links)).astype(np.int8)
        covariates = network.covariate_values
        return self._replace(covariates=covariates, outcomes=outcomes, listed=listed)

    @property
    def signs(self) -> Samples:
        """The draws of the signs' model, in which a "link" is a positive sign."""
        return self._replace(link=LOGISTIC.name, packed=self.packed.parts[SIGN])

    @property
    def heeds_reverse(self) -> bool:
        """Whether a pair's probability is that given its other direction."""
        return self.outcomes is not None and "reciprocity" in self.packed.hyper

    @property
    def family(self) -> Family:
        return family_named(self.link)

    @property
    def shape(self) -> tuple[int, ...]:
        """The numbers of chains and of draws in each."""
        return self.log_lik.shape

    @property
    def capacity(self) -> int:
        return self.packed.weights.shape[-1]

    def draw(self, chain: int, index: int) -> Draw:
        packed, counts = jax.tree.map(lambda x: x[chain, index], (self.packed, self.counts))
        return Draw(packed, float(self.log_lik[chain, index]), counts)

    def of_chains(self, chains: np.ndarray) -> Samples:
        """The draws of some chains."""
        if len(chains) == self.shape[0]:
            return self
        parts = self.packed, self.log_lik, self.counts
        packed, log_lik, counts = jax.tree.map(lambda array: array[chains], parts)
        return self._replace(packed=packed, log_lik=log_lik, counts=counts)

    def chains(self) -> list[list[Draw]]:
        """Invert `of`."""
        return [[self.draw(c, d) for d in range(self.shape[1])] for c in range(self.shape[0])]

    def transposed(self) -> Samples:
        """The draws of the links, with sources and targets trading places."""
        sides, weights, effects = self.packed.sides, self.packed.weights, self.packed.effects
        weights = weights.swapaxes(2, -1)
        packed = self.packed._replace(sides=sides[::-1], weights=weights, effects=effects[::-1])
        covariates = None if self.covariates is None else self.covariates.swapaxes(1, 2)
        outcomes = None if self.outcomes is None else self.outcomes.T
        return self._replace(packed=packed.parts[""], covariates=covariates, outcomes=outcomes)

    def covariates_at(self, rows: Any, columns: Any) -> np.ndarray | None:
        """The covariates of the pairs that these positions broadcast to."""
        if "mutual" in self.packed.hyper:
            is_link, is_unknown = (table[columns, rows] for table in self.listed)
            return coded(is_link, 1 - is_unknown)[None]
        return None if self.covariates is None else self.covariates[:, rows, columns]

    def coefficients(self) -> np.ndarray:
        """Those of the standardised covariates, by covariate, chain and draw."""
        hyper = self.packed.hyper
        return np.reshape([hyper[name] for name in coefficient_sites(hyper)], (-1, *self.shape))

    def spread(self, count: int) -> list[Draw]:
        """So many draws, evenly spaced through all chains. Some repeat if there are too few."""
        places = evenly(count, self.log_lik.size).tolist()
        return [self.draw(*divmod(place, self.shape[1])) for place in places]

    def memberships(self, side: int) -> list[Iterator[sparse.csr_array]]:
        """For each chain, its node-by-slot matrices. Irrelevant nodes' rows are zero."""
        values = self.packed.sides[side]
        return [
            (
                slot_lists.to_sparse(np.where(mask[:, None], lists, slot_lists.NONE), self.capacity)
                for lists, mask in zip(*chain, strict=True)
            )
            for chain in zip(values.memberships, values.relevant, strict=True)
        ]

    def acting(self, side: int) -> np.ndarray:
        """By chain, draw and slot, whether W ties it to a slot that has a relevant member."""
        other, weights = self.packed.sides[-1 - side], self.packed.weights != 0
        if self.packed.signs is not None:  # every slot bears on the signs
            return np.ones(weights.shape[:3], bool)
        if weights.ndim == 3:
            return weights
        used = self._used(other.memberships, other.relevant)
        by_role = (weights & used[:, :, None]).any(3), (weights & used[..., None]).any(2)
        return by_role[side] if len(self.packed.sides) == 2 else by_role[0] | by_role[1]

    def slots_in_use(self) -> np.ndarray:
        """By chain and draw, the slots that have any member, on the fuller side."""
        used = [self._used(x, np.ones_like(relevant)) for x, relevant, _ in self.packed.sides]
        return np.max([each.sum(-1) for each in used], axis=0)

    def _used(self, lists: np.ndarray, counted: np.ndarray) -> np.ndarray:
        """By chain, draw and slot, whether one of the counted nodes is a member."""
        used = np.zeros((*self.shape, self.capacity + 1), bool)
        for at in np.ndindex(self.shape):
            used[at][lists[at][counted[at]]] = True
        return used[..., :-1]


def evenly(count: int, total: int) -> np.ndarray:
    """So many evenly spaced places below ``total``."""
    return (2 * np.arange(count) + 1) * total // (2 * count)
