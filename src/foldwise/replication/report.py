"""The replication report: one page that reads like a short paper."""

import platform
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml
from markdown_it import MarkdownIt
from markupsafe import Markup

from foldwise.display.page import data_uri, render_page
from foldwise.files import write_atomically
from foldwise.simulation.findings import Findings
from foldwise.simulation.fingerprint import GRAPHICAL, NUMERICAL
from foldwise.simulation.study import FIGURES, all_studies

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
# The studies whose evidence follows that of the experiments.
LAST = ("distributions", "verdicts")


def write_report(
    path: str,
    findings: list[str],
    previews: list[str],
    folder: str,
    tables: dict[str, list[str]],
    config: dict[str, Any],
    checksums: dict[str, str],
) -> None:
    """A short article, and then each study's evidence, folded away.

    Each file of `findings` is named after its study, whose `tables` the page links to. Each PNG of
    the `previews` has its caption in the `folder`. The template pops the passages and figures that
    it shows, so that the evidence gets those that the article has left.
    """
    figures = {
        png.stem: {
            "title": FIGURES[png.stem].title,
            "source": data_uri(png.read_bytes()),
            "caption": Path(folder, f"{png.stem}.txt").read_text("utf-8"),
        }
        for png in map(Path, previews)
    }
    sections = [
        {
            "title": all_studies()[file.stem].title,
            "method": _method(file.stem),
            "figures": [name for name in figures if FIGURES[name].study == file.stem],
            "passages": list(Findings.read(file).passages),
            "tables": tables[file.stem],
        }
        for file in sorted(map(Path, findings), key=lambda file: file.stem in LAST)
    ]
    provenance = {"Python": platform.python_version()}
    provenance |= {n: version(n) for n in ("foldwise", *NUMERICAL, *GRAPHICAL, "snakemake")}
    provenance |= {f"SHA-256 of {Path(file).name}": value for file, value in checksums.items()}
    standalone = str(config.get("standalone")).lower() == "true"
    scorings = {study.get("options", {}).get("scoring") for study in config["studies"].values()}
    text = render_page(
        Path(__file__).with_name("own_table.html" if standalone else "page.html"),
        standalone=standalone,
        scoring=", ".join(sorted(filter(None, scorings))),
        sections=sections,
        passages={name: _html(text) for name, text in Findings.read(*findings).passages.items()},
        figures=figures,
        is_smoke=str(config["figures"].get("smoke")).lower() == "true",
        provenance=provenance,
        config=yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True),
    )
    write_atomically(path, text.encode())


def _method(study: str) -> Markup:
    """The `method.md` of a study that is a folder, or NAME.md beside one that is a module."""
    own = Path(__file__).with_name("studies") / study
    path = own / "method.md" if own.is_dir() else own.with_suffix(".md")
    return _html(f"**Method.** {path.read_text('utf-8')}")


def _html(markdown: str) -> Markup:
    """A link into the manual would lead nowhere, so only its text stays."""
    text = re.sub(r"\[([^\]]+)\]\((?!https:)[^)]*\)", r"\1", markdown)
    return Markup(_MARKDOWN.render(text.replace(" ± ", "\N{NO-BREAK SPACE}± ")))
