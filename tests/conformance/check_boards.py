"""Compares the copper that koshi reads with gerbv's picture of each Gerber file, and of KiCad's own plot of each board.

Needs gerbv. Boards need KiCad's Python module, in the system's Python; those that it cannot open are listed.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from tests.support.program import BUILD

GERBER_ENDINGS = {".gbr", ".gtl", ".gbl", ".g2", ".g3", ".art"}
PIXELS = 6000
PLOT = """
import sys, pcbnew
board = pcbnew.LoadBoard(sys.argv[1])
plotter = pcbnew.PLOT_CONTROLLER(board)
options = plotter.GetPlotOptions()
options.SetOutputDirectory(sys.argv[2])
options.SetExcludeEdgeLayer(True)
options.SetUseAuxOrigin(False)
options.SetPlotFrameRef(False)
options.SetDisableGerberMacros(True)
options.SetDrillMarksType(options.NO_DRILL_SHAPE)
for number, layer in enumerate(board.GetEnabledLayers().CuStack()):
    plotter.SetLayer(layer)
    plotter.OpenPlotfile("layer%02d" % number, pcbnew.PLOT_FORMAT_GERBER, "")
    plotter.PlotLayer()
plotter.ClosePlot()
"""


def read_copper(path):
    """The rings of each layer."""
    layers = {}
    for line in subprocess.check_output([BUILD / "print_copper", path], text=True).splitlines():
        layer, _, *numbers = line.split()
        layers.setdefault(int(layer), []).append(np.array(numbers, float).reshape(-1, 2))
    return layers


def misfit(rings, gerber, scratch):
    """The share by which the areas differ, and the distance between their centres as a share of the extent."""
    corners = np.vstack(rings)
    extent = np.ptp(corners, axis=0).max()
    low, size = corners.min(axis=0) - 0.02 * extent, np.ptp(corners, axis=0) + 0.04 * extent
    pitch = extent / PIXELS
    columns, rows = np.ceil(size / pitch).astype(int)
    window = [
        f"--origin={low[0] / 25.4:.4f}x{low[1] / 25.4:.4f}",
        f"--window_inch={columns * pitch / 25.4:.4f}x{rows * pitch / 25.4:.4f}",
        "--border=0",
    ]
    colours = ["--antialias", "--background=#000000", "--foreground=#ffffffff", f"--dpi={25.4 / pitch}"]
    command = ["gerbv", "--export=png", *window, *colours, f"--output={scratch}/layer.png", gerber]
    subprocess.run(command, check=True, capture_output=True)
    picture = np.asarray(Image.open(scratch / "layer.png").convert("L"))[::-1]
    totals = [picture.sum(axis=axis, dtype=float) for axis in (0, 1)]
    centre = low + pitch * np.array([np.average(np.arange(len(t)) + 0.5, weights=t) for t in totals])
    ends = np.vstack([np.roll(ring, -1, axis=0) for ring in rings])
    triangles = (corners[:, 0] * ends[:, 1] - corners[:, 1] * ends[:, 0]) / 2
    own_centre = (triangles[:, None] * (corners + ends) / 3).sum(axis=0) / triangles.sum()
    return triangles.sum() / (totals[0].sum() / 255 * pitch**2) - 1, np.hypot(*(centre - own_centre)) / extent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", type=Path)
    parser.add_argument("--device")
    reference = parser.parse_args().reference.resolve()
    failures = 0
    for path in sorted((reference / "formats").rglob("*")):
        with tempfile.TemporaryDirectory() as folder:
            scratch, plots = Path(folder), [path]
            if path.suffix == ".kicad_pcb":
                (scratch / path.name).write_bytes(path.read_bytes())
                subprocess.run(["/usr/bin/python3", "-c", PLOT, scratch / path.name, scratch], capture_output=True)
                plots = sorted(scratch.glob("*-layer*"))
            elif path.suffix not in GERBER_ENDINGS or any(
                w in path.name.lower() for w in ("edge", "outline", "profile")
            ):
                continue
            layers = read_copper(path)
            if not plots:
                print(f"{path.name}: read, but the KiCad here cannot open it")
            for layer, rings in layers.items() if plots else ():
                area, place = misfit(rings, plots[layer], scratch)
                is_close = abs(area) < 5e-3 and place < 5e-3
                failures += not is_close
                print(
                    f"{path.name}, layer {layer + 1}: area {area:+.2%}, centre {place:.2%}",
                    "" if is_close else "FAILED",
                )
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
