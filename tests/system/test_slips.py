"""Inputs that are valid, but that would give numbers other than those the user is after."""

import json

import numpy as np
import pytest

from tests.support.models import C0, box, dipole, model, uniform_mesh, wire
from tests.support.program import koshi, solve

ETA0 = 376.7303


def checked(description, folder, *options, status=0):
    (folder / "model.yaml").write_text(json.dumps(description))
    return koshi("check", folder / "model.yaml", *options, status=status).stderr


def slab(material, thickness, **keys):
    """One period of an endless slab, 2 mm square, lit head on."""
    across = {"lines": [-1, 1], "cells": 2}
    defaults = {
        "frequencies": [2, 4, 6],
        "boundary": {"x": "periodic", "y": "periodic", "z": "pml"},
        "mesh": {"x": across, "y": across, "z": {"lines": [-20, 20], "cells": 80}},
        "materials": {"m": material},
        "geometry": [box("m", [-1, 1], [-1, 1], [0, thickness])],
        "plane_wave": {"theta": 0},
    }
    return model(**{**defaults, **keys})


@pytest.mark.parametrize("automatic", [False, True])
@pytest.mark.parametrize("nanometres", [2, 10, 100])
def test_a_metal_film_has_its_sheet_resistance(tmp_path, nanometres, automatic):
    film = slab({"conductivity": 5e5}, f"{nanometres} nm")
    if automatic:
        del film["mesh"]["z"]
    table = solve(film, tmp_path).table("cross_sections")
    reflection = np.sqrt(table["backward_m2"] / (4 * np.pi)) * C0 / table["frequency_hz"] / 4e-6
    assert reflection == pytest.approx(1 / (1 + 2 / (ETA0 * 5e5 * nanometres * 1e-9)), rel=0.03)


def test_metal_in_a_plane_of_symmetry_keeps_its_loss(tmp_path):
    def efficiency(name, **keys):
        lossy = dipole(materials={"poor": {"conductivity": 1e5}}, pml={"layers": 4}, run={"decay": 1e-3}, **keys)
        lossy["geometry"][0] |= {"material": "poor", "radius": 0.1}
        lossy["outputs"] = [{"type": "far_field", "theta": 90, "phi": 0}]
        return solve(lossy, tmp_path / name).table("far_field_peaks")["efficiency"][0]

    walls = {"x": ["pmc", "pml"], "y": ["pml", "pmc"], "z": "pml"}
    whole = efficiency("whole", mesh=uniform_mesh(5, 30, 30, 47.5))
    assert whole < 0.9
    assert efficiency("quarter", mesh=uniform_mesh(5, (0, 30), (-30, 0), 47.5), boundary=walls) == pytest.approx(
        whole, rel=1e-3
    )


@pytest.mark.parametrize(
    ("material", "thickness", "warning"),
    [
        ({"conductivity": [2e4, 2e4, 10]}, 6, "skin depth"),
        ({"conductivity": 2e4}, 6, ""),
        ({"conductivity": 1e6, "permeability": 100}, 6, ""),
        ({"conductivity": 2e4}, 0.001, ""),
        ({"conductivity": 50}, 6, ""),
        ({"drude": {"plasma_frequency": 5e9}}, 6, "among X-rays"),
        ({"epsilon": 4, "loss_tangent": 0.02, "frequency": 1e9}, 6, "permittivity there is 5.1"),
        ({"epsilon": 4, "loss_tangent": 0.02, "frequency": "1 MHz"}, 6, ""),
        ({"debye": {"delta_epsilon": 5, "relaxation_time": 40}}, 6, "give its unit"),
    ],
)
def test_materials_out_of_proportion(tmp_path, material, thickness, warning):
    messages = checked(slab(material, thickness), tmp_path)
    assert warning in messages if warning else messages == ""


@pytest.mark.parametrize(("key", "value"), [("capacitance", "1 uF"), ("inductance", "100 uH")])
def test_a_load_without_its_unit(tmp_path, key, value):
    def with_load(size):
        return checked(dipole(loads=[{"at": [0, 0, 10], "axis": "z", key: size}]), tmp_path)

    assert "a bare number is in" in with_load(2)
    assert "a bare number is in" not in with_load(value)


def test_the_automatic_mesh_is_fine_at_the_tips_of_a_bar(tmp_path):
    bar = box("pec", [-0.25, 0.25], [-0.25, 0.25], [-28, 28])
    outputs = [{"type": "near_field", "line": {"x": 0, "y": 0}}]
    description = model(frequencies=2.5, geometry=[bar], plane_wave={"theta": 90}, outputs=outputs, run={"steps": 1})
    lines = np.load(solve(description | {"boundary": "pml"}, tmp_path).folder / "near_field_1_z.npy") * 1e3
    assert lines[lines > 28.001][0] - 28 < 0.35


def test_a_port_that_is_not_driven_has_no_best_match(tmp_path):
    ports = [{"at": [0, 0, 0], "axis": "z"}, {"at": [0, 0, 10], "axis": "z", "amplitude": 0}]
    (tmp_path / "model.yaml").write_text(json.dumps(dipole(30, ports=ports, excite="together", run={"steps": 20})))
    headline = koshi("run", tmp_path / "model.yaml", "-o", tmp_path / "out", "--no-plots", "--threads", 1).stdout
    assert "port 1, best match" in headline and "port 2" not in headline


def test_gain_against_a_plane_of_symmetry_says_what_to_subtract(tmp_path):
    walls = {"x": ["pmc", "pml"], "y": ["pmc", "pml"], "z": "pml"}
    outputs = [{"type": "far_field", "theta": 90, "phi": 45}]
    mesh = uniform_mesh(5, (0, 40), (0, 40), 62.5)
    results = solve(dipole(mesh=mesh, boundary=walls, outputs=outputs, pml={"layers": 4}), tmp_path)
    assert results.warned("subtract 6.02 dB")
    assert results.table("far_field")["gain_dbi"] - 6.02 == pytest.approx(2.15, abs=0.15)


@pytest.mark.parametrize(("wall", "polarization"), [("pmc", "theta"), ("pec", "phi")])
def test_a_wave_that_its_plane_of_symmetry_cancels_is_refused(tmp_path, wall, polarization):
    walls = {"x": [wall, "pml"], "y": "pml", "z": "pml"}
    half = slab({"epsilon": 2}, 2, boundary=walls, plane_wave={"theta": 0, "polarization": polarization})
    assert "would cancel its E" in checked(half, tmp_path, status=2)


def test_fields_are_at_the_centre_of_frequencies_in_any_order(tmp_path):
    results = solve(slab({"epsilon": 2}, 2, frequencies=[6, 2, 3], outputs=[{"type": "near_field"}]), tmp_path)
    assert set(results.table("near_field_1")["frequency_hz"]) == {4e9}


@pytest.mark.parametrize("change", [{"run": {"decay": 1e-7}}, {"sweep": {"t": [1, 3]}}])
def test_post_does_not_pretend_to_have_solved_anything(tmp_path, change):
    description = slab({"epsilon": 2}, "t", parameters={"t": 2})
    results = solve(description, tmp_path)
    (tmp_path / "changed.yaml").write_text(json.dumps(description | change))
    assert "solves nothing" in koshi("post", results.folder, tmp_path / "changed.yaml", status=2).stderr


def lattice(**keys):
    return {"koshi": 1, "kind": "ising", "lattice": {"size": 8}, "temperature": 2, **keys}


def test_a_parameter_that_nothing_uses(tmp_path):
    unused = lattice(parameters={"field": 0, "h": 0}, title="field", coupling="1 + 0*h")
    assert "uses the parameter 'field'" in checked(unused | {"sweep": {"field": [0, 1]}}, tmp_path)
    assert "uses the parameter 'field'" in checked(unused, tmp_path, "--set", "field=1")
    assert checked(unused | {"sweep": {"h": [0, 1]}}, tmp_path, "--set", "h=2") == ""


def test_the_values_of_one_swept_parameter_cannot_follow_another(tmp_path):
    keys = lattice(parameters={"J": 1, "hot": "3 * J", "T": 2}, coupling="J", temperature="T")
    assert "'T' depend on 'J'" in checked(keys | {"sweep": {"J": [1, 2], "T": [2, "hot"]}}, tmp_path, status=2)
    assert checked(keys | {"sweep": {"J": [1, 2], "T": ["T - 1", "T + 1"]}}, tmp_path) == ""


def test_a_level_dipole_over_an_automatic_ground(tmp_path):
    level = dipole(
        mesh={},
        boundary={"x": "pml", "y": "pml", "z": ["pec", "pml"]},
        geometry=[wire([-28, 0, 30], [28, 0, 30])],
        ports=[{"at": [0, 0, 30], "axis": "x"}],
    )
    assert "write mesh: {z: {range: [low, high]}}" in checked(level, tmp_path, status=2)
    assert checked(level | {"mesh": {"z": {"range": [0, 60]}}}, tmp_path) == ""
    assert "move it inwards" in checked(level | {"mesh": {"z": {"range": [30, 60]}}}, tmp_path, status=2)


@pytest.mark.parametrize(("delay", "warns"), [(90, True), (0.1, True), ("0.1 ns", False), ("20 ns", False)])
def test_a_phase_or_a_bare_number_as_a_delay(tmp_path, delay, warns):
    """Seconds of delay need more memory for their signals than most machines have, so those may be refused too."""
    said = checked(
        dipole(ports=[{"at": [0, 0, 0], "axis": "z", "delay": delay}]), tmp_path, status=None if warns else 0
    )
    assert ("each degree at 2.5 GHz is 1.111 ps" in said) == warns
    assert "step limit" not in said


def test_several_values_for_one_number(tmp_path):
    ising = {"koshi": 1, "kind": "ising", "lattice": {"size": 8}, "beta": 0.3}
    assert "under 'sweep'" in checked(ising | {"field": [0, 0.1]}, tmp_path, status=2)
    assert "under 'sweep'" not in checked(ising | {"field": [0.1]}, tmp_path, status=2)


def curve(folder, header, columns, formula="a * x", **keys):
    folder.mkdir(exist_ok=True)
    np.savetxt(folder / "data.csv", np.transpose(columns), delimiter=",", header=header, comments="")
    return {"koshi": 1, "kind": "fit", "data": "data.csv", "model": formula, "unknowns": {"a": 1}, **keys}


def test_a_comparison_in_a_formula(tmp_path):
    assert "chained" in checked(curve(tmp_path, "x,y", [[1, 2], [2, 4]], "a * (0 < x < 3)"), tmp_path, status=2)


def test_a_factor_that_is_also_a_unit(tmp_path):
    for formula in ("a * x / (2m)", "a * x / (2 m)"):
        fit = curve(tmp_path, "x,y", [[1, 2], [2, 4]], formula, parameters={"m": 3})
        assert "both a unit and a name" in checked(fit, tmp_path, status=2)
    debye = {"debye": {"delta_epsilon": 1, "relaxation_time": "8e-12 s"}}
    assert checked(slab(debye, "s", parameters={"s": 2}), tmp_path) == ""


@pytest.mark.parametrize(("name", "warns"), [("Sigma", True), ("y_err (V)", True), ("terrain", False)])
def test_a_column_of_errors_that_is_not_used(tmp_path, name, warns):
    fit = curve(tmp_path, f"x,y,{name}", [[1, 2], [2, 4], [1, 1]])
    assert ("is not used" in checked(fit, tmp_path)) == warns


def test_columns_taken_by_their_order_are_named(tmp_path):
    (tmp_path / "model.yaml").write_text(json.dumps(curve(tmp_path, "signal,time", [[1, 2], [2, 4]])))
    done = koshi("run", tmp_path / "model.yaml", "-o", tmp_path / "out", "--no-plots")
    assert "x is the column 'signal', and y is 'time'" in done.stdout


@pytest.mark.parametrize(("start", "warns"), [(1, True), (6.9, False)])
def test_a_false_minimum(tmp_path, start, warns):
    x = np.linspace(0, 10, 60)
    fit = curve(tmp_path, "x,y", [x, np.sin(7 * x)], "a * sin(w * x + p)", unknowns={"a": 1, "w": start, "p": 0})
    assert solve(fit, tmp_path).warned("false minimum") == warns
