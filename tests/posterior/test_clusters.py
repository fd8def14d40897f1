import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

from rocs_ppl.blockmodel.parameters import Side
from rocs_ppl.posterior import clusters
from rocs_ppl.posterior.columns import Columns
from tests.posterior.handmade import blocks, fit_of, parameters, random_fit, random_network

SIZE = 40
A, B, C = set(range(14)), set(range(12, 24)), set(range(24, 34))


def estimated(chains, partners=None):
    draws = [[blocks(groups, SIZE).sides[0].memberships for groups in chain] for chain in chains]
    return [set(x.tolist()) for x in clusters.estimate(Columns.of(draws), partners).members()]


def test_flickering_members_and_passing_clusters_leave_the_planted_ones():
    rng = np.random.default_rng(0)

    def draw():
        groups = [group ^ {int(rng.integers(SIZE))} for group in (A, B, C)]
        groups += [set(rng.choice(SIZE, rng.integers(1, 12)).tolist()) for _ in range(3)]
        return [groups[k] for k in rng.permutation(6)]

    assert estimated([[draw() for _ in range(40)] for _ in range(4)]) == [A, B, C]


@pytest.mark.parametrize(
    "odd_chains",
    [
        [[A, B | C]],
        [[A, B | C], [A, B | C]],
        [[set(range(7)), set(range(7, 14)), B, C]],
        [[A, A - {0}, B, C, set(range(34, 40))]],
        [[]],
    ],
    ids=["one merges", "half merge", "one splits", "one has more", "one has none"],
)
def test_chains_that_cut_things_up_differently(odd_chains):
    chains = [[groups] * 5 for groups in (odd_chains + [[C, A, B]] * 4)[:4]]
    assert estimated(chains) == estimated(chains[::-1]) == [A, B, C]


def test_a_cluster_nested_in_another_is_kept():
    assert estimated([[[A, set(range(6))]] * 3] * 2) == [A, set(range(6))]


def test_a_node_that_draws_put_in_a_part_of_a_cluster_is_in_the_cluster():
    """Each draw has node 0 in another part. Node 39 comes with columns that lie mostly outside."""
    parts = [{0, *range(start, start + 3)} for start in (1, 4, 7, 10)]
    chains = [[[A - {0}, part, (part - {0}) | {37, 38, 39}]] for part in parts]
    assert estimated(chains)[0] == A


def test_a_tentative_detail_of_a_larger_cluster_is_left_out():
    """But not one that is firm, that holds most of its members' links, or that stands apart."""
    detail, firm, closed, apart = {0, 1, 2}, {3, 4, 5, 6}, {24, 25, 26, 27}, {34, 35, 36}
    members = blocks([A, closed, C - closed, range(34, 40)], SIZE).sides[0].memberships
    links = sparse.csr_array(members @ members.T * (1 - np.eye(SIZE)))
    chains = [[[A, C, firm, detail, closed, apart]] * 3] * 2 + [[[A, C, firm]] * 3]
    assert estimated(chains, links) == [A, C, firm, closed, apart]


def test_a_near_duplicate_or_a_pair_of_hubs_is_no_cluster():
    chains = [[[A, C, set(range(10)), {0, 24}, {38, 39}]] * 3, [[A, C, {0, 24}, {38, 39}]] * 3]
    assert estimated([*chains, chains[0]]) == [A, C, {38, 39}]


@settings(derandomize=True, deadline=None, max_examples=30)
@given(arrays(bool, st.tuples(*(st.integers(1, most) for most in (3, 4, 7, 4)))))
def test_summaries_of_any_draws_are_coherent(draws):
    columns = Columns.of(draws)
    far = np.roll(draws, -(draws.shape[1] // 2), axis=1)[..., None, :]
    both, either = (draws[..., None] & far).sum(2), (draws[..., None] | far).sum(2)
    lasting = (3 * both >= either).any(-1)[:, :, None]
    shared = draws & lasting & (draws.sum(2, keepdims=True) > 1)
    np.testing.assert_allclose(columns.relevance(), shared.any(3).mean(1))
    np.testing.assert_array_equal(columns.num_clusters(), draws.any(2).sum(2))
    found = clusters.estimate(columns)
    assert all(len(nodes) > 1 for nodes in found.members())
    # A slot of -1 picks the empty column that is appended.
    padded = np.pad(draws, [(0, 0)] * 3 + [(0, 1)])
    matches = np.take_along_axis(padded, found.slots[:, :, None], axis=3)
    np.testing.assert_allclose(found.probabilities.toarray(), matches.mean((0, 1)).T)


def test_chains_of_unequal_length_are_refused():
    with pytest.raises(ValueError, match="same number"):
        Columns.of([np.ones((2, 3, 1)), np.ones((1, 3, 1))])


def test_irrelevant_nodes_count_in_no_result():
    network = random_network(np.random.default_rng(0), "undirected", 6)
    memberships = np.array([[1, 0], [1, 0], [1, 0], [0, 1], [0, 1], [0, 0]])
    side = Side(memberships, np.array([1, 1, 0, 1, 0, 1]))
    fit = fit_of(network, [[parameters([side], np.eye(2), -2, noise_rate=0.1)]])
    assert fit.clusters() == [{"n0", "n1"}]
    assert fit.relevance().to_dict() == {f"n{i}": float(i < 2) for i in range(6)}


def test_memberships_align_with_clusters_dense_or_sparse(monkeypatch):
    network = random_network(np.random.default_rng(0), "undirected", SIZE)
    chains = [[blocks(groups, SIZE) for groups in ([B, A], [A, B], [A, B - {23}])]]
    fit = fit_of(network, chains)
    table = fit.memberships()
    assert [set(table.index[table[k] > 0.5]) for k in table] == fit.clusters()
    assert table.loc["n23"].tolist() == pytest.approx([0, 2 / 3])
    monkeypatch.setattr(clusters, "_MOST_DENSE_CELLS", 0)
    pd.testing.assert_frame_equal(fit.memberships().sparse.to_dense(), table)


def test_a_bipartite_fit_gives_pairs_of_results():
    fit, _ = random_fit("bipartite", shape=(1, 1))
    for results in (fit.relevance(), fit.memberships()):
        assert [list(result.index) for result in results] == list(fit.network.nodes)
    for found, nodes in zip(fit.clusters(), fit.network.nodes, strict=True):
        assert set() < set().union(*found) <= set(nodes)
