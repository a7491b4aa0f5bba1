#!/usr/bin/env python3
"""Measures what updating a classifier loses, and how a fit's time grows with its table.

  update   Each classification set of --data, fitted to a quarter of its training rows and updated
           with the rest, against a fit of the same layer to all. Every fifth row is held out.
  rows     Default fits of 100,000 and 1,000,000 generated rows.
  levels   Default fits of 50,000 rows, with a category of 1,000 and of 10,000 levels.
  classes  300 and 3,000 classes, with 6,000 rows, 10 inputs and --hidden 256.

Needs the packages of requirements.txt. Times are wall seconds of the whole command, on two threads.
"""

import argparse
import json
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from comparison.command import BUILT_PROGRAM, CommandError, Fit, Gprelm
from comparison.data import DataSet, UnknownSetError, read_folders
from comparison.markdown import section
from comparison.metrics import Errors

PARTS = ("update", "rows", "levels", "classes")
TASKS = {"Regression": False, "2 classes": True}


def update_losses(gprelm: Gprelm, data: DataSet, folder: Path) -> list[float]:
    """The test log losses of the first fit, of its update, and of its layer fitted to all rows."""
    train, test = data.split()
    quarter = np.arange(len(train.y)) % 4 == 0
    # A row of weight 0 makes its class and its categories known, and is otherwise not fitted.
    first = quarter.copy()
    for labels in (train.y, *train.x[:, list(train.levels)].T):
        values, rows = np.unique(labels, return_index=True)
        first[rows[~np.isin(values, labels[quarter]) & ~np.isnan(values)]] = True
    train.take(first).write(folder / "first.csv", weight=quarter[first].astype(int))
    train.take(~quarter).write(folder / "rest.csv")
    # --like also takes its rows in batches. With repeats as weights, these tables need only one.
    table = np.column_stack([np.nan_to_num(train.x, nan=np.inf), train.y])
    _, distinct, counts = np.unique(table, axis=0, return_index=True, return_counts=True)
    train.take(distinct).write(folder / "all.csv", weight=counts)
    test.write(folder / "test.csv")

    def loss(name: str, *command: object) -> float:
        info = json.loads(gprelm.compute(*command, "-o", folder / name, "--json"))
        fit = Fit(gprelm, folder / name, folder / "test.csv", info, info["seconds"])
        return Errors.of(test, fit.probabilities(data.classes)).value

    weights = ("--weight-column", "weight")
    return [
        loss("first.gprelm", "fit", folder / "first.csv", "--task", "classification", *weights),
        loss("updated.gprelm", "update", folder / "first.gprelm", folder / "rest.csv"),
        loss("all.gprelm", "fit", folder / "all.csv", "--like", folder / "first.gprelm", *weights),
    ]


def updates(gprelm: Gprelm, data_dir: Path, only: Sequence[str]) -> str:
    rows, ratios = [], {}
    for _, data in read_folders(data_dir, only, "classification"):
        with TemporaryDirectory() as folder:
            first, updated, whole = update_losses(gprelm, data, Path(folder))
        ratios[data.name] = updated / whole
        rows.append(
            {
                "Set": data.name,
                "A quarter": f"{first:.4g}",
                "Updated": f"{updated:.4g}",
                "Fitted to all": f"{whole:.4g}",
                "Updated ÷ all": f"{updated / whole:.3f}",
            }
        )
    worst = max(ratios, key=ratios.__getitem__)
    legend = "Test log loss, always with the layer that was grown on a quarter of the rows."
    return section("Updates", legend, rows, f"The largest ratio is {ratios[worst]:.3f} ({worst}).")


def mixed(classifies: bool, rows: int, levels: int = 20) -> DataSet:
    """Thresholds in three inputs, a smooth part in three, three of no use, and a category."""
    random = np.random.default_rng(0)
    x = random.random((rows, 9)).round(5)
    category = random.permutation(rows) % levels
    steps = 2 * (x[:, 0] > 0.7) - 3 * ((x[:, 1] > 0.4) & (x[:, 2] < 0.5))
    smooth = 2 * np.sin(np.pi * x[:, 3] * x[:, 4]) + 4 * (x[:, 5] - 0.5) ** 2
    y = steps + smooth + random.normal(size=levels)[category] + random.normal(0, 0.5, rows)
    target = (y > np.median(y)).astype(int) if classifies else y.round(5)
    names = [f"c{level}" for level in range(levels)]
    return DataSet("mixed", classifies, np.column_stack([x, category]), target, {9: names})


def clusters(classes: int) -> DataSet:
    """6,000 rows of 10 inputs, in equal classes that each lie around a centre."""
    random = np.random.default_rng(0)
    y = random.permutation(6000) % classes
    x = random.normal(size=(classes, 10))[y] + random.normal(0, 0.3, (len(y), 10))
    return DataSet("clusters", True, x.round(5), y)


def timings(
    gprelm: Gprelm,
    unit: str,
    sizes: tuple[int, int],
    makers: dict[str, Callable[[int], DataSet]],
    *options: object,
) -> str:
    """A line for each maker, with the times to fit its tables of both sizes."""
    rows = []
    for name, make in makers.items():
        fits = []
        for size in sizes:
            print(f"{name}, {size:,} {unit}", file=sys.stderr)
            data = make(size)
            with gprelm.fit(data, data.take(np.arange(1)), *options) as fit:
                fits.append(fit)
        rows.append(
            {
                "Task": name,
                **{f"{n:,} {unit}": f"{f.seconds:.2f}" for n, f in zip(sizes, fits, strict=True)},
                "Ratio": f"{fits[1].seconds / fits[0].seconds:.2f}",
                "Nodes": ", ".join(str(fit.info["hidden"]) for fit in fits),
                "Device": ", ".join(dict.fromkeys(fit.info["device"] for fit in fits)),
            }
        )
    return section(f"More {unit}", "Seconds to fit.", rows)


def measure(gprelm: Gprelm, part: str, arguments: argparse.Namespace) -> str:
    makers: dict[str, Callable[[int], DataSet]]
    if part == "update":
        return updates(gprelm, arguments.data, arguments.sets)
    if part == "rows":
        makers = {name: partial(mixed, classifies) for name, classifies in TASKS.items()}
        return timings(gprelm, part, (100_000, 1_000_000), makers)
    if part == "levels":
        makers = {name: partial(mixed, classifies, 50_000) for name, classifies in TASKS.items()}
        return timings(gprelm, part, (1000, 10_000), makers)
    return timings(gprelm, part, (300, 3000), {"Classification": clusters}, "--hidden", 256)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="of those above (all)")
    parser.add_argument("--data", type=Path, metavar="DATA_DIR", help="as for compare.py")
    parser.add_argument("--sets", nargs="+", default=[], metavar="NAME", help="only these sets")
    parser.add_argument("--gprelm", type=Path, default=BUILT_PROGRAM, help="(build/bin/gprelm)")
    arguments = parser.parse_args()
    parts = arguments.parts or PARTS
    if unknown := [part for part in parts if part not in PARTS]:
        parser.error(f"no part {', '.join(unknown)}; choose from {', '.join(PARTS)}")
    if "update" in parts and not arguments.data:
        parser.error("the part `update` needs --data")
    for part in parts:
        print(measure(Gprelm(arguments.gprelm, threads=2), part, arguments), end="", flush=True)


if __name__ == "__main__":
    try:
        main()
    except (CommandError, UnknownSetError, OSError) as error:
        sys.exit(f"scaling.py: {error}")
