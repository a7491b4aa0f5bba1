"""What the regressor and the classifier share."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._arrays import Data, Floats, Result, table, table_beside
from ._columns import Inputs, NewInputs, learn_inputs
from ._frames import as_frame, made_up, text_names
from ._gpu import on_gpu
from ._info import Info
from ._locks import in_turn
from ._options import compute_options, encodes_effects, fit_options, predict_options, update_options
from ._prediction import predict
from ._results import Destination, as_flags, scaled, take
from ._rows import RowExtras
from ._typing import Self
from ._warnings import warn

if TYPE_CHECKING:
    import onnx

Function = TypeVar("Function", bound=Callable[..., Any])


def _adds_up(estimator: "Estimator") -> bool:
    if estimator.method not in ("correlation", "elm") and estimator.centres is None:
        raise AttributeError(
            "partial_fit, fit_like and merge need the method correlation or elm, "
            f"not {estimator.method}; rbf and polynomial have them if given centres"
        )
    return True


def incremental(function: Function) -> Function:
    """Hides a function from the methods that lack it, since scikit-learn asks with hasattr."""
    return cast(Function, available_if(_adds_up)(function))


class Estimator(BaseEstimator):  # type: ignore[misc]
    """
    Results are NumPy arrays. Given a PyTorch, CuPy or JAX array on a GPU as `like`, a method
    returns arrays of that library, on that GPU.

    Parameters
    ----------
    method : "correlation", "rbf", "polynomial", "elm" or "multilayer"
        What is fitted on the hidden layer's outputs.
    layer : "grown" or "random", optional
        Nodes chosen to fit the data (the default for "correlation"), or drawn as in the papers.
    hidden : int, optional
        Nodes. For "multilayer", a list of each layer's nodes.
    nodes : str or list of str, optional
        The kinds that a grown layer may use, of "ridge", "box" and "local", as a list or as in
        "ridge,box". Default: all three for "correlation" with an automatic sigma and a solver
        other than "dual"; otherwise "ridge". `hidden` counts them all.
    likelihood : "auto", "gaussian" or "logistic"
        "auto" is "logistic" (softmax) for a classifier with "correlation", a grown layer, an
        automatic sigma and a solver other than "dual". "gaussian" is least squares, on one-hot
        targets for classes, and its `partial_fit` and `merge` are exact.
    transform_target : "none", "log" or "log1p"
        Fits a skewed regression target's logarithm, or that of 1 + the target. Results stay in its
        own units, and a prediction is then a median.
    sigma : float or "auto"
        The noise's deviation, in scaled units.
    lambda2 : float, optional
        The squared width of the "rbf" kernel. Default: the most likely one.
    degree : int, optional
        Of the "polynomial" kernel. Default: 5.
    centres : int, optional
        Inducing points for "rbf" and "polynomial", which then stream and have `partial_fit` and
        `merge`. Default: none, and the exact matrix of all the rows.
    range : (float, float), optional
        Of a random layer's weights and biases. Default: (0, 1).
    normalize : bool, optional
        Divides a random layer so that it cannot saturate. Default: only for "correlation".
    layer_weights : array of shape (inputs + 1, hidden), optional
        Your own random layer, biases last.
    scale : "standard", "minmax" or "none", optional
        Of regression targets and, for a random layer, inputs.
    solver : "auto", "primal" or "dual"
    precision : "auto", "float64" or "fast"
        How rows are summed. "fast" rounds their features to 8 to 16 bits. "auto" does so for a
        grown layer, wherever that moves the predictions by under 2% of their error.
    variance : "exact" or "sketched"
        "sketched" estimates each row's variance, on which deviations, intervals and `is_novel`
        rest, in a few times the mean's time, and flags more rows. It may be changed after the fit.
    device : "auto", "cpu", "cuda" or "cuda:N"
    threads : int, optional
        Default: one for each processor.
    memory : int, optional
        The most working bytes. Default: all that are free.
    random_state : int, RandomState or None
        An integer is the command line's seed.

    Attributes
    ----------
    info_ : dict
        How the model was fitted: its sigma, nodes, estimated error and so on.
    feature_importances_ : array of shape (inputs,)
        For each input, the fraction of the mean's variation that is due to it.
    n_features_in_ : int
    feature_names_in_ : array of str
        Only if the columns had names.
    """

    info_: Info
    feature_importances_: Floats
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]
    _model: _core.Model
    _columns: Inputs

    def __init__(
        self,
        method: Literal["correlation", "rbf", "polynomial", "elm", "multilayer"] = "correlation",
        *,
        layer: Literal["grown", "random"] | None = None,
        hidden: int | Sequence[int] | None = None,
        nodes: str | Sequence[str] | None = None,
        likelihood: Literal["auto", "gaussian", "logistic"] = "auto",
        sigma: float | Literal["auto"] = "auto",
        lambda2: float | None = None,
        degree: int | None = None,
        centres: int | None = None,
        range: tuple[float, float] | None = None,
        normalize: bool | None = None,
        layer_weights: ArrayLike | None = None,
        scale: Literal["standard", "minmax", "none"] | None = None,
        solver: Literal["auto", "primal", "dual"] = "auto",
        precision: Literal["auto", "float64", "fast"] = "auto",
        device: str = "auto",
        threads: int | None = None,
        memory: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        transform_target: Literal["none", "log", "log1p"] = "none",
        variance: Literal["exact", "sketched"] = "exact",
    ) -> None:
        self.method = method
        self.layer = layer
        self.hidden = hidden
        self.nodes = nodes
        self.likelihood = likelihood
        self.sigma = sigma
        self.lambda2 = lambda2
        self.degree = degree
        self.centres = centres
        self.range = range
        self.normalize = normalize
        self.layer_weights = layer_weights
        self.scale = scale
        self.solver = solver
        self.precision = precision
        self.device = device
        self.threads = threads
        self.memory = memory
        self.random_state = random_state
        self.transform_target = transform_target
        self.variance = variance

    @incremental
    def fit_like(
        self,
        X: Data,
        y: Data,
        sample_weight: Data | None = None,
        *,
        groups: Data | None = None,
        times: Data | None = None,
    ) -> Self:
        """A new estimator of these rows alone, with this one's columns, layer and sigma.

        Estimators made so from one model, and that model, can be merged.
        """
        model = self._continue(_core.fit_like, X, y, RowExtras(sample_weight, groups, times))
        like: Self = clone(self)
        like.__dict__.update({name: value for name, value in vars(self).items() if name[-1] == "_"})
        like._columns = self._columns
        like._adopt(model)
        return like._finish()

    @incremental
    @in_turn
    def merge(self, *others: Self) -> Self:
        """Adds the rows of the others, which stay as they are. They must come from `fit_like`."""
        for other in others:
            if not isinstance(other, Estimator):
                raise TypeError(f"merge takes estimators, not a {type(other).__name__}")
        models = [estimator._fitted() for estimator in (self, *others)]
        self._adopt(_core.merge(models, update_options(vars(self))))
        return self._finish()

    def is_novel(self, X: Data, *, like: Data | None = None) -> NDArray[np.bool_] | Any:
        """True for each row unlike the training rows, for which no coverage is promised."""
        return as_flags(self._predict(X, ["novel"], like)[0])

    def hidden_layer(self, X: Data, *, like: Data | None = None) -> Result:
        """H, the outputs of the last hidden layer, of shape (rows, nodes)."""
        model = self._fitted()
        x = self._inputs(X)
        destination = Destination(like)
        result = destination.empty((x.rows, self.info_["hidden"]))
        messages = model.hidden_layer(
            x, destination.lend(result), destination.gpu, compute_options(vars(self))
        )
        for message in messages:
            warn(message)
        return destination.hand_over(result)

    def kernel_matrix(self, X: Data, Y: Data | None = None, *, like: Data | None = None) -> Result:
        """The prior covariance of each row of `X` with each row of `Y`, which defaults to `X`.

        That is the paper's matrix C for "correlation", the kernel on rows of H for "rbf" and
        "polynomial", and otherwise those rows' products. It holds no noise.
        """
        model = self._fitted()
        x = self._inputs(X)
        y = x if Y is None else self._inputs(Y, "Y")
        destination = Destination(like)
        result = destination.empty((x.rows, y.rows))
        messages = model.kernel_matrix(
            x, y, destination.lend(result), destination.gpu, compute_options(vars(self))
        )
        for message in messages:
            warn(message)
        return destination.hand_over(result)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file that the command line, C and C++ read. It holds some training rows."""
        self._fitted().save(os.fspath(path))

    def export(self, path: str | os.PathLike[str]) -> None:
        """Writes a much smaller file that only predicts, and holds no training rows.

        `load` reads it. It warns if the model has nodes that lie on training inputs.
        """
        for message in self._fitted().export_to(os.fspath(path)):
            warn(message)

    def to_onnx(self, level: float = 0.95) -> "onnx.ModelProto":
        """The model as an ONNX graph, from the input "X" of doubles, with codes for categories.

        Its outputs are "mean", and "lower" and "upper" at this `level`, or for classes
        "probabilities" and "label". It needs the extra `gprelm[onnx]`. With `variance` "sketched"
        the graph is smaller and quicker.
        """
        model = self._fitted()
        if not 0 < level < 1:
            raise ValueError(f"level is {level}; it must lie between 0 and 1, such as 0.95")
        predict_options(vars(self), None, None)  # It refuses an unknown `variance`.
        from ._onnx import to_onnx

        return to_onnx(model.to_bytes(), level, sketched=self.variance == "sketched")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads a model file, and sets the parameters that it records, such as `method`."""
        model = _core.Model.load(os.fspath(path))
        info = model.info()
        loaded: Self = cls().set_params(
            method=info["method"],
            layer=info["layer"],
            centres=info["centres"] or None,
            random_state=info["seed"],
            transform_target=info["transform"],
        )
        loaded._load_targets(model, path)
        loaded._columns = Inputs(model.inputs(), model.metadata())
        names = loaded._columns.all_names
        loaded._set_names([] if made_up(names) else names)
        loaded._adopt(model)
        return loaded

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_model" in state:
            state["_model"] = state["_model"].to_bytes()
            del state["_columns"]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle from an earlier release lacks the parameters and fields of `info_` added since.
        state = {**Estimator().get_params(), **state}
        if "_model" in state:
            model = _core.Model.from_bytes(state["_model"])
            columns = Inputs(model.inputs(), model.metadata())
            state |= {"_model": model, "_columns": columns, "info_": model.info()}
        super().__setstate__(state)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _load_targets(self, model: _core.Model, path: object) -> None:
        """Takes in a file's targets, or refuses them if they are for the other task."""
        raise NotImplementedError

    def _encode_targets(self, y: Any, targets: list[_core.Column]) -> Any:
        """`y` as the numbers or codes of a fitted model's targets."""
        raise NotImplementedError

    def _fitted(self) -> _core.Model:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._model

    def _fit(
        self,
        X: Any,
        y: Any,
        extras: RowExtras,
        targets: list[_core.Column],
        metadata: dict[str, str],
    ) -> None:
        """Fits encoded targets. A failure leaves the estimator as it was."""
        options = fit_options(vars(self))
        layer = None
        if self.layer_weights is not None:
            layer = table(self.layer_weights, "layer_weights", matrix=True)
        inputs = NewInputs([], {}, X)
        if (frame := as_frame(X)) is not None:
            effects = encodes_effects(vars(self))
            inputs = learn_inputs(frame, "X", effects=effects, keep_all=layer is not None)
        x = table(inputs.values, "X", matrix=True)
        values = table_beside(X, y, "y")
        weights, groups, times = extras.tables(X)
        sample_weight = extras.sample_weight
        # scikit-learn wants these words.
        if not (weights is None or on_gpu(sample_weight) or np.asarray(sample_weight).any()):
            raise ValueError("every sample_weight is zero")
        metadata = inputs.metadata | metadata
        model = _core.fit(
            x, values, weights, groups, times, inputs.columns, targets, metadata, layer, options
        )
        self._columns = Inputs(model.inputs(), metadata)
        self._set_names([] if frame is None else text_names(frame))
        self._adopt(model)

    def _continue(
        self, step: Callable[..., _core.Model], X: Any, y: Any, extras: RowExtras, forget: float = 1
    ) -> _core.Model:
        model = self._fitted()
        x = self._inputs(X)
        y = self._encode_targets(self._required(y), model.targets())
        return step(
            model, x, table_beside(X, y, "y"), *extras.tables(X), update_options(vars(self), forget)
        )

    def _required(self, y: Any) -> Any:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        return y

    def _set_names(self, names: list[str]) -> None:
        self.__dict__.pop("feature_names_in_", None)
        if names:
            self.feature_names_in_ = np.array(names, dtype=object)

    def _adopt(self, model: _core.Model) -> None:
        self.info_ = cast(Info, model.info())
        self.n_features_in_ = len(self._columns.all_names)
        self.feature_importances_ = self._for_all_columns(np.array(self.info_["importance"]))
        self._model = model

    def _for_all_columns(self, values: Any, after: int = 0) -> Any:
        """Puts zeros in the last axis for the columns that were left out.

        That axis has a value for each input, and then so many more `after` them.
        """
        places, count = self._columns.places, len(self._columns.all_names)
        if len(places) == count:
            return values
        sources = np.zeros(count + after, np.intp)
        filled = [*places, *range(count, count + after)]
        sources[filled] = range(len(filled))
        spread = take(values, sources, axis=values.ndim - 1)
        return scaled(spread, np.isin(range(count + after), filled).astype(float))

    def _finish(self) -> Self:
        """Comes last in a fit, since the caller may have made warnings raise."""
        for message in self.info_["warnings"]:
            warn(message)
        return self

    def _inputs(self, X: Any, what: str = "X") -> _core.Table:
        frame = as_frame(X)
        named = hasattr(self, "feature_names_in_")
        values = self._columns.encode(X if frame is None else frame, what, named=named)
        x = table(values, what, matrix=True)
        if x.cols != len(self._columns.names):
            raise ValueError(
                f"{what} has {x.cols} features, but {type(self).__name__} is expecting "
                f"{len(self._columns.names)} features as input"
            )
        return x

    def _contributions(self, X: Any) -> Floats:
        """Of shape (rows, outputs, inputs + 1), with the outputs in the model's order."""
        model = self._fitted()
        x = self._inputs(X)
        result = np.empty((x.rows, self.info_["outputs"], x.cols + 1))
        for message in model.contributions(x, result, predict_options(vars(self), None, None)):
            warn(message)
        spread: Floats = self._for_all_columns(result, after=1)
        return spread

    def _predict(
        self,
        X: Any,
        outputs: Sequence[str],
        like: Any,
        interval: str | None = None,
        level: float | None = None,
    ) -> list[Any]:
        model = self._fitted()
        x = self._inputs(X)
        results = predict(model, x, outputs, predict_options(vars(self), interval, level), like)
        return [
            self._for_all_columns(result) if name.endswith("gradient") else result
            for name, result in zip(outputs, results, strict=True)
        ]
