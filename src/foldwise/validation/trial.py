"""What a method is given and what it returns: a trial, or the candidates of one, and a result."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit
from sklearn.base import clone

import foldwise as fw
from foldwise.catalogue import make_learner
from foldwise.cv import refit
from foldwise.cv.arguments import make_problem
from foldwise.cv.problem import Options, Problem
from foldwise.metrics.score import Score
from foldwise.seeds import stream
from foldwise.simulation.datasets import Draw
from foldwise.simulation.datasets.synthetic import RandomLabels, TwoGaussians
from foldwise.simulation.setting import Setting
from foldwise.simulation.trial import Trial
from foldwise.validation.samples import Fresh, HarnessOptions, HarnessSample

T = TypeVar("T")
FEW_FITS = 15
OWN_FEATURES = 3


@dataclass(frozen=True)
class MethodResult:
    """A method's estimate of a `target`, beside the `truth`.

    `limits` has a low and a high end for each level. Limits that are to hold all at once come as
    arrays, as do their truths and estimates. Each of the `measures` becomes a column.
    """

    truth: ArrayLike
    estimate: ArrayLike
    limits: list[tuple[Any, Any]]
    n_fits: int
    target: str = "risk"
    warned: bool = False
    measures: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, truth: float, results: Iterable[Any], target: str = "risk") -> "MethodResult":
        """From the library's result at each level."""
        first, *_ = results = list(results)
        limits = [(result.low, result.high) for result in results]
        return cls(truth, first.estimate, limits, first.n_fits, target, bool(first.warnings))


@dataclass(frozen=True)
class SharedTrial:
    """A trial on a sample of the harness. Whatever it fits, it fits once for all methods."""

    setting: Setting
    sample: HarnessSample
    options: HarnessOptions
    seed: int
    _shared: dict[Any, Any] = field(default_factory=dict, init=False)

    def shared(self, function: Callable[..., T], *arguments: Any) -> T:
        """``function(self, *arguments)``, computed once."""
        key = (function, *arguments)
        if key not in self._shared:
            self._shared[key] = function(self, *arguments)
        return self._shared[key]

    def with_estimator(self, estimator: Any) -> "SharedTrial":
        return replace(self, setting=replace(self.setting, estimator=estimator))

    def with_rows(self, X: Any, y: np.ndarray, fresh_from: int) -> "SharedTrial":
        """With another sample. The fresh rows before `fresh_from` may be in it, and are dropped."""
        fresh, kept = self.sample.fresh(), slice(fresh_from, None)
        rest = Fresh(fresh.X[kept], fresh.y[kept], fresh.weights[kept], fresh.noise_variance)
        return replace(self, sample=replace(self.sample, X=X, y=y, fresh=lambda: rest))

    def predictions(
        self, *, k: int | None = None, max_fits: int | None = None, repeats: int = 1
    ) -> Any:
        """The library's fits."""
        return self.shared(_fit_folds, k, max_fits, repeats)

    @property
    def asked(self) -> dict[str, Any]:
        """The library's arguments that name the score."""
        asked: dict[str, Any] = {"scoring": self.options.scoring, "loss": self.options.loss}
        return asked | self.options.model_dump(include={"threshold"}, exclude_none=True)

    @cached_property
    def full(self) -> Trial:
        """Made on first use, so that a sample which the library refuses stops no job."""
        X, y = self.sample.X, self.sample.y
        options = Options(loss=self.options.loss, random_state=self.seed, independent=True)
        problem = make_problem(self.setting.estimator, X, y, options)
        return Trial(self.setting.distribution, problem, Draw(X, y, len(y)))

    @property
    def problem(self) -> Problem:
        return self.full.problem

    @cached_property
    def score(self) -> Score:
        return self.problem.one_score(Options(**self.asked))

    @cached_property
    def truth(self) -> float:
        """The score or risk of the model fitted to all rows: in closed form, or on fresh rows."""
        is_plain_risk = self.options.scoring is None and not self.sample.arguments
        if is_plain_risk and self.full.exact_risk is not None:
            return self.full.exact_risk
        fresh = self.sample.fresh()
        return self.value(fresh.y, self.outputs, fresh.weights) - fresh.noise_variance

    @cached_property
    def outputs(self) -> np.ndarray:
        """What that model gives the score on the fresh rows."""
        return self.outputs_on(self.sample.fresh().X)

    def outputs_on(self, X: Any) -> np.ndarray:
        score, tested = self.score, replace(self.problem.with_response(self.score.needs), X=X)
        outputs = refit.respond(tested, self.full.model, np.arange(len(X)))
        if score.threshold is None or score.classes is None:
            return outputs
        return score.threshold.labels(outputs, score.classes)

    def value(self, y: np.ndarray, outputs: np.ndarray, weights: np.ndarray) -> float:
        """The score or mean loss of one model's outputs, as the library would report it."""
        score = self.score
        if score.classes is not None and score.response == "predict":
            # A class that the sample lacks counts too, and is never found.
            score = replace(score, classes=np.union1d(score.classes, y))
        return score.reported(score.best - score.value(y, outputs, weights))

    def interval(self, predictions: fw.Predictions) -> MethodResult:
        results = (predictions.interval(**self.asked, level=at) for at in self.options.levels)
        return MethodResult.of(self.truth, results)

    def symmetric(
        self, centre: float, variance: float, n_fits: int, degrees_of_freedom: float = math.inf
    ) -> MethodResult:
        """A rival's answer: the centre ± Student's quantile × the deviation, within the range."""
        quantiles = stdtrit(degrees_of_freedom, (1 + np.array(self.options.levels)) / 2)
        limits = centre + np.outer(quantiles, [-1, 1]) * math.sqrt(variance)
        low, high = sorted(map(self.score.reported, (self.score.low, self.score.high)))
        return MethodResult(self.truth, centre, list(np.clip(limits, low, high)), n_fits)


Method = Callable[[SharedTrial], MethodResult | list[MethodResult]]
M = TypeVar("M", bound=Method)
METHODS: dict[str, Method] = {}
CHECKS: dict[str, Callable[[SharedTrial], None]] = {}


def method(name: str, check: Callable[[SharedTrial], None] | None = None) -> Callable[[M], M]:
    """Declare a method under the `name` that the config uses. Tables keep the part after the dot.

    It returns a result for each of its targets, and so an empty list where it does not apply.
    `check` refuses, before any job starts, a setting that the method cannot serve.
    """

    def declare(function: M) -> M:
        METHODS[name] = function
        if check is not None:
            CHECKS[name] = check
        return function

    return declare


def corrected_variance(means: np.ndarray, test_share: float) -> Any:
    """Nadeau and Bengio's (2003) variance of the mean over splits, which lie along the last axis.

    >>> round(float(corrected_variance(np.array([0.1, 0.2, 0.3]), 0.25)), 6)  # (1/3 + 1/3) × 0.01
    0.006667
    """
    return (1 / means.shape[-1] + test_share / (1 - test_share)) * means.var(axis=-1, ddof=1)


def _fit_folds(
    trial: SharedTrial, k: int | None, max_fits: int | None, repeats: int
) -> fw.Predictions:
    return fw.fit_folds(
        trial.setting.estimator,
        trial.sample.X,
        trial.sample.y,
        k=k,
        max_fits=max_fits,
        repeats=repeats,
        stratify=trial.options.stratify,
        independent=trial.options.independent,
        random_state=trial.seed,
        **trial.sample.arguments,
    )


def candidates(trial: SharedTrial) -> list[SharedTrial]:
    """They differ as one of the options `vary`, `against` and `separations` says."""
    options, setting = trial.options, trial.setting
    if sum(way is not None for way in (options.vary, options.separations, options.against)) != 1:
        raise ValueError("give exactly one of vary, separations and against")
    if options.vary is not None:
        estimators = along(setting.estimator, *options.vary, options.candidates)
        return list(map(trial.with_estimator, estimators))
    if options.against is not None:
        if options.candidates != 2:
            raise ValueError(f"against makes 2 candidates, not {options.candidates}")
        other = make_learner(options.against, setting.distribution.task)
        return [trial, trial.with_estimator(other)]
    if not (isinstance(setting.distribution, RandomLabels) and setting.distribution.p == 0.5):
        raise ValueError("separations needs a data set of the kind random_labels, with p = 0.5")
    assert options.separations is not None
    separations = np.linspace(*options.separations, options.candidates)
    return [_with_own_features(trial, *each) for each in enumerate(separations)]


def true_scores(trial: SharedTrial) -> np.ndarray:
    """With no signal and fair labels, every error rate and AUC is exactly a half."""
    options = trial.options
    if options.separations == (0, 0) and options.scoring in (None, "roc_auc") and not options.loss:
        return np.full(options.candidates, 0.5)
    return np.array([each.truth for each in trial.shared(candidates)])


def along(estimator: Any, parameter: str, first: float, last: float, count: int) -> list[Any]:
    """Copies with the parameter spaced evenly: on a log scale, unless it is a whole number.

    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> [model.n_neighbors for model in along(KNeighborsClassifier(), "n_neighbors", 1, 9, 3)]
    [1, 5, 9]
    """
    if isinstance(estimator.get_params().get(parameter), float):
        values = np.geomspace(first, last, count)
    else:
        values = np.linspace(first, last, count).round().astype(int)
    return [clone(estimator).set_params(**{parameter: value}) for value in values.tolist()]


def _with_own_features(trial: SharedTrial, number: int, separation: float) -> SharedTrial:
    """A candidate that sees only features of its own, which are independent given the label."""
    source, y = TwoGaussians(OWN_FEATURES, separation), trial.sample.y
    noise = stream(trial.seed, "features", number).standard_normal((len(y), OWN_FEATURES))
    fresh = partial(_fresh, source, trial.options.test_size, stream(trial.seed, "fresh", number))
    X = noise + np.outer(2 * y - 1, source.mean)
    sample = HarnessSample(X, y, trial.sample.arguments, cache(fresh))
    return replace(trial, setting=replace(trial.setting, distribution=source), sample=sample)


def _fresh(source: TwoGaussians, size: int, rng: np.random.Generator) -> Fresh:
    return Fresh(*source.sample(size, rng), np.ones(size))
