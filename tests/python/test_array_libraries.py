"""PyTorch's, CuPy's and JAX's GPU arrays, going in and coming out.

A case skips unless its library is installed and sees its GPU. With `-p imitations`, the same cases
run on stand-ins for the libraries, over the CUDA test double.
"""

import importlib
import os
import warnings
from contextlib import nullcontext

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gprelm import GPRELMClassifier, GPRELMRegressor

# The libraries' own warnings are not this package's faults.
pytestmark = pytest.mark.filterwarnings("default", "error::gprelm.GPRELMWarning")

# Otherwise JAX takes three quarters of each GPU's memory when it starts.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

# These are float32, which JAX leaves as it is.
X = np.random.default_rng(0).uniform(size=(150, 3)).astype(np.float32)
y = np.sin(3 * X[:, 0]) + X[:, 1] * X[:, 2]
weights = 1 + X[:, 2]
labels = 10 * np.digitize(X[:, 0] + X[:, 1], [0.8, 1.2]) - 3
X_new = X[:12].copy()
X_new[5, 1] = 40
SMALL = {"layer": "random", "hidden": 12, "sigma": 0.01}


class Library:
    """One library's arrays on one GPU. The current GPU stays the first."""

    tolerance = 1e-7

    def __init__(self, module, gpu):
        self.module, self.gpu = module, gpu

    def doubled(self, array):
        return array * 2

    def side_stream(self):
        """Makes current a stream of this GPU that the legacy default stream does not wait for."""
        return nullcontext()


class PyTorch(Library):
    name = "torch"

    def gpus(self):
        return self.module.cuda.device_count()

    def put(self, values):
        return self.module.as_tensor(values, device=self.module.device("cuda", self.gpu))

    def get(self, array):
        assert isinstance(array, self.module.Tensor)
        assert (array.device.type, array.device.index) == ("cuda", self.gpu)
        assert self.module.cuda.current_device() == 0
        return np.asarray(array.to("cpu"))

    def side_stream(self):
        return self.module.cuda.stream(self.module.cuda.Stream(self.gpu))


class CuPy(Library):
    name = "cupy"

    def gpus(self):
        return self.module.cuda.runtime.getDeviceCount()

    def put(self, values):
        with self.module.cuda.Device(self.gpu):
            return self.module.asarray(values)

    def get(self, array):
        assert isinstance(array, self.module.ndarray)
        assert (array.device.id, self.module.cuda.runtime.getDevice()) == (self.gpu, 0)
        return array.get()

    def doubled(self, array):
        with array.device:
            return array * 2

    def side_stream(self):
        # A stream can be made current only with its GPU.
        return self.module.cuda.Stream(non_blocking=True) if self.gpu == 0 else nullcontext()


class ManagedCuPy(CuPy):
    def put(self, values):
        with self.module.cuda.using_allocator(self.module.cuda.malloc_managed):
            return super().put(values)


class Jax(Library):
    name = "jax"
    tolerance = 1e-5  # Results are narrowed to float32.

    def gpus(self):
        return len(self.module.devices("cuda"))

    def put(self, values):
        return self.module.device_put(values, self.module.devices("cuda")[self.gpu])

    def get(self, array):
        assert isinstance(array, self.module.Array)
        assert array.device == self.module.devices("cuda")[self.gpu]
        return np.asarray(array)


@pytest.fixture(
    params=[(kind, gpu) for kind in (PyTorch, CuPy, ManagedCuPy, Jax) for gpu in (0, 1)],
    ids=lambda param: f"{param[0].__name__}-cuda:{param[1]}",
)
def library(request):
    kind, gpu = request.param
    try:
        with warnings.catch_warnings(action="ignore"):
            library = kind(importlib.import_module(kind.name), gpu)
            count = library.gpus()
    except (ImportError, RuntimeError) as error:
        pytest.skip(f"{kind.name} is not installed, or finds no GPU: {error}")
    if gpu >= count:
        pytest.skip(f"{kind.name} sees {count} GPUs")
    return library


def assert_alike(library, got, expected):
    """Each is an array, or a tuple of them."""
    if not isinstance(expected, tuple):
        got, expected = (got,), (expected,)
    for array, values in zip(got, expected, strict=True):
        fetched = library.get(array)
        assert (fetched.shape, fetched.dtype.kind) == (values.shape, values.dtype.kind)
        assert_allclose(fetched, values, rtol=library.tolerance, atol=library.tolerance)


def test_rows_are_fitted_on_their_own_gpu(library):
    expected = GPRELMRegressor(**SMALL, device="cpu").fit(X, y, weights).partial_fit(X, y)
    model = GPRELMRegressor(**SMALL).fit(*map(library.put, (X, y, weights)))
    assert model.info_["device"] == f"cuda:{library.gpu}"
    got = model.partial_fit(library.put(X), y).predict(library.put(X_new))
    assert type(got) is np.ndarray
    assert_allclose(got, expected.predict(X_new), atol=1e-6)


def test_labels_may_be_on_the_gpu(library):
    expected = GPRELMClassifier(**SMALL, device="cpu").fit(X, labels)
    classes = library.put(expected.classes_)
    for rows in (X, library.put(X)):
        model = GPRELMClassifier(**SMALL).partial_fit(rows, library.put(labels), classes)
        assert_array_equal(model.classes_, [-3, 7, 17])
        assert_allclose(model.predict_proba(rows), expected.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("targets", [y, np.column_stack([y, X[:, 1]])], ids=["one", "two"])
def test_a_regressors_results_stay_on_the_gpu(library, targets):
    model = GPRELMRegressor(**SMALL).fit(X, targets)
    rows = library.put(X_new)
    for ask in (
        model.predict,
        lambda X, **like: model.predict(X, return_std=True, **like),
        lambda X, **like: model.predict(X, return_std=True, kind="function", **like),
        lambda X, **like: model.predict(X, return_cov=True, **like),
        model.predict_interval,
        model.predict_gradient,
        model.is_novel,
        model.hidden_layer,
        model.kernel_matrix,
        lambda rows, **like: model.kernel_matrix(rows, X[:5], **like),
    ):
        assert_alike(library, ask(rows, like=rows), ask(X_new))
    assert_alike(library, model.predict(X_new, like=rows), model.predict(X_new))


def test_a_classifiers_results_stay_on_the_gpu(library):
    # Codes that are not in the labels' order, as a file from the command line may have them.
    model = GPRELMClassifier(**SMALL).fit(X, labels)
    model.classes_ = model.classes_[[2, 0, 1]]
    rows = library.put(X_new)
    for ask in (model.predict, model.predict_proba, model.predict_gradient):
        assert_alike(library, ask(rows, like=rows), ask(X_new))
    model.classes_ = model.classes_.astype(str)
    with pytest.raises(TypeError, match="the classes are not numbers"):
        model.predict(rows, like=rows)


def test_work_on_a_side_stream_comes_first(library):
    model = GPRELMRegressor(**SMALL).fit(X, y)
    with library.side_stream():
        # The library computes these rows, and so may not have them yet.
        rows = library.doubled(library.put(X_new / 2))
        got = model.predict(rows, like=rows)
    assert_alike(library, got, model.predict(X_new))


def test_results_go_only_to_the_gpu_that_computes(library):
    if isinstance(library, Jax):
        pytest.skip("results reach JAX through the host")
    model = GPRELMRegressor(**SMALL, device="cpu").fit(X, y)
    with pytest.raises(ValueError, match=f"to be on cuda:{library.gpu}, but device is cpu"):
        model.predict(X_new, like=library.put(X_new))
