#!/usr/bin/env python3
"""Measures groups, times, transforms, one-row updates and exports. See docs/real-tables.md.

Needs the installed Python package, its `onnx` extra and onnxruntime.
"""

import argparse
import copy
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from comparison.data import DataSet, Floats, read_folders
from comparison.markdown import section
from gprelm import GPRELMRegressor, GPRELMWarning

SEEDS = 10


def signal(x: Floats) -> Floats:
    return np.sin(3 * x[:, 0]) + x[:, 1] * x[:, 2]


def rmse(model: GPRELMRegressor, x: Any, y: Floats) -> float:
    return float(np.sqrt(np.mean((model.predict(x) - y) ** 2)))


def coverage(model: GPRELMRegressor, x: Any, y: Floats) -> float:
    lower, upper = model.predict_interval(x)
    return float(np.mean((lower <= y) & (y <= upper)))


def spread(values: list[float], form: str) -> str:
    return f"{np.mean(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def sites(count: int, copies: int, inputs: int, seed: int) -> tuple[Floats, Floats, Any]:
    """Near-copies of each site, which has an effect of its own that the inputs do not explain."""
    random = np.random.default_rng(seed)
    site = np.repeat(np.arange(count), copies)
    x = random.uniform(-1, 1, (count, inputs))[site] + random.normal(0, 0.01, (len(site), inputs))
    y = signal(x) + random.normal(0, 0.3, count)[site] + random.normal(0, 0.05, len(site))
    return x, y, site


def groups_section(_: Path) -> str:
    rows = []
    for count, inputs in [(100, 3), (300, 8), (1000, 5)]:
        for grouped in (False, True):
            covered, ratios, errors, seconds = [], [], [], []
            for seed in range(SEEDS):
                x, y, site = sites(count, 10, inputs, seed)
                new_x, new_y, _new = sites(4000, 1, inputs, 1000 + seed)
                start = time.perf_counter()
                model = GPRELMRegressor().fit(x, y, groups=site if grouped else None)
                seconds.append(time.perf_counter() - start)
                covered.append(coverage(model, new_x, new_y))
                errors.append(rmse(model, new_x, new_y))
                ratios.append(model.info_["estimated_error"][0] / errors[-1])
            rows.append(
                {
                    "Sites, inputs": f"{count}, {inputs}",
                    "Groups": "given" if grouped else "no",
                    "Coverage": spread(covered, ".1%"),
                    "Estimate / error": spread(ratios, ".2f"),
                    "RMSE": f"{np.mean(errors):.3f}",
                    "Seconds": f"{np.mean(seconds):.1f}",
                }
            )
    return section("Groups", f"On new sites; the mean and range of {SEEDS} seeds.", rows)


def drifting(kind: str, rows: int, seed: int) -> tuple[Floats, Floats]:
    random = np.random.default_rng(seed)
    x = random.uniform(-1, 1, (rows, 3))
    age = np.linspace(0, 1, rows)
    if kind == "Wandering inputs":
        x[:, 2] = np.cumsum(random.normal(0, 0.03, rows))
    drift = {
        "None": 0 * age,
        "Level": 2 * age,
        "Slope": 2 * age * x[:, 1],
        "Wandering inputs": age,
        "Random walk": np.cumsum(random.normal(0, 0.01, rows)),
    }[kind]
    return x, signal(x) + drift + random.normal(0, 0.1, rows)


def times_section(_: Path) -> str:
    rows = []
    for kind in ["None", "Level", "Slope", "Wandering inputs", "Random walk"]:
        row = {"Drift": kind}
        for name, times in [("Without times", None), ("With times", np.arange(4000))]:
            ratios, covered = [], []
            for seed in range(SEEDS):
                x, y = drifting(kind, 5000, seed)
                model = GPRELMRegressor().fit(x[:4000], y[:4000], times=times)
                ratios.append(model.info_["estimated_error"][0] / rmse(model, x[4000:], y[4000:]))
                covered.append(coverage(model, x[4000:], y[4000:]))
            row[name] = spread(ratios, ".2f")
        rows.append(row | {"Coverage with times": spread(covered, ".0%")})
    legend = f"The estimate from 4,000 rows over the error on the next 1,000; {SEEDS} seeds."
    return section("Times", legend, rows)


def tables(data_dir: Path, *names: str) -> list[tuple[DataSet, DataSet]]:
    return [data.split() for _, data in read_folders(data_dir, names)]


def transforms_section(data_dir: Path) -> str:
    rows = []
    for train, test in tables(data_dir, "house_sales", "diamonds", "insurance"):
        x, y = test.inputs(), test.y
        for transform in ("none", "log"):
            model = GPRELMRegressor().set_params(transform_target=transform)
            model.fit(train.inputs(), train.y)
            lower, upper = model.predict_interval(x)
            misses = np.maximum(0, np.maximum(lower - y, y - upper))
            low, high = model.predict_quantiles(x, [0.05, 0.95]).T
            suggested = any("transform" in text for text in model.info_["warnings"])
            rows.append(
                {
                    "Table": train.name,
                    "Transform": transform + (" (suggests log)" if suggested else ""),
                    "RMSE": f"{rmse(model, x, y):,.0f}",
                    "Coverage": f"{np.mean(misses == 0):.1%}",
                    "Interval score": f"{np.mean(upper - lower + misses / 0.025):,.0f}",
                    "Least bound": f"{lower.min():,.0f}",
                    "Tails of 90%": f"{np.mean(y < low):.1%}, {np.mean(y > high):.1%}",
                }
            )
    return section("Transforms", "Every fifth row is held out.", rows)


def seconds_for_each(work: Callable[[int], object], count: int) -> Floats:
    seconds = np.empty(count)
    for at in range(count):
        start = time.perf_counter()
        work(at)
        seconds[at] = time.perf_counter() - start
    return seconds


def one_row_updates(first_rows: int, **options: Any) -> dict[str, str]:
    x, y = drifting("None", first_rows + 2000, 0)
    new_x, new_y, test = x[first_rows:][:1000], y[first_rows:][:1000], x[-1000:]
    stepped = GPRELMRegressor(hidden=256, **options).fit(x[:first_rows], y[:first_rows])
    at_once = copy.copy(stepped).partial_fit(new_x, new_y)
    # Fifty rows after a full update, sigma and the calibration lag.
    midway = copy.copy(stepped).partial_fit(new_x[:950], new_y[:950])
    lagging = copy.copy(stepped)
    for at in range(950):
        lagging.partial_fit(new_x[at : at + 1], new_y[at : at + 1])
    lag = np.abs(np.array(lagging.predict(test, True)) - midway.predict(test, True)).max()
    predicting = seconds_for_each(lambda at: stepped.predict(test[at : at + 1], True), 1000)
    updating = seconds_for_each(
        lambda at: stepped.partial_fit(new_x[at : at + 1], new_y[at : at + 1]), 1000
    )
    apart = np.abs(np.array(stepped.predict(test, True)) - at_once.predict(test, True)).max(axis=1)
    return {
        "First rows": f"{first_rows:,}",
        "Sigma": "given" if options else "auto",
        "Prediction, µs": f"{1e6 * predicting.mean():.0f}",
        "Update: median": f"{np.median(updating) / predicting.mean():.1f}",
        "mean": f"{updating.mean() / predicting.mean():.1f}",
        "Means apart": f"{apart[0] / y.std():.0e}",
        "Deviations apart": f"{apart[1] / y.std():.0e}",
        "Either, after 950": f"{lag / y.std():.0e}",
    }


def streams_section(_: Path) -> str:
    rows = [one_row_updates(n, **own) for n in (2000, 20000) for own in ({}, {"sigma": 0.03})]
    legend = "An update's time is in predictions, and differences in the target's deviation."
    return section("A thousand one-row updates at 256 nodes, against one update", legend, rows)


def exports_section(data_dir: Path) -> str:
    rows = []
    for train, test in tables(data_dir, "kin40k", "house_sales"):
        model = GPRELMRegressor().fit(train.inputs(), train.y)
        with tempfile.TemporaryDirectory() as folder:
            whole, small = Path(folder, "whole"), Path(folder, "small")
            model.save(whole)
            model.export(small)
            sizes = whole.stat().st_size, small.stat().st_size
            exported = GPRELMRegressor.load(small)
        x = test.inputs()
        own = np.array([model.predict(x), *model.predict_interval(x)])
        from_export = np.array([exported.predict(x), *exported.predict_interval(x)])
        session = onnxruntime.InferenceSession(model.to_onnx().SerializeToString())
        from_onnx = np.array(session.run(["mean", "lower", "upper"], {"X": test.x}))[..., 0]
        apart = np.abs(from_export - own).max(axis=1) / train.y.std()
        rows.append(
            {
                "Table": train.name,
                "Model, MB": f"{sizes[0] / 1e6:.1f}",
                "Export, MB": f"{sizes[1] / 1e6:.1f}",
                "Ratio": f"{sizes[1] / sizes[0]:.3f}",
                "Means apart": f"{apart[0]:.0e}",
                "Bounds apart": f"{apart[1:].max():.0e}",
                "onnxruntime apart": f"{np.abs(from_onnx - own).max() / train.y.std():.0e}",
            }
        )
    legend = "The largest differences on the held-out rows, in the target's deviation."
    return section("Exports", legend, rows)


SECTIONS = {
    "groups": groups_section,
    "times": times_section,
    "transforms": transforms_section,
    "streams": streams_section,
    "exports": exports_section,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path, help="holds the folders mixed and bench")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", GPRELMWarning)
    for name in arguments.only:
        sys.stdout.write(SECTIONS[name](arguments.data_dir))
        sys.stdout.flush()


if __name__ == "__main__":
    main()
