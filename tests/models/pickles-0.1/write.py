"""Wrote the files in this folder, with release 0.1 (commit bd184cc) on the path.

They stand for what users of that release hold, so they are never written again.
"""

import json
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import gprelm

assert gprelm.__version__ == "0.1.0"
FOLDER = Path(__file__).parent
FITTED, ADDED, NEW = slice(0, 80), slice(80, 110), slice(110, None)

random = np.random.default_rng(1)
frame = pd.DataFrame(
    {
        "a": random.uniform(size=120).round(3),
        "b": random.uniform(size=120).round(3),
        "town": pd.Categorical(random.choice(["Ayr", "São Paulo", "Oban"], 120)),
    }
)
numbers = frame[["a", "b"]].to_numpy()
height = (np.sin(3 * frame["a"]) + frame["b"] + 0.05 * random.normal(size=120)).round(3).to_numpy()
grade = np.array(["low", "élevé", "top"])[np.digitize(height, [1.0, 1.4])]
price = height + (frame["town"] == "Ayr").to_numpy()


def outputs(model: Any, X: Any) -> Any:
    if hasattr(model, "classes_"):
        return model.predict_proba(X).tolist()
    return np.column_stack(model.predict(X, return_std=True)).tolist()


results = {}
for name, model, X, y in [
    ("regressor", gprelm.GPRELMRegressor(hidden=12, random_state=3), numbers, height),
    ("classifier", gprelm.GPRELMClassifier(hidden=12), numbers, grade),
    ("frame", gprelm.GPRELMRegressor("elm", hidden=12, sigma=0.01, range=(-1, 1)), frame, price),
]:
    model.fit(X[FITTED], y[FITTED])
    (FOLDER / f"{name}.pickle").write_bytes(pickle.dumps(model))
    results[name] = {
        "parameters": model.get_params(),
        "info": model.info_,
        "y": y.tolist(),
        "predictions": model.predict(X[NEW]).tolist(),
        "outputs": outputs(model, X[NEW]),
        "outputs_after_partial_fit": outputs(model.partial_fit(X[ADDED], y[ADDED]), X[NEW]),
    }

unfitted = gprelm.GPRELMRegressor("rbf", hidden=12, sigma=0.1, lambda2=2.0, random_state=5)
(FOLDER / "unfitted.pickle").write_bytes(pickle.dumps(unfitted))
results["unfitted"] = {
    "parameters": unfitted.get_params(),
    "y": height.tolist(),
    "outputs_after_fit": outputs(unfitted.fit(numbers[FITTED], height[FITTED]), numbers[NEW]),
}
results["columns"] = frame.to_dict("list")
(FOLDER / "results.json").write_text(json.dumps(results) + "\n")
