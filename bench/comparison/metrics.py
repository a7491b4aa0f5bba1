"""Scores of predictions."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from comparison.data import DataSet, Floats

LEAST_PROBABILITY = 1e-7  # In the log loss.


@dataclass(frozen=True)
class Ratio:
    value: float
    standard_error: float


@dataclass(frozen=True)
class Errors:
    """One model's loss at each test row: the squared error, or the log loss."""

    losses: Floats
    power: float  # The error is this power of their mean: the RMSE, or the mean log loss.

    @staticmethod
    def of(test: DataSet, outputs: Floats) -> "Errors":
        """From predictions, or from the probabilities of each class."""
        if test.classifies:
            given = outputs[np.arange(len(test.y)), test.y]
            return Errors(-np.log(np.maximum(given, LEAST_PROBABILITY)), 1)
        return Errors((outputs - test.y) ** 2, 0.5)

    @property
    def value(self) -> float:
        return float(self.losses.mean() ** self.power)

    def over(self, other: "Errors") -> Ratio:
        """The ratio of the errors. Its standard error pairs the rows (the delta method)."""
        ratio = float(np.divide(self.value, other.value))
        shares = self.losses / self.losses.mean() - other.losses / other.losses.mean()
        return Ratio(ratio, ratio * self.power * float(shares.std(ddof=1)) / math.sqrt(shares.size))


def geometric_mean(values: Iterable[float]) -> float:
    return float(np.exp(np.log(list(values)).mean()))


def coverage(y: Floats, lower: Floats, upper: Floats) -> float:
    return float(np.mean((lower <= y) & (y <= upper)))


def interval_score(y: Floats, lower: Floats, upper: Floats, level: float) -> float:
    """The mean of the width plus 2 / (1 - level) times the distance outside."""
    outside = np.maximum(lower - y, 0) + np.maximum(y - upper, 0)
    return float(np.mean(upper - lower + 2 / (1 - level) * outside))


def accuracy(y: NDArray[Any], probabilities: Floats) -> float:
    return float(np.mean(probabilities.argmax(axis=1) == y))


def calibration_error(y: NDArray[Any], probabilities: Floats, bins: int = 15) -> float:
    """The expected gap between accuracy and the largest probability, in bins of equal width."""
    confidence = probabilities.max(axis=1)
    which = np.minimum((confidence * bins).astype(int), bins - 1)
    gaps = np.bincount(which, weights=(probabilities.argmax(axis=1) == y) - confidence)
    return float(np.abs(gaps).sum() / confidence.size)
