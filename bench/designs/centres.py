"""`rbf` with centres, beside scikit-learn's Nystroem with Ridge."""

import time

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge

import gprelm
from comparison.markdown import section
from designs.functions import NOISY_FRIEDMAN, Floats
from designs.surrogates import THREADS

ROWS = 1_000_000
INPUTS = 16
CENTRES = 2048


def centres_table() -> str:
    random = np.random.default_rng(0)
    x, test = random.random((ROWS, INPUTS)), random.random((10_000, INPUTS))
    used = NOISY_FRIEDMAN.inputs
    y = NOISY_FRIEDMAN(x[:, :used]) + random.normal(size=ROWS)
    rows = []

    def add(name: str, seconds: float, mean: Floats) -> None:
        error = np.sqrt(np.mean((mean - NOISY_FRIEDMAN(test[:, :used])) ** 2))
        rows.append({"Fit": name, "Seconds": f"{seconds:.1f}", "Error": f"{error:.3f}"})

    given = {"sigma": 2.0**-5, "lambda2": 2.0**-4, "normalize": True}
    for name, options in {"gprelm, sigma and lambda2 given": given, "gprelm": {}}.items():
        model = gprelm.GPRELMRegressor("rbf", centres=CENTRES, device="cpu", threads=THREADS)
        start = time.perf_counter()
        model.set_params(**options).fit(x, y)
        add(name, time.perf_counter() - start, model.predict(test))

    start = time.perf_counter()
    nystroem = Nystroem(n_components=CENTRES, random_state=0).fit(x)
    # All at once it would need twice the memory of the features.
    features = np.empty((ROWS, CENTRES))
    for first in range(0, ROWS, 20_000):
        features[first : first + 20_000] = nystroem.transform(x[first : first + 20_000])
    ridge = Ridge(alpha=2.0**-10, copy_X=False).fit(features, y)
    add("Nystroem with Ridge", time.perf_counter() - start, ridge.predict(nystroem.transform(test)))
    return section("Centres", "The error is against the function without its noise of 1.", rows)
