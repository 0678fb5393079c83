"""What a GPU does by itself within a batch, and the runs that share it: on the emulator, and on any real card."""

import functools
import signal

import numpy as np
import pytest

from tests.support.models import box, model, uniform_mesh, wire, wr90
from tests.support.program import Results, koshi, solve
from tests.support.ranks import needs_mpi, on_ranks
from tests.support.resuming import (
    ON_EMULATOR,
    antennas,
    differing,
    interrupt,
    needs_emulator,
    numbers,
    run_line,
    unbroken,
    write,
)

CUDA = ("--device", "cuda")
CELL = {"x": "periodic", "y": "periodic", "z": "pml"}
WET = {"wet": {"epsilon": 2, "debye": [{"delta_epsilon": 2, "relaxation_time": "10 ps"}]}}


@functools.cache
def require(device):
    if f"{device}:0" not in koshi("devices").stdout:
        pytest.skip(f"this machine has no {device} device")


@pytest.fixture(params=[pytest.param("emulator", marks=needs_emulator), "card"])
def card(request):
    """The environment in which `cuda` is that device."""
    if request.param == "card":
        require("cuda")
    return {**ON_EMULATOR, "EMULATOR_MULTIPROCESSORS": "4"} if request.param == "emulator" else {}


def assert_agree(found, expected, *tables):
    """Each column of a table is judged on the scale of the largest."""
    for name in tables:
        a, b = (results.table(name) for results in (found, expected))
        columns = [heading for heading in b if heading.endswith(("_v", "_re", "_im"))]
        ours, theirs = (np.array([table[heading] for heading in columns]) for table in (a, b))
        assert np.abs(theirs).max() > 0
        np.testing.assert_allclose(ours, theirs, atol=1e-4 * np.abs(theirs).max(), equal_nan=False)


def guide():
    """Its sheets have more edges than a projection has lanes, and more signals than it has rows."""
    ports = [port | {"type": "mode", "modes": 3} for port in wr90(8)["ports"]]
    ports[1]["amplitude"] = 0
    return wr90(
        frequencies={"from": 16, "to": 18, "points": 3},
        mesh={a: {"lines": [0, end], "cells": [n]} for a, end, n in (("x", 8, 8), ("y", 22.86, 16), ("z", 10.16, 8))},
        geometry=[box("fr4", [0, 8], [0, 5], [0, 4])],
        ports=ports,
        probes=[{"at": [4, 10, 5], "axis": "z"}],
        excite="together",
        run={"steps": 100, "decay": 0},
    )


def test_a_card_reads_mode_ports_as_the_host_does(tmp_path, card):
    assert_agree(solve(guide(), tmp_path / "card", *CUDA, env=card), solve(guide(), tmp_path), "waveforms")


def test_opencl_reads_mode_ports_as_the_host_does(tmp_path):
    require("opencl")
    assert_agree(solve(guide(), tmp_path / "card", "--device", "opencl"), solve(guide(), tmp_path), "waveforms")


def three_ports(steps=54):
    return antennas(
        steps,
        mesh=uniform_mesh(4, 16, 12, 12),
        geometry=[box("water", [-8, 8], [4, 8], [-4, 4])],
        pml={"layers": 2},
        ports=[{"at": [x, 0, 2], "axis": "z"} for x in (-8, 0, 4)],
        loads=[{"at": [8, 0, 2], "axis": "z", "inductance": "2 nH"}],
        probes=[{"at": [0, -4, 2], "axis": "z"}],
    )


@pytest.mark.parametrize("at_once", [2, 3])
def test_ports_side_by_side_give_the_bits_of_one_after_another(tmp_path, card, at_once):
    alone = solve(three_ports(), tmp_path / "alone", *CUDA, env=card | {"KOSHI_GPU_RUNS": "1"})
    together = solve(three_ports(), tmp_path, *CUDA, env=card | ({"KOSHI_GPU_RUNS": "2"} if at_once == 2 else {}))
    assert alone.summary["device"].endswith("resident)")
    assert together.summary["device"].endswith(f"resident), {at_once} ports at once")
    assert differing(together.folder, numbers(alone.folder)) == []
    assert len(list((together.folder / "checkpoints").iterdir())) == 3


def parted_ports():
    """A wall parts the ports, and the first lies in a lossier medium."""
    return model(
        frequencies={"from": 5, "to": 15, "points": 5},
        mesh=uniform_mesh(2, 8, 4, 4),
        boundary="pec",
        materials={"foam": {"conductivity": 0.02}, "soot": {"conductivity": 2}},
        geometry=[
            box("foam", [-8, 0], [-4, 4], [-4, 4]),
            box("soot", [2, 8], [-4, 4], [-4, 4]),
            box("pec", 0, [-4, 4], [-4, 4]),
        ],
        ports=[{"at": [x, 0, 1], "axis": "z"} for x in (6, -4)],
        run={"check_every": 12},
    )


def test_ports_side_by_side_end_each_by_its_own_rule(tmp_path, card):
    description = parted_ports()
    alone = solve(description, tmp_path / "alone", *CUDA, env=card | {"KOSHI_GPU_RUNS": "1"})
    together = solve(description, tmp_path, *CUDA, env=card)
    assert together.summary["status"] == "converged" and "2 ports at once" in together.summary["device"]
    lengths = np.unique(together.table("convergence")["excited_port"], return_counts=True)[1]
    assert lengths[0] != lengths[1]
    assert differing(together.folder, numbers(alone.folder)) == []


@needs_emulator
@pytest.mark.parametrize(("lines", "begun", "resumed_at_once"), [(2, 2, "3"), (11, 3, "1")])
def test_ports_side_by_side_are_interrupted_and_resumed(tmp_path, lines, begun, resumed_at_once):
    env = ON_EMULATOR | {"KOSHI_GPU_RUNS": "2"}
    description = three_ports() | {"run": {"steps": 54, "check_every": 6}}
    path, expected = unbroken(description, tmp_path, *CUDA, env=env)
    status, messages = interrupt(run_line(path, tmp_path / "out", *CUDA), lines, env=env)
    assert status == 128 + signal.SIGINT, messages
    partial = Results(tmp_path / "out")
    assert partial.summary["status"] == "interrupted" and len(set(partial.table("ports")["port"])) == begun
    assert len(list((tmp_path / "out" / "checkpoints").iterdir())) == begun
    koshi(*run_line(path, tmp_path / "out", "--resume", *CUDA), env=env | {"KOSHI_GPU_RUNS": resumed_at_once})
    assert differing(tmp_path / "out", expected) == []


@needs_emulator
def test_the_last_port_is_kept_if_it_ends_before_the_first(tmp_path):
    env = ON_EMULATOR | {"EMULATOR_MULTIPROCESSORS": "4"}
    description = parted_ports() | {
        "frequencies": {"from": 5, "to": 40, "points": 5},
        "materials": {"foam": {"conductivity": 2}, "soot": {"conductivity": 0.02}},
    }
    path, expected = unbroken(description, tmp_path, *CUDA, env=env)
    tests = np.unique(Results(tmp_path / "unbroken").table("convergence")["excited_port"], return_counts=True)[1]
    assert tests[0] > tests[1] + 4
    status, messages = interrupt(run_line(path, tmp_path / "out", *CUDA), tests[1] + 1, env=env)
    assert status == 128 + signal.SIGINT, messages
    assert len(list((tmp_path / "out" / "checkpoints").iterdir())) == 2
    koshi(*run_line(path, tmp_path / "out", "--resume", *CUDA), env=env)
    assert differing(tmp_path / "out", expected) == []


def lit_ground():
    return model(
        frequencies=[8, 10],
        mesh=uniform_mesh(2, 12, 10, 12),
        pml={"layers": 2},
        materials=WET,
        geometry=[box("wet", [-500, 500], [-500, 500], [-500, 0]), wire([-2, 0, 2], [2, 0, 2])],
        plane_wave={"theta": 30, "phi": 20},
        probes=[{"at": [1, 0, 4], "axis": "x"}],
        outputs=[{"type": "near_field", "plane": {"y": 0}}],
        run={"steps": 240, "decay": 0, "check_every": 60},
    )


def test_each_kernel_adds_an_exact_wave_alike(tmp_path, card):
    found = {}
    for name, switch in (("resident", "RESIDENT"), ("pipelined", "PIPELINE")):
        found[name] = solve(lit_ground(), tmp_path / name, *CUDA, env=card | {f"KOSHI_GPU_{switch}": "1"})
        assert name in found[name].summary["device"]
        assert "waveforms.csv" not in differing(found[name].folder, numbers(found["resident"].folder))
    assert_agree(found["resident"], solve(lit_ground(), tmp_path), "waveforms", "near_field_1")


def long_cell():
    """The front of its wave is subnormal where it leaves."""
    return screen(
        120,
        mesh=uniform_mesh(0.5, 1, 1, 20),
        geometry=[],
        outputs=[],
        plane_wave={"theta": 0},
        probes=[{"at": [0.25, 0, -18], "axis": "x"}],
    )


@needs_mpi
@pytest.mark.parametrize("description", [guide, lit_ground, long_cell])
def test_a_split_card_leaves_ports_and_waves_to_the_host_and_gives_the_same_bits(tmp_path, card, description):
    path, expected = unbroken(description(), tmp_path, *CUDA, env=card)
    on_ranks(2, *run_line(path, tmp_path / "ranks", *CUDA), env=card)
    assert "waveforms.csv" not in differing(tmp_path / "ranks", expected)


def screen(steps=480, **keys):
    defaults = {
        "frequencies": [6, 12],
        "boundary": CELL,
        "pml": {"layers": 4},
        "mesh": uniform_mesh(2, 6, 4, 12),
        "materials": WET,
        "geometry": [box("wet", [-6, 6], [-4, 4], [-4, 0]), box("copper", [-4, 2], [-2, 2], [0, 2])],
        "plane_wave": {"theta": 20, "phi": 25},
        "outputs": [{"type": "near_field", "plane": {"y": 0}, "field": "h"}],
        "run": {"steps": steps, "decay": 0, "check_every": 60},
    }
    return model(**{**defaults, **keys})


def scanned_row():
    """Periodic along one axis, with two ports, one of them on the seam."""
    description = screen(
        200,
        frequencies=[10],
        boundary={"x": "periodic", "y": "pml", "z": ["pec", "pml"]},
        ports=[{"at": [x, 0, 5], "axis": "z"} for x in (-6, 2)],
        scan={"theta": 30, "phi": 0},
    )
    return {key: value for key, value in description.items() if key != "plane_wave"}


@pytest.mark.parametrize(
    ("description", "tables"),
    [(screen, ["near_field_1", "orders"]), (scanned_row, ["waveforms", "near_field_1_port2"])],
)
def test_a_card_steps_all_copies_of_a_bloch_cell_as_the_cpu_does(tmp_path, card, description, tables):
    assert_agree(solve(description(), tmp_path / "card", *CUDA, env=card), solve(description(), tmp_path), *tables)


def test_a_bloch_cell_is_extended_on_a_card(tmp_path, card):
    _, expected = unbroken(screen(300), tmp_path, *CUDA, env=card)
    first = solve(screen(240), tmp_path, *CUDA, env=card)
    assert "at 3 Bloch wavenumbers" in first.summary["device"]
    line = run_line(write(screen(300), tmp_path), first.folder, "--resume", *CUDA)
    assert koshi(*line, env=card | {"KOSHI_PROGRESS_SECONDS": "1e-9"}).stderr.count(" %  step") == 1
    assert differing(first.folder, expected) == []
