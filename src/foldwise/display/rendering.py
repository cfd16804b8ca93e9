"""A figure as bytes that depend on nothing but the figure."""

import io
import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_pgf import RendererPgf
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, LogFormatter, LogLocator, NullLocator

from foldwise.display import latex

_NO_DATE = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}
# A formula between dollar signs is one word, and so is "n = 100".
_WORD = re.compile(r"(?:\$[^$]*\$| = |[^ ])+")
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def render(figure: Figure, file_format: str, dpi: int = 200) -> bytes:
    """Call this inside the theme's context, which also makes PDFs embed their fonts."""
    lay_out(figure)
    if file_format == "pgf":
        return _pgf(figure)
    buffer = io.BytesIO()
    figure.savefig(buffer, format=file_format, dpi=dpi, metadata=_NO_DATE[file_format])
    return buffer.getvalue()


@contextmanager
def measured_as_latex() -> Iterator[None]:
    """Inside the theme, give text the room that it takes in Computer Modern, LaTeX's own font."""
    fonts = {"font.serif": "cmr10", "font.sans-serif": "cmss10", "mathtext.fontset": "cm"}
    settings: dict[Any, Any] = fonts | {"pgf.rcfonts": False}
    with mpl.rc_context(settings), warnings.catch_warnings():
        # The font lacks a minus sign, but LaTeX sets the text.
        warnings.filterwarnings("ignore", "cmr10 font should ideally")
        yield


class _PgfRenderer(RendererPgf):
    """Matplotlib's PGF, but it needs no TeX to measure text, and escapes text for pdfLaTeX."""

    get_text_width_height_descent = RendererBase.get_text_width_height_descent

    def draw_text(
        self,
        gc: Any,
        x: float,
        y: float,
        s: str,
        prop: Any,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        # The document's font may be wider or narrower, so the text is aligned within its room.
        inches = self.get_text_width_height_descent(s, prop, ismath)[0] / self.dpi
        side = mtext.get_horizontalalignment()[0] if mtext else "c"
        text = latex.escaped_around_formulas(s) if ismath else latex.escaped(s)
        # It was measured in the 10 point design, and smaller designs are wider for their size.
        scaled = rf"\scalebox{{{prop.get_size_in_points() / 10:f}}}{{{text}}}"
        design = prop.copy()
        design.set_size(10)
        super().draw_text(gc, x, y, rf"\makebox[{inches:f}in][{side}]{{{scaled}}}", design, angle)


def _pgf(figure: Figure) -> bytes:
    """A picture for `\\input`, whose text LaTeX sets in the document's font."""
    width, height = figure.get_size_inches()
    picture = io.StringIO()
    figure.draw(_PgfRenderer(figure, picture))
    lines = [
        r"% Needs \usepackage{pgf}",
        r"\begingroup\makeatletter\def\mathdefault#1{#1}\begin{pgfpicture}%",
        rf"\pgfpathrectangle{{\pgfpointorigin}}{{\pgfqpoint{{{width:f}in}}{{{height:f}in}}}}%",
        r"\pgfusepath{use as bounding box}%",
        picture.getvalue() + r"\end{pgfpicture}\endgroup%",
    ]
    return "\n".join([*lines, ""]).encode()


def lay_out(figure: Figure) -> None:
    """Place the panels, and fit their text to them.

    The layout is then fixed, so that no format's file depends on which others are asked for.
    """
    engine = figure.get_layout_engine()
    if engine is None:
        return
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            if axis.get_scale() == "log":
                _plain_log_ticks(axis)
    engine.execute(figure)
    wrapped = [_wrap(text, room) for text, room in _labels(figure)]
    if any(wrapped):
        engine.execute(figure)
    for axes in figure.axes:
        _thin_x_labels(axes)
    with mpl.rc_context({"figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)


def _plain_log_ticks(axis: Axis) -> None:
    """Matplotlib's minor ticks crowd a small panel, and its exponents are too small to print."""
    low, high = sorted(axis.get_view_interval())
    decades = math.log10(high / low)
    axis.set_minor_locator(NullLocator())
    if isinstance(axis.get_major_locator(), LogLocator) and decades < 2:
        steps = range(1, 10) if decades < 0.5 else (1, 2, 5) if decades < 1.3 else (1, 3)
        axis.set_major_locator(LogLocator(subs=tuple(steps)))
    if isinstance(axis.get_major_formatter(), LogFormatter):
        is_short = decades < 2 or 1e-5 < low < high < 1e5
        axis.set_major_formatter("{x:g}" if is_short else _power_of_ten)


def _power_of_ten(value: float, _position: float) -> str:
    return "10" + str(round(math.log10(value))).translate(_SUPERSCRIPT)


def _labels(figure: Figure) -> list[tuple[Text, float]]:
    """Each title and axis label, with the length in pixels that it may take."""
    labels = [
        (text, 0.97 * (figure.bbox.height if text.get_rotation() else figure.bbox.width))
        for text in figure.texts
    ]
    for axes in figure.axes:
        box, overhang = axes.bbox, float(axes.title.get_fontsize()) * figure.dpi / 72
        right = min(overhang / 2, figure.bbox.x1 - box.x1)
        labels += [(text, box.width + 2 * right) for text in (axes.title, axes.xaxis.label)]
        labels.append((axes.yaxis.label, box.height + 2 * overhang))
    return labels


def _wrap(text: Text, room: float) -> bool:
    """Break lines between words, and say whether that was needed."""

    def fits(line: str) -> bool:
        text.set_text(line)
        box = text.get_window_extent()
        return (box.height if text.get_rotation() else box.width) <= room

    original = text.get_text()
    if not original or fits(original):
        return False
    lines = []
    for paragraph in original.split("\n"):
        line = ""
        for word in _WORD.findall(paragraph):
            if line and not fits(f"{line} {word}"):
                lines.append(line)
                line = ""
            line = f"{line} {word}".lstrip()
        lines.append(line)
    text.set_text("\n".join(lines))
    return True


def _thin_x_labels(axes: Axes) -> None:
    """On a log axis with chosen ticks, hide labels that would touch, but not the outer two."""
    if axes.get_xscale() != "log" or not isinstance(axes.xaxis.get_major_locator(), FixedLocator):
        return
    labels = axes.get_xticklabels()
    gap = float(axes.title.get_fontsize()) * axes.figure.dpi / 72 / 4
    boxes = [label.get_window_extent().padded(gap / 2) for label in labels]
    kept = boxes[:1] + boxes[-1:]
    for label, box in zip(labels[1:-1], boxes[1:-1], strict=True):
        if box.count_overlaps(kept):
            label.set_visible(False)
        else:
            kept.append(box)
