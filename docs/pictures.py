"""Makes the pictures of the gallery, the tutorial and the launcher from the examples. `make pictures` runs it.

usage: pictures.py KOSHI FOLDER

The results stay in FOLDER, and are used again; delete one to solve it afresh. All take five minutes on one core.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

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


def photograph_launcher(koshi: str, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    command = [koshi, "gui", str(shutil.copy(ROOT / "examples/fdtd/patch.yaml", folder)), "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as launcher, sync_playwright() as driver:
        try:
            assert launcher.stdout
            chromium = shutil.which("chromium-headless-shell") or shutil.which("chromium")
            browser = driver.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.goto(launcher.stdout.readline().strip())
            page.frame_locator("#model-view iframe:not(.loading)").get_by_label("mesh").check(timeout=120_000)
            page.screenshot(path=ROOT / "docs/gui.png", timeout=120_000)
        finally:
            launcher.terminate()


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
    photograph_launcher(koshi, Path(work, "launcher"))


if __name__ == "__main__":
    main(*sys.argv[1:])
