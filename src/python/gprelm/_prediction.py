"""Runs a prediction into new arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._warnings import warn

_TYPES = {"label": np.int64, "novel": np.uint8}


def predict(
    model: _core.Model,
    x: _core.Table,
    outputs: Sequence[str],
    compute: _core.Compute,
    interval: _core.Interval,
    level: float,
) -> list[NDArray[Any]]:
    """An array for each of `outputs`, which are fields of `Outputs` in gprelm/model.hpp."""
    info = model.info()
    shapes = {
        "label": (x.rows,),
        "novel": (x.rows,),
        "gradient": (x.rows, info["outputs"], x.cols),
        "covariance": (info["outputs"], x.rows, x.rows),
    }
    arrays = {
        name: np.empty(shapes.get(name, (x.rows, info["outputs"])), _TYPES.get(name, np.float64))
        for name in outputs
    }
    for message in model.predict(x, compute, interval, level, **arrays):
        warn(message)
    return list(arrays.values())
