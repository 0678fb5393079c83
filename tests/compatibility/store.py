"""Stores this release's result folders and checkpoints for tests/system/test_compatibility.py.

    PYTHONPATH=. python tests/compatibility/store.py tests/compatibility/release-N

Run it once for each release that changes a stored format. What an earlier release stored is never made again.
"""

import contextlib
import shutil
import sys
import tempfile
import warnings
from pathlib import Path

from tests.support.library import koshi

MODELS = {
    "fdtd.yaml": """koshi: 1
kind: fdtd
units: {length: mm, frequency: GHz}
frequencies: {from: 3, to: 5, points: 3}
mesh: {x: &axis {lines: [0, 12], cells: 4}, y: *axis, z: *axis}
boundary: {x: pml, y: mur, z: [pec, mur]}
pml: {layers: 2}
materials: {wet: {epsilon: 2, debye: {delta_epsilon: 1, relaxation_time: 30 ps}}}
geometry:
  - {shape: sphere, material: wet, center: [4, 4, 4], radius: 2.5}
  - {shape: wire, material: pec, from: [6, 6, 0], to: [6, 6, 9]}
  - {shape: wire, material: pec, from: [6, 6, 3], to: [9, 6, 3]}
ports: [{at: [6, 6, 1.5], axis: z}, {at: [9, 6, 1.5], axis: z}]
loads: {at: [6, 6, 4.5], axis: z, resistance: 9, inductance: 2 nH}
run: {steps: 120, check_every: 40}
outputs: [{type: far_field, cut: xz, step: 90}, {type: near_field, line: {y: 6, z: 6}}]
""",
    "ofd.ofd": """OpenFDTD 4 2
xmesh = 0 4 0.012
ymesh = 0 4 0.012
zmesh = 0 4 0.012
material = 1 2 0.1 1 0
geometry = 2 1 0.003 0.009 0.003 0.009 0.003 0.009
planewave = 60 30 1
frequency2 = 5e9 5e9 0
solver = 60 20 1e-9
plotfar1d = X 4
end
""",
    "ising.yaml": """koshi: 1
kind: ising
lattice: {size: [8, 6]}
temperature: [2, 3]
field: 0.1
run: {warmup: 10, steps: 32, seed: 7}
""",
    "sweep.yaml": """koshi: 1
kind: ising
parameters: {L: 4}
sweep: {L: [4, 5]}
lattice: {size: L}
beta: 0.4
algorithm: wolff
run: {warmup: 10, steps: 32}
""",
    "fit.yaml": """koshi: 1
kind: fit
data: {generate: {x: {from: 0, to: 4, points: 9}, y: 3 * exp(-x / 2) + cos(9 * x) / 50}}
model: a * exp(-x / tau)
unknowns: {a: 1, tau: 1}
""",
}
FDTD = "koshi: 1\nkind: fdtd\nunits: {length: mm, frequency: GHz}\n"
MODELS["fdtd-modes.yaml"] = (
    FDTD
    + """frequencies: {from: 8.5, to: 9.5, points: 3}
boundary: pec
mesh: {refinement: 0.3}
geometry:
  - {shape: box, material: pec, x: [-13, 13], y: [-13, 13], z: [0, 30]}
  - {shape: cylinder, material: air, from: [0, 0, 0], to: [0, 0, 30], radius: 11.9}
  - {shape: wire, material: copper, from: [0, -12, 12], to: [3, 2, 15], radius: 0.3}
ports:
  - {type: mode, from: [-12, -12, 0], to: [12, 12, 0], travel: +z, modes: 2}
  - {type: mode, from: [-12, -12, 30], to: [12, 12, 30], travel: -z, modes: 2}
"""
)
MODELS["fdtd-forecast.yaml"] = (
    FDTD
    + """frequencies: {from: 2, to: 3, points: 5}
symmetry: {y: magnetic}
mesh: {refinement: 0.5}
materials: {tissue: {epsilon: 4, conductivity: 0.2, density: 1000}}
geometry:
  - {shape: wire, material: copper, from: [0, 0, -28], to: [0, 0, 28], radius: 0.3}
  - {shape: box, material: tissue, x: [15, 30], y: [-8, 8], z: [-8, 8]}
ports: [{from: [0, 0, -1], to: [0, 0, 1]}]
outputs:
  - {type: far_field, step: 60, frequencies: [2.5]}
  - {type: losses, frequencies: [2.5]}
  - {type: sar, frequencies: [2.5], masses: 1}
"""
)
MODELS["fdtd-cell.yaml"] = (
    FDTD
    + """frequencies: [8, 10]
boundary: {x: periodic, y: periodic, z: pml}
mesh: {x: {lines: [0, 6], cells: 4}, y: {lines: [0, 6], cells: 4}, z: {lines: [-12, 12], cells: 16}}
materials: {glass: {epsilon: 3, conductivity: 0.1}}
geometry:
  - {shape: box, material: glass, x: [0, 6], y: [0, 6], z: [-3, 0]}
  - {shape: box, material: pec, x: [1.5, 4.5], y: [1.5, 4.5], z: 0}
plane_wave: {theta: 30, phi: 20}
"""
)
MODELS["ising-schedule.yaml"] = """koshi: 1
kind: ising
lattice: {size: 8}
schedule: [{temperature: [3, 2], warmup: 10, steps: 32}, {temperature: 2, field: 0.2, steps: 32}]
outputs: [series]
"""
MODELS["ising-tempering.yaml"] = """koshi: 1
kind: ising
lattice: {size: 8}
temperature: [2.2, 2.3, 2.4]
tempering: true
run: {warmup: 20, steps: 200, seed: 7}
outputs: [{type: correlation, every: 5}, {type: histogram}]
"""
MODELS["fits.yaml"] = MODELS["fit.yaml"].replace("x / 2", "x / T") + "parameters: {T: 1}\nsweep: {T: [1, 2]}\n"
MODELS["ising-long.yaml"] = MODELS["ising.yaml"].replace("steps: 32", "steps: 2500")  # whose bins have been joined
MODELS["ising-odd.yaml"] = MODELS["ising.yaml"].replace("[8, 6]", "[9, 11]") + "coupling: -1\n"  # with seams
# A fit keeps no checkpoints, but a sweep of them does.
INTERRUPTED = [
    "fdtd",
    "fdtd-forecast",
    "ising",
    "ising-schedule",
    "ising-tempering",
    "ising-long",
    "ising-odd",
    "sweep",
    "fits",
]


def store(name, release, interrupted):
    folder = Path(name).stem + ("-interrupted" if interrupted else "")
    model = koshi.load(name)

    def goes_on(share, _):
        halfway = Path(folder, "points/0001/summary.json").exists() if name == "fits.yaml" else share >= 0.5
        return not (interrupted and halfway)

    with contextlib.suppress(koshi.Interrupted):
        model.run(output=folder, device="cpu", threads=1, plots=False, progress=goes_on)
    left_out = [
        "*.html",
        "*.vt?",
        "*.h5",
        "*.log",
        "waveforms.csv",
        "history.csv",
        *([] if interrupted else ["checkpoints"]),
    ]
    shutil.copytree(folder, release / folder, ignore=shutil.ignore_patterns(*left_out))


def store_search(release):
    """Its history is all that a search goes on from."""
    keys = "parameters: {R: 9}\noptimize: {vary: {R: {min: 1, max: 50}}, minimize: 's_db(1, 1, 4)', evaluations: 3}\n"
    Path("search.yaml").write_text(MODELS["fdtd.yaml"].replace("resistance: 9", "resistance: R") + keys)
    koshi.load("search.yaml").run(output="search", study="optimize", device="cpu", threads=1, plots=False)
    (release / "search").mkdir()
    for name in (".koshi-files", "input.yaml", "search.txt", "history.csv"):
        shutil.copy(Path("search", name), release / "search")


def main():
    release = Path(sys.argv[1]).resolve()
    warnings.simplefilter("ignore", koshi.ModelWarning)  # the models are far too small to be accurate
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for name, text in MODELS.items():
            Path(name).write_text(text)
            store(name, release, interrupted=False)
            if Path(name).stem in INTERRUPTED:
                store(name, release, interrupted=True)
        store_search(release)


if __name__ == "__main__":
    main()
