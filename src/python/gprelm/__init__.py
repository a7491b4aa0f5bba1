"""Gaussian-process extreme learning machines, as scikit-learn estimators."""

from . import _core
from . import plot as plot
from ._classifier import GPRELMClassifier
from ._info import Info
from ._prediction import last_device
from ._regressor import GPRELMRegressor
from ._warnings import GPRELMWarning

__all__ = ["GPRELMClassifier", "GPRELMRegressor", "GPRELMWarning", "Info", "last_device"]
__version__: str = _core.version

# Pickles and messages then use the public names, which stay.
for _name in __all__:
    globals()[_name].__module__ = __name__
