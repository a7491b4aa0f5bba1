"""Reads the data sets."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold, train_test_split

Floats = NDArray[np.float64]


class UnknownSetError(Exception):
    """A set was asked for that is not on offer."""


@dataclass(frozen=True)
class DataSet:
    name: str
    classifies: bool
    x: Floats
    y: NDArray[Any]  # Targets, or class codes.

    def take(self, rows: NDArray[Any]) -> "DataSet":
        return replace(self, x=self.x[rows], y=self.y[rows])

    def sample(self, size: float) -> "DataSet":
        """That share of the rows, or from 1 that many; the classes keep their proportions."""
        strata = self.y if self.classifies else None
        rows, _ = train_test_split(
            np.arange(len(self.y)), train_size=size, stratify=strata, random_state=0
        )
        return self.take(rows)

    def halves(self, repeats: int) -> list[tuple["DataSet", "DataSet"]]:
        """The training and test rows of repeated 2-fold cross-validation."""
        splitter = RepeatedStratifiedKFold if self.classifies else RepeatedKFold
        folds = splitter(n_splits=2, n_repeats=repeats, random_state=0).split(self.x, self.y)
        return [(self.take(train), self.take(test)) for train, test in folds]

    def write(self, path: Path) -> None:
        pd.DataFrame(self.x).add_prefix("x").assign(target=self.y).to_csv(path, index=False)


def read_tasks(folder: Path) -> dict[str, str]:
    """Each set's task, in the order of the index."""
    index = pd.read_csv(folder / "index.csv")
    return dict(zip(index["name"], index["task"], strict=True))


def read_set(folder: Path, name: str, task: str) -> DataSet:
    path = folder / f"{name}.csv"
    table = pd.read_csv(
        path if path.exists() else folder / f"{name}.csv.gz",
        keep_default_na=False,
        float_precision="round_trip",
    )
    target = table.pop("target").to_numpy()
    classifies = task == "classification"
    y = np.unique(target, return_inverse=True)[1] if classifies else target.astype(np.float64)
    return DataSet(name, classifies, table.to_numpy(np.float64), y)


def read_sets(folder: Path, tasks: dict[str, str], only: Sequence[str]) -> Iterator[DataSet]:
    """The sets named in `only`, or all. Each is announced on standard error."""
    if unknown := [name for name in only if name not in tasks]:
        raise UnknownSetError(f"no set {', '.join(unknown)}; choose from {', '.join(tasks)}")
    names = [name for name in tasks if not only or name in only]
    for number, name in enumerate(names, 1):
        print(f"[{number}/{len(names)}] {name}", file=sys.stderr)
        yield read_set(folder, name, tasks[name])
