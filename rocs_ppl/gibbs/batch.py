"""Many chains as one program, which is the work that suits an accelerator."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

import jax
import numpy as np

is_batched = jax.make_user_context(default_value=False)
"""Whether what is being traced will run on a batch. It is a part of JAX's cache keys."""


def mapped(function: Callable[..., Any], shared: Any, own: Any) -> Any:
    """``function(shared, *own)`` for each chain, where ``own`` is `stacked`."""
    with is_batched(True):
        return jax.vmap(partial(function, shared))(*own)


def stacked(trees: Sequence[Any], width: int) -> Any:
    """The last one is repeated up to ``width``, so that a part of the chains compiles nothing."""
    filled = [*trees, *[trees[-1]] * (width - len(trees))]
    return jax.tree.map(lambda *leaves: np.stack(leaves), *filled)


def unstacked(tree: Any, count: int) -> list[Any]:
    on_host = jax.device_get(tree)
    return [jax.tree.map(itemgetter(index), on_host) for index in range(count)]
