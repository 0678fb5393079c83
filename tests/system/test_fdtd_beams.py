"""An antenna's figures, against the closed forms for short dipoles and against runs that drive the ports together."""

import json

import numpy as np
import pytest

from tests.support.models import dipole, model, uniform_mesh, wire
from tests.support.program import Results, koshi, solve

WAVELENGTH = 299.792458  # mm at 1 GHz
THETA, PHI = np.meshgrid(np.radians(np.arange(0, 180.01, 0.25)), np.radians(np.arange(0, 360, 0.25)), indexing="ij")


def elements(places, outputs, axes=None, **keys):
    """Current elements: a source behind a megohm across one cell, which no neighbour disturbs."""
    ports = [
        {"at": [x, 0, 0], "axis": axes[n] if axes else "z", "resistance": 1e6, "impedance": 1e6}
        for n, x in enumerate(places)
    ]
    reach = max(map(abs, places)) + 60
    return model(
        frequencies=[0.9, 1.1],
        field_frequencies=[1],
        mesh=uniform_mesh(15, reach, 60, 67.5),
        boundary="pml",
        ports=ports,
        outputs=outputs,
        run={"steps": 500, "decay": 0},
        **keys,
    )


def width(powers, step=0.25):
    """Of the lobe round the first sample of a closed curve."""
    below = np.flatnonzero(powers < powers[0] / 2)
    return step * (below[0] + len(powers) - below[-1] - 1)


def test_a_short_dipole_has_a_beam_of_a_right_angle_and_no_sidelobe(tmp_path):
    outputs = [
        {"type": "far_field", "step": 36},
        {"type": "far_field", "cut": "xz"},
        {"type": "far_field", "cut": "xy"},
    ]
    peaks = solve(elements([0], outputs), tmp_path).table("far_field_peaks")
    assert peaks["beamwidth_theta_deg"][:2] == pytest.approx(90, abs=0.7)
    assert np.isnan([*peaks["beamwidth_phi_deg"], *peaks["sidelobe_db"]]).all()
    assert peaks["front_to_back_db"] == pytest.approx(0, abs=0.02) and (peaks["axial_ratio_db"] > 40).all()


@pytest.fixture(scope="module")
def row(tmp_path_factory):
    """Four elements along x, a fifth of a wavelength apart."""
    folder = tmp_path_factory.mktemp("row")
    places = np.array([-90, -30, 30, 90])
    return places, solve(elements(places.tolist(), [{"type": "far_field", "correlation": True}]), folder).folder


def repost(row, outputs, tmp_path):
    places, folder = row
    (tmp_path / "more.yaml").write_text(json.dumps(elements(places.tolist(), outputs)))
    koshi("post", folder, tmp_path / "more.yaml", "--threads", 1, "--no-plots")
    return Results(folder)


def test_an_end_fire_row_has_the_figures_of_its_array_factor(row, tmp_path):
    phases = -1.3 * 360 * row[0] / WAVELENGTH
    weights = [{"phase": phase} for phase in phases]
    outputs = [{"type": "far_field", "weights": weights, **form} for form in ({"step": 45}, {"cut": "xy", "step": 30})]
    peaks = repost(row, outputs, tmp_path).table("far_field_peaks")
    path = 2 * np.pi / WAVELENGTH * np.sin(THETA) * np.cos(PHI)
    factor = sum(np.exp(1j * (path * x + np.radians(phase))) for x, phase in zip(row[0], phases, strict=True))
    power = np.abs(np.sin(THETA) * factor) ** 2
    horizon, meridian = power[360], np.concatenate([power[360:, 0], power[-2:0:-1, 720], power[:360, 0]])
    assert np.argmax(horizon) == 0
    assert peaks["beamwidth_theta_deg"][0] == pytest.approx(width(meridian), abs=1)
    assert peaks["beamwidth_phi_deg"] == pytest.approx(width(horizon), abs=1)
    assert peaks["front_to_back_db"] == pytest.approx(10 * np.log10(horizon[0] / horizon[720]), abs=0.3)
    assert peaks["sidelobe_db"] == pytest.approx(10 * np.log10(horizon[300:500].max() / horizon[0]), abs=0.2)
    directivity = horizon[0] / np.average(power, weights=np.sin(THETA))
    assert peaks["directivity_dbi"] == pytest.approx(10 * np.log10(directivity), abs=0.05)
    assert (peaks["excited_port"] == 0).all()


def test_envelope_correlation_of_parallel_dipoles(row, tmp_path):
    table = repost(row, [{"type": "far_field", "cut": "xy", "correlation": True}], tmp_path).table("correlation")
    x = 2 * np.pi * 60 * (table["second_port"] - table["first_port"]) / WAVELENGTH
    assert len(x) == 6
    assert table["ecc"] == pytest.approx((1.5 * (np.sin(x) / x + np.cos(x) / x**2 - np.sin(x) / x**3)) ** 2, abs=0.006)


def pair(sources, **keys):
    geometry = [wire([x, 0, -27.5], [x, 0, 27.5]) for x in (-15, 15)]
    ports = [{"at": [x, 0, 0], "axis": "z", **source} for x, source in zip((-15, 15), sources, strict=True)]
    return dipole(45, geometry=geometry, ports=ports, field_frequencies=[2.2, 2.5, 2.8], **keys)


def test_weighted_dipoles_give_the_run_that_drives_them_together(tmp_path):
    drive = [{"amplitude": 1}, {"amplitude": -0.6, "delay": "70 ps"}]
    together = solve(pair(drive, excite="together", outputs={"type": "far_field", "step": 30}), tmp_path / "together")
    own = [{"amplitude": 2, "delay": "30 ps"}, {}]
    weights = [1, {"amplitude": 0.6, "phase": 180, "delay": "70 ps"}]
    each = solve(pair(own, outputs={"type": "far_field", "step": 30, "weights": weights}), tmp_path, plots=True)
    found, wanted = (
        10 ** (t["theta_db"] / 20) * np.exp(1j * np.radians(t["theta_phase_deg"]))
        for t in (each.table("far_field"), together.table("far_field"))
    )
    assert np.abs(found - wanted).max() < 2e-3 * np.abs(wanted).max()
    found, wanted = each.table("far_field_peaks"), together.table("far_field_peaks")
    assert found["realized_gain_dbi"] == pytest.approx(wanted["realized_gain_dbi"], abs=0.01)
    assert found["total_efficiency"] == pytest.approx(wanted["total_efficiency"], rel=0.01)
    active, ports = each.table("active"), together.table("ports")
    assert active["r_ohm"] + 1j * active["x_ohm"] == pytest.approx(ports["r_ohm"] + 1j * ports["x_ohm"], rel=2e-3)
    accepted = 1 - 10 ** (active["total_reflection_db"][[2, 5, 8]] / 10)
    assert found["total_efficiency"] == pytest.approx(accepted * found["efficiency"], rel=1e-6)


def test_crossed_dipoles_in_quadrature_are_circular_on_their_axis(tmp_path):
    outputs = [{"type": "far_field", "theta": 90, "phi": 0, "weights": [1, {"phase": phase}]} for phase in (90, 60)]
    keys = elements([0, 0], outputs, axes="zy")
    keys["mesh"]["y"] = {"lines": [-67.5, 67.5], "cells": 9}
    keys["ports"][0]["at"], keys["ports"][1]["at"] = [0, -22.5, 0], [0, 0, 22.5]  # so that they share no node
    peaks = solve(keys, tmp_path).table("far_field_peaks")
    assert peaks["axial_ratio_db"] == pytest.approx([0, 20 * np.log10(np.sqrt(3))], abs=0.1)


def test_a_search_can_name_the_figures_of_an_antenna(tmp_path):
    keys = pair([{}, {}], outputs={"type": "far_field", "correlation": True}, parameters={"a": 1})
    terms = ["beamwidth_theta(2.5)", "beamwidth_phi(2.5)", "front_to_back_db(2.5)", "100 * total_efficiency(2.5)"]
    expression = " + ".join([*terms, "1000 * correlation(1, 2, 2.5)", "0 * a"])
    keys["optimize"] = {"vary": {"a": {"min": 0, "max": 2}}, "minimize": expression, "evaluations": 1}
    (tmp_path / "model.yaml").write_text(json.dumps(keys))
    koshi("optimize", tmp_path / "model.yaml", "-o", tmp_path / "results", "--threads", 1, "--no-plots")
    results = Results(tmp_path / "results")
    peaks = results.table("far_field_peaks")
    wanted = sum(peaks[name][1] for name in ("beamwidth_theta_deg", "beamwidth_phi_deg", "front_to_back_db"))
    wanted += 100 * peaks["total_efficiency"][1] + 1000 * results.table("correlation")["ecc"][1]
    assert results.summary["optimize"]["objective"] == pytest.approx(wanted, abs=0.01)
