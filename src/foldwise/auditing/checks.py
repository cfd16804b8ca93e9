"""What in a table, or in an audit's results, should give the reader pause."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.svm import SVR

from foldwise.auditing.data import RARE_ROWS, Data
from foldwise.auditing.models import Fitted, last_step
from foldwise.auditing.results import Audit, ModelAudit
from foldwise.diagnostics.diagnostic import Diagnostic, sentences
from foldwise.display.wording import count, is_on_command_line, listing, number, option, quote
from foldwise.seeds import stream
from foldwise.tables.cells import GAP_WORDS
from foldwise.tables.columns import Reason
from foldwise.tables.names import tidy

LEAK = {"classification": 0.1, "regression": 0.03}
"""A column gives the target away if it leaves less than this share of the target's variation."""

NEAR_PERFECT = {"squared": 1e-4, "absolute": 1e-2, "rmse": 1e-2}
"""Under this share of the best constant's loss, a regression is too good to be believed."""

CAUTIONS = {
    "leak": "a column may give the target away",
    "order": "the rows look ordered",
    "related_rows": "some rows look related",
    "rare_class": "a class is rare",
    "reversed": "the scores may be for the other class",
    "near_perfect": "the predictions are almost perfect",
}
"""In a few words, each doubt that may make the figures too good."""

_HARMLESS = ("not_pooled", "inner_groups", "small_segment")
_MOST_RELAYED = 5
_LEAK_ROWS = 20_000
# A number before its unit, or after its currency: 12 kg, 3,50 zł, EUR 12, CHF1'200.50.
_AMOUNT = r"[-+]?\d[\d.,'’ ]*[^\d\s.,-]\D{0,9}|[A-Z]{3} -?\d[\d.,'’ ]*|\D{1,5}\d[\d.,'’ ]*[.,]\d+"


def doubts_about(data: Data, seed: int, has_features: bool = True) -> list[Diagnostic]:
    """Without `has_features`, no model is fitted, so the columns can neither leak nor mislead."""
    return [
        *(_leaks(data, seed) if has_features else ()),
        *_small_classes(data),
        *(Diagnostic("labels", text) for text in _doubtful_labels(data)),
        *(Diagnostic("columns", text) for text in _doubtful_columns(data) if has_features),
    ]


def _leaks(data: Data, seed: int) -> Iterator[Diagnostic]:
    """Sort the rows by one column: if neighbours then agree in the target, it is given away."""
    rng = stream(seed, "audit", "leaks")
    rows = rng.permutation(data.sample(_LEAK_ROWS, rng))
    if has_classes := data.task == "classification":
        y = np.unique(data.y, return_inverse=True)[1][rows]
        # Sorted classes must still change at each boundary between two of them.
        boundaries, spread = len(np.unique(y)) - 1, 1 - ((np.bincount(y) / len(y)) ** 2).sum()
    else:
        y = rankdata(data.y)[rows]  # So that no outlier dominates.
        boundaries, spread = 0, 2 * y.var()
    by_chance = spread * (len(y) - 1) - boundaries
    if by_chance < 8:
        return
    found = []
    for name, column in data.features.iloc[rows].items():
        ranks = pd.factorize(column, sort=True)[0]
        if column.dtype.kind not in "fM":
            ranks = pd.Series(y).groupby(ranks).transform("mean").to_numpy()
            if 4 * column.nunique() > len(y):
                continue
        steps = np.diff(y[np.argsort(ranks, kind="stable")])
        if (steps != 0 if has_classes else steps**2).sum() - boundaries < LEAK[
            data.task
        ] * by_chance:
            found.append(name)
    if found:
        yield Diagnostic(
            "leak",
            f"The target follows almost exactly from {'each of ' if len(found) > 1 else ''}"
            f"{listing(found)} alone. A column that gives the target away (a leak) makes the "
            "estimate too good: drop it, unless it is known before the target is.",
        )


def _small_classes(data: Data) -> Iterator[Diagnostic]:
    if len(sizes := data.rare_classes[data.rare_classes < RARE_ROWS]):
        yield Diagnostic(
            "rare_class",
            f"{_rare(sizes)} That is too few to learn or to judge a class by: gather more such "
            "rows, merge classes, or correct the label if it is a slip.",
        )


def about_rare_classes(audit: Audit, data: Data) -> Iterator[Diagnostic]:
    """Why a score leads that nobody asked for, or else that the error rate should not lead."""
    judge = audit.selected
    if audit.judged_by and data.options.scoring is None and audit.loss is not None:
        share = np.unique(data.y, return_counts=True)[1].max() / len(data.y)
        sentence = (
            f"One class has {share:.0%} of the rows, so the {judge.label} leads, and not the "
            f"error rate. To choose another score, pass {option('scoring')}."
        )
        yield Diagnostic("leading_score", sentence, is_note=True)
    elif judge.name in ("zero_one", "accuracy") and len(data.rare_classes):
        yield Diagnostic(
            "rare_class",
            f"{_rare(data.rare_classes)} A model that never predicts a rare class makes few errors "
            f"all the same, so the {judge.label} flatters it. Judge it by "
            f"{option('scoring', 'balanced_accuracy')}.",
        )


def _rare(sizes: pd.Series) -> str:
    shown = (f"{quote(name)} has {count(n, 'row')}" for name, n in sizes.items())
    return f"Rare {'classes' if len(sizes) > 1 else 'class'}: {listing(shown, 5, quoted=False)}."


def _doubtful_labels(data: Data) -> Iterator[str]:
    if data.y.dtype.kind not in "OU":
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


def cautions(about_data: list[Diagnostic], about_intervals: list[Diagnostic]) -> list[str]:
    doubts = [each.code for each in [*about_data, *about_intervals] if not each.is_note]
    found = [CAUTIONS[code] for code in doubts if code in CAUTIONS]
    harmless = [*_HARMLESS, *CAUTIONS]
    if any(not each.is_note and each.code not in harmless for each in about_intervals):
        found.append("the interval is in doubt")
    return list(dict.fromkeys(found))


def about_models(audit: Audit, fits: dict[str, Fitted], data: Data) -> Iterator[Diagnostic]:
    """Each doubt once, with the models that it concerns."""
    concerned: dict[Diagnostic, list[str]] = {}
    for model in audit.models:
        learner = last_step(fits[model.model].problem.estimator) if fits else None
        for doubt in _about(model, learner, data, audit):
            concerned.setdefault(doubt, []).append(model.model)
    for doubt, names in concerned.items():
        yield Diagnostic(doubt.code, f"{_subject(names, len(audit.models))} {doubt.sentence}")


def about_intervals(audit: Audit, is_unasked: bool) -> list[Diagnostic]:
    """Those of the comparisons, and of the best model's further scores.

    Scores that nobody asked for add only what their own figure would hide: an untested class.
    """
    said = [each for compared in audit.comparisons for each in compared.selected.diagnostics]
    further = (each for score in audit.winner.scores.values() for each in score.diagnostics)
    unsaid = [each for each in dict.fromkeys(further) if each not in said]
    if is_unasked:
        unsaid = [each for each in unsaid if each.code == "untested_class"][:1]
    found = [each for compared in audit.comparisons for each in compared.diagnostics]
    # The answer has a line of its own for the best constant.
    return [each for each in [*found, *unsaid] if each.code != "like_constant"]


def about_segments(audit: Audit) -> list[Diagnostic]:
    """The doubts that neither the score on all rows nor the comparison has raised."""
    return [
        replace(each, sentence=f"By {quote(column)}: {each.sentence}")
        for column, result in audit.segments.items()
        for each in result.diagnostics
        if each not in [*result.overall.diagnostics, *audit.comparison.diagnostics]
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


def relayed(caught: list[warnings.WarningMessage], said: list[Diagnostic]) -> list[Diagnostic]:
    """What the fits warned of, once each rather than once a fit."""
    firsts = {
        (each.category, each.filename, each.lineno): str(each.message).strip().split("\n\n")[0]
        for each in reversed(caught)
        if not issubclass(each.category, DeprecationWarning | ResourceWarning | ImportWarning)
        and str(each.message) not in sentences(said)
    }
    texts = dict.fromkeys(" ".join(text.split()).rstrip(".") for text in firsts.values())
    return [Diagnostic("fit", f"While fitting: {text}.") for text in texts][:_MOST_RELAYED]


def _about(model: ModelAudit, learner: Any, data: Data, audit: Audit) -> Iterator[Diagnostic]:
    """Sentences that lack their subject."""
    if model.against_chance == "worse" and model.inputs == "predictions":
        (other,) = set(data.y.tolist()) - {audit.positive_class}
        yield Diagnostic(
            "reversed",
            f"is worse than chance, since its scores are higher for {quote(other)}. Check which "
            f"class they are for. {option('pos_label', other)} turns a single column round.",
        )
    elif model.against_baseline != "better":
        finding = "worse than" if model.against_baseline == "worse" else "not shown to beat"
        sentence = f"is {finding} a constant, which ignores every column, in {audit.contested_by}."
        yield Diagnostic("baseline", sentence)
    share = NEAR_PERFECT.get(audit.loss)
    if share and audit.baseline and model.estimate < share * audit.baseline:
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
