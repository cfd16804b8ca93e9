"""The result of an audit: the library's own results, under the names that the audit offers."""

import warnings
from dataclasses import asdict, dataclass, field
from operator import attrgetter
from typing import Any, Literal

import numpy as np
import pandas as pd

from foldwise.auditing.models import Inputs
from foldwise.auditing.summary import about_audit, answer, remarks, summarise, tables
from foldwise.display.showing import Block, plain
from foldwise.display.wording import quote
from foldwise.inference.certificate.certify import Certificate
from foldwise.inference.choose_k import Choice
from foldwise.inference.comparison import Comparison
from foldwise.inference.importance import Importance
from foldwise.inference.interval import RiskInterval
from foldwise.inference.learning_curve import LearningCurve
from foldwise.inference.predictions import Predictions
from foldwise.inference.results import Result
from foldwise.inference.segments import Segments
from foldwise.inference.stability import Stability
from foldwise.metrics.losses import Response, Task

Verdict = Literal["stable", "unstable", "undecided"]
Standing = Literal["better", "worse", "undecided"]
CURVE_COLUMNS = ["n", "cv_error", "cv_stderr", "train_error", "train_deviation"]
SWEEP_COLUMNS = ["k", "shuffle", "estimate"]
_INFLUENCE_COLUMNS = ["row", "change", "target", "values"]
_ENDS = ("estimate", "low", "high")
_MODEL_KEYS = (
    *("model", "inputs", *_ENDS, "scores", "interval_warnings", "against_baseline", "train_error"),
    *("method", "why_refitted", "probe_rows", "beta_limit", "beta", "beta_low", "beta_high"),
    *("beta_stderr", "beta_n", "stability"),
    *("recommended_k", "recommended_repeats", "recommended_because"),
)
_AUDIT_KEYS = (
    *("target", "task", "n_classes", "n_rows", "n_rows_used", "n_rows_without_target", "n_groups"),
    *("columns", "dropped", "loss", "k", "level", "seed", "quick", "weighted", "in_time_order"),
    *("positive_class", "judged_by", "baseline", "baseline_rule", "score_baseline", "models"),
    *("differences", "best", "tied", "selected", "certificate", "cautions", "warnings"),
    *("threshold", "baseline_model", "methods"),
)


def _of(result: str, attribute: str) -> Any:
    """A property that reads an attribute of one of the results held, or None if that is missing."""
    return property(lambda self: getattr(attrgetter(result)(self), attribute, None))


@dataclass(frozen=True)
class Details:
    """The tables behind an audit's report.

    Attributes
    ----------
    learning_curve : DataFrame
        The loss for `n` training rows: `cv_error`, `cv_stderr`, `train_error`, `train_deviation`.
    curve : LearningCurve or None
        The same fits under the score that judges the models, with a forecast.
    k_sweep : DataFrame
        The `estimate` for each `k` and `shuffle`.
    influence : DataFrame
        Each `row` whose removal matters most, with the `change`, its `target` and its `values`.
    rows_tried : int
        The rows that those were chosen from.
    y, classes, weights, held_out
        The tested rows' targets and weights, and their held-out predictions by the estimator's
        method, with a column for each of `classes`.
    """

    y: np.ndarray
    classes: np.ndarray | None
    weights: np.ndarray | None
    held_out: dict[Response, np.ndarray]
    curve: LearningCurve | None = None
    learning_curve: pd.DataFrame = field(default_factory=pd.DataFrame(columns=CURVE_COLUMNS).copy)
    k_sweep: pd.DataFrame = field(default_factory=pd.DataFrame(columns=SWEEP_COLUMNS).copy)
    influence: pd.DataFrame = field(default_factory=pd.DataFrame(columns=_INFLUENCE_COLUMNS).copy)
    rows_tried: int = 0


@dataclass(frozen=True, eq=False)
class ModelAudit:
    """One model's figures. What was not measured is None; if it failed, a warning says why.

    Attributes
    ----------
    model, inputs : str
        Its name, and the columns it got: ``"all"``, those ``"kept"``, or ``"prepared"`` ones.
        For a model that is known only by its outputs, `inputs` is ``"predictions"``.
    estimate, low, high, train_error : float
        The mean held-out loss, the interval for the risk, and the loss on the training rows.
    risk, scores : RiskInterval, dict of RiskInterval
        The whole result for the loss, and for each score, with scikit-learn's names and signs.
        A marker, which only ranks the rows, has no loss.
    predictions : Predictions
        The held-out predictions, of which any other score can be asked.
    interval_warnings : list of str
        Reasons to doubt the interval of the loss, or of the scores that were asked for.
    against_baseline : str
        ``"better"``, ``"worse"`` or ``"undecided"`` against the best constant prediction, allowing
        for the number of models.
    against_chance : str or None
        For a model that does not beat that constant, the same verdict on its ROC AUC against 0.5.
    method, why_refitted : str
        The engine that ran and, if that is ``"refit"``, why no fast one did.
    beta, beta_low, beta_high, beta_stderr, beta_n
        The result of `stability`: β with its interval, and the training size it speaks of.
    beta_limit, stability
        The largest β that counts as stable, and ``"stable"``, ``"unstable"`` or ``"undecided"``.
    recommended_k, recommended_repeats, recommended_because
        The result of `choose_k`.
    probe_rows : int
        The rows that it and β were measured on.
    details : Details
        Measured only with ``details=True``.
    """

    model: str
    inputs: Inputs
    risk: RiskInterval | None
    scores: dict[str, RiskInterval]
    interval_warnings: list[str]
    against_baseline: Standing
    against_chance: Standing | None
    train_error: float | None
    probe_rows: int
    beta_limit: float | None
    predictions: Predictions = field(repr=False)
    measured_beta: Stability | None = None
    choice: Choice | None = None
    details: Details | None = field(default=None, repr=False)

    estimate, low, high = _of("risk", "estimate"), _of("risk", "low"), _of("risk", "high")
    method, why_refitted = _of("risk", "method"), _of("risk", "why_refitted")
    beta, beta_n = _of("measured_beta", "beta"), _of("measured_beta", "n")
    beta_low, beta_high = _of("measured_beta", "low"), _of("measured_beta", "high")
    beta_stderr = _of("measured_beta", "stderr")
    recommended_k, recommended_repeats = _of("choice", "k"), _of("choice", "repeats")
    recommended_because = _of("choice", "reason")

    @property
    def stability(self) -> Verdict | None:
        if self.measured_beta is None:
            return None
        if self.beta_low > self.beta_limit:
            return "unstable"
        return "stable" if self.beta_high <= self.beta_limit else "undecided"


@dataclass(frozen=True)
class Difference:
    """How two models differ on the same folds.

    Attributes
    ----------
    first, second : str
        Their names.
    estimate, low, high : float
        The risk of `first` less that of `second`, with an interval that holds for this pair alone.
    """

    first: str
    second: str
    estimate: float
    low: float
    high: float


@dataclass(frozen=True, repr=False, eq=False)
class Audit(Result):
    """The result of `audit`. It prints as the answer, then the warnings, then the details.

    Attributes
    ----------
    models : list of ModelAudit
        The attributes of the first, such as `estimate` and `beta`, can be read from the audit too.
        With several models that warns, as the first need not be the best.
    winner : ModelAudit
        That of the best model.
    best, tied, selected
        As in `compare`, whose whole result is `comparison`.
    versus, baseline_model, margin
        As in `compare`, if a `baseline` was named: the gains over that model, and its name.
    segments : dict of Segments
        For each column in `by`, the best model's score in each of its segments.
    passed : bool or None
        As in `compare`, whose gains in each segment are in ``comparison.segments``. With several
        scores in `scoring`, the models must pass under each.
    further : dict of Comparison
        With a `baseline`, the comparison under each score in `scoring` after the first.
    periods : DataFrame or None
        With `time`, the best model's `estimate`, `low` and `high` on the `rows` of each period,
        from its `first` to its `last` time.
    importance : Importance or None
        With ``importance=True``, what each column adds to the best model.
    methods : str
        How the figures were made, in sentences for a paper's methods section.
    certificate : Certificate or None
        With ``certify=True``, the proved limits for the best model.
    judged_by : str or None
        The score by which the models are ranked. Without one, the loss ranks them.
    contested_by : str
        In words, the score on which the models are set against a constant. It is another than the
        ranking one if no model could beat a constant on that, as on recall.
    differences : list of Difference
        One for each pair of models, in units of the loss.
    baseline, baseline_rule
        The loss of the best constant prediction, and what that is.
    score_baseline : (float, str) or None
        The same two under `judged_by`, if a constant has such a score.
    warnings, cautions : list of str
        Every warning as a sentence, and in a few words those that may make the answer mislead.
    diagnostics : list of Diagnostic
        The warnings, each with its `code`, and the notes on what was done.
    positive_class
        Of two classes, the one that scores such as F1 speak of.
    n_rows, n_rows_used, n_rows_without_target, n_groups : int
        The rows with a target, those sampled, those left out, and the groups.
    columns, dropped
        The names of the columns used, and each other name with the reason.
    target, task, n_classes, loss, k, level, seed, quick, weighted, in_time_order, threshold
        The settings; `k` is that of the estimate.
    """

    target: str
    task: Task
    n_classes: int | None
    n_rows: int
    n_rows_used: int
    n_rows_without_target: int
    n_groups: int | None
    columns: list[str]
    dropped: dict[str, str]
    seed: int
    quick: bool
    weighted: bool
    positive_class: Any
    judged_by: str | None
    contested_by: str
    baseline: float | None
    baseline_rule: str | None
    score_baseline: tuple[float, str] | None
    models: list[ModelAudit]
    differences: list[Difference]
    comparison: Comparison
    further: dict[str, Comparison]
    threshold: float | None
    cautions: list[str] = field(default_factory=list)
    certificate: Certificate | None = None
    segments: dict[str, Segments] = field(default_factory=dict)
    periods: pd.DataFrame | None = None
    importance: Importance | None = None

    best, tied = _of("comparison", "best"), _of("comparison", "tied")
    selected, level = _of("comparison", "selected"), _of("comparison", "level")
    versus, margin = _of("comparison", "versus"), _of("comparison", "margin")
    baseline_model = _of("comparison", "baseline")
    plan, loss = _of("winner.predictions", "plan"), _of("winner.risk", "name")
    k, in_time_order = _of("plan", "k"), _of("plan", "in_time_order")

    @property
    def winner(self) -> ModelAudit:
        return next(model for model in self.models if model.model == self.best)

    @property
    def comparisons(self) -> list[Comparison]:
        return [self.comparison, *self.further.values()]

    @property
    def passed(self) -> bool | None:
        return None if self.versus is None else all(each.passed for each in self.comparisons)

    def __getattr__(self, name: str) -> Any:
        if name not in (*_MODEL_KEYS, "details", "predictions"):
            raise AttributeError(f"an Audit has no attribute {name!r}")
        if len(self.models) > 1:
            warnings.warn(self._about_first(f"audit.{name} is that"), stacklevel=2)
        return getattr(self.models[0], name)

    def finding(self) -> str:
        return " ".join(sentence for _, sentence in answer(self))

    def blocks(self) -> list[Block]:
        first, last = [*answer(self), *remarks(self)], about_audit(self)
        before, after = ([f"{label}: {text}" for label, text in lines] for lines in (first, last))
        return [*before, *tables(self).values(), *after]

    def __repr__(self) -> str:
        return summarise(self)

    def to_dict(self) -> dict[str, Any]:
        """The findings in plain Python types, as ``--json`` prints them."""
        models = [
            _pick(model, _MODEL_KEYS)
            | {"scores": {name: _pick(score, _ENDS) for name, score in model.scores.items()}}
            for model in self.models
        ]
        findings: dict[str, Any] = _pick(self, _AUDIT_KEYS) | {
            "models": models,
            "differences": list(map(asdict, self.differences)),
            "selected": _pick(self.selected, _ENDS),
            "certificate": self.certificate and _pick(self.certificate, _ENDS),
            **_gains(self.comparison),
            "passed": self.passed,
            "further": {name: _gains(each) for name, each in self.further.items()},
            "periods": self.periods,
            "segments": {name: _named(each.table) for name, each in self.segments.items()},
            "importance": self.importance and _named(self.importance.table),
            "warning_codes": [each.code for each in self.diagnostics if not each.is_note],
            "notes": [each.sentence for each in self.diagnostics if each.is_note],
        }
        if len(models) > 1:
            subject = "The top-level estimate, low, high and scores are those"
            findings["notes"].append(self._about_first(subject))
        return plain(models[0] | findings)

    def _about_first(self, subject: str) -> str:
        score = f", which ranks by {self.judged_by} and not by the loss" if self.judged_by else ""
        return (
            f"{subject} of the first model given, {quote(self.models[0].model)}, which need not be "
            f"the best. For the best, read `selected`{score}; for each model, read `models`."
        )


def _gains(compared: Comparison) -> dict[str, Any]:
    segments = _named(compared.segments, "segment")
    return _pick(compared, ("versus", "margin", "passed")) | {"versus_segments": segments}


def _named(table: pd.DataFrame | None, names: str = "name") -> pd.DataFrame | None:
    """With its names as text."""
    return None if table is None else table.assign(**{names: table[names].map(str)})


def _pick(result: Any, keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: getattr(result, key) for key in keys}
