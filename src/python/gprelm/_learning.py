"""What a fit makes of a frame's columns. The rules are the table reader's, in tables/read/."""

from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import Floats
from ._categories import Codes, trimmed
from ._core import Column
from ._values import Distinct, declared_categories, distinct_values, numbers_of, storage_of
from ._warnings import warn


class Learnt(NamedTuple):
    column: Column
    values: Floats
    # Why nothing can be learnt from the column, if so.
    flaw: str | None = None


class Learner:
    def __init__(self, *, effects: bool) -> None:
        """`effects` says that the fit encodes categories by their effects, and takes any number."""
        self._effects = effects
        # How the frame's texts wrote their numbers and dates.
        self.metadata: dict[str, str] = {}

    def learn(self, column: Any, name: str, where: str) -> Learnt:
        storage = storage_of(column, where)
        if storage in ("number", "date"):
            return _numeric(Column(name, [], storage == "date"), numbers_of(column))
        distinct = distinct_values(column, where)
        if storage == "category":
            return _categorical(name, distinct, declared_categories(column) + distinct.texts)
        if distinct.are_booleans():
            return _categorical(name, distinct, ["False", "True"])
        if distinct.are_numbers():
            return _numeric(Column(name, []), distinct.spread(distinct.values))
        return self._learn_texts(distinct, name, where)

    def _learn_texts(self, distinct: Distinct, name: str, where: str) -> Learnt:
        texts = trimmed(distinct.texts)
        kind = _core.kind_of_texts(texts)
        if kind != _core.Kind.category:
            values, metadata = _core.read_texts(texts, kind, self.metadata)
            if None not in values:
                self.metadata = metadata
                if kind == _core.Kind.number:
                    warn(
                        f"{where} holds numbers as text, and was read as numbers; make it "
                        "categorical if they are labels"
                    )
                return _numeric(Column(name, [], kind == _core.Kind.date), distinct.spread(values))
            if kind == _core.Kind.number:
                raise ValueError(
                    f"{where} holds numbers as text, but {texts[values.index(None)]!r} cannot be "
                    "read as one; convert the column, or make it categorical if they are labels"
                )
        return self._learn_labels(distinct, name, where)

    def _learn_labels(self, distinct: Distinct, name: str, where: str) -> Learnt:
        learnt = _categorical(name, distinct, distinct.texts)
        categories = learnt.column.categories
        rows = int(np.count_nonzero(~np.isnan(learnt.values)))
        if doubt := _core.doubt_categories(categories, rows):
            resembled = (
                "numbers" if doubt[0] == _core.Kind.number else "dates that cannot all be read"
            )
            warn(
                f"{where} was taken for categories, but its values look like {resembled}, such as "
                f"{doubt[1]!r}; convert it, or make it categorical if that is meant"
            )
        if len(categories) == rows:
            return learnt._replace(flaw="different text in every row")
        if len(categories) > _core.most_unasked_categories and not self._effects:
            raise ValueError(
                f"{where} has {len(categories)} different texts, and each would become an input; "
                "drop it, or convert it with astype('category') if that is meant"
            )
        return learnt


def is_empty(values: Any) -> bool:
    return len(values) > 0 and bool(np.isnan(values[0]) and np.isnan(values).all())


def _numeric(column: Column, values: Floats) -> Learnt:
    return Learnt(column, values, "no values" if is_empty(values) else None)


def _categorical(name: str, distinct: Distinct, texts: list[str]) -> Learnt:
    """An empty text is a missing value, as it is in a file."""
    categories, warnings = _core.order_categories(name, list(set(trimmed(texts)) - {""}))
    for message in warnings:
        warn(message)
    codes = Codes(categories).of(distinct.texts)
    return _numeric(Column(name, categories), distinct.spread(np.where(codes < 0, np.nan, codes)))
