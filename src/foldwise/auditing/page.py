"""An audit as one self-contained HTML page, with its figures."""

import textwrap
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import PredictionErrorDisplay, precision_recall_curve, roc_curve

from foldwise.auditing import summary
from foldwise.auditing.results import Audit, Details, ModelAudit
from foldwise.display.forest import MOST_ROWS
from foldwise.display.page import data_uri, render_page
from foldwise.display.rendering import render
from foldwise.display.theme import (
    BLACK,
    BLUE,
    COLOURS,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    Drawing,
    legend_above,
    log_x,
    panels,
    theme,
)
from foldwise.display.wording import describe, number, quote
from foldwise.inference.comparison import Comparison
from foldwise.inference.importance import Importance
from foldwise.inference.segments import Segments
from foldwise.tables.columns import Reason

_STYLES = [("A", BLUE, "-"), ("B", ORANGE, "--"), ("C", GREEN, "-."), ("D", PURPLE, ":")]
_REFERENCE = {"color": GREY, "linestyle": "--", "linewidth": 0.8}
_MOST_POINTS = 2000
_SHOWN_COLUMNS = 12
_LONGEST_CELL = 40


class Image(NamedTuple):
    title: str
    uri: str
    caption: str


def audit_page(audit: Audit, source: str) -> str:
    """The page for an audit that was made with ``details=True``; `source` names its table."""
    places = audit.comparison.table["name"].tolist()
    with theme(width=4.0, font_size=9.5):
        forests = [_image(title, drawing) for title, drawing in _forests(audit).items()]
        periods = None
        if audit.periods is not None and audit.periods["estimate"].notna().any():
            periods = _image("Period by period", _over_time(audit, audit.periods))
        sections = [
            (model, _images(audit, model, details), _influence(audit, details.influence))
            for model in sorted(audit.models, key=lambda model: places.index(model.model))
            if (details := model.details)
        ]
    values = {"audit": audit, "source": source, "forests": forests, "sections": sections}
    return render_page(
        Path(__file__).with_name("page.html"), summary=summary, periods=periods, **values
    )


def _forests(audit: Audit) -> dict[str, Drawing]:
    """By the titles of the tables that they show."""
    drawings, joint = {}, "The limits hold for all models at once."
    if audit.versus is not None:
        caption = f"A line to the right of 0 shows a gain over the baseline. {joint}"
        drawings["Gains over the baseline"] = _forest(audit.comparison, caption)
    elif len(audit.models) > 1:
        caption = (
            "How much worse than the leader each model is, on the same folds. A model whose line "
            f"reaches 0 is tied with it. {joint}"
        )
        drawings["Ranking"] = _forest(audit.comparison, caption)
    # Beside a baseline, "worse in a segment" must mean worse than that.
    for column, segments in audit.segments.items() if audit.versus is None else ():
        caption = f"{segments.finding()} The limits hold for all segments at once."
        drawings[f"Segments by {column}"] = _forest(segments, caption)
    if (importance := audit.importance) is not None:
        about = "Each line is the gain over the model refitted without that column."
        drawings["Columns"] = _forest(importance, f"{importance.finding()} {about}")
    return drawings


def _images(audit: Audit, model: ModelAudit, details: Details) -> list[Image]:
    drawings = {}
    if audit.task == "regression":
        drawings["Residuals"] = _residuals(audit, details)
    elif details.held_out.keys() - {"predict"}:
        drawings["ROC curve"] = _ranking_curve(audit, details, precision=False)
        if "average_precision" in model.scores:
            drawings["Precision and recall"] = _ranking_curve(audit, details, precision=True)
    if "predict_proba" in details.held_out:
        drawings["Calibration"] = _drawn(
            partial(model.predictions.plot_calibration, pos_label=audit.positive_class),
            "Held-out rows in up to ten bins of predicted probability. On the diagonal, the "
            "probabilities can be taken at face value.",
        )
    if (curve := details.curve) is not None:
        about = "The folds of the estimate are refitted as their training rows are halved."
        drawings["Learning curve"] = _drawn(curve.plot, f"{curve.finding()} {about}")
    if len(details.k_sweep):
        drawings["k-sweep"] = _k_sweep(audit, model, details.k_sweep)
    return [_image(title, drawing) for title, drawing in drawings.items()]


def _image(title: str, drawing: Drawing) -> Image:
    return Image(title, data_uri(render(drawing.figure, "png")), drawing.caption)


def _influence(audit: Audit, influence: pd.DataFrame) -> pd.DataFrame:
    """The influential rows as the page shows them."""
    if influence.empty:
        return influence
    values = pd.DataFrame(influence["values"].tolist())
    blank = [name for name, why in audit.dropped.items() if why in (Reason.CONSTANT, Reason.EMPTY)]
    values = values.drop(columns=blank, errors="ignore").iloc[:, :_SHOWN_COLUMNS]
    if audit.task == "classification":
        change = influence["change"].map(lambda share: f"{number(100 * share, 2)}%")
    else:
        change = influence["change"].map(number)
    table = pd.concat([influence["row"], change, influence["target"], values], axis=1)
    return table.set_axis(["Row", "Change", audit.target, *values], axis=1).map(_cell)


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    text = f"{value:.10g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")
    return text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 1] + "…"


def _forest(result: Comparison | Segments | Importance, caption: str) -> Drawing:
    gains = getattr(result, "segments", None)
    rows = len(result.table) + (0 if gains is None else len(gains))
    figure, grid = panels(lines=1.5 * min(rows, MOST_ROWS) + 6, span=1.25)
    result.plot(grid[0, 0])
    return Drawing(figure, caption)


def _drawn(plot: Callable[[Any], Any], caption: str) -> Drawing:
    figure, grid = panels(aspect=0.62)
    plot(grid[0, 0])
    return Drawing(figure, caption)


def _k_sweep(audit: Audit, model: ModelAudit, sweep: pd.DataFrame) -> Drawing:
    figure, grid = panels(aspect=0.62)
    axes, colour = grid[0, 0], COLOURS["cv"]
    means = sweep.groupby("k")["estimate"].mean()
    axes.plot(means.index, means, color=colour, label="mean")
    axes.plot(sweep["k"], sweep["estimate"], "o", color=colour, alpha=0.6, label="one shuffle")
    caption = (
        f"The k-fold estimate on {model.probe_rows:,} rows, for {sweep['shuffle'].nunique()} "
        "shuffles at each k. The spread of the dots is the luck of the folds; a fall from left to "
        "right is the cost of training on fewer rows."
    )
    if model.probe_rows == audit.n_rows_used:
        name = f"{100 * audit.level:g}% interval"
        axes.axhspan(model.low, model.high, color=BLACK, alpha=0.08, linewidth=0, label=name)
        caption += f" The band is the {name} for the risk: a change well inside it matters little."
    legend_above(figure)
    log_x(axes, means.index)
    axes.set_xlabel("folds, k")
    axes.set_ylabel(describe(audit.loss), parse_math=False)
    return Drawing(figure, caption)


def _residuals(audit: Audit, details: Details) -> Drawing:
    figure, grid = panels(aspect=0.62)
    PredictionErrorDisplay.from_predictions(
        details.y,
        details.held_out["predict"],
        ax=grid[0, 0],
        subsample=_MOST_POINTS,
        random_state=audit.seed,
        scatter_kwargs={"color": BLUE, "s": 6, "alpha": 0.5, "linewidths": 0},
        line_kwargs=_REFERENCE,
    )
    grid[0, 0].set(xlabel="held-out prediction", ylabel="actual − predicted")
    rows = f"a random {_MOST_POINTS:,} rows" if len(details.y) > _MOST_POINTS else "each row"
    return Drawing(
        figure,
        f"The error on {rows}, by a model that had not seen it. A bend means a pattern that the "
        "model misses; a fan means that the size of its errors depends on the prediction.",
    )


def _ranking_curve(audit: Audit, details: Details, precision: bool) -> Drawing:
    """The ROC or precision-recall curve of the positive class, or else of the commonest few."""
    figure, grid = panels(aspect=0.62)
    axes, weights, shown = grid[0, 0], details.weights, [audit.positive_class]
    if audit.positive_class is None:
        shown = pd.Series(details.y).value_counts().index[: len(_STYLES)].tolist()
    outputs = details.held_out.get("predict_proba", details.held_out.get("decision_function"))
    assert outputs is not None and details.classes is not None
    outputs = np.column_stack([-outputs, outputs]) if outputs.ndim == 1 else outputs
    for label, (letter, colour, dashes) in zip(shown, _STYLES, strict=False):
        truth, scores = details.y == label, outputs[:, details.classes.tolist().index(label)]
        style = {
            "color": colour,
            "ls": dashes,
            "label": f"class {letter}" if shown[1:] else "model",
        }
        if precision:
            precisions, recalls, _ = precision_recall_curve(truth, scores, sample_weight=weights)
            axes.step(recalls, precisions, where="post", **style)
            axes.axhline(np.average(truth, weights=weights), label="chance", **_REFERENCE)
        else:
            axes.plot(*roc_curve(truth, scores, sample_weight=weights)[:2], **style)
    if precision:
        axes.set(xlabel="recall", ylabel="precision", ylim=(0, 1.02))
        meaning = "the share of the rows it flags that are right, against the share that it finds"
    else:
        axes.plot([0, 1], [0, 1], label="chance", **_REFERENCE)
        axes.set(xlabel="false positive rate", ylabel="true positive rate")
        meaning = "the share of the class that it finds, against that of the others that it flags"
    legend_above(figure)
    # Class names are users' text, so they go in the caption and not in the figure.
    key = f"The class is {quote(shown[0])}."
    if len(shown) > 1:
        names = (
            f"{style[0]} is {quote(label)}" for label, style in zip(shown, _STYLES, strict=False)
        )
        key = f"Each of the commonest classes is set against the rest: {', '.join(names)}."
    caption = f"As the model's threshold moves: {meaning}. {key}"
    if not audit.plan.is_test_set:
        caption += " The folds are pooled, so the area can differ a little from the audit's score."
    return Drawing(figure, caption)


def _over_time(audit: Audit, periods: pd.DataFrame) -> Drawing:
    figure, grid = panels(aspect=0.5, span=1.5)
    axes, places = grid[0, 0], np.arange(len(periods))
    measure, overall = audit.selected.label, audit.comparison.table["estimate"].iloc[0]
    axes.vlines(places, periods["low"], periods["high"], color=COLOURS["cv"], linewidth=0.8)
    axes.plot(places, periods["estimate"], "o-", color=COLOURS["cv"], label="one period")
    axes.axhline(overall, label="all periods", **_REFERENCE)
    starts = periods["first"]
    if starts.dtype.kind == "M" and starts.dt.date.is_unique:
        starts = starts.dt.date
    axes.set_xticks(places, starts.map(_cell), rotation=30, ha="right", parse_math=False)
    axes.set_xlabel("start of the period")
    axes.set_ylabel(textwrap.fill(measure, 30), parse_math=False)
    legend_above(figure)
    return Drawing(
        figure,
        f"The {measure} of {quote(audit.best)} in each period, with limits that hold "
        "for all periods at once. A drift means that the last periods say most about the next one.",
    )
