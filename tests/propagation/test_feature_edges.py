import numpy as np
import pandas as pd
import pytest

import rocs_ppl as rp
from rocs_ppl.propagation import feature_edges

CLASSES = np.repeat([0, 1], 100)
LABELS = pd.Series(CLASSES)[::10]
FEATURES = np.random.default_rng(0).normal(size=(200, 3)) + 2.5 * CLASSES[:, None]


@pytest.mark.parametrize("degree", [0, 4])
def test_features_classify_where_the_edges_cannot(blocks, degree):
    matrix, _ = blocks((100, 100), degree=degree, across=1)
    result = rp.wvrn_mg(matrix, LABELS, features=pd.DataFrame(FEATURES)[::-1])
    assert result.feature_weight > 0
    assert (result.labels == CLASSES).mean() > 0.93
    assert result.graph.num_similar == matrix.nnz // 2


def test_useless_features_change_nothing(blocks):
    matrix, _ = blocks((100, 100), degree=4, across=0.05)
    result = rp.ir_mg(matrix, LABELS, features=np.random.default_rng(1).permutation(FEATURES))
    assert result.feature_weight == 0
    assert result.scores.equals(rp.ir_mg(matrix, LABELS).scores)
    assert "did not help" in str(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"features": FEATURES[:5]}, "5 rows"), ({"features": FEATURES, "gamma": 0}, "gamma=0")],
)
def test_bad_features_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        rp.wvrn_mg(np.zeros((200, 200)), LABELS, **options)


def test_too_many_nodes_are_refused_before_the_features_are_read(monkeypatch):
    monkeypatch.setattr(feature_edges, "MAX_NODES", 199)
    with pytest.raises(ValueError, match=r"200 nodes for features.*the limit is 199"):
        rp.wvrn_mg(np.zeros((200, 200)), LABELS, features="not a table")
