"""Data frames of pandas, polars, pyarrow and whatever else narwhals knows, and their names.

It imports none of those libraries, and narwhals only once it meets a frame.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ._categories import spell, trimmed


class Frame:
    """A frame's columns, by their places from 0. Labels may be of any type, and may repeat."""

    def __init__(self, table: Any) -> None:
        """`table` is pandas's own frame, since narwhals refuses repeated labels, or narwhals's."""
        self._table = table
        self.is_pandas = hasattr(table, "iloc")
        self.labels: list[object] = list(table.columns)
        if not self.is_pandas:  # Arrow keeps a pandas index as such a column.
            self.labels = [
                each for each in self.labels if not str(each).startswith("__index_level_")
            ]
        self.names = trimmed(spell(self.labels))
        self.rows = len(table)

    def column(self, place: int) -> Any:
        """A NumPy array if the frame holds it as one of numbers, or else a narwhals Series."""
        import narwhals

        if not self.is_pandas:
            return self._table.get_column(self.labels[place])
        values = self._table.iloc[:, place]
        if isinstance(values.dtype, np.dtype) and values.dtype.kind in "fiuc":
            return values.to_numpy()
        return narwhals.from_native(values, series_only=True)

    def plain_numbers(self, places: Sequence[int]) -> Any:
        """Those columns as a pandas frame, which may need no copy, if all are NumPy's numbers."""
        if not self.is_pandas:
            return None
        whole = list(places) == list(range(len(self.labels)))
        part = self._table if whole else self._table.iloc[:, list(places)]
        plain = all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in part.dtypes)
        return part if plain else None

    def find(self, wanted: Sequence[str], what: str, *, required: bool) -> list[int] | None:
        """The places of the columns of these names. None if the frame is to go by position.

        That is so if its labels only count its columns. Names that are not `required` were not
        text, or were made up, so it is also so if the frame has none of them.
        """
        wanted = trimmed(wanted)
        if self.names == wanted:
            return list(range(len(wanted)))
        exact, claimed = _places(self.names), set(wanted)
        spare = (name.lower() if required and name not in claimed else "" for name in self.names)
        folded = _places(spare)
        found = [exact.get(name) or folded.get(name.lower(), []) for name in wanted]
        counting = self.labels == list(range(len(self.labels)))
        if (counting and not all(found)) or not (required or any(found)):
            return None
        for name, places in zip(wanted, found, strict=True):
            if len(places) != 1:
                raise ValueError(f"{what} has {len(places) or 'no'} columns named {name!r}")
        return [places[0] for places in found]

    def own_names(self, what: str) -> list[str]:
        """For a model's columns. They are empty if labels that are not text repeat."""
        name, count = Counter(self.names).most_common(1)[0] if self.names else ("", 1)
        if count == 1:
            return self.names
        if text_names(self):
            raise ValueError(f"{what} has {count} columns named {name!r}")
        return [""] * len(self.names)


def _places(names: Iterable[str]) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        places.setdefault(name, []).append(place)
    return places


def as_frame(data: Any) -> Frame | None:
    """None for an array, a list or a single column."""
    if isinstance(data, Frame):
        return data
    if not hasattr(type(data), "columns"):
        return None
    if hasattr(data, "iloc"):
        return Frame(data)
    import narwhals

    if type(data).__name__ == "RecordBatch":
        return Frame(narwhals.from_arrow(data, backend="pyarrow"))
    table = narwhals.from_native(data, pass_through=True)
    if isinstance(table, narwhals.LazyFrame):
        table = table.collect()
    return Frame(table) if isinstance(table, narwhals.DataFrame) else None


def text_names(data: Any) -> list[str]:
    """The names of a frame's columns or of one column, if any is text, as scikit-learn asks."""
    frame = as_frame(data)
    labels = [getattr(data, "name", None)] if frame is None else frame.labels
    return spell(labels) if any(isinstance(label, str) for label in labels) else []


def made_up(names: Sequence[str]) -> bool:
    """Whether these are what the library, the command line or pandas calls unnamed columns."""
    return all(
        name in (f"x{place + 1}", f"y{place + 1}", str(place)) or re.fullmatch(r"column\d+", name)
        for place, name in enumerate(names)
    )
