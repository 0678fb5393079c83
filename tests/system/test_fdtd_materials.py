"""Materials that differ from axis to axis, and cells that hold many materials."""

import json

import numpy as np
import pytest

from tests.support.models import C0, ETA0, box, model, turned, uniform_mesh
from tests.support.program import koshi, solve
from tests.system.test_fdtd_scattering import SIDE, THICKNESS, fresnel, slab, slab_reflection

CRYSTAL = {"epsilon": [2.2, 5, 9], "permeability": [1.6, 0.8, 3], "conductivity": [0.3, 0, 40]}


@pytest.mark.parametrize("axis", [0, 1], ids=["E along x", "E along y"])
def test_each_polarisation_sees_its_own_axes(tmp_path, axis):
    keys = slab(CRYSTAL, plane_wave={"theta": 0, "phi": 90 * axis})
    f, found = slab_reflection(solve(keys, tmp_path))
    epsilon = CRYSTAL["epsilon"][axis] - 1j * CRYSTAL["conductivity"][axis] * ETA0 * C0 / (2 * np.pi * f)
    np.testing.assert_allclose(found, fresnel(f, epsilon, CRYSTAL["permeability"][1 - axis]), atol=0.003)


def test_a_loss_tangent_holds_on_each_axis(tmp_path):
    material = {"epsilon": [3, 7, 7], "loss_tangent": 0.2, "frequency": 5}
    f, found = slab_reflection(solve(slab(material), tmp_path))
    assert np.interp(5e9, f, found / fresnel(f, 3 - 0.6j)) == pytest.approx(1, abs=0.01)


def test_a_filled_cavity_rings_with_the_permittivity_along_its_field(tmp_path):
    sides, epsilon = [30, 24, 6], [9.4, 2, 4.5]
    keys = model(
        frequencies={"from": 3, "to": 4.5, "points": 3},
        boundary="pec",
        materials={"crystal": {"epsilon": epsilon, "conductivity": 0.03}},
        geometry=[box("crystal", *([0, side] for side in sides))],
        ports=[{"from": [11, 9, 0], "to": [11, 9, 6], "impedance": 1e5}],
    )
    exact = C0 / 2e-3 * np.hypot(1 / 30, 1 / 24) / np.sqrt(4.5)
    for _ in range(2):
        assert solve(keys, tmp_path).table("resonances")["frequency_hz"] == pytest.approx([exact], rel=0.002)
        keys = turned(keys)
        keys["materials"]["crystal"]["epsilon"] = epsilon = np.roll(epsilon, 1).tolist()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (slab({"epsilon": [2, 3]}), "'epsilon' takes one number or three"),
        (slab({"permeability": [2, 0, 3]}), "'permeability'"),
        (slab({"epsilon": [2, 1e-40, 3]}), "'epsilon' holds 1e-40"),
        (slab(CRYSTAL, rules="openfdtd"), "differs from axis to axis"),
    ],
    ids=range(4),
)
def test_mistakes_with_three_values(tmp_path, keys, message):
    (tmp_path / "model.yaml").write_text(json.dumps(keys))
    assert message in koshi("check", tmp_path / "model.yaml", status=2).stderr


@pytest.mark.parametrize("across", "xz")
def test_a_block_in_many_slices_is_the_block(tmp_path, across):
    def forward(materials, geometry):
        keys = model(
            frequencies=[2],
            mesh=uniform_mesh(3, 15),
            materials=materials,
            geometry=geometry,
            plane_wave={"theta": 0},
            run={"steps": 600},
        )
        return solve(keys, tmp_path).table("cross_sections")["forward_m2"]

    glass, whole, cuts = {"epsilon": 4, "conductivity": 0.05}, [-7, 5], np.linspace(-7, 5, 201).tolist()
    slices = [{**box(f"m{n}", whole, whole, whole), across: cuts[n : n + 2]} for n in range(200)]
    found = forward({f"m{n}": glass for n in range(200)}, slices)
    assert found == pytest.approx(forward({"glass": glass}, [box("glass", whole, whole, whole)]), rel=1e-3)


def test_thin_layers_of_many_dispersive_materials_act_as_their_mean(tmp_path):
    steps = np.random.default_rng(5).uniform(1, 6, 9)
    materials = {
        f"m{n}": {"debye": {"delta_epsilon": step, "relaxation_time": "12 ps"}} for n, step in enumerate(steps)
    }
    cuts = np.linspace(-THICKNESS, 0, 9 * 300 + 1).tolist()
    layers = [box(f"m{n % 9}", [-SIDE, SIDE], [-SIDE, SIDE], cuts[n : n + 2]) for n in range(len(cuts) - 1)]
    f, found = slab_reflection(solve(slab({}, materials=materials, geometry=layers), tmp_path))
    np.testing.assert_allclose(found, fresnel(f, 1 + steps.mean() / (1 + 24e-12j * np.pi * f)), atol=0.01)
