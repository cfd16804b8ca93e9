"""Refitting on a local Dask cluster, through joblib alone."""

import os
import time
from pathlib import Path

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from sklearn.base import BaseEstimator, RegressorMixin

import foldwise as fw

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("dask")]

RNG = np.random.default_rng(0)
X, y = RNG.standard_normal((2000, 50)), RNG.standard_normal(2000)


def learner(folder, dies_at=None):
    """A model that leaves a file for each fit, and whose worker may die in one of them."""

    class Mean(RegressorMixin, BaseEstimator):
        def fit(self, X, y):
            fits = len(list(Path(folder).iterdir()))
            Path(folder, f"fit {os.getpid()} {y.sum()}").touch()
            death = Path(folder, "died")
            if dies_at is not None and fits >= dies_at and not death.exists():
                death.touch()
                os._exit(1)
            time.sleep(0.02)
            self.mean_ = y.mean()
            return self

        def predict(self, X):
            return self.mean_ + X[:, 0].astype(float)

    return Mean()


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


def test_the_numbers_are_the_same_and_each_worker_gets_the_table_once(client, tmp_path):
    arrivals = tmp_path / "arrivals"

    class Cell(float):
        """A cell of the table that writes down each process in which it is unpickled."""

        def __setstate__(self, state):
            vars(self).update(state)
            with arrivals.open("a") as file:
                print(os.getpid(), file=file)

    table = X.astype(object)
    table[0, 1] = Cell()
    table[0, 1].has_state = True
    (tmp_path / "fits").mkdir()
    model = learner(tmp_path / "fits")
    with joblib.parallel_config(backend="dask"):
        spread = fw.risk_interval(model, table, y, n_jobs=-1)
    workers = sorted(map(str, client.run(os.getpid).values()))
    assert {fit.name.split()[1] for fit in (tmp_path / "fits").iterdir()} == set(workers)
    assert sorted(arrivals.read_text().split()) == workers
    alone = fw.risk_interval(model, table, y)
    assert (spread.estimate, spread.low, spread.high) == (alone.estimate, alone.low, alone.high)


@pytest.mark.parametrize("dies_at", [0, 15])
def test_a_killed_worker_is_survived(client, tmp_path, dies_at):
    client.wait_for_workers(2)
    with joblib.parallel_config(backend="dask"):
        spread = fw.risk_interval(learner(tmp_path, dies_at), X, y, n_jobs=-1)
    assert (tmp_path / "died").exists()
    alone = fw.risk_interval(learner(tmp_path), X, y)
    np.testing.assert_array_equal(spread.losses, alone.losses)
    assert (spread.low, spread.high) == (alone.low, alone.high)
