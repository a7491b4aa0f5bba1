"""Sets gprelm's defaults beside the tuned cGPRELM of Ye et al. (2023), Tables 4 and 5."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd

from comparison.command import Gprelm
from comparison.data import DataSet, read_sets, read_tasks
from comparison.markdown import page, section
from comparison.metrics import geometric_mean

SAMPLED = {"magic_telescope": 0.05}  # The share of the rows that the paper used.


@dataclass(frozen=True)
class Score:
    """Accuracy, or the RMSE over the target's range."""

    name: str
    classifies: bool
    ours: float
    published: float

    @property
    def at_least_as_good(self) -> bool:
        return self.ours >= self.published if self.classifies else self.ours <= self.published


def read_published(folder: Path) -> dict[str, float]:
    table = pd.read_csv(folder / "published_2023.csv")
    tests = table[(table["method"] == "cGPRELM") & table["metric"].str.startswith("test_")]
    return dict(zip(tests["dataset"], tests["value"], strict=True))


def as_in_paper(data: DataSet) -> DataSet:
    return data.sample(SAMPLED[data.name]) if data.name in SAMPLED else data


def cross_validate(gprelm: Gprelm, data: DataSet, repeats: int) -> float:
    def score(train: DataSet, test: DataSet) -> float:
        with gprelm.fit(train, test) as fit:
            if data.classifies:
                return fit.score("accuracy")
            return fit.score("rmse") / float(np.ptp(data.y))

    with ThreadPoolExecutor(2) as pool:
        return fmean(pool.map(lambda fold: score(*fold), data.halves(repeats)))


def run(gprelm: Gprelm, folder: Path, only: Sequence[str], repeats: int) -> list[Score]:
    published = read_published(folder)
    tasks = {name: task for name, task in read_tasks(folder).items() if name in published}
    return [
        Score(
            data.name,
            data.classifies,
            cross_validate(gprelm, as_in_paper(data), repeats),
            published[data.name],
        )
        for data in read_sets(folder, tasks, only)
    ]


def task_section(scores: Sequence[Score], classifies: bool) -> str:
    chosen = [score for score in scores if score.classifies == classifies]
    if not chosen:
        return ""
    title, legend, average_name = (
        ("Classification", "Test accuracy.", "mean")
        if classifies
        else ("Regression", "Test RMSE over the target's range.", "geometric mean")
    )
    average = fmean if classifies else geometric_mean
    rows = [
        {
            "Set": score.name,
            "gprelm": f"{score.ours:.4f}",
            "Published": f"{score.published:.3f}",
            "At least as good": "yes" if score.at_least_as_good else "no",
        }
        for score in chosen
    ]
    summary = (
        f"The {average_name} is {average(score.ours for score in chosen):.4f}; "
        f"that of the published scores is {average(score.published for score in chosen):.4f}."
    )
    return section(title, legend, rows, summary)


def report(scores: Sequence[Score], repeats: int) -> str:
    headline = (
        f"By {repeats} times 2-fold cross-validation, gprelm's defaults are at least as good as "
        f"the published cGPRELM on {sum(score.at_least_as_good for score in scores)} of "
        f"{len(scores)} sets.\n\n"
    )
    return page(headline, task_section(scores, True), task_section(scores, False))
