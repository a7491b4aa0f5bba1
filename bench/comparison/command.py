"""Drives the gprelm command."""

import io
import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from comparison.data import DataSet, Floats

BUILT_PROGRAM = Path(__file__).resolve().parents[2] / "build" / "bin" / "gprelm"


class CommandError(Exception):
    """The command failed."""


@dataclass(frozen=True)
class Gprelm:
    program: Path
    threads: int

    def run(self, *arguments: object) -> str:
        command = [str(self.program.absolute()), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise CommandError(f"{' '.join(command)} gave status {done.returncode}\n{done.stderr}")
        return done.stdout

    def compute(self, *arguments: object) -> str:
        return self.run(*arguments, "--threads", self.threads)

    def describe_cpu(self) -> str:
        return str(json.loads(self.run("devices", "--json"))["devices"][0]["description"])

    @contextmanager
    def fit(self, train: DataSet, test: DataSet, *options: object) -> Iterator["Fit"]:
        """With no options that shape the model but those given."""
        task = ["--task", "classification"] if train.classifies else []
        with TemporaryDirectory() as folder:
            train_file, test_file, model = (
                Path(folder, name) for name in ("train.csv", "test.csv", "model.gprelm")
            )
            train.write(train_file)
            test.write(test_file)
            start = time.perf_counter()
            output = self.compute("fit", train_file, "-o", model, "--json", *task, *options)
            yield Fit(self, model, test_file, json.loads(output), time.perf_counter() - start)


@dataclass(frozen=True)
class Fit:
    """A model file, and the rows to test it on."""

    gprelm: Gprelm
    model: Path
    test: Path
    info: dict[str, Any]
    seconds: float  # Of the whole command: starting, reading, fitting and saving.

    def predict(self, *options: object) -> pd.DataFrame:
        output = self.gprelm.compute("predict", self.model, self.test, *options)
        return pd.read_csv(io.StringIO(output))

    def probabilities(self, classes: int) -> Floats:
        """A column for each class code, of zeros for a class that the fit never saw."""
        columns = [f"p_{code}" for code in range(classes)]
        return np.asarray(self.predict().reindex(columns=columns, fill_value=0), np.float64)

    def score(self, name: str) -> float:
        output = self.gprelm.compute("score", self.model, self.test, "--json")
        return float(json.loads(output)[name])
