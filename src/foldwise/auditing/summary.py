"""An audit in plain words, as labelled lines that the terminal and the report share."""

from __future__ import annotations

import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pandas as pd

from foldwise.display.showing import aligned
from foldwise.display.wording import (
    count,
    describe,
    is_on_command_line,
    listing,
    number,
    option,
    printable,
    quote,
    with_limits,
)
from foldwise.inference.certificate.certify import Certificate
from foldwise.inference.comparison import GOOD, Comparison, versus_cells, versus_finding
from foldwise.inference.interval import RiskInterval
from foldwise.inference.plan import Plan

if TYPE_CHECKING:
    from foldwise.auditing.results import Audit, ModelAudit

Lines = list[tuple[str, str]]
"""Sentences, each with its label."""

OVERFITS = 0.5
"""A training error under this share of the estimate's lower limit shows overfitting."""

_STANDINGS = {
    "better": "beats {}",
    "undecided": "is not shown to beat {}",
    "worse": "does worse than {} on these rows",
}
_SWITCH = {
    "better": "Replace the baseline by {}, and quote the gain below with its limits.",
    "no worse": "Replace the baseline by {} if that is cheaper or simpler: no gain is shown.",
    "undecided": "Keep the baseline for now. More rows may settle it.",
    "worse": "Keep the baseline until the model is mended where it is worse.",
}
ANSWER_LINES = 12


def summarise(audit: Audit, width: int = 100) -> str:
    """The answer, then the warnings, then the details."""
    first, details = answer(audit), about_audit(audit)
    for label in ("Scores", "Columns", "Segments"):
        if len(_block(first, width).splitlines()) > ANSWER_LINES:
            details = [line for line in first if line[0] == label] + details
            first = [line for line in first if line[0] != label]
    blocks = [_block(first, width), _block(remarks(audit), width)]
    blocks += [aligned(cells) for cells in tables(audit).values()]
    return "\n\n".join([*blocks, _block(details, width)])


def remarks(audit: Audit) -> Lines:
    warnings = [("Warning", warning) for warning in audit.warnings] or [("Warnings", "none")]
    return warnings + [("Note", each.sentence) for each in audit.diagnostics if each.is_note]


def about_audit(audit: Audit) -> Lines:
    return [*about_data(audit), *about_model(audit, audit.winner)]


def tables(audit: Audit) -> dict[str, pd.DataFrame]:
    """The tables as text, by their titles on the page."""
    found = {}
    for compared in audit.comparisons if audit.versus is not None else ():
        under = "" if compared is audit.comparison else f", in {compared.label}"
        for title, gains in (
            ("Gains over the baseline", compared.versus),
            ("Gains in each segment", compared.segments),
        ):
            if gains is not None:
                found[title + under] = versus_cells(gains, compared.label, audit.level)
    if len(audit.models) > 1:
        found["Ranking"] = _ranking(audit)
    for column, result in audit.segments.items():
        heading = printable(column)
        if len(audit.models) > 1:
            heading += f", for {quote(audit.best)}"
        found[f"Segments by {column}"] = result.cells().rename(columns={"Segment": heading})
    if audit.importance is not None:
        found["Columns"] = audit.importance.cells()
    return found


def _ranking(audit: Audit) -> pd.DataFrame:
    """A row of text for each model, the best first. The limits of the gaps hold all at once."""
    cells, stability = audit.comparison.cells(), {m.model: m.stability for m in audit.models}
    verdicts = [stability[name] or "not measured" for name in audit.comparison.table["name"]]
    return cells.assign(Stability=verdicts) if any(stability.values()) else cells


def about_data(audit: Audit) -> Lines:
    size = count(audit.n_rows, "row")
    if audit.n_rows_used < audit.n_rows:
        size = f"a random {audit.n_rows_used:,} of {size}"
    if audit.n_groups:
        size += f" in {count(audit.n_groups, 'group')}"
    if audit.columns:
        size += f", {count(len(audit.columns), 'column')} used"
    classes = f", {audit.n_classes} classes" if audit.n_classes else ""
    if audit.positive_class is not None:
        classes += f", of which {quote(audit.positive_class)} is positive"
    lines = [("Data", size), ("Task", f"{audit.task} of {quote(audit.target)}{classes}")]
    reasons: dict[str, list[str]] = {}
    for name, reason in audit.dropped.items():
        reasons.setdefault(reason, []).append(name)
    if reasons:
        dropped = "; ".join(f"{listing(names, 12)} ({why})" for why, names in reasons.items())
        lines.append(("Dropped", dropped))
    return [*lines, ("Tested by", _about_plan(audit.plan, audit.winner.inputs == "predictions"))]


def _about_plan(plan: Plan, is_given: bool) -> str:
    if plan.is_test_set:
        return "a test set, which the model is taken never to have seen"
    if plan.overlaps:
        return f"{plan.k} overlapping splits, made elsewhere"
    if plan.in_time_order:
        trained = "taken to be trained" if is_given else "trained"
        return f"{plan.k} folds in time order, each by a model {trained} on earlier rows only"
    folds = f"{'stratified ' * plan.stratified}{plan.k}-fold cross-validation"
    repeats = f", repeated {plan.repeats} times" if plan.repeats > 1 else ""
    if is_given:
        return f"{folds}{repeats}, made elsewhere"
    return f"{folds}, and {plan.further_fits}{repeats}"


def _about_columns(audit: Audit, model: ModelAudit) -> str:
    """How a file's predictions were read."""
    outputs, classes = model.predictions.outputs, model.predictions.classes
    if classes is None:
        return "predictions"
    if "predict_proba" not in outputs:
        kinds = {"predict": "labels", "decision_function": "scores that rank the rows"}
        return " and ".join(kinds[method] for method in outputs)
    if len(classes) > 2:
        return "a probability for each class"
    if audit.threshold is None and "predict" in outputs:
        return "labels and their probabilities"
    cut = "above 0.5" if audit.threshold is None else f"from {audit.threshold:g}"
    return f"probabilities, with {quote(audit.positive_class)} predicted {cut}"


def about_model(audit: Audit, model: ModelAudit) -> Lines:
    if model.train_error is None or model.risk is None:
        return [("Model", f"{quote(model.model)}, read as {_about_columns(audit, model)}")]
    inputs = "given the columns as they are"
    if model.inputs == "prepared":
        inputs = "with its preparation fitted inside each fold"
    elif model.inputs == "all" and any(other.inputs != "all" for other in audit.models):
        inputs = "given all columns as they are, useless or not"
    engine = f"the fast {model.method} engine, which gives what refitting would"
    if model.method == "refit":
        engine = f"scikit-learn. {model.why_refitted}"
    loss = f"{model.risk.label} {number(model.train_error)} on the rows that it was fitted to"
    lines = [
        ("Model", f"{model.model}, {inputs}"),
        ("Fitted by", engine),
        ("Training error", f"{loss}, against {number(model.estimate)} on held-out rows"),
    ]
    if audit.certificate is not None and model.model == audit.best:
        lines.append(("Certificate", _about_certificate(audit, audit.certificate)))
    if audit.quick:
        return lines
    if audit.in_time_order:
        return [*lines, ("Not measured", "stability and the choice of k, which shuffle the rows")]
    notes = []
    if model.probe_rows < audit.n_rows_used:
        notes.append(f"on a random {model.probe_rows:,} rows")
    if audit.weighted:
        notes.append("without the weights")
    note = f" Measured {' and '.join(notes)}." if notes else ""
    return [
        *lines,
        ("Stability", _about_stability(audit, model) + note),
        ("Recommended k", _about_choice(model) + note),
    ]


def _about_certificate(audit: Audit, proved: Certificate) -> str:
    limits = with_limits(proved.estimate, proved.low, proved.high, audit.level)
    units = "rows" if proved.unit == "row" else "groups of equal weight"
    return (
        f"{describe(audit.loss)} {limits}, proved for independent {units}. It is for a random "
        "draw among models fitted to parts of the rows, not for the one fitted to all."
    )


def _about_stability(audit: Audit, model: ModelAudit) -> str:
    if model.beta is None or model.beta_low is None or model.beta_high is None:
        return "not measured."
    verdict = "no clear instability" if model.stability == "undecided" else str(model.stability)
    if model.stability != "unstable" and model.against_baseline != "better":
        verdict += ", but no better than a constant as far as the data show"
    if model.beta == 0:
        effect = "was never seen to change the loss on a new row"
    elif audit.loss == "zero_one":
        odds = float(f"{model.beta**-2:.2g}")
        effect = f"turns about 1 prediction in {odds:,.10g} from right to wrong or back"
    else:
        effect = "moves the loss on a new row by about beta"
    beta = with_limits(model.beta, model.beta_low, model.beta_high, audit.level)
    return f"{verdict}: dropping one of {model.beta_n:,} training rows {effect}; beta = {beta}."


def _about_choice(model: ModelAudit) -> str:
    if model.recommended_k is None:
        return "not measured."
    times = (
        "once" if model.recommended_repeats == 1 else f"repeated {model.recommended_repeats} times"
    )
    plan = f"{model.recommended_k} folds, {times}, for your own cross-validation"
    return f"{plan}. {model.recommended_because}"


def _block(lines: Lines, width: int) -> str:
    margin = max(len("Estimate"), *(len(label) for label, _ in lines)) + 2
    wrapper = textwrap.TextWrapper(width - margin, break_on_hyphens=False)
    return "\n".join(
        label.ljust(margin) + f"\n{' ' * margin}".join(wrapper.wrap(text)) for label, text in lines
    )


def answer(audit: Audit) -> Lines:
    if audit.versus is None:
        lines = [("Best", _best(audit))] if len(audit.models) > 1 else []
    else:
        verdict = "Passed." if audit.passed else "Not passed."
        versus = _by_score(audit, lambda own: versus_finding(own.versus, own.baseline, own.margin))
        segments = _by_score(audit, Comparison.segment_finding)
        lines = [("Versus", versus), ("Gate", f"{verdict} {segments}".strip())]
    lines += [("Estimate", _estimate(audit)), ("Constant", _constant(audit))]
    if scores := _other_scores(audit, audit.winner):
        whose = "Of that model, not allowing for the choice: " if len(audit.models) > 1 else ""
        lines.append(("Scores", whose + scores))
    # Beside a baseline, "worse in a segment" must mean worse than that.
    for name, each in audit.segments.items() if audit.versus is None else ():
        lines.append(("Segments", f"By {quote(name)}: {each.finding()}"))
    if audit.importance is not None:
        lines.append(("Columns", audit.importance.finding()))
    if audit.cautions:
        lines.append(("Caution", f"These figures may mislead: {'; '.join(audit.cautions)}."))
    return [*lines, ("Next", _advice(audit))]


def _by_score(audit: Audit, finding: Callable[[Any], str]) -> str:
    """The finding under each score of the gate, or once if it is the same under all."""
    found = {each.label: finding(each) for each in audit.comparisons}
    if len(set(found.values())) == 1:
        return found.popitem()[1]
    return " ".join(f"In {label}: {sentence}" for label, sentence in found.items())


def _with_value(measure: str, value: str) -> str:
    """A value must not run on from a threshold."""
    return f"{measure} = {value}" if " at threshold " in measure else f"{measure} {value}"


def _other_scores(audit: Audit, model: ModelAudit) -> str:
    others = (score for name, score in model.scores.items() if name != audit.judged_by)
    return "; ".join(_as_text(score, is_asked=audit.judged_by is not None) for score in others)


def _as_text(score: RiskInterval, is_asked: bool) -> str:
    """The errors that are shown unasked have scikit-learn's negated names, but read as errors."""
    if is_asked or not score.name.startswith("neg_"):
        return _with_value(score.label, score.with_limits())
    error = with_limits(0.0 - score.estimate, 0.0 - score.high, 0.0 - score.low)
    return f"{describe(score.name.removeprefix('neg_'))} {error}"


def _best(audit: Audit) -> str:
    total, others = len(audit.models), [name for name in audit.tied if name != audit.best]
    if not others:
        return f"{quote(audit.best)} is the best of the {total} models."
    if len(audit.tied) == total:
        return (
            f"No winner: the data cannot tell the {total} models apart. {quote(audit.best)} leads."
        )
    return f"No clear winner: {quote(audit.best)} leads, but is tied with {listing(others, 2)}."


def _estimate(audit: Audit) -> str:
    value = audit.selected.with_limits(level=True)
    rows = "new groups" if audit.n_groups else "new rows"
    if audit.in_time_order:
        rows = "later rows"
    who = "The leader" if len(audit.models) > 1 and audit.versus is None else printable(audit.best)
    choice = ", allowing for its having been chosen" if len(audit.models) > 1 else ""
    score = _with_value(f"{'weighted ' if audit.weighted else ''}{audit.selected.label}", value)
    return f"{who} predicts {quote(audit.target)} on {rows} with {score}{choice}."


def _constant(audit: Audit) -> str:
    standing = _STANDINGS[audit.winner.against_baseline]
    if audit.score_baseline is None and audit.judged_by is not None:
        return f"In {audit.contested_by}, the model {standing.format('the best constant')}."
    measure = audit.selected.label
    value, rule = audit.score_baseline or (audit.baseline or 0.0, audit.baseline_rule)
    constant = (
        f"Always predicting {rule} gives {_with_value(measure, number(round(value, 12) and value))}"
    )
    if audit.contested_by == measure:
        return f"{constant}. The model {standing.format('it')}."
    return (
        f"{constant}, so that score alone shows no model's worth. In {audit.contested_by}, the "
        f"model {standing.format('a constant')}."
    )


def _advice(audit: Audit) -> str:
    model = audit.winner
    if audit.cautions:
        return "Settle the warnings below before you quote these figures."
    if model.against_baseline != "better" and audit.passed is not False:
        if model.against_chance != "better":
            return "Do not rely on this model. Try more rows, other columns or other models."
        return (
            "The model ranks the rows better than chance, but is not shown to gain under this "
            f"score. Try another {option('threshold')}, or {option('scoring', 'roc_auc')}."
        )
    if audit.versus is not None:
        return _switch(audit)
    if len(audit.tied) > 1:
        return "Take the simplest of the tied models, or tell them apart with more rows."
    if len(audit.models) > 1:
        return "Use that model, and quote this estimate: its own is flattered by the choice."
    if model.train_error is None:
        return "Quote the estimate with its interval."
    if model.train_error < OVERFITS * model.low:
        return (
            "Quote the estimate with its interval. The model does far better on its training rows, "
            "so more rows or regularising may help."
        )
    how = "--model, repeated" if is_on_command_line() else "pass a list"
    return f"Quote the estimate with its interval, or compare other models ({how})."


def _switch(audit: Audit) -> str:
    """A model that fails under one score, or in one segment, does not replace the baseline."""
    gains = pd.concat([each.versus for each in audit.comparisons])
    lines = pd.concat([gains, *(each.segments for each in audit.comparisons)])
    worse, unsure = (
        lines["name"][lines["verdict"] == "worse"],
        gains["name"][~gains["verdict"].isin(GOOD)],
    )
    for name, verdict in zip(audit.versus["name"], audit.versus["verdict"], strict=True):
        if name not in {*worse, *unsure}:
            return _SWITCH[verdict].format(quote(name))
    return _SWITCH["undecided" if set(unsure) - set(worse) else "worse"]
