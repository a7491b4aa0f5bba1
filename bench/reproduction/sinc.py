"""The 2023 paper's section 4.2: overfitting and intervals on 200 rows of noisy sin(x)/x."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from comparison.data import DataSet
from comparison.markdown import section
from comparison.metrics import coverage
from reproduction.inner import METHODS
from reproduction.lab import Lab, Setting, Table, run_all
from reproduction.plots import COLOURS, save
from reproduction.studies import CORRELATION, RBF, Method
from reproduction.summary import figure, setting_text

UNSCALED = "--scale=none"


@dataclass(frozen=True)
class Panel:
    title: str
    options: Sequence[str]
    setting: Setting
    interval: str


PANELS = [
    Panel("kGPRELM", (*RBF, UNSCALED), {"hidden": 190, "sigma": 2**-20, "lambda2": 2**-9}, "paper"),
    Panel("cGPRELM", (*CORRELATION, UNSCALED), {"hidden": 80, "sigma": 2**-20}, "paper"),
    Panel("gprelm's defaults", (), {}, "calibrated"),
]


def generate(lab: Lab, rows: int, seed: int) -> Table:
    text = lab.gprelm.run("generate", "sinc", "--rows", rows, "--seed", seed, "-o", "-")
    values = pd.read_csv(io.StringIO(text)).sort_values("x1").to_numpy()
    return lab.table(DataSet("sinc", False, values[:, :1], values[:, 1]), unit=1)


def intervals(train: Table, test: Table, path: Path) -> str:
    drawing = Figure(figsize=(10, 3.1), layout="constrained")
    x = test.data.x[:, 0]
    lines, bands = [], []
    for axes, panel in zip(drawing.subplots(1, len(PANELS), sharey=True), PANELS, strict=True):
        with train.fit(panel.options, panel.setting) as model:
            band = model.predict(test, f"--interval={panel.interval}")
            errors = {"Train": figure(model.score(train)), "Test": figure(model.score(test))}
        covered = coverage(test.data.y, band["lower"], band["upper"])
        width = (band["upper"] - band["lower"]).median()
        lines.append(
            {"Model": panel.title, "Setting": setting_text(panel.setting), **errors}
            | {
                "Interval": panel.interval,
                "Median width": f"{width:.2g}",
                "Covers": f"{covered:.1%}",
            }
        )
        bands.append(band)
        colour = COLOURS["test"]
        axes.fill_between(x, band["lower"], band["upper"], color=colour, alpha=0.25, linewidth=0)
        axes.plot(x, band["prediction"], color=colour, linewidth=1)
        axes.scatter(train.data.x, train.data.y, s=4, color="0.15", zorder=3)
        axes.set(xlabel="x", ylim=(-1, 1.6))
        axes.set_title(f"{panel.title}\n{panel.interval} 95% interval covers {covered:.0%}")
    save(drawing, path)
    inside = np.mean(
        (bands[0]["lower"] <= bands[1]["lower"]) & (bands[1]["upper"] <= bands[0]["upper"])
    )
    legend = (
        f"RMSE on the {len(train.data.y)} training rows and on {len(x)} new ones, where the noise "
        f"alone gives {np.sqrt(np.mean((test.data.y - np.sinc(x / np.pi)) ** 2)):.3f}."
    )
    summary = f"cGPRELM's interval lies inside kGPRELM's at {inside:.0%} of the new rows."
    return section("SinC at the published settings", legend, lines, summary)


def gaps(train: Table, test: Table) -> str:
    def line(method: Method) -> dict[str, str]:
        options = (*method.options, UNSCALED)
        trials = train.cv(options, method.grid, folds=5, repeats=1)
        cells = {"Method": method.name}
        for by, rule in (("train", "By training score"), ("test", "By cross-validation")):
            scores = train.fit_and_score(options, train.best(trials, by).setting, test)
            cells |= {f"{rule}: train": figure(scores.train), f"{rule}: test": figure(scores.test)}
        return cells

    legend = "RMSE on the same rows, with each method's setting picked from its grid in two ways."
    return section("SinC with every method", legend, run_all("SinC", line, METHODS))


def report(lab: Lab, path: Path) -> str:
    train, test = generate(lab, 200, seed=0), generate(lab, 2000, seed=1)
    return intervals(train, test, path) + gaps(train, test)
