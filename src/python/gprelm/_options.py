"""From an estimator's parameters to the library's options. The library checks their ranges.

The table in base/option_table.hpp names the options. Each takes the parameter of its own name,
except where this file says otherwise.
"""

import numbers
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from sklearn.utils import check_random_state

from ._core import Compute, FitOptions, PredictOptions, UpdateOptions

Options = TypeVar("Options", Compute, FitOptions, PredictOptions, UpdateOptions)

# For messages: the parameter behind an option of another name, and what a parameter takes where
# its option's type does not tell all.
_PARAMETERS = {
    "layers": "hidden",
    "seed": "random_state",
    "interval": "kind",
    "transform": "transform_target",
}
_WANTED = {
    "sigma": "a number, or 'auto'",
    "seed": "a whole number from 0 to 2**64 - 1, a RandomState or None",
    "device": "'auto', 'cpu', 'cuda' or 'cuda:N'",
    "memory": "a whole number of bytes",
}


def _filled(options: Options, values: Mapping[str, Any]) -> Options:
    """Sets every option from `values`. None leaves the library's default."""
    for name in options.names():
        value = values[name]
        if value is None:
            continue
        plain = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
        try:
            options.set(name, plain)
        except TypeError as wanted:
            raise ValueError(
                f"{_PARAMETERS.get(name, name)} is {value!r}; use {_WANTED.get(name, wanted)}"
            ) from None
    return options


def compute_options(parameters: Mapping[str, Any]) -> Compute:
    return _filled(Compute(), parameters)


def update_options(parameters: Mapping[str, Any], forget: float = 1) -> UpdateOptions:
    return _filled(UpdateOptions(), {**parameters, "forget": forget})


def predict_options(
    parameters: Mapping[str, Any],
    interval: str | None,
    level: float | None,
    seed: Any = None,
    quantiles: Any = None,
) -> PredictOptions:
    own = {"interval": interval, "level": level, "seed": seed, "quantiles": quantiles}
    return _filled(PredictOptions(), {**parameters, **own})


def seed_of(random_state: Any) -> Any:
    if isinstance(random_state, numbers.Integral):
        return random_state
    return check_random_state(random_state).randint(2**63)


def fit_options(parameters: Mapping[str, Any]) -> FitOptions:
    seed = seed_of(parameters["random_state"])
    values = {**parameters, "layers": None, "seed": seed, "impute": True}
    values["transform"] = parameters["transform_target"]
    if _is_word(values["method"], "multilayer"):
        values["layers"], values["hidden"] = values["hidden"], None
    if _is_word(values["sigma"], "auto"):
        values["sigma"] = None
    return _filled(FitOptions(), values)


def encodes_effects(parameters: Mapping[str, Any]) -> bool:
    """As the function of this name in base/method.hpp, for parameters that `fit_options` takes."""
    return (
        parameters["method"] in ("correlation", None)
        and parameters["layer"] != "random"
        and parameters["layer_weights"] is None
    )


def _is_word(value: object, word: str) -> bool:
    # `==` alone would compare each element of an array.
    return isinstance(value, str) and value == word
