"""Ports, loads and patterns against closed forms and invariants."""

import numpy as np
import pytest
import skrf

from tests.support.models import C0, box, dipole, impedance, model, turned, uniform_mesh, wire
from tests.support.program import solve

PATTERN = [{"type": "far_field", "frequencies": [2.4], "step": 10}]


def cavity(cell, **keys):
    """A closed metal box of 100 x 50 x 80 mm, weakly coupled so that its resonance is hardly moved."""
    defaults = {
        "frequencies": {"from": 2.38, "to": 2.42, "points": 3},
        "mesh": uniform_mesh(cell, (0, 100), (0, 50), (0, 80)),
        "boundary": "pec",
        "ports": [{"from": [30, 20, 30], "to": [30, 30, 30], "impedance": 1e9, "amplitude": 1e7}],
        "probes": [{"at": [50, 21, 40], "axis": "y"}],
        "pulse": {"shape": "band", "width": "5 ns"},
        "run": {"steps": round(40000 / cell), "decay": 0},
    }
    return model(**{**defaults, **keys})


def ringing_frequency(results):
    """A pure tone obeys u[n + 1] + u[n - 1] = 2 cos(omega dt) u[n]; a stride keeps that well conditioned."""
    table = results.table("waveforms")
    stride = round(0.1e-9 / results.summary["dt_s"])
    u = table["probe1_v"][table["time_s"] > 11e-9][::stride]
    cosine = np.dot(u[2:] + u[:-2], u[1:-1]) / (2 * np.dot(u[1:-1], u[1:-1]))
    return np.arccos(cosine) / (2 * np.pi * stride * results.summary["dt_s"])


def test_cavity_resonance_converges_at_second_order(tmp_path):
    exact = C0 / 2 * np.hypot(1 / 0.1, 1 / 0.08)
    runs = [solve(cavity(cell), tmp_path / str(cell)) for cell in (5, 2.5)]
    coarse, fine = (abs(ringing_frequency(run) / exact - 1) for run in runs)
    print("errors", coarse, fine)
    assert fine < 2e-4
    assert abs(np.log2(coarse / fine) - 2) < 0.1
    assert runs[0].summary["status"] == "max_steps"
    assert runs[0].warned("reached its limit")


@pytest.mark.parametrize("half_box", [40, 50])
def test_dipole_and_its_series_resistor_under_openfdtds_rules(tmp_path, half_box):
    keys = dipole(half_box, rules="openfdtd", outputs=PATTERN)
    results = solve(keys, tmp_path)
    peak = results.table("far_field_peaks")
    assert abs(peak["gain_dbi"][0] - 2.15) < 0.15 and abs(peak["efficiency"][0] - 1) < 0.02
    keys["loads"] = [{"at": [0, 0, 5], "axis": "z", "resistance": impedance(results)[4].real}]
    assert abs(solve(keys, tmp_path).table("far_field_peaks")["efficiency"][0] - 0.5) < 0.04


@pytest.mark.parametrize("half_box", [50, 90])
def test_lossless_half_wave_dipole(tmp_path, half_box):
    results = solve(dipole(half_box, outputs=PATTERN), tmp_path)
    peak, table = results.table("far_field_peaks"), results.table("far_field")
    print("gain", peak["gain_dbi"], "efficiency", peak["efficiency"])
    assert abs(peak["gain_dbi"][0] - 2.15) < 0.15
    assert abs(peak["efficiency"][0] - 1) < 0.02
    assert results.summary["warnings"] == []

    theta, gain = np.radians(table["theta_deg"]), 10 ** (table["gain_dbi"] / 10)
    assert abs(np.sum((gain * np.sin(theta))[table["phi_deg"] < 360]) * np.radians(10) ** 2 / (4 * np.pi) - 1) < 0.02
    off_axis = np.abs(table["theta_deg"] - 90) <= 70
    thin_wire = 1.641 * (np.cos(np.pi / 2 * np.cos(theta[off_axis])) / np.sin(theta[off_axis])) ** 2
    assert np.all(np.abs(gain[off_axis] - thin_wire) < 0.05)
    z = impedance(results)[4]
    mismatch = 10 * np.log10(1 - abs((z - 50) / (z + 50)) ** 2)
    assert np.allclose(table["realized_gain_dbi"][off_axis] - table["gain_dbi"][off_axis], mismatch, atol=1e-6)


def test_series_resistor_equal_to_the_radiation_resistance_halves_the_efficiency(tmp_path):
    resistance = impedance(solve(dipole(), tmp_path))[4].real
    loaded = dipole(outputs=PATTERN, loads=[{"at": [0, 0, 5], "axis": "z", "resistance": resistance}])
    peak = solve(loaded, tmp_path).table("far_field_peaks")
    assert abs(peak["efficiency"][0] - 0.5) < 0.04
    assert abs(peak["directivity_dbi"][0] - 2.15) < 0.15


def test_monopole_on_an_infinite_ground_is_half_a_dipole(tmp_path):
    common = {"geometry": [wire([0, 0, -30], [0, 0, 30])], "outputs": PATTERN}
    whole = dipole(mesh=uniform_mesh(5, 60), ports=[{"from": [0, 0, -5], "to": [0, 0, 5]}], **common)
    half = dipole(
        mesh=uniform_mesh(5, 60, z=(0, 60)),
        boundary={"x": "pml", "y": "pml", "z": ["pec", "pml"]},
        ports=[{"from": [0, 0, 0], "to": [0, 0, 5]}],
        **common,
    )
    whole, half = solve(whole, tmp_path / "whole"), solve(half, tmp_path / "half")
    assert np.allclose(impedance(half), impedance(whole) / 2, rtol=2e-3)
    table, wanted = half.table("far_field"), whole.table("far_field")["gain_dbi"] + 10 * np.log10(2)
    above = (table["theta_deg"] > 0) & (table["theta_deg"] <= 90)
    assert np.allclose(table["gain_dbi"][above], wanted[above], atol=0.02)
    assert np.all(table["gain_dbi"][table["theta_deg"] > 90] == -240)


def test_magnetic_wall_is_a_plane_of_symmetry(tmp_path):
    """Half a dipole's current flows on each side of a wall through its wire, which doubles the impedance."""
    half = dipole(mesh=uniform_mesh(5, (0, 60), 60, 62.5), boundary={"x": ["pmc", "pml"], "y": "pml", "z": "pml"})
    assert np.allclose(impedance(solve(half, tmp_path)), 2 * impedance(solve(dipole(), tmp_path)), rtol=2e-3)


def test_axis_order_changes_nothing(tmp_path):
    lopsided = dipole(
        mesh={
            "x": {"lines": [-40, 0, 55], "cells": [9, 11]},
            "y": {"lines": [-45, 0, 40], "cells": [9, 10]},
            "z": {"lines": [-57.5, 57.5], "cells": [23]},
        },
        boundary={"x": "pml", "y": ["mur", "pml"], "z": ["pmc", "mur"]},
        materials={"wet": {"epsilon": 2, "debye": {"delta_epsilon": 1, "relaxation_time": "50 ps"}}},
        outputs=[{"type": "far_field", "step": 90}],
        run={"decay": 1e-5},  # the watch points do not turn with the model
    )
    lopsided["geometry"].append({"shape": "ellipsoid", "material": "wet", "center": [18, 7, 3], "radii": [12, 9, 16]})
    runs = [
        solve(one, tmp_path / str(n)) for n, one in enumerate((lopsided, turned(lopsided), turned(turned(lopsided))))
    ]
    for run in runs[1:]:
        assert np.allclose(impedance(run), impedance(runs[0]), rtol=1e-4)
        for column in ("gain_dbi", "efficiency"):
            assert abs(run.table("far_field_peaks")[column][0] - runs[0].table("far_field_peaks")[column][0]) < 2e-3


@pytest.mark.parametrize("rules", ["accurate", "openfdtd"])
def test_impedance_does_not_depend_on_the_internal_resistance(tmp_path, rules):
    found = []
    for resistance in (50, 0, 1e-3, 200, 2000):
        ports = [{"at": [0, 0, 0], "axis": "z", "resistance": resistance}]
        found.append(impedance(solve(dipole(40, ports=ports, rules=rules, run={"decay": 1e-5}), tmp_path)))
    assert np.allclose(found[1:], found[0], rtol=2e-3)


def loop(rules, **load):
    """A square loop of 8 mm, small enough at 1 GHz for its current to be uniform."""
    corners = [[-4, -4, 0], [4, -4, 0], [4, 4, 0], [-4, 4, 0]]
    return model(
        rules=rules,
        frequencies=[1],
        mesh=uniform_mesh(2, 12, z=8),
        boundary="pml",
        pml={"layers": 4},
        geometry=[wire(corners[n - 1], corners[n]) for n in range(4)],
        ports=[{"at": [-1, -4, 0], "axis": "x", "resistance": 50}],
        loads=[{"at": [1, -4, 0], "axis": "x", **load}] if load else [],
        run={"steps": 6000},
    )


OMEGA = 2e9 * np.pi
LOADS = {
    "10 nH": ({"inductance": "10 nH"}, 10e-9j * OMEGA),
    "tiny L": ({"inductance": "1 pH"}, 1e-12j * OMEGA),
    "R": ({"resistance": 33}, 33),
    "tiny R": ({"resistance": 1e-4}, 0),
    "C": ({"capacitance": "5 pF"}, 1 / (5e-12j * OMEGA)),
    "huge C": ({"capacitance": "1 uF"}, 0),
    "series": (
        {"resistance": 10, "inductance": "4 nH", "capacitance": "3 pF"},
        10 + 4e-9j * OMEGA + 1 / (3e-12j * OMEGA),
    ),
    "parallel": (
        {"resistance": 60, "inductance": "5 nH", "capacitance": "2 pF", "circuit": "parallel"},
        1 / (1 / 60 + 1 / (5e-9j * OMEGA) + 2e-12j * OMEGA),
    ),
}


@pytest.mark.parametrize("rules", ["accurate", "openfdtd"])
def test_loads_add_their_impedance_in_series(tmp_path, rules):
    bare = impedance(solve(loop(rules), tmp_path))[0]
    for name, (load, added) in LOADS.items():
        found = impedance(solve(loop(rules, **load), tmp_path))[0] - bare
        print(name, found, added)
        assert abs(found - added) < 0.07 * abs(added) + 0.1, name


@pytest.mark.parametrize("rules", ["accurate", "openfdtd"])
@pytest.mark.parametrize("load", [{"capacitance": "1e-20"}, {"inductance": "1 H"}, {"resistance": 1e12}])
def test_extreme_loads_are_stable(tmp_path, rules, load):
    assert solve(loop(rules, **load), tmp_path).summary["status"] == "converged"


def coupled_dipoles(references):
    places = [-20, 5, 25][: len(references)]
    return dipole(
        45,
        geometry=[wire([x, 0, -27.5 + 5 * n], [x, 0, 27.5]) for n, x in enumerate(places)],
        ports=[{"at": [x, 0, 0], "axis": "z", "impedance": z} for x, z in zip(places, references, strict=True)],
    )


@pytest.mark.parametrize("references", [[50], [50, 50], [50, 75], [50, 75, 50]])
def test_s_matrix_is_passive_reciprocal_and_read_back_by_scikit_rf(tmp_path, references):
    results = solve(coupled_dipoles(references), tmp_path)
    network = skrf.Network(str(results.folder / f"sparameters.s{len(references)}p"))
    assert np.allclose(network.f, np.linspace(2e9, 3e9, 11))
    assert np.allclose(network.z0, references)
    assert np.all(np.sum(np.abs(network.s) ** 2, axis=1) <= 1)
    assert np.allclose(network.s, network.s.transpose(0, 2, 1), atol=1e-3)
    for port, reference in enumerate(references):
        z = impedance(results, port + 1)  # with the others terminated, by their resistance and their cell's capacitance
        assert np.allclose(network.s[:, port, port], (z - reference) / (z + reference), atol=0.01)


def test_an_s_matrix_that_is_not_passive_or_not_reciprocal_is_warned_of(tmp_path):
    """A run that is cut short while a closed box still rings."""
    ports = [{"from": [30, 0, 30], "to": [30, 50, 30]}, {"from": [60, 10, 20], "to": [60, 40, 20], "impedance": 500}]
    results = solve(
        cavity(10, ports=ports, frequencies={"from": 1, "to": 6, "points": 101}, pulse={}, run={"steps": 150}), tmp_path
    )
    assert results.summary["passivity"] > 1.02 and results.warned("no passive model can do")
    assert results.summary["reciprocity_error"] > 0.02 and results.warned("differs from its transpose")


def test_ports_driven_together_follow_from_those_driven_in_turn(tmp_path):
    """With opposite amplitudes and a delay, the active impedance still obeys V = Z I."""
    z = skrf.Network(str(solve(coupled_dipoles([50, 50]), tmp_path).folder / "sparameters.s2p")).z
    both = {**coupled_dipoles([50, 50]), "excite": "together"}
    both["ports"][1] |= {"amplitude": -0.5, "delay": "0.1 ns"}
    f = np.linspace(2e9, 3e9, 11)
    gap = 1 + 2j * np.pi * f * 50 * 8.854e-12 * 5e-3  # each source also charges its own cell
    sources = np.stack([np.ones(11), -0.5 * np.exp(-2j * np.pi * f * 1e-10)], axis=1) / gap[:, None]
    currents = np.linalg.solve(z + np.eye(2) * (50 / gap)[:, None, None], sources[..., None])
    wanted = (z @ currents / currents)[..., 0]
    results = solve(both, tmp_path)
    assert np.allclose(np.stack([impedance(results, 1), impedance(results, 2)], axis=1), wanted, rtol=0.01)


def test_receiving_dipole_delivers_what_its_gain_predicts(tmp_path):
    """Reciprocity: the power in the load is the flux times gain * wavelength^2 / (4 pi), less the mismatch."""
    gain = solve(dipole(outputs=PATTERN), tmp_path).table("far_field_peaks")["realized_gain_dbi"][0]
    gap = {"at": [0, 0, 0], "axis": "z"}
    receiver = dipole(ports=[], plane_wave={"theta": 90}, loads=[{**gap, "resistance": 50}], probes=[gap])
    voltage = solve(receiver, tmp_path).table("probes")["voltage_v"][4]
    assert voltage**2 / 50 == pytest.approx(10 ** (gain / 10) * (C0 / 2.4e9) ** 2 / (4 * np.pi) / 376.73, rel=0.04)


@pytest.mark.parametrize("rules", ["accurate", "openfdtd"])
def test_stop_rule_waits_for_a_resonator_of_q_200(tmp_path, rules):
    def resonance(run):
        lossy = cavity(
            10,
            frequencies={"from": 2.35, "to": 2.45, "points": 401},
            materials={"fill": {"loss_tangent": 0.005}},
            rules=rules,
            geometry=[box("fill", [0, 100], [0, 50], [0, 80]), wire([30, 20, 30], [30, 30, 30])],
            ports=[{"from": [30, 20, 30], "to": [30, 30, 30], "impedance": 1e5, "resistance": 1e5}],
            pulse={},
            run=run,
        )
        results = solve(lossy, tmp_path)
        return results.summary, impedance(results).real

    summary, stopped = resonance({"steps": 1000000})
    _, longer = resonance({"steps": 40000, "decay": 0})
    assert summary["status"] == "converged"
    assert abs(np.argmax(stopped) - np.argmax(longer)) <= 1
    assert stopped.max() == pytest.approx(longer.max(), rel=0.002)


def test_static_charge_does_not_keep_the_run_alive(tmp_path):
    ports = [{"at": [0, 0, 0], "axis": "z", "resistance": 1e12, "amplitude": 1e9}]
    results = solve(dipole(40, ports=ports, pulse="gaussian", pml={"layers": 6}), tmp_path)
    field = results.table("convergence")["mean_e_v_per_m"]
    assert results.summary["status"] == "converged"
    assert field[-1] > 0.1 * field.max()
