"""Fits that many tests share. Each new model or shape would cost seconds of compilation."""

import os

import pytest

import rocs_ppl as rp

# Most of the tests' time would go on optimising programs that run once. The sweep gives its own
# options, so it compiles as it does for users.
os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=0")


@pytest.fixture(scope="session")
def synthetic():
    """Three overlapping clusters among noise nodes, 50 nodes in all."""
    return rp.datasets.synthetic(0)


@pytest.fixture(scope="session")
def synthetic_fit(synthetic):
    """The default model's fit of it, with 4 chains of 50 draws."""
    schedule = {"num_chains": 4, "num_warmup": 400, "num_samples": 50, "thinning": 4}
    return rp.ROCS().fit(synthetic.network, progress=False, **schedule)
