#!/usr/bin/env python3
"""Measures the default fit on small designs, beside scikit-learn's exact Gaussian process.

  simulators  Error, coverage and time on smooth functions, at 30, 100 and 300 points.
  rough       Error on functions with a kink, a step or noise, beside the command of --release.
  grids       Error after full grids and three-level factorial designs.
  optimise    How near expected improvement gets to two minima in 50 evaluations, over 20 seeds.
  centres     rbf with 2,048 centres on a million rows, beside Nystroem with Ridge. It needs 20 GB.

Needs gprelm's Python package, and those of requirements.txt. Everything runs on two threads.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from scipy.stats import gmean, qmc
from threadpoolctl import threadpool_limits

from comparison.command import CommandError, Gprelm
from comparison.markdown import section
from designs import functions
from designs.centres import centres_table
from designs.functions import Floats, Function
from designs.optimiser import minimise
from designs.surrogates import THREADS, Fitter, fit_gprelm, fit_scikit_learn, predict_by, silence

PARTS = ("simulators", "rough", "grids", "optimise", "centres")
SIZES = (30, 100, 300)
TEST_POINTS = 1000


@dataclass(frozen=True)
class Case:
    x: Floats
    y: Floats
    test: Floats
    truth: Floats
    observed: Floats  # With the noise.

    @classmethod
    def on(cls, function: Function, x: Floats, seed: int = 0) -> "Case":
        test = np.random.default_rng(9).random((TEST_POINTS, function.inputs))
        truth, random = function(test), np.random.default_rng(seed)
        noise = function.noise * truth.std()
        y = function(x) + noise * random.normal(size=len(x))
        return cls(x, y, test, truth, truth + noise * random.normal(size=len(test)))

    def error(self, mean: Floats) -> float:
        return float(np.sqrt(np.mean((mean - self.truth) ** 2)) / self.truth.std())

    def measure(self, fit: Fitter) -> tuple[float, float, float]:
        """The error, the coverage and the seconds."""
        surrogate = fit(self.x, self.y)
        lower, upper = surrogate.interval(self.test)
        covered = float(np.mean((lower <= self.observed) & (self.observed <= upper)))
        return self.error(surrogate.posterior(self.test)[0]), covered, surrogate.seconds


def hypercubes(function: Function, rows: int, count: int) -> Iterator[Case]:
    for seed in range(count):
        yield Case.on(function, qmc.LatinHypercube(function.inputs, seed=seed).random(rows), seed)


def at_sizes(values: Floats, style: str) -> str:
    return ", ".join(format(value, style) for value in values)


def simulators_table(title: str, chosen: Sequence[Function]) -> str:
    fitters = (fit_gprelm, fit_scikit_learn)
    figures = [
        [[case.measure(fit) for fit in fitters] for case in hypercubes(function, size, 3)]
        for function, size in product(chosen, SIZES)
    ]
    # Each by function, size, design and contestant.
    errors, coverages, seconds = np.moveaxis(
        np.reshape(figures, (len(chosen), len(SIZES), 3, 2, 3)), -1, 0
    )
    error_ratios, time_ratios = (each[..., 0] / each[..., 1] for each in (errors, seconds))
    rows = [
        {
            "Function": function.name,
            "Error": at_sizes(gmean(errors[at, ..., 0], axis=1), ".2g"),
            "Error ÷ scikit-learn": at_sizes(gmean(error_ratios[at], axis=1), ".2f"),
            "Time ÷ scikit-learn": at_sizes(gmean(time_ratios[at], axis=1), ".2f"),
            "Coverage": at_sizes(coverages[at, ..., 0].mean(axis=1), ".0%"),
        }
        for at, function in enumerate(chosen)
    ]
    summary = (
        f"Over scikit-learn's, the error is {gmean(error_ratios, axis=None):.2f} and the time "
        f"{gmean(time_ratios, axis=None):.2f} (geometric means). In all the fits take "
        f"{seconds[..., 0].sum():.1f} s and {seconds[..., 1].sum():.1f} s. The mean coverage is "
        f"{coverages[..., 0].mean():.1%}, and scikit-learn's is {coverages[..., 1].mean():.1%}."
    )
    return section(title, f"Each cell is for {SIZES} points, and three designs.", rows, summary)


def rough_table(release: Gprelm) -> str:
    rows, ratios = [], []
    for function in functions.ROUGH:
        cases = [list(hypercubes(function, size, 10)) for size in SIZES]
        ours = np.array([[case.measure(fit_gprelm) for case in some] for some in cases])
        theirs = [[c.error(predict_by(release, c.x, c.y, c.test)) for c in some] for some in cases]
        ratios.append(gmean(ours[..., 0] / theirs, axis=1))
        rows.append(
            {
                "Function": function.name,
                "Error ÷ the release's": at_sizes(ratios[-1], ".2f"),
                "Coverage": at_sizes(ours[..., 1].mean(axis=1), ".0%"),
            }
        )
    summary = f"The geometric mean is {gmean(ratios, axis=None):.2f}."
    return section("Rough", f"Each cell is for {SIZES} points, and ten designs.", rows, summary)


def grids_table() -> str:
    rows = []
    three_levels = (functions.BRANIN, functions.WAVE, functions.CIRCUIT, functions.HARTMANN)
    for function, levels in [(functions.BRANIN, 12), *product(three_levels, [3])]:
        grid = np.array(list(product(np.linspace(0, 1, levels), repeat=function.inputs)))
        case = Case.on(function, grid)
        ours, theirs = case.measure(fit_gprelm), case.measure(fit_scikit_learn)
        rows.append(
            {
                "Function": function.name,
                "Levels": str(levels),
                "Points": str(len(grid)),
                "Error": f"{ours[0]:.2g}",
                "scikit-learn's": f"{theirs[0]:.2g}",
                "Coverage": f"{ours[1]:.0%}",
            }
        )
    return section("Grids", "", rows)


def optimise_table() -> str:
    rows = []
    for function, least in [(functions.BRANIN, 0.3978873577), (functions.HARTMANN, -3.3223680114)]:
        for name, fit in {"gprelm": fit_gprelm, "scikit-learn": fit_scikit_learn}.items():
            gaps = [minimise(function, fit, seed)[1].min() - least for seed in range(20)]
            rows.append(
                {
                    "Function": function.name,
                    "Surrogate": name,
                    "Median": f"{np.median(gaps):.2g}",
                    "Mean": f"{np.mean(gaps):.2g}",
                    "Worst": f"{max(gaps):.2g}",
                }
            )
    return section("Optimisation", "The best value found, less the minimum.", rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--release", type=Path, metavar="PROGRAM", help="an earlier gprelm command")
    arguments = parser.parse_args()
    if "rough" in arguments.parts and not arguments.release:
        parser.error("rough needs --release")
    silence()
    threadpool_limits(THREADS)
    tables = {
        "simulators": lambda: (
            simulators_table("Simulators", functions.SIMULATORS)
            + simulators_table("More simulators", functions.MORE_SIMULATORS)
        ),
        "rough": lambda: rough_table(Gprelm(arguments.release, THREADS)),
        "grids": grids_table,
        "optimise": optimise_table,
        "centres": centres_table,
    }
    for part in arguments.parts:
        print(tables[part](), end="", flush=True)


if __name__ == "__main__":
    try:
        main()
    except (CommandError, OSError) as error:
        sys.exit(f"surrogates.py: {error}")
