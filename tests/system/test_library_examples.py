"""The programs in examples/library and in docs/library.md."""

import re
import runpy
import sys

import numpy as np
import pytest

from tests.support.library import ENVIRONMENT, compile_c, execute, koshi
from tests.support.program import ROOT

EXAMPLES = ROOT / "examples/library"
MANUAL = (ROOT / "docs/library.md").read_text()


def example(name):
    return runpy.run_path(EXAMPLES / f"{name}.py")


def run_both(name, folder, *arguments):
    """What the C and the Python program print. Each works in a folder of its own, named after its language."""
    commands = {"c": [compile_c(EXAMPLES / f"{name}.c", folder)], "python": [sys.executable, EXAMPLES / f"{name}.py"]}
    for language in commands:
        (folder / language).mkdir()
    environment = {**ENVIRONMENT, "PATH": ""}  # without gnuplot, which would take most of the time
    return [
        execute(*command, *arguments, cwd=folder / language, env=environment) for language, command in commands.items()
    ]


def assert_same(first, second):
    if isinstance(first, dict):
        assert first.keys() == second.keys()
        first, second = list(first.values()), [second[key] for key in first]
    if isinstance(first, list):
        for pair in zip(first, second, strict=True):
            assert_same(*pair)
    else:
        assert np.array_equal(first, second) or abs(first - second) < 1e-12


@pytest.mark.parametrize(("name", "size"), [("reflectarray", 1), ("helix", -1), ("lens", 6)])
def test_both_languages_build_the_same_model(name, size, tmp_path):
    printed = run_both(name, tmp_path, size)
    assert printed[0] == printed[1] != ""
    models = [koshi.load(tmp_path / language / f"{name}.yaml") for language in ("c", "python")]
    for model in models:
        if "geometry.0.file" in model:
            model["geometry.0.file"] = np.load(model["geometry.0.file"])
    assert_same(*(model.to_dict() for model in models))


def test_the_reflectarray_points_its_beam():
    reflectarray = example("reflectarray")
    model = reflectarray["build"](12)
    model.update(pml={"layers": 4}, run={"decay": 0.05})  # for speed
    peak = model.run(threads=1).table("far_field_peaks")
    theta, phi, design = np.radians([peak["theta_deg"][0], peak["phi_deg"][0], reflectarray["BEAM"]])
    miss = np.arccos(np.sin(theta) * np.sin(phi) * np.sin(design) + np.cos(theta) * np.cos(design))
    assert np.degrees(miss) <= 2
    assert peak["directivity_dbi"][0] > 14  # the aperture's limit is 23 dBi, and the feed alone gives 7


@pytest.mark.parametrize(("turns", "wound", "other"), [(3, "right_db", "left_db"), (-3, "left_db", "right_db")])
def test_the_helix_is_polarised_as_it_is_wound(turns, wound, other):
    model = example("helix")["build"](turns)
    model.update(pml={"layers": 4}, run={"decay": 0.02})
    x, y, z = np.subtract(model["geometry.1.to"], model["geometry.1.from"])  # it starts on the x axis
    assert np.sign(y * z) == np.sign(turns)
    axis = {name: column[0] for name, column in model.run(threads=1).table("far_field").items()}
    assert axis["theta_deg"] == 0 and axis["axial_ratio_db"] < 3 and axis[wound] > max(7, axis[other] + 15)
    lag = (axis["theta_phase_deg"] - axis["phi_phase_deg"]) * np.sign(turns) % 360
    assert abs(lag - 90) < 20  # a right-handed wave along z has E_y a quarter period behind E_x


def test_the_lens_focuses_at_its_surface():
    model = example("lens")["build"](30)
    model.update(pml={"layers": 4}, run={"decay": 0.02})
    results = model.run(threads=1)
    field, z = np.abs(results.array("near_field_1")[0, 0, 0, 0]), results.array("near_field_1_z")
    assert abs(z[field.argmax()] - 0.030) < 0.030 / 6 and field.max() > 3  # within a sixth of a wavelength


def test_the_fitted_curves_miss_by_their_stated_errors(tmp_path):
    for printed in run_both("curves", tmp_path):
        converged, spread = re.match(r"(\d+) of 10000 .* off by ([\d.]+) ", printed).groups()
        assert int(converged) == 10000 and abs(float(spread) - 1) < 0.03  # four times the scatter of 10000 curves


@pytest.mark.parametrize("match", list(re.finditer(r"```(c|python)\n(.*?)```\n+(?:```text\n(.*?)```)?", MANUAL, re.S)))
def test_the_manuals_example_prints_what_the_manual_says(match, tmp_path):
    language, code, expected = match.groups()
    source = tmp_path / ("example.c" if language == "c" else "example.py")
    source.write_text(code)
    command = [compile_c(source, tmp_path)] if language == "c" else [sys.executable, source]
    assert execute(*command, cwd=tmp_path) == expected
