"""Groups, times, transforms, quantiles, forgetting, exports and contributions."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from gprelm import GPRELMClassifier, GPRELMRegressor, GPRELMWarning
from support import bands, gprelm_command, homes, smooth

SMALL = {"layer": "random", "hidden": 20}


def test_groups_and_times_give_the_command_lines_model(tmp_path):
    X, y = smooth(300)
    frame = pd.DataFrame(X).add_prefix("in")
    sites = pd.Series([f"site {row % 60}" for row in range(300)])
    days = pd.date_range("2020-01-01", periods=300)
    frame.assign(site=sites, day=days, y=y).to_csv(tmp_path / "t.csv", index=False)
    for option, column, given in [
        ("--group", "site", {"groups": sites}),
        ("--time", "day", {"times": days}),
    ]:
        other = "day" if column == "site" else "site"
        said = gprelm_command(
            "fit",
            tmp_path / "t.csv",
            "-o",
            tmp_path / "m",
            "--json",
            "--layer",
            "random",
            "--hidden",
            20,
            option,
            column,
            "--ignore",
            other,
        )
        model = GPRELMRegressor(**SMALL).fit(frame, y, **given)
        assert model.info_["estimated_error"] == pytest.approx(json.loads(said)["estimated_error"])
        assert model.info_["held_out_by"] == next(iter(given))


def test_groups_and_times_may_come_in_any_wrapping():
    X, y = smooth(200)

    def error(**given):
        return GPRELMRegressor(**SMALL).fit(X, y, **given).info_["estimated_error"]

    sites = np.arange(200) % 50
    for groups in [
        sites.tolist(),
        sites.astype(float),
        sites.astype(str),
        pd.Categorical(sites),
        sites[:, None],
    ]:
        assert error(groups=groups) == error(groups=sites)
    days = pd.date_range("2020-01-01", periods=200)
    for times in [days.tz_localize("UTC"), days.date, days.astype(str), pd.Series(days)]:
        assert error(times=times) == error(times=days)
    with pytest.raises(ValueError, match="row 3 of groups is missing"):
        error(groups=["a", "b", None] + ["c"] * 197)
    with pytest.raises(ValueError, match="row 1 of times is missing"):
        error(times=days.where(days > days[0]))
    with pytest.raises(ValueError, match="times must be numbers, or dates"):
        error(times=["soon"] * 200)


def test_a_transform_is_suggested_and_remembered(tmp_path):
    X, y = smooth(600)
    y = np.exp(2 * y + np.random.default_rng(1).normal(0, 0.3, 600))
    with pytest.warns(GPRELMWarning, match="the transform log would"):
        GPRELMRegressor(**SMALL).fit(X, y)
    GPRELMRegressor(transform_target="log", **SMALL).fit(X, y).save(tmp_path / "m")
    loaded = GPRELMRegressor.load(tmp_path / "m")
    assert loaded.transform_target == "log"
    assert loaded.predict_interval(X)[0].min() > 0
    with pytest.raises(ValueError, match="transform_target is 'sqrt'"):
        GPRELMRegressor(transform_target="sqrt").fit(X, y)


def test_quantiles_have_an_axis_for_the_targets_only_if_there_are_several():
    X, y = smooth(300)
    assert GPRELMRegressor(**SMALL).fit(X, y).predict_quantiles(X, 0.5).shape == (300, 1)
    model = GPRELMRegressor(**SMALL).fit(X, np.c_[y, -5 * y])
    bounds = np.stack(model.predict_interval(X, 0.8), axis=-1)
    np.testing.assert_allclose(model.predict_quantiles(X, [0.1, 0.9]), bounds)


def test_a_first_gap_warns_even_for_the_mean():
    X, y = smooth(200)
    model = GPRELMRegressor(**SMALL).fit(X, y)
    with pytest.warns(GPRELMWarning, match='"x2" has a missing value'):
        model.predict([[0.5, np.nan, 0.5]])


def test_both_estimators_forget():
    X, y = bands(400)
    for model in GPRELMRegressor(**SMALL), GPRELMClassifier(hidden=20):
        assert (
            model.partial_fit(X, y, forget=0.5).partial_fit(X, y, forget=0.5).info_["rows"] == 600
        )
        with pytest.raises(ValueError, match="forget is 2"):
            model.partial_fit(X, y, forget=2)


def test_an_export_explains_as_its_model_does(tmp_path):
    frame, price = homes(400)
    model = GPRELMClassifier(hidden=40).fit(frame, np.where(price > 110, "dear", "cheap"))
    model.export(tmp_path / "e")
    parts = GPRELMClassifier.load(tmp_path / "e").predict_contributions(frame[:5])
    assert parts.shape == (5, 2, 6)
    np.testing.assert_allclose(parts.sum(axis=2), model.predict_proba(frame[:5]), atol=1e-9)

    model = GPRELMRegressor(hidden=40).fit(frame, price)
    whole = frame.dropna()[:40]
    garden = model.predict_contributions(whole)[:, 3]
    assert garden[whole["garden"]].mean() - garden[~whole["garden"]].mean() == pytest.approx(
        30, abs=3
    )


@pytest.mark.parametrize("rows", [500, 800_000])
def test_the_auc_is_scikit_learns(tmp_path, rows):
    """The larger table has more probabilities than are kept apart."""
    X, y = bands(rows)
    y[::7] = np.random.default_rng(0).integers(3, size=len(y[::7]))
    model = GPRELMClassifier(**SMALL).fit(X[:500], y[:500])
    model.save(tmp_path / "m")
    np.save(tmp_path / "t.npy", np.c_[X, y])
    said = json.loads(gprelm_command("score", tmp_path / "m", tmp_path / "t.npy", "--json"))
    expected = roc_auc_score(y, model.predict_proba(X), multi_class="ovr")
    assert said["auc"] == pytest.approx(expected, abs=1e-12 if rows == 500 else 1e-6)
