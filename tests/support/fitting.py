"""Fits of arrays through the command line, and SciPy's answers to judge them by."""

import json

import numpy as np
import pytest
from scipy.optimize import least_squares

from tests.support.program import EMULATOR, koshi, solve

ON_EMULATOR = {"LD_LIBRARY_PATH": str(EMULATOR), "EMULATOR_MULTIPROCESSORS": "1"}
needs_emulator = pytest.mark.skipif(not (EMULATOR / "libcuda.so.1").exists(), reason="built without CUDA")
DEVICES = ["cpu", "reference", pytest.param("cuda", marks=needs_emulator)]


def model_of(folder, keys, variables):
    """An array with two axes makes a batch."""
    for name, values in variables.items():
        np.save(folder / f"{name}.npy", values)
    data = {"curves": {name: f"{name}.npy" for name in variables}} if variables else {}
    return {"koshi": 1, "kind": "fit", **keys, "data": {**data, **keys.get("data", {})}}


def fit(folder, keys, *options, plots=False, **variables):
    return solve(model_of(folder, keys, variables), folder, *options, plots=plots, env=ON_EMULATOR)


def refusal(folder, keys, **variables):
    (folder / "bad.yaml").write_text(json.dumps(model_of(folder, keys, variables)))
    return koshi("run", "bad.yaml", "--no-plots", cwd=folder, status=2).stderr


def column(results, field, section="unknowns"):
    return np.array([estimate[field] for estimate in results.summary[section].values()], float)


def by_least_squares(residuals, start, scaled=True, jac="3-point"):
    """The values, their covariance and the sum of squares."""
    found = least_squares(residuals, start, jac=jac, x_scale="jac", ftol=1e-15, xtol=1e-15, gtol=1e-15)
    scale = 2 * found.cost / (found.fun.size - found.x.size) if scaled else 1
    return found.x, np.linalg.inv(found.jac.T @ found.jac) * scale, 2 * found.cost


def assert_agrees(results, values, covariance, share=1e-5):
    """To that share of a standard error."""
    errors = np.sqrt(np.diag(covariance))
    assert results.summary["status"] == "converged"
    np.testing.assert_allclose((column(results, "value") - values) / errors, 0, atol=share)
    np.testing.assert_allclose(column(results, "error"), errors, share)


def peak(x, height, centre, width, lorentzian):
    u = (x - centre) / width
    return height / (1 + u**2) if lorentzian else height * np.exp(-(u**2) / 2)


def spectrum(seed):
    """Two to five peaks on a floor. Returns x, y, the keys with poor starts, and the rss of the fit from the truth."""
    random = np.random.default_rng(seed)
    count, lorentzian = random.integers(2, 6), random.random() < 0.4
    x = np.linspace(0, 20, random.integers(120, 400))
    centres = 2 + 16 * (np.arange(count) + random.uniform(0.2, 0.8, count)) / count
    truth = np.column_stack([10 * 8 ** random.random(count), centres, random.uniform(0.2, 0.9, count)])

    def model(p):
        return p[-1] + sum(peak(x, *row, lorentzian) for row in p[:-1].reshape(-1, 3))

    y = model(np.append(truth, 5)) + random.normal(0, 1, x.size)
    starts = truth * np.exp(random.uniform(-1.5, 1.5, truth.shape))
    starts[:, 1] = np.sort(random.uniform(0, 20, count))
    form = "a{0} / (1 + ((x - c{0}) / w{0})^2)" if lorentzian else "a{0} * exp(-((x - c{0}) / w{0})^2 / 2)"
    unknowns = {f"{letter}{k}": start for k, row in enumerate(starts) for letter, start in zip("acw", row, strict=True)}
    keys = {"model": " + ".join(form.format(k) for k in range(count)) + " + b", "unknowns": {**unknowns, "b": 0}}
    return x, y, keys, 2 * least_squares(lambda p: model(p) - y, np.append(truth, 5), method="lm").cost


def survey_spectra(folder, seeds, **more):
    """For each: whether the fit reached the best minimum, and whether it was flagged."""
    outcomes = []
    for seed in seeds:
        x, y, keys, best = spectrum(seed)
        summary = fit(folder, {**keys, **more}, x=x, y=y).summary
        outcomes.append(
            (summary["rss"] < best * (1 + 1e-6), bool(summary["doubt"]) or summary["status"] != "converged")
        )
    return np.array(outcomes).T
