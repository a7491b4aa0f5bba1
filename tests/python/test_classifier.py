import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gprelm import GPRELMClassifier
from support import METHODS, bands

X, y = bands(300)
X_new, y_new = bands(500, seed=1)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_classifies_and_pickles(method):
    model = GPRELMClassifier(method).fit(X, y)
    assert model.score(X_new, y_new) > 0.85
    probabilities = model.predict_proba(X_new)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(probabilities.argmax(axis=1), model.predict(X_new))
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X_new), probabilities)

    # Where the first class gives way to the second, its output falls and the second's rises.
    gradient = model.predict_gradient([[0.4, 0.4, 0.5]])
    assert gradient.shape == (1, 3, 3)
    assert gradient[0, 0, 0] < 0 < gradient[0, 1, 0]
    assert model.is_novel([[0.5, 0.5, 0.5], [9, 0.5, 0.5]]).tolist() == [False, True]


@pytest.mark.parametrize(
    ("labels", "loaded"),
    [
        (np.array([10, 9, -1], np.int8), [-1, 9, 10]),
        (np.array([2**63 + 1, 2**63 + 2, 2**63 + 3], np.uint64), [2**63 + n for n in (1, 2, 3)]),
        (np.array([3.0, 1.0, 2.0]), [1.0, 2.0, 3.0]),
        (np.array([True, False, False]), [False, True]),
        (np.array(["b", "é", "a,\n"]), ["a,\n", "b", "é"]),
        (np.array(["007", "7", "7.0"], object), ["007", "7", "7.0"]),
        (np.array(["10", "9", "8"]), ["10", "8", "9"]),
    ],
)
def test_labels_keep_their_type_in_a_pickle_and_in_a_file(labels, loaded, tmp_path):
    model = GPRELMClassifier().fit(X, labels[y])
    predicted = pickle.loads(pickle.dumps(model)).predict(X_new)
    assert predicted.dtype == labels.dtype
    assert np.mean(predicted == labels[y_new]) > 0.9

    model.save(tmp_path / "model")
    read = GPRELMClassifier.load(tmp_path / "model")
    assert read.classes_.dtype == labels.dtype
    assert repr(read.classes_.tolist()) == repr(loaded)
    assert list(map(str, read.predict(X_new))) == list(map(str, predicted))
    assert_array_equal(read.classes_[read.predict_proba(X_new).argmax(axis=1)], read.predict(X_new))


@pytest.mark.parametrize("dtype", ["category", "string", "object"])
def test_pandas_labels(dtype):
    labels = pd.Series(np.array(["low", "mid", "high"])[y], dtype=dtype)
    model = GPRELMClassifier().fit(X, labels)
    assert model.classes_.tolist() == ["high", "low", "mid"]
    assert model.score(X, labels) > 0.9

    labels[4] = None
    with pytest.raises(ValueError, match="row 5 of y is NaN or missing"):
        model.fit(X, labels)


@pytest.mark.parametrize(("dtype", "classes"), [("Int64", "[0, 1]"), ("boolean", "[False, True]")])
def test_nullable_labels_keep_their_type(dtype, classes):
    model = GPRELMClassifier().fit(X, pd.Series(y > 0, dtype=dtype))
    assert repr(model.classes_.tolist()) == classes
