"""Error against time for half of a probe-fed patch, on ever finer meshes, beside openEMS if that is installed.

The error is that of the frequency of the peak resistance, against the limit of openEMS's own meshes
(docs/validation.md). Times are processor time of the whole job on one thread. --picture draws the README's plot.
"""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.bench.bench_answers import processor_seconds
from tests.conformance.openems_patch import resonances
from tests.support.curved import peak_resistance
from tests.support.models import PATCHES, patch
from tests.support.program import solve

LIMIT = 2.4310  # GHz
REFINEMENTS = (0.5, 0.7, 1, 1.5, 2.25)
FINENESSES = (0.5, 0.75, 1, 1.5)

PLOT = """set terminal pngcairo size 720,420 font 'sans,11'
set logscale xy; set grid; set key top right
set xlabel 'processor time, s'; set ylabel 'error in the resonance, %'
plot $koshi with linespoints lw 2 pt 7 lc rgb '#0072b2' title 'koshi', \\
     $default with points pt 6 ps 2.5 lc rgb '#0072b2' title 'its default mesh', \\
     $openEMS with linespoints lw 2 pt 5 lc rgb '#d55e00' title 'openEMS'
"""


def measure(name, setting, job):
    start = processor_seconds()
    error = 100 * (job() / LIMIT - 1)
    seconds = processor_seconds() - start
    print(f"{name:8} {setting:5} {seconds:8.2f} s {error:+7.3f} %", flush=True)
    return f"{seconds} {abs(error)}\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu", help="ignored: both programs run on one core")
    parser.add_argument("--picture", type=Path)
    picture, curves = parser.parse_args().picture, {"koshi": "", "openEMS": ""}
    with tempfile.TemporaryDirectory() as scratch:
        for by in REFINEMENTS:
            keys = patch("fr4", symmetry={"y": "magnetic"}, mesh={"refinement": by})
            point = measure("koshi", by, lambda keys=keys: peak_resistance(solve(keys, Path(scratch))))
            curves["koshi"] += point
            curves |= {"default": point} if by == 1 else {}
        for by in FINENESSES if shutil.which("openEMS") else ():
            folder = Path(scratch, str(by))
            curves["openEMS"] += measure("openEMS", by, lambda by=by, at=folder: resonances(PATCHES["fr4"], by, at)[0])
    if picture:
        blocks = "".join(f"${name} << END\n{points}END\n" for name, points in curves.items())
        drawn = subprocess.run(["gnuplot"], input=(blocks + PLOT).encode(), capture_output=True, check=True)
        picture.write_bytes(drawn.stdout)


if __name__ == "__main__":
    main()
