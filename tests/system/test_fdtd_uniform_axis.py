"""H-plane circuits get two cells from floor to ceiling, and the answer of a mesh that resolves that axis."""

import numpy as np
import pytest

from tests.support.models import box, model, turned
from tests.support.program import solve

A, B = 22.86, 10.16
IRIS = box("pec", [20, 21.5], [0, 6], [0, B])
SHAPES = {
    "iris": IRIS,
    "metal post": {"shape": "cylinder", "material": "pec", "from": [20, 7, 0], "to": [20, 7, B], "radius": 1.5},
    "glass post": {"shape": "cylinder", "material": "glass", "from": [20, 9, 0], "to": [20, 9, B], "radius": 3},
}


def guide(*shapes, **keys):
    ports = [
        {"type": "waveguide", "from": [x, 0, 0], "to": [x, A, B], "travel": way} for x, way in [(0, "+x"), (40, "-x")]
    ]
    materials = {"glass": {"epsilon": 3}}
    keys = {"frequencies": [8.5, 10, 11.5], "run": {"time_step": "0.4 ps"}, **keys}
    return model(boundary="pec", materials=materials, geometry=list(shapes), ports=ports, **keys)


def scattering(results):
    lines = (results.folder / "sparameters.s2p").read_text().splitlines()
    rows = np.array([line.split() for line in lines if line[0] not in "!#"], dtype=float)
    return rows[:, 1::2] + 1j * rows[:, 2::2]


@pytest.mark.parametrize("shape", SHAPES)
def test_two_cells_give_the_answer_of_many(tmp_path, shape):
    results = solve(guide(SHAPES[shape]), tmp_path)
    assert results.summary["cells"][2] == 2 and not results.summary["warnings"]
    found = scattering(results)
    resolved = scattering(solve(guide(SHAPES[shape], mesh={"z": {"lines": [0, B], "cells": [9]}}), tmp_path))
    assert np.abs(resolved[:, 0]).min() > 0.1
    assert np.all(np.abs(found - resolved) < 1e-3)


@pytest.mark.parametrize(
    "shape", [box("pec", [20, 21.5], [0, 6], [0, 7]), {**SHAPES["metal post"], "shape": "cone", "end_radius": 0.5}]
)
def test_shapes_that_vary_with_height_keep_their_cells(tmp_path, shape):
    assert solve(guide(shape, run={"steps": 10}), tmp_path).summary["cells"][2] > 7


def test_any_axis_may_be_the_uniform_one(tmp_path):
    upright = turned(guide(IRIS, run={"steps": 10}))
    for port in upright["ports"]:
        port["travel"] = port["travel"].replace("x", "y")
    assert solve(upright, tmp_path).summary["cells"][0] == 2
