import pandas as pd
import pytest

import rocs_ppl as rp
from rocs_ppl.cli import main


@pytest.fixture
def rocs(blocks, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JAX_COMPILATION_CACHE_DIR", str(tmp_path / "jax"))
    pd.DataFrame(blocks.network.links, columns=["source", "target"]).to_csv("net.csv", index=False)
    return lambda options: main(["evaluate", "net.csv", "--quiet", *options.split()])


@pytest.mark.parametrize(
    ("options", "holdout"),
    [
        ("", None),
        ("--jobs 2", None),
        ("--holdout edges --fraction 0.2", rp.holdouts.SampledEdges(0.2)),
        ("--holdout absent --hard-negatives 4", rp.holdouts.AbsentLinks(hard_negatives=4)),
        ("--holdout rows", rp.holdouts.NewNodes()),
        ("--folds 3", rp.holdouts.KFold(3)),
    ],
)
def test_the_command_gives_the_librarys_table(rocs, capsys, options, holdout):
    assert rocs(f"--methods Jaccard,AdamicAdar --repeats 2 --seed 3 {options}") == 0
    network = rp.read_network("net.csv")
    methods = rp.baselines.standard(network, holdout, ["Jaccard", "AdamicAdar"])
    expected = rp.evaluate(network, methods, holdout, repeats=2, seed=3, progress=False)
    saved = rp.Study(pd.read_csv("net_study/runs.csv"))
    assert saved["log_loss"].tolist() == pytest.approx(expected["log_loss"].tolist())
    assert saved.table().loc["Jaccard", "auc"] in capsys.readouterr().out
    assert set(pd.read_csv("net_study/differences.csv")["method"]) == {"AdamicAdar"}


def test_running_again_reuses_the_finished_runs(rocs, tmp_path):
    files = []
    for _ in range(2):
        rocs("--methods Jaccard --out results")
        files.append((tmp_path / "results" / "runs.csv").read_text())
    assert files[0] == files[1]


def test_own_test_pairs(rocs, tmp_path):
    (tmp_path / "test.csv").write_text("source,target\n0,1\n0,30\n2,3\n")
    assert rocs("--methods Jaccard --test-pairs test.csv") == 0
    assert pd.read_csv("net_study/runs.csv")["test_pairs"].tolist() == [3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--methods Jacard", "Choose from"),
        ("--methods Jaccard --fraction 10", "between 0 and 1"),
        ("--methods Jaccard --folds 3 --fraction 0.2", "does not apply"),
        ("--methods Jaccard --jobs 0", "at least 1"),
        ("--methods Jaccard --num-warmup 5", "--num-warmup"),
    ],
)
def test_mistakes_get_one_line(rocs, capsys, options, message):
    assert rocs(options) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_rocs_runs_with_the_given_sampling_options(rocs):
    assert rocs("--methods ROCS --repeats 2 --num-chains 2 --num-warmup 50 --num-samples 20") == 0
    assert pd.read_csv("net_study/runs.csv")["auc"].min() > 0.8
