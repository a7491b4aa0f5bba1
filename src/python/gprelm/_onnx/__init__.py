"""Turns a model into an ONNX graph, which predicts without this library.

The graph repeats the C++ code's arithmetic, and each module names the code that it follows. Unlike
there, a table's rows are the matrices' rows.
"""

import json

try:
    import onnx
except ModuleNotFoundError as error:
    raise ImportError("to_onnx needs the package onnx: pip install gprelm[onnx]") from error

from .graph import Graph
from .groups import evaluate_network
from .model_file import ModelFile
from .outputs import class_outputs, regression_outputs
from .terms import evaluate_terms


def to_onnx(model_bytes: bytes, level: float, *, sketched: bool = False) -> onnx.ModelProto:
    """The graph of a model file of format 2, with intervals at this level."""
    file = ModelFile(model_bytes)
    if file.posterior["form"] == "kernel":
        raise ValueError(
            f"a model of the method {file.description['fit']['method']} without centres consists "
            "of its training rows, and cannot be exported; give centres"
        )
    graph = Graph()
    x = graph.input("X", len(file.inputs))
    network = evaluate_network(file, evaluate_terms(file, x))
    metadata: dict[str, object] = {
        "columns": [column["name"] for column in file.inputs],
        "categories": [column["categories"] for column in file.inputs],
        "targets": [column["name"] for column in file.targets],
    }
    if file.classes:
        probabilities, label = class_outputs(file, network)
        graph.output("probabilities", probabilities, len(file.classes))
        graph.output("label", label)
        return graph.model(_as_json({**metadata, "classes": file.classes}))
    for name, value in regression_outputs(file, network, level, sketched).items():
        graph.output(name, value, len(file.targets))
    return graph.model(_as_json({**metadata, "level": level} if file.has_variance else metadata))


def _as_json(metadata: dict[str, object]) -> dict[str, str]:
    return {key: json.dumps(value) for key, value in metadata.items()}
