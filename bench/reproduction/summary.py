"""Words and averages that the reports share."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean, median

from comparison.metrics import geometric_mean
from reproduction.lab import Scores, Setting


def task_name(classifies: bool) -> str:
    return "classification" if classifies else "regression"


def measure_name(classifies: bool) -> str:
    return "accuracy" if classifies else "RMSE over the target's range"


def average_name(classifies: bool) -> str:
    return "mean" if classifies else "geometric mean"


def average(scores: Iterable[float], classifies: bool) -> float:
    return fmean(scores) if classifies else geometric_mean(scores)


def gap(scores: Sequence[Scores], classifies: bool) -> float:
    """By how much the test score is worse than the training score, as the median over the sets."""
    return median(
        each.train - each.test if classifies else each.test - each.train for each in scores
    )


def figure(score: float) -> str:
    return f"{score:.3f}" if abs(score) < 1000 else f"{score:.1e}"


def setting_text(setting: Setting) -> str:
    return ", ".join(
        f"2^{math.log2(value):g}" if name in ("sigma", "lambda2") else f"{value:g}"
        for name, value in setting.items()
    )
