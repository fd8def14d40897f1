"""A job scheduler's SIGTERM, handled as Ctrl-C is, and work that neither may cut short."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def sigterm_as_interrupt() -> Iterator[None]:
    """Raise `KeyboardInterrupt` on SIGTERM, unless the program has its own way with it."""
    is_unclaimed = signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    with _handling([signal.SIGTERM] if is_unclaimed else [], signal.default_int_handler):
        yield


@contextmanager
def interrupts_deferred() -> Iterator[None]:
    """Let the block finish before a Ctrl-C or a SIGTERM takes effect."""
    received: list[int] = []
    with _handling([signal.SIGINT, signal.SIGTERM], lambda number, _: received.append(number)):
        yield
    for number in received[:1]:
        signal.raise_signal(number)


@contextmanager
def _handling(numbers: list[signal.Signals], handler: Any) -> Iterator[None]:
    # Only the main thread receives signals, and a handler set outside Python cannot be put back.
    is_main = threading.current_thread() is threading.main_thread()
    ours = [number for number in numbers if is_main and signal.getsignal(number) is not None]
    previous = {number: signal.signal(number, handler) for number in ours}
    try:
        yield
    finally:
        for number, old in previous.items():
            signal.signal(number, old)
