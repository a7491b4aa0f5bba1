"""Runs gprelm on data sets: one thread for each command, and one command for each processor."""

import io
import json
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

import numpy as np
import pandas as pd

from comparison.command import Gprelm
from comparison.data import DataSet, UnknownSetError, read_set

Setting = Mapping[str, float]  # By the names of the options.
Grid = Mapping[str, Sequence[float]]

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


def powers(exponents: Iterable[int]) -> list[float]:
    return [2.0**exponent for exponent in exponents]


def grid_options(grid: Grid) -> list[str]:
    return [f"--{name}={','.join(map(str, values))}" for name, values in grid.items()]


def point(setting: Setting) -> Grid:
    return {name: [value] for name, value in setting.items()}


def run_all(title: str, work: Callable[[Job], Outcome], jobs: Sequence[Job]) -> list[Outcome]:
    print(f"{title}: {len(jobs)} jobs", file=sys.stderr)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(work, jobs))


@dataclass(frozen=True)
class Scores:
    """Accuracy, or RMSE."""

    train: float
    test: float


@dataclass(frozen=True)
class Trial(Scores):
    """The means of one setting over the folds."""

    setting: Setting
    jitter: float
    train_seconds: float
    test_seconds: float


@dataclass(frozen=True)
class Table:
    """A data set in a file."""

    gprelm: Gprelm
    data: DataSet
    path: Path
    unit: float  # Of the RMSE.

    @property
    def measure(self) -> str:
        return "accuracy" if self.data.classifies else "rmse"

    def run(self, command: str, *options: object) -> Any:
        task = "classification" if self.data.classifies else "regression"
        fixed = ("--task", task, "--device", "cpu", "--json")
        return json.loads(self.gprelm.compute(command, self.path, *options, *fixed))

    def cv(self, options: Sequence[str], grid: Grid, folds: int, repeats: int) -> list[Trial]:
        report = self.run(
            "cv", *options, *grid_options(grid), "--folds", folds, "--repeats", repeats
        )
        return [
            Trial(
                result[f"train_{self.measure}"] / self.unit,
                result[f"test_{self.measure}"] / self.unit,
                {name: result[name] for name in grid},
                result["jitter"],
                result["train_seconds"],
                result["test_seconds"],
            )
            for result in report["results"]
        ]

    def best(self, trials: Iterable[Trial], by: str) -> Trial:
        """The first of the trials with the best "train" or "test" score."""
        sign = 1 if self.data.classifies else -1
        return max(trials, key=lambda trial: sign * float(getattr(trial, by)))

    def fit(self, options: Sequence[str], setting: Setting) -> "Model":
        path = self.path.with_name(f"{uuid4().hex}.gprelm")
        self.run("fit", "-o", path, *options, *grid_options(point(setting)))
        return Model(self.gprelm, path)

    def fit_and_score(self, options: Sequence[str], setting: Setting, test: "Table") -> Scores:
        with self.fit(options, setting) as model:
            return Scores(model.score(self), model.score(test))


@dataclass(frozen=True)
class Model:
    """A model file, which is removed at the end of a `with` block."""

    gprelm: Gprelm
    path: Path

    def __enter__(self) -> "Model":
        return self

    def __exit__(self, *_: object) -> None:
        self.path.unlink()

    def run(self, command: str, *options: object) -> str:
        return self.gprelm.compute(command, self.path, *options, "--device", "cpu")

    def score(self, table: Table) -> float:
        return (
            float(json.loads(self.run("score", table.path, "--json"))[table.measure]) / table.unit
        )

    def predict(self, table: Table, *options: str) -> pd.DataFrame:
        return pd.read_csv(io.StringIO(self.run("predict", table.path, *options)))

    def rank(self) -> int:
        return int(json.loads(self.run("info", "--json"))["rank"])


@dataclass(frozen=True)
class Lab:
    gprelm: Gprelm
    folder: Path
    tasks: dict[str, str]  # Of each set in the folder.
    scratch: Path

    def require(self, names: Iterable[str]) -> None:
        if unknown := [name for name in names if name not in self.tasks]:
            raise UnknownSetError(f"{self.folder / 'index.csv'} has no set {', '.join(unknown)}")

    def read(self, name: str) -> DataSet:
        self.require([name])
        return read_set(self.folder, name, self.tasks[name])

    def table(self, data: DataSet, unit: float | None = None) -> Table:
        """By default an RMSE is over the target's range, as in the 2023 paper."""
        path = self.scratch / f"{data.name}-{uuid4().hex}.csv"
        data.write(path)
        return Table(self.gprelm, data, path, unit or unit_of(data))


def unit_of(data: DataSet) -> float:
    return 1.0 if data.classifies else float(np.ptp(data.y))
