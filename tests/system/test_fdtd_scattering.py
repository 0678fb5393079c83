"""Plane waves against closed forms: Mie's series for spheres, and Fresnel's formulas for slabs."""

import numpy as np
import pytest

from tests.support.mie import mie
from tests.support.models import C0, ETA0, box, model, uniform_mesh
from tests.support.program import solve


def sphere_errors(folder, cell, radius, center, conductivity):
    sphere = model(
        frequencies={"from": 1, "to": 3, "points": 5},
        mesh=uniform_mesh(cell, 40),
        boundary="pml",
        materials={"glass": {"epsilon": 4, "conductivity": conductivity}},
        geometry=[{"shape": "sphere", "material": "glass", "center": center, "radius": radius}],
        plane_wave={"theta": 90, "phi": 0, "polarization": "theta"},
        run={"decay": 3e-5},  # the default stop moves the weak backscatter at 3 GHz by as much as the mesh does
    )
    results = solve(sphere, folder)
    table = results.table("cross_sections")
    f = table["frequency_hz"]
    exact = np.array([mie(radius * 1e-3, 4 - 1j * conductivity * ETA0 * C0 / (2 * np.pi * one), one) for one in f])
    assert np.all(np.abs(table["scattering_m2"] / exact[:, 1] - 1) < 0.005 * cell**2)
    return f, np.abs(table["backward_m2"] / exact[:, 0] - 1)


@pytest.mark.parametrize(
    ("radius", "center", "conductivity"), [(30, [0, 0, 0], 0), (26.3, [0.7, -1.1, 2.6], 0), (30, [1, 0.4, 0], 0.1)]
)
def test_sphere_converges_to_mie_series(tmp_path, radius, center, conductivity):
    f, coarse = sphere_errors(tmp_path / "coarse", 4, radius, center, conductivity)
    _, fine = sphere_errors(tmp_path / "fine", 2, radius, center, conductivity)
    print("errors at", f, coarse, fine)
    assert np.all(fine[f <= 1.5e9] < 0.007)
    assert np.all(fine < 0.025)
    assert fine.max() < coarse.max() / 2


def ball(material, x, radius):
    return {"shape": "sphere", "material": material, "center": [x, 0.3, 0.2], "radius": radius}


BLOCK = box("glass", [-4.4, 3.3], [-4.4, 4.4], [-4.4, 4.4])


@pytest.mark.parametrize(
    "geometry",
    [[ball("foam", 0, 3.2), BLOCK], [BLOCK, ball("glass", 0, 3.2)], [BLOCK, ball("vacuum", 5.5, 2.15)]],
    ids=["hidden", "glass in glass", "vacuum in vacuum"],
)
def test_a_surface_that_parts_nothing_changes_nothing(tmp_path, geometry):
    def backscatter(shapes):
        scene = model(
            frequencies=[3],
            mesh=uniform_mesh(2, 12),
            boundary="pml",
            materials={"glass": {"epsilon": 9}, "foam": {"epsilon": 1.5}},
            geometry=shapes,
            plane_wave={"theta": 60, "phi": 20},
        )
        return solve(scene, tmp_path).table("cross_sections")["backward_m2"]

    np.testing.assert_allclose(backscatter(geometry), backscatter([BLOCK]), rtol=1e-4)


SIDE, THICKNESS = 0.2, 7.13  # mm; the slab's far face lies between mesh lines


def slab(material, **keys):
    defaults = {
        "frequencies": {"from": 2, "to": 12, "points": 11},
        "mesh": uniform_mesh(0.1, SIDE / 2, z=(-12, 5)),
        "boundary": {"x": "periodic", "y": "periodic", "z": "pml"},
        "materials": {"slab": material},
        "geometry": [box("slab", [-1, 1], [-1, 1], [-THICKNESS, 0])],
        "plane_wave": {"theta": 0, "phi": 0},
    }
    return model(**{**defaults, **keys})


def slab_reflection(results):
    """One period of area A reflects like a plate: its cross section is 4 pi (A r / wavelength)^2."""
    table = results.table("cross_sections")
    f = table["frequency_hz"]
    return f, np.sqrt(table["backward_m2"] / (4 * np.pi)) * C0 / f / (SIDE * 1e-3) ** 2


def fresnel(f, epsilon, mu=1):
    index = np.sqrt(epsilon * mu + 0j)
    index = np.where(index.imag > 0, -index, index)
    face, trip = (mu - index) / (mu + index), np.exp(-4j * np.pi * f / C0 * index * THICKNESS * 1e-3)
    return np.abs(face * (1 - trip) / (1 - face**2 * trip))


SLABS = {
    "dielectric": ({"epsilon": 2.2}, lambda f: 2.2, 1),
    "lossy": ({"epsilon": 4, "conductivity": 0.5}, lambda f: 4 - 0.5j * ETA0 * C0 / (2 * np.pi * f), 1),
    "magnetic": ({"epsilon": 1.1, "permeability": 2}, lambda f: 1.1, 2),
    "debye": (
        {"epsilon": 4.9, "debye": [{"delta_epsilon": 75, "relaxation_time": "9.2 ps"}]},
        lambda f: 4.9 + 75 / (1 + 2j * np.pi * f * 9.2e-12),
        1,
    ),
    "drude": (
        {"drude": [{"plasma_frequency": 9, "collision_frequency": 1}]},
        lambda f: 1 - 81e18 / (f**2 - 1e9j * f),
        1,
    ),
    "lorentz and debye": (
        {
            "epsilon": 2,
            "lorentz": [{"delta_epsilon": 1.5, "frequency": 6, "linewidth": 2}],
            "debye": [
                {"delta_epsilon": 3, "relaxation_time": "20 ps"},
                {"delta_epsilon": 1, "relaxation_time": "0.05 ps"},
            ],
        },
        lambda f: 2 + 54e18 / (36e18 - f**2 + 2e9j * f) + 3 / (1 + 4e-11j * np.pi * f) + 1 / (1 + 1e-13j * np.pi * f),
        1,
    ),
    "susceptibility": (
        {"epsilon": 2, "susceptibility": {"a": 1e10, "b": 6e10, "gamma": 3e10}},
        lambda f: 2 + 1e10 / (2j * np.pi * f) + 6e10 / (3e10 + 2j * np.pi * f),
        1,
    ),
}


@pytest.mark.parametrize("name", SLABS)
def test_slab_reflects_as_fresnel_says(tmp_path, name):
    material, epsilon, mu = SLABS[name]
    f, found = slab_reflection(solve(slab(material), tmp_path))
    errors = np.abs(found / fresnel(f, epsilon(f), mu) - 1)
    print("worst error", errors.max())
    assert np.all(errors < 0.01)


def test_loss_tangent_is_exact_at_its_own_frequency(tmp_path):
    f, found = slab_reflection(solve(slab({"epsilon": 4, "loss_tangent": 0.2, "frequency": 5}), tmp_path))
    assert np.interp(5e9, f, found / fresnel(f, 4 - 0.8j)) == pytest.approx(1, abs=0.01)


def test_pec_and_pmc_walls_guide_a_plane_wave_like_periodic_ones(tmp_path):
    walls = {"x": "pec", "y": "pmc", "z": "pml"}
    f, found = slab_reflection(solve(slab({"epsilon": 2.2}, boundary=walls), tmp_path))
    assert np.all(np.abs(found / fresnel(f, 2.2) - 1) < 0.01)


def test_hemisphere_on_a_ground_plane_scatters_like_a_sphere_lit_by_a_wave_and_its_image(tmp_path):
    """At grazing incidence the image doubles the wave, so the cross section is four times the whole sphere's."""
    whole = model(
        frequencies=[1, 2],
        mesh=uniform_mesh(5, 45),
        boundary="pml",
        materials={"glass": {"epsilon": 4}},
        geometry=[{"shape": "sphere", "material": "glass", "center": [0, 0, 0], "radius": 30}],
        plane_wave={"theta": 89.9},
    )
    half = {**whole, "mesh": uniform_mesh(5, 45, z=(0, 45)), "boundary": {"x": "pml", "y": "pml", "z": ["pec", "pml"]}}
    found = [solve(one, tmp_path).table("cross_sections")["backward_m2"] for one in (whole, half)]
    assert np.allclose(found[1], 4 * found[0], rtol=0.003, atol=0)
