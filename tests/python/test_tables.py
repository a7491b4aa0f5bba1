"""The command line's table readers, called from Python."""

import gc
import gzip

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gprelm import _core
from support import gprelm_command

TEXT = "a;town;w;y\n1,5;Ayr;2;10\n;Oban;1;20\n3,25;Ayr;0,5;30\n4;Oban;1;\n"


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "t.csv.gz"
    path.write_bytes(gzip.compress(TEXT.encode("utf-8-sig")))
    return path


def weighted():
    options = _core.DataOptions()
    options.columns.weight = "w"
    return options


def test_a_fit_gets_rows_columns_and_notes(table, capfd):
    read = _core.read_for_fit(table, weighted())
    columns = [(column.name, column.categories) for column in [*read.inputs, *read.targets]]
    assert columns == [("a", []), ("town", ["Ayr", "Oban"]), ("y", [])]
    assert any("1 row" in note.text for note in read.notes)
    assert capfd.readouterr() == ("", "")
    x, y, weights = read.x, read.y, read.weights
    del read
    gc.collect()
    assert_array_equal(x, [[1.5, 0], [np.nan, 1], [3.25, 0]])
    assert_array_equal(y, [[10], [20], [30]])
    assert_array_equal(weights, [[2], [1], [0.5]])


def test_a_model_gets_its_own_columns_and_codes(table, tmp_path):
    gprelm_command("fit", table, "--ignore", "w", "-o", tmp_path / "model")
    model = _core.Model.load(tmp_path / "model")
    new = tmp_path / "new.csv"
    new.write_text("town,a\nOban,7\nAyr,8\n")
    read = _core.read_for_model(new, _core.DataOptions(), model, _core.Use.predict)
    assert_array_equal(read.x, [[7, 1], [8, 0]])
    assert (read.y, read.weights) == (None, None)
    with pytest.raises(ValueError, match='"y"'):
        _core.read_for_model(new, _core.DataOptions(), model, _core.Use.score)


def test_errors_name_their_cause(table, tmp_path):
    with pytest.raises(OSError, match="absent"):
        _core.read_for_fit(tmp_path / "absent.csv", _core.DataOptions())
    options = _core.DataOptions()
    options.columns.targets = ["price"]
    with pytest.raises(ValueError, match="price"):
        _core.read_for_fit(table, options)
