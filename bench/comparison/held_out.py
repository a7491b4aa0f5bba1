"""Measures the defaults of gprelm, CatBoost and LightGBM, with every fifth row held out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from comparison import boosting, metrics
from comparison.command import CommandError, Fit, Gprelm
from comparison.data import DataSet, Floats, read_folders
from comparison.metrics import Errors, Ratio

NODE_KINDS = ("ridge", "box", "local")
LEVELS = (0.5, 0.95, 0.99)
SCORED_LEVEL = 0.95


@dataclass(frozen=True)
class Entry:
    """One model on one set."""

    errors: Errors
    seconds: float
    accuracy: float | None = None  # For classes, as is the next.
    calibration_error: float | None = None

    @staticmethod
    def of(test: DataSet, outputs: Floats, seconds: float) -> "Entry":
        """From predictions, or from the probabilities of each class."""
        errors = Errors.of(test, outputs)
        if not test.classifies:
            return Entry(errors, seconds)
        accuracy = metrics.accuracy(test.y, outputs)
        return Entry(errors, seconds, accuracy, metrics.calibration_error(test.y, outputs))


@dataclass(frozen=True)
class Intervals:
    coverage: dict[float, float]  # By level.
    score: float  # At SCORED_LEVEL.

    @staticmethod
    def of(y: Floats, bounds: dict[float, tuple[Floats, Floats]]) -> "Intervals":
        return Intervals(
            {level: metrics.coverage(y, *pair) for level, pair in bounds.items()},
            metrics.interval_score(y, *bounds[SCORED_LEVEL], SCORED_LEVEL),
        )


@dataclass(frozen=True)
class Result:
    folder: str
    rows: int  # For training and testing together.
    test: DataSet
    entries: dict[str, Entry]  # Of gprelm, CatBoost and LightGBM.
    intervals: tuple[Intervals, Intervals] | None  # Ours and LightGBM's, for regression.
    nodes: list[int]  # Of each of NODE_KINDS.
    device: str

    def ratio(self, model: str = "gprelm") -> Ratio:
        """Its loss over CatBoost's."""
        return self.entries[model].errors.over(self.entries["CatBoost"].errors)


def count_nodes(fit: Fit) -> list[int]:
    try:
        return [fit.info[f"{kind}_nodes"] for kind in NODE_KINDS]
    except KeyError as key:
        raise CommandError(f"{fit.gprelm.program} reports no {key}; use a newer build") from None


def lightgbm_intervals(train: DataSet, test: DataSet, threads: int) -> Intervals:
    lower, upper = (
        boosting.lightgbm_quantile(train, test, threads, quantile)
        for quantile in ((1 - SCORED_LEVEL) / 2, (1 + SCORED_LEVEL) / 2)
    )
    return Intervals.of(test.y, {SCORED_LEVEL: (lower, upper)})


def our_intervals(fit: Fit, test: DataSet) -> Intervals:
    bounds = {}
    for level in LEVELS:
        table = fit.predict("--level", level)
        bounds[level] = table["lower"].to_numpy(), table["upper"].to_numpy()
    return Intervals.of(test.y, bounds)


def measure(gprelm: Gprelm, folder: str, data: DataSet) -> Result:
    train, test = data.split()
    with gprelm.fit(train, test) as fit:
        nodes = count_nodes(fit)
        if data.classifies:
            outputs, intervals = fit.probabilities(data.classes), None
        else:
            outputs = np.asarray(fit.predict()["prediction"], np.float64)
            intervals = our_intervals(fit, test), lightgbm_intervals(train, test, gprelm.threads)
    entries = {
        "gprelm": Entry.of(test, outputs, fit.seconds),
        "CatBoost": Entry.of(test, *boosting.run_catboost(train, test, gprelm.threads)),
        "LightGBM": Entry.of(test, *boosting.run_lightgbm(train, test, gprelm.threads)),
    }
    return Result(folder, len(data.y), test, entries, intervals, nodes, fit.info["device"])


def run(gprelm: Gprelm, data_dir: Path, only: Sequence[str]) -> list[Result]:
    with threadpool_limits(gprelm.threads):
        return [measure(gprelm, folder, data) for folder, data in read_folders(data_dir, only)]
