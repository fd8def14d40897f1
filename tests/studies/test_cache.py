import errno
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
import pytest

import rocs_ppl as rp
from rocs_ppl.studies import FailedRunWarning

CALLS = []
FAULTS = {}


@dataclass(frozen=True)
class Counted:
    rank: int = 2

    def fit(self, network, seed, effort=1):
        CALLS.append(seed)
        if len(CALLS) in FAULTS:
            raise FAULTS[len(CALLS)]
        return rp.baselines.KLNMF(self.rank, num_starts=1).fit(network, seed)


@pytest.fixture
def evaluate(blocks, tmp_path):
    CALLS.clear()
    FAULTS.clear()
    defaults = {"network": blocks.network, "methods": Counted(), "cache": tmp_path / "runs"}
    return lambda **options: rp.evaluate(progress=False, **(defaults | options))


def test_an_interrupted_study_resumes_to_the_same_table(evaluate):
    def record(fit):
        return {"some": np.float32(0.5), "more": ("a", 1)}

    FAULTS[3] = KeyboardInterrupt
    with pytest.raises(KeyboardInterrupt):
        evaluate(record=record)
    resumed = evaluate(record=record)
    assert len(CALLS) == 4
    pd.testing.assert_frame_equal(evaluate(record=record), resumed)
    assert len(CALLS) == 4
    fresh = evaluate(record=record, cache=None)
    pd.testing.assert_frame_equal(resumed.drop(columns="seconds"), fresh.drop(columns="seconds"))


def test_only_failed_and_new_runs_are_done_again(evaluate):
    FAULTS[2] = MemoryError
    with pytest.warns(FailedRunWarning):
        evaluate()
    assert evaluate(repeats=4, k=3)["auc"].notna().all()
    assert len(CALLS) == 3 + 2


def test_anything_that_decides_the_result_changes_the_key(evaluate, blocks):
    matrix = blocks.network.adjacency()
    changed = matrix.copy()
    changed[0, 35] = changed[35, 0] = 1 - changed[0, 35]
    variants = [
        {},
        {"methods": Counted(rank=3)},
        {"seed": 9},
        {"holdout": rp.holdouts.RandomPairs(0.2)},
        {"fit_options": {"effort": 2}},
        {"network": changed},
        {"network": rp.Network(matrix, features=np.arange(36.0)[:, None])},
        {"record": lambda fit: {"x": 1}},
        {"record": lambda fit: {"x": 2}},
    ]
    for variant in variants * 2:
        evaluate(repeats=1, **variant)
    assert len(CALLS) == len(variants)


NOTEBOOK = """
class Fit:
    def predict(self, pairs):
        return [{sign} * abs(first - second) for first, second in pairs]

class Mine:
    def fit(self, network):
        return Fit()
"""


@pytest.mark.parametrize("wrap", [lambda method: method, rp.baselines.Tuned])
def test_an_edited_method_does_not_inherit_old_results(evaluate, monkeypatch, wrap):
    notebook = ModuleType("notebook")
    monkeypatch.setitem(sys.modules, "notebook", notebook)
    studies = []
    for sign in (1, -1, 1):
        exec(NOTEBOOK.format(sign=sign), vars(notebook))
        studies.append(evaluate(methods=wrap(notebook.Mine())))
    assert (studies[1]["auc"] > studies[0]["auc"]).all()
    pd.testing.assert_frame_equal(studies[2], studies[0])


def test_a_method_that_cannot_be_identified_is_refused_at_once(evaluate):
    with pytest.raises(TypeError, match="must be picklable"):
        evaluate(methods=[Counted(), Counted(rank=lambda: 2)])
    assert not CALLS


def test_the_order_of_a_set_in_the_code_is_not_in_the_key(evaluate):
    def record(fit):
        return {"small": 3 in {0, 8}}

    # Equal sets that list their members in different orders, as those of text do in two processes.
    one, other = frozenset([0, 8]), frozenset([8, 0])
    assert list(one) != list(other)
    for members in (one, other):
        constants = tuple(members if value == one else value for value in record.__code__.co_consts)
        record.__code__ = record.__code__.replace(co_consts=constants)
        evaluate(repeats=1, record=record)
    assert len(CALLS) == 1


def test_a_damaged_entry_is_run_again_and_a_full_disk_ends_nothing(evaluate, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left")

    first = evaluate(repeats=2)
    entry = next((tmp_path / "runs").iterdir())
    entry.write_bytes(entry.read_bytes()[:100])
    monkeypatch.setattr(Path, "write_bytes", refuse)
    with pytest.warns(UserWarning, match="No space left. The study goes on"):
        assert evaluate(repeats=2)["auc"].tolist() == first["auc"].tolist()
    assert len(CALLS) == 3
