"""Section 5 on random labels, which are also the hardest case for k-NN's hypothesis stability."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from foldwise.replication.studies.theorems_cheng import statements
from foldwise.replication.studies.theorems_cheng.statements import (
    KNN_REPAIRED,
    knn_stability,
    share,
)
from foldwise.seeds import stream
from foldwise.simulation import estimates
from foldwise.simulation.config import Count, Counts, Size, Sizes
from foldwise.simulation.datasets.synthetic import RandomLabels, Sample, TwoGaussians
from foldwise.simulation.tables import columns
from foldwise.simulation.trial import draw_deletions

SEPARATION = 4.0
FLEXIBLE = {"svm": SVC(C=1000.0), "tree": DecisionTreeClassifier()}

RANDOM_LABELS = statements.stated(
    "5",
    "Section 5: stability can tell true labels from random ones",
    "hypothesis stability on true labels",
    "that on random labels",
    "a learner that can fit any labels; the notion asked for is weaker than uniform, not stronger",
    "remark",
    origin="reading",
)


@dataclass(frozen=True)
class Relabelled(TwoGaussians):
    """The same features, with a coin for a label."""

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        return super().sample(n, rng)[0], rng.integers(2, size=n)

    def exact_risk(self, model: Any, loss: str) -> float | None:
        return None


def check(*, sizes: Sizes, neighbours: list[int], **_: object) -> None:
    if max(neighbours) >= min(sizes):
        raise ValueError(f"neighbours: each must be below the least of the sizes, {min(sizes)}")


def run(
    *,
    sizes: Sizes,
    neighbours: Counts,
    m: Size,
    draws: Size,
    drops: Count,
    test_size: Size,
    seed: int,
) -> pd.DataFrame:
    """Checks of k-NN with `neighbours` on random labels, and of true against random labels.

    The latter has `m` rows. For each labelling, `true_gap` and `random_gap` are the risk less the
    training error, and `true_uniform` and `random_uniform` the largest change in loss.
    """
    effort: dict[str, Any] = {"draws": draws, "drops": drops, "test_size": test_size}
    rows = []
    for k, size in product(neighbours, sizes):
        rng = stream(seed, "cheng_labels", "knn", size)
        changes = draw_deletions(
            KNeighborsClassifier(k), RandomLabels(), size, 1, rng=rng, **effort
        ).changes
        sides = share(np.abs(changes)), knn_stability(size, k)
        names: dict[str, Any] = {"dataset": "random_labels", "learner": "knn", "k": k, "m": size}
        rows.append(KNN_REPAIRED.check(*sides, trivial=1, **names))
    for learner, estimator in FLEXIBLE.items():
        betas = []
        measured: dict[str, float] = {}
        for labels, kind in (("true", TwoGaussians), ("random", Relabelled)):
            rng = stream(seed, "cheng_labels", labels)
            found = draw_deletions(
                estimator, kind(separation=SEPARATION), m, rng=rng, leave_one_out=True, **effort
            )
            betas.append(share(found.mean_change))
            measured |= columns(**{f"{labels}_gap": estimates.mean(found.risk - found.train_error)})
            measured[f"{labels}_uniform"] = found.largest_change.max()
        rows.append(RANDOM_LABELS.check(*betas, learner=learner, m=m) | measured)
    return pd.DataFrame(rows)
