"""Do `compare`, the questions after the score, `choose_k` and `stability` keep their promises?"""

import numpy as np
import pandas as pd

from foldwise.display.theme import Drawing
from foldwise.replication.studies.k_sweep import summary as sweeps
from foldwise.simulation.findings import (
    Findings,
    Headline,
    change,
    label,
    markdown_table,
    percent,
    setting_name,
    span,
)
from foldwise.simulation.study import Study, derived_table, figure, study_findings
from foldwise.simulation.tables import estimate_in
from foldwise.uncertainty import Z_95
from foldwise.validation.plot import MeasurePanel, by_setting
from foldwise.validation.summary import OURS, pooled, rows_of, summarise

STUDY = Study(
    title="The questions after the score",
    stage="validation",
    experiments={
        "comparison": "foldwise.validation.harness",
        "questions": "foldwise.validation.harness",
        "k_reserved": "foldwise.replication.studies.k_sweep.run",
        "stability_reserved": "foldwise.validation.calibration",
    },
)

LEVEL = 0.9
SCORERS = {OURS: "compare", "own": "winner's own"}
TESTS = {OURS: "compare", "holm": "corrected t with Holm"}
ANSWERS = {
    "gains": "All gains over a baseline",
    "segments": "All segments",
    "useful_column": "A useful column's gain",
    "rows_times_2": "The gain from twice the rows",
    "rows_times_4": "The gain from four times the rows",
}

derived_table("k_reserved_summary", sweep="k_reserved")(sweeps.summarise)


@derived_table("comparison_gaps", samples="comparison")
def gaps(samples: pd.DataFrame) -> pd.DataFrame:
    """One row per setting and test. `lead` is the share of gaps that `compare` finds, less its."""
    rows = samples[samples["target"] == "gaps"]
    ours = rows.groupby(["setting", "n", "repetition"])["gaps_found"].transform("first")
    table = summarise(rows.assign(lead=ours - rows["gaps_found"]))
    # A test that gives no limits has no coverage.
    table.loc[table["width"].isna(), ["coverage", "coverage_stderr"]] = np.nan
    return table


@derived_table("comparison_winners", samples="comparison")
def winners(samples: pd.DataFrame) -> pd.DataFrame:
    """One row per setting and way to score the winner.

    `bias` is in standard deviations of the method's own error, and negative if it flatters the
    winner. `rmse` and `width` are relative to those of `compare`.
    """
    table = summarise(samples[samples["target"] == "winner"])
    return table.assign(
        width=table["width_over_ours"], width_stderr=table["width_over_ours_stderr"]
    )


@study_findings(
    gaps="comparison_gaps",
    winners="comparison_winners",
    questions="questions_summary",
    sweep="k_reserved_summary",
    stability="stability_reserved",
)
def findings(
    gaps: pd.DataFrame,
    winners: pd.DataFrame,
    questions: pd.DataFrame,
    sweep: pd.DataFrame,
    stability: pd.DataFrame,
) -> Findings:
    gate, questions = (questions[(questions["target"] == "gate") == own] for own in (True, False))
    ours, plans = questions[questions["method"] != "corrected_t"], sweeps.by_plan(sweep)
    least = stability.iloc[stability["interval_coverage"].argmin()]
    passages = {
        "comparison_gaps": _gaps(gaps),
        "comparison_winners": _winners(winners),
        "questions_coverage": _coverage(ours),
        "questions_columns": _columns(questions[questions["target"].str.endswith("_column")]),
        "questions_gate": _gate(gate),
        "questions_slope": _slope(ours[ours["scoring"] == "calibration_slope"]),
        "reserved_choice_summary": _choice(plans),
        "reserved_stability_summary": _stability(stability, least),
    }
    headlines = {
        "comparison_coverage": pooled(rows_of(winners, OURS, LEVEL)),
        # The two targets of a setting share their samples, and `pooled` needs independent rows.
        "questions_coverage": pooled(ours.drop_duplicates("setting")),
        "reserved_median_chosen": sweeps.median(plans[sweeps.CHOSEN], "over_ten"),
        "reserved_least_coverage": estimate_in(least, "interval_coverage"),
    }
    return Findings(passages, {name: Headline.of(value) for name, value in headlines.items()})


def _gaps(gaps: pd.DataFrame) -> str:
    ours, holm = (gaps[gaps["method"] == method].set_index("setting") for method in (OURS, "holm"))
    both = holm[_holds_level(holm) & _holds_level(ours)]
    margin = Z_95 * both["lead_stderr"]
    ahead, behind = (both["lead"] > margin).sum(), (both["lead"] < -margin).sum()
    return (
        f"At a nominal {LEVEL:.0%}, the truly best candidate was in `.tied` in at least "
        f"{ours['keeps_best'].min():.0%} of the samples of each of {len(ours)} settings. `compare` "
        f"reported a false gap in at most {ours['false_gap'].max():.0%}, and a corrected t-test "
        f"with Holm's correction in up to {holm['false_gap'].max():.0%}. In the {len(both)} "
        f"settings where both keep their promise, `compare` found clearly more of the real gaps "
        f"in {ahead}, and fewer in {behind}. All gaps' limits held at once in "
        f"{span(ours['coverage'], '.0%')} of samples. These figures have standard errors of up to "
        f"{gaps['false_gap_stderr'].max():.0%}."
    )


def _holds_level(rows: pd.DataFrame) -> pd.Series:
    return rows["false_gap"] - Z_95 * rows["false_gap_stderr"] <= 1 - LEVEL


def _winners(winners: pd.DataFrame) -> str:
    ours, own = (rows_of(winners, method, LEVEL) for method in SCORERS)
    return (
        f"At a nominal {LEVEL:.0%}, the limits of `.selected` held the winner's true score in "
        f"{span(ours['coverage'], '.0%')} of a setting's samples, and the winner's own interval "
        f"in {span(own['coverage'], '.0%')}. Each figure has a standard error of up to "
        f"{winners['coverage_stderr'].max():.0%}. The winner's own estimate flattered it by up to "
        f"{-own['bias'].min():.1f} standard errors, and `.selected` by up to "
        f"{-ours['bias'].min():.1f}."
    )


def _coverage(ours: pd.DataFrame) -> str:
    ours = ours[ours["target"] != "worthless_column"]
    of_scores = "The " + ours["scoring"].map(label, na_action="ignore").astype(object)
    answers = ours["target"].map(ANSWERS).mask(ours["target"] == "risk", of_scores)
    heading = f"Limits at {ours['level'].iloc[0]:.0%} for"
    table = markdown_table(
        {heading: answer, "Held": span(part["coverage"], ".0%")}
        for answer, part in ours.groupby(answers, sort=False)
    )
    worst = ours.loc[ours["coverage"].idxmin()]
    least = f"{percent(estimate_in(worst, 'coverage'))}, for {setting_name(worst)}"
    return f"{table}\n\nThe lowest is {least}."


def _columns(table: pd.DataFrame) -> str:
    if table.empty:
        return "No setting asked about a column."
    parts = dict(list(table.groupby(["method", "target"])))
    false, found, rival_false, rival_found = (
        parts[method, target]
        for method in ("importance", "corrected_t")
        for target in ("worthless_column", "useful_column")
    )
    ours, rival = (each.set_index("setting")["called_useful"] for each in (found, rival_found))
    worst = found.set_index("setting").loc[(ours - rival).idxmin()]
    return (
        f"A worthless column was called useful in {percent(pooled(false, 'called_useful'))} of "
        f"samples, and by a corrected t-test in {percent(pooled(rival_false, 'called_useful'))}. "
        "A useful one was found in "
        f"{percent(pooled(found, 'called_useful'))} of samples, and by that test in "
        f"{percent(pooled(rival_found, 'called_useful'))}. It compared worst for "
        f"{label(worst['learner'])}: {ours[worst.name]:.0%} against {rival[worst.name]:.0%}."
    )


def _gate(table: pd.DataFrame) -> str:
    if table.empty:
        return "No setting asked the gate."
    alarm, passed = (
        percent(estimate_in(table.loc[table[name].idxmax()], name))
        for name in ("false_alarm", "false_pass")
    )
    return (
        f"At a level of {table['level'].iloc[0]:.0%}, a candidate that was no worse in any segment "
        f"was called worse in one in {alarm} of samples. One that was worse by the whole margin "
        f"passed in {passed}. Each figure is the highest of {len(table)} simulated settings."
    )


def _slope(table: pd.DataFrame) -> str:
    if table.empty:
        return "No setting asked for the calibration slope."
    worst = table.loc[table["bias"].abs().idxmax()]
    return (
        f"The calibration slope's bias was at most {abs(worst['bias']):.1f} ± "
        f"{worst['bias_stderr']:.1f} of its standard error."
    )


def _choice(plans: dict[str, pd.DataFrame]) -> str:
    chosen, rival = plans[sweeps.CHOSEN], sweeps.plan_name(10, 5)
    text = (
        f"On {len(chosen)} reserved settings, the advised plan's error was typically "
        f"{change(sweeps.median(chosen, 'over_ten'))} when set against one run of ten folds."
    )
    if rival in plans:
        text += (
            " When set against five repeats of ten folds, it was "
            f"{change(sweeps.median(chosen, 'over_rival'))}. Beside the best plan in hindsight, "
            f"its worst case was {change(sweeps.worst(chosen, 'over_best'))}, and that of the five "
            f"repeats {change(sweeps.worst(plans[rival], 'over_best'))}."
        )
    return text


def _stability(table: pd.DataFrame, worst: pd.Series) -> str:
    text = (
        f"The {worst['level']:.0%} interval of `fw.stability` covered the true β in "
        f"{span(table['interval_coverage'], '.0%')} of samples, over {len(table)} settings."
    )
    if table["unchanged"].any():
        text += (
            f" Of the {table['unchanged'].sum():.0f} samples in which no loss changed, it covered "
            f"in {table['unchanged_covered'].sum():.0f}."
        )
    return text


@figure(winners="comparison_winners")
def winners_score(table: pd.DataFrame) -> Drawing:
    shown = [
        MeasurePanel("coverage", "coverage", LEVEL, is_share=True),
        MeasurePanel("bias", "bias / standard error", 0),
    ]
    lowest = table.groupby("method")["coverage"].min()
    caption = (
        "How often each interval covers the winner's true risk, and the estimate's bias, which "
        f"flatters the winner if negative. At a nominal {LEVEL:.0%}, compare covers "
        f"{lowest[OURS]:.0%} in its worst setting, and the winner's own interval "
        f"{lowest['own']:.0%}."
    )
    return _by_comparison(table, SCORERS, shown, caption)


@figure(gaps="comparison_gaps")
def gaps_found(table: pd.DataFrame) -> Drawing:
    shown = [
        MeasurePanel("false_gap", "samples with a false gap", 1 - LEVEL, is_share=True),
        MeasurePanel("gaps_found", "rivals rightly ruled out", is_share=True),
    ]
    most = table.groupby("method")["false_gap"].max()
    caption = (
        "How often a test rules out a candidate that is no worse than the winner, and one that "
        f"is worse. At a nominal {LEVEL:.0%}, compare reports such a false gap in at most "
        f"{most[OURS]:.0%} of samples, and corrected t with Holm in up to {most['holm']:.0%}."
    )
    return _by_comparison(table, TESTS, shown, caption)


def _by_comparison(
    table: pd.DataFrame, methods: dict[str, str], shown: list[MeasurePanel], caption: str
) -> Drawing:
    stars = np.where(table["reserved"], " *", "")
    titles = table["title"].astype(object).fillna(table["setting"].map(label))
    names = titles + ", " + table["candidates"].astype(str) + stars
    reading = (
        "Each line is a setting, with its number of candidates; a star marks the reserved ones. "
        f"Bars are 95% Monte Carlo intervals, from {span(table['repetitions'], ',')} samples."
    )
    return Drawing(by_setting(table, names, methods, shown), f"{caption} {reading}")
