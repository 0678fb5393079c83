"""What koshi makes of drivers, cards and limits that this machine does not have. Mocks stand in for them."""

import json
import re

import numpy as np
import pytest

from tests.support.program import BUILD, EMULATOR, MOCKS, ROOT, koshi, solve

needs_cuda = pytest.mark.skipif(not (EMULATOR / "libcuda.so.1").exists(), reason="koshi was built without CUDA")
needs_opencl = pytest.mark.skipif(not (MOCKS / "opencl").exists(), reason="koshi was built without OpenCL")

H200 = {"LD_LIBRARY_PATH": str(EMULATOR), "EMULATOR_MULTIPROCESSORS": "132"}
OLD_DRIVER = H200 | {"EMULATOR_DRIVER": "11020"}
AXIS = {"lines": [0, 0.1], "cells": 100}
LONG_JOBS = {
    "fdtd": {
        "frequencies": 3e9,
        "mesh": {"x": AXIS, "y": AXIS, "z": AXIS},
        "boundary": "mur",
        "ports": {"at": [0.05, 0.05, 0.0505], "axis": "z"},
        "run": {"steps": 100000, "decay": 0},
    },
    "ising": {"lattice": {"size": [2048, 2048]}, "beta": 0.3, "run": {"steps": 100000}},
}


def check(folder, kind, env, *options, threads=1, status=0):
    (folder / "job.yaml").write_text(json.dumps({"koshi": 1, "kind": kind, **LONG_JOBS[kind]}))
    return koshi("check", folder / "job.yaml", "--threads", threads, *options, env=env, status=status)


def chosen(done):
    return re.search(r"\bon (cpu|cuda|opencl)", done.stdout)[1]


@needs_cuda
@pytest.mark.parametrize("kind", LONG_JOBS)
def test_a_driver_that_is_too_old_is_named_and_passed_over(tmp_path, kind):
    assert chosen(check(tmp_path, kind, H200)) == "cuda"
    done = check(tmp_path, kind, OLD_DRIVER)
    assert chosen(done) == "cpu"
    refused = check(tmp_path, kind, OLD_DRIVER, "--device", "cuda", status=2)
    listing = koshi("devices", env=OLD_DRIVER).stdout
    for text in (done.stderr, refused.stderr, listing):
        assert re.search(r"is for CUDA 11\.2.* needs an NVIDIA driver for CUDA 1\d\.\d", text)
    assert "cuda:0" not in listing


def long_fit(folder):
    """The forecast for one core is some seconds; it starts at the answer, so it takes far less."""
    x = np.linspace(0.1, 1, 400)
    np.save(folder / "x.npy", x)
    np.save(folder / "y.npy", np.tile(np.exp(-x) + np.sin(x), (20000, 1)))
    model = "a * exp(-b * x) + c * sin(d * x)" + "".join(
        f" + 1e-30 * cos({n} * d * x) * exp(b / {n})" for n in range(2, 9)
    )
    data = {"curves": {"x": "x.npy", "y": "y.npy"}}
    return {"koshi": 1, "kind": "fit", "data": data, "model": model, "unknowns": dict.fromkeys("abcd", 1)}


@needs_cuda
def test_a_fit_says_why_it_passes_a_card_over(tmp_path):
    results = solve(long_fit(tmp_path), tmp_path, env=OLD_DRIVER)
    assert results.summary["device"].startswith("cpu") and results.warned("needs an NVIDIA driver for CUDA")


@needs_cuda
def test_a_fit_in_doubles_stays_off_a_card_that_is_slow_at_them(tmp_path):
    geforce = H200 | {"EMULATOR_MULTIPROCESSORS": "8", "EMULATOR_FLOATS_FOR_A_DOUBLE": "64"}
    results = solve(long_fit(tmp_path), tmp_path, env=geforce)
    assert results.summary["device"].startswith("cpu") and not results.warned("GPU")


@needs_cuda
@needs_opencl
def test_fdtd_takes_opencl_when_cuda_is_out_of_reach(tmp_path):
    both = OLD_DRIVER | {"LD_LIBRARY_PATH": f"{EMULATOR}:{MOCKS / 'opencl'}"}
    assert chosen(check(tmp_path, "fdtd", both)) == "opencl"


@needs_cuda
@pytest.mark.parametrize("kind", LONG_JOBS)
def test_an_old_card_does_not_hide_those_after_it(tmp_path, kind):
    cards = H200 | {"EMULATOR_OLD_CARDS": "2"}
    done = check(tmp_path, kind, cards)
    assert chosen(done) == "cuda" and "not used" not in done.stderr
    assert chosen(check(tmp_path, kind, cards, "--device", "cuda:all")) == "cuda"
    listing = koshi("devices", env=cards).stdout
    assert re.findall(r"^cuda:\d", listing, re.M) == ["cuda:2"] and listing.count("compute capability 6.0") == 2


@needs_cuda
def test_a_narrow_card_loses_to_many_cores(tmp_path):
    assert chosen(check(tmp_path, "fdtd", H200 | {"EMULATOR_BUS_BITS": "64"}, threads=16)) == "cpu"


@needs_opencl
def test_an_integrated_gpu_is_not_rated_as_a_large_card(tmp_path):
    card = {"LD_LIBRARY_PATH": str(MOCKS / "opencl"), "CUDA_VISIBLE_DEVICES": ""}
    assert chosen(check(tmp_path, "fdtd", card, threads=8)) == "opencl"
    assert chosen(check(tmp_path, "fdtd", card | {"MOCK_INTEGRATED": "1"}, threads=8)) == "cpu"


def test_the_opencl_source_uses_no_reserved_name():
    """From the table of reserved data types in the OpenCL C specification."""
    reserved = r"\b(quad\d*|bool\d+|complex|imaginary|(float|double)\d+x\d+|ulong long|long double)\b"
    sources = [BUILD / source.relative_to(ROOT).with_suffix(".opencl") for source in ROOT.glob("kernels/**/*.cl")]
    assert sources and not [found[0] for source in sources for found in re.findall(reserved, source.read_text())]


JOB = "system.slice/slurmstepd.scope/job_7"
CONTROL_GROUPS = {
    "slurm, version 2": {
        "proc/self/cgroup": f"0::/{JOB}/step_0/user/task_0\n",
        f"sys/fs/cgroup/{JOB}/step_0/user/task_0/memory.max": "max\n",
        f"sys/fs/cgroup/{JOB}/memory.max": "400000000\n",
        f"sys/fs/cgroup/{JOB}/memory.stat": "anon 100000000\nfile 250000000\nanon_thp 5\n",
        f"sys/fs/cgroup/{JOB}/step_0/cpu.max": "50000 100000\n",
    },
    "slurm, version 1": {
        "proc/self/cgroup": "5:cpuset:/other\n4:cpu,cpuacct:/slurm/job_7\n3:memory:/slurm/job_7/step_0\n0::/\n",
        "sys/fs/cgroup/memory/slurm/job_7/step_0/memory.limit_in_bytes": "9223372036854771712\n",
        "sys/fs/cgroup/memory/slurm/job_7/memory.limit_in_bytes": "300000000\n",
        "sys/fs/cgroup/cpu/slurm/job_7/cpu.cfs_quota_us": "100000\n",
        "sys/fs/cgroup/cpu/slurm/job_7/cpu.cfs_period_us": "100000\n",
    },
    "a container that sees the host's path": {
        "proc/self/cgroup": "4:cpu,cpuacct:/docker/1f\n3:memory:/docker/1f\n",
        "sys/fs/cgroup/memory/memory.limit_in_bytes": "300000000\n",
        "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "20000\n",
        "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000\n",
    },
}


@pytest.mark.parametrize("files", CONTROL_GROUPS.values(), ids=CONTROL_GROUPS)
def test_the_limits_of_a_control_group_are_followed(tmp_path, files):
    for name, text in (files | {"proc/meminfo": "MemAvailable: 64000000 kB\n"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    limited = {"LD_PRELOAD": str(MOCKS / "file_system.so"), "MOCK_ROOT": str(tmp_path)}
    limited["OCL_ICD_VENDORS"] = str(tmp_path)  # PoCL would look for the rest of /proc
    assert re.match(r"cpu +1 threads.* 0\.3 GB free", koshi("devices", env=limited).stdout)
    large = {"koshi": 1, "kind": "fdtd", **LONG_JOBS["fdtd"], "mesh": dict.fromkeys("xyz", AXIS | {"cells": 250})}
    (tmp_path / "job.yaml").write_text(json.dumps(large))
    assert "has 0.3 GB" in koshi("check", tmp_path / "job.yaml", "--device", "cpu", env=limited, status=2).stderr
