"""The numbers and the text that each plot draws."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.calibration import calibration_curve
from sklearn.exceptions import NotFittedError

from gprelm import GPRELMClassifier, GPRELMRegressor, plot
from support import bands, homes, python, smooth

QUICK = {"nodes": "ridge", "hidden": 30}


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture(scope="module")
def regressor():
    return GPRELMRegressor(**QUICK).fit(*smooth(400))


@pytest.fixture(scope="module")
def two_targets():
    X, y = smooth(400)
    return GPRELMRegressor(**QUICK).fit(X, np.column_stack([y, 5 - y**2]))


@pytest.fixture(scope="module")
def prices():
    return GPRELMRegressor(**QUICK).fit(*homes(400))


@pytest.fixture(scope="module")
def classifier():
    X, y = bands(400)
    return GPRELMClassifier(**QUICK).fit(X, np.array(["low", "middle", "high"])[y])


def texts(artists):
    return [artist.get_text() for artist in artists]


def median_rows(X, column, values):
    rows = np.tile(np.nanmedian(X, axis=0), (len(values), 1))
    rows[:, column] = values
    return rows


def band_of(ax, along):
    """The least and the greatest height of the shaded area at each place."""
    x, y = ax.collections[0].get_paths()[0].vertices.T
    return [y[x == place].min() for place in along], [y[x == place].max() for place in along]


def some_homes():
    """Its typical row is 80, Ayr, 33, True and 2."""
    return pd.DataFrame(
        {
            "größe": [140, np.nan, 40, 80, 90, 50],
            "town": [None, "a, b", "Ayr", "Ayr", None, None],
            "zone": pd.Categorical([2, 33, 33, 33, 10, 10]),
            "garden": [False, True, True, True, True, False],
            "rooms": pd.array([5, 1, None, 2, 4, None], dtype="Int64"),
        },
        index=[7, 7, 3, 2, 1, 0],
    )


def typical_homes(**varied):
    return pd.DataFrame(
        {"größe": 80, "town": "Ayr", "zone": 33, "garden": True, "rooms": 2} | varied
    )


def test_importance_has_the_largest_bar_on_top(prices, ax):
    assert plot.importance(prices, ax=ax) is ax
    shares = dict(zip(prices.feature_names_in_, prices.feature_importances_, strict=True))
    names = dict(zip(ax.get_yticks(), texts(ax.get_yticklabels()), strict=True))
    bars = sorted(ax.patches, key=lambda bar: -bar.get_y())
    drawn = [(names[round(bar.get_center()[1])], bar.get_width()) for bar in bars]
    assert drawn == sorted(shares.items(), key=lambda item: -item[1])
    assert not ax.yaxis_inverted()


def test_importance_shows_only_the_largest_of_a_wide_table(ax):
    X = np.random.default_rng(0).normal(size=(400, 30))
    plot.importance(GPRELMRegressor(**QUICK).fit(X, 3 * X[:, 27] + X[:, 4]), ax=ax)
    assert len(ax.patches) == 20
    assert texts(ax.get_yticklabels())[:2] == ["column 27", "column 4"]
    assert "20 of 30" in ax.get_xlabel()


def test_effect_draws_the_mean_and_interval_at_the_medians(regressor, ax):
    X, _ = smooth(103, 1)
    X[:2, :2] = np.nan
    given = X.copy()
    assert plot.effect(regressor, X, 1, level=0.8, ax=ax) is ax
    along, mean = ax.lines[0].get_data()
    assert_allclose(along, np.linspace(np.nanmin(X[:, 1]), np.nanmax(X[:, 1]), 200))
    rows = median_rows(X, 1, along)
    assert_allclose(mean, regressor.predict(rows))
    assert_allclose(band_of(ax, along), regressor.predict_interval(rows, 0.8))
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("column 1", "prediction and 80% interval")
    np.testing.assert_array_equal(X, given)


def test_effect_varies_a_column_of_integers_smoothly(regressor, ax):
    X = np.column_stack([np.arange(31), np.ones((31, 2), int)])
    along, mean = plot.effect(regressor, X, 0, level=None, ax=ax).lines[0].get_data()
    assert_allclose(mean, regressor.predict(median_rows(X, 0, along)))
    assert not ax.collections


@pytest.mark.parametrize(
    ("form", "zone"),
    [
        (lambda X: X, 33),
        (lambda X: X.iloc[:, ::-1], 33),
        # Nothing marks these zones as categories, so they are held at their median.
        (lambda X: X.to_numpy(), 10),
        (lambda X: X.to_numpy().tolist(), 10),
    ],
    ids=["frame", "reordered", "array", "lists"],
)
def test_effect_holds_mixed_columns_at_their_typical_values(prices, form, zone, ax):
    along, mean = plot.effect(prices, form(some_homes()), "rooms", ax=ax).lines[0].get_data()
    assert list(along) == [1, 2, 4, 5]
    assert_allclose(mean, prices.predict(typical_homes(rooms=along, zone=zone)))
    assert ax.get_xlabel() == "rooms"


@pytest.mark.parametrize(
    ("column", "name", "shown"),
    [("town", "town", ["Ayr", "a, b"]), (2, "zone", [33, 10]), (3, "garden", [True, False])],
)
def test_effect_shows_the_commonest_categories(prices, column, name, shown, ax):
    plot.effect(prices, some_homes(), column, most=2, ax=ax)
    rows = typical_homes(**{name: shown})
    assert (ax.get_xlabel(), texts(ax.get_xticklabels())) == (name, [str(each) for each in shown])
    assert_allclose(ax.lines[0].get_data(), [ax.get_xticks(), prices.predict(rows)])
    bars = np.array(ax.collections[0].get_segments())
    assert_allclose(bars[:, :, 1].T, prices.predict_interval(rows))


def test_effect_spells_whole_categories_as_they_are_beside_a_gap(prices, ax):
    X, _ = homes(50, 1)
    plot.effect(prices, X, "zone", ax=ax)
    assert sorted(texts(ax.get_xticklabels())) == ["10", "2", "33"]


def test_effect_takes_the_chosen_target(two_targets, ax):
    X, _ = smooth(51, 1)
    along, mean = plot.effect(two_targets, X, 0, target=1, ax=ax).lines[0].get_data()
    rows = median_rows(X, 0, along)
    assert_allclose(mean, two_targets.predict(rows)[:, 1])
    assert_allclose(band_of(ax, along), np.array(two_targets.predict_interval(rows))[:, :, 1])


def test_effect_draws_the_probability_of_each_class(classifier, ax):
    X, _ = bands(51, 1)
    plot.effect(classifier, X, 0, ax=ax)
    rows = median_rows(X, 0, ax.lines[0].get_xdata())
    assert_allclose([line.get_ydata() for line in ax.lines], classifier.predict_proba(rows).T)
    assert texts(ax.get_legend().get_texts()) == ["high", "low", "middle"]


def test_a_model_without_variance_has_an_effect_but_no_calibration(ax):
    X, y = smooth(101)
    model = GPRELMRegressor("elm", sigma=0, hidden=8).fit(X, y)
    along, mean = plot.effect(model, X, 0, ax=ax).lines[0].get_data()
    assert_allclose(mean, model.predict(median_rows(X, 0, along)), atol=1e-9)
    assert (len(ax.collections), ax.get_ylabel()) == (0, "prediction")
    with pytest.raises(ValueError, match="sigma 0"):
        plot.calibration(model, X, y, ax=ax)


def test_calibration_follows_the_diagonal_for_rows_like_the_fits(prices, ax):
    assert plot.calibration(prices, *homes(1000, 1), ax=ax) is ax
    nominal, observed = ax.lines[0].get_data()
    assert (min(nominal), max(nominal)) == (0.1, 0.95)
    assert_allclose(observed, nominal, atol=0.1)


def test_calibration_counts_the_covered_rows_of_each_target(two_targets, ax):
    X, _ = smooth(20, 1)
    lower, upper = two_targets.predict_interval(X, 0.05)
    y = pd.DataFrame((lower + upper) / 2, columns=["near", "far"])
    y.loc[:4, "near"] += 100
    y.loc[:14, "far"] -= 100
    plot.calibration(two_targets, X, y, ax=ax)
    assert [set(line.get_ydata()) for line in ax.lines[:2]] == [{0.75}, {0.25}]
    assert texts(ax.get_legend().get_texts()) == ["near", "far"]


def test_reliability_of_two_classes_is_scikit_learns(ax):
    X, y = smooth(1400)
    labels = np.where(y + np.random.default_rng(1).normal(0, 0.3, 1400) > 1, "yes", "no")
    model = GPRELMClassifier(**QUICK).fit(X[:400], labels[:400])
    X, labels = X[400:], labels[400:]
    plot.calibration(model, X, pd.Series(labels), ax=ax)
    observed, predicted = calibration_curve(
        labels == "yes", model.predict_proba(X)[:, 1], n_bins=10
    )
    assert_allclose(ax.lines[0].get_data(), [predicted, observed])
    assert ax.get_xlabel() == "probability of yes"


def test_reliability_of_more_classes_is_that_of_the_predicted_one(classifier, ax):
    X, y = bands(1000, 1)
    labels = np.array(["low", "middle", "high"])[y]
    plot.calibration(classifier, X, labels, ax=ax)
    right, confidence = classifier.predict(X) == labels, classifier.predict_proba(X).max(axis=1)
    observed, predicted = calibration_curve(right, confidence, n_bins=10)
    assert_allclose(ax.lines[0].get_data(), [predicted, observed])


def test_names_with_dollars_stay_plain_text():
    """As formulas these are malformed, so drawing one would fail."""
    x, y = smooth(200)
    X = pd.DataFrame({"$x^$": x[:, 0], "$c^$": np.where(x[:, 1] > 0.5, "$a^$", "$b^$")})
    classifier = GPRELMClassifier(**QUICK).fit(X, np.where(y > 1, "$n^$", "_$y^$"))
    Y = pd.DataFrame({"$p^$": y, "$q^$": -y})
    regressor = GPRELMRegressor(**QUICK).fit(X, Y)
    figure = Figure()
    axes = figure.subplots(4)
    plot.importance(classifier, ax=axes[0])
    plot.effect(classifier, X, "$c^$", ax=axes[1])
    plot.calibration(classifier, X, classifier.predict(X), ax=axes[2])
    plot.calibration(regressor, X, Y, ax=axes[3])
    figure.draw_without_rendering()
    assert sorted(texts(axes[0].get_yticklabels())) == ["$c^$", "$x^$"]
    assert texts(axes[1].get_legend().get_texts()) == ["$n^$", "_$y^$"]


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda model, X, y: plot.importance(model, most=0), "most is 0"),
        (lambda model, X, y: plot.effect(model, X, "age"), "no column named 'age'"),
        (lambda model, X, y: plot.effect(model, X, 3), "position from 0 to 2"),
        (lambda model, X, y: plot.effect(model, X, 0, target=1), "target is 1"),
        (lambda model, X, y: plot.effect(model, X[:0], 0), "needs rows"),
        (lambda model, X, y: plot.effect(model, X * np.nan, 0), "only missing values"),
        (lambda model, X, y: plot.calibration(model, X, y[1:]), r"y has shape \(29,\)"),
        (lambda model, X, y: plot.calibration(model, X, y * np.nan), "y has missing values"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_figure(regressor, draw, message):
    with pytest.raises(ValueError, match=message):
        draw(regressor, *smooth(30))
    assert not pyplot.get_fignums()


def test_labels_of_another_kind_are_refused(classifier, ax):
    with pytest.raises(ValueError, match="none of the model's classes, such as 'high'"):
        plot.calibration(classifier, *bands(30), ax=ax)


def test_an_unfitted_model_is_refused(ax):
    with pytest.raises(NotFittedError):
        plot.importance(GPRELMRegressor(), ax=ax)


def test_without_axes_each_plot_gets_its_own_figure(regressor):
    matplotlib.use("agg")
    first, second = plot.importance(regressor), plot.importance(regressor)
    assert pyplot.get_fignums() == [first.figure.number, second.figure.number]
    pyplot.close("all")


def test_only_drawing_needs_matplotlib():
    code = """
import sys
sys.modules["matplotlib"] = None
import gprelm.plot, support
model = gprelm.GPRELMRegressor(layer="random").fit(*support.smooth(50))
try:
    gprelm.plot.importance(model)
except ImportError as error:
    print(error)
"""
    assert "pip install gprelm[plot]" in python(code)
