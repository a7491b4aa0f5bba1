"""Whether cGPRELM, at the published settings, comes close to the published scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from comparison.markdown import section
from reproduction.summary import figure
from reproduction.tables import Result

MOST_BELOW = 0.05
MOST_ABOVE = 0.2


@dataclass(frozen=True)
class Target:
    claim: str
    close: int
    run: int
    needed: int
    sets: int

    @property
    def missed(self) -> bool:
        return self.run - self.close > self.sets - self.needed

    @property
    def verdict(self) -> str:
        word = "MISSED" if self.missed else "met" if self.close >= self.needed else "undecided"
        return (
            f"cGPRELM is {self.claim} on {self.close} of {self.run} sets. "
            f"The target, {self.needed} of {self.sets}, is {word}."
        )


def correlation_results(results: Sequence[Result]) -> list[Result]:
    return [result for result in results if result.method == "cGPRELM"]


def difference(result: Result) -> float:
    """Ours less the published test score; for an RMSE, as a share of it."""
    ours, published = result.trials["train"].test, result.published["test"]
    return ours - published if result.classifies else ours / published - 1


def is_close(result: Result) -> bool:
    return (
        difference(result) >= -MOST_BELOW if result.classifies else difference(result) <= MOST_ABOVE
    )


def targets(results: Sequence[Result]) -> list[Target]:
    def target(classifies: bool, claim: str, needed: int, sets: int) -> Target:
        close = [is_close(r) for r in correlation_results(results) if r.classifies == classifies]
        return Target(claim, sum(close), len(close), needed, sets)

    return [
        target(True, f"no more than {MOST_BELOW} below the published test accuracy", 14, 19),
        target(False, f"no more than {MOST_ABOVE:.0%} above the published test RMSE", 8, 10),
    ]


def report(results: Sequence[Result], folder: Path) -> str:
    path = folder / "reproduced_2023.csv"
    exact = pd.read_csv(path, index_col="dataset").to_dict("index") if path.exists() else {}

    def line(result: Result) -> dict[str, str]:
        cells = {"Set": result.name}
        for part in ("train", "test"):
            cells[part.capitalize()] = figure(getattr(result.trials["train"], part))
            cells[f"SVD {part}"] = (
                figure(exact[result.name][f"exact_{part}"]) if result.name in exact else ""
            )
            cells[f"Published {part}"] = figure(result.published[part])
        cells["Difference"] = format(difference(result), "+.3f" if result.classifies else "+.0%")
        cells["Close"] = "yes" if is_close(result) else "no"
        return cells

    legend = (
        "Accuracy, then RMSE over the target's range. SVD is the independent solve of "
        "reproduced_2023.csv, on other folds and layers. The difference is ours less the published "
        "test score."
    )
    lines = [line(result) for result in correlation_results(results)]
    return section("cGPRELM beside its published scores", legend, lines)
