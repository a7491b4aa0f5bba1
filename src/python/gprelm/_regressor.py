"""Regression."""

import numbers
from typing import Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from . import _core
from ._arrays import Data, Floats, Result
from ._categories import trimmed
from ._columns import target_values
from ._estimator import Estimator, incremental
from ._frames import as_frame, made_up, text_names
from ._locks import in_turn
from ._options import predict_options, seed_of
from ._prediction import predict
from ._results import first_axis_last, last_axis_first
from ._rows import RowExtras
from ._typing import Self

Interval: TypeAlias = Literal["calibrated", "paper"]
Deviation: TypeAlias = Interval | Literal["function"]


class GPRELMRegressor(RegressorMixin, Estimator):  # type: ignore[misc]
    __doc__ = f"""A Gaussian-process extreme learning machine for one or several numeric targets.

    Results have an axis for the targets only if there are several.
    {Estimator.__doc__}"""

    @in_turn
    def fit(
        self,
        X: Data,
        y: Data,
        sample_weight: Data | None = None,
        *,
        groups: Data | None = None,
        times: Data | None = None,
    ) -> Self:
        """Fits the model. Weights are precisions: a row's noise variance is sigma**2 / weight.

        With `groups` (any labels), the error estimate and the calibration are for new groups. With
        `times` (numbers or dates) they are for later rows.
        """
        frame = as_frame(self._required(y))
        names = trimmed(text_names(y)) if frame is None else frame.own_names("y")
        values = y if frame is None else target_values(frame, range(len(names)), "y")
        targets = [_core.Column(name, []) for name in names]
        self._fit(X, values, RowExtras(sample_weight, groups, times), targets, {})
        return self._finish()

    @incremental
    @in_turn
    def partial_fit(
        self,
        X: Data,
        y: Data,
        sample_weight: Data | None = None,
        *,
        groups: Data | None = None,
        times: Data | None = None,
        forget: float = 1,
    ) -> Self:
        """Adds rows, exactly. The first call is a `fit`, and settles the scaling and the layer.

        Each earlier row then counts as the fraction `forget` of what it did.
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y, sample_weight, groups=groups, times=times)
        self._adopt(
            self._continue(_core.update, X, y, RowExtras(sample_weight, groups, times), forget)
        )
        return self._finish()

    @overload
    def predict(
        self,
        X: Data,
        return_std: Literal[False] = False,
        return_cov: Literal[False] = False,
        *,
        like: Data | None = None,
    ) -> Result: ...
    @overload
    def predict(
        self,
        X: Data,
        return_std: Literal[True],
        return_cov: Literal[False] = False,
        *,
        kind: Deviation = "calibrated",
        like: Data | None = None,
    ) -> tuple[Result, Result]: ...
    @overload
    def predict(
        self,
        X: Data,
        return_std: Literal[False] = False,
        *,
        return_cov: Literal[True],
        like: Data | None = None,
    ) -> tuple[Result, Result]: ...
    @overload
    def predict(
        self,
        X: Data,
        return_std: bool = False,
        return_cov: bool = False,
        *,
        kind: Deviation = "calibrated",
        like: Data | None = None,
    ) -> Result | tuple[Result, Result]: ...
    def predict(
        self,
        X: Data,
        return_std: bool = False,
        return_cov: bool = False,
        *,
        kind: Deviation = "calibrated",
        like: Data | None = None,
    ) -> Result | tuple[Result, Result]:
        """The mean at each row and, if asked, its deviation or the rows' covariance.

        The deviation is a new observation's if `kind` is "calibrated", the paper's Eq. 15 if it is
        "paper", and the function's own, without the noise, if it is "function". The covariance,
        of shape (rows, rows[, targets]), is always the function's.
        """
        if return_std and return_cov:
            raise ValueError("ask for return_std or for return_cov, not both")
        if kind not in ("calibrated", "paper", "function"):
            raise ValueError(f"kind is {kind!r}; use one of calibrated, paper, function")
        if return_cov:
            mean, spread = self._predict(X, ["mean", "covariance"], like)
            spread = first_axis_last(spread)
        elif return_std and kind == "function":
            mean, spread = self._predict(X, ["mean", "function_deviation"], like)
        elif return_std:
            mean, spread = self._predict(X, ["mean", "deviation"], like, kind)
        else:
            return _squeezed(self._predict(X, ["mean"], like)[0])
        return _squeezed(mean), _squeezed(spread)

    def predict_interval(
        self,
        X: Data,
        level: float = 0.95,
        *,
        kind: Interval = "calibrated",
        like: Data | None = None,
    ) -> tuple[Result, Result]:
        """Lower and upper bounds that hold a new observation with probability `level`.

        The kind "paper" gives the paper's interval, which leaves out the noise.
        """
        lower, upper = self._predict(X, ["lower", "upper"], like, str(kind), float(level))
        return _squeezed(lower), _squeezed(upper)

    def predict_quantiles(
        self,
        X: Data,
        quantiles: ArrayLike,
        *,
        kind: Interval = "calibrated",
        like: Data | None = None,
    ) -> Result:
        """These quantiles of a new observation, of shape (rows, [targets,] quantiles)."""
        model = self._fitted()
        wanted = np.atleast_1d(quantiles)
        if wanted.size == 0:
            raise ValueError("quantiles is empty; give one or more, such as [0.1, 0.9]")
        options = predict_options(vars(self), str(kind), None, quantiles=wanted)
        (values,) = predict(model, self._inputs(X), ["quantiles"], options, like, len(wanted))
        return _squeezed(values, axis=1)

    def predict_contributions(self, X: Data) -> Floats:
        """Each input's part in each prediction, of shape (rows, [targets,] inputs + 1).

        The last is the baseline, and together they add up to the prediction.
        """
        contributions: Floats = _squeezed(self._contributions(X), axis=1)
        return contributions

    @overload
    def predict_gradient(
        self, X: Data, return_std: Literal[False] = False, *, like: Data | None = None
    ) -> Result: ...
    @overload
    def predict_gradient(
        self, X: Data, return_std: Literal[True], *, like: Data | None = None
    ) -> tuple[Result, Result]: ...
    def predict_gradient(
        self, X: Data, return_std: bool = False, *, like: Data | None = None
    ) -> Result | tuple[Result, Result]:
        """The mean's derivatives, of shape (rows, [targets,] inputs); 0 for categories and NaN.

        With `return_std`, also those of the deviation of kind "function", in the same shape.
        """
        if not return_std:
            return _squeezed(self._predict(X, ["gradient"], like)[0], axis=1)
        of_mean, of_deviation = self._predict(X, ["gradient", "deviation_gradient"], like)
        return _squeezed(of_mean, axis=1), _squeezed(of_deviation, axis=1)

    def sample_y(
        self,
        X: Data,
        n_samples: int = 1,
        random_state: int | np.random.RandomState | None = 0,
        *,
        like: Data | None = None,
    ) -> Result:
        """Joint draws of the function, without noise, of shape (rows, [targets,] n_samples)."""
        if not isinstance(n_samples, numbers.Integral) or n_samples < 1:
            raise ValueError(f"n_samples is {n_samples!r}; use a whole number, 1 or more")
        model = self._fitted()
        options = predict_options(vars(self), None, None, seed_of(random_state))
        (draws,) = predict(model, self._inputs(X), ["draws"], options, like, int(n_samples))
        return _squeezed(last_axis_first(draws), axis=1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _load_targets(self, model: _core.Model, path: object) -> None:
        if model.targets()[0].categories:
            raise ValueError(f"{path} holds a classifier; use GPRELMClassifier.load")

    def _encode_targets(self, y: Any, targets: list[_core.Column]) -> Any:
        if (frame := as_frame(y)) is None:
            return y
        names = [target.name for target in targets]
        places = frame.find(names, "y", required=len(names) > 1 and not made_up(names))
        return target_values(frame, places or range(len(frame.names)), "y")


def _squeezed(values: Any, axis: int = -1) -> Any:
    return values.squeeze(axis) if values.shape[axis] == 1 else values
