"""Resonances of three probe-fed patches by openEMS, on ever finer meshes. Takes about twenty minutes on one core.

usage: openems_patch.py FOLDER [PATCH]...

Half of each patch is solved, against a magnetic wall. Mesh lines lie a third of a cell inside each metal edge and two
thirds outside. Finished runs in FOLDER are reused.
"""

import itertools
import subprocess
import sys
from pathlib import Path

import numpy as np

from tests.support.models import C0, PATCHES

FINENESS = (1, 1.5, 2.25)


def graded_lines(fixed, fine_at, fine, largest, slope):
    """Keeps the fixed lines, and fills in cells that grow from `fine` up to largest(x)."""
    lines = [fixed[0]]
    for low, high in itertools.pairwise(fixed):
        x = np.linspace(low, high, 2001)
        size = np.minimum(largest(x), fine + slope * np.min(np.abs(x[:, None] - np.array(fine_at)), axis=1))
        count = np.concatenate([[0], np.cumsum(np.diff(x) / size[1:])])
        lines += list(np.interp(np.linspace(0, count[-1], int(np.ceil(count[-1] - 0.05)) + 1), count, x)[1:])
    return lines


def mesh_lines(patch, fineness):
    wavelength = C0 / patch["band"][1] / 1e6
    air, board, h = wavelength / 16 / fineness, patch["board"] / 2, patch["h"]
    solid, slope, margin = wavelength / 20 / fineness / patch["epsilon"] ** 0.5, 0.4 / fineness, wavelength / 4
    layers = round(4 * fineness)
    fine = h / layers

    def largest(x):
        return np.minimum(air, solid + slope * np.maximum(0, np.abs(x) - board))

    def outwards(edge):
        return [edge - fine / 3, edge + 2 * fine / 3, board, board + margin, board + margin + 8 * air]

    half = outwards(patch["length"] / 2)
    fixed = sorted([-patch["offset"], *half, *(-x for x in half)])
    x = graded_lines(fixed, [-patch["length"] / 2, patch["length"] / 2], fine, largest, slope)
    # openEMS puts a magnetic wall half-way between the first two lines.
    y = graded_lines([fine / 2, *outwards(patch["width"] / 2)], [0, patch["width"] / 2], fine, largest, slope)
    outer = [margin, margin + 8 * air]
    above = graded_lines([0, fine, *outer], [0], fine, lambda z: air + 0 * z, slope)
    z = [*(-u for u in above[:0:-1]), *np.linspace(0, h, layers + 1), *(h + u for u in above[1:])]
    return x, [-fine / 2, *y], z


def box(low, high, priority=0):
    corners = "".join(
        f'<P{n} X="{p[0]:.9f}" Y="{p[1]:.9f}" Z="{p[2]:.9f}"/>' for n, p in enumerate((low, high), start=1)
    )
    return f'<Primitives><Box Priority="{priority}">{corners}</Box></Primitives>'


def describe(patch, fineness):
    x, y, z = mesh_lines(patch, fineness)
    low, high = (f * 1e9 for f in patch["band"])
    board, h, feed = patch["board"] / 2, patch["h"], (-patch["offset"], y[1])
    conductivity = patch["loss_tangent"] * patch["epsilon"] * 8.8541878e-12 * np.pi * (low + high)
    post, middle = box((*feed, 0), (*feed, h), 5), box((*feed, h / 2), (*feed, h / 2))
    top = box((-patch["length"] / 2, -board, h), (patch["length"] / 2, patch["width"] / 2, h), 10)
    lines = "".join(
        f"<{name}Lines>{','.join(f'{u:.9f}' for u in axis)}</{name}Lines>"
        for name, axis in zip("XYZ", (x, y, z), strict=True)
    )
    return f"""<?xml version="1.0"?><openEMS>
<FDTD NumberOfTimesteps="2000000" endCriteria="1e-5" f_max="{1.5 * high}">
<Excitation Type="0" f0="{(low + high) / 2}" fc="{(low + high) / 4}"/>
<BoundaryCond xmin="PML_8" xmax="PML_8" ymin="PMC" ymax="PML_8" zmin="PML_8" zmax="PML_8"/></FDTD>
<ContinuousStructure CoordSystem="0"><Properties>
<Material Name="substrate"><Property Epsilon="{patch["epsilon"]}" Kappa="{conductivity}"/>
{box((-board, -board, 0), (board, board, h))}</Material>
<Metal Name="ground">{box((-board, -board, 0), (board, board, 0), 10)}</Metal>
<Metal Name="patch">{top}</Metal>
<LumpedElement Name="resistor" Direction="2" Caps="1" R="100">{post}</LumpedElement>
<Excitation Name="source" Type="0" Excite="0,0,-1">{post}</Excitation>
<ProbeBox Name="voltage" Type="0" Weight="-1">{post}</ProbeBox>
<ProbeBox Name="current" Type="1" Weight="1" NormDir="2">{middle}</ProbeBox>
</Properties><RectilinearGrid DeltaUnit="0.001" CoordSystem="0">{lines}</RectilinearGrid>
</ContinuousStructure></openEMS>"""


def resonances(patch, fineness, folder):
    """The frequencies in GHz of the largest resistance and of the least reflection."""
    if not (folder / "log").exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "patch.xml").write_text(describe(patch, fineness))
        command = ["openEMS", "patch.xml", "--engine=multithreaded", "--numThreads=1"]
        (folder / "log").write_bytes(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)
    f = np.linspace(*patch["band"], 4001)
    voltage, current = (
        np.exp(-2e9j * np.pi * np.outer(f, signal[:, 0])) @ signal[:, 1]
        for signal in (np.loadtxt(folder / name, comments="%") for name in ("voltage", "current"))
    )
    z = voltage / (2 * current)
    return f[np.argmax(z.real)], f[np.argmin(np.abs((z - 50) / (z + 50)))], z.real.max()


def main():
    for fineness in FINENESS:
        for name in sys.argv[2:] or PATCHES:
            peak, dip, resistance = resonances(PATCHES[name], fineness, Path(sys.argv[1]) / f"{name}-{fineness}")
            print(f"{name} x{fineness}: {resistance:.1f} ohm at {peak:.4f} GHz, least S11 at {dip:.4f} GHz", flush=True)


if __name__ == "__main__":
    main()
