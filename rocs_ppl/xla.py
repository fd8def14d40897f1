"""Every option and attribute that the package gives to XLA, and compiling in the background.

None of them is a stable interface, so each is tried once on a tiny program. Where XLA refuses one,
the same code runs without it, more slowly.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, lru_cache, partial, wraps
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.xla_metadata import set_xla_metadata

Options = tuple[tuple[str, Any], ...]

FUSION: Options = (
    ("xla_cpu_prefer_vector_width", 512),
    ("xla_backend_optimization_level", 2),  # as fast as 3, and compiles a quarter sooner
    # A fused loop can hold no library call, windowed reduction or operation split among threads.
    ("xla_cpu_experimental_ynn_fusion_type", ""),
    ("xla_disable_hlo_passes", "tree_reduction_rewriter,cpu-parallel-task-assigner"),
)
"""What lets `loop` become one kernel on a CPU."""

WIDE_ITERATION: Options = (
    # The first pass hoists each edge's coefficient out of the loop, into arrays far larger than the
    # graph. The second hands sums to a library that is slow on tall arrays.
    ("xla_disable_hlo_passes", "while-loop-invariant-code-motion,dot-library-rewriter"),
)
"""For fixed-point iterations over a graph's edges."""

NARROW_ITERATION: Options = (*WIDE_ITERATION, ("xla_backend_optimization_level", 1))
"""With few columns, the highest level turns such an iteration's loads into slower gathers."""

_ONE_KERNEL = {"xla_cpu_small_call": "true", "inlineable": "false"}

# Part of JAX's cache keys, so that a function traced for fusion is never reused without it.
_fusing = jax.make_user_context(default_value=False)
_starting = threading.Lock()


def start_compiling(
    function: Callable[..., Any],
    static: tuple[Any, ...],
    arrays: Any,
    options: Options,
    donated: tuple[int, ...] = (),
) -> Future[Any]:
    """Start to compile ``function(*static, *arrays)`` for these shapes, unless that is done.

    Tracing in another thread is safe as long as ``function`` calls no NumPyro primitive, whose
    stack of handlers all threads share. JAX's precision and device are a thread's own, so they
    are handed over. The result may overwrite the ``donated`` arrays.
    """
    leaves, structure = jax.tree.flatten(arrays)
    shapes = tuple((np.shape(leaf), jnp.result_type(leaf)) for leaf in leaves)
    settings = jax.config.read("jax_enable_x64"), default_device()
    with _starting:
        return _start(function, static, structure, shapes, options, donated, *settings)


def default_device() -> Any:
    """The device on which JAX would compute in this thread."""
    chosen = jax.config.values["jax_default_device"]
    is_device = not (chosen is None or isinstance(chosen, str))
    return chosen if is_device else jax.local_devices(backend=chosen)[0]


def jit(
    function: Callable[..., Any], options: Options = FUSION, donated: tuple[int, ...] = ()
) -> Any:
    """`jax.jit` with these options, if the default device takes them."""
    return _jit(function, options if accepts(options, default_device()) else (), donated)


@cache
def accepts(options: Options, device: Any) -> bool:
    """Whether a small loop compiles under these options, and gives the right answer."""
    if device.platform != "cpu":
        return False

    def count(start: jax.Array) -> jax.Array:
        return loop(3, lambda _, x: repeat(0, 2, lambda _, y: y + 1, x), start)

    try:
        with jax.default_device(device):
            return bool(np.all(np.asarray(_jit(count, options)(np.zeros(2, np.float32))) == 6))
    except RuntimeError, TypeError, ValueError:
        return False


def loop[Carry](length: Any, body: Callable[[Any, Carry], Carry], carry: Carry) -> Carry:
    """`jax.lax.fori_loop`, which under `FUSION` becomes a single kernel.

    XLA otherwise dispatches each operation of the body separately, which costs several times the
    arithmetic of a flip. The mark rides on the first array of the result, which must be used.
    """

    def run(carry: Carry) -> Carry:
        return repeat(0, length, body, carry)

    if not _fusing.value:
        return run(carry)
    traced = jax.make_jaxpr(run)(carry)

    def kernel(constants: list[Any], leaves: list[Any]) -> list[Any]:
        first, *rest = jax.core.eval_jaxpr(traced.jaxpr, constants, *leaves)
        return [jnp.where(_reads(constants + leaves), first, jnp.zeros_like(first)), *rest]

    first, *rest = jax.jit(kernel)(list(traced.consts), jax.tree.leaves(carry))
    first = set_xla_metadata(first, **_ONE_KERNEL)
    return jax.tree.unflatten(jax.tree.structure(carry), [first, *rest])


def repeat[Carry](
    start: Any, stop: Any, body: Callable[[Any, Carry], Carry], carry: Carry
) -> Carry:
    """`jax.lax.fori_loop`, for use inside `loop`."""
    return jax.lax.fori_loop(start, stop, sealed(body), carry)


def when[Carry](condition: jax.Array, update: Callable[[Carry], Carry], carry: Carry) -> Carry:
    """Update if ``condition`` holds. Unlike `jax.lax.cond`, this never copies what it leaves."""
    return repeat(0, condition.astype(int), lambda _, carry: update(carry), carry)


def sealed[Carry](body: Callable[..., Carry]) -> Callable[..., Carry]:
    """The body of a loop or branch inside `loop`, as a kernel of its own where that is needed.

    On several cores, XLA refuses to fuse a body in which two operations on large
    arrays could run side by side, however few elements they read. It does not look into a kernel.
    """
    if not _fusing.value:
        return body

    def call(*arguments: Any) -> Carry:
        # The mark goes on whatever made a value, so those that only pass through must not get it.
        given = {id(leaf) for leaf in jax.tree.leaves(arguments)}
        return jax.tree.map(
            lambda leaf: leaf if id(leaf) in given else set_xla_metadata(leaf, **_ONE_KERNEL),
            jax.jit(body)(*arguments),
        )

    return call


def _jit(function: Callable[..., Any], options: Options, donated: tuple[int, ...] = ()) -> Any:
    @wraps(function)
    def traced(*arguments: Any) -> Any:
        # A GPU would otherwise round the factors of a product to three digits.
        with _fusing(options == FUSION), jax.default_matmul_precision("highest"):
            return function(*arguments)

    return jax.jit(traced, donate_argnums=donated, compiler_options=dict(options))


@lru_cache(maxsize=256)
def _start(
    function: Any,
    static: Any,
    structure: Any,
    shapes: Any,
    options: Options,
    donated: tuple[int, ...],
    x64: bool,
    device: Any,
) -> Future[Any]:
    def build() -> Any:
        with jax.enable_x64(x64), jax.default_device(device):
            arrays = structure.unflatten(jax.ShapeDtypeStruct(*shape) for shape in shapes)
            return jit(partial(function, *static), options, donated).lower(*arrays).compile()

    pool = ThreadPoolExecutor(1)
    future = pool.submit(build)
    pool.shutdown(wait=False)
    return future


def _reads(operands: list[Any]) -> jax.Array:
    """True, in a way that reads every operand: JAX 0.10 aborts if a kernel leaves one unread."""
    keys = [jnp.issubdtype(x.dtype, jax.dtypes.prng_key) for x in operands]
    arrays = [
        jax.random.key_data(x) if is_key else x for x, is_key in zip(operands, keys, strict=True)
    ]
    return sum((x[(0,) * x.ndim] > 0 for x in arrays if x.size), jnp.zeros((), int)) <= len(arrays)
