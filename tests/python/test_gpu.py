"""GPU arrays, on the CUDA test double. None of this has met a real GPU's arrays."""

import ctypes

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from double_array import Array, DLPackArray, cuda, lent
from gprelm import GPRELMClassifier, GPRELMRegressor
from support import bands, homes, smooth

X, y = smooth(120)
weights = 1 + X[:, 2]
SMALL = {"layer": "random", "hidden": 12, "sigma": 0.01}


@pytest.fixture(autouse=True)
def every_tensor_is_given_back():
    yield
    assert not lent


@pytest.mark.parametrize(("dtype", "order"), [(np.float64, "C"), (np.float32, "F")])
def test_dlpack_alone_serves_a_regressor(dtype, order):
    rows = [np.asarray(values, dtype, order) for values in (X, y, weights)]
    on_host = GPRELMRegressor(**SMALL).fit(*rows).partial_fit(*rows)
    rows_on_gpu = [DLPackArray(values) for values in rows]
    model = GPRELMRegressor(**SMALL).fit(*rows_on_gpu).partial_fit(*rows_on_gpu)
    assert (on_host.info_["device"], model.info_["device"]) == ("cpu", "cuda:0")
    got = model.predict(DLPackArray(rows[0]), return_std=True)
    assert_allclose(got, on_host.predict(rows[0], return_std=True), atol=1e-6)


def test_rows_are_used_where_there_is_no_room_for_a_copy():
    wide = np.random.default_rng(0).uniform(size=(40_000, 50))
    rows = DLPackArray(wide), DLPackArray(wide[:, 0].copy())
    capacity = cuda.cuda_double_set_memory(ctypes.c_long(int(1.9 * wide.nbytes)))
    try:
        model = GPRELMRegressor(layer="random", hidden=4, sigma=0.1).fit(*rows)
        got = model.predict(rows[0])
    finally:
        cuda.cuda_double_set_memory(ctypes.c_long(capacity))
    assert_allclose(got, model.set_params(device="cpu").predict(wide), atol=1e-9)


@pytest.mark.parametrize("move_x", [Array, np.asarray])
@pytest.mark.parametrize("move_y", [Array, np.asarray])
def test_labels_and_weights_follow_the_inputs(move_x, move_y):
    labels = 10 * bands(120)[1] - 3
    expected = GPRELMClassifier(**SMALL).fit(X, labels, weights)
    model = GPRELMClassifier(**SMALL).fit(move_x(X), move_y(labels), move_y(weights))
    assert_array_equal(model.classes_, [-3, 7, 17])
    assert_allclose(model.predict_proba(move_x(X)), expected.predict_proba(X), atol=1e-6)


def test_what_cannot_be_used_in_place_is_refused():
    model = GPRELMRegressor(**SMALL).fit(X, y)
    with pytest.raises(TypeError, match="X is on a GPU, where the array must be float32 or"):
        model.predict(DLPackArray(X.astype(int)))
    with pytest.raises(ValueError, match="X has one dimension"):
        model.predict(DLPackArray(y))
    with pytest.raises(ValueError, match="one or two dimensions"):
        model.predict(DLPackArray(X[None]))
    with pytest.raises(TypeError, match="like is a DLPackArray, whose library cannot make"):
        model.predict(X, like=DLPackArray(X))
    with pytest.raises(ValueError, match="the rows are on cuda:0 but device is cpu"):
        model.set_params(device="cpu").predict(DLPackArray(X))
    with pytest.raises(ValueError, match="column 'town' has categories"):
        model.fit(*homes(50)).predict(DLPackArray(np.ones((2, 5))))
