import os
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

from foldwise.simulation.datasets.real import titanic_arrays

# The suite's workers share the cores, and OpenMP's idle threads spin: with more than one, a
# booster's fit takes many times as long. Workers and subprocesses inherit this.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def titanic_path():
    return Path(__file__).parents[1] / "data" / "titanic.csv"


@pytest.fixture(scope="session")
def titanic(titanic_path):
    """The 14 features and the labels, as arrays."""
    return titanic_arrays(pd.read_csv(titanic_path))
