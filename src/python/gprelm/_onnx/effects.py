"""Looks up the effects of categories, as backend/steps/effects.hpp does for a new row.

The hashes are unsigned there. Here they are int64, which more runtimes can multiply, and whose
products wrap to the same bits.
"""

import numpy as np

from .algorithms import last_up_to
from .graph import Array, Value, where
from .model_file import ModelFile

_MULTIPLIER = 0x9E3779B97F4A7C15 - 2**64


def look_up_effects(file: ModelFile, x: Value, tables: Array, places: Array) -> Value:
    """A column for each term, which takes the value at its place in an entry of its table."""
    graph = x.graph
    table_columns = file.integers("effects.columns")
    count = len(table_columns)
    of_tables = _combine(
        graph.constant(1, np.int64), graph.constant(_bits(np.arange(count)[None]), np.int64)
    )
    of_levels = _hash_levels(file, x, table_columns, of_tables)

    keys = file.integers("effects.keys")[0]
    listed = graph.constant(keys, np.int64)

    def entry_of(hashes: Value, otherwise: Value | int) -> Value:
        key = _shift_right(_combine(hashes), 11)
        first = graph.constant(np.zeros((1, count)), np.int64)
        entry = last_up_to(listed, first, len(keys), key)
        return where(listed.take(entry).equals(key), entry, otherwise)

    # A level that the fit never saw takes its table's own entry, or else a last one of zeros.
    entries = entry_of(of_levels, entry_of(of_tables, len(keys)))
    values = np.pad(file.doubles("effects.values"), [(0, 1), (0, 0)])
    return graph.constant(values.ravel()).take(entries.columns(tables) * values.shape[1] + places)


def _hash_levels(file: ModelFile, x: Value, table_columns: Array, of_tables: Value) -> Value:
    """For each row and table, the hash of the row's categories in the table's columns."""
    # ONNX cannot read a double's bits, so they are listed: NaN's, then each code's from -1 on. The
    # last code is one that no column has, and stands for all that are too large.
    most = max(len(column["categories"]) for column in file.inputs)
    bits = x.graph.constant(_bits(np.r_[np.nan, -1 : most + 1]), np.int64)
    hashes = of_tables
    for columns in table_columns.T:
        codes = x.columns(np.maximum(columns, 0))
        places = where(codes.is_nan(), 0, codes.clip(-1, most) + 2).astype(np.int64)
        longer = _combine(_combine(hashes, bits.take(places)))
        hashes = where(x.graph.constant(columns >= 0, np.bool_), longer, hashes)
    return hashes


def _bits(numbers: Array) -> Array:
    """What `hash_combine` in backend/elements.hpp mixes into a hash for each of these."""
    doubles = numbers.astype(np.float64)
    bits = np.where(np.isnan(doubles), np.uint64(1), doubles.view(np.uint64))
    mixed: Array = bits ^ (bits >> np.uint64(32))
    return mixed.view(np.int64)


def _combine(hashes: Value, bits: Value | None = None) -> Value:
    """The rest of `hash_combine`. Without `bits`, it folds in the number 0."""
    mixed = (hashes if bits is None else hashes ^ bits) * _MULTIPLIER + 1
    return mixed ^ _shift_right(mixed, 29)


def _shift_right(value: Value, count: int) -> Value:
    """As if unsigned. The first mask makes the division exact, and the second drops the sign."""
    return ((value & -(1 << count)) / (1 << count)) & ((1 << (64 - count)) - 1)
