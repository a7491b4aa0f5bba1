"""What goes with each row besides its inputs and targets: a weight, a group and a time."""

from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import table_beside
from ._categories import spell, trimmed
from ._gpu import to_host
from ._values import distinct_values, missing, numbers_of


class RowExtras(NamedTuple):
    """As the caller gave them. Each may be None."""

    sample_weight: Any = None
    groups: Any = None
    times: Any = None

    def tables(self, X: Any) -> tuple[_core.Table | None, _core.Table | None, _core.Table | None]:
        """As numbers, on the device of `X`."""
        weights, groups, times = self
        return (
            None if weights is None else table_beside(X, weights, "sample_weight"),
            None if groups is None else table_beside(X, _group_codes(groups), "groups"),
            None if times is None else table_beside(X, seconds_of(times), "times"),
        )


def _column(values: Any, what: str) -> Any:
    column = np.asarray(to_host(values))
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.ndim != 1:
        raise ValueError(f"{what} has shape {column.shape}; it needs one value for each row")
    if column.dtype.kind not in "SU" and (gaps := missing(column)).any():
        raise ValueError(f"row {gaps.argmax() + 1} of {what} is missing; every row needs one")
    return column


def _group_codes(groups: Any) -> Any:
    """The codes that the command line gives the same groups."""
    column = _column(groups, "groups")
    if column.dtype.kind == "f":
        return column
    distinct, places = np.unique(
        column.astype(str) if column.dtype == object else column, return_inverse=True
    )
    return np.array([_core.group_code(text) for text in trimmed(spell(distinct))])[places]


def seconds_of(times: Any) -> Any:
    """Numbers as they are, and dates as the seconds since 1970."""
    column = _column(times, "times")
    if column.dtype.kind in "fiumM":
        return numbers_of(column)
    distinct = distinct_values(column, "times")
    if distinct.are_numbers():
        return distinct.spread(distinct.values)
    seconds, _ = _core.read_texts(distinct.texts, _core.Kind.date, {})
    if None in seconds:
        raise ValueError(
            "times must be numbers, or dates such as 2024-03-09, but one is "
            f"{distinct.texts[seconds.index(None)]!r}"
        )
    return distinct.spread(seconds)
