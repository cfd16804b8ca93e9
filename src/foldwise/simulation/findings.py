"""What a study has found, and how its names and numbers read in the report and the docs."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from tabulate import tabulate

from foldwise.catalogue import KINDS
from foldwise.uncertainty import Estimate

DOUBT = "This run does not bear out what follows, which was written for the default config."


@dataclass(frozen=True)
class Headline:
    """A result that a fresh run must reproduce to within `tolerance`; text must be equal."""

    value: float | str
    tolerance: float = 0.0

    @classmethod
    def of(cls, estimate: Estimate) -> "Headline":
        """A Monte Carlo figure may move by three of its standard errors."""
        return cls(estimate.value, 3 * estimate.stderr)


@dataclass(frozen=True)
class Findings:
    """Markdown passages and headline results by name, all computed from result tables."""

    passages: dict[str, str]
    headlines: dict[str, Headline] = field(default_factory=dict)

    def to_json(self) -> bytes:
        text = json.dumps(asdict(self), indent=1, ensure_ascii=False, default=lambda v: v.item())
        return f"{text}\n".encode()

    @classmethod
    def read(cls, *paths: str | Path) -> "Findings":
        """The findings of several files as one."""
        merged = cls({})
        for path in paths:
            stored = json.loads(Path(path).read_bytes())
            merged.passages.update(stored["passages"])
            merged.headlines.update({k: Headline(**v) for k, v in stored["headlines"].items()})
        return merged


def written(text: str, *, holds: object) -> str:
    """The text, after a warning unless the result that it states `holds` in this run.

    A run with other settings thus still ends in an honest report. The target `check_results`, and a
    test of the committed passages and captions, fail on that warning.
    """
    return text if holds else f"[{DOUBT}] {text}"


def markdown_table(rows: pd.DataFrame | Iterable[dict]) -> str:
    """A table as Markdown, with each cell as it prints."""
    records = rows.to_dict("records") if isinstance(rows, pd.DataFrame) else rows
    cells = [{k: str(v).replace("|", r"\|") for k, v in row.items()} for row in records]
    return tabulate(cells, "keys", "github", disable_numparse=True)


def percent(share: Estimate) -> str:
    """A share with its standard error, to the first digit of that.

    >>> percent(Estimate(0.9128, 0.0018)), percent(Estimate(0.873, 0.031))
    ('91.3 ± 0.2%', '87 ± 3%')
    """
    return f"{Estimate(100 * share.value, 100 * share.stderr)}%"


def span(values: pd.Series, form: str) -> str:
    """From the least value to the largest, each in the given format.

    >>> span(pd.Series([0.51, 0.3]), ".1f"), span(pd.Series([0.51, 0.49]), ".1f")
    ('0.3 to 0.5', '0.5')
    """
    return " to ".join(dict.fromkeys(format(end, form) for end in (values.min(), values.max())))


def about(values: pd.Series) -> str:
    """From the least value to the largest, each to two digits.

    >>> about(pd.Series([218.3, 4.18]))
    '4.2 to 220'
    """
    return " to ".join(dict.fromkeys(Estimate(end).brief() for end in (values.min(), values.max())))


def change(ratio: Estimate) -> str:
    """A ratio in words, to follow "is". Within two standard errors of 1, it shows no change.

    >>> change(Estimate(0.9658, 0.0085)), change(Estimate(1.01, 0.02))
    ('about 3% lower', 'about the same')
    """
    if abs(ratio.value - 1) <= max(2 * ratio.stderr, 0.005):
        return "about the same"
    if ratio.value >= 2:
        return f"about {ratio.brief()} times as large"
    percent = 100 * abs(ratio.value - 1)
    shown = f"{percent:.0f}" if percent < 10 else Estimate(percent, 100 * ratio.stderr).brief()
    return f"about {shown}% {'lower' if ratio.value < 1 else 'higher'}"


_LABELS = {
    **{name: learner.label for name, learner in KINDS.items()},
    "titanic": "Titanic",
    "titanic_population": "resampled Titanic",
    "linear": "linear data",
    "linear_20": "linear (d = 20)",
    "linear_50": "linear (d = 50)",
    "two_gaussians_20": "two Gaussians (d = 20)",
    "bernoulli_mean": "coin flips",
    "gaussian_mean": "Gaussian draws",
    "heavy_tailed": "heavy tails",
    "nearest_neighbour": "1-NN",
    "brute_neighbour": "1-NN",
    "bagged_tree": "bagged trees",
    "heavy_ridge": "strongly penalised ridge",
    "two_gaussians": "two Gaussians",
    "bates_regr_20": "Bates's regression (d = 20)",
    "bates_regr_100": "Bates's regression (d = 100)",
    "bates_classif_20": "Bates's classes (d = 20)",
    "bates_classif_100": "Bates's classes (d = 100)",
    "friedman1": "Friedman's process",
    "chen_10": "Chen's process",
    "lda": "LDA",
    "lightgbm": "LightGBM",
    "hist_boosting": "HistGradientBoosting",
    "network": "neural network",
    "zero_one": "0-1 loss",
    "squared": "squared loss",
    "absolute": "absolute loss",
    "log": "log loss",
    "brier": "Brier loss",
}


def label(name: str) -> str:
    """The reading of a data set's, learner's or loss's name.

    >>> label("knn"), label("noisy_threshold"), label("my_models__model")
    ('k-NN', 'noisy threshold', 'my_models:model')
    """
    if "__" in name:
        return name.replace("__", ":")
    return _LABELS.get(name, name.replace("_", " "))


def in_a_sentence(learner: object) -> str:
    """
    >>> in_a_sentence("svm"), in_a_sentence("ridge"), in_a_sentence("my_model")
    ('the SVM', 'ridge', 'my model')
    """
    name = label(str(learner))
    return f"the {name}" if name.endswith(("SVM", "tree", "forest", "rule")) else name


def the_data(dataset: object) -> str:
    """
    >>> the_data("titanic"), the_data("linear")
    ('the Titanic data', 'the linear data')
    """
    return f"the {label(str(dataset)).removesuffix(' data')} data"


def setting_name(row: Any) -> str:
    """The learner, data set and size in a row of a table."""
    return f"{label(row['learner'])} on {label(row['dataset'])}, n = {row['n']:,}"
