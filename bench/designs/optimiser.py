"""Bayesian optimisation by expected improvement, the same for every surrogate."""

import numpy as np
from scipy.stats import norm, qmc

from designs.functions import Floats, Function
from designs.surrogates import Fitter, Surrogate


def expected_improvement(surrogate: Surrogate, points: Floats, best: float) -> Floats:
    mean, deviation = surrogate.posterior(points)
    deviation = np.maximum(deviation, 1e-300)
    z = (best - mean) / deviation
    return np.asarray(deviation * (z * norm.cdf(z) + norm.pdf(z)))


def next_point(surrogate: Surrogate, x: Floats, y: Floats, random: np.random.Generator) -> Floats:
    """The best of some random points, and then of ever closer points about the best so far."""
    inputs = x.shape[1]
    near_best = x[y.argmin()] + 0.05 * random.normal(size=(200, inputs))
    points = np.vstack([random.random((1000, inputs)), near_best.clip(0, 1)])
    for spread in (0.1, 0.03, 0.01, 0.003, 0):
        leader = points[expected_improvement(surrogate, points, y.min()).argmax()]
        points = np.vstack([leader, leader + spread * random.normal(size=(200, inputs))]).clip(0, 1)
    return np.asarray(points[0])


def minimise(
    function: Function, fit: Fitter, seed: int, first: int = 10, evaluations: int = 50
) -> tuple[Floats, Floats]:
    """The points and their values, in order. The first are a Latin hypercube."""
    random = np.random.default_rng(seed)
    x = qmc.LatinHypercube(function.inputs, seed=seed).random(first)
    while len(x) < evaluations:
        y = function(x)
        x = np.vstack([x, next_point(fit(x, y), x, y, random)])
    return x, function(x)
