"""Builds an ONNX graph from arithmetic that is written as in NumPy."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import onnx
from numpy.typing import DTypeLike, NDArray
from onnx import helper, numpy_helper

from .._core import version

ML_DOMAIN = "ai.onnx.ml"
# The oldest that have bitwise operators, and trees with double thresholds.
_OPSETS = {"": 18, ML_DOMAIN: 3}
_IR_VERSION = 8
# Protocol Buffers cannot write a larger message.
_MOST_BYTES = 2**31 - 1

Array: TypeAlias = NDArray[Any]
Operand: TypeAlias = "Value | Array | float"


class Graph:
    def __init__(self) -> None:
        self._graph = onnx.GraphProto(name="gprelm")
        self._scalars: dict[tuple[str, bytes], Value] = {}
        self._constant_bytes = 0

    def input(self, name: str, columns: int) -> "Value":
        declared = helper.make_tensor_value_info(name, onnx.TensorProto.DOUBLE, ["N", columns])
        self._graph.input.append(declared)
        return Value(self, name, np.float64)

    def output(self, name: str, value: "Value", *columns: int) -> None:
        """Without `columns`, it has one value for each row."""
        self._graph.node.append(helper.make_node("Identity", [value.name], [name]))
        element = helper.np_dtype_to_tensor_dtype(value.dtype)
        self._graph.output.append(helper.make_tensor_value_info(name, element, ["N", *columns]))

    def constant(self, values: Array | float, dtype: DTypeLike = np.float64) -> "Value":
        array = np.asarray(values, dtype)
        if array.ndim > 0:
            return self._store(array)
        key = (array.dtype.name, array.tobytes())
        if key not in self._scalars:
            self._scalars[key] = self._store(array)
        return self._scalars[key]

    def node(
        self, operator: str, inputs: Sequence["Value"], dtype: DTypeLike, **attributes: Any
    ) -> "Value":
        """Adds an operator with one output, of type `dtype`."""
        name = f"{operator}_{len(self._graph.node)}"
        names = [value.name for value in inputs]
        self._graph.node.append(helper.make_node(operator, names, [name], name, **attributes))
        return Value(self, name, dtype)

    def model(self, metadata: dict[str, str]) -> onnx.ModelProto:
        domains = sorted({node.domain for node in self._graph.node})
        model = helper.make_model(
            self._graph,
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid(domain, _OPSETS[domain]) for domain in domains],
            producer_name="gprelm",
            producer_version=version,
        )
        helper.set_model_props(model, metadata)
        return model

    def _store(self, array: Array) -> "Value":
        self._constant_bytes += array.nbytes
        if self._constant_bytes > _MOST_BYTES:
            raise ValueError("the model exceeds the 2 GB of an ONNX file; fit fewer nodes")
        name = f"constant_{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return Value(self, name, array.dtype)


class Value:
    """A tensor in a graph. A number or array that meets it becomes a constant of its type."""

    # Makes `array * value` call `__rmul__`, where NumPy would loop over the array.
    __array_ufunc__ = None

    def __init__(self, graph: Graph, name: str, dtype: DTypeLike) -> None:
        self.graph = graph
        self.name = name
        self.dtype = np.dtype(dtype)

    def like(self, operand: Operand) -> "Value":
        return operand if isinstance(operand, Value) else self.graph.constant(operand, self.dtype)

    def apply(self, operator: str, *others: Operand, **attributes: Any) -> "Value":
        """An operator whose result has this value's type."""
        return self.graph.node(operator, [self, *map(self.like, others)], self.dtype, **attributes)

    def test(self, operator: str, *others: Operand) -> "Value":
        """An operator whose result is true or false."""
        return self.graph.node(operator, [self, *map(self.like, others)], np.bool_)

    def __add__(self, other: Operand) -> "Value":
        return self.apply("Add", other)

    def __sub__(self, other: Operand) -> "Value":
        return self.apply("Sub", other)

    def __mul__(self, other: Operand) -> "Value":
        return self.apply("Mul", other)

    def __rmul__(self, other: Operand) -> "Value":
        return self.apply("Mul", other)

    def __truediv__(self, other: Operand) -> "Value":
        return self.apply("Div", other)

    def __rtruediv__(self, other: Operand) -> "Value":
        return self.like(other).apply("Div", self)

    def __matmul__(self, other: Operand) -> "Value":
        return self.apply("MatMul", other)

    def __neg__(self) -> "Value":
        return self.apply("Neg")

    def __and__(self, other: Operand) -> "Value":
        return self.apply("And" if self.dtype == np.bool_ else "BitwiseAnd", other)

    def __xor__(self, other: Operand) -> "Value":
        return self.apply("BitwiseXor", other)

    def __gt__(self, other: Operand) -> "Value":
        return self.test("Greater", other)

    def __le__(self, other: Operand) -> "Value":
        return self.test("LessOrEqual", other)

    def equals(self, other: Operand) -> "Value":
        return self.test("Equal", other)

    def is_nan(self) -> "Value":
        return self.test("IsNaN")

    def exp(self) -> "Value":
        return self.apply("Exp")

    def sqrt(self) -> "Value":
        return self.apply("Sqrt")

    def at_least(self, low: Operand) -> "Value":
        return self.apply("Max", low)

    def at_most(self, high: Operand) -> "Value":
        return self.apply("Min", high)

    def clip(self, low: Operand, high: Operand) -> "Value":
        return self.at_least(low).at_most(high)

    def astype(self, dtype: DTypeLike) -> "Value":
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return self.graph.node("Cast", [self], dtype, to=element)

    def take(self, places: "Value") -> "Value":
        """The entries of a list. The result has the shape of `places`."""
        return self.apply("Gather", places)

    def columns(self, places: Array) -> "Value":
        return self.apply("Gather", self._whole(places), axis=1)

    def column_range(self, start: int, stop: int) -> "Value":
        return self.apply("Slice", self._whole([start]), self._whole([stop]), self._whole([1]))

    def row_sums(self) -> "Value":
        """As one column."""
        return self.apply("ReduceSum", self._whole([1]))

    def row_squares(self) -> "Value":
        """Each row's squared norm, as one column."""
        return (self * self).row_sums()

    def _whole(self, numbers: Array | list[int]) -> "Value":
        return self.graph.constant(np.asarray(numbers), np.int64)


def where(condition: Value, if_true: Operand, if_false: Operand) -> Value:
    """If neither choice is a `Value`, they are doubles."""
    graph = condition.graph
    choices = (if_true, if_false)
    dtype = next((each.dtype for each in choices if isinstance(each, Value)), np.dtype(np.float64))
    values = [each if isinstance(each, Value) else graph.constant(each, dtype) for each in choices]
    return graph.node("Where", [condition, *values], dtype)


def side_by_side(parts: Sequence[Value]) -> Value:
    return parts[0] if len(parts) == 1 else parts[0].apply("Concat", *parts[1:], axis=1)
