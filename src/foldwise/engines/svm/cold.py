"""Cold SVM fits, compiled: kernel rows, and sequential minimal optimisation from β = 0.

SVC and SVR share one dual: minimise β'Kβ/2 − target'β, with Σβ = 0 and low ≤ β ≤ high. Its
residual is target − Kβ. The solution is optimal within `tol` when no variable that can rise has a
residual `tol` above that of a variable that can fall.

`solve` takes the steps that libsvm takes, with its order of ties, of rounding and of shrinking. So
it stops where scikit-learn stops, not just somewhere within the same tolerance.
"""

from math import factorial
from typing import NamedTuple

import numpy as np

from foldwise.engines.compiled import ZERO, borrow, entry, fused, inlined, inner, larger

LINEAR, POLY, RBF, RBF_SLOPE = range(4)
KINDS = {"rbf": RBF, "linear": LINEAR, "poly": POLY}

_TAYLOR = np.array([1 / factorial(k) for k in range(14)])
# ln 2 in two parts; a small multiple of the first is exact.
_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10


# A dual is an array with these rows and a column per variable; `at` gives each variable's point.
BETA, RESIDUAL, LOW, HIGH, TARGET, DIAGONAL = range(6)
FIELDS = 6
ROW, GAIN = 6, 7  # two more rows are work space
MOST_STEPS = 10**8

_HUGE = 1e300


BLOCK = 256  # rows scored at a time


class Kernel(NamedTuple):
    """A kernel function. RBF_SLOPE is gamma times the RBF kernel's derivative in gamma."""

    kind: int
    gamma: float
    coef0: float
    degree: int


class Points(NamedTuple):
    """Points as rows; as columns, so that loops over them vectorise; and their squared lengths."""

    rows: np.ndarray
    columns: np.ndarray
    squares: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray) -> "Points":
        # Like libsvm, `vecdot` calls BLAS. The last bit of these squares settles tied steps.
        return cls(rows, rows.T.copy(), np.vecdot(rows, rows))


class Gram(NamedTuple):
    """Rows of the Gram matrix, in single precision as in libsvm. The oldest row makes way."""

    kernel: Kernel
    points: Points
    rows: np.ndarray
    slot: np.ndarray  # of each point, or -1
    owner: np.ndarray  # of each slot, or -1; and last, the slot to fill next
    work: np.ndarray

    @classmethod
    def of(cls, kernel: Kernel, points: Points, most_bytes: int) -> "Gram":
        m = len(points.rows)
        slots = min(m, max(1, most_bytes // (4 * m)))
        owner = np.full(slots + 1, -1)
        owner[-1] = 0
        rows = np.empty((slots, m), np.float32)
        return cls(kernel, points, rows, np.full(m, -1), owner, np.empty(m))

    def reused(self, kernel: Kernel, points: Points) -> "Gram":
        """The same memory, holding no rows, for as many other points."""
        self.slot[:], self.owner[:-1], self.owner[-1] = -1, -1, 0
        return self._replace(kernel=kernel, points=points)


class Machine(NamedTuple):
    """One two-class or regression SVM: its variables on all training rows, in libsvm's order."""

    at: np.ndarray  # each variable's point
    sign: np.ndarray
    target: np.ndarray
    rows: np.ndarray  # each point's training row
    point_of: np.ndarray  # each training row's point; one past the last if it has none
    tol: float
    shrinking: bool
    needs_pinning: bool  # whether a fit whose intercept is not unique is left without values


class Batch(NamedTuple):
    """Each fit's rows, gamma and caps (C for each sign), and room for its values."""

    X: np.ndarray
    dropped: np.ndarray
    dropped_starts: np.ndarray
    scored: np.ndarray
    scored_starts: np.ndarray
    gamma: np.ndarray
    caps: np.ndarray
    values: np.ndarray


class Space(NamedTuple):
    """Work space. After a fit, `dual` and `at` hold its solution."""

    dual: np.ndarray
    at: np.ndarray
    kept: np.ndarray  # by point: whether the fit trains on it
    by_point: np.ndarray
    block: Points
    block_values: np.ndarray

    @classmethod
    def of(cls, machine: Machine, points: Points) -> "Space":
        count, (m, d) = len(machine.at), points.rows.shape
        block = Points(np.empty((0, d)), np.empty((d, BLOCK)), np.empty(BLOCK))
        dual, at = np.empty((GAIN + 1, count)), np.empty(count, np.uint32)
        return cls(dual, at, np.empty(m + 1, bool), np.empty(m), block, np.empty(BLOCK))


@fused
def _exp(x: float) -> float:
    """e^x to the last bit or so, for x up to 700. Unlike the C library's, it vectorises."""
    x = x if x > -700.0 else -700.0
    twos = np.rint(x * 1.4426950408889634)
    rest = x - twos * _LN2_HIGH - twos * _LN2_LOW
    square, even, odd = rest * rest, _TAYLOR[12], _TAYLOR[13]
    for k in range(5):
        even, odd = even * square + _TAYLOR[10 - 2 * k], odd * square + _TAYLOR[11 - 2 * k]
    series = 1 + (rest + square * (even + rest * odd))
    return series * np.int64((np.int64(np.int32(twos)) + 1023) << 52).view(np.float64)


@fused
def _inner_products(columns: np.ndarray, x: np.ndarray, out: np.ndarray) -> None:
    d = len(x)
    for p in range(len(out)):
        out[p] = 0.0
    for k in range(0, d - 3, 4):
        a, b, c, e = x[k], x[k + 1], x[k + 2], x[k + 3]
        A, B, C, E = columns[k], columns[k + 1], columns[k + 2], columns[k + 3]
        for p in range(len(out)):
            out[p] = out[p] + a * A[p] + b * B[p] + c * C[p] + e * E[p]
    for k in range(d - d % 4, d):
        a, A = x[k], columns[k]
        for p in range(len(out)):
            out[p] += a * A[p]


@inner
def transform(kernel: Kernel, product: float) -> float:
    """The value of a kernel other than the RBF, from the inner product."""
    if kernel.kind == LINEAR:
        return product
    return (kernel.gamma * product + kernel.coef0) ** kernel.degree


@inner
def kernel_values(
    kernel: Kernel, x: np.ndarray, square: float, others: Points, out: np.ndarray
) -> None:
    """The kernel's values between x, of that squared length, and as many others as fit in `out`."""
    _inner_products(others.columns, x, out)
    gamma, squares, slope = kernel.gamma, others.squares, kernel.kind == RBF_SLOPE
    if kernel.kind == RBF or slope:
        for p in range(len(out)):
            exponent = -gamma * (square + squares[p] - 2 * out[p])
            out[p] = _exp(exponent) * (exponent if slope else 1.0)
    elif kernel.kind != LINEAR:
        for p in range(len(out)):
            out[p] = transform(kernel, out[p])


@inner
def fetch(cache: Gram, i: int) -> np.ndarray:
    """The kernel row of point i, which is valid until the next is fetched."""
    kernel, points, rows, slots, owner, work = cache
    if slots[i] < 0:
        slot = owner[-1]
        if owner[slot] >= 0:
            slots[owner[slot]] = -1
        slots[i], owner[slot], owner[-1] = slot, i, (slot + 1) % len(rows)
        kernel_values(kernel, points.rows[i], points.squares[i], points, work)
        for p in range(len(work)):
            rows[slot, p] = work[p]
    return rows[slots[i]]


@inner
def emptied(cache: Gram, gamma: float) -> Gram:
    """The same memory, holding no rows, for the kernel with another gamma."""
    (kind, _, coef0, degree), points, rows, slots, owner, work = cache
    for slot in range(len(rows)):
        if owner[slot] >= 0:
            slots[owner[slot]], owner[slot] = -1, -1
    owner[-1] = 0
    return Gram(Kernel(kind, gamma, coef0, degree), points, rows, slots, owner, work)


@inner
def add(total: np.ndarray, weight: float, row: np.ndarray) -> None:
    for p in range(len(row)):
        total[p] += weight * row[p]


@inner
def extremes(dual: np.ndarray, size: int) -> tuple[float, float]:
    """The top residual among variables that can rise, and the bottom among those that can fall."""
    beta, residual, low, high = dual[BETA], dual[RESIDUAL], dual[LOW], dual[HIGH]
    top = depth = -_HUGE
    for p in range(size):
        value = residual[p]
        top = larger(top, value if beta[p] < high[p] else -_HUGE)
        depth = larger(depth, -value if beta[p] > low[p] else -_HUGE)
    return top, -depth


@inner
def descend(
    dual: np.ndarray, at: np.ndarray, cache: Gram, tol: float, steps: int, capped: np.ndarray
) -> bool:
    """Step on as many variables as `at` has points; return whether they became optimal in time.

    `capped`, unless empty, is kept equal to the part of Kβ due to variables at their cap ±C.
    """
    beta, residual, low, high = dual[BETA], dual[RESIDUAL], dual[LOW], dual[HIGH]
    diagonal, row_i, gain, size = dual[DIAGONAL], dual[ROW], dual[GAIN], len(at)
    for _ in range(steps):
        top, bottom = extremes(dual, size)
        if top - bottom < tol:
            return True
        i = 0
        for p in range(size):
            i = max(i, p if (residual[p] == top) & (beta[p] < high[p]) else 0)
        row = fetch(cache, at[i])
        for p in range(size):
            row_i[p] = row[at[p]]

        best, own = -1.0, diagonal[i]
        for p in range(size):
            gap, curvature = top - residual[p], own + diagonal[p] - 2 * row_i[p]
            value = gap * gap / (curvature if curvature > 0 else 1e-12)
            value = value if (gap > 0) & (beta[p] > low[p]) else -1.0
            gain[p] = value
            best = larger(best, value)
        j = 0
        for p in range(size):
            j = max(j, p if gain[p] == best else 0)

        old_i, old_j = beta[i], beta[j]
        curvature = own + diagonal[j] - 2 * row_i[j]
        step = (top - residual[j]) / (curvature if curvature > 0 else 1e-12)
        beta[i], beta[j] = old_i + step, old_j - step
        total, corner = old_i + old_j, high[i] + low[j]
        if total > corner or (total == corner and high[i] == 0):
            if beta[i] > high[i]:
                beta[i], beta[j] = high[i], total - high[i]
        elif beta[j] < low[j]:
            beta[i], beta[j] = total - low[j], low[j]

        row, rise, fall = fetch(cache, at[j]), beta[i] - old_i, beta[j] - old_j
        for p in range(size):
            residual[p] -= row_i[p] * rise + row[at[p]] * fall
        if len(capped):
            for v, old in ((i, old_i), (j, old_j)):
                cap = low[v] + high[v]
                was, now = abs(old) >= abs(cap), abs(beta[v]) >= abs(cap)
                if was != now:
                    add(capped, cap if now else -cap, fetch(cache, at[v]))
    return False


@inlined
def solve(dual: np.ndarray, at: np.ndarray, cache: Gram, tol: float, capped: np.ndarray) -> bool:
    """Solve from β = 0, reordering the variables; return whether that succeeded.

    `capped` is a zero per point, or empty to turn shrinking off.
    """
    size = count = len(at)
    steps = period = min(count, 1000)
    rechecked = False
    for _ in range(MOST_STEPS // period):
        if descend(dual, at[:size], cache, tol, steps, capped):
            if size == count:
                return True
            size, steps = _restore(dual, at, size, cache, capped), 1
            continue
        steps = period
        if len(capped):
            top, bottom = extremes(dual, size)
            if not rechecked and top - bottom <= 10 * tol:
                size, rechecked = _restore(dual, at, size, cache, capped), True
            size = _shrink(dual, at, size, top, bottom)
    return False


@inner
def intercept(dual: np.ndarray, size: int) -> float:
    """The mean residual of the free variables; with none, the midpoint of the optimal range."""
    total, free = 0.0, 0
    for p in range(size):
        if dual[LOW, p] < dual[BETA, p] < dual[HIGH, p]:
            total, free = total + dual[RESIDUAL, p], free + 1
    if free:
        return total / free
    top, bottom = extremes(dual, size)
    return (top + bottom) / 2


@inner
def is_pinned(dual: np.ndarray, size: int) -> bool:
    """Whether a clearly free variable fixes the intercept. If not, libsvm's path decides it."""
    for p in range(size):
        margin = (dual[HIGH, p] - dual[LOW, p]) / 1000
        if dual[LOW, p] + margin < dual[BETA, p] < dual[HIGH, p] - margin:
            return True
    return False


@inner
def _shrink(dual: np.ndarray, at: np.ndarray, size: int, top: float, bottom: float) -> int:
    """Move behind the others the variables that press against a bound; return how many remain."""
    settled = dual[GAIN]
    for p in range(size):
        beta, residual = dual[BETA, p], dual[RESIDUAL, p]
        settled[p] = (beta >= dual[HIGH, p] and residual > top) or (
            beta <= dual[LOW, p] and residual < bottom
        )
    p = 0
    while p < size:
        if settled[p]:
            size -= 1
            while size > p and settled[size]:
                size -= 1
            at[p], at[size] = at[size], at[p]
            for field in range(FIELDS):
                dual[field, p], dual[field, size] = dual[field, size], dual[field, p]
        p += 1
    return size


@inner
def _restore(dual: np.ndarray, at: np.ndarray, size: int, cache: Gram, capped: np.ndarray) -> int:
    """Bring the residuals of the variables set aside up to date; return the number of all."""
    residual = dual[RESIDUAL]
    for p in range(size, len(at)):
        residual[p] = dual[TARGET, p] - capped[at[p]]
    for v in range(size if size < len(at) else 0):
        beta = dual[BETA, v]
        if dual[LOW, v] < beta < dual[HIGH, v]:
            row = fetch(cache, at[v])
            for p in range(size, len(at)):
                residual[p] -= beta * row[at[p]]
    return len(at)


@entry
def cold_fits(chosen: np.ndarray, machine: Machine, fits: Batch, cache: Gram, work: Space) -> None:
    """Write the decision values of the chosen fits, except of one that does not converge."""
    machine, fits, cache, work = borrow((machine, fits, cache, work))
    dual, capped = work.dual, work.by_point
    cache = emptied(cache, cache.kernel.gamma)
    for fit in chosen:
        if fits.gamma[fit] != cache.kernel.gamma:
            cache = emptied(cache, fits.gamma[fit])
        mark_kept(machine, fits, fit, work.kept)
        count, kernel = ZERO, cache.kernel
        for v in range(len(machine.at)):
            i, positive = machine.at[v], machine.sign[v] > 0
            if work.kept[i]:
                own = 1.0 if kernel.kind == RBF else transform(kernel, cache.points.squares[i])
                work.at[count], dual[DIAGONAL, count], dual[BETA, count] = i, own, 0.0
                dual[RESIDUAL, count] = dual[TARGET, count] = machine.target[v]
                dual[HIGH, count] = fits.caps[fit, 0] if positive else 0.0
                dual[LOW, count] = 0.0 if positive else -fits.caps[fit, 1]
                capped[i], count = 0.0, count + 1
        tracked = len(capped) if machine.shrinking else 0
        solved = solve(dual, work.at[:count], cache, machine.tol, capped[:tracked])
        if solved and (not machine.needs_pinning or is_pinned(dual, count)):
            score(fits, fit, count, kernel, cache, work)


@inner
def mark_kept(machine: Machine, fits: Batch, fit: int, kept: np.ndarray) -> None:
    for i in range(len(kept)):
        kept[i] = True
    for k in range(fits.dropped_starts[fit], fits.dropped_starts[fit + 1]):
        kept[machine.point_of[fits.dropped[k]]] = False


@inner
def score(fits: Batch, fit: int, count: int, kernel: Kernel, cache: Gram, work: Space) -> None:
    """Write a fit's decision values, from the first `count` variables of the work space."""
    points, weights, block = cache.points, work.by_point, work.block
    for i in range(len(weights)):
        weights[i] = 0.0
    for p in range(count):
        weights[work.at[p]] += work.dual[BETA, p]
    offset, last = intercept(work.dual, count), fits.scored_starts[fit + 1]
    for first in range(fits.scored_starts[fit], last, BLOCK):
        sums = fits.values[first : min(first + BLOCK, last)]
        few = len(sums) < 16  # then vectorise over the points instead
        for q in range(len(sums)):
            x, square, total = fits.X[fits.scored[first + q]], 0.0, offset
            for k in range(len(x)):
                block.columns[k, q], square = x[k], square + x[k] * x[k]
            if few:
                kernel_values(kernel, x, square, points, cache.work)
                for i in range(len(weights)):
                    total += weights[i] * cache.work[i]
            block.squares[q], sums[q] = square, total
        values = work.block_values[: len(sums)]
        for i in range(0 if few else len(weights)):
            weight = weights[i]
            if weight != 0:
                kernel_values(kernel, points.rows[i], points.squares[i], block, values)
                for q in range(len(sums)):
                    sums[q] += weight * values[q]
