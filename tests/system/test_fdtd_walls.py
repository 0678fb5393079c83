"""Absorbing and reflecting walls: how little comes back, and that nothing grows."""

import numpy as np
import pytest

from tests.support.models import box, impedance, model, turned, uniform_mesh
from tests.support.program import koshi, solve

MEDIA = {
    "vacuum": ({}, -70),
    "lossy": ({"epsilon": 3, "conductivity": 0.2}, -40),
    "magnetic": ({"permeability": 3, "magnetic_conductivity": 2000}, -40),
    "drude": ({"drude": {"plasma_frequency": 8, "collision_frequency": 1}}, -40),
}


@pytest.mark.parametrize("medium", MEDIA)
def test_pml_matches_a_much_larger_box(tmp_path, medium):
    """A half space of the medium runs into the PML. Probes lie two cells from a face and from a corner."""
    material, limit = MEDIA[medium]

    def waveforms(steps, resistance, **space):
        keys = {
            "frequencies": [5, 15],
            "materials": {"half": material},
            "geometry": [box("half", [-999, 999], [-999, 999], [-999, -3])],
            "ports": [{"from": [0, 0, 0], "to": [0, 0, 1], "resistance": resistance}],
            "probes": [{"at": at, "axis": "z"} for at in ([13, 0, 0.5], [13, 13, 12.5], [13, 0, -6.5])],
            "pulse": {"shape": "gaussian_derivative", "width": "127 ps"},
            "run": {"steps": steps, "decay": 0},
        }
        table = solve(model(**keys, **space), tmp_path).table("waveforms")
        return np.array([table[f"probe{n}_v"] for n in (1, 2, 3)])

    small = waveforms(3000, 50, mesh=uniform_mesh(1, 15), boundary="pml")
    # By symmetry a quarter stands for the large box, and carries a quarter of the port's current.
    mirrors = {"x": ["pmc", "pml"], "y": ["pmc", "pml"], "z": "pml"}
    large = waveforms(230, 4 * 50, mesh=uniform_mesh(1, (0, 60), (0, 60), 60), boundary=mirrors)
    error = 20 * np.log10(np.abs(small[:, :230] - large).max(axis=1) / np.abs(large).max(axis=1))
    print("reflection, dB:", error)
    assert np.all(error < limit)
    assert np.abs(small[:, -500:]).max() < 1e-3 * np.abs(small).max()


def microstrip(wall, steps, length_cells):
    return model(
        frequencies=[2, 10],
        mesh={
            "x": {"lines": [0, 0.4 * length_cells], "cells": [length_cells]},
            "y": {"lines": [-7, -1, 1, 7], "cells": [11, 8, 11]},
            "z": {"lines": [0, 0.8, 2.4, 8], "cells": [4, 6, 10]},
        },
        boundary={"x": wall, "y": wall, "z": ["pec", "pec" if wall == "periodic" else wall]},
        materials={"board": {"epsilon": 3.5}},
        geometry=[box("board", [-99, 999], [-9, 9], [0, 0.8]), box("pec", [-99, 999], [-1, 1], 0.8)],
        ports=[{"from": [4, 0, 0], "to": [4, 0, 0.8]}],
        run={"steps": steps, "decay": 0},
    )


def check_microstrip(results, wall):
    table = results.table("convergence")
    field = table["mean_e_v_per_m"] + 376.73 * table["mean_h_a_per_m"]
    quarters = [part.max() / field.max() for part in np.array_split(field, 4)]
    if wall in ("mur", "pml"):
        assert max(quarters[1:]) < 1e-3, quarters
    assert quarters[3] <= max(1.2 * quarters[1], 1e-5), quarters


@pytest.mark.parametrize("wall", ["mur", "pml", "pec", "pmc", "periodic"])
def test_microstrip_running_into_a_wall_never_grows(tmp_path, wall):
    """A short version; `make soak` runs 300 cells for 200 000 steps."""
    line = microstrip(wall, 12000, 30)
    results = solve(line, tmp_path / "first")
    check_microstrip(results, wall)
    line["run"]["steps"] = 2500
    first, second = (impedance(solve(one, tmp_path)) for one in (line, turned(line)))
    assert np.allclose(first, second, rtol=1e-3)


def test_an_amplifying_material_stops_the_run_and_says_where(tmp_path):
    keys = {
        "frequencies": [5],
        "mesh": uniform_mesh(2, 20),
        "materials": {"gain": {"susceptibility": {"a": -3e11}}},
        "geometry": [box("gain", [6, 12], [-12, -6], [-2, 2])],
        "ports": [{"at": [0, 0, 1], "axis": "z"}],
    }
    solve(model(**{**keys, "geometry": []}), tmp_path)
    earlier = (tmp_path / "results/ports.csv").read_bytes()
    with pytest.raises(
        AssertionError, match=r"exit status 1(.|\n)*blew up by step \d+, near \((6|8|10|12), -(6|8|10|12), "
    ):
        solve(model(**keys), tmp_path)
    assert '"status": "diverged"' in (tmp_path / "results/summary.json").read_text()
    assert not list((tmp_path / "results").glob("*.csv"))
    assert (tmp_path / "results.previous/ports.csv").read_bytes() == earlier
    assert "amplifies" in koshi("check", tmp_path / "model.yaml").stderr
