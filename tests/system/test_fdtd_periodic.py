"""Periodic cells at any angle, against the transfer matrix, Weinstein's grating and a Floquet sum."""

import numpy as np
import pytest

from tests.support.models import C0, ETA0, box, impedance, model, turned, uniform_mesh, wire
from tests.support.program import koshi, solve
from tests.support.ranks import needs_mpi, on_ranks
from tests.support.resuming import ON_EMULATOR, differing, interrupt, needs_emulator, run_line, unbroken, write
from tests.support.stacks import coefficient, dipole_array_impedance, seeded_stack, strip_grating, transfer_matrix

CELL = {"x": "periodic", "y": "periodic", "z": "pml"}


def stack_error(folder, *arguments, **keys):
    description, (r, t) = seeded_stack(*arguments, **keys)
    table = solve(description, folder).table("orders")
    errors = [coefficient(table, "r_co") - r, coefficient(table, "t_co") - t, coefficient(table, "r_cross")]
    errors.append(table["absorption"] - (1 - abs(r) ** 2 - abs(t) ** 2))
    return np.max(np.abs(errors))


@pytest.mark.parametrize(("seed", "theta", "polarization"), [(1, 0, "theta"), (2, 25, "phi"), (3, 50, "theta")])
def test_lossy_layers_follow_the_transfer_matrix(tmp_path, seed, theta, polarization):
    assert stack_error(tmp_path, seed, theta, polarization) < 0.01


def half_space(**keys):
    defaults = {
        "frequencies": [1, 2, 3],
        "boundary": CELL,
        "mesh": {"z": {"range": [-60, 60]}},
        "materials": {"dense": {"epsilon": 12.25}},
        "geometry": [box("dense", [0, 3], [0, 3], [-60, 0])],
        "plane_wave": {"theta": 0},
    }
    return model(**{**defaults, **keys})


def test_a_half_space_reflects_as_fresnel_says(tmp_path):
    line = {"type": "near_field", "line": {"x": 1, "y": 1}, "frequencies": [1, 2, 3]}
    results = solve(half_space(outputs=[line, {**line, "scattered": True}]), tmp_path)
    orders, total, scattered = (results.table(name) for name in ("orders", "near_field_1", "near_field_2"))
    assert results.summary["warnings"] == []
    np.testing.assert_allclose(coefficient(orders, "r_co"), -5 / 9, atol=0.01)
    np.testing.assert_allclose(orders["transmittance"], 56 / 81, atol=0.01)
    np.testing.assert_allclose(scattered["e_abs"][scattered["z_m"] > 0], 5 / 9, atol=0.01)
    np.testing.assert_allclose(total["e_abs"][total["z_m"] < 0], 4 / 9, atol=0.01)


def test_a_sweep_compares_reflectance_and_transmittance(tmp_path):
    keys = half_space(parameters={"e": 4}, sweep={"e": [4, 9]}, materials={"dense": {"epsilon": "e"}})
    folder = solve(keys, tmp_path).folder
    koshi("post", folder, "--threads", 1)
    assert {path.name for path in folder.glob("*.png")} == {"reflectance.png", "transmittance.png"}


def test_light_from_inside_is_wholly_reflected_past_the_critical_angle(tmp_path):
    table = solve(half_space(frequencies=[2], plane_wave={"theta": 150}), tmp_path).table("orders")
    np.testing.assert_allclose([table["reflectance"], table["transmittance"]], [[1], [0]], atol=0.002)


def test_the_angle_holds_between_the_wavenumbers_that_are_run(tmp_path):
    """A probe needs every frequency, so the channels interpolate."""
    description, _ = seeded_stack(4, 30, "phi", np.linspace(8, 10, 21).tolist(), side=0.8)
    description["plane_wave"]["phi"] = 0
    description["probes"] = [{"from": [0, 0, 3], "to": [0, 0.8, 3]}]
    _, (r, _) = seeded_stack(4, 30, "phi", np.linspace(8, 10, 21).tolist())
    results = solve(description, tmp_path)
    np.testing.assert_allclose(coefficient(results.table("orders"), "r_co"), r, atol=0.01)
    probes = results.table("probes")
    turn = np.exp(2j * np.pi * probes["frequency_hz"] / C0 * np.cos(np.radians(30)) * 3e-3)
    np.testing.assert_allclose(probes["voltage_v"] / 0.8e-3, abs(turn + r / turn), atol=0.02)
    wider = write({**description, "frequencies": [7, 10], "field_frequencies": [10]}, tmp_path, "wider.yaml")
    assert "narrower band" in koshi("post", results.folder, wider, status=2).stderr


def test_a_circular_wave_has_the_mean_and_the_difference_of_the_linear_ones(tmp_path):
    results = solve(half_space(frequencies=[2], plane_wave={"theta": 40, "polarization": "right"}), tmp_path)
    tm, te = (transfer_matrix([], 2e9, 40, is_tm, 12.25)[0] for is_tm in (True, False))
    table = results.table("orders")
    np.testing.assert_allclose(coefficient(table, "r_co"), (tm + te) / 2, atol=0.01)
    np.testing.assert_allclose(abs(coefficient(table, "r_cross")), abs(tm - te) / 2, atol=0.01)


def grating(**keys):
    defaults = {
        "boundary": CELL,
        "mesh": {"x": {"range": [-10, 10]}, "y": {"lines": [0, 1], "cells": [1]}},
        "geometry": [box("pec", [-5, 5], [0, 1], 0)],
    }
    return model(**{**defaults, **keys})


@pytest.mark.parametrize("polarization", ["theta", "phi"])
def test_strips_follow_weinstein(tmp_path, polarization):
    """By Babinet's principle, E along the strips is reflected as E across them is passed."""
    wave = {"theta": 0, "polarization": polarization}
    table = solve(grating(frequencies=[3, 6, 9, 12], plane_wave=wave), tmp_path).table("orders")
    across = strip_grating(20e-3, table["frequency_hz"])
    exact = across if polarization == "theta" else -(1 + across)
    print("error", abs(coefficient(table, "r_co") - exact))
    np.testing.assert_allclose(coefficient(table, "r_co"), exact, atol=0.01)


def test_the_orders_of_a_lossless_grating_add_up_to_one(tmp_path):
    wave = {"theta": 25, "phi": 30, "tilt": 40}
    table = solve(grating(frequencies=[14, 21], plane_wave=wave), tmp_path, plots=True).table("orders")
    assert list(zip(table["order_1"], table["order_2"], strict=True)) == [(0, 0), (1, 0), (0, 0), (1, 0)]
    print("absorption", table["absorption"])
    np.testing.assert_allclose(table["absorption"], 0, atol=0.01)
    assert np.all(table["reflectance"] > 0.01)
    along = np.sin(np.radians(table["r_theta_deg"])) * np.cos(np.radians(table["r_phi_deg"]))
    law = table["order_1"] * C0 / table["frequency_hz"] / 20e-3 - np.sin(np.radians(25)) * np.cos(np.radians(30))
    np.testing.assert_allclose(along, law, atol=0.01)
    assert (tmp_path / "results" / "report.html").read_text().count("Where the power goes")


def array(theta, phi, **keys):
    defaults = {
        "frequencies": [3],
        "boundary": {**CELL, "z": ["pec", "pml"]},
        "mesh": {"x": {"range": [-25, 25]}, "y": {"range": [-25, 25]}, "z": {"range": [-25, 30]}},
        "geometry": [wire([-22, 0, 0], [22, 0, 0], radius=0.2)],
        "ports": [{"at": [0, 0, 0], "axis": "x"}],
        "scan": {"theta": theta, "phi": phi},
        "outputs": [{"type": "far_field", "theta": theta, "phi": phi}],
    }
    return model(**{**defaults, **keys})


def scan_difference(folder, theta, phi, **keys):
    results = solve(array(theta, phi, **keys), folder)
    found, exact = impedance(results)[0], dipole_array_impedance(3e9, theta, phi, (0.05, 0.05), 0.044, 0.0008, 0.025)
    print("scan impedance", theta, phi, found, exact)
    aperture = 4 * np.pi * (0.05 * 3e9 / C0) ** 2 * np.cos(np.radians(theta))
    assert results.table("far_field")["gain_dbi"][0] == pytest.approx(10 * np.log10(aperture), abs=0.1)
    return found - exact


def test_scan_impedance_and_element_gain_of_a_dipole_array(tmp_path):
    """A wire and the sum's strip differ at their ends by a reactance, which is the same at any angle."""
    broadside, scanned = scan_difference(tmp_path, 0, 0), scan_difference(tmp_path, 50, 20)
    assert abs(broadside) < 6 and abs(scanned - broadside) < 2


def patches(**keys):
    defaults = {
        "frequencies": [10],
        "boundary": CELL,
        "pml": {"layers": 6},
        "mesh": uniform_mesh(2, 6, 4, 12),
        "materials": {"wet": {"epsilon": 2, "debye": [{"delta_epsilon": 2, "relaxation_time": "10 ps"}]}},
        "geometry": [box("wet", [-6, 6], [-4, 4], [-4, 0]), box("copper", [-4, 2], [-2, 2], 0)],
        "plane_wave": {"theta": 20, "phi": 25},
        "run": {"steps": 900, "decay": 0, "check_every": 60},
    }
    return model(**{**defaults, **keys})


def coefficients(results):
    table = results.table("orders")
    return np.array([coefficient(table, name) for name in ("r_co", "r_cross", "t_co", "t_cross")])


def test_the_heat_in_a_cell_is_what_its_orders_lack(tmp_path):
    results = solve(patches(outputs=[{"type": "losses"}], run={}), tmp_path)
    losses = results.table("losses")
    arriving = 12e-3 * 8e-3 * np.cos(np.radians(20)) / (2 * ETA0)
    heat = losses["power_w"][losses["where"] != "radiated"].sum()
    assert heat / arriving == pytest.approx(results.table("orders")["absorption"][0], rel=0.05)
    assert losses["share"].sum() == pytest.approx(1, abs=0.01)


def test_near_fields_keep_the_bloch_phase_across_the_cell(tmp_path):
    results = solve(patches(outputs=[{"type": "near_field", "plane": {"z": 4}, "field": "h"}]), tmp_path)
    h = np.load(results.folder / "near_field_1.npy")[0, :, :, :, 0]
    along = 2 * np.pi * 10e9 / C0 * np.sin(np.radians(20))
    turns = np.exp(1j * along * np.array([12e-3 * np.cos(np.radians(25)), 8e-3 * np.sin(np.radians(25))]))
    np.testing.assert_allclose(h[:, -1], turns[0] * h[:, 0], atol=0.01 * abs(h).max())
    np.testing.assert_allclose(h[:, :, -1], turns[1] * h[:, :, 0], atol=0.01 * abs(h).max())


def test_no_static_field_grows_at_the_seam(tmp_path):
    cell = patches(
        frequencies=[14], plane_wave={"theta": 60}, mesh=uniform_mesh(2, 2, 2, 12), run={"steps": 30000, "decay": 0}
    )
    level = solve({**cell, "geometry": cell["geometry"][:1]}, tmp_path).table("convergence")["mean_e_v_per_m"]
    assert level[-1] < 1e-4 * level.max()


def test_a_wave_near_grazing_has_its_long_pulse(tmp_path):
    description, (r, _) = seeded_stack(5, 80, "phi", [10])
    description["mesh"] = {axis: {"lines": [0, 1.5], "cells": [1]} for axis in "xy"}
    np.testing.assert_allclose(coefficient(solve(description, tmp_path).table("orders"), "r_co"), r, atol=0.01)


def test_the_place_of_the_seam_and_the_names_of_the_axes_change_nothing(tmp_path):
    expected = coefficients(solve(patches(), tmp_path))
    across = [box("copper", x, y, 0) for x in ([-6, -2], [4, 6]) for y in ([-4, -2], [2, 4])]
    moved = patches(geometry=[patches()["geometry"][0], *across])
    np.testing.assert_allclose(coefficients(solve(moved, tmp_path)), expected, atol=1e-3)
    upright = solve(patches(plane_wave={"theta": 20, "phi": 90, "polarization": "phi"}), tmp_path).table("orders")
    lying = solve({**turned(patches()), "plane_wave": {"theta": 70, "phi": 0, "polarization": "phi"}}, tmp_path)
    np.testing.assert_allclose(coefficient(lying.table("orders"), "r_co"), coefficient(upright, "r_co"), atol=1e-4)


@pytest.mark.parametrize("device", ["reference", "opencl", pytest.param("cuda", marks=needs_emulator)])
def test_every_back_end_steps_bloch_walls_alike(tmp_path, device):
    if device == "opencl" and "opencl:0" not in koshi("devices").stdout:
        pytest.skip("this machine has no OpenCL device")
    short = patches(run={"steps": 300, "decay": 0})
    found = solve(short, tmp_path / device, "--device", device, env=ON_EMULATOR)
    assert "Bloch" in found.summary["device"]
    np.testing.assert_allclose(coefficients(found), coefficients(solve(short, tmp_path)), atol=1e-4)


def test_channels_resume_and_share_threads_bit_for_bit(tmp_path):
    """A channel is dropped once it has died away, which must not depend on a break."""
    cell = patches(
        frequencies=[6, 10, 14], parameters={"n": 9000}, run={"steps": "n", "decay": 1e-4, "check_every": 60}
    )
    path, expected = unbroken(cell, tmp_path)
    interrupt(run_line(path, tmp_path / "broken"), 8)
    koshi(*run_line(path, tmp_path / "broken", "--resume"))
    koshi(*run_line(path, tmp_path / "extended", "--set", "n=575"))
    koshi(*run_line(path, tmp_path / "extended", "--resume"))
    assert not differing(tmp_path / "extended", expected)
    koshi("run", path, "-o", tmp_path / "threads", "--threads", 2, "--no-plots")
    assert not differing(tmp_path / "broken", expected)
    assert not differing(tmp_path / "threads", expected)


@needs_mpi
def test_ranks_give_the_same_orders(tmp_path):
    for number, theta in enumerate((0, 20)):
        path, expected = unbroken(patches(plane_wave={"theta": theta}), tmp_path)
        on_ranks(2, *run_line(path, tmp_path / f"ranks{number}"))
        assert "orders.csv" not in differing(tmp_path / f"ranks{number}", expected)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"plane_wave": {"theta": 88}}, "within 5 degrees"),
        ({"plane_wave": {"theta": 90}}, "never arrives"),
        ({"boundary": {**CELL, "z": "mur"}}, "use pml walls"),
        ({"scan": {"theta": 10}}, "'scan' steers the ports"),
        ({"probes": [{"at": [0, 0, 10], "axis": "x"}]}, "three clear cells inside the high z wall"),
    ],
)
def test_what_cannot_be_solved_is_refused(tmp_path, keys, message):
    assert message in koshi("check", write(patches(**keys), tmp_path), status=2).stderr
