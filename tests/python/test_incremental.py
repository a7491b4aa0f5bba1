"""partial_fit, fit_like and merge."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gprelm import GPRELMClassifier, GPRELMRegressor
from support import bands, homes, smooth

X, y = smooth(600)
X_new, _ = smooth(50, seed=1)
FIXED = {"layer": "random", "hidden": 30, "sigma": 2**-5, "scale": "none"}


@pytest.mark.parametrize("method", ["correlation", "elm"])
def test_batches_and_merged_parts_equal_one_fit(method):
    weights = 1 + X[:, 2]
    whole = GPRELMRegressor(method, **FIXED).fit(X, y, weights).predict(X_new)
    first, second, third = (
        (X[at], y[at], weights[at]) for at in np.split(np.arange(600), [99, 100])
    )

    start = GPRELMRegressor(method, **FIXED).partial_fit(*first)
    batches = pickle.loads(pickle.dumps(start)).partial_fit(*second).partial_fit(*third)
    assert batches.info_["rows"] == 600
    assert_allclose(batches.predict(X_new), whole, atol=1e-9)

    parts = [start.fit_like(*second), start.fit_like(*third)]
    assert start.merge(*parts) is start
    assert [model.info_["rows"] for model in (start, *parts)] == [600, 1, 500]
    assert_allclose(start.predict(X_new), whole, atol=1e-9)


def test_later_rows_are_read_by_name():
    frame, price = homes(400)
    targets = pd.DataFrame({"price": price, "tax": 7 - price})
    start = GPRELMRegressor().fit(frame[:200], targets[:200])
    straight = start.fit_like(frame[200:], targets[200:])
    backwards = start.fit_like(frame.iloc[200:, ::-1], targets.iloc[200:, ::-1])
    assert_array_equal(backwards.feature_names_in_, frame.columns)
    assert_array_equal(backwards.predict(frame), straight.predict(frame))


def test_a_late_class_is_learned_if_declared_and_else_refused_by_name():
    X, codes = bands(400)
    labels = np.array(["low", "mid", "high"])[codes]
    early = codes[:200] < 2
    rows = (X[:200][early], labels[:200][early])

    model = GPRELMClassifier().partial_fit(*rows, classes=["low", "mid", "high"])
    model.partial_fit(X[200:], labels[200:])
    assert model.score(X, labels) > 0.85
    assert model.fit_like(X, labels).classes_.tolist() == ["high", "low", "mid"]

    model = GPRELMClassifier().partial_fit(*rows)
    with pytest.raises(ValueError, match="y has the class 'high', which the model lacks"):
        model.partial_fit(X[200:], labels[200:])
    assert model.info_["rows"] == early.sum()


def test_a_random_layer_is_fast_only_when_asked():
    noisy = {**FIXED, "sigma": 0.5}
    exact = GPRELMRegressor(**noisy).fit(X, y)
    rounded = GPRELMRegressor(**noisy, precision="fast").fit(X, y)
    fields = ("precision", "bits", "rounding_ridge")
    assert [exact.info_[name] for name in fields] == ["float64", 0, 0]
    assert rounded.info_["precision"] == "fast"
    assert 8 <= rounded.info_["bits"] <= 16
    assert 0 < rounded.info_["rounding_ridge"] < 0.5**2

    assert exact.partial_fit(X, y).info_["precision"] == "float64"
    assert rounded.set_params(precision="float64").fit_like(X, y).info_["precision"] == "float64"
    part = exact.set_params(precision="fast").fit_like(X, y)
    assert part.info_["precision"] == exact.merge(part).info_["precision"] == "fast"


def test_an_unknown_precision_is_refused_by_every_step():
    model = GPRELMRegressor(**FIXED).fit(X, y).set_params(precision="float32")
    for step in (model.fit, model.partial_fit, model.fit_like, lambda *_: model.merge()):
        with pytest.raises(ValueError, match="precision is 'float32'; use one of auto, float64"):
            step(X, y)


def test_only_alike_models_merge():
    model = GPRELMRegressor(**FIXED).fit(X, y)
    with pytest.raises(ValueError, match="model 2 differs from model 1"):
        model.merge(GPRELMRegressor(**FIXED, random_state=1).fit(X, y))
    with pytest.raises(TypeError, match="not a list"):
        model.merge([model])
    assert model.info_["rows"] == 600


@pytest.mark.parametrize("method", ["rbf", "polynomial", "multilayer"])
@pytest.mark.parametrize("name", ["partial_fit", "fit_like", "merge"])
def test_the_other_methods_lack_them(method, name):
    with pytest.raises(AttributeError) as caught:
        getattr(GPRELMClassifier(method), name)
    assert f"need the method correlation or elm, not {method}" in str(caught.value.__cause__)
