"""Shapes thinner than a cell that lie across no axis, and real metal on a pec wall."""

import numpy as np
import pytest

from tests.support.models import C0, ETA0, box, impedance, model, uniform_mesh, wr90
from tests.support.program import solve
from tests.system.test_fdtd_shapes import around, binary_stl, check, cuboid, stl

TILT = [{"axis": "x", "angle": 37}, {"axis": "y", "angle": 21}]
WIDE = [-30, 30]


def hollow(shape_of):
    """A shape with a wall of 0.05 cells; `shape_of` takes how far its surface is set in."""
    return [{**shape_of(inset), "material": name, "rotate": TILT} for name, inset in (("pec", 0), ("air", 0.05))]


def ends(inset):
    return {"from": [0, 0, inset - 4], "to": [0, 0, 4 - inset]}


def wall(**shape):
    """Parts the box's lowest corner from its centre."""
    return [{"material": "pec", **shape, "rotate": [{"axis": "y", "angle": 55}, {"angle": 40}]}]


SHIELDS = {
    "box about one axis": [box("pec", WIDE, WIDE, [-3.3, -3.265], rotate={"axis": "y", "angle": 45})],
    "box": wall(**box("pec", WIDE, WIDE, [-3.3, -3])),
    "disc": wall(**{"shape": "cylinder", "from": [0, 0, -3.1], "to": [0, 0, -3], "radius": 30}),
    "flat ellipsoid": wall(shape="ellipsoid", center=[0, 0, -3], radii=[30, 40, 0]),
    "bent profile": [
        {
            "shape": "prism",
            "material": "pec",
            "span": WIDE,
            "points": [[-9, 2], [-3, -2], [1, -9], [1.1, -9], [-3, -1.9], [-9, 2.1]],
        }
    ],
    "hollow box": hollow(lambda d: box("", *[[d - 4, 4 - d]] * 3)),
    "hollow sphere": hollow(lambda d: {"shape": "sphere", "center": [0, 0, 0], "radius": 4 - d}),
    "tube": hollow(lambda d: {"shape": "cylinder", "radius": 4 - d, **ends(d)}),
    "conical horn": hollow(lambda d: {"shape": "cone", "radius": 3 - d, "end_radius": 5 - d, **ends(d)}),
    "pyramidal horn": hollow(lambda d: {"shape": "pyramid", "size": [5 - d] * 2, "end_size": [8 - d] * 2, **ends(d)}),
    "lid on a thick cup": [
        box("pec", [-5, 5], [-5, 5], [-5, 3], rotate=TILT),
        box("air", [-3, 3], [-3, 3], [-3, 4], rotate=TILT),
        box("pec", [-3, 3], [-3, 3], 3, rotate=TILT),
    ],
}
FILES = {
    "hollow": ([*cuboid(*[[-4, 4]] * 3), *(t[::-1] for t in cuboid(*[[-3.95, 3.95]] * 3))], [stl("pec", rotate=TILT)]),
    "flat": (cuboid(WIDE, WIDE, [-4, -3])[-2:], wall(**stl("pec"))),
}


def assert_shields(folder, shapes):
    keys = around([], mesh=uniform_mesh(1, 8), run={"steps": 100}, ports=[{"at": [-7, -7, -6.5], "axis": "z"}])
    keys["geometry"] = shapes
    keys["probes"] = [{"at": at, "axis": "z"} for at in ([0, 0, 0.5], [-6, -6, -5.5])]
    results = solve(keys, folder)
    table = results.table("waveforms")
    assert np.abs(table["probe1_v"]).max() == 0 < np.abs(table["probe2_v"]).max()
    assert not results.warned("paints nothing")


@pytest.mark.parametrize("name", SHIELDS)
def test_thin_metal_lets_nothing_through(tmp_path, name):
    assert_shields(tmp_path, SHIELDS[name])


@pytest.mark.parametrize("name", FILES)
def test_thin_stl_lets_nothing_through(tmp_path, name):
    triangles, shapes = FILES[name]
    (tmp_path / "part.stl").write_bytes(binary_stl(triangles))
    assert_shields(tmp_path, shapes)


def test_narrow_flat_ring_is_unbroken(tmp_path):
    disc = {"shape": "cylinder", "from": [0, 0, 0], "to": [0, 0, 0], "axis": "z"}
    keys = around([], mesh=uniform_mesh(1, 8), frequencies=[1, 2], run={"steps": 3000})
    keys["geometry"] = [{**disc, "material": "pec", "radius": 4.3}, {**disc, "material": "air", "radius": 4.1}]
    keys["ports"] = [{"at": [4, 0.5, 0], "axis": "y"}]
    keys["geometry"].append(box("air", [3, 5], [0, 1], 0))
    assert np.all(impedance(solve(keys, tmp_path)).imag > 0)  # a break would make it a capacitor


@pytest.mark.parametrize(("theta", "phi"), [(45, 0), (55, 45)])
def test_tilted_film_has_its_sheet_resistance(tmp_path, theta, phi):
    """A weak film carries the incident field over its resistance. At 45 degrees it lies half way between edges."""
    resistance, area, frequencies = 2000, 15e-3 * 13e-3, np.array([8, 9])
    rotate = [{"axis": "y", "angle": theta}, {"angle": phi}]
    keys = model(
        frequencies=frequencies.tolist(),
        mesh=uniform_mesh(1, 12),
        boundary="pml",
        materials={"film": {"conductivity": 1 / resistance / 1e-9}},
        geometry=[box("film", [-7.5, 7.5], [-6.5, 6.5], [0, "1 nm"], rotate=rotate)],
        plane_wave={"theta": theta, "phi": phi},
        run={"decay": 1e-3},
    )
    echo = solve(keys, tmp_path).table("cross_sections")["backward_m2"]
    expected = np.pi * (frequencies * 1e9 / C0 * area * ETA0 / resistance) ** 2
    assert 10 * np.log10(echo / expected) == pytest.approx([0, 0], abs=1.5)  # a cell at each rim


def ball(material, radius):
    return {"shape": "sphere", "material": material, "center": [0, 0, 0], "radius": radius}


def rod(radius):
    return {"shape": "cylinder", "material": "pec", "from": [-4, -3, -4], "to": [4, 3, 4], "radius": radius}


@pytest.mark.parametrize(
    ("shapes", "warning"),
    [
        ([box("pec", [-5, 5], [-3, 3], 0, rotate={"axis": "y", "angle": 20})], "resonances can be up to 10 % off"),
        ([rod(0.2)], None),
        ([box("pec", [-5, 5], [0, 0.3], 0, rotate=30)], "shape 1 is tilted and only 300 µm wide"),
        ([box("glass", [-5, 5], [-5, 5], [0, 0.5], rotate={"axis": "y", "angle": 45})], "polarises it too much"),
        ([ball("glass", 5), ball("air", 4.6)], "shape 1 is a tilted or curved layer 400 µm thick"),
        ([rod(1.5), box("pec", [-5, 5], [0, 3], 0, rotate=30)], None),
        ([ball("glass", 6), ball("air", 3), box("glass", [-5, 5], [-5, 5], [0, 0.5], rotate=30)], None),
    ],
    ids=range(7),
)
def test_what_is_too_thin_to_be_right_is_named(tmp_path, shapes, warning):
    said = check(tmp_path, around(shapes))
    assert warning in said if warning else "tilted" not in said


def disc(material, radius, low=0, high=0):
    return {"shape": "cylinder", "material": material, "from": [0, 0, low], "to": [0, 0, high], "radius": radius}


def plates(gap, **moves):
    return [box("pec", [-5, 5], y, 0, **moves) for y in ([gap / 2, gap / 2 + 2], [-gap / 2 - 2, -gap / 2])]


def slotted(sheet, cut, material="air", **moves):
    return [box("pec", [-6, 6], [-4, 4], sheet, **moves), box(material, [-4, 4], [-0.5, 0.5], cut, **moves)]


SHEET = box("pec", [-6, 6], [-6, 6], 0)
LEAN = {"axis": "y", "angle": 30}
CHEVRON = [[-5, 0], [0, 4], [5, 0], [5, -0.64], [0, 3.36], [-5, -0.64]]
UNRESOLVED = {
    "plates": (plates(1, rotate=30), "bounds a sloping or curved gap 1 mm wide"),
    "stacked plates": ([box("pec", [-4, 4], [-4, 4], z, rotate=LEAN) for z in (0, 0.7)], "gap 69"),
    "slot": ([SHEET, box("air", [-4, 4], [-0.3, 0.3], 0, rotate=30)], "gap 600 µm wide"),
    "ring slot": ([SHEET, disc("air", 5), disc("pec", 4.4)], "gap 600 µm wide"),
    "ring": ([disc("pec", 5), disc("air", 4.4)], "strip 600 µm wide"),
    "bent strip": ([{"shape": "prism", "material": "pec", "span": 0, "points": CHEVRON}], "curved strip 499"),
    "spheres": ([ball("pec", 6), ball("air", 5), ball("pec", 4.4)], "gap 600 µm wide"),
    "scratch": (slotted([0, 0.035], 0, rotate=LEAN), "shape 2 is flat and tilted, so it does not cut through shape 1"),
    "flat glass": (slotted(0, 0, "glass", rotate=LEAN), "does not cut through"),
    "coax": ([disc("pec", 7, -5, 5), disc("glass", 6, -5, 5), disc("pec", 2, -5, 5)], None),
    "aligned": (plates(1) + slotted([2, 3], [1, 4]), None),
    "wide": (plates(3, rotate=30), None),
    "touching": (plates(0, rotate=30), None),
    "ball on a block": ([box("pec", [-6, 6], [-6, 6], [-6, -4]), ball("pec", 4)], None),
    "hole": ([SHEET, disc("air", 1.5)], None),
    "turned over a ground": ([SHEET, box("pec", [-4, 4], [-2, 2], [1, 2], rotate=30)], None),
}


@pytest.mark.parametrize("name", UNRESOLVED)
def test_sloping_gaps_that_given_cells_cannot_hold_are_named(tmp_path, name):
    shapes, warning = UNRESOLVED[name]
    said = check(tmp_path, around(shapes))
    assert warning in said if warning else "bounds a" not in said and "tilted" not in said


@pytest.mark.parametrize("name", ["plates", "stacked plates", "slot", "ring slot", "ring", "bent strip", "spheres"])
def test_the_automatic_mesh_gives_sloping_gaps_their_cells(tmp_path, name):
    keys = model(frequencies=[2, 3], geometry=UNRESOLVED[name][0], plane_wave={"theta": 30})
    assert "bounds a" not in check(tmp_path, keys)


def test_flat_cut_goes_through_a_tilted_sheet(tmp_path):
    keys = {"ports": [{"from": [0, -0.5, 0], "to": [0, 0.5, 0]}], "run": {"steps": 200}}
    keys["mesh"] = {**uniform_mesh(1, 8), "y": {"lines": [-7.5, 7.5], "cells": [15]}}
    flat, deep = (
        impedance(solve({**around([], **keys), "geometry": slotted(0, cut, rotate=LEAN)}, tmp_path / name))
        for name, cut in (("flat", 0), ("deep", [-0.05, 0.05]))
    )
    assert flat == pytest.approx(deep, rel=1e-4)


def test_real_metal_on_pec_walls_has_its_loss(tmp_path):
    a, b, length, conductivity, frequency = 22.86, 10.16, 50, 1e6, 10e9
    sheets = [box("poor", [0, length], [0, a], z) for z in (0, b)] + [
        box("poor", [0, length], y, [0, b]) for y in (0, a)
    ]
    keys = wr90(length, frequencies=[9, 10, 11], materials={"poor": {"conductivity": conductivity}}, geometry=sheets)
    rows = np.loadtxt(solve(keys, tmp_path).folder / "sparameters.s2p", comments=("!", "#"))
    found = 20 * np.log10(np.hypot(*rows[1, 3:5]))
    resistance, cut = np.sqrt(np.pi * frequency * ETA0 / C0 / conductivity), (C0 / (2e-3 * a * frequency)) ** 2
    nepers = resistance * (1 + 2 * b / a * cut) / (b * ETA0 * np.sqrt(1 - cut)) * length
    assert found == pytest.approx(-20 / np.log(10) * nepers, rel=0.05)
