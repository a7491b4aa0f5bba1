"""hidden_layer and kernel_matrix."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from gprelm import GPRELMClassifier, GPRELMRegressor
from support import METHODS, homes, smooth

X, y = smooth(60)
X_new, _ = smooth(7, seed=1)
layer = np.random.default_rng(2).uniform(-3, 3, size=(4, 9))

KERNELS = {
    "correlation": ({}, lambda u, v: 1 - cdist(u, v, "correlation") / 2),
    "rbf": ({"lambda2": 0.5}, lambda u, v: np.exp(-cdist(u, v, "sqeuclidean"))),
    "polynomial": ({"degree": 3}, lambda u, v: (u @ v.T + 1) ** 3),
    "elm": ({}, lambda u, v: u @ v.T),
}


def hidden(rows):
    return 1 / (1 + np.exp(-rows @ layer[:-1] - layer[-1]))


@pytest.mark.parametrize("method", KERNELS)
def test_they_are_the_papers(method):
    parameters, kernel = KERNELS[method]
    model = GPRELMRegressor(
        method, layer_weights=layer, normalize=False, scale="none", sigma=0.1, **parameters
    ).fit(X, y)
    assert_allclose(model.hidden_layer(X_new), hidden(X_new), rtol=1e-13)
    assert_allclose(model.kernel_matrix(X), kernel(hidden(X), hidden(X)), rtol=1e-12)
    assert_allclose(model.kernel_matrix(X_new, X), kernel(hidden(X_new), hidden(X)), rtol=1e-12)


@pytest.mark.parametrize("method", METHODS)
def test_the_kernel_matrix_and_sigma_give_the_mean(method):
    parameters = {"degree": 2} if method == "polynomial" else {}
    model = GPRELMRegressor(method, sigma=0.2, scale="none", precision="float64", **parameters)
    model.fit(X, y)
    system = model.kernel_matrix(X) + model.info_["sigma"] ** 2 * np.eye(len(X))
    mean = model.kernel_matrix(X_new, X) @ np.linalg.solve(system, y)
    assert_allclose(model.predict(X_new), mean, atol=1e-6)


def test_a_classifier_has_them_and_reads_frames_by_name():
    frame, price = homes(80)
    model = GPRELMClassifier(hidden=10).fit(frame, price > price.median())
    backwards = frame.iloc[:5, ::-1]
    assert model.hidden_layer(backwards).shape == (5, 10)
    assert_array_equal(model.hidden_layer(backwards), model.hidden_layer(frame[:5]))
    assert_allclose(model.kernel_matrix(frame, backwards), model.kernel_matrix(frame)[:, :5])
    with pytest.raises(ValueError, match="Y has no columns named 'town'"):
        model.kernel_matrix(frame, frame.drop(columns="town"))


def test_like_takes_numpy_or_a_gpu_array():
    model = GPRELMRegressor(hidden=5).fit(X, y)
    assert_array_equal(model.hidden_layer(X, like=X), model.hidden_layer(X))
    with pytest.raises(TypeError, match="like is a str"):
        model.predict(X, like="cuda")
