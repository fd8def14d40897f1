"""Iterations compiled in double precision, while a job's earlier steps run."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import jax

from rocs_ppl import xla


def start_compiling(
    function: Callable[..., Any], static: tuple[Any, ...], *arrays: Any, reuse_last: bool = False
) -> Future[Any]:
    """Start to compile ``function(*static, *arrays)`` for these shapes, unless that is done."""
    is_wide = any(x.ndim == 3 and x.shape[1] * x.shape[2] >= 8 for x in jax.tree.leaves(arrays))
    options = xla.WIDE_ITERATION if is_wide else xla.NARROW_ITERATION
    with jax.enable_x64():
        donated = (len(arrays) - 1,) * reuse_last
        return xla.start_compiling(function, static, arrays, options, donated)


def run_compiled(
    function: Callable[..., Any], static: tuple[Any, ...], *arrays: Any, reuse_last: bool = False
) -> Any:
    """Return ``function(*static, *arrays)``, compiled, in double precision where they are.

    With `reuse_last` the result overwrites the last argument, which must not be used again.
    """
    with jax.enable_x64():
        return start_compiling(function, static, *arrays, reuse_last=reuse_last).result()(*arrays)
