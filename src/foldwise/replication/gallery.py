"""The README.md of a folder of figures: what each shows, and how to make it again."""

import re
from pathlib import Path

from foldwise.display.wording import listed
from foldwise.simulation.study import FIGURES, all_studies

GROUPS = {
    "papers": "The papers' own figures, and what we add to them",
    "k_sweeps": "The k-sweeps",
    "stability": "Stability",
    "theorems": "The theorems",
    None: "Other figures",
}
OPENING = """# The figures

Each figure comes with the table that it is drawn from (`NAME.csv`), and with its caption as text
(`NAME.txt`) and for LaTeX (`NAME.caption.tex`). Run the commands in the checkout, after
`python3 run.py`, and with any `--config` or `--configfile` that these figures were drawn with.
The manual's page `docs/figures.md` shows how to redraw them at your document's width and in its
font. The workflow writes this page, so an edit to it would be lost.
"""


def page(tables: dict[str, list[str]], folder: str, formats: list[str]) -> str:
    """`tables` has the result tables behind each figure of the folder."""
    contents, entries = ["| Figure | Its point | In the papers |", "| --- | --- | --- |"], []
    # A figure with no experiment of its own, such as the verdicts, ends its group.
    ordered = sorted(tables, key=lambda name: not all_studies()[FIGURES[name].study].experiments)
    for group, heading in GROUPS.items():
        if names := [name for name in ordered if FIGURES[name].group == group]:
            contents.append(f"| **{heading}** | | |")
            entries.append(f"## {heading}\n")
        for name in names:
            point, section = _text(FIGURES[name].point), _text(FIGURES[name].section)
            contents.append(f"| [`{name}`](#{name}) | {point} | {section} |")
            entries.append(_entry(name, tables[name], folder, formats))
    return "\n".join([OPENING, *contents, "", *entries])


def _entry(name: str, tables: list[str], folder: str, formats: list[str]) -> str:
    figure = FIGURES[name]
    title, sources = _text(figure.title), listed(f"`results/{table}.csv`" for table in tables)
    files = ", ".join(f"[{suffix}]({name}.{suffix})" for suffix in [*formats, "caption.tex"])
    images = [f"![{title}]({name}.{suffix})" for suffix in ("png", "svg") if suffix in formats]
    facts = [
        *([f"- In the papers: {_text(figure.section)}"] if figure.section else []),
        f"- Table: [{name}.csv]({name}.csv), from {sources}",
        f"- Files: {files}",
        f"- Command: `snakemake --cores all {folder}/{name}.{formats[-1]}`",
    ]
    paragraphs = [
        f"### {name}",
        f"**{title}.** {_text(figure.point)}".strip(),
        *images[:1],
        _text(Path(folder, f"{name}.txt").read_text("utf-8").strip()),
        "\n".join(facts),
    ]
    return "\n\n".join(paragraphs) + "\n"


def _text(plain: str) -> str:
    """Escape what Markdown would take for markup."""
    return re.sub(r"[\\`*_\[\]<>|$~&]", r"\\\g<0>", plain)
