"""The contestants. Each is fitted to some points, and gives means, deviations and intervals."""

import io
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

import gprelm
from comparison.command import Gprelm
from designs.functions import Floats

THREADS = 2


@dataclass(frozen=True)
class Surrogate:
    seconds: float  # To fit.
    posterior: Callable[[Floats], tuple[Floats, Floats]]  # The function's mean and deviation.
    interval: Callable[[Floats], tuple[Floats, Floats]]  # For a new observation, at 95%.


Fitter = Callable[[Floats, Floats], Surrogate]


def _timed_fit(model: Any, x: Floats, y: Floats) -> float:
    start = time.perf_counter()
    model.fit(x, y)
    return time.perf_counter() - start


def fit_gprelm(x: Floats, y: Floats) -> Surrogate:
    model = gprelm.GPRELMRegressor(device="cpu", threads=THREADS)
    return Surrogate(
        _timed_fit(model, x, y),
        lambda points: model.predict(points, return_std=True, kind="function"),
        model.predict_interval,
    )


def fit_scikit_learn(x: Floats, y: Floats) -> Surrogate:
    """Matern 5/2 with a length scale for each input, and noise, from one start.

    With the default bounds, the search often ends at a tiny length scale, and predicts the mean.
    """
    inputs = x.shape[1]
    kernel = ConstantKernel() * Matern(np.full(inputs, 0.2 * np.sqrt(inputs)), (0.02, 1e3), nu=2.5)
    model = GaussianProcessRegressor(kernel + WhiteKernel(1e-3, (1e-12, 10)), normalize_y=True)

    def posterior(points: Floats) -> tuple[Floats, Floats]:
        mean, deviation = model.predict(points, return_std=True)
        noise = model.kernel_.k2.noise_level * y.var()
        return mean, np.sqrt(np.maximum(deviation**2 - noise, 0))

    def interval(points: Floats) -> tuple[Floats, Floats]:
        mean, deviation = model.predict(points, return_std=True)
        return mean - 1.96 * deviation, mean + 1.96 * deviation

    return Surrogate(_timed_fit(model, x, y), posterior, interval)


def predict_by(command: Gprelm, x: Floats, y: Floats, points: Floats) -> Floats:
    """The means of a default fit by a gprelm command."""
    with TemporaryDirectory() as folder:
        train, test, model = (Path(folder, name) for name in ("train.csv", "test.csv", "model"))
        pd.DataFrame(x).add_prefix("x").assign(y=y).to_csv(train, index=False)
        pd.DataFrame(points).add_prefix("x").to_csv(test, index=False)
        command.compute("fit", train, "-o", model, "--task", "regression")
        output = command.compute("predict", model, test)
    return np.asarray(pd.read_csv(io.StringIO(output))["prediction"])


def silence() -> None:
    """scikit-learn warns of each length scale at its bound, and gprelm of so few rows."""
    warnings.simplefilter("ignore")
