"""An audit in plain words, as labelled lines that the terminal and the report share."""

import textwrap

import pandas as pd

from foldwise.auditing.answer import Lines, answer
from foldwise.auditing.findings import Findings, ModelAudit
from foldwise.cv.design import Design
from foldwise.display.tables import aligned
from foldwise.display.wording import count, listing, number, quote, with_limits
from foldwise.inference.certificate.certify import Certificate
from foldwise.inference.comparison import versus

ANSWER_LINES = 12


def summarise(audit: Findings, width: int = 100) -> str:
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


def tables(audit: Findings) -> dict[str, pd.DataFrame]:
    """The tables as text, by their titles on the page."""
    found = {}
    if audit.versus is not None:
        found["Gains over the baseline"] = versus.cells(
            audit.versus, audit.selected.label.text, audit.level
        )
    if len(audit.models) > 1:
        found["Ranking"] = ranking(audit)
    for column, result in audit.segments.items():
        found[f"Segments by {column}"] = result.cells().rename(columns={"Segment": column})
    if audit.importance is not None:
        found["Columns"] = audit.importance.cells()
    return found


def ranking(audit: Findings) -> pd.DataFrame:
    """A row of text for each model, the best first. The limits of the gaps hold all at once."""
    cells, stability = audit.comparison.cells(), {m.model: m.stability for m in audit.models}
    if audit.versus is not None:
        cells = cells.iloc[:, :2].copy()
    if any(stability.values()):
        cells["Stability"] = [stability[name] or "not measured" for name in cells["Model"]]
    return cells


def about_data(audit: Findings) -> Lines:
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
    return [*lines, ("Tested by", _about_design(audit.design))]


def _about_design(design: Design) -> str:
    if design.is_test_set:
        return "a test set, which the model is taken never to have seen"
    if design.in_time_order:
        return f"{design.k} folds in time order, each by a model trained on earlier rows only"
    if not design.has_further_fits:
        return f"one run of {design.k}-fold cross-validation, made elsewhere"
    pairs = "each pair" if design.measured is None else f"each of {len(design.pairs)} pairs"
    repeats = f", repeated {design.repeats} times" if design.repeats > 1 else ""
    return f"{design.k}-fold cross-validation, with a fit without {pairs} of folds too{repeats}"


def _about_column(model: ModelAudit) -> str:
    """How a column of predictions was read."""
    outputs, classes = model.predictions.outputs, model.predictions.classes
    if classes is None or "predict" in outputs:
        return "predictions"
    if "predict_proba" in outputs:
        return f"probabilities of {quote(classes[1])}, which is predicted above 0.5"
    return f"decision values for {quote(classes[1])}, which is predicted above 0"


def about_model(audit: Findings, model: ModelAudit) -> Lines:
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
        ("Recommended k", _about_plan(model) + note),
    ]


def _about_certificate(audit: Findings, proved: Certificate) -> str:
    limits = with_limits(proved.estimate, proved.low, proved.high, audit.level)
    return (
        f"{audit.winner.risk.label.text} {limits}, proved for independent "
        f"{'groups of equal weight' if audit.n_groups else 'rows'}. It is for a random draw among "
        "models fitted to parts of the rows, not for the one fitted to all."
    )


def _about_stability(audit: Findings, model: ModelAudit) -> str:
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


def _about_plan(model: ModelAudit) -> str:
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
