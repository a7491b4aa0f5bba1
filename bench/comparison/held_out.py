"""Measures gprelm and scikit-learn's defaults, with every fifth row held out."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import ensemble
from threadpoolctl import threadpool_limits

from comparison import metrics
from comparison.command import Fit, Gprelm
from comparison.data import DataSet, Floats, read_sets, read_tasks
from comparison.metrics import Errors, Ratio

LEVELS = (0.5, 0.95, 0.99)
SCORED_LEVEL = 0.95


@dataclass(frozen=True)
class Entry:
    """One model on one set."""

    errors: Errors
    seconds: float
    calibration_error: float | None  # For classes.

    @staticmethod
    def of(test: DataSet, predictions: Any, probabilities: Any, seconds: float) -> "Entry":
        errors = Errors.of(test, np.asarray(predictions))
        if not test.classifies:
            return Entry(errors, seconds, None)
        return Entry(errors, seconds, metrics.calibration_error(np.asarray(probabilities), errors))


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
    test: DataSet
    ours: Entry
    boosting: Entry
    forest: Entry
    intervals: tuple[Intervals, Intervals] | None  # Ours and quantile boosting's, for regression.
    nodes: int
    device: str
    novel: float

    @property
    def ratio(self) -> Ratio:
        return self.ours.errors.over(self.boosting.errors)


def peer_entry(model: Any, train: DataSet, test: DataSet) -> Entry:
    start = time.perf_counter()
    model.fit(train.x, train.y)
    seconds = time.perf_counter() - start
    probabilities = model.predict_proba(test.x) if test.classifies else None
    return Entry.of(test, model.predict(test.x), probabilities, seconds)


def peers(classifies: bool, threads: int) -> tuple[Any, Any]:
    """Gradient boosting and a random forest."""
    if classifies:
        boosting, forest = ensemble.HistGradientBoostingClassifier, ensemble.RandomForestClassifier
    else:
        boosting, forest = ensemble.HistGradientBoostingRegressor, ensemble.RandomForestRegressor
    return boosting(random_state=0), forest(random_state=0, n_jobs=threads)


def boosting_intervals(train: DataSet, test: DataSet) -> Intervals:
    lower, upper = (
        ensemble.HistGradientBoostingRegressor(loss="quantile", quantile=quantile, random_state=0)
        .fit(train.x, train.y)
        .predict(test.x)
        for quantile in ((1 - SCORED_LEVEL) / 2, (1 + SCORED_LEVEL) / 2)
    )
    return Intervals.of(test.y, {SCORED_LEVEL: (lower, upper)})


def our_intervals(fit: Fit, test: DataSet) -> Intervals:
    bounds = {}
    for level in LEVELS:
        table = fit.predict("--level", level)
        bounds[level] = table["lower"].to_numpy(), table["upper"].to_numpy()
    return Intervals.of(test.y, bounds)


def measure(gprelm: Gprelm, data: DataSet) -> Result:
    held = np.arange(len(data.y)) % 5 == 4
    train, test = data.take(~held), data.take(held)
    with gprelm.fit(train, test) as fit:
        table = fit.predict()
        intervals = (
            None if data.classifies else (our_intervals(fit, test), boosting_intervals(train, test))
        )
    boosting, forest = peers(data.classifies, gprelm.threads)
    return Result(
        test=test,
        ours=Entry.of(test, table["prediction"], table.filter(regex="^p_"), fit.seconds),
        boosting=peer_entry(boosting, train, test),
        forest=peer_entry(forest, train, test),
        intervals=intervals,
        nodes=fit.info["hidden"],
        device=fit.info["device"],
        novel=float(table["novel"].mean()),
    )


def run(gprelm: Gprelm, folder: Path, only: Sequence[str]) -> list[Result]:
    with threadpool_limits(gprelm.threads):
        return [measure(gprelm, data) for data in read_sets(folder, read_tasks(folder), only)]
