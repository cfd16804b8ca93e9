"""Everything that an audit measures of one model."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs

from foldwise.auditing import details, questions, scoring
from foldwise.auditing.data import Data
from foldwise.auditing.findings import Details, ModelAudit, Standing
from foldwise.auditing.models import Fitted
from foldwise.auditing.progress import Forecast
from foldwise.auditing.scoring import Asked, Baseline, Scored
from foldwise.cv.design import NO_SETS, Design
from foldwise.cv.executor import Executor, executing
from foldwise.cv.refit import FitError
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display.wording import count, quote
from foldwise.inference.choice.choose import MAX_FITS, choose
from foldwise.inference.curve.curve import curve_of
from foldwise.inference.curve.points import Point, fit_points
from foldwise.inference.curve.result import LearningCurve
from foldwise.inference.importance.importance import measure_importance
from foldwise.inference.importance.result import Importance
from foldwise.inference.interval.influences import Influences
from foldwise.inference.interval.limits import limits
from foldwise.inference.interval.result import interval
from foldwise.inference.predictions import fitting
from foldwise.inference.predictions.predictions import Predictions
from foldwise.inference.stability.beta import stability
from foldwise.metrics.score import Score
from foldwise.seeds import stream

UNSTABLE = 0.2
"""A model is called unstable if β is over this share of its loss's deviation between rows."""

FEW_ROWS = 3


@dataclass(frozen=True)
class Bench:
    """The rows, folds and settings that all models of an audit share, and its doubts.

    `fits` is empty if the models are known only by their predictions.
    """

    data: Data
    design: Design
    fits: dict[str, Fitted]
    n_models: int
    level: float
    seed: int
    n_jobs: int | None
    quick: bool
    detailed: bool
    cache: Any = None
    progress: bool | None = None
    forecast: Forecast = field(default_factory=Forecast)
    diagnostics: list[Diagnostic] = field(default_factory=list)

    def __post_init__(self) -> None:
        for name, fitted in self.fits.items():
            self.forecast.pace[name] = fitted.seconds / effective_n_jobs(self.n_jobs or 1)
            self.forecast.fits[name] = self.design.n_fits + sum(self._steps(name).values())

    @property
    def shared_level(self) -> float:
        """The level at which a statement holds for every model at once, by Bonferroni."""
        return self.level if self.n_models == 1 else 1 - (1 - self.level) / self.n_models

    def predict(self, name: str, asked: Asked) -> Predictions:
        """Make the design's fits, and keep the outputs that the scores and the figures need."""
        problem, what = self.fits[name].problem, f"cross-validating on {len(self.data.y):,} rows"
        confidence = scoring.confidence(problem, self.design)
        scores = scoring.scores_of(problem, self.data, asked, bool(confidence)).values()
        wanted = [problem.loss.response, *(score.needs for score in scores)]
        task = (problem, (*wanted, confidence or "predict") if self.detailed else tuple(wanted))
        with self.forecast.step(name, what, self.design.n_fits), self._executing(1) as executor:
            (found,) = fitting.fit_design([task], self.design, self.data.weights, [], executor)
        if isinstance(found, FitError):
            cause = found.__cause__ or found
            raise ValueError(f"{name} failed in a fold: {cause}{self._rarest()}") from found
        if isinstance(found, ValueError):
            raise found
        return found

    def examine(
        self,
        name: str,
        predictions: Predictions,
        scored: Scored,
        baseline: Baseline,
        rival: Baseline | None,
    ) -> ModelAudit:
        """`baseline` and `rival` are the best constants under the loss and the judging score."""
        fitted, rows = self.fits.get(name), self._probe_rows(name)
        self.diagnostics.extend(each for each in scored.undefined if each not in self.diagnostics)
        risk = interval(scored.loss, predictions, self.level)
        scores = {
            key: interval(each, predictions, self.level) for key, each in scored.scores.items()
        }
        shown = [risk] if scored.judged is scored.loss else scores.values()
        model = ModelAudit(
            model=name,
            inputs="predictions" if fitted is None else fitted.inputs,
            risk=risk,
            scores=scores,
            interval_warnings=list(dict.fromkeys(text for each in shown for text in each.warnings)),
            against_baseline=self._standing(
                scored.judged - rival.table if rival else scored.loss - baseline.table
            ),
            train_error=None if fitted is None else fitted.train_error,
            probe_rows=len(rows),
            beta_limit=UNSTABLE * _deviation(scored.loss, baseline),
            predictions=predictions,
        )
        if self._steps(name):
            model = self._with_stability_and_plan(model, rows)
        if self.detailed:
            model = replace(model, details=self._details(model, scored, rows))
        return model

    def importance(self, model: ModelAudit, score: Score) -> Importance:
        fitted = self.fits[model.model]
        columns = len(questions.columns_of(fitted, self.data))
        what, fits = f"refitting without {count(columns, 'column')}", columns * self.design.n_fits
        self.forecast.fits[model.model] += fits
        reduced = questions.without_each_column(fitted, self.data)
        with self.forecast.step(model.model, what, fits), self._executing(columns) as executor:
            return measure_importance(
                fitted.problem, model.predictions, reduced, {"": score}, self.level, executor
            )[""]

    def _executing(self, models: int) -> AbstractContextManager[Executor]:
        return fitting.executing_design(self.design, models, self.n_jobs, self.cache, self.progress)

    def _learning_curve(
        self, model: ModelAudit, scored: Scored
    ) -> tuple[LearningCurve, pd.DataFrame]:
        """That of the judging score, and the table of the loss. They end at the estimate."""
        problem, folds = self.fits[model.model].problem, replace(self.design, sets=NO_SETS)
        methods = [scored.loss.score.needs, scored.judged.score.needs]
        with executing(0, self.n_jobs, None, False) as executor:
            full, *smaller = fit_points(
                problem, folds, self.data.weights, methods, self.seed, executor
            )
        if isinstance(full, ValueError):
            raise full
        full = replace(full, held_out=model.predictions)
        points = [full, *(each for each in smaller if isinstance(each, Point))]
        curve = curve_of(full, smaller, scored.judged.score, self.level)
        return curve, details.curve_table(points, scored.loss.score)

    def _standing(self, excess: Influences) -> Standing:
        low, high = limits(excess, self.shared_level)
        return "better" if high < 0 else "worse" if low > 0 else "undecided"

    def _with_stability_and_plan(self, model: ModelAudit, rows: np.ndarray) -> ModelAudit:
        fitted, groups = self.fits[model.model], self.data.on_rows(rows).groups
        probe = fitted.problem.on_rows(rows)
        with self._optional(model.model, "stability"):
            measured = stability(
                probe.estimator,
                probe.X,
                probe.y,
                level=self.level,
                loss="rmse" if model.risk.name == "rmse" else probe.loss,
                groups=groups,
                max_fits=fitted.budget.stability_fits,
                every_row=True,
                random_state=self.seed,
                n_jobs=self.n_jobs,
            )
            model = replace(model, measured_beta=measured)
        with self._optional(model.model, "the choice of k"):
            model = replace(model, choice=choose(probe, groups, MAX_FITS, self.seed, self.n_jobs))
        return model

    def _details(self, model: ModelAudit, scored: Scored, rows: np.ndarray) -> Details:
        name, predictions, data = model.model, model.predictions, self.data
        curve, table = None, pd.DataFrame(columns=details.CURVE_COLUMNS)
        sweep = pd.DataFrame(columns=details.SWEEP_COLUMNS)
        ranked, tried = pd.DataFrame({"position": np.arange(0), "change": np.arange(0.0)}), 0
        if self._steps(name):
            fitted = self.fits[name]
            with self._optional(name, "the learning curve"):
                curve, table = self._learning_curve(model, scored)
            with self._optional(name, "the k-sweep"):
                probe = fitted.problem.on_rows(rows)
                sweep = details.k_sweep(probe, data.on_rows(rows), self.seed, self.n_jobs)
            with self._optional(name, "the influence of single rows"):
                losses = model.risk.losses
                ranked, tried = details.influence(fitted, rows, losses, self.seed, self.n_jobs)
        positions = ranked["position"].to_numpy()
        influence = pd.DataFrame(
            {
                "row": data.table.index[positions].to_list(),
                "change": ranked["change"].to_numpy(),
                "target": data.y[positions],
                "values": data.table.iloc[positions].to_dict("records") or None,
            }
        )
        tested, classes = data.on_rows(self.design.rows), predictions.classes
        held_out = {method: predictions.held_out(method)[0].own for method in predictions.outputs}
        return Details(
            table, sweep, influence, tried, tested.y, classes, tested.weights, held_out, curve
        )

    def _probe_rows(self, name: str) -> np.ndarray:
        size = self.fits[name].budget.probe_rows if self.fits else len(self.data.y)
        return self.data.sample(size, stream(self.seed, "audit", "probe"))

    def _steps(self, name: str) -> dict[str, float]:
        """The further measurements, each with its cost in fits to all rows."""
        if self.quick or self.data.time is not None:
            return {}
        budget = self.fits[name].budget
        share = min(budget.probe_rows / len(self.data.y), 1)
        steps = {"stability": share * budget.stability_fits, "the choice of k": share * MAX_FITS}
        if self.detailed:
            steps["the learning curve"] = 2 * self.design.k
            steps["the k-sweep"] = share * details.PARTITIONS * sum(details.SWEEP)
            steps["the influence of single rows"] = share * 2 * details.CANDIDATES
        return steps

    @contextmanager
    def _optional(self, name: str, what: str) -> Iterator[None]:
        """These fit smaller parts of the data than the estimate does, and may fail alone."""
        with self.forecast.step(name, f"measuring {what}", self._steps(name)[what]):
            try:
                yield
            except ValueError as error:
                cause = " ".join(str(error.__cause__ or error).split()).rstrip(".")
                sentence = f"Could not measure {what} for {name}: {cause}."
                self.diagnostics.append(Diagnostic("not_measured", sentence))

    def _rarest(self) -> str:
        if self.data.task == "regression":
            return ""
        classes, sizes = np.unique(self.data.y, return_counts=True)
        hint = f" (class {quote(classes[sizes.argmin()])} has only {count(sizes.min(), 'row')})"
        return hint if sizes.min() <= FEW_ROWS else ""


def _deviation(loss: Influences, baseline: Baseline) -> float:
    """The loss's deviation between rows. A model with no errors gets that of one error, or for an
    unbounded loss that of rounding, so that one small change does not make it unstable."""
    if loss.range.is_rate:
        least = loss.range.error_cost / math.sqrt(len(loss.losses))
    else:
        least = 1e-9 * baseline.table.losses.std()
    return float(max(loss.losses.std(), least))
