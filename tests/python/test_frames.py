"""One table, whatever holds it: CSV, Parquet, pandas, polars or pyarrow."""

import datetime
import decimal
import io
import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from os import environ
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyarrow import parquet

from gprelm import GPRELMClassifier, GPRELMRegressor, GPRELMWarning, plot
from support import gprelm_command, smooth

LIBRARIES = {"pandas": lambda frame: frame, "polars": pl.from_pandas, "pyarrow": pa.table}
SMALL = ["--layer", "random", "--hidden", "10"]


def small():
    return GPRELMRegressor(layer="random", hidden=10)


def orders(rows=300):
    """A column of each kind, each with gaps."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "size": random.uniform(1, 9, rows),
            "count": pd.array(random.integers(0, 5, rows), dtype="Int64"),
            "town": random.choice(["Ayr", "São Paulo", "a, b", "None"], rows),
            "grade": pd.Categorical(random.choice(["x", "y"], rows)),
            "rush": pd.array(random.uniform(size=rows) < 0.5, dtype="boolean"),
            "when": pd.to_datetime(random.integers(16e11, 17e11, rows), unit="ms"),
        }
    )
    y = frame["size"] + (frame.town == "Ayr") + np.sin(frame.when.dt.hour / 4) + frame.rush
    y = y.astype(float).rename("y")
    for name in frame:
        frame.loc[random.choice(rows, 3), name] = None
    return frame, y


X, y = orders()


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["compiled", "pyarrow"])
def decoder(request, tmp_path, monkeypatch):
    if request.param == "pyarrow":
        script = tmp_path / "decoder"
        script.write_text(f"#!{sys.executable}\nimport _gprelm_parquet as p\nexit(p.main())\n")
        script.chmod(0o755)
        monkeypatch.setenv("GPRELM_PARQUET", str(script))


@pytest.fixture(scope="module")
def model():
    return GPRELMRegressor().fit(X, y)


def predicted(*arguments):
    text = gprelm_command("predict", *arguments)
    return pd.read_csv(io.StringIO(text))


def refusal(*arguments, **options):
    done = subprocess.run([environ["GPRELM_COMMAND"], *arguments], capture_output=True, **options)
    assert done.returncode == 1
    return done.stderr.decode()


@pytest.mark.parametrize("library", LIBRARIES)
def test_every_library_gives_the_same_model_and_goes_by_name(library, model):
    convert = LIBRARIES[library]
    own = GPRELMRegressor().fit(convert(X.set_axis(np.arange(300) ** 2)), convert(y.to_frame()))
    assert own.feature_names_in_.tolist() == list(X)
    shuffled = convert(X.iloc[:, ::-1].assign(remark="ignored"))
    for fitted in (own, model):
        assert_array_equal(fitted.predict_interval(shuffled), model.predict_interval(X))
    with pytest.raises(ValueError, match="no columns named 'town'"):
        own.predict(convert(X.drop(columns="town")))


def test_lazy_frames_and_batches_are_frames(model):
    for given in (pl.from_pandas(X).lazy(), pa.table(X.iloc[:, ::-1]).to_batches()[0]):
        assert_array_equal(model.predict(given), model.predict(X))


@pytest.mark.usefixtures("decoder")
def test_csv_and_parquet_give_the_frames_model(model):
    table = X.assign(y=y)
    table.to_csv("t.csv", index=False)
    table.set_axis(np.arange(300)[::-1] ** 2).to_parquet("t.parquet", row_group_size=70)
    pl.from_pandas(table).write_parquet("polars.parquet")
    for file in ("t.csv", "t.parquet", "polars.parquet"):
        gprelm_command("fit", file, "-o", "m")
        assert_array_equal(GPRELMRegressor.load("m").predict_interval(X), model.predict_interval(X))
    model.save("m")
    assert_allclose(predicted("m", "t.parquet").prediction, model.predict(X), rtol=1e-12)


@pytest.mark.usefixtures("decoder")
def test_parquet_keeps_its_types():
    rows = np.arange(12)
    table = {
        "nested": [[1, 2]] * 12,
        "id": 2**60 + rows % 2,
        "price": [decimal.Decimal(int(n)) / 10 for n in rows],
        "region": ["NA", "?", None, "EU"] * 3,
        "day": [datetime.date(1970, 1, 2)] * 12,
        "wait": pa.array([1500] * 12, pa.duration("ms")),
        "y": rows / 7,
    }
    parquet.write_table(pa.table(table), "t.parquet")
    assert 'column 1 "nested" has the type "list' in refusal("fit", "t.parquet", "-o", "m")
    options = ["--ignore", "nested", "--categorical", "id", "--json", *SMALL]
    inputs = json.loads(gprelm_command("fit", "t.parquet", "-o", "m", *options))["schema"]["inputs"]
    assert inputs[0]["categories"] == [str(2**60), str(2**60 + 1)]
    assert (inputs[2]["categories"], inputs[2]["missing"]) == (["?", "EU", "NA"], 3)
    assert [inputs[at]["fill"] for at in (1, 3, 4)] == pytest.approx([0.55, 86400, 1.5])
    assert_array_equal(predicted("m", "t.parquet", "--keep", "id").id, table["id"])


@pytest.mark.usefixtures("decoder")
def test_a_pandas_index_is_not_the_target_and_its_categories_hold():
    frame = pd.DataFrame({"zone": pd.Categorical([2, 10] * 6), "y": np.arange(12) / 7})
    frame.set_axis(pd.Index(np.arange(12) ** 2, name="key")).to_parquet("t.parquet")
    schema = json.loads(gprelm_command("fit", "t.parquet", "-o", "m", "--json", *SMALL))["schema"]
    found = [(each["name"], each["categories"]) for each in schema["inputs"] + schema["targets"]]
    assert found == [("key", []), ("zone", ["2", "10"]), ("y", [])]


@pytest.mark.usefixtures("decoder")
def test_parquet_that_cannot_be_read_says_why(tmp_path):
    X.assign(y=y).to_parquet("t.parquet")
    whole = (tmp_path / "t.parquet").read_bytes()
    assert "cannot be piped" in refusal("fit", "-", "-o", "m", input=whole)
    absent = {**environ, "GPRELM_PARQUET": "./absent"}
    assert "gprelm[parquet]" in refusal("fit", "t.parquet", "-o", "m", env=absent)
    for damaged in (whole[:-20], whole[:5] + bytes(200) + whole[205:]):
        (tmp_path / "t.parquet").write_bytes(damaged)
        assert "cannot read t.parquet as Parquet" in refusal("fit", "t.parquet", "-o", "m")


@pytest.mark.parametrize("labels", [[0, 1, 2], [2021, 7, 3], [0.5, 1.5, 2.5], [(1, 2), (1, 3), 4]])
def test_labels_of_any_type_are_names(labels):
    numbers, target = smooth(100)
    frame = pd.DataFrame(numbers, columns=labels)
    fitted = pickle.loads(pickle.dumps(small().fit(frame, target)))
    assert not hasattr(fitted, "feature_names_in_")
    for given in (frame.iloc[:, [2, 0, 1]], pd.DataFrame(numbers)):
        assert_allclose(fitted.predict(given), fitted.predict(numbers), atol=1e-12)


@pytest.mark.parametrize("library", LIBRARIES)
def test_numbers_and_dates_in_text_are_read(library):
    plain = pd.DataFrame({"a": [1.5, np.nan, 2.25] * 20, "when": pd.date_range("2024", periods=60)})
    text = pd.DataFrame(
        {"a": ["1,5", "#N/A", "2,25"] * 20, "when": plain.when.dt.strftime("%d/%m/%Y")}
    )
    with pytest.warns(GPRELMWarning, match="column 'a' of X holds numbers as text"):
        fitted = small().fit(LIBRARIES[library](text), np.arange(60))
    expected = small().fit(plain, np.arange(60)).predict(plain)
    assert_array_equal(fitted.predict(plain), expected)
    assert_allclose(fitted.predict(LIBRARIES[library](text[1:3])), expected[1:3])


@pytest.mark.parametrize("pattern", ["${:,.2f}", "{}%", "np.float64({}.5)", "{} kg", "0{}/01/24"])
def test_wrapped_numbers_and_doubtful_dates_are_pointed_out(pattern):
    frame = pd.DataFrame({"odd": [pattern.format(1 + n % 5) for n in range(60)], "a": range(60)})
    with pytest.warns(GPRELMWarning, match="column 'odd' of X was taken for categories, but"):
        small().fit(frame, np.arange(60))


def test_measurements_as_classes_are_pointed_out():
    labels = [f"{n % 25}.5 kg" for n in range(100)]
    with pytest.warns(GPRELMWarning, match="classes of y look like measurements"):
        GPRELMClassifier(layer="random", hidden=5).fit(np.arange(100)[:, None], labels)


def test_identifiers_and_empty_columns_are_left_out_but_keep_their_places():
    numbers, target = smooth(80)
    useful = pd.DataFrame(numbers, columns=list("abc"))
    frame = useful.assign(id=[f"n{n}" for n in range(80)], void=np.nan)[
        ["id", "a", "void", "b", "c"]
    ]
    with pytest.warns(GPRELMWarning, match="left out column '(id|void)'"):
        small().fit(frame, target).save("m")
    fitted, expected = GPRELMRegressor.load("m"), small().fit(useful, target)
    assert fitted.feature_names_in_.tolist() == list(frame)
    for given in (frame, useful, frame.to_numpy()):
        assert_allclose(fitted.predict(given), expected.predict(useful), atol=1e-12)
    for result in (
        lambda each: each.feature_importances_,
        lambda each: each.predict_gradient(frame),
        lambda each: each.predict_contributions(frame),
    ):
        assert_allclose(result(fitted), np.insert(result(expected), [0, 1], 0, axis=-1), atol=1e-12)


def test_a_frame_follows_the_marks_that_a_model_remembers(tmp_path):
    (tmp_path / "t.csv").write_text("a,c,y\n1,u,1\n-9,u,2\n3,unk,3\n4,v,4\n")
    gprelm_command("fit", "t.csv", "--missing=-9", "--missing", "unk", "-o", "m", *SMALL)
    loaded = GPRELMRegressor.load("m")
    assert_allclose(loaded.predict(pd.read_csv("t.csv")), predicted("m", "t.csv").prediction)


def test_a_saved_model_keeps_its_dates_and_how_its_table_was_read(tmp_path):
    path = Path(__file__).parents[1] / "models" / "v2-dates.gprelm"
    (tmp_path / "new.csv").write_text("when;dose\n02/01/2024 06:00;1,250\n03/01/2024 18:00;-9\n")
    expected = [1.1401196995695844, -0.7214841183454197]
    assert_allclose(predicted(path, "new.csv").prediction, expected, rtol=1e-9)
    rows = [[1704175200, 1.25], [1704304800, -9]]
    assert_allclose(GPRELMRegressor.load(path).predict(rows), expected, rtol=1e-9)


def test_letter_case_is_overlooked_only_in_names_that_the_user_gave():
    numbers, target = smooth(60)
    unnamed = small().fit(numbers, target)
    given = pd.DataFrame(numbers, columns=["X2", "X1", "X0"])
    assert_allclose(unnamed.predict(given), unnamed.predict(numbers))
    named = small().fit(pd.DataFrame(numbers, columns=["T", "t", "a"]), target)
    assert_allclose(named.predict(given.set_axis(["T", "t", "A"], axis=1)), named.predict(numbers))
    with pytest.raises(ValueError, match="no columns named 'T'"):
        named.predict(given.set_axis(["z", "t", "a"], axis=1))


def test_dates_reach_onnx_and_plots():
    dated = X[["size", "when"]]
    fitted = small().fit(dated, y)
    seconds = (dated.when - pd.Timestamp(0)).dt.total_seconds()
    session = onnxruntime.InferenceSession(fitted.to_onnx().SerializeToString())
    (mean,) = session.run(["mean"], {"X": np.column_stack([dated["size"], seconds])})
    assert_allclose(mean.ravel(), fitted.predict(dated), atol=1e-6)

    from matplotlib.figure import Figure

    curves = [
        plot.effect(fitted, given, "when", ax=Figure().subplots()).lines[0].get_ydata()
        for given in (dated, pl.from_pandas(dated.iloc[:, ::-1]))
    ]
    assert len(curves[0]) > 20
    assert_allclose(*curves)


def test_threads_that_change_one_estimator_lose_no_rows():
    fitted = small().fit(*smooth(200))
    part = fitted.fit_like(*smooth(100, 99))

    def add(seed):
        return fitted.merge(part) if seed % 4 == 0 else fitted.partial_fit(*smooth(100, seed))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(1, 25)))
    assert fitted.info_["rows"] == 2600


def test_undecoded_bytes_are_taken_in_inputs_and_refused_in_classes(tmp_path):
    odd = b"caf\xe9".decode(errors="surrogateescape")
    kinds = np.array([odd, "tea"] * 50, dtype=object)
    frame = pd.DataFrame({"noise": np.linspace(0, 1, 100), "kind": pd.Series(kinds, dtype=object)})
    frame.columns = pd.Index(["noise", odd], dtype=object)
    model = GPRELMClassifier(layer="random", hidden=8)
    model.fit(frame, kinds == odd).save(tmp_path / "model")
    loaded = GPRELMClassifier.load(tmp_path / "model")
    assert_array_equal(loaded.predict(frame.iloc[:, ::-1]), kinds == odd)
    with pytest.raises(ValueError, match="undecoded bytes"):
        model.fit(frame, kinds)
