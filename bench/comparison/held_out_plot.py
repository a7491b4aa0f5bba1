"""The plot of the comparison with scikit-learn."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, PercentFormatter

from comparison.held_out import SCORED_LEVEL, Result
from comparison.held_out_report import entries, mean_ratio, total_seconds

COLOURS = {"gprelm": "#0b62a4", "Boosting": "#d9730d", "Forest": "#5b8f5b"}
MARKERS = {"gprelm": "o", "Boosting": "s", "Forest": "^"}


def dots(axes: Axes, model: str, values: dict[int, float]) -> None:
    """One model's values, by row."""
    axes.scatter(
        list(values.values()),
        list(values),
        color=COLOURS[model],
        marker=MARKERS[model],
        label=model,
        zorder=4 if model == "gprelm" else 3,
    )


def plot_errors(axes: Axes, results: Sequence[Result]) -> None:
    axes.axvline(1, color=COLOURS["Boosting"])
    dots(axes, "gprelm", {i: r.ratio.value for i, r in enumerate(results)})
    dots(
        axes,
        "Forest",
        {i: r.forest.errors.over(r.boosting.errors).value for i, r in enumerate(results)},
    )
    colour = COLOURS["gprelm"]
    for row, result in enumerate(results):
        ratio = result.ratio
        axes.errorbar(ratio.value, row, xerr=2 * ratio.standard_error, color=colour)
        axes.annotate(
            f"{ratio.value:.2f}",
            (0.99, row),
            xycoords=axes.get_yaxis_transform(),
            color=colour,
            ha="right",
            va="center",
        )
    right = 1.1 * max(1.1, axes.get_xlim()[1])  # With room for those figures.
    axes.axvspan(1, right, color="0.94", zorder=0)
    axes.set_xlim(0, right)
    axes.set_title(f"Test error over boosting's\ngeometric mean {mean_ratio(results):.2f}")
    axes.set_xlabel("Shaded: worse than boosting. Bars: two standard errors.")


def plot_times(axes: Axes, results: Sequence[Result]) -> None:
    totals = total_seconds(results)
    for model in totals:
        dots(axes, model, {i: entries(r)[model].seconds for i, r in enumerate(results)})
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.tick_params(which="minor", labelbottom=False)
    axes.set_title(f"Fit time\nin all {totals['gprelm']:.1f} s; forest {totals['Forest']:.1f} s")
    axes.set_xlabel("Seconds")


def plot_coverage(axes: Axes, results: Sequence[Result]) -> None:
    axes.axvline(SCORED_LEVEL, color="0.3", linestyle="--", linewidth=1)
    pairs = {i: r.intervals for i, r in enumerate(results) if r.intervals}
    for side, model in enumerate(("gprelm", "Boosting")):
        dots(axes, model, {i: pair[side].coverage[SCORED_LEVEL] for i, pair in pairs.items()})
    axes.set_xlim(min(0.84, axes.get_xlim()[0]), 1)
    axes.locator_params(axis="x", steps=[5])
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_title(f"Coverage of {SCORED_LEVEL:.0%} intervals\n(regression)")
    axes.set_xlabel("Test rows covered")


def save(results: Sequence[Result], path: Path) -> None:
    ranked = sorted(results, key=lambda result: result.ratio.value)
    figure = Figure(figsize=(11, 1.9 + 0.42 * len(ranked)), layout="constrained")
    errors, times, coverage = figure.subplots(1, 3, sharey=True, width_ratios=[5, 3, 3])
    plot_errors(errors, ranked)
    plot_times(times, ranked)
    plot_coverage(coverage, ranked)
    errors.set_yticks(range(len(ranked)), [result.test.name for result in ranked])
    errors.set_ylim(len(ranked) - 0.5, -0.5)
    for axes in figure.axes:
        axes.grid(axis="y", color="0.88")
        axes.set_axisbelow(True)
        axes.spines[["top", "right"]].set_visible(False)
    handles, labels = times.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, dpi=130)
