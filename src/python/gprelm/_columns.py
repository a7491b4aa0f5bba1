"""From the caller's table to a model's inputs."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import Floats
from ._categories import Codes
from ._core import Column
from ._frames import Frame
from ._gpu import on_gpu
from ._learning import Learner, is_empty
from ._values import distinct_values, numbers_of, storage_of
from ._warnings import warn

# In a model's metadata: the place and the name of each of a frame's columns that the fit left out.
_LEFT_OUT = "python.left_out"


class NewInputs(NamedTuple):
    columns: list[Column]
    metadata: dict[str, str]
    # Numbers, with codes for categories.
    values: Any


def learn_inputs(frame: Frame, what: str, *, effects: bool, keep_all: bool) -> NewInputs:
    """Leaves out the columns that nothing can be learnt from, unless told to `keep_all`."""
    names = frame.own_names(what)
    places = range(len(names))
    plain = frame.plain_numbers(places)
    if plain is not None and not (
        frame.rows > 0
        and any(is_empty(frame.column(int(at))) for at in np.flatnonzero(plain.iloc[0].isna()))
    ):
        return NewInputs([Column(name, []) for name in names], {}, plain)

    learner = Learner(effects=effects)
    values = np.empty((frame.rows, len(names)), order="F")
    columns, flaws = [], {}
    for place in places:
        where = f"column {frame.labels[place]!r} of {what}"
        column, values[:, place], flaw = learner.learn(frame.column(place), names[place], where)
        columns.append(column)
        if flaw is not None:
            flaws[place] = f"left out {where}, which has {flaw}"
    if keep_all or len(flaws) in (0, len(names)):
        return NewInputs(columns, learner.metadata, values)
    for message in flaws.values():
        warn(message)
    kept = [place for place in places if place not in flaws]
    metadata = learner.metadata | {_LEFT_OUT: json.dumps([(at, names[at]) for at in flaws])}
    return NewInputs([columns[place] for place in kept], metadata, values[:, kept])


class Inputs:
    """A fitted model's inputs. The caller's table may also have the columns that were left out."""

    def __init__(self, columns: Sequence[Column], metadata: dict[str, str]) -> None:
        self.names = [column.name for column in columns]
        self._dates = [column.date for column in columns]
        self._codes = [Codes(texts) if (texts := c.categories) else None for c in columns]
        self._metadata = metadata
        marked = "table.missing" in metadata
        self._missing_texts, self._missing_numbers = (
            _core.missing_marks(metadata) if marked else ([], [])
        )

        self.all_names = list(self.names)
        left_out = dict(json.loads(metadata.get(_LEFT_OUT, "[]")))
        for place, name in left_out.items():
            self.all_names.insert(place, name)
        # Of each input, among all the columns.
        self.places = [at for at in range(len(self.all_names)) if at not in left_out]
        self._all_numbers = not any(self._dates) and not any(self._codes)

    def encode(self, data: Any, what: str, *, named: bool) -> Any:
        """The inputs as numbers, in the model's order. `named` says that names must match."""
        if isinstance(data, Frame):
            return self._encode_frame(data, what, named)
        if (
            self._all_numbers
            and len(self.names) == len(self.all_names)
            and not self._missing_numbers
        ):
            return data
        if on_gpu(data):
            return self._select_on_gpu(data, what)
        data = np.asarray(data, dtype=None if isinstance(data, np.ndarray) else object)
        self._require_width(data.shape, what)
        return self.encode_columns([data[:, place] for place in self.places], what)

    def _select_on_gpu(self, data: Any, what: str) -> Any:
        for name, codes in zip(self.names, self._codes, strict=True):
            if codes is not None:
                raise ValueError(f"column {name!r} has categories, so {what} cannot be on a GPU")
        if len(self.names) == len(self.all_names):
            return data
        self._require_width(tuple(data.shape), what)
        return data[:, self.places]

    def _require_width(self, shape: tuple[int, ...], what: str) -> None:
        if len(shape) != 2 or shape[1] != len(self.all_names):
            raise ValueError(f"{what} has shape {shape}; it needs {len(self.all_names)} columns")

    def _encode_frame(self, frame: Frame, what: str, named: bool) -> Any:
        places = frame.find(self.names, what, required=named)
        if places is None:
            self._require_width((frame.rows, len(frame.names)), what)
            places = self.places
        if self._all_numbers and not self._missing_numbers:
            plain = frame.plain_numbers(places)
            if plain is not None:
                return plain
        return self.encode_columns([frame.column(place) for place in places], what)

    def encode_columns(self, columns: Sequence[Any], what: str) -> Floats:
        """One NumPy array or narwhals Series for each input."""
        values = np.empty((len(columns[0]), len(columns)), order="F")
        for place, (column, codes) in enumerate(zip(columns, self._codes, strict=True)):
            where = f"column {self.names[place] or place!r} of {what}"
            values[:, place] = (
                self._numbers(column, self._dates[place], where)
                if codes is None
                else self._categories(column, codes, where)
            )
            if codes is None and self._missing_numbers:
                values[np.isin(values[:, place], self._missing_numbers), place] = np.nan
        return values

    def _numbers(self, column: Any, date: bool, where: str) -> Floats:
        storage = storage_of(column, where)
        if storage == "date" and not date:
            raise ValueError(f"{where} holds datetimes, but the model takes real numbers")
        if storage in ("number", "date", "boolean"):
            return numbers_of(column)
        distinct = distinct_values(column, where)
        if distinct.are_numbers():
            return distinct.spread(distinct.values)
        texts = distinct.texts
        values, _ = _core.read_texts(
            texts, _core.Kind.date if date else _core.Kind.number, self._metadata
        )
        if None in values:
            wanted = "dates that can be read in only one way" if date else "numbers"
            raise ValueError(f"{where} must hold {wanted}, but has {texts[values.index(None)]!r}")
        return distinct.spread(values)

    def _categories(self, column: Any, codes: Codes, where: str) -> Floats:
        distinct = distinct_values(column, where)
        texts = distinct.texts
        found = codes.of(texts)
        for place in np.flatnonzero(found < 0):
            if texts[place].strip(" ") in ("", *self._missing_texts):
                found[place] = np.nan
        if (unseen := np.flatnonzero(found < 0)).size > 0:
            warn(f"{where} has a value that the fit never saw, such as {texts[unseen[0]]!r}")
        return distinct.spread(found)


def target_values(frame: Frame, places: Sequence[int], what: str) -> Any:
    """Those columns of a frame of numeric targets."""
    plain = frame.plain_numbers(places)
    if plain is not None:
        return plain
    numeric = Inputs([Column(frame.names[place], []) for place in places], {})
    return numeric.encode_columns([frame.column(place) for place in places], what)
