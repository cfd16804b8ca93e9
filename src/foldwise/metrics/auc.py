"""Scores of how a model orders rows: the area under the ROC curve, and average precision.

Holding a row out shifts a fit's outputs away from that row's class, so pooled outputs give a biased
value. Here two rows are compared under a fit that saw neither, or with that shift taken out.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from sklearn import metrics

from foldwise.metrics.score import HeldOut, Linearised, Request, Score, class_totals


class Comparisons:
    """Sums of weights over the rows that rank below each row. It sorts, and forms no pairs.

    Rows a and b are compared by ``outputs[a, fold[b]]`` and ``outputs[b, fold[a]]``. With one
    column of outputs, only rows of one fold are compared.
    """

    def __init__(self, outputs: np.ndarray, fold: np.ndarray) -> None:
        self._fold, self._within = fold, outputs.shape[1] == 1
        rows, columns = np.indices(outputs.shape).reshape(2, -1)
        own = fold[rows]
        other = own if self._within else columns
        distinct, ranks = np.unique(outputs[rows, columns], return_inverse=True)
        # A block holds the outputs of one fold's rows, from the fit that also left out another.
        # The key block × distinct + rank sorts by block, and within a block by output, so one
        # search among the keys finds an output's place in the opposite block.
        k = max(fold.max() + 1, outputs.shape[1])
        keys = (own * k + other) * len(distinct) + ranks
        order = np.argsort(keys)
        keys, self._rows = keys[order], rows[order]
        opposite = ((other * k + own) * len(distinct))[order]
        self._first = np.searchsorted(keys, opposite)
        self._lower = np.searchsorted(keys, opposite + ranks[order], "left")
        self._upper = np.searchsorted(keys, opposite + ranks[order], "right")

    def below(self, weights: np.ndarray, ties: float) -> np.ndarray:
        """For each row, the weight below it, plus the share `ties` of the weight level with it."""
        sums = np.concatenate([[0], np.cumsum(weights[self._rows])])
        lower = sums[self._lower]
        by_block = lower - sums[self._first] + ties * (sums[self._upper] - lower)
        return np.bincount(self._rows, by_block)

    def compared(self, weights: np.ndarray) -> np.ndarray:
        """For each row, the weight of all the rows that it is compared with."""
        totals = np.bincount(self._fold, weights)
        return totals[self._fold] if self._within else np.full(len(weights), totals.sum())


Measure = Callable[[Comparisons, np.ndarray, np.ndarray], tuple[float, np.ndarray, np.ndarray]]
"""From the rows' weights as positives and as negatives: the score, and its derivatives by these."""


def auc(
    order: Comparisons, positive: np.ndarray, negative: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """The derivatives are the centred placement values of DeLong's variance."""
    negatives, positives = order.compared(negative), order.compared(positive)
    pairs = positive @ negatives
    if not pairs:
        raise ValueError(
            "the AUC is undefined: no fit is tested on rows of both classes, and outputs of "
            "different fits cannot be ranked together. Use fewer folds, or stratify them"
        )
    beaten = order.below(negative, ties=0.5)
    beating = positives - order.below(positive, ties=0.5)
    value = positive @ beaten / pairs
    return value, (beaten - value * negatives) / pairs, (beating - value * positives) / pairs


def average_precision(
    order: Comparisons, positive: np.ndarray, negative: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """The mean, over the positive rows, of the precision with that row as the threshold."""
    total = positive.sum()
    true = total - order.below(positive, ties=0)
    false = negative.sum() - order.below(negative, ties=0)
    # A row of no weight may lie above all others, where nothing is called and nothing is wrong.
    called = np.maximum(true + false, (positive + negative)[positive + negative > 0].min())
    precision = 1 - false / called
    value = positive @ precision / total
    gain = order.below(positive * (1 - precision) / called, ties=1)
    harm = order.below(positive * precision / called, ties=1)
    return value, (precision - value + gain) / total, -harm / total


@dataclass(frozen=True, kw_only=True, eq=False)
class RankingScore(Score):
    """The mean of a measure over `class_pairs`, each of a class against another or, for None, all.

    With `weighted`, a pair counts by the weight of the classes that it names.
    """

    measure: Measure
    classes: np.ndarray
    class_pairs: tuple[tuple[int, int | None], ...]
    weighted: bool = False

    @property
    def needs_all_pairs(self) -> bool:
        """An AUC is a mean over pairs of rows, so any pairs will do. A precision is not."""
        return self.measure is not auc

    def value(self, y: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> float:
        return self._measured(y, predictions[:, None], np.zeros(len(y), np.intp), weights)[0]

    def linearise(self, held_out: HeldOut) -> Linearised:
        is_by_fold = not self.needs_all_pairs and not held_out.has_further_fits
        known = held_out if is_by_fold else held_out.comparable()
        value, slopes = self._measured(known.y, known.predictions, known.fold, known.weights)
        losses = 1 - value - len(slopes) * slopes[:, None]
        return Linearised(
            losses + (self._loss_increase(held_out) if held_out.has_further_fits else 0)
        )

    def _measured(
        self, y: np.ndarray, predictions: np.ndarray, fold: np.ndarray, weights: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """The score, and its derivative by each row's weight."""
        totals = class_totals(self.name, self.classes, y, weights)
        labels = np.searchsorted(self.classes, y)
        values, sizes, slopes = [], [], np.zeros(len(y))
        by_class = np.zeros((len(self.class_pairs), len(totals)))
        orders: dict[int, Comparisons] = {}
        for number, (first, second) in enumerate(self.class_pairs):
            if first not in orders:
                orders = {first: Comparisons(self._outputs(predictions, first), fold)}
            positive = labels == first
            negative = ~positive if second is None else labels == second
            value, up, down = self.measure(orders[first], weights * positive, weights * negative)
            by_class[number, [first, first if second is None else second]] = self.weighted
            values.append(value)
            sizes.append(by_class[number] @ totals if self.weighted else 1.0)
            slopes += sizes[-1] * (positive * up + negative * down)
        mean = float(np.average(values, weights=sizes))
        slopes += ((np.array(values) - mean) @ by_class)[labels]
        return float(np.clip(mean, 0, 1)), slopes / sum(sizes)

    def _loss_increase(self, held_out: HeldOut) -> np.ndarray:
        """How each row's influence changes when further folds are dropped.

        The row is ranked, by that fit's output, among the k-fold outputs of the other folds' rows.
        A shift of all outputs alike changes no ranking, so the fit's median shift is taken out.
        """
        y, own, (n, k, *shape) = held_out.y, held_out.own, held_out.predictions.shape
        increase = np.zeros((n, k))
        for number in np.unique(held_out.fold):
            inside = held_out.fold == number
            weights = held_out.weights[~inside]
            if len(np.unique(y[~inside][weights > 0])) < len(self.classes):
                continue
            outputs = held_out.predictions[inside]
            outputs = outputs - np.median(outputs - own[inside, None], axis=0)
            # The fold's outputs weigh nothing here, but each has a derivative.
            labels = np.append(y[~inside], y[inside].repeat(k))
            pooled = np.concatenate([own[~inside], outputs.reshape(-1, *shape)])[:, None]
            padded = np.append(weights, np.zeros(inside.sum() * k))
            slopes = self._measured(labels, pooled, np.zeros(len(labels), np.intp), padded)[1]
            slopes = slopes[len(weights) :].reshape(-1, k)
            increase[inside] = weights.sum() * (slopes[:, :1] - slopes)
        return increase

    def _outputs(self, predictions: np.ndarray, position: int) -> np.ndarray:
        """The outputs that speak for one class."""
        if not np.isfinite(predictions).all():
            raise ValueError(f"{self.name} is undefined: {self.response} gave NaN or infinity")
        if predictions.ndim == 2:
            return predictions if position == 1 else -predictions
        if predictions.shape[2] != len(self.classes):
            raise ValueError(f"{self.name} needs one column of {self.response} for each class")
        return predictions[:, :, position]


def recognise(request: Request, y: np.ndarray) -> Score | None:
    classes, options = request.classes, request.options
    if classes is None or request.response == "predict" or request.sign < 0:
        return None
    if not np.array_equal(options.get("labels", classes), classes):
        return None
    if options.get("average", "macro") not in ("macro", "weighted"):
        return None
    measure: Measure
    if request.is_for(metrics.roc_auc_score, "average", "multi_class", "labels"):
        measure, scheme = auc, options.get("multi_class")
    elif request.is_for(metrics.average_precision_score, "average", "pos_label"):
        measure, scheme = average_precision, "ovr"
    else:
        return None
    class_pairs: list[tuple[int, int | None]]
    if len(classes) == 2:
        class_pairs = [(1 if measure is auc else request.positive, None)]
    elif scheme == "ovr":
        class_pairs = [(position, None) for position in range(len(classes))]
    elif scheme == "ovo":
        class_pairs = list(permutations(range(len(classes)), 2))
    else:
        raise ValueError(
            f"{request.name} is for two classes, but y has {len(classes)}: use 'roc_auc_ovr' "
            "or 'roc_auc_ovo'"
        )
    return RankingScore(
        **request.about,
        high=1.0,
        ranks=True,
        about_class=len(classes) == 2 and measure is not auc,
        by_class=True,
        pooled=False,
        measure=measure,
        class_pairs=tuple(class_pairs),
        weighted=options.get("average") == "weighted",
    )
