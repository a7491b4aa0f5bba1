"""The quantiles that set an interval's bounds. It follows model/calibration.cpp.

They are found during the export, so the graph holds no residuals.
"""

import math

import numpy as np

from .graph import Array

# A value that counts for more than so many usual ones is the quantile of a range of probabilities.
_HEAVY = 16


def residual_quantile(residuals: Array, counts: Array, probability: float) -> float:
    """Where the rows are too few for it, an exponential tail continues theirs."""
    deviation = math.sqrt(np.average(residuals**2, weights=counts))
    tail = min(probability, 1 - probability)
    beyond = max(0, -math.log(tail * (len(residuals) + 1))) * 0.5 * deviation
    return quantile(residuals, counts, probability) + (-beyond if probability < 0.5 else beyond)


def quantile(values: Array, counts: Array, probability: float) -> float:
    """With equal counts, the value of rank probability * (n + 1), interpolated."""
    n = len(values)
    usual = np.sort(counts)[n // 2]
    order = np.lexsort((counts, values))
    values, counts = values[order], counts[order]
    ends = np.cumsum(counts)
    # A value stands at the middle of its count, and a heavy one near each end of it.
    margins = np.where(counts > _HEAVY * usual, usual, counts) / 2
    positions = np.column_stack([ends - counts + margins, ends - margins]).ravel()
    wanted = (probability * (n + 1) - 0.5) * ends[-1] / n
    return float(np.interp(wanted, positions, values.repeat(2)))
