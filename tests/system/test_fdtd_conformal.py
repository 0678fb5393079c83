"""Curved, turned and thick metal against closed forms, on the default mesh and with seeded dimensions."""

import numpy as np
import pytest
from scipy.special import spherical_jn, spherical_yn

from tests.support.curved import LIGHT, cavity_error, coax_errors, cylinder, peak_resistance, turned_resonances
from tests.support.models import ETA0, box, impedance, model, patch, uniform_mesh, wire
from tests.support.program import solve
from tests.support.unruly import assert_bounded


@pytest.mark.parametrize("kind", ["round", "tilted", "turned", "sphere"])
def test_cavities_resonate_where_they_should(tmp_path, kind):
    assert abs(cavity_error(tmp_path, kind, 1)) < 0.003


@pytest.mark.parametrize(("kind", "wall"), [("round", 0.05), ("tilted", 0.5), ("turned", 0.3), ("sphere", 0.1)])
def test_walls_far_thinner_than_a_cell_act_where_they_are(tmp_path, kind, wall):
    assert abs(cavity_error(tmp_path, kind, 2, wall)) < 0.003


def test_a_plate_resonates_alike_however_it_is_tilted(tmp_path):
    def resonance(theta, phi):
        turns = [{"axis": "y", "angle": theta}, {"axis": "z", "angle": phi}]
        keys = model(
            frequencies={"from": 2.6, "to": 3.6, "points": 201},
            geometry=[box("pec", [-20, 20], [-4, 4], 0, rotate=turns)],
            plane_wave={"theta": theta, "phi": phi},
        )
        table = solve(keys, tmp_path).table("cross_sections")
        return table["frequency_hz"][np.argmax(table["backward_m2"])]

    assert [resonance(10, 0), resonance(30, 0), resonance(35, 25)] == pytest.approx([resonance(0, 0)] * 3, rel=0.02)


def test_a_port_and_a_load_drawn_on_a_tilted_wire_lie_in_it(tmp_path):
    def fed(*angles):
        turn = {"rotate": [{"axis": axis, "angle": angle} for axis, angle in zip("xy", angles, strict=True)]}
        keys = model(
            frequencies=[2, 2.4, 2.8],
            geometry=[wire([0, -28, 0], [0, 28, 0], radius=0.3, **turn)],
            ports=[{"from": [0, -1, 0], "to": [0, 1, 0], **turn}],
            loads=[{"from": [0, 9, 0], "to": [0, 10, 0], "resistance": 40, **turn}],
        )
        return impedance(solve(keys, tmp_path))[1]

    straight = fed(0, 0)
    for angles in ((1, 0), (10, 0), (45, 0), (30, 25), (45, 45)):
        assert abs(fed(*angles) - straight) < 15, angles  # which is 2 % in frequency


def test_cavities_converge_at_second_order(tmp_path):
    coarse, fine = (cavity_error(tmp_path, "tilted", 2, mesh={"refinement": by}) for by in (0.5, 1))
    assert abs(coarse) > 2.5 * abs(fine)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_coax_has_its_capacitance_and_delay(tmp_path, seed):
    capacitance, delay = coax_errors(tmp_path, seed)
    assert abs(capacitance) < 0.015 and abs(delay) < 0.005


@pytest.mark.parametrize(("kind", "seed", "limit"), [("patch", 1, 0.004), ("trace", 1, 0.005), ("trace", 3, 0.005)])
def test_turning_does_not_move_a_resonance(tmp_path, kind, seed, limit):
    straight, turned = turned_resonances(tmp_path, kind, seed)
    assert turned == pytest.approx(straight, rel=limit)


@pytest.mark.parametrize(("name", "openems"), [("fr4", 2.4310), ("ptfe", 5.7013), ("ceramic", 3.3127)])
def test_patches_resonate_where_openems_converges(tmp_path, name, openems):
    assert peak_resistance(solve(patch(name), tmp_path)) == pytest.approx(openems, rel=0.003)


def metal_sphere_echo(size):
    """Mie's series over the sphere's outline, for size = k a."""
    n = np.arange(1, 30)
    j, slope = spherical_jn(n, size), spherical_jn(n, size, True)
    h, h_slope = j + 1j * spherical_yn(n, size), slope + 1j * spherical_yn(n, size, True)
    return abs(np.sum((-1.0) ** n * (2 * n + 1) * ((j + size * slope) / (h + size * h_slope) - j / h)) / size) ** 2


def sphere_errors(folder, seed):
    random = np.random.default_rng(seed)
    radius, sizes = random.uniform(5, 50), np.linspace(0.4, random.uniform(1.5, 3), 14)
    keys = model(
        frequencies=(sizes * LIGHT / (2 * np.pi * radius)).tolist(),
        geometry=[
            {"shape": "sphere", "material": "pec", "center": random.uniform(-3, 3, 3).tolist(), "radius": radius}
        ],
        plane_wave={"theta": random.uniform(0, 180), "phi": random.uniform(0, 360)},
    )
    echo = solve(keys, folder).table("cross_sections")["backward_m2"] / (np.pi * radius**2 * 1e-6)
    wanted = np.array([metal_sphere_echo(size) for size in sizes])
    return (echo - wanted) / np.maximum(wanted, wanted.max() / 10)


@pytest.mark.parametrize("seed", [1, 2])
def test_metal_spheres_echo_as_mie_says(tmp_path, seed):
    assert np.all(np.abs(sphere_errors(tmp_path, seed)) < 0.05)


@pytest.mark.parametrize("radius", [0.02, 0.3, 0.6, 0.84, 0.9, 1.1, 1.5, 2.2])
def test_a_post_of_any_radius_has_its_inductance(tmp_path, radius):
    """In cells of 1 mm, as the inner conductor of two lengths of shorted coax."""

    def reactance(length):
        keys = model(
            frequencies=[0.05, 0.5],
            boundary="pec",
            mesh={**uniform_mesh(1, 8), "z": {"lines": [0, length], "cells": length // 2}},
            geometry=[
                box("pec", [-8, 8], [-8, 8], [0, length]),
                cylinder("air", [0, 0, 0], [0, 0, length], 6),
                cylinder("pec", [0, 0, 2], [0, 0, length], radius),
            ],
            ports=[{"from": [0, 0, 0], "to": [0, 0, 2]}],
        )
        results = solve(keys, tmp_path)
        assert results.summary["warnings"] == [] and results.summary["dt_s"] > 1.8e-12
        return impedance(results)[0].imag

    wanted = ETA0 * np.log(6 / radius) * 0.05 / LIGHT * 20
    assert reactance(40) - reactance(20) == pytest.approx(wanted, rel=0.003)


@pytest.mark.parametrize("cells", [20, 26])
def test_the_field_beside_a_wire_falls_as_one_over_the_distance(tmp_path, cells):
    """A square coax, whose outer conductor acts as a round one of 1.0787 times its half width."""
    mesh = {**uniform_mesh(1, 10), "y": {"lines": [-10, 10], "cells": cells}, "z": {"lines": [-2, 42], "cells": 22}}
    keys = model(
        frequencies=[0.5, 1.5],
        boundary="pec",
        mesh=mesh,
        geometry=[wire([0, 0, -2], [0, 0, 40], radius=0.1)],
        ports=[{"from": [0, 0, 40], "to": [0, 0, 42], "impedance": 280}],
        probes=[{"from": [0, 0, 20], "to": [10, 0, 20]}],
        outputs=[
            {"type": "near_field", "field": field, "line": {"y": 0, "z": 20}, "x": [1, 4], "frequencies": [1.5]}
            for field in "eh"
        ],
    )
    results = solve(keys, tmp_path)
    wanted = results.table("probes")["voltage_v"][1] / np.log(107.87) / (np.arange(1, 5) * 1e-3)
    assert results.table("near_field_1")["e_abs"] == pytest.approx(wanted, rel=0.02)
    magnetic = wanted / ETA0 / np.tan(2 * np.pi * 1.5 / LIGHT * 22)
    assert results.table("near_field_2")["h_abs"] == pytest.approx(magnetic, rel=0.03)


def test_a_biquad_resonates_where_nec_says(tmp_path):
    loop = [[1.5, 0, 18], [22, 22, 18], [0, 44, 18], [-22, 22, 18], [-1.5, 0, 18]]
    twice = {"repeat": {"count": 2, "rotate": 180}}
    keys = model(
        frequencies={"from": 2.2, "to": 2.7, "points": 11},
        boundary={"z": ["pec", "pml"]},
        mesh={"z": {"range": [0, 50]}},
        geometry=[
            wire(loop[-1], loop[0], radius=0.25),
            *(wire(start, end, radius=0.25, **twice) for start, end in zip(loop, loop[1:], strict=False)),
        ],
        ports=[{"at": [0, 0, 18], "axis": "x"}],
    )
    reactance = impedance(solve(keys, tmp_path)).imag
    assert np.interp(0, reactance, np.linspace(2.2, 2.7, 11)) == pytest.approx(2.39, rel=0.01)


def test_thick_irises_give_the_band_of_mode_matching(tmp_path):
    irises = [(20, 6.295), (36.29, 8.105), (54.02, 8.34), (71.75, 8.105), (88.04, 6.295)]
    keys = model(
        frequencies={"from": 10.4, "to": 11.7, "points": 6501},
        boundary="pec",
        geometry=[
            box("pec", [x, x + 2], y, [0, 2]) for x, depth in irises for y in ([0, depth], [22.86 - depth, 22.86])
        ],
        ports=[
            {"type": "waveguide", "from": [x, 0, 0], "to": [x, 22.86, 2], "travel": way}
            for x, way in ((0, "+x"), (110.04, "-x"))
        ],
    )
    table = solve(keys, tmp_path).table("ports")
    band = table["frequency_hz"][(table["port"] == 1) & (table["reflection_db"] < -10)] / 1e6
    assert [(band[0] + band[-1]) / 2, band[-1] - band[0]] == pytest.approx([10955, 369], abs=10)


def test_vias_and_copper_leave_an_ordinary_time_step(tmp_path):
    top = [1, 1.035]
    keys = model(
        frequencies=[2, 3],
        geometry=[
            box("fr4", [0, 10], [-8, 5], [0, 1]),
            box("copper", [0, 10], [-8, 0], top),
            box("copper", [0, 10], [-8, 0], [-0.035, 0]),
            box("copper", [2.3, 2.8], [0.3, 5], top),
            wire([0.45, -0.8, 0], [0.45, -0.8, 1], material="copper", radius=0.15),
            cylinder("copper", [5, -0.8, 0], [5, -0.8, 1], 0.1),
        ],
        ports=[{"from": [2.55, 0, top[1]], "to": [2.55, 0.3, top[1]]}],
        run={"steps": 1},
    )
    results = solve(keys, tmp_path)
    assert results.summary["dt_s"] > 120e-15 and not results.warned("port 1")


@pytest.mark.parametrize("seed", range(4))
def test_unruly_models_stay_bounded(tmp_path, seed):
    assert_bounded(tmp_path, seed, 20000)


def test_a_mode_in_the_slivers_of_a_rod_that_grazes_the_pml_does_not_grow(tmp_path):
    assert_bounded(tmp_path, 82, 100000)


def test_a_long_port_that_lies_in_a_sheet_is_named_as_shorted(tmp_path):
    keys = model(
        frequencies=[5],
        mesh=uniform_mesh(1, 12),
        geometry=[box("pec", [-3, 3], 0, [-10, 10])],
        ports=[{"from": [0, 0, -8], "to": [0, 0, 8]}],
        run={"steps": 2},
    )
    assert solve(keys, tmp_path).warned("port 1 is shorted")
