"""The layers that a face in open air gets by default, against thicker ones and small radiators' closed forms."""

import numpy as np
import pytest

from tests.support.mie import mie
from tests.support.models import C0, box, impedance, model, uniform_mesh, wire
from tests.support.program import solve

THICK = {"pml": {"layers": 12}}


def antenna(seed):
    """In turn a dipole, a monopole on an infinite ground, and two dipoles far apart, whose rays graze the layers."""
    random = np.random.default_rng(seed)
    low, arm = random.uniform(1.8, 2.4), random.uniform(20, 30)
    places = [0, 200] if seed % 3 == 2 else [0]
    grounded = seed % 3 == 1
    return model(
        frequencies={"from": low, "to": low * random.uniform(1.35, 1.6), "points": 11},
        boundary={"x": "pml", "y": "pml", "z": ["pec" if grounded else "pml", "pml"]},
        mesh={"margin": 1e-6 * C0 / low / 7.5},
        geometry=[wire([x, 0, 0 if grounded else -arm], [x, 0, arm], radius=0.3) for x in places],
        ports=[{"from": [x, 0, 0], "to": [x, 0, 2]} for x in places],
        excite="together",
        outputs=[{"type": "far_field", "frequencies": [1.2 * low]}],
        run={"steps": 2000, "decay": 0},
    )


@pytest.mark.parametrize("seed", range(3))
def test_fitted_layers_match_thick_ones(tmp_path, seed):
    found = []
    for keys in ({}, THICK):
        results = solve({**antenna(seed), **keys}, tmp_path)
        z, gain = impedance(results), results.table("far_field")["gain_dbi"]
        found.append((results.summary, (z - 50) / (z + 50), 10 ** (gain / 20)))
    (thin, s, field), (thick, right_s, right_field) = found
    assert thin["cells"] == thick["cells"] and thin["memory_bytes"] < 0.3 * thick["memory_bytes"]
    print("S:", np.abs(s - right_s).max(), "field:", np.abs(field - right_field).max() / right_field.max())
    assert np.all(np.abs(s - right_s) < 1e-3)
    assert np.all(np.abs(field - right_field) < 1e-3 * right_field.max())


@pytest.mark.parametrize(
    "keys",
    [
        {"boundary": {"x": "periodic", "y": "periodic", "z": "pml"}},
        {"boundary": {"x": "pec", "y": "pml", "z": "pml"}},
        {"frequencies": [0.6, 3]},
        {"mesh": {"margin": 5}},
        {"materials": {"oil": {"epsilon": 2}}, "mesh": {a: {"range": [-40, 40]} for a in "xyz"}},
    ],
    ids=["periodic cell", "parallel plates", "wide band", "near wall", "medium at the wall"],
)
def test_other_faces_keep_the_graded_layers(tmp_path, keys):
    shapes = [box("oil" if "materials" in keys else "air", *[[-99, 99] if "materials" in keys else [-9, 9]] * 3)]
    base = {"frequencies": [2, 3], "boundary": "pml", "geometry": shapes, "run": {"steps": 150, "decay": 0}}
    description = model(**{**base, **keys}, ports=[{"from": [0, 0, 0], "to": [0, 0, 3]}])
    default = impedance(solve(description, tmp_path))
    assert np.array_equal(default, impedance(solve({**description, "pml": {"layers": 8}}, tmp_path)))


def whip(lowest, **keys):
    return model(
        frequencies=[lowest, 0.3, 1.5],
        geometry=[wire([0, 0, -50], [0, 0, 50], radius=0.5)],
        ports=[{"from": [0, 0, -1], "to": [0, 0, 1]}],
        outputs=[{"type": "far_field", "frequencies": [lowest]}],
        **keys,
    )


@pytest.mark.parametrize("lowest", [0.1, 0.03])
def test_a_short_dipole_at_the_foot_of_a_wide_band(tmp_path, lowest):
    results = solve(whip(lowest), tmp_path)
    peak, z = results.table("far_field_peaks"), impedance(results)[0]
    assert results.summary["warnings"] == []
    assert peak["gain_dbi"] == pytest.approx(10 * np.log10(1.5), abs=0.02)
    assert z.real == pytest.approx(20 * (np.pi * 1e8 * lowest / C0) ** 2, abs=5e-6 * abs(z))
    assert peak["axial_ratio_db"] == 100


def test_a_resistance_that_is_lost_in_rounding_is_named(tmp_path):
    results = solve(whip(0.05, loads=[{"from": [0, 0, 10], "to": [0, 0, 12], "resistance": 0.1}]), tmp_path)
    assert results.warned("at 50 MHz the ports' power is under 5e-5")
    assert results.table("far_field_peaks")["directivity_dbi"] == pytest.approx(10 * np.log10(1.5), abs=0.05)


def test_a_small_sphere_scatters_as_mie_says(tmp_path):
    description = model(
        frequencies=[0.3, 3],
        mesh=uniform_mesh(2, 20),
        materials={"glass": {"epsilon": 4}},
        geometry=[{"shape": "sphere", "material": "glass", "center": [0, 0, 0], "radius": 12}],
        plane_wave={"theta": 90},
    )
    table = solve(description, tmp_path).table("cross_sections")
    exact = [mie(12e-3, 4, frequency) for frequency in table["frequency_hz"]]
    wanted = [sphere.scattering / sphere.backward for sphere in exact]
    assert table["scattering_m2"] / table["backward_m2"] == pytest.approx(wanted, rel=0.01)
    assert table["backward_m2"] == pytest.approx([sphere.backward for sphere in exact], rel=0.05)  # 12 cells across


def check_quiet(folder, steps):
    """A Gaussian pulse reaches down to zero frequency, far below the band that the layers are fitted to."""
    keys = {"pulse": {"shape": "gaussian", "width": "150 ps"}, "outputs": [], "run": {"steps": steps, "decay": 0}}
    tests = solve({**antenna(0), **keys}, folder).table("convergence")
    for level in (tests["mean_e_v_per_m"], tests["mean_h_a_per_m"]):
        assert level[-1] < 1e-5 * level.max()


def test_fitted_layers_stay_quiet(tmp_path):
    check_quiet(tmp_path, 20000)
