"""What a fit reports."""

from typing import TypedDict


class Info(TypedDict):
    """How a model was fitted. The fields are those of `Info` in gprelm/model.hpp."""

    rows: int
    inputs: int
    outputs: int
    method: str
    layer: str
    hidden: int
    ridge_nodes: int
    box_nodes: int
    local_nodes: int
    layers: list[int]
    likelihood: str
    transform: str
    sigma: float
    target_sigmas: list[float]
    lambda2: float
    degree: int
    centres: int
    jitter: float
    condition: float
    has_variance: bool
    seed: int
    solver: str
    route: str
    device: str
    precision: str
    bits: int
    rounding_ridge: float
    log_marginal_likelihood: float
    estimated_error: list[float]
    held_out_by: str
    calibration_rows: int
    importance: list[float]
    warnings: list[str]
