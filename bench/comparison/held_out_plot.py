"""The plot of the comparison with CatBoost and LightGBM: a row of panels for each folder."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, PercentFormatter

from comparison.held_out import SCORED_LEVEL, Result
from comparison.held_out_report import TITLES, by_folder, mean_ratio, total_seconds

COLOURS = {"gprelm": "#0b62a4", "CatBoost": "#d9730d", "LightGBM": "#5b8f5b"}
MARKERS = {"gprelm": "o", "CatBoost": "s", "LightGBM": "^"}


def dots(axes: Axes, model: str, values: dict[int, float]) -> None:
    """One model's values, by row."""
    axes.scatter(
        list(values.values()),
        list(values),
        s=24,
        color=COLOURS[model],
        marker=MARKERS[model],
        label=model,
        zorder=4 if model == "gprelm" else 3,
    )


def plot_losses(axes: Axes, results: Sequence[Result]) -> None:
    axes.axvline(1, color=COLOURS["CatBoost"])
    for model in ("gprelm", "LightGBM"):
        dots(axes, model, {i: r.ratio(model).value for i, r in enumerate(results)})
    colour = COLOURS["gprelm"]
    for row, result in enumerate(results):
        ratio = result.ratio()
        axes.errorbar(ratio.value, row, xerr=2 * ratio.standard_error, color=colour, linewidth=1)
        axes.annotate(
            f"{ratio.value:.2f}",
            (0.99, row),
            xycoords=axes.get_yaxis_transform(),
            color=colour,
            ha="right",
            va="center",
        )
    left, right = min(0.9, axes.get_xlim()[0]), max(1.1, axes.get_xlim()[1])
    right += 0.1 * (right - left)  # Room for those figures.
    axes.axvspan(1, right, color="0.94", zorder=0)
    axes.set_xlim(max(0, left), right)
    axes.set_title(f"{TITLES[results[0].folder]}: geometric mean {mean_ratio(results):.2f}")


def plot_times(axes: Axes, results: Sequence[Result]) -> None:
    totals = total_seconds(results)
    for model in totals:
        dots(axes, model, {i: r.entries[model].seconds for i, r in enumerate(results)})
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.tick_params(which="minor", labelbottom=False)
    axes.set_title(f"In all {totals['gprelm']:.1f} s; CatBoost {totals['CatBoost']:.1f} s")


def plot_coverage(axes: Axes, results: Sequence[Result]) -> None:
    axes.axvline(SCORED_LEVEL, color="0.3", linestyle="--", linewidth=1)
    pairs = {i: r.intervals for i, r in enumerate(results) if r.intervals}
    for side, model in enumerate(("gprelm", "LightGBM")):
        dots(axes, model, {i: pair[side].coverage[SCORED_LEVEL] for i, pair in pairs.items()})
    axes.set_xlim(min(0.84, axes.get_xlim()[0]), 1)
    axes.locator_params(axis="x", nbins=5, steps=[1, 5, 10])
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_title(f"{SCORED_LEVEL:.0%} intervals (regression)")


def save(results: Sequence[Result], path: Path) -> None:
    groups = list(by_folder(results).values())
    height = 0.9 + 0.7 * len(groups) + 0.25 * len(results)
    figure = Figure(figsize=(11, height), layout="constrained")
    panels = figure.subplots(
        len(groups),
        3,
        sharey="row",
        squeeze=False,
        width_ratios=[5, 3, 3],
        height_ratios=[len(group) for group in groups],
    )
    for group, (losses, times, coverage) in zip(groups, panels, strict=True):
        ranked = sorted(group, key=lambda result: result.ratio().value)
        plot_losses(losses, ranked)
        plot_times(times, ranked)
        plot_coverage(coverage, ranked)
        losses.set_yticks(range(len(ranked)), [result.test.name for result in ranked])
        losses.set_ylim(len(ranked) - 0.5, -0.5)
    losses, times, coverage = panels[-1]
    losses.set_xlabel("Test loss over CatBoost's. Bars: two standard errors.")
    times.set_xlabel("Seconds to fit")
    coverage.set_xlabel("Test rows covered")
    for axes in figure.axes:
        axes.grid(axis="y", color="0.88")
        axes.set_axisbelow(True)
        axes.spines[["top", "right"]].set_visible(False)
    handles, labels = times.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, dpi=130)
