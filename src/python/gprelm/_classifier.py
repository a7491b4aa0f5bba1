"""Classification."""

import weakref
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from . import _core
from ._arrays import Data, Floats, Result
from ._categories import Codes, label_metadata, read_labels, spell, trimmed
from ._estimator import Estimator, incremental
from ._frames import text_names
from ._gpu import on_gpu, to_host
from ._locks import in_turn
from ._results import look_up, take
from ._rows import RowExtras
from ._typing import Self
from ._values import missing
from ._warnings import warn

# Finding the codes takes longer than predicting a row. They are kept apart from the estimators,
# which a prediction must not change, and beside the `classes_` that they are of.
_known_codes: weakref.WeakKeyDictionary[Any, tuple[NDArray[Any], NDArray[np.intp]]] = (
    weakref.WeakKeyDictionary()
)


class GPRELMClassifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    __doc__ = f"""A Gaussian-process extreme learning machine for classes.
    {Estimator.__doc__}classes_ : array
        The labels, sorted. This is the order of `predict_proba`'s columns.
    """

    classes_: NDArray[Any]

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
        return self._fit_classes(X, y, None, RowExtras(sample_weight, groups, times))

    @incremental
    @in_turn
    def partial_fit(
        self,
        X: Data,
        y: Data,
        classes: ArrayLike | None = None,
        sample_weight: Data | None = None,
        *,
        groups: Data | None = None,
        times: Data | None = None,
        forget: float = 1,
    ) -> Self:
        """Adds rows, exactly. The first call settles the scaling, the layer and the classes.

        Give it `classes` if its rows may lack some. Each earlier row then counts as the fraction
        `forget` of what it did.
        """
        extras = RowExtras(sample_weight, groups, times)
        if not self.__sklearn_is_fitted__():
            return self._fit_classes(X, y, classes, extras)
        if classes is not None:
            _codes(np.asarray(to_host(classes)), self._model.targets()[0], "classes")
        self._adopt(self._continue(_core.update, X, y, extras, forget))
        return self._finish()

    def predict(self, X: Data, *, like: Data | None = None) -> NDArray[Any] | Any:
        """The most probable class of each row."""
        self._fitted()
        if on_gpu(like) and self.classes_.dtype.kind not in "biuf":
            raise TypeError(
                "the classes are not numbers, so a GPU cannot hold them; leave out like"
            )
        codes = self._predict(X, ["label"], like)[0]
        return look_up(self.classes_.take(np.argsort(self._class_codes())), codes)

    def predict_proba(self, X: Data, *, like: Data | None = None) -> Result:
        """Each class's calibrated probability, of shape (rows, classes)."""
        return take(self._predict(X, ["probability"], like)[0], self._class_codes(), axis=1)

    def predict_gradient(self, X: Data, *, like: Data | None = None) -> Result:
        """The derivatives of each class's probability, of shape (rows, classes, inputs).

        Under the "gaussian" likelihood they are those of its one-hot output.
        """
        return take(self._predict(X, ["gradient"], like)[0], self._class_codes(), axis=1)

    def predict_contributions(self, X: Data) -> Floats:
        """Each input's part in each probability, of shape (rows, classes, inputs + 1).

        The last is the baseline, and together they add up to the probability.
        """
        return self._contributions(X).take(self._class_codes(), axis=1)

    def _fit_classes(self, X: Any, y: Any, classes: Any, extras: RowExtras) -> Self:
        labels = _labels(self._required(y))
        known = np.unique(labels if classes is None else to_host(classes))
        target = _core.Column(next(iter(trimmed(text_names(y))), ""), spell(known))
        if known.dtype.kind in "OU" and (example := _core.doubt_classes(target.categories)):
            warn(
                f"the {len(known)} classes of y look like measurements, such as {example!r}; if "
                "they are, make them numbers and use GPRELMRegressor"
            )
        self._fit(X, _codes(labels, target, "y"), extras, [target], label_metadata(known))
        self.classes_ = known
        return self._finish()

    def _class_codes(self) -> NDArray[np.intp]:
        """The model's code for each of `classes_`. A file may list its classes in any order."""
        if (known := _known_codes.get(self)) is None or known[0] is not self.classes_:
            codes = _codes(self.classes_, self._model.targets()[0], "classes_").astype(np.intp)
            known = _known_codes[self] = self.classes_, codes
        return known[1]

    def _load_targets(self, model: _core.Model, path: object) -> None:
        categories = model.targets()[0].categories
        if not categories:
            raise ValueError(f"{path} holds a regressor; use GPRELMRegressor.load")
        self.classes_ = np.sort(read_labels(categories, model.metadata()))

    def _encode_targets(self, y: Any, targets: list[_core.Column]) -> Any:
        return _codes(_labels(y), targets[0], "y")


def _labels(y: Any) -> NDArray[Any]:
    # Given pandas's nullable integers or booleans, column_or_1d would make floats of them.
    y = y.to_numpy() if hasattr(y, "iloc") else to_host(y)
    labels: NDArray[Any] = column_or_1d(y, warn=True)
    if missing(labels).any():
        raise ValueError(f"row {missing(labels).argmax() + 1} of y is NaN or missing; drop it")
    assert_all_finite(labels, input_name="y")
    check_classification_targets(labels)
    return labels


def _codes(labels: NDArray[Any], target: _core.Column, what: str) -> Floats:
    distinct, places = np.unique(labels, return_inverse=True)
    spellings = spell(distinct)
    codes = Codes(target.categories).of(spellings)
    if (codes < 0).any():
        raise ValueError(
            f"{what} has the class {spellings[codes.argmin()]!r}, which the model lacks; list "
            "every class in `classes` in the first call of partial_fit"
        )
    return codes[places]
