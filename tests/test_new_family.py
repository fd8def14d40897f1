"""The recipe in docs/architecture.md, run as it stands."""

import re
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import rocs_ppl as rp
from rocs_ppl.blockmodel.families import FAMILIES
from tests.gibbs import geweke
from tests.gibbs.tiny import Case


@pytest.fixture(autouse=True)
def probit(monkeypatch):
    page = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text()
    (recipe,) = re.findall(r"(?s)```python\n(.*?)```", page)
    exec(recipe, names := {})
    monkeypatch.setitem(FAMILIES, "probit", names["Probit"]())


def test_its_sweep_is_exact():
    assert not geweke.failures(Case.of("probit", "directed"))


def test_everything_after_the_fit_works(tmp_path):
    graph, model = nx.ring_of_cliques(4, 7), rp.ROCS(link="probit")
    model.fit(rp.Network(graph, missing=[(2, 3)]), 2, 200, 20, 2, progress=False).save(
        tmp_path / "f"
    )
    fit = model.extend(rp.load(tmp_path / "f"), progress=False)
    assert sorted(map(sorted, fit.clusters())) == np.arange(28).reshape(4, 7).tolist()
    assert fit.top_links(1).iloc[0, :2].tolist() == [2, 3]
    assert fit.explain(2, 3).terms.index[1].startswith("both in cluster")
    assert fit.predict_new(links=[2, 3, 4])[5] > 0.5
    assert 0.02 < fit.posterior_predictive(20).checks().p_value["density"] < 0.98
    pointwise = fit.idata_with_log_likelihood().log_likelihood["link"].to_numpy()
    np.testing.assert_allclose(pointwise.sum(-1), fit.samples.log_lik, atol=0.01)
    assert "probit link" in str(fit)
