"""Compiling in threads, so that a job's later steps compile while its first ones run."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from typing import Any

import jax

# The first pass hoists each edge's coefficient out of the loop, into arrays far larger than the
# graph. The second hands sums to a library that is slow on tall arrays. Unknown names are ignored.
_OPTIONS: dict[str, Any] = {
    "xla_disable_hlo_passes": "while-loop-invariant-code-motion,dot-library-rewriter"
}


def start_compiling(
    function: Callable[..., Any], static: tuple[Any, ...], *arrays: Any, reuse_last: bool = False
) -> Future[Any]:
    """Start to compile ``function(*static, *arrays)`` for these shapes, unless that is done."""
    leaves, structure = jax.tree.flatten(arrays)
    shapes = tuple((leaf.shape, leaf.dtype) for leaf in leaves)
    return _start(function, static, structure, shapes, (len(arrays) - 1,) * reuse_last)


def run_compiled(
    function: Callable[..., Any], static: tuple[Any, ...], *arrays: Any, reuse_last: bool = False
) -> Any:
    """Return ``function(*static, *arrays)``, compiled, in double precision where they are.

    With `reuse_last` the result overwrites the last argument, which must not be used again.
    """
    with jax.enable_x64():
        arrays = jax.device_put(arrays, may_alias=True)
        return start_compiling(function, static, *arrays, reuse_last=reuse_last).result()(*arrays)


@cache
def _start(function: Any, static: Any, structure: Any, shapes: Any, donated: Any) -> Future[Any]:
    # With few columns, the highest level turns a sweep's loads into slower vector gathers.
    wide = any(len(shape) == 3 and shape[1] * shape[2] >= 8 for shape, _ in shapes)
    options: Any = _OPTIONS if wide else _OPTIONS | {"xla_backend_optimization_level": 1}

    def build() -> Any:
        with jax.enable_x64():
            arrays = structure.unflatten(jax.ShapeDtypeStruct(*shape) for shape in shapes)
            jitted = jax.jit(partial(function, *static), donate_argnums=donated)
            return jitted.lower(*arrays).compile(options)

    pool = ThreadPoolExecutor(1)
    future = pool.submit(build)
    pool.shutdown(wait=False)
    return future
