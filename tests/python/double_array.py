"""A small GPU array on the CUDA test double: DLPack, and as much of the array API as is used.

Reading the double's device memory from the host ends the process, and a copy queued on a stream
does not happen until something waits for it.
"""

import ctypes as c
import sys
from contextlib import contextmanager

import numpy as np

cuda = c.CDLL("libcuda.so.1")
cuda.cuda_double_set_memory.restype = c.c_long
HOST_TO_DEVICE, DEVICE_TO_HOST = 1, 2
CUDA, CUDA_MANAGED = 2, 13
LEGACY_DEFAULT_STREAM = 1


def current_gpu():
    number = c.c_int()
    assert cuda.cudaGetDevice(c.byref(number)) == 0
    return number.value


@contextmanager
def made_current(gpu):
    previous = current_gpu()
    assert cuda.cudaSetDevice(gpu) == 0
    try:
        yield
    finally:
        cuda.cudaSetDevice(previous)


class Tensor(c.Structure):
    """DLManagedTensor."""

    _fields_ = (
        ("data", c.c_void_p),
        ("device", c.c_int32 * 2),
        ("ndim", c.c_int32),
        ("code", c.c_uint8),
        ("bits", c.c_uint8),
        ("lanes", c.c_uint16),
        ("shape", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("byte_offset", c.c_uint64),
        ("manager", c.c_void_p),
        ("deleter", c.CFUNCTYPE(None, c.c_void_p)),
    )


new_capsule = c.PYFUNCTYPE(c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)(
    ("PyCapsule_New", c.pythonapi)
)
CAPSULE_NAME = b"dltensor"

# Each tensor that a consumer holds, with its array.
lent = {}


@c.CFUNCTYPE(None, c.c_void_p)
def give_back(address):
    returned.append(lent.pop(address)[0])


returned = []


class DLPackArray:
    """A copy of a C- or Fortran-ordered array, which is still on its way to the GPU."""

    def __init__(self, values, gpu=0, *, managed=False):
        self.values, self.gpu, self.managed = values, gpu, managed
        self.shape, self.dtype = values.shape, values.dtype
        self.pointer, self.stream = c.c_void_p(), c.c_void_p()
        arguments = c.byref(self.pointer), c.c_size_t(values.nbytes)
        with made_current(gpu):
            if managed:
                assert cuda.cudaMallocManaged(*arguments, 1) == 0
            else:
                assert cuda.cudaMalloc(*arguments) == 0
            cuda.cudaStreamCreate(c.byref(self.stream))
        self.copy(self.pointer, c.c_void_p(values.ctypes.data), HOST_TO_DEVICE)

    def __del__(self):
        cuda.cudaStreamDestroy(self.stream)
        cuda.cudaFree(self.pointer)

    def copy(self, target, source, kind):
        cuda.cudaMemcpyAsync(target, source, c.c_size_t(self.values.nbytes), kind, self.stream)

    def download(self):
        values = np.empty_like(self.values)
        self.copy(c.c_void_p(values.ctypes.data), self.pointer, DEVICE_TO_HOST)
        cuda.cudaStreamSynchronize(self.stream)
        return values

    def order_before(self, stream):
        """The double has no legacy default stream, so the host waits in its place."""
        if stream == LEGACY_DEFAULT_STREAM:
            cuda.cudaStreamSynchronize(self.stream)

    def __dlpack_device__(self):
        return (CUDA_MANAGED, 0) if self.managed else (CUDA, self.gpu)

    def __dlpack__(self, *, stream=-1):
        self.order_before(stream)
        values = self.values
        sizes = c.c_int64 * values.ndim
        tensor = Tensor(
            data=self.pointer,
            device=self.__dlpack_device__(),
            ndim=values.ndim,
            code={"i": 0, "u": 1, "f": 2}[values.dtype.kind],
            bits=8 * values.itemsize,
            lanes=1,
            shape=sizes(*values.shape),
            strides=sizes(*(stride // values.itemsize for stride in values.strides)),
            deleter=give_back,
        )
        lent[c.addressof(tensor)] = tensor, self
        return new_capsule(c.addressof(tensor), CAPSULE_NAME, None)


class Array(DLPackArray):
    """One that can also be moved to and from the host."""

    device = "cuda:0"

    def __array_namespace__(self, api_version=None):
        return sys.modules[__name__]

    def to_device(self, device, /, *, stream=None):
        assert device == "cpu"
        return self.download()


def asarray(values, /, *, device):
    assert device == Array.device
    return Array(values)
