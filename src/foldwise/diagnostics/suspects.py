"""A cheap look for rows that belong together or follow each other. It proves nothing."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import special

from foldwise.diagnostics.columns import MOST_COLUMNS, CodedColumn, coded
from foldwise.display.wording import quote
from foldwise.seeds import stream

FEWEST_ROWS = 40
FALSE_ALARM = 1e-4
"""The chance, by a normal approximation, that one look finds a suspect among independent rows."""
LEAST_CORRELATION, FIRST_ROWS, BLOCKS = 0.3, 2000, 24
"""Neighbours that are less alike do little harm, and so many rows are enough to show that much."""

_WORD = r"(?:^|[\W_])(?:{})(?:$|[\W_\d])"
_NAMED_AS_TIME = re.compile(_WORD.format("year|yr|date|day|week|month|time|timestamp|t"), re.I)
_NEVER_CYCLES = re.compile("date|timestamp|epoch", re.I)
_UNITS = "id|uuid|patient|subject|participant|person|user|customer|client|household|site"
_NAMED_AS_UNIT = re.compile(f"(?i:{_WORD.format(_UNITS)})|[a-z]I[dD]$|^[Gg]roups?$")
_LAST_PART = r"[-_./ ]\w{1,3}$"

FEW_VALUES = 10
LOOKED_AT, QUERIES, CLUSTERED = 3000, 200, 20_000
MOST_TWINS, FEWEST_CLUSTERS = 300, 8
JUMP, JUMPING_SHARE = 14, 0.15
"""A row has twins if one spacing is `JUMP` times its others. A table has if this share of its rows
do, or if the spacings at some rank exceed the next ones by `SIGNIFICANT` standard errors."""
SIGNIFICANT = 3.5
SEGMENT_NEIGHBOURS, INTERPOLATED_SHARE, MOST_CLASSES = 15, 0.2, 20
COARSE = 300
"""A grid with fewer steps to a standard deviation lines rows up by chance."""


@dataclass(frozen=True)
class Suspect:
    """A way in which the rows may be related.

    `sign` says what was seen. `labels` hold each row's group, block or rank in time, and -1 for a
    row that is not to be tested. `column` names the column that shows it, if one does.
    """

    kind: Literal["groups", "time", "order"]
    sign: str
    labels: np.ndarray
    column: Any = None


def find_suspects(
    columns: list[CodedColumn], index: pd.Index | None, y: np.ndarray, has_classes: bool
) -> list[Suspect]:
    """At most three: the likeliest column of names, clusters of twins, and the likeliest order."""
    if len(y) < FEWEST_ROWS:
        return []
    columns = columns[:MOST_COLUMNS]
    if index is not None and (
        index.nlevels > 1 or index.dtype.kind not in "iu" or index.has_duplicates
    ):
        columns += [coded(None, index.get_level_values(level)) for level in range(index.nlevels)]
    target = _unexplained(columns, y, has_classes)
    order = next(_clocks(columns), None) or _neighbours(columns, y, target, has_classes)
    found = next(_groupings(columns, target), None), order, _twins(columns, y, has_classes)
    return [suspect for suspect in found if suspect]


def _unexplained(columns: list[CodedColumn], y: np.ndarray, has_classes: bool) -> np.ndarray:
    """What related rows would share, as columns: indicators of the commonest classes, or the rank
    of a number's residual from least squares."""
    some = slice(None, None, len(y) // FIRST_ROWS + 1)
    if has_classes:
        classes, sizes = np.unique(y[some], return_counts=True)
        return 1.0 * (y[:, None] == classes[np.argsort(-sizes, kind="stable")[:10]])
    residuals = y / (np.abs(y, dtype=float).max() or 1)
    numeric = (each.values for each in columns if each.is_numeric and each.name is not None)
    usable = [values for values in numeric if 0 < np.abs(values).max() < math.inf][: len(y) // 4]
    if usable:
        sample = np.column_stack([values[some] for values in usable])
        sizes = np.abs(sample).max(axis=0).clip(min=np.finfo(float).tiny)
        centred = sample / sizes - (sample / sizes).mean(axis=0)
        slopes = np.linalg.lstsq(centred.T @ centred, centred.T @ residuals[some], rcond=None)[0]
        for values, slope in zip(usable, slopes / sizes, strict=True):
            residuals -= slope * values
    residuals = residuals.round(9)
    return np.searchsorted(np.sort(residuals[some]), residuals)[:, None] / len(residuals[some])


def _name(column: CodedColumn) -> str:
    return "the index" if column.name is None else f"column {quote(column.name)}"


def _numbered(values: np.ndarray) -> np.ndarray:
    return pd.factorize(values, sort=True)[0]


def _groupings(columns: list[CodedColumn], target: np.ndarray) -> Iterator[Suspect]:
    """Columns whose values are shared by sets of rows, and that look or act like names."""
    n, acting = len(target), []
    for column in columns:
        is_named = column.name is None or bool(_NAMED_AS_UNIT.search(str(column.name)))
        if column.content == "text" and column.all_differ and n <= 100_000:
            stems = pd.factorize(column.labels.astype(str).str.replace(_LAST_PART, "", regex=True))
            if FEWEST_CLUSTERS <= len(stems[1]) <= 0.85 * n and not np.isnan(column.values).any():
                sign = f"rows share the first part of {_name(column)}"
                acting.append(
                    (is_named, Suspect("groups", sign, stems[0][column.values.astype(int)]))
                )
        if column.content == "dates" or not FEWEST_CLUSTERS <= column.distinct <= 0.85 * n:
            continue
        is_fine = column.distinct >= max(2 * FEWEST_CLUSTERS, math.sqrt(n) / 2)
        if is_named or (is_fine and _acts_as_name(column, target)):
            sign = f"rows share their value in {_name(column)}"
            acting.append(
                (is_named, Suspect("groups", sign, _numbered(column.values), column.name))
            )
    acting.sort(key=lambda pair: (not pair[0], -pair[1].labels.max()))
    for _, suspect in acting:
        if np.bincount(suspect.labels + 1).max() < 0.4 * n:
            yield suspect


def _acts_as_name(column: CodedColumn, target: np.ndarray) -> bool:
    """Whether rows with one value have like targets, and rows with the next value do not.

    A measurement acts smoothly, so the next value predicts as well as the same one.
    """
    values, share = column.values, 10 * FIRST_ROWS / len(column.values)
    rows = np.flatnonzero(~np.isnan(values))
    if share < 1:
        rows = np.flatnonzero(values <= np.quantile(values[rows[:: len(rows) // 1000 + 1]], share))
    # In a random order within each value, so that a sorted table shows no likeness.
    rows = stream(0, "names").permutation(rows)[: 20 * FIRST_ROWS]
    rows = rows[np.argsort(values[rows], kind="stable")]
    gaps = (np.diff(target[rows], axis=0) ** 2).sum(axis=1)
    is_same = np.diff(values[rows]) == 0
    # Each repeated value counts once: its own rows' gaps, against the gap to the next value.
    sets, across = np.cumsum(~is_same), gaps[~is_same]
    sizes, totals = (
        np.bincount(sets, each, len(across))[: len(across)] for each in (is_same, gaps * is_same)
    )
    repeats = sizes > 0
    if repeats.sum() < FEWEST_CLUSTERS:
        return False
    excess = across[repeats] - totals[repeats] / sizes[repeats]
    least = -special.ndtri(FALSE_ALARM) * excess.std() / math.sqrt(len(excess))
    return bool(excess.mean() > max(least, 0.2 * across[repeats].mean()))


def _twins(columns: list[CodedColumn], y: np.ndarray, has_classes: bool) -> Suspect | None:
    # A cluster with a good part of a class's rows is that class, or a kind of it.
    largest = len(y) // len(np.unique(y)) // 4 if has_classes else len(y)
    clusters = twin_clusters([column for column in columns if column.name is not None], largest)
    if clusters is None:
        return None
    return Suspect("groups", "rows come in clusters of near twins", clusters)


def _clocks(columns: list[CodedColumn]) -> Iterator[Suspect]:
    """Dates in any order, and numbers that are named as a time and run one way."""
    for column in columns:
        name = str(column.name)
        is_clock = column.content == "dates"
        if column.is_numeric and (_NAMED_AS_TIME.search(name) or _NEVER_CYCLES.search(name)):
            moves = np.sign(np.diff(column.values))
            moves = moves[np.abs(moves) == 1]
            # A date may start again, as for each shop of a panel. A day of the month cycles.
            is_clock = bool(_NEVER_CYCLES.search(name)) or abs(moves.sum()) == len(moves)
        if is_clock and column.distinct > 2:
            yield Suspect(
                "time", f"{_name(column)} holds times", _numbered(column.values), column.name
            )


def _neighbours(
    columns: list[CodedColumn], y: np.ndarray, target: np.ndarray, has_classes: bool
) -> Suspect | None:
    """Rows that resemble the row before them, and not because the table was sorted."""
    changes = np.count_nonzero(y[1:] != y[:-1])
    is_by_class = has_classes and changes < len(np.unique(y))
    if not has_classes and ((y[1:] >= y[:-1]).all() or (y[1:] <= y[:-1]).all()):
        return None
    blocks = np.arange(len(y)) * BLOCKS // len(y)
    if is_by_class:
        # Each class is cut into blocks, so that no fit goes without a class.
        by_class = pd.Series(y).groupby(y)
        blocks = (by_class.cumcount() * BLOCKS // by_class.transform("size")).to_numpy()
    elif _follows_neighbour(target[:FIRST_ROWS] - target[:FIRST_ROWS].mean(axis=0)).any():
        return Suspect("order", "each row resembles the one before in the target", blocks)
    numeric = [column for column in columns if column.is_numeric and column.name is not None]
    if not numeric:
        return None
    values = np.column_stack([column.values[:FIRST_ROWS] for column in numeric])
    values[np.isinf(values)] = np.nan
    steps = np.diff(values, axis=0)
    rising, falling = steps.min(axis=0, initial=0) == 0, steps.max(axis=0, initial=0) == 0
    centres = values.mean(axis=0)
    if is_by_class:
        centres = pd.DataFrame(values).groupby(y[:FIRST_ROWS]).transform("mean").to_numpy()
    # A counter says nothing, and nor does the column by which the table was sorted.
    for place in np.flatnonzero(_follows_neighbour(values - centres) & ~rising & ~falling):
        sign = f"each row resembles the one before in {_name(numeric[place])}"
        return Suspect("order", sign, blocks)
    return None


def _follows_neighbour(centred: np.ndarray) -> np.ndarray:
    """For each column, whether its lag-1 correlation is both large and significant.

    The sum of products is set against its own spread, so that two rare or wild values side by
    side raise no alarm. A column with gaps, or too large to square, counts as not alike.
    """
    threshold = -special.ndtri(FALSE_ALARM / centred.shape[1])
    with np.errstate(all="ignore"):
        products = centred[1:] * centred[:-1]
        totals = products.sum(axis=0)
        is_large = totals > LEAST_CORRELATION * np.einsum("ij,ij->j", centred, centred)
        spread = np.sqrt(np.einsum("ij,ij->j", products, products))
        return is_large & (totals > threshold * spread) & (spread < math.inf)


def twin_clusters(columns: list[CodedColumn], largest: int) -> np.ndarray | None:
    """If rows come in clusters of near twins, of up to `largest` rows: each row's cluster, or -1
    for a row that was not looked at."""
    numeric = [column for column in columns if column.is_numeric and column.distinct > 1]
    # Among a few discrete columns, distances jump by nature.
    varied = [column for column in numeric if column.distinct > FEW_VALUES]
    used = (numeric if len(numeric) - len(varied) >= 30 else varied)[:MOST_COLUMNS]
    if len(used) < 2 or (n := len(used[0].values)) < 5 * FEWEST_CLUSTERS:
        return None
    most = max(min(n // FEWEST_CLUSTERS + 1, MOST_TWINS, largest), 6)
    rows, points = _around_one_row(used, np.arange(n), LOOKED_AT)
    spacings = _spacings(_nearest(_ranks(points), _queries(len(rows)), most)[0])
    common = _common_size(spacings)
    if not common and np.mean(_jumps(spacings) > 0) < JUMPING_SHARE:
        return None
    rows, points = _around_one_row(used, np.arange(n), CLUSTERED)
    points, clusters = _ranks(points), np.full(n, -1)
    for queries in np.array_split(np.arange(len(rows)), len(rows) // 500 + 1):
        distances, neighbours = _nearest(points, queries, most)
        sizes = _jumps(_spacings(distances))
        sizes[sizes == 0] = common
        for row, near, size in zip(rows[queries], rows[neighbours], sizes, strict=True):
            if clusters[row] < 0:
                twins = np.append(near[:size], row)
                clusters[twins[clusters[twins] < 0]] = row
    return clusters


def interpolated_class(columns: list[CodedColumn], y: np.ndarray) -> tuple[int, float] | None:
    """A class with many rows on a straight line between two others, and their share of it.

    Columns that depend on each other can line rows up too, but they do so in every class.
    """
    classes, sizes = np.unique(y, return_counts=True)
    if not 2 <= len(classes) <= MOST_CLASSES:
        return None
    classes = classes[sizes > 2 * SEGMENT_NEIGHBOURS]
    measured = [column for column in columns if column.content == "fractions"][:MOST_COLUMNS]
    shares = list(_shares_between(measured, y, classes))
    if len(shares) > 1 and max(shares) > max(INTERPOLATED_SHARE, 4 * min(shares)):
        return classes[np.argmax(shares)], max(shares)
    return None


def _shares_between(
    columns: list[CodedColumn], y: np.ndarray, classes: np.ndarray
) -> Iterator[float]:
    for label in classes:
        rows = np.flatnonzero(y == label)
        some = rows[_queries(len(rows))]
        fine = [each for each in columns if len(np.unique(each.values[some])) > 0.6 * len(some)]
        if len(fine) < 4:
            fine = [
                each
                for each in fine
                if not _is_on_grid(each.values[:FIRST_ROWS], each.values[some])
            ]
        if len(fine) < 2:
            yield 0.0
            continue
        _, points = _around_one_row(fine, rows, LOOKED_AT)
        queries = _queries(len(points))[: QUERIES // 2]
        steps = points[_nearest(points, queries, SEGMENT_NEIGHBOURS)[1]] - points[queries, None]
        steps /= np.maximum(np.linalg.norm(steps, axis=2, keepdims=True), 1e-12)
        # Rows that share all values but one, such as zeros, are in line by nature.
        steps *= np.count_nonzero(steps, axis=2, keepdims=True) > 1
        cosines = (steps @ steps.swapaxes(1, 2)).min(axis=(1, 2))
        # With more columns, chance is so remote that rounding in a file can be allowed for.
        yield float(np.mean(cosines < -1 + (1e-9 if len(fine) < 4 else 1e-4)))


def _is_on_grid(*samples: np.ndarray) -> bool:
    """Whether the values were rounded, as the least step between two of them shows."""
    values = np.unique(np.concatenate(samples))
    values = values[np.isfinite(values)]
    values /= np.abs(values).max(initial=0) or 1
    return len(values) < 2 or COARSE * np.diff(values).min() > values.std()


def _queries(n: int) -> np.ndarray:
    return stream(0, "queries").choice(n, min(n, QUERIES), replace=False)


def _around_one_row(
    columns: list[CodedColumn], rows: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray]:
    """At most so many of these rows, the nearest to one of them, and their standardised values."""
    some = np.column_stack([column.values[rows[_queries(len(rows))]] for column in columns])
    some = np.where(np.isfinite(some), some, 0)
    sizes = np.maximum(np.abs(some).max(axis=0), np.finfo(float).tiny)
    centres, spreads = (some / sizes).mean(axis=0), (some / sizes).std(axis=0)
    spreads[spreads == 0] = 1

    def standardised(place: int, rows: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            values = (columns[place].values[rows] / sizes[place] - centres[place]) / spreads[place]
        values[np.isnan(values)] = 0
        return values.clip(-1e6, 1e6)

    if len(rows) > most:
        distances = np.zeros(len(rows))
        for place in range(min(len(columns), 10)):
            values = standardised(place, rows)
            distances += (values - values[len(rows) // 2]) ** 2
        rows = np.sort(rows[np.argpartition(distances, most)[:most]])
    return rows, np.column_stack([standardised(place, rows) for place in range(len(columns))])


def _ranks(points: np.ndarray) -> np.ndarray:
    """Ranks, with ties broken at random. On a grid, or along a tail, distances jump by nature."""
    noise = stream(0, "ties").random(points.shape)
    order = np.lexsort([noise, points], axis=0)
    return order.argsort(axis=0) + noise


def _nearest(points: np.ndarray, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each query, the distances and positions of its nearest other points, in order."""
    norms = np.einsum("ij,ij->i", points, points)
    squares = norms[queries, None] + norms - 2 * points[queries] @ points.T
    squares[np.arange(len(queries)), queries] = np.inf
    near = np.argpartition(squares, count)[:, :count]
    squares = np.take_along_axis(squares, near, axis=1)
    order = squares.argsort(axis=1)
    distances = np.sqrt(np.take_along_axis(squares, order, axis=1).clip(min=1e-10))
    return distances, np.take_along_axis(near, order, axis=1)


def _spacings(distances: np.ndarray) -> np.ndarray:
    """j·log(r_{j+1}/r_j). Among independent rows, these follow one exponential law at every j."""
    return np.arange(1, distances.shape[1]) * np.diff(np.log(distances), axis=1)


def _common_size(spacings: np.ndarray) -> int:
    """The number of twins that rows have in common, or 0: the rank up to which the spacings, on
    average, most exceed those of the next ranks. Among independent rows they do not fall."""
    best, size = SIGNIFICANT, 0
    for rank in range(1, spacings.shape[1] - 2):
        if rank < 8 or rank % (rank // 4) == 0:
            near = spacings[:, rank // 2 : rank].mean(axis=1)
            further = spacings[:, rank + 1 : 2 * rank + 5].mean(axis=1)
            excess = near - further
            score = excess.mean() * len(excess) ** 0.5 / (excess.std() or 1)
            if score > best:
                best, size = score, rank
    return size


def _jumps(spacings: np.ndarray) -> np.ndarray:
    """For each row, the number of its twins: the neighbours before a jump in distance."""
    largest = spacings.max(axis=1)
    others = (spacings.sum(axis=1) - largest) / (spacings.shape[1] - 1)
    return np.where(largest > JUMP * others + 1e-9, spacings.argmax(axis=1) + 1, 0)
