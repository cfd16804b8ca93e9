"""What in a table, or in an audit's results, should give the reader pause."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.svm import SVR

from foldwise.auditing.data import Data
from foldwise.auditing.models import Fitted, last_step
from foldwise.auditing.results import Audit, ModelAudit
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display.wording import count, is_on_command_line, listing, number, option, quote
from foldwise.inference.comparison import Comparison
from foldwise.inference.segments import Segments
from foldwise.seeds import stream
from foldwise.tables.cells import GAP_WORDS
from foldwise.tables.columns import Reason
from foldwise.tables.names import tidy

LEAK = {"classification": 0.1, "regression": 0.03}
"""A column gives the target away if it leaves less than this share of the target's variation."""

NEAR_PERFECT = {"squared": 1e-4, "absolute": 1e-2, "rmse": 1e-2}
"""Under this share of the baseline's loss, a regression is too good to be believed."""

MANY_COPIES = 0.01
"""A smaller share of duplicate rows gets a warning, but is too small to put the answer in doubt."""

CAUTIONS = {
    "leak": "a column may give the target away",
    "order": "the rows look ordered",
    "duplicates": "some rows are duplicates",
    "related_rows": "some rows look related",
    "rare_class": "a class is rare",
    "near_perfect": "the predictions are almost perfect",
}
"""In a few words, each doubt that may make the figures too good."""

_ONLY_NOTES = ("fixed_model", "not_pooled", "inner_groups")
_MOST_RELAYED = 5
_LEAK_ROWS = 20_000
# A number before its unit, or after its currency: 12 kg, 3,50 zł, EUR 12, CHF1'200.50.
_AMOUNT = r"[-+]?\d[\d.,'’ ]*[^\d\s.,-]\D{0,9}|[A-Z]{3} -?\d[\d.,'’ ]*|\D{1,5}\d[\d.,'’ ]*[.,]\d+"
_LAST_PART = r"[-_./ ]\w{1,3}$"


def doubts_about(data: Data, seed: int, has_features: bool = True) -> list[Diagnostic]:
    """Without `has_features`, no model is fitted, so the columns can neither leak nor mislead."""
    return [
        *(_leaks(data, seed) if has_features else ()),
        *data.problem.diagnostics,
        *(Diagnostic("related_rows", text) for text in _related_rows(data)),
        *_rare_classes(data),
        *(Diagnostic("labels", text) for text in _doubtful_labels(data)),
        *(Diagnostic("columns", text) for text in _doubtful_columns(data) if has_features),
    ]


def _related_rows(data: Data) -> Iterator[str]:
    """Identifiers that many rows share, whole or but for a last part, as 309_1 and 309_2 do."""
    if data.problem.groups is not None:
        return
    harm = "If such rows are related and new rows will not be, the estimate is too good"
    for name, column in data.table[data.identifiers].items():
        if 4 * (sharing := _sharing(column)) >= len(data.y):
            yield (
                f"{sharing:,} rows share their {quote(name)} with another row. {harm}: make it the "
                f"group column ({option('groups')})."
            )
        elif column.dtype.kind not in "fM":
            stems = column.str.extract(f"^(.+){_LAST_PART}", expand=False)
            if stems.nunique() >= 3 and 4 * (sharing := _sharing(stems)) >= len(data.y):
                example = column[stems.duplicated() & stems.notna()].iloc[0]
                yield (
                    f"{sharing:,} rows have a {quote(name)} that differs from another row's only "
                    f"in its last part, as {quote(example)} does. {harm}. Put the first part into "
                    f"a column of its own, and name that with {option('groups')}. In pandas, use "
                    f"names.str.replace(r'{_LAST_PART}', '', regex=True); in a spreadsheet, Text "
                    "to Columns."
                )


def _sharing(column: pd.Series) -> int:
    return int(column.dropna().duplicated(keep=False).sum())


def _leaks(data: Data, seed: int) -> Iterator[Diagnostic]:
    """Sort the rows by one column: if neighbours then agree in the target, it is given away."""
    rng = stream(seed, "audit", "leaks")
    rows = rng.permutation(data.sample(_LEAK_ROWS, rng))
    y = _comparable(data)[rows]
    # Sorted classes must still change at each boundary between two of them.
    boundaries = len(np.unique(y)) - 1 if data.task == "classification" else 0
    by_chance = _chance_disagreement(y, data) * (len(y) - 1) - boundaries
    if by_chance < 8:
        return
    found = []
    for name, column in data.features.iloc[rows].items():
        ranks = pd.factorize(column, sort=True)[0]
        if column.dtype.kind not in "fM":
            ranks = pd.Series(y).groupby(ranks).transform("mean").to_numpy()
            if 4 * column.nunique() > len(y):
                continue
        ordered = y[np.argsort(ranks, kind="stable")]
        if _disagreement(ordered, data).sum() - boundaries < LEAK[data.task] * by_chance:
            found.append(name)
    if found:
        yield Diagnostic(
            "leak",
            f"The target follows almost exactly from {'each of ' if len(found) > 1 else ''}"
            f"{listing(found)} alone. A column that gives the target away (a leak) makes the "
            "estimate too good: drop it, unless it is known before the target is.",
        )


def _rare_classes(data: Data) -> Iterator[Diagnostic]:
    if len(sizes := data.rare_classes):
        shown = (f"{quote(name)} has {count(n, 'row')}" for name, n in sizes.items())
        yield Diagnostic(
            "rare_class",
            f"Rare {'classes' if len(sizes) > 1 else 'class'}: {listing(shown, 5, quoted=False)}. "
            "A model that never predicts a rare class has a small error rate all the same, so that "
            "flatters it. Judge it by its balanced accuracy, or its precision and recall "
            f"({option('scoring')}).",
        )


def _doubtful_labels(data: Data) -> Iterator[str]:
    if data.y.dtype.kind != "U":
        return
    classes = pd.Series(np.unique(data.y))
    if alike := _spelt_alike(classes):
        yield f"The labels {listing(alike)} differ only in spelling, but count as classes."
    gaps = classes[classes.str.lower().isin(set(GAP_WORDS) - {"none"})]
    if len(gaps):
        remedy = "see --missing" if is_on_command_line() else "replace it by None"
        yield f"The label {listing(gaps)} counts as a class. If it marks a gap, {remedy}."


def _doubtful_columns(data: Data) -> Iterator[str]:
    for name, column in data.table.items():
        if column.dtype.kind in "fM":
            continue
        values = pd.Series(column.dropna().unique()).astype(str)
        if data.useless.get(name) in (Reason.IDENTIFIER, Reason.FREE_TEXT):
            if values.str.fullmatch(_AMOUNT).mean() >= 0.9:
                yield (
                    f"Column {quote(name)} was dropped as text, but {quote(values[0])} looks like "
                    "an amount. Write it without its unit to use it."
                )
        elif alike := _spelt_alike(values):
            yield f"In column {quote(name)}, {listing(alike)} differ only in spelling."


def _spelt_alike(labels: pd.Series) -> list[str]:
    folded = labels.map(tidy).astype(str).str.normalize("NFKC").str.casefold().str.rstrip(".")
    return labels[folded.duplicated(keep=False)].tolist()


def _comparable(data: Data) -> np.ndarray:
    """Classes as numbers from 0; a numeric target as ranks, so that no outlier dominates."""
    if data.task == "classification":
        return np.unique(data.y, return_inverse=True)[1]
    return rankdata(data.y)


def _disagreement(y: np.ndarray, data: Data) -> np.ndarray:
    return y[1:] != y[:-1] if data.task == "classification" else np.diff(y) ** 2


def _chance_disagreement(y: np.ndarray, data: Data) -> float:
    if data.task == "classification":
        return float(1 - ((np.bincount(y) / len(y)) ** 2).sum())
    return float(2 * y.var())


def cautions(
    about_data: list[Diagnostic], about_intervals: list[Diagnostic], n_rows: int, by_loss: bool
) -> list[str]:
    """Without `by_loss` the user has chosen a score, and a rare class need not mislead."""
    found = [
        CAUTIONS[each.code]
        for each in about_data
        if each.code in CAUTIONS
        and not (each.code == "duplicates" and len(each.rows) < MANY_COPIES * n_rows)
        and not (each.code == "rare_class" and not by_loss)
    ]
    if any(each.code not in _ONLY_NOTES for each in about_intervals):
        found.append("the interval is in doubt")
    return list(dict.fromkeys(found))


def about_models(audit: Audit, fits: dict[str, Fitted], data: Data) -> Iterator[Diagnostic]:
    """Each doubt once, with the models that it concerns."""
    concerned: dict[Diagnostic, list[str]] = {}
    for model in audit.models:
        learner = last_step(fits[model.model].problem.estimator) if fits else None
        for doubt in _about(model, learner, data, audit.baseline):
            concerned.setdefault(doubt, []).append(model.model)
    for doubt, names in concerned.items():
        yield Diagnostic(doubt.code, f"{_subject(names, len(audit.models))} {doubt.sentence}")


def about_intervals(best: ModelAudit, compared: Comparison, by_loss: bool) -> list[Diagnostic]:
    """Those of the comparison, and of the best model's further scores.

    Scores that nobody asked for add only what their own figure would hide: an untested class.
    """
    said = compared.selected.diagnostics
    further = (each for score in best.scores.values() for each in score.diagnostics)
    unsaid = [each for each in dict.fromkeys(further) if each not in said]
    if by_loss:
        unsaid = [each for each in unsaid if each.code == "untested_class"][:1]
    return [*compared.diagnostics, *unsaid]


def about_segments(segments: dict[str, Segments]) -> list[Diagnostic]:
    """The doubts that the score on all rows does not share."""
    return [
        replace(each, sentence=f"By {quote(column)}: {each.sentence}")
        for column, result in segments.items()
        for each in result.diagnostics
        if each not in result.overall.diagnostics
    ]


def rows_left_out(data: Data, used: Data) -> Iterator[Diagnostic]:
    if data.n_without_target:
        sentence = f"Left out {count(data.n_without_target, 'row')} with a missing target."
        yield Diagnostic("missing_target", sentence)
    if len(used.y) < len(data.y):
        yield Diagnostic(
            "subsample",
            f"To save time, the audit used a random subsample of {len(used.y):,} of the "
            f"{len(data.y):,} rows. It speaks of a model trained on that many; one trained on all "
            f"is usually better. Raise {option('max_rows')} to use more.",
        )


def relayed(caught: list[warnings.WarningMessage]) -> list[Diagnostic]:
    """What the fits warned of, once each rather than once a fit."""
    firsts = {
        (each.category, each.filename, each.lineno): str(each.message).strip().split("\n\n")[0]
        for each in reversed(caught)
        if not issubclass(each.category, DeprecationWarning | ResourceWarning | ImportWarning)
    }
    texts = dict.fromkeys(" ".join(text.split()).rstrip(".") for text in firsts.values())
    return [Diagnostic("fit", f"While fitting: {text}.") for text in texts][:_MOST_RELAYED]


def _about(model: ModelAudit, learner: Any, data: Data, baseline: float) -> Iterator[Diagnostic]:
    """Sentences that lack their subject."""
    if model.against_baseline != "better":
        finding = "worse than" if model.against_baseline == "worse" else "not shown to beat"
        yield Diagnostic("baseline", f"is {finding} the baseline, which ignores every column.")
    share = NEAR_PERFECT.get(model.risk.name)
    if share and data.task == "regression" and model.estimate < share * baseline:
        yield Diagnostic(
            "near_perfect",
            "is almost perfect. If the target is computed from several columns, such as a total "
            "from its parts, that is a leak: drop them.",
        )
    if model.stability == "unstable":
        cause = (
            "It draws its training rows at random, and dropping one changes every draw, so beta "
            "includes that luck. A larger n_estimators lowers it."
            if getattr(learner, "bootstrap", False)
            else "Single rows sway it, so the estimate depends on how the folds fall. Regularise "
            "it, or average several."
        )
        yield Diagnostic(
            "unstable",
            f"is unstable: beta is over a fifth of the loss's deviation between rows. {cause}",
        )
    untuned = isinstance(learner, SVR) and (learner.C, learner.epsilon) == (1, 0.1)
    if untuned and not 0.2 <= (deviation := data.y.std()) <= 5:
        scale = float(f"{deviation:.1g}")
        setting = "--param {}" if is_on_command_line() else "{}"
        better = " and ".join(map(setting.format, [f"C={scale:g}", f"epsilon={scale / 10:g}"]))
        yield Diagnostic(
            "untuned",
            "has default settings, which suit a target of deviation 1, not "
            f"{number(deviation, 2)}. It may do far better with {better}.",
        )


def _subject(names: list[str], total: int) -> str:
    if len(names) == 1:
        return f"The model {names[0]}"
    if len(names) == total:
        return f"Each of the {total} models"
    return f"Each of {listing(names, 3, quoted=False)}"
