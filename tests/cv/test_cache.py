"""With a cache, a killed run goes on where it stopped, and no change meets a stale fit."""

import errno
import importlib
import io
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial, update_wrapper
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import foldwise as fw
from foldwise.cv import cache, refit
from foldwise.cv.arguments import make_problem
from foldwise.cv.problem import Options
from foldwise.cv.splits import hold_out
from foldwise.engines.dispatch import fit_splits

pytestmark = pytest.mark.filterwarnings("error")
posix_only = pytest.mark.skipif(os.name != "posix", reason="it kills a process")

RNG = np.random.default_rng(0)
X, y = RNG.standard_normal((30, 2)), RNG.standard_normal(30)


@pytest.fixture
def cached(tmp_path, monkeypatch):
    """Make six fits with a cache. Return how many were made afresh, and the estimate."""
    fits, fit = [], refit.fit
    monkeypatch.setattr(refit, "fit", lambda *given: fits.append(1) or fit(*given))

    def cached(model, X=X, y=y, **options):
        fits.clear()
        result = fw.risk_interval(model, X, y, cache=tmp_path / "cache", **{"k": 3} | options)
        return len(fits), result.estimate

    return cached


def uncached(model, **options):
    return pytest.approx(fw.risk_interval(model, X, y, k=3, **options).estimate, rel=1e-12)


def entries(folder):
    return sorted(Path(folder).glob(f"**/{cache.SUBFOLDER}/*/*/*"))


def test_a_repeated_call_makes_one_fit_whatever_its_score_and_says_so(cached, capsys):
    assert cached(Ridge()) == (6, uncached(Ridge())) and not capsys.readouterr().err
    assert cached(Ridge()) == (1, uncached(Ridge()))
    assert capsys.readouterr().err.startswith("Reused 5 of 6 fits from ")
    assert cached(Ridge(), scoring="r2", sample_weight=np.arange(30), progress=False)[0] == 1
    assert cached(Ridge(), k=4, max_fits=6)[0] == 6 and not capsys.readouterr().err
    assert cached(Ridge(), k=4)[0] == 1 + 4


def test_other_data_parameters_or_versions_meet_no_stale_fit(cached, monkeypatch):
    model = DummyRegressor(strategy="constant", constant=0)  # Its probe shows none of them.
    cached(model)
    assert cached(DummyRegressor(strategy="constant", constant=0, quantile=1))[0] == 6
    assert cached(model, X + (X[7, 1] == X))[0] == cached(model, y=y + (y == y[7]))[0] == 6
    assert cached(model, params={"sample_weight": np.arange(30)})[0] == 6
    monkeypatch.setattr(sklearn, "__version__", "99.0")
    assert cached(model)[0] == 6


class Hooked(RegressorMixin, BaseEstimator):
    """The mean, plus whatever a helper says that neither its parameters nor its text show."""

    helper = None

    def fit(self, X, y):
        self.mean_ = y.mean()
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_) + Hooked.helper(X)


@pytest.mark.parametrize("row", range(0, 30, 6))
def test_a_change_that_shows_in_one_row_meets_no_stale_fit(cached, monkeypatch, row):
    monkeypatch.setattr(Hooked, "helper", lambda rows: 0)
    cached(Hooked())
    monkeypatch.setattr(Hooked, "helper", lambda rows: 1e-6 * (rows[:, 0] == X[row, 0]))
    assert cached(Hooked()) == (6 + 1, uncached(Hooked()))


def test_a_model_that_cannot_repeat_a_fit_is_told_so_unless_only_rounding_differs(
    cached, monkeypatch
):
    noise = np.random.default_rng(0)
    monkeypatch.setattr(Hooked, "helper", lambda rows: 1 + 1e-15 * noise.random(len(rows)))
    assert [cached(Hooked())[0] for _ in range(2)] == [6, 1]
    monkeypatch.setattr(Hooked, "helper", lambda rows: noise.random(len(rows)))
    with pytest.warns(UserWarning, match="Hooked gave other outputs .* cannot resume"):
        assert cached(Hooked())[0] == 6 + 1


def power(X, n):
    return X**n


@pytest.mark.parametrize(
    "step", [lambda n: lambda X: X**n, lambda n: update_wrapper(partial(power, n=n), power)]
)
def test_candidates_that_look_alike_keep_their_own_fits(tmp_path, step):
    def estimates(powers, **options):
        models = {f"to {n}": make_pipeline(FunctionTransformer(step(n)), Ridge()) for n in powers}
        table = fw.compare(models, X, y, k=3, **options).table
        return dict(zip(table["name"], table["estimate"], strict=True))

    expected = estimates([1, 2])
    for powers in ([1, 2], [2, 1], [1, 2]):
        assert estimates(powers, cache=tmp_path) == pytest.approx(expected)


def test_candidates_with_the_same_probe_do_not_share(tmp_path, monkeypatch):
    problem, means = make_problem(Hooked(), X, y, Options()), []
    splits = hold_out(30, [range(10), range(10, 25)])
    with refit.executing(4, cache=tmp_path) as executor:
        for shift in (0, 1):
            monkeypatch.setattr(Hooked, "helper", lambda rows, by=shift: by * (len(rows) == 15))
            means.append(fit_splits(problem, splits, ["predict"], executor).predictions[-1])
    assert means[1] - means[0] == pytest.approx(1)


@pytest.fixture
def write_module(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    written = set()

    def write(name, text):
        (tmp_path / f"{name}.py").write_text(text)
        written.add(name)
        importlib.invalidate_caches()
        return importlib.reload(importlib.import_module(name))

    yield write
    for name in written:
        del sys.modules[name]


SMALL_FITS = """
from sklearn.dummy import DummyRegressor
class Model(DummyRegressor):
    def fit(self, X, y):
        return super().fit(X, y + {} * (len(y) < 15))
"""


def test_an_edit_of_the_model_that_the_probe_would_not_show(cached, write_module):
    for shift in ("0", "100"):
        assert cached(write_module("own_model", SMALL_FITS.format(shift)).Model())[0] == 6


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_workers_that_hold_older_code_are_replaced(tmp_path, write_module):
    text = "def step(X):\n    import own_helper\n    return X**own_helper.POWER"
    model = make_pipeline(FunctionTransformer(write_module("own_step", text).step), Ridge())
    for n in (1, 2):
        write_module("own_helper", f"POWER = {n}")
        result = fw.risk_interval(model, X, y, k=3, n_jobs=2, cache=tmp_path)
        assert result.estimate == uncached(model)
    assert fw.risk_interval(model, X, y, k=3, cache=tmp_path).estimate == uncached(model)


def damage(entry, how, other):
    stored = entry.read_bytes()
    middle = len(stored) // 2
    zeroed = stored[:middle] + bytes(64) + stored[middle + 64 :]
    entry.write_bytes({"cut": stored[:20], "zeroed": zeroed, "swapped": other.read_bytes()}[how])


DAMAGES = ["cut", "zeroed", "swapped"]


@pytest.mark.parametrize("how", DAMAGES)
def test_a_damaged_entry_is_fitted_again_without_noise(cached, tmp_path, how):
    _, expected = cached(DummyRegressor())
    first, *_, probe = entries(tmp_path)
    damage(first, how, probe)
    damage(probe, "cut", probe)
    assert [cached(DummyRegressor()) for _ in range(2)] == [(2, expected), (1, expected)]


class Killed(BaseException):
    pass


EVENTS = st.one_of(
    st.tuples(st.just("run"), st.integers(3, 4)),
    st.tuples(st.just("kill"), st.integers(0, 6)),
    st.tuples(st.just("edit"), st.integers(0, 2)),
    st.tuples(st.just("relabel"), st.integers(0, 1)),
    st.tuples(st.sampled_from(DAMAGES), st.integers(0, 99)),
)


@settings(max_examples=30)
@given(st.lists(EVENTS, min_size=5, max_size=12))
def test_a_cached_call_equals_an_uncached_one_after_any_history(events):
    target, fit = y, refit.fit

    def outputs(k, **options):
        return fw.fit_folds(Hooked(), X, target, k=k, progress=False, **options).to_frame()

    def run(k):
        pd.testing.assert_frame_equal(outputs(k, cache=folder), outputs(k), check_exact=True)

    def fit_or_die(lives, *given):
        if next(lives, None) is None:
            raise Killed
        return fit(*given)

    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        for event, number in [("edit", 0), ("run", 3), *events, ("run", 3), ("run", 4)]:
            if event == "run":
                run(number)
            elif event == "edit":
                patch.setattr(Hooked, "helper", lambda rows, by=number: by * rows[:, 0])
            elif event == "relabel":
                target = y + number * (y == y[7])
            elif event == "kill":
                patch.setattr(refit, "fit", partial(fit_or_die, iter(range(number))))
                with suppress(Killed):
                    outputs(4, cache=folder)
                patch.setattr(refit, "fit", fit)
            else:
                stored = entries(folder)
                damage(stored[number % len(stored)], event, stored[0])


class ObjectLabels(DummyClassifier):
    def predict(self, X):
        return super().predict(X).astype(object)


def test_the_cache_holds_no_pickle_and_keeps_to_its_subfolder(cached, tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / ".gitignore").write_text("mine")
    labels = np.where(y > 0, "yes", "no")
    assert [cached(ObjectLabels(), y=labels)[0] for _ in range(2)] == [6, 1]
    assert {path.name for path in (tmp_path / "cache").iterdir()} == {".gitignore", cache.SUBFOLDER}
    assert (tmp_path / "cache" / ".gitignore").read_text() == "mine"
    for entry in entries(tmp_path):
        arrays = np.load(io.BytesIO(entry.read_bytes()[32:]), allow_pickle=False)
        assert {array.dtype.kind for array in arrays.values()} == {"U", "f"}


def test_a_full_disk_gets_one_sentence_and_loses_no_result(cached, tmp_path, monkeypatch):
    write = cache.write_atomically

    def write_three(path, data):
        if len(entries(tmp_path)) == 3:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, data)

    monkeypatch.setattr(cache, "write_atomically", write_three)
    with pytest.warns(UserWarning, match="keeps no more fits: no space left on device") as said:
        assert cached(Ridge()) == (6, uncached(Ridge()))
    assert len(said) == 1
    monkeypatch.setattr(cache, "write_atomically", write)
    assert cached(Ridge())[0] == 4


def test_a_cache_that_is_no_folder_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ValueError, match=r"cannot use .*file as the cache"):
        fw.fit_folds(Ridge(), X, y, cache=tmp_path / "file")


SLOW_MODEL = """
import os, time
from sklearn.dummy import DummyRegressor

class Slow(DummyRegressor):
    def fit(self, X, y):
        with open("fits", "a") as log:
            log.write("x")
        if os.path.getsize("fits") >= 12 and not os.path.exists("resumed"):
            time.sleep(60)
        time.sleep(0.1)
        return super().fit(X, y)
"""
SCRIPT = """
import sys
import joblib, numpy as np
import foldwise as fw
from slow import Slow

if __name__ == "__main__":
    backend = sys.argv[1]
    if backend == "dask":
        from distributed import Client, LocalCluster
        options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
        client = Client(LocalCluster(n_workers=2, **options))
    y = np.arange(30.0) ** 2
    with joblib.parallel_config(backend=backend):
        print(fw.risk_interval(Slow(), y[:, None], y, k=6, n_jobs=2, cache="cache").high)
"""


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def kill_midway(command, folder):
    """Kill a run, but not its workers, during its twelfth fit. They must end by themselves."""
    (folder / "slow.py").write_text(SLOW_MODEL)
    (folder / "fits").touch()
    run = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
    while (folder / "fits").stat().st_size < 12:
        assert run.poll() is None
        time.sleep(0.05)
    workers = psutil.Process(run.pid).children(recursive=True)
    run.kill()
    assert run.wait() == -signal.SIGKILL and len(workers) >= 2
    for _ in range(300):
        if left := [worker for worker in workers if is_running(worker)]:
            time.sleep(0.1)
    for worker in left:
        worker.kill()
    assert not left


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize("backend", ["loky", "dask"])
def test_a_killed_run_loses_only_the_fits_in_flight_and_leaves_no_worker(tmp_path, backend):
    (tmp_path / "run.py").write_text(SCRIPT)
    command = [sys.executable, "run.py", backend]
    kill_midway(command, tmp_path)
    (tmp_path / "resumed").touch()
    resumed = subprocess.run(command, check=True, cwd=tmp_path, capture_output=True, text=True)
    target = np.arange(30.0) ** 2
    assert float(resumed.stdout) == fw.risk_interval(DummyRegressor(), X, target, k=6).high
    # Beside the probe, each of two workers may have one fit running, and one on its way back.
    assert 21 + 1 < len((tmp_path / "fits").read_text()) <= 21 + 1 + 4
    assert "Reused" in resumed.stderr


@pytest.mark.slow
@posix_only
def test_a_killed_audit_leaves_no_worker(tmp_path):
    pd.DataFrame({"x": X[:, 0], "y": y}).to_csv(tmp_path / "table.csv", index=False)
    main = "from foldwise.cli.main import main; main()"
    options = ["--target", "y", "--model", "slow:Slow", "--jobs", "2"]
    kill_midway([sys.executable, "-c", main, "audit", "table.csv", *options], tmp_path)
