"""Runs the built program and reads its result folders."""

import csv
import json
import os
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KOSHI_BUILD", ROOT / "build"))
KOSHI = BUILD / "koshi"
EMULATOR = BUILD / "emulator"
MOCKS = BUILD / "mocks"


def koshi(*arguments, status=0, cwd=None, env=None, program=KOSHI):
    """Runs the program and checks its exit status, unless that is None."""
    done = subprocess.run(
        [program, *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert status in (None, done.returncode), f"exit status {done.returncode}\n{done.stdout}{done.stderr}"
    return done


def _column(cells):
    try:
        return np.array([float(cell or "nan") for cell in cells])
    except ValueError:
        return np.array(cells)


class Results:
    """A result folder."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.summary = json.loads((self.folder / "summary.json").read_text())

    def table(self, name):
        """The columns of NAME.csv, by heading."""
        with open(self.folder / f"{name}.csv", newline="") as file:
            headings, *rows = csv.reader(file)
        return {heading: _column([row[index] for row in rows]) for index, heading in enumerate(headings)}

    def warned(self, fragment):
        return any(fragment in warning for warning in self.summary["warnings"])


def solve(model, folder, *options, plots=False, env=None, program=KOSHI):
    """Solves a path, a text or a dictionary, with its results in FOLDER/results."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    if not isinstance(model, Path):
        text = model if isinstance(model, str) else json.dumps(model)
        model = folder / ("model.ofd" if text.startswith("OpenFDTD") else "model.yaml")
        model.write_text(text)
    threads = [] if "--threads" in options else ["--threads", 1]  # tests run side by side
    options = [*threads, *([] if plots else ["--no-plots"]), *options]
    koshi("run", model, "-o", folder / "results", *options, env=env, program=program)
    return Results(folder / "results")
