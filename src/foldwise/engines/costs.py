"""Where each engine is cheaper than refitting.

An engine gains in two ways. On a small table it spares scikit-learn's overhead, about 2 ms a fit.
On a large one it does work that costs several fits, and so needs many fits to share that work.
The limits come from timings on wide and tall tables, with many classes and with few fits, and err
on the side of refitting; `benchmarks/costs.py` times some such shapes. They depend on sizes alone,
never on a clock, so that a call always takes the same path.
"""

from dataclasses import dataclass, replace
from typing import Any

from foldwise.cv.problem import Problem
from foldwise.cv.splits import Splits

SMALL_TABLE = 50_000  # numbers
# The most scores, by scored row and class, that an engine holds where refitting holds none.
LARGE_ARRAY = 2**22
# Past this many fits, the time that an engine saves outweighs that memory.
COUNTLESS_FITS = 100


@dataclass(frozen=True)
class Size:
    """The size of a job. `dropped` and `scored` are the mean numbers of rows per fit. With
    `drifts`, each fit rescales the columns or fills their gaps in its own way."""

    rows: int
    columns: int
    classes: int
    fits: int
    dropped: float
    scored: float
    drifts: bool = False

    @classmethod
    def of(cls, problem: Problem, splits: Splits, drifts: bool = False) -> "Size":
        classes, fits = 1 if problem.classes is None else len(problem.classes), len(splits)
        dropped, scored = len(splits.dropped.rows) / fits, len(splits.scored.rows) / fits
        return cls(splits.n, problem.X.shape[-1], classes, fits, dropped, scored, drifts)

    @property
    def one_fit(self) -> "Size":
        return replace(self, rows=round(self.rows - self.dropped), fits=1, dropped=0, drifts=False)

    @property
    def is_small(self) -> bool:
        return self.rows * max(self.columns, self.classes) <= SMALL_TABLE

    @property
    def shares_much(self) -> bool:
        """Whether the fits are many, and have most of their rows in common."""
        return self.fits >= 10 and self.dropped <= self.rows / 5

    def may_hold(self, numbers: float) -> bool:
        return numbers <= LARGE_ARRAY or self.fits > COUNTLESS_FITS


def steps(size: Size) -> bool:
    """Reading the steps costs about three fits of them, and some follow each column in turn."""
    if size.is_small and size.columns <= 100:
        return True
    is_narrow = size.columns <= max(100, 10 * size.fits)
    return is_narrow and size.fits >= (5 if size.rows * size.columns <= 10**6 else 10)


def ridge(size: Size, options: Any) -> bool:
    if size.drifts and size.columns > max(100, size.rows / 6):  # Each fit inverts its own matrix.
        return False
    if options.cutoff is not None and _loses_rank(size):
        return False
    return _linear(size)


def discriminant(size: Size, options: Any) -> bool:
    """Each fit finds the eigenvalues of a matrix with a row for each class."""
    if size.classes > 5 and not (size.is_small or size.shares_much):
        return False
    return size.classes <= 100 and not _loses_rank(size) and _linear(size)


def _linear(size: Size) -> bool:
    """One factorisation, and a score for each class and scored row."""
    if size.classes > 5 and not size.may_hold(size.fits * size.scored * size.classes):
        return False
    is_light = size.columns <= 100 and size.classes <= 20
    return size.shares_much or (is_light and (size.is_small or size.fits >= 3))


def _loses_rank(size: Size) -> bool:
    """With no penalty and fewer rows than columns, the engine would find every fit doubtful."""
    return size.columns > max(30, size.rows - 2 * size.dropped - size.classes)


def kernel_ridge(size: Size, options: Any) -> bool:
    return size.rows <= 200 or size.shares_much


def logistic(size: Size, options: Any) -> bool:
    """Each step of Newton's method reads the products of all pairs of columns."""
    products = size.rows * size.columns**2
    return size.columns <= 64 and (products <= 10 * SMALL_TABLE or size.shares_much)


def naive_bayes(size: Size, options: Any) -> bool:
    """The engine passes over every scored row for each class. The unit is one cell of the table."""
    engine = size.classes * (max(size.rows, size.fits * size.scored) * size.columns + 5000)
    refitting = size.fits * (SMALL_TABLE + (size.rows - size.dropped) * size.columns / 2)
    return engine <= refitting


def neighbours(size: Size, search: Any) -> bool:
    """The shared search goes deeper than a fit's own. Under drift it scans every distance."""
    depth = max(1, search.k / 10)
    if size.drifts:
        scan = size.scored * size.rows * depth * (1 + size.columns / 25)
        return size.scored <= 10 or (size.fits >= 10 and scan <= 2e6)
    return size.rows * depth <= 1000 or size.fits >= 10


def svm(size: Size, options: Any) -> bool:
    """Each pair of classes is set up in Python. Under drift, only warm starts share work."""
    pairs = size.classes * (size.classes - 1) / 2
    if size.classes > 5 and not size.may_hold(size.fits * size.scored * pairs):
        return False
    if size.drifts:
        return size.dropped <= 2 or svm(size.one_fit, options)
    return size.classes <= max(5, size.rows / 200) or size.fits >= 10


def tree(size: Size, options: Any) -> bool:
    """The engine sorts all columns, of which a tree with `max_features` may read only a few."""
    return options["max_features"] is None or size.columns <= 20 or size.shares_much
