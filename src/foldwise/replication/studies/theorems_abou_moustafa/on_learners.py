"""The paper's inequalities on real learners, by fresh draws."""

from dataclasses import replace

import pandas as pd

from foldwise.replication.bounds.laws import Draws, FoldSizes, check_sizes
from foldwise.replication.bounds.sampled import Sampler
from foldwise.replication.statement import Row
from foldwise.replication.studies.theorems_abou_moustafa import statements
from foldwise.seeds import stream
from foldwise.simulation.config import Deltas, Positive, Size
from foldwise.simulation.datasets import Population, Table
from foldwise.simulation.setting import Setting


def check(setting: Setting, *, sizes: FoldSizes, population: Size, seed: int, **_: object) -> None:
    check_sizes(sizes)
    smallest = min(n - min(2, k - 1) * n // k for n, k in sizes)
    largest = max(n for n, _k in sizes)
    as_population(setting, population, seed).check("sizes", smallest=smallest, largest=largest)


def run(
    setting: Setting,
    *,
    sizes: FoldSizes,
    deltas: Deltas,
    population: Size,
    loss_cap: Positive,
    error_draws: Draws,
    stability_draws: Draws,
    fold_draws: Draws,
    seed: int,
) -> pd.DataFrame:
    """Checks on a real learner, with the `sizes`, `deltas` and columns of `coin_checks`.

    A synthetic distribution is cut to `population` rows, which are resampled. A squared loss is cut
    off at `loss_cap`. `error_draws` samples measure CV and R(h), `stability_draws` the bounds'
    coefficients, and `fold_draws` V, V_DEL and the hold-out.
    """
    resampled = as_population(setting, population, seed)
    rows: list[Row] = []
    for n, k in sizes:
        sampler = Sampler(resampled, n, k, population, seed, loss_cap)
        errors, of = sampler.errors(error_draws), sampler.coefficients(stability_draws)
        folds = sampler.folds(fold_draws)
        where = {"dataset": setting.dataset, "learner": setting.learner, "n": n, "k": k}
        laws = errors.risk, of.drop_row, folds.row_risk_change
        rows += statements.quoted(k, errors, folds, **where)
        rows += statements.efron_stein(k, errors, folds, **where)
        rows += statements.term_one(of, errors, folds, None, deltas, **where)
        rows += statements.term_two(n, *laws, None, deltas, **where)
        rows += [statements.term_three(of, **where), *statements.whole(of, errors, deltas, **where)]
    return pd.DataFrame(rows)


def as_population(setting: Setting, size: int, seed: int) -> Setting:
    """Resample a table, or `size` rows of a distribution: rows are i.i.d. and every risk is exact.

    A risk from a test set would add its own noise to the quantile that a bound is held against.
    """
    source = setting.distribution
    if isinstance(source, Table):
        X, y = source.X, source.y
    else:
        X, y = source.sample(size, stream(seed, "population", setting.dataset))
    return replace(setting, distribution=Population(X, y, source.task))
