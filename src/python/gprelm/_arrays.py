"""Arrays of numbers, on the host or on a GPU."""

from typing import Any, Protocol, TypeAlias

import array_api_compat
import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

from ._core import Table


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> tuple[Any, int]: ...


Data: TypeAlias = ArrayLike | SupportsDLPack
Floats: TypeAlias = NDArray[np.float64]

_CUDA_DEVICE_TYPES = (2, 13)  # DLPack's numbers for device memory and managed memory.
_LEGACY_DEFAULT_STREAM = 1


def on_gpu(data: Any) -> bool:
    return (
        hasattr(type(data), "__dlpack_device__")
        and data.__dlpack_device__()[0] in _CUDA_DEVICE_TYPES
    )


def to_host(data: Any) -> Any:
    return np.asarray(array_api_compat.to_device(data, "cpu")) if on_gpu(data) else data


def table(data: Any, name: str, *, matrix: bool = False) -> Table:
    """A table of `data`, which is copied only if it is not float32 or float64 already."""
    if not on_gpu(data):
        return Table(_on_host(data, name, matrix))
    # The producer makes that stream, which the library's streams follow, wait for its own work.
    capsule = data.__dlpack__(stream=_LEGACY_DEFAULT_STREAM)
    try:
        result = Table(capsule)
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
        numbers = np.ascontiguousarray(_on_host(data, name, matrix=False))
        namespace = array_api_compat.array_namespace(x)
        data = namespace.asarray(numbers, device=array_api_compat.device(x))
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
    array: NDArray[Any] = data if data.flags.aligned else data.copy()
    return array
