"""Each exported graph is run by ONNX Runtime, and compared with the estimator."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

from gprelm import GPRELMClassifier, GPRELMRegressor
from gprelm._onnx import to_onnx
from gprelm._onnx.model_file import ModelFile
from gprelm._onnx.quantiles import quantile
from support import bands, homes, python, smooth, truth

MODELS = Path(__file__).parents[1] / "models"
# Of the predictions' deviation. The largest rounding errors, near 1e-7, are in the sums of trees.
TOLERANCE = 1e-5

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*(never saw|extrapolated|unlike|outside|had none|transform):gprelm.GPRELMWarning"
)


def metadata_of(graph):
    return {entry.key: json.loads(entry.value) for entry in graph.metadata_props}


def encode(graph, X):
    """As a user of the graph would, from its metadata alone."""
    if isinstance(X, np.ndarray):
        return X
    metadata = metadata_of(graph)
    columns = []
    for name, categories in zip(metadata["columns"], metadata["categories"], strict=True):
        values = X[name].astype(object)
        if categories:
            codes = {text: code for code, text in enumerate(categories)}
            values = [np.nan if pd.isna(value) else codes.get(str(value), -1) for value in values]
        columns.append(pd.array(values, dtype="Float64").to_numpy(float, na_value=np.nan))
    return np.column_stack(columns)


def run(graph, X):
    onnx.checker.check_model(graph, full_check=True)
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    results = session.run(None, {"X": encode(graph, X)})
    return {output.name: result for output, result in zip(graph.graph.output, results, strict=True)}


def assert_agrees(model, X, level=0.9, tolerance=TOLERANCE):
    graph = model.to_onnx(level=level)
    results = run(graph, X)
    if isinstance(model, GPRELMClassifier):
        assert list(results) == ["probabilities", "label"]
        classes = metadata_of(graph)["classes"]
        order = [classes.index(str(label)) for label in model.classes_]
        assert np.abs(results["probabilities"][:, order] - model.predict_proba(X)).max() < tolerance
        assert [classes[code] for code in results["label"]] == [str(c) for c in model.predict(X)]
        return
    expected = {"mean": model.predict(X)}
    if model.info_["has_variance"]:
        expected["lower"], expected["upper"] = model.predict_interval(X, level)
    assert list(results) == list(expected)
    deviation = expected["mean"].std(axis=0)
    for name, values in expected.items():
        assert results[name].shape == (len(X), model.info_["outputs"])
        errors = np.abs(results[name].reshape(values.shape) - values)
        assert (errors / deviation).max() < tolerance, name


def description_of(model):
    return ModelFile(model._model.to_bytes()).description


def with_description(model, **changes):
    """The model's bytes with some keys replaced. The export does not look at the checksum."""
    data = model._model.to_bytes()
    end = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:end])
    header["__metadata__"]["model"] = json.dumps(description_of(model) | changes)
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data[end:]


def new_rows():
    """Some lie outside the training rows, and some have gaps."""
    X = np.random.default_rng(1).uniform(-0.2, 1.2, size=(200, 3))
    X[:3][np.eye(3, dtype=bool)] = np.nan
    return X


def rows_for(model):
    """Rows of a pinned model's columns, with gaps and unknown categories."""
    random = np.random.default_rng(0)
    columns = {}
    for column in description_of(model)["schema"]["inputs"]:
        if column["categories"]:
            values = random.choice([*column["categories"], "unknown"], 300)
        else:
            values = column["offset"] + column["scale"] * random.normal(size=300)
        columns[column["name"]] = pd.Series(values).mask(random.uniform(size=300) < 0.05)
    return pd.DataFrame(columns)


@pytest.fixture(scope="module")
def small():
    return GPRELMRegressor(layer="random", hidden=30).fit(*smooth(200))


@pytest.mark.parametrize(
    ("name", "feature"),
    [
        ("v1-grown", "nodes.ridge"),
        ("v2-centres", "nodes.kernel"),
        ("v2-classes", "likelihood.gaussian"),
        ("v2-dual", "nodes.ridge"),
        ("v2-elm", "nodes.ridge"),
        ("v2-fast", "nodes.ridge"),
        ("v2-logistic", "nodes.trees"),
        ("v2-mixed", "posteriors.several"),
        ("v2-multilayer", "nodes.ridge"),
        ("v2-process", "nodes.kernel"),
        ("v2-pseudo-inverse", "nodes.ridge"),
    ],
)
def test_each_kind_of_saved_model_agrees(name, feature):
    estimator = GPRELMClassifier if name in ("v2-classes", "v2-logistic") else GPRELMRegressor
    model = estimator.load(MODELS / f"{name}.gprelm")
    assert feature in description_of(model)["required_features"]
    assert_agrees(model, rows_for(model))


@pytest.mark.parametrize(
    "options",
    [
        {"layer": "random", "hidden": 600, "solver": "primal"},
        {"layer": "random", "hidden": 600, "solver": "dual"},
        {"layer": "random", "hidden": 1},
        {"method": "rbf", "centres": 300},
        {"method": "polynomial", "centres": 40, "degree": 3},
        {"method": "multilayer"},
    ],
    ids=str,
)
def test_each_method_agrees_for_weighted_rows_and_two_targets(options):
    X, y = smooth(400)
    Y = np.column_stack([y, 1000 - 50 * y**2])
    weights = np.random.default_rng(2).uniform(1, 9, len(y))
    # A polynomial's centres are so ill-conditioned that the library's own paths differ by 1e-6.
    tolerance = 1e-4 if options.get("method") == "polynomial" else TOLERANCE
    assert_agrees(GPRELMRegressor(**options).fit(X, Y, weights), new_rows(), tolerance=tolerance)


def test_an_exact_process_without_noise_agrees():
    """Its kernel matrix is nearly singular, and its variance a tiny difference."""
    X, _ = smooth(120)
    model = GPRELMRegressor().fit(X, truth(X))
    assert "nodes.kernel" in description_of(model)["required_features"]
    assert_agrees(model, np.vstack([X, new_rows()]))


def test_a_frame_is_encoded_from_the_metadata():
    X, y = homes(300)
    model = GPRELMRegressor(nodes="ridge", hidden=40).fit(X, y)
    metadata = metadata_of(model.to_onnx())
    assert metadata == {
        "columns": ["größe", "town", "zone", "garden", "rooms"],
        "categories": [[], ["Ayr", "São Paulo", "a, b"], ["2", "10", "33"], ["False", "True"], []],
        "targets": ["price"],
        "level": 0.95,
    }
    new, _ = homes(100, 1)
    new.loc[:9, "town"] = "Oslo"
    new.loc[10:13, "größe"] = [1e9, -1e9, 1e100, -1e100]
    assert_agrees(model, new)


def test_effects_of_combined_columns_agree():
    def table(rows, seed):
        random = np.random.default_rng(seed)
        codes = random.integers(0, [40, 12, 5], size=(rows, 3))
        pairs = np.random.default_rng(9).normal(size=(40, 12))
        X = pd.DataFrame(codes, columns=["a", "b", "c"]).map("level {}".format)
        X["x"] = random.uniform(size=rows)
        y = pairs[codes[:, 0], codes[:, 1]] + X["x"] + 0.1 * random.normal(size=rows)
        return X.mask(random.uniform(size=X.shape) < 0.02), y

    model = GPRELMRegressor(hidden=64).fit(*table(5000, 0))
    new, y = table(500, 1)
    # Neither column tells anything alone, so this score needs the effects of their pairs.
    assert model.score(new, y) > 0.7
    assert "terms.effect" in description_of(model)["required_features"]
    new.loc[:9, "a"] = "unknown"
    assert_agrees(model, new)


@pytest.mark.parametrize("likelihood", ["logistic", "gaussian"])
def test_three_classes_agree(likelihood):
    X, y = bands(400)
    model = GPRELMClassifier(likelihood=likelihood, nodes="ridge", hidden=30)
    assert_agrees(model.fit(X, np.array(["low", "middle", "high"])[y]), new_rows())


def test_classes_keep_the_order_of_the_file():
    model = GPRELMClassifier.load(MODELS / "v2-classes.gprelm")
    assert list(model.classes_) == ["high", "low"]
    assert metadata_of(model.to_onnx())["classes"] == ["low", "high"]


@pytest.mark.parametrize("level", [0.01, 0.5, 0.9999])
def test_any_level_agrees(small, level):
    assert_agrees(small, new_rows(), level)


@pytest.mark.parametrize("transform", ["log", "log1p"])
def test_a_transformed_target_agrees(transform):
    X, y = smooth(300)
    model = GPRELMRegressor(layer="random", transform_target=transform).fit(X, np.exp(y))
    assert f"transform.{transform}" in description_of(model)["required_features"]
    assert_agrees(model, new_rows())


def test_a_transformed_target_cannot_overflow():
    X, y = smooth(100)
    model = GPRELMRegressor(layer="random", hidden=20).fit(X, 1000 + y)
    graph = to_onnx(with_description(model, transform="log"), 0.9)
    for values in run(graph, X).values():
        assert values == pytest.approx(np.full((100, 1), np.exp(230)))


def test_a_fit_with_groups_agrees():
    """Each group has an offset of its own, which a new group's interval must allow for."""
    random = np.random.default_rng(0)
    groups = np.arange(600) // 15
    centres, _ = smooth(40)
    X = centres[groups] + 0.01 * random.normal(size=(600, 3))
    y = truth(X) + 0.3 * random.normal(size=40)[groups] + 0.02 * random.normal(size=600)
    model = GPRELMRegressor(nodes="ridge", hidden=60).fit(X, y, groups=groups)
    assert description_of(model)["least_leverage"] > 0
    assert_agrees(model, np.vstack([X, new_rows()]))


def test_the_least_leverage_takes_the_place_of_smaller_ones(small):
    def width(least):
        results = run(to_onnx(with_description(small, least_leverage=least), 0.9), smooth(50)[0])
        return results["upper"] - results["lower"]

    np.testing.assert_allclose(width(15) / width(3), np.sqrt((1 + 15) / (1 + 3)))


@pytest.mark.parametrize("level", [0.1, 0.3, 0.5, 0.7, 0.9])
def test_a_table_with_one_very_common_input_agrees(level):
    X, y = smooth(1000)
    X[:300] = 0.5
    y[:300] = truth(X[:300]) + np.resize([-0.06, 0.01, 0.04], 300)
    model = GPRELMRegressor(layer="random", hidden=60).fit(X, y)
    counts = ModelFile(model._model.to_bytes()).doubles("calibration.influence")
    assert counts.max() > 16 * np.median(counts)
    assert_agrees(model, new_rows(), level)


@pytest.mark.parametrize(
    ("count", "position", "expected"),
    [(17, 1, 0.5), (17, 1.5, 1), (17, 17.5, 1), (17, 18, 1.5), (16, 4.75, 0.5), (16, 13.25, 1.5)],
)
def test_a_value_of_over_16_usual_counts_is_the_quantile_of_a_range(count, position, expected):
    counts = np.array([1.0, 1, count])
    probability = (position * 3 / counts.sum() + 0.5) / 4
    assert quantile(np.array([2.0, 0, 1]), counts, probability) == pytest.approx(expected)


@pytest.mark.parametrize("rows", [0, 1])
def test_it_takes_any_number_of_rows(rows):
    model = GPRELMRegressor.load(MODELS / "v2-mixed.gprelm")
    graph = model.to_onnx()
    X = encode(graph, rows_for(model))
    whole = run(graph, X)
    for name, values in run(graph, X[:rows]).items():
        np.testing.assert_allclose(values, whole[name][:rows], rtol=1e-9, strict=True)


def test_the_graph_holds_no_training_rows(small):
    X, y = smooth(200)
    saved, exported = small._model.to_bytes(), small.to_onnx().SerializeToString()
    values = [value.tobytes() for value in np.r_[X.ravel(), y]]
    assert all(value in saved for value in values)
    # A random layer is scaled by each column's least value.
    assert sum(value in exported for value in values) <= 4


@pytest.mark.parametrize("method", ["rbf", "polynomial"])
def test_a_kernel_without_centres_is_refused(method):
    model = GPRELMRegressor.load(MODELS / f"v2-{method}.gprelm")
    with pytest.raises(ValueError, match=r"consists of its training rows.*give centres"):
        model.to_onnx()


def test_an_unknown_feature_is_refused_unless_only_training_needs_it(small):
    known = description_of(small)["required_features"]
    with pytest.raises(ValueError, match=r"'nodes\.spline'"):
        to_onnx(with_description(small, required_features=[*known, "nodes.spline"]), 0.95)
    data = with_description(small, required_features=[*known, "training.times"])
    assert to_onnx(data, 0.95) == small.to_onnx()


def test_only_the_export_needs_onnx():
    code = """
import sys
sys.modules["onnx"] = None
import gprelm, support
model = gprelm.GPRELMRegressor(layer="random").fit(*support.smooth(50))
try:
    model.to_onnx()
except ImportError as error:
    print(error)
"""
    assert "pip install gprelm[onnx]" in python(code)


def test_a_sketched_graph_has_the_librarys_bounds_and_is_smaller():
    X, y = smooth(400)
    model = GPRELMRegressor(
        layer="random", hidden=600, sigma=0.01, range=(-6, 6), normalize=False, solver="primal"
    )
    exact = model.fit(X, y).to_onnx().ByteSize()
    upper = model.predict_interval(X)[1]
    model.set_params(variance="sketched")
    assert np.abs(model.predict_interval(X)[1] - upper).max() > 10 * TOLERANCE * y.std()
    assert_agrees(model, X)
    assert model.to_onnx().ByteSize() < exact / 2
