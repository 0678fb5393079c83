"""Single fits and batches through the command line, judged by closed forms and SciPy."""

import json
import signal
import subprocess
import time

import numpy as np
import pytest
from scipy.optimize import least_squares

from tests.support.fitting import DEVICES, ON_EMULATOR, column, needs_emulator
from tests.support.program import KOSHI, ROOT, Results, koshi, solve

X = np.linspace(0, 10, 41)
Y = 3 * np.exp(-X / 2) + 1 + np.random.default_rng(3).normal(0, 0.05, X.size)
DECAY = {"model": "a * exp(-x / tau) + b", "unknowns": {"a": 1, "tau": 1, "b": 0}}


def model_of(keys, **variables):
    listed = {name: np.asarray(values).tolist() for name, values in (variables or {"x": X, "y": Y}).items()}
    return {"koshi": 1, "kind": "fit", "data": {"generate": listed}, **keys}


def fit(folder, keys, device="cpu", **variables):
    return solve(model_of(keys, **variables), folder, "--device", device, env=ON_EMULATOR)


def by_scipy(x=X, y=Y, sigma=1, **options):
    def residuals(p):
        return (p[0] * np.exp(-x / p[1]) + p[2] - y) / sigma

    return least_squares(residuals, [2.5, 1.5, 1], jac="cs", ftol=1e-15, xtol=1e-15, gtol=1e-15, **options)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("weighted", [False, True])
def test_values_errors_correlations_and_band(tmp_path, device, weighted):
    sigma = 0.03 + 0.004 * X if weighted else np.ones(X.size)
    results = fit(tmp_path, DECAY, device, x=X, y=Y, **({"sigma": sigma} if weighted else {}))
    expected = by_scipy(sigma=sigma)
    covariance = np.linalg.inv(expected.jac.T @ expected.jac) * (1 if weighted else 2 * expected.cost / 38)
    errors = np.sqrt(np.diag(covariance))
    summary = results.summary
    assert (summary["status"], summary["dof"], summary["warnings"]) == ("converged", 38, [])
    assert summary["device"].startswith(device)
    np.testing.assert_allclose(column(results, "value"), expected.x, 1e-8)
    np.testing.assert_allclose(column(results, "error"), errors, 1e-7)
    assert summary["reduced_chi_square"] == pytest.approx(2 * expected.cost / 38, 1e-10)
    assert summary["correlations"]["tau"]["b"] == pytest.approx(covariance[1, 2] / errors[1] / errors[2], 1e-7)
    table, slopes = results.table("residuals"), expected.jac * sigma[:, None]
    np.testing.assert_allclose(table["residual"], -expected.fun * sigma, atol=1e-8)
    np.testing.assert_allclose(table["model_error"], np.sqrt(np.sum(slopes @ covariance * slopes, 1)), 1e-7)


@pytest.mark.parametrize("device", ["cpu", DEVICES[2]])
def test_the_cubic_takes_the_standard_simplex_path_and_then_converges(tmp_path, device):
    model = (ROOT / "examples/fit/cubic.yaml").read_text()
    summary = solve(model, tmp_path, "--device", device, env=ON_EMULATOR).summary
    assert (summary["status"], summary["steps"], summary["evaluations"]) == ("max_steps", 200, 334)
    assert summary["rss"] == pytest.approx(2.624507, 1e-6)
    if device == "cpu":
        results = solve(model[: model.index("run:")], tmp_path)
        assert results.summary["status"] == "converged"
        np.testing.assert_allclose(column(results, "value"), [0, 0.8, -0.08, 0.0014], 1e-9, 1e-10)


@pytest.mark.parametrize("loss", ["huber", "soft_l1", "cauchy"])
def test_robust_losses_reach_scipys_minimum(tmp_path, loss):
    y = Y + 4 * (np.arange(X.size) % 13 == 5)
    results = fit(tmp_path, {**DECAY, "loss": loss, "loss_scale": 0.1}, x=X, y=y)
    expected = by_scipy(y=y, loss=loss, f_scale=0.1)
    assert results.summary["status"] == "converged"
    np.testing.assert_allclose(column(results, "value"), expected.x, 1e-6)
    assert results.summary["rss"] == pytest.approx(2 * expected.cost, 1e-10)


@pytest.mark.parametrize("method", ["levenberg_marquardt", "nelder_mead"])
def test_a_bound_gives_what_fixing_the_unknown_there_does(tmp_path, method):
    expected = by_scipy(bounds=([-9, 0, -9], [9, 1.7, 9])).x
    for tau in {"max": 1.7}, {"start": 1.7, "fixed": True}:
        results = fit(tmp_path, {**DECAY, "unknowns": {"a": 1, "tau": tau, "b": 0}, "method": method})
        np.testing.assert_allclose(column(results, "value"), expected, 1e-6)
        assert results.warned("'tau' ended on its bound") == ("max" in tau)
    assert results.summary["dof"] == 39


def test_a_response_and_several_variables(tmp_path):
    u, v = np.random.default_rng(1).uniform(1, 2, (2, 30))
    keys = {"parameters": {"k": 2}, "response": "log(z)", "model": "c + p * log(u) + k * q * v"}
    results = fit(tmp_path, {**keys, "unknowns": {"c": 0, "p": 0, "q": 0}}, u=u, v=v, z=5 * u**1.5 * np.exp(-v))
    np.testing.assert_allclose(column(results, "value"), [np.log(5), 1.5, -0.5], 1e-12)


@pytest.mark.parametrize("device", DEVICES)
def test_unknowns_that_the_data_do_not_determine(tmp_path, device):
    results = fit(tmp_path, {"model": "a * c * exp(-x / tau) + b", "unknowns": {**DECAY["unknowns"], "c": 2}}, device)
    values, errors = column(results, "value"), column(results, "error")
    assert results.summary["status"] == "converged"
    np.testing.assert_allclose([values[0] * values[3], values[1], values[2]], by_scipy().x, 1e-7)
    assert np.isnan(errors).tolist() == [True, False, False, True]
    assert results.warned("do not determine 'a'") and results.warned("do not determine 'c'")


@pytest.mark.parametrize(
    ("device", "precision"),
    [("cpu", "float64"), ("cpu", "float32"), pytest.param("cuda", "float64", marks=needs_emulator)],
)
def test_a_line_over_timestamps_keeps_its_digits(tmp_path, device, precision):
    """The normal equations of this problem are singular in float64."""
    x = 1.7e9 + X
    results = fit(
        tmp_path, {"model": "a + b * x", "unknowns": {"a": 0, "b": 0}, "precision": precision}, device, x=x, y=Y
    )
    (slope, _), covariance = np.polyfit(X, Y, 1, cov=True)
    assert results.summary["status"] == "converged"
    assert column(results, "value")[1] == pytest.approx(slope, 1e-5)
    assert column(results, "error")[1] == pytest.approx(np.sqrt(covariance[0, 0]), 1e-5)


@pytest.mark.parametrize("precision", ["float64", "float32"])
@pytest.mark.parametrize("scale", [1e-25, 1, 1e25])
def test_the_size_of_the_numbers_does_not_matter(tmp_path, scale, precision):
    keys = {**DECAY, "unknowns": {"a": scale, "tau": 1e-9, "b": 0}, "precision": precision}
    results = fit(tmp_path, keys, x=X * 1e-9, y=Y * scale)
    assert results.summary["status"] == "converged"
    np.testing.assert_allclose(column(results, "value"), by_scipy().x * [scale, 1e-9, scale], 1e-5)


def test_a_search_that_does_not_converge_says_so(tmp_path):
    results = fit(tmp_path, {**DECAY, "run": {"steps": 1}})
    assert results.summary["status"] == "max_steps" and results.warned("had not converged")
    results = fit(tmp_path, {"model": "sqrt(a - x)", "unknowns": {"a": 30}}, x=X, y=-Y)
    assert results.summary["status"] == "stalled" and results.warned("stalled")
    assert fit(tmp_path, {**DECAY, "sigma": 0.001}).warned("reduced chi-square")


@pytest.mark.parametrize(
    ("keys", "fragment"),
    [
        ({"model": "a * exp(-time / tau) + b"}, "unknown name 'time'; use a variable (x, y)"),
        ({"model": "a * x + b"}, "does not use 'tau'"),
        ({"model": "a * log(x - tau) + b"}, "no usable value at point 1, x = 0"),
        ({"response": "log(y - 1)"}, "has no value at point"),
        ({"sigma": "x"}, "sigma is 0 at point 1"),
        ({"loss": "huber"}, "add 'loss_scale' or 'sigma'"),
        ({"model": "x * y", "unknowns": {"x": 1}}, "'x' names more than one"),
        ({"unknowns": {"a": {"start": 3, "max": 2}}}, "outside its bounds"),
        ({"unknowns": {"a": {"min": 3, "max": 2}}}, "swap them"),
        ({"unknowns": {"a": {"start": 1, "fixed": True}}}, "nothing to fit"),
        ({"data": {"generate": {"x": [1, 2], "y": [1, 2]}}}, "3 unknowns cannot be found from 2 points"),
        ({"data": {"generate": {"x": [1, 2, 3], "y": [1, 2]}}}, "'y' has 2 points"),
        ({"data": {"generate": {"x": 1, "y": 2}}}, "no points"),
        ({"data": "absent.csv"}, "cannot read"),
    ],
)
def test_mistakes_are_refused_before_any_result_is_touched(tmp_path, keys, fragment):
    (tmp_path / "bad.yaml").write_text(json.dumps(model_of({**DECAY, **keys})))
    error = koshi("run", "bad.yaml", cwd=tmp_path, status=2).stderr
    assert error.startswith("bad.yaml:1:") and fragment in error
    assert not (tmp_path / "bad-results").exists()


def test_opencl_is_refused(tmp_path):
    assert (
        "FDTD only"
        in koshi("run", ROOT / "examples/fit/decay.yaml", "--device", "opencl", cwd=tmp_path, status=2).stderr
    )


@needs_emulator
def test_auto_leaves_a_small_fit_on_the_cpu_and_a_gpu_refuses_what_it_cannot_hold(tmp_path):
    assert fit(tmp_path, DECAY, "auto").summary["device"].startswith("cpu")
    small = {**ON_EMULATOR, "EMULATOR_MEMORY": "100"}
    assert "GB free" in koshi("run", "model.yaml", "--device", "cuda", cwd=tmp_path, env=small, status=2).stderr


@pytest.mark.parametrize("device", DEVICES)
def test_groups_are_fitted_apart_and_a_bad_one_stops_nothing(tmp_path, device):
    rows = [
        f"{name},{x},{y * scale},1" for x, y in zip(X, Y, strict=True) for name, scale in (("=A1", 1), ('"b, 2"', 50))
    ]
    rows += ["short,1,1,1", "short,2,1,1", *(f"bad,{x},1,0" for x in X), ",1,1,1"]
    (tmp_path / "runs.csv").write_text("\n".join(["run,x,y,sigma", *rows]))
    keys = {"data": {"file": "runs.csv", "group": "run"}, "unknowns": {"a": "y_max", "tau": "x_mean", "b": "y_min"}}
    results = fit(tmp_path, {**DECAY, **keys}, device)
    fits = results.table("fits")
    assert fits["curve"].tolist() == ["'=A1", "b, 2", "short", "bad"]
    assert fits["status"].tolist() == ["converged", "converged", "too_few_points", "not_finite"]
    np.testing.assert_allclose(fits["a"], by_scipy().x[0] * np.array([1, 50, np.nan, np.nan]), 1e-8)
    assert (results.summary["status"], results.summary["missing_points"]) == ("complete", 1)
    assert results.warned("1 of 4 curves (not_finite")


@pytest.mark.parametrize("device", ["cpu", DEVICES[2]])
@pytest.mark.parametrize("gaps", [False, True])
def test_rows_of_an_array_with_their_own_starts_have_honest_errors(tmp_path, device, gaps):
    random = np.random.default_rng(5)
    curves, x = 600, np.arange(64)
    centres = random.uniform(8, 56, curves)
    y = 100 * np.exp(-(((x - centres[:, None]) / 2) ** 2) / 2) + random.normal(0, 3, (curves, 64))
    y[random.random(y.shape) < 0.01 * gaps] = np.nan
    np.save(tmp_path / "y.npy", y.astype(np.float32))
    np.save(tmp_path / "x.npy", x)
    np.savetxt(tmp_path / "starts.csv", centres + 1, header="m", comments="")
    keys = {
        "data": {"curves": {"x": "x.npy", "y": "y.npy"}, "starts": "starts.csv"},
        "model": "a * exp(-((x - m) / s)^2 / 2)",
        "unknowns": {"a": 80, "m": 0, "s": 3},
        "precision": "float32",
    }
    results = fit(tmp_path, keys, device)
    fits = results.table("fits")
    assert (results.summary["status"], results.summary["missing_points"]) == ("converged", np.isnan(y).sum())
    pulls = (fits["m"] - centres) / fits["m_error"]
    assert abs(pulls.mean()) < 0.15 and 0.9 < pulls.std() < 1.12


@pytest.mark.parametrize(
    ("example", "plot"),
    [
        ("decay", "fit"),
        ("peaks", "worst_fit"),
        ("water", "permittivity"),
        ("resonator", "fit"),
        ("lifetime", "curve_3"),
    ],
)
def test_examples_run_without_warnings_and_draw_their_plots(tmp_path, example, plot):
    results = solve(ROOT / f"examples/fit/{example}.yaml", tmp_path, plots=True)
    assert results.summary["status"] == "converged"
    if not results.warned("gnuplot"):
        assert results.summary["warnings"] == []
        assert (results.folder / f"{plot}.png").exists() and (results.folder / f"{plot}_residuals.png").exists()


def test_check_counts_without_solving(tmp_path):
    assert (
        "150 points in 6 curves, 4 unknowns"
        in koshi("check", ROOT / "examples/fit/peaks.yaml", "-o", tmp_path / "out").stdout
    )
    assert not (tmp_path / "out/fits.csv").exists()


def test_an_interrupted_fit_says_so(tmp_path):
    model = (ROOT / "examples/fit/cubic.yaml").read_text().replace("steps: 200", "steps: 1e7")
    (tmp_path / "long.yaml").write_text(model)
    with subprocess.Popen(
        [KOSHI, "run", "long.yaml", "--device", "cpu", "--quiet"], cwd=tmp_path, stderr=subprocess.PIPE
    ) as run:
        while run.poll() is None and not (tmp_path / "long-results/input.yaml").exists():
            time.sleep(0.01)
        run.send_signal(signal.SIGINT)
        assert run.wait() == 128 + signal.SIGINT
    assert Results(tmp_path / "long-results").summary["status"] == "interrupted"
