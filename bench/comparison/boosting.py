"""CatBoost and LightGBM at their defaults, told which columns are categories."""

import time
from typing import Any

import catboost
import lightgbm
import numpy as np
import pandas as pd

from comparison.data import DataSet, Floats


def fit_and_predict(
    model: Any, train: DataSet, test: DataSet, inputs: tuple[pd.DataFrame, pd.DataFrame]
) -> tuple[Floats, float]:
    """The predictions or the probabilities of each class, and the seconds that the fit took."""
    start = time.perf_counter()
    model.fit(inputs[0], train.y)
    seconds = time.perf_counter() - start
    if not train.classifies:
        return np.asarray(model.predict(inputs[1]), np.float64), seconds
    probabilities = np.zeros((len(test.y), max(train.classes, test.classes)))
    probabilities[:, model.classes_] = model.predict_proba(inputs[1])
    return probabilities, seconds


def with_text_categories(data: DataSet) -> pd.DataFrame:
    """CatBoost refuses a missing category, so that becomes a category of its own."""
    table = data.inputs()
    for name in table.columns[list(data.levels)]:
        table[name] = table[name].astype(object).fillna("")
    return table


def run_catboost(train: DataSet, test: DataSet, threads: int) -> tuple[Floats, float]:
    kind = catboost.CatBoostClassifier if train.classifies else catboost.CatBoostRegressor
    model = kind(
        cat_features=list(train.levels), thread_count=threads, allow_writing_files=False, verbose=0
    )
    inputs = with_text_categories(train), with_text_categories(test)
    return fit_and_predict(model, train, test, inputs)


def run_lightgbm(train: DataSet, test: DataSet, threads: int) -> tuple[Floats, float]:
    kind = lightgbm.LGBMClassifier if train.classifies else lightgbm.LGBMRegressor
    model = kind(n_jobs=threads, verbose=-1)
    return fit_and_predict(model, train, test, (train.inputs(), test.inputs()))


def lightgbm_quantile(train: DataSet, test: DataSet, threads: int, quantile: float) -> Floats:
    model = lightgbm.LGBMRegressor(objective="quantile", alpha=quantile, n_jobs=threads, verbose=-1)
    return fit_and_predict(model, train, test, (train.inputs(), test.inputs()))[0]
