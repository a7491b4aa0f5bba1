"""What takes a posterior's factor's place under a sketched variance. See posterior/sketch.cpp."""

import numpy as np

from .._arrays import Floats

WIDEST_UNSKETCHED = 256
_RANK = 96


def sketch_of(factor: Floats) -> Floats:
    """Of a lower triangular factor. The result has a row for each feature."""
    width = len(factor)
    bits = np.arange(1, _RANK * width + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    signs = np.where(bits >> np.uint64(63), -1.0, 1.0).reshape(width, _RANK)
    directions = np.linalg.qr(signs)[0] * np.sqrt(width / _RANK)
    return np.asarray(np.linalg.solve(factor.T, directions), np.float64)
