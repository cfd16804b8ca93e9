"""The results as others quote them: passages in the docs, and tables and macros for a paper."""

import re
from pathlib import Path

import pandas as pd

from foldwise.display.latex import escaped
from foldwise.files import write_atomically
from foldwise.replication.statement import PAPERS
from foldwise.simulation.findings import DOUBT, Findings, Headline, markdown_table
from foldwise.uncertainty import Estimate

_QUOTE = re.compile(r"(<!-- result: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def update_docs(fresh: list[str], root: Path) -> None:
    """Commit these files of findings to docs/findings/, and requote the README and the docs."""
    for path in map(Path, fresh):
        write_atomically(root / "docs/findings" / path.name, path.read_bytes())
    findings = Findings.read(*sorted(root.glob("docs/findings/*.json")))
    for page in [root / "README.md", *root.glob("docs/**/*.md")]:
        write_atomically(page, fill(page.read_text("utf-8"), findings).encode())


def check_results(fresh: list[str], root: Path) -> str:
    """Say that the headline results match the committed ones, or raise and name what moved."""
    old = Findings.read(*(root / "docs/findings" / Path(path).name for path in fresh))
    if lines := moved(old, Findings.read(*fresh)):
        raise ValueError("\n  ".join(["These results differ from the committed ones:", *lines]))
    return f"All {len(old.headlines)} headline results match the committed ones."


def fill(page: str, findings: Findings) -> str:
    """Put each passage between its ``<!-- result: KEY -->`` and ``<!-- end -->`` lines."""

    def quote(match: re.Match[str]) -> str:
        if match[2] not in findings.passages:
            raise ValueError(f"the docs quote {match[2]!r}, which is not among the findings")
        return f"{match[1]}{findings.passages[match[2]].strip()}\n\n{match[3]}"

    return _QUOTE.sub(quote, page)


def moved(committed: Findings, fresh: Findings) -> list[str]:
    """A line for each headline that is gone, new or out of tolerance, and each untrue passage."""
    lines = [f"{key}: new" for key in sorted(fresh.headlines.keys() - committed.headlines.keys())]
    for key, old in committed.headlines.items():
        new = fresh.headlines.get(key)
        if new is None:
            lines.append(f"{key}: gone")
        elif not _matches(old, new.value):
            within = "" if isinstance(old.value, str) else f" ± {old.tolerance:.3g}"
            lines.append(f"{key}: {_shown(old.value)}{within} has become {_shown(new.value)}")
    return lines + [
        f"{key}: no longer true" for key, text in fresh.passages.items() if DOUBT in text
    ]


def _matches(old: Headline, value: float | str) -> bool:
    if isinstance(old.value, str) or isinstance(value, str):
        return old.value == value
    return abs(value - old.value) <= old.tolerance + 1e-9 * abs(old.value)


def _shown(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.5g}"


KEY = (
    "Each claim is put as a left side that may not exceed a right side, and the evidence gives the "
    "two in that order, ± one standard error. Only statements whose origin is the paper count for "
    "or against it: the readings and repairs are ours. The symbols are each paper's own, and a "
    "setting names its data and its learner; a coin shows heads with chance p."
)
# As in the claims' β_q and V_DEL, once escaped.
_SUBSCRIPT = re.compile(r"\\_(\d?q|DEL)\b")
DIGITS = ["Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"]


def markdown(verdicts: pd.DataFrame) -> str:
    tables = [
        f"**{PAPERS[str(paper)]}**\n\n{markdown_table(_verdict_columns(rows))}"
        for paper, rows in verdicts.groupby("paper", sort=False)
    ]
    return "\n\n".join([KEY, *tables]) + "\n"


def latex(verdicts: pd.DataFrame) -> str:
    """A table for pdfLaTeX that breaks across pages."""
    column = r">{{\raggedright\arraybackslash}}p{{{}\linewidth}}".format
    lines = [
        r"% Needs \usepackage{booktabs,longtable,array}",
        rf"\noindent {escaped(KEY)}",
        rf"\begin{{longtable}}{{@{{}}{column(0.17)}l{column(0.15)}{column(0.49)}@{{}}}}",
        rf"\toprule {' & '.join(_verdict_columns(verdicts))} \\ \midrule \endhead",
    ]
    for paper, rows in verdicts.groupby("paper", sort=False):
        title = escaped(PAPERS[str(paper)])
        lines.append(rf"\addlinespace \multicolumn{{4}}{{@{{}}l}}{{\textbf{{{title}}}}} \\*")
        for row in _verdict_columns(rows).to_numpy():
            cells = _SUBSCRIPT.sub(r"$_{\1}$", " & ".join(map(escaped, row)))
            lines.append(cells + r" \\ \addlinespace")
    return "\n".join([*lines, r"\bottomrule", r"\end{longtable}", ""])


def macros(findings: list[str]) -> str:
    """A command for each headline of these files. An estimate carries its standard error."""
    lines = []
    for key, headline in Findings.read(*findings).headlines.items():
        words = re.findall(r"[a-zA-Z]+|\d", key)
        name = "".join(DIGITS[int(w)] if w.isdigit() else w.capitalize() for w in words)
        value = headline.value
        text = value if isinstance(value, str) else str(Estimate(value, headline.tolerance / 3))
        lines.append(rf"\providecommand{{\fw{name}}}{{{escaped(text)}}}")
    return "\n".join([*lines, ""])


def _verdict_columns(verdicts: pd.DataFrame) -> pd.DataFrame:
    """A verdict is followed by its cause, if it has one. The evidence opens with the claim."""
    causes = verdicts["cause"].map(lambda cause: "" if pd.isna(cause) else f": {cause}")
    shown = verdicts[["statement", "origin"]].assign(
        verdict=verdicts["verdict"] + causes,
        evidence="Claim: " + verdicts["claim"] + ". " + verdicts["evidence"],
    )
    return shown.rename(columns=str.capitalize)
