"""Whether the outputs of different fits may be scored together, and what to do if not.

Each fit's outputs have a level of their own: holding rows out shifts it away from those rows. An
error rate does not mind, but a correlation of pooled outputs can even get the wrong sign.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np

from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display.wording import number
from foldwise.metrics.score import HeldOut, Linearised, Score
from foldwise.seeds import stream

SHUFFLES = 20
NEGLIGIBLE, FAR = 0.5, 2.0
"""Gaps between the pooled score and the mean over the splits, in standard errors of that mean."""
SIGNIFICANT = 3.0
"""The gap between the real splits and shuffled ones, in deviations between the shuffles."""


class SplitOutputs(NamedTuple):
    """Held-out predictions, each with the number of the split, and of the group, that it is in."""

    y: np.ndarray
    predictions: np.ndarray
    weights: np.ndarray
    split: np.ndarray
    groups: np.ndarray | None = None

    def scores(self, score: Score) -> np.ndarray:
        """The score of each split, or NaN where it is undefined."""
        ends = np.cumsum(np.bincount(self.split))
        values, n_classes = np.full(len(ends), np.nan), len(np.unique(self.y)) if score.ranks else 0
        for i, rows in enumerate(np.split(np.argsort(self.split, kind="stable"), ends[:-1])):
            y, weights = self.y[rows], self.weights[rows]
            if weights.any() and len(np.unique(y[weights > 0])) >= n_classes:
                with suppress(ValueError):
                    values[i] = score.value(y, self.predictions[rows], weights)
        return values

    def shuffled(self, by_class: bool, rng: np.random.Generator) -> "SplitOutputs":
        """Splits of the same make-up that mix the fits: whole groups move, or rows of a class."""
        if self.groups is None:
            strata = np.unique(self.y, return_inverse=True)[1] * by_class
            split = np.empty_like(self.split)
            order = np.lexsort([rng.permutation(len(split)), strata])
            split[order] = self.split[np.argsort(strata, kind="stable")]
            return self._replace(split=split)
        units, numbers = np.unique([self.groups, self.split], axis=1, return_inverse=True)
        return self._replace(split=rng.permutation(units[1])[numbers.ravel()])


def check_pooling(score: Score, splits: SplitOutputs) -> tuple[bool, list[Diagnostic]]:
    """Whether these outputs may be pooled for a score that does not declare it, and any doubt.

    A pooled score may differ from the mean over the splits just because splits are small. Shuffled
    splits are as small, so it is only a gap to those that shows pooling to be at fault.
    """
    name, values = score.label, splits.scores(score)
    if len(values) == 1:
        return True, []
    if np.count_nonzero(~np.isnan(values)) < 2:
        sentence = (
            f"The {name} is undefined on single folds, so nothing checks that the outputs of "
            "different fits may be scored together. For a correlation, they may not: use larger "
            "folds. If they may, declare it with make_score(pooled=True)."
        )
        return True, [Diagnostic("unchecked_pooling", sentence)]
    mean = np.nanmean(values)
    stderr = np.nanstd(values, ddof=1) / math.sqrt(len(values)) + 1e-9 * abs(mean)
    gap = abs(score.value(splits.y, splits.predictions, splits.weights) - mean)
    if gap <= NEGLIGIBLE * stderr:
        return True, []
    rng, by_class = stream(0, "pooling"), score.classes is not None
    by_chance = [splits.shuffled(by_class, rng).scores(score) for _ in range(SHUFFLES)]
    means = [np.nanmean(each) for each in by_chance if not np.isnan(each).all()] or [mean]
    if abs(mean - np.mean(means)) > max(SIGNIFICANT * np.std(means), NEGLIGIBLE * stderr):
        sentence = (
            f"The {name} changes when the outputs of different fits are scored together. So it is "
            "computed in each fold and averaged, as in scikit-learn."
        )
        return False, [Diagnostic("not_pooled", sentence)]
    if gap <= FAR * stderr or score.pooled is not None:
        return True, []
    shown = number(score.reported(score.best - mean))
    sentence = (
        f"The {name} depends on the number of rows scored. This one is for all rows together; "
        f"scikit-learn's mean over the folds is {shown}."
    )
    return True, [Diagnostic("fold_mean_differs", sentence)]


def mean_over_splits(score: Score, splits: SplitOutputs) -> tuple[float, list[Diagnostic]]:
    """The mean of the splits' own scores, as scikit-learn gives it."""
    values = splits.scores(score)
    undefined = int(np.isnan(values).sum())
    if undefined == len(values):
        raise ValueError(
            f"{score.name} is undefined: no split tests rows of every class, or enough rows, and "
            "outputs of different fits cannot be scored together. Use fewer folds, or risk_interval"
        )
    sentence = (
        f"{undefined} of {len(values)} splits lack a class, or have no {score.label} for "
        f"another reason, and are left out of {score.name}. Use stratify=True, or risk_interval."
    )
    return float(np.nanmean(values)), [Diagnostic("splits_left_out", sentence)] if undefined else []


@dataclass(frozen=True, kw_only=True, eq=False)
class FoldMean(Score):
    """The mean of a score over the folds, each of which is then one independent unit."""

    inner: Score

    @classmethod
    def of(cls, score: Score) -> "FoldMean":
        shared = {field.name: getattr(score, field.name) for field in fields(Score)}
        return replace(cls(**shared, inner=score), pooled=False, ranks=False)

    def value(self, y: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> float:
        return self.inner.value(y, predictions, weights)

    def linearise(self, held_out: HeldOut) -> Linearised:
        fold, weights = held_out.fold, held_out.user_weights
        columns = held_out.predictions.swapaxes(0, 1)
        values = np.transpose(
            [
                SplitOutputs(held_out.y, column, weights, fold).scores(self.inner)
                for column in columns
            ]
        )
        if np.isnan(values).any():
            raise ValueError(
                f"{self.name} must be computed fold by fold, but is undefined in fold "
                f"{np.isnan(values).any(axis=1).argmax()}: use fewer folds, or stratify=True"
            )
        sizes = np.bincount(fold)
        even = len(fold) / len(sizes) / sizes[fold]
        return Linearised(self.best - values[fold], blocks=fold, weights=even)
