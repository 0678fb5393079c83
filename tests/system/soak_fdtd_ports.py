"""The examples of mode ports against independent values, and long runs of random ports."""

import numpy as np
import pytest
from scipy.special import j1, jvp
from skrf.media import MLine

from tests.support.models import C0, box, impedance, model
from tests.support.program import ROOT, solve
from tests.system.test_fdtd_modes import coax, network

EXAMPLES = ROOT / "examples/fdtd"


def test_the_coax_fed_monopole_has_nec2cs_impedance(tmp_path):
    """nec2c 1.3: 12 segments with the extended kernel, on a perfect ground, at 2.4 GHz."""
    assert impedance(solve(EXAMPLES / "coax_monopole.yaml", tmp_path))[60] == pytest.approx(37.37 + 3.30j, rel=0.05)


def test_the_conical_horn_has_the_gain_of_its_aperture(tmp_path):
    """TE11 over the mouth, with the phase of a spherical wave from the cone's apex."""
    mouth, k = 0.04, 2 * np.pi * 9e9 / C0
    apex, rho = 0.07 * 40 / (40 - 11.9), (np.arange(1000) + 0.5) / 1000 * mouth
    radial, around = j1(1.841184 * rho / mouth) / (1.841184 * rho / mouth), jvp(1, 1.841184 * rho / mouth)
    field = np.pi * np.mean((radial + around) * np.exp(-1j * k * np.hypot(apex, rho)) * rho) * mouth
    gain = k**2 / np.pi * abs(field) ** 2 / (np.pi * np.mean((radial**2 + around**2) * rho) * mouth)
    peaks = solve(EXAMPLES / "conical_horn.yaml", tmp_path).table("far_field_peaks")
    assert peaks["gain_dbi"][0] == pytest.approx(10 * np.log10(gain), abs=0.5)


def test_the_launch_is_its_two_lines_and_little_more(tmp_path):
    results = solve(EXAMPLES / "coax_launch.yaml", tmp_path)
    n = network(results)
    strip = MLine(n.frequency, w=3.4e-3, h=1.524e-3, t=None, ep_r=3.55, tand=0, rho=None, diel="frequencyinvariant")
    assert np.allclose(results.table("lines")["impedance_ohm"][[0, len(n.f)]], [49.1, strip.z0[0].real], rtol=0.015)
    phase = strip.beta * 0.015 + 2 * np.pi * n.f / C0 * np.sqrt(2.05) * 0.006
    assert np.allclose(-np.unwrap(np.angle(n.s[:, 1, 0])), phase, rtol=0.05)
    assert np.all(n.s_db[:, 0, 0] < -20)


def uneven(rng, low, high, count, fixed=()):
    """An axis whose neighbouring cells differ by up to five times."""
    lines = low + (high - low) * np.cumsum([0, *(widths := rng.uniform(0.2, 1, count))]) / widths.sum()
    lines = sorted([*fixed, *(x for x in lines if all(abs(x - f) > 0.05 for f in fixed))])
    return {"lines": lines, "cells": [1] * (len(lines) - 1)}


@pytest.mark.parametrize("seed", range(12))
def test_a_port_on_uneven_cells_is_stable(tmp_path, seed):
    rng = np.random.default_rng(seed)
    mesh = {"x": uneven(rng, -3, 3, 14), "y": uneven(rng, -3, 3, 14, [-1, 0]), "z": uneven(rng, -1, 9, 14, [0, 8])}
    if seed % 3 == 0:
        keys = coax(rng.uniform(0.5, 0.9), 2.2, 8, {"epsilon": 2}, "copper")
    elif seed % 3 == 1:
        ends = ((0, "+z"), (8, "-z"))
        keys = model(
            ports=[{"type": "waveguide", "from": [-3, -3, z], "to": [3, 3, z], "travel": way} for z, way in ends]
        )
    else:
        port = {"type": "microstrip", "from": [0, -1, 0], "to": [0, 0, 0], "travel": "+z"}
        metal = [box("pec", [-3, 3], -1, [0, 8]), box("pec", [-0.8, 0.8], 0, [0, 8])]
        keys = model(geometry=[box("fr4", [-3, 3], [-1, 0], [0, 8]), *metal], ports=[port])
    walls = "pml" if seed % 6 == 2 else "pec"
    keys |= {
        "mesh": mesh,
        "boundary": walls,
        "frequencies": [28, 32],
        "excite": [1],
        "run": {"steps": 20000, "decay": 0},
    }
    voltage = np.abs(list(solve(keys, tmp_path).table("waveforms").values())[2])
    assert voltage[-len(voltage) // 10 :].max() < 0.3 * voltage.max()
