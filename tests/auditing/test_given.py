"""`foldwise audit --predictions` gives the library's answers for columns of a file."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import special

import foldwise as fw
from foldwise.cli.main import main

RNG = np.random.default_rng(0)
SIGNAL = RNG.standard_normal(80)
TABLE = pd.DataFrame(
    {
        "churned": np.where(SIGNAL + RNG.standard_normal(80) > 0, "yes", "no"),
        "chance": special.expit(SIGNAL).round(4),
        "margin": SIGNAL.round(4),
        "label": np.where(SIGNAL > 0.3, "yes", "no"),
        "part": np.arange(80) % 5,
    }
)


@pytest.fixture
def run(tmp_path, capsys):
    def run(*options, table=TABLE):
        table.to_csv(tmp_path / "t.csv", index=False)
        code = main(["audit", str(tmp_path / "t.csv"), "--target", "churned", "--json", *options])
        text, error = capsys.readouterr()
        return error if code else json.loads(text)

    return run


@pytest.mark.parametrize(
    ("column", "method", "scoring"),
    [
        ("chance", "predict_proba", "neg_log_loss"),
        ("margin", "decision_function", "roc_auc"),
        ("label", "predict", "balanced_accuracy"),
    ],
)
def test_a_column_gets_the_librarys_interval(run, column, method, scoring):
    y, given = TABLE["churned"], {method: TABLE[column]}
    for flags, predictions in (
        (["--test-set"], fw.Predictions.from_test_set(y, **given)),
        (["--fold", "part"], fw.Predictions.from_folds(y, TABLE["part"], **given)),
    ):
        found = run("--predictions", column, "--scoring", scoring, *flags)
        expected = predictions.interval(scoring)
        assert found["scores"][scoring] == pytest.approx(
            {end: getattr(expected, end) for end in ("estimate", "low", "high")}
        )
        assert found["warnings"] == []


@pytest.mark.parametrize(
    ("flags", "changes", "cause"),
    [
        ([], {}, "If the folds are lost"),
        (["--test-set", "--fold", "part"], {}, "not both"),
        (["--test-set", "--model", "ridge"], {}, "takes no --model"),
        (["--test-set", "--scoring", "brier"], {"chance": 100 * TABLE["chance"]}, "from 0 to 1"),
        (["--test-set", "--scoring", "f1"], {"chance": TABLE["margin"]}, "can only rank the rows"),
        (["--test-set"], {"chance": TABLE["label"].replace("no", "perhaps")}, "'perhaps' in row 1"),
        (["--test-set", "--row", "part"], {}, "needs --fold"),
        (["--test-set", "--weight", "margin"], {}, "weight 'margin' is '-0.1321' in row 2"),
        (["--test-set", "--time", "label"], {}, "time 'label' is 'no' in row 1"),
        (["--test-set"], {"chance": TABLE["chance"].drop(6)}, "missing, or NaN, in row 7"),
        (["--fold", "part"], {"part": 1}, "single fold"),
    ],
)
def test_a_bad_column_or_flag_is_named(run, flags, changes, cause):
    assert cause in run("--predictions", "chance", *flags, table=TABLE.assign(**changes))


def test_whoever_reads_the_first_of_several_estimates_is_told(run):
    found = run("--predictions", "label", "--predictions", "chance", "--test-set")
    assert found["estimate"] == found["models"][0]["estimate"]
    assert "first model given, 'label'" in found["notes"][-1]
    result = fw.audit(["knn", "ridge"], SIGNAL[:, None], TABLE["churned"], quick=True)
    with pytest.warns(UserWarning, match="audit.estimate is that of the first model given, 'knn'"):
        assert result.estimate == result.models[0].estimate
