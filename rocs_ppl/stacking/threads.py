"""Linear algebra on one thread."""

from collections.abc import Iterator
from contextlib import contextmanager

import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, for the controller to find)
from threadpoolctl import ThreadpoolController

_CONTROLLER = ThreadpoolController()


@contextmanager
def on_one_thread() -> Iterator[None]:
    """On a busy machine, BLAS threads that wait for each other made small products up to a
    hundred times slower. Executors spread whole runs over the cores instead."""
    with _CONTROLLER.limit(limits=1, user_api="blas"):
        yield
