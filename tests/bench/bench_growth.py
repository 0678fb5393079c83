"""Measures how the CPU time and the memory of `koshi check` grow when one count in a model grows tenfold."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from tests.support.program import KOSHI

SIDE = 64
AXIS = {"lines": [0, SIDE], "cells": SIDE}
MODEL = {
    "koshi": 1,
    "kind": "fdtd",
    "frequencies": 1e7,
    "mesh": {"x": AXIS, "y": AXIS, "z": AXIS},
    "materials": {"glass": {"epsilon": 2}},
    "ports": {"at": [1, 1, 1.5], "axis": "z"},
}
OFD = (
    f"OpenFDTD 4 2\nxmesh = 0 {SIDE} {SIDE}\nymesh = 0 {SIDE} {SIDE}\nzmesh = 0 {SIDE} {SIDE}\nfrequency1 = 1e7 1e7 0\n"
)


def places(count):
    across = SIDE - 4
    return [(2 + n % across, 2 + n // across % across, 2 + n // across**2) for n in range(count)]


def gaps(count):
    return [{"at": [x, y, z + 0.5], "axis": "z"} for x, y, z in places(count)]


def boxes(count):
    return [
        {"shape": "box", "material": "glass", "x": [x, x + 1], "y": [y, y + 1], "z": [z, z + 1]}
        for x, y, z in places(count)
    ]


def wires(count):
    thin = {"shape": "wire", "material": "pec", "radius": 0.05}
    return [thin | {"from": [x, y, z], "to": [x + 0.5, y, z + 1]} for x, y, z in places(count)]


def model(**keys):
    return json.dumps(MODEL | keys)


def ofd(count):
    lines = [f"geometry = 1 1 {x} {x} {y} {y} {z} {z + 1}" for x, y, z in places(count)]
    return OFD + "\n".join(["feed = Z 2 2 2.5 1 0 50", *lines, *["plotnear1d = E X 2 2"] * (count // 200), "end"])


CASES = {  # what grows: its usual count, taken generously, and the file
    "parameters": (1000, lambda n: model(parameters={f"p{k}": f"p{k - 1} + p{k // 2}" if k else 0 for k in range(n)})),
    "shapes": (10_000, lambda n: model(geometry=boxes(n))),
    "shapes, meshed automatically": (300, lambda n: model(geometry=boxes(n), mesh={"smallest": 1})),
    "thin wires": (3000, lambda n: model(geometry=wires(n))),
    "copies": (10_000, lambda n: model(geometry=boxes(1)[0] | {"repeat": {"count": n, "step": [50 / n, 0, 0]}})),
    "ports": (1000, lambda n: model(ports=gaps(n), excite="together")),
    "loads": (5000, lambda n: model(loads=[gap | {"resistance": 50} for gap in gaps(n)])),
    "probes": (5000, lambda n: model(probes=gaps(n))),
    "frequencies": (10_000, lambda n: model(frequencies=[1e7 + k for k in range(n)])),
    "lines of .ofd": (10_000, ofd),
}


def cost(path, text):
    """Seconds of CPU time, and megabytes at the peak."""
    path.write_text(text)
    command = ["/usr/bin/time", "-f", "%U %S %M", KOSHI, "check", path, "--device", "cpu", "--threads", "1"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    user, system, kilobytes = map(float, done.stderr.splitlines()[-1].split())
    return user + system, kilobytes / 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="ignored: all of this is work for the CPU")
    parser.add_argument("cases", nargs="*", default=CASES)
    cases = parser.parse_args().cases
    print("| what | count | CPU time, s | at ten times, s | memory, MB | at ten times, MB |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for name in cases:
            count, write = CASES[name]
            usual, large = (cost(Path(folder, "model"), write(n)) for n in (count, 10 * count))
            print(
                f"| {name} | {count} | {usual[0]:.2f} | {large[0]:.2f} | {usual[1]:.0f} | {large[1]:.0f} |", flush=True
            )


if __name__ == "__main__":
    main()
