"""What a row's nearest neighbours show: clusters of near twins, and rows made by interpolation.

Both looks take time in step with the rows, since they search only the rows nearest to one row.
"""

from collections.abc import Iterator

import numpy as np

from foldwise.diagnostics.columns import CodedColumn
from foldwise.seeds import stream

MOST_COLUMNS, FEW_VALUES = 100, 10
LOOKED_AT, QUERIES, CLUSTERED = 3000, 200, 20_000
MOST_TWINS, FEWEST_CLUSTERS = 300, 8
JUMP, JUMPING_SHARE = 14, 0.15
"""A row has twins if one spacing is `JUMP` times its others. A table has if this share of its rows
do, or if the spacings at some rank exceed the next ones by `SIGNIFICANT` standard errors."""
SIGNIFICANT = 3.5
SEGMENT_NEIGHBOURS, INTERPOLATED_SHARE, MOST_CLASSES = 15, 0.2, 20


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


def interpolated_class(columns: list[CodedColumn], y: np.ndarray) -> tuple[object, float] | None:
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
        # Rounded values lie on a grid, whose points line up by chance.
        fine = [each for each in columns if len(np.unique(each.values[some])) > 0.6 * len(some)]
        if len(fine) < 2:
            yield 0.0
            continue
        _, points = _around_one_row(fine, rows, LOOKED_AT)
        queries = _queries(len(points))[: QUERIES // 2]
        steps = points[_nearest(points, queries, SEGMENT_NEIGHBOURS)[1]] - points[queries, None]
        steps /= np.maximum(np.linalg.norm(steps, axis=2, keepdims=True), 1e-12)
        cosines = (steps @ steps.swapaxes(1, 2)).min(axis=(1, 2))
        # With more columns, chance is so remote that rounding in a file can be allowed for.
        yield float(np.mean(cosines < -1 + (1e-9 if len(fine) < 4 else 1e-4)))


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
