import numpy as np
import pandas as pd
import pytest

import rocs_ppl as rp

ARCS = rp.Network.from_edges([("a", "b"), ("b", "c")], directed=True)
TABLE = pd.DataFrame(
    {"node": list("zcba"), "office": list("wyxx"), "age": ["1", "50", "30", "20"], "one": "k"}
)


def off_diagonal(network):
    return {name: x[~np.eye(3, dtype=bool)] for name, x in network.covariates.given().items()}


def test_each_form_gives_its_matrix_whatever_the_tables_order():
    network = ARCS.with_terms(TABLE, "same:office", "gap:age")
    network = network.with_terms(TABLE, "sender:age", "receiver:office", "either:age")
    expected = {  # for ab, ac, ba, bc, ca and cb
        "same:office": [1, 0, 1, 0, 0, 0],
        "gap:age": [10, 30, 10, 20, 30, 20],
        "sender:age": [20, 20, 30, 30, 50, 50],
        "receiver:office=y": [0, 1, 0, 1, 0, 0],
        "either:age": [50, 70, 50, 80, 70, 80],
    }
    pd.testing.assert_frame_equal(
        pd.DataFrame(off_diagonal(network)), pd.DataFrame(expected, dtype=float), atol=1e-4
    )


def test_the_sides_of_a_bipartite_network_have_a_table_each():
    network = rp.Network(np.eye(2, 3), bipartite=True)
    tables = pd.DataFrame({"x": [1, 2]}), pd.DataFrame({"x": [2, 5, 1]})
    found = network.with_terms(tables, "gap:x").covariates.given()["gap:x"]
    np.testing.assert_allclose(found, [[1, 4, 0], [0, 3, 1]], atol=1e-5)
    assert network.with_terms((None, tables[1]), "receiver:x").covariates.names == ["receiver:x"]


@pytest.mark.parametrize(
    ("table", "term", "message"),
    [
        (TABLE, "office", "FORM:COLUMN"),
        (TABLE, "same:floor", "no column 'floor'"),
        (TABLE, "gap:office", "use 'same:office'"),
        (TABLE, "sender:one", "same for every node"),
        (TABLE[:3], "gap:age", "'a' is not in the attributes"),
        (TABLE.replace("30", ""), "gap:age", "'b' has no value of 'age'"),
    ],
)
def test_bad_terms_are_refused(table, term, message):
    with pytest.raises(ValueError, match=message):
        ARCS.with_terms(table, term)


def test_an_undirected_link_has_no_sender():
    with pytest.raises(ValueError, match="Use 'either:age'"):
        rp.Network.from_edges([("a", "b"), ("b", "c")]).with_terms(TABLE, "sender:age")
