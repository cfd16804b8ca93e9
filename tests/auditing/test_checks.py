"""Each warning comes when its fault is planted, and not on clean tables."""

import re

import numpy as np
import pandas as pd
import pytest

import foldwise as fw
from foldwise.auditing.checks import doubts_about
from foldwise.auditing.data import gather
from foldwise.auditing.models import Named
from foldwise.cv.problem import Options

N = 200


def clean(task, seed=0, n=N):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.normal(size=n), "b": rng.normal(size=n)})
    X["c"] = rng.choice(list("uvw"), n)
    X["when"] = pd.Timestamp("2024") + pd.to_timedelta(rng.integers(0, 999, n), "D")
    y = X["a"].to_numpy() + rng.normal(size=n)
    return X, y if task == "regression" else np.where(y > 0, "yes", "no")


def warned(X, y):
    data = gather(X, y, Options())
    return " ".join(doubt.sentence for doubt in doubts_about(data, 0))


both_tasks = pytest.mark.parametrize("task", ["classification", "regression"])


@both_tasks
@pytest.mark.parametrize("n", [50, N])
def test_clean_tables_get_no_warning(task, n):
    assert [warned(*clean(task, seed, n)) for seed in range(10)] == [""] * 10


@pytest.mark.parametrize(
    "leak",
    [
        lambda yes, noise: np.where(yes, "paid", "unpaid"),
        lambda yes, noise: np.where(yes, noise, np.nan),
        lambda yes, noise: yes + noise / 10,
        lambda yes, noise: yes ^ (noise > 2.3),
    ],
    ids=["a recoding", "a gap", "a noisy copy", "a copy with slips"],
)
def test_a_column_that_gives_the_class_away(leak):
    X, y = clean("classification")
    X["late"] = leak(y == "yes", np.random.default_rng(1).normal(size=N))
    assert "from 'late' alone" in warned(X, y)


def test_a_column_that_gives_a_number_away():
    X, y = clean("regression")
    assert "from 'late' alone" in warned(X.assign(late=np.exp(-3 * y)), y)


def test_rare_classes_are_named():
    X, y = clean("classification")
    y[[5, 90]] = "odd"
    assert "Rare class: 'odd' has 2 rows" in warned(X, y)
    X, y = clean("classification", n=1500)
    assert warned(X, 1 * (np.arange(1500) % 30 == 0)) == ""


@both_tasks
def test_a_healthy_audit_has_no_warning_even_if_sorted(task):
    X, y = clean(task)
    for order in (np.arange(N), X["when"].argsort(), np.argsort(y)):
        models = {"one": "ridge", "two": Named("ridge", {"alpha": 30})}
        assert fw.audit(models, X.iloc[order], y[order], quick=True).to_dict()["warnings"] == []


def test_labels_that_may_be_slips():
    X, y = clean("classification")
    y[:30:2], y[1:30:2] = "Yes", "N/A"
    assert "'Yes' and 'yes' differ only in spelling" in warned(X, y)
    assert "The label 'N/A' counts as a class" in warned(X, y)


def test_categories_that_may_be_slips():
    X, y = clean("regression")
    X.loc[4, "c"] = "U."
    assert re.search(
        r"column 'c', ('u' and 'U.'|'U.' and 'u') differ only in spelling", warned(X, y)
    )


@pytest.mark.parametrize("form", ["{:.1f} kg", "EUR {:.0f}", "{:.2f}zł", "kr{:,.2f}"])
def test_amounts_that_were_dropped_as_text_are_named(form):
    X, y = clean("regression")
    X["paid"], X["code"] = (
        (1e4 * X["b"].abs()).map(form.format),
        (1e6 * X["b"]).map("A{:.0f}".format),
    )
    assert "'paid' was dropped as text" in warned(X, y) and "'code'" not in warned(X, y)


def test_a_class_that_the_default_scores_never_test_is_reported():
    X, y = clean("classification")
    y = np.where(np.arange(N) < 20, "early", y.astype(str))
    result = fw.audit("ridge", X, y, time=np.arange(N), quick=True)
    assert "No tested row has class 'early'" in " ".join(result.warnings)
