import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from foldwise.auditing.data import MOST_CATEGORIES, Encoding
from foldwise.simulation.user_table import UserTable
from foldwise.tables.columns import as_target, kind_of, plain, plain_table, useless

N = 60
RNG = np.random.default_rng(0)


def with_preparation(estimator, features):
    encoding = Encoding.of(features)
    return make_pipeline(FunctionTransformer(encoding.encode), encoding.pipeline(estimator))


def test_titanic_is_prepared_as_a_plain_pipeline_would_prepare_it(titanic_path):
    table = UserTable.of({"path": titanic_path, "target": "Survived", "independent": True})
    X, y, task = table.X, table.data.y, table.data.task
    X = plain_table(X)
    X = X.drop(columns=list(useless(X)))
    numbers, categories = ["Pclass", "Age", "SibSp", "Parch", "Fare"], ["Sex", "Embarked"]
    assert (task, sorted(X.columns)) == ("classification", sorted(numbers + categories))
    reference = make_pipeline(
        make_column_transformer(
            (make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()), numbers),
            (OneHotEncoder(handle_unknown="ignore"), categories),
        ),
        RidgeClassifier(),
    )
    options = {"cv": KFold(5), "method": "decision_function"}
    np.testing.assert_allclose(
        cross_val_predict(with_preparation(RidgeClassifier(), X), X, y, **options),
        cross_val_predict(reference, pd.read_csv(titanic_path), y, **options),
        atol=1e-9,
    )


def test_rows_outside_the_training_set_do_not_move_the_model():
    table = pd.DataFrame({"x": RNG.normal(size=N), "c": RNG.choice(["b", "c"], N)})
    table.loc[0, "x"] = np.nan
    other = table.copy()
    other.loc[50:, ["x", "c"]] = [1e6, "a"]
    y = RNG.normal(size=N)
    first, second = (
        with_preparation(Ridge(), X).fit(X[:40], y[:40]).predict(X[40:50]) for X in (table, other)
    )
    np.testing.assert_array_equal(first, second)


def test_many_categories_are_capped():
    X = pd.DataFrame({"c": [f"v{i % 100}" for i in range(300)]})
    model = with_preparation(Ridge(), X).fit(X, np.arange(300))
    assert model[-1][-1].n_features_in_ == MOST_CATEGORIES


def test_dates_and_words_carry_their_signal():
    days = pd.Series(pd.date_range("2024-01-01", periods=N))
    words = pd.Series([f"note {i} is {'good' if i % 2 else 'bad'}" for i in range(N)])
    for column, y in (days, days.dt.day_of_week), (words, np.arange(N) % 2):
        X = plain_table(column.to_frame("x"))
        predicted = cross_val_predict(with_preparation(Ridge(0.01), X), X, y, cv=3)
        np.testing.assert_allclose(predicted, y, atol=0.2)


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (pd.array([1, None, 3], "Int64"), "number"),
        (pd.array([True, None, False], "boolean"), "number"),
        (np.array([True, None, False]), "number"),
        ([Decimal("1.5"), None, Decimal(2)], "number"),
        (pd.to_timedelta([1, None, 3], "h"), "number"),
        (pd.to_datetime(["2024-01-01", None, "2024-02-01"], utc=True), "date"),
        ([datetime.date(2024, 1, 1), None, datetime.date(2024, 2, 1)], "date"),
        (["2024-01-01", None, "2024-02-01"], "date"),
        (pd.Categorical([1, None, 3]), "category"),
        (pd.array(["a", None, "b"], "string[pyarrow]"), "category"),
        (["a", None, 3], "category"),
        ([[1], None, [2]], "category"),
    ],
)
def test_every_type_of_column_can_be_fitted(values, kind):
    column = plain(pd.Series(values, name="x", index=[5, 5, 7]))
    assert (kind_of(column), column.isna().tolist()) == (kind, [False, True, False])
    X = column.to_frame()
    predicted = with_preparation(Ridge(1e-9), X).fit(X, [1, 5, 3]).predict(X)
    np.testing.assert_allclose(predicted, [1, 5, 3], atol=1e-4)


def test_useless_columns_and_their_look_alikes():
    table = pd.DataFrame(
        {
            "counter": RNG.permutation(N) + 1,
            "customer_id": RNG.permutation(N) * 7 + 100,
            "code": [f"A{i}" for i in range(N)],
            "remark": [f"said thing {i}" for i in range(N)],
            "same": "x",
            "nothing": np.nan,
            "paid": RNG.permutation(N) * 7 + 100,
            "year": np.arange(N) + 1950,
            "store_id": np.arange(N) % 4,
            "flag": ["x", None] * (N // 2),
        }
    )
    assert useless(plain_table(table)) == {
        "counter": "identifier",
        "customer_id": "identifier",
        "code": "identifier",
        "remark": "free text",
        "same": "constant",
        "nothing": "empty",
    }


@pytest.mark.parametrize(
    ("values", "task"),
    [
        (["a", "b"] * 10, "classification"),
        ([0.5, 1.5] * 10, "classification"),
        ([1, 2, 3, 4, 5] * 4, "classification"),
        (pd.Categorical(list(range(12)) * 2), "classification"),
        ([1.5, 2.5, 3.5] * 7, "regression"),
        (list(range(11)) * 2, "regression"),
        (list(range(10)), "regression"),
    ],
)
def test_the_task_is_read_from_the_target(values, task):
    assert as_target(pd.Series(values), None)[1] == task
