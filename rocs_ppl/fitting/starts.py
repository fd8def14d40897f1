"""Starting states, found in the background while the sweep compiles or earlier chains run."""

from concurrent.futures import Future, ThreadPoolExecutor

import jax

from rocs_ppl.gibbs.chain import ChainState
from rocs_ppl.gibbs.runner import result_of
from rocs_ppl.gibbs.start.state import Starter


class Starts:
    def __init__(self, starter: Starter, seed: int) -> None:
        self.starter, self.seed, self.x64 = starter, seed, jax.config.read("jax_enable_x64")
        self.pool = ThreadPoolExecutor(1)
        self.futures: dict[int, Future[ChainState]] = {}

    def prepare(self, chains: range) -> None:
        for chain in chains:
            if chain not in self.futures:
                self.futures[chain] = self.pool.submit(self._find, chain)

    def take(self, chain: int) -> ChainState:
        self.prepare(range(chain, chain + 1))
        return result_of(self.futures.pop(chain))

    def close(self) -> None:
        self.pool.shutdown(wait=False, cancel_futures=True)

    def _find(self, chain: int) -> ChainState:
        with jax.enable_x64(self.x64):
            return self.starter.of_chain(self.seed, chain)
