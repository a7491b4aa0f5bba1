#!/usr/bin/env python3
"""Measures what each kind of node, and the logistic likelihood, add to a default fit.

Needs the packages of requirements.txt. Every fifth row is held out.
"""

import argparse
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from comparison.command import BUILT_PROGRAM, CommandError, Gprelm
from comparison.data import DataSet, UnknownSetError, read_folders
from comparison.held_out_report import TITLES
from comparison.markdown import section
from comparison.metrics import Errors, geometric_mean

DEFAULTS = ""
CHOICES = (
    "--nodes ridge --likelihood gaussian",
    "--nodes ridge",
    "--nodes ridge,local",
    "--nodes ridge,box",
    DEFAULTS,
)


def loss_and_seconds(gprelm: Gprelm, data: DataSet, choice: str) -> tuple[float, float]:
    train, test = data.split()
    with gprelm.fit(train, test, *choice.split()) as fit:
        if data.classifies:
            outputs = fit.probabilities(data.classes)
        else:
            outputs = np.asarray(fit.predict()["prediction"], np.float64)
        return Errors.of(test, outputs).value, fit.seconds


def report(gprelm: Gprelm, data_dir: Path, only: list[str]) -> str:
    ratios: dict[str, dict[str, list[float]]] = {choice: defaultdict(list) for choice in CHOICES}
    seconds = dict.fromkeys(CHOICES, 0.0)
    for folder, data in read_folders(data_dir, only):
        results = {choice: loss_and_seconds(gprelm, data, choice) for choice in CHOICES}
        for choice, (loss, time) in results.items():
            ratios[choice][TITLES[folder]].append(loss / results[DEFAULTS][0])
            seconds[choice] += time
    rows = [
        {
            "Options": f"`{choice}`" if choice else "None",
            **{title: f"{geometric_mean(each):.3f}" for title, each in ratios[choice].items()},
            "Seconds for all": f"{seconds[choice]:.1f}",
        }
        for choice in CHOICES
    ]
    return section("What each part adds", "The loss over the default fit's (geometric mean).", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", metavar="DATA_DIR", type=Path, help="as for compare.py")
    parser.add_argument("--sets", nargs="+", default=[], metavar="NAME", help="only these sets")
    parser.add_argument("--gprelm", type=Path, default=BUILT_PROGRAM, help="(build/bin/gprelm)")
    arguments = parser.parse_args()
    try:
        program = Gprelm(arguments.gprelm, threads=2)
        print(report(program, arguments.data_dir, arguments.sets), end="")
    except (CommandError, UnknownSetError, OSError) as error:
        sys.exit(f"ablation.py: {error}")
