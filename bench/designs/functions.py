"""Test functions for surrogates, each on the unit cube with a row for each point.

The smooth ones are those of Surjanovic and Bingham's Virtual Library of Simulation Experiments.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Function:
    name: str
    ranges: Sequence[tuple[float, float]]
    formula: Callable[..., Floats]  # Of an array for each input.
    noise: float = 0  # The deviation, as a fraction of the function's own.

    @property
    def inputs(self) -> int:
        return len(self.ranges)

    def __call__(self, points: Floats) -> Floats:
        low, high = np.transpose(self.ranges)
        return self.formula(*(low + points * (high - low)).T)


def _branin(x: Floats, y: Floats) -> Floats:
    valley = y - 5.1 * (x / (2 * np.pi)) ** 2 + 5 * x / np.pi - 6
    return valley**2 + (10 - 1.25 / np.pi) * np.cos(x) + 10


# Each well's depth, centre and steepness along each input.
_WELLS = [
    (1.0, (0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886), (10, 3, 17, 3.5, 1.7, 8)),
    (1.2, (0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991), (0.05, 10, 17, 0.1, 8, 14)),
    (3.0, (0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650), (3, 3.5, 1.7, 10, 17, 8)),
    (3.2, (0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381), (17, 8, 0.05, 10, 0.1, 14)),
]


def _hartmann(*x: Floats) -> Floats:
    points = np.column_stack(x)
    wells = [depth * np.exp(-np.square(points - at) @ steep) for depth, at, steep in _WELLS]
    return np.asarray(-np.sum(wells, axis=0))


def _borehole(*x: Floats) -> Floats:
    bore, reach, upper, upper_head, lower, lower_head, length, conductivity = x
    resistance = np.log(reach / bore) * (1 / upper + 1 / lower)
    resistance += 2 * length / (bore**2 * conductivity)
    return np.asarray(2 * np.pi * (upper_head - lower_head) / resistance)


def _piston(*x: Floats) -> Floats:
    mass, area, start, spring, pressure, ambient, filling = x
    force = pressure * area + 19.62 * mass - spring * start / area
    gas = pressure * start * ambient / filling
    volume = area * (np.sqrt(force**2 + 4 * spring * gas) - force) / (2 * spring)
    return np.asarray(2 * np.pi * np.sqrt(mass / (spring + gas * (area / volume) ** 2)))


def _circuit(*x: Floats) -> Floats:
    base1, base2, feedback, collector1, collector2, gain = x
    load = gain * (collector2 + 9)
    bias = 12 * base2 / (base1 + base2) + 0.74
    return (bias * load + 11.35 * feedback + 0.74 * feedback * load / collector1) / (
        load + feedback
    )


def _friedman(*x: Floats) -> Floats:
    bend = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2
    return np.asarray(bend + 10 * x[3] + 5 * x[4])


def _wave(x: Floats, y: Floats, z: Floats) -> Floats:
    return np.sin(3 * x) + y * z


def _cube(inputs: int, low: float = 0, high: float = 1) -> list[tuple[float, float]]:
    return [(low, high)] * inputs


BRANIN = Function("Branin", [(-5, 10), (0, 15)], _branin)
HARTMANN = Function("Hartmann-6", _cube(6), _hartmann)
_BOREHOLE_LOWS = (0.05, 100, 63_070, 990, 63.1, 700, 1120, 9855)
_BOREHOLE_HIGHS = (0.15, 50_000, 115_600, 1110, 116, 820, 1680, 12_045)
BOREHOLE = Function("Borehole", list(zip(_BOREHOLE_LOWS, _BOREHOLE_HIGHS, strict=True)), _borehole)
_PISTON_LOWS = (30, 0.005, 0.002, 1000, 90_000, 290, 340)
_PISTON_HIGHS = (60, 0.02, 0.01, 5000, 110_000, 296, 360)
PISTON = Function("Piston", list(zip(_PISTON_LOWS, _PISTON_HIGHS, strict=True)), _piston)
CIRCUIT = Function(
    "Circuit", [(50, 150), (25, 70), (0.5, 3), (1.2, 2.5), (0.25, 1.2), (50, 300)], _circuit
)
WAVE = Function("Wave", _cube(3, -1), _wave)
NOISY_FRIEDMAN = Function("Noisy Friedman", _cube(10), _friedman, 0.2)

SIMULATORS = [BRANIN, HARTMANN, BOREHOLE, PISTON]
MORE_SIMULATORS = [
    CIRCUIT,
    Function("Friedman, 5 of 10 inputs", _cube(10), _friedman),
    Function(
        "Ishigami",
        _cube(3, -np.pi, np.pi),
        lambda x, y, z: np.sin(x) * (1 + z**4 / 10) + 7 * np.sin(y) ** 2,
    ),
    Function(
        "Six-hump camel",
        [(-2, 2), (-1, 1)],
        lambda x, y: 4 * x**2 - 2.1 * x**4 + x**6 / 3 + x * y + 4 * y**2 * (y**2 - 1),
    ),
    Function(
        "Gramacy-Lee", [(0.5, 2.5)], lambda x: np.sin(10 * np.pi * x) / (2 * x) + (x - 1) ** 4
    ),
    Function("Corner peak", _cube(4), lambda *x: (1 + sum(x) / 2) ** -5.0),
]
ROUGH = [
    Function("Kink", _cube(2), lambda x, y: np.abs(x - 0.4) + y**2),
    Function("Oblique kink", _cube(4), lambda w, x, y, z: np.maximum(w + x - y - 0.4, 0) + z / 3),
    Function("Step", _cube(2), lambda x, y: (x > 0.45) + y / 2),
    Function("Oblique step", _cube(3), lambda x, y, z: (x + y > 1.1) + np.sin(3 * z) / 2),
    Function("Noisy wave", WAVE.ranges, _wave, 0.15),
    NOISY_FRIEDMAN,
    Function("Noisy plane", _cube(5), lambda *x: x[0] + x[1] / 2 - x[2], 0.7),
]
