"""Reads the data sets."""

import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold, train_test_split

Floats = NDArray[np.float64]

FOLDERS = ("mixed", "bench")  # Those whose sets are tested on held-out rows.


class UnknownSetError(Exception):
    """A set was asked for that is not on offer."""


@dataclass(frozen=True)
class DataSet:
    name: str
    classifies: bool
    x: Floats  # NaN where missing. A category is its position in `levels`.
    y: NDArray[Any]  # Targets, or class codes.
    levels: Mapping[int, Sequence[str]] = field(default_factory=dict)  # By categorical column.

    @property
    def classes(self) -> int:
        return int(self.y.max()) + 1

    def take(self, rows: NDArray[Any]) -> "DataSet":
        return replace(self, x=self.x[rows], y=self.y[rows])

    def split(self) -> tuple["DataSet", "DataSet"]:
        """The training rows, and every fifth row to test on."""
        held = np.arange(len(self.y)) % 5 == 4
        return self.take(~held), self.take(held)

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

    def inputs(self) -> pd.DataFrame:
        """Numeric and `category` columns."""
        table = pd.DataFrame(self.x)
        for column, levels in self.levels.items():
            codes = table[column].fillna(-1).astype(int)
            table[column] = pd.Categorical.from_codes(codes, levels)
        return table.add_prefix("x")

    def write(self, path: Path, **more_columns: NDArray[Any]) -> None:
        self.inputs().assign(**more_columns, target=self.y).to_csv(path, index=False)


def read_tasks(folder: Path) -> dict[str, str]:
    """Each set's task, in the order of the index."""
    index = pd.read_csv(folder / "index.csv")
    return dict(zip(index["name"], index["task"], strict=True))


def read_set(folder: Path, name: str, task: str) -> DataSet:
    path = folder / f"{name}.csv"
    table = pd.read_csv(
        path if path.exists() else folder / f"{name}.csv.gz",
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
        float_precision="round_trip",
    )
    target = table.pop("target").to_numpy()
    classifies = task == "classification"
    y = np.unique(target, return_inverse=True)[1] if classifies else target.astype(np.float64)
    levels = {}
    for position, column in enumerate(table.columns):
        if not pd.api.types.is_numeric_dtype(table[column]):
            codes, labels = pd.factorize(table[column], sort=True)
            table[column] = np.where(codes < 0, np.nan, codes)
            levels[position] = list(labels)
    return DataSet(name, classifies, table.to_numpy(np.float64), y, levels)


def choose(offered: Collection[str], only: Sequence[str]) -> Iterator[str]:
    """The names in `only`, or all. Each is announced on standard error."""
    if unknown := [name for name in only if name not in offered]:
        raise UnknownSetError(f"no set {', '.join(unknown)}; choose from {', '.join(offered)}")
    names = [name for name in offered if not only or name in only]
    for number, name in enumerate(names, 1):
        print(f"[{number}/{len(names)}] {name}", file=sys.stderr)
        yield name


def read_sets(folder: Path, tasks: dict[str, str], only: Sequence[str]) -> Iterator[DataSet]:
    """The sets named in `only`, or all."""
    return (read_set(folder, name, tasks[name]) for name in choose(tasks, only))


def read_folders(
    data_dir: Path, only: Sequence[str], only_task: str | None = None
) -> Iterator[tuple[str, DataSet]]:
    """The same from all of FOLDERS, each set with its folder's name."""
    offered = {
        name: (folder, task)
        for folder in FOLDERS
        for name, task in read_tasks(data_dir / folder).items()
        if only_task in (None, task)
    }
    for name in choose(offered, only):
        folder, task = offered[name]
        yield folder, read_set(data_dir / folder, name, task)
