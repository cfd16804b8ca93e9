"""The calibration slope and intercept: logistic regressions of the outcome on the log-odds.

For the slope both coefficients are fitted. For the intercept the slope is held at 1, which gives
calibration in the large.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display.wording import count, number
from foldwise.metrics.score import HeldOut, Linearised, Request, Score, Threshold, class_totals

NEWTON_STEPS = 100


@dataclass(frozen=True, kw_only=True, eq=False)
class Calibration(Score):
    """`positive` is the position of the class whose probability is judged."""

    classes: np.ndarray
    positive: int
    is_slope: bool

    def value(self, y: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> float:
        return float(self._fit(y, self._log_odds(predictions), weights)[-1])

    def caveats(
        self, y: np.ndarray, predictions: np.ndarray, weights: np.ndarray
    ) -> list[Diagnostic]:
        if not (certain := int(((predictions == 0).any(axis=1) & (weights > 0)).sum())):
            return []
        sentence = (
            f"In {count(certain, 'row')} a probability is exactly 0, whose log-odds are infinite. "
            f"It counts as {number(_least(predictions), 2)}, half of the next lowest, and the "
            f"{self.label} depends on that choice."
        )
        return [Diagnostic("certain_probability", sentence)]

    def linearise(self, held_out: HeldOut) -> Linearised:
        y, weights = held_out.y, held_out.weights
        log_odds = self._log_odds(held_out.predictions)
        coefficients = self._fit(y, log_odds[:, 0], weights)
        terms, fitted = self._regression(log_odds, coefficients)
        outcomes = y == self.classes[self.positive]
        gradients = terms * (outcomes[:, None] - fitted)[..., None]
        curvatures = np.einsum("rj,rja,rjb->rjab", fitted * (1 - fitted), terms, terms)
        inverse = np.linalg.inv(np.average(curvatures[:, 0], axis=0, weights=weights))
        influences = gradients @ inverse
        if held_out.has_further_fits:
            coefficients -= inverse @ _pooling_term(held_out, influences, curvatures)
        return Linearised(-(coefficients + influences)[..., -1])

    def _log_odds(self, probabilities: np.ndarray) -> np.ndarray:
        if (probabilities == 0).any(axis=-1).all():
            raise ValueError(f"{self.name} is undefined: every probability is 0 or 1")
        logarithms = np.log(np.maximum(probabilities, _least(probabilities)))
        return logarithms[..., self.positive] - logarithms[..., 1 - self.positive]

    def _regression(
        self, log_odds: np.ndarray, coefficients: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The terms that the coefficients multiply, and the probabilities that they then give."""
        ones = np.ones_like(log_odds)
        terms = np.stack([ones, log_odds] if self.is_slope else [ones], axis=-1)
        return terms, special.expit(terms @ coefficients + (0 if self.is_slope else log_odds))

    def _fit(self, y: np.ndarray, log_odds: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The coefficients of greatest likelihood, by Newton's method with bounded steps."""
        class_totals(self.name, self.classes, y, weights)
        outcomes, counted = y == self.classes[self.positive], weights > 0
        events, others = log_odds[counted & outcomes], log_odds[counted & ~outcomes]
        if self.is_slope and (events.min() >= others.max() or events.max() <= others.min()):
            raise ValueError(
                f"{self.name} is undefined: the probabilities are all alike, or separate the "
                "classes perfectly"
            )
        coefficients = np.zeros(1 + self.is_slope)
        for _ in range(NEWTON_STEPS):
            terms, fitted = self._regression(log_odds, coefficients)
            curvature = terms.T * (weights * fitted * (1 - fitted)) @ terms
            step = np.linalg.solve(curvature, terms.T @ (weights * (outcomes - fitted)))
            move = math.sqrt(np.average((terms @ step) ** 2, weights=weights))
            coefficients += step / max(move / 2, 1)
            if move < 1e-10:
                return coefficients
        raise ValueError(f"{self.name} is undefined: its logistic regression does not converge")


def _least(probabilities: np.ndarray) -> float:
    return float(probabilities[probabilities > 0].min() / 2)


def _pooling_term(held_out: HeldOut, influences: np.ndarray, curvatures: np.ndarray) -> np.ndarray:
    """The bias of coefficients fitted to the outputs of all folds together, times the curvature.

    Their error is the mean gradient over the mean curvature. A fold whose outcomes happen to suit
    the model has a high gradient, and it also sharpens the fits that train on it, which raises the
    other folds' curvature. So high gradients are divided by more than low ones, and the slope runs
    low. The further fits show how far each fold raises the others' curvature.
    """
    fold, columns = held_out.fold, np.asarray(held_out.columns)
    k = len(columns)
    shares = sparse.csr_array(
        (held_out.weights / len(fold), (fold, np.arange(len(fold)))), (k, len(fold))
    )
    moves = shares @ influences[:, 0]
    changes = curvatures[:, :1] - curvatures
    rises = (shares @ changes.reshape(len(fold), -1)).reshape(k, *changes.shape[1:])
    tested, dropped = np.nonzero(columns >= 0)
    term = np.einsum("pab,pb->a", rises[tested, columns[tested, dropped]], moves[dropped])
    return -term * k * (k - 1) / (len(tested) - k)


def score(request: Request, threshold: Threshold | None, is_slope: bool) -> Calibration:
    return Calibration(
        **request.about,
        best=0.0,
        low=-math.inf,
        pooled=False,
        corrects_pooling=True,
        by_class=True,
        about_class=not is_slope,
        target=float(is_slope),
        positive=request.positive,
        is_slope=is_slope,
    )
