"""`Predictions`: where fitting ends and inference starts.

Each question is answered in a module of its own, which builds on this one. So the methods that
ask them import those modules as they are called.
"""

import os
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.cv.problem import Options
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display.wording import count, listing
from foldwise.inference.plan import FEWEST_FOLDS, Plan
from foldwise.metrics.losses import Loss, Response, RowLoss, Task
from foldwise.metrics.score import HeldOut, Score, Threshold


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    """Held-out predictions: the target, a plan, and the outputs of each of its fits.

    They come from `fit_folds`, `Plan.collect`, `from_test_set`, `from_folds` or `load`. Any score
    can then be asked of them, here or in `compare`, and nothing is fitted again.

    Attributes
    ----------
    y : ndarray
    classes : ndarray or None
        The sorted classes, in the order of the probabilities' columns. None for regression.
    plan : Plan
    n_fits : int
    """

    plan: Plan
    outputs: dict[Response, np.ndarray]
    """For each method, one entry per entry of ``plan.splits.scored.rows``."""
    classes: np.ndarray | None = None
    weights: np.ndarray | None = None
    method: str = "collected"
    """The engine that ran; or else "collected", or "fixed" for a model that was not refitted."""
    why_refitted: str | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    row_names: Any = None
    positive: Any = None
    """The positive class, if `pos_label` or the name of a single column of scores gave one."""
    table: Any = None
    """X, if it was a frame, so that `by` can name a column. It is not saved."""

    @property
    def y(self) -> np.ndarray:
        return self.plan.y

    @property
    def n_fits(self) -> int:
        return 0 if self.method == "fixed" else self.plan.n_fits

    def interval(
        self,
        scoring: Any = None,
        *,
        loss: str | Loss | RowLoss | None = None,
        level: float = 0.95,
        threshold: float | None = None,
        pos_label: Any = None,
    ) -> Any:
        """An interval for a score, or for the mean of a loss, on new rows.

        Parameters
        ----------
        scoring, loss, level, threshold, pos_label
            As for `risk_interval`.

        Returns
        -------
        RiskInterval or dict
            For a list or dict of scores, a dict of results by name.
        """
        from foldwise.inference.interval import intervals

        return intervals(self, Options.among(locals()))

    def by(
        self,
        segments: Any,
        scoring: Any = None,
        *,
        loss: str | Loss | RowLoss | None = None,
        level: float = 0.95,
        threshold: float | None = None,
        pos_label: Any = None,
    ) -> Any:
        """The score in each segment of the rows, with limits that hold for all at once.

        Parameters
        ----------
        segments : array, or the name of a column of X
            Each row's hospital, region or band; at most 100 different ones. If they are the
            `groups` of the plan, each gets its own score, under a model that never saw it.
        scoring, loss, level, threshold, pos_label
            As for `risk_interval`.

        Returns
        -------
        Segments or dict
            For a list or dict of scores, a dict of results by name.

        Examples
        --------
        >>> y, predicted = [0, 1] * 50, [1, 0] * 10 + [0, 1] * 40
        >>> predictions = Predictions.from_test_set(y, predict=predicted)
        >>> predictions.by(["north"] * 40 + ["south"] * 60).table["estimate"].tolist()
        [0.5, 0.0]
        """
        from foldwise.inference.segments import by_segments

        return by_segments(self, segments, Options.among(locals()))

    @classmethod
    def from_test_set(
        cls,
        y: Any,
        *,
        predict: Any = None,
        predict_proba: Any = None,
        decision_function: Any = None,
        groups: Any = None,
        sample_weight: Any = None,
        classes: Any = None,
        task: Task | None = None,
        pos_label: Any = None,
        independent: bool = False,
    ) -> "Predictions":
        """The outputs of one fixed model, such as a deployed one, on rows that it never saw.

        Parameters
        ----------
        y : array of one target per row
        predict, predict_proba, decision_function : array, optional
            The output of each method that you have, in the order of the rows.
        groups : array, optional
            Only groups then count as independent.
        sample_weight, classes, task, pos_label
            As for `Plan.collect`.
        independent : bool
            Whether rows that look like copies are independent all the same.

        Examples
        --------
        >>> y, predicted = [0, 1] * 50, [1, 0] * 5 + [0, 1] * 45
        >>> result = Predictions.from_test_set(y, predict=predicted).interval()
        >>> round(result.low, 2), result.estimate, round(result.high, 2)
        (0.05, 0.1, 0.17)
        """
        from foldwise.inference import collecting

        options = Options.among(locals())
        given = collecting.by_method(predict, predict_proba, decision_function)
        return collecting.from_rows(y, None, given, options)

    @classmethod
    def from_folds(
        cls,
        y: Any,
        folds: Any,
        *,
        predict: Any = None,
        predict_proba: Any = None,
        decision_function: Any = None,
        groups: Any = None,
        sample_weight: Any = None,
        classes: Any = None,
        task: Task | None = None,
        pos_label: Any = None,
        independent: bool = False,
    ) -> "Predictions":
        """The outputs of one ordinary k-fold run, as `cross_val_predict` gives them.

        One run cannot show how far the folds err together, so its intervals are rougher than those
        of a `Plan`, and say so.

        Parameters
        ----------
        y : array of one target per row
        folds : array
            Each row's fold, under any labels.
        predict, predict_proba, decision_function, groups, sample_weight, classes, task
        pos_label, independent
            As for `from_test_set`. Each row's output is from the model trained without its fold.
        """
        from foldwise.inference import collecting

        options = Options.among(locals())
        if folds is None:
            raise TypeError("folds must hold each row's fold; for one model, use from_test_set")
        given = collecting.by_method(predict, predict_proba, decision_function)
        return collecting.from_rows(y, folds, given, options)

    def to_frame(self) -> pd.DataFrame:
        """One line for each fit and each row that it is tested on, with `y` and the outputs.

        The columns are those that `Plan.collect` takes.
        """
        from foldwise.inference import frames

        return frames.of_predictions(self)

    def save(self, path: str | os.PathLike) -> None:
        """Write one Parquet file, which every later release of foldwise will open."""
        from foldwise.inference import storage

        storage.save(self, path)

    @classmethod
    def load(cls, path: str | os.PathLike) -> "Predictions":
        """Read a file that `save` wrote. It holds data alone, so reading it runs no code."""
        from foldwise.inference import storage

        return storage.load(path)

    def __repr__(self) -> str:
        source = count(self.n_fits, "fit") if self.n_fits else "a fixed model"
        methods = listing(self.outputs, quoted=False)
        return f"Predictions for {count(len(self.plan.rows), 'row')} from {source}: {methods}."


def scores_of(predictions: Predictions, options: Options) -> dict[str, Score]:
    """The scores that a user's `scoring` or `loss` names."""
    offers = {"predict", *predictions.outputs}.__contains__
    return options.scores(predictions.y, predictions.classes, offers, predictions.positive)


def output_of(
    predictions: Predictions, response: Response, threshold: Threshold | None = None
) -> np.ndarray:
    """One method's outputs. Where no labels were kept, the most likely class is the label."""
    outputs, classes = predictions.outputs, predictions.classes
    if threshold is not None and classes is not None:
        return threshold.labels(outputs["predict_proba"], classes)
    if response in outputs:
        return outputs[response]
    values = outputs.get("predict_proba", outputs.get("decision_function"))
    assert response == "predict" and classes is not None and values is not None
    return classes[values.argmax(axis=1) if values.ndim == 2 else 1 * (values > 0)]


def held_out(
    predictions: Predictions, response: Response, threshold: Threshold | None = None
) -> list[HeldOut]:
    """The tested rows with one method's outputs, for each repeat."""
    plan, rows = predictions.plan, predictions.plan.rows
    weights = np.ones(len(rows)) if predictions.weights is None else predictions.weights[rows]
    if plan.is_test_set:
        units = rows if plan.units is None else plan.units
        if len(np.unique(units[weights > 0])) < 2:
            raise ValueError("an interval needs at least 2 rows, or groups, of positive weight")
    elif len(np.unique(plan.fold[0, weights > 0])) < min(plan.k, FEWEST_FOLDS):
        raise ValueError("an interval needs rows of positive sample_weight in at least 3 folds")
    unit = weights.max() * (weights / weights.max()).mean()
    y, tables = plan.y[rows], plan.tabulate(output_of(predictions, response, threshold))
    return [
        HeldOut(y, table, fold, weights / unit, plan.units, plan.columns, unit, plan.in_time_order)
        for table, fold in zip(tables, plan.fold, strict=True)
    ]


def on_plan(fixed: Predictions, plan: Plan) -> Predictions:
    """A fixed model's outputs as those of every fit of a plan: no training row moves them."""
    assert fixed.plan.is_test_set
    rows = plan.splits.scored.rows
    outputs = {response: values[rows] for response, values in fixed.outputs.items()}
    return replace(fixed, plan=plan, outputs=outputs)
