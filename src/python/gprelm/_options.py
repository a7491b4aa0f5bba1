"""From an estimator's parameters to the library's options. The library checks their ranges."""

import numbers
from collections.abc import Mapping
from enum import Enum
from typing import Any, TypeVar

import numpy as np
from sklearn.utils import check_random_state

from . import _core

Choice = TypeVar("Choice", bound=Enum)

_CHOICES = {
    "method": _core.Method,
    "layer": _core.Layer,
    "scale": _core.Scale,
    "solver": _core.Solver,
    "precision": _core.Precision,
}
_WANTED = {
    "hidden": "a whole number",
    "layers": "a list of whole numbers",
    "sigma": "a number, or 'auto'",
    "lambda2": "a number",
    "degree": "a whole number",
    "range": "two numbers",
    "normalize": "True or False",
    "seed": "a whole number from 0 to 2**64 - 1, a RandomState or None",
    "device": "'auto', 'cpu', 'cuda' or 'cuda:N'",
    "threads": "a whole number",
    "memory": "a whole number of bytes",
}


def choose(choices: type[Choice], name: str, value: object) -> Choice:
    if not isinstance(value, str) or value not in choices.__members__:
        raise ValueError(f"{name} is {value!r}; use one of {', '.join(choices.__members__)}")
    return choices[value]


def _assign(options: object, field: str, value: Any, name: str | None = None) -> None:
    """Leaves the library's default where `value` is None."""
    if value is None:
        return
    try:
        plain = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
        setattr(options, field, plain)
    except TypeError:
        raise ValueError(f"{name or field} is {value!r}; use {_WANTED[field]}") from None


def compute_options(parameters: Mapping[str, Any]) -> _core.Compute:
    compute = _core.Compute()
    for name in ("device", "threads", "memory"):
        _assign(compute, name, parameters[name])
    return compute


def update_options(parameters: Mapping[str, Any]) -> _core.UpdateOptions:
    options = _core.UpdateOptions()
    options.compute = compute_options(parameters)
    if parameters["precision"] is not None:
        options.precision = choose(_core.Precision, "precision", parameters["precision"])
    return options


def fit_options(parameters: Mapping[str, Any]) -> _core.FitOptions:
    options = _core.FitOptions()
    options.compute = compute_options(parameters)
    for name, choices in _CHOICES.items():
        if parameters[name] is not None:
            setattr(options, name, choose(choices, name, parameters[name]))
    for name in ("lambda2", "degree", "range", "normalize"):
        _assign(options, name, parameters[name])
    if not (isinstance(parameters["sigma"], str) and parameters["sigma"] == "auto"):
        _assign(options, "sigma", parameters["sigma"])
    stacked = options.method is _core.Method.multilayer
    _assign(options, "layers" if stacked else "hidden", parameters["hidden"], "hidden")

    seed = parameters["random_state"]
    if not isinstance(seed, numbers.Integral):
        seed = check_random_state(seed).randint(2**63)
    _assign(options, "seed", seed, "random_state")
    return options
