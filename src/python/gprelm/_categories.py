"""Categories and class labels. A model holds them as text, so that every language can read it."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_TRUTH = {"false": 0.0, "true": 1.0}


def spell(values: Iterable[object]) -> list[str]:
    return [str(value) for value in values]


def trimmed(spellings: Iterable[str]) -> list[str]:
    """Without the spaces that pandas keeps around a file's fields, and the command line drops."""
    return [text.strip(" ") for text in spellings]


def number_in(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    # Python alone reads 1_0 as a number.
    return None if math.isnan(number) or "_" in text else number


def in_order(spellings: Iterable[str]) -> list[str]:
    """The distinct categories in the command line's order: numbers by value, then other text."""

    def key(text: str) -> tuple[float, str]:
        number = number_in(text)
        return (math.inf if number is None else number, text)

    return sorted(set(trimmed(spellings)), key=key)


def _meaning(text: str) -> float | str:
    """The same for all the ways in which files and pandas spell one value: 1, 1.0, TRUE."""
    text = text.strip(" ")
    number = _TRUTH.get(text.lower(), number_in(text))
    return number if number is not None and abs(number) < 2**53 else text


def codes_of(spellings: Sequence[str], categories: Sequence[str]) -> NDArray[np.float64]:
    """Each spelling's place among the categories, or -1."""
    exact = {text: code for code, text in enumerate(categories)}
    codes = np.array([exact.get(text, -1) for text in spellings], float)
    if others := np.flatnonzero(codes < 0).tolist():
        alike = {_meaning(text): code for text, code in reversed(exact.items())}
        codes[others] = [alike.get(_meaning(spellings[place]), -1) for place in others]
    return codes


def read_labels(categories: Sequence[str]) -> NDArray[Any]:
    """Booleans, integers or floats if all the labels are spelled as such, or else text."""
    for read in ("True".__eq__, int, float):
        try:
            labels = np.array([read(text) for text in categories])
        except ValueError:
            continue
        if spell(labels) == list(categories):
            return labels
    return np.array(categories, dtype=object)
