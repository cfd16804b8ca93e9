"""The harness: each sample of a setting, method and target gives one row of a long table."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from foldwise.seeds import stream
from foldwise.simulation.setting import Setting
from foldwise.validation import certificates, intervals, questions  # noqa: F401 (they fill METHODS)
from foldwise.validation.samples import HarnessOptions, draw_sample
from foldwise.validation.trial import CHECKS, METHODS, MethodResult, SharedTrial

CHECKED_ROWS = 100


def check(setting: Setting, *, options: HarnessOptions, **_rest: object) -> None:
    """Try the learner and the score, and put the setting to the check of each method."""
    smallest, largest = min(options.sample_sizes), max(options.sample_sizes)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        setting.check("n", smallest=min(smallest // 3, CHECKED_ROWS), largest=largest)
    trial = _trial(setting, smallest, options, 0)
    if options.methods != ["ours.test_set"]:  # A test set may lack a class.
        _ = trial.score  # Refuses a score that is unknown, or that this learner cannot give.
    names = [*options.methods, *options.expensive_methods]
    for name in names:
        if name not in METHODS:
            raise ValueError(f"methods: {name!r} is not among {', '.join(METHODS)}")
    if len({name.partition(".")[2] for name in names}) < len(names):
        raise ValueError(
            "methods: two have the same name after the dot, and would share their rows"
        )
    for own_check in dict.fromkeys(CHECKS[name] for name in names if name in CHECKS):
        own_check(trial)


def run(
    setting: Setting, *, case: str, options: HarnessOptions, repetitions: range, seed: int
) -> pd.DataFrame:
    """One row per repetition, size, method and target.

    It holds the `truth`, the `estimate` and `n_fits`, whether the method `warned`,
    and any measures of the method's own. Each level has its `low_` and `high_` limit, their
    `width_`, and whether they `covered_`. Where several limits are to hold at once, the row has
    only their mean width and whether all did. A sample that the library refuses has the message in
    `refusal`. A `reserved` setting is reported apart.
    """
    about: dict[str, Any] = {
        "setting": case,
        "dataset": setting.dataset,
        "learner": setting.learner,
    }
    about |= options.model_dump(include={"title", "scoring", "design", "reserved", "noise"})
    about |= options.model_dump(include={"candidates", "unlabeled"})
    about["groups"] = options.groups if options.design == "groups" else 0
    about["sizes"] = options.group_sizes
    rows = []
    # A learner with a set number of steps is meant to stop early.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for repetition in repetitions:
            names = options.methods
            if repetition < options.expensive_repetitions:
                names = [*names, *options.expensive_methods]
            for n in options.sample_sizes:
                own_seed = int(stream(seed, "validation", case, n, repetition).integers(2**31))
                trial = _trial(setting, n, options, own_seed)
                for name in names:
                    key = {"n": n, "repetition": repetition, "method": name.partition(".")[2]}
                    rows += [about | key | row for row in _rows(name, trial)]
    return pd.DataFrame(rows)


def _trial(setting: Setting, n: int, options: HarnessOptions, seed: int) -> SharedTrial:
    return SharedTrial(setting, draw_sample(setting.distribution, n, options, seed), options, seed)


def _rows(name: str, trial: SharedTrial) -> Iterator[dict[str, Any]]:
    refusal = None
    try:
        answers = METHODS[name](trial)
    except ValueError as error:
        limits = [(np.nan, np.nan)] * len(trial.options.percents)
        answers, refusal = MethodResult(np.nan, np.nan, limits, 0, warned=True), str(error)
    for answer in answers if isinstance(answers, list) else [answers]:
        row = {"target": answer.target, "n_fits": answer.n_fits, "truth": _single(answer.truth)}
        row |= {"estimate": _single(answer.estimate), "warned": answer.warned, "refusal": refusal}
        for percent, (low, high) in zip(trial.options.percents, answer.limits, strict=True):
            row |= {f"low_{percent}": _single(low), f"high_{percent}": _single(high)}
            row[f"width_{percent}"] = np.mean(high - low)
            row[f"covered_{percent}"] = np.all((low <= answer.truth) & (answer.truth <= high))
        yield row | answer.measures


def _single(value: Any) -> float:
    return np.nan if np.ndim(value) else float(value)
