"""The tables of the comparison with scikit-learn."""

import platform
from collections.abc import Sequence
from pathlib import Path

import sklearn

from comparison.command import Gprelm
from comparison.held_out import LEVELS, SCORED_LEVEL, Entry, Result
from comparison.markdown import page, section
from comparison.metrics import geometric_mean


def entries(result: Result) -> dict[str, Entry]:
    return {"gprelm": result.ours, "Boosting": result.boosting, "Forest": result.forest}


def mean_ratio(results: Sequence[Result]) -> float:
    return geometric_mean(result.ratio.value for result in results)


def total_seconds(results: Sequence[Result]) -> dict[str, float]:
    return {name: sum(entries(r)[name].seconds for r in results) for name in entries(results[0])}


def is_clear_loss(result: Result) -> bool:
    return result.ratio.value - 1 > max(0.1, 2 * result.ratio.standard_error)


def errors(results: Sequence[Result]) -> str:
    rows = [
        {
            "Set": r.test.name,
            "Test rows": f"{len(r.test.y):,}",
            **{name: f"{entry.errors.value:.4g}" for name, entry in entries(r).items()},
            "Over boosting": f"{r.ratio.value:.3f} ± {r.ratio.standard_error:.3f}",
            "Nodes": str(r.nodes),
            "Novel": f"{r.novel:.1%}",
        }
        for r in results
    ]
    losses = ", ".join(r.test.name for r in results if is_clear_loss(r))
    return section(
        "Error",
        "RMSE, or the fraction misclassified. The ratio comes with its paired standard error.",
        rows,
        f"The ratio's geometric mean is {mean_ratio(results):.3f}, and gprelm is ahead on "
        f"{sum(r.ratio.value < 1 for r in results)} of {len(results)}. "
        f"Behind by more than both 10% and two standard errors: {losses or 'none'}.",
    )


def times(results: Sequence[Result]) -> str:
    seconds = {r.test.name: total_seconds([r]) for r in results}
    seconds["All"] = total_seconds(results)
    return section(
        "Fit time",
        "Seconds. gprelm's are for the whole command, which also reads a CSV file and saves the "
        "model; scikit-learn's are for `fit` alone.",
        [
            {"Set": label, **{name: f"{value:.2f}" for name, value in row.items()}}
            for label, row in seconds.items()
        ],
    )


def intervals(results: Sequence[Result]) -> str:
    pairs = {r.test.name: r.intervals for r in results if r.intervals}
    rows = [
        {
            "Set": name,
            **{f"{level:.0%}": f"{ours.coverage[level]:.1%}" for level in LEVELS},
            "Score": f"{ours.score:.4g}",
            f"Boosting's {SCORED_LEVEL:.0%}": f"{theirs.coverage[SCORED_LEVEL]:.1%}",
            "Boosting's score": f"{theirs.score:.4g}",
        }
        for name, (ours, theirs) in pairs.items()
    ]
    wins = sum(ours.score < theirs.score for ours, theirs in pairs.values())
    return section(
        "Intervals",
        f"The fraction of test rows covered at each level. The score, at {SCORED_LEVEL:.0%}, is "
        f"the width plus {2 / (1 - SCORED_LEVEL):.0f} times the distance outside; lower is better. "
        "Boosting's intervals come from its quantile loss.",
        rows,
        f"gprelm has the better score on {wins} of {len(pairs)}.",
    )


def probabilities(results: Sequence[Result]) -> str:
    rows = [
        {"Set": r.test.name, **{n: f"{e.calibration_error:.4f}" for n, e in entries(r).items()}}
        for r in results
        if r.test.classifies
    ]
    return section("Class probabilities", "Expected calibration error, in 15 bins.", rows)


def processor() -> str:
    for line in Path("/proc/cpuinfo").read_text(encoding="utf-8").splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def report(results: Sequence[Result], gprelm: Gprelm) -> str:
    devices = " and ".join(sorted({f"`{result.device}`" for result in results}))
    setting = (
        "Every fifth row is held out. Boosting and Forest are HistGradientBoosting and "
        f"RandomForest of scikit-learn {sklearn.__version__}. All three have their defaults and "
        f"{gprelm.threads} threads, on {processor()} ({gprelm.describe_cpu()}); gprelm chose "
        f"{devices}.\n\n"
    )
    return page(setting, *(part(results) for part in (errors, times, intervals, probabilities)))
