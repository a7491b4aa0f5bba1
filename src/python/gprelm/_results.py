"""New arrays for results: NumPy's, or those of the library and GPU of an array `like`."""

from typing import Any

import array_api_compat
import numpy as np
from numpy.typing import NDArray

from ._gpu import copy_beside, current, empty_beside, export, gpu_of, on_gpu


class Destination:
    """Makes arrays, lends them to the C++ library to fill, and hands them over."""

    def __init__(self, like: Any) -> None:
        self._like = like if on_gpu(like) else None
        #: The GPU in whose memory the arrays are filled, if any.
        self.gpu: int | None = None
        if self._like is None:
            if not (like is None or isinstance(like, np.ndarray)):
                raise TypeError(f"like is a {type(like).__name__}; give a GPU array or NumPy's")
        elif not array_api_compat.is_array_api_obj(like):
            raise TypeError(f"like is a {type(like).__name__}, whose library cannot make arrays")
        # Nothing may write into a JAX array, so its results are filled on the host, and copied.
        elif not array_api_compat.is_jax_array(like):
            self.gpu = gpu_of(like)

    def empty(self, shape: tuple[int, ...], dtype: str = "float64") -> Any:
        if self.gpu is None:
            return np.empty(shape, dtype)
        return empty_beside(self._like, shape, dtype)

    def lend(self, array: Any) -> Any:
        return array if self.gpu is None else export(array)

    def hand_over(self, array: Any) -> Any:
        if self._like is not None and self.gpu is None:
            return copy_beside(self._like, array)
        return array


# These take a result of any library, and leave theirs where it lies.


def take(values: Any, places: NDArray[np.intp], axis: int) -> Any:
    if not on_gpu(values):
        return values.take(places, axis=axis)
    if np.array_equal(places, np.arange(values.shape[axis])):
        return values
    with current(values):
        namespace = array_api_compat.array_namespace(values)
        return namespace.take(values, copy_beside(values, places), axis=axis)


def scaled(values: Any, factors: NDArray[Any]) -> Any:
    if not on_gpu(values):
        return values * factors
    with current(values):
        return values * copy_beside(values, factors)


def look_up(entries: NDArray[Any], codes: Any) -> Any:
    if not on_gpu(codes):
        return entries.take(codes)
    with current(codes):
        namespace = array_api_compat.array_namespace(codes)
        return namespace.take(copy_beside(codes, entries), codes, axis=0)


def as_flags(values: Any) -> Any:
    if not on_gpu(values):
        return values.view(np.bool_)
    with current(values):
        return values != 0


def first_axis_last(values: Any) -> Any:
    return _namespace(values).moveaxis(values, 0, -1)


def last_axis_first(values: Any) -> Any:
    return _namespace(values).moveaxis(values, -1, 0)


def _namespace(values: Any) -> Any:
    return array_api_compat.array_namespace(values) if on_gpu(values) else np
