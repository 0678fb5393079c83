"""One awkward model gives the same answer on every device, and the same bits on each rerun."""

import numpy as np
import pytest

from tests.support.models import box, impedance, model, wire
from tests.support.program import koshi, solve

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
SCHEDULES = [{"KOSHI_GPU_PIPELINE": "1", "KOSHI_GPU_SCHEDULE": str(n)} for n in range(3)]


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    return solve(AWKWARD, tmp_path_factory.mktemp("reference"), "--device", "reference")


@pytest.mark.parametrize(
    ("device", "ways"),
    [
        ("cpu", [(threads, {}) for threads in (1, 2, 3, 7)]),
        ("cuda", [(1, env) for env in (*SCHEDULES, {"KOSHI_GPU_FUSED": "1"}, {"KOSHI_GPU_RESIDENT": "1"}, {})]),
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
