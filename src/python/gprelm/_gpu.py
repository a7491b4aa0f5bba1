"""Other libraries' GPU arrays, and the ways in which those libraries differ. It imports none."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import array_api_compat
import numpy as np
from numpy.typing import NDArray

_CUDA, _CUDA_MANAGED = 2, 13  # DLPack's numbers for device memory and managed memory.
_LEGACY_DEFAULT_STREAM = 1


def on_gpu(data: Any) -> bool:
    has_device = hasattr(type(data), "__dlpack_device__")
    return has_device and data.__dlpack_device__()[0] in (_CUDA, _CUDA_MANAGED)


def gpu_of(array: Any) -> int:
    """The number of the GPU that an array belongs to."""
    kind, number = array.__dlpack_device__()
    if kind == _CUDA_MANAGED:
        # DLPack gives 0 for all managed memory, but CuPy queues an array's work on its own GPU.
        number = getattr(getattr(array, "device", None), "id", number)
    return int(number)


def current(array: Any) -> AbstractContextManager[object]:
    """Makes the array's GPU its library's current one. JAX has no such thing, and needs none."""
    if array_api_compat.is_torch_array(array):
        scope: AbstractContextManager[object] = sys.modules["torch"].cuda.device(array.device)
        return scope
    return array.device if array_api_compat.is_cupy_array(array) else nullcontext()


def export(array: Any) -> Any:
    """A DLPack capsule, through which gprelm's work comes after all that is queued on the array.

    gprelm's streams wait for their GPU's legacy default stream, and the producer makes that wait
    for its own. Each GPU has such a stream, and producers take the current GPU's: for an array on
    another, PyTorch refuses, and CuPy orders the wrong streams.
    """
    with current(array):
        return array.__dlpack__(stream=_LEGACY_DEFAULT_STREAM)


def to_host(data: Any) -> Any:
    if not on_gpu(data):
        return data
    # JAX has no device called "cpu", but unlike the others it lets NumPy copy its arrays.
    if array_api_compat.is_jax_array(data):
        return np.asarray(data)
    return np.asarray(array_api_compat.to_device(data, "cpu"))


def copy_beside(like: Any, values: NDArray[Any]) -> Any:
    """A copy of `values` in the library of `like`, and on its GPU."""
    namespace = array_api_compat.array_namespace(like)
    return namespace.asarray(values, device=array_api_compat.device(like))


def empty_beside(like: Any, shape: tuple[int, ...], dtype: str) -> Any:
    """A new array in the library of `like`, and on its GPU."""
    namespace = array_api_compat.array_namespace(like)
    with current(like):
        return namespace.empty(
            shape, dtype=getattr(namespace, dtype), device=array_api_compat.device(like)
        )
