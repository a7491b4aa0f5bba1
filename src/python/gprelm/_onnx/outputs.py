"""From features to predictions. It follows model/block_predictor.cpp and backend/outputs.hpp."""

import numpy as np

from .algorithms import solve_lower
from .graph import Value, side_by_side
from .groups import Features, correlation_features
from .model_file import ModelFile
from .quantiles import residual_quantile
from .sketch import WIDEST_UNSKETCHED, sketch_of

# Its exponential is about 1e100, the largest value that a table may hold.
_LARGEST_LOGARITHM = 230


def class_outputs(file: ModelFile, network: Features) -> tuple[Value, Value]:
    """The probabilities and the label's code. Both likelihoods end in the same softmax."""
    coefficients = file.doubles("posterior.0.coefficients")
    inverse_temperature = file.description["calibration"]["inverse_temperature"]
    logits = network.values @ (inverse_temperature * coefficients.T)
    label = logits.graph.node("ArgMax", [logits], np.int64, axis=1, keepdims=0)
    return logits.apply("Softmax", axis=1), label


def regression_outputs(
    file: ModelFile, network: Features, level: float, sketched: bool
) -> dict[str, Value]:
    """The mean and, if the model has a variance, the bounds of the calibrated interval."""
    offsets = np.array([target["offset"] for target in file.targets])
    scales = np.array([target["scale"] for target in file.targets])
    mean = network.values @ (file.doubles("posterior.0.coefficients").T * scales) + offsets
    outputs = {"mean": mean}
    if file.has_variance:
        least_leverage = file.description.get("least_leverage", 0)
        leverage = _leverages(file, network, sketched).at_least(least_leverage)
        variance = leverage + 1 / file.description["calibration"]["mean_weight"]
        error_scale = _noise_sizes(file, network) * variance.sqrt()
        counts = file.doubles("calibration.influence")[0]
        residuals = file.doubles("calibration.normalized_residuals").T
        for name, probability in ("lower", (1 - level) / 2), ("upper", (1 + level) / 2):
            quantiles = [residual_quantile(each, counts, probability) for each in residuals]
            outputs[name] = mean + error_scale * (scales * quantiles)
    transform = file.description.get("transform")
    return {name: _untransformed(value, transform) for name, value in outputs.items()}


def _leverages(file: ModelFile, network: Features, sketched: bool) -> Value:
    """A column for each target, or one for all if they share their noise."""
    several = file.description.get("target_noise", {})
    noises = [file.posterior["noise"], *several.get("noises", [])]
    used, places = np.unique(several.get("numbers") or [0], return_inverse=True)
    parts = [_leverage(file, network, number, noises[number], sketched) for number in used]
    return parts[0] if len(parts) == 1 else side_by_side(parts).columns(places)


def _leverage(
    file: ModelFile, network: Features, number: int, noise: float, sketched: bool
) -> Value:
    features, name = network.values, f"posterior.{number}.factor"
    if file.posterior["form"] == "primal":
        width = file.doubles("posterior.0.coefficients").shape[1]
        factor = file.triangle(name, width)
        if sketched and width > WIDEST_UNSKETCHED and network.missed is None:
            leverage = (features @ sketch_of(factor)).row_squares()
        else:
            leverage = solve_lower(factor, features).row_squares()
    else:
        leverage = (features.row_squares() - (features @ file.doubles(name)).row_squares()) / noise
    return leverage if network.missed is None else leverage + network.missed / noise


def _noise_sizes(file: ModelFile, network: Features) -> Value:
    """The noise model is a correlation layer on the first ridge nodes, and predicts a logarithm."""
    assert network.sigmoids is not None
    coefficients = file.doubles("calibration.noise_model")
    nodes = coefficients.shape[1] - 1
    features = correlation_features(network.sigmoids.column_range(0, nodes), nodes)
    lows, highs = file.doubles("calibration.noise_range").T
    return (features @ coefficients.T).clip(lows, highs).exp()


def _untransformed(value: Value, transform: str | None) -> Value:
    if transform is None:
        return value
    exponential = value.at_most(_LARGEST_LOGARITHM).exp()
    return exponential - 1 if transform == "log1p" else exponential
