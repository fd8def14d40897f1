"""What a fit says of itself when chains differ, or share a poor explanation."""

import networkx as nx
import numpy as np
import pytest

import rocs_ppl as rp
from rocs_ppl.blockmodel.parameters import Side
from rocs_ppl.fitting.checkpoint import to_fit, to_run
from tests.posterior.handmade import blocks, fit_of, parameters

SIZE = 60
THIRDS = [range(20), range(20, 40), range(40, 60)]
STRIPES = [range(start, SIZE, 3) for start in range(3)]
NETWORK = rp.Network(nx.planted_partition_graph(3, 20, 0.8, 0.02, seed=0))


def fit_with(groups_by_chain, log_liks=None, num_draws=20):
    """Nodes' effects differ, so that no two pairs tie."""
    effects = (np.random.default_rng(0).normal(0, 0.5, SIZE).astype(np.float32),)
    chains = [[blocks(x, SIZE)._replace(effects=effects)] * num_draws for x in groups_by_chain]
    fit = fit_of(NETWORK, chains)
    run = to_run(fit)
    for chain, shift in zip(run.draws, log_liks or [], strict=False):
        chain[:] = [draw._replace(log_lik=draw.log_lik + 50 + shift) for draw in chain]
    return to_fit(run, NETWORK, "logistic", fit.record)


def words(fit):
    return " ".join(str(fit).split())


def test_halves_that_match_are_stable():
    fit = fit_with([THIRDS] * 4)
    assert fit.stability().to_dict() == {"clusters": 1, "top_links": 1}
    assert str(fit).splitlines()[1].startswith("Stable: two halves")
    assert "Next: fit with num_chains" not in words(fit)


def test_halves_that_differ_are_not_and_more_chains_are_advised():
    fit = fit_with([THIRDS, THIRDS, STRIPES, STRIPES], num_draws=50)
    assert (fit.stability() < 0.3).all()
    assert "Not stable" in words(fit)
    assert "num_chains=16" in words(fit)
    assert "draw more" in words(fit_with([THIRDS, THIRDS, STRIPES, STRIPES]))
    with pytest.raises(ValueError, match="has one"):
        fit_with([THIRDS]).stability()


def test_stuck_chains_decide_no_result_but_count_against_convergence(tmp_path):
    fit = fit_with([[], THIRDS, [], THIRDS, []], [-1000, -400, -1000, -420, -1000])
    fit.save(tmp_path / "fit.nc")
    for each in fit, rp.load(tmp_path / "fit.nc"):
        assert each.clusters() == list(map(set, THIRDS))
        assert each.predict([(0, 1)]) == pytest.approx(fit_with([THIRDS]).predict([(0, 1)]))
        assert "leave out chains 0, 2 and 4, stuck" in words(each)
        assert each.diagnostics()["r_hat"]["train_log_lik"] > 1.5
        assert not each.converged


@pytest.mark.parametrize(
    ("groups", "log_lik", "is_remarked"), [([], -1000, True), (THIRDS, -400, False)]
)
def test_agreement_on_a_bad_mode_is_remarked(groups, log_lik, is_remarked):
    fit = fit_with([groups] * 4, [log_lik] * 4)
    assert ("Do not rely on this fit" in words(fit)) == is_remarked


def test_what_the_links_cannot_show_is_no_cluster():
    graph = nx.disjoint_union_all([nx.complete_graph(20), nx.complete_graph(20), nx.empty_graph(2)])
    graph.add_edge(0, 39)
    columns = [[*range(20), 40], range(39), range(20, 30), range(20, 40)]
    memberships = blocks(columns, 42, slots=4).sides[0].memberships
    draw = parameters([Side(memberships, np.ones(42))], np.diag([5, 1, 0, 5]), -3)
    fit = fit_of(rp.Network(graph), [[draw] * 2])
    assert fit.clusters() == [set(range(20)), set(range(20, 40))]
    assert fit.relevance()[40] == 0


def test_a_cluster_of_nearly_everyone_stays_if_the_rest_keep_to_themselves():
    graph = nx.disjoint_union(nx.complete_graph(50), nx.complete_graph(4))
    fit = fit_of(rp.Network(graph), [[blocks([range(50), range(50, 54)], 54)]])
    assert list(map(len, fit.clusters())) == [50, 4]
