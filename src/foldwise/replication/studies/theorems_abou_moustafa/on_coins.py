"""Every inequality of the 2017 paper on coins, exactly wherever the outcomes can be listed."""

from collections.abc import Iterator
from itertools import product
from typing import Annotated, Any

import numpy as np
import pandas as pd
from annotated_types import Ge, Le, MinLen

from foldwise.replication.bounds import printed
from foldwise.replication.bounds.coins import RULES, Coin, CrossValidated, check_exact_sizes
from foldwise.replication.bounds.laws import Draws, FoldSizes
from foldwise.replication.bounds.listed import Listed, Losses
from foldwise.replication.statement import Row
from foldwise.replication.studies.theorems_abou_moustafa import statements
from foldwise.simulation.config import Deltas, NotNegative, Probability
from foldwise.simulation.estimates import exact

Coins = Annotated[list[tuple[str, Probability, NotNegative]], MinLen(1)]

# §4's inequalities take a cumulant at hundreds of slopes, so they keep to small laws.
SMALL_LAW = 10_000

# The counterexamples that are no rule of `coins.py`. The last two are those to Cheng's statements.
OTHERS: dict[str, Losses] = {
    "last_row": lambda rows: np.array([rows[-1], 1 - rows[-1]]),
    "nearest_neighbour": lambda rows: np.array([rows.min(axis=0), 1 - rows.max(axis=0)]),
    "alternating memoriser": lambda rows: np.full((2, *rows.shape[1:]), 1 - len(rows) % 2),
}
LISTED_SIZES = [(6, 3), (9, 3), (10, 5)]

ADMISSIBLE = statements.THEOREM_4.reading(
    "admissible a",
    statements.NOISE,
    assumptions=f"{statements.SYMMETRIC}, k ≥ 3 equal folds, a·|Z − Z₋ᵢ| ≤ 1 on every sample",
)


def check(*, coins: Coins, sizes: FoldSizes, **_: object) -> None:
    check_exact_sizes(sizes)
    for rule, *_rest in coins:
        if rule not in RULES:
            raise ValueError(f"coins: unknown rule {rule!r}; choose from {', '.join(RULES)}")


def run(
    *,
    coins: Coins,
    sizes: FoldSizes,
    deltas: Deltas,
    draws: Draws,
    seed: int,
    counterexample_size: Annotated[int, Ge(3), Le(10_000)] = 4000,
) -> pd.DataFrame:
    """Checks on coins. `coins` holds (rule, p, penalty), and needs `mean` with some penalty.

    `sizes` holds (n, k), where k divides n. `draws` samples stand in where the outcomes are too
    many to list, and a δ of `deltas` that fewer than 5 would resolve is skipped. A mean with a
    penalty also meets Theorem 4 alone, at n = k = `counterexample_size`. The counterexamples that
    are no such rule are checked at each p, on every sample of a few rows.

    Further columns: `failure`, the chance that a bound fails; `a` and `largest_deletion`, whose
    product Lemma 1 needs to be at most 1; `part_a` to `part_c` of the repair; `variable` and
    `slope`, the Z and λ of §4; and for Assumptions 1 and 2 the `deciding_q`, the `u_alone` that
    suffices with w = 0, and `w_at_first_q`.
    """
    rows: list[Row] = []
    for coin in (Coin(*entry) for entry in coins):
        for n, k in sizes:
            rows += _cross_validation(CrossValidated(coin, n, k, draws, seed), deltas)
        for n in sorted({n for n, _ in sizes}):
            rows += _risk(coin, n, deltas)
        n = counterexample_size
        if coin.rule == "mean" and coin.penalty and (n, n) not in sizes:
            rows += _theorem_4(CrossValidated(coin, n, n), deltas)
    for learner, p, (n, k) in product(OTHERS, sorted({p for _, p, _ in coins}), LISTED_SIZES):
        checks = _listed(Listed(OTHERS[learner], p, n, k), learner, deltas)
        is_symmetric = learner != "last_row"
        rows += [c for c in checks if is_symmetric or statements.SYMMETRY not in c["assumptions"]]
    return pd.DataFrame([*rows, *statements.chernoff_step()])


def _listed(case: Listed, learner: str, deltas: list[float]) -> Iterator[Row]:
    n, k, of, errors, folds = case.n, case.k, case.coefficients, case.errors, case.folds
    names: Row = {"dataset": "coin", "learner": learner, "p": case.p}
    setting, (of_cv, of_risk) = names | {"n": n, "k": k}, case.deletion_variances
    yield from statements.quoted(k, errors, folds, **setting)
    yield from statements.growth_and_chain(case.change, n, n // k, **names)
    yield from statements.efron_stein(k, errors, folds, **setting)
    yield from statements.exponential(errors.cv, of_cv, deltas, **setting, variable="Z = CV")
    yield from statements.exponential(errors.risk, of_risk, deltas, **setting, variable="Z = R(h)")
    yield from statements.term_one(of, errors, folds, of_cv, deltas, **setting)
    laws = errors.risk, of.drop_row, folds.row_risk_change, of_risk
    yield from statements.term_two(n, *laws, deltas, **setting)
    yield statements.term_three(of, **setting)
    yield from statements.whole(of, errors, deltas, case.any_second_fold, **setting)


def _cross_validation(case: CrossValidated, deltas: list[float]) -> Iterator[Row]:
    setting = {**case.coin.description, "n": case.n, "k": case.k}
    of, errors, folds = case.coefficients, case.errors, case.folds
    variance = case.deletion_variance if case.k > 2 else None
    yield from statements.quoted(case.k, errors, folds, **setting)
    yield from statements.efron_stein(case.k, errors, folds, **setting)
    if (case.n - case.m + 1) * (case.m + 1) ** 2 <= SMALL_LAW:
        yield from statements.growth_and_chain(
            case.coin.change, case.n, case.m, **case.coin.description
        )
    if variance is not None and variance.is_exact and len(variance.values) <= SMALL_LAW:
        yield from statements.exponential(errors.cv, variance, deltas, **setting, variable="Z = CV")
    yield from statements.term_one(of, errors, folds, variance, deltas, **setting)
    yield statements.term_three(of, **setting)
    yield from _theorem_4(case, deltas)


def _theorem_4(case: CrossValidated, deltas: list[float]) -> Iterator[Row]:
    setting = {**case.coin.description, "n": case.n, "k": case.k}
    yield from statements.whole(case.coefficients, case.errors, deltas, **setting)
    yield from admissible(case, deltas, **setting)


def _risk(coin: Coin, n: int, deltas: list[float]) -> Iterator[Row]:
    setting = {**coin.description, "n": n}
    risk, variance = coin.risk_and_deletion_variance(n)
    yield from statements.exponential(risk, variance, deltas, **setting, variable="Z = R(h)")
    laws = risk, coin.change(n, 1), coin.risk_change(n, 1), variance
    yield from statements.term_two(n, *laws, deltas, **setting)


def admissible(case: CrossValidated, deltas: list[float], **setting: Any) -> Iterator[Row]:
    """Theorem 4 under every condition that its proof uses, if every outcome is listed.

    The theorem allows any a > 0. But Lemma 1 applies Theorem 2 to aZ, which needs a·|Z − Z₋ᵢ| ≤ 1
    on every sample, for Z = CV and Z = R(h). A failure at a larger a could be blamed on that gap.
    """
    of, error = case.coefficients, case.errors.cv - case.errors.risk
    if of.drop_second_fold is None or not error.is_exact:
        return
    first = printed.Term.of(of.k, of.drop_second_fold.norm)
    second = printed.Term.of(of.n, of.drop_row.norm)
    scales = printed.SCALES[printed.SCALES * case.largest_deletion <= 1]
    for delta in deltas:
        bound, a = printed.theorem_4(first, second, float(of.drop_fold.norm(2)), delta, scales)
        row = statements.with_failure(ADMISSIBLE, error, exact(bound), delta, setting)
        yield row | {"a": a, "largest_deletion": case.largest_deletion}
