#!/usr/bin/env python3
"""Times the default fit beside an earlier build's, and measures what fast precision changes.

DATA_DIR is as for compare.py. Every fifth row is held out. The two programs take turns, and each
time is the median of the whole command's. "Moved" is the root mean square by which the predictions
differ from those of the same layer and sigma in float64, over that model's test error. Under
the logistic likelihood it also holds the difference between --like's batches and one fit.
"""

import argparse
import json
import statistics
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from comparison.command import BUILT_PROGRAM, CommandError, Fit, Gprelm
from comparison.data import DataSet, Floats, UnknownSetError, read_sets, read_tasks
from comparison.markdown import page, section


@dataclass(frozen=True)
class Row:
    name: str
    seconds: float
    earlier_seconds: float
    error_ratio: float  # Of the RMSE or the log loss, over the earlier build's.
    bits: int
    moved: float
    coverage: tuple[float, float] | None  # The default's, and that in float64.


def noiseless() -> DataSet:
    """Friedman's first function, without its noise."""
    x = np.random.default_rng(0).random((20000, 5))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + x[:, 3:] @ [10, 5]
    return DataSet("noiseless", False, x, y)


def outputs(fit: Fit, data: DataSet) -> Floats:
    """The means, or the classes' probabilities."""
    pattern = "^p_" if data.classifies else "^prediction$"
    return np.asarray(fit.predict().filter(regex=pattern), np.float64)


def in_float64(fit: Fit) -> Fit:
    exact = fit.model.with_name("exact.gprelm")
    train = fit.model.with_name("train.csv")
    options = ["--like", fit.model, "--precision", "float64", "--json"]
    info = json.loads(fit.gprelm.compute("fit", train, "-o", exact, *options))
    return replace(fit, model=exact, info=info)


def measure(ours: Gprelm, earlier: Gprelm, data: DataSet, rounds: int, options: list[str]) -> Row:
    held = np.arange(len(data.y)) % 5 == 4
    train, test = data.take(~held), data.take(held)
    loss = "log_loss" if data.classifies else "rmse"
    times = []
    for _ in range(rounds - 1):
        with earlier.fit(train, test) as old, ours.fit(train, test, *options) as new:
            times.append((new.seconds, old.seconds))
    with earlier.fit(train, test) as old, ours.fit(train, test, *options) as new:
        times.append((new.seconds, old.seconds))
        exact = in_float64(new)
        expected = outputs(exact, data)
        truth = np.eye(expected.shape[1])[test.y] if data.classifies else test.y[:, None]
        moved = np.linalg.norm(outputs(new, data) - expected) / np.linalg.norm(expected - truth)
        seconds, earlier_seconds = np.median(times, axis=0)
        return Row(
            data.name,
            seconds,
            earlier_seconds,
            new.score(loss) / old.score(loss),
            new.info["bits"],
            float(moved),
            None if data.classifies else (new.score("coverage"), exact.score("coverage")),
        )


def report(rows: list[Row], extra: Row) -> str:
    lines = [
        {
            "Set": row.name,
            "Earlier seconds": f"{row.earlier_seconds:.2f}",
            "Time over earlier": f"{row.seconds / row.earlier_seconds:.2f}",
            "Error over earlier": f"{row.error_ratio:.3f}",
            "Bits": str(row.bits or "float64"),
            "Moved": f"{row.moved:.2%}",
            "Coverage, and in float64": ", ".join(f"{each:.1%}" for each in row.coverage or ()),
        }
        for row in [*rows, extra]
    ]
    share = sum(row.seconds for row in rows) / sum(row.earlier_seconds for row in rows)
    error = statistics.geometric_mean(row.error_ratio for row in rows)
    summary = f"Without the last set: {share:.2f} of the time in all, and {error:.3f} of the error."
    return page(section("Default fits", "", lines, summary))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", metavar="DATA_DIR", type=Path)
    parser.add_argument("earlier", metavar="EARLIER_GPRELM", type=Path)
    parser.add_argument("--rounds", type=int, choices=range(1, 100), default=3, metavar="N")
    parser.add_argument("--sets", nargs="+", default=[], metavar="NAME", help="only these sets")
    parser.add_argument("--gprelm", type=Path, default=BUILT_PROGRAM, help="(build/bin/gprelm)")
    parser.add_argument("--ridge", action="store_true", help="keep ours to release 0.1's model")
    arguments = parser.parse_args()
    ours, earlier = Gprelm(arguments.gprelm, threads=2), Gprelm(arguments.earlier, threads=2)
    print(f"Ours: {ours.describe_cpu()}\nEarlier: {earlier.describe_cpu()}\n")
    options = ["--nodes", "ridge", "--likelihood", "gaussian"] if arguments.ridge else []
    folder = arguments.data_dir / "bench"
    sets = read_sets(folder, read_tasks(folder), arguments.sets)
    rows = [measure(ours, earlier, data, arguments.rounds, options) for data in sets]
    print(report(rows, measure(ours, earlier, noiseless(), 1, options)), end="")


if __name__ == "__main__":
    try:
        main()
    except (CommandError, UnknownSetError, OSError) as error:
        sys.exit(f"default_fits.py: {error}")
