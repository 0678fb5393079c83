"""resonances.csv, against closed forms."""

import json

import numpy as np
import pytest

from tests.support.models import C0, ETA0, box, dipole, impedance, model, wr90
from tests.support.program import Results, koshi, solve

EPSILON0 = 1 / (ETA0 * C0)


def cavity(q, size=(50, 40, 10), resistances=(5000,), band=(4, 5.5), cells=(10, 8, 2), **keys):
    """A box whose filling gives every mode near 4.8 GHz that Q. Each port spans it, so only Ez is excited."""
    x, y, z = size
    mesh = {axis: {"lines": [0, side], "cells": n} for axis, side, n in zip("xyz", size, cells, strict=True)}
    places = [(0.3 * x, 0.25 * y), (0.8 * x, 0.625 * y)]
    defaults = {
        "frequencies": {"from": band[0], "to": band[1], "points": 5},
        "mesh": mesh,
        "boundary": "pec",
        "materials": {"filling": {"conductivity": 2 * np.pi * 4.8e9 * EPSILON0 / q if q else 0}},
        "geometry": [box("filling", [0, x], [0, y], [0, z])],
        "ports": [
            {"from": [*at, 0], "to": [*at, z], "resistance": r} for at, r in zip(places, resistances, strict=False)
        ],
        "run": {"steps": 4000},
    }
    return model(**{**defaults, **keys})


def yee_frequency(results, size, m, n):
    dt = results.summary["dt_s"]
    k = np.hypot(np.sin(m * np.pi / 20) / (size[0] / 10), np.sin(n * np.pi / 16) / (size[1] / 8)) * 1e3
    return np.arcsin(C0 * dt * k) / (np.pi * dt)


def q_of_filling(q, frequency):
    """Q = omega eps / sigma."""
    return q * frequency / 4.8e9


@pytest.mark.parametrize("run", [{}, {"steps": 4000, "decay": 0}])
@pytest.mark.parametrize(("q", "resistances"), [(30000, (5e6,)), (3000, (2e5, 1e6)), (60, (1e4,))])
def test_a_cavity_has_the_q_of_its_filling_and_of_its_ports(tmp_path, q, resistances, run):
    results = solve(cavity(q, resistances=resistances, run={"steps": 4000, **run}), tmp_path)
    table = results.table("resonances")
    frequency = yee_frequency(results, (50, 40), 1, 1)
    assert list(table) == ["frequency_hz", "q", "q_unloaded"]
    assert table["frequency_hz"] == pytest.approx([frequency], rel=1e-6 + 0.05 / q)
    # A port's own cells count as part of it, and here they hold 1.6 % of the energy.
    assert table["q_unloaded"] == pytest.approx([q_of_filling(q, frequency)], rel=0.01 * len(resistances))
    # A port takes V^2 / 2R of the energy eps E^2 volume / 8.
    shapes = [np.sin(0.3 * np.pi) * np.sin(0.25 * np.pi), np.sin(0.8 * np.pi) * np.sin(0.625 * np.pi)]
    power = sum((0.01 * shape) ** 2 / (2 * r) for shape, r in zip(shapes, resistances, strict=False))
    external = 2 * np.pi * frequency * EPSILON0 * 0.05 * 0.04 * 0.01 / 8 / power
    assert 1 / table["q"] == pytest.approx([1 / q_of_filling(q, frequency) + 1 / external], rel=0.003)
    assert "unloaded Q" in (results.folder / "report.html").read_text()


@pytest.mark.parametrize("run", [{}, {"decay": 0}])
def test_modes_that_overlap_are_told_apart_and_each_has_the_q_of_the_filling(tmp_path, run):
    results = solve(
        cavity(2000, (80, 80.1, 10), (1e5, 1e5), (3.6, 4.8), (16, 16, 1), run={"steps": 6000, **run}), tmp_path
    )
    table = results.table("resonances")
    assert len(table["q"]) == 2
    assert np.diff(table["frequency_hz"]) < table["frequency_hz"][0] / table["q"].min() * 3
    assert table["q_unloaded"] == pytest.approx(q_of_filling(2000, table["frequency_hz"]), rel=0.02)


def test_a_lossless_cavity_has_no_unloaded_q_and_a_band_without_modes_no_table(tmp_path):
    table = solve(cavity(0, resistances=(2e4,)), tmp_path).table("resonances")
    assert 100 < table["q"][0] < 1000 and np.isnan(table["q_unloaded"][0])
    assert not (solve(cavity(100, band=(3, 4)), tmp_path / "below").folder / "resonances.csv").exists()


def test_a_dipole_has_the_unloaded_q_of_its_impedance(tmp_path):
    results = solve(dipole(35, frequencies={"from": 2, "to": 3, "points": 101}, pml={"layers": 6}), tmp_path)
    table, f, z = results.table("resonances"), results.table("ports")["frequency_hz"], impedance(results)
    at = np.argmin(abs(z.imag))
    slope = abs(np.gradient(z, f)[at]) * f[at] / 2  # Yaghjian and Best: Q = omega |Z'| / 2R
    pole = min(np.polynomial.Polynomial.fit(f, z + 50, 4).roots(), key=lambda root: abs(root - f[at]))
    assert table["frequency_hz"] == pytest.approx([pole.real], rel=0.02)
    assert table["q"] == pytest.approx([pole.real / (2 * pole.imag)], rel=0.05)
    assert table["q_unloaded"] == pytest.approx([slope / z[at].real], rel=0.15)


def test_a_search_tunes_a_mode_and_its_coupling(tmp_path):
    keys = cavity(3000, parameters={"x": 50, "r": 2}, run={"steps": 1500})
    keys["mesh"]["x"]["lines"] = keys["geometry"][0]["x"] = [0, "x"]
    keys["ports"] = [{"from": ["0.3 * x", 10, 0], "to": ["0.3 * x", 10, 10], "resistance": "r * 1e5"}]
    keys["optimize"] = {
        "vary": {"x": {"min": 40, "max": 60}, "r": {"min": 0.5, "max": 5}},
        "minimize": "(20 * (mode_frequency(4.8) - 4.7))^2 + (q_unloaded(4.8) / q(4.8) - 2)^2",
    }
    (tmp_path / "model.yaml").write_text(json.dumps(keys))
    koshi("optimize", tmp_path / "model.yaml", "-o", tmp_path / "results", "--threads", 1, "--no-plots")
    table = Results(tmp_path / "results").table("resonances")
    assert table["frequency_hz"] == pytest.approx([4.7e9], rel=1e-3)
    assert table["q_unloaded"] / table["q"] == pytest.approx([2], rel=0.02)


@pytest.mark.parametrize("tangent", [1e-2, 1e-5])
def test_a_loss_tangent_gives_every_mode_its_q(tmp_path, tangent):
    keys = cavity(0, resistances=(1e7,), band=(1.5, 3), cells=(10, 8, 1), run={"time_step": "0.5 ps"})
    keys["materials"]["filling"] = {"epsilon": 9, "loss_tangent": tangent}
    keys["ports"][0]["amplitude"] = 3
    results = solve(keys, tmp_path)
    assert results.summary["status"] == "converged"
    assert results.table("resonances")["q_unloaded"] == pytest.approx([1 / tangent] * 3, rel=0.015)


def test_a_very_low_conductivity_is_not_rounded_away(tmp_path):
    table = solve(cavity(2e5, resistances=(1e8,), cells=(10, 8, 1), run={"time_step": "0.5 ps"}), tmp_path).table(
        "resonances"
    )
    assert table["q_unloaded"] == pytest.approx(q_of_filling(2e5, table["frequency_hz"]), rel=0.015)


def test_heat_in_a_port_across_an_uneven_field_is_not_the_cavitys_loss(tmp_path):
    a, b, length = 2, 10, 60

    def rod(material, radius, beyond=0):
        ends = {"from": [0, 0, -beyond], "to": [0, 0, length + beyond]}
        return {"shape": "cylinder", "material": material, "radius": radius, **ends}

    keys = model(
        frequencies={"from": 2, "to": 3, "points": 3},
        boundary="pec",
        geometry=[rod("silver", b + 3, 3), rod("air", b), rod("silver", a)],
        ports=[{"from": [a, 0, 5], "to": [b, 0, 5], "impedance": 1e4}],
    )
    depth = 1e3 / np.sqrt(np.pi * C0 / (2e-3 * length) * ETA0 / C0 * 6.3e7)
    exact = 2 / depth * length * np.log(b / a) / (length * (1 / a + 1 / b) + 4 * np.log(b / a))
    assert solve(keys, tmp_path).table("resonances")["q_unloaded"] == pytest.approx([exact], rel=0.015)


def test_the_nearly_degenerate_modes_of_a_sphere_soon_settle(tmp_path):
    keys = model(
        frequencies={"from": 5.56, "to": 7.53, "points": 11},
        boundary="pec",
        mesh={axis: {"lines": [-24, 24], "cells": 24} for axis in "xyz"},
        geometry=[
            {"shape": "sphere", "material": material, "center": [0.3, 0.2, 0.1], "radius": radius}
            for material, radius in (("copper", 23.5), ("air", 20))
        ],
        ports=[{"from": [4, 2, 0], "to": [4, 2, 2], "impedance": 1e6}],
    )
    results = solve(keys, tmp_path)
    table = results.table("resonances")
    assert results.summary["steps"] < 20000
    assert table["frequency_hz"] == pytest.approx(6.5456e9, rel=0.003)
    assert table["q_unloaded"] == pytest.approx(17770, rel=0.02)


def test_the_end_of_the_pulse_in_a_matched_guide_is_no_resonance(tmp_path):
    assert not (solve(wr90(frequencies=[9, 10, 11]), tmp_path).folder / "resonances.csv").exists()
