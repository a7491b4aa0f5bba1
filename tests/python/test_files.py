"""Model files, between Python and the command line."""

import io
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gprelm import GPRELMClassifier, GPRELMRegressor
from support import METHODS, gprelm_command, homes, smooth

frame, price = homes(300)
# Numbers sort before text in the command line, and 9 before 10.
grade = pd.cut(price, [-np.inf, 90, 140, np.inf], labels=["10", "9", "é, top"]).astype(str)


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command_predictions(inputs):
    inputs.to_csv("new.csv", index=False)
    printed = gprelm_command("predict", "model", "new.csv")
    return pd.read_csv(io.StringIO(printed))


def fit_in(language, estimator, target):
    """Writes the file `model`, and returns it as Python has it."""
    if language == "python":
        model = estimator().fit(frame, target)
        model.save("model")
        return model
    frame.assign(price=target).to_csv("train.csv", index=False)
    task = "classification" if estimator is GPRELMClassifier else "regression"
    gprelm_command("fit", "train.csv", "--task", task, "--categorical", "zone", "-o", "model")
    return estimator.load("model")


@pytest.mark.parametrize("language", ["python", "command line"])
def test_a_regressor_predicts_alike_in_both(language):
    model = fit_in(language, GPRELMRegressor, price)
    assert model.feature_names_in_.tolist() == list(frame)
    expected = command_predictions(frame.iloc[:, ::-1])
    got = [*model.predict(frame, return_std=True), *model.predict_interval(frame)]
    assert_allclose(np.column_stack([*got, model.is_novel(frame)]), expected, rtol=1e-12)

    frame.assign(price=price).iloc[:, ::-1].to_csv("test.csv", index=False)
    assert "rmse" in gprelm_command("score", "model", "test.csv")


@pytest.mark.parametrize("language", ["python", "command line"])
def test_a_classifier_predicts_alike_in_both(language):
    model = fit_in(language, GPRELMClassifier, grade)
    assert model.classes_.tolist() == ["10", "9", "é, top"]
    expected = command_predictions(frame.iloc[:, ::-1])
    assert_array_equal(model.predict(frame), expected["prediction"])
    columns = [f"p_{label}" for label in model.classes_]
    assert_allclose(model.predict_proba(frame), expected[columns], rtol=1e-12)


@pytest.mark.parametrize("language", ["python", "command line"])
def test_spaces_that_pandas_keeps_after_commas_make_no_difference(language):
    rows = [f"{n % 7}, {['red', 'blue'][n % 2]}, {n % 7 + n % 2 * 9 + n / 99}" for n in range(99)]
    Path("spaced.csv").write_text("\n".join(["size, colour, cost", *rows]))
    inputs = pd.read_csv("spaced.csv")
    cost = inputs.pop(" cost")
    if language == "python":
        GPRELMRegressor().fit(inputs, cost).save("model")
    else:
        gprelm_command("fit", "spaced.csv", "-o", "model")
    expected = pd.read_csv(io.StringIO(gprelm_command("predict", "model", "spaced.csv")))
    assert_allclose(GPRELMRegressor.load("model").predict(inputs), expected["prediction"])


def test_both_fit_the_same_model():
    ours = fit_in("python", GPRELMRegressor, price).predict(frame)
    assert_allclose(fit_in("command line", GPRELMRegressor, price).predict(frame), ours, rtol=1e-9)


def test_made_up_names_count_only_where_a_frame_has_them():
    X, y = smooth(100)
    GPRELMRegressor().fit(X, y).save("model")
    model = GPRELMRegressor.load(Path("model"))
    assert not hasattr(model, "feature_names_in_")
    expected = model.predict(X)
    assert_allclose(model.predict(pd.DataFrame(X, columns=["c", "b", "a"])), expected)
    assert_allclose(model.predict(pd.DataFrame(X[:, ::-1], columns=["x3", "x2", "x1"])), expected)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_survives_a_file_and_a_pickle(method):
    X, y = smooth(150)
    model = GPRELMRegressor(method).fit(X, y)
    model.save("model")
    for copy in (GPRELMRegressor.load("model"), pickle.loads(pickle.dumps(model))):
        assert (copy.method, copy.info_) == (method, model.info_)
        assert_allclose(copy.predict(X, return_std=True), model.predict(X, return_std=True))


def test_a_pickle_names_nothing_private():
    assert b"gprelm._" not in pickle.dumps(GPRELMRegressor().fit(frame, price))


def test_a_wrong_or_damaged_file_is_refused():
    model = fit_in("python", GPRELMRegressor, price)
    with pytest.raises(ValueError, match="model holds a regressor"):
        GPRELMClassifier.load("model")
    Path("half").write_bytes(Path("model").read_bytes()[:-800])
    with pytest.raises(OSError, match="half"):
        GPRELMRegressor.load("half")
    with pytest.raises(OSError, match="No such file"):
        GPRELMRegressor.load("absent\udcff")
    with pytest.raises(OSError, match="No such file"):
        model.save("absent/model")
    fit_in("python", GPRELMClassifier, grade)
    with pytest.raises(ValueError, match="model holds a classifier"):
        GPRELMRegressor.load("model")
