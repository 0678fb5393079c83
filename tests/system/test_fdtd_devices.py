"""One awkward model gives the same answer on every device, and the same bits on each rerun."""

import numpy as np
import pytest

from tests.support.models import box, coaxial_junction, impedance, model, wire
from tests.support.program import koshi, solve
from tests.support.resuming import ON_EMULATOR, needs_emulator

AWKWARD = model(
    frequencies={"from": 8, "to": 12, "points": 5},
    mesh={axis: {"lines": [0, cells], "cells": [cells]} for axis, cells in zip("xyz", (37, 41, 43), strict=True)},
    boundary="pml",
    pml={"layers": 4},
    materials={"wet": {"epsilon": 2, "debye": [{"delta_epsilon": 3, "relaxation_time": "10 ps"}]}},
    geometry=[box("wet", [22, 30], [5, 41], [10, 20]), wire([15, 20, 14], [15, 20, 29])],
    ports=[{"at": [15, 20, 21.5], "axis": "z"}],
    loads=[{"at": [15, 20, 24.5], "axis": "z", "inductance": "1 nH"}],
    pulse={"shape": "gaussian_derivative", "width": "60 ps"},
    run={"steps": 151, "decay": 0},
    outputs=[{"type": "far_field", "step": 45}],
)
SCHEDULES = [{"KOSHI_GPU_PIPELINE": "1", "KOSHI_GPU_SCHEDULE": str(n)} for n in (-1, 1, 2)]


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    return solve(AWKWARD, tmp_path_factory.mktemp("reference"), "--device", "reference")


@pytest.mark.parametrize(
    ("device", "ways"),
    [
        ("cpu", [(threads, {}) for threads in (1, 2, 3, 7)]),
        ("cuda", [(1, env) for env in (*SCHEDULES, {"KOSHI_GPU_RESIDENT": "1"}, {})]),
        ("cuda", [(1, {"KOSHI_GPU_PIPELINE": "0"})] * 2),
        ("opencl", [(1, {})] * 2),
    ],
    ids=["cpu", "cuda's own kernels", "cuda in place", "opencl"],
)
def test_device_agrees_with_the_reference_and_with_itself(tmp_path, reference, device, ways):
    if device != "cpu" and f"{device}:0" not in koshi("devices").stdout:
        pytest.skip(f"this machine has no {device} device")
    tables = set()
    for threads, env in ways:
        results = solve(AWKWARD, tmp_path, "--device", device, "--threads", threads, env=env)
        tables.add(tuple((results.folder / name).read_bytes() for name in ("waveforms.csv", "far_field.csv")))
    assert len(tables) == 1
    assert np.allclose(impedance(results), impedance(reference), rtol=1e-4, atol=0)
    gains = [10 ** (found.table("far_field")["gain_dbi"] / 10) for found in (results, reference)]
    assert np.abs(gains[0] - gains[1]).max() <= 1e-4 * gains[1].max()


@needs_emulator
def test_the_kernel_follows_the_card_and_changes_no_bit(tmp_path):
    def box_with(walls):
        return model(
            frequencies=[10],
            mesh={axis: {"lines": [0, 20], "cells": [20]} for axis in "xyz"},
            boundary=walls,
            pml={"layers": 4},
            geometry=[wire([10, 10, 5], [10, 10, 16])],
            ports=[{"at": [10, 10, 10.5], "axis": "z"}],
            pulse={"shape": "gaussian_derivative", "width": "20 ps"},
            run={"steps": 24, "decay": 0},
        )

    def on(text, **card):
        card = {"bus_bits": 32, **card}
        env = {**ON_EMULATOR, **{f"EMULATOR_{name.upper()}": str(value) for name, value in card.items()}}
        results = solve(text, tmp_path, "--device", "cuda", env=env)
        return results.summary["device"].split(", ")[-1].rstrip(")"), (results.folder / "waveforms.csv").read_bytes()

    method, signals = on(box_with("pml"), multiprocessors=8)
    assert method == "resident"
    assert on(box_with("pml"), multiprocessors=8, at_once=2) == ("pipelined", signals)  # as where users share a card
    assert on(box_with("pml"), multiprocessors=1) == ("pipelined", signals)
    assert on(box_with("mur"), multiprocessors=1)[0] == "pipelined"
    assert (
        on(box_with("pml"), multiprocessors=1, bus_bits=6016)[0] == "in place"
    )  # memory that outruns the one multiprocessor


@pytest.mark.parametrize(
    ("device", "env"),
    [
        ("cpu", {}),
        ("opencl", {}),
        *(
            pytest.param("cuda", {**ON_EMULATOR, **way}, marks=needs_emulator)
            for way in ({}, {"KOSHI_GPU_PIPELINE": "1"}, {"KOSHI_GPU_PIPELINE": "0"})
        ),
    ],
)
def test_mode_ports_give_the_reference_signals(tmp_path, device, env):
    if f"{device}:0" not in koshi("devices", env=env).stdout and device != "cpu":
        pytest.skip(f"this machine has no {device} device")
    wanted, found = (
        np.array(
            list(solve(coaxial_junction(48), tmp_path / name, "--device", name, env=env).table("waveforms").values())
        )
        for name in ("reference", device)
    )
    assert np.all(np.abs(found - wanted).max(axis=1) <= 1e-4 * np.abs(wanted).max(axis=1) + 1e-7)
