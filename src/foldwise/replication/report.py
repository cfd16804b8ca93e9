"""The replication report: one page that reads like a short paper."""

import hashlib
import platform
import re
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml
from markdown_it import MarkdownIt
from markupsafe import Markup

from foldwise.display.page import data_uri, render_page
from foldwise.simulation.findings import Findings
from foldwise.simulation.fingerprint import GRAPHICAL, NUMERICAL
from foldwise.simulation.study import FIGURES, all_studies

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
# The studies whose evidence follows that of the experiments.
LAST = ("distributions", "verdicts")


@dataclass(frozen=True)
class ReportSection:
    """The files of one study. Each figure is a PNG with its caption, and `tables` are names."""

    title: str
    findings: str
    figures: list[tuple[str, str]]
    tables: list[str]

    @property
    def method(self) -> str:
        """The `method.md` of a study that is a folder, or NAME.md beside one that is a module."""
        study = Path(__file__).with_name("studies") / Path(self.findings).stem
        path = study / "method.md" if study.is_dir() else study.with_suffix(".md")
        return path.read_text("utf-8")


class Material:
    """A run's passages and figures. The article takes some, and the evidence gets the rest."""

    def __init__(self, sections: list[ReportSection]) -> None:
        all_studies()  # This declares the figures, and so their titles.
        self.passages = Findings.read(*(section.findings for section in sections)).passages
        self.figures = {Path(pair[0]).stem: pair for s in sections for pair in s.figures}

    def has(self, name: str) -> bool:
        return name in self.passages or name in self.figures

    def passage(self, name: str) -> Markup:
        """Nothing, if the run lacks it or the page has shown it."""
        return _html(self.passages.pop(name, ""))

    def figure(self, name: str) -> dict[str, str] | None:
        if name not in self.figures:
            return None
        image, caption = map(Path, self.figures.pop(name))
        source, text = data_uri(image.read_bytes()), caption.read_text("utf-8")
        return {"title": FIGURES[name].title, "source": source, "caption": text}


def page(sections: list[ReportSection], config: dict[str, Any], data: list[str]) -> str:
    """A short article, and then each study's evidence, folded away.

    `data` are the files whose checksums it gives.
    """
    provenance = {"Python": platform.python_version()}
    provenance |= {n: version(n) for n in ("foldwise", *NUMERICAL, *GRAPHICAL, "snakemake")}
    for file in map(Path, data):
        provenance[f"SHA-256 of {file.name}"] = hashlib.sha256(file.read_bytes()).hexdigest()
    standalone = str(config.get("standalone")).lower() == "true"
    scorings = {study.get("options", {}).get("scoring") for study in config["studies"].values()}
    return render_page(
        Path(__file__).with_name("own_table.html" if standalone else "page.html"),
        standalone=standalone,
        scoring=", ".join(sorted(filter(None, scorings))),
        sections=sorted(sections, key=lambda section: Path(section.findings).stem in LAST),
        material=Material(sections),
        is_smoke=config.get("figures", {}).get("smoke", False),
        provenance=provenance,
        config=yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True),
        passages=lambda section: Findings.read(section.findings).passages,
        path=Path,
        markdown=_html,
    )


def _html(markdown: str) -> Markup:
    """A link into the manual would lead nowhere, so only its text stays."""
    text = re.sub(r"\[([^\]]+)\]\((?!https:)[^)]*\)", r"\1", markdown)
    return Markup(_MARKDOWN.render(text.replace(" ± ", "\N{NO-BREAK SPACE}± ")))
