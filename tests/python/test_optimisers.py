import pickle

import numpy as np
import pytest

from gprelm import GPRELMRegressor


def bowl(x):
    return np.sin(5 * x[:, 0]) + 3 * (x[:, 1] - x[:, 0]) ** 2


RANDOM = np.random.default_rng(0)
X, NEW = RANDOM.random((15, 2)), RANDOM.random((6, 2))


def test_draws_have_scikit_learns_shapes_and_follow_the_seed():
    model = GPRELMRegressor().fit(X, bowl(X))
    assert model.sample_y(NEW).shape == (6, 1)
    np.testing.assert_array_equal(model.sample_y(NEW, 3, 7), model.sample_y(NEW, 3, 7))
    assert not np.allclose(model.sample_y(NEW, 3, None), model.sample_y(NEW, 3, None))
    np.testing.assert_allclose(model.sample_y(X, 3), np.tile(bowl(X)[:, None], 3), atol=0.01)
    assert model.sample_y(NEW[:1], 2).shape == (1, 2)
    with pytest.raises(ValueError, match="n_samples is 0"):
        model.sample_y(NEW, 0)


def test_each_target_has_its_own_draws():
    model = GPRELMRegressor().fit(X, np.c_[bowl(X), 100 + 10 * X[:, 0] ** 3])
    draws = model.sample_y(NEW, 4000)
    mean, deviation = model.predict(NEW, return_std=True, kind="function")
    assert draws.shape == (6, 2, 4000)
    np.testing.assert_allclose((draws.mean(-1) - mean) / deviation, 0, atol=0.1)
    np.testing.assert_allclose(draws.std(-1), deviation, rtol=0.1)


def test_the_deviations_gradient_comes_beside_the_means():
    model = GPRELMRegressor().fit(X, bowl(X))
    of_mean, of_deviation = model.predict_gradient(NEW, return_std=True)
    np.testing.assert_array_equal(of_mean, model.predict_gradient(NEW))
    above, below = (
        model.predict(NEW + np.array([0, step]), return_std=True, kind="function")[1]
        for step in (1e-4, -1e-4)
    )
    np.testing.assert_allclose(of_deviation[:, 1], (above - below) / 2e-4, rtol=1e-3, atol=1e-5)


def test_centres_let_a_kernel_take_more_rows_also_once_loaded(tmp_path):
    assert not hasattr(GPRELMRegressor("rbf"), "partial_fit")
    GPRELMRegressor("rbf", centres=10).fit(X, bowl(X)).save(tmp_path / "m")
    model = pickle.loads(pickle.dumps(GPRELMRegressor.load(tmp_path / "m")))
    info = model.partial_fit(NEW, bowl(NEW)).info_
    assert (info["rows"], info["centres"]) == (21, 10)
