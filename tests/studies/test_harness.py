import pickle
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import rocs_ppl as rp
from rocs_ppl.studies import FailedRunWarning
from rocs_ppl.studies.holdouts import GivenPairs, KFold, SampledEdges

HEURISTICS = [rp.baselines.Jaccard(), rp.baselines.PreferentialAttachment()]


@dataclass
class Custom:
    """A user's method, made of two functions."""

    on_fit: object = lambda network: None
    predict: object = lambda pairs: np.full(len(pairs), 0.3)

    def fit(self, network):
        self.on_fit(network)
        return self


def evaluate(*args, **options):
    return rp.evaluate(*args, progress=False, **options)


def test_a_study_is_a_tidy_frame_of_the_holdouts_splits(blocks):
    study = evaluate(blocks.network, HEURISTICS, KFold(3), repeats=2, seed=5, k=4)
    assert isinstance(study, pd.DataFrame)
    assert len(study) == len(study.groupby(["method", "repeat", "fold"])) == 12
    split = KFold(3).splits(blocks.network, seed=6)[2]
    scores = HEURISTICS[0].fit(split.train).predict(split.pairs)
    row = study.set_index(["method", "repeat", "fold"]).loc["Jaccard", 1, 2]
    expected = rp.link_metrics(
        split.labels, scores, k=4, is_probability=False, ends=[split.rows, split.columns]
    )
    assert row[list(expected)].to_dict() == pytest.approx(expected, nan_ok=True)
    assert row["test_links"] + row["train_links"] == blocks.network.num_edges


def test_a_method_receives_the_same_bytes_whatever_the_hidden_values(blocks):
    (split,) = rp.holdouts.RandomPairs().splits(blocks.network)
    flipped = blocks.network.adjacency()
    flipped[split.rows, split.columns] = flipped[split.columns, split.rows] = ~split.labels
    received = []
    spy = Custom(
        lambda network: received.append(pickle.dumps(network)),
        lambda pairs: received.append(pairs) or np.zeros(len(pairs)),
    )
    for matrix in (blocks.network.adjacency(), flipped):
        evaluate(matrix, spy, repeats=1)
    assert received[:2] == received[2:] != []


class Hoarder:
    """Remembers every link that it has been shown, and scribbles on its input."""

    def __init__(self):
        self.links = set()

    def fit(self, network):
        self.links.update(map(tuple, network.links.tolist()))
        network.links[:] = 0
        return self

    def predict(self, pairs):
        return [pair in self.links for pair in pairs]


def test_nothing_passes_between_runs(blocks):
    study = evaluate(blocks.network, [Hoarder(), HEURISTICS[0]], KFold(3), repeats=1)
    auc = study.groupby("method")["auc"].mean()
    assert auc["Hoarder"] == 0.5
    assert auc["Jaccard"] > 0.85


@pytest.mark.parametrize("holdout", [None, SampledEdges()])
def test_a_random_graph_cannot_be_predicted(random_network, holdout):
    methods = {
        "tuned": rp.baselines.Tuned(rp.baselines.KLNMF(num_starts=1), {"rank": (2, 8)}),
        "order": Custom(predict=lambda pairs: np.arange(len(pairs))),
    }
    study = evaluate(random_network("undirected", size=120), methods, holdout)
    assert study.groupby("method")["auc"].mean().between(0.44, 0.56).all()


def test_fits_get_a_seed_a_split_no_bar_and_their_own_options(blocks):
    class Sampler:
        def fit(self, network, seed=0, progress=True, num_warmup=100):
            self.given = {"seed": seed, "progress": progress, "warmup": np.int64(num_warmup)}
            return self

        predict = staticmethod(Custom().predict)

    study = evaluate(
        blocks.network,
        [Sampler(), Custom()],
        KFold(2),
        fit_options={"num_warmup": 7},
        record=lambda fit: getattr(fit, "given", {}),
    )
    runs = study[study["method"] == "Sampler"]
    assert len(set(runs["seed"]) - {0, 1, 2}) == 6
    assert set(zip(runs["progress"], runs["warmup"], strict=True)) == {(False, 7)}


def test_folds_compile_once(blocks):
    import jax

    traces = []
    count_links = jax.jit(lambda matrix: traces.append(1) or (matrix == 1).sum())
    evaluate(blocks.network, Custom(lambda network: count_links(network.adjacency())), KFold(3))
    assert len(traces) == 1


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (Custom(on_fit=lambda network: 1 / 0), "ZeroDivisionError"),
        (Custom(predict=lambda pairs: [0.5]), "one number a pair"),
        (Custom(predict=lambda pairs: [np.nan] * len(pairs)), "NaN or infinite"),
    ],
)
def test_a_failing_method_loses_only_its_own_runs(blocks, method, message):
    with pytest.warns(FailedRunWarning, match=f"3 of the runs of bad failed.*{message}"):
        study = evaluate(blocks.network, {"bad": method, "good": HEURISTICS[0]})
    assert study.summary()["auc", "count"].to_dict() == {"bad": 0, "good": 3}
    assert study["failure"].str.contains(message).tolist() == [True, False] * 3


def test_scores_that_once_leave_the_unit_interval_are_never_probabilities(blocks):
    heights = iter([0.5, 2, 0.5])
    study = evaluate(blocks.network, Custom(predict=lambda pairs: [next(heights)] * len(pairs)))
    assert study["log_loss"].isna().all()


def test_given_pairs_are_not_repeated(blocks):
    assert len(evaluate(blocks.network, Custom(), GivenPairs([(0, 1), (0, 30)]))) == 1


def test_methods_of_one_class_are_told_apart(blocks):
    study = evaluate(blocks.network, [rp.baselines.KLNMF(rank, 1) for rank in (1, 2)], repeats=1)
    assert study["method"].str.extract(r"rank=(\d)")[0].tolist() == ["1", "2"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"methods": []}, "at least one method"),
        ({"methods": [Custom]}, r"such as Custom\(\)"),
        ({"methods": ["ROCS"]}, "has no fit"),
        ({"methods": "ROCS"}, "'ROCS', which has no fit"),
        ({"methods": HEURISTICS * 2}, "same name"),
        ({"holdout": 0.2}, "one of rp.holdouts"),
        ({"holdout": KFold}, "one of rp.holdouts"),
        ({"fit_options": {"warmup": 1}}, "No method's fit takes"),
        ({"repeats": 0}, "repeats must be"),
        ({"seed": -1}, "seed must be"),
        ({"executor": 4}, "get_executor"),
    ],
)
def test_bad_arguments_name_the_cause(blocks, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        evaluate(blocks.network, **({"methods": HEURISTICS} | arguments))


@pytest.fixture
def by_hand():
    auc = [0.90, 0.80, 0.70, 0.88, 0.79, 0.64, 0.5, np.nan, 0.7]
    columns = {"method": np.repeat(list("abc"), 3), "repeat": [0, 1, 2] * 3, "auc": auc}
    return rp.Study(columns).assign(fold=0, test_links=10, train_links=90)


def test_summary_and_table(by_hand):
    assert by_hand.summary(["auc"]).loc["a"].tolist() == pytest.approx([0.8, 0.1, 3])
    cells = by_hand.table(["auc"], digits=2)["auc"]
    assert cells[["a", "c"]].tolist() == ["0.80 ± 0.10", "0.60 ± 0.14 (2 of 3 runs)"]


def test_differences_are_paired_and_widened_for_shared_training_data(by_hand):
    differences = by_hand.sample(frac=1, random_state=0).differences("a", ["auc"])
    low, high = stats.ttest_rel(by_hand["auc"][3:6], by_hand["auc"][:3]).confidence_interval()
    half = (high - low) / 2 * np.sqrt(1 + 3 * 10 / 90)
    assert differences.loc["b", "auc"].tolist() == pytest.approx(
        [-0.03, -0.03 - half, half - 0.03, 3]
    )
    assert differences.loc[("c", "auc"), "runs"] == 2
    with pytest.raises(ValueError, match="no method 'z'"):
        by_hand.differences("z")


def test_a_methods_name_stays_text_in_markdown(blocks):
    def first_cells(*names):
        methods = dict.fromkeys(names, rp.baselines.Jaccard())
        table = rp.evaluate(blocks.network, methods, repeats=1, progress=False).table(["auc"])
        assert table.index.tolist() == list(names)
        return [line.split(" | ")[0][2:].strip() for line in table.to_markdown().splitlines()[2:]]

    assert first_cells("007", "1e3") == ["007", "1e3"]
    assert first_cells("a|b", "<b>*x*", "k_1\n_") == [r"a\|b", r"&lt;b&gt;\*x\*", r"k_1 \_"]
