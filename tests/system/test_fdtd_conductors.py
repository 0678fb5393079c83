"""Conductors that are magnetic, or poorer than metals, on the automatic mesh."""

import json

import numpy as np
import pytest

from tests.support.models import C0, ETA0, box, dipole, impedance, model, wr90
from tests.support.program import koshi, solve

MU0 = ETA0 / C0


def plate(material, thickness, *more):
    return model(
        frequencies=[10],
        boundary={"x": "periodic", "y": "periodic", "z": "pml"},
        mesh={"x": {"range": [-2, 2]}, "y": {"range": [-2, 2]}},
        plane_wave={"theta": 0},
        materials={"m": material},
        geometry=[box("m", [-2, 2], [-2, 2], [-thickness, 0]), *more],
    )


def absorption(conductivity, permeability, thickness):
    omega = 2 * np.pi * 1e10
    epsilon = 1 + conductivity * ETA0 * C0 / (1j * omega)
    index, z = np.sqrt(epsilon * permeability), np.sqrt(permeability / epsilon)
    step, delay = (z - 1) / (z + 1), np.exp(-1j * omega / C0 * index * thickness * 1e-3)
    return 1 - (abs(step * (1 - delay**2)) ** 2 + abs(delay * (1 - step**2)) ** 2) / abs(1 - (step * delay) ** 2) ** 2


@pytest.mark.parametrize(
    ("conductivity", "permeability", "thickness"),
    [(1.43e7, 100, 2), (1e4, 1, 2), (1e4, 1, 0.03), (1e3, 1, 2), (1e3, 1, 0.3), (100, 1, 2), (1e3, 1, 0.02)],
)
def test_a_plate_absorbs_what_it_should(tmp_path, conductivity, permeability, thickness):
    keys = plate({"conductivity": conductivity, "permeability": permeability}, thickness)
    found = solve(keys, tmp_path).table("orders")["absorption"]
    assert found == pytest.approx([absorption(conductivity, permeability, thickness)], rel=0.03)


def test_what_is_left_of_a_hollowed_body_lets_the_wave_through(tmp_path):
    keys = plate({"conductivity": 1e3}, 2, box("air", [-2, 2], [-2, 2], [-2, -0.02]))
    assert solve(keys, tmp_path).table("orders")["absorption"] == pytest.approx([absorption(1e3, 1, 0.02)], rel=0.03)


def test_a_steel_wire_has_the_loss_of_its_conductivity_over_its_permeability(tmp_path):
    def z(name, material):
        keys = dipole(materials={"m": material}, pml={"layers": 4})
        keys["geometry"][0] |= {"material": "m", "radius": 0.5}
        return impedance(solve(keys, tmp_path / name))

    steel, plain = z("steel", {"conductivity": 5e7, "permeability": 100}), z("plain", {"conductivity": 5e5})
    added = steel - z("best", {"conductivity": 1e12})
    assert np.all(added.real > 0.5) and steel == pytest.approx(plain, abs=0.05 * abs(added).min())


def test_a_port_under_water_is_not_shorted_by_it(tmp_path):
    def z(name, conductivity):
        keys = model(
            frequencies=[0.01],
            materials={"sea": {"epsilon": 80, "conductivity": conductivity}},
            geometry=[box("sea", [-3000, 3000], [-3000, 3000], [-3000, 3000])],
            ports=[{"from": [0, 0, 0], "to": [0, 0, 100]}],
            mesh={axis: {"lines": [-400, 400], "cells": 8} for axis in "xyz"},
            boundary="pec",
        )
        return impedance(solve(keys, tmp_path / name))

    assert z("sea", 4) == pytest.approx(z("never a metal", [4, 4, 4.0001]), rel=1e-3)


def test_a_port_with_too_many_cells_in_its_plane_is_refused_at_once(tmp_path):
    mesh = {"x": {"lines": [0, 1], "cells": 8}, "y": {"lines": [0, 22.86], "cells": 300}}
    mesh["z"] = {"lines": [0, 10.16], "cells": 300}
    (tmp_path / "model.yaml").write_text(json.dumps(wr90(1, mesh=mesh)))
    assert "cells in its plane" in koshi("check", tmp_path / "model.yaml", status=2).stderr
