import io
import re

import numpy as np
import pytest
from refitting import agrees, features
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, ShuffleSplit, TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor

import foldwise as fw
from foldwise.cv import refit
from foldwise.cv.arguments import make_problem
from foldwise.cv.problem import Options
from foldwise.inference.cross_validation import splits_for

RNG = np.random.default_rng(0)
X, y = features(RNG, 40, 2, ["grid"]), RNG.standard_normal(40)


class Bootstrap:
    def split(self, X, y, groups):
        train = np.random.default_rng(0).integers(len(y), size=len(y))
        yield train, np.delete(np.arange(len(y)), train)


@pytest.mark.parametrize(
    ("estimator", "engine"), [(Ridge(), "ridge"), (KNeighborsRegressor(), "knn")]
)
@pytest.mark.parametrize("cv", [ShuffleSplit(3), TimeSeriesSplit(3), Bootstrap()])
def test_shuffled_training_rows_are_served_and_repeated_ones_refitted(estimator, engine, cv):
    options = Options(cv=cv)
    splits = splits_for(make_problem(estimator, X, y, options), options)
    assert agrees(estimator, X, y, splits) == ("refit" if isinstance(cv, Bootstrap) else engine)


def test_the_leave_one_out_splitter_is_not_asked_for_its_training_rows(monkeypatch):
    monkeypatch.setattr(LeaveOneOut, "split", lambda *_: pytest.fail("n² rows were listed"))
    by_splitter = fw.cross_val_predict(Ridge(), X, y, cv=LeaveOneOut())
    np.testing.assert_array_equal(by_splitter, fw.cross_val_predict(Ridge(), X, y, cv="loo"))


@pytest.mark.slow
def test_parallel_refitting_keeps_the_order_of_the_fits():
    predictions = fw.cross_val_predict(DummyRegressor(), X, y, cv="loo", n_jobs=2)
    np.testing.assert_allclose(predictions, (y.sum() - y) / 39)


@pytest.mark.parametrize("n_jobs", [0, 1.5, "all"])
def test_a_bad_n_jobs_is_refused_on_the_fast_path_too(n_jobs):
    with pytest.raises(ValueError, match="n_jobs"):
        fw.cross_validate(Ridge(), X, y, n_jobs=n_jobs)


@pytest.mark.parametrize("terminal", [True, False])
@pytest.mark.parametrize("progress", [None, True, False])
def test_progress_shows_on_a_terminal_only(monkeypatch, terminal, progress):
    class Stream(io.StringIO):
        def isatty(self):
            return terminal

    stream = Stream()
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setattr(refit, "PATIENCE", 0)
    fw.risk_interval(DummyRegressor(), X, y, k=4, progress=progress)
    shown = stream.getvalue()
    assert bool(re.search(r"0/10 .* left", shown)) == (terminal if progress is None else progress)
    assert ("max_fits=6 would be quicker" in shown) == bool(shown)
