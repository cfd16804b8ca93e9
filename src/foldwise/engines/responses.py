"""From each class's log-probability, up to a constant, to what a classifier returns."""

import numpy as np
from scipy.special import softmax

from foldwise.cv.problem import Problem
from foldwise.cv.splits import Splits
from foldwise.engines.batches import fits_with
from foldwise.engines.guard import Answer, Outputs, Wanted

# A fit is refitted if rounding could move a probability, or a decision value of size 1, this far.
LARGEST_ERROR = 1e-7


def from_scores(
    problem: Problem, plan: Splits, scores: np.ndarray, errors: np.ndarray, wanted: Wanted
) -> Answer:
    """Scores and the bounds on their errors have a row per scored row and a column per class."""
    entries, winners = np.arange(len(scores)), scores.argmax(axis=1)
    errors = errors + errors[entries, winners, None]
    leads = scores[entries, winners, None] - scores - errors
    leads[entries, winners] = np.inf
    outputs: Outputs = {}
    sure = np.isfinite(scores)
    if "predict" in wanted:
        outputs["predict"] = np.asarray(problem.classes)[winners]
        sure &= leads > 0
    if "predict_proba" in wanted:
        outputs["predict_proba"] = softmax(scores, axis=1)
        sure &= errors * np.exp(-leads.clip(min=0)) < LARGEST_ERROR
    if "decision_function" in wanted:
        is_binary = scores.shape[1] == 2
        outputs["decision_function"] = scores[:, 1] - scores[:, 0] if is_binary else scores
        sure &= errors < LARGEST_ERROR * (1 + np.abs(scores))
    return outputs, fits_with(~sure.all(axis=1), plan.scored)
