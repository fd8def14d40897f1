import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from rocs_ppl.stacking.products import capped_product, largest_in_rows, row_products


def matrix(seed, shape=(30, 20), density=0.3):
    return sparse.random_array(shape, density=density, format="csr", rng=seed, dtype=np.float32)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(150, 1000))
def test_a_capped_product_is_the_largest_entries_of_the_whole(seed, most):
    left, right = matrix(seed), matrix(seed + 1).T.tocsr()
    whole, capped = (left @ right).toarray(), capped_product(left, right, most).toarray()
    assert np.count_nonzero(capped) == min(most, np.count_nonzero(whole))
    assert capped[capped > 0] == pytest.approx(whole[capped > 0])
    assert whole[capped == 0].max(initial=0) <= capped[capped > 0].min()


def test_a_capped_product_does_not_pass_through_a_huge_hub():
    size = 100_000
    ends = np.r_[np.zeros(size - 3, int), 1, 2], np.r_[np.arange(3, size), 2, 3]
    links = sparse.csr_array((np.ones(size - 1), ends), shape=(size, size))
    square = capped_product(links + links.T, links + links.T, size)
    assert (square[1, 3], square[4, 5]) == (1, 0)


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csr_array.toarray])
def test_sparse_and_dense_matrices_give_the_same(form):
    left, right, (rows, columns) = matrix(0), matrix(1), np.indices((30, 30)).reshape(2, -1)
    expected = (left @ right.T).toarray().ravel()
    assert row_products(form(left), form(right), rows, columns) == pytest.approx(expected)
    kept = np.sort(largest_in_rows(form(left), 4).toarray())
    assert kept[:, -4:] == pytest.approx(np.sort(left.toarray())[:, -4:])
    assert not kept[:, :-4].any()
