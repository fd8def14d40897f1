import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from rocs_ppl.data.interrupts import interrupts_deferred, sigterm_as_interrupt


@pytest.fixture(autouse=True)
def default_handler():
    before = signal.signal(signal.SIGTERM, signal.SIG_DFL)
    yield
    signal.signal(signal.SIGTERM, before)


def test_sigterm_interrupts_once_a_deferring_block_is_done():
    steps = []

    def work():
        with sigterm_as_interrupt(), sigterm_as_interrupt():
            with interrupts_deferred():
                signal.raise_signal(signal.SIGTERM)
                steps.append("saved")
            steps.append("went on")

    with pytest.raises(KeyboardInterrupt):
        work()
    assert (steps, signal.getsignal(signal.SIGTERM)) == (["saved"], signal.SIG_DFL)


def test_other_threads_and_a_programs_own_handler_are_left_alone():
    @sigterm_as_interrupt()
    def handler_inside():
        return signal.getsignal(signal.SIGTERM)

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(handler_inside).result() == signal.SIG_DFL
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    assert handler_inside() == signal.SIG_IGN
