"""The table of options and the list of `Info`'s fields leave nothing out."""

import re
from pathlib import Path

import pytest

from gprelm import GPRELMClassifier, GPRELMRegressor, Info, _core
from support import gprelm_command, smooth

HEADERS = Path(__file__).parents[2] / "include" / "gprelm"
# These hold data or code, so no text could give them.
NOT_TEXT = {"schema", "layer_weights", "progress"}


def fields_of(header, struct):
    text = re.sub("//.*", "", (HEADERS / header).read_text())
    body = re.search(rf"struct {struct} {{(.*?)\n}};", text, re.DOTALL)[1]
    return set(re.findall(r"(\w+)(?:\{\}| = [^;]+)?;", body))


@pytest.mark.parametrize("struct", ["Compute", "FitOptions", "UpdateOptions", "PredictOptions"])
def test_the_table_has_a_row_for_each_field(struct):
    fields = fields_of("options.hpp", struct) - NOT_TEXT
    if "compute" in fields:
        fields = fields - {"compute"} | fields_of("options.hpp", "Compute")
    assert set(getattr(_core, struct)().names()) == fields


@pytest.mark.parametrize("estimator", [GPRELMRegressor, GPRELMClassifier])
def test_each_option_of_a_fit_is_a_parameter_and_a_flag(estimator):
    # `hidden` gives the layers, and missing values are always allowed.
    options = set(_core.FitOptions().names()) - {"layers", "impute"}
    assert options - {"seed", "transform"} | {"random_state", "transform_target"} <= set(
        estimator().get_params()
    )
    flags = re.findall(r"--([\w-]+)", gprelm_command("fit", "--help"))
    assert options <= {flag.replace("-", "_") for flag in flags}


def test_info_has_the_same_fields_everywhere():
    info = GPRELMRegressor(hidden=5).fit(*smooth(40)).info_
    assert set(info) == set(Info.__annotations__) == fields_of("model.hpp", "Info")


def test_a_name_or_a_word_outside_the_table_is_refused():
    with pytest.raises(KeyError, match="sigmaa"):
        _core.FitOptions().set("sigmaa", 1)
    X, y = smooth(40)
    with pytest.raises(ValueError, match="one of calibrated, paper"):
        GPRELMRegressor(hidden=5).fit(X, y).predict_interval(X, kind=None)
