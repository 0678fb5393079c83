"""What a model gets when it says nothing, and the slips that must not end in a result."""

import json
import signal
import subprocess

import numpy as np
import pytest

from tests.support.models import C0, box, dipole, impedance, model, uniform_mesh, wire
from tests.support.program import KOSHI, koshi, solve


def check(tmp_path, description, status=0):
    (tmp_path / "model.yaml").write_text(json.dumps(description))
    done = koshi("check", tmp_path / "model.yaml", "--threads", 1, status=status)
    return done.stdout + done.stderr


def without(description, key):
    return {name: value for name, value in description.items() if name != key}


@pytest.mark.parametrize("rules, wall", [("accurate", "pml"), ("openfdtd", "mur")])
def test_walls_that_are_not_named_follow_the_rules(tmp_path, rules, wall):
    small = dipole(half_box=40, rules=rules, run={"steps": 300})
    named = impedance(solve({**small, "boundary": wall}, tmp_path / "named"))
    assert np.array_equal(impedance(solve(without(small, "boundary"), tmp_path / "none")), named)
    assert np.array_equal(impedance(solve({**small, "boundary": {"x": wall}}, tmp_path / "one")), named)


def test_ro3010_has_its_design_permittivity(tmp_path):
    slab = dipole(frequencies=[10], geometry=[box("ro3010", [-20, 20], [-20, 20], [-20, 20])])
    assert f"at least {C0 / 10e9 / np.sqrt(11.2) / 5e-3:.3g} cells per wavelength" in check(tmp_path, slab)


SQUARE = [[-5, -5], [5, -5], [5, 5], [-5, 5]]
PATCHES = [box("pec", [-5, 5], [-5, 5], 0), {"shape": "prism", "material": "copper", "span": [0, 1], "points": SQUARE}]


@pytest.mark.parametrize("patch", PATCHES)
def test_a_period_is_not_taken_from_a_patch(tmp_path, patch):
    cell = model(frequencies=[5, 10], boundary={"x": "periodic", "y": "periodic"}, plane_wave={"theta": 0})
    assert "unbroken sheet; give it on each periodic axis" in check(tmp_path, {**cell, "geometry": [patch]}, status=2)
    check(tmp_path, {**cell, "geometry": [patch], "mesh": {"x": {"range": [-6, 6]}, "y": {"range": [-6, 6]}}})
    check(tmp_path, {**cell, "geometry": [patch, box("air", [-3, 3], [-1, 1], [-1, 2])]})
    check(tmp_path, {**cell, "geometry": [box("fr4", [-6, 6], [-6, 6], [-1, 0]), patch]})


@pytest.mark.parametrize(
    "pulse, cause",
    [
        ({"shape": "gaussian", "width": "1 us"}, "has no energy from 2 GHz to 3 GHz"),
        ({"shape": "gaussian_derivative", "width": 1}, "has no energy from 2 GHz to 3 GHz"),
        ({"shape": "band", "width": "0.001 ps"}, "falls between time steps"),
    ],
)
def test_a_pulse_that_drives_nothing_is_refused(tmp_path, pulse, cause):
    assert cause in check(tmp_path, dipole(pulse=pulse), status=2)


def test_a_pulse_under_a_plane_wave_is_refused(tmp_path):
    lit = without(dipole(plane_wave={"theta": 90}, pulse="gaussian"), "ports")
    assert "a plane wave has a pulse of its own" in check(tmp_path, lit, status=2)


@pytest.mark.parametrize(
    "port, distance",
    [({"at": [1.5, 0, 1], "axis": "z"}, "1.5 mm"), ({"from": [0, 0, -2.5], "to": [0, 0, 4.5]}, "2 mm")],
)
def test_a_port_that_is_moved_says_so(tmp_path, port, distance):
    assert f"port 1 lies between mesh lines and was moved {distance}" in check(tmp_path, dipole(ports=[port]))
    assert "moved" not in check(tmp_path, dipole())


def test_an_interruption_is_heard_while_meshing(tmp_path):
    balls = {"shape": "sphere", "material": "fr4", "center": [-180, -180, -180], "radius": 9.3}
    balls["repeat"] = [{"count": 19, "step": (20 * step).tolist()} for step in np.eye(3)]
    stray = wire([0.4, 0, 0], [0.4, 0, 9])  # its warning comes before any painting
    crowd = model(frequencies=[1], mesh=uniform_mesh(1, 200), geometry=[balls, stray], plane_wave={"theta": 0})
    (tmp_path / "model.yaml").write_text(json.dumps(crowd))
    with subprocess.Popen([KOSHI, "check", tmp_path / "model.yaml"], stderr=subprocess.PIPE, text=True) as process:
        assert "was moved" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "interrupted while meshing" in process.stderr.read()
