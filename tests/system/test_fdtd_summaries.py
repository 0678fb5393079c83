"""What a run prints and writes does not depend on how few frequencies, or how many ports, a model has."""

import json
import re
import sys

import numpy as np
import pytest

from tests.support.library import execute
from tests.support.program import KOSHI, Results, koshi, solve

PATCH = """koshi: 1
kind: fdtd
units: {length: mm, frequency: GHz}
frequencies: {from: 2, to: 3, points: 11}
boundary: {x: pml, y: pml, z: [pec, pml]}
mesh: {cells_per_wavelength: 10, cells_across: 2, z: {range: [0, 25]}, margin: 15}
run: {decay: 1e-3}
geometry:
  - {shape: box, material: rt5880, x: [-30, 30], y: [-30, 30], z: [0, 1.6]}
  - {shape: box, material: pec, x: [-20, 20], y: [-24, 24], z: 1.6}
ports: [{from: [-7, 0, 0], to: [-7, 0, 1.6]}]
"""
GUIDE = """koshi: 1
kind: fdtd
units: {length: mm, frequency: GHz}
frequencies: {from: 8.5, to: 12, points: 11}
mesh: {x: {lines: [0, 22.86], cells: 10}, y: {lines: [0, 10.16], cells: 2}, z: {lines: [-40, 40], cells: 40}}
boundary: {x: pec, y: pec, z: pml}
materials: {window: {epsilon: 3.3}}
geometry: [{shape: box, material: window, x: [0, 22.86], y: [0, 10.16], z: [-4, 4]}]
ports:
  - {type: waveguide, from: [0, 0, -20], to: [22.86, 10.16, -20], travel: +z}
  - {type: waveguide, from: [0, 0, 20], to: [22.86, 10.16, 20], travel: -z}
"""
# A child's peak starts from its parent's, so a small Python stands between.
MEASURE = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
AXIS = {"lines": [0, 50], "cells": 10}


def plate(side, **keys):
    """side x side ports between two sheets."""
    rows = [{"count": side, "step": step} for step in ([5, 0, 0], [0, 5, 0])]
    return {
        "koshi": 1,
        "kind": "fdtd",
        "units": {"length": "mm", "frequency": "GHz"},
        "frequencies": {"from": 2, "to": 3, "points": 11},
        "mesh": {"x": AXIS, "y": AXIS, "z": {"lines": [0, 5], "cells": 2}},
        "boundary": {"x": "mur", "y": "mur", "z": "pec"},
        "ports": [{"from": [5, 5, 0], "to": [5, 5, 5], "repeat": rows}],
        **keys,
    }


def best_match(printed):
    decibels, gigahertz = re.search(r"best match:? (\S+) dB at (\S+) GHz", printed).groups()
    return float(decibels), 1e9 * float(gigahertz)


@pytest.mark.parametrize("text", [PATCH, GUIDE], ids=["patch", "waveguide"])
def test_the_best_match_is_the_dip_between_the_listed_frequencies(tmp_path, text):
    (tmp_path / "few.yaml").write_text(text)
    (tmp_path / "many.yaml").write_text(text.replace("points: 11", "points: 4001"))
    decibels, frequency = best_match(koshi("run", "few.yaml", "--no-plots", "--threads", 1, cwd=tmp_path).stdout)
    listed = Results(tmp_path / "few-results").table("ports")["reflection_db"].min()
    koshi("post", "few-results", "many.yaml", "--no-plots", "--threads", 1, cwd=tmp_path)
    table = Results(tmp_path / "few-results").table("ports")
    dip = table["reflection_db"][table["port"] == 1].argmin()
    assert decibels < listed - 1
    assert frequency == pytest.approx(table["frequency_hz"][dip], rel=5e-4)
    assert 10 ** (decibels / 20) == pytest.approx(10 ** (table["reflection_db"][dip] / 20), rel=0.01, abs=1e-4)


def test_a_sweep_compares_the_true_dips(tmp_path):
    (tmp_path / "sweep.yaml").write_text(PATCH.replace("-7", "-x") + "parameters: {x: 7}\nsweep: {x: [7]}\n")
    compared = best_match(koshi("run", "sweep.yaml", "--no-plots", "--threads", 1, cwd=tmp_path).stdout)
    assert compared == best_match(koshi("post", "sweep-results/points/0001", "--no-plots", cwd=tmp_path).stdout)
    assert compared[0] < Results(tmp_path / "sweep-results").table("ports")["reflection_db"].min() - 1


def test_waveforms_of_many_ports_are_thinned_and_still_give_the_impedance(tmp_path):
    results = solve(plate(5, run={"steps": 1000, "decay": 0}), tmp_path)
    table = results.table("waveforms")
    assert len(table) * len(table["time_s"]) < 505_000 and set(table["excited_port"]) == set(range(1, 26))
    own = table["excited_port"] == 25
    time, dt, frequency = table["time_s"][own], results.summary["dt_s"], 2.5e9
    assert np.allclose(np.diff(time), 3 * dt, atol=0)
    voltage = table["port25_v"][own] @ np.exp(-2j * np.pi * frequency * time)
    current = table["port25_a"][own] @ np.exp(-2j * np.pi * frequency * (time - dt / 2))
    ports = results.table("ports")
    (row,) = np.flatnonzero((ports["port"] == 25) & np.isclose(ports["frequency_hz"], frequency))
    assert voltage / current == pytest.approx(ports["r_ohm"][row] + 1j * ports["x_ohm"][row], rel=1e-3)


def test_waveforms_that_thinning_cannot_tame_keep_their_first_excitations(tmp_path):
    (tmp_path / "model.yaml").write_text(json.dumps(plate(7, run={"steps": 2000, "decay": 0})))
    said = koshi("run", "model.yaml", "--no-plots", "--threads", 1, cwd=tmp_path).stderr
    table = Results(tmp_path / "model-results").table("waveforms")
    assert len(table) * len(table["time_s"]) < 505_000
    assert f"the first {table['excited_port'].max():.0f} of the 49" in said


@pytest.mark.parametrize(("steps", "warnings"), [(150, 1), (1500, 0)])
def test_a_run_of_fixed_length_warns_only_if_its_fields_are_alive_and_then_once(tmp_path, steps, warnings):
    summary = solve(plate(2, run={"steps": steps, "decay": 0}), tmp_path).summary
    assert sum("reached its limit" in warning for warning in summary["warnings"]) == warnings


def size_after(word, printed):
    number, prefix = re.search(rf"{word} (\S+) (\w?)B", printed).groups()
    return float(number) * 1000 ** " kMG".index(prefix or " ")


def test_the_forecast_of_many_ports_has_their_signals_and_the_disk(tmp_path):
    def peak_memory(model):
        (tmp_path / "model.yaml").write_text(json.dumps(model))
        command = [KOSHI, "run", "model.yaml", "--no-plots", "--quiet", "--threads", "1", "--device", "cpu"]
        return 1024 * int(execute(sys.executable, "-S", "-c", MEASURE, *command, cwd=tmp_path))

    floor = peak_memory(plate(1, run={"steps": 10}))
    used = (
        peak_memory(plate(7, run={"steps": 500, "decay": 0}, frequencies={"from": 2, "to": 3, "points": 101})) - floor
    )
    written = sum(path.stat().st_size for path in (tmp_path / "model-results").rglob("*.*"))
    printed = koshi("check", tmp_path / "model.yaml", "--device", "cpu").stdout
    assert 0.6 < size_after("needs", printed) / used < 1.3
    assert size_after("writes roughly", printed) == pytest.approx(written, rel=0.2)


def test_signals_that_would_not_fit_are_refused(tmp_path):
    (tmp_path / "model.yaml").write_text(json.dumps(plate(8, run={"steps": 100_000_000, "decay": 0})))
    assert "signals and spectra of 64 ports" in koshi("check", tmp_path / "model.yaml", status=2).stderr
