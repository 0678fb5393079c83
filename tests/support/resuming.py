"""Models that are slow enough to be stopped, ways to stop them, and the comparison of two result folders."""

import contextlib
import fcntl
import json
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tests.support.models import box, model, uniform_mesh, wire
from tests.support.program import EMULATOR, KOSHI, koshi

ON_EMULATOR = {"LD_LIBRARY_PATH": str(EMULATOR)}
needs_emulator = pytest.mark.skipif(not (EMULATOR / "libcuda.so.1").exists(), reason="no CUDA emulator was built")
SNAPSHOTS = [{"type": "snapshot", "format": "npy"}]


def antennas(steps=240, **keys):
    """Two ports, a load, a probe, poles, both kinds of absorbing wall, a far field and a plane of near fields."""
    defaults = {
        "frequencies": {"from": 2, "to": 6, "points": 5},
        "mesh": uniform_mesh(4, 44, 32, 36),
        "boundary": {"x": ["pml", "mur"], "y": ["mur", "pml"], "z": "pml"},
        "pml": {"layers": 4},
        "materials": {"water": {"epsilon": 3, "debye": {"delta_epsilon": 9, "relaxation_time": "8 ps"}}},
        "geometry": [
            box("water", [-8, 8], [8, 16], [-12, 8]),
            wire([-12, 0, -16], [-12, 0, 16]),
            wire([12, 0, -16], [12, 0, 16]),
        ],
        "ports": [{"at": [-12, 0, 2], "axis": "z"}, {"at": [12, 0, 2], "axis": "z"}],
        "loads": [{"at": [12, 0, 10], "axis": "z", "inductance": "2 nH"}],
        "probes": [{"at": [0, -8, 2], "axis": "z"}],
        "outputs": [
            {"type": "far_field", "frequencies": 4, "step": 30},
            {"type": "near_field", "frequencies": 4, "field": "h", "plane": {"y": 0}},
        ],
        "run": {"steps": steps, "check_every": 18},
    }
    return model(**{**defaults, **keys})


def ring(steps):
    """Two periodic axes, whose seams cross poles and a PML, and which a short pulse reaches in a few steps."""
    return antennas(
        steps,
        mesh=uniform_mesh(4, 32, 32, 12),
        boundary={"x": "periodic", "y": ["mur", "pml"], "z": "periodic"},
        geometry=[box("water", [-32, 32], [12, 24], [-12, 12])],
        pulse={"shape": "gaussian_derivative", "width": "20 ps"},
        ports=[{"at": [28, 20, 6], "axis": "z"}],
        loads=[],
        probes=[{"at": [28, 16, 10], "axis": "z"}],
        outputs=[],
    )


def swept_antennas(steps, **keys):
    loads = [{"at": [12, 0, 10], "axis": "z", "inductance": "n * 1 nH"}]
    return antennas(steps, parameters={"n": 1}, sweep={"n": [1, 2, 3]}, loads=loads, **keys)


def lattices(steps=600, **keys):
    defaults = {"lattice": {"size": [24, 24]}, "temperature": [2, 2.3, 3], "run": {"steps": steps, "warmup": 40}}
    return {"koshi": 1, "kind": "ising", **defaults, **keys}


def decays(points, rates):
    return {
        "koshi": 1,
        "kind": "fit",
        "parameters": {"rate": 1},
        "sweep": {"rate": rates},
        "data": {"generate": {"x": {"from": 0, "to": 2, "points": points}, "y": "3 * exp(-rate * x)"}},
        "model": "a * exp(-k * x)",
        "unknowns": {"a": 1, "k": 0.5},
    }


def write(description, folder, name="model.yaml"):
    path = Path(folder) / name
    path.write_text(description if isinstance(description, str) else json.dumps(description))
    return path


def run_line(path, output, *options):
    return ["run", str(path), "-o", str(output), "--threads", "1", "--no-plots", *map(str, options)]


def unbroken(description, folder, *options, env=None):
    path = write(description, folder)
    koshi(*run_line(path, folder / "unbroken", *options), env=env)
    return path, numbers(folder / "unbroken")


def interrupt(arguments, after_lines, number=signal.SIGINT, env=None, launcher=(KOSHI,), pick_process=None):
    """Signals a run once it has reported progress so many times. Returns its exit status and its messages."""
    environment = {**os.environ, "KOSHI_PROGRESS_SECONDS": "1e-9", **(env or {})}
    # A pipe that holds one message keeps the run from getting more than two reports ahead, however busy the machine is.
    reader, writer = os.pipe2(os.O_DIRECT | os.O_CLOEXEC)
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    with (
        subprocess.Popen([*launcher, *arguments], env=environment, stdout=subprocess.DEVNULL, stderr=writer) as run,
        open(reader) as log,
    ):
        os.close(writer)
        while after_lines and (line := log.readline()):
            after_lines -= " %  " in line
        os.kill(pick_process(run.pid) if pick_process else run.pid, number)
        messages = "".join(log)
        return run.wait(), messages


def numbers(folder):
    """The bytes of every table and array in a result folder."""
    found = {
        str(path.relative_to(folder)): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.suffix in (".csv", ".npy", ".s1p", ".s2p")
    }
    assert found, f"{folder} has no results"
    return found


def differing(folder, expected):
    """The names of the files in which a folder differs from the `numbers` of another."""
    found = numbers(folder)
    return sorted(name for name in found.keys() | expected.keys() if found.get(name) != expected.get(name))


def survive_kills(description, folder, count, start=lambda: [KOSHI], victim=None, env=None, compare=differing):
    """Kills runs at random moments, up to three times each, and requires each to end as an unbroken one does.

    A checkpoint follows every batch, so much of the time goes into writing them. Returns how many kills met a write.
    """
    path, expected = unbroken(description, folder)
    started = time.monotonic()
    program, *before = start()
    koshi(*before, *run_line(path, folder / "timed", "--checkpoint-every", 1e-6), program=program, env=env)
    duration = time.monotonic() - started
    moments = random.Random(1)
    kills, rounds, in_writing = 0, 0, 0
    while kills < count:
        rounds += 1
        output = folder / f"out{rounds}"
        line = run_line(path, output, "--resume", "--checkpoint-every", 1e-6)
        for attempt in range(3):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            with subprocess.Popen([*start(), *line], env={**os.environ, **(env or {})}, **quiet) as run:
                time.sleep(moments.random() * duration / (attempt + 1))
                with contextlib.suppress(OSError, IndexError):  # it has ended, or has no ranks yet
                    os.kill(victim(run.pid) if victim else run.pid, signal.SIGKILL)
                try:
                    assert run.wait(20) != 2
                except subprocess.TimeoutExpired:  # Open MPI 4's mpirun can lock up in PMIx, with all its ranks dead
                    run.kill()
            kills += run.returncode != 0
            in_writing += run.returncode != 0 and any(output.rglob("checkpoints/*.partial"))
        koshi(*line)
        assert not compare(output, expected)
        duration *= 0.98  # in case the timed run was held up
    return in_writing
