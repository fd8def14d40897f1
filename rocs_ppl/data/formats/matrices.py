"""Matrix files, through SciPy and NumPy."""

import io
import re
from typing import Any

import numpy as np
from scipy import sparse

from rocs_ppl.data.limits import (
    MAX_DENSE_CELLS,
    MAX_EDGES,
    MAX_FILE_BYTES,
    MAX_NODES,
    check_size,
)
from rocs_ppl.data.source import Source, parsing

_BANNER = re.compile(rb"(?i)(\xef\xbb\xbf)?\s*%+ ?MatrixMarket")
_MATLAB_NUMBERS = re.compile(r"double|single|logical|sparse|u?int\d+")


def _check_shape(shape: tuple[int, ...], dense: bool) -> None:
    check_size(max(shape, default=0), MAX_NODES, "rows or columns")
    if dense:
        check_size(int(np.prod(shape)), MAX_DENSE_CELLS, "cells")


def _checked(matrix: Any) -> Any:
    _check_shape(matrix.shape, dense=not sparse.issparse(matrix))
    if hasattr(matrix, "check_format"):  # SciPy's compiled code trusts the indices
        with parsing("a sparse matrix"):
            matrix.check_format(full_check=True)
    return matrix


def read_matrix_market(source: Source) -> Any:
    """Read a Matrix Market file."""
    from scipy.io import mminfo, mmread

    content = source.read_bytes(MAX_FILE_BYTES)
    # Some collections write the banner with one %, which makes it a comment.
    if not (banner := _BANNER.match(content)):
        raise ValueError(
            "A Matrix Market file starts with a line such as '%%MatrixMarket matrix coordinate "
            "pattern symmetric', and one without it is not read. For an edge list, use .txt."
        )
    content = b"%%MatrixMarket" + content[banner.end() :] + b"\n"
    with parsing("Matrix Market"):
        rows, columns, entries, layout, *_ = mminfo(io.BytesIO(content))
    _check_shape((rows, columns), dense=layout == "array")
    check_size(entries, MAX_EDGES, "entries")
    if entries > 2 * len(content):
        raise ValueError(f"The file is too short for the {entries:,} entries that it announces.")
    with parsing("Matrix Market"):
        return mmread(io.BytesIO(content), spmatrix=False)


def read_npy(source: Source) -> Any:
    """Read a NumPy array."""
    content = io.BytesIO(source.read_bytes(MAX_FILE_BYTES))
    with parsing("a NumPy array"):
        array = np.lib.format.read_array(content, allow_pickle=False)
    return _checked(array)


def read_npz(source: Source) -> Any:
    """Read a SciPy sparse matrix, or an array from a NumPy archive."""
    content = source.read_archive(MAX_FILE_BYTES)
    with parsing("a NumPy archive"):
        archive = np.load(content, allow_pickle=False)
    is_sparse = {"format", "shape", "data"} <= set(archive.files)
    name = "" if is_sparse else source.choose(archive.files, archive.files, "array")
    with parsing("a NumPy archive"):
        content.seek(0)
        matrix = sparse.load_npz(content) if is_sparse else archive[name]
    return _checked(matrix)


def read_matlab(source: Source) -> Any:
    """Read a matrix from a MATLAB file: a variable, or a field of a struct, as ``Problem.A``."""
    from scipy.io import loadmat, whosmat

    content = io.BytesIO(source.read_bytes(MAX_FILE_BYTES))
    with parsing("a MATLAB file (saved with -v7 or earlier)"):
        variables = whosmat(content)
    found = {
        name: (shape, kind) for name, shape, kind in variables if _MATLAB_NUMBERS.fullmatch(kind)
    }
    structs = [name for name, shape, kind in variables if (kind, shape) == ("struct", (1, 1))]
    fields: dict[str, Any] = {}
    if "." in (source.part or "") or not any(_is_matrix(shape) for shape, _ in found.values()):
        with parsing("a MATLAB file"):
            loaded = loadmat(content, variable_names=structs, spmatrix=False)
            for struct in structs:
                names = loaded[struct].dtype.names or ()
                fields |= {f"{struct}.{name}": loaded[struct][name][0, 0] for name in names}
            found |= {n: (m.shape, "sparse") for n, m in fields.items() if m.dtype.kind in "biuf"}
    shapes = {name: shape for name, (shape, _) in found.items() if _is_matrix(shape)}
    square = [name for name, shape in shapes.items() if shape[0] == shape[1]]
    name = source.choose(list(shapes), square or list(shapes), "numeric matrix")
    if name in fields:
        return _checked(fields[name])
    _check_shape(shapes[name], dense=found[name][1] not in ("sparse", "logical"))  # may be sparse
    with parsing("a MATLAB file"):
        matrix = loadmat(content, variable_names=[name], spmatrix=False)[name]
    return _checked(matrix)


def _is_matrix(shape: tuple[int, ...]) -> bool:
    return len(shape) == 2 and min(shape) > 1
