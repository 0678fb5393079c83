"""Building blocks for FDTD test models, in millimetres and gigahertz."""

import numpy as np

C0 = 299792458.0
ETA0 = 4e-7 * np.pi * C0


def model(**keys):
    return {"koshi": 1, "kind": "fdtd", "units": {"length": "mm", "frequency": "GHz"}, **keys}


def uniform_mesh(cell, x, y=None, z=None):
    """Each axis is a half width or a (low, high) pair; y and z default to x."""
    mesh = {}
    for name, extent in zip("xyz", (x, y or x, z or x), strict=True):
        low, high = extent if isinstance(extent, tuple) else (-extent, extent)
        mesh[name] = {"lines": [low, high], "cells": [round((high - low) / cell)]}
    return mesh


def box(material, x, y, z, **more):
    return {"shape": "box", "material": material, "x": x, "y": y, "z": z, **more}


def wire(start, end, **more):
    return {"shape": "wire", "material": "pec", "from": start, "to": end, **more}


def dipole(half_box=60, **keys):
    """A dipole 55 mm long in 5 mm cells, resonant near 2.4 GHz."""
    defaults = {
        "frequencies": {"from": 2, "to": 3, "points": 11},
        "mesh": uniform_mesh(5, half_box, z=half_box + 2.5),
        "boundary": "pml",
        "geometry": [wire([0, 0, -27.5], [0, 0, 27.5])],
        "ports": [{"at": [0, 0, 0], "axis": "z"}],
    }
    return model(**{**defaults, **keys})


def turned(value):
    """The same model with x renamed y, y renamed z and z renamed x."""
    following = dict(zip("xyz", "yzx", strict=True))
    if isinstance(value, list):
        return [turned(item) for item in value]
    if not isinstance(value, dict):
        return value
    result = {}
    for key, item in value.items():
        if key in ("at", "from", "to", "center", "radii") and isinstance(item, list):
            result[key] = [item[2], item[0], item[1]]
        else:
            result[following.get(key, key)] = following[item] if key == "axis" else turned(item)
    return result


def impedance(results, port=1):
    table = results.table("ports")
    return (table["r_ohm"] + 1j * table["x_ohm"])[table["port"] == port]


_PATCH_KEYS = ("length", "width", "h", "offset", "board", "epsilon", "loss_tangent", "band")
PATCHES = {
    "fr4": dict(zip(_PATCH_KEYS, (28.5, 37, 1.6, 7, 70, 4.3, 0.02, (2, 3)), strict=True)),
    "ptfe": dict(zip(_PATCH_KEYS, (16, 20, 1.575, 3.2, 40, 2.2, 0.001, (5, 6.6)), strict=True)),
    "ceramic": dict(zip(_PATCH_KEYS, (12.5, 18, 2.54, 2.6, 40, 10.2, 0.002, (2.9, 4)), strict=True)),
}


def patch(name, **keys):
    """A probe-fed patch on a square board, with no mesh given."""
    size = PATCHES[name]
    board, h, feed = [-size["board"] / 2, size["board"] / 2], size["h"], -size["offset"]
    defaults = {
        "parameters": {"length": size["length"]},
        "frequencies": {"from": size["band"][0], "to": size["band"][1], "points": 1001},
        "boundary": "pml",
        "materials": {"board": {"epsilon": size["epsilon"], "loss_tangent": size["loss_tangent"]}},
        "geometry": [
            box("board", board, board, [0, h]),
            box("pec", board, board, 0),
            box("pec", ["-length/2", "length/2"], [-size["width"] / 2, size["width"] / 2], h),
        ],
        "ports": [{"from": [feed, 0, 0], "to": [feed, 0, h]}],
    }
    return model(**{**defaults, **keys})


def microstrip_board(strips, x, y, ports, **keys):
    """The board of Sheen, Ali, Abouzahra and Kong (1990). Strips are (x, y) ranges, and ports (x, y, travel)."""
    h = 0.794
    defaults = {
        "frequencies": {"from": 1, "to": 20, "points": 381},
        "boundary": "pml",
        "materials": {"duroid": {"epsilon": 2.2}},
        "geometry": [box("duroid", x, y, [0, h]), box("pec", x, y, 0), *(box("pec", *strip, h) for strip in strips)],
        "ports": [{"type": "microstrip", "from": [u, v, 0], "to": [u, v, h], "travel": way} for u, v, way in ports],
    }
    return model(**{**defaults, **keys})


def sheen_patch(**keys):
    strips = [([0, 12.45], [0, 16]), ([1.95, 4.28], [-14, 0])]
    return microstrip_board(strips, [-5, 17.45], [-14, 21], [(3.115, -14, "+y")], **keys)


def sheen_filter(**keys):
    strips = [([0, 20.32], [0, 2.54]), ([5.65, 8.063], [-10, 0]), ([12.257, 14.67], [2.54, 12.54])]
    return microstrip_board(strips, [-4, 24.32], [-10, 12.54], [(6.8565, -10, "+y"), (13.4635, 12.54, "-y")], **keys)


def wr90(length=50, **keys):
    ends = ((0, "+x"), (length, "-x"))
    defaults = {
        "frequencies": {"from": 8.2, "to": 12.4, "points": 22},
        "boundary": "pec",
        "ports": [{"type": "waveguide", "from": [x, 0, 0], "to": [x, 22.86, 10.16], "travel": way} for x, way in ends],
    }
    return model(**{**defaults, **keys})


def dips(frequencies, levels, below):
    """The frequencies of the local minima that lie under a level."""
    inner = levels[1:-1]
    return frequencies[1:-1][(inner < levels[:-2]) & (inner <= levels[2:]) & (inner < below)]


def coaxial_junction(steps):
    """A square coax and a square guide with two modes, end to end in a small box: every kind of sheet and drive."""
    ends = ((3, "+x", 1), (21, "-x", 2))
    return model(
        frequencies={"from": 22, "to": 24, "points": 3},
        mesh={axis: {"lines": [0, cells], "cells": [cells]} for axis, cells in zip("xyz", (24, 8, 8), strict=True)},
        boundary="pec",
        geometry=[box("copper", [0, 11], [3, 5], [3, 5]), wire([11, 5, 4], [11, 8, 4])],
        ports=[{"type": "mode", "from": [x, 0, 0], "to": [x, 8, 8], "travel": way, "modes": n} for x, way, n in ends],
        pulse={"width": "60 ps"},
        run={"steps": steps, "decay": 0},
    )
