import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

from gprelm import GPRELMRegressor, GPRELMWarning
from support import METHODS, NOISE, smooth, truth

X, y = smooth(400)
X_new, y_new = smooth(2000, seed=1)


@pytest.fixture(scope="module")
def model():
    return GPRELMRegressor().fit(X, y)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_predicts_with_intervals_and_gradients(method):
    model = GPRELMRegressor(method).fit(X, y)
    assert model.info_["method"] == method
    assert np.std(model.predict(X_new) - truth(X_new)) < NOISE

    # Four standard errors of a quantile of 400 residuals.
    lower, upper = model.predict_interval(X_new, 0.8)
    assert np.mean((lower < y_new) & (y_new < upper)) == pytest.approx(0.8, abs=0.08)

    at, step = X_new[:20], 1e-3
    differences = [model.predict(at + move) - model.predict(at - move) for move in step * np.eye(3)]
    assert_allclose(model.predict_gradient(at), np.transpose(differences) / (2 * step), atol=1e-2)

    _, covariance = model.predict(at, return_cov=True)
    _, deviation = model.predict(at, return_std=True, kind="function")
    assert_allclose(np.sqrt(np.diag(covariance)), deviation, rtol=1e-3)
    assert model.feature_importances_.argmin() == 2
    assert model.feature_importances_.sum() == pytest.approx(1)


def test_the_kinds_of_deviation(model):
    def deviation(kind):
        return model.predict(X_new, return_std=True, kind=kind)[1]

    assert np.median(deviation("calibrated")) == pytest.approx(NOISE, rel=0.2)
    assert np.median(deviation("function")) < NOISE / 2
    lower, upper = model.predict_interval(X_new, kind="paper")
    assert_allclose(upper - lower, 2 * 1.959964 * deviation("paper"), rtol=1e-6)


@pytest.mark.parametrize("rows", [1, 2, 5])
def test_several_targets_have_an_axis_of_their_own(rows):
    model = GPRELMRegressor().fit(X, np.column_stack([y, 1000 * y + 5]))
    at = X_new[:rows]
    mean, deviation = model.predict(at, return_std=True)
    covariance = model.predict(at, return_cov=True)[1]
    gradient = model.predict_gradient(at)
    assert mean.shape == deviation.shape == model.predict_interval(at)[0].shape == (rows, 2)
    assert (covariance.shape, gradient.shape) == ((rows, rows, 2), (rows, 2, 3))
    assert_allclose(deviation[:, 1], 1000 * deviation[:, 0], rtol=1e-6)
    assert_allclose(covariance[..., 1], 1e6 * covariance[..., 0], rtol=1e-6)
    assert_allclose(gradient[:, 1], 1000 * gradient[:, 0], atol=1e-3)


def test_weights_are_precisions():
    def fit(sigma, weights):
        model = GPRELMRegressor(layer="random", hidden=30, sigma=sigma)
        return model.fit(X, y, sample_weight=weights).predict(X_new)

    assert_allclose(fit(1, np.full(400, 1e4)), fit(0.01, None), atol=1e-7)


def test_parameters_reach_the_library():
    def info(*method, **parameters):
        return GPRELMRegressor(*method, **parameters).fit(X, y).info_

    dual = info(layer="random", hidden=np.int64(7), sigma=0.5, solver="dual", random_state=9)
    assert [dual[key] for key in ("hidden", "sigma", "solver", "seed")] == [7, 0.5, "dual", 9]
    assert info("rbf", lambda2=3, sigma=0.1)["lambda2"] == 3
    assert info("polynomial", degree=2)["degree"] == 2
    assert info("multilayer", hidden=(8, 20))["layers"] == [8, 20]
    assert len({info(layer="random", hidden=5, random_state=None)["seed"] for _ in "ab"}) == 2


@pytest.mark.parametrize("nodes", [["ridge", "box"], ("ridge", "box"), np.array(["ridge", "box"])])
def test_kinds_of_node_are_text_or_a_list(nodes):
    def predictions(nodes):
        return GPRELMRegressor(hidden=8, nodes=nodes).fit(X, y).predict(X_new)

    assert_allclose(predictions(nodes), predictions("ridge,box"))


def test_elm_with_a_given_layer_is_ridge_regression():
    layer = np.random.default_rng(0).normal(size=(4, 12))
    model = GPRELMRegressor("elm", layer_weights=layer, scale="none", sigma=0.1).fit(X, y)

    def hidden(X):
        return 1 / (1 + np.exp(-X @ layer[:-1] - layer[-1]))

    beta = np.linalg.solve(hidden(X).T @ hidden(X) + 0.01 * np.eye(12), hidden(X).T @ y)
    assert_allclose(model.predict(X_new), hidden(X_new) @ beta, atol=1e-8)


def test_a_model_without_a_variance_says_so():
    model = GPRELMRegressor("elm", hidden=10, sigma=0).fit(X, y)
    assert not model.info_["has_variance"]
    with pytest.raises(ValueError, match="sigma"):
        model.predict_interval(X_new)


def test_novel_rows_are_flagged_with_a_warning_at_the_callers_line(model):
    assert model.is_novel(X_new).mean() < 0.05
    with pytest.warns(GPRELMWarning, match="many rows are novel") as caught:
        flags = model.is_novel(X_new + 2)
    assert flags.dtype == bool
    assert flags.all()
    assert [warning.filename for warning in caught] == [__file__]


def test_a_fits_warnings_are_python_warnings():
    model = GPRELMRegressor(layer="random", sigma=2**-30, solver="dual")
    with pytest.warns(GPRELMWarning) as caught:
        model.fit(X, y)
    assert [str(warning.message) for warning in caught] == model.info_["warnings"]


@pytest.mark.parametrize(
    ("parameters", "error", "words"),
    [
        ({"method": "forest"}, ValueError, "method is 'forest'; use one of correlation, rbf"),
        ({"hidden": 2.5}, ValueError, "hidden is 2.5; use a whole number"),
        ({"hidden": [5, 5]}, ValueError, "hidden is .5, 5.; use a whole number"),
        ({"hidden": 0}, ValueError, "hidden is 0"),
        ({"nodes": "ridge,tree"}, ValueError, "nodes is 'ridge,tree'; use one or more of ridge"),
        ({"nodes": ["ridge", "tree"]}, ValueError, "use one or more of ridge"),
        ({"nodes": []}, ValueError, "use one or more of ridge"),
        ({"nodes": 50}, ValueError, "nodes is 50"),
        ({"likelihood": "probit"}, ValueError, "use one of auto, gaussian, logistic"),
        ({"sigma": "small"}, ValueError, "sigma is 'small'"),
        ({"sigma": np.nan}, ValueError, "sigma is nan"),
        ({"layer": "random", "range": (1, 2, 3)}, ValueError, "use two numbers"),
        ({"normalize": True}, ValueError, "normalize applies only to the random layer"),
        ({"layer_weights": np.ones((9, 2))}, ValueError, "rows"),
        ({"random_state": -1}, ValueError, "random_state is -1"),
        ({"threads": -1}, ValueError, "threads is -1"),
        ({"memory": 1000}, MemoryError, "bytes"),
        ({"device": "cuda:99"}, RuntimeError, "cannot use the GPU"),
    ],
)
def test_a_bad_parameter_is_named(parameters, error, words):
    with pytest.raises(error, match=words):
        GPRELMRegressor(**parameters).fit(X, y)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((X, y[:-1]), "x has 400 rows but y has 399"),
        ((X, y, y[:5] ** 2), "x has 400 rows but weights has 5"),
        ((X, y, X), "weights has 3 columns"),
        ((X, y, -np.ones(400)), "row 1 has weight -1"),
        ((X[:, :, None], y), "dim 3"),
        ((X[:, 0], y), "Expected 2D array"),
        ((X[:0], y[:0]), "0 sample"),
        ((None, y), "Expected 2D array"),
        ((X, None), "requires y"),
        ((X, 1.0), "at least 1 dimension|singleton"),
        ((X, np.where(np.arange(400) == 6, np.nan, y)), "row 7 has NaN"),
        ((np.where(X[2, 1] == X, np.inf, X), y), 'row 3 has inf in column "x2"'),
        ((X.astype("datetime64[s]"), y), "dates"),
    ],
)
def test_bad_rows_are_refused_and_the_earlier_fit_stays(model, arguments, words):
    before = model.predict(X_new)
    with pytest.raises((ValueError, TypeError), match=words):
        model.fit(*arguments)
    assert_array_equal(model.predict(X_new), before)


def test_bad_requests_are_refused(model):
    with pytest.raises(ValueError, match="X has 2 features, but GPRELMRegressor is expecting 3"):
        model.predict(X[:, :2])
    with pytest.raises(ValueError, match="level is 95"):
        model.predict_interval(X, 95)
    with pytest.raises(ValueError, match="kind is 'wide'"):
        model.predict_interval(X, kind="wide")
    with pytest.raises(ValueError, match="not both"):
        model.predict(X, return_std=True, return_cov=True)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("predict", [X]),
        ("predict_interval", [X]),
        ("predict_gradient", [X]),
        ("is_novel", [X]),
        ("fit_like", [X, y]),
        ("merge", []),
        ("save", ["never.gprelm"]),
    ],
)
def test_an_unfitted_model_is_an_error(name, arguments):
    with pytest.raises(NotFittedError):
        getattr(GPRELMRegressor(), name)(*arguments)
