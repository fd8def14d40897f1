"""Checks on where a command will write, made before it starts its work."""

import itertools
import tempfile
from collections.abc import Iterable
from pathlib import Path

from rocs_ppl.data.source import FilePath, Source


def fresh_folder(network: FilePath, suffix: str) -> Path:
    """The first of NAME_suffix, NAME_suffix_2, ... that holds nothing, so that nothing is lost."""
    name = f"{Path(network).name.split('.')[0]}_{suffix}"
    folders = (Path(name + f"_{n}" * (n > 1)) for n in itertools.count(1))
    return next(folder for folder in folders if not any(folder.glob("[!.]*")))


def prepare_outputs(outputs: Iterable[FilePath], inputs: Iterable[FilePath | None]) -> None:
    """Create the outputs' folders, and refuse an output that is an input or cannot be written."""
    sources = [Source.parse(name).path for name in inputs if name]
    for output in map(Path, outputs):
        if output.exists() and any(file.exists() and output.samefile(file) for file in sources):
            raise ValueError(
                f"{output} is an input and would be overwritten. Choose another --out."
            )
        if output.exists() and not output.is_file():
            raise ValueError(f"Cannot write {output}: something that is not a file has that name.")
        folder = output.resolve().parent
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise ValueError(f"Cannot write in {output.parent}: {error.strerror}.") from None
