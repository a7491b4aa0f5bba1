"""Categories and class labels. A model holds them as text, so that every language can read it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core

# In a model's metadata: NumPy's name for the type of its labels, or "text".
_LABEL_TYPE = "python.label_type"


def spell(values: Iterable[object]) -> list[str]:
    """A model's text is UTF-8, so the surrogates that stand for undecoded bytes are escaped."""
    return [str(value).encode(errors="backslashreplace").decode() for value in values]


def trimmed(spellings: Iterable[str]) -> list[str]:
    """Without the spaces that pandas keeps around a file's fields, and the command line drops."""
    return [text.strip(" ") for text in spellings]


class Codes:
    """Finds a column's categories as they are spelled, or else as the command line would."""

    def __init__(self, categories: Sequence[str]) -> None:
        self._exact = {text: code for code, text in enumerate(categories)}

    @cached_property
    def _alike(self) -> dict[str, int]:
        return {_core.canonical(text): code for text, code in reversed(self._exact.items())}

    def of(self, spellings: Sequence[str]) -> NDArray[np.float64]:
        """Each spelling's place among the categories, or -1."""
        return np.array([self._find(text) for text in spellings], float)

    def _find(self, text: str) -> int:
        code = self._exact.get(text, self._exact.get(text.strip(" ")))
        return self._alike.get(_core.canonical(text), -1) if code is None else code


def label_metadata(labels: NDArray[Any]) -> dict[str, str]:
    """What `read_labels` needs to give the labels their type again."""
    for label, text in zip(labels, spell(labels), strict=True):
        if str(label) != text:
            raise ValueError(f"the class '{text}' holds undecoded bytes; decode the labels first")
    if labels.dtype.kind in "biufUM":
        return {_LABEL_TYPE: labels.dtype.str}
    return {_LABEL_TYPE: "text"} if all(isinstance(label, str) for label in labels) else {}


def read_labels(categories: Sequence[str], metadata: Mapping[str, str]) -> NDArray[Any]:
    """Of the recorded type. Without one, booleans, integers or floats if all are spelled so."""
    recorded = metadata.get(_LABEL_TYPE)
    if recorded == "text":
        return np.array(categories, dtype=object)
    if recorded is not None and recorded != np.dtype(bool).str:
        return np.array(categories).astype(recorded)
    for read in ("True".__eq__, int, float):
        try:
            labels = np.array([read(text) for text in categories])
        except ValueError:
            continue
        if spell(labels) == list(categories):
            return labels
    return np.array(categories, dtype=object)
