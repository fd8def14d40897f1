import argparse
import os
import signal
import subprocess
import sys
from pathlib import Path
from unittest import mock

import jax  # noqa: F401  (imported before main(), so that its cache settings reach no other test)
import numpy as np
import platformdirs
import pytest

from rocs_ppl.cli import cache, fit, main
from rocs_ppl.cli.inputs import add_network_arguments, load_network, network_files

FILES = {
    "edges.csv": "source,target\na,b\nb,c\n",
    "nodes.csv": "node,age\nc,1\nb,2\na,3\nz,9\n",
    "signed.csv": "a,b,-1\n",
    "half.csv": "0,1,1\n0,0,1\n0,0,0\n",
    "votes.csv": "year,giver,taker,vote\n1,a,b,1\n2,b,c,0\n",
    "times.txt": "20 1 2\n40 2 3\n60 1 3\n",
    "films.csv": "userId,movieId\n1,1\n1,2\n",
    "alike.csv": ",b,a\nb,1,0.5\na,0.5,1\n",
    "unknown.csv": "source,target\na,c\n",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / "cache" / name)
    with mock.patch.dict(os.environ):
        yield tmp_path


def parse(command):
    parser = argparse.ArgumentParser()
    add_network_arguments(parser)
    return parser.parse_args(command.split())


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "rocs_ppl.cli", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "argparse" in imported
    assert not imported & {"numpy", "pandas", "jax"}
    assert "demo" in result.stdout


def test_options_describe_a_directed_network():
    network = load_network(
        parse(
            "votes.csv --source taker --target giver --weight vote --directed "
            "--nodes nodes.csv --features nodes.csv"
        )
    )
    assert (network.kind, network.nodes) == ("directed", list("cbaz"))
    assert network.links.tolist() == [[1, 2]]
    assert network.similarities[0].shape == (4, 4)


def test_options_describe_a_bipartite_network():
    args = parse(
        "edges.csv --bipartite --row-similarity alike.csv --column-nodes nodes.csv "
        "--missing unknown.csv"
    )
    network = load_network(args)
    np.testing.assert_array_equal(network.adjacency(), [[np.nan, 1, 0, 0], [1, 0, 0, 0]])
    assert (network.similarities[0][0, 1], network.similarities[1]) == (0.5, None)
    assert set(network_files(args)) == {"edges.csv", "alike.csv", "nodes.csv", "unknown.csv"}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("absent.csv", "absent.csv: No such file"),
        (".", "Is a directory"),
        ("signed.csv", "use rocs classify"),
        ("half.csv", "Set --undirected if"),
        ("votes.csv --source giver --target taker", "with --weight, or set --no-weight"),
        ("times.txt", "as in --source 2 --target 3, or --source 1 --target 2 if"),
        ("films.csv", "Set --bipartite if the columns number different things, or else --no-bip"),
        ("edges.csv --bipartite --nodes nodes.csv", "use --row-nodes"),
        ("edges.csv --row-nodes nodes.csv", "need --bipartite"),
        ("edges.csv --similarity alike.csv", "'c' is not in the similarity"),
        ("edges.csv --nodes nodes.csv --out .", "nodes.csv is an input"),
        ("edges.csv --out .", "nodes.csv exists and is not from an earlier fit"),
        ("edges.csv --checkpoint edges.csv", "edges.csv is an input"),
        ("edges.csv --out signed.csv/results", "Cannot write in signed.csv/results"),
    ],
)
def test_an_error_is_one_line_and_changes_no_file(capsys, command, message):
    assert main(["fit", *command.split()]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert {name: Path(name).read_text() for name in FILES} == FILES


def test_a_wrong_option_takes_two_lines(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["fit", "edges.csv", "--directed", "--bipartite"])
    assert len(capsys.readouterr().err.splitlines()) == 2


def test_compiled_code_is_cached_where_the_user_says(folder):
    os.environ.pop("JAX_COMPILATION_CACHE_DIR", None)
    main(["fit", "absent.csv"])
    assert os.environ["JAX_COMPILATION_CACHE_DIR"] == str(folder / "cache/rocs_ppl/jax")
    os.environ["JAX_COMPILATION_CACHE_DIR"] = "mine"
    main(["fit", "absent.csv"])
    assert os.environ["JAX_COMPILATION_CACHE_DIR"] == "mine"


def test_the_cache_keeps_the_entries_used_last(folder, monkeypatch):
    os.environ.pop("JAX_COMPILATION_CACHE_DIR", None)
    (entries := folder / "cache/rocs_ppl/jax").mkdir(parents=True)
    for name, times in {"read": (9, 1), "stale": (2, 2), "new": (3, 3)}.items():
        (entries / f"{name}-cache").write_text("0123456789")
        os.utime(entries / f"{name}-cache", times)
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", 25)
    main(["fit", "absent.csv"])
    assert {path.name for path in entries.iterdir()} == {"read-cache", "new-cache"}


COMPILE_AFTER_DAMAGE = """
import pathlib, sys
from rocs_ppl.cli import cache
cache.cache_compiled_code()
cache.discard_damaged_entries()
import jax
jax.jit(abs)(1)
[entry] = pathlib.Path(sys.argv[1]).glob("jit_abs-*")
entry.write_bytes(entry.read_bytes()[:20])
jax.clear_caches()
jax.jit(abs)(1)
assert entry.stat().st_size > 20
"""


def test_a_truncated_entry_is_replaced_without_a_warning(folder):
    os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
    command = [sys.executable, "-c", COMPILE_AFTER_DAMAGE, folder]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, "compilation cache" in result.stderr) == (0, False), result.stderr


def test_sigterm_is_ctrl_c(monkeypatch):
    monkeypatch.setattr(fit, "run", lambda args: signal.raise_signal(signal.SIGTERM))
    assert main(["fit", "edges.csv"]) == 130


def test_a_fit_that_finds_no_room_is_saved_elsewhere(capsys, folder, monkeypatch):
    def save(path):
        if path.name == "fit.nc":
            raise OSError(28, "No space left")
        path.write_text("draws")

    monkeypatch.setattr(platformdirs, "user_state_path", lambda name: folder / "state")
    monkeypatch.setattr("rocs_ppl.ROCS.fit", lambda *_, **__: mock.Mock(save=save))
    assert main(["fit", "edges.csv"]) == 1
    [rescued], (printed, error) = (folder / "state").iterdir(), capsys.readouterr()
    assert error.splitlines() == [
        f"rocs: error: Cannot write edges_fit/fit.nc: No space left. The fit is saved in "
        f"{rescued}, which rp.load opens."
    ]
    assert "Nodes from columns 'source', 'target'." in printed
