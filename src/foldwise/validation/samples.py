"""A setting's options, and its samples: rows with weights, groups, time or noise laid over them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from annotated_types import Ge, Le, Lt, MinLen
from pydantic import Field, model_validator
from scipy.signal import lfilter

from foldwise.cv.rows import Features, take
from foldwise.seeds import stream
from foldwise.simulation.config import Count, Distinct, Positive, Section, Size
from foldwise.simulation.datasets import Distribution

Rows = Annotated[int, Ge(20)]
Percents = Annotated[Distinct[Annotated[int, Ge(1), Le(99)]], MinLen(1)]
Noise = Literal[
    "none", "gaussian", "student", "lognormal", "product", "wild_rows", "serial", "growing"
]

FEATURE_EFFECT = 0.7
"""The deviation of what a group, or a stretch of time, adds to each feature."""
WILD_VALUE = -999
PRODUCT_SPREAD = 1.5
"""The noise `product` turns a target y into exp(y/2 + this × a standard normal)."""
TREND, PERIOD = 0.01, 1 / 15
"""What each row adds to the target in the design `trend`, and the share of the rows in a period."""


class HarnessOptions(Section):
    """The options of a setting. docs/configuration.md says what each means."""

    methods: Annotated[Distinct[str], MinLen(1)]
    expensive_methods: Distinct[str] = Field(default=[])
    expensive_repetitions: Annotated[int, Ge(0)] = 0
    percents: Percents = Field(default=[90, 95])
    reserved: bool = False
    title: str | None = None

    # The sample, and what is asked of it.
    n: Rows | None = None
    sizes: Distinct[Rows] = Field(default=[])
    test_size: Size
    loss: str | None = None
    scoring: str | None = None
    threshold: float | None = None
    stratify: bool | None = None
    independent: bool = True
    positives: Count | None = None
    design: Literal["rows", "weights", "groups", "time", "trend", "twice"] = "rows"
    groups: Annotated[int, Ge(5)] = 40
    group_sizes: Literal["equal", "lognormal", "pareto", "one_large"] = "equal"
    noise: Noise = "none"
    autocorrelation: Annotated[float, Ge(0), Lt(1)] = 0.8
    degrees_of_freedom: Annotated[int, Ge(3)] = 3
    growth: Positive = 2.0

    # The rivals that split the rows afresh.
    splits: Size = 25
    splits_per_half: Size = 5
    nested_folds: Annotated[int, Ge(3)] = 5
    nested_partitions: Count = 3

    # Comparisons.
    candidates: Size = 2
    vary: tuple[str, float, float] | None = None
    separations: tuple[float, float] | None = None
    against: str | None = None

    # An added column: what a useful one holds of the target, and its tie to the first feature.
    column_effect: Positive = 0.25
    column_correlation: Annotated[float, Ge(0), Lt(1)] = 0.0

    # Certificates.
    unlabeled: Annotated[int, Ge(0)] = 0
    loss_cap: Positive = 1.0
    one_row_a_call: bool = False

    @property
    def levels(self) -> list[float]:
        return [percent / 100 for percent in self.percents]

    @property
    def sample_sizes(self) -> list[int]:
        return self.sizes if self.n is None else [self.n]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.n is None) == (not self.sizes):
            raise ValueError("give either n or sizes")
        if self.noise != "none" and self.scoring != "neg_mean_squared_error":
            raise ValueError("with noise, the truth is known only for neg_mean_squared_error")
        return self


class Fresh(NamedTuple):
    """New rows from the sample's source. Their targets lack added noise of `noise_variance`."""

    X: Features
    y: np.ndarray
    weights: np.ndarray
    noise_variance: float = 0.0


@dataclass(frozen=True)
class HarnessSample:
    """`arguments` describe the rows to the library. `fresh` draws its rows on first use."""

    X: Features
    y: np.ndarray
    arguments: dict[str, Any]
    fresh: Callable[[], Fresh]


def draw_sample(source: Distribution, n: int, options: HarnessOptions, seed: int) -> HarnessSample:
    """About n rows. With the design `twice`, each of n/2 rows is there twice."""
    rng, arguments = stream(seed, "design"), dict[str, Any]()
    if options.design == "groups":
        arguments["groups"] = np.repeat(np.arange(options.groups), _group_sizes(n, options, rng))
        n = len(arguments["groups"])
    if options.design in ("time", "trend"):
        arguments["time"] = np.arange(n)
    draw = source.draw(n, 2, stream(seed, "rows"))
    rows = np.arange(n) // 2 if options.design == "twice" else np.arange(n)
    X, y = take(draw.X, rows), draw.y[rows]
    if options.positives is not None:
        X, y = _with_positives(source, n, options.positives, rng)
    if options.design == "trend":
        X, y = _on_trend(np.arange(n), rng)
    if options.design == "weights":
        arguments["sample_weight"] = _weights(source, X, rng)
    if _has_shifts(options):
        shifts = rng.standard_normal((n, X.shape[1] + 1))
        shifts = shifts[arguments["groups"]] if "groups" in arguments else _serial(shifts, options)
        X, y = _shifted(source, X, y, shifts)
    if options.noise == "product":
        y = np.exp(y / 2 + PRODUCT_SPREAD * rng.standard_normal(n))
    elif options.noise != "none":
        y = y + _noise(n, options, rng)
    if options.noise == "wild_rows":
        X[:2] = WILD_VALUE
    return HarnessSample(X, y, arguments, cache(partial(_fresh, source, n, options, seed)))


def _fresh(source: Distribution, n: int, options: HarnessOptions, seed: int) -> Fresh:
    """Draw the sample again, now with its test rows: a table must not give a row to both."""
    draw, rng = source.draw(n, options.test_size, stream(seed, "rows")), stream(seed, "fresh")
    rows = draw.test_rows
    if options.design == "weights" or _has_shifts(options):
        # Each row meets weights or shifts of its own, and so a small table's rows meet several.
        rows = np.tile(rows, -(-options.test_size // len(rows)))
    X, y = take(draw.X, rows), draw.y[rows]
    weights = _weights(source, X, rng) if options.design == "weights" else np.ones(len(y))
    if _has_shifts(options):
        X, y = _shifted(source, X, y, rng.standard_normal((len(y), X.shape[1] + 1)))
    if options.design == "trend":
        X, y = _on_trend(n * rng.uniform(1, 1 + PERIOD, len(y)), rng)
    if options.noise == "product":
        means = np.exp((y + PRODUCT_SPREAD**2) / 2)
        return Fresh(X, means, weights, np.mean(means**2) * np.expm1(PRODUCT_SPREAD**2))
    return Fresh(X, y, weights, {"none": 0, "growing": options.growth**2}.get(options.noise, 1))


def _with_positives(
    source: Distribution, n: int, positives: int, rng: np.random.Generator
) -> tuple[Any, np.ndarray]:
    X, y = source.sample(10 * n, rng)
    rows = np.r_[np.flatnonzero(y == 1)[:positives], np.flatnonzero(y == 0)[: n - positives]]
    return take(X, rows), y[rows]


def _on_trend(times: np.ndarray, rng: np.random.Generator) -> tuple[Any, np.ndarray]:
    return 1.0 * times[:, None], TREND * times + rng.standard_normal(len(times))


def _has_shifts(options: HarnessOptions) -> bool:
    return options.design in ("groups", "time") and options.noise == "none"


def _shifted(source: Distribution, X: Any, y: np.ndarray, shifts: np.ndarray) -> tuple[Any, Any]:
    """Rows of one group, or near in time, share a shift of their features and numeric target."""
    if source.task == "regression":
        y = y + shifts[:, 0]
    return X + FEATURE_EFFECT * shifts[:, 1:], y


def _weights(source: Distribution, X: Features, rng: np.random.Generator) -> np.ndarray:
    """Lognormal weights that lean on the first feature, so that they change the score."""
    usual = np.asarray(source.sample(100, stream(0, "scale"))[0])[:, 0]
    leaning = (np.asarray(X)[:, 0] - usual.mean()) / (usual.std() or 1)
    return np.exp((leaning + rng.standard_normal(len(leaning))) / 2)


def _group_sizes(n: int, options: HarnessOptions, rng: np.random.Generator) -> np.ndarray:
    """About n rows in all. One large group holds 100 times the rows of each other."""
    shares = np.ones(options.groups)
    if options.group_sizes == "lognormal":
        shares = rng.lognormal(size=options.groups)
    elif options.group_sizes == "pareto":
        shares = 1 + rng.pareto(1.2, options.groups)
    elif options.group_sizes == "one_large":
        shares[0] = 100
    return np.maximum(np.round(n * shares / shares.sum()), 1).astype(int)


def _serial(innovations: np.ndarray, options: HarnessOptions) -> np.ndarray:
    """A stationary first-order autoregression of variance 1 in each column."""
    scaled = innovations * np.sqrt(1 - options.autocorrelation**2)
    scaled[0] = innovations[0]
    return lfilter([1], [1, -options.autocorrelation], scaled, axis=0)


def _noise(n: int, options: HarnessOptions, rng: np.random.Generator) -> np.ndarray:
    """Noise of mean 0, and of variance 1 unless its deviation ends at `growth`."""
    if options.noise == "student":
        degrees = options.degrees_of_freedom
        return rng.standard_t(degrees, n) * np.sqrt(1 - 2 / degrees)
    if options.noise == "lognormal":
        return (rng.lognormal(size=n) - np.sqrt(np.e)) / np.sqrt(np.e * (np.e - 1))
    noise = rng.standard_normal(n)
    if options.noise == "growing":
        return noise * np.linspace(1, options.growth, n)
    return _serial(noise, options) if options.noise == "serial" else noise
