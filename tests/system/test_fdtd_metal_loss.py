"""Real metal against closed forms, on the default mesh: walls, sheets, rims, films and wires, across wide bands."""

import json

import numpy as np
import pytest
import skrf
from scipy.special import iv

from tests.support.models import C0, ETA0, box, impedance, model, wire
from tests.support.program import koshi, solve

MU0, COPPER = ETA0 / C0, 5.8e7


def wave_number_in_metal(f, conductivity):
    return np.sqrt(2j * np.pi * f * MU0 * conductivity)


def smooth_resistance(f, conductivity=COPPER):
    return np.sqrt(np.pi * f * MU0 / conductivity)


def network(results):
    return skrf.Network(str(results.folder / "sparameters.s2p"))


def plates(geometry, frequencies, length=100, gap=0.2, **keys):
    """A line of parallel plates between magnetic walls, of 50 ohm."""
    ports = [{"from": [x, 0, 0], "to": [x, 0, gap]} for x in (0.5, length - 0.5)]
    walls = {"x": "pmc", "y": "pmc", "z": "pec"}
    return model(frequencies=frequencies, boundary=walls, geometry=geometry, ports=ports, **keys)


def assert_plates_lose(folder, keys, surfaces, tolerance, length=100, gap=0.2):
    """`surfaces` is the impedance of both plates together, as a function of the frequency."""
    n = network(solve(keys, folder))
    shunt = 2j * np.pi * n.f / (C0 * 50)
    series = shunt * 50**2 + surfaces(n.f) * 50 / (ETA0 * gap * 1e-3)
    gamma, line = np.sqrt(series * shunt), np.sqrt(series / shunt)
    frequency = skrf.Frequency.from_f(n.f, unit="hz")
    medium = skrf.media.DefinedGammaZ0(frequency, z0_port=50, z0=line, gamma=gamma)
    stub = medium.shunt_delay_open(0.5e-3, unit="m")
    exact = stub ** medium.line((length - 1) * 1e-3, unit="m") ** stub
    found, wanted = (1 - np.sum(np.abs(one.s[:, :, 0]) ** 2, axis=1) for one in (n, exact))
    np.testing.assert_allclose(found, wanted, rtol=tolerance)


def blocks(material, length=100, gap=0.2, thickness=0.2):
    width = ETA0 * gap / 50
    return [box(material, [0, length], [-width / 2, width / 2], z) for z in ([-thickness, 0], [gap, gap + thickness])]


def test_copper_loses_as_the_root_of_the_frequency_over_two_decades(tmp_path):
    keys = plates(blocks("copper"), [0.1, 0.3, 1, 3, 5.05, 10])
    assert_plates_lose(tmp_path, keys, lambda f: (2 + 2j) * smooth_resistance(f), 0.03)


@pytest.mark.parametrize("seed", range(2))
def test_roughness_adds_hammerstad_and_jensens_loss(tmp_path, seed):
    chance = np.random.default_rng(seed)
    conductivity, roughness, gap = chance.uniform(1e7, 6e7), chance.uniform(0.4e-6, 2e-6), chance.uniform(0.2, 0.5)
    materials = {"foil": {"conductivity": conductivity, "roughness": roughness * 1e3}}
    keys = plates(blocks("foil", gap=gap), [0.3, 1, 3, 10], gap=gap, materials=materials)

    def resistance(f):
        depths = roughness * wave_number_in_metal(f, conductivity).real
        return 2 * smooth_resistance(f, conductivity) * (1 + 2 / np.pi * np.arctan(1.4 * depths**2))

    assert_plates_lose(tmp_path, keys, resistance, 0.02, gap=gap)


@pytest.mark.parametrize("on_the_walls", [False, True])
def test_thin_plating_goes_from_its_sheet_resistance_to_the_skin_effect(tmp_path, on_the_walls):
    thickness = 2e-3
    lines = {"lines": [0, 0.2], "cells": 2} if on_the_walls else {"lines": [-0.2, 0.4], "cells": 6}
    keys = plates(blocks("copper", thickness=thickness), [0.4, 2, 10], mesh={"z": lines})
    keys["boundary"]["z"] = "pec" if on_the_walls else "mur"

    def surfaces(f):
        gamma = wave_number_in_metal(f, COPPER)
        return 2 * gamma / COPPER / np.tanh(gamma * thickness * 1e-3)

    assert_plates_lose(tmp_path, keys, surfaces, 0.02)


def stripline_resistance(width, spacing, thickness):
    """Over the surface resistance and the line's impedance, in 1/m, by Wheeler's rule from Cohn's wide strip."""

    def line_impedance(recession):
        w, b, t = width - 2 * recession, spacing + 2 * recession, thickness - 2 * recession
        x = 1 / (1 - t / b)
        fringe = (2 * x * np.log(x + 1) - (x - 1) * np.log(x * x - 1)) / np.pi
        return ETA0 / 4 / (w / b * x + fringe)

    step = thickness * 1e-4
    return np.log(line_impedance(step) / line_impedance(0)) / step / ETA0 * 1e3


def attenuation(folder, line_of, lengths):
    """Two lengths of line between the same ports give exp(-gamma times their difference) as an eigenvalue."""
    long, short = (network(solve(line_of(length), folder / str(length))) for length in lengths)
    values = np.linalg.eigvals(long.t @ np.linalg.inv(short.t))
    return long.f, np.abs(np.log(np.abs(values))).mean(axis=1) / (lengths[0] - lengths[1]) * 1e3


@pytest.mark.parametrize(("width", "thickness"), [(2.6, 0.035), (1.7, 0.5)], ids=["foil", "bar"])
def test_the_rims_and_corners_of_a_strip_have_their_loss(tmp_path, width, thickness):
    spacing = 2

    def line_of(length):
        strip = box("metal", [0, length], [-width / 2, width / 2], [-thickness / 2, thickness / 2])
        grounds = [box("metal", [0, length], [0, 5], z) for z in (-spacing / 2, spacing / 2)]
        ends = [{"from": [x, 0, -1], "to": [x, 0, -thickness / 2], "impedance": 100} for x in (0, length)]
        return model(
            frequencies=[2, 4, 8],
            boundary={"x": "pmc", "y": ["pmc", "pec"], "z": "pec"},
            mesh={"y": {"range": [0, 5]}},
            materials={"metal": {"conductivity": 1e7}},
            geometry=[strip, *grounds],
            ports=ends,
        )

    f, found = attenuation(tmp_path, line_of, (100, 40))
    wanted = smooth_resistance(f, 1e7) * stripline_resistance(width, spacing, thickness) / 2
    np.testing.assert_allclose(found, wanted, rtol=0.05)


@pytest.mark.parametrize(("radius", "conductivity"), [(0.1, 1e7), (0.02, 1e6)], ids=["skin", "filled"])
def test_a_wire_has_its_internal_impedance(tmp_path, radius, conductivity):
    """A short post in a closed box: all its resistance is the wire's, and its current is even."""
    height = 3

    def post(material):
        keys = model(
            frequencies=[0.1, 0.3, 1, 2],
            boundary="pec",
            mesh={"x": {"range": [-4, 4]}, "y": {"range": [-4, 4]}},
            materials={"metal": {"conductivity": conductivity}},
            geometry=[wire([0, 0, 0], [0, 0, height], material=material, radius=radius)],
            ports=[{"from": [0, 0, 0], "to": [0, 0, 0.5], "impedance": 10}],
            run={"decay": 1e-6},
        )
        return impedance(solve(keys, tmp_path / material))

    gamma = wave_number_in_metal(np.array([0.1, 0.3, 1, 2]) * 1e9, conductivity)
    z = gamma * radius * 1e-3
    wanted = gamma / conductivity * iv(0, z) / iv(1, z) * (height - 0.5) / (2 * np.pi * radius)
    np.testing.assert_allclose(post("metal") - post("pec"), wanted, rtol=0.03)


def test_roughness_is_for_metals(tmp_path):
    keys = plates(blocks("glass"), [1], materials={"glass": {"epsilon": 4, "roughness": "1 um"}})
    (tmp_path / "model.yaml").write_text(json.dumps(keys))
    assert "'roughness' is for metals" in koshi("check", tmp_path / "model.yaml", status=2).stderr
