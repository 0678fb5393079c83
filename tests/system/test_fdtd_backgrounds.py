"""Layers that go on for ever, and the incident wave that the mesh carries exactly."""

import numpy as np
import pytest

from tests.support.mie import mie
from tests.support.models import C0, ETA0, box, model, uniform_mesh, wire
from tests.support.program import koshi, solve
from tests.support.ranks import needs_mpi, on_ranks
from tests.support.resuming import ON_EMULATOR, differing, needs_emulator, run_line, unbroken, write
from tests.support.stacks import coefficient, transfer_matrix

WIDE = [-500, 500]


def test_a_sealed_box_is_dark(tmp_path):
    sealed = model(
        frequencies=[1, 2, 3],
        boundary="pml",
        geometry=[box("copper", *[[-42, 42]] * 3), box("air", *[[-40, 40]] * 3)],
        plane_wave={"theta": 60, "phi": 20},
        probes=[{"at": [5, 5, 5], "axis": "z"}],
        outputs=[{"type": "near_field", "line": {"x": 0, "y": 0}, "z": [-30, 30], "frequencies": [1, 2, 3]}],
    )
    results = solve(sealed, tmp_path)
    assert results.summary["status"] == "converged"
    assert np.all(results.table("near_field_1")["e_abs"] < 10 ** (-120 / 20))
    assert np.all(results.table("probes")["voltage_v"] < 1e-9)


def test_a_dipole_over_soil_has_the_gain_that_nec_gives(tmp_path):
    """nec2c with a Sommerfeld ground: 1.74 dBi overhead, and 24 % of the power in the sky."""
    antenna = model(
        units={"length": "m", "frequency": "MHz"},
        frequencies=[13, 14, 15],
        mesh={"x": {"range": [-10, 10]}, "y": {"range": [-6, 6]}, "z": {"range": [-3, 7]}},
        materials={"soil": {"epsilon": 13, "conductivity": 0.005}},
        geometry=[box("soil", [-10, 10], [-6, 6], [-3, 0]), wire([-5.1, 0, 1.5], [5.1, 0, 1.5], radius=0.001)],
        ports=[{"at": [0, 0, 1.5], "axis": "x"}],
        outputs=[{"type": "far_field", "frequencies": [14], "cut": "yz", "step": 15}],
    )
    results = solve(antenna, tmp_path)
    peaks, cut = results.table("far_field_peaks"), results.table("far_field")
    assert results.summary["warnings"] == []
    assert peaks["gain_dbi"][0] == pytest.approx(1.74, abs=0.1)
    assert peaks["efficiency"][0] == pytest.approx(0.24, abs=0.01)
    assert np.all(cut["gain_dbi"][np.cos(np.radians(cut["theta_deg"])) < -0.1] < -200)


def short_dipole(**keys):
    defaults = {
        "frequencies": [3],
        "mesh": uniform_mesh(2, 20),
        "pml": {"layers": 10},
        "materials": {"glass": {"epsilon": 4}},
        "geometry": [box("glass", WIDE, WIDE, [-500, 0]), wire([0, 0, 4], [0, 0, 6])],
        "ports": [{"from": [0, 0, 4], "to": [0, 0, 6]}],
        "outputs": [{"type": "far_field", "phi": 30, "step": 10}],
    }
    return model(**{**defaults, **keys})


def test_the_pattern_over_glass_is_the_direct_ray_and_the_reflected_one(tmp_path):
    table = solve(short_dipole(), tmp_path).table("far_field")
    above = table["theta_deg"] < 90
    theta = table["theta_deg"][above]
    turn = np.exp(2j * np.pi * 3e9 / C0 * 5e-3 * np.cos(np.radians(theta)))
    exact = np.sin(np.radians(theta)) * (turn - transfer_matrix([], 3e9, theta, True, 4)[0] / turn)
    found = (10 ** (table["theta_db"] / 20) * np.exp(1j * np.radians(table["theta_phase_deg"])))[above]
    np.testing.assert_allclose(found / found[5], exact / exact[5], atol=0.01)


def test_all_the_power_of_an_antenna_on_glass_is_radiated_and_a_mirror_keeps_the_pattern(tmp_path):
    rod = {
        "geometry": [box("glass", WIDE, WIDE, [-500, 0]), wire([6, -14, 2], [6, 16, 2])],
        "ports": [{"from": [6, 0, 2], "to": [6, 2, 2]}],
        "mesh": uniform_mesh(2, (0, 20), 26, 16),
        "boundary": {"x": ["pec", "pml"], "y": "pml", "z": "pml"},
    }
    half = solve(short_dipole(**rod), tmp_path / "half")
    assert half.table("far_field_peaks")["efficiency"][0] == pytest.approx(1, abs=0.02)
    image = {"from": [-6, 2, 2], "to": [-6, 0, 2]}
    rod.update(mesh=uniform_mesh(2, 20, 26, 16), boundary="pml", excite="together", ports=[*rod["ports"], image])
    rod["geometry"].append(wire([-6, -14, 2], [-6, 16, 2]))
    whole, cut = solve(short_dipole(**rod), tmp_path).table("far_field"), half.table("far_field")
    front = cut["theta_deg"] < 180
    np.testing.assert_allclose(
        10 ** (cut["gain_dbi"][front] / 10), 2 * 10 ** (whole["gain_dbi"][front] / 10), atol=0.02
    )


def sphere_error(folder, medium, **wave):
    """The same sphere in the same wavelength, whatever the medium."""
    f = np.array([1, 1.5, 2]) / np.sqrt(medium)
    description = model(
        frequencies=f.tolist(),
        mesh=uniform_mesh(4, 48),
        materials={"water": {"epsilon": medium}, "glass": {"epsilon": 4 * medium}},
        geometry=[
            box("water", WIDE, WIDE, WIDE),
            {"shape": "sphere", "material": "glass", "center": [1, 0, 2], "radius": 30},
        ],
        plane_wave={"theta": 50, "phi": 20, **wave},
    )
    table = solve(description, folder).table("cross_sections")
    exact = np.array([mie(30e-3, 4, one * 1e9 * np.sqrt(medium)) for one in f])
    return np.abs(np.array([table["backward_m2"], table["scattering_m2"]]) / exact[:, :2].T - 1)


def test_a_sphere_in_water_matches_mie_as_one_in_air_does(tmp_path):
    in_air, in_water = sphere_error(tmp_path, 1), sphere_error(tmp_path, 1.77, polarization="left")
    print("errors", in_air, in_water)
    assert np.all(in_water.max(axis=1) < 1.2 * in_air.max(axis=1))
    assert np.all(in_water[1] < 0.02)


def ground(**keys):
    defaults = {
        "frequencies": [1, 2],
        "mesh": {
            "x": {"lines": [-20, 0, 20], "cells": [5, 8]},
            "y": {"lines": [-16, 16], "cells": [8]},
            "z": {"lines": [-30, -10, 0, 30], "cells": [10, 8, 10]},
        },
        "materials": {
            "clay": {"epsilon": 6, "conductivity": 0.05},
            "wet": {"epsilon": 3, "debye": [{"delta_epsilon": 4, "relaxation_time": "50 ps"}]},
        },
        "geometry": [box("clay", WIDE, WIDE, [-500, -10]), box("wet", WIDE, WIDE, [-10, 0])],
        "plane_wave": {"theta": 55, "phi": 30, "polarization": "phi"},
    }
    return model(**{**defaults, **keys})


def test_bare_layers_hold_the_wave_of_the_transfer_matrix_and_scatter_nothing(tmp_path):
    line = {"type": "near_field", "line": {"x": 0, "y": 0}, "frequencies": [1, 2]}
    results = solve(ground(outputs=[line, {**line, "scattered": True}]), tmp_path)
    table = results.table("near_field_1")
    f, z = table["frequency_hz"], table["z_m"]
    wet, clay = 3 + 4 / (1 + 2j * np.pi * f * 50e-12), 6 - 0.05j * ETA0 * C0 / (2 * np.pi * f)
    turn = np.exp(2j * np.pi * f / C0 * np.cos(np.radians(55)) * z)
    exact = (turn + transfer_matrix([(wet, 0.01)], f, 55, False, clay)[0] / turn) * np.cos(np.radians(30))
    np.testing.assert_allclose(coefficient(table, "ey")[z >= 0], exact[z >= 0], atol=0.01)
    print("leak", results.table("near_field_2")["e_abs"].max())
    assert np.all(results.table("near_field_2")["e_abs"] < 1e-3)


def test_the_echo_of_a_buried_object_is_reciprocal(tmp_path):
    def echo(source, receiver):
        buried = ground(frequencies=[2], plane_wave={**source, "polarization": "phi"})
        buried["geometry"].append(box("pec", [-4, 7.5], [-4, 4], [-14, -5]))
        buried["outputs"] = [{"type": "far_field", **receiver}]
        return solve(buried, tmp_path).table("far_field")["phi_db"][0]

    one, other = {"theta": 20, "phi": 10}, {"theta": 60, "phi": 140}
    assert echo(one, other) == pytest.approx(echo(other, one), abs=0.15)


@pytest.mark.parametrize(
    ("wave", "later"),
    [({"polarization": "right"}, 1j), ({"polarization": "left"}, -1j), ({"polarization": "left", "tilt": 30}, -1j)],
)
def test_a_circular_wave_turns_with_its_hand(tmp_path, wave, later):
    """It travels down z, so to the right it turns from y to x."""
    point = {"type": "near_field", "line": {"x": 0, "y": 0}, "frequencies": [1, 3]}
    empty = model(frequencies=[1, 3], mesh=uniform_mesh(4, 20), plane_wave={"theta": 0, **wave}, outputs=[point])
    table = solve({**empty, "outputs": [point, {**point, "scattered": True}]}, tmp_path).table("near_field_1")
    np.testing.assert_allclose(coefficient(table, "ey"), later * coefficient(table, "ex"), atol=1e-3)
    np.testing.assert_allclose(table["e_abs"], 1, atol=1e-3)


def test_both_kinds_of_wave_give_one_echo_at_any_tilt_over_a_ground_plane(tmp_path):
    plate = model(
        frequencies=[2, 3],
        mesh=uniform_mesh(3, 30, z=(0, 36)),
        boundary={"x": "pml", "y": "pml", "z": ["pec", "pml"]},
        geometry=[box("pec", [-12, 15], [-6, 6], 15)],
        plane_wave={"theta": 40, "phi": 15, "tilt": 35},
    )
    formula = solve(plate, tmp_path).table("cross_sections")
    exact = solve({**plate, "probes": [{"at": [0, 0, 6], "axis": "x"}]}, tmp_path).table("cross_sections")
    for column in ("backward_m2", "scattering_m2"):
        np.testing.assert_allclose(exact[column], formula[column], rtol=0.01)


def test_a_plane_of_symmetry_changes_nothing_in_layers(tmp_path):
    outputs = [{"type": "near_field", "plane": {"z": -4}}, {"type": "far_field", "step": 45}, {"type": "losses"}]
    buried = ground(frequencies=[2], plane_wave={"theta": 35}, outputs=outputs)
    buried["geometry"].append(box("pec", [-4, 7.5], [-4, 4], [-14, -5]))
    buried["mesh"]["y"] = {"lines": [-20, 20], "cells": [10]}
    whole, half = solve(buried, tmp_path / "whole"), solve({**buried, "symmetry": {"y": "magnetic"}}, tmp_path)
    for name, column in (("near_field_1", "e_abs"), ("cross_sections", "scattering_m2"), ("losses", "share")):
        np.testing.assert_allclose(half.table(name)[column], whole.table(name)[column], rtol=2e-3, atol=1e-7)


def test_a_bare_metal_layer_that_cuts_its_cells_scatters_nothing(tmp_path):
    line = {"type": "near_field", "line": {"x": 0, "y": 0}, "frequencies": [5]}
    description = model(
        frequencies=[5],
        mesh=uniform_mesh(2, 8, z=12),
        geometry=[box("pec", WIDE, WIDE, [-3, 2.9])],
        plane_wave={"theta": 30},
        outputs=[line, {**line, "scattered": True}],
    )
    results = solve(description, tmp_path)
    assert results.table("near_field_2")["e_abs"].max() < 0.005 * results.table("near_field_1")["e_abs"].max()


def test_a_slab_may_be_halved_across_its_thickness(tmp_path):
    slab = [box("glass", WIDE, WIDE, [-4, 4]), wire([0, -12, 0], [0, 14, 0])]
    antenna = short_dipole(geometry=slab, ports=[{"from": [0, 0, 0], "to": [0, 2, 0]}])
    whole, half = solve(antenna, tmp_path / "whole"), solve({**antenna, "symmetry": {"z": "magnetic"}}, tmp_path)
    gains = [10 ** (results.table("far_field")["gain_dbi"] / 10) for results in (half, whole)]
    np.testing.assert_allclose(*gains, atol=0.005)


def lit_for_a_while():
    description = ground(pml={"layers": 4}, run={"steps": 120, "decay": 0}, frequencies=[6, 8])
    description["materials"]["clay"] = {"epsilon": 2}
    description["geometry"].append(box("pec", [-4, 5], [-4, 4], 3))
    return description


@pytest.mark.parametrize("device", ["reference", "opencl", pytest.param("cuda", marks=needs_emulator)])
def test_every_back_end_takes_the_wave_alike(tmp_path, device):
    if device == "opencl" and "opencl:0" not in koshi("devices").stdout:
        pytest.skip("this machine has no OpenCL device")
    found = solve(lit_for_a_while(), tmp_path / device, "--device", device, env=ON_EMULATOR).table("cross_sections")
    expected = solve(lit_for_a_while(), tmp_path).table("cross_sections")
    np.testing.assert_allclose(found["backward_m2"], expected["backward_m2"], rtol=1e-3)


@needs_mpi
def test_ranks_take_the_wave_alike(tmp_path):
    path, expected = unbroken(lit_for_a_while(), tmp_path)
    on_ranks(2, *run_line(path, tmp_path / "ranks"))
    assert "cross_sections.csv" not in differing(tmp_path / "ranks", expected)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"plane_wave": {"theta": 90}}, "never arrives"),
        ({"plane_wave": {"theta": 150}, "frequencies": [0.05]}, "too lossy"),
        (
            {"geometry": [*ground()["geometry"], wire([0, 0, 3], [20, 0, 3])]},
            "three clear cells inside the high x wall",
        ),
        ({"materials": {"clay": {"epsilon": [2, 3, 4]}, "wet": {"epsilon": 2}}}, "may differ only along its normal"),
    ],
)
def test_what_cannot_be_solved_is_refused(tmp_path, keys, message):
    assert message in koshi("check", write(ground(**keys), tmp_path), status=2).stderr
