"""Counts, errors in x, shared unknowns, derived quantities and profile intervals, judged by SciPy and closed forms."""

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import brentq, least_squares, root
from scipy.special import xlogy

from tests.support.fitting import DEVICES, assert_agrees, by_least_squares, column, fit, refusal

X = np.linspace(0, 12, 240)
DECAY = {"model": "a * exp(-x / tau) + b", "unknowns": {"a": 80, "tau": 1, "b": 1}}
COUNTING = {**DECAY, "likelihood": "poisson"}


def decay(p, x=X):
    return p[0] * np.exp(-x / p[1]) + p[2]


def slopes(p, x=X):
    return np.column_stack([np.exp(-x / p[1]), p[0] * x / p[1] ** 2 * np.exp(-x / p[1]), np.ones(x.size)])


def deviance(mean, y):
    return 2 * np.sum(mean - y + xlogy(y, y / mean))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("truth", [(100, 1.5, 0.4), (1e8, 1.5, 1e7)])
def test_counts_reach_the_greatest_likelihood(tmp_path, device, truth):
    y = np.random.default_rng(1).poisson(decay(truth))
    expected = root(lambda p: (1 - y / decay(p)) @ slopes(p), truth, tol=1e-14).x
    keys = {**COUNTING, "unknowns": {"a": "y_max", "tau": 1, "b": "y_mean"}}
    results = fit(tmp_path, keys, "--device", device, x=X, y=y)
    assert_agrees(results, expected, np.linalg.inv(slopes(expected).T / decay(expected) @ slopes(expected)))
    assert results.summary["deviance"] == results.summary["rss"] == pytest.approx(deviance(decay(expected), y), 1e-7)
    assert results.summary["warnings"] == []
    for more in {"method": "nelder_mead"}, {"precision": "float32"}:
        other = fit(tmp_path, {**keys, **more}, "--device", device, x=X, y=y)
        assert np.all(abs(column(other, "value") - expected) < 0.1 * column(results, "error"))


@pytest.mark.parametrize("background", [1, 3, 8])
def test_counts_are_unbiased_and_their_intervals_hold_the_truth(tmp_path, background):
    truth = {"a": 100, "tau": 1.5, "b": background}
    y = np.random.default_rng(background).poisson(decay(list(truth.values())), (2000, X.size))
    results = fit(tmp_path, COUNTING, x=X, y=y)
    fits = results.table("fits")
    assert results.summary["status"] == "converged" and results.summary["curves_in_doubt"] < 20
    for name, value in truth.items():
        assert abs(fits[name].mean() / value - 1) < 0.01
        assert 0.93 < np.mean(abs(fits[name] - value) < 1.96 * fits[f"{name}_error"]) < 0.97


def test_sparse_counts_can_leave_a_background_of_zero_or_end_on_it(tmp_path):
    keys = {
        "model": "a * exp(-(x - 6)^2 * 8) + b",
        "unknowns": {"a": 1, "b": {"start": 0, "min": 0}},
        "likelihood": "poisson",
    }
    shape = np.exp(-((X - 6) ** 2) * 8)
    y = np.random.default_rng(2).poisson(20 * shape + 0.05)
    expected = root(lambda p: (1 - y / (p[0] * shape + p[1])) @ np.column_stack([shape, 0 * X + 1]), [20, 0.05]).x
    np.testing.assert_allclose(column(fit(tmp_path, keys, x=X, y=y), "value"), expected, 1e-6)
    y = np.round(20 * shape)
    results = fit(tmp_path, keys, x=X, y=y)
    np.testing.assert_allclose(column(results, "value"), [y.sum() / shape.sum(), 0], 1e-6)
    assert results.summary["status"] == "converged" and results.warned("'b' ended on its bound")


def test_weights_made_from_small_counts_point_to_the_likelihood(tmp_path):
    few, many = (np.random.default_rng(3).poisson(decay([100, 1.5, b])) for b in (8, 5000))
    assert fit(tmp_path, {**DECAY, "sigma": "sqrt(max(y, 1))"}, x=X, y=few).warned("use 'likelihood: poisson'")
    assert fit(tmp_path, DECAY, x=X, y=[few, few], sigma=np.sqrt([few, few])).warned("use 'likelihood: poisson'")
    assert not fit(tmp_path, {**DECAY, "sigma": "sqrt(y)"}, x=X, y=many).warned("poisson")
    assert not fit(tmp_path, {**DECAY, "sigma": 3}, x=X, y=few).warned("poisson")
    assert fit(tmp_path, COUNTING, x=X, y=few / 7).warned("is not whole")
    fits = fit(tmp_path, COUNTING, x=X, y=[few, few - 5]).table("fits")
    assert fits["status"].tolist() == ["converged", "not_finite"]


def orthogonal_fit(function, start, x, y, sigma_x, sigma):
    """Each point's true x is an unknown too."""
    n = len(start)

    def residuals(p):
        return np.concatenate([(function(p[:n], x + sigma_x * p[n:]) - y) / sigma, p[n:]])

    values, covariance, squares = by_least_squares(residuals, np.append(start, 0 * x), scaled=False, jac="cs")
    return values[:n], covariance[:n, :n], squares


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("formula", "function", "truth", "spread"),
    [
        ("a * x + b", lambda p, x: p[0] * x + p[1], [2, 1], 1.2),
        ("a * exp(-x / b)", lambda p, x: p[0] * np.exp(-x / p[1]), [30, 2], 0.3),
        ("a * exp(-(x - b)^2 / 4)", lambda p, x: p[0] * np.exp(-((x - p[1]) ** 2) / 4), [10, 5], 0.25),
    ],
)
def test_errors_in_x_give_orthogonal_distances(tmp_path, device, formula, function, truth, spread):
    random = np.random.default_rng(4)
    exact = np.linspace(0, 10, 40)
    sigma_x = spread * random.uniform(0.5, 1.5, 40) * (np.arange(40) % 9 > 0)
    x, y = exact + sigma_x * random.normal(size=40), function(truth, exact) + random.normal(0, 0.5, 40)
    values, covariance, squares = orthogonal_fit(function, truth, x, y, sigma_x, 0.5)
    keys = {"model": formula, "unknowns": {"a": 1.2 * truth[0], "b": 0.9 * truth[1]}, "sigma": 0.5}
    results = fit(tmp_path, keys, "--device", device, x=x, y=y, sigma_x=sigma_x)
    assert_agrees(results, values, covariance)
    assert results.summary["rss"] == pytest.approx(squares, 1e-10)
    by_key = fit(tmp_path, {**keys, "model": formula.replace("x /", "t /"), "sigma_x": "e"}, x=x, t=x, y=y, e=sigma_x)
    assert_agrees(by_key, values, covariance)


def test_a_column_of_errors_in_x_is_never_dropped_in_silence(tmp_path):
    line, x, y = {"model": "a * x", "unknowns": {"a": 1}}, X[:9], np.cos(9 * X[:9])
    assert fit(tmp_path, line, x=x, y=y, sigma_x=x + 1).warned("'sigma_x' are not used")
    results = fit(tmp_path, {**line, "sigma": "sigma_x"}, x=x, y=y, sigma_x=0 * x + 1)  # the file's own use of it
    assert column(results, "value") == pytest.approx(x @ y / (x @ x))


T = np.linspace(0, 4, 30)
HEIGHTS = np.array([5, 2, 0.5, 3])
RUNS = HEIGHTS[:, None] * np.exp(-T / 1.3) + 0.2 + np.random.default_rng(5).normal(0, 0.1, (4, 30))
JOINT = {**DECAY, "unknowns": {"tau": {"start": 3, "shared": True}, "a": "y_max", "b": {"start": 0, "shared": True}}}


def joint_residuals(p):
    return (p[2:, None] * np.exp(-T / p[0]) + p[1] - RUNS).ravel()


@pytest.mark.parametrize("sigma", [None, 0.1])
def test_shared_unknowns_are_one_fit_of_all_the_curves(tmp_path, sigma):
    keys = {**JOINT, "derive": {"area": "a * tau"}, **({"sigma": sigma} if sigma else {})}
    results = fit(tmp_path, keys, x=T, y=np.vstack([RUNS, np.nan * T]))
    values, covariance, squares = by_least_squares(lambda p: joint_residuals(p) / (sigma or 1), np.ones(6), not sigma)
    errors, fits, summary = np.sqrt(np.diag(covariance)), results.table("fits"), results.summary
    assert fits["status"].tolist() == ["converged"] * 4 + ["too_few_points"]
    assert (summary["dof"], summary["unknowns"]["tau"]["shared"]) == (114, True)
    assert summary["rss"] == pytest.approx(squares, 1e-10)
    for name, at in ("tau", [0] * 4), ("b", [1] * 4), ("a", slice(2, 6)):
        np.testing.assert_allclose(fits[name][:4], values[at], 1e-7)
        np.testing.assert_allclose(fits[f"{name}_error"][:4], errors[at], 1e-6)
    gradients = np.column_stack([values[2:], np.zeros(4), values[0] * np.eye(4)])
    np.testing.assert_allclose(fits["area_error"][:4], np.sqrt(np.sum(gradients @ covariance * gradients, 1)), 1e-6)


def test_shared_unknowns_with_bounds_counts_and_nothing_else(tmp_path):
    bounded = {**JOINT["unknowns"], "a": {"start": 1, "max": 4}}
    expected = least_squares(joint_residuals, np.ones(6), bounds=(-9, [9, 9, 4, 4, 4, 4]), ftol=1e-15, xtol=1e-15).x
    fits = fit(tmp_path, {**JOINT, "unknowns": bounded}, x=T, y=RUNS).table("fits")
    np.testing.assert_allclose(np.append(fits["tau"][0], fits["a"]), np.delete(expected, 1), 1e-6)
    y = np.random.default_rng(6).poisson(2, (500, 30))
    keys = {"model": "m + 0 * x", "unknowns": {"m": {"start": 1, "shared": True}}, "likelihood": "poisson"}
    one, three = (fit(tmp_path, keys, "--threads", threads, x=T, y=y).summary["unknowns"] for threads in (1, 3))
    assert one == three
    assert (one["m"]["value"], one["m"]["error"]) == pytest.approx((y.mean(), np.sqrt(y.mean() / y.size)), 1e-9)


def test_derived_quantities_allow_for_correlations(tmp_path):
    keys = {
        "parameters": {"k": 2},
        "define": {"rate": "1 / tau", "fall": "exp(-rate * x)"},
        "model": "a * fall + b + c",
        "unknowns": {"a": 1, "c": {"start": 0, "fixed": True}, "tau": 1, "b": 0},
        "derive": {"slope": "a * rate", "top": "a + b + c", "ratio": "k * slope / top"},
    }
    results = fit(tmp_path, keys, x=T, y=RUNS[0])
    (a, tau, b), covariance, _ = by_least_squares(lambda p: decay(p, T) - RUNS[0], [1, 1, 0])
    slope, top = np.array([1 / tau, -a / tau**2, 0]), np.array([1, 0, 1])
    gradients = np.array([slope, top, 2 * (slope - a / tau / (a + b) * top) / (a + b)])
    np.testing.assert_allclose(column(results, "value", "derived"), [a / tau, a + b, 2 * a / tau / (a + b)], 1e-7)
    expected = np.sqrt(np.sum(gradients @ covariance * gradients, 1))
    np.testing.assert_allclose(column(results, "error", "derived"), expected, 1e-6)
    loose = {"model": "a * c * x + b", "unknowns": dict.fromkeys("abc", 1), "derive": {"p": "2 * a", "q": "2 * b"}}
    assert np.isnan(column(fit(tmp_path, loose, x=T, y=RUNS[0]), "error", "derived")).tolist() == [True, False]


def profile_ends(residuals, start, k, confidence):
    """By the F test."""
    best, covariance, least = by_least_squares(residuals, start)
    dof = residuals(best).size - best.size

    def excess(value):
        squares = by_least_squares(lambda p: residuals(np.insert(p, k, value)), np.delete(best, k))[2]
        return (squares / least - 1) * dof - stats.f.ppf(confidence, 1, dof)

    return [brentq(excess, best[k], best[k] + reach * np.sqrt(covariance[k, k])) for reach in (-2.2, 6)]


def test_profile_intervals_follow_the_f_test(tmp_path):
    results = fit(tmp_path, {**DECAY, "profile": True}, x=T, y=RUNS[1])
    ends = np.array([column(results, "low"), column(results, "high")]).T
    expected = profile_ends(lambda p: decay(p, T) - RUNS[1], [1, 1, 0], 1, 0.95)
    np.testing.assert_allclose(ends[1], expected, 1e-6)
    fits = fit(tmp_path, {**DECAY, "profile": True}, x=T, y=RUNS[:2]).table("fits")
    np.testing.assert_allclose([fits["tau_low"][1], fits["tau_high"][1]], expected, 1e-6)
    tau = fit(tmp_path, {**JOINT, "profile": True, "confidence": 0.683}, x=T, y=RUNS).summary["unknowns"]["tau"]
    np.testing.assert_allclose([tau["low"], tau["high"]], profile_ends(joint_residuals, np.ones(6), 0, 0.683), 1e-6)


@pytest.mark.parametrize("points", [2, 3, 8, 2600])
def test_the_profile_of_a_mean_is_students_interval(tmp_path, points):
    y = np.random.default_rng(7).normal(size=points)
    found = fit(tmp_path, {"model": "m", "unknowns": {"m": 0}, "profile": True, "confidence": 0.99}, y=y)
    expected = stats.t.interval(0.99, points - 1, y.mean(), stats.sem(y))
    np.testing.assert_allclose([column(found, "low")[0], column(found, "high")[0]], expected, 1e-5)


def test_profiles_of_few_counts_are_lopsided_and_end_at_bounds_or_nowhere(tmp_path):
    y = np.array([0, 2, 0, 1, 0])
    keys = {"model": "m", "unknowns": {"m": 1}, "likelihood": "poisson", "profile": True}
    found = fit(tmp_path, keys, y=y).summary["unknowns"]["m"]
    for end in "low", "high":
        assert deviance(found[end], y) - deviance(0.6, y) == pytest.approx(stats.chi2.ppf(0.95, 1), 1e-5)
    assert column(fit(tmp_path, {**keys, "unknowns": {"m": {"start": 1, "min": 0.5}}}, y=y), "low") == 0.5
    found = fit(tmp_path, {**keys, "model": "0.4 + 1 / m^2"}, y=y).summary["unknowns"]["m"]
    assert found["low"] > 0 and found["high"] is None


def test_where_chooses_points_and_curves(tmp_path):
    y = np.where(T > 3, np.nan, RUNS[0])
    keys = {
        **DECAY,
        "define": {"late": "u >= 6"},
        "data": {"generate": {"u": "2 * x"}, "where": "x > 0.2 and not late"},
    }
    results, kept = fit(tmp_path, keys, x=T, y=y), (T > 0.2) & (T < 3)
    assert_agrees(results, *by_least_squares(lambda p: (decay(p, T) - y)[kept], [1, 1, 0])[:2])
    assert (results.summary["excluded_points"], results.summary["missing_points"]) == (np.sum(~kept), 0)
    np.savetxt(tmp_path / "runs.csv", np.column_stack([np.repeat([1, 2, 3, 4], 30), np.tile(T, 4), RUNS.ravel()]))
    data = {"file": "runs.csv", "columns": {"run": 1, "x": 2, "y": 3}, "group": 1, "where": "run != 2 and x < 3"}
    fits = fit(tmp_path, {**DECAY, "data": data}).table("fits")
    assert (fits["curve"].tolist(), fits["points"].tolist()) == ([1, 3, 4], [np.sum(T < 3)] * 3)


DOUBLING = {f"d{k}": f"d{k - 1} * d{k - 1}" if k else "x" for k in range(30)}


@pytest.mark.parametrize(
    ("keys", "fragment"),
    [
        ({"likelihood": "poisson", "response": "y - 1"}, "fit the counts as they were recorded"),
        ({"likelihood": "poisson", "sigma": 1}, "'sigma' does not go with"),
        ({"likelihood": "poisson", "model": "a * exp(-x / tau) - 9 * b"}, "the model is negative at point"),
        ({"sigma_x": 1}, "add 'sigma'"),
        ({"sigma_x": -1, "sigma": 1}, "sigma_x is -1 at point 1"),
        ({"unknowns": JOINT["unknowns"]}, "the data are one curve"),
        ({"confidence": 0.9}, "add 'profile: true'"),
        ({"derive": {"d": "a * x"}}, "depends on the variable 'x'"),
        ({"derive": {"a": "2 * tau"}}, "'a' names more than one"),
        ({"define": {"p": "q", "q": "1"}}, "unknown name 'q'"),
        ({"define": {"2p": "1"}}, "cannot be a name"),
        ({"define": DOUBLING}, "simplify it"),
        ({"define": {f"d{k}": f"1 + d{k - 1}" if k else "x" for k in range(300)}}, "nests too deeply"),
        ({"data": {"where": "x > 99"}}, "no point meets"),
        ({"data": {"where": "x = 2"}}, "== to compare"),
        ({"data": {"where": "x < tau"}}, "unknown name 'tau'"),
    ],
)
def test_mistakes_are_refused(tmp_path, keys, fragment):
    error = refusal(tmp_path, {**DECAY, **keys}, x=T, y=np.round(RUNS[0]))
    assert error.startswith("bad.yaml:1:") and fragment in error
