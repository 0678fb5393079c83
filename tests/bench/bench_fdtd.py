"""The FDTD figures of docs/performance.md. On the CPU, openEMS solves the same model too, if installed.

KOSHI_BESIDE names another build of koshi, such as release 1's, which then steps each GPU model on the same mesh.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.support.models import box, model, uniform_mesh, wire
from tests.support.program import BUILD, KOSHI, ROOT, solve


def benchmark(cells, extra="", steps=2000, material="1 2.0 0.0 1.0 0.0"):
    """OpenFDTD's benchmark model at any size: a monopole on a plate on a dielectric block."""
    mesh = "".join(f"{axis}mesh = -0.1 {cells} 0.1\n" for axis in "xyz")
    lists = "".join(f"frequency{n} = {cells}e8 {cells}e8 0\n" for n in (1, 2) if f"frequency{n}" not in extra)
    return (
        f"OpenFDTD 4 2\n{mesh}material = {material}\ngeometry = 1 1 0 0 0 0 0 0.05\n"
        "geometry = 2 1 -0.08 0.08 -0.08 0.08 -0.05 0\ngeometry = 1 1 -0.05 0.05 -0.05 0.05 0 0\n"
        f"feed = Z 0 0 0.0001 1 0 50\n{lists}solver = {steps} 200 0\n{extra}\nend\n"
    )


def timed(name, text, folder, device, *options, env=None, program=KOSHI):
    start = time.perf_counter()
    options = options or ("--threads", os.cpu_count())
    summary = solve(text, folder, "--device", device, *options, env=env, program=program).summary
    wall, timing = time.perf_counter() - start, summary["timing"]
    step = 1e6 * np.prod(summary["cells"]) / summary["cells_per_s"]
    print(
        f"{name:38} {summary['cells_per_s'] / 1e9:8.3f} Gcell/s {step:7.2f} us a step  job {wall:5.2f} s"
        f" (set-up {timing['setup_s']:.2f}, solve {timing['solve_s']:.3f}, post {timing['post_s']:.2f})"
        f"  {summary['memory_bytes'] / np.prod(summary['cells']):5.1f} B/cell  {summary['device']}"
        f"  {' x '.join(map(str, summary['cells']))}",
        flush=True,
    )
    return summary["cells_per_s"]


def on_this_mesh(text, folder):
    """The same model in millimetres, with the mesh and the walls that this build gives it written out."""

    def without(keys, text):
        return re.sub(rf"^({keys}):.*\n( .*\n)*", "", text, flags=re.M)

    text += "" if "\nboundary:" in text else "boundary: pml\n"
    planes = "outputs: [{type: near_field, plane: {x: 0}}, {type: near_field, plane: {y: 0}}]\nrun: {steps: 1}\n"
    results = solve(without("outputs|run", text) + planes, folder, "--threads", os.cpu_count()).folder
    mesh = {}
    for axis, plane in zip("xyz", "211", strict=True):
        lines = 1e3 * np.load(min(results.glob(f"near_field_{plane}*_{axis}.npy")))
        mesh[axis] = {"lines": lines.round(9).tolist(), "cells": [1] * (len(lines) - 1)}
    return without("mesh", text) + f"mesh: {json.dumps(mesh)}\n"


def compared(name, text, folder, device):
    speed = timed(name, text, folder, device)
    if beside := os.environ.get("KOSHI_BESIDE"):
        same = text if text.startswith("OpenFDTD") else on_this_mesh(text, folder)
        other = timed("    beside", same, Path(folder, "beside"), device, program=beside)
        print(f"    {speed / other:.3f} times as fast", flush=True)


def worst_case(device, cells, steps):
    command = [BUILD / "tests/bench/fdtd_worst_case", device, str(cells), str(steps), str(os.cpu_count())]
    speed = float(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
    print(f"{f'{cells}, another material in every cell':38} {speed / 1e9:8.3f} Gcell/s", flush=True)


def openems(folder, threads):
    """Cells per second of openEMS on benchmark 200, by its own count of the time loop."""

    def solid(kind, low, high, attributes="", inner=""):
        corners = "".join(f'<P{n} X="{x}" Y="{y}" Z="{z}"/>' for n, (x, y, z) in ((1, low), (2, high)))
        shape = f'<Primitives><Box Priority="{0 if kind == "Material" else 1}">{corners}</Box></Primitives>'
        return f'<{kind} Name="{kind}{low[0]}" {attributes}>{inner}{shape}</{kind}>'

    lines = "".join(f"<{a}Lines>{','.join(map(str, range(-100, 101)))}</{a}Lines>" for a in "XYZ")
    walls = " ".join(f'{a}{end}="MUR"' for a in "xyz" for end in ("min", "max"))
    solids = (
        solid("Material", (-80, -80, -50), (80, 80, 0), inner='<Property Epsilon="2"/>')
        + solid("Metal", (-50, -50, 0), (50, 50, 0))
        + solid("Metal", (0, 0, 1), (0, 0, 50))
        + solid("Excitation", (0, 0, 0), (0, 0, 1), 'Type="0" Excite="0,0,1"')
    )
    Path(folder, "openems.xml").write_text(
        '<openEMS><FDTD NumberOfTimesteps="600" endCriteria="0" f_max="4e10"><Excitation Type="0" f0="2e10" fc="2e10"/>'
        f'<BoundaryCond {walls}/></FDTD><ContinuousStructure CoordSystem="0"><Properties>{solids}</Properties>'
        f'<RectilinearGrid DeltaUnit="0.001" CoordSystem="0">{lines}</RectilinearGrid></ContinuousStructure></openEMS>'
    )
    command = ["openEMS", "openems.xml", "--engine=multithreaded", f"--numThreads={threads}"]
    output = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    return 1e6 * float(re.findall(r"Speed:\s*([\d.]+) MCells/s", output)[-1])


def bench_cpu(folder):
    one = timed("200, 1 thread", benchmark(200, steps=400), folder, "cpu", "--threads", 1)
    two = timed("200, 2 threads", benchmark(200), folder, "cpu", "--threads", 2)
    if shutil.which("openEMS"):
        peer = openems(folder, 2)
        print(f"{'200, 2 threads, openEMS':38} {peer / 1e9:8.3f} Gcell/s; koshi is {two / peer:.2f} times as fast")
    if os.cpu_count() > 2:
        every = timed(f"200, {os.cpu_count()} threads", benchmark(200), folder, "cpu")
        print(f"{os.cpu_count()} threads are {every / one:.1f} times as fast as one")
    timed("200 with PML", benchmark(200, "abc = 1 8 2 1e-5", 400), folder, "cpu")
    timed("200 with a Debye block", benchmark(200, steps=400, material="2 2 0 1e11 1e11"), folder, "cpu")
    worst_case("cpu", 200, 60)


def corner_model(side):
    """An antenna by the corner that lies last in memory. For 150 steps it cannot tell how far the other walls are."""
    return model(
        frequencies=[20],
        mesh=uniform_mesh(1, (-side, 0)),
        materials={"block": {"epsilon": 2}},
        geometry=[box("block", [-25, -5], [-25, -5], [-25, -15]), wire([-15, -15, -20], [-15, -15, -8])],
        ports=[{"at": [-15, -15, -14.5], "axis": "z"}],
        pulse={"shape": "gaussian_derivative", "width": "60 ps"},
        run={"steps": 150, "decay": 0},
        outputs=[{"type": "near_field", "x": [-30, 0], "y": [-30, 0], "z": [-30, 0]}],
    )


def bench_huge(folder, device):
    def answers():
        table = np.loadtxt(Path(folder, "results/waveforms.csv"), delimiter=",", skiprows=1)
        return table[:, 2], np.load(Path(folder, "results/near_field_1.npy"))

    solve(corner_model(170), folder, "--device", "cpu", "--threads", os.cpu_count())
    small = answers()
    timed("1296 (over 2^31 cells)", corner_model(1296), folder, device)
    errors = [
        np.abs(found - wanted).max() / np.abs(wanted).max() for found, wanted in zip(answers(), small, strict=True)
    ]
    print(f"its port voltage and near field differ from a small model's by {errors[0]:.1e} and {errors[1]:.1e}")
    assert all(error < 1e-4 for error in errors)


HORN = """koshi: 1
kind: fdtd
units: {length: mm, frequency: GHz}
frequencies: {from: 9, to: 11, points: 41}
boundary: pml
geometry:
  - {shape: box, material: pec, x: [-12.93, 12.93], y: [-6.58, 6.58], z: [-30, 0]}
  - {shape: pyramid, material: pec, from: [0, 0, 0], to: [0, 0, 100], size: [25.86, 13.16], end_size: [70.6, 52.5]}
  - {shape: box, material: air, x: [-11.43, 11.43], y: [-5.08, 5.08], z: [-30, 0]}
  - {shape: pyramid, material: air, from: [0, 0, 0], to: [0, 0, 100], size: [22.86, 10.16], end_size: [67.6, 49.5]}
ports:
  - {type: waveguide, from: [-11.43, -5.08, -25], to: [11.43, 5.08, -25], travel: +z}
outputs:
  - {type: far_field, frequencies: [10]}
"""


SHADOW = """koshi: 1
kind: fdtd
units: {length: mm, frequency: GHz}
frequencies: {from: 3, to: 9, points: 7}
boundary: pml
mesh:
  x: {lines: [-40, 40], cells: [CELLS]}
  y: {lines: [-40, 40], cells: [CELLS]}
  z: {lines: [-40, 40], cells: [CELLS]}
geometry:
  - {shape: sphere, material: pec, center: [0, 0, 0], radius: 20}
plane_wave: {theta: 30}
probes:
  - {at: [0, 0, -30], axis: x}
"""


def for_steps(text, steps, refinement=1):
    """A model with eight layers of PML, which takes a fixed number of steps."""
    text = re.sub(r"^run:.*\n", "", text, flags=re.M) + f"run: {{steps: {steps}, decay: 0}}\npml: {{layers: 8}}\n"
    return text + (f"mesh: {{refinement: {refinement}}}\n" if refinement != 1 else "")


def bench_parts(folder, device):
    examples = {
        name: (ROOT / f"examples/fdtd/{name}.yaml").read_text() for name in ("dipole", "patch", "microstrip_filter")
    }
    for name, text in examples.items():
        compared(name, for_steps(text, 6000), folder, device)
    compared("horn", for_steps(HORN, 2000), folder, device)
    timed("horn, of copper", for_steps(HORN.replace("pec", "copper"), 2000), folder, device)
    compared("horn, 2.65 times finer", for_steps(HORN, 600, 2.65), folder, device)
    compared("patch, 6.3 times finer", for_steps(examples["patch"], 960, 6.3), folder, device)
    for cells in (100, 126, 160):
        compared(f"{cells} with PML", benchmark(cells, "abc = 1 8 2 1e-5"), folder, device)


def bench_exact_waves(folder, device):
    """The runs end before their pulses do, so nearly every step has the wave's currents."""
    screen = (ROOT / "examples/fdtd/periodic.yaml").read_text()
    for finer in (1, 3, 4):
        text = re.sub(
            r"cells: \[(.*?)\]", lambda cells, by=finer: f"cells: {[by * int(n) for n in cells[1].split(',')]}", screen
        )
        compared(f"periodic screen, {finer} times finer", for_steps(text, 600 * finer), folder, device)
    for cells in (100, 160, 300):
        compared(
            f"shadow of a sphere, {cells}", for_steps(SHADOW.replace("CELLS", str(cells)), 6 * cells), folder, device
        )


def bench_gpu(folder, device):
    bench_parts(folder, device)
    bench_exact_waves(folder, device)
    for cells in (100, 200, 300, 500):
        compared(f"{cells}", benchmark(cells), folder, device)
    compared("300 with PML", benchmark(300, "abc = 1 8 2 1e-5"), folder, device)
    compared("300 with a Debye block", benchmark(300, material="2 2 0 1e11 1e11"), folder, device)
    timed(
        "500 with a pattern at 10 frequencies",
        benchmark(500, "frequency2 = 41e9 50e9 9\nplotfar2d = 36 72"),
        folder,
        device,
    )
    timed("500 in place", benchmark(500, steps=400), folder, device, env={"KOSHI_GPU_PIPELINE": "0"})
    worst_case(device, 400, 198)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--huge", action="store_true", help="only the model of over 2^31 cells, which needs 67 GB")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.huge:
            bench_huge(folder, arguments.device)
        elif arguments.device == "cpu":
            bench_cpu(folder)
        else:
            bench_gpu(folder, arguments.device)


if __name__ == "__main__":
    main()
