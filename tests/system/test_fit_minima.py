"""False minima: the test of the residuals, and the search from other starts."""

import numpy as np
import pytest

from tests.support.fitting import column, fit, peak, spectrum, survey_spectra

X = np.linspace(-6, 9, 120)
TRUTH = np.array([[20, -2, 0.7], [35, 0.8, 0.6], [60, 3.2, 0.9]])
Y = sum(peak(X, *row, False) for row in TRUTH) + np.random.default_rng(4).normal(0, 1, X.size)
THREE_PEAKS = {
    "model": " + ".join(f"a{k} * exp(-(x - c{k})^2 / (2 * w{k}^2))" for k in (1, 2, 3)),
    "unknowns": {"a1": 20, "c1": -1, "w1": 3, "a2": 15, "c2": 1.5, "w2": 2, "a3": 70, "c3": 4, "w3": 3},
}
BURIED = {**THREE_PEAKS, "unknowns": {**THREE_PEAKS["unknowns"], "c1": -40, "w1": 0.1}}


def test_missed_peaks_are_found_and_keep_the_order_and_signs_of_their_starts(tmp_path):
    results = fit(tmp_path, BURIED, x=X, y=Y)
    summary = results.summary
    assert (summary["status"], summary["doubt"], summary["restarts"]["improved"]) == ("converged", "", True)
    assert summary["restarts"]["first_rss"] > 10 * summary["rss"] and results.warned("led to a false minimum")
    assert np.all(abs(column(results, "value") - TRUTH.ravel()) < 4 * column(results, "error"))
    again = fit(tmp_path, BURIED, "--threads", 3, x=X, y=Y).summary
    assert (again["unknowns"], again["restarts"]) == (summary["unknowns"], summary["restarts"])


def test_without_restarts_the_false_minimum_is_kept_and_flagged(tmp_path):
    results = fit(tmp_path, {**BURIED, "run": {"restarts": 0}}, x=X, y=Y)
    assert (results.summary["doubt"], results.summary["restarts"]["tried"]) == ("structure", 0)
    assert results.warned("the residuals have structure")


def test_poor_starts_reach_the_best_minimum_or_are_flagged(tmp_path):
    reached, flagged = survey_spectra(tmp_path, range(12))
    assert reached.mean() >= 0.9 and flagged[~reached].all() and not flagged[reached].any()


def test_a_long_curve_in_any_order_is_searched_on_a_sample(tmp_path):
    random = np.random.default_rng(5)
    x = random.uniform(-6, 9, 40000)
    results = fit(tmp_path, BURIED, x=x, y=sum(peak(x, *row, False) for row in TRUTH) + random.normal(0, 1, x.size))
    assert results.summary["restarts"]["improved"] and results.summary["doubt"] == ""
    assert np.all(abs(column(results, "value") - TRUTH.ravel()) < 4 * column(results, "error"))


@pytest.mark.parametrize("points", [60, 70000])
@pytest.mark.parametrize("shuffled", [False, True])
def test_a_model_that_lacks_something_is_searched_in_vain_and_says_so(tmp_path, points, shuffled):
    random = np.random.default_rng(6)
    x = random.permutation(np.linspace(0, 4, points)) if shuffled else np.linspace(0, 4, points)
    y = x**2 + random.normal(0, 0.3, points)
    results = fit(tmp_path, {"model": "a * x + b", "unknowns": {"a": 1, "b": 0}, "run": {"restarts": 9}}, x=x, y=y)
    assert results.summary["doubt"] == "structure" and results.warned("9 other starts found nothing better")
    np.testing.assert_allclose(column(results, "value"), np.polyfit(x, y, 1), 1e-9)


def test_exact_data_are_not_in_doubt(tmp_path):
    x = np.linspace(0, 4, 500)
    for more in {}, {"precision": "float32"}, {"method": "nelder_mead"}, {"sigma": 0.1}:
        keys = {"model": "a * exp(-x / tau)", "unknowns": {"a": 1, "tau": 1}, **more}
        assert fit(tmp_path, keys, x=x, y=3 * np.exp(-x / 2)).summary["warnings"] == []


NOISES = {
    "even": lambda random, mean: random.normal(0, 3, mean.shape),
    "counts without weights": lambda random, mean: random.poisson(mean) - mean,
    "a share of the signal": lambda random, mean: 0.03 * mean * random.normal(size=mean.shape),
    "outliers": lambda random, mean: random.standard_t(2, mean.shape),
}


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("points", [20, 300])
def test_few_good_curves_of_a_batch_are_flagged(tmp_path, noise, points):
    x = np.linspace(0, 10, points)
    mean = np.tile(300 * np.exp(-x / 1.5) + 4, (2000, 1))
    y = mean + NOISES[noise](np.random.default_rng(7), mean)
    results = fit(tmp_path, {"model": "a * exp(-x / tau) + b", "unknowns": {"a": 200, "tau": 1, "b": 1}}, x=x, y=y)
    assert results.summary["curves_in_doubt"] < 0.02 * len(y)


def test_a_batch_flags_the_curves_at_false_minima(tmp_path):
    x, _, _, _ = spectrum(1)
    centres = np.tile([5, 5.3, 15], 4)
    y = peak(x, 30, centres[:, None], 0.4, False) + np.random.default_rng(8).normal(0, 1, (12, x.size))
    keys = {"model": "a * exp(-((x - c) / w)^2 / 2)", "unknowns": {"a": 20, "c": 5, "w": 0.5}}
    results = fit(tmp_path, keys, x=x, y=y)
    assert results.table("fits")["doubt"].tolist() == ["", "", "structure"] * 4
    assert results.summary["curves_in_doubt"] == 4 and results.warned("4 of 12 curves have structure")
    results = fit(tmp_path, {**keys, "sigma": 0.3}, x=x, y=y[:2])
    assert results.table("fits")["doubt"].tolist() == ["chi_square"] * 2 and results.warned("more than the noise")
