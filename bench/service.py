#!/usr/bin/env python3
"""Measures what a service depends on: one row's latency, how costs grow, and how soon Ctrl-C works.

Needs the installed Python package. See docs/performance.md.
"""

import argparse
import contextlib
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from comparison.data import DataSet, Floats, read_folders
from comparison.markdown import section
from gprelm import GPRELMClassifier, GPRELMRegressor, GPRELMWarning

TIMED_ROWS = 1000


def microseconds_in_cpp(program: Path, model: GPRELMRegressor, x: Floats) -> list[float]:
    with tempfile.TemporaryDirectory() as name:
        files = [Path(name, "model"), Path(name, "rows")]
        model.save(files[0])
        np.ascontiguousarray(x[:TIMED_ROWS]).tofile(files[1])
        return [float(line) for line in subprocess.check_output([program, *files]).split()]


def sketch_row(program: Path, data: DataSet) -> dict[str, str]:
    train, test = data.split()
    model = GPRELMRegressor().fit(train.inputs(), train.y)
    mean, sketched, exact = microseconds_in_cpp(program, model, test.x)
    covered, widths, flags = [], [], []
    for variance in ("sketched", "exact"):
        lower, upper = model.set_params(variance=variance).predict_interval(test.inputs())
        covered.append(np.mean((lower <= test.y) & (test.y <= upper)))
        widths.append(np.mean(upper - lower))
        flags.append(model.is_novel(test.inputs()))
    return {
        "Table": data.name,
        "Nodes": f"{model.info_['hidden']:,}",
        "Mean, µs": f"{mean:.1f}",
        "Sketched, µs": f"{sketched:.1f}",
        "Ratio": f"{sketched / mean:.1f}",
        "Exact, µs": f"{exact:.0f}",
        "Coverage": f"{covered[0]:.1%} ({covered[1]:.1%})",
        "Width": f"{widths[0] / widths[1]:.3f}",
        "Flags kept": f"{np.sum(flags[0] & flags[1])} of {np.sum(flags[1])}",
        "Flagged": f"{np.mean(flags[0]):.1%} ({np.mean(flags[1]):.1%})",
    }


def sketch_section(arguments: argparse.Namespace) -> str:
    sets = read_folders(arguments.data, (), "regression")
    rows = [sketch_row(arguments.program, data) for _, data in sets]
    return section("One row", "In brackets, with the exact variance.", rows)


def median_seconds(calls: list[Callable[[], object]], rounds: int) -> list[float]:
    """The calls take turns."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(rounds):
        for call, own in zip(calls, times, strict=True):
            start = time.perf_counter()
            call()
            own.append(time.perf_counter() - start)
    return [statistics.median(own) for own in times]


def table(rows: int, inputs: int, classes: int = 0) -> tuple[Floats, Any]:
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (rows, inputs))
    y = np.sin(3 * x[:, 0]) + x[:, 1] * x[:, 2] + (x[:, 3] > 0) + random.normal(0, 0.1, rows)
    return x, y.argsort().argsort() * classes // rows if classes else y


def gradients(classes: int, likelihood: Any) -> Callable[[], object]:
    x, y = table(6000, 8, classes)
    model = GPRELMClassifier(hidden=128, nodes="ridge", likelihood=likelihood).fit(x, y)
    return partial(model.predict_gradient, x[:2000])


def one_row_of_levels(levels: int, dtype: Any) -> Callable[[], object]:
    x, y = table(30_000, 4)
    labels = pd.Series([f"level {row % levels}" for row in range(len(y))], dtype=dtype)
    frame = pd.DataFrame(x).add_prefix("x").assign(label=labels)
    model = GPRELMRegressor(hidden=64, nodes="ridge").fit(frame, y)
    return partial(model.predict, frame.iloc[:1])


def growth_section(_: argparse.Namespace) -> str:
    cases: dict[str, tuple[Callable[[int], Callable[[], object]], int, int, int]] = {
        "Gradients, logistic: classes": (partial(gradients, likelihood="logistic"), 30, 300, 9),
        "Gradients, Gaussian: classes": (partial(gradients, likelihood="gaussian"), 30, 300, 9),
        "One row of text: levels": (partial(one_row_of_levels, dtype=str), 100, 10_000, 301),
        "One categorical row: levels": (
            partial(one_row_of_levels, dtype="category"),
            100,
            10_000,
            301,
        ),
    }
    rows = []
    for name, (make, few, many, rounds) in cases.items():
        first, second = median_seconds([make(few), make(many)], rounds)
        rows.append(
            {
                "Call, and what grows": name,
                "From, to": f"{few:,}, {many:,}",
                "Milliseconds": f"{1e3 * first:.2f}, {1e3 * second:.2f}",
                "Ratio": f"{second / first:.2f}",
            }
        )
    return section("Growth", "", rows)


def longest_wait(call: Callable[[], object], limit: float = 30) -> tuple[float, float]:
    """A call's seconds, and the longest that a signal had to wait. It is interrupted at `limit`."""
    heard = [time.perf_counter()]

    def hear(*_: object) -> None:
        heard.append(time.perf_counter())
        if heard[-1] - heard[0] > limit:
            raise KeyboardInterrupt
        signal.setitimer(signal.ITIMER_REAL, 0.01)

    signal.signal(signal.SIGALRM, hear)
    signal.setitimer(signal.ITIMER_REAL, 0.01)
    with contextlib.suppress(KeyboardInterrupt):
        call()
    signal.setitimer(signal.ITIMER_REAL, 0)
    heard.append(time.perf_counter())
    return heard[-1] - heard[0], max(later - earlier for earlier, later in pairwise(heard))


def interruption_section(_: argparse.Namespace) -> str:
    x, y = table(12_000, 8)
    fitted = GPRELMRegressor(layer="random", hidden=500).fit(x, y)
    classifier = GPRELMClassifier(layer="random", hidden=1000).fit(*table(6000, 8, 300))
    calls: dict[str, Callable[[], object]] = {
        "Default fit, 300,000 x 40": partial(GPRELMRegressor(threads=1).fit, *table(300_000, 40)),
        "Default fit, 30,000 x 1,000": partial(GPRELMRegressor().fit, *table(30_000, 1000)),
        "Default fit, 500 x 30,000": partial(GPRELMRegressor().fit, *table(500, 30_000)),
        "Default fit, 300 classes": partial(GPRELMClassifier().fit, *table(30_000, 16, 300)),
        "Growing 5,000 ridge nodes": partial(GPRELMRegressor(hidden=5000, nodes="ridge").fit, x, y),
        "rbf, 12,000 rows": partial(GPRELMRegressor("rbf", sigma=0.1, lambda2=1).fit, x, y),
        "Pseudo-inverse, 3,000 nodes": partial(
            GPRELMRegressor("elm", hidden=3000, sigma=0).fit, x, y
        ),
        "Joint draws, 9,000 rows": partial(fitted.sample_y, x[:9000]),
        "Gradients, 300 classes": partial(classifier.predict_gradient, x),
    }
    rows = []
    for name, call in calls.items():
        seconds, wait = longest_wait(call)
        rows.append({"Call": name, "Seconds": f"{seconds:.0f}", "Longest wait, s": f"{wait:.2f}"})
    return section("Ctrl-C", "", rows)


SECTIONS = {
    "sketch": sketch_section,
    "growth": growth_section,
    "interruption": interruption_section,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the path of gprelm_bench_row")
    parser.add_argument("data", type=Path, help="the folder that holds mixed/ and bench/")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", GPRELMWarning)
    for name in arguments.only:
        sys.stdout.write(SECTIONS[name](arguments))
        sys.stdout.flush()


if __name__ == "__main__":
    main()
