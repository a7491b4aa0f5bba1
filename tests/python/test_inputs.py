"""Arrays and DataFrames as users have them."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gprelm import GPRELMRegressor, GPRELMWarning
from support import homes, python, smooth

X, y = smooth(200)
X = X.astype(np.float32).astype(np.float64)
frame, price = homes(400)


def small():
    return GPRELMRegressor(layer="random", hidden=10, sigma=0.1)


@pytest.fixture(scope="module")
def model():
    return GPRELMRegressor().fit(frame, price)


def misaligned(X):
    records = np.zeros(X.shape, [("flag", "u1"), ("value", "f8")])
    records["value"] = X
    return records["value"]


def read_only(X):
    return np.broadcast_to(X, X.shape)


LAYOUTS = {
    "columns": np.asfortranarray,
    "float32": lambda X: X.astype(np.float32),
    "big-endian": lambda X: X.astype(">f8"),
    "objects": lambda X: X.astype(object),
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "strided": lambda X: X.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "misaligned": misaligned,
    "read-only": read_only,
    "lists": lambda X: X.tolist(),
    "frame": pd.DataFrame,
    "nullable": lambda X: pd.DataFrame(X, dtype="Float64"),
    "frame of objects": lambda X: pd.DataFrame(X, dtype=object),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_layout_makes_no_difference(layout):
    given = LAYOUTS[layout](X)
    assert_allclose(small().fit(given, y).predict(given), small().fit(X, y).predict(X), atol=1e-10)


@pytest.mark.parametrize("layout", ["columns", "float32", "strided", "frame"])
def test_floats_are_not_copied(layout):
    random = np.random.default_rng(0)
    wide, target = LAYOUTS[layout](random.uniform(size=(2000, 100))), random.uniform(size=2000)
    tracemalloc.start()
    small().fit(wide, target).predict(wide)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2000 * 100 * 4 / 2


def test_every_kind_of_missing_value_is_nan():
    holes = np.where(X < 0.1, np.nan, X)
    expected = small().fit(holes, y).predict(holes)
    assert np.isfinite(expected).all()
    for given in (
        np.ma.masked_less(X, 0.1),
        np.where(X < 0.1, None, X),
        pd.DataFrame(holes, dtype="Float64"),
        pd.DataFrame(np.where(X < 0.1, pd.NA, X)),
    ):
        assert_allclose(small().fit(given, y).predict(given), expected, atol=1e-10)


def test_text_categories_and_booleans_are_learned(model):
    new, truth = homes(400, seed=1)
    assert np.median(np.abs(model.predict(new) - truth)) < 5
    assert model.feature_names_in_.tolist() == list(frame)
    assert (model.feature_importances_[1:4] > 0.02).all()


def test_the_same_rows_in_another_form_give_the_same_predictions(model):
    expected = model.predict(frame)
    backwards = pd.CategoricalDtype(["a, b", "unused", "São Paulo", "Ayr"])
    for given in (
        frame.iloc[:, ::-1].assign(remark="ignored"),
        frame.astype({"town": backwards, "zone": float, "garden": int, "rooms": float}),
        frame.astype(object),
        frame.set_axis(range(5), axis=1),
        frame.to_numpy(),
        frame.to_numpy().tolist(),
    ):
        assert_array_equal(model.predict(given), expected)


def test_a_model_with_categories_needs_no_pandas(model, tmp_path):
    model.save(tmp_path / "model")
    rows = [[80, "Ayr", 10, True, None], [50.5, None, 2.0, False, 3]]
    printed = python(
        "import sys\n"
        "class NoPandas:\n"
        "    def find_spec(name, *_):\n"
        "        if name == 'pandas': raise ModuleNotFoundError(name=name)\n"
        "sys.meta_path.insert(0, NoPandas)\n"
        "from gprelm import GPRELMClassifier, GPRELMRegressor\n"
        f"print(*GPRELMRegressor.load('model').predict({rows}))\n"
        "GPRELMClassifier().fit([[n] for n in range(40)], ['a'] * 20 + ['b'] * 20)",
        cwd=tmp_path,
    )
    expected = model.predict(pd.DataFrame(rows, columns=frame.columns))
    assert_allclose(np.array(printed.split(), float), expected)


def test_an_unseen_category_is_predicted_among_the_known_with_a_warning(model):
    with pytest.warns(GPRELMWarning, match="column 'town' of X .* never saw, such as 'Oban'"):
        unseen = model.predict(frame.assign(town="Oban"))
    known = [model.predict(frame.assign(town=town)).mean() for town in frame.town.dropna().unique()]
    assert min(known) < unseen.mean() < max(known)


def test_a_refit_forgets_the_names():
    assert not hasattr(small().fit(frame, price).fit(X, y), "feature_names_in_")


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (frame.drop(columns="zone"), "X has no columns named 'zone'"),
        (pd.concat([frame, frame["zone"]], axis=1), "X has 2 columns named 'zone'"),
        (frame.assign(rooms="many"), "column 'rooms' of X must hold numbers.*many"),
        (frame.assign(rooms=pd.Timestamp(0)), "column 'rooms' of X holds datetime"),
        (frame.to_numpy()[:, :4], r"shape \(400, 4\); it needs 5 columns"),
        (frame.to_numpy()[0], r"shape \(5,\)"),
    ],
)
def test_a_column_that_cannot_be_predicted_from_is_named(model, given, words):
    with pytest.raises(ValueError, match=words):
        model.predict(given)


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (["1.5", "oops", "2.5"] * 400, "holds numbers as text, but 'oops'"),
        ([1.5, "oops", 2.5] * 400, "holds numbers as text, but 'oops'"),
        ([1j] * 1200, "holds complex128 values"),
        ([[1]] * 1200, "holds neither numbers nor text"),
        ([f"name {n % 1100}" for n in range(1200)], "has 1100 different texts"),
    ],
)
def test_a_column_that_cannot_be_learned_is_named(values, words):
    with pytest.raises(ValueError, match=f"column 'odd' of X {words}"):
        small().fit(pd.DataFrame({"odd": values, "plain": 1.0}), np.arange(1200))


def test_only_a_fit_that_makes_an_input_of_each_text_refuses_thousands():
    rows = np.arange(1100)
    many = pd.DataFrame({"odd": [f"name {n % 1001}" for n in rows], "plain": rows})
    assert GPRELMRegressor(hidden=4).fit(many, rows).n_features_in_ == 2
    for parameters in ({"method": "elm"}, {"layer_weights": np.ones((3, 2))}):
        with pytest.raises(ValueError, match="1001 different texts"):
            GPRELMRegressor(**parameters).fit(many, rows)
    with pytest.raises(ValueError, match="holds numbers as text"):
        GPRELMRegressor().fit(many.assign(odd=["oops", *map(str, rows[1:])]), rows)


@pytest.mark.parametrize("shape", [(5, 3), (1, 3)])
def test_an_array_that_repeats_one_value_is_not_taken_for_row_major(shape):
    rows = np.random.default_rng(0).uniform(size=(50, 3))
    model = GPRELMRegressor(layer="random", hidden=9, sigma=0.1).fit(rows, rows.sum(1))
    repeated = np.broadcast_to(rows[0, :1], shape)
    assert_array_equal(model.predict(repeated), model.predict(repeated.copy()))
