"""Poles fitted to tables of permittivity."""

import json

import numpy as np
import pytest

from tests.support.program import ROOT, koshi, solve
from tests.system.test_fdtd_scattering import fresnel, slab, slab_reflection

EPSILON0 = 8.8541878176e-12
F = np.geomspace(0.3e9, 60e9, 70)


def debye(delta_epsilon, relaxation_time, f=F):
    return delta_epsilon / (1 + 2j * np.pi * f * relaxation_time)


def drude(plasma_frequency, collision_frequency, f=F):
    return -(plasma_frequency**2) / (f**2 - 1j * f * collision_frequency)


def lorentz(delta_epsilon, frequency, linewidth, f=F):
    return delta_epsilon * frequency**2 / (frequency**2 - f**2 + 1j * f * linewidth)


def conduction(conductivity, f=F):
    return conductivity / (2j * np.pi * f * EPSILON0)


def model_of(folder, table, material, loss="imaginary", unit="GHz"):
    losses = {
        "imaginary": table.imag,
        "loss_tangent": -table.imag / table.real,
        "conductivity": (table / conduction(1)).real,
    }
    np.savetxt(folder / "table.txt", np.array([F / 1e9, table.real, losses[loss]]).T, header="f/GHz real loss")
    data = {"file": "table.txt", "columns": {"frequency": 1, "real": 2, loss: 3}}
    return {"koshi": 1, "kind": "fit", "units": {"frequency": unit}, "data": data, "material": material}


def entry_of(results):
    """The permittivity that materials.yaml describes, and its numbers by kind of line."""
    total, found = 0, {}
    for line in (results.folder / "materials.yaml").read_text().splitlines()[3:]:
        key, _, rest = line.strip().partition(":")
        if key.startswith("-"):
            settings = {
                k: float(v.split()[0]) for k, v in (pair.split(": ") for pair in line.strip(" -{}").split(", "))
            }
            kind = list(found)[-1]
            found[kind].append(list(settings.values()))
            total = total + {"debye": debye, "drude": drude, "lorentz": lorentz}[kind](**settings)
        else:
            found[key] = [float(rest.split()[0])] if rest else []
            total = total + (0 if not rest else found[key][0] if key == "epsilon" else conduction(found[key][0]))
    return total, {key: np.ravel(sorted(values)) for key, values in found.items()}


MATERIALS = {
    "water": (5.2 + debye(73, 8.3e-12), {"epsilon": [5.2], "debye": [73, 8.3e-12]}),
    "tissue": (
        4 + debye(35, 7e-12) + debye(12, 9e-11) + conduction(0.7),
        {"epsilon": [4], "conductivity": [0.7], "debye": [12, 9e-11, 35, 7e-12]},
    ),
    "plasma": (1.5 + drude(2e10, 2e9), {"epsilon": [1.5], "drude": [2e10, 2e9]}),
    "resonances": (
        2 + lorentz(1, 3e9, 4e8) + lorentz(0.5, 2e10, 2e9),
        {"epsilon": [2], "lorentz": [0.5, 2e10, 2e9, 1, 3e9, 4e8]},
    ),
    "one of each": (
        2 + debye(6, 5e-11) + drude(4e9, 5e8) + lorentz(1, 2e10, 3e9),
        {"epsilon": [2], "debye": [6, 5e-11], "drude": [4e9, 5e8], "lorentz": [1, 2e10, 3e9]},
    ),
}


@pytest.mark.parametrize("told", [False, True])
@pytest.mark.parametrize("name", MATERIALS)
def test_known_poles_are_recovered(tmp_path, name, told):
    table, expected = MATERIALS[name]
    counts = {
        kind: len(values) // (3 if kind == "lorentz" else 2) for kind, values in expected.items() if len(values) > 1
    }
    material = {**counts, "conductivity": "conductivity" in expected} if told else {"accuracy": 1e-6}
    total, found = entry_of(solve(model_of(tmp_path, table, material), tmp_path))
    np.testing.assert_allclose(total, table, 1e-7)
    assert found.keys() == expected.keys()
    for key, values in expected.items():
        np.testing.assert_allclose(found[key], values, 1e-6)


@pytest.mark.parametrize("loss", ["imaginary", "loss_tangent", "conductivity"])
def test_noise_adds_no_poles_whichever_way_the_loss_is_given(tmp_path, loss):
    table = MATERIALS["water"][0] * (1 + np.random.default_rng(1).normal(0, 0.01, (F.size, 2)) @ [1, 1j])
    _, found = entry_of(solve(model_of(tmp_path, table, {"name": "water"}, loss), tmp_path))
    assert found.keys() == {"epsilon", "debye"}
    np.testing.assert_allclose(found["debye"], [73, 8.3e-12], 0.01)


def test_a_table_that_no_passive_material_has_gives_a_passive_one_and_a_warning(tmp_path):
    results = solve(model_of(tmp_path, 0.5 + F / 1e10 - 0.01j, {"debye": 2}), tmp_path)
    total, found = entry_of(results)
    assert found["epsilon"][0] >= 1 and np.all(np.imag(total) <= 0) and results.warned("miss the table")


def test_a_heading_in_another_unit_is_refused(tmp_path):
    (tmp_path / "fit.yaml").write_text(json.dumps(model_of(tmp_path, MATERIALS["water"][0], "water", unit="Hz")))
    assert "units: {frequency: GHz}" in koshi("run", "fit.yaml", cwd=tmp_path, status=2).stderr


@pytest.mark.parametrize("name", ["water", "one of each"])
def test_the_entry_pasted_into_a_slab_reflects_as_the_true_material_does(tmp_path, name):
    """The water is the example, whose table has noise."""
    fit = ROOT / "examples/fit/water.yaml" if name == "water" else model_of(tmp_path, MATERIALS[name][0], "water")
    entry = (solve(fit, tmp_path).folder / "materials.yaml").read_text()
    keys = {key: value for key, value in slab({}).items() if key != "materials"}
    text = "".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items()).replace('"slab"', "water")
    f, found = slab_reflection(solve(text + entry, tmp_path / "slab"))
    epsilon = {
        "water": 5.2 + debye(73.2, 8.27e-12, f),
        "one of each": 2 + debye(6, 5e-11, f) + drude(4e9, 5e8, f) + lorentz(1, 2e10, 3e9, f),
    }[name]
    errors = np.abs(found / fresnel(f, epsilon) - 1)
    print("worst error", errors.max())
    assert np.all(errors < 0.01)
