"""Fetching a dataset into the cache, where only what loads is kept."""

import tarfile
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

from rocs_ppl.data.datasets.dataset import Dataset

_PAUSES = (0.0, 0.5, 2.0)
_FAULTS = (
    OSError,
    EOFError,
    ValueError,
    LookupError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)


def fetch(
    urls: Sequence[str], load: Callable[[Path], Dataset], members: Sequence[str] = ()
) -> Dataset:
    """Return `load` of the folder that holds these files, or these members of one archive.

    The publishers give no checksums, so loading is the test: files that fail it, whether cached
    or new, are discarded and fetched again.
    """
    import pooch
    from platformdirs import user_cache_path

    cache = user_cache_path("rocs_ppl") / "datasets"
    names = [url.rpartition("/")[2] for url in urls]
    unpack = pooch.Unzip if names[0].endswith(".zip") else pooch.Untar
    for pause in _PAUSES:
        time.sleep(pause)
        # Members are unpacked afresh, so that no half-written one is ever kept.
        with tempfile.TemporaryDirectory() as unpacked:
            try:
                for url, name in zip(urls, names, strict=True):
                    pooch.retrieve(
                        url, None, name, cache, unpack(members, unpacked) if members else None
                    )
                return load(Path(unpacked) if members else cache)
            except _FAULTS as error:
                fault = error
        for name in names:
            (cache / name).unlink(missing_ok=True)
    raise OSError(
        f"Could not get a sound copy of {urls[0]} in {len(_PAUSES)} tries. The host may be down, "
        "or a proxy may answer with a login page. Fetch it yourself and pass folder=."
    ) from fault
