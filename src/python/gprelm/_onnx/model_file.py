"""Reads a model's bytes, which docs/model-file.md describes.

They come straight from the library, which has checked them.
"""

import json
from typing import Any

import numpy as np

from .graph import Array

_TYPES = {"F64": "<f8", "F32": "<f4", "I64": "<i8", "I32": "<i4", "U8": "u1"}
_KNOWN_FEATURES = {
    "calibration.least_leverage",
    "likelihood.gaussian",
    "likelihood.logistic",
    "nodes.box",
    "nodes.kernel",
    "nodes.local",
    "nodes.ridge",
    "nodes.trees",
    "posteriors.several",
    "terms.cycle",
    "terms.effect",
    "transform.log",
    "transform.log1p",
}


class ModelFile:
    def __init__(self, data: bytes) -> None:
        header_end = 8 + int.from_bytes(data[:8], "little")
        self._header = json.loads(data[8:header_end])
        self._tensors = memoryview(data)[header_end:]
        self.description: dict[str, Any] = json.loads(self._header["__metadata__"]["model"])
        for feature in self.description["required_features"]:
            # What only updates need does not change a prediction.
            if feature not in _KNOWN_FEATURES and not feature.startswith("training."):
                raise ValueError(f"the model needs the feature {feature!r}, which to_onnx lacks")
        self.inputs: list[dict[str, Any]] = self.description["schema"]["inputs"]
        self.targets: list[dict[str, Any]] = self.description["schema"]["targets"]
        self.classes: list[str] = self.targets[0]["categories"]
        self.posterior: dict[str, Any] = self.description["posteriors"][0]
        self.has_variance: bool = self.posterior["sigma"] > 0

    def doubles(self, name: str) -> Array:
        return self._tensor(name).astype(np.float64, copy=False)

    def integers(self, name: str) -> Array:
        return self._tensor(name).astype(np.int64, copy=False)

    def triangle(self, name: str, order: int) -> Array:
        """A lower triangle that the file packs by columns."""
        upper = np.zeros((order, order))
        upper[np.tri(order, dtype=bool).T] = self.doubles(name)[0]
        return upper.T

    def _tensor(self, name: str) -> Array:
        entry = self._header[name]
        start, stop = entry["data_offsets"]
        values = np.frombuffer(self._tensors[start:stop], _TYPES[entry["dtype"]])
        return values.reshape(entry["shape"])
