"""Writing a model and reading it back, as YAML and as .ofd."""

import random

import numpy as np
import pytest

from tests.support.library import koshi, small_dipole

pytestmark = pytest.mark.filterwarnings("ignore:.*warning.*:UserWarning")
AWKWARD = [
    *"ab .,:#?-[]{}&*!|>%@`'\"\\\n\t\r~=é格\x01\x7f\x85\xa0\u2028\ufeff\U0001f4e1",
    ": ",
    " #",
    "- ",
    "%p",
    "null",
]


def awkward_text(chance):
    return "".join(chance.choices(AWKWARD, k=chance.randint(1, 6)))


def random_shape(chance, material):
    def numbers(count, low=-9.0, high=9.0):
        return [chance.uniform(low, high) for _ in range(count)]

    axis, start = chance.randrange(3), numbers(3)
    rod = {"from": start, "to": [-value if a == axis else value for a, value in enumerate(start)]}
    turns = sorted(chance.sample(range(12), chance.randint(3, 6)))
    corners = [[8 * np.cos(turn * np.pi / 6 + 0.1), 7 * np.sin(turn * np.pi / 6 + 0.1)] for turn in turns]
    shape, keys = chance.choice(
        [
            ("box", {"x": numbers(2), "y": numbers(2), "z": chance.choice([numbers(2), start[2]])}),
            ("wire", rod),
            ("sphere", {"center": start, "radius": chance.uniform(2, 6)}),
            ("ellipsoid", {"center": start, "radii": numbers(3, 2, 6)}),
            ("cylinder", {**rod, "radius": numbers(2, 1, 7)}),
            ("cone", {**rod, "radius": numbers(2, 1, 7), "end_radius": numbers(2, 1, 4)}),
            ("pyramid", {**rod, "size": numbers(2, 2, 12), "end_size": numbers(2, 1, 8)}),
            ("prism", {"axis": "xyz"[axis], "span": numbers(2), "points": corners}),
        ]
    )
    return {"shape": shape, "material": material, "name": awkward_text(chance), **keys}


def random_model(seed):
    """As a dictionary. It keeps within what .ofd can express."""
    chance = random.Random(seed)
    media = [
        {"epsilon": chance.uniform(1, 5), "loss_tangent": 0.1, "permeability": 1.5, "magnetic_conductivity": 90.0},
        {"conductivity": "300 mS/m"},
        {"epsilon": 2.5, "susceptibility": {"a": 1e10, "b": chance.uniform(1e10, 1e11), "gamma": 5e10}},
    ]
    loads = [{"resistance": 30}, {"capacitance": "1 pF"}, {"inductance": 2e-9}]
    materials = {f"m{awkward_text(chance)}{number}": medium for number, medium in enumerate(media)}
    model = {
        "title": awkward_text(chance),
        "rules": "openfdtd",
        "units": {"length": "mm", "frequency": "GHz"},
        "frequencies": {"from": 6, "to": chance.uniform(8, 9), "points": 3},
        "field_frequencies": [7.0, 7.5],
        "mesh": {a: {"lines": [-16, chance.uniform(-2, 2), 16], "cells": [7, chance.randint(6, 9)]} for a in "xyz"},
        **chance.choice([{}, {"boundary": "pml", "pml": {"layers": 3}}, {"boundary": {"y": "periodic"}}]),
        "materials": materials,
        "geometry": [random_shape(chance, name) for name in [*materials, "air", "pec", *materials]],
        "loads": [{"at": [12, 3, 1], "axis": "y", **chance.choice(loads)}],
        "probes": [{"at": [-11, 2, chance.uniform(-5, 5)], "axis": chance.choice("xyz")}],
        "run": {"steps": 601, "check_every": 50, "decay": 0},
        "outputs": [
            {"type": "far_field", chance.choice(["theta", "phi"]): chance.uniform(0, 90), "step": 30},
            {"type": "near_field", "line": {a: chance.uniform(-9, 9) for a in chance.sample("xyz", 2)}, "field": "hy"},
            {"type": "near_field", "plane": {chance.choice("xyz"): chance.uniform(-9, 9)}},
        ],
    }
    model["probes"][0]["travel"] = "-z" if model["probes"][0]["axis"] != "z" else "+y"
    if seed % 3:
        ports = [{"at": [x, -12, 0], "axis": "z", "delay": x * 1e-12, "amplitude": x / 3} for x in (3, 8)]
        model["geometry"] += [{"shape": "box", "material": "pec", "x": x, "y": -12, "z": [-9, 9]} for x in (3, 8)]
        return {**model, "ports": ports, "excite": "together", "pulse": {"shape": "gaussian"}}
    return {**model, "plane_wave": {"theta": chance.uniform(0, 180), "phi": 20, "polarization": "phi"}}


@pytest.mark.parametrize("seed", range(40))
def test_yaml_gives_back_every_digit_and_letter(seed, tmp_path):
    given = random_model(seed)
    given["parameters"] = {
        f"p{n}": float(np.random.default_rng([seed, n]).normal() * 10.0 ** (7 * n)) for n in range(9)
    }
    koshi.Fdtd(**given).write(tmp_path / "model.yaml")
    loaded = koshi.load(tmp_path / "model.yaml")
    assert loaded.to_dict() == {"koshi": 1, "kind": "fdtd", **given}
    assert loaded.to_yaml() == (tmp_path / "model.yaml").read_bytes().decode()


@pytest.mark.parametrize("seed", range(24))
def test_ofd_gives_the_same_fields(seed, tmp_path):
    model = koshi.Fdtd(**random_model(seed))
    model.write(tmp_path / "model.ofd")
    ours, theirs = model.run(threads=1), koshi.load(tmp_path / "model.ofd").run(threads=1)
    assert ours.summary["steps"] == theirs.summary["steps"] == 601
    for name in ("near_field_2", "near_field_3"):
        field = ours.array(name)
        assert np.abs(theirs.array(name) - field).max() <= 1e-5 * np.abs(field).max() > 0
    is_shorted = any("there is no gain" in warning for warning in ours.warnings)  # by one of the random shapes
    for name, heading in (("probes", "voltage_v"), ("far_field", "phi_deg" if is_shorted else "theta_db")):
        np.testing.assert_allclose(theirs.table(name)[heading], ours.table(name)[heading], rtol=1e-4, equal_nan=False)


@pytest.mark.parametrize("seed", range(8))
def test_ofd_writes_out_moves(seed, tmp_path):
    keys, chance = random_model(seed), random.Random(seed)
    for shape in keys["geometry"][:8]:
        shape["rotate"] = [{"axis": chance.choice("xyz"), "angle": 90 * chance.randint(1, 3)} for _ in range(2)]
        shape["translate"] = [chance.uniform(-2, 2) for _ in range(3)]
        shape["repeat"] = chance.choice([{"count": 2, "step": [1.3, 0, -2.1]}, {"count": 2, "rotate": 90}])
    keys["geometry"].append({"shape": "box", "material": "pec", "x": [5, 14], "y": [1, 6], "z": [9, 14], "rotate": 25})
    keys["loads"][0]["repeat"] = {"count": 2, "rotate": 90}
    keys["probes"][0]["translate"] = [0, 1, 0]
    for port in keys.get("ports", [])[:1]:
        port["rotate"] = {"axis": "y", "angle": 180, "center": port["at"]}
    model = koshi.Fdtd(**keys)
    model.write(tmp_path / "model.ofd")
    ours, theirs = (one.run(threads=1).array("near_field_3") for one in (model, koshi.load(tmp_path / "model.ofd")))
    assert np.abs(theirs - ours).max() <= 1e-5 * np.abs(ours).max() > 0


def test_ofd_keeps_the_permittivity_of_poles(tmp_path):
    model = small_dipole(rules="openfdtd")
    model.add_material("wet", epsilon=3, conductivity=0.3, debye={"delta_epsilon": 7, "relaxation_time": "20 ps"})
    model.add_material("plasma", drude={"plasma_frequency": 6, "collision_frequency": 0.4})
    with pytest.warns(koshi.ModelWarning, match="stepped less accurately"):
        model.write(tmp_path / "model.ofd")
    f = np.array([1e9, 3e9, 1e10])
    jw, epsilon0 = 2j * np.pi * f, 8.854187817e-12
    expected = {"wet": 3 + 0.3 / (jw * epsilon0) + 7 / (1 + jw * 20e-12), "plasma": 1 - 36e18 / (f * f - 0.4e9j * f)}
    for name, permittivity in expected.items():
        material = koshi.load(tmp_path / "model.ofd")["materials"][name]
        a, b, gamma = material["susceptibility"].values()
        np.testing.assert_allclose(material["epsilon"] + a / jw + b / (gamma + jw), permittivity, rtol=1e-9)


def test_ofd_writes_out_an_automatic_mesh_and_built_in_materials(tmp_path):
    model = koshi.Fdtd(units={"length": "mm", "frequency": "GHz"}, frequencies=koshi.span(1, 5, 3), run={"steps": 2})
    model.add_box(material="fr4", x=[2, 9], y=[-9, 9], z=[-9, 9])
    model.add_box(material="copper", x=9, y=[-9, 9], z=[-9, 9])
    model.add_wire(material="pec", from_=[0, 0, -20], to=[0, 0, 20])
    model.add_port(at=[0, 0, 0], axis="z")
    model.write(tmp_path / "model.ofd")
    loaded = koshi.load(tmp_path / "model.ofd")
    assert loaded.run(threads=1).summary["cells"] == model.run(threads=1).summary["cells"]
    assert loaded["materials.copper.conductivity"] == 5.8e7 and loaded["geometry.1.material"] == "copper"
    assert loaded["materials.fr4.conductivity"] == pytest.approx(2 * np.pi * 3e9 * 8.854188e-12 * 4.3 * 0.02)


def test_ofd_warns_of_its_rules(tmp_path):
    with pytest.warns(koshi.ModelWarning, match="OpenFDTD's rules"):
        small_dipole().write(tmp_path / "dipole.ofd")
    lines = (tmp_path / "dipole.ofd").read_text().splitlines()
    assert {"xmesh = -0.04 10 0.04", "geometry = 1 1 0 0 0 0 -0.025 0.025", "frequency1 = 2000000000 3000000000 4"} < {
        *lines
    }


@pytest.mark.parametrize(
    ("path", "value", "named"),
    [
        ("boundary", "pec", "a 'pec' or 'pmc' boundary"),
        ("boundary", {"x": "pml", "y": "mur"}, "a PML on only some"),
        ("frequencies", [2, 2.1, 3], "frequencies that are not evenly spaced"),
        ("rules", "accurate", "'rules: accurate'"),
        ("materials.a.lorentz", {"delta_epsilon": 1, "frequency": 2}, "a Lorentz pole"),
        ("materials.a.debye", [{"delta_epsilon": 1, "relaxation_time": 1e-9}] * 2, "more than one pole"),
        ("ports", [{"at": [0, 0, z], "axis": "z"} for z in (0, 7)], "ports that are driven in turn"),
        ("ports", {"from": [0, 0, -25], "to": [0, 0, 25]}, "longer than one cell"),
        ("loads", {"at": [0, 0, 7], "axis": "z", "resistance": 1, "inductance": 1e-9}, "more than one of R, L and C"),
        ("geometry.0", {"shape": "cylinder", "material": "pec", "from": [0] * 3, "to": [9] * 3, "radius": 2}, "along"),
        ("geometry.0.radius", 0.3, "a wire's 'radius'"),
        ("geometry.0.rotate", {"axis": "x", "angle": 30}, "along"),
        (
            "geometry.0",
            {"shape": "ellipsoid", "material": "pec", "center": [9] * 3, "radii": [3, 4, 5], "rotate": 30},
            "off the axes",
        ),
        ("outputs", {"type": "near_field"}, "neither a 'plane' nor a 'line'"),
        ("outputs", [{"type": "far_field", "frequencies": f} for f in (2, 3)], "differ in their frequencies"),
        ("outputs", [{"type": "far_field", "cut": "xy", "normalize": n} for n in (True, False)], "in 'normalize'"),
    ],
)
def test_ofd_names_what_it_cannot_express(path, value, named, tmp_path):
    model = small_dipole()
    model[path] = value
    (tmp_path / "model.ofd").write_text("earlier")
    with pytest.raises(koshi.InputError, match=f"the .ofd format cannot express .*{named}"):
        model.write(tmp_path / "model.ofd")
    assert (tmp_path / "model.ofd").read_text() == "earlier"


def test_ofd_holds_no_other_kind(tmp_path):
    with pytest.raises(koshi.InputError, match="any kind but 'fdtd'"):
        koshi.Ising(lattice={"size": 4}, beta=1).write(tmp_path / "model.ofd")
