import os
import re
import subprocess
import sys

import h5netcdf
import numpy as np
import pandas as pd
import pytest

from rocs_ppl.data.files import atomic_buffer, atomic_write, to_csv_text, write_csv
from rocs_ppl.data.tables import read_labels


def test_a_failed_write_leaves_the_old_file_and_no_litter(write, tmp_path):
    path = write("old")

    def fail():
        with atomic_write(path) as temporary:
            temporary.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail()
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_a_replaced_file_keeps_its_permissions(write):
    path = write("old")
    path.chmod(0o600)
    with atomic_write(path) as temporary:
        temporary.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_formulas_stay_text_and_read_back(tmp_path):
    names = ["=1+1", "@x", "-a", "+1+1", "'=1", "-1", "<b>x</b>", "é"]
    labels = pd.Series("=A1", pd.Index(names, name="node"), name="label")
    path = tmp_path / "labels.csv"
    write_csv(labels.to_frame().assign(**{"=score": -0.5}), path)
    written = pd.read_csv(path, dtype=str)
    assert written["node"].tolist() == [f"'{name}" for name in names[:5]] + names[5:]
    assert written.iloc[0, 1:].to_dict() == {"label": "'=A1", "'=score": "-0.5"}
    assert read_labels(path).to_dict() == labels.to_dict()


@pytest.mark.parametrize("fill", [0.0, np.nan])
def test_a_sparse_column_is_written_with_the_values_of_a_dense_one(write, fill):
    dense = pd.DataFrame({"p": [0, 1 / 3, np.nan, -1e-30, 0], "node": list("abcde")})
    text = to_csv_text(dense.astype({"p": pd.SparseDtype(float, fill)}))
    pd.testing.assert_frame_equal(pd.read_csv(write(text)), dense, rtol=1e-15, atol=0)
    assert text.splitlines()[1] == ("0,a" if fill == 0 else "0.0,a")


KILLED_WRITE = """
import os, sys
from rocs_ppl.data.files import atomic_buffer, atomic_write
with atomic_write(sys.argv[1]) as temporary:
    temporary.write_text("half")
    os._exit(9)
"""


def test_a_write_clears_what_killed_writes_left_but_not_a_living_one(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED_WRITE, tmp_path / "killed"], check=False)
    assert len(list(tmp_path.iterdir())) == 1
    for name in (".writing-old", ".writing-elsewhere"):
        (tmp_path / name).mkdir()
    os.utime(tmp_path / ".writing-old", (0, 0))
    with atomic_write(tmp_path / "slow") as slow:
        slow.write_text("slow")
        write_csv(pd.DataFrame({"a": [1]}), tmp_path / "quick")
    assert {path.name for path in tmp_path.iterdir()} == {"slow", "quick", ".writing-elsewhere"}


def test_netcdf_survives_a_full_disk(tmp_path):
    resource = pytest.importorskip("resource")
    path = tmp_path / "fit.nc"

    def save(size):
        with atomic_buffer(path) as buffer, h5netcdf.File(buffer, "w") as file:
            file.dimensions["draw"] = size
            file.create_variable("x", ("draw",), data=np.arange(size), fletcher32=True)

    def saved_size():
        with h5netcdf.File(path) as file:
            return len(file["x"][...])

    save(3)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4_000_000, limits[1]))
    try:
        with pytest.raises(OSError, match=re.escape(repr(str(path)))):
            save(1_000_000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (saved_size(), list(tmp_path.iterdir())) == (3, [path])
    save(1_000_000)
    assert saved_size() == 1_000_000
