"""A figure's files, for a document of someone's own."""

import re
import shutil

import pandas as pd
import pytest
from runs import pdflatex

from foldwise.display import latex
from foldwise.display.theme import Drawing, panels
from foldwise.simulation.config import Figures, Panels
from foldwise.simulation.drawing import chosen_rows, figure_files
from foldwise.simulation.study import Product

AWKWARD = r"95% of β₁ ≥ 10⁻¹² for my_model & #2 {a} ~ ^ \ |x| <y> $5 [z] §6 -- Łódź"
TABLE = pd.DataFrame(
    {"learner": ["svm", "tree", "tree", None], "dataset": ["a", "a", "b", "a"], "y": [1, 2, 3, 4]}
)


def draw(table):
    figure, grid = panels()
    grid[0, 0].plot(table["y"] - 3)
    grid[0, 0].set(title=AWKWARD, xlabel=r"50% of $\beta_{4q}^2$ & $λ$")
    return Drawing(figure, AWKWARD)


def files(**style):
    figure = Product(__name__, draw, {}, draw, title=AWKWARD)
    style = {"formats": ["pdf"], "width": 5, "font_size": 8, "dpi": 50} | style
    return figure_files("my_figure", figure, TABLE, Figures(**style))


@pytest.mark.parametrize("width", [5, "5", "5in", "361.35pt", "12.7cm", "127 mm"])
def test_a_width_may_have_a_unit(width):
    assert Figures(formats=["pdf"], width=width, font_size=8, dpi=50).width == pytest.approx(5)


@pytest.mark.parametrize(
    ("font", "embedded"),
    [("sans-serif", b"DejaVuSans"), ("serif", b"STIXGeneral"), ("DejaVu Serif", b"DejaVuSerif")],
)
def test_a_pdf_has_the_font_and_the_width_that_were_asked_for(font, embedded):
    pdf = files(font=font)["pdf"]
    fonts = re.findall(rb"/BaseFont\s+/(?:[A-Z]{6}\+)?(\w+)", pdf)
    assert embedded in fonts and (font == "sans-serif" or b"DejaVuSans" not in fonts)
    assert re.search(rb"/MediaBox \[ 0 0 360 ", pdf)


@pytest.mark.parametrize(("font", "family"), [("serif", b"rmfamily"), ("sans-serif", b"sffamily")])
def test_pgf_is_drawn_without_tex_and_takes_the_documents_font(font, family, monkeypatch):
    monkeypatch.setenv("PATH", "")
    picture = files(formats=["pgf"], font=font)["pgf"]
    assert picture.isascii() and set(re.findall(rb"\w\wfamily", picture)) == {family}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
def test_any_text_compiles_and_a_picture_is_as_wide_as_the_text(tmp_path):
    drawn = files(formats=["pgf"], width="345pt")
    (tmp_path / "figure.pgf").write_bytes(drawn["pgf"])
    (tmp_path / "caption.tex").write_bytes(drawn["caption.tex"])
    characters = latex.escaped(" ".join(map(chr, [*range(0x500), *range(0x2000, 0x2400)])))
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{pgf}\begin{document}"
        r"\setbox0\hbox{\input{figure.pgf}\unskip}\typeout{width=\the\wd0}"
        rf"\begin{{figure}}\box0\input{{caption.tex}}\end{{figure}}{characters}\end{{document}}"
    )
    pdflatex(tmp_path / "paper.tex", tmp_path)
    width = re.search(rb"width=([\d.]+)pt", (tmp_path / "paper.log").read_bytes())[1]
    assert float(width) == pytest.approx(345, abs=0.01)


def test_panels_keep_the_chosen_rows_and_those_of_no_learner():
    assert list(chosen_rows("f", TABLE, Panels(learners=["tree"]))["y"]) == [2, 3, 4]
    assert list(chosen_rows("f", TABLE, Panels(learners=["tree"], datasets=["b"]))["y"]) == [3]


def test_a_panel_that_the_figure_lacks_is_refused():
    with pytest.raises(ValueError, match=r"panels\.f: it has no 'b', but only a"):
        chosen_rows("f", TABLE, Panels(learners=["svm"], datasets=["b"]))
    with pytest.raises(ValueError, match="no learners to choose from"):
        chosen_rows("f", TABLE[["y"]], Panels(learners=["svm"]))
