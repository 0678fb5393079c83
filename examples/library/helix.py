"""An axial-mode helix for 2.4 GHz, tapered towards its tip for a purer circular polarisation.

usage: helix.py [TURNS]     (a negative number winds it left-handed)
"""

import sys

import koshi
import numpy as np

RADIUS, TIP_RADIUS, PITCH, GAP = 20.0, 14.0, 28.0, 4.0  # mm
PIECES = 16  # straight ones, in each turn


def build(turns: int = 5) -> koshi.Fdtd:
    model = koshi.Fdtd(title="Helix", units={"length": "mm", "frequency": "GHz"})
    model.update(frequencies=koshi.span(2, 2.8, 41), boundary="pml")
    height = GAP * np.ceil(1 + abs(turns) * PITCH / GAP) + 24
    across = {"lines": [-72, 72], "cells": 36}
    model.set_mesh(x=across, y=across, z={"lines": [-20, height], "cells": (height + 20) / GAP})
    model.add_cylinder(material="pec", name="plate", from_=[0, 0, 0], to=[0, 0, 0], radius=55)

    share = np.linspace(0, 1, abs(turns) * PIECES + 1)
    radius, angle = RADIUS + (TIP_RADIUS - RADIUS) * share**4, 2 * np.pi * turns * share
    points = np.column_stack([radius * np.cos(angle), radius * np.sin(angle), GAP + abs(turns) * PITCH * share])
    for start, end in zip(points[:-1], points[1:], strict=True):
        model.add_wire(material="pec", from_=start, to=end, radius=0.5)

    model.add_port(from_=[RADIUS, 0, 0], to=[RADIUS, 0, GAP], impedance=140)
    model.set_run(decay=3e-3)
    model.add_far_field(frequencies=2.4, cut="xz", components=["right", "left"])
    return model


def report(results: koshi.Results) -> None:
    cut = results.table("far_field")  # its first row looks along the axis
    right, left, ratio = cut["right_db"][0], cut["left_db"][0], cut["axial_ratio_db"][0]
    print(f"on the axis: right-handed {right:.1f} dBi, left-handed {left:.1f} dBi; axial ratio {ratio:.1f} dB")


if __name__ == "__main__":
    helix = build(*map(int, sys.argv[1:]))
    helix.write("helix.yaml")
    report(helix.run("helix-results"))
