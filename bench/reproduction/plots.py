"""Scores against L, ranks against sigma, and the kernels' parameter maps."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from reproduction.lab import Grid, Lab, Setting, Table, Trial, powers, run_all
from reproduction.studies import (
    CORRELATION,
    DEGREE,
    HIDDEN_2023,
    LAMBDA2,
    PLAIN_ELM,
    POLYNOMIAL,
    RBF,
    SIGMA_2017,
    Method,
)

COLOURS = {"train": "#d9730d", "test": "#0b62a4"}
LOG_SIGMA = r"$\log_2 \sigma$"


def save(drawing: Figure, path: Path) -> None:
    for axes in drawing.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.title.set_fontsize(10)
    drawing.savefig(path, dpi=100, pil_kwargs={"optimize": True})


def save_nodes(lab: Lab, path: Path) -> None:
    """Figures 1, 2 and 4 of 2023."""
    nodes: Grid = {"hidden": HIDDEN_2023}
    sigma: Grid = {**nodes, "sigma": [2**-20]}
    methods = [
        Method("ELM", PLAIN_ELM, nodes),
        Method(r"kGPRELM, $\sigma = 2^{-20}$, $\lambda = 1$", RBF, {**sigma, "lambda2": [1]}),
        Method(r"cGPRELM, $\sigma = 2^{-20}$", CORRELATION, sigma),
    ]
    jobs = list(product([lab.table(lab.read(name)) for name in ("iris", "dee")], methods))
    curves = run_all("Scores against L", lambda j: j[0].cv(j[1].options, j[1].grid, 2, 10), jobs)
    drawing = Figure(figsize=(10, 5), layout="constrained")
    panels = drawing.subplots(2, len(methods), sharex=True, sharey="row")
    for axes, trials in zip(panels.flat, curves, strict=True):
        for part, colour in COLOURS.items():
            scores = [getattr(trial, part) for trial in trials]
            axes.plot(HIDDEN_2023, scores, ".-", color=colour, label=part)
        axes.grid(color="0.9")
    for top, bottom, method in zip(*panels, methods, strict=True):
        top.set_title(method.name)
        bottom.set_xlabel("L")
    panels[0, 0].set_ylabel("iris: accuracy")
    panels[1, 0].set_ylabel("dee: RMSE over the range")
    panels[1, 0].set(yscale="log", ylim=(1e-3, None))
    panels[1, 0].yaxis.set_major_formatter("{x:g}")
    panels[1, 0].yaxis.set_minor_formatter(LogFormatter(labelOnlyBase=True))
    panels[0, -1].legend(frameon=False, loc="lower right")
    save(drawing, path)


def save_ranks(lab: Lab, path: Path) -> None:
    """Figures 6 and 7 of 2023, at L = 100."""
    exponents = [*range(-24, -14), -12, -8, -4, 0]
    kernels: dict[str, tuple[Sequence[str], Setting]] = {
        "cGPRELM": (CORRELATION, {}),
        **{rf"kGPRELM, $\lambda^2 = 2^{{{k}}}$": (RBF, {"lambda2": 2.0**k}) for k in (-9, 0, 10)},
    }

    def rank(table: Table, options: Sequence[str], setting: Setting) -> int:
        with table.fit(options, setting) as model:
            return model.rank()

    def curves(table: Table) -> list[list[int]]:
        return [
            [rank(table, options, {**its, "hidden": 100, "sigma": s}) for s in powers(exponents)]
            for options, its in kernels.values()
        ]

    sets = [lab.table(lab.read(name)) for name in ("iris", "new_thyroid", "dee", "wankara")]
    drawing = Figure(figsize=(10, 3), layout="constrained")
    panels = drawing.subplots(1, len(sets))
    for axes, table, ranks in zip(panels, sets, run_all("Ranks", curves, sets), strict=True):
        for label, values, style in zip(kernels, ranks, ("o-", "s--", "^--", "v--"), strict=True):
            axes.plot(exponents, values, style, label=label, markersize=3, linewidth=1)
        axes.set(title=f"{table.data.name}, N = {len(table.data.y)}", xlabel=LOG_SIGMA, ylim=0)
    panels[0].set_ylabel(r"Rank of the matrix plus $\sigma^2 I$")
    handles, labels = panels[0].get_legend_handles_labels()
    drawing.legend(handles, labels, loc="outside lower center", ncols=len(kernels), frameon=False)
    save(drawing, path)


def save_maps(lab: Lab, path: Path) -> None:
    """Figures 1 and 2 of 2017, with 3 repeats for its 10."""
    iris = lab.table(lab.read("iris"))
    methods = [
        Method("RBF", RBF, {"lambda2": LAMBDA2}),
        Method("Polynomial", POLYNOMIAL, {"degree": DEGREE}),
    ]
    jobs = list(product(methods, (50, 150)))

    def search(job: tuple[Method, int]) -> list[Trial]:
        method, hidden = job
        grid = {"hidden": [hidden], **method.grid, "sigma": SIGMA_2017}
        return iris.cv(method.options, grid, folds=10, repeats=3)

    drawing = Figure(figsize=(10, 4.8), layout="constrained")
    panels = drawing.subplots(2, len(jobs), sharex=True)
    searches = run_all("Parameter maps", search, jobs)
    for column, (method, hidden), trials in zip(panels.T, jobs, searches, strict=True):
        label, values = (
            (r"$\log_2 \lambda^2$", np.log2(LAMBDA2))
            if "lambda2" in method.grid
            else ("Degree", np.array(DEGREE))
        )
        for axes, part in zip(column, COLOURS, strict=True):
            scores = np.reshape([getattr(trial, part) for trial in trials], (len(values), -1))
            mesh = axes.pcolormesh(np.log2(SIGMA_2017), values, scores, vmin=0.7, vmax=1)
            axes.set(title=f"{method.name}, L = {hidden}: {part}", ylabel=label)
            axes.locator_params(axis="y", integer=True)
        column[-1].set_xlabel(LOG_SIGMA)
    drawing.colorbar(mesh, ax=panels, label="Accuracy on iris", extend="min", aspect=30)
    save(drawing, path)
