"""Scores of predicted labels, such as F1: functions of three totals per class.

The totals are the weight of a class's rows that were predicted rightly, of all its rows, and of the
rows predicted to be in it. A formula takes them as arrays with an entry per class. It must accept
complex numbers, since it is differentiated by a complex step.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn import metrics

from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display.wording import listing, option
from foldwise.metrics.score import HeldOut, Linearised, Request, Score, Threshold, class_totals

PerClass = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
STEP = 1e-30


class Formula(NamedTuple):
    """`terms` gives some numbers for each class; `combine` takes their sums over the classes."""

    terms: Callable[[np.ndarray, np.ndarray, np.ndarray], Sequence[np.ndarray]]
    combine: Callable[..., Any]

    def value(self, totals: np.ndarray) -> float:
        return float(self.combine(*np.sum(self.terms(*totals), axis=1)))

    def slopes(self, totals: np.ndarray) -> np.ndarray:
        """The derivative by each total. A class moves only its own terms, so all step at once."""
        terms = np.array(self.terms(*totals))
        sums, slopes = terms.sum(axis=1, keepdims=True), []
        for step in 1j * STEP * np.eye(3)[:, :, None]:
            moves = 1j * np.imag(self.terms(*(totals + step)))
            slopes.append(self.combine(*(sums + moves)).imag / STEP)
        return np.array(slopes)


@dataclass(frozen=True, kw_only=True, eq=False)
class ConfusionScore(Score):
    """`divides_by` are the classes whose predicted total is a denominator of the formula.

    `recall_of` is the class of a score that depends on the rows of that class alone.
    """

    formula: Formula
    classes: np.ndarray
    divides_by: tuple[int, ...] = ()
    recall_of: int | None = None

    def value(self, y: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> float:
        return self.formula.value(self._totals(y, predictions, weights))

    def caveats(
        self, y: np.ndarray, predictions: np.ndarray, weights: np.ndarray
    ) -> list[Diagnostic]:
        _, actual, predicted = self._totals(y, predictions, weights)
        found: list[Diagnostic] = []
        if np.count_nonzero(actual) == 1:
            return found
        if not actual.all():
            sentence = (
                f"No tested row has class {listing(self.classes[actual == 0])}, so the "
                f"{self.label} does not show how well that class is found."
            )
            found.append(Diagnostic("untested_class", sentence))
        if never := [self.classes.tolist()[c] for c in self.divides_by if predicted[c] == 0]:
            sentence = (
                f"The model never predicts class {', '.join(map(repr, never))}, whose precision is "
                "therefore undefined. It counts as 0, as in scikit-learn."
            )
            found.append(Diagnostic("unpredicted_class", sentence))
        elif np.count_nonzero(predicted) == 1:
            only = self.classes.tolist()[predicted.argmax()]
            sentence = (
                f"The model predicts class {only!r} for every row, so {self.name} says little."
            )
            found.append(Diagnostic("unpredicted_class", sentence))
        return found

    def linearise(self, held_out: HeldOut) -> Linearised:
        totals = self._totals(held_out.y, held_out.own, held_out.weights)
        shortfall = 1 - self.formula.value(totals)
        right, actual, predicted = self.formula.slopes(totals)

        def loss(truth: np.ndarray, guess: np.ndarray) -> np.ndarray:
            return shortfall - ((truth == guess) * right[truth] + actual[truth] + predicted[guess])

        table = loss(self._positions(held_out.y)[:, None], self._positions(held_out.predictions))
        # Each class is guessed rightly, or wrongly as one of the classes that move the score most.
        every, outermost = np.arange(len(right)), np.argsort(predicted)[[0, 1, -2, -1]]
        possible = np.append(loss(every, every), loss(every[:, None], outermost))
        is_defined = not self.divides_by or totals[2, list(self.divides_by)].any()
        return Linearised(table, (possible.min(), possible.max()), is_defined=bool(is_defined))

    def _totals(self, y: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> np.ndarray:
        actual = np.bincount(self._positions(y), weights, len(self.classes))
        if np.count_nonzero(actual) < 2 and (self.recall_of is None or not actual[self.recall_of]):
            class_totals(self.name, self.classes, y, weights)
        chosen = self._positions(predictions)
        right = np.bincount(chosen, weights * (y == predictions), len(actual))
        return np.array([right, actual, np.bincount(chosen, weights, len(actual))]) / weights.sum()

    def _positions(self, labels: np.ndarray) -> np.ndarray:
        positions = np.searchsorted(self.classes, labels)
        if (self.classes.take(positions, mode="clip") != labels).any():
            raise ValueError(f"{self.name} is undefined: the model predicts labels that y lacks")
        return positions


def precision(right: np.ndarray, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return _ratio(right, predicted)


def recall(right: np.ndarray, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return _ratio(right, actual)


def f_beta(
    right: np.ndarray, actual: np.ndarray, predicted: np.ndarray, beta: float = 1.0
) -> np.ndarray:
    return _ratio((1 + beta**2) * right, beta**2 * actual + predicted)


def jaccard(right: np.ndarray, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return _ratio(right, actual + predicted - right)


def _ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """As in scikit-learn, 0/0 is 0."""
    is_defined = denominator.real > 0
    return is_defined * numerator / np.where(is_defined, denominator, 1)


def _matthews_terms(right: Any, actual: Any, predicted: Any) -> list[np.ndarray]:
    return [right, actual, actual * predicted, actual**2, predicted**2, predicted.real > 0]


def _matthews(
    right: Any, total: Any, chance: Any, actual_squares: Any, predicted_squares: Any, guessed: Any
) -> Any:
    variances = (total**2 - actual_squares) * (total**2 - predicted_squares)
    varies = np.real(guessed) > 1
    return varies * (right * total - chance) / np.sqrt(np.where(varies, variances, 1))


def _weighted_terms(per_class: PerClass, average: str | int, *totals: Any) -> list[np.ndarray]:
    """Each class's value times its weight in the average, and that weight.

    As in scikit-learn, a macro average is over the classes that occur or are predicted, and a
    balanced one over those that occur.
    """
    _, actual, predicted = totals
    if average == "weighted":
        weights = actual
    elif average in ("macro", "balanced"):
        weights = 1.0 * ((actual + predicted * (average == "macro")).real > 0)
    else:
        weights = 1.0 * (np.arange(len(actual)) == average)
    return [weights * per_class(*totals), weights]


def _totals_as_terms(*totals: np.ndarray) -> Sequence[np.ndarray]:
    return totals


def averaged(per_class: PerClass, average: str | int) -> Formula:
    """`average` is one of scikit-learn's, "balanced", or the position of the one class to score."""
    if average == "micro":
        return Formula(_totals_as_terms, per_class)
    return Formula(partial(_weighted_terms, per_class, average), np.divide)


PER_CLASS: dict[Callable, PerClass] = {
    metrics.precision_score: precision,
    metrics.recall_score: recall,
    metrics.f1_score: f_beta,
    metrics.fbeta_score: f_beta,
    metrics.jaccard_score: jaccard,
}


def recognise(request: Request, y: np.ndarray) -> Score | None:
    name, classes = request.name, request.classes
    if classes is None or request.response != "predict" or request.sign < 0:
        return None
    score = partial(ConfusionScore, **request.about, high=1.0, by_class=True)
    if request.is_for(metrics.matthews_corrcoef):
        return score(
            formula=Formula(_matthews_terms, _matthews), high=2.0, by_class=len(classes) == 2
        )
    if request.is_for(metrics.balanced_accuracy_score):
        return score(formula=averaged(recall, "balanced"))
    per_class = PER_CLASS.get(request.function)
    if per_class is None or not request.is_for(request.function, "average", "pos_label", "beta"):
        return None
    if request.function is metrics.fbeta_score:
        if not 0 < request.options.get("beta", 0) < np.inf:
            return None
        per_class = partial(f_beta, beta=request.options["beta"])
    average = request.options.get("average", "binary")
    scored = () if average == "micro" else tuple(range(len(classes)))
    if average == "binary":
        if len(classes) > 2:
            raise ValueError(
                f"{name} is for two classes, but y has {len(classes)}: choose an average over "
                "classes, as in 'f1_macro' or 'recall_weighted'"
            )
        average = request.positive
        scored = (average,)
    elif average == "samples":
        raise ValueError(f"{name} is for multilabel targets, but y must hold one label per row")
    elif average not in ("micro", "macro", "weighted"):
        return None
    return score(
        formula=averaged(per_class, average),
        recall_of=average if per_class is recall and isinstance(average, int) else None,
        divides_by=scored if per_class is precision else (),
        about_class=isinstance(average, int),
        by_class=average not in ("micro", "weighted"),
    )


def specificity(request: Request, threshold: Threshold | None) -> Score:
    """The recall of the negative class."""
    negative, score = 1 - request.positive, partial(ConfusionScore, **request.about, high=1.0)
    formula = averaged(recall, negative)
    return score(by_class=True, about_class=True, formula=formula, recall_of=negative)


def net_benefit(request: Request, threshold: Threshold | None) -> Score:
    """True positives less false ones, per row. A false one counts by the threshold's odds."""
    if threshold is None:
        raise ValueError(
            f"net_benefit needs {option('threshold')}: the probability from which you would act, "
            "which also sets the cost of a false alarm"
        )
    odds = threshold.probability / (1 - threshold.probability)
    formula = Formula(partial(_benefit_terms, odds, threshold.position), np.divide)
    return ConfusionScore(**request.about, high=1 + odds, formula=formula)


def _benefit_terms(
    odds: float, positive: int, right: np.ndarray, actual: np.ndarray, predicted: np.ndarray
) -> list[np.ndarray]:
    is_positive = np.arange(len(actual)) == positive
    return [is_positive * (right - odds * (predicted - right)), actual]
