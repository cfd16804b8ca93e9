"""The statements of Abou-Moustafa and Szepesvári 2017, and their checks on given laws.

They come in the paper's order: what §1 quotes, §3, the tools of §4, and then §5's terms I, II and
III, Theorem 4 and the repairs.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import logsumexp

from foldwise.replication.bounds import printed, tail_bounds
from foldwise.replication.bounds.laws import Coefficients, Errors, FoldEffects, Law, functional
from foldwise.replication.statement import ABOU_MOUSTAFA, Row, Statement
from foldwise.simulation.estimates import absolute, increasing, normal, smallest
from foldwise.uncertainty import Estimate

stated = partial(Statement, ABOU_MOUSTAFA)
SYMMETRY = "a symmetric learner"
"""The assumption that keeps a statement from a learner that minds the order of its rows."""

BLUM = stated(
    "1",
    "Blum et al.",
    "‖CV − the mean of R(h₋ᵢ)‖_q",
    "‖one fold's error − R(h₋ᵢ)‖_q",
    "equal folds",
)
KALE = stated(
    "1",
    "Kale et al.",
    "the variance of CV",
    "V/k + (1 − 1/k) β √(V/2)",
    f"{SYMMETRY}; each variance is of the estimate itself, as §1 words it",
    cause="the estimate taken for its error",
)
KALE_REPAIRED = KALE.repair(
    left="the variance of CV less the mean of R(h₋ᵢ)",
    assumptions=f"{SYMMETRY}; each variance is of an estimate less its models' risk",
)
GROWTH = stated("3", "Section 3 growth in q", "β_q(n, m)", "β_2q(n, m)", "none", "identity")
CHAIN = stated("3", "Section 3 chain", "β_q(n, m)", "Σⱼ β_q(n − j, 1)", "none")
THEOREM_1 = stated("4", "Theorem 1", "Var Z", "E V", "Z is CV, as a function of k folds")
COROLLARY_1 = stated("4", "Corollary 1", "E V", "E V_DEL", "Z and Z₋ᵢ of equation 8")
THEOREM_2 = stated(
    "4.1",
    "Theorem 2",
    "log E exp λ(Z − EZ)",
    "λθ/(1 − λθ) log E exp(λV_DEL/θ)",
    "|Z − Z₋ᵢ| ≤ 1, λ ≤ 1, the best θ",
)
THEOREM_3A = stated(
    "4.1", "Theorem 3a", "‖X‖_2q", "(q! A^q + (2q)! B^2q)^(1/2q)", "X meets equation 5 with (v, c)"
)
THEOREM_3B = stated(
    "4.1",
    "Theorem 3b",
    "the smallest v in equation 5 at c = 1.46w",
    "4(1.1u + 0.73²w²)",
    "‖X‖_2q ≤ max(√(qu), qw) for every q",
)
LEMMA_1 = stated(
    "4.1.1",
    "Lemma 1",
    "the 1 − δ quantile of |Z − EZ|",
    "the bound at the best a, v and c",
    "|Z − Z₋ᵢ| ≤ 1; a is free, though the proof needs a|Z − Z₋ᵢ| ≤ 1",
)
LEMMA_1_STEP = stated(
    "4.1.1",
    "Lemma 1, Chernoff step",
    "t²/(4p + 2qt/3)",
    "the supremum over λ of λt − λ²p/(1 − qλ)",
    "p, q and t are positive",
    cause="a constant in a proof",
)
LEMMA_1_STEP_REPAIRED = LEMMA_1_STEP.repair(
    left="L", right="that supremum at t = 2√(pL) + 4qL/3, which is all that the lemma needs"
)


def chernoff_step() -> Iterator[Row]:
    """Both sides depend only on qt/p, up to a common factor. So p = q = 1 loses nothing."""
    for t in (0.01, 1.0, 100.0):
        yield LEMMA_1_STEP.check(t**2 / (4 + 2 * t / 3), rate_function(t, 1, 1), t=t)
    for log in (0.01, 1.0, 100.0):
        reached = rate_function(2 * log**0.5 + 4 * log / 3, 1, 1)
        yield LEMMA_1_STEP_REPAIRED.check(log, reached, L=log)


def quoted(k: int, errors: Errors, folds: FoldEffects, /, **setting: Any) -> Iterator[Row]:
    for q in (2, 4):
        yield BLUM.check(folds.cv_gap.size(q), folds.holdout_gap.size(q), trivial=1, **setting, q=q)
    readings = {
        KALE_REPAIRED: (second_moment(folds.cv_gap), second_moment(folds.holdout_gap)),
        KALE: (errors.cv.variance(), folds.holdout.variance()),
    }
    for statement, (of_cv, of_holdout) in readings.items():
        bound = increasing(partial(printed.kale, k=k), of_holdout, folds.replace_row.size(2))
        yield statement.check(of_cv, bound, trivial=1, **setting)


def growth_and_chain(
    change_of: Callable[[int, int], Law], n: int, m: int, /, **setting: Any
) -> Iterator[Row]:
    """`change_of` gives the law of Definition 1 for n and m."""
    change, steps = change_of(n, m), [change_of(n - j, 1) for j in range(m)]
    setting |= {"n": n, "m": m}
    for q in (1, 2, 8):
        yield GROWTH.check(change.size(q), change.size(2 * q), trivial=1, **setting, q=q)
        if m > 1:
            total = sum(step.size(q).value for step in steps)
            yield CHAIN.check(change.size(q), total, trivial=1, **setting, q=q)


def efron_stein(k: int, errors: Errors, folds: FoldEffects, /, **setting: Any) -> Iterator[Row]:
    mean_v = increasing(lambda each: k * each, folds.resampling.size(1))
    yield THEOREM_1.check(errors.cv.variance(), mean_v, trivial=0.25, **setting)
    if folds.deletion is not None:
        yield COROLLARY_1.check(mean_v, second_moment(folds.deletion, k), trivial=k, **setting)


def exponential(
    z: Law, deletion_variance: Law, deltas: list[float], **setting: Any
) -> Iterator[Row]:
    """Theorems 2 and 3 and Lemma 1, for a Z and its V_DEL whose laws are exact."""
    if z.variance().value < CONSTANT**2:
        return
    for slope in (0.1, 1.0):
        left = cumulant(z.centred, np.array([slope])).item()
        right = printed.theorem_2(partial(cumulant, deletion_variance), slope)
        yield THEOREM_2.check(left, right, **setting, slope=slope)
    yield from _tails_and_moments(z.centred, **setting)
    scales = np.append(0, np.geomspace(1e-4, 1, 20)) * deletion_variance.values.max()
    factors = variance_factor(deletion_variance, scales)
    for delta in deltas:
        bound = printed.lemma_1(deletion_variance.mean().value, factors, scales, delta)
        yield LEMMA_1.check(z.centred_tail(delta), bound, trivial=1, **setting, delta=delta)


def second_moment(law: Law, times: float = 1) -> Estimate:
    return increasing(lambda norm: times * norm**2, law.size(2))


def worst(left: np.ndarray, right: np.ndarray) -> tuple[float, float]:
    """Of several instances of one inequality, the sides of the one closest to failing."""
    at = np.argmax(left / np.maximum(right, 1e-100))
    return float(left.flat[at]), float(right.flat[at])


def _tails_and_moments(x: Law, **setting: Any) -> Iterator[Row]:
    q, scales = np.arange(1, 11), x.norm(2) * np.array([0, 0.1, 0.3, 1])
    factors = tail_variance_factor(x, scales)
    bounds = np.array([printed.theorem_3(v, c, q) for v, c in zip(factors, scales, strict=True)])
    yield THEOREM_3A.check(*worst(np.broadcast_to(x.norm(2 * q), bounds.shape), bounds), **setting)
    fit = printed.envelope(x.norm(2 * printed.ORDERS))
    needed = tail_variance_factor(x, fit.scale)
    yield THEOREM_3B.check(*worst(needed, fit.variance), **setting)


BOUNDED, SYMMETRIC = "a loss in [0, 1]", f"a loss in [0, 1], {SYMMETRY}"
BEST = "the bound at the best a, u and w"
ERROR = "the 1 − δ quantile of |CV − R(h)|"
TERM_II = "the 1 − δ quantile of |R(h) − E R(h)|"
FACTOR = "the smallest variance factor of V_DEL at c = 1.46w"

# The errors. Step 24, in the proof of Lemma 2, treats means over two folds as means over one.
# Lemma 4 takes every row to matter as much as the first, while §3 allows any learner.
NOISE, ORDER = "held-out noise dropped", "symmetry not assumed"
ASYMMETRIC = f"{BOUNDED}; the learner need not be symmetric"

LEMMA_2 = stated("5.1", "Lemma 2", "‖V_DEL‖_2q", "k β²_4q(n − m, m)", "k ≥ 3", cause=NOISE)
EQUATION_10 = stated("5.1", "Equation 10", "E V_DEL", "k β₂²(n − m, m)", "k ≥ 3", cause=NOISE)
LEMMA_2_REPAIRED = LEMMA_2.repair(
    right="k [β_4q(n − m, m) + ‖one fold's error − CV‖_4q/(k − 1)]²",
    assumptions=f"k ≥ 3, {SYMMETRY}",
)
ASSUMPTION_1 = stated(
    "5.1", "Assumption 1", "the w₁ that suffices with u₁ = 0", "k", BOUNDED, "identity"
)
COROLLARY_2 = stated(
    "5.1", "Corollary 2", FACTOR, "4(1.1u₁ + 0.73²w₁²)", "Assumption 1", cause=NOISE
)
LEMMA_3 = stated("5.1", "Lemma 3", "the 1 − δ quantile of |CV − E CV|", BEST, BOUNDED, cause=NOISE)
LEMMA_4 = stated("5.1", "Lemma 4", "‖V_DEL‖_2q", "n β²_4q(n, 1)", ASYMMETRIC, cause=ORDER)
LEMMA_4_SYMMETRIC = LEMMA_4.repair(", symmetric", assumptions=SYMMETRIC)
ASSUMPTION_2 = stated(
    "5.1", "Assumption 2", "the w₂ that suffices with u₂ = 0", "n", BOUNDED, "identity"
)
COROLLARY_3 = stated(
    "5.1",
    "Corollary 3",
    FACTOR,
    "4(1.1u₂ + 0.73²w₂²)",
    f"Assumption 2, {ASYMMETRIC}; w₂ is squared, as evidently meant",
    cause=ORDER,
)
COROLLARY_3_REPAIRED = COROLLARY_3.repair(assumptions=f"Assumption 2, {SYMMETRIC}")
COROLLARY_3_LITERAL = COROLLARY_3.reading(
    "literal",
    "misprint, a missing square",
    kind="misprint",
    right="4(1.1u₂ + 0.73²w₂)",
    assumptions=COROLLARY_3_REPAIRED.assumptions,
)
LEMMA_5 = stated("5.1", "Lemma 5", TERM_II, BEST, ASYMMETRIC, cause=ORDER)
LEMMA_5_SYMMETRIC = LEMMA_5.repair(", symmetric", assumptions=SYMMETRIC)
LEMMA_6 = stated("5.1", "Lemma 6", "|E R(h) − E CV|", "β₂(n, m)", "none")
THEOREM_4 = stated("5.2", "Theorem 4", ERROR, BEST, f"{BOUNDED}, k ≥ 3 equal folds", cause=NOISE)
THEOREM_4_REPAIRED = THEOREM_4.repair(right="min(A, B, C)", assumptions=BOUNDED)
THEOREM_4_PLUG_IN = THEOREM_4_REPAIRED.repair(
    ", plug-in", assumptions=f"{BOUNDED}; estimated inputs, with normal limits on the bound"
)


def term_one(
    of: Coefficients,
    errors: Errors,
    folds: FoldEffects,
    deletion_variance: Law | None,
    deltas: list[float],
    **setting: Any,
) -> Iterator[Row]:
    """CV about its mean. Without the law of V_DEL, only its mean is checked."""
    beta, k = of.drop_second_fold, of.k
    if beta is None or folds.deletion is None:
        return
    norms = {0.5: second_moment(folds.deletion, k)}
    if deletion_variance is not None:
        norms |= {q: deletion_variance.size(2 * q) for q in (1, 2)}
        yield LEMMA_2.check(norms[1], _deletion_bound(k, beta, 1), trivial=k, **setting, q=1)
    yield EQUATION_10.check(norms[0.5], _deletion_bound(k, beta, 0.5), trivial=k, **setting)
    for q, norm in norms.items():
        bound = increasing(
            partial(tail_bounds.lemma_2_repaired, k), beta.size(4 * q), folds.spread.size(4 * q)
        )
        yield LEMMA_2_REPAIRED.check(norm, bound, trivial=k, **setting, q=q)
    yield _assumption(ASSUMPTION_1, k, beta, setting)
    if deletion_variance is not None and deletion_variance.is_exact:
        fit = printed.Term.of(k, beta.norm).fit
        needed = variance_factor(deletion_variance, fit.scale)
        yield COROLLARY_2.check(*worst(needed, fit.variance), **setting)
    yield from _tail([LEMMA_3], errors.cv, k, beta, deltas, setting)


def term_two(
    n: int,
    risk: Law,
    beta: Law,
    deletion: Law,
    deletion_variance: Law | None,
    deltas: list[float],
    /,
    **setting: Any,
) -> Iterator[Row]:
    """R(h) about its mean, as printed and if symmetric. `deletion` is Z − Z₋ᵢ of equation 11."""
    norms = {0.5: second_moment(deletion, n)}
    if deletion_variance is not None:
        norms |= {q: deletion_variance.size(2 * q) for q in (1, 2)}
    for q, norm in norms.items():
        bound = _deletion_bound(n, beta, q)
        for statement in (LEMMA_4, LEMMA_4_SYMMETRIC):
            yield statement.check(norm, bound, trivial=n, **setting, q=q)
    yield _assumption(ASSUMPTION_2, n, beta, setting)
    if deletion_variance is not None:
        fit = printed.Term.of(n, beta.norm).fit
        needed = variance_factor(deletion_variance, fit.scale)
        yield COROLLARY_3_LITERAL.check(*worst(needed, fit.variance_in_corollary_3), **setting)
        for statement in (COROLLARY_3, COROLLARY_3_REPAIRED):
            yield statement.check(*worst(needed, fit.variance), **setting)
    yield from _tail([LEMMA_5, LEMMA_5_SYMMETRIC], risk, n, beta, deltas, setting)


def term_three(of: Coefficients, **setting: Any) -> Row:
    """E CV is E R(h₋ᵢ), so the bias is the mean change in risk, which has far less noise."""
    bias = absolute(of.risk_change.mean())
    return LEMMA_6.check(bias, of.drop_fold.size(2), trivial=1, **setting)


def whole(
    of: Coefficients,
    errors: Errors,
    deltas: list[float],
    any_second_fold: Law | None = None,
    /,
    **setting: Any,
) -> Iterator[Row]:
    """Theorem 4 and its repair, with the chance that each fails, and the repair's parts.

    Unless the learner is symmetric, the repair needs its own β̄, the norm of `any_second_fold`.
    """
    error = errors.cv - errors.risk
    averaged = replace(of, drop_second_fold=any_second_fold or of.drop_second_fold)
    for delta in error.resolved(deltas):
        if of.drop_second_fold is not None:
            yield with_failure(THEOREM_4, error, tail_bounds.theorem_4(of, delta), delta, setting)
        parts = tail_bounds.repair_parts(averaged, delta)
        bound = smallest(list(parts.values()))
        columns = {f"part_{name}": part.value for name, part in parts.items()}
        yield with_failure(THEOREM_4_REPAIRED, error, bound, delta, setting) | columns
        if not of.drop_fold.is_exact:
            # Limits that allow for changes too rare to be drawn are too wide to refute anything.
            plug_in = normal(bound.value, bound.stderr)
            yield with_failure(THEOREM_4_PLUG_IN, error, plug_in, delta, setting)


def with_failure(
    statement: Statement, error: Law, bound: Estimate, delta: float, setting: Row
) -> Row:
    """The check of a tail bound on |error|, with the chance that the bound fails."""
    row = statement.check(error.tail(delta), bound, trivial=1, **setting, delta=delta)
    chance = error.chance_beyond(bound.value)
    return row | {"failure": chance.value, "failure_stderr": chance.stderr}


def _deletion_bound(count: int, beta: Law, q: float) -> Estimate:
    return functional(lambda law: float(printed.deletion_bound(count, law.norm, np.array(q))), beta)


def _assumption(statement: Statement, count: int, beta: Law, setting: dict[str, Any]) -> Row:
    """The fit at either end: w alone, with the q that decides it, and u alone."""
    w = functional(lambda law: printed.Term.of(count, law.norm).fit.w[0], beta)
    slopes = printed.deletion_bound(count, beta.norm, printed.ORDERS) / printed.ORDERS
    return statement.check(w, count, **setting) | {
        "u_alone": printed.Term.of(count, beta.norm).fit.u[-1],
        "deciding_q": printed.ORDERS[slopes.argmax()],
        "w_at_first_q": slopes[0],
    }


def _tail(
    forms: list[Statement], z: Law, count: int, beta: Law, deltas: list[float], setting: Row
) -> Iterator[Row]:
    def bound(delta: float, law: Law) -> float:
        return printed.lemma_3(printed.Term.of(count, law.norm), delta)

    for delta in z.resolved(deltas):
        sides = z.centred_tail(delta), functional(partial(bound, delta), beta)
        yield from (form.check(*sides, trivial=1, **setting, delta=delta) for form in forms)


# A standard deviation below this is rounding error.
CONSTANT = 1e-12


def cumulant(law: Law, slopes: np.ndarray) -> np.ndarray:
    """log E exp(λX) for each λ of `slopes`."""
    values, mass = _atoms(law)
    return logsumexp(np.outer(slopes, values) + np.log(mass), axis=1)


def variance_factor(law: Law, scales: np.ndarray) -> np.ndarray:
    """For each scale c, the smallest v with X − EX in Γ(v, c) (equation 4), over a grid of λ."""
    variance = law.variance().value
    if variance < CONSTANT**2:
        return np.zeros(len(scales))
    values, mass = _atoms(law.centred)
    positive = np.geomspace(0.01, 700, 150) / np.abs(values).max()
    slopes = np.append(positive, -positive)
    exponents = np.outer(slopes, values)
    # Taking out the linear term, whose mean is 0, keeps a small cumulant accurate.
    cumulants = np.log1p((np.expm1(exponents) - exponents) @ mass)
    needed = 2 * cumulants / slopes**2 * (1 - np.outer(scales, np.abs(slopes)))
    return np.maximum(needed.max(axis=1), variance)


def tail_variance_factor(law: Law, scales: np.ndarray) -> np.ndarray:
    """For each scale c, the smallest v with which X − EX meets the tail bound of equation 5."""
    values, mass = _atoms(law.centred)
    # For each atom, the t at which exp(−t) is the chance of it or of one further out.
    outwards = np.where(values > 0, np.cumsum(mass[::-1])[::-1], np.cumsum(mass))
    t = np.maximum(-np.log(outwards), CONSTANT)
    return (np.maximum(np.abs(values) - np.outer(scales, t), 0) ** 2 / (2 * t)).max(axis=1)


def rate_function(t: float, p: float, q: float) -> float:
    """The supremum over 0 ≤ λ < 1/q of λt − λ²p/(1 − qλ).

    >>> rate_function(3, 1, 1)
    1.0
    """
    return ((p + q * t) ** 0.5 - p**0.5) ** 2 / q**2


def _atoms(law: Law) -> tuple[np.ndarray, np.ndarray]:
    values, which = np.unique(law.values, return_inverse=True)
    mass = np.bincount(which, law.weights)
    return values[mass > 0], mass[mass > 0] / mass.sum()
