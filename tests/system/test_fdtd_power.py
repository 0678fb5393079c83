"""Power budgets, SAR and surface currents, against the conservation of energy, closed forms and the ports."""

import json
import shutil

import numpy as np
import pytest

from tests.support.mie import field_inside, mie
from tests.support.models import C0, ETA0, box, dipole, impedance, model, patch, sheen_filter, uniform_mesh, wire, wr90
from tests.support.program import Results, koshi, solve

LOSSES = {"type": "losses"}
LIQUID = {"epsilon": 39.2, "conductivity": 1.8, "density": 1000}


def shares(results, frequency=None, port=None):
    table = results.table("losses")
    rows = table["frequency_hz"] == (frequency or table["frequency_hz"][0])
    rows &= table["excited_port"] == (port or table["excited_port"][0])
    return dict(zip(table["where"][rows], table["share"][rows], strict=True))


def phantom(outputs, **keys):
    """A dipole 10 mm from a block of liquid, which goes on into the PML."""
    defaults = {
        "frequencies": [2, 2.9],
        "field_frequencies": [2.45],
        "mesh": uniform_mesh(2.5, (-41.25, 41.25), 25, (-25, 20)),
        "boundary": "pml",
        "materials": {"liquid": LIQUID},
        "geometry": [box("liquid", [-50, 50], [-30, 30], [0, 30]), wire([-26.25, 0, -10], [26.25, 0, -10])],
        "ports": [{"at": [0, 0, -10], "axis": "x"}],
    }
    return model(**{**defaults, **keys}, outputs=outputs)


@pytest.fixture(scope="module")
def exposed(tmp_path_factory):
    return solve(phantom([{"type": "sar"}, LOSSES, {"type": "surface_current"}]), tmp_path_factory.mktemp("phantom"))


def test_the_budget_of_a_patch_is_whole_and_has_its_efficiency(tmp_path):
    antenna = patch("fr4", field_frequencies=[2.4], outputs=[LOSSES, {"type": "far_field", "step": 90}])
    antenna["geometry"][1]["material"], antenna["geometry"][2]["material"] = "brass", "copper"
    antenna["mesh"] = {"refinement": 0.6}
    results = solve(antenna, tmp_path)
    budget = shares(results)
    assert list(budget) == ["board", "brass", "copper", "radiated"]
    assert sum(budget.values()) == pytest.approx(1, abs=0.005)
    assert budget["radiated"] == pytest.approx(results.table("far_field_peaks")["efficiency"][0], abs=1e-6)
    # The two plates carry nearly one current, so their losses go as their surface resistances.
    assert budget["brass"] / budget["copper"] == pytest.approx(np.sqrt(5.8 / 1.59), rel=0.35)


def test_the_budget_of_a_filter_is_whole(tmp_path):
    board = sheen_filter(frequencies=[1, 12], outputs=[{**LOSSES, "frequencies": [2, 4, 10]}], mesh={"refinement": 0.7})
    board["materials"]["duroid"]["loss_tangent"] = 0.01
    for shape in board["geometry"][1:]:
        shape["material"] = "copper"
    results = solve(board, tmp_path)
    for frequency in (2e9, 4e9, 10e9):
        budget = shares(results, frequency, port=2)
        assert list(budget) == ["duroid", "copper", "ports", "radiated"] and min(budget.values()) > 0
        assert sum(budget.values()) == pytest.approx(1, abs=0.02)


def test_a_filled_guide_loses_what_its_attenuation_says(tmp_path):
    lossy = {"materials": {"foam": {"conductivity": 0.05}}, "geometry": [box("foam", [15, 35], [0, 22.86], [0, 10.16])]}
    budget = shares(solve(wr90(field_frequencies=[10], outputs=[LOSSES], **lossy), tmp_path))
    k = 2 * np.pi * 10e9 / C0
    alpha = np.sqrt((np.pi / 22.86e-3) ** 2 - k**2 + 1j * k * ETA0 * 0.05).real
    assert budget["foam"] == pytest.approx(1 - np.exp(-2 * alpha * 20e-3), rel=0.02)
    assert budget["radiated"] == 0 and sum(budget.values()) == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize(
    "load", [{"inductance": "3 nH", "capacitance": "2 pF"}, {"capacitance": "0.2 pF", "circuit": "parallel"}]
)
def test_loads_and_magnetic_loss_have_their_shares(tmp_path, load):
    keys = {
        "materials": {"ferrite": {"permeability": 2, "magnetic_conductivity": 2e4}},
        "loads": [{"from": [0, 0, 7.5], "to": [0, 0, 17.5], "resistance": 60, **load}],
    }
    antenna = dipole(30, field_frequencies=[2.4], outputs=[LOSSES], **keys)
    antenna["geometry"].append(box("ferrite", [5, 15], [-10, 10], [-12.5, 12.5]))
    budget = shares(solve(antenna, tmp_path))
    assert list(budget) == ["ferrite", "loads", "radiated"] and min(budget.values()) > 0.05
    assert sum(budget.values()) == pytest.approx(1, abs=0.01)


def test_a_phantom_takes_its_share_as_sar(exposed):
    budget, sar = shares(exposed), exposed.table("sar")
    assert sum(budget.values()) == pytest.approx(1, abs=0.005) and not exposed.warned("far field")
    assert sar["mass_kg"] == pytest.approx([1e-3, 1e-2]) and sar["absorbed_w"] == pytest.approx(
        budget["liquid"], rel=1e-5
    )
    assert sar["tissue_kg"] == pytest.approx(82.5 * 50 * 20e-6, rel=1e-5)
    # 1 g is four cells a side, which lie against the surface, half a cell from the middle in y.
    point = np.load(exposed.folder / "sar_1.npy")[0, 0]
    x, y, z = (np.load(exposed.folder / f"sar_1_{axis}.npy") for axis in "xyz")
    assert np.isnan(point[:, :, z < 0]).all() and np.nanmax(point) == pytest.approx(sar["point_peak_w_per_kg"][0])
    across = [np.clip(2.5 - np.abs(u - sar[name][0]) / 2.5e-3, 0, 1) for u, name in ((x, "x_m"), (y, "y_m"))]
    cube = np.einsum("i,j,ijk->", *across, point[:, :, (z > 0) & (z < 0.01)]) / 64
    assert sar["peak_w_per_kg"][0] == pytest.approx(cube, rel=1e-4) and abs(sar["x_m"][0]) < 1e-6


def test_half_a_model_has_the_sar_of_the_whole(exposed, tmp_path):
    half = phantom([{"type": "sar"}], boundary={"x": "pml", "y": ["pmc", "pml"], "z": "pml"})
    half["mesh"]["y"] = {"lines": [0, 25], "cells": [10]}
    peaks = solve(half, tmp_path).table("sar")["peak_w_per_kg"]
    assert peaks / 2 == pytest.approx(exposed.table("sar")["peak_w_per_kg"], rel=0.01)


def test_post_changes_the_masses_but_cannot_add_a_frequency(exposed, tmp_path):
    path = tmp_path / "other.yaml"
    path.write_text(json.dumps(phantom([{"type": "sar", "masses": ["10 g", 5]}, LOSSES])))
    folder = shutil.copytree(exposed.folder, tmp_path / "again")
    koshi("post", folder, path, "--no-plots")
    again = Results(folder)
    assert again.table("sar")["peak_w_per_kg"][0] == exposed.table("sar")["peak_w_per_kg"][1]
    assert np.isnan(again.table("sar")["peak_w_per_kg"][1]) and again.warned("too little for an average over 5000 g")
    assert shares(again) == shares(exposed)
    path.write_text(json.dumps(phantom([{"type": "sar", "frequencies": 2.2}])))
    assert "not recorded at 2.2 GHz" in koshi("post", folder, path, status=2).stderr


def ball(outputs, **keys):
    defaults = {
        "frequencies": [1, 2],
        "mesh": uniform_mesh(2, 28),
        "boundary": "pml",
        "materials": {"gel": {"epsilon": 10, "conductivity": 0.5, "density": 1040}},
        "geometry": [{"shape": "sphere", "material": "gel", "center": [0.7, -0.4, 0.3], "radius": 21.3}],
        "plane_wave": {"theta": 70, "phi": 20, "polarization": "theta"},
        "field_frequencies": [1, 2],
    }
    return model(**{**defaults, **keys}, outputs=outputs)


def test_a_sphere_absorbs_what_mies_series_says(tmp_path):
    results = solve(ball([{"type": "sar", "masses": "1 g"}, LOSSES]), tmp_path)
    sar = results.table("sar")
    for frequency, watts in zip(sar["frequency_hz"], sar["absorbed_w"], strict=True):
        exact = mie(21.3e-3, 10 - 0.5j * ETA0 * C0 / (2 * np.pi * frequency), frequency)
        assert watts == pytest.approx((exact.extinction - exact.scattering) / (2 * ETA0), rel=0.03)
        assert sum(shares(results, frequency).values()) == pytest.approx(1, abs=0.01)
    assert sar["tissue_kg"] == pytest.approx(1040 * 4 / 3 * np.pi * 21.3e-3**3, rel=0.002)


def test_field_and_sar_just_under_a_curved_surface_are_those_of_mies_series(tmp_path):
    """On a quarter of the sphere, so that the fits reach across both kinds of wall."""
    keys = ball(
        [{"type": "sar", "masses": "1 g"}, {"type": "near_field", "plane": {"y": 2}}],
        frequencies=[2],
        field_frequencies=[2],
        plane_wave={"theta": 180, "phi": 0, "polarization": "theta"},
        symmetry={"x": "electric", "y": "magnetic"},
    )
    keys["geometry"][0]["center"] = [0, 0, 0.3]
    results = solve(keys, tmp_path)

    def errors(points, found, power):
        points = points - [0, 0, 0.3e-3]
        near = np.isfinite(found) & (np.abs(np.linalg.norm(points, axis=1) - 20.3e-3) < 1e-3)  # the outermost cell
        exact = field_inside(21.3e-3, 10 - 0.5j * ETA0 * C0 / (4e9 * np.pi), 2e9, points[near])
        return found[near] / np.linalg.norm(exact, axis=1) ** power - 1

    table = results.table("near_field_2")
    field = errors(np.transpose([table[f"{axis}_m"] for axis in "xyz"]), table["e_abs"], 1)
    cells = np.meshgrid(*(np.load(results.folder / f"sar_1_{axis}.npy") for axis in "xyz"), indexing="ij")
    sar = errors(np.reshape(cells, (3, -1)).T, np.load(results.folder / "sar_1.npy")[0, 0].ravel() * 2080 / 0.5, 2)
    print("field:", np.abs(field).max(), "SAR, rms:", np.sqrt(np.mean(sar**2)))
    assert np.abs(field).max() < 0.12 and np.sqrt(np.mean(sar**2)) < 0.08


@pytest.mark.parametrize(
    ("boundary", "theta"),
    [({"z": ["pec", "pml"]}, 40), ({"z": ["pec", "pml"]}, 90), ({"x": "periodic", "y": "periodic"}, 0)],
)
def test_a_wave_loses_what_is_absorbed_and_scattered_over_a_ground_and_in_an_array(tmp_path, boundary, theta):
    keys = {"mesh": uniform_mesh(3.5, 28), "plane_wave": {"theta": theta, "phi": 0, "polarization": "theta"}}
    results = solve(ball([LOSSES], boundary={"x": "pml", "y": "pml", "z": "pml", **boundary}, **keys), tmp_path)
    assert sum(shares(results, 2e9).values()) == pytest.approx(1, abs=0.02)


def currents(results, name):
    table = results.table(name)
    return table, table["current_re"] + 1j * table["current_im"]


def test_the_current_on_a_strip_is_its_ports_and_returns_in_the_ground(tmp_path):
    line = model(
        frequencies=[0.2, 1, 2],
        field_frequencies=[0.2],
        mesh=uniform_mesh(0.5, 10, 8, (0, 6)),
        boundary={"x": "pml", "y": "pmc", "z": ["pec", "pml"]},
        geometry=[box("pec", [-6, 6], [-2, 2], 1), box("pec", [-10, 10], [-8, 8], 0)],
        ports=[{"from": [-6, 0, 0], "to": [-6, 0, 1]}],
        loads=[{"from": [6, 0, 0], "to": [6, 0, 1], "resistance": 60}],
        outputs=[{"type": "surface_current"}, {"type": "surface_current", "plane": {"z": 1}, "x": [0, 6]}],
    )
    results = solve(line, tmp_path)
    table, current = currents(results, "surface_current_1")
    section = (table["axis"] == 0) & np.isclose(table["x_m"], -4.75e-3)
    strip, ground = section & (table["z_m"] > 0), section & (table["z_m"] == 0)
    given = current[strip].sum()
    assert abs(given) == pytest.approx(abs(1 / (impedance(results)[0] + 50)), rel=0.003)
    assert current[ground].sum() == pytest.approx(-given, rel=0.02)
    assert table["width_m"][strip].sum() == pytest.approx(4e-3)
    density = table["density_a_per_m"][strip]
    assert density == pytest.approx(density[::-1], rel=1e-3) and density[0] > 1.5 * density[1:-1].max()
    part = results.table("surface_current_2")
    assert (part["z_m"] == 1e-3).all() and (part["x_m"] >= 0).all() and len(part["x_m"]) == 12 * 9 + 13 * 8


def test_the_current_on_a_wire_starts_as_its_ports_and_falls_to_its_ends(exposed):
    table, current = currents(exposed, "surface_current_3")
    sizes = np.abs(current[table["x_m"] > 0])
    assert np.isnan(table["width_m"]).all() and len(current) == 20
    assert sizes[-1] < sizes[0] / 3 and np.abs(current) == pytest.approx(np.abs(current[::-1]), rel=1e-3)


def test_a_plane_wave_drives_twice_its_field_in_a_sheet(tmp_path):
    sheet = model(
        frequencies=[1, 2],
        mesh=uniform_mesh(5, 10, 10, 30),
        boundary={"x": "periodic", "y": "periodic", "z": "pml"},
        geometry=[box("pec", [-10, 10], [-10, 10], 0)],
        plane_wave={"theta": 0, "phi": 0, "polarization": "theta"},
        outputs=[{"type": "surface_current"}],
    )
    table = solve(sheet, tmp_path).table("surface_current_1")
    assert table["density_a_per_m"][table["axis"] == 0] == pytest.approx(2 / ETA0, rel=0.01)
    assert table["density_a_per_m"][table["axis"] == 1] == pytest.approx(0, abs=1e-7)


def test_a_search_reads_sar_and_losses(tmp_path):
    keys = phantom([{"type": "sar"}, LOSSES], parameters={"a": 1}, mesh=uniform_mesh(5, (-42.5, 42.5), 25, (-25, 20)))
    expression = "sar_1g(2.45) + 2 * sar_10g(2.45) + 10 * material_loss(2.45) + metal_loss(2.45) + 0 * a"
    keys["optimize"] = {"vary": {"a": {"min": 0, "max": 2}}, "minimize": expression, "evaluations": 1}
    (tmp_path / "model.yaml").write_text(json.dumps(keys))
    koshi("optimize", tmp_path / "model.yaml", "-o", tmp_path / "results", "--threads", 1, "--no-plots")
    results = Results(tmp_path / "results")
    wanted = results.table("sar")["peak_w_per_kg"] @ [1, 2] + 10 * shares(results)["liquid"]
    assert results.summary["optimize"]["objective"] == pytest.approx(wanted, rel=1e-4)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"materials": {"liquid": {"epsilon": 40}}}, "SAR needs tissue"),
        ({"rules": "openfdtd"}, "remove 'rules'"),
        ({"outputs": [{"type": "sar", "masses": "1 mm"}]}, "a mass"),
        ({"outputs": [{"type": "losses", "masses": 1}]}, "masses"),
    ],
)
def test_what_cannot_be_given_is_refused(tmp_path, keys, message):
    (tmp_path / "model.yaml").write_text(json.dumps({**phantom([{"type": "sar"}]), **keys}))
    assert message in koshi("check", tmp_path / "model.yaml", status=2).stderr
