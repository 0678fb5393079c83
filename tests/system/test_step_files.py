"""STEP solids through each installed tessellator, and what is said when there is none or it fails."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from tests.support import cad
from tests.support.models import box, uniform_mesh
from tests.support.program import koshi, solve
from tests.system.test_fdtd_shapes import around, check, same

PARTS = {
    "bead": "Cylinder(1) = {0, 0, -3, 0, 0, 6, 4}; Cylinder(2) = {0, 0, -3, 0, 0, 6, 1.5};"
    "BooleanDifference(3) = {Volume{1}; Delete;}{Volume{2};};",
    "blocks": "Box(1) = {-4, -3, -2, 5, 4, 3}; Box(2) = {1, -3, -2, 3, 6, 2};",
}
HEADER = "ISO-10303-21;\nHEADER;\nENDSEC;\nDATA;\nENDSEC;\n"
needs_gmsh = pytest.mark.skipif(not shutil.which("gmsh"), reason="Gmsh writes the test parts")


def write_part(folder, name):
    (folder / "part.geo").write_text(f'SetFactory("OpenCASCADE"); {PARTS[name]} Save "part.step";\n')
    subprocess.run(["gmsh", "part.geo", "-parse_and_exit"], cwd=folder, check=True, capture_output=True)


def step(**keys):
    return {"shape": "step", "file": "part.step", **keys}


def only(folder, program=None, script=None):
    """An environment with one tessellator, or a script in its place, and a temporary folder of its own."""
    for name in ("bin", "temporary"):
        (folder / name).mkdir()
    if script:
        (folder / "bin" / program).write_text(f"#!{sys.executable}\n{script}\n")
        (folder / "bin" / program).chmod(0o755)
    elif program:
        (folder / "bin" / program).symlink_to(shutil.which(program) or pytest.skip(f"{program} is not installed"))
    return {"PATH": str(folder / "bin"), "TMPDIR": str(folder / "temporary")}


@needs_gmsh
@pytest.mark.parametrize("program", ["occt-draw", "gmsh"])
def test_volumes_in_the_files_own_unit(tmp_path, program):
    write_part(tmp_path, "bead")
    text = (tmp_path / "part.step").read_text().replace(".MILLI.", ".CENTI.").replace("\n", "\r\n")
    (tmp_path / "odd [name] $x;.stp").write_bytes(text.encode("utf-8-sig"))
    shape = step(materials=["copper", "fr4"], file="odd [name] $x;.stp")
    shapes, said = cad.read_shapes(tmp_path, shape, env=only(tmp_path, program))
    assert said == "" and [shape["material"] for shape in shapes] == ["copper", "fr4"]
    volumes = np.pi * 6e3 * np.array([1.5**2, 4**2 - 1.5**2])
    assert [cad.volume_of(shape) for shape in shapes] == pytest.approx(volumes, rel=0.005)
    assert not os.listdir(tmp_path / "temporary")


@needs_gmsh
def test_solids_paint_what_boxes_do_and_travel_with_the_results(tmp_path):
    write_part(tmp_path, "blocks")
    move = {"translate": [0, 1, 2]}
    boxes = [box("glass", [-4, 1], [-3, 1], [-2, 1], **move), box("pec", [1, 4], [-3, 3], [-2, 0], **move)]
    assert same(tmp_path, [step(materials=["glass", "pec"], **move)], boxes)
    results = solve(around([step(materials=["none", "pec"])]), tmp_path)
    said = check(tmp_path, around([step(materials=["pec"])]), status=2)
    assert "has 2 solids" in said and "1 spans [-4, 1] [-3, 1] [-2, 1]; 2 spans [1, 4]" in said
    (tmp_path / "part.step").unlink()
    koshi("post", results.folder, "--no-plots")


@needs_gmsh
def test_facets_do_not_hide_a_symmetry(tmp_path):
    write_part(tmp_path, "bead")
    keys = {**around([]), "mesh": uniform_mesh(2, 8), "boundary": "pml", "ports": [], "plane_wave": {"theta": 0}}
    part = step(materials=["pec", "glass"], rotate=11)
    assert "write symmetry: {x: electric, y: magnetic}" in check(tmp_path, {**keys, "geometry": [part]})
    shifted = {**keys, "geometry": [{**part, "translate": [0.2, 0, 0]}], "symmetry": {"x": "electric"}}
    assert "has no mirror image" in check(tmp_path, shifted, status=2)


@pytest.mark.parametrize(
    ("program", "script", "message"),
    [
        (None, None, "STEP files need Open CASCADE or Gmsh; install one"),
        ("gmsh", "import time; time.sleep(60)", "gmsh had not cut"),
        ("gmsh", "import time; time.sleep(60)", "after 0.3 s; install Open CASCADE"),
        ("occt-draw", "import time; time.sleep(60)", "after 0.3 s; raise 'time_limit'"),
        ("occt-draw", "raise SystemExit(1)", "occt-draw could not make solids"),
        ("gmsh", "open('done', 'w'); open('solid_1.stl', 'w')", "solid 1 of"),
    ],
)
def test_a_missing_or_failing_tessellator(tmp_path, program, script, message):
    (tmp_path / "part.step").write_text(HEADER + "END-ISO-10303-21;\n")
    shape = step(material="pec", time_limit="0.3 s" if "sleep" in str(script) else "60 s")
    said = cad.read_shapes(tmp_path, shape, 2, only(tmp_path, program, script))[1]
    assert message in said and "model.yaml:1:" in said
    assert not os.listdir(tmp_path / "temporary")


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"\x1f\x8b\x08\0\0\0", "unpack it"),
        (b"", "does not begin"),
        (HEADER.encode(), "part.step:6:1: error: the file stops"),
    ],
)
def test_damaged_files(tmp_path, contents, message):
    (tmp_path / "part.step").write_bytes(contents)
    assert message in cad.read_shapes(tmp_path, step(material="pec"), 2)[1]
