"""Two routines for which ONNX has no operator."""

import numpy as np

from .graph import Array, Value, side_by_side, where

_BLOCK = 256


def last_up_to(rising: Value, first: Value, count: int, wanted: Value) -> Value:
    """The place of the last entry that is at most `wanted`, or `first` if there is none.

    It searches `count` entries of the list `rising`, from `first` on. This binary search takes the
    same steps for every row, and so needs no loop in the graph.
    """
    place = first
    while count > 1:
        half = count // 2
        middle = place + half
        place = where(rising.take(middle) <= wanted, middle, place)
        count -= half
    return place


def solve_lower(lower: Array, rows: Value) -> Value:
    """The solution z of lower @ z = row, for each row.

    It substitutes forward, a block at a time. A product with the whole inverse would take twice the
    time and space, because it would include the zeros above the diagonal.
    """
    solved: list[Value] = []
    for start in range(0, len(lower), _BLOCK):
        stop = min(start + _BLOCK, len(lower))
        rest = rows.column_range(start, stop)
        if solved:
            rest = rest - side_by_side(solved) @ lower[start:stop, :start].T
        # Reversed, the block is upper triangular, so NumPy inverts it by plain substitution.
        inverse = np.flip(np.linalg.inv(np.flip(lower[start:stop, start:stop])))
        solved.append(rest @ inverse.T)
    return side_by_side(solved)
