import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from gprelm import GPRELMClassifier, GPRELMRegressor
from support import METHODS, bands, homes, smooth

EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": (
        "A weight is a precision, not a count: one row of weight 3 is one observation where three "
        "copies are three, so the scaling, the grown layer and the automatic sigma may differ."
    )
}


# The checks fit a handful of rows, of which the library may warn.
@pytest.mark.filterwarnings("ignore::gprelm.GPRELMWarning")
@parametrize_with_checks(
    [task(method) for task in (GPRELMRegressor, GPRELMClassifier) for method in METHODS],
    expected_failed_checks=lambda _: EXPECTED_FAILURES,
    xfail_strict=False,  # With some methods, the check's data hide the difference.
)
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("task", "data"), [(GPRELMRegressor, smooth), (GPRELMClassifier, bands)])
def test_a_grid_search_of_a_pipeline_in_two_processes(task, data):
    pipeline = make_pipeline(StandardScaler(), task(layer="random", hidden=40, threads=1))
    sigma = f"{task.__name__.lower()}__sigma"
    search = GridSearchCV(pipeline, {sigma: np.array([1e3, 1e-4])}, n_jobs=2, error_score="raise")
    search.fit(*data(300))
    assert search.best_params_ == {sigma: 1e-4}
    assert search.score(*data(300, seed=1)) > 0.85


def test_cross_validation_of_a_frame_with_text():
    assert cross_val_score(GPRELMRegressor(), *homes(300), cv=3).min() > 0.9
