"""The quick examples against the independent values of docs/gallery.md. soak_examples.py has the others."""

import numpy as np
import pytest
import skrf
from scipy.optimize import least_squares
from scipy.special import jv

from tests.support.mie import mie
from tests.support.models import C0, ETA0
from tests.support.nec import nec, needs_nec
from tests.support.program import ROOT, solve


@pytest.fixture
def example(tmp_path):
    return lambda name, *options: solve(ROOT / "examples" / name, tmp_path, *options)


def upright(x, low, high, radius, segments):
    return [x, 0, low], [x, 0, high], radius, segments


def gain(results):
    return results.table("far_field_peaks")["gain_dbi"][0]


def network(results):
    return skrf.Network(str(results.folder / "sparameters.s2p"))


# A wire with no radius acts as one of a fifth of a cell.
@needs_nec
def test_dipole(example):
    expected = nec([upright(0, -25, 25, 1, 11)], 6, 2.5e9)
    results = example("fdtd/dipole.yaml")
    assert gain(results) == pytest.approx(expected.gain_dbi, abs=0.2)


@needs_nec
def test_dipole_sweep(example):
    ports = example("fdtd/dipole_sweep.yaml").table("ports")
    for length in (140, 150, 160):
        rows = ports["param_length"] == length
        resonance = np.interp(0, ports["x_ohm"][rows], ports["frequency_hz"][rows])
        wire = [upright(0, -length / 2, length / 2, 0.5, 31)]
        below, above = (nec(wire, 16, share * resonance).impedance.imag for share in (0.985, 1.015))
        assert below < 0 < above


@needs_nec
def test_ground_plane(example):
    expected = nec([upright(0, 0, 27.5, 0.5, 11), upright(-25, 0, 32.5, 0.5, 13)], 1, 2.5e9, ground=True)
    results = example("fdtd/ground_plane.yaml")
    assert gain(results) == pytest.approx(expected.gain_dbi, abs=0.2)


@needs_nec
def test_loads(example):
    coils = [f"LD 0 1 {segment} {segment} 1 30e-9 0" for segment in (5, 9)]
    expected = nec([upright(0, -32.5, 32.5, 1, 13)], 7, 1.2e9, *coils)
    results = example("fdtd/loads.yaml")
    assert gain(results) == pytest.approx(expected.gain_dbi, abs=0.2)


@needs_nec
def test_two_ports(example):
    wires = [upright(x, -27.5, 27.5, 1, 11) for x in (-15, 15)]
    expected = nec(wires, 6, 2.5e9, "LD 0 2 6 6 50 0 0", towards=(90, 180))
    results = example("fdtd/two_ports.yaml")
    assert gain(results) == pytest.approx(expected.gain_dbi, abs=0.2)


@needs_nec
def test_helix(example):
    """nec2c has the plate as 16 spokes and 5 rings."""
    turn = np.exp(2j * np.pi * np.arange(81) / 16)
    coil = [[20 * z.real, 20 * z.imag, 4 + 28 * n / 16] for n, z in enumerate(turn)]
    rings = [[[r * z.real, r * z.imag, 0] for z in turn[:17]] for r in (0, 10, 20, 31, 43, 55)]
    wires = [(rings[2][0], coil[0], 0.5, 1)] + [(a, b, 0.5, 1) for a, b in zip(coil, coil[1:], strict=False)]
    for inner, outer in zip(rings, rings[1:], strict=False):
        wires += [(*ends, 0.5, 1) for n in range(16) for ends in ((inner[n], outer[n]), (outer[n], outer[n + 1]))]
    expected = nec(wires, 1, 2.4e9, towards=(0, 0))
    results = example("fdtd/helix.yaml")
    assert gain(results) == pytest.approx(expected.gain_dbi, abs=1)


def test_bow_ties_are_alike(example):
    s = network(example("fdtd/bow_ties.yaml")).s
    assert np.abs(s - s[:, ::-1, ::-1]).max() < 0.01


def test_patch(example):
    """openEMS, extrapolated by tests/conformance/openems_patch.py, has the peak of resistance at 2.431 GHz."""
    ports = example("fdtd/patch.yaml").table("ports")
    assert ports["frequency_hz"][ports["r_ohm"].argmax()] == pytest.approx(2.431e9, rel=0.005)


def iris_cavity(frequency, a=22.86e-3, opening=10e-3, length=16e-3):
    """S21 by mode matching, with Chebyshev functions in the opening, for the cavity's even and odd fields."""
    across, degrees = np.arange(1, 4000, 2) * np.pi / a, np.arange(1, 10, 2)[:, None]
    gamma = np.sqrt(across**2 - (2 * np.pi * frequency / C0) ** 2 + 0j)
    overlaps = jv(degrees, across * opening / 2) / across
    first, half = overlaps[:, 0], np.tanh(gamma * length / 2)
    even, odd = (
        2 * gamma[0] * first @ np.linalg.solve(overlaps * gamma * (1 + inside) @ overlaps.T, first)
        for inside in (half, 1 / half)
    )
    return (even - odd) / 2


def test_waveguide_iris(example):
    found = network(example("fdtd/waveguide_iris.yaml"))
    expected = np.abs([iris_cavity(frequency) for frequency in found.f])
    assert found.s_mag[:, 1, 0] == pytest.approx(expected, abs=0.03)


def test_sphere(example):
    found = example("fdtd/sphere.yaml").table("cross_sections")
    expected = [mie(0.03, 4, frequency).backward for frequency in found["frequency_hz"]]
    assert found["backward_m2"] == pytest.approx(expected, rel=0.04)


def test_near_fields(example):
    found = example("fdtd/near_fields.yaml").table("cross_sections")
    assert found["scattering_m2"][0] == pytest.approx(mie(0.04, 2.1, 6e9).scattering, rel=0.04)


def test_dispersion(example):
    found = example("fdtd/dispersion.yaml").table("cross_sections")
    f = found["frequency_hz"] / 1e9
    brine = 5 + 73 / (1 + 2j * np.pi * f * 8.3e-3) - 1j * ETA0 * C0 / (2e9 * np.pi * f)
    shell = 2 + 4 / (4 - f**2 + 0.5j * f) - 0.25 / (f**2 - 1j * f)
    expected = [mie(0.012, shell[n], f[n] * 1e9, core=(0.008, brine[n])).backward for n in range(len(f))]
    assert found["backward_m2"] == pytest.approx(expected, rel=0.08)


def test_periodic_loses_nothing_and_reflects_all_at_its_resonance(example):
    orders = example("fdtd/periodic.yaml").table("orders")
    assert np.abs(orders["absorption"]).max() < 0.002 and orders["reflectance"].max() > 0.998


# The first line of each data file gives the values that it was made from.
@pytest.mark.parametrize(
    ("name", "true"),
    [
        ("decay", {"a": 900, "tau": 2.5, "background": 40}),
        ("lifetime", {"tau": 2.2}),
        ("resonator", {"f0": 5.00007, "q": 12000, "qc": 20000, "phase": -0.25}),
        ("water", {"epsilon": 5.2, "debye1_delta_epsilon": 73.2, "debye1_relaxation_time": 8.27e-12}),
    ],
)
def test_a_fit_finds_what_its_data_were_made_from(example, name, true):
    found = example(f"fit/{name}.yaml").summary["unknowns"]
    assert all(abs(found[unknown]["value"] - value) < 2 * found[unknown]["error"] for unknown, value in true.items())


def test_peaks_are_not_dragged_by_the_spike(example):
    """SciPy fits the same curve with the same loss."""
    rows = np.genfromtxt(ROOT / "examples/fit/peaks.csv", delimiter=",", skip_header=2, dtype=str)
    x, y = rows[rows[:, 0] == "C", 1:].astype(float).T

    def residuals(p):
        return p[0] * np.exp(-(((x - p[1]) / p[2]) ** 2) / 2) + p[3] - y

    expected = least_squares(residuals, [60, 1.9, 0.2, 5], loss="huber", f_scale=2, ftol=1e-14).x
    fits = example("fit/peaks.yaml").table("fits")
    assert [fits[name][2] for name in ("height", "centre", "width", "floor")] == pytest.approx(expected, rel=1e-5)
