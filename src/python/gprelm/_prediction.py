"""Runs a prediction into new arrays."""

from collections.abc import Sequence
from typing import Any

from . import _core
from ._results import Destination
from ._warnings import warn

_TYPES = {"label": "int64", "novel": "uint8"}


def last_device() -> str | None:
    """Where this thread's last prediction was computed: "cpu" or "cuda:N". None before any."""
    return _core.last_device() or None


def predict(
    model: _core.Model,
    x: _core.Table,
    outputs: Sequence[str],
    options: _core.PredictOptions,
    like: Any,
    each: int = 0,
) -> list[Any]:
    """An array for each of `outputs`, which are fields of `Outputs` in gprelm/model.hpp.

    `each` is the number of draws, or of quantiles.
    """
    destination = Destination(like)
    count = model.outputs()
    shapes = {
        "label": (x.rows,),
        "novel": (x.rows,),
        "gradient": (x.rows, count, x.cols),
        "deviation_gradient": (x.rows, count, x.cols),
        "draws": (count, each, x.rows),
        "quantiles": (x.rows, count, each),
        "covariance": (count, x.rows, x.rows),
    }
    arrays = {
        name: destination.empty(shapes.get(name, (x.rows, count)), _TYPES.get(name, "float64"))
        for name in outputs
    }
    lent = {name: destination.lend(array) for name, array in arrays.items()}
    for message in model.predict(x, options, destination.gpu, **lent):
        warn(message)
    return [destination.hand_over(array) for array in arrays.values()]
