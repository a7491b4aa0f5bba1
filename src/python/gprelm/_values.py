"""One column of a frame or an array, whatever its library, as numbers or as texts."""

import decimal
import numbers
import sys
from typing import Any, Literal, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from ._arrays import Floats
from ._categories import spell

# The last is for Python's own objects, which `distinct_values` tells apart.
Storage = Literal["number", "date", "boolean", "category", "object"]


class Distinct(NamedTuple):
    """A column's distinct values, and each row's place among them, or -1 if it has none."""

    values: list[Any]
    places: NDArray[np.intp]

    @property
    def texts(self) -> list[str]:
        return spell(self.values)

    def spread(self, numbers: Any) -> Floats:
        """For each row, the number that stands for its value, or NaN."""
        spread: Floats = np.append(np.asarray(numbers, float), np.nan)[self.places]
        return spread

    def are_booleans(self) -> bool:
        return bool(self.values) and all(isinstance(v, bool | np.bool_) for v in self.values)

    def are_numbers(self) -> bool:
        return all(isinstance(v, numbers.Real | decimal.Decimal | np.bool_) for v in self.values)


def missing(values: Any) -> Any:
    if pandas := sys.modules.get("pandas"):
        return pandas.isna(values)
    return np.not_equal(values, values) | np.equal(values, np.array(None))


def storage_of(column: Any, where: str) -> Storage:
    """`column` is a NumPy array or a narwhals Series, here and below."""
    if isinstance(column, np.ndarray):
        if column.dtype.kind == "c":
            raise ValueError(f"{where} holds {column.dtype} values, but a model takes real numbers")
        by_kind: dict[str, Storage] = {"M": "date", "b": "boolean"}
        return "number" if column.dtype.kind in "fium" else by_kind.get(column.dtype.kind, "object")
    import narwhals as nw

    dtype = column.dtype
    if dtype.is_nested():
        raise ValueError(f"{where} holds {dtype} values; turn them into numbers, or drop it")
    if (dtype.is_numeric() and not dtype.is_decimal()) or dtype == nw.Duration:
        return "number"
    if dtype in (nw.Datetime, nw.Date):
        return "date"
    if dtype in (nw.Categorical, nw.Enum):
        return "category"
    return "boolean" if dtype == nw.Boolean else "object"


def numbers_of(column: Any) -> Floats:
    """Of numbers, booleans or dates. Dates and durations are in seconds."""
    if isinstance(column, np.ndarray):
        if column.dtype.kind == "M":
            column = column.astype("datetime64[us]") - np.datetime64(0, "us")
        return cast(Floats, column / np.timedelta64(1, "s") if column.dtype.kind == "m" else column)
    import narwhals as nw

    if column.dtype == nw.Date:
        column = column.cast(nw.Datetime("us"))
    if column.dtype == nw.Datetime:
        return numbers_of(column.dt.timestamp("us")) / 1e6
    if column.dtype == nw.Duration:
        return numbers_of(column.dt.total_microseconds()) / 1e6
    present = ~column.is_null()
    values = np.full(len(column), np.nan)
    values[present.to_numpy()] = column.filter(present).to_numpy()
    return values


def distinct_values(column: Any, where: str) -> Distinct:
    """Whole numbers stay exact, however large."""
    native = column if isinstance(column, np.ndarray) else column.to_native()
    try:
        if hasattr(native, "factorize"):  # pandas does the same sooner.
            places, values = native.factorize()
            return Distinct(list(values), places)
        seen: dict[Any, int] = {}
        rows = column if isinstance(column, np.ndarray) else column.to_list()
        places = np.fromiter((seen.setdefault(row, len(seen)) for row in rows), np.intp, len(rows))
    except TypeError as error:
        raise ValueError(f"{where} holds neither numbers nor text: {error}") from None
    distinct = np.fromiter(seen, object, len(seen))
    present = ~missing(distinct)
    return Distinct(list(distinct[present]), np.where(present, present.cumsum() - 1, -1)[places])


def declared_categories(column: Any) -> list[str]:
    """Those of a categorical column that no row need have. polars shares others between columns."""
    import narwhals as nw

    native = column.to_native()
    if hasattr(native, "iloc") and native.dtype.name == "category":
        return spell(native.cat.categories)
    return spell(column.dtype.categories) if column.dtype == nw.Enum else []
