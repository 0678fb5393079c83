"""A reflectarray at 10 GHz: each patch is sized so that a dipole's spherical wave leaves as one tilted beam.

usage: reflectarray.py [PLACES ALONG A SIDE]     (50 makes about 2000 of them)
"""

import math
import sys

import koshi

BEAM = 25  # degrees from the normal, towards +y
WAVELENGTH = 29.9792458  # mm, like all lengths here
K = 2 * math.pi / WAVELENGTH
CELL, CELLS_PER_PATCH = 1.25, 8
PITCH = CELL * CELLS_PER_PATCH
HEIGHT, EPSILON = 2.5, 2.2  # of the board


def reflection_phase(gap: float) -> float:
    """A grid of patches is a capacitance, in parallel with the shorted line that the grounded board makes."""
    grid = K * (EPSILON + 1) * PITCH / math.pi * -math.log(math.sin(math.pi * gap / (2 * PITCH)))
    board = math.sqrt(EPSILON) / math.tan(K * math.sqrt(EPSILON) * HEIGHT)
    return -2 * math.atan(grid - board)


def gap_for(phase: float) -> int:
    """In cells, so that every edge of a patch lies on a mesh line."""
    return max(range(1, CELLS_PER_PATCH + 1), key=lambda gap: math.cos(reflection_phase(gap * CELL) - phase))


def build(count: int = 12) -> koshi.Fdtd:
    half, focus = count * PITCH / 2, count * 5.0
    model = koshi.Fdtd(title="Reflectarray", units={"length": "mm", "frequency": "GHz"})
    model.update(frequencies=koshi.span(8, 12, 21), boundary="pml")
    across = {"lines": [-half - 10, -half, half, half + 10], "cells": [5, count * CELLS_PER_PATCH, 5]}
    model.set_mesh(x=across, y=across, z={"lines": [-10, -HEIGHT, 5, focus + 17.5], "cells": [4, 6, count * 2 + 5]})
    model.add_material("board", epsilon=EPSILON)
    model.add_box(material="board", x=[-half, half], y=[-half, half], z=[-HEIGHT, 0])
    model.add_box(material="pec", name="ground", x=[-half, half], y=[-half, half], z=-HEIGHT)

    for i in range(count):
        for j in range(count):
            x, y = -half + (i + 0.5) * PITCH, -half + (j + 0.5) * PITCH
            # The patch makes up for the way from the feed, and adds the slope that tilts the beam.
            gap = gap_for(K * (math.sqrt(x * x + y * y + focus * focus) - focus - y * math.sin(math.radians(BEAM))))
            start, size = gap // 2 * CELL - PITCH / 2, PITCH - gap * CELL
            if size > 0:
                model.add_box(material="pec", x=[x + start, x + start + size], y=[y + start, y + start + size], z=0)

    model.add_wire(material="pec", name="dipole", from_=[-6.25, 0, focus], to=[7.5, 0, focus])
    model.add_box(material="pec", name="feed's reflector", x=[-12.5, 12.5], y=[-10, 10], z=focus + 7.5)
    model.add_port(at=[CELL / 2, 0, focus], axis="x")
    model.set_run(decay=3e-3)
    model.add_far_field(frequencies=10, step=[0.5, 5])
    model.add_far_field(frequencies=10, cut="yz", step=0.5)
    return model


def report(results: koshi.Results) -> None:
    peak = results.table("far_field_peaks")
    theta, phi, gain = peak["theta_deg"][0], peak["phi_deg"][0], peak["gain_dbi"][0]
    print(f"beam at theta {theta:.1f}, phi {phi:.1f} (design {BEAM}, 90); gain {gain:.1f} dBi")


if __name__ == "__main__":
    reflectarray = build(*map(int, sys.argv[1:]))
    reflectarray.write("reflectarray.yaml")
    report(reflectarray.run("reflectarray-results"))
