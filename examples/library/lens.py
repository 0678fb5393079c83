"""A Luneburg lens as voxels. Its permittivity, 2 - (r / R)², brings a plane wave to a focus on its far surface.

usage: lens.py [RADIUS IN MM]     (the wavelength is 30 mm)
"""

import sys

import koshi
import numpy as np

CELL = 1.5  # mm
GRADES = 20  # of permittivity


def build(radius: int = 45) -> koshi.Fdtd:
    count = 2 * round(radius / CELL)  # voxels across
    model = koshi.Fdtd(title="Luneburg lens", units={"length": "mm", "frequency": "GHz"}, frequencies=10)
    axis = {"lines": [-radius - 12, -radius, radius, radius + 12], "cells": [8, count, 8]}
    model.update(boundary="pml", mesh={"x": axis, "y": axis, "z": axis})
    for grade in range(1, GRADES + 1):
        model.add_material(f"grade{grade}", epsilon=1 + grade / GRADES)

    x, y, z = np.meshgrid(*[(2 * np.arange(count) + 1 - count) / count] * 3, indexing="ij", sparse=True)
    grades = np.floor(GRADES * np.maximum(0, 1 - (x * x + y * y + z * z)) + 0.5).astype(np.uint8)
    extent = [-radius, radius]
    model.add_voxels(file=grades, x=extent, y=extent, z=extent, materials=["none", *model["materials"]])

    model.set_plane_wave(theta=180)  # from below
    model.set_run(decay=3e-3)
    model.add_near_field(line={"x": 0, "y": 0})
    model.add_near_field(plane={"y": 0}, overlay=False)
    return model


def report(results: koshi.Results) -> None:
    field, z = np.abs(results.array("near_field_1")[0, 0, 0, 0]), results.array("near_field_1_z")  # E along x
    print(f"focus at z = {1000 * z[field.argmax()]:.1f} mm, with {field.max():.1f} times the incident field")


if __name__ == "__main__":
    lens = build(*map(int, sys.argv[1:]))
    lens.write("lens.yaml")
    report(lens.run("lens-results"))
