"""Moves, STL files, voxels and wires: what they paint, and what is said when they paint something else."""

import itertools
import json
import re
import shutil
import struct
import subprocess

import numpy as np
import pytest

from tests.support.models import box, impedance, model, uniform_mesh, wire
from tests.support.program import Results, koshi, solve


def around(geometry, **keys):
    """A few steps in a closed box. Any difference in the painted cells shows in the port's impedance."""
    defaults = {
        "frequencies": [9, 12],
        "mesh": {**uniform_mesh(1, 8), "y": {"lines": [-8, 0, 8], "cells": [8, 16]}},
        "boundary": "pec",
        "materials": {"glass": {"epsilon": 5}},
        "geometry": [*geometry, wire([-7, -7, -8], [-7, -7, 8])],
        "ports": [{"at": [-7, -7, 0.5], "axis": "z"}],
        "run": {"steps": 500},
    }
    return model(**{**defaults, **keys})


def same(folder, first, second, **keys):
    one, other = (impedance(solve(around(shapes, **keys), folder)) for shapes in (first, second))
    return np.allclose(one, other, rtol=1e-4)


def check(folder, keys, status=0):
    (folder / "model.yaml").write_text(json.dumps(keys))
    done = koshi("check", folder / "model.yaml", "--threads", 1, status=status)
    return done.stdout + done.stderr


def cuboid(*spans):
    triangles = []
    for axis, side in itertools.product(range(3), range(2)):
        square = [np.roll([side, u, v], axis) for u, v in ((0, 0), (1, 0), (1, 1), (0, 1))][:: 1 if side else -1]
        corners = [[span[index] for span, index in zip(spans, corner, strict=True)] for corner in square]
        triangles += [corners[:3], [corners[0], *corners[2:]]]
    return triangles


def text_stl(triangles):
    facets = (
        "facet normal 0 0 0\n outer loop\n"
        + "".join("  vertex {} {} {}\n".format(*p) for p in t)
        + " endloop\nendfacet\n"
        for t in triangles
    )
    return f"solid vertex of a part\n{''.join(facets)}endsolid\n".encode()


def binary_stl(triangles):
    records = (struct.pack("<12fH", 0, 0, 0, *np.ravel(t), 0) for t in triangles)
    return b"solid, though binary".ljust(80) + struct.pack("<I", len(triangles)) + b"".join(records)


def stl(material, **more):
    return {"shape": "stl", "material": material, "file": "part.stl", **more}


OVERLAPPING = [([-4, 2], [-3, 2], [-2, 2]), ([0, 5], [0, 4], [-2, 5])]


@pytest.mark.parametrize("material", ["pec", "glass"])
@pytest.mark.parametrize("encode", [text_stl, binary_stl])
def test_stl_of_overlapping_bodies_on_mesh_planes_paints_what_the_boxes_do(tmp_path, material, encode):
    (tmp_path / "part.stl").write_bytes(encode(np.array([t for spans in OVERLAPPING for t in cuboid(*spans)]) / 25.4))
    boxes = [box(material, *spans) for spans in OVERLAPPING]
    assert same(tmp_path, [stl(material, unit="in")], boxes)
    assert not same(tmp_path, boxes[:1], boxes)
    automatic = {"mesh": {axis: {"range": [-8, 8]} for axis in "xyz"}}
    assert same(tmp_path, [stl(material, unit="in")], boxes, **automatic)


def test_holes_in_a_prism_are_as_cut_outs(tmp_path):
    outline, hole = [[-5, -4], [5, -3], [4, 5], [-4, 4]], [[-2, -1.5], [2.2, -1], [0, 2.4]]
    plate = {"shape": "prism", "material": "pec", "axis": "x", "span": -4, "points": outline}
    cut = {**plate, "material": "air", "points": hole}
    assert same(tmp_path, [{**plate, "holes": [hole]}], [plate, cut])
    assert not same(tmp_path, [{**plate, "holes": [hole]}], [plate])


def test_flat_and_turned_stl(tmp_path):
    (tmp_path / "part.stl").write_bytes(text_stl(cuboid([0, 5], [0, 3], [1, 2])[-2:]))
    assert same(tmp_path, [stl("pec", rotate={"axis": "x", "angle": 90})], [box("pec", [0, 5], -2, [0, 3])])


def test_stl_with_a_hole_is_reported_and_filled(tmp_path):
    (tmp_path / "part.stl").write_bytes(text_stl(cuboid(*OVERLAPPING[0])[1:]))
    assert re.search(r"'case' has a hole: 3 sides .* at \(-4, ", check(tmp_path, around([stl("pec", name="case")])))


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (None, "part.stl"),
        (b"", "holds no triangles"),
        (binary_stl(cuboid(*OVERLAPPING[0]))[:-60], "does not fit"),
        (text_stl(cuboid(*OVERLAPPING[0]))[:-9], "cut short"),
        (text_stl(cuboid([0, 1.5], [0, 1], [0, 1])).replace(b"1.5", b"1,5"), "points for decimals"),
        (binary_stl(cuboid([0, np.nan], [0, 1], [0, 1])), "not a number"),
    ],
    ids=range(6),
)
def test_missing_or_damaged_stl_is_refused(tmp_path, contents, message):
    if contents is not None:
        (tmp_path / "part.stl").write_bytes(contents)
    assert message in check(tmp_path, around([stl("pec")]), status=2)


def voxels(**more):
    return {
        "shape": "voxels",
        "file": "a.npy",
        "materials": ["none", "glass", "pec"],
        "x": [-4, 4],
        "y": [-3, 3],
        "z": [0, 4],
        **more,
    }


@pytest.mark.parametrize("order", "CF")
def test_voxels_paint_what_boxes_do_and_post_needs_only_the_results(tmp_path, order):
    array = np.zeros((4, 3, 2), dtype=np.int16, order=order)
    array[:3, :2, 0], array[3, 2, :] = 1, 2
    np.save(tmp_path / "a.npy", array)
    assert same(tmp_path, [box("glass", [-4, 2], [-3, 1], [0, 2]), box("pec", [2, 4], [1, 3], [0, 4])], [voxels()])
    assert "holds the number 2" in check(tmp_path, around([voxels(materials=["air", "glass"])]), status=2)

    before = impedance(Results(tmp_path / "results"))
    (tmp_path / "a.npy").unlink()
    for _ in range(2):
        koshi("post", tmp_path / "results", "--no-plots")
    assert np.array_equal(impedance(Results(tmp_path / "results")), before)
    assert np.array_equal(impedance(solve(tmp_path / "results" / "input.yaml", tmp_path / "again")), before)


ROD = {"shape": "cylinder", "material": "glass", "from": [0, 0, -4], "to": [0, 0, 4]}
EGG = {"shape": "ellipsoid", "material": "glass", "center": [1, 0, 0], "radii": [5, 3, 2]}
QUARTER = {"axis": "y", "angle": 90}
MOVES = {
    "translate": ([box("pec", [0, 3], [0, 2], 0, translate=[1, -2, 3])], [box("pec", [1, 4], [-2, 0], 3)]),
    "rotate, then translate": (
        [box("glass", [0, 4], [0, 2], [0, 1], rotate={"angle": 90, "center": [1, 0, 0]}, translate=[0, 0, 2])],
        [box("glass", [-1, 1], [-1, 3], [2, 3])],
    ),
    "array": (
        [box("pec", [-4, -2], [-4, -2], 1, repeat=[{"count": 3, "step": [3, 0, 0]}, {"count": 2, "step": [0, 4, 0]}])],
        [box("pec", [x, x + 2], [y, y + 2], 1) for x in (-4, -1, 2) for y in (-4, 0)],
    ),
    "ring": (
        [wire([1, 0, 2], [5, 0, 2], repeat={"count": 4, "rotate": 90})],
        [wire([u, v, 2], [5 * u, 5 * v, 2]) for u, v in ((1, 0), (0, 1), (-1, 0), (0, -1))],
    ),
    "sheet turned in its plane": (
        [box("pec", [-3, 3], [-3, 3], 1, rotate=45)],
        [
            {
                "shape": "prism",
                "material": "pec",
                "span": 1,
                "points": (np.array([[1, 0], [0, 1], [-1, 0], [0, -1]]) * 18**0.5).tolist(),
            }
        ],
    ),
    "elliptic rod": (
        [{**ROD, "radius": [2, 4], "rotate": QUARTER}],
        [{**ROD, "from": [-4, 0, 0], "to": [4, 0, 0], "radius": [4, 2]}],
    ),
    "ellipsoid": ([{**EGG, "rotate": QUARTER}], [{**EGG, "center": [0, 0, -1], "radii": [2, 3, 5]}]),
    "ellipsoid about its own axis": (
        [{**EGG, "radii": [5, 3, 3], "rotate": [{"axis": "x", "angle": 33}, {"angle": 90}]}],
        [{**EGG, "center": [0, 1, 0], "radii": [3, 5, 3]}],
    ),
}


@pytest.mark.parametrize("name", MOVES)
def test_moved_shapes_paint_what_placed_ones_do(tmp_path, name):
    assert same(tmp_path, *MOVES[name])


def test_tilted_sheet_lets_nothing_through(tmp_path):
    sheet = box("pec", [-30, 30], [-30, 30], 2, rotate=[{"axis": "x", "angle": 17}, {"axis": "y", "angle": 8}])
    probes = [{"at": [3, 3, z], "axis": "z"} for z in (-4.5, 7.5)]
    ports = [{"at": [-7, -7, -6.5], "axis": "z"}]
    table = solve(around([sheet], probes=probes, ports=ports), tmp_path).table("waveforms")
    assert np.abs(table["probe1_v"]).max() > 0
    assert np.abs(table["probe2_v"]).max() == 0


def test_ports_are_repeated_with_their_antennas(tmp_path):
    repeat = {"count": 2, "step": [6, 0, 0]}
    keys = around(
        [wire([0, 0, -3], [0, 0, 3], repeat=repeat)],
        ports=[{"name": "feed", "from": [0, 0, 0], "to": [0, 0, 1], "repeat": repeat}],
    )
    results = solve(keys, tmp_path)
    assert list(results.table("ports")["name"]) == ["feed 1", "feed 1", "feed 2", "feed 2"]
    assert not results.warned("conductor")


def test_built_in_materials_ignore_case_and_give_way_to_the_users(tmp_path):
    given = {
        "materials": {
            "mine": {"epsilon": 3.55, "loss_tangent": 0.0027, "frequency": 10},
            "rt5880": {"epsilon": 5},
            "glass": {"epsilon": 5},
        }
    }
    assert same(tmp_path, [box("RO4003C", *OVERLAPPING[0])], [box("mine", *OVERLAPPING[0])], **given)
    assert same(tmp_path, [box("RT5880", *OVERLAPPING[0])], [box("glass", *OVERLAPPING[0])], **given)
    assert "did you mean 'copper'" in check(tmp_path, around([box("coper", *OVERLAPPING[0])]), status=2)


# By nec2c 1.3 with 31 segments and the extended kernel: a dipole 150 mm long, by radius in mm; GHz and ohm.
NEC_RESONANCE = {0.1: (0.95926, 71.90), 0.5: (0.94166, 71.90), 1.5: (0.92241, 72.57)}


def thin_dipole(radius, cells_per_wavelength=20, **keys):
    defaults = {
        "frequencies": [0.85, NEC_RESONANCE[radius][0], 1.05],
        "boundary": "pml",
        "mesh": {"cells_per_wavelength": cells_per_wavelength, "margin": 50},
        "geometry": [wire([0, 0, -75], [0, 0, 75], radius=radius)],
        "ports": [{"at": [0, 0, 0], "axis": "z", "impedance": 73}],
    }
    return model(**{**defaults, **keys})


@pytest.mark.parametrize(("radius", "cells_per_wavelength"), [(0.1, 20), (0.5, 20), (0.5, 30), (1.5, 20)])
def test_dipole_with_a_radius_has_the_impedance_of_nec(tmp_path, radius, cells_per_wavelength):
    results = solve(thin_dipole(radius, cells_per_wavelength), tmp_path)
    assert abs(impedance(results)[1] / NEC_RESONANCE[radius][1] - 1) < 0.05
    assert results.summary["warnings"] == []


@pytest.mark.skipif(not shutil.which("nec2c"), reason="nec2c is not installed")
@pytest.mark.parametrize("radius", NEC_RESONANCE)
def test_nec_gives_those_figures(tmp_path, radius):
    frequency, resistance = NEC_RESONANCE[radius]
    (tmp_path / "in").write_text(
        f"CE\nGW 1 31 0 0 -0.075 0 0 0.075 {radius / 1e3}\nGE 0\nEK\n"
        f"EX 0 1 16 0 1 0\nFR 0 1 0 0 {frequency * 1e3} 0\nXQ\nEN\n"
    )
    subprocess.run(["nec2c", "-i", "in", "-o", "out"], cwd=tmp_path, check=True)
    row = (tmp_path / "out").read_text().split("ANTENNA INPUT PARAMETERS")[1].splitlines()[3].split()
    assert complex(float(row[6]), float(row[7])) == pytest.approx(resistance, abs=0.1)


def test_oblique_dipole_resonates_where_a_straight_one_does(tmp_path):
    """Its staircase of edges is 73 % longer than the wire."""
    tip = 75 / 3**0.5
    keys = thin_dipole(
        0.5,
        frequencies={"from": 0.85, "to": 1.05, "points": 21},
        geometry=[wire([0, 0, 2 * side], [side * tip] * 3, radius=0.5) for side in (-1, 1)],
        ports=[{"from": [0, 0, -2], "to": [0, 0, 2], "impedance": 73}],
        run={"decay": 1e-3},
    )
    z = impedance(solve(keys, tmp_path))
    assert np.interp(0, z.imag, np.linspace(0.85, 1.05, 21)) == pytest.approx(NEC_RESONANCE[0.5][0], rel=0.02)
    assert np.interp(0, z.imag, z.real) == pytest.approx(NEC_RESONANCE[0.5][1], rel=0.05)


def test_wire_of_real_metal_loses_what_its_skin_does(tmp_path):
    """A half-wave dipole's loss resistance is half the resistance of its length."""
    keys = thin_dipole(
        0.5,
        materials={"poor": {"conductivity": 1e5}},
        outputs=[{"type": "far_field", "frequencies": [0.94], "step": 90}],
    )
    perfect = solve(keys, tmp_path).table("far_field_peaks")["efficiency"][0]
    keys["geometry"][0]["material"] = "poor"
    lossy = solve(keys, tmp_path).table("far_field_peaks")["efficiency"][0]
    resistance = np.sqrt(np.pi * 0.95e9 * 4e-7 * np.pi / 1e5) / (2 * np.pi * 0.5e-3) * 0.15 / 2
    assert perfect / lossy - 1 == pytest.approx(resistance / 72, rel=0.15)


def test_helix_of_short_pieces_is_whole_and_stable(tmp_path):
    piece = wire([4, 0, 0], ["4 * cos(pi / 18)", "4 * sin(pi / 18)", 0.08], radius=0.05, translate=[0, 0, -7])
    piece["repeat"] = {"count": 108, "rotate": 10, "step": [0, 0, 0.08]}
    ports = [{"from": [4, 0, -8], "to": [4, 0, -7]}]
    keys = around([piece, wire([4, 0, 1.64], [4, 0, 8])], ports=ports, frequencies=[0.4, 0.5], run={"steps": 60000})
    results = solve(keys, tmp_path)
    assert results.summary["status"] == "converged"
    assert not results.warned("shape")
    assert np.all(impedance(results).imag > 0)  # an inductor from wall to wall; a break would make it a capacitor


@pytest.mark.parametrize("thickness", [0, 0.01])
@pytest.mark.parametrize("depth", [0, [0, 0.01], [0, 1], [-1, 1]])
def test_slots_go_through_thin_copper_on_an_automatic_mesh(tmp_path, thickness, depth):
    """The slot's voltage is zero if it stays shut. Only a box that just touches a true sheet leaves it whole."""
    shapes = [box("pec", [-5, 5], [-5, 5], [0, thickness]), box("air", [-1, 1], [-4, 4], depth)]
    keys = around(shapes, mesh={axis: {"range": [-8, 8]} for axis in "xyz"}, run={"steps": 1000})
    keys["probes"] = [{"from": [-1, 0, 0], "to": [1, 0, 0]}]
    is_open = np.abs(solve(keys, tmp_path).table("waveforms")["probe1_v"]).max() > 0
    assert is_open == (thickness > 0 or depth in (0, [-1, 1]))


def test_thin_sloping_wall_gets_cells_that_keep_it_tight(tmp_path):
    def hollow(material, inset):
        ends = {"from": [0, 0, -3 + inset], "to": [0, 0, 3 - inset]}
        return {"shape": "cone", "material": material, "radius": 3 - inset, "end_radius": 5 - inset, **ends}

    keys = around([hollow("pec", 0), hollow("air", 0.5)], mesh={axis: {"range": [-8, 8]} for axis in "xyz"})
    keys["probes"] = [{"at": [0, 0, 0], "axis": "z"}, {"at": [0, 0, 6], "axis": "z"}]
    table = solve(keys, tmp_path).table("waveforms")
    assert np.abs(table["probe1_v"]).max() == 0 < np.abs(table["probe2_v"]).max()


def test_a_rod_of_next_to_no_width_leaves_the_surface_that_it_crosses_sound(tmp_path):
    """The gradient of its surface overflows, and so gives no normal to average along."""
    ball = {"shape": "sphere", "material": "glass", "center": [0, 0, 0], "radius": 4}
    rod = {"shape": "cone", "material": "glass", "from": [-5, -4.5, -4], "to": [5, 4, 4.5], "radius": 1e-300}
    alone, crossed = (
        solve(around(shapes), tmp_path / str(len(shapes))).table("waveforms")["port1_v"]
        for shapes in ([ball], [ball, rod])
    )
    assert np.abs(crossed - alone).max() < 0.01 * np.abs(alone).max()
