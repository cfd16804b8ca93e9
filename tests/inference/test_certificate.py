import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from foldwise.cv import refit
from foldwise.engines import dispatch
from foldwise.inference.certificate.certify import certify
from foldwise.seeds import stream
from foldwise.simulation.datasets.synthetic import Linear, TwoGaussians

SMALL = {"k": 5, "repeats": 2}
GAUSSIANS = TwoGaussians()
X, Y = GAUSSIANS.sample(300, stream(0, "labelled"))
NEW_X, NEW_Y = GAUSSIANS.sample(5000, stream(0, "new"))


def capped(y, predicted):
    return np.minimum(np.abs(y - predicted), 3)


def numbers(result):
    return result.low, result.estimate, result.high


def test_the_limits_hold_the_exact_risk_which_the_model_shows_on_new_rows():
    result = certify(RidgeClassifier(), X, Y)
    model = result.model
    risk = model.weights @ [GAUSSIANS.exact_risk(each, "zero_one") for each in model.estimators]
    assert result.low < risk < result.high < result.low + 0.17
    assert 1 - model.score(NEW_X, NEW_Y) == pytest.approx(risk, abs=0.02)
    assert (result.n_fits, result.warnings, result.full_low) == (57, [], None)
    limits = f"from {result.low:.2f} to {result.high:.2f}, proved at 95%"
    assert f"The error rate of a random draw among the models on a new row is {limits}" in str(
        result
    )


@pytest.mark.parametrize(
    "learner", [RidgeClassifier(), KNeighborsClassifier(), DecisionTreeClassifier(), SVC()], ids=str
)
def test_an_engine_runs_and_the_model_reproduces_what_it_scored(learner, titanic, monkeypatch):
    """Titanic is full of tied rows."""
    scored, predict = [], dispatch.by_engine

    def watched(problem, plan):
        fits = predict(problem, plan)
        parts = np.split(fits.predictions, plan.scored.starts[1:-1])
        scored.extend((plan.scored[i], part) for i, part in enumerate(parts))
        return fits

    monkeypatch.setattr(dispatch, "by_engine", watched)
    model = certify(learner, *titanic, repeats=1).model
    for member, (rows, predictions) in zip(model.estimators, scored, strict=True):
        np.testing.assert_array_equal(member.predict(titanic[0][rows]), predictions)


def test_refitting_gives_the_same_certificate_as_an_engine(monkeypatch):
    fast = certify(DecisionTreeClassifier(), X, Y, **SMALL)
    monkeypatch.setattr(dispatch, "by_engine", lambda problem, plan: None)
    slow = certify(DecisionTreeClassifier(), X, Y, **SMALL)
    assert numbers(fast) == numbers(slow)
    np.testing.assert_array_equal(fast.model.predict(NEW_X), slow.model.predict(NEW_X))


class Witness(RegressorMixin, BaseEstimator):
    """Predicts a number of its own that no seed controls, and records what it is asked."""

    def fit(self, X, y):
        self.seen_, self.asked_, self.value_ = set(X[:, 0]), [], np.random.default_rng().random()
        return self

    def predict(self, X):
        self.asked_.append(X[:, 0])
        return np.full(len(X), self.value_)


def test_the_model_holds_the_very_fits_that_were_scored_each_on_later_groups():
    groups = np.repeat(np.arange(20), np.arange(20) + 1)
    zeros = np.zeros(len(groups))
    result = certify(
        Witness(), groups[:, None], zeros, loss="absolute", bounds=(0, 1), groups=groups, k=5
    )
    model = result.model
    assert result.estimate == pytest.approx(model.weights @ [m.value_ for m in model.estimators])
    for member, following in zip(model.estimators[:3], model.estimators[1:4], strict=True):
        scored = set(member.asked_[-1])
        assert len(scored) == 4
        assert not scored & member.seen_
        assert scored | member.seen_ == following.seen_


def test_groups_weigh_equally_and_count_as_the_units():
    groups = np.repeat(np.arange(60), [1, 20] * 30)
    y = groups % 2
    always_zero = DummyRegressor(strategy="constant", constant=0)
    options = {"bounds": (0, 1), **SMALL}
    grouped = certify(always_zero, groups[:, None], y, groups=groups, **options)
    one_row_each = certify(always_zero, np.arange(60)[:, None], np.arange(60) % 2, **options)
    relabelled = certify(always_zero, groups[:, None], y, groups=-groups, **options)
    assert numbers(grouped) == numbers(one_row_each) == numbers(relabelled)
    assert grouped.low < 0.5 < grouped.high < y.mean()
    assert "new group" in str(grouped)


def test_the_limits_follow_the_scale_of_the_loss():
    features, y = Linear().sample(200, stream(0, "linear"))
    plain = certify(Ridge(), features, y, loss=capped, bounds=(0, 3))
    moved = certify(
        Ridge(), features, y, loss=lambda *a: 1e9 * capped(*a) - 7, bounds=(-7, 3e9 - 7)
    )
    assert numbers(moved) == pytest.approx(1e9 * np.array(numbers(plain)) - 7)
    assert pickle.loads(pickle.dumps(moved)) == moved


def test_a_class_that_only_a_scored_row_shows_changes_no_stake_and_no_scale():
    last = stream(0, "forward", 0).permutation(len(Y)).argmax()
    two = certify(GaussianNB(), X, Y, loss="brier", k=5, repeats=1)
    three = certify(
        GaussianNB(), X, np.where(np.arange(len(Y)) == last, 2, Y), loss="brier", k=5, repeats=1
    )
    assert three.model.weights == pytest.approx(two.model.weights)
    assert three.high == pytest.approx(two.high, abs=0.01)
    assert two.low < brier_score_loss(NEW_Y, two.model.predict_proba(NEW_X)[:, 1]) < two.high


@pytest.mark.parametrize(("share", "shown"), [(0.001, 0), (0.001, 1), (0.2, 60)])
def test_the_brier_loss_is_half_the_squared_distance_whatever_classes_occur(share, shown):
    y, new_y = Y.copy(), NEW_Y.copy()
    y[:shown], new_y[: round(share * len(new_y))] = 2, 2
    result = certify(GaussianNB(), X, y, loss="brier", unlabeled=NEW_X[:500], **SMALL)

    def risk(model):
        probabilities = model.predict_proba(NEW_X) @ (model.classes_[:, None] == np.arange(3))
        return brier_score_loss(new_y, probabilities, scale_by_half=True)

    assert result.low < risk(result.model) < result.high < result.low + 0.12
    assert result.full_low < risk(result.full_model) < result.full_high < 0.5
    assert "Brier score (half the squared distance)" in str(result)


def test_the_methods_give_the_design_and_the_limits():
    result = certify(RidgeClassifier(), X, Y, level=0.9, groups=np.arange(300) // 30, repeats=1)
    assert result.methods.startswith("We cut the 10 groups into 10 blocks, in 1 shuffle,")
    limits = f"from {result.low:.2f} to {result.high:.2f}, by 90% betting limits"
    assert f"Its error rate on a new group is {limits}" in result.methods
    assert "all rows" not in result.methods
    result = certify(Ridge(), X, Y, loss="absolute", bounds=(0, 3), unlabeled=NEW_X, **SMALL)
    assert "300 rows into 5 blocks, in 2 shuffles" in result.methods
    assert "a loss between 0 and 3." in result.methods
    assert f"all rows is from {result.full_low:.2f} to {result.full_high:.2f}" in result.methods


@pytest.mark.parametrize(
    ("learner", "y", "cause"),
    [
        (KNeighborsClassifier(25), Y[:60], "n_neighbors"),
        (SVC(), np.isin(np.arange(60), [7, 20, 44]), "class"),
    ],
)
def test_models_that_early_blocks_cannot_fit_are_left_out(learner, y, cause):
    result = certify(learner, X[:60], y, k=10, repeats=2)
    (warning,) = result.warnings
    assert warning.startswith(f"{18 - len(result.model.estimators)} of 18 models could not")
    assert cause in warning
    assert result.model.predict(NEW_X[:200]).shape == (200,)


def test_a_failure_on_a_scored_row_is_an_error():
    learner = make_pipeline(OneHotEncoder(), RidgeClassifier())
    with pytest.raises(ValueError, match=r"(?s)unknown categories.*handle_unknown"):
        certify(learner, np.arange(40)[:, None], Y[:40], **SMALL)


def test_a_pipeline_takes_a_table_with_text_and_gaps_and_predicts_its_labels(titanic_path):
    table = pd.read_csv(titanic_path)
    features, y = table[["Sex", "Age", "Embarked"]], table["Survived"].map({0: "no", 1: "yes"})
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["Sex", "Embarked"]))
    learner = make_pipeline(encoder, RidgeClassifier())
    known, new = features[:600], features[600:]
    result = certify(learner, known, y[:600], unlabeled=new, **SMALL)
    assert result.low < np.mean(result.model.predict(new) != y[600:]) < result.high
    assert result.full_low < np.mean(result.full_model.predict(new) != y[600:]) < result.full_high
    for wrong in (new.iloc[:, ::-1], new.to_numpy()):
        with pytest.raises(ValueError, match="the columns of X"):
            certify(learner, known, y[:600], unlabeled=wrong)


def test_a_search_inside_the_estimator_splits_by_the_groups():
    search = GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9]}, cv=GroupKFold(2))
    result = certify(search, X, Y, groups=np.arange(300) // 3, k=3, repeats=1)
    assert (len(result.model.estimators), result.warnings) == (2, [])


def test_a_frozen_step_gets_a_warning():
    learner = make_pipeline(FrozenEstimator(StandardScaler().fit(X)), GaussianNB())
    with pytest.warns(UserWarning, match="FrozenEstimator"):
        assert "Warning: A FrozenEstimator" in str(certify(learner, X, Y, **SMALL))


def test_bounds_wider_than_the_range_of_a_loss_cost_nothing():
    wide = certify(RidgeClassifier(), X, Y, bounds=(-5, 100), **SMALL)
    assert numbers(wide) == numbers(certify(RidgeClassifier(), X, Y, **SMALL))


def test_two_rows_give_the_whole_range():
    result = certify(DummyClassifier(), [[0], [1]], ["a", "b"])
    assert (result.low, result.high, result.n_fits) == (0, 1, 3)


def test_the_model_is_untouched_by_later_changes_to_the_data():
    features, y = X.copy(), Y.copy()
    result = certify(RidgeClassifier(), features, y, **SMALL)
    features[:], y[:] = 0, 0
    expected = certify(RidgeClassifier(), X, Y, **SMALL).model.predict(NEW_X)
    np.testing.assert_array_equal(result.model.predict(NEW_X), expected)


def test_unlabelled_rows_bound_the_full_model_and_leave_the_rest_alone():
    plain = certify(RidgeClassifier(), X, Y, **SMALL)
    result = certify(RidgeClassifier(), X, Y, unlabeled=NEW_X, **SMALL)
    assert numbers(result) == numbers(plain)
    np.testing.assert_allclose(result.full_model.coef_, RidgeClassifier().fit(X, Y).coef_)
    assert result.full_low < GAUSSIANS.exact_risk(result.full_model, "zero_one") < result.full_high
    disagreement = np.mean(result.full_model.predict(NEW_X) != result.model.predict(NEW_X))
    assert disagreement < result.full_high - result.high < disagreement + 0.02
    assert (result.n_fits, result.warnings) == (9, [])


class Saboteur(DummyClassifier):
    """Right unless it is fitted to all 300 rows."""

    def fit(self, X, y):
        self.wrong_ = len(y) == 300
        return super().fit(X, y)

    def predict(self, X):
        return ((X[:, 0] > 0) ^ (self.wrong_ & (X[:, 1] > 0))).astype(int)


def test_the_full_limits_see_a_learner_that_changes_on_all_rows():
    result = certify(Saboteur(), X, (X[:, 0] > 0).astype(int), unlabeled=NEW_X, **SMALL)
    risk = np.mean(NEW_X[:, 1] > 0)
    assert result.high < 0.05 < risk < result.full_high < risk + 0.07


def test_unlabelled_groups_count_as_one_unit_each():
    options = {"unlabeled": NEW_X, "groups": np.arange(300), **SMALL}
    many, few = (
        certify(RidgeClassifier(), X, Y, unlabeled_groups=300 + np.arange(5000) // size, **options)
        for size in (1, 250)
    )
    assert few.full_high > many.full_high + 0.2


def test_unlabelled_rows_that_say_nothing_get_a_warning():
    assert "300 of 300 unlabelled rows" in str(certify(GaussianNB(), X, Y, unlabeled=X, **SMALL))
    result = certify(Ridge(), X, Y, loss=capped, bounds=(0, 3), unlabeled=NEW_X, **SMALL)
    assert (result.full_low, result.full_high) == (0, 3)
    assert "whole range" in str(result)


def test_a_copy_counts_once_and_related_rows_are_refused():
    rows = [*range(300), 299]
    result = certify(GaussianNB(), X[rows], Y[rows], **SMALL)
    assert "Found 1 copy" in str(result) and "the 300 rows" in result.methods
    patient = np.arange(300) % 60
    visits = pd.DataFrame(X[patient] + X / 100).add_prefix("x").assign(patient_id=patient)
    with pytest.raises(ValueError, match="the rows seem related"):
        certify(KNeighborsClassifier(), visits, Y[patient], **SMALL)


@pytest.mark.parametrize(
    ("learner", "options", "error", "message"),
    [
        (Ridge(), {}, ValueError, r"'squared' is unbounded.*bounds=\(low, high\)"),
        (GaussianNB(), {"loss": "log"}, ValueError, "'log' is unbounded"),
        (Ridge(), {"loss": capped}, ValueError, "'capped' is unbounded"),
        (Ridge(), {"bounds": (0, 0.5)}, ValueError, r"on row \d+, outside the bounds \(0, 0.5\)"),
        (Ridge(), {"bounds": (0.1, 99)}, ValueError, "outside the bounds"),
        (Ridge(), {"bounds": (1, 0)}, ValueError, "low below high"),
        (Ridge(), {"bounds": (0, np.inf)}, ValueError, "finite"),
        (Ridge(), {"bounds": (0, np.nan)}, ValueError, "finite"),
        (Ridge(), {"bounds": 5}, TypeError, "two numbers"),
        (Ridge(), {"bounds": ("0", "1")}, TypeError, "two numbers"),
        (Ridge(), {"bounds": ([0], 1)}, TypeError, "two numbers"),
        (SVC(), {"bounds": (2, 3)}, ValueError, "outside the range"),
        (SVC(), {"random_state": None}, TypeError, "random_state"),
        (SVC(), {"unlabeled": 5}, TypeError, "unlabeled must"),
        (
            SVC(),
            {"unlabeled": NEW_X, "groups": Y, "unlabeled_groups": [7]},
            ValueError,
            "5000 rows but unlabeled_groups has 1",
        ),
        (SVC(C=-1), {}, ValueError, "no model could be fitted.*'C' parameter"),
        (SVC(kernel="precomputed"), {}, ValueError, "precomputed"),
        (SVC(), {"level": 95}, ValueError, "level"),
        (SVC(), {"k": 1}, ValueError, "k must"),
        (SVC(), {"repeats": 1.5}, TypeError, "repeats must"),
        (SVC(), {"groups": np.zeros(300)}, ValueError, "at least 2 groups"),
        (SVC(), {"unlabeled": NEW_X[:, :2]}, ValueError, "rows like those of X"),
        (SVC(), {"unlabeled": NEW_X[:0]}, ValueError, "rows like those of X"),
        (SVC(), {"unlabeled": NEW_X, "groups": Y}, ValueError, "both groups and"),
        (SVC(), {"unlabeled_groups": Y}, ValueError, "needs unlabeled"),
        (SVC(), {"unlabeled": X, "groups": Y, "unlabeled_groups": Y}, ValueError, "new groups"),
    ],
)
def test_bad_arguments_are_refused_by_name(learner, options, error, message):
    with pytest.raises(error, match=message):
        certify(learner, X, Y, **SMALL | options)


def test_an_engine_spares_every_fit_until_the_model_is_used(monkeypatch):
    fits, fit = [], refit.fit
    monkeypatch.setattr(refit, "fit", lambda *arguments: fits.append(1) or fit(*arguments))
    result = certify(RidgeClassifier(), X, Y, **SMALL)
    assert len(fits) == 0
    assert result.model is result.model
    assert len(fits) == 8


@pytest.mark.slow
def test_the_returned_model_is_covered_for_a_learner_that_memorises():
    covered = []
    for sample in range(60):
        features, y = GAUSSIANS.sample(60, stream(sample, "coverage"))
        result = certify(
            DecisionTreeClassifier(), features, y, level=0.6, repeats=1, random_state=sample
        )
        covered.append(result.low <= 1 - result.model.score(NEW_X, NEW_Y) <= result.high)
    assert 0.6 <= np.mean(covered) < 1
