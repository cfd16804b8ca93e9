"""`Predictions`: where fitting ends and inference starts.

Each question is answered in a module of its own, which builds on this one. So the methods that
ask them import those modules as they are called.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from foldwise.cv.problem import Options
from foldwise.diagnostics.diagnostic import Diagnostic, sentences
from foldwise.display.showing import Block, Shown, plain
from foldwise.display.wording import count, listing
from foldwise.inference.plan import Plan
from foldwise.inference.results import Result, remarks_on
from foldwise.metrics.losses import Loss, Response, RowLoss, Task
from foldwise.metrics.score import HeldOut, Score, Threshold
from foldwise.metrics.scoring import against_constant, check_probability, one_or_several

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(Shown):
    """Held-out predictions: the target, a plan, and the outputs of each of its fits.

    They come from `fit_folds`, `Plan.collect`, `from_cross_validate`, `from_folds`,
    `from_test_set` or `load`. Any score can then be asked of them, here or in `compare`, and
    nothing is fitted again.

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
        threshold: float | Sequence[float] | None = None,
        pos_label: Any = None,
    ) -> Any:
        """An interval for a score, or for the mean of a loss, on new rows.

        The arguments and the result are those of `risk_interval`.
        """
        options = Options.among(locals())
        from foldwise.inference.influences import influences_of
        from foldwise.inference.interval import interval

        def ask(score: Score) -> Result:
            found = interval(influences_of(self, score), self, level)
            notes = against_constant(
                score, *targets_and_weights(self), [found.estimate, found.low, found.high]
            )
            return replace(found, diagnostics=[*found.diagnostics, *notes])

        return self._answer(options, ask)

    def by(
        self,
        segments: Any,
        scoring: Any = None,
        *,
        loss: str | Loss | RowLoss | None = None,
        level: float = 0.95,
        threshold: float | Sequence[float] | None = None,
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
            For a list or dict of scores, a dict of results by name. For a list of thresholds, a
            curve, which has a `table` and a `plot`.

        Examples
        --------
        >>> y, predicted = [0, 1] * 50, [1, 0] * 10 + [0, 1] * 40
        >>> predictions = Predictions.from_test_set(y, predict=predicted)
        >>> predictions.by(["north"] * 40 + ["south"] * 60).table["estimate"].tolist()
        [0.5, 0.0]
        """
        options = Options.among(locals())
        from foldwise.inference.segments import by_segment, segments_of

        found = segments_of(self.plan, self.table, segments)
        return self._answer(options, lambda score: by_segment(self, found, score, level))

    def plot_calibration(self, ax: "Axes | None" = None, *, pos_label: Any = None) -> "Axes":
        """Draw the observed share of a class against its held-out probability, in up to ten bins.

        On the diagonal, the probabilities can be taken at face value. Of two classes the positive
        one is drawn, and of more, each of the four commonest against the rest.

        It draws on `ax`, or else on a new pyplot figure, and returns the axes.
        """
        from foldwise.inference.curves import plot_calibration

        return plot_calibration(self, ax, pos_label)

    @classmethod
    def from_test_set(
        cls,
        y: Any,
        *,
        predict: Any = None,
        predict_proba: Any = None,
        decision_function: Any = None,
        groups: Any = None,
        time: Any = None,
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
            The output of each method that you have, in the order of the rows. Any score that ranks
            the rows, such as a marker, is a `decision_function`.
        groups : array, optional
            Only groups then count as independent.
        time : array, optional
            A number or date per row. The limits then allow for spells and trends in the errors.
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

        given = collecting.outputs_among(locals())
        return collecting.from_rows(y, None, given, Options.among(locals()))

    @classmethod
    def from_folds(
        cls,
        y: Any,
        folds: Any,
        *,
        rows: Any = None,
        predict: Any = None,
        predict_proba: Any = None,
        decision_function: Any = None,
        groups: Any = None,
        time: Any = None,
        sample_weight: Any = None,
        classes: Any = None,
        task: Task | None = None,
        pos_label: Any = None,
        independent: bool = False,
    ) -> "Predictions":
        """The outputs of an ordinary cross-validation, as `cross_val_predict` or a file has them.

        Such a run cannot show how far its folds err together, so its intervals assume the usual
        amount, and are wider than those of a `Plan`.

        Parameters
        ----------
        y : array of one target per line
        folds : array, or list of (train, test) positions
            Each line's fold, under any labels. Lines of fold -1, and a first fold that has no
            predictions, only trained, and are left out. With a list of splits, an output has one
            entry per row, or is a list with an array for each split.
        rows : array, optional
            Each line's row, such as caret's `rowIndex`, where repeats give a row several lines.
            The repeats are averaged, and the result has the rows in sorted order.
        time : array, optional
            A number or date per line, for folds that go forward in time.
        predict, predict_proba, decision_function, groups, sample_weight, classes, task
        pos_label, independent
            As for `from_test_set`. Each line's output is from the model trained without its fold.
        """
        from foldwise.inference import collecting

        if folds is None:
            raise TypeError("folds must hold each row's fold; for one model, use from_test_set")
        given = collecting.outputs_among(locals())
        return collecting.from_rows(y, folds, given, Options.among(locals()), rows)

    @classmethod
    def from_cross_validate(
        cls,
        result: Any,
        X: Any,
        y: Any,
        *,
        groups: Any = None,
        time: Any = None,
        sample_weight: Any = None,
        pos_label: Any = None,
        independent: bool = False,
    ) -> "Predictions":
        """The held-out predictions of scikit-learn's `cross_validate`. Nothing is refitted.

        Any splitter will do. The intervals are as for `from_folds`.

        Parameters
        ----------
        result : dict
            What it returned with ``return_estimator=True, return_indices=True``.
        X, y
            What it was given.
        groups : array or column name, optional
            The groups that it was given. The result does not hold them, and without them the rows
            count as independent, unless the splits plainly keep some together.
        time : array or column name, optional
            A number or date per row. Splits that go forward in row order need none.
        sample_weight, pos_label, independent
            As for `risk_interval`.
        """
        from foldwise.inference import collecting

        return collecting.from_cross_validate(result, X, y, Options.among(locals()))

    def to_frame(self) -> pd.DataFrame:
        """One line for each fit and each row that it is tested on, with `y` and the outputs.

        The columns are those that `Plan.collect` takes.
        """
        from foldwise.inference import storage

        return storage.to_frame(self)

    def save(self, path: str | os.PathLike) -> None:
        """Write one Parquet file, which every later release of foldwise will open."""
        from foldwise.inference import storage

        storage.save(self, path)

    @classmethod
    def load(cls, path: str | os.PathLike) -> "Predictions":
        """Read a file that `save` wrote. It holds data alone, so reading it runs no code."""
        from foldwise.inference import storage

        return storage.load(path)

    def to_dict(self) -> dict[str, Any]:
        """What these are, in types that `json.dumps` takes. `to_frame` has the outputs."""
        found = {name: getattr(self, name) for name in ("plan", "n_fits", "method", "classes")}
        return plain(
            found | {"outputs": list(self.outputs), "warnings": sentences(self.diagnostics)}
        )

    def blocks(self) -> list[Block]:
        rows = count(self.plan.n_distinct or len(self.plan.rows), "row")
        source = count(self.n_fits, "fit") if self.n_fits else "a fixed model"
        sentence = f"Predictions for {rows} from {source}: {listing(self.outputs, quoted=False)}."
        return [sentence, *remarks_on(self.diagnostics)]

    def _answer(self, options: Options, ask: Callable[[Score], Result]) -> Any:
        """Ask for each score, and at each threshold."""

        def at_one_threshold(options: Options) -> dict[str, Result]:
            return {name: ask(score) for name, score in scores_of(self, options).items()}

        return answer(at_one_threshold, options, self)


def at_each_threshold(options: Options) -> list[Options]:
    """The options with one threshold at a time, where the user gave a list."""
    if np.ndim(options.threshold) != 1:
        return [options]
    if not len(options.threshold):
        raise ValueError("threshold is an empty list: give at least one probability")
    for each in options.threshold:
        check_probability(each)
    return [replace(options, threshold=float(each)) for each in options.threshold]


def answer(
    ask: Callable[[Options], dict[str, Any]], options: Options, predictions: Predictions
) -> Any:
    """What the user gets: a result for each score, or a curve of them over the thresholds."""
    if np.ndim(options.threshold) != 1:
        return one_or_several(ask(options), options.scoring)
    from foldwise.inference.curves import over_thresholds

    return one_or_several(over_thresholds(ask, options, predictions), options.scoring)


def targets_and_weights(predictions: Predictions) -> tuple[np.ndarray, np.ndarray]:
    """The targets and the weights of the tested rows."""
    rows, weights = predictions.plan.rows, predictions.weights
    return predictions.y[rows], np.ones(len(rows)) if weights is None else weights[rows]


def scores_of(predictions: Predictions, options: Options) -> dict[str, Score]:
    """The scores that a user's `scoring` or `loss` names."""
    offers = {"predict", *predictions.outputs}.__contains__
    scores = options.scores(predictions.y, predictions.classes, offers, predictions.positive)
    if predictions.outputs.keys() == {"decision_function"}:
        values = predictions.outputs["decision_function"]
        of_labels = [score.label for score in scores.values() if score.needs == "predict"]
        if of_labels and values.ndim == 1 and not values.min() < 0 < values.max():
            raise ValueError(
                f"the {of_labels[0]} needs labels, but the scores all lie on one side of 0, so "
                "nothing says where to cut them. Score roc_auc or average_precision, or give the "
                "labels too"
            )
    return scores


def output_of(
    predictions: Predictions,
    response: Response,
    threshold: Threshold | None = None,
    entries: np.ndarray | slice = slice(None),
) -> np.ndarray:
    """One method's outputs. Where no labels were kept, the most likely class is the label."""
    outputs, classes = predictions.outputs, predictions.classes
    if threshold is not None and classes is not None:
        return threshold.labels(outputs["predict_proba"][entries], classes)
    if response in outputs:
        return outputs[response][entries]
    assert response == "predict" and classes is not None
    method: Response = "predict_proba" if "predict_proba" in outputs else "decision_function"
    values = outputs[method][entries]
    return classes[values.argmax(axis=1) if values.ndim == 2 else 1 * (values > 0)]


def held_out(
    predictions: Predictions, response: Response, threshold: Threshold | None = None
) -> list[HeldOut]:
    """The tested rows with one method's outputs, for each repeat."""
    plan, (y, weights) = predictions.plan, targets_and_weights(predictions)
    units = plan.rows if plan.units is None else plan.units
    if len(np.unique(units[weights > 0])) < 2:
        kind = "periods" if plan.in_time_order else "rows, or groups,"
        raise ValueError(f"an interval needs at least 2 {kind} of positive weight")
    columns = plan.columns if plan.has_further_fits else None
    unit = weights.max() * (weights / weights.max()).mean()
    outputs = output_of(predictions, response, threshold, plan.entries.ravel())
    tables = outputs.reshape(*plan.entries.shape, *outputs.shape[1:])
    return [
        HeldOut(y, table, fold, weights / unit, plan.units, columns, unit, plan.in_time_order)
        for table, fold in zip(tables, plan.fold, strict=True)
    ]


def on_plan(fixed: Predictions, plan: Plan) -> Predictions:
    """A fixed model's outputs as those of every fit of a plan: no training row moves them."""
    assert fixed.plan.is_test_set
    rows = plan.splits.scored.rows
    outputs = {response: values[rows] for response, values in fixed.outputs.items()}
    return replace(fixed, plan=plan, outputs=outputs)
