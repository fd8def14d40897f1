import io
from pathlib import Path

import pandas as pd
import pytest

import rocs_ppl as rp
from rocs_ppl.cli import main


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JAX_COMPILATION_CACHE_DIR", "")
    monkeypatch.setenv("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "1")
    Path("edges.csv").write_text("source,target,weight\n007,NA,1\nNA,=1+1,-1\n1e3,null,2\ne,f,1\n")
    Path("labels.csv").write_text("node,label\n007,-1\n1e3,1\nNA,\n")


def read(source):
    return pd.read_csv(source, dtype=str, keep_default_na=False, index_col="node")


@pytest.mark.parametrize("method", ["wvrn", "ir"])
def test_the_table_goes_to_standard_output(capsys, method):
    assert main(["classify", "edges.csv", "labels.csv", "--method", method]) == 0
    out, err = capsys.readouterr()
    table = read(io.StringIO(out))
    assert table.columns.tolist() == ["label", "probability", "source", "p_-1", "p_1"]
    expected = {"007": "-1", "NA": "-1", "'=1+1": "1", "1e3": "1", "null": "1", "e": "", "f": ""}
    assert table["label"].to_dict() == expected
    assert "No label reaches 2" in err


def test_separate_graphs_and_isolated_nodes(capsys):
    Path("like.csv").write_text("source,target\n007,NA\n")
    Path("unlike.csv").write_text("source,target\nNA,b\n")
    Path("nodes.csv").write_text("node\nb\nNA\n007\n1e3\n")
    options = "--dissimilar unlike.csv --nodes nodes.csv --gamma 0.3 --out out.csv"
    assert main(["classify", "like.csv", "labels.csv", *options.split()]) == 0
    assert read("out.csv")["label"].tolist() == ["1", "-1", "-1", "1"]
    assert "gamma = 0.3" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "message"),
    [("--gamma 2", "from 0 to 1"), ("--out labels.csv", "is an input"), ("--label x", "'x'")],
)
def test_errors_lose_nothing(capsys, options, message):
    before = Path("labels.csv").read_text()
    assert main(["classify", "edges.csv", "labels.csv", *options.split()]) == 1
    assert message in capsys.readouterr().err
    assert Path("labels.csv").read_text() == before


def test_suggestions_suspects_features_and_signs(capsys):
    Path("edges.csv").write_text("source,target\n" + "".join(f"n{i},n{i + 1}\n" for i in range(9)))
    Path("labels.csv").write_text("node,label\nn0,x\nn1,x\nn8,=y\nn9,=y\n")
    Path("age.csv").write_text("node,age\n" + "".join(f"n{i},{i}\n" for i in range(10)))
    options = "--suggest 2 --suspects 1 --features age.csv --infer-signs --out out.csv"
    assert main(["classify", "edges.csv", "labels.csv", *options.split()]) == 0
    table, out = read("out.csv"), capsys.readouterr().out
    assert sorted(table["ask"][table["source"] == "predicted"]) == [""] * 4 + ["1", "2"]
    assert table["source"][table["wrong"] != ""].tolist() == ["given"]
    assert table["label"]["n7"] == "'=y"
    assert all(words in out for words in ("these next", "likely wrong", "features", "over chance"))


def test_python_takes_the_file_too():
    assert rp.wvrn_mg("edges.csv", {"007": "x", "1e3": "y"}).labels["=1+1"] == "y"


def test_not_converging_is_reported(capsys):
    main(["classify", "edges.csv", "labels.csv", "--max-iterations", "1"])
    assert "did not converge" in capsys.readouterr().err
