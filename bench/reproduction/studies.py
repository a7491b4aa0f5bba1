"""What each paper did, and what it published."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from comparison.papers import SAMPLED
from reproduction.lab import Grid, Setting, powers

CORRELATION = ("--method=correlation", "--layer=random")
RBF = ("--method=rbf",)
POLYNOMIAL = ("--method=polynomial",)
RIDGE_ELM = ("--method=elm",)
PLAIN_ELM = (*RIDGE_ELM, "--sigma=0")
MULTILAYER = ("--method=multilayer", "--hidden=50x50x100")

LAMBDA2 = powers(range(-9, 11))
DEGREE = range(5, 101, 5)
HIDDEN_2023, SIGMA_2023 = range(10, 201, 10), powers(range(-25, 21, 5))
HIDDEN_2017, SIGMA_2017 = range(10, 151, 10), powers(range(-24, 22, 5))


@dataclass(frozen=True)
class Method:
    name: str
    options: Sequence[str]
    grid: Grid


@dataclass(frozen=True)
class Study:
    year: int
    methods: Sequence[Method]
    folds: int  # Each paper repeats them 10 times.
    picks: Sequence[str]  # The scores by which its tables pick a setting.
    regression: bool
    sampled: Mapping[str, float]  # The share of the rows that it used.


YE_2023 = Study(
    2023,
    [
        Method("ELM", PLAIN_ELM, {"hidden": HIDDEN_2023}),
        Method("kGPRELM", RBF, {"hidden": HIDDEN_2023, "sigma": SIGMA_2023, "lambda2": LAMBDA2}),
        Method("cGPRELM", CORRELATION, {"hidden": HIDDEN_2023, "sigma": SIGMA_2023}),
        Method("ML-ELM", MULTILAYER, {}),
    ],
    folds=2,
    picks=["train"],
    regression=True,
    sampled=SAMPLED,
)

GRID_2017: Grid = {"hidden": HIDDEN_2017, "sigma": SIGMA_2017}
ZHOU_2017 = Study(
    2017,
    [
        Method("ELM", RIDGE_ELM, GRID_2017),
        Method("GPRELM-RBF", RBF, {**GRID_2017, "lambda2": LAMBDA2}),
        Method("GPRELM-Poly", POLYNOMIAL, {**GRID_2017, "degree": DEGREE}),
    ],
    folds=10,
    picks=["train", "test"],
    regression=False,
    sampled={"magic_telescope": 0.1, "page_blocks": 0.1},
)


@dataclass(frozen=True)
class Published:
    score: float
    settings: list[Setting]  # Two, where the sign of an exponent is not known.


def settings_of(row: "pd.Series[object]", method: Method) -> list[Setting]:
    setting: dict[str, float] = {}
    if "hidden" in method.grid:
        setting["hidden"] = int(row["L"])
    if "sigma" in method.grid:
        setting["sigma"] = 2.0 ** row.get("log2_sigma_on_grid", row["log2_sigma"])
    if "degree" in method.grid:
        setting["degree"] = int(row["degree"])
    if "lambda2" not in method.grid:
        return [setting]
    width = 2.0 ** row["log2_lambda2"]
    widths = {width, 1 / width} if row["doubtful"] else {width}
    return [{**setting, "lambda2": each} for each in sorted(widths) if each in LAMBDA2]


def published_path(folder: Path, study: Study) -> Path:
    return folder / f"published_{study.year}.csv"


def read_published(folder: Path, study: Study) -> dict[tuple[str, str, str], Published]:
    """By the set, the method, and "train" or "test"."""
    methods = {method.name: method for method in study.methods}
    return {
        (row["dataset"], row["method"], row["metric"].split("_")[0]): Published(
            row["value"], settings_of(row, methods[row["method"]])
        )
        for _, row in pd.read_csv(published_path(folder, study)).iterrows()
    }
