"""Fit time against the number of rows."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter

from peers.race import Time

COLOURS = {
    "gprelm": "#0b62a4",
    "gprelm elm": "#6aa9d8",
    "hpelm": "#d9730d",
    "Nystroem and Ridge": "#5b8f5b",
    "GaussianProcessRegressor": "#8a4f9e",
}


def save(times: Mapping[int, Mapping[str, Time]], title: str, path: Path) -> None:
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    for (name, colour), marker in zip(COLOURS.items(), "oDs^v", strict=True):
        curve = {rows: its[name].seconds for rows, its in times.items() if name in its}
        if curve:
            axes.loglog(list(curve), list(curve.values()), color=colour, marker=marker, label=name)
    axes.set(title=title, xlabel="Rows, N", ylabel="Seconds to fit")
    axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.grid(color="0.9")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=130)
