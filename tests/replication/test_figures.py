"""Every committed figure can be drawn from its table alone, and read at a column's width."""

import pytest
from legibility import faults
from runs import ROOT

from foldwise.display.theme import panels, theme
from foldwise.simulation.study import FIGURES, all_studies
from foldwise.simulation.tables import read_tables

COLUMN = 3.3
all_studies()
COMMITTED = [name for name, figure in FIGURES.items() if ".replication." in figure.module]


@pytest.mark.parametrize("name", COMMITTED)
def test_no_text_is_clipped_overlapping_or_tiny(name):
    with theme(COLUMN):
        drawing = FIGURES[name].draw(read_tables([ROOT / f"figures/{name}.csv"]))
        assert faults(drawing.figure) == []
    assert drawing.figure.get_figwidth() <= COLUMN


def test_the_check_finds_each_kind_of_fault():
    with theme(3.3):
        figure = panels()[0]
        for text, x, size in (
            ("one", 0.5, 8),
            ("two", 0.5, 8),
            ("edge", 0.99, 8),
            ("tiny", 0.3, 4),
        ):
            figure.text(x, 0.5, text, size=size)
        assert faults(figure) == [
            "clipped: 'edge'",
            "too small: 'tiny'",
            "overlapping: 'one' and 'two'",
        ]
