"""The package's warnings."""

import inspect
import warnings


class GPRELMWarning(UserWarning):
    """A result exists, but something about it or its data needs a look."""


def warn(message: str) -> None:
    """Warns at the first line on the stack that is outside the package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, GPRELMWarning, stacklevel=level)
