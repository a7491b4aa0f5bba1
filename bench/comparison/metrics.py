"""Scores of predictions."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from comparison.data import DataSet, Floats


@dataclass(frozen=True)
class Ratio:
    value: float
    standard_error: float


@dataclass(frozen=True)
class Errors:
    """One model's loss at each test row: squared for regression, else 0 or 1."""

    losses: Floats
    power: float  # The error is this power of their mean: the RMSE, or the error rate.

    @staticmethod
    def of(test: DataSet, predictions: NDArray[Any]) -> "Errors":
        if test.classifies:
            return Errors((predictions != test.y).astype(np.float64), 1)
        return Errors((predictions - test.y) ** 2, 0.5)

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


def calibration_error(probabilities: Floats, errors: Errors, bins: int = 15) -> float:
    """The expected gap between accuracy and the largest probability, in bins of equal width."""
    confidence = probabilities.max(axis=1)
    which = np.minimum((confidence * bins).astype(int), bins - 1)
    gaps = np.bincount(which, weights=1 - errors.losses - confidence)
    return float(np.abs(gaps).sum() / confidence.size)
