"""Stand-ins for PyTorch, CuPy and JAX, on two GPUs of the CUDA test double.

Loaded as a pytest plug-in, this lets test_array_libraries.py run without them. Each imitates what
its library documents, or what its source does, wherever that could trip a consumer of DLPack.
Passing here is no evidence about the real libraries beyond that.
"""

import sys
from contextlib import nullcontext
from dataclasses import dataclass
from types import ModuleType, SimpleNamespace

import numpy as np

from double_array import DLPackArray, cuda, current_gpu, made_current

GPUS = 2
cuda.cuda_double_set_gpus(GPUS)


def pytest_report_header():
    return "torch, cupy and jax are imitations on the CUDA test double"


class Imitation(DLPackArray):
    """Its few operations run on the host."""

    def beside(self, values):
        return type(self)(np.array(values, order="C"), self.gpu)

    def computed(self, function, *arguments, **options):
        return self.beside(function(self.download(), *arguments, **options))

    def squeeze(self, axis):
        return self.beside(self.download().squeeze(axis))

    def __mul__(self, factor):
        return self.beside(self.download() * factor)

    def __ne__(self, other):
        return self.computed(np.not_equal, other)


def install(name, **members):
    module = sys.modules[name] = ModuleType(name)
    vars(module).update(members)
    return module


def namespace(name, asarray, empty):
    """The part of the array API that the package uses."""
    return install(
        name,
        asarray=asarray,
        empty=empty,
        float64=np.float64,
        int64=np.int64,
        uint8=np.uint8,
        take=lambda values, places, *, axis: values.computed(np.take, places.download(), axis),
        moveaxis=lambda values, *axes: values.beside(np.moveaxis(values.download(), *axes)),
    )


def unset(shape, dtype):
    """An allocator may hand out memory that queued work still writes, as these values will."""
    return np.full(shape, 77, dtype)


# PyTorch refuses to export a tensor unless its GPU is current.


@dataclass
class TorchDevice:
    index: int
    type = "cuda"


class TorchTensor(Imitation):
    @property
    def device(self):
        return TorchDevice(self.gpu)

    def to(self, device):
        assert device == "cpu"
        return self.download()

    def __dlpack__(self, *, stream=-1):
        if self.gpu != current_gpu():
            raise BufferError("Can't export tensors on a different CUDA device index.")
        return super().__dlpack__(stream=stream)


def torch_asarray(values, *, device):
    return TorchTensor(values, device.index)


install(
    "torch",
    Tensor=TorchTensor,
    as_tensor=torch_asarray,
    device=lambda kind, index: TorchDevice(index),
    cuda=SimpleNamespace(
        device_count=lambda: GPUS,
        current_device=current_gpu,
        device=lambda device: made_current(device.index),
        Stream=lambda device: None,
        stream=nullcontext,
    ),
)
namespace(
    "array_api_compat.torch",
    torch_asarray,
    lambda shape, *, dtype, device: TorchTensor(unset(shape, dtype), device.index),
)


# CuPy allocates and computes on the current GPU, and orders that GPU's streams when it exports.


@dataclass
class CupyDevice:
    id: int

    def __enter__(self):
        self.scope = made_current(self.id)
        return self.scope.__enter__()

    def __exit__(self, *exception):
        return self.scope.__exit__(*exception)


class CupyArray(Imitation):
    @property
    def device(self):
        return CupyDevice(self.gpu)

    def get(self):
        return self.download()

    def __array__(self, *arguments, **options):
        raise TypeError("Implicit conversion to a NumPy array is not allowed.")

    def order_before(self, stream):
        if self.gpu == current_gpu():
            super().order_before(stream)

    def computed(self, *arguments, **options):
        if self.gpu != current_gpu():
            raise ValueError("The device where the array resides is not the current device.")
        return super().computed(*arguments, **options)


class CupyAllocator:
    """cupy.cuda.using_allocator(cupy.cuda.malloc_managed)."""

    managed = False

    def __init__(self, allocator):
        assert allocator == "managed"

    def __enter__(self):
        CupyAllocator.managed = True

    def __exit__(self, *exception):
        CupyAllocator.managed = False


def cupy_asarray(values, *, device=None):
    gpu = current_gpu() if device is None else device.id
    return CupyArray(values, gpu, managed=CupyAllocator.managed)


install(
    "cupy",
    ndarray=CupyArray,
    asarray=cupy_asarray,
    cuda=SimpleNamespace(
        Device=CupyDevice,
        Stream=lambda non_blocking: nullcontext(),
        malloc_managed="managed",
        using_allocator=CupyAllocator,
        runtime=SimpleNamespace(getDeviceCount=lambda: GPUS, getDevice=current_gpu),
    ),
)
# array-api-compat's `empty` ignores the device of a CuPy array.
namespace(
    "array_api_compat.cupy",
    cupy_asarray,
    lambda shape, *, dtype, device: cupy_asarray(unset(shape, dtype)),
)


# JAX knows no device called "cpu", and by default narrows numbers to 32 bits. Its arrays must not
# change, so its `empty` here takes only the call by which array-api-compat finds the namespace.


@dataclass
class JaxDevice:
    local_hardware_id: int


class JaxArray(Imitation):
    @property
    def device(self):
        return JaxDevice(self.gpu)

    def to_device(self, device, /, *, stream=None):
        raise ValueError("`jax.device_put` only accepts `None`, a `Sharding` or a `Device`")

    def __array__(self, dtype=None, copy=None):
        return self.download()

    def __array_namespace__(self, api_version=None):
        return sys.modules["jax.numpy"]


def jax_asarray(values, device):
    narrow = {"f": np.float32, "i": np.int32}.get(values.dtype.kind, values.dtype)
    return JaxArray(values.astype(narrow), device.local_hardware_id)


install(
    "jax",
    Array=JaxArray,
    device_put=jax_asarray,
    devices=lambda kind: [JaxDevice(gpu) for gpu in range(GPUS)],
    numpy=namespace("jax.numpy", jax_asarray, lambda size: JaxArray(np.zeros(1))),
).numpy.__array_namespace_info__ = None
