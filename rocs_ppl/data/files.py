"""Writing files so that a failure loses nothing and a spreadsheet runs nothing."""

import io
import os
import platform
import re
import shutil
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

_ABANDONED_SECONDS = 3600
# Text that a spreadsheet would run as a formula. A signed number such as -1 is no formula.
_FORMULA = r"'*(?![+-]\d+(?:\.\d+)?\Z)[=+\-@\t\r]"
_IS_FORMULA = re.compile(_FORMULA)
ESCAPED_FORMULA = re.compile(f"^'(?={_FORMULA})")


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a temporary path, which replaces `path` if the block ends without an error."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    _clear_leftovers(target.parent)
    owner = f".writing-{_host()}-{os.getpid()}-"
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=owner) as folder:
            temporary = Path(folder, target.name)
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
    except OSError as error:
        if error.errno is not None:  # the user knows nothing of the temporary name
            error.filename = os.fspath(path)
        raise


@contextmanager
def atomic_buffer(path: str | os.PathLike[str]) -> Iterator[io.BytesIO]:
    """Give a file in memory, whose content replaces `path` if the block ends without an error.

    HDF5 and netCDF need this: after a write that fails, as on a full disk, their library
    crashes the process, so it must never touch the disk itself.
    """
    with atomic_write(path) as temporary:
        yield (buffer := io.BytesIO())
        temporary.write_bytes(buffer.getbuffer())


def _host() -> str:
    return f"{zlib.crc32(platform.node().encode()):08x}"


def _clear_leftovers(parent: Path) -> None:
    """Delete the folders of writes that were killed, but none of a write still going on."""
    for folder in parent.glob(".writing-*"):
        with suppress(OSError):
            owner = re.match(rf"\.writing-{_host()}-(\d{{1,9}})-", folder.name)
            # Whether a process on another machine lives cannot be asked.
            touched = max(path.stat().st_mtime for path in (folder, *folder.iterdir()))
            is_dead = owner is not None and not psutil.pid_exists(int(owner[1]))
            if is_dead or time.time() - touched > _ABANDONED_SECONDS:
                shutil.rmtree(folder)


def to_csv_text(frame: pd.DataFrame) -> str:
    """Return a table as CSV, with its index as the first column if the index has a name.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which the readers
    of this package remove again.
    """
    named = any(name is not None for name in frame.index.names)
    frame = frame.reset_index(drop=not named, allow_duplicates=True).rename(columns=_escape)
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            cells = [_escape(cell) for cell in frame.iloc[:, position]]
            frame.isetitem(position, pd.Series(cells, dtype=object))
        elif isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0:
            # Formatting the zeros one by one would take most of the time.
            values = frame.iloc[:, position].to_numpy()
            texts = np.full(len(values), "0", dtype=object)
            texts[values != 0] = values[values != 0]
            frame.isetitem(position, pd.Series(texts, dtype=object))
    return frame.to_csv(index=False, lineterminator="\n")


def write_csv(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write `to_csv_text` of a table atomically."""
    text = to_csv_text(frame)
    # Excel reads UTF-8 correctly only after a byte-order mark.
    encoding = "utf-8" if text.isascii() else "utf-8-sig"
    with atomic_write(path) as temporary:
        temporary.write_text(text, encoding=encoding, newline="")


def _escape(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _IS_FORMULA.match(cell) else cell
