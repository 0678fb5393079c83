"""Makes the pictures of the gallery and the tutorial from the examples' own results. `make pictures` runs it.

usage: pictures.py KOSHI FOLDER

The results stay in FOLDER, and are used again; delete one to solve it afresh. All take five minutes on one core.
"""

import subprocess
import sys
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
GALLERY = {
    "board/inverted_f.yaml": "surface_current_3_z",
    "fdtd/bow_ties.yaml": "reflection",
    "fdtd/coax_launch.yaml": "reflection",
    "fdtd/coax_monopole.yaml": "impedance",
    "fdtd/conical_horn.yaml": "far_field_1_yz",
    "fdtd/dipole.yaml": "far_field_1_xz",
    "fdtd/dipole_sweep.yaml": "reflection",
    "fdtd/dispersion.yaml": "cross_sections",
    "fdtd/ground_plane.yaml": "far_field_1_xz",
    "fdtd/helix.yaml": "far_field_1",
    "fdtd/imported.yaml": "section_y",
    "fdtd/loads.yaml": "impedance",
    "fdtd/microstrip_filter.yaml": "reflection",
    "fdtd/monopole_on_block.yaml": "reflection",
    "fdtd/near_fields.yaml": "near_field_2",
    "fdtd/patch.yaml": "smith",
    "fdtd/periodic.yaml": "orders",
    "fdtd/shapes.yaml": "section_z",
    "fdtd/sphere.yaml": "near_field_2",
    "fdtd/two_ports.yaml": "reflection",
    "fdtd/waveguide_iris.yaml": "reflection",
    "fit/cubic.yaml": "fit",
    "fit/decay.yaml": "fit",
    "fit/lifetime.yaml": "curve_1",
    "fit/peaks.yaml": "worst_fit",
    "fit/resonator.yaml": "fit",
    "fit/water.yaml": "permittivity",
    "ising/annealing.yaml": "energy",
    "ising/antiferromagnet.yaml": "staggered_binder",
    "ising/correlations.yaml": "correlation",
    "ising/cubic.yaml": "binder",
    "ising/field.yaml": "signed_magnetisation",
    "ising/finite_size.yaml": "collapse_susceptibility",
    "ising/hysteresis.yaml": "signed_magnetisation",
    "ising/quench.yaml": "snapshot_0001",
    "ising/transition.yaml": "specific_heat",
}
OPTIONS = {"fdtd/monopole_on_block.yaml": ["--set", "cells=80"]}


def main(koshi: str, work: str) -> None:
    def take(command: str, example: str, plot: str, picture: str, size: tuple[int, int]) -> None:
        folder = Path(work, f"{command}-{example.removesuffix('.yaml').replace('/', '-')}")
        if not (folder / f"{plot}.png").exists():
            options = OPTIONS.get(example, [])
            subprocess.run([koshi, command, str(ROOT / "examples" / example), "-o", str(folder), *options], check=True)
        image = Image.open(folder / f"{plot}.png").convert("RGB")
        image.thumbnail(size, Image.Resampling.LANCZOS)
        image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1).save(ROOT / "docs" / picture, optimize=True)

    for example, plot in GALLERY.items():
        command = "check" if plot.startswith("section") else "run"
        take(command, example, plot, f"gallery/{Path(example).parent}-{Path(example).stem}.png", (560, 440))
    take("check", "fdtd/patch.yaml", "section_z", "tutorial-mesh.png", (900, 900))
    take("optimize", "fdtd/patch.yaml", "reflection", "tutorial-reflection.png", (900, 900))


if __name__ == "__main__":
    main(*sys.argv[1:])
