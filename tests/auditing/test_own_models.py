"""A model gets the same columns from the audit and from the pipeline's config."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import foldwise as fw
from foldwise.simulation.user_table import UserTable

N = 40
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "id": range(N),
        "note": [f"case {i} is {word}" for i, word in enumerate(RNG.choice(["good", "bad"], N))],
        "a": RNG.normal(scale=9, size=N).round(3),
        "b": RNG.normal(size=N).round(3),
        "town": RNG.choice(["u", "v"], N),
    }
)
Y = (TABLE["a"] + TABLE["note"].str.contains("good") + RNG.normal(size=N)).round(3)
IMPUTING = make_pipeline(SimpleImputer(), Ridge(50))
BY_NAME = make_pipeline(make_column_transformer((CountVectorizer(), "note")), Ridge())
BY_PLACE = make_pipeline(make_column_transformer(("passthrough", [2])), Ridge())
BY_HAND = make_column_transformer((StandardScaler(), ["a", "b"]), (OneHotEncoder(), ["town"]))


def estimate(model, X, y=Y):
    return fw.cross_validate(model, X, y, cv=3).estimate


@pytest.fixture
def load(tmp_path):
    def load(drop):
        TABLE.assign(y=Y).to_csv(tmp_path / "t.csv", index=False)
        return UserTable.of({"path": str(tmp_path / "t.csv"), "target": "y", "drop": drop})

    return load


@pytest.mark.parametrize(
    ("model", "drop", "reference", "columns"),
    [
        (BY_NAME, [], BY_NAME, ["note"]),
        (BY_PLACE, [], Ridge(), ["a"]),
        (IMPUTING, ["town"], Ridge(50), ["a", "b"]),
        (IMPUTING, [], make_pipeline(BY_HAND, Ridge(50)), ["a", "b", "town"]),
        (Ridge(50), ["town"], Ridge(50), ["a", "b"]),
        (Ridge(50), [], make_pipeline(BY_HAND, Ridge(50)), ["a", "b", "town"]),
    ],
    ids=["free text", "by place", "numbers", "categories", "bare", "bare with categories"],
)
def test_an_own_model_is_treated_alike(load, model, drop, reference, columns):
    expected = pytest.approx(estimate(reference, TABLE[columns]))
    assert estimate(*load(drop).prepared(model, "mine:model")) == expected
    assert fw.audit(model, TABLE, Y, drop=drop, k=3).estimate == expected


def test_a_named_model_is_always_prepared_for_even_on_a_resample(load):
    rows = np.random.default_rng(1).integers(N, size=N)
    model, X = load(["town"]).prepared(Ridge(50), "ridge")
    expected = estimate(
        make_pipeline(StandardScaler(), Ridge(50)), TABLE.loc[rows, ["a", "b"]], Y[rows]
    )
    assert estimate(model, X[rows], Y[rows]) == pytest.approx(expected)
