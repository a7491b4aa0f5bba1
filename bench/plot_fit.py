#!/usr/bin/env python3
"""Draws the README's picture: a default fit to made-up rows whose noise grows with x."""

import argparse
import io
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from comparison.command import BUILT_PROGRAM, Gprelm


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path)
    parser.add_argument("--gprelm", type=Path, default=BUILT_PROGRAM, help="(build/bin/gprelm)")
    arguments = parser.parse_args()
    gprelm = Gprelm(arguments.gprelm, threads=2)

    random = np.random.default_rng(0)
    x = random.uniform(-10, 10, 2000)
    y = np.sinc(x / np.pi) + (0.02 + 0.006 * (x + 10)) * random.normal(size=x.size)
    grid = np.linspace(-10, 10, 400)
    with TemporaryDirectory() as folder:
        train, new, model = (Path(folder, name) for name in ("train.csv", "new.csv", "model"))
        pd.DataFrame({"x": x, "y": y}).to_csv(train, index=False)
        pd.DataFrame({"x": grid}).to_csv(new, index=False)
        gprelm.compute("fit", train, "-o", model)
        fitted = pd.read_csv(io.StringIO(gprelm.compute("predict", model, new)))

    figure, axes = plt.subplots(figsize=(8, 2.4), layout="constrained")
    axes.fill_between(grid, fitted["lower"], fitted["upper"], color="#c6dbef", label="95% interval")
    axes.plot(x, y, ".", markersize=1.5, color="#636363", label="2,000 training rows")
    axes.plot(grid, fitted["prediction"], color="#08519c", label="prediction")
    axes.set(xlim=(-10, 10), xlabel="x", ylabel="y")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper left", frameon=False)
    figure.savefig(arguments.picture, dpi=100)


if __name__ == "__main__":
    main()
