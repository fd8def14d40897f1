"""A signed network, from its input to the command line."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import rocs_ppl as rp
from rocs_ppl.cli import main
from rocs_ppl.plots.arrangement import arrange
from rocs_ppl.plots.rasters import adjacency_raster

SIZE = 60
CAMPS = np.arange(SIZE) // 20
ALLIED = np.where(CAMPS[:, None] == CAMPS, 1, -1)
PAIRS = np.argwhere(~np.eye(SIZE, dtype=bool))
MODEL, SCHEDULE = rp.ROCS(max_clusters=8), (2, 100, 20, 3)


@pytest.fixture(scope="module")
def signs():
    """Links are at random, so only their signs show the camps. Both ways err together."""
    rng = np.random.default_rng(0)
    errs = np.triu(rng.random((SIZE, SIZE)) < 0.1, 1)
    return (
        (rng.random((SIZE, SIZE)) < 0.35)
        * ALLIED
        * (1 - 2 * (errs | errs.T))
        * ~np.eye(SIZE, dtype=bool)
    )


@pytest.fixture(scope="module")
def fit(signs):
    return MODEL.fit(rp.Network(signs, outcome="sign"), *SCHEDULE, progress=False)


@pytest.mark.parametrize(
    "build",
    [
        lambda edges: rp.Network.from_edges(edges, outcome="sign"),
        lambda edges: rp.Network(
            nx.Graph([(a, b, {"sign": w}) for a, b, w in edges]), outcome="sign"
        ),
        lambda _: rp.Network([[0, 2, 0], [5, 0, -1], [0, -3, 0]], outcome="sign"),
    ],
)
def test_every_input_gives_the_same_signs_and_mixed_graph(build):
    network = build([(0, 1, 2.5), (1, 0, 1), (1, 2, -4)])
    assert (network.kind, network.values.tolist()) == ("undirected", [1, -1])
    assert network.hide([(1, 0)]).values.tolist() == [-1]
    result = rp.wvrn_mg(network, {0: "for", 2: "against"})
    assert (result.graph.num_dissimilar, result.labels[1]) == (1, "for")


def test_a_pair_with_both_signs_is_refused_with_advice_that_works():
    edges = [("a", "b", 1), ("b", "a", -1)]
    with pytest.raises(
        ValueError, match=r"\('a', 'b'\) has a positive and a negative.*directed=True"
    ):
        rp.Network.from_edges(edges, outcome="sign")
    assert rp.Network.from_edges(edges, directed=True, outcome="sign").values.tolist() == [1, -1]
    assert rp.Network([[0, 1], [-1, 0]], outcome="sign").kind == "directed"
    with pytest.raises(ValueError, match="outcome='sign'"):
        rp.Network.from_edges(edges)


def test_the_camps_come_back(fit):
    assert pd.crosstab(fit.factions(), CAMPS).to_numpy().max(1).tolist() == [20, 20, 20]
    assert (
        rp.best_match_f1(fit.clusters(), [set(np.flatnonzero(k == CAMPS)) for k in range(3)]) > 0.95
    )
    table = fit.cluster_table()
    assert (table["mean_inside"] > 0.6).all()
    assert (table["mean_outside"] < -0.6).all()
    assert (np.diag(fit.interactions("sign"))[:3] > 2).all()
    assert fit.scalars()["sign_reciprocity"].mean() > 3
    assert "Do not rely" not in str(fit)


def test_a_sign_follows_the_camps_unless_the_other_direction_knows_better(fit, signs):
    means, back, allied = fit.predict_value(PAIRS), signs.T[*PAIRS.T], ALLIED[*PAIRS.T]
    assert (means * allied)[back == 0].mean() == pytest.approx(0.8, abs=0.08)
    assert (means * back)[back == -allied].mean() > 0.3
    pair = tuple(PAIRS[back == -allied][0])
    terms = fit.explain(*pair, of="sign").terms["contribution"]
    assert terms["the other direction"] * signs.T[pair] > 1
    mean, lower, upper = fit.predict_value([pair], interval=0.9).iloc[0]
    assert -1 < lower < mean < upper < 1


def test_the_probabilities_of_one_pairs_values_add_up(fit):
    negative, none, positive = np.exp(fit.log_predictive([(0, 59)] * 3, [-1, 0, 1]))
    assert negative + none + positive == pytest.approx(1)
    assert 1 - none == pytest.approx(fit.predict([(0, 59)])[0], abs=1e-5)
    assert (positive - negative) / (1 - none) == pytest.approx(
        fit.predict_value([(0, 59)])[0], 1e-4
    )
    pointwise = fit.idata_with_log_likelihood().log_likelihood["link"]
    assert np.exp(pointwise[..., 58]).mean() == pytest.approx(
        [none, positive, negative][fit.network.values_at([0], [59])[0]], abs=1e-5
    )


def test_checks_and_pictures_look_at_the_signs(fit):
    checks = fit.posterior_predictive(40).checks()
    assert checks["p_value"][["share_negative", "balanced_triangles"]].between(0.02, 0.98).all()
    assert checks["mean"]["mutual_agreement"] > 0.95
    pixels = adjacency_raster(fit.network, *arrange(fit, fit.network) * 2).values
    assert np.sum(pixels[..., 0] > pixels[..., 2] + 0.5) == np.sum(fit.network.values < 0)
    assert "negative" in [x.get_text() for x in rp.plots.network(fit).get_legend().get_texts()]


def test_the_command_gives_the_same_fit_and_it_extends(fit, signs, tmp_path):
    np.save(tmp_path / "signs.npy", signs)
    options = zip(("num-chains", "num-warmup", "num-samples", "thinning"), SCHEDULE, strict=True)
    arguments = [f"--{name}={value}" for name, value in [*options, ("max-clusters", 8)]]
    command = ["fit", str(tmp_path / "signs.npy"), "--outcome=sign", f"--out={tmp_path}"]
    assert main([*command, *arguments]) == 0
    assert pd.read_csv(tmp_path / "nodes.csv")["faction"].tolist() == fit.factions().tolist()
    assert "mean_sign" in pd.read_csv(tmp_path / "links.csv")
    assert "Factions" in (tmp_path / "report.html").read_text()
    longer = (MODEL.extend(x, 2, progress=False) for x in (rp.load(tmp_path / "fit.nc"), fit))
    np.testing.assert_array_equal(*(x.predict_value(PAIRS[:9]) for x in longer))


class ByCamp:
    def fit(self, network):
        return self

    def predict(self, pairs):
        return np.zeros(len(pairs))

    def predict_value(self, pairs):
        return ALLIED[*np.transpose(pairs)]


def test_a_study_scores_the_values_and_caches_them(signs, tmp_path):
    methods = {"camps": ByCamp(), "blind": rp.baselines.Jaccard()}
    for _ in range(2):
        study = rp.evaluate(
            rp.Network(signs, outcome="sign"), methods, cache=tmp_path, progress=False
        )
        assert study.summary()["sign_auc", "mean"].tolist() == pytest.approx(
            [0.9, np.nan], 0.06, nan_ok=True
        )
    counts = rp.Network(ALLIED + 1, outcome="count")
    assert (
        rp.evaluate(counts, ByCamp(), progress=False).table()["rank_correlation"].item()[:5]
        == "1.000"
    )
