"""Theorem 4 and its repair beside the bounds that came after it: which is tightest where."""

import pandas as pd

from foldwise.display.theme import Drawing
from foldwise.replication.slack import EXPLAINED, slack_plot
from foldwise.simulation.findings import Findings, Headline, about, written
from foldwise.simulation.study import figure, study_findings

NAMES = {
    "theorem_4": "Theorem 4 (2017)",
    "repaired": "our repair",
    "kumar": "Kumar et al. (2013)",
    "aghbalou": "Aghbalou et al. (2023)",
    "abou_moustafa_2019": "Abou-Moustafa and\nSzepesvári (2019)",
    "bousquet": "Bousquet et al. (2020)",
}
PUBLISHED = ["kumar", "aghbalou", "abou_moustafa_2019", "bousquet"]
PROVED = ["repaired", *PUBLISHED]


def at_largest_delta(bounds: pd.DataFrame) -> pd.DataFrame:
    return bounds[bounds["delta"] == bounds["delta"].max()]


def by_method(bounds: pd.DataFrame) -> pd.DataFrame:
    """A row for each learner and size, and a column for each bound and the true quantile."""
    return bounds.pivot_table("distance", ["penalty", "n", "k"], "method")


@figure(
    at_largest_delta,
    bounds="later_bounds",
    title="Theorem 4 beside other bounds",
    group="theorems",
    section="Abou-Moustafa and Szepesvári, §5.2",
    point="Which bound on the error of cross-validation comes nearest to the truth?",
)
def later_bounds(table: pd.DataFrame) -> Drawing:
    wide = by_method(table)
    sides = wide.rename(columns={"true_quantile": "left"})
    marks = sides.melt("left", var_name="statement", value_name="right").dropna()
    plotted = (
        "Six bounds on the distance from cross-validation to the risk, each divided by the "
        f"distance that {1 - table['delta'].max():.0%} of samples stay within."
    )
    details = (
        "The learner predicts a coin by the mean of its flips, plain or shrunken, and the marks "
        "differ in the numbers of rows and folds. Kumar et al. bound a variance, which we turn "
        "into a distance. The bounds of 2019 and 2020 are for leave-one-out only."
    )
    failing = set(marks.loc[marks["right"] < marks["left"], "statement"])
    found = written(
        "Only Theorem 4 fails. Our repair is the tightest of the others, but that of Kumar et al. "
        f"is at most {(wide['kumar'] / wide['repaired']).max() - 1:.0%} larger.",
        holds=failing == {"theorem_4"} and _is_narrowly_best(wide),
    )
    return Drawing(slack_plot(marks, NAMES), f"{plotted} {found} {details} {EXPLAINED}")


def _is_narrowly_best(wide: pd.DataFrame) -> bool:
    is_best_published = wide[PUBLISHED].idxmin(axis=1) == "kumar"
    return is_best_published.all() and (wide["kumar"] / wide["repaired"]).between(1, 1.5).all()


@study_findings(bounds="later_bounds")
def findings(bounds: pd.DataFrame) -> Findings:
    usual, least = by_method(at_largest_delta(bounds)), bounds["delta"].min()
    passages = {
        "later_bounds_summary": _summary(usual, bounds["delta"].max()),
        "later_bounds_best": _far_tail(by_method(bounds[bounds["delta"] == least]), least),
    }
    headlines = {"later_bounds_best": Headline(usual[PROVED].idxmin(axis=1).mode()[0])}
    return Findings(passages, headlines)


def _summary(wide: pd.DataFrame, delta: float) -> str:
    ours, theirs = (wide[method] / wide["true_quantile"] for method in ("repaired", "kumar"))
    return written(
        "Our repair gains little on what was already known. For the mean of coin flips at "
        f"{1 - delta:.0%} confidence it is {about(ours)} times the true distance. A variance bound "
        "of Kumar et al. (2013), with Chebyshev's inequality and a term for the bias, is "
        f"{about(theirs)} times the true distance, and beats every later bound that we tried.",
        holds=_is_narrowly_best(wide),
    )


def _far_tail(wide: pd.DataFrame, delta: float) -> str:
    rival = wide[PUBLISHED].min(axis=1)
    gains = (rival / wide["repaired"])[rival < 1]
    return written(
        f"If a bound may fail only once in {1 / delta:,.0f} samples, Chebyshev's inequality is of "
        f"little use, and the repair gains more. The best published bound is then {about(gains)} "
        f"times as large as ours, in the {len(gains)} of {len(wide)} settings where it says "
        "anything.",
        holds=gains.min() > 1 and (wide[PUBLISHED].idxmin(axis=1) != "kumar").all(),
    )
