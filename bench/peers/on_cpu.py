"""The contestants on the CPU. Each function fits, and returns what predicts."""

from collections.abc import Callable
from typing import Literal

import hpelm
import numpy as np
from scipy.special import expit
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from threadpoolctl import ThreadpoolController

import gprelm
from peers.problem import INPUTS, Array, Predictor, Problem

POOLS = ThreadpoolController()
THREADS = 2


def fit_gprelm(problem: Problem, method: Literal["correlation", "elm"]) -> gprelm.GPRELMRegressor:
    return gprelm.GPRELMRegressor(
        method,
        layer_weights=problem.layer,
        normalize=False,
        scale="none",
        sigma=problem.sigma,
        device="cpu",
        threads=THREADS,
    ).fit(problem.x, problem.y)


def fit_hpelm(problem: Problem, batch: int, threads: int) -> Predictor:
    """The model of `--method elm`."""
    elm = hpelm.ELM(INPUTS, 1, batch=batch, norm=problem.sigma**2)
    # Its sigmoid is 1 / (1 + exp(z)).
    elm.add_neurons(problem.hidden, "sigm", -problem.weights, -problem.biases)
    with POOLS.limit(limits=threads):
        elm.train(problem.x, problem.y[:, None])
    return lambda x: elm.predict(x)[:, 0]


def fit_exact_gp(problem: Problem) -> Callable[[Array], tuple[Array, Array]]:
    """The model of `--method correlation`. It predicts the mean and the deviation."""

    def centred(x: Array) -> Array:
        h: Array = expit(x @ problem.weights + problem.biases)
        h -= h.mean(axis=1, keepdims=True)
        h /= np.sqrt(2) * np.linalg.norm(h, axis=1, keepdims=True)
        return h

    process = GaussianProcessRegressor(
        DotProduct(sigma_0=np.sqrt(0.5)), alpha=problem.sigma**2, optimizer=None
    ).fit(centred(problem.x), problem.y)
    return lambda x: process.predict(centred(x), return_std=True)


def fit_nystroem(problem: Problem) -> Predictor:
    """Another model, with as many features. It gives no variance."""
    pipeline = make_pipeline(
        Nystroem(n_components=problem.hidden, random_state=0),
        Ridge(alpha=problem.sigma**2, copy_X=False),
    ).fit(problem.x, problem.y)
    predict: Predictor = pipeline.predict
    return predict
