"""The verdicts on both papers: each result once, in plain words, and the remarks apart."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from foldwise.display.theme import BLUE, GREY, RED, YELLOW, Drawing, legend_above, panels
from foldwise.display.wording import capitalised, listed
from foldwise.replication import quotes
from foldwise.replication.claims import (
    BY_DEFINITION,
    CLAIMS,
    NUMBERED,
    QUOTED,
    cause_of,
    statements_of,
    verdict_on,
)
from foldwise.replication.statement import ABOU_MOUSTAFA, CHENG, PAPERS
from foldwise.simulation.findings import Findings, Headline, markdown_table, written
from foldwise.simulation.study import Study, figure, study_findings

STUDY = Study(title="Verdicts")

# By the outcome of a setting: the verdict that it speaks for, and its colour.
STYLES = {
    "violated": ("refuted", RED),
    "unclear": ("undecided", YELLOW),
    "met": ("holds", BLUE),
    "vacuous": ("holds but says nothing", GREY),
}


def by_claim(verdicts: pd.DataFrame) -> pd.DataFrame:
    """A row for each result of the papers, from a table with a row for each statement."""
    rows = []
    for (paper, group), claims in CLAIMS.items():
        of_paper = verdicts[verdicts["paper"] == paper]
        for claim in claims:
            own, repairs = (statements_of(claim, of_paper, each) for each in ("paper", "repair"))
            rows.append(
                {"paper": paper, "group": group, **claim._asdict(), "verdict": verdict_on(own)}
                | {"causes": list(own["cause"].dropna().unique())}
                | {"is_repaired": len(repairs) > 0 and (repairs["verdict"] == "holds").all()}
                | own.filter(["settings", "non_vacuous", *STYLES]).sum().to_dict()
            )
    return pd.DataFrame(rows)


def outcomes_by_statement(verdicts: pd.DataFrame, checks: pd.DataFrame) -> pd.DataFrame:
    """The verdicts without their words, and the number of settings that had each outcome."""
    table = verdicts.drop(columns=["evidence", "claim", "assumptions"])
    counts = checks.groupby(["paper", "statement", "outcome"]).size().unstack("outcome")
    counts = counts.reindex(columns=list(STYLES)).fillna(0).astype(int)
    return table.join(counts, on=["paper", "statement"])


@figure(
    outcomes_by_statement,
    verdicts="verdicts",
    checks="checks",
    title="Every result and its verdict",
    group="theorems",
    section="Both papers",
    point="Which results of the two papers survive our checks, and how often do they say anything?",
)
def verdicts(table: pd.DataFrame) -> Drawing:
    claims = by_claim(table)
    papers = list(claims[claims["verdict"] != BY_DEFINITION].groupby("paper", sort=False))
    lines = [len(rows) + rows["group"].nunique() for _, rows in papers]
    figure, axes = panels(len(papers), 1, lines=sum(lines) / len(papers), sharex=True)
    axes[0, 0].get_gridspec().set_height_ratios(lines)
    for panel, (paper, rows) in zip(axes.flat, papers, strict=True):
        _bars(panel, rows)
        panel.set_title(PAPERS[str(paper)], loc="right")
    axes[-1, 0].set_xlabel("share of settings")
    legend_above(figure)
    first, second = (claims[claims["paper"] == paper] for paper in PAPERS)
    caption = (
        "The outcomes of the settings in which we checked each result of the two papers. We refute "
        f"{_refuted(first, NUMBERED)} numbered results that are the first paper's own, and "
        f"{_refuted(second, QUOTED)} results that Cheng quotes, as he words them. One violation "
        "refutes a result, whose name is then in colour. A bound says nothing where it exceeds the "
        "largest possible error. Remarks, and theorems that are true by definition, are left out."
    )
    return Drawing(figure, caption)


def _bars(panel: Axes, claims: pd.DataFrame) -> None:
    """Each group of claims stands under a line with its name."""
    groups = pd.factorize(claims["group"])[0]
    places, start = np.arange(len(claims)) + groups + 1, np.zeros(len(claims))
    for outcome, (name, colour) in STYLES.items():
        if claims[outcome].any():
            shares = (claims[outcome] / claims["settings"]).to_numpy()
            panel.barh(places, shares, 0.7, start, color=colour, linewidth=0, label=name)
            start = start + shares
    headings = pd.Series(places - 1, claims["group"]).groupby(level=0, sort=False).min()
    names = [*(claims["name"] + ": " + claims["topic"]), *headings.index]
    panel.set_yticks([*places, *headings], names, fontsize="small")
    texts = panel.get_yticklabels()
    for text, verdict in zip(texts, claims["verdict"], strict=False):
        if verdict == "refuted":
            text.set_color(RED)
    for text in texts[len(claims) :]:
        text.set_fontweight("bold")
    panel.tick_params(axis="y", length=0)
    panel.set_xticks([0, 0.5, 1], ["0", "50%", "100%"])
    panel.set(xlim=(0, 1), ylim=(places[-1] + 0.6, -0.6))


@study_findings(verdicts="verdicts")
def findings(verdicts: pd.DataFrame) -> Findings:
    claims = by_claim(verdicts)
    remarks = verdicts[(verdicts["kind"] == "remark") & (verdicts["origin"] == "paper")]
    first, second = (claims[claims["paper"] == paper] for paper in PAPERS)
    passages = {
        "verdicts_summary": f"{_on_the_first(first)} {_on_the_second(second)}",
        "verdicts_counts": _counts(claims),
        "verdicts_claims": "\n\n".join(map(_claims, (first, second))),
        "verdicts_remarks": _remarks(remarks),
        "verdicts_causes": _causes(verdicts),
        "verdicts_evidence": quotes.markdown(verdicts),
    }
    headlines = {
        "theorems_refuted": Headline(_names(first)),
        "cheng_refuted": Headline(_names(second)),
    }
    for name, rows in (("abou_moustafa", first), ("cheng", second)):
        counted = {
            "statements": len(rows),
            "holding": (rows["verdict"] == "holds").sum(),
            "errors": _errors(rows),
        }
        for key, group in (("own", NUMBERED), ("quoted", QUOTED)):
            own = rows.loc[rows["group"] == group, "verdict"]
            counted |= {key: len(own), f"{key}_refuted": (own == "refuted").sum()}
        headlines |= {f"{name}_{key}": Headline(value) for key, value in counted.items()}
    return Findings(passages, headlines)


def _names(claims: pd.DataFrame) -> str:
    """Those of the refuted results. A section's number alone would not tell which is meant."""
    rows = claims[claims["verdict"] == "refuted"]
    is_section = rows["name"].str.startswith("§")
    return "; ".join(rows["name"].mask(is_section, rows["name"] + " (" + rows["topic"] + ")"))


def _errors(claims: pd.DataFrame) -> int:
    return sum(cause_of(name).blame == "error" for name in set(claims["causes"].sum()))


def _refuted(claims: pd.DataFrame, group: str) -> str:
    own = claims.loc[claims["group"] == group, "verdict"]
    return f"{(own == 'refuted').sum()} of the {len(own)}"


def _on_the_first(claims: pd.DataFrame) -> str:
    own = claims[claims["group"] == NUMBERED].set_index("name")
    return written(
        f"Two mistakes undo {_refuted(claims, NUMBERED)} numbered results that Abou-Moustafa and "
        "Szepesvári claim as their own, including their main theorem.",
        holds=_errors(own) == 2 and own["verdict"]["Theorem 4"] == "refuted",
    )


def _on_the_second(claims: pd.DataFrame) -> str:
    own, quoted = (claims[claims["group"] == group] for group in (NUMBERED, QUOTED))
    is_idle = (quoted["verdict"] == "holds") & (quoted["non_vacuous"] < quoted["settings"] / 2)
    return written(
        "Cheng surveys bounds which say that a stable or simple model's estimated error is near "
        f"its risk. As he words them, {_refuted(claims, QUOTED)} results that he quotes are false, "
        f"and {is_idle.sum()} more are too loose to say anything in most of our settings. Of his "
        "own three theorems, one is false and two follow from the definitions.",
        holds=sorted(own["verdict"]) == ["refuted", BY_DEFINITION, BY_DEFINITION],
    )


def _counts(claims: pd.DataFrame) -> str:
    order = ["holds", "vacuous", BY_DEFINITION, "undecided", "refuted"]
    found = sorted(set(claims["verdict"]), key=order.index)
    return markdown_table(
        {"Paper": PAPERS[paper], "Kind": group, "In all": len(rows)}
        | {capitalised(verdict): (rows["verdict"] == verdict).sum() for verdict in found}
        for (paper, group), rows in claims.groupby(["paper", "group"], sort=False)
    )


def _claims(claims: pd.DataFrame) -> str:
    return "\n\n".join(
        f"**{PAPERS[paper]}: {group.lower()}**\n\n"
        + markdown_table(
            {"Result": claim["name"], "The claim": claim["words"], "What we found": _found(claim)}
            for _, claim in rows.iterrows()
        )
        for (paper, group), rows in claims.groupby(["paper", "group"], sort=False)
    )


def _found(claim: pd.Series) -> str:
    sentences = [f"**{capitalised(claim['verdict'])}.**"]
    if claim["verdict"] == "refuted":
        causes = list(map(cause_of, claim["causes"]))
        if all(cause.blame != "error" for cause in causes):
            sentences = ["**Refuted as worded.**"]
        sentences += [cause.why for cause in causes]
        if claim["is_repaired"]:
            sentences.append("Our corrected form holds.")
    elif claim["verdict"] == "holds" and (idle := claim["settings"] - claim["non_vacuous"]):
        sentences.append(f"It says nothing in {idle:.0f} of {claim['settings']:.0f} settings.")
    return " ".join(sentences)


def _remarks(remarks: pd.DataFrame) -> str:
    authors = {ABOU_MOUSTAFA: "Abou-Moustafa and Szepesvári", CHENG: "Cheng"}
    return markdown_table(
        {
            "Where": f"{authors[row['paper']]}, §{row['section']}",
            "The remark": row["statement"].split(": ", 1)[-1],
            "Our contrast": row["claim"].replace(" < ", " *is below* "),
            "What we found": f"**{capitalised(row['verdict'])}.** "
            + row["evidence"].partition(" Least favourable")[0],
        }
        for _, row in remarks.iterrows()
    )


def _causes(verdicts: pd.DataFrame) -> str:
    own = verdicts[verdicts["origin"] == "paper"]
    own = own.assign(name=own["statement"].str.replace(r", (.*)", r" (\1)", regex=True))
    return "\n".join(
        f"- **{listed(names)}** in {PAPERS[paper]}: {cause.blame}. {cause.why} {cause.known}"
        for (paper, name), names in own.groupby(["paper", "cause"], sort=False)["name"]
        for cause in [cause_of(name)]
    )
