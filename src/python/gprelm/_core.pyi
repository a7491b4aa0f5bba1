from collections.abc import Mapping, Sequence
import enum
import os
from typing import Annotated

import numpy
from numpy.typing import NDArray


version: str = '0.2.0'

class Table:
    def __init__(self, array: Annotated[NDArray, dict(writable=False)], gpu: int | None = None) -> None: ...

    @property
    def ndim(self) -> int: ...

    @property
    def rows(self) -> int: ...

    @property
    def cols(self) -> int: ...

class Column:
    def __init__(self, name: str, categories: Sequence[str], date: bool = False) -> None: ...

    @property
    def date(self) -> bool: ...

    @property
    def name(self) -> str: ...

    @property
    def categories(self) -> list[str]: ...

class Compute:
    def __init__(self) -> None: ...

    def names(self) -> list[str]: ...

    def set(self, name: str, value: object) -> None:
        """
        Sets one of `names()`, or raises a TypeError that says what the value must be.
        """

class FitOptions:
    def __init__(self) -> None: ...

    def names(self) -> list[str]: ...

    def set(self, name: str, value: object) -> None:
        """
        Sets one of `names()`, or raises a TypeError that says what the value must be.
        """

class UpdateOptions:
    def __init__(self) -> None: ...

    def names(self) -> list[str]: ...

    def set(self, name: str, value: object) -> None:
        """
        Sets one of `names()`, or raises a TypeError that says what the value must be.
        """

class PredictOptions:
    def __init__(self) -> None: ...

    def names(self) -> list[str]: ...

    def set(self, name: str, value: object) -> None:
        """
        Sets one of `names()`, or raises a TypeError that says what the value must be.
        """

class Model:
    @staticmethod
    def load(arg: str | os.PathLike, /) -> Model: ...

    def save(self, arg: str | os.PathLike, /) -> None: ...

    def export_to(self, arg: str | os.PathLike, /) -> list[str]: ...

    @staticmethod
    def from_bytes(arg: bytes, /) -> Model: ...

    def to_bytes(self) -> bytes: ...

    def inputs(self) -> list[Column]: ...

    def targets(self) -> list[Column]: ...

    def metadata(self) -> dict[str, str]: ...

    def info(self) -> dict: ...

    def predict(self, x: Table, options: PredictOptions, gpu: int | None, mean: Annotated[NDArray[numpy.float64], dict(order='C')] | None = None, deviation: Annotated[NDArray[numpy.float64], dict(order='C')] | None = None, lower: Annotated[NDArray[numpy.float64], dict(order='C')] | None = None, upper: Annotated[NDArray[numpy.float64], dict(order='C')] | None = None, label: Annotated[NDArray[numpy.int64], dict(order='C')] | None = None, probability: Annotated[NDArray[numpy.float64], dict(order='C')] | None = None, novel: Annotated[NDArray[numpy.uint8], dict(order='C')] | None = None, function_deviation: Annotated[NDArray[numpy.float64], dict(order='C')] | None = None, covariance: Annotated[NDArray[numpy.float64], dict(order='C')] | None = None, gradient: Annotated[NDArray[numpy.float64], dict(order='C')] | None = None, deviation_gradient: Annotated[NDArray[numpy.float64], dict(order='C')] | None = None, draws: Annotated[NDArray[numpy.float64], dict(order='C')] | None = None, quantiles: Annotated[NDArray[numpy.float64], dict(order='C')] | None = None) -> list[str]: ...

    def contributions(self, x: Table, out: Annotated[NDArray[numpy.float64], dict(order='C')], options: PredictOptions) -> list[str]: ...

    def hidden_layer(self, x: Table, out: Annotated[NDArray[numpy.float64], dict(order='C')], gpu: int | None, compute: Compute) -> list[str]: ...

    def kernel_matrix(self, x: Table, y: Table, out: Annotated[NDArray[numpy.float64], dict(order='C')], gpu: int | None, compute: Compute) -> list[str]: ...

def fit(x: Table, y: Table, weights: Table | None, groups: Table | None, times: Table | None, inputs: Sequence[Column], targets: Sequence[Column], metadata: Mapping[str, str], layer_weights: Table | None, options: FitOptions) -> Model: ...

def update(model: Model, x: Table, y: Table, weights: Table | None, groups: Table | None, times: Table | None, options: UpdateOptions) -> Model: ...

def fit_like(model: Model, x: Table, y: Table, weights: Table | None, groups: Table | None, times: Table | None, options: UpdateOptions) -> Model: ...

def merge(arg0: Sequence[Model], arg1: UpdateOptions, /) -> Model: ...

class Kind(enum.Enum):
    unknown = 0

    number = 1

    category = 2

    date = 3

most_unasked_categories: int = 1000

def canonical(text: str) -> str: ...

def group_code(text: str) -> float: ...

def kind_of_texts(texts: Sequence[str]) -> Kind: ...

def read_texts(texts: Sequence[str], kind: Kind, metadata: Mapping[str, str]) -> tuple[list[float | None], dict[str, str]]: ...

def order_categories(name: str, categories: Sequence[str]) -> tuple[list[str], list[str]]: ...

def doubt_categories(texts: Sequence[str], rows: int) -> tuple[Kind, str] | None: ...

def doubt_classes(labels: Sequence[str]) -> str | None: ...

def missing_marks(metadata: Mapping[str, str]) -> tuple[list[str], list[float]]: ...
