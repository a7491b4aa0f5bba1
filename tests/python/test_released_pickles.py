"""Pickles that release 0.1 wrote, and what it made of them. See write.py beside them."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

FOLDER = Path(__file__).parents[1] / "models" / "pickles-0.1"
RESULTS = json.loads((FOLDER / "results.json").read_text())
FRAME = pd.DataFrame(RESULTS["columns"]).astype({"town": "category"})
NUMBERS = FRAME[["a", "b"]].to_numpy()
FITTED, ADDED, NEW = slice(0, 80), slice(80, 110), slice(110, None)

# scikit-learn warns of any pickle from another version of itself.
pytestmark = pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")


def load(name):
    model = pickle.loads((FOLDER / f"{name}.pickle").read_bytes())
    parameters = json.loads(json.dumps(model.get_params()))
    assert parameters.items() >= RESULTS[name]["parameters"].items()
    assert (model.nodes, model.likelihood) == (None, "auto")
    return model, RESULTS[name]


def outputs(model, X):
    if hasattr(model, "classes_"):
        return model.predict_proba(X)
    return np.column_stack(model.predict(X, return_std=True))


@pytest.mark.parametrize("name", ["regressor", "classifier", "frame"])
def test_a_fitted_model_predicts_and_learns_as_it_did(name):
    model, pinned = load(name)
    X = FRAME if name == "frame" else NUMBERS
    for field, value in pinned["info"].items():
        assert model.info_[field] == pytest.approx(value), field
    assert model.info_["precision"] == "float64"
    assert model.predict(X[NEW]).tolist() == pytest.approx(pinned["predictions"])
    assert_allclose(outputs(model, X[NEW]), pinned["outputs"], atol=1e-8)
    model.partial_fit(X[ADDED], np.array(pinned["y"])[ADDED])
    assert_allclose(outputs(model, X[NEW]), pinned["outputs_after_partial_fit"], atol=1e-6)


def test_an_unfitted_model_fits_as_it_did():
    model, pinned = load("unfitted")
    model.fit(NUMBERS[FITTED], np.array(pinned["y"])[FITTED])
    assert_allclose(outputs(model, NUMBERS[NEW]), pinned["outputs_after_fit"], atol=1e-8)
