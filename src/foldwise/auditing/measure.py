"""Everything that an audit measures of one model."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from foldwise.auditing import scoring
from foldwise.auditing.data import Data
from foldwise.auditing.models import Fitted, cause_of, columns_of, without_each_column
from foldwise.auditing.results import CURVE_COLUMNS, SWEEP_COLUMNS, Details, ModelAudit, Standing
from foldwise.auditing.scoring import BestConstant
from foldwise.cv.estimators import offers
from foldwise.cv.problem import Options, Problem
from foldwise.cv.refit import FitError, executing
from foldwise.cv.rows import take
from foldwise.cv.splits import hold_out, partition, scored_on
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display.wording import count, quote
from foldwise.engines.dispatch import evaluate
from foldwise.inference.certificate.certify import Certificate, certify
from foldwise.inference.choose_k import MAX_FITS, choose
from foldwise.inference.fitting import executing_plan, fit, sees_every_class
from foldwise.inference.importance import Importance, measure_importance
from foldwise.inference.influences import Influences, influences_of
from foldwise.inference.interval import interval
from foldwise.inference.learning_curve import LearningCurve, count_halvings, curve_of, fit_points
from foldwise.inference.limits import limits, sampling_variance
from foldwise.inference.plan import FEWEST_FOLDS, NO_SETS, USUAL_FOLDS, Plan, draw_plan
from foldwise.inference.predictions import Predictions, held_out
from foldwise.inference.segments import by_segment
from foldwise.inference.stability import stability
from foldwise.metrics.losses import NAMED, Response
from foldwise.metrics.score import Score
from foldwise.seeds import stream

UNSTABLE = 0.2
"""A model is called unstable if β is over this share of its loss's deviation between rows."""

SWEEP = (2, 3, 5, 10, 20)
PARTITIONS = 3
CANDIDATES, SHOWN = 20, 10
_SCORED_ROWS = 1000
FIVE_FOLD_CELLS = 5_000_000
FEW_ROWS = 3


def cross_validate(fits: dict[str, Fitted], data: Data) -> dict[str, Predictions]:
    """Fit every model on one plan, and keep the outputs that the scores and the figures need."""
    options = replace(data.options, k=_folds(data))
    plan, found = draw_plan(data.problem, options), {}
    with executing_plan(plan, len(fits), options) as executor:
        for name, fitted in fits.items():
            problem = fitted.problem
            confidence = _confidence(problem, plan)
            scores = problem.scores(scoring.wanted_scores(data, confidence)).values()
            responses = [problem.loss.response, *(score.needs for score in scores)]
            responses += ["predict", *confidence]
            try:
                found[name] = fit(problem, plan, responses, executor)
            except FitError as error:
                cause = f"{cause_of(error)}{_about_rarest_class(data)}"
                raise ValueError(f"{name} failed in a fold: {cause}") from error
    return found


def _folds(data: Data) -> int | None:
    """The user's k, or fewer folds than the library's where there are few times or many cells."""
    k, time = data.options.k, data.problem.time
    if k is None and len(data.y) * data.width > FIVE_FOLD_CELLS:
        k = 5
    if data.options.k is None and time is not None:  # The first time only trains.
        k = min(k or USUAL_FOLDS, max(len(np.unique(time)) - 1, FEWEST_FOLDS))
    return k


def _confidence(problem: Problem, plan: Plan) -> list[Response]:
    """The method that says how sure a classifier is, provided that every fit sees every class."""
    if problem.classes is None or not sees_every_class(problem.y, plan):
        return []
    return [method for method in scoring.CONFIDENCES if offers(problem.estimator, method)][:1]


def _about_rarest_class(data: Data) -> str:
    classes, sizes = np.unique(data.y, return_counts=True)
    if data.task == "regression" or sizes.min() > FEW_ROWS:
        return ""
    return f" (class {quote(classes[sizes.argmin()])} has only {count(sizes.min(), 'row')})"


class AuditContext:
    """The rows, scores and constants that the models of an audit share, and the doubts that arise.

    `fits` is empty if the models are known only by their predictions.
    """

    def __init__(
        self,
        data: Data,
        fits: dict[str, Fitted],
        predictions: dict[str, Predictions],
        quick: bool,
        by_loss: bool,
    ) -> None:
        self.data, self.options, self.fits, self.predictions = data, data.options, fits, predictions
        self.quick = bool(quick) or not fits
        # Stability, the choice of k and the details shuffle the rows.
        self.probes = not self.quick and data.problem.time is None
        self.scored = scoring.score_all(predictions, data, by_loss)
        # The models share their targets and folds, so any one serves for the constants.
        name, scored = list(self.scored.items())[-1]
        self.diagnostics = list(scored.undefined)
        self.constant_under = partial(scoring.constant_under, predictions[name])
        self.loss_constant = self.constant_under(scored.loss.score) if scored.loss else None
        self.score_constant = None
        if scored.judged is not scored.loss and scored.judged.score.target is None:
            with suppress(ValueError):  # A score such as a correlation has no value for a constant.
                self.score_constant = self.constant_under(scored.judged.score)

    @cached_property
    def contest(self) -> tuple[dict[str, Influences], BestConstant]:
        """The models and the constant, under the first score on which a constant can be beaten."""
        values = {name: each.judged for name, each in self.scored.items()}
        judge, constant = next(iter(values.values())).score, self.score_constant
        if constant is not None and not constant.is_unbeatable:
            return values, constant
        is_loss = all(each.judged is each.loss for each in self.scored.values())
        if not is_loss and self.data.task == "classification":
            other = "balanced_accuracy" if judge.response == "predict" else "roc_auc"
            with suppress(ValueError):
                values = scoring.under(self.predictions, other, self.data)
                return values, self.constant_under(next(iter(values.values())).score)
        if self.loss_constant is None:
            raise ValueError(f"no constant can be set against the {judge.label}")
        losses = {name: each.loss for name, each in self.scored.items() if each.loss}
        return losses, self.loss_constant

    @property
    def shared_level(self) -> float:
        """The level at which a statement holds for every model at once, by Bonferroni."""
        level, n_models = self.options.level, len(self.predictions)
        return level if n_models == 1 else 1 - (1 - level) / n_models

    def examine(self, name: str, detailed: bool) -> ModelAudit:
        fitted, predictions, scored = self.fits.get(name), self.predictions[name], self.scored[name]
        size = len(self.data.y) if fitted is None else fitted.budget.probe_rows
        rows = self.data.sample(size, stream(self.options.random_state, "audit", "probe"))
        level = self.options.level
        risk = interval(scored.loss, predictions, level) if scored.loss else None
        scores = {key: interval(each, predictions, level) for key, each in scored.scores.items()}
        shown = [risk] if risk and scored.judged is scored.loss else scores.values()
        standing = self._standing(name)
        model = ModelAudit(
            model=name,
            inputs="predictions" if fitted is None else fitted.inputs,
            risk=risk,
            scores=scores,
            interval_warnings=list(dict.fromkeys(text for each in shown for text in each.warnings)),
            against_baseline=standing,
            against_chance=None if standing == "better" else self._against_chance(name),
            train_error=None if fitted is None else fitted.train_error,
            probe_rows=len(rows),
            beta_limit=_beta_limit(scored.loss, self.loss_constant),
            predictions=predictions,
        )
        if self.probes:
            model = self._with_stability_and_choice(model, rows)
        return replace(model, details=self._details(model, rows)) if detailed else model

    def importance(self, name: str) -> Importance:
        fitted, full, level = self.fits[name], self.predictions[name], self.options.level
        reduced = without_each_column(fitted, self.data)
        scores = {name: self.scored[name].judged.score}
        n_models = len(columns_of(fitted, self.data))
        with executing_plan(full.plan, n_models, self.options) as executor:
            return measure_importance(fitted.problem, full, reduced, scores, level, executor)[name]

    def certificate(self, name: str) -> Certificate:
        """The level is shared between the models, so the limits hold for one chosen among them."""
        problem = self.fits[name].problem
        proved = self._ask(certify, problem, level=self.shared_level, loss=problem.loss)
        # The audit has checked the rows and the model already, by the columns that the user knows.
        self.diagnostics.extend(
            replace(each, sentence=f"Of the certificate: {each.sentence}")
            for each in proved.diagnostics
            if each.code == "failed_fits"
        )
        return proved

    def _ask(self, function: Callable, problem: Problem, **arguments: Any) -> Any:
        """Call a public function of the library on a model's rows."""
        seed, n_jobs = self.options.random_state, self.options.n_jobs
        arguments |= {"groups": problem.groups, "random_state": seed, "n_jobs": n_jobs}
        # What belongs together is in the groups by now.
        return function(problem.estimator, problem.X, problem.y, independent=True, **arguments)

    def _standing(self, name: str) -> Standing:
        values, constant = self.contest
        low, high = limits(values[name] - constant.values, self.shared_level)
        return "better" if high < 0 else "worse" if low > 0 else "undecided"

    def _against_chance(self, name: str) -> Standing | None:
        model = self.predictions[name]
        with suppress(ValueError):  # Only scores for two classes have an AUC.
            values = scoring.under({name: model}, "roc_auc", self.data)[name]
            auc = interval(values, model, self.shared_level)
            return "better" if auc.low > 0.5 else "worse" if auc.high < 0.5 else "undecided"
        return None

    def periods(self, name: str) -> pd.DataFrame | None:
        """The judging score in each period. Without a column of times, the rows' names stand in."""
        model, score = self.predictions[name], self.scored[name].judged.score
        plan, index = model.plan, self.data.table.index
        if not plan.in_time_order:
            return None
        period = np.zeros(plan.n, int)
        period[plan.rows] = plan.units
        found = by_segment(model, pd.Categorical(period), score, self.options.level)
        times = pd.Series(index if self.options.time is None else self.options.time.array)
        spans = times.iloc[plan.rows].groupby(period[plan.rows]).agg(first="min", last="max")
        return spans.join(found.table.set_index("name")).reset_index(drop=True)

    def _with_stability_and_choice(self, model: ModelAudit, rows: np.ndarray) -> ModelAudit:
        name, options = model.model, self.options
        probe, fits = self.fits[name].problem.on_rows(rows), self.fits[name].budget.stability_fits
        loss = "rmse" if options.loss == "rmse" else probe.loss
        with self._optional(name, "stability"):
            beta = self._ask(
                stability, probe, level=options.level, loss=loss, max_fits=fits, every_row=True
            )
            model = replace(model, measured_beta=beta)
        with self._optional(name, "the choice of k"):
            choice = choose(probe, MAX_FITS, options.random_state, options.n_jobs)
            model = replace(model, choice=choice)
        return model

    def _details(self, model: ModelAudit, rows: np.ndarray) -> Details:
        name, predictions = model.model, model.predictions
        tested = self.data.on_rows(predictions.plan.rows).problem
        outputs = {method: held_out(predictions, method)[0].own for method in predictions.outputs}
        details = Details(tested.y, predictions.classes, tested.weights, outputs)
        if not self.probes:
            return details
        fitted, options, scored = self.fits[name], self.options, self.scored[name]
        assert scored.loss is not None
        loss, judge = scored.loss, scored.judged.score
        with self._optional(name, "the learning curve"):
            curve, table = _learning_curve(fitted.problem, predictions, loss.score, judge, options)
            details = replace(details, curve=curve, learning_curve=table)
        with self._optional(name, "the k-sweep"):
            details = replace(details, k_sweep=_k_sweep(fitted.problem.on_rows(rows), options))
        with self._optional(name, "the influence of single rows"):
            changes, tried = _influential_rows(fitted, rows, loss.losses, options)
            details = replace(details, influence=_described(changes, self.data), rows_tried=tried)
        return details

    @contextmanager
    def _optional(self, name: str, what: str) -> Iterator[None]:
        """These fit smaller parts of the data than the estimate does, and may fail alone."""
        try:
            yield
        except ValueError as error:
            sentence = f"Could not measure {what} for {name}: {cause_of(error).rstrip('.')}."
            self.diagnostics.append(Diagnostic("not_measured", sentence))


def _beta_limit(loss: Influences | None, constant: BestConstant | None) -> float | None:
    """A share of the loss's deviation between rows. A model with no errors gets that of one error,
    or for an unbounded loss that of rounding, so that a small change does not make it unstable."""
    if loss is None or constant is None:
        return None
    if loss.range.is_rate:
        least = loss.range.error_cost / math.sqrt(len(loss.losses))
    else:
        least = 1e-9 * constant.values.losses.std()
    return UNSTABLE * float(max(loss.losses.std(), least))


def _learning_curve(
    problem: Problem, predictions: Predictions, loss: Score, judge: Score, options: Options
) -> tuple[LearningCurve, pd.DataFrame]:
    """That of the judging score, and the same fits under the loss. Both end at the estimate."""
    folds, responses = replace(predictions.plan, sets=NO_SETS), [loss.needs, judge.needs]
    with executing((1 + count_halvings(folds)) * folds.n_fits, options.n_jobs) as executor:
        fitted = fit_points(problem, folds, responses, options.random_state, executor)
        points, failure = [replace(next(fitted), held_out=predictions)], None
        try:
            points.extend(fitted)
        except ValueError as error:
            failure = error
    rows = []
    for point in reversed(points):
        values, training = influences_of(point.held_out, loss), point.training_scores(loss)
        stderr = math.sqrt(sampling_variance(values.losses, values.units, values.weights))
        rows.append((point.rows, values.estimate, stderr, training.mean(), training.std(ddof=1)))
    curve = curve_of(points, failure, judge, options.level)
    return curve, pd.DataFrame(rows, columns=CURVE_COLUMNS)


def _k_sweep(problem: Problem, options: Options) -> pd.DataFrame:
    """The k-fold estimate on a few shuffles, for each k at which the model can be fitted."""
    n, groups, rows = len(problem.y), problem.groups, []
    weights = np.ones(n) if problem.weights is None else problem.weights
    for k in SWEEP:
        rng = stream(options.random_state, "audit", "sweep", k)
        with suppress(ValueError):
            folds = [fold for _ in range(PARTITIONS) for fold in partition(n, k, rng, groups)]
            losses = evaluate(problem, hold_out(n, folds), options.n_jobs).losses
            weighted = (losses * weights[np.concatenate(folds)]).reshape(PARTITIONS, n)
            rows += [(k, i, part.sum() / weights.sum()) for i, part in enumerate(weighted)]
    return pd.DataFrame(rows, columns=SWEEP_COLUMNS)


def _influential_rows(
    fitted: Fitted, rows: np.ndarray, losses: np.ndarray, options: Options
) -> tuple[pd.Series, int]:
    """Among `rows`, those whose removal changes the predictions most, and how many were tried.

    The change is the share of predicted classes that differ, or the root mean square change in
    the predicted value. A fast engine screens every row, with the preparation held fixed; without
    one, the candidates are the rows of highest held-out loss. Each candidate is then refitted.
    """
    problem = replace(fitted.problem.on_rows(rows), loss=NAMED["zero_one"])
    rng, n_jobs = stream(options.random_state, "audit", "influence"), options.n_jobs
    shuffled = rng.permutation(len(rows))
    bare = problem
    if fitted.inputs == "prepared":
        X = fitted.model[:-1].transform(take(fitted.problem.X, rows))
        bare = replace(problem, estimator=problem.estimator[-1], X=X)
    # Leaving out the only row of a class would leave another problem, not another model.
    if problem.classes is not None:
        _, position, sizes = np.unique(problem.y, return_inverse=True, return_counts=True)
        shuffled = shuffled[sizes[position[shuffled]] > 1]
    scored = np.sort(shuffled[:_SCORED_ROWS])
    if len(shuffled) > CANDIDATES and _changes(bare, shuffled[:CANDIDATES], scored, n_jobs)[1]:
        scores, tried = _changes(bare, shuffled, scored, n_jobs)[0], len(rows)
    else:
        scores, tried = losses[rows][shuffled], min(CANDIDATES, len(rows))
    candidates = np.sort(shuffled[np.argsort(-scores, kind="stable")[:CANDIDATES]])
    changes = _changes(problem, candidates, np.arange(len(rows)), n_jobs)[0]
    return pd.Series(changes, rows[candidates])[changes > 0].nlargest(SHOWN), tried


def _described(changes: pd.Series, data: Data) -> pd.DataFrame:
    """The rows at the positions that index `changes`, as `Details.influence` gives them."""
    table = data.table.iloc[changes.index]
    found = pd.DataFrame({"row": table.index.to_list(), "change": changes.to_numpy()})
    return found.assign(target=data.y[changes.index], values=table.to_dict("records") or None)


def _changes(
    problem: Problem, dropped: np.ndarray, scored: np.ndarray, n_jobs: int | None
) -> tuple[np.ndarray, bool]:
    """The change on the scored rows without each dropped row, and whether an engine was fast."""
    splits = scored_on(len(problem.y), [[], *dropped[:, None]], scored)
    fits = evaluate(problem, splits, n_jobs)
    full, without = np.split(fits.predictions.reshape(len(splits), -1), [1])
    if problem.classes is None:
        return np.sqrt(((without - full) ** 2).mean(axis=1)), fits.method != "refit"
    return (without != full).mean(axis=1), fits.method != "refit"
