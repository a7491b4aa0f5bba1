"""The tables of the comparison with CatBoost and LightGBM."""

import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from comparison.command import Gprelm
from comparison.held_out import LEVELS, NODE_KINDS, SCORED_LEVEL, Result
from comparison.markdown import page, section
from comparison.metrics import geometric_mean

TITLES = {"mixed": "Mixed tables", "bench": "Numeric tables"}


def by_folder(results: Sequence[Result]) -> dict[str, list[Result]]:
    return {r.folder: [each for each in results if each.folder == r.folder] for r in results}


def mean_ratio(results: Sequence[Result], model: str = "gprelm") -> float:
    return geometric_mean(result.ratio(model).value for result in results)


def total_seconds(results: Sequence[Result]) -> dict[str, float]:
    return {name: sum(r.entries[name].seconds for r in results) for name in results[0].entries}


def figure(value: float) -> str:
    """At least four digits, and no exponent for a large value."""
    return f"{value:,.0f}" if value >= 999.95 else f"{value:#.4g}"


def losses(folder: str, results: Sequence[Result]) -> str:
    rows = [
        {
            "Set": r.test.name,
            "Rows": f"{r.rows:,}",
            "Nodes": "/".join(map(str, r.nodes)),
            "Loss": figure(r.entries["gprelm"].errors.value),
            "gprelm ÷ CatBoost": f"{r.ratio().value:.3f}",
            "LightGBM ÷ CatBoost": f"{r.ratio('LightGBM').value:.3f}",
            **{f"{name}, s": f"{entry.seconds:.2f}" for name, entry in r.entries.items()},
        }
        for r in results
    ]
    return section(
        TITLES[folder],
        "",
        rows,
        f"gprelm's loss is {mean_ratio(results):.3f} times CatBoost's (geometric mean), and "
        f"LightGBM's is {mean_ratio(results, 'LightGBM'):.3f} times. gprelm is ahead of CatBoost "
        f"on {sum(r.ratio().value < 1 for r in results)} of {len(results)}.",
    )


def times(results: Sequence[Result]) -> str:
    totals = total_seconds(results)
    return section(
        "Fit time",
        f"For all {len(results)} sets. gprelm's is for the whole command, which also reads a CSV "
        "file and saves the model; the others' are for `fit` alone.",
        [
            {"Model": name, "Seconds": f"{s:.1f}", "÷ CatBoost": f"{s / totals['CatBoost']:.3f}"}
            for name, s in totals.items()
        ],
    )


def intervals(results: Sequence[Result]) -> str:
    pairs = [(r.test, *r.intervals) for r in results if r.intervals]
    rows = [
        {
            "Set": test.name,
            "Test rows": f"{len(test.y):,}",
            **{f"{level:.0%}": f"{ours.coverage[level]:.1%}" for level in LEVELS},
            "Score": figure(ours.score),
            f"LightGBM's {SCORED_LEVEL:.0%}": f"{theirs.coverage[SCORED_LEVEL]:.1%}",
            "LightGBM's score": figure(theirs.score),
        }
        for test, ours, theirs in pairs
    ]
    wins = sum(ours.score < theirs.score for _, ours, theirs in pairs)
    return section(
        "Intervals",
        f"The fraction of test rows covered at each level. The score, at {SCORED_LEVEL:.0%}, is "
        f"the width plus {2 / (1 - SCORED_LEVEL):.0f} times the distance outside; lower is better. "
        "LightGBM's intervals come from its quantile loss.",
        rows,
        f"gprelm has the better score on {wins} of {len(pairs)}.",
    )


def probabilities(results: Sequence[Result]) -> str:
    rows = [
        {
            "Set": r.test.name,
            "Test rows": f"{len(r.test.y):,}",
            "ECE": f"{r.entries['gprelm'].calibration_error:.4f}",
            "CatBoost's ECE": f"{r.entries['CatBoost'].calibration_error:.4f}",
            "Accuracy": f"{r.entries['gprelm'].accuracy:.2%}",
            "CatBoost's accuracy": f"{r.entries['CatBoost'].accuracy:.2%}",
        }
        for r in results
        if r.test.classifies
    ]
    legend = "ECE is the expected calibration error of the likeliest class, in 15 bins."
    return section("Class probabilities", legend, rows)


def processor() -> str:
    for line in Path("/proc/cpuinfo").read_text(encoding="utf-8").splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def report(results: Sequence[Result], gprelm: Gprelm) -> str:
    devices = " and ".join(sorted({f"`{result.device}`" for result in results}))
    setting = (
        f"Every fifth row is held out. gprelm, CatBoost {version('catboost')} and LightGBM "
        f"{version('lightgbm')} have their defaults and {gprelm.threads} threads, on {processor()} "
        f"({gprelm.describe_cpu()}); gprelm chose {devices}. The other two are told which columns "
        "are categories. Loss is gprelm's RMSE or log loss (probabilities floored at 10⁻⁷), its "
        f"nodes are {'/'.join(NODE_KINDS)}, and times are wall seconds to fit.\n\n"
    )
    folders = (losses(*item) for item in by_folder(results).items())
    return page(setting, *folders, times(results), intervals(results), probabilities(results))
