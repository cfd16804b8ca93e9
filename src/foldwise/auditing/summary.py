"""An audit in plain words, as labelled lines that the terminal and the report share."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

import pandas as pd

from foldwise.auditing.scoring import OF_ONE_CLASS
from foldwise.display.wording import count, is_on_command_line, listing, number, quote, with_limits
from foldwise.inference.certificate.certify import Certificate
from foldwise.inference.comparison import versus_cells, versus_finding
from foldwise.inference.interval import RiskInterval
from foldwise.inference.plan import Plan
from foldwise.inference.results import aligned

if TYPE_CHECKING:
    from foldwise.auditing.results import Audit, ModelAudit

Lines = list[tuple[str, str]]
"""Sentences, each with its label."""

OVERFITS = 0.5
"""A training error under this share of the estimate's lower limit shows overfitting."""

_STANDINGS = {
    "better": "beats it",
    "undecided": "is not shown to beat it",
    "worse": "does worse on these rows",
}
_SWITCH = {
    "better": "Replace the baseline, and quote the gain below with its limits.",
    "no worse": "Replace the baseline if that is cheaper or simpler: no gain is shown.",
    "undecided": "Keep the baseline for now. More rows may settle it.",
    "worse": "Keep the baseline.",
}
ANSWER_LINES = 12


def summarise(audit: Audit, width: int = 100) -> str:
    """The answer, then the warnings, then the details."""
    first, details = answer(audit), [*about_data(audit), *about_model(audit, audit.winner)]
    for label in ("Scores", "Columns", "Segments"):
        if len(_block(first, width).splitlines()) > ANSWER_LINES:
            details = [line for line in first if line[0] == label] + details
            first = [line for line in first if line[0] != label]
    warnings = [("Warning", warning) for warning in audit.warnings] or [("Warnings", "none")]
    blocks = [_block(first, width), _block(warnings, width)]
    blocks += [aligned(cells) for cells in tables(audit).values()]
    return "\n\n".join([*blocks, _block(details, width)])


def tables(audit: Audit) -> dict[str, pd.DataFrame]:
    """The tables as text, by their titles on the page."""
    found = {}
    if audit.versus is not None:
        found["Gains over the baseline"] = versus_cells(
            audit.versus, audit.selected.label.text, audit.level
        )
    if len(audit.models) > 1:
        found["Ranking"] = _ranking(audit)
    for column, result in audit.segments.items():
        found[f"Segments by {column}"] = result.cells().rename(columns={"Segment": column})
    if audit.importance is not None:
        found["Columns"] = audit.importance.cells()
    return found


def _ranking(audit: Audit) -> pd.DataFrame:
    """A row of text for each model, the best first. The limits of the gaps hold all at once."""
    cells, stability = audit.comparison.cells(), {m.model: m.stability for m in audit.models}
    if audit.versus is not None:
        cells = cells.iloc[:, :2].copy()
    if any(stability.values()):
        cells["Stability"] = [stability[name] or "not measured" for name in cells["Model"]]
    return cells


def about_data(audit: Audit) -> Lines:
    size = count(audit.n_rows, "row")
    if audit.n_rows_used < audit.n_rows:
        size = f"a random {audit.n_rows_used:,} of {size}"
    if audit.n_groups:
        size += f" in {count(audit.n_groups, 'group')}"
    if audit.columns:
        size += f", {count(len(audit.columns), 'column')} used"
    classes = f", {audit.n_classes} classes" if audit.n_classes else ""
    lines = [("Data", size), ("Task", f"{audit.task} of {quote(audit.target)}{classes}")]
    reasons: dict[str, list[str]] = {}
    for name, reason in audit.dropped.items():
        reasons.setdefault(reason, []).append(name)
    if reasons:
        dropped = "; ".join(f"{listing(names, 12)} ({why})" for why, names in reasons.items())
        lines.append(("Dropped", dropped))
    return [*lines, ("Tested by", _about_plan(audit.plan))]


def _about_plan(plan: Plan) -> str:
    if plan.is_test_set:
        return "a test set, which the model is taken never to have seen"
    if plan.in_time_order:
        return f"{plan.k} folds in time order, each by a model trained on earlier rows only"
    if not plan.has_further_fits:
        return f"one run of {plan.k}-fold cross-validation, made elsewhere"
    repeats = f", repeated {plan.repeats} times" if plan.repeats > 1 else ""
    return f"{plan.k}-fold cross-validation, and {plan.further_fits}{repeats}"


def _about_column(model: ModelAudit) -> str:
    """How a column of predictions was read."""
    outputs, classes = model.predictions.outputs, model.predictions.classes
    if classes is None or "predict" in outputs:
        return "predictions"
    if "predict_proba" in outputs:
        return f"probabilities of {quote(classes[1])}, which is predicted above 0.5"
    return f"decision values for {quote(classes[1])}, which is predicted above 0"


def about_model(audit: Audit, model: ModelAudit) -> Lines:
    if model.train_error is None:
        return [("Model", f"the column {quote(model.model)}, read as {_about_column(model)}")]
    inputs = "given the columns as they are"
    if model.inputs == "prepared":
        inputs = "with its preparation fitted inside each fold"
    elif model.inputs == "all" and any(other.inputs != "all" for other in audit.models):
        inputs = "given all columns as they are, useless or not"
    engine = f"the fast {model.method} engine, which gives what refitting would"
    if model.method == "refit":
        engine = f"scikit-learn. {model.why_refitted}"
    loss = f"{model.risk.label.text} {number(model.train_error)} on the rows that it was fitted to"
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
    return (
        f"{audit.winner.risk.label.text} {limits}, proved for independent "
        f"{'groups of equal weight' if audit.n_groups else 'rows'}. It is for a random draw among "
        "models fitted to parts of the rows, not for the one fitted to all."
    )


def _about_stability(audit: Audit, model: ModelAudit) -> str:
    if model.beta is None or model.beta_low is None or model.beta_high is None:
        return "not measured."
    verdict = "no clear instability" if model.stability == "undecided" else str(model.stability)
    if model.stability != "unstable" and model.against_baseline != "better":
        verdict += ", but no better than the baseline as far as the data show"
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
        lines += [("Estimate", _estimate(audit)), ("Baseline", _baseline(audit))]
    else:
        lines = [("Versus", versus_finding(audit.versus, audit.baseline_model, audit.margin))]
        lines += [("Estimate", _estimate(audit)), ("Constant", _baseline(audit))]
    if scores := _other_scores(audit, audit.winner):
        whose = "Of that model, not allowing for the choice: " if len(audit.models) > 1 else ""
        lines.append(("Scores", whose + scores))
    lines += [
        ("Segments", f"By {quote(n)}: {each.finding()}") for n, each in audit.segments.items()
    ]
    if audit.importance is not None:
        lines.append(("Columns", audit.importance.finding()))
    if audit.cautions:
        lines.append(("Caution", f"These figures may mislead: {'; '.join(audit.cautions)}."))
    return [*lines, ("Next", _advice(audit))]


def _other_scores(audit: Audit, model: ModelAudit) -> str:
    return "; ".join(
        f"{_name(audit, score)} {score.with_limits()}"
        for name, score in model.scores.items()
        if name != audit.judged_by
    )


def _name(audit: Audit, score: RiskInterval) -> str:
    is_named = audit.threshold is not None and score.name != "average_precision"
    if score.name in OF_ONE_CLASS and audit.positive_class is not None and not is_named:
        return f"{score.label.text} of {quote(audit.positive_class)}"
    return score.label.text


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
    who = "The leader" if len(audit.models) > 1 and audit.versus is None else audit.best
    choice = ", allowing for its having been chosen" if len(audit.models) > 1 else ""
    measure = _name(audit, audit.selected)
    if audit.weighted:
        measure = f"weighted {measure}"
    return f"{who} predicts {quote(audit.target)} on {rows} with {measure} {value}{choice}."


def _baseline(audit: Audit) -> str:
    standing = f"The model {_STANDINGS[audit.winner.against_baseline]}."
    label, value, rule = audit.winner.risk.label, audit.baseline, audit.baseline_rule
    if audit.score_baseline is not None:
        label, (value, rule) = audit.selected.label, audit.score_baseline
    shown = label.number(round(value, 12) and value)
    return f"Always predicting {rule} gives {label.text} {shown}. {standing}"


def _advice(audit: Audit) -> str:
    model = audit.winner
    if audit.cautions:
        return "Settle the warnings below before you quote these figures."
    if model.against_baseline != "better":
        return "Do not rely on this model. Try more rows, other columns, or another kind of model."
    if audit.versus is not None:
        verdicts = set(audit.versus["verdict"])
        return next(advice for verdict, advice in _SWITCH.items() if verdict in verdicts)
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
