"""Real tables: Titanic, and those that ship with scikit-learn."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd
import requests
from sklearn import datasets
from sklearn.preprocessing import scale

from foldwise.files import write_atomically
from foldwise.simulation.config import Titanic
from foldwise.simulation.datasets import Population


def titanic_features(passengers: pd.DataFrame) -> pd.DataFrame:
    """Bootwala's 14 features, which Cheng uses, from Kaggle's training file.

    The recipe fills and scales on the whole table, so a held-out row has a say in the median age
    and in three maxima. That is kept for the replication; it uses no labels.
    """
    male = passengers["Sex"] == "male"
    family = passengers["SibSp"] + passengers["Parch"]
    # The recipe searches the whole name, so "Mr" also finds Mrs, and a Miss travelling as a Mrs.
    holds = [passengers["Name"].str.contains(title) for title in ("Mr", "Miss", "Master")]
    title_group = np.select([*holds, male], [1, 4, 3, 1], 2)
    return pd.DataFrame(
        {
            "Sex": male,
            "Age": passengers["Age"].fillna(passengers["Age"].median()) / passengers["Age"].max(),
            "Fare": passengers["Fare"] / passengers["Fare"].max(),
            **{f"Pclass_{c}": passengers["Pclass"] == c for c in (1, 2, 3)},
            "Family_size": family / family.max(),
            **{f"Title_{t}": title_group == t for t in (1, 2, 3, 4)},
            **{f"Embarked_{port}": passengers["Embarked"] == port for port in "CQS"},
        }
    ).astype(float)


def titanic_arrays(passengers: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The features, and whether each passenger survived."""
    return np.ascontiguousarray(titanic_features(passengers)), passengers["Survived"].to_numpy()


TASKS = {
    "breast_cancer": "classification",
    "diabetes": "regression",
    "digits": "classification",
    "wine": "classification",
}


def bundled(name: str) -> Population:
    """The table as a population. Its scale belongs to the distribution, so nothing leaks."""
    if name not in TASKS:
        raise ValueError(f"name must be one of {', '.join(TASKS)}, not {name!r}")
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    if TASKS[name] == "regression":
        return Population(scale(X), scale(y), "regression")
    return Population(scale(X), y, "classification")


def get_titanic(source: Titanic, snapshot: str, destination: str | Path) -> None:
    """Leave either the verified file or none."""
    if source.source == "snapshot":
        origin, data = snapshot, Path(snapshot).read_bytes()
    else:
        try:
            response = requests.get(source.url, timeout=source.timeout)
            response.raise_for_status()
        except requests.RequestException as error:
            raise OSError(f"could not download {source.url}: {error}") from None
        origin, data = source.url, response.content
    if (found := hashlib.sha256(data).hexdigest()) != source.sha256:
        raise ValueError(
            f"wrong checksum for {origin}: expected {source.sha256}, got {found} for {len(data)} "
            f"bytes that begin {data[:40]!r}"
        )
    write_atomically(destination, data)
