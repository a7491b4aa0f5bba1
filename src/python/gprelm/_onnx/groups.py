"""The features of each kind of node. It follows features/ and backend/steps/."""

import math
from dataclasses import dataclass

import numpy as np
from onnx import numpy_helper

from .algorithms import last_up_to, solve_lower
from .graph import ML_DOMAIN, Array, Value, side_by_side, where
from .model_file import ModelFile

_LARGEST_ACTIVATION = 300
_LOCAL_SOFTENING = 1e-4
_LOCAL_JITTER = 2e-3


@dataclass
class Features:
    """What a group, or the whole network, makes of some rows."""

    values: Value
    # The outputs of the hidden layer's ridge nodes, which the noise model reads.
    sigmoids: Value | None = None
    # The prior variance that a kernel group's features miss.
    missed: Value | None = None


@dataclass
class _Group:
    file: ModelFile
    prefix: str
    settings: dict[str, float]

    def doubles(self, name: str) -> Array:
        return self.file.doubles(self.prefix + name)

    def integers(self, name: str) -> Array:
        return self.file.integers(self.prefix + name)


def evaluate_network(file: ModelFile, inputs: Value) -> Features:
    """The last layer's features."""
    network = Features(inputs)
    for layer, stored in enumerate(file.description["layers"]):
        parts = [
            _KINDS[group["kind"]](
                _Group(file, f"layer.{layer}.{number}.", group["settings"]), network.values
            )
            for number, group in enumerate(stored)
        ]
        # Ridge nodes come first in every layer but one of centres, and a kernel group comes last.
        network = Features(
            side_by_side([part.values for part in parts]),
            parts[0].sigmoids or network.sigmoids,
            parts[-1].missed,
        )
    return network


def correlation_features(sigmoids: Value, nodes: int) -> Value:
    """Eq. 29: each row centred and scaled to norm 1, with a 1 after it, all over sqrt(2)."""
    mean = sigmoids.row_sums() / nodes
    centred = sigmoids - mean
    squares = centred.row_squares()
    # A spread that is no more than rounding error counts as none.
    noise = mean * (64 * math.ulp(1))
    gain = where(squares > nodes * noise * noise, math.sqrt(0.5) / squares.sqrt(), 0)
    pads = sigmoids.graph.constant(np.array([0, 0, 0, 1]), np.int64)
    return (centred * gain).apply("Pad", pads, math.sqrt(0.5))


def _ridges(group: _Group, inputs: Value) -> Features:
    nodes = group.doubles("nodes")
    activations = inputs @ nodes[:, :-1].T + nodes[:, -1]
    # ONNX Runtime's Sigmoid loses the digits of small outputs, and a correlation magnifies those.
    sigmoids = 1 / ((-activations.clip(-_LARGEST_ACTIVATION, _LARGEST_ACTIVATION)).exp() + 1)
    correlates = group.settings["correlation"]
    return Features(
        correlation_features(sigmoids, len(nodes)) if correlates else sigmoids, sigmoids=sigmoids
    )


def _boxes(group: _Group, inputs: Value) -> Features:
    features = inputs.like(group.doubles("gains"))
    for places, lows, highs in zip(
        group.integers("inputs").T, group.doubles("lows").T, group.doubles("highs").T, strict=True
    ):
        tested = inputs.columns(places)
        features = where((tested > lows) & (tested <= highs), features, 0)
    return Features(features)


def _trees(group: _Group, inputs: Value) -> Features:
    """A new row takes the mean of all the forests."""
    nodes, values = group.doubles("nodes"), group.doubles("values")
    roots = group.integers("trees")[:, 0]
    places = np.arange(len(nodes))
    children = nodes[:, 2].astype(np.int64)
    is_leaf = children == places
    # A tree's nodes follow its root, and ONNX numbers them from there.
    trees = np.searchsorted(roots, places, side="right") - 1
    starts = roots[trees]
    outputs = values.shape[1]
    # The operator's result is always float32, which is also how the file holds the leaves.
    sums = inputs.graph.node(
        "TreeEnsembleRegressor",
        [inputs],
        np.float32,
        domain=ML_DOMAIN,
        n_targets=outputs,
        nodes_treeids=trees.tolist(),
        nodes_nodeids=(places - starts).tolist(),
        nodes_modes=np.where(is_leaf, "LEAF", "BRANCH_LEQ").tolist(),
        nodes_featureids=np.where(is_leaf, 0, nodes[:, 0]).astype(np.int64).tolist(),
        nodes_values_as_tensor=numpy_helper.from_array(np.where(is_leaf, 0, nodes[:, 1])),
        nodes_truenodeids=np.where(is_leaf, 0, children - starts).tolist(),
        nodes_falsenodeids=np.where(is_leaf, 0, children + 1 - starts).tolist(),
        target_treeids=trees[is_leaf].repeat(outputs).tolist(),
        target_nodeids=(places - starts)[is_leaf].repeat(outputs).tolist(),
        target_ids=list(range(outputs)) * int(is_leaf.sum()),
        target_weights_as_tensor=numpy_helper.from_array(values[is_leaf].ravel()),
    )
    limit = group.settings["limit"]
    means = sums.astype(np.float64) / group.settings["forests"]
    return Features(means.clip(-limit, limit) * group.settings["gain"])


def _local_nodes(group: _Group, inputs: Value) -> Features:
    centres = group.doubles("centres")
    points = _warp(group, inputs.columns(group.integers("inputs")[0]))
    kernel = (-(_squared_distances(points, centres) + _LOCAL_SOFTENING).sqrt()).exp()

    # The file leaves out the whitener, which follows from the centres.
    squares = (centres**2).sum(axis=1)
    between = np.maximum(squares[:, None] + squares - 2 * centres @ centres.T, 0)
    matrix = np.exp(-np.sqrt(between + _LOCAL_SOFTENING)) + _LOCAL_JITTER * np.eye(len(centres))
    return Features(solve_lower(np.linalg.cholesky(matrix) / group.settings["gain"], kernel))


def _warp(group: _Group, inputs: Value) -> Value:
    """Each axis is piecewise linear in its input, and flat beyond its first and last knots."""
    knots, heights = group.doubles("knots"), group.doubles("heights")
    axes, count = knots.shape
    # The search never stops at the first of two equal knots, so their slope may be anything.
    widths = np.diff(knots)
    slopes = np.pad(np.diff(heights) / np.where(widths > 0, widths, 1), [(0, 0), (0, 1)])
    listed = inputs.like(knots.ravel())
    first = inputs.graph.constant(count * np.arange(axes), np.int64)
    knot = last_up_to(listed, first, count, inputs)
    beyond = (inputs - listed.take(knot)).at_least(0)
    return inputs.like(heights.ravel()).take(knot) + inputs.like(slopes.ravel()).take(knot) * beyond


def _kernel_nodes(group: _Group, inputs: Value) -> Features:
    settings, centres = group.settings, group.doubles("centres")
    first = int(settings["first_input"])
    own = inputs.column_range(first, first + centres.shape[1])
    points = (own - group.doubles("origin")) * group.doubles("stretch")
    if settings["degree"] > 0:
        kernel = _polynomial_kernel(settings, points @ centres.T)
        prior = _polynomial_kernel(settings, points.row_squares())
    else:
        kernel = _radial_kernel(settings, _squared_distances(points, centres))
        prior = points.like(1)
    whitener = group.file.triangle(group.prefix + "whitener", len(centres))
    features = solve_lower(whitener / settings["gain"], kernel)
    return Features(features, missed=prior * settings["gain"] ** 2 - features.row_squares())


def _polynomial_kernel(settings: dict[str, float], products: Value) -> Value:
    base = (products + 1) * settings["kernel_gain"]
    return base.clip(0, settings["limit"]).apply("Pow", settings["degree"])


def _radial_kernel(settings: dict[str, float], squares: Value) -> Value:
    """Gaussian, or Matern's with so many terms."""
    terms = settings["matern_terms"]
    t = (squares.sqrt() if terms > 0 else squares) * settings["kernel_gain"]
    kernel = (-t).exp()
    if terms > 1:
        kernel = kernel * ((t * (t / 3 + 1) if terms == 3 else t) + 1)
    return where(t > settings["limit"], 0, kernel)


def _squared_distances(points: Value, centres: Array) -> Value:
    both_squares: Value = points.row_squares() + (centres**2).sum(axis=1)
    return (both_squares - 2 * (points @ centres.T)).at_least(0)


_KINDS = {
    "ridge": _ridges,
    "box": _boxes,
    "trees": _trees,
    "local": _local_nodes,
    "kernel": _kernel_nodes,
}
