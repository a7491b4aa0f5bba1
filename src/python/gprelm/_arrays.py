"""Arrays of numbers, on the host or on a GPU."""

from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

from ._core import Table
from ._gpu import copy_beside, export, gpu_of, on_gpu, to_host


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> tuple[Any, int]: ...


Data: TypeAlias = ArrayLike | SupportsDLPack
Floats: TypeAlias = NDArray[np.float64]
# A NumPy array, or under `like` another library's.
Result: TypeAlias = Floats | Any


def table(data: Any, name: str, *, matrix: bool = False) -> Table:
    """A table of `data`, which is copied only if it is not float32 or float64 already."""
    if not on_gpu(data):
        return Table(_on_host(data, name, matrix))
    capsule = export(data)
    try:
        result = Table(capsule, gpu_of(data))
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} is on a GPU, where {error}") from None
    if matrix and result.ndim != 2:
        raise ValueError(f"{name} has one dimension; it needs a row for each sample")
    return result


def table_beside(x: Any, data: Any, name: str) -> Table:
    """A table of `data` on the device of `x`, to which it is copied if need be."""
    if not on_gpu(x):
        data = to_host(data)
    elif not on_gpu(data):
        data = copy_beside(x, np.ascontiguousarray(_on_host(data, name, matrix=False)))
    return table(data, name)


def _on_host(data: Any, name: str, matrix: bool) -> NDArray[Any]:
    floats = (np.float64, np.float32)
    # check_array would take longer than predicting a row.
    if not (type(data) is np.ndarray and data.ndim == 2 and data.size and data.dtype in floats):
        if np.ma.isMaskedArray(data):
            data = np.ma.filled(data.astype(np.float64), np.nan)
        dtypes = [data.dtype] if hasattr(data, "dtype") else getattr(data, "dtypes", [])
        if any(getattr(dtype, "kind", None) in ("m", "M") for dtype in dtypes):
            raise ValueError(f"{name} holds dates or times; turn them into numbers")
        data = check_array(
            data, dtype=floats, ensure_all_finite=False, ensure_2d=matrix, input_name=name
        )
    if not any(data.strides):  # The library would take two strides of 0 for row-major.
        data = np.broadcast_to(data[:1].copy(), data.shape)
    array: NDArray[Any] = data if data.flags.aligned else data.copy()
    return array
