"""With `symmetry`, every result is that of the whole model on the same mesh, and a false symmetry is refused."""

import json

import numpy as np
import pytest

from tests.support.models import box, impedance, microstrip_board, model, patch, turned, uniform_mesh, wire
from tests.support.program import koshi, solve

RUN = {"steps": 500, "decay": 0}
PHASORS = ("_re", "_im")


def assert_same_tables(found, wanted, tolerance=2e-3):
    """Columns in the tables' own units are compared; the rest are worked out from those."""
    names = sorted(path.stem for path in wanted.folder.glob("*.csv"))
    assert sorted(path.stem for path in found.folder.glob("*.csv")) == names
    compared = 0
    for name in set(names) - {"convergence", "waveforms"}:
        ours, theirs = found.table(name), wanted.table(name)
        if name.startswith("surface_current"):
            ours, theirs = (in_order(table) for table in (ours, theirs))
        phasors = [np.nanmax(np.abs(theirs[key])) for key in theirs if key.endswith(PHASORS)]
        for key, values in theirs.items():
            if values.dtype.kind != "f" or key.endswith(("_db", "_dbi", "_dbsm", "_deg", "vswr")):
                continue
            if name.startswith("sar") and key in ("x_m", "y_m", "z_m"):  # a peak has its images
                assert np.allclose(np.abs(ours[key]), np.abs(values))
                continue
            scale = max(phasors) if key.endswith(PHASORS) else np.abs(np.nan_to_num(values)).max()
            assert np.array_equal(np.isnan(ours[key]), np.isnan(values)), (name, key)
            assert np.abs(np.nan_to_num(ours[key] - values)).max() <= tolerance * scale + 1e-12, (name, key)
            compared += 1
    assert compared >= 5


def in_order(table):
    order = np.lexsort([np.round(table[key], 9) for key in ("x_m", "y_m", "z_m")])
    return {key: values[order] for key, values in table.items()}


def assert_part_gives_whole(keys, symmetry, folder, tolerance=2e-3):
    whole = solve(keys, folder / "whole")
    part = solve({**keys, "symmetry": symmetry}, folder / "part")
    assert np.prod(part.summary["cells"]) * 2 ** len(symmetry) == np.prod(whole.summary["cells"])
    assert len(part.summary["warnings"]) <= len(whole.summary["warnings"]), part.summary["warnings"]
    assert_same_tables(part, whole, tolerance)
    return part, whole


def loaded_dipole():
    """It has all three planes, with ports, loads and probes in them, through them and off them."""
    twice = {"count": 2, "rotate": {"axis": "x", "angle": 180}}
    return model(
        frequencies=[2.2, 2.6],
        mesh=uniform_mesh(4, 32, 28, 40),
        run=RUN,
        materials={"meat": {"epsilon": 3, "conductivity": 0.2, "density": 1000}},
        geometry=[
            wire([0, 0, -24], [0, 0, 24], radius=0.4),
            box("meat", [8, 20], [-12, 12], [-16, 16], repeat={"count": 2, "rotate": 180}),
            box("copper", [-4, 4], 12, [-20, 20], repeat=twice),
            box("pec", [-4, 4], [-4, 4], 24, repeat=twice),
        ],
        ports=[{"from": [0, 0, -4], "to": [0, 0, 4], "impedance": 70}],
        loads=[{"from": [0, 0, 12], "to": [0, 0, 16], "resistance": 20, "inductance": "1 nH", "repeat": twice}],
        probes=[{"from": [-4, -8, -20], "to": [-4, -8, 8]}, {"from": [-8, -4, -12], "to": [4, -4, -12]}],
        outputs=[
            {"type": "far_field", "step": 20},
            {"type": "near_field", "plane": {"y": -8}},
            {"type": "near_field", "field": "h", "x": [-12, 4], "y": [-16, -8], "z": [4, 12]},
            {"type": "losses"},
            {"type": "sar", "masses": ["1 g"]},
            {"type": "surface_current"},
        ],
    )


@pytest.mark.parametrize(
    "symmetry", [{"z": "electric"}, {"x": "magnetic"}, {"x": "magnetic", "y": "magnetic", "z": "electric"}]
)
def test_every_table_of_an_antenna_is_that_of_the_whole(tmp_path, symmetry):
    part, _ = assert_part_gives_whole(loaded_dipole(), symmetry, tmp_path)
    before = {path.name: path.read_bytes() for path in part.folder.glob("*.csv")}
    koshi("post", part.folder, "--no-plots")
    assert before == {path.name: path.read_bytes() for path in part.folder.glob("*.csv")}


def test_cross_sections_about_planes_off_the_origin(tmp_path):
    keys = model(
        frequencies=[2, 3],
        mesh=uniform_mesh(4, (-20, 36), (-32, 24), 28),
        run=RUN,
        materials={"glass": {"epsilon": 3, "conductivity": 0.1}},
        geometry=[
            {"shape": "sphere", "material": "glass", "center": [8, -4, 0], "radius": 15},
            {"shape": "cone", "material": "pec", "from": [8, -4, -7], "to": [8, -4, 13], "radius": 9.3},
        ],
        plane_wave={"theta": 0},
        outputs=[{"type": "far_field", "step": 30}, {"type": "losses"}, {"type": "near_field", "plane": {"z": -16}}],
    )
    symmetry = {"x": {"kind": "electric", "at": 8}, "y": {"kind": "magnetic", "at": -4}}
    assert_part_gives_whole(keys, symmetry, tmp_path, 0.01)


def pair(sign, **keys):
    defaults = {
        "frequencies": [2.2, 2.6],
        "mesh": uniform_mesh(4, 32, 20, (0, 40)),
        "boundary": {"z": ["pec", "pml"]},
        "run": RUN,
        "excite": "together",
        "geometry": [wire([x, 0, 0], [x, 0, 28]) for x in (-12, 12)],
        "ports": [{"at": [x, 0, 2], "axis": "z", "amplitude": volts} for x, volts in ((-12, sign), (12, 1))],
        "outputs": [{"type": "far_field", "step": 30}],
    }
    return model(**{**defaults, **keys})


@pytest.mark.parametrize(("sign", "kind"), [(1, "magnetic"), (-1, "electric")])
def test_a_pair_of_ports_over_a_ground(tmp_path, sign, kind):
    assert_part_gives_whole(pair(sign), {"x": kind}, tmp_path)
    assert_part_gives_whole(turned(pair(sign)), {"y": kind}, tmp_path / "turned")


def test_the_automatic_mesh_of_half_a_patch(tmp_path):
    keys = patch("ptfe", outputs=[{"type": "far_field", "frequencies": [5.9], "step": 30}])
    whole, half = solve(keys, tmp_path / "whole"), solve({**keys, "symmetry": {"y": "magnetic"}}, tmp_path / "half")
    assert not half.summary["warnings"]
    assert half.summary["cells"][1] <= whole.summary["cells"][1] / 2 + 1
    assert np.abs(impedance(half) - impedance(whole)).max() < 0.01 * np.abs(impedance(whole)).max()
    assert abs(half.table("far_field_peaks")["gain_dbi"] - whole.table("far_field_peaks")["gain_dbi"]) < 0.03


def check(keys, folder, *options, status=0):
    (folder / "model.yaml").write_text(json.dumps(keys))
    done = koshi("check", folder / "model.yaml", "--threads", 1, *options, status=status)
    return done.stdout + done.stderr


def test_pictures_show_the_whole(tmp_path):
    keys = loaded_dipole()
    check(keys, tmp_path, "-o", tmp_path / "whole")
    check({**keys, "symmetry": {"y": "magnetic", "z": "electric"}}, tmp_path, "-o", tmp_path / "part")
    pictures = sorted((tmp_path / "whole").rglob("section_*.png"))
    assert len(pictures) >= 3
    for path in pictures:
        assert (tmp_path / "part" / path.relative_to(tmp_path / "whole")).read_bytes() == path.read_bytes()


def with_shape(*shapes):
    keys = patch("ptfe", symmetry={"y": "magnetic"})
    return {**keys, "geometry": [*keys["geometry"], *shapes]}


def prism(points):
    return {"shape": "prism", "material": "pec", "span": 5, "points": points}


def ball(y, radius):
    return {"shape": "sphere", "material": "board", "center": [0, y, 8], "radius": radius}


WAVE = {**pair(1), "ports": [], "excite": "each", "symmetry": {"x": "magnetic"}}
FALSE = [
    (with_shape(box("pec", [10, 12], [-3, 3.02], 1.575)), "shape 4 has no mirror image"),
    (with_shape(box("air", [0, 0.2], [4, 4.2], 1.575)), "shape 4 has no mirror image"),
    (with_shape(box("pec", [9, 10], [0, 2], 4), box("copper", [9, 10], [-2, 0], 4)), "no mirror image"),
    (with_shape(prism([[0, -4], [5, 0.05], [0, 4]])), "shape 4 has no mirror image"),
    (with_shape(ball(4, 2), ball(-4, 2.02)), "no mirror image"),
    (with_shape(wire([0, 3, 0], [1, 4, 6]), wire([0, -3, 0], [1, -4, 6.1])), "no mirror image"),
    (with_shape(wire([0, 3, 2], [0, 3, 6], radius=0.1), wire([0, -3, 2], [0, -3, 6])), "no mirror image"),
    (patch("ptfe", symmetry={"y": "electric"}), "port 1 lies in it; make the plane magnetic"),
    (patch("ptfe", symmetry={"x": "magnetic"}), "port 1 has no like port at its mirror image"),
    ({**loaded_dipole(), "symmetry": {"z": "magnetic"}}, "port 1 runs through it; make the plane electric"),
    (pair(-1, symmetry={"x": "magnetic"}), "an amplitude of -1"),
    (pair(1, symmetry={"x": "magnetic"}, excite="each"), "write 'excite: together'"),
    (pair(1, symmetry={"x": "magnetic"}, loads=[{"at": [12, 0, 10], "axis": "z", "resistance": 5}]), "no like load"),
    (pair(1, symmetry={"x": "magnetic"}, boundary={"x": ["pec", "pml"]}), "the two walls of x differ"),
    (pair(1, symmetry={"x": "magnetic"}, boundary="periodic"), "x is periodic"),
    (pair(1, symmetry={"x": "magnetic"}, boundary="pec", mesh={"x": {"range": [-30, 31]}}), "not in the middle"),
    (pair(1, symmetry={"x": "magnetic"}, rules="openfdtd"), "OpenFDTD's rules have no symmetry"),
    ({**WAVE, "plane_wave": {"theta": 10}}, "does not travel along it"),
    ({**WAVE, "plane_wave": {"theta": 0}}, "the wave's E must lie in a magnetic plane"),
]


@pytest.mark.parametrize(("keys", "message"), FALSE)
def test_a_false_symmetry_is_refused(tmp_path, keys, message):
    said = check(keys, tmp_path, status=2)
    assert message in said and "model.yaml:1:" in said


def test_matter_counts_and_not_how_it_was_drawn(tmp_path):
    halves = [box("pec", [9, 12], [-3, 1], 5), prism([[9, 1], [12, 1], [12, 3], [9, 3]])]
    hidden = [box("board", [-9, -5], [2, 3], [0.2, 1]), wire([0, -3, 3], [0, 1, 3]), wire([0, 1, 3], [0, 3, 3])]
    said = check(with_shape(*halves, *hidden), tmp_path)
    assert "half of the model" in said and "write symmetry" not in said


def test_check_points_out_an_unused_symmetry(tmp_path):
    assert "write symmetry: {y: magnetic}\n" in check(patch("ptfe"), tmp_path)
    assert "an eighth of it would do: write symmetry: {x: magnetic, y: magnetic, z: electric}" in check(
        {**loaded_dipole(), "symmetry": {"y": "magnetic"}}, tmp_path
    )
    moved = {**WAVE, "symmetry": {}, "plane_wave": {"theta": 0}, "geometry": [box("pec", [0, 16], [-4, 4], 8)]}
    assert "{x: {kind: electric, at: 8}, y: magnetic}" in check(moved, tmp_path)
    assert "symmetr" not in check({**with_shape(ball(4, 2)), "symmetry": {}}, tmp_path).replace(str(tmp_path), "")


def line(geometry, window, kind="mode", **keys):
    """30 mm along z in a closed box, with a bead in the middle."""
    ports = [
        {"type": kind, "travel": way, "from": [-window[0], -window[1], z], "to": [*window, z]}
        for z, way in ((0, "+z"), (30, "-z"))
    ]
    defaults = {
        "frequencies": [9, 10],
        "boundary": "pec",
        "mesh": uniform_mesh(1, 12, 12, (0, 30)),
        "run": {"steps": 1200, "decay": 0},
        "materials": {"bead": {"epsilon": 2, "conductivity": 0.05}},
        "geometry": [box("bead", [-5, 5], [-5, 5], [13, 17]), *geometry],
        "ports": ports,
        "outputs": [{"type": "losses"}],
    }
    return model(**{**defaults, **keys})


def rod(material, radius, x=0):
    return {"shape": "cylinder", "material": material, "from": [x, 0, 0], "to": [x, 0, 30], "radius": radius}


SHIELD = box("pec", [-12, 12], [-12, 12], [0, 30])
BEAD = box("bead", [-3, 3], [-3, 3], [13, 17])
LINES = {
    "guide": (
        line([], [12, 6], kind="waveguide", mesh=uniform_mesh(1, 12, 6, (0, 30))),
        {"x": "magnetic", "y": "electric"},
    ),
    "round guide": (line([SHIELD, rod("air", 11.3), BEAD], [11.3, 11.3]), {"x": "magnetic", "y": "electric"}),
    "coax": (line([SHIELD, rod("air", 5.4), BEAD, rod("pec", 2.3)], [5.4, 5.4]), {"x": "magnetic", "y": "magnetic"}),
    "two strips": (
        line([box("pec", [-3, 3], y, [0, 30]) for y in (-2, 2)], [12, 12], boundary="pmc", frequencies=[4, 5]),
        {"x": "magnetic", "y": "electric"},
    ),
}


@pytest.mark.parametrize("name", LINES)
def test_a_halved_line_or_guide_has_the_ports_of_the_whole(tmp_path, name):
    keys, symmetry = LINES[name]
    assert_part_gives_whole(keys, symmetry, tmp_path, 0.005)
    advice = ", ".join(f"{axis}: {kind}" for axis, kind in symmetry.items())
    assert f"write symmetry: {{{advice}}}" in check(keys, tmp_path)


def test_a_halved_microstrip(tmp_path):
    strips = [([0, 20], [-1.2, 1.2]), ([8, 12], [-5, 5])]
    keys = microstrip_board(strips, [0, 20], [-9, 9], [(0, 0, "+x"), (20, 0, "-x")], frequencies=[4, 8, 12])
    whole, half = solve(keys, tmp_path / "whole"), solve({**keys, "symmetry": {"y": "magnetic"}}, tmp_path / "half")
    assert not half.summary["warnings"]
    assert np.abs(impedance(half) / impedance(whole) - 1).max() < 0.02


@pytest.mark.parametrize(
    ("name", "symmetry", "modes", "message"),
    [
        ("guide", {"x": "electric"}, None, "has E along it; make the plane magnetic"),
        ("guide", {"z": {"kind": "magnetic", "at": 15}}, None, "must run along the middle"),
        ("round guide", {"x": "electric"}, None, "has a mode that the electric plane across x does not keep"),
        ("round guide", {"x": "magnetic"}, 2, "has several modes"),
        ("two strips", {"y": "magnetic"}, None, "port 1 "),
        ("coax", {"x": "electric"}, None, "port 1 "),
    ],
)
def test_a_mode_without_the_symmetry_is_refused(tmp_path, name, symmetry, modes, message):
    keys = {**LINES[name][0], "symmetry": symmetry}
    if modes:
        keys["ports"] = [{**port, "modes": modes} for port in keys["ports"]]
    assert message in check(keys, tmp_path, status=2)
