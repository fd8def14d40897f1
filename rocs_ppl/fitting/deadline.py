"""A limit on the seconds that a fit takes."""

import time

from rocs_ppl.gibbs.runner import Run


class Deadline:
    """Its clock starts at once, but compiling may take at most half the time from the sweeps."""

    def __init__(self, max_seconds: float | None) -> None:
        self.max_seconds = max_seconds or float("inf")
        self.end = time.monotonic() + self.max_seconds
        self.compiled_at: float | None = None

    def has_passed(self) -> bool:
        """Ask after a round."""
        now = time.monotonic()
        if self.compiled_at is None:
            self.compiled_at, self.end = now, max(self.end, now + self.max_seconds / 2)
        return now > self.end

    def cut_warm_up(self, run: Run, num_samples: int, length: int) -> int:
        """Shorten a warm-up that would leave no time for draws, and give the sweeps that follow."""
        now, since = time.monotonic(), self.compiled_at
        if since is None or run.num_samples or now - since <= (self.end - since) / 10:
            return length
        total = run.sweeps + int(max(self.end - now, 0) / run.sweep_seconds)
        affordable = max(total // 2, total - length, run.sweeps)
        if affordable >= 0.9 * run.num_warmup:
            return length
        thinning = min((total - affordable) // num_samples + 1, run.thinning)
        run.update(num_warmup=affordable, thinning=thinning)
        return num_samples * thinning
