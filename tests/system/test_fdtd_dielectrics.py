"""Curved and sloping dielectrics against Mie's series and static closed forms, on the default mesh."""

import numpy as np
import pytest
from scipy.special import elliprd

from tests.support.mie import mie
from tests.support.models import C0, ETA0, box, model, uniform_mesh
from tests.support.program import solve
from tests.support.ranks import needs_mpi, on_ranks


def quarter_sphere(material, radius, frequencies, **keys):
    """Lit along x, with the default margin of air."""
    reach = [0, radius + C0 / 1e6 / (2 * (frequencies[0] + frequencies[-1]))]
    return model(
        frequencies=list(frequencies),
        boundary={"x": "pml", "y": ["pmc", "pml"], "z": ["pec", "pml"]},
        mesh={"y": {"range": reach}, "z": {"range": reach}},
        materials={"ball": material},
        geometry=[{"shape": "sphere", "material": "ball", "center": [0, 0, 0], "radius": radius}],
        plane_wave={"theta": 90},
        **keys,
    )


def check_random_sphere(folder, seed, most_epsilon, highest):
    """`highest` is the top of the band over the first resonance, which lies near index k radius = 2.9."""
    chance = np.random.default_rng(seed)
    epsilon, radius = chance.uniform(2, most_epsilon), chance.uniform(3, 30)
    first = 2.9 / np.sqrt(epsilon) * C0 / (2e6 * np.pi * radius)
    gigahertz = np.linspace(0.15, 1, 18) * highest * first
    conductivity = seed % 2 * chance.uniform(0.02, 0.3) * epsilon * 2e9 * np.pi * first / (ETA0 * C0)
    material = {"epsilon": epsilon, "conductivity": conductivity}
    table = solve(quarter_sphere(material, radius, gigahertz.tolist()), folder).table("cross_sections")
    lossy = epsilon - 1j * conductivity * ETA0 * C0 / (2e9 * np.pi * gigahertz)
    exact = np.array([mie(radius * 1e-3, one, f * 1e9)[0] for one, f in zip(lossy, gigahertz, strict=True)])
    rising = np.arange(len(exact)) <= np.argmax(np.diff(exact, append=0) < 0)
    errors = np.abs(table["backward_m2"] - exact) / np.where(rising, exact, np.maximum(exact, exact.max() / 10))
    print(f"epsilon {epsilon:.2f}, errors in per cent", (100 * errors).round(1))
    assert np.all(errors < np.where(gigahertz < first, 0.03, 0.08))


@pytest.mark.parametrize(("seed", "highest"), [(0, 0.2), (1, 0.9), (3, 1.7)])
def test_spheres_scatter_as_mie_says(tmp_path, seed, highest):
    check_random_sphere(tmp_path, seed, 6, highest)


def gold(terahertz):
    f = terahertz
    return 5.9673 - 2113.6**2 / (f * f - 15.92j * f) + 1.09 * 650.07**2 / (650.07**2 - f * f + 104.86j * f)


def test_a_gold_sphere_has_its_plasmon(tmp_path):
    material = {
        "epsilon": 5.9673,
        "drude": [{"plasma_frequency": 2113.6e3, "collision_frequency": 15.92e3}],
        "lorentz": [{"delta_epsilon": 1.09, "frequency": 650.07e3, "linewidth": 104.86e3}],
    }
    terahertz = np.linspace(460, 660, 11)
    keys = quarter_sphere(material, 51.5e-6, (terahertz * 1e3).tolist(), run={"decay": 3e-3})
    found = 4 * solve(keys, tmp_path).table("cross_sections")["scattering_m2"]
    exact = [mie(51.5e-9, gold(f), f * 1e12)[1] for f in terahertz]
    np.testing.assert_allclose(found, exact, rtol=0.06)


def rayleigh(folder, material, shape, frequency=0.3):
    """The magnitude of a small body's polarisability along z, in cubic millimetres, on cells of 1 mm."""
    keys = model(
        frequencies=[frequency],
        boundary="pml",
        pml={"layers": 4},
        mesh={axis: {"lines": [-60, -30, -16, -11, 11, 16, 30, 60], "cells": [2, 2, 2, 22, 2, 2, 2]} for axis in "xyz"},
        materials={"body": material},
        geometry=[{"material": "body", **shape}],
        plane_wave={"theta": 90, "polarization": "theta" if "epsilon" in material else "phi"},
        run={"decay": 1e-3},
    )
    echo = solve(keys, folder).table("cross_sections")["backward_m2"][0]
    return np.sqrt(4 * np.pi * echo) / (2e9 * np.pi * frequency / C0) ** 2 * 1e9


@pytest.mark.parametrize(("key", "contrast"), [("epsilon", 12), ("permeability", 5)])
def test_a_turned_ellipsoid_has_its_polarisability(tmp_path, key, contrast):
    chance = np.random.default_rng(contrast)
    radii, angle = chance.uniform(6, 9.5, 3), chance.uniform(20, 70)
    shape = {"shape": "ellipsoid", "center": chance.uniform(-0.5, 0.5, 3).tolist(), "radii": radii.tolist()}
    shape["rotate"] = [{"axis": "x", "angle": angle}]
    squares = radii**2
    factors = np.array([radii.prod() / 3 * elliprd(*np.roll(squares, 2 - a)) for a in range(3)])
    along = 4 / 3 * np.pi * radii.prod() * (contrast - 1) / (1 + factors * (contrast - 1))
    turn = np.radians(angle)
    dipole = np.hypot(along[1] * np.sin(turn), along[2] * np.cos(turn))
    assert rayleigh(tmp_path, {key: contrast}, shape) == pytest.approx(dipole, rel=0.01)


def awkward_bodies(seed, steps):
    """Slivers and blocks of contrasts up to 100 that touch each other, metal and the absorbing walls."""
    chance = np.random.default_rng(seed)
    materials = {
        "dense": {"epsilon": chance.uniform(30, 100)},
        "magnetic": {"epsilon": chance.uniform(1, 4), "permeability": chance.uniform(2, 100)},
        "wet": {"epsilon": 2, "debye": {"delta_epsilon": chance.uniform(5, 98), "relaxation_time": "9 ps"}},
        "salty": {"conductivity": chance.uniform(0.1, 30)},
        "plasma": {"drude": {"plasma_frequency": chance.uniform(5, 60), "collision_frequency": 1}},
    }
    geometry = []
    for material in chance.permutation([*materials, "dense", "copper", "air"]):
        sizes = chance.permutation([10 ** chance.uniform(-2, 0.7), *chance.uniform(2, 6, 2)])
        turns = [{"axis": axis, "angle": chance.uniform(0, 90)} for axis in "xz"]
        body = [box("", *([-s, s] for s in sizes)), {"shape": "ellipsoid", "center": [0] * 3, "radii": sizes.tolist()}]
        moves = {"rotate": turns, "translate": chance.uniform(-4, 4, 3).tolist()}
        geometry.append({**body[chance.integers(2)], "material": str(material), **moves})
    return model(
        frequencies={"from": 2, "to": 12, "points": 3},
        mesh=uniform_mesh(1, 5),
        boundary={"x": ["pec", "pml"], "y": ["pmc", "pml"], "z": "periodic" if seed % 2 else "pec"},
        pml={"layers": 4},
        materials=materials,
        geometry=geometry,
        plane_wave={"theta": 90},
        probes=[{"at": chance.uniform(-4, 4, 3).tolist(), "axis": axis} for axis in "xyzxyz"],
        run={"steps": steps, "decay": 0},
    )


def check_bounded(folder, seed, steps):
    table = solve(awkward_bodies(seed, steps), folder).table("convergence")
    for level in (table["mean_e_v_per_m"], table["mean_h_a_per_m"]):
        quarter = len(level) // 4
        assert level[-quarter:].max() <= 1.2 * level[:quarter].max()


@pytest.mark.parametrize("seed", [0, 16])
def test_awkward_bodies_stay_bounded(tmp_path, seed):
    check_bounded(tmp_path, seed, 40000)


@needs_mpi
def test_ranks_paint_awkward_bodies_alike(tmp_path):
    keys = awkward_bodies(1, 300) | {"mesh": uniform_mesh(0.5, 5)}
    keys["materials"]["dense"]["epsilon"] = [40, 25, 9]
    alone = solve(keys, tmp_path).folder
    on_ranks(3, "run", tmp_path / "model.yaml", "-o", tmp_path / "split", "--split", "1,3,1", "--no-plots")
    assert (tmp_path / "split/waveforms.csv").read_text() == (alone / "waveforms.csv").read_text()
