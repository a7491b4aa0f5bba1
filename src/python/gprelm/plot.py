"""Plots of a fitted estimator. They need matplotlib: pip install gprelm[plot].

Each function draws on `ax`, or else on a new figure, and returns the axes.
"""

import datetime
import numbers
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from ._arrays import Data, Floats
from ._classifier import GPRELMClassifier
from ._frames import Frame, as_frame, text_names
from ._regressor import GPRELMRegressor
from ._rows import seconds_of
from ._values import missing

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

__all__ = ["calibration", "effect", "importance"]

_Model: TypeAlias = GPRELMRegressor | GPRELMClassifier
_Array: TypeAlias = NDArray[Any]

# Names come from the user's table, and matplotlib would read "$a$" in one as a formula.
_PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
_CURVE_POINTS = 200
# A column with no more distinct numbers than this probably takes no others.
_FEW_NUMBERS = 20
_LEVELS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
_BINS = 10


def importance(model: _Model, *, most: int = 20, ax: "Axes | None" = None) -> "Axes":
    """A bar for each input's `feature_importances_`: the `most` largest, from the top down."""
    check_is_fitted(model)
    _require_count(most)
    shares = model.feature_importances_
    names = getattr(model, "feature_names_in_", [f"column {at}" for at in range(len(shares))])
    shown = np.argsort(-shares, kind="stable")[:most]
    places = -np.arange(len(shown))

    ax = _axes(ax)
    ax.barh(places, shares[shown])
    ax.set_yticks(places, [names[at] for at in shown], **_PLAIN)
    cut = f" (the largest {most} of {len(shares)})" if len(shares) > most else ""
    ax.set_xlabel(f"importance{cut}")
    return ax


def effect(
    model: _Model,
    X: Data,
    column: str | int,
    *,
    level: float | None = 0.95,
    target: int = 0,
    most: int = 20,
    ax: "Axes | None" = None,
) -> "Axes":
    """The prediction along one column of `X`, which is given by its name or position.

    The other columns are held at their median or commonest value in `X`. Numbers run from the
    column's least to its greatest. Of categories, the `most` commonest are shown, in that order.

    For a regressor it draws the mean of the target at position `target`, with its interval unless
    `level` is None or the model has no variance. For a classifier it draws each class's
    probability.
    """
    check_is_fitted(model)
    _require_count(most)
    if (frame := as_frame(X)) is not None and not frame.is_pandas:
        column = _find_column(frame.labels, len(frame.labels), column)[1]
        table, names = _in_model_order(model, frame)
    else:
        table = _as_table(X)
        names = list(getattr(table, "columns", getattr(model, "feature_names_in_", [])))
    place, name = _find_column(names, table.shape[1], column)
    rows, steps, categorical = _sweep(table, place, most)
    if len(steps) == 0:
        raise ValueError(f"column {column!r} of X has only missing values")
    along = np.arange(len(steps)) if categorical else steps
    # A line between two categories would suggest values between them.
    style = "o" if categorical else "o-" if len(steps) <= _FEW_NUMBERS else "-"

    if isinstance(model, GPRELMClassifier):
        probabilities = model.predict_proba(rows)
        ax = _axes(ax)
        _legend(ax, ax.plot(along, probabilities, style), model.classes_)
        ax.set_ylabel("probability")
    else:
        mean, *bounds = _mean_and_bounds(model, rows, target, level)
        ax = _axes(ax)
        colour = ax.plot(along, mean, style)[0].get_color()
        if bounds:
            draw = ax.vlines if categorical else ax.fill_between
            draw(along, bounds[0], bounds[1], color=colour, alpha=0.3)
        ax.set_ylabel(
            f"prediction and {100 * level:g}% interval" if bounds and level else "prediction"
        )
    if categorical:
        labels = [str(step) for step in steps]
        ax.set_xticks(along, labels, rotation=45, ha="right", rotation_mode="anchor", **_PLAIN)
    ax.set_xlabel(name, **_PLAIN)
    return ax


def calibration(model: _Model, X: Data, y: Data, *, ax: "Axes | None" = None) -> "Axes":
    """Whether the model's uncertainty is right on these rows, which it should not have seen.

    For a regressor it draws the observed against the nominal coverage of the intervals, with a line
    for each target. `y` must have the targets in the order of the fit.

    For a classifier it draws a reliability diagram: in each of ten bins of probability, how often
    the class occurred against its mean probability. The class is the second of two, or of more the
    one predicted for the row.

    A calibrated model follows the diagonal.
    """
    check_is_fitted(model)
    if isinstance(model, GPRELMClassifier):
        predicted, observed = _reliability(model, X, y)
        ax = _axes(ax)
        ax.plot(predicted, observed, "o-")
        which = model.classes_[1] if len(model.classes_) == 2 else "the predicted class"
        ax.set_xlabel(f"probability of {which}", **_PLAIN)
        ax.set_ylabel("observed frequency")
    else:
        coverage = _coverage(model, X, y)
        ax = _axes(ax)
        lines = ax.plot(_LEVELS, coverage, "o-")
        if len(lines) > 1:
            _legend(ax, lines, text_names(y) or [f"target {at}" for at in range(len(lines))])
        ax.set_xlabel("nominal coverage")
        ax.set_ylabel("observed coverage")
    ax.plot([0, 1], [0, 1], "--", color="grey", zorder=1)
    return ax


def _axes(ax: "Axes | None") -> "Axes":
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ModuleNotFoundError as error:
        raise ImportError("plots need matplotlib: pip install gprelm[plot]") from error
    return pyplot.subplots(layout="constrained")[1]


def _legend(ax: "Axes", lines: Sequence["Artist"], names: Any) -> None:
    # The names are set afterwards, since a legend may drop those that start with an underscore.
    legend = ax.legend(lines, [""] * len(lines))
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=str(name), **_PLAIN)


def _require_count(most: int) -> None:
    if not isinstance(most, numbers.Integral) or most < 1:
        raise ValueError(f"most is {most!r}; use a whole number, 1 or more")


def _mean_and_bounds(
    model: GPRELMRegressor, rows: Any, target: int, level: float | None
) -> list[Floats]:
    targets = model.info_["outputs"]
    if target not in range(targets):
        raise ValueError(f"target is {target!r}; use a position from 0 to {targets - 1}")
    results = [model.predict(rows)]
    if level is not None and model.info_["has_variance"]:
        results += model.predict_interval(rows, level)
    return [result.reshape(-1, targets)[:, target] for result in results]


def _coverage(model: GPRELMRegressor, X: Any, y: Any) -> Floats:
    """A row for each of `_LEVELS`, and a column for each target."""
    if not model.info_["has_variance"]:
        raise ValueError("a model with sigma 0 has no intervals, and so no calibration")
    truth = _targets(y, len(X), model.info_["outputs"]).astype(np.float64)
    coverage = []
    for level in _LEVELS:
        lower, upper = (bound.reshape(truth.shape) for bound in model.predict_interval(X, level))
        coverage.append(((lower <= truth) & (truth <= upper)).mean(axis=0))
    return np.array(coverage)


def _reliability(model: GPRELMClassifier, X: Any, y: Any) -> tuple[Floats, Floats]:
    """The mean probability and the observed frequency, in each bin that has rows."""
    labels = _targets(y, len(X), 1)
    is_class = labels.astype(object) == model.classes_.astype(object)
    if not is_class.any():
        raise ValueError(f"y has none of the model's classes, such as {model.classes_.item(0)!r}")
    probabilities = model.predict_proba(X)
    chosen = np.arange(len(X)), (1 if len(model.classes_) == 2 else probabilities.argmax(axis=1))
    predicted, occurred = probabilities[chosen], is_class[chosen]
    bins = np.minimum(predicted * _BINS, _BINS - 1).astype(int)
    members = [bins == number for number in np.unique(bins)]
    return (
        np.array([predicted[rows].mean() for rows in members]),
        np.array([occurred[rows].mean() for rows in members]),
    )


def _targets(y: Any, rows: int, targets: int) -> _Array:
    values = np.asarray(y)
    if rows == 0 or values.shape not in [(rows, targets), *([(rows,)] if targets == 1 else [])]:
        raise ValueError(
            f"y has shape {values.shape}, but X has {rows} rows and the model {targets} targets"
        )
    if missing(values).any():
        raise ValueError("y has missing values; drop their rows")
    return values.reshape(rows, targets)


def _as_table(X: Any) -> Any:
    """A DataFrame or an array."""
    if not hasattr(X, "iloc") and not isinstance(X, np.ndarray):
        # NumPy would otherwise turn the numbers beside a text into text.
        X = np.asarray(X, dtype=object)
    if X.ndim != 2 or len(X) == 0:
        raise ValueError(f"X has shape {X.shape}; it needs rows and columns")
    return X


def _in_model_order(model: _Model, frame: Frame) -> tuple[Any, list[object]]:
    """A frame as an array of objects that the model takes by position, and its columns' labels."""
    named = hasattr(model, "feature_names_in_")
    places = frame.find(model._columns.all_names, "X", required=named) or range(len(frame.labels))
    table = np.empty((frame.rows, len(places)), object)
    for at, place in enumerate(places):
        table[:, at] = frame.column(place).to_list()
    return _as_table(table), [frame.labels[place] for place in places]


def _find_column(names: list[Any], count: int, column: str | int) -> tuple[int, str]:
    """Its position among so many columns, and its name."""
    if isinstance(column, str):
        if column not in names[:count]:
            raise ValueError(f"X has no column named {column!r}")
        return names.index(column), column
    if not isinstance(column, numbers.Integral) or not 0 <= column < count:
        raise ValueError(f"column is {column!r}; use a name, or a position from 0 to {count - 1}")
    name = names[column] if column < len(names) else None
    return int(column), name if isinstance(name, str) else f"column {column}"


def _sweep(table: Any, place: int, most: int) -> tuple[Any, _Array, bool]:
    """Typical rows that differ in one column, that column's values, and if they are categories."""
    is_frame = hasattr(table, "iloc")
    columns = [values for _, values in table.items()] if is_frame else list(table.T)
    values, categorical = _present(columns[place])
    if len(values) > 0 and all(
        isinstance(value, datetime.date | np.datetime64) for value in values
    ):
        seconds = seconds_of(values)
        steps = np.linspace(seconds.min(), seconds.max(), _CURVE_POINTS).astype("datetime64[s]")
        steps, categorical = steps.astype(object), False
    elif categorical:
        steps = np.array([value for value, _ in Counter(values).most_common(most)], dtype=object)
    else:
        steps = np.unique(values.astype(np.float64))
        if len(steps) > _FEW_NUMBERS:
            steps = np.linspace(steps[0], steps[-1], _CURVE_POINTS)

    # Copying the values from the table keeps each column's type.
    copies = np.zeros(len(steps), int)
    if is_frame:
        rows = table.iloc[copies].reset_index(drop=True)
        for at, own in enumerate(columns):
            rows.isetitem(at, steps if at == place else own.array.take(copies + _typical_row(own)))
    else:
        rows = np.array([[own[_typical_row(own)] for own in columns]], dtype=object)[copies]
        rows[:, place] = steps
    return rows, steps, categorical


def _present(column: Any) -> tuple[_Array, bool]:
    """A column's values that are not missing, and whether they are categories."""
    values = np.asarray(column[~np.asarray(missing(column))])
    if column.dtype.name == "category":
        return values, True
    if values.dtype != object:
        return values, values.dtype.kind not in "fiu"
    return values, not all(
        isinstance(value, numbers.Number) and not isinstance(value, bool) for value in values
    )


def _typical_row(column: Any) -> int:
    """A row with the column's commonest category or median.

    Of two middle numbers it takes the lower, since the column may never lie between them.
    """
    values, categorical = _present(column)
    if len(values) == 0:
        return 0
    if categorical:
        typical = list(values).index(Counter(values).most_common(1)[0][0])
    else:
        typical = int(np.argsort(values)[(len(values) - 1) // 2])
    return int(np.flatnonzero(~np.asarray(missing(column)))[typical])
