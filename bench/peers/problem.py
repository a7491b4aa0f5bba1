"""The rows and the layer that every contestant gets."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Predictor = Callable[[Array], Array]

INPUTS = 16
LAMBDA2 = 1 / 16  # Of the rbf kernel.


def uniform(count: int, seed: int) -> Array:
    """The values of `uniform` in problem.cpp: SplitMix64."""
    bits = np.uint64(seed) + np.arange(1, count + 1, dtype=np.uint64) * 0x9E3779B97F4A7C15
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB
    return ((bits ^ (bits >> 31)) >> 11).astype(np.float64) * 2.0**-53


def friedman(rows: int, seed: int) -> tuple[Array, Array]:
    """The rows of `Table` in problem.cpp, with the targets brought to about [0, 1]."""
    x = uniform(rows * INPUTS, seed).reshape(rows, INPUTS)
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2
    y += 10 * x[:, 3] + 5 * x[:, 4] + np.sqrt(12) * (uniform(rows, seed + 100) - 0.5)
    return x, y / 30


@dataclass(frozen=True)
class Problem:
    x: Array
    y: Array
    layer: Array  # (D + 1) x L, biases last.
    sigma: float

    @staticmethod
    def make(rows: int, hidden: int, sigma: float) -> "Problem":
        """With the papers' layer, divided as in Eq. 44."""
        layer = uniform((INPUTS + 1) * hidden, 8).reshape(INPUTS + 1, hidden) / (INPUTS + 1)
        return Problem(*friedman(rows, 1), layer, sigma)

    @property
    def weights(self) -> Array:
        return self.layer[:-1]

    @property
    def biases(self) -> Array:
        last: Array = self.layer[-1]
        return last

    @property
    def hidden(self) -> int:
        return len(self.biases)


TEST_X, _ = friedman(1000, 2)


class DisagreementError(Exception):
    """A peer does not compute what it is timed for."""


def require_agreement(what: str, theirs: Array, ours: Array) -> float:
    """Returns the largest difference over the largest value."""
    difference = float(np.abs(theirs - ours).max() / np.abs(ours).max())
    if not difference <= 1e-6:
        raise DisagreementError(f"{what} differs from gprelm's by {difference:.1e}")
    return difference
