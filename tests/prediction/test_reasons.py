import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit


def named(reasons, evidence):
    terms = reasons.terms
    return [nodes for nodes in terms.loc[terms["evidence"] == evidence, "nodes"] if nodes]


def test_every_reason_for_a_drug_can_be_looked_up(binding, binding_fit):
    links, (drugs, targets) = binding
    drug, target, chance = binding_fit.top_links(1, ["D20"]).iloc[0]
    reasons = binding_fit.explain(drug, target)
    assert (reasons.probability, reasons.state) == (pytest.approx(chance), "absent")
    binders = drugs[drug][6:][links[target][6:] == 1].nlargest(3)
    assert named(reasons, "nodes like the source") == [(name,) for name in binders.index]
    assert f"{binders.index[0]} ({binders.iloc[0]:.2f})" in repr(reasons)
    bound = targets[target][links.loc[drug] == 1].nlargest(3)
    assert named(reasons, "nodes like the target") == [(name,) for name in bound.index]
    paths = named(reasons, "paths of three steps")
    assert len(paths) == 3
    for other_target, other_drug in paths:
        assert (
            links.loc[drug, other_target]
            == links.loc[other_drug, [other_target, target]].min()
            == 1
        )


def test_the_weights_add_up_to_the_log_odds(binding_fit):
    for drug, target, chance in binding_fit.top_links(2, ["D0"]).to_numpy():
        shows = expit(binding_fit.explain(drug, target).terms["contribution"].sum())
        # An unknown pair shows a link, or is one of the few that go undiscovered.
        assert shows < chance < shows + 0.15


def test_shared_neighbours_and_clusters_are_named_whichever_end_is_first(with_rocs):
    source, target = with_rocs.top_links(1)[["source", "target"]].iloc[0]
    reasons, matrix = with_rocs.explain(source, target), with_rocs.network.adjacency()
    shared = named(reasons, "shared neighbours")
    assert len(shared) == 3
    assert np.all(matrix[np.ix_([source, target], np.ravel(shared))] == 1)
    clusters = [x for x in with_rocs.rocs.clusters() if {source, target} <= x]
    assert any(set(named(reasons, "clusters")[0]) <= cluster for cluster in clusters)
    turned = with_rocs.explain(target, source)
    assert repr(turned) == repr(reasons)
    own = [x.terms.set_index("evidence")["heading"] for x in (reasons, turned)]
    assert own[0]["source's own links"] == own[1]["target's own links"]
    assert own[0]["source's own links"].startswith(f"{source} has")


def test_a_known_link_is_not_its_own_evidence(binding, binding_fit):
    partners = binding[0].loc["D20"]
    reasons = binding_fit.explain("D20", partners.idxmax())
    assert reasons.state == "linked"
    assert reasons.probability < 1
    assert f"D20 has {partners.sum() - 1:.0f} neighbours" in reasons.terms["heading"].tolist()


def test_display_names_stay_text(binding_fit):
    reasons = binding_fit.explain("D0", "T0", names=({"D0": "<b>aspirin"}, None))
    assert "<b>aspirin" in repr(reasons)
    assert "&lt;b&gt;aspirin" in reasons._repr_html_()
    with pytest.raises(ValueError, match="is a pair"):
        binding_fit.explain("D0", "T0", names={"D0": "aspirin"})


def test_a_cluster_at_only_one_end_is_named(with_rocs, monkeypatch):
    source, target = with_rocs.top_links(1)[["source", "target"]].iloc[0]
    explanation = with_rocs.rocs.explain(source, target)
    explanation.terms["source_cluster"] = pd.NA
    monkeypatch.setattr(with_rocs.rocs, "explain", lambda *pair: explanation)
    assert re.search(
        rf"clusters: ({source}|{target}) to cluster", repr(with_rocs.explain(source, target))
    )
