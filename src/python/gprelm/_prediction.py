"""Runs a prediction into new arrays."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._info import Info
from ._warnings import warn

# About a second's work for a thread. Python sees Ctrl-C between slices, and with less than this
# the device "auto" would never take a GPU.
_SLICE_FLOPS = 2**35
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
    step = _slice_rows(info, outputs, compute.threads or len(os.sched_getaffinity(0)))
    if x.rows <= step or "covariance" in outputs:
        messages = model.predict(x, compute, interval, level, **arrays)
    else:
        messages = []
        for first in range(0, x.rows, step):
            part = {name: array[first : first + step] for name, array in arrays.items()}
            rows = x.slice(first, min(step, x.rows - first))
            try:
                messages += model.predict(rows, compute, interval, level, **part)
            except ValueError:
                # This fails at once, and counts the bad row from the start of x.
                model.predict(x, compute, interval, level, **arrays)
                raise
    for message in dict.fromkeys(messages):
        warn(message)
    return list(arrays.values())


def _slice_rows(info: Info, outputs: Sequence[str], threads: int) -> int:
    width = info["rows"] if info["method"] in ("rbf", "polynomial") else info["hidden"]
    flops = 2 * (info["inputs"] + 21) * info["hidden"]
    if width != info["hidden"]:
        flops += 2 * info["hidden"] * width
    if not {"mean", "label", "probability", "gradient"}.issuperset(outputs):
        flops += width**2
    return max(1, _SLICE_FLOPS * threads // flops)
