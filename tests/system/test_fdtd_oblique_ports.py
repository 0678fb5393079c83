"""Lumped ports and loads at an angle to the mesh, and with a width."""

import json

import numpy as np
import pytest

from tests.support.models import C0, ETA0, box, impedance, model, uniform_mesh, wire
from tests.support.program import koshi, solve
from tests.system.test_fdtd_symmetry import assert_part_gives_whole


def small_loop(angle, load, width=None, **port):
    """Two bars, joined by a port and by a load. At 30 MHz and 4 mm the loop adds only a little inductance."""
    turn = {"rotate": {"angle": angle}}
    spread = {"width": width} if width else {}
    return model(
        frequencies=[0.02, 0.03],
        boundary="pec",
        mesh=uniform_mesh(0.5, 6, 6, 1.5),
        pulse={"shape": "gaussian_derivative", "width": "12 ns"},
        geometry=[box("pec", [-3, -1], [-3.5, 3.5], 0, **turn), box("pec", [1, 3], [-3.5, 3.5], 0, **turn)],
        ports=[{"from": [-1, -2, 0], "to": [1, -2, 0], **turn, **spread, **port}],
        loads=[{"from": [-1, 2, 0], "to": [1, 2, 0], **turn, **spread, **load}],
        probes=[{"from": [-1, 0, 0], "to": [1, 0, 0], **turn}],
    )


@pytest.mark.parametrize(("angle", "width"), [(0, 2.3), (17, None), (17, 2.3), (45, 2.3), (-118, 1.1), (-118, None)])
def test_a_resistor_reads_its_value(tmp_path, angle, width):
    results = solve(small_loop(angle, {"resistance": 33}, width), tmp_path)
    assert not results.summary["warnings"]
    assert np.abs(impedance(results).real / 33 - 1).max() < 0.003
    waves = results.table("waveforms")
    volts = [key for key in waves if key.endswith("_v")]
    assert np.abs(waves[volts[0]]).max() == pytest.approx(33 / 83, rel=0.03)  # so the source has its 50 ohm
    assert np.abs(waves[volts[1]] - waves[volts[0]]).max() < 0.1 * 33 / 83


def test_a_series_circuit_keeps_its_reactance(tmp_path):
    results = solve(small_loop(31, {"resistance": 60, "inductance": "100 nH", "capacitance": "50 pF"}, 2), tmp_path)
    omega = 2 * np.pi * np.array([20e6, 30e6])
    wanted = 60 + 1j * (omega * 100e-9 - 1 / (omega * 50e-12))
    assert np.abs(impedance(results) / wanted - 1).max() < 0.01


def test_a_port_as_wide_as_its_plates_matches_them(tmp_path):
    """A line's own inductance spoils the match; a sheet has none."""
    ohms = ETA0 * 2 / 10
    keys = model(
        frequencies=[1, 3, 5],
        boundary={"x": "pmc", "y": "pmc", "z": "pec"},
        mesh={**uniform_mesh(1, (0, 20), 5, (0, 2)), "y": {"lines": [-5, -2, 5], "cells": [2, 9]}},
        ports=[{"from": [0, 0, 0], "to": [0, 0, 2], "impedance": ohms, "width": 10, "across": [0, 1, 0]}],
        loads=[{"from": [20, 0, 0], "to": [20, 0, 2], "resistance": ohms, "width": 10, "across": [0, 1, 0]}],
    )
    half_cell = 2 * np.pi * np.array([1e9, 3e9, 5e9]) / C0 * 0.5e-3  # whose charge the port's current leaves out
    assert np.abs(impedance(solve(keys, tmp_path)) / ohms - 1 - 1j * half_cell).max() < 0.003


def test_a_turned_dipole_has_the_impedance_of_an_upright_one(tmp_path):
    def antenna(angle):
        turn = {"rotate": {"angle": angle}}
        arms = [wire([side * 1.5, 0, 0], [side * 30, 0, 0], radius=0.25, **turn) for side in (-1, 1)]
        port = {"from": [-1.5, 0, 0], "to": [1.5, 0, 0], **turn}
        return model(frequencies={"from": 2.1, "to": 2.7, "points": 61}, geometry=arms, ports=[port])

    def resonance(angle):
        results = solve(antenna(angle), tmp_path)
        assert not results.summary["warnings"]
        z = impedance(results)
        return np.interp(0, z.imag, results.table("ports")["frequency_hz"]), np.interp(0, z.imag, z.real)

    upright, turned = resonance(0), resonance(37)
    assert 0.46 < upright[0] * 0.06 / C0 < 0.49
    assert turned[0] == pytest.approx(upright[0], rel=0.015) and turned[1] == pytest.approx(upright[1], rel=0.03)


def test_a_wide_port_in_planes_of_symmetry(tmp_path):
    keys = model(
        frequencies=[2, 3],
        mesh=uniform_mesh(2, 14, 12, 28),
        run={"steps": 600, "decay": 0},
        geometry=[box("pec", [-4, 4], 0, span) for span in ([-22, -2], [2, 22])],
        ports=[{"from": [0, 0, -2], "to": [0, 0, 2], "width": 8}],
    )
    assert_part_gives_whole(keys, {"x": "magnetic", "y": "magnetic", "z": "electric"}, tmp_path)


@pytest.mark.parametrize(
    ("port", "status", "message"),
    [
        ({"width": 2, "across": [3, 0, 0]}, 2, "'across' must point away from the line"),
        ({"across": [0, 1, 0]}, 2, "'across' is the direction of a 'width'"),
        ({"width": 2, "type": "microstrip", "travel": "+y"}, 2, "'width' is for a lumped port"),
        ({"width": 1, "from": [-1, -5, 0], "to": [1, -5, 0]}, 2, "does not show which way this width runs"),
        ({"width": 20, "across": [0, 1, 0]}, 2, "is outside the mesh"),
        ({"width": 5.5}, 0, "has no conductor along part of an end"),
    ],
)
def test_mistakes_are_named(tmp_path, port, status, message):
    keys = small_loop(0, {"resistance": 33})
    keys["ports"][0].update(port)
    (tmp_path / "model.yaml").write_text(json.dumps(keys))
    assert message in koshi("check", tmp_path / "model.yaml", status=status).stderr
