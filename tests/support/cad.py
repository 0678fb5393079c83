"""What koshi reads from DXF and STEP files, and what ezdxf and Shapely make of a drawing. In millimetres."""

import json
from functools import reduce
from pathlib import Path

import numpy as np
import shapely
from ezdxf import disassemble, path, render

from tests.support.models import model
from tests.support.program import BUILD, koshi


def read_shapes(folder, shape, status=0, env=None):
    """The shapes that one entry of `geometry` gives, and the messages."""
    keys = model(frequencies=1, plane_wave={"theta": 0}, geometry=[shape])
    (Path(folder) / "model.yaml").write_text(json.dumps(keys))
    done = koshi(Path(folder) / "model.yaml", program=BUILD / "tests/conformance/list_shapes", status=status, env=env)
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def read_dxf(folder, file, status=0, **keys):
    shapes, said = read_shapes(
        folder, {"shape": "dxf", "material": "pec", "file": str(file), "span": 0, **keys}, status
    )
    rings = [[1e3 * np.array(ring) for ring in shape["rings"]] for shape in shapes]
    return shapely.MultiPolygon([(own[0], own[1:]) for own in rings]), said


def triangles_of(shape):
    return 1e3 * np.array(shape["triangles"]).reshape(-1, 3, 3)


def volume_of(shape):
    return abs(np.linalg.det(triangles_of(shape)).sum()) / 6


def fill(lines):
    """What some lines enclose. An outline within another is a hole in it."""
    size = np.ptp(np.concatenate(lines), axis=0).max()
    ends = np.array([line[end] for line in lines for end in (0, -1)])
    for line in lines:  # ends that all but meet take the place of the first of them
        for end in (0, -1):
            line[end] = ends[np.argmax(np.hypot(*(ends - line[end]).T) < 1e-5 * size)]
    chains = shapely.get_parts(shapely.line_merge(shapely.MultiLineString(lines)))
    rest = shapely.union_all([chain for chain in chains if not chain.is_ring], grid_size=1e-6 * size)
    shells = []
    for ring in [chain for chain in chains if chain.is_ring] + [
        face.exterior for face in shapely.polygonize(shapely.get_parts(rest)).geoms
    ]:
        shell = shapely.Polygon(ring)
        if all(shell.symmetric_difference(other).area > 1e-4 * shell.area for other in shells):
            shells.append(shell)
    shells.sort(key=lambda shell: -shell.area)
    areas = {}
    for number, shell in enumerate(shells):
        parent = next((n for n in reversed(range(number)) if shells[n].contains(shell)), None)
        if parent in areas:
            areas[parent] -= shell
        else:
            areas[number] = shell
    return shapely.union_all(list(areas.values()))


def outside_reading(document, flatness):
    """By layer, in the drawing's own unit."""

    def flatten(curve):
        return np.array([point.vec2 for point in curve.flattening(flatness)])

    lines, filled = {}, {}
    for entity in disassemble.recursive_decompose(document.modelspace()):
        kind, layer = entity.dxftype(), entity.dxf.layer
        if kind == "HATCH":
            loops = [shapely.make_valid(shapely.Polygon(flatten(loop))).buffer(0) for loop in path.from_hatch(entity)]
            filled.setdefault(layer, []).append(reduce(shapely.symmetric_difference, loops))
        elif kind in ("LWPOLYLINE", "POLYLINE") and entity.has_width:
            faces = render.TraceBuilder.from_polyline(entity, 256).faces_wcs(entity.ocs(), elevation_of(entity))
            filled.setdefault(layer, []).extend(
                shapely.make_valid(shapely.Polygon([p.vec2 for p in face])) for face in faces
            )
        elif kind in ("SOLID", "TRACE", "3DFACE"):
            filled.setdefault(layer, []).append(shapely.Polygon(flatten(path.make_path(entity))))
        elif kind in ("LINE", "ARC", "CIRCLE", "ELLIPSE", "SPLINE", "LWPOLYLINE", "POLYLINE"):
            lines.setdefault(layer, []).append(flatten(path.make_path(entity)))
    for layer, own in lines.items():
        filled.setdefault(layer, []).append(fill(own))
    return {layer: shapely.union_all(parts) for layer, parts in filled.items()}


def elevation_of(polyline):
    return polyline.dxf.elevation if polyline.dxftype() == "LWPOLYLINE" else polyline.dxf.elevation.z


def mismatch(found, wanted):
    return shapely.make_valid(found).symmetric_difference(wanted).area / wanted.area
