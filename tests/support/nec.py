"""Wire antennas by nec2c, a moment-method solver. Lengths are in mm."""

import shutil
import subprocess
import tempfile
from collections import namedtuple
from pathlib import Path

import pytest

needs_nec = pytest.mark.skipif(not shutil.which("nec2c"), reason="nec2c is not installed")
Antenna = namedtuple("Antenna", "impedance gain_dbi")


def nec(wires, feed, frequency, *cards, ground=False, towards=(90, 0)):
    """A wire is its ends, its radius and its number of segments; `feed` is a segment of the first."""
    deck = ["CE"]
    for tag, (start, end, radius, segments) in enumerate(wires, 1):
        deck.append(f"GW {tag} {segments} " + " ".join(f"{length / 1e3:.6f}" for length in (*start, *end, radius)))
    deck += [*(["GE 1", "GN 1"] if ground else ["GE 0"]), "EK", *cards, f"EX 0 1 {feed} 0 1 0"]
    deck += [f"FR 0 1 0 0 {frequency / 1e6} 0", f"RP 0 1 1 1000 {towards[0]} {towards[1]} 0 0", "EN\n"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in").write_text("\n".join(deck))
        subprocess.run(["nec2c", "-i", "in", "-o", "out"], cwd=folder, check=True)
        printed = Path(folder, "out").read_text()
    port = printed.split("ANTENNA INPUT PARAMETERS")[1].splitlines()[3].split()
    pattern = printed.split("RADIATION PATTERNS")[1].splitlines()[5].split()
    return Antenna(complex(float(port[6]), float(port[7])), float(pattern[4]))
