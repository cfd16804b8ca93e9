import numpy as np
from refitting import fixed_model, pair_losses
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, PredefinedSplit

from foldwise.cv.arguments import make_problem
from foldwise.cv.problem import Options
from foldwise.inference.gaps import nested_table, optimism, split_half_estimate


def fixed_models(losses):
    return [fixed_model(row, 4) for row in losses]


def test_the_nested_table_holds_the_losses_of_a_grid_search_inside_each_fold():
    rng = np.random.default_rng(2)
    X = rng.normal(size=(30, 8))
    y, alphas = 0.7 * X[:, 0] + rng.normal(size=30), [1.0, 10.0, 100.0]
    table = nested_table(
        [
            pair_losses(make_problem(Ridge(alpha), X, y, Options(independent=True)), 4, None, 0)
            for alpha in alphas
        ]
    )
    total = make_scorer(lambda y, predicted: -((y - predicted) ** 2).sum())
    chosen = set()
    for fold in range(4):
        test = table.plan.fold[0] == fold
        inner = PredefinedSplit(table.plan.fold[0][~test])
        search = GridSearchCV(Ridge(), {"alpha": alphas}, scoring=total, cv=inner)
        errors = search.fit(X[~test], y[~test]).predict(X[test]) - y[test]
        np.testing.assert_allclose(table.losses[test], errors**2)
        chosen.add(search.best_index_)
    assert len(chosen) > 1


def test_choosing_on_half_of_the_rows_is_unbiased_among_equals():
    rng = np.random.default_rng(0)
    samples = rng.normal(size=(60, 10, 25))
    estimates = [split_half_estimate(fixed_models(losses), rng) for losses in samples]
    assert samples.mean(axis=2).min(axis=1).mean() < -0.25
    assert abs(np.mean(estimates)) < 3 * np.std(estimates) / np.sqrt(60) < 0.08


def test_a_rivals_one_wild_failure_is_not_charged_to_the_winner():
    rng = np.random.default_rng(0)
    losses = rng.normal([[1.0], [0.5]], size=(2, 100))
    losses[1, 0] = 1e9
    assert optimism(fixed_models(losses), 0, rng) < 0.3
