"""Keeping compiled code between runs. Only the command does this: it owns its process."""

import glob
import os
import re
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs

MAX_CACHE_BYTES = 500_000_000

_DAMAGED = re.compile(r"Error (?:read|writ)ing persistent compilation cache entry for '(.+?)'")


def cache_compiled_code() -> None:
    """Let a second run of the same size skip compiling. JAX reads these when it is imported."""
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        folder = platformdirs.user_cache_path("rocs_ppl") / "jax"
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError:
            return
        os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
        with suppress(OSError):  # another run may be pruning too
            _prune(folder)
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    # JAX 0.10.1 logs two pages of false alarms about the processor for each entry that it loads.
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")


def _prune(folder: Path) -> None:
    """Keep the entries used last. JAX's own limit fails for good after one killed write."""
    entries = {path: path.stat() for path in folder.glob("*-cache")}
    total = 0
    for path in sorted(
        entries, key=lambda path: -max(entries[path].st_atime, entries[path].st_mtime)
    ):
        if (total := total + entries[path].st_size) > MAX_CACHE_BYTES:
            path.unlink()


def discard_damaged_entries() -> None:
    """Delete an entry that JAX warns of, in place of the warning. JAX never writes over one."""
    show = warnings.showwarning

    def discard_or_show(message: Any, *where: Any, **more: Any) -> None:
        damaged, folder = _DAMAGED.match(str(message)), os.environ.get("JAX_COMPILATION_CACHE_DIR")
        if damaged and folder:
            with suppress(OSError):
                # The warning names the function and not the entry, so all its sizes go.
                for path in Path(folder).glob(f"{glob.escape(damaged[1])}-*-cache"):
                    path.unlink(missing_ok=True)
                return
        show(message, *where, **more)

    warnings.showwarning = discard_or_show
