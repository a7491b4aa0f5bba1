from collections.abc import Sequence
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
    def __init__(self, arg0: str, arg1: Sequence[str], /) -> None: ...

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

    def info(self) -> dict: ...

    def predict(self, x: Table, options: PredictOptions, gpu: int | None, mean: Annotated[NDArray[numpy.float64], dict(order='C')] | None = None, deviation: Annotated[NDArray[numpy.float64], dict(order='C')] | None = None, lower: Annotated[NDArray[numpy.float64], dict(order='C')] | None = None, upper: Annotated[NDArray[numpy.float64], dict(order='C')] | None = None, label: Annotated[NDArray[numpy.int64], dict(order='C')] | None = None, probability: Annotated[NDArray[numpy.float64], dict(order='C')] | None = None, novel: Annotated[NDArray[numpy.uint8], dict(order='C')] | None = None, function_deviation: Annotated[NDArray[numpy.float64], dict(order='C')] | None = None, covariance: Annotated[NDArray[numpy.float64], dict(order='C')] | None = None, gradient: Annotated[NDArray[numpy.float64], dict(order='C')] | None = None, deviation_gradient: Annotated[NDArray[numpy.float64], dict(order='C')] | None = None, draws: Annotated[NDArray[numpy.float64], dict(order='C')] | None = None, quantiles: Annotated[NDArray[numpy.float64], dict(order='C')] | None = None) -> list[str]: ...

    def contributions(self, x: Table, out: Annotated[NDArray[numpy.float64], dict(order='C')], options: PredictOptions) -> list[str]: ...

    def hidden_layer(self, x: Table, out: Annotated[NDArray[numpy.float64], dict(order='C')], gpu: int | None, compute: Compute) -> list[str]: ...

    def kernel_matrix(self, x: Table, y: Table, out: Annotated[NDArray[numpy.float64], dict(order='C')], gpu: int | None, compute: Compute) -> list[str]: ...

def fit(x: Table, y: Table, weights: Table | None, groups: Table | None, times: Table | None, inputs: Sequence[Column], targets: Sequence[Column], layer_weights: Table | None, options: FitOptions) -> Model: ...

def update(model: Model, x: Table, y: Table, weights: Table | None, groups: Table | None, times: Table | None, options: UpdateOptions) -> Model: ...

def fit_like(model: Model, x: Table, y: Table, weights: Table | None, groups: Table | None, times: Table | None, options: UpdateOptions) -> Model: ...

def merge(arg0: Sequence[Model], arg1: UpdateOptions, /) -> Model: ...

class Task(enum.Enum):
    regression = 0

    classification = 1

class Use(enum.Enum):
    predict = 0

    score = 1

    update = 2

class Dialect:
    @property
    def delimiter(self) -> str | None: ...

    @delimiter.setter
    def delimiter(self, arg: str | None, /) -> None: ...

    @property
    def decimal(self) -> str | None: ...

    @decimal.setter
    def decimal(self, arg: str | None, /) -> None: ...

    @property
    def header_line(self) -> int | None: ...

    @header_line.setter
    def header_line(self, arg: int | None, /) -> None: ...

    @property
    def encoding(self) -> str: ...

    @encoding.setter
    def encoding(self, arg: str, /) -> None: ...

class ColumnOptions:
    @property
    def targets(self) -> list[str]: ...

    @targets.setter
    def targets(self, arg: Sequence[str], /) -> None: ...

    @property
    def ignored(self) -> list[str]: ...

    @ignored.setter
    def ignored(self, arg: Sequence[str], /) -> None: ...

    @property
    def categorical(self) -> list[str]: ...

    @categorical.setter
    def categorical(self, arg: Sequence[str], /) -> None: ...

    @property
    def weight(self) -> str | None: ...

    @weight.setter
    def weight(self, arg: str | None, /) -> None: ...

class DataOptions:
    def __init__(self) -> None: ...

    @property
    def dialect(self) -> Dialect: ...

    @dialect.setter
    def dialect(self, arg: Dialect, /) -> None: ...

    @property
    def columns(self) -> ColumnOptions: ...

    @columns.setter
    def columns(self, arg: ColumnOptions, /) -> None: ...

    @property
    def task(self) -> Task | None: ...

    @task.setter
    def task(self, arg: Task | None, /) -> None: ...

class Note:
    @property
    def text(self) -> str: ...

    @property
    def warning(self) -> bool: ...

class ReadTable:
    @property
    def inputs(self) -> list[Column]: ...

    @property
    def targets(self) -> list[Column]: ...

    @property
    def notes(self) -> list[Note]: ...

    @property
    def x(self) -> Annotated[NDArray[numpy.float64], dict(shape=(None, None), writable=False)] | None: ...

    @property
    def y(self) -> Annotated[NDArray[numpy.float64], dict(shape=(None, None), writable=False)] | None: ...

    @property
    def weights(self) -> Annotated[NDArray[numpy.float64], dict(shape=(None, None), writable=False)] | None: ...

def group_code(text: str) -> float: ...

def read_for_fit(path: str | os.PathLike, options: DataOptions) -> ReadTable: ...

def read_for_model(path: str | os.PathLike, options: DataOptions, model: Model, use: Use) -> ReadTable: ...
