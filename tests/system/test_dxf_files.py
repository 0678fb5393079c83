"""DXF drawings as CAD programs save them give the area that was drawn, or a message that names the cause."""

import random
import shutil

import ezdxf
import numpy as np
import pytest
import shapely

from tests.support import cad
from tests.support.models import impedance
from tests.support.program import koshi, solve
from tests.system.test_fdtd_shapes import around, same


def square(x, y, side):
    return [(x, y), (x + side, y), (x + side, y + side), (x, y + side)]


def loose(space, corners, **attributes):
    sides = [
        (p, q)[:: 1 if n % 3 else -1] for n, (p, q) in enumerate(zip(corners, corners[1:] + corners[:1], strict=True))
    ]
    random.Random(1).shuffle(sides)
    for p, q in sides:
        space.add_line(p, q, dxfattribs=attributes)


def nested(space):
    loose(space, square(0, 0, 20))
    space.add_circle((8, 8), 6)
    space.add_polyline2d(square(6, 6, 3), close=True)
    space.add_text("no copper")


def arcs(space):
    space.add_lwpolyline([(0, 0, 0.4), (10, 0, 0), (10, 6, -0.7), (0, 6, 0)], format="xyb", close=True)
    space.add_arc((-20, 0), 4, 300, 60, dxfattribs={"extrusion": (0, 0, -1)})  # as a mirrored part has it
    space.add_line((18, -(12**0.5)), (18, 12**0.5))


def ellipses(space):
    space.add_ellipse((0, 0), (6, 3), 0.4)
    half = space.add_ellipse((20, 0), (0, 5), 0.5, 0.3, 4, dxfattribs={"extrusion": (0, 0, -1)})
    space.add_line(half.start_point, half.end_point)


def splines(space):
    space.add_open_spline([(0, 0), (3, 8), (7, -1), (9, 9), (14, 6), (15, 0)])
    space.add_rational_spline([(15, 0), (8, -9), (0, 0)], [1, 2.5, 1], degree=2)
    space.add_spline([(20, 0), (23, 5), (28, 6), (33, 3), (30, 0)])
    space.add_line((20, 0), (30, 0))


def hatches(space):
    hatch = space.add_hatch()
    edges = hatch.paths.add_edge_path()
    edges.add_line((-10, 0), (-10, -8))
    edges.add_spline(control_points=[(-10, -8), (-4, -14), (4, -6), (10, -8)], degree=3)
    edges.add_line((10, -8), (10, 0))
    edges.add_ellipse((0, 0), (10, 0), 0.5, 0, 180)
    edges = hatch.paths.add_edge_path()
    edges.add_arc((0, 0), 3, 0, 90, ccw=False)
    edges.add_line((3, 0), (0, 3))
    hatch.paths.add_polyline_path([(-7, -5, 1), (-3, -5, 1)])
    hatch.set_pattern_fill("ANSI31")
    space.add_solid([(20, 0), (25, 0), (21, 4), (24, 5)])


def traces(space):
    space.add_lwpolyline([(0, 0), (10, 0), (14, 6), (14, 12)], dxfattribs={"const_width": 1.5})
    space.add_lwpolyline([(20, 0, 1, 3, 0), (30, 0, 3, 3, 0.5), (36, 8, 0, 0, 0)])


def blocks(space):
    pad, pair = space.doc.blocks.new("Pad", base_point=(1, 1)), space.doc.blocks.new("pair")
    pad.add_lwpolyline([(0, 0, 0), (4, 0, 0.5), (3, 3, 0), (0, 2, 0)], format="xyb", close=True)
    pair.add_blockref("PAD", (0, 0), dxfattribs={"rotation": 30})
    pair.add_blockref("pad", (12, 0), dxfattribs={"xscale": -1, "yscale": 2})
    space.add_blockref("pair", (5, 5), dxfattribs={"rotation": 10}).grid((2, 3), (15, 25))


def draw(folder, *painters, version="R2010", units=4, fmt="asc"):
    document = ezdxf.new(version, units=units)
    for paint in painters:
        paint(document.modelspace())
    document.saveas(folder / "part.dxf", fmt=fmt)
    return document


@pytest.mark.parametrize("fmt", ["asc", "bin"])
@pytest.mark.parametrize("paint", [nested, arcs, ellipses, splines, hatches, traces, blocks])
def test_the_area_is_that_of_an_outside_reader(tmp_path, paint, fmt):
    wanted = cad.outside_reading(draw(tmp_path, paint, fmt=fmt), 1e-3)["0"]
    found, said = cad.read_dxf(tmp_path, "part.dxf")
    assert said == "" and cad.mismatch(found, wanted) < 0.003


NESTED = 400 - 36 * np.pi + 9
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "comment and padding": lambda text: ("999\nfrom a café\n" + text.replace("\n", "  \n") + "\x1a").encode("cp1252"),
    "entities alone": lambda text: ("0\nSECTION\n2\n" + text[text.index("ENTITIES") :].rstrip()).encode(),
}


@pytest.mark.parametrize("way", [*SAVED, "binary"])
def test_release_12_as_it_is_saved(tmp_path, way):
    draw(tmp_path, nested, version="R12", units=0, fmt="bin" if way == "binary" else "asc")
    if way in SAVED:
        (tmp_path / "part.dxf").write_bytes(SAVED[way]((tmp_path / "part.dxf").read_text()))
    assert cad.read_dxf(tmp_path, "part.dxf")[0].area == pytest.approx(NESTED, rel=5e-4)


@pytest.mark.parametrize(("units", "keys", "size"), [(1, {}, 25.4), (12, {}, 1e-6), (6, {"unit": "mil"}, 0.0254)])
def test_units(tmp_path, units, keys, size):
    draw(tmp_path, nested, units=units)
    assert cad.read_dxf(tmp_path, "part.dxf", **keys)[0].area == pytest.approx(NESTED * size**2, rel=5e-4)


def test_pieces_join_however_they_were_split(tmp_path):
    def paint(space):
        for corners in (square(0, 0, 10), square(0, 0, 10), square(10, 2, 4), square(8, 7, 6), square(2, 2, 2)):
            space.add_lwpolyline(corners, close=True)
        for corners in (square(30, 0, 5), square(35, 0, 5), square(30, 0, 5), [(50, 0), (54, 0), (54, 4)]):
            loose(space, corners)
        loose(space, [*square(60, 0, 9), (60, 0), (63, 3), (63, 5), (65, 5), (65, 3), (63, 3)])  # a keyhole
        space.add_lwpolyline([(90, 0), (94, 0), (94, 3), (92, 3), (92, 0)])  # it ends on itself
        space.add_lwpolyline([(80, 0), (84, 0), (84, 4), (80, 4), (80, 1e-4)])

    draw(tmp_path, paint)
    found, said = cad.read_dxf(tmp_path, "part.dxf")
    assert "1 line is left out, the first from (90, 0)" in said
    assert sorted(part.area for part in found.geoms) == pytest.approx([6, 8, 16, 50, 77, 142], rel=1e-4)


def test_layers(tmp_path):
    def paint(space):
        space.doc.layers.add("Frame").off()
        for layer, side in (("Top", 4), ("Bottom", 6), ("Frame", 9)):
            space.add_lwpolyline(square(-side / 2, -side / 2, side), close=True, dxfattribs={"layer": layer})
        space.doc.blocks.new("pad").add_lwpolyline(square(0, 0, 1), close=True)
        space.add_blockref("pad", (20, 0), dxfattribs={"layer": "Top"})
        space.doc.paperspace().add_circle((0, 0), 50, dxfattribs={"layer": "Top"})

    draw(tmp_path, paint)
    found, said = cad.read_dxf(tmp_path, "part.dxf")
    assert found.area == pytest.approx(37) and "has 3 layers ('Frame', 'Top', 'Bottom')" in said
    assert cad.read_dxf(tmp_path, "part.dxf", layer="top")[0].area == pytest.approx(17)
    assert cad.read_dxf(tmp_path, "part.dxf", layer=["Top", "Frame"])[0].area == pytest.approx(82)
    assert "no outlines on a layer 'Cu'; it has them on 'Frame'" in cad.read_dxf(tmp_path, "part.dxf", 2, layer="Cu")[1]
    assert "'layer' is a name" in cad.read_dxf(tmp_path, "part.dxf", 2, layer=[])[1]


def recursive(space):
    space.doc.blocks.new("loop").add_blockref("loop", (1, 0))
    space.add_blockref("loop", (0, 0))


def countless(space):
    space.doc.blocks.new("empty")
    space.add_blockref("empty", (0, 0)).grid((30000, 30000), (1, 1))


@pytest.mark.parametrize(
    ("paint", "status", "message"),
    [
        (lambda space: space.add_lwpolyline(square(30, 1, 4)), 0, "1 line is left out, the first from (30, 1)"),
        (lambda space: space.add_region(), 0, "this REGION is left out"),
        (lambda space: space.add_circle((40, 0), 3, dxfattribs={"extrusion": (0, 1, 1)}), 0, "is tilted out"),
        (lambda space: space.add_blockref("absent", (0, 0)), 2, "the block 'absent' is not in this file"),
        (lambda space: space.add_circle((1e20, 0), 3), 2, "reaches past 1e15"),
        (lambda space: space.add_open_spline(square(0, 0, 1), knots=[0, 0, 2, 0, 1, 1, 1, 1]), 2, "do not fit"),
        (recursive, 2, "one holds itself"),
        (countless, 2, "with its blocks expanded"),
    ],
)
def test_what_is_lost_is_named_with_its_line(tmp_path, paint, status, message):
    def add(space):
        paint(space)
        for region in space.query("REGION"):
            region.sat = ["400 0 1 0"]

    draw(tmp_path, nested, add)
    said = cad.read_dxf(tmp_path, "part.dxf", status)[1]
    assert message in said
    assert (tmp_path / "part.dxf").read_text().splitlines()[int(said.split(":")[1]) - 1].isupper()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: len(text) // 2], "is cut short"),
        (lambda text: text.replace("20.0", "20,0"), "with a point for decimals"),
        (lambda text: "AC1032\0\0\0", "is a DWG file"),
        (lambda text: "solid part\n", "part.dxf:1:1: error: this line should hold a DXF group code"),
        (lambda text: "0\nEOF\n", "holds no closed outline"),
    ],
)
def test_damaged_files(tmp_path, spoil, message):
    draw(tmp_path, nested)
    (tmp_path / "part.dxf").write_text(spoil((tmp_path / "part.dxf").read_text()))
    assert message in cad.read_dxf(tmp_path, "part.dxf", 2)[1]


def test_a_drawing_paints_what_its_prism_does_and_travels_with_the_results(tmp_path):
    outline, hole = [(-5, -4), (5, -4), (5, 2.3), (0, 5), (-5, 2)], square(-2, -2, 3)
    draw(tmp_path, lambda space: loose(space, outline), lambda space: loose(space, hole))
    place = {"material": "pec", "axis": "y", "span": [1, 2], "rotate": 20}
    drawn = {"shape": "dxf", "file": "part.dxf", **place}
    assert same(tmp_path, [drawn], [{"shape": "prism", "points": outline, "holes": [hole], **place}])
    assert not same(tmp_path, [drawn], [{"shape": "prism", "points": outline, **place}])
    results = solve(around([drawn]), tmp_path)
    before = impedance(results)
    shutil.move(tmp_path / "part.dxf", tmp_path / "gone")
    koshi("post", results.folder, "--no-plots")
    assert np.array_equal(impedance(results), before)
    assert (results.folder / "input_1.dxf").exists()


def test_thousands_of_holes(tmp_path):
    def paint(space):
        space.doc.blocks.new("hole").add_lwpolyline(square(0, 0, 1), close=True)
        space.add_blockref("hole", (1, 1)).grid((70, 70), (2, 2))
        loose(space, square(0, 0, 141))

    draw(tmp_path, paint)
    found = cad.read_dxf(tmp_path, "part.dxf")[0]
    assert found.area == pytest.approx(141**2 - 4900) and shapely.get_num_interior_rings(found.geoms[0]) == 4900
