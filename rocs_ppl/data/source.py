"""A file that the user names: its format, its bytes, and errors that say which file it was."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rocs_ppl.data.limits import check_size

type FilePath = str | os.PathLike[str]

_DECOMPRESSORS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


@dataclass(frozen=True)
class Source:
    """A file, and the sheet, variable or network in it that ``file#part`` chooses."""

    path: Path
    part: str | None = None

    @classmethod
    def parse(cls, name: FilePath) -> Source:
        """Split ``file#part``, unless a file has that whole name."""
        whole = Path(name).expanduser()
        file, mark, part = str(whole).rpartition("#")
        chooses = mark and not whole.exists() and Path(file).is_file()
        return cls(Path(file), part) if chooses else cls(whole)

    @property
    def format(self) -> str:
        """The file's extension, in lower case, under any compression."""
        compressed = self.path.suffix.lower() in _DECOMPRESSORS
        return Path(self.path.stem if compressed else self.path).suffix.lower()

    def read_bytes(self, limit: int) -> bytes:
        """Return the decompressed content, if it is at most `limit` bytes."""
        check_size(self.path.stat().st_size, limit, "bytes")
        decompress = _DECOMPRESSORS.get(self.path.suffix.lower())
        if decompress is None:
            with self.path.open("rb") as stream:  # a pipe has no size to check beforehand
                content = b"".join(_blocks(stream, limit))
        else:
            with parsing(f"{self.path.suffix} data"), decompress(self.path) as stream:
                size = stream.seek(limit + 1)  # measures without keeping anything
                content = b"" if size > limit else (stream.seek(0), stream.read())[1]
            check_size(size, limit, "bytes or more once decompressed")
        if not content:
            raise ValueError("The file is empty.")
        return content

    def read_text(self, limit: int) -> str:
        """Return the content as text, with newlines as ``\\n``."""
        content = self.read_bytes(limit)
        # PowerShell and Excel's "Unicode text" write UTF-16, and say so with its mark.
        encoding = "UTF-16" if content[:2] in (codecs.BOM_LE, codecs.BOM_BE) else "UTF-8"
        try:
            text = content.decode(encoding).removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            fault = f"Line {line} is not {encoding} text"
            raise ValueError(f"{fault}. Save the file as UTF-8.") from None
        if "\0" in text:
            raise ValueError("This is not UTF-8 text: it has zero bytes. Save the file as UTF-8.")
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def read_archive(self, limit: int) -> io.BytesIO:
        """Return a zip-based file, if it unpacks to at most `limit` bytes."""
        content = io.BytesIO(self.read_bytes(limit))
        with parsing(self.format), zipfile.ZipFile(content) as archive:
            size = sum(member.file_size for member in archive.infolist())
        check_size(size, limit, "bytes once unpacked")
        content.seek(0)
        return content

    def choose(self, parts: list[str], likely: list[str], what: str) -> str:
        """Return the part that the user named, or else the only `likely` one."""
        if self.part is not None and self.part in parts:
            return self.part
        if self.part is None and len(likely) == 1:
            return likely[0]
        if not parts:
            raise ValueError(f"The file holds no {what}.")
        raise ValueError(
            f"Choose one {what} of {', '.join(map(repr, parts))}, "
            f"as in '{self.path.name}#{(likely or parts)[0]}'."
        )


def _blocks(stream: Any, limit: int) -> Iterator[bytes]:
    size = 0
    while block := stream.read(1 << 24):
        size += len(block)
        check_size(size, limit, "bytes or more")
        yield block


@contextmanager
def reading(name: FilePath) -> Iterator[Source]:
    """Give the source that `name` names, and put the name before any complaint about it."""
    try:
        yield Source.parse(name)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error.__cause__


@contextmanager
def parsing(what: str) -> Iterator[None]:
    """Wrap a library's parser, which may raise anything on a damaged file."""
    try:
        yield
    except Exception as error:
        reason = " ".join(str(error).split()) or type(error).__name__
        raise ValueError(f"Cannot be read as {what}: {reason}") from error
