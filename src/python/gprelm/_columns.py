"""Tables whose columns have names, text or categories. It never imports pandas."""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._categories import codes_of, in_order, number_in, spell, trimmed
from ._core import Column
from ._gpu import on_gpu
from ._warnings import warn

# More than this in a column of text are likelier to be names or remarks.
_MOST_CATEGORIES = 1000
_NUMERIC = ("integer", "floating", "mixed-integer-float", "decimal", "empty")
_LABELLING = ("string", "boolean", "mixed", "mixed-integer")


def _is_frame(data: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, pandas.DataFrame)


def names_of(data: Any) -> list[str]:
    """The names of a DataFrame's columns or of a Series, unless they are mere positions."""
    names = list(data.columns) if _is_frame(data) else [getattr(data, "name", None)]
    return spell(names) if any(isinstance(name, str) for name in names) else []


def made_up(names: Sequence[str]) -> bool:
    """Whether these are what the library or the command line calls columns that had no names."""
    return all(
        name in (f"x{number}", f"y{number}") or re.fullmatch(r"column\d+", name)
        for number, name in enumerate(names, 1)
    )


def select(data: Any, wanted: Sequence[str], what: str, *, required: bool) -> Any:
    """The wanted columns of a DataFrame that has names. Other data is taken by position."""
    names = trimmed(names_of(data) if _is_frame(data) else [])
    wanted = trimmed(wanted)
    if not names or names == wanted or not (required or set(names) & set(wanted)):
        return data
    _require_once(names, wanted, what)
    places = {name: place for place, name in enumerate(names)}
    return data.iloc[:, [places[name] for name in wanted]]


def _require_once(names: Sequence[str], wanted: Sequence[str], what: str) -> None:
    counts = Counter(names)
    for name in wanted:
        if counts[name] != 1:
            raise ValueError(f"{what} has {counts[name] or 'no'} columns named {name!r}")


def learn_columns(data: Any, what: str, *, effects: bool) -> list[Column]:
    """A DataFrame's columns, with their categories. Empty for other data, which is all numbers.

    `effects` says that the fit encodes categories by their effects, and so takes any number.
    """
    if not _is_frame(data):
        return []
    names = trimmed(names_of(data))
    _require_once(names, names, what)
    return [
        Column(name, _learn_categories(values, f"column {label!r} of {what}", effects))
        for name, (label, values) in zip(names or [""] * data.shape[1], data.items(), strict=True)
    ]


def _learn_categories(values: Any, where: str, effects: bool) -> list[str]:
    if values.dtype.name == "category":
        return in_order(spell(values.cat.categories))
    kind = sys.modules["pandas"].api.types.infer_dtype(values)
    if kind in _NUMERIC:
        return []
    if kind == "boolean":
        return ["False", "True"]
    if kind not in _LABELLING:
        raise ValueError(f"{where} holds {kind} values; turn them into numbers, or drop it")
    categories = in_order(spell(values.dropna().unique()))
    numbers = [text for text in categories if number_in(text) is not None]
    if 2 * len(numbers) > len(categories):
        raise ValueError(
            f"{where} holds numbers as text, such as {numbers[0]!r}; convert it with "
            "pandas.to_numeric, or with astype('category') if they are labels"
        )
    if len(categories) > _MOST_CATEGORIES and not effects:
        raise ValueError(
            f"{where} has {len(categories)} different texts, and each would become an input; "
            "drop it, or convert it with astype('category') if that is meant"
        )
    return categories


def encode(data: Any, columns: Sequence[Column], what: str) -> Any:
    """`data` with codes in place of categories. Plain numbers are returned as they are."""
    # Each reading of `categories` copies them all.
    known = [column.categories for column in columns]
    categorical = [column.name for column, texts in zip(columns, known, strict=True) if texts]
    if _is_frame(data) and (categorical or any(dtype.kind not in "fiub" for dtype in data.dtypes)):
        parts = [values for _, values in data.items()]
    elif not categorical:
        return data
    elif on_gpu(data):
        raise ValueError(f"column {categorical[0]!r} has categories, so {what} cannot be on a GPU")
    else:
        data = np.asarray(data, dtype=None if isinstance(data, np.ndarray) else object)
        parts = list(data.T) if data.ndim == 2 else []
    if len(parts) != len(columns):
        raise ValueError(f"{what} has shape {data.shape}; it needs {len(columns)} columns")

    encoded = np.empty(data.shape, order="F")
    for place, (values, column) in enumerate(zip(parts, columns, strict=True)):
        where = f"column {column.name or place!r} of {what}"
        categories = known[place]
        encoded[:, place] = (
            _codes(values, categories, where) if categories else _numbers(values, where)
        )
    return encoded


def missing(values: Any) -> Any:
    if pandas := sys.modules.get("pandas"):
        return pandas.isna(values)
    return np.not_equal(values, values) | np.equal(values, np.array(None))


def _numbers(values: Any, where: str) -> NDArray[np.float64]:
    if values.dtype.kind in "cmM":
        raise ValueError(f"{where} holds {values.dtype} values, but the model takes real numbers")
    numbers = np.full(len(values), np.nan)
    present = ~np.asarray(missing(values))
    try:
        numbers[present] = np.asarray(values[present])
    except (TypeError, ValueError) as error:
        raise ValueError(f"{where} must hold numbers: {error}") from None
    return numbers


def _codes(values: Any, categories: Sequence[str], where: str) -> NDArray[np.float64]:
    if hasattr(values, "factorize"):
        places, distinct = values.factorize()
    else:
        present = ~missing(values)
        places = np.full(len(values), -1)
        distinct, places[present] = np.unique(values[present].astype(str), return_inverse=True)
    spellings = spell(distinct)
    known = codes_of(spellings, categories)
    if (known < 0).any():
        warn(f"{where} has a value that the fit never saw, such as {spellings[known.argmin()]!r}")
    # A missing value has place -1.
    codes: NDArray[np.float64] = np.append(known, np.nan)[places]
    return codes
