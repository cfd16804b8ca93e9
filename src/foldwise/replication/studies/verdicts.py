"""The verdicts on both papers: their claims in plain words, and their errors counted by cause."""

from collections import Counter
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from foldwise.display.theme import BLACK, BLUE, GREY, RED, YELLOW, Drawing, legend_above, panels
from foldwise.display.wording import count
from foldwise.replication.report import title
from foldwise.replication.statement import ABOU_MOUSTAFA, CHENG, PAPERS
from foldwise.replication.verdicts import claims_of
from foldwise.simulation.findings import Findings, Headline, listed, markdown_table
from foldwise.simulation.study import Study, figure, study_findings

Blame = Literal["error", "loose restatement", "inherited error", "slip in a proof"]


STUDY = Study(title="Verdicts")


class Cause(NamedTuple):
    """Only an `error` counts against a paper's authors. docs/verdicts.md has the rule."""

    blame: Blame
    why: str
    known: str
    new: str


NOT_FOUND = "We found no correction."
CAUSES = {
    "held-out noise dropped": Cause(
        "error",
        "The proof forgets that test rows are noisy.",
        "The authors' 2019 paper has that noise, for leave-one-out (Lemma 15).",
        "The counterexample, and the repair for k folds.",
    ),
    "symmetry not assumed": Cause(
        "error",
        "It fails for a learner that depends on the order of its rows.",
        "The authors' 2019 paper averages over the deleted row (Definition 5).",
        "The counterexample.",
    ),
    "the estimate taken for its error": Cause(
        "loose restatement",
        "The source bounds the variance of the estimate's error, and not of the estimate.",
        "Kumar et al. (2013) state it so.",
        "The counterexample.",
    ),
    "a constant in a proof": Cause(
        "slip in a proof",
        "One step has too small a constant, which the lemma's own constant absorbs.",
        NOT_FOUND,
        "The corrected step.",
    ),
    "typical sample taken for every sample": Cause(
        "error",
        "It is true of a typical sample, but not of every sample.",
        NOT_FOUND,
        "The counterexample.",
    ),
    "pointwise stability not enough": Cause(
        "inherited error",
        "Its source, Bousquet and Elisseeff (2002), deletes a row that it should replace.",
        "Elisseeff et al. (2005) corrected it, crediting Poggio et al. (footnote 2).",
        "An explicit counterexample, and a repair that keeps deletion.",
    ),
    "k-NN not uniformly stable": Cause(
        "loose restatement",
        "The known result is about the average change, and not the largest.",
        "Elisseeff et al. (2005) state it so (Example 1).",
        "The counterexample.",
    ),
    "L taken at the minimiser only": Cause(
        "loose restatement",
        "The source needs a bounded gradient everywhere, and not only at the optimum.",
        "Hardt et al. (2016) state it so (Theorem 3.7).",
        "The counterexample.",
    ),
}


def cause_of(name: str) -> Cause:
    """A refutation that nothing here explains is taken for the authors' own error."""
    return CAUSES.get(name, Cause("error", "Our checks contradict it.", NOT_FOUND, "The check."))


class Claim(NamedTuple):
    """`statements` is a pattern for the labels of the statements that make the claim."""

    paper: str
    words: str
    statements: str
    figure: str


FIRST = [
    (
        "Stability alone bounds the error of k-fold cross-validation (Theorem 4).",
        "Lemma [23]|Equation 10|Corollary 2|Theorem 4",
        "counterexamples",
    ),
    (
        "Any stable learner's risk stays near its mean (Lemma 5).",
        "Lemma [45]|Corollary 3",
        "three_terms",
    ),
    ("Stability bounds the bias of cross-validation (Lemma 6).", "Lemma 6", "three_terms"),
    (
        "With enough stability, the error vanishes as the sample grows (§5).",
        "Section 5 consistency.*|Section 6 rate for the mean",
        "verdicts",
    ),
    (
        "A nearly unstable learner needs more folds (§6).",
        "Section 6 larger k if unstable",
        "ridge_map",
    ),
    (
        "Training error is a poor estimate near instability (§6).",
        "Section 6 training error poor",
        "verdicts",
    ),
    (
        "For a very stable learner, training error may do (§6).",
        "Section 6 training error good",
        "verdicts",
    ),
    (
        "Leave-one-out error can vary more than training error (§2.2).",
        "Section 2.2 .*",
        "small_sample_errors",
    ),
]
SECOND = [
    (
        "Training and leave-one-out error meet for an SVM, but not for a tree (§4).",
        "Section 4 (SVM, gap vanishes|tree, gap stays)",
        "risk_curves",
    ),
    (
        "Both are poor on very few rows, and they differ from 25 to 175 rows (§4).",
        "Section 4 SVM, (poor on few rows|gap at .*)",
        "small_samples",
    ),
    (
        "A simple class of models, or stability, bounds the error (Theorems 2–6, 9b and 10).",
        "Theorem ([2-6]|9b|10[ab])",
        "cheng_bounds",
    ),
    ("For a uniformly stable learner, Theorem 10 is tight.", "Theorem 10 is tight", "cheng_bounds"),
    (
        "Stable predictions imply a stable risk on every sample (Theorem 7).",
        "Theorem 7|Section 3.2 0-1 loss",
        "cheng_counterexamples",
    ),
    (
        "Stability at the deleted row bounds overfitting (Theorem 9a).",
        "Theorem 9a",
        "cheng_counterexamples",
    ),
    ("Nearest neighbours are uniformly stable (§5).", "Section 5 k-NN", "cheng_counterexamples"),
    (
        "SVMs are uniformly stable (§5).",
        "Section 5 SVM (classification|regression)",
        "verdicts",
    ),
    ("Stochastic gradient descent is stable (Theorem 11).", "Theorem 11", "cheng_counterexamples"),
    ("Decision trees are unstable (§5).", "Section 5 trees", "bagging"),
]
CLAIMS = [
    *(Claim(ABOU_MOUSTAFA, *claim) for claim in FIRST),
    *(Claim(CHENG, *claim) for claim in SECOND),
]


RANGE = (1e-3, 1e2)
# By the outcome of a setting.
STYLES = {"violated": RED, "unclear": YELLOW, "met": BLUE, "vacuous": GREY}


def outcomes_by_statement(verdicts: pd.DataFrame, checks: pd.DataFrame) -> pd.DataFrame:
    """A row per statement. Each outcome has a count of settings, and their distinct ratios."""
    marks = checks.dropna(subset="ratio")
    marks = marks.assign(ratio=marks["ratio"].clip(*RANGE).map("{:.3g}".format))
    ratios = marks.groupby(["paper", "statement", "outcome"])["ratio"].unique().map(" ".join)
    ratios = ratios.unstack("outcome").reindex(columns=list(STYLES)).add_suffix("_ratios")
    table = verdicts[["paper", "statement", "verdict", "tightness", "settings", "violations"]]
    table = table.join(verdicts[["origin", "cause", "non_vacuous", "shrink_factor", "kind"]])
    counts = checks.groupby(["paper", "statement", "outcome"]).size().unstack("outcome")
    counts = counts.reindex(columns=list(STYLES)).fillna(0).astype(int)
    return table.join(ratios, on=["paper", "statement"]).join(counts, on=["paper", "statement"])


@figure(outcomes_by_statement, verdicts="verdicts", checks="checks")
def verdicts(table: pd.DataFrame) -> Drawing:
    papers = [(paper, claims_of(table, paper)) for paper in table["paper"].unique()]
    counts = [len(rows) for _, rows in papers]
    figure, axes = panels(1, len(papers), lines=max(counts), narrowest=25)
    cells = axes[0, 0].get_gridspec()
    is_stacked = cells.nrows > 1
    if is_stacked:
        cells.set_height_ratios(counts)
    for panel, (paper, rows) in zip(axes.flat, papers, strict=True):
        _paper(panel, rows, len(rows) if is_stacked else max(counts))
        panel.set_title(PAPERS[str(paper)])
    figure.supxlabel("share of the statement's settings")
    legend_above(figure)
    holding = sum((rows["verdict"] == "holds").sum() for _, rows in papers)
    caption = (
        f"Of the two papers' {sum(counts)} statements, {holding} hold. A bar gives the outcomes of "
        "the settings in which we checked one. One violated setting refutes a statement. A star "
        "marks a refutation that is no error of the authors' own results: a loose restatement, an "
        "inherited error or a harmless slip in a proof. A vacuous bound is true but says nothing. "
        "The figure's table adds our readings and repairs, and how close each bound comes."
    )
    return Drawing(figure, caption)


def _paper(panel: Axes, verdicts: pd.DataFrame, height: int) -> None:
    places, start = np.arange(len(verdicts)), np.zeros(len(verdicts))
    for outcome, colour in STYLES.items():
        shares = (verdicts[outcome] / verdicts["settings"]).to_numpy()
        panel.barh(places, shares, 0.7, start, color=colour, linewidth=0, label=outcome)
        start = start + shares
    panel.set(xlim=(0, 1), ylim=(height - 0.4, -0.6))
    panel.set_xticks([0, 1], ["0", "100%"])
    panel.set_yticks(places, verdicts["statement"].str.replace("Section ", "§"), fontsize="small")
    is_lesser = verdicts["cause"].map(lambda name: cause_of(name).blame != "error")
    words = panel.secondary_yaxis("right")
    words.set_yticks(places, verdicts["verdict"] + np.where(is_lesser, "*", ""), fontsize="small")
    words.tick_params(length=0)
    words.spines["right"].set_visible(False)
    for text in words.get_yticklabels():
        text.set_color(RED if text.get_text().startswith("refuted") else BLACK)


AUTHORS = {ABOU_MOUSTAFA: "Abou-Moustafa and Szepesvári", CHENG: "Cheng"}


@study_findings(verdicts="verdicts")
def findings(verdicts: pd.DataFrame) -> Findings:
    own = {paper: claims_of(verdicts, paper) for paper in PAPERS}
    passages = {
        "verdicts_summary": _summary(own),
        "verdicts_claims": _claims(verdicts),
        "verdicts_causes": _causes(own),
        "verdicts_ours": _ours(verdicts),
    }
    headlines = {}
    for paper, rows in own.items():
        name = paper.rpartition("-")[0].replace("-", "_")
        headlines[f"{name}_statements"] = Headline(len(rows))
        headlines[f"{name}_holding"] = Headline((rows["verdict"] == "holds").sum())
        headlines[f"{name}_errors"] = Headline(_errors(rows))
    return Findings(passages, headlines)


def _errors(rows: pd.DataFrame) -> int:
    return sum(cause_of(name).blame == "error" for name in rows["cause"].dropna().unique())


def _summary(own: dict[str, pd.DataFrame]) -> str:
    every = pd.concat(own.values())
    holding, refuted = ((every["verdict"] == name).sum() for name in ("holds", "refuted"))
    errors = [_errors(rows) for rows in own.values()]
    blames = Counter(cause_of(name).blame for name in every["cause"].dropna().unique())
    lesser = blames.total() - blames["error"]
    rest = f", and to {count(lesser, 'fault')} of wording, of a proof or of a source cited"
    return (
        f"{'Most' if holding > len(every) / 2 else 'Only some'} of what the two papers say "
        f"survives our checks: {holding} of {len(every)} statements. The {refuted} that we refute "
        f"trace back to {count(errors[0], 'error')} of the authors' own in the first paper and "
        f"{errors[1]} in the second" + (f"{rest}." if lesser else ".")
    )


def _claims(verdicts: pd.DataFrame) -> str:
    return "\n\n".join(
        markdown_table(
            {f"{AUTHORS[paper]}: the claim": claim.words, "What we found": _found(claim, verdicts)}
            for claim in CLAIMS
            if claim.paper == paper
        )
        for paper in PAPERS
    )


def _found(claim: Claim, verdicts: pd.DataFrame) -> str:
    of_paper = verdicts[verdicts["paper"] == claim.paper]
    labels = of_paper["statement"]
    rows = of_paper[labels.str.fullmatch(claim.statements)]
    repairs = of_paper[
        labels.str.match(rf"({claim.statements})\b") & (of_paper["origin"] == "repair")
    ]
    if "refuted" in set(rows["verdict"]):
        causes = [cause_of(name) for name in rows["cause"].dropna().unique()]
        is_own = any(cause.blame == "error" for cause in causes)
        found = f"**Refuted{'' if is_own else ' as worded'}.** "
        found += " ".join(cause.why for cause in causes)
        if len(repairs):
            holds = (repairs["verdict"] == "holds").all()
            found += f" The corrected form {'holds' if holds else 'is not established'}."
    elif set(rows["verdict"]) == {"holds"}:
        found = "**Holds.**"
    else:
        found = "**Undecided.** Our checks neither show it in every setting nor refute it."
    return f"{found} See [{title(claim.figure)}](../figures/{claim.figure}.png)."


def _causes(own: dict[str, pd.DataFrame]) -> str:
    return "\n".join(
        f"- **{listed(labels)}** ({PAPERS[paper]}): {cause.blame}. {cause.why} {cause.known} "
        f"New here: {cause.new[0].lower()}{cause.new[1:]}"
        for paper, rows in own.items()
        for name, labels in rows.groupby("cause", sort=False)["statement"]
        for cause in [cause_of(str(name))]
    )


def _ours(verdicts: pd.DataFrame) -> str:
    readings, repairs = (verdicts[verdicts["origin"] == name] for name in ("reading", "repair"))
    return (
        f"Outside these counts stand our {len(readings)} readings of the papers "
        f"({_tally(readings)}) and our {len(repairs)} repairs ({_tally(repairs)})."
    )


def _tally(verdicts: pd.DataFrame) -> str:
    counts = verdicts["verdict"].value_counts()
    return ", ".join(f"{n} {'hold' if v == 'holds' and n > 1 else v}" for v, n in counts.items())
