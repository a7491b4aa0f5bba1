"""From a table's columns to the first layer's inputs. It follows `Term` in backend/elements.hpp."""

import numpy as np

from .effects import look_up_effects
from .graph import Array, Value, side_by_side, where
from .model_file import ModelFile

# The codes in the tensor `terms.kind`.
_NUMBER, _SQUASHED, _MISSING, _CATEGORY, _EFFECT, _CYCLE = range(6)

_LARGEST_VALUE = 1e100
_KNEE = 3
_REACH = 8
_PEAK = 1.4142135623730951


def evaluate_terms(file: ModelFile, x: Value) -> Value:
    """A column for each term."""
    kinds = file.integers("terms.kind")[0]
    columns = file.integers("terms.column")[0]
    values = file.doubles("terms.values")
    # All the terms of a kind are computed together, and then put back in the file's order.
    parts = [
        _of_kind(kind, file, x, columns[kinds == kind], values[kinds == kind])
        for kind in np.unique(kinds)
    ]
    return side_by_side(parts).columns(np.argsort(np.argsort(kinds, kind="stable")))


def _of_kind(kind: int, file: ModelFile, x: Value, columns: Array, values: Array) -> Value:
    offset, gain, fill = values.T
    if kind == _EFFECT:
        return look_up_effects(file, x, offset.astype(np.int64), fill.astype(np.int64))
    given = x.columns(columns)
    if kind == _MISSING:
        return given.is_nan().astype(np.float64)
    if kind == _CATEGORY:
        # The test fails for both NaN and -1.
        known = given.test("GreaterOrEqual", 0)
        return where(known, given.equals(offset).astype(np.float64), fill)
    if kind == _CYCLE:
        angle: Value = (where(given.is_nan(), offset, given) - offset) * gain
        return angle.apply("Sin") * _PEAK
    scaled = (where(given.is_nan(), fill, given) - offset) * gain
    scaled = scaled.clip(-_LARGEST_VALUE, _LARGEST_VALUE)
    return scaled if kind == _NUMBER else (_KNEE * _asinh(scaled / _KNEE)).clip(-_REACH, _REACH)


def _asinh(value: Value) -> Value:
    """ONNX Runtime's own takes only float32."""
    size = value.apply("Abs")
    return value.apply("Sign") * (size + (size * size + 1).sqrt()).apply("Log")
