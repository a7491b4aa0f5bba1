"""Interleaved timing."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from statistics import median
from typing import TypeVar

Timer = Callable[[], float]
Setting = TypeVar("Setting")


def timed(work: Callable[[], object]) -> Timer:
    def timer() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return timer


def fastest(settings: Iterable[Setting], work: Callable[[Setting], object]) -> Setting:
    def seconds(setting: Setting) -> float:
        return min(timed(lambda: work(setting))() for _ in range(2))

    return min(settings, key=seconds)


@dataclass(frozen=True)
class Time:
    """Medians over the rounds."""

    seconds: float
    over_first: float


def race(timers: Mapping[str, Timer], rounds: int) -> dict[str, Time]:
    """Runs each timer in turn, round after round."""
    laps = [[timer() for timer in timers.values()] for _ in range(rounds)]
    return {
        name: Time(median(lap[i] for lap in laps), median(lap[i] / lap[0] for lap in laps))
        for i, name in enumerate(timers)
    }
