"""Holds the DXF files in REFERENCE to ezdxf's reading, and the STEP files to the volumes that Gmsh integrates."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import ezdxf
import numpy as np
import shapely

from tests.support import cad

TOLERANCE = 0.005
MASSES = """SetFactory("OpenCASCADE"); Geometry.OCCTargetUnit = "MM"; solids() = ShapeFromFile("part.step");
For n In {0:#solids()-1}
  Printf("volume %.9g", Mass Volume{solids(n)});
EndFor
"""


def check_drawing(file, scratch):
    layers = cad.outside_reading(ezdxf.readfile(file), 1e-4)
    wanted = shapely.union_all(list(layers.values()))
    if wanted.area == 0:
        _, said = cad.read_dxf(scratch, file, status=2, unit="mm")
        return "no outline, by both readers", "holds no closed outline" in said
    error = cad.mismatch(cad.read_dxf(scratch, file, unit="mm")[0], wanted)
    return f"{100 * error:.3f} % of the area differs", error < TOLERANCE


def check_solids(file, scratch):
    if not shutil.which("gmsh"):
        return "skipped, as Gmsh is not installed", True
    shutil.copyfile(file, scratch / "part.step")
    (scratch / "mass.geo").write_text(MASSES)
    said = subprocess.run(["gmsh", "mass.geo", "-parse_and_exit"], cwd=scratch, capture_output=True, text=True).stdout
    wanted = np.abs(np.array(re.findall(r"volume (\S+)", said), dtype=float))
    shapes, _ = cad.read_shapes(scratch, {"shape": "step", "material": "pec", "file": str(file)})
    error = np.abs(np.array([cad.volume_of(shape) for shape in shapes]) / wanted - 1).max()
    return f"{len(shapes)} solids, whose volumes differ by up to {100 * error:.3f} %", error < TOLERANCE


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", type=Path)
    parser.add_argument("--device", help="not used")
    reference = parser.parse_args().reference.resolve()
    checks = {".dxf": check_drawing, ".step": check_solids, ".stp": check_solids}
    passed = []
    with tempfile.TemporaryDirectory() as scratch:
        for file in sorted([*(reference / "formats").rglob("*"), *(reference / "boards").rglob("*")]):
            if file.suffix.lower() in checks:
                finding, holds = checks[file.suffix.lower()](file, Path(scratch))
                print(f"{'ok  ' if holds else 'FAIL'} {file.name}: {finding}")
                passed.append(holds)
    print(f"DXF and STEP: {sum(passed)} of {len(passed)} files passed")
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
