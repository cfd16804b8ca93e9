"""What an interval costs for a model that no engine serves, beside ten ordinary folds."""

from functools import cache, partial

from lightgbm import LGBMClassifier
from measure import duration, gaussian_rows, timed
from sklearn.model_selection import cross_val_score

import foldwise as fw

MODEL = LGBMClassifier(n_jobs=1, verbose=-1)
SIZE = 10_000
ROWS = {"booster-default": None, "booster-15": 15}


def run(name: str) -> dict[str, str]:
    call = partial(fw.risk_interval, MODEL, *gaussian_rows(SIZE), max_fits=ROWS[name])
    result, seconds = timed(call)
    return {
        "Plan": "the default" if ROWS[name] is None else f"`max_fits={ROWS[name]}`",
        "Fits": str(result.n_fits),
        "Time": duration(seconds),
        "Time / that of ten folds": f"{seconds / _ten_folds():.2f}",
    }


@cache
def _ten_folds() -> float:
    return timed(partial(cross_val_score, MODEL, *gaussian_rows(SIZE), cv=10))[1]
