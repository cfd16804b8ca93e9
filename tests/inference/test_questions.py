"""Baselines, segments, columns and more rows, against plain refits and closed forms."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import sparse, stats
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline

import foldwise as fw

N = 200
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(N, 3)), columns=["strong", "weak", "none"])
REGION = RNG.choice(["north", "south", "west"], N)
Y = (2 * X["strong"] + X["weak"]).to_numpy() + RNG.normal(size=N) * (1 + 2 * (REGION == "south"))
FOLDS = list(fw.make_plan(Y).split())[:20]
PREDICTIONS = fw.fit_folds(Ridge(), X, Y)


def held_out(features, model=None):
    return cross_val_predict(model or Ridge(), features, Y, cv=FOLDS)


def shifted(error):
    """A fixed model with this mean absolute error, give or take some noise."""
    noise = np.random.default_rng(int(1000 * error)).uniform(-0.5, 0.5, N)
    return fw.Predictions.from_test_set(Y, predict=Y + error + noise - noise.mean())


def test_each_verdict_against_a_baseline():
    errors = {"old": 1, "good": 0.6, "same": 1.01, "near": 1.2, "bad": 2}
    models = {name: shifted(error) for name, error in errors.items()}
    models["vague"] = fw.Predictions.from_test_set(Y, predict=Y + 55 * (np.arange(N) < 4))
    result = fw.compare(models, loss="absolute", baseline="old", margin=0.15)
    versus = result.versus.set_index("name")
    assert versus["verdict"].to_dict() == {
        "good": "better",
        "same": "no worse",
        "vague": "undecided",
        "near": "worse",
        "bad": "worse",
    }
    assert versus["gain"].tolist() == pytest.approx([0.4, -0.01, -0.1, -0.2, -1])
    assert repr(result).startswith("'good' is better than the baseline 'old'")
    as_score = fw.compare(models, scoring="neg_mean_absolute_error", baseline="old", margin=0.15)
    pd.testing.assert_frame_equal(as_score.versus, result.versus)


def test_one_gain_on_a_test_set_has_the_limits_of_a_paired_t_test():
    old, new = shifted(1), shifted(0.9)
    gain = fw.compare({"old": old, "new": new}, loss="absolute", baseline="old").versus.iloc[0]
    exact = stats.ttest_rel(
        old.interval(loss="absolute").losses, new.interval(loss="absolute").losses
    )
    assert (gain.gain_low, gain.gain_high) == pytest.approx(exact.confidence_interval(), abs=0.004)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"baseline": "c"}, "one of the models, 'a' and 'b'"),
        ({"margin": 0.1}, "needs `baseline`"),
        ({"baseline": "a", "margin": -0.1}, "from 0"),
    ],
)
def test_a_bad_baseline_or_margin_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        fw.compare({"a": Ridge(), "b": Ridge()}, X, Y, **arguments)


def test_a_segment_has_the_score_of_its_own_held_out_rows():
    predicted, result = held_out(X), PREDICTIONS.by(REGION, ["r2", "neg_mean_squared_error"])
    for row in result["r2"].table.itertuples():
        rows = row.name == REGION
        assert (row.rows, row.estimate) == (
            rows.sum(),
            pytest.approx(r2_score(Y[rows], predicted[rows])),
        )
    assert "clearly worse for 'south'" in repr(result["neg_mean_squared_error"])


@given(st.integers(2, 5), st.integers(0, 100))
def test_the_segments_losses_average_to_that_of_all_rows(size, seed):
    segments = np.random.default_rng(seed).permutation(N) % size
    table = PREDICTIONS.by(segments).table
    overall = PREDICTIONS.interval().estimate
    assert np.average(table["estimate"], weights=table["rows"]) == pytest.approx(overall)
    assert ((table["low"] < table["estimate"]) & (table["estimate"] < table["high"])).all()


def test_joint_limits_on_a_test_set_are_near_the_exact_ones_at_sidaks_level():
    y, segment = np.arange(1200) % 2, np.arange(1200) // 400
    wrong = np.arange(1200) % 400 < 40 * (1 + segment)
    table = fw.Predictions.from_test_set(y, predict=y ^ wrong).by(segment).table
    for row in table.itertuples():
        exact = stats.binomtest(40 * (1 + row.name), 400).proportion_ci(0.95 ** (1 / 3))
        assert (row.low, row.high) == pytest.approx(tuple(exact), abs=0.003)


def test_a_segment_with_no_error_leaves_the_room_that_its_own_size_leaves():
    y = np.arange(1000) % 2
    features = np.where(np.arange(1000) < 900, y, np.arange(1000) // 2 % 2)[:, None]
    predictions = fw.fit_folds(LogisticRegression(), features, y, max_fits=15)
    row = predictions.by(np.arange(1000) >= 30, "recall").table.iloc[0]
    assert row.estimate == 1
    assert row.low == pytest.approx(0.0127 ** (1 / 15), abs=0.08)


def test_each_site_is_scored_by_a_model_that_never_saw_it():
    site, y = np.arange(N) % 5, 1 * (Y > 0)
    result = fw.fit_folds(LogisticRegression(), X, y, groups=site).by(site, "roc_auc")
    for row in result.table.itertuples():
        own = site == row.name
        scores = LogisticRegression().fit(X[~own], y[~own]).decision_function(X[own])
        assert row.estimate == pytest.approx(roc_auc_score(y[own], scores))
    assert "one_run" not in [each.code for each in result.diagnostics]


def test_sites_that_were_the_folds_of_a_run_made_elsewhere_are_test_sets():
    site, predicted = np.arange(N) % 4, 2 * X["strong"].to_numpy()
    table = fw.Predictions.from_folds(Y, site, predict=predicted).by(site).table
    alone = fw.Predictions.from_test_set(Y[site == 0], predict=predicted[site == 0])
    own = alone.interval(level=0.95**0.25)
    assert table.iloc[0, 2:].tolist() == pytest.approx([own.estimate, own.low, own.high])


def test_a_class_that_a_segment_lacks_is_not_counted_against_it():
    y = np.arange(N) % 3
    predictions = fw.Predictions.from_test_set(y, predict=y)
    result = predictions.by((y > 0) & (np.arange(N) < 90), "f1_macro")
    assert result.table["estimate"].tolist() == pytest.approx([1, np.nan], nan_ok=True)


def test_a_small_or_missing_segment_is_named_and_has_no_figure():
    result = PREDICTIONS.by(pd.Series(REGION).mask(np.arange(N) < 5))
    assert result.table.set_index("name").loc["(missing)"].isna().tolist() == [0, 1, 1, 1]
    assert any("'(missing)'" in text and "too small" in text for text in result.warnings)


@pytest.mark.parametrize(
    ("segments", "message"),
    [(np.arange(N), "200 segments"), ("region", "no such column"), (REGION[1:], "200 rows")],
)
def test_bad_segments_are_refused(segments, message):
    with pytest.raises(ValueError, match=message):
        PREDICTIONS.by(segments)


def test_a_columns_gain_is_that_over_the_model_without_it():
    table = fw.importance(Ridge(), X, Y).table.set_index("name")
    for name in X:
        loss = [np.mean((held_out(each) - Y) ** 2) for each in (X.drop(columns=name), X)]
        assert table["gain"][name] == pytest.approx(loss[0] - loss[1])
    assert (table["low"] > 0).to_dict() == {"strong": True, "weak": True, "none": False}
    models = {"with": PREDICTIONS, "without": fw.fit_folds(Ridge(), X.drop(columns="weak"), Y)}
    versus = fw.compare(models, baseline="without").versus
    assert table.loc["weak"].tolist() == pytest.approx(versus.iloc[0, 1:4].tolist())


def test_a_pipeline_that_selects_by_name_loses_just_that_set():
    select = make_column_transformer(("passthrough", ["weak", "strong", "none"]))
    model, before = make_pipeline(select, KNeighborsRegressor()), X.copy()
    found = fw.importance(model, X, Y, columns={"both": ["weak", "none"]})
    loss = [np.mean((held_out(x, KNeighborsRegressor()) - Y) ** 2) for x in (X[["strong"]], X)]
    assert found.table["gain"].item() == pytest.approx(loss[0] - loss[1])
    assert X.equals(before)


@pytest.mark.parametrize("form", [np.asarray, pl.from_pandas, sparse.csc_matrix])
def test_every_kind_of_table_gives_the_same_gain(form):
    model = Ridge(tol=1e-12)
    gains = [
        fw.importance(model, x, Y, columns=[1], max_fits=15).table["gain"] for x in (form(X), X)
    ]
    assert gains[0].item() == pytest.approx(gains[1].item())


@pytest.mark.filterwarnings("error:The covariance matrix")  # scikit-learn 1.7 only warns.
def test_bad_columns_are_refused_and_a_failed_fit_names_its_column():
    with pytest.raises(ValueError, match="no column 'age'"):
        fw.importance(Ridge(), X, Y, columns=["age"])
    with pytest.raises(ValueError, match="not 501"):
        fw.importance(Ridge(), np.zeros((N, 501)), Y)
    with pytest.raises(ValueError, match="with 'weak' made constant"):
        fw.importance(QuadraticDiscriminantAnalysis(), X, Y > 0, columns="weak", max_fits=15)


def test_the_curve_ends_at_the_interval_and_has_the_training_score():
    table, own = fw.learning_curve(Ridge(), X, Y, scoring="r2").table, PREDICTIONS.interval("r2")
    training = [
        Ridge().fit(X.iloc[rows], Y[rows]).score(X.iloc[rows], Y[rows]) for rows, _ in FOLDS
    ]
    assert table["rows"].tolist() == [12, 24, 48, 95, 190]
    last = [190, np.mean(training), own.estimate, own.low, own.high]
    assert table.iloc[-1].tolist() == pytest.approx(last)


def test_curve_and_forecast_follow_the_closed_form_of_least_squares():
    """On Gaussian rows with no intercept, the mean risk is 1 + d/(n − d − 1)."""
    rng, d = np.random.default_rng(1), 60
    features, y = rng.normal(size=(600, d)), rng.normal(size=600)
    y /= np.sqrt(np.mean(y**2))
    curve = fw.learning_curve(LinearRegression(fit_intercept=False), features, y, max_fits=15)
    for row in curve.table[curve.table["rows"] > 2 * d].itertuples():
        assert row.low < 1 + d / (row.rows - d - 1) < row.high
        assert row.training == pytest.approx(1 - d / row.rows, abs=0.15)
    forecast = curve.forecast(1200)
    assert forecast.low < d / (600 - d - 1) - d / (1200 - d - 1) < forecast.high
    assert curve.forecast(600).estimate == 0


def test_a_forecast_beyond_what_is_known_is_refused():
    curve = fw.learning_curve(Ridge(), X, Y, max_fits=15)
    for rows in (100, 2000):
        with pytest.raises(ValueError, match="from today's 200 to 800"):
            curve.forecast(rows)
    with pytest.raises(ValueError, match="does not apply with time"):
        fw.learning_curve(Ridge(), X, Y, time=np.arange(N))


def test_a_curve_starts_where_the_model_can_be_fitted():
    curve = fw.learning_curve(KNeighborsRegressor(30), X, Y, max_fits=15)
    assert curve.table["rows"].tolist() == [45, 90, 180]
    assert "starts at 45 rows" in curve.warnings[-1]


def test_a_choice_of_k_draws_its_table_and_every_result_states_its_methods():
    choice = fw.choose_k(Ridge(), X, Y)
    drawn = np.concatenate([line.get_xdata() for line in choice.plot(Figure().subplots()).lines])
    assert sorted(drawn) == sorted(choice.table["estimate"])
    assert f"{choice.k} folds" in choice.methods
    assert "200 held-out" in fw.cross_validate(Ridge(), X, Y).methods
    assert "1 of 180 training rows" in fw.stability(Ridge(), X, Y).methods


def test_each_answer_draws_its_table_and_states_its_methods():
    answers = {
        "Šidák": PREDICTIONS.by(np.char.add("$", REGION)),
        "made constant": fw.importance(Ridge(), X, Y, max_fits=15),
        "learning curve": fw.learning_curve(Ridge(), X, Y, max_fits=15),
    }
    for words, answer in answers.items():
        axes = answer.plot(Figure().subplots())
        drawn = np.concatenate([line.get_xydata().ravel() for line in axes.lines])
        assert np.isin(answer.table.get("gain", answer.table.get("estimate")), drawn).all()
        assert words in answer.methods and "200 rows" in answer.methods
