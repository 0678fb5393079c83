"""koshi.fit with complex arrays, derived quantities and intervals, and its result as a pickle."""

import pickle

import numpy as np
import pytest

from tests.support.library import koshi

X = np.linspace(0, 5, 40)
NOISE = np.random.default_rng(1).normal(0, 0.01, (3, 40, 2)) @ [1, 1j]


def test_complex_arrays_with_derived_quantities_and_intervals():
    y = np.array([[1], [2], [3]]) * 1j * X + 4 + NOISE
    keys = {"where": "x < 4", "derive": {"doubt": "2 * a"}, "profile": True, "sigma": 0.01}
    unknowns = {"c": {"start": 0, "fixed": True}, "a": 1, "b": 0}
    batch = koshi.fit("j * a * x + b + c", unknowns, {"x": X, "y": y}, **keys)
    x = X[X < 4]
    slopes, error = y.imag[:, X < 4] @ x / (x @ x), 0.01 / np.sqrt(x @ x)
    np.testing.assert_allclose([batch.values["a"], batch.derived["doubt"] / 2], [slopes, slopes], 1e-9)
    np.testing.assert_allclose(batch.errors["doubt"], 2 * error, 1e-9)
    np.testing.assert_allclose(batch.intervals["a"], [slopes - 1.959964 * error, slopes + 1.959964 * error], 1e-7)
    assert batch.doubt.tolist() == [""] * 3 and list(batch.intervals) == ["a", "b"]
    one = koshi.fit("j * a * x + b + c", unknowns, {"x": X, "y": y[1]}, **keys)
    assert one.intervals["a"] == pytest.approx([end[1] for end in batch.intervals["a"]])
    assert (one.derived["doubt"], one.doubt) == (pytest.approx(2 * slopes[1]), "")


def test_a_result_can_be_pickled():
    found = koshi.fit("a * x + b", {"a": 1, "b": 0}, {"x": X, "y": 2 * X + NOISE[0].real})
    twin = pickle.loads(pickle.dumps(found))
    assert twin == found and twin.summary["correlations"] == found.results.summary["correlations"]
    with pytest.raises(AttributeError, match="give `output`"):
        _ = twin.results
