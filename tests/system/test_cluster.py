"""Several ranks must give the bytes of one process, and end with one clear message when any of them fails."""

import filecmp
import os
import re
import shutil
import signal
import subprocess

import numpy as np
import pytest

from tests.support.models import box, coaxial_junction, model, uniform_mesh, wire
from tests.support.program import MOCKS, Results, koshi
from tests.support.ranks import (
    KOSHI_MPI,
    MPIRUN,
    SETTINGS,
    assert_same_results,
    copy_shape_files,
    crowded_model,
    needs_mpi,
    on_ranks,
    random_model,
    rank_processes,
)
from tests.support.resuming import (
    ON_EMULATOR,
    SNAPSHOTS,
    antennas,
    decays,
    interrupt,
    lattices,
    needs_emulator,
    numbers,
    ring,
    run_line,
    swept_antennas,
    unbroken,
    write,
)

pytestmark = needs_mpi

SWEPT_LATTICES = {"parameters": {"L": 8}, "sweep": {"L": [8, 9, 16]}, "lattice": {"size": ["L", "L"]}}


def compare(description, folder, ranks, *options, team_options=(), env=None):
    path, expected = unbroken(description, folder, *options, env=env)
    on_ranks(ranks, *run_line(path, folder / "out", *options, *team_options), env=env)
    assert_same_results(folder / "out", expected, folder / "unbroken")
    results = Results(folder / "out")
    assert results.summary["device"].endswith(f" on {ranks} ranks") == (ranks > 1)
    return results


@pytest.mark.parametrize(("ranks", "split"), [(1, None), (2, None), (3, None), (4, "1,2,2")])
def test_two_ports_on_any_number_of_ranks(tmp_path, ranks, split):
    """Two ranks take a port each; more split the mesh."""
    compare(antennas(100), tmp_path, ranks, team_options=["--split", split] if split else [])


@pytest.mark.parametrize(("seed", "ranks"), [(0, 4), (5, 3), (6, 2), (7, 4)])
def test_ranks_paint_their_blocks_without_the_files_and_one_process_resumes(tmp_path, seed, ranks):
    """The others start in an empty folder, so the input's relative paths lead them nowhere."""
    copy_shape_files(tmp_path)
    (tmp_path / "empty").mkdir()
    _, expected = unbroken(crowded_model(seed, 40), tmp_path)
    line = run_line(write(crowded_model(seed, 20), tmp_path).name, "out", "--resume")
    on_ranks(1, *line, ":", "-n", ranks - 1, "-wdir", tmp_path / "empty", KOSHI_MPI, cwd=tmp_path)
    assert Results(tmp_path / "out").summary["device"].endswith(f" on {ranks} ranks")
    assert list((tmp_path / "out/checkpoints").iterdir())
    write(crowded_model(seed, 40), tmp_path)
    koshi(*line, cwd=tmp_path)
    assert_same_results(tmp_path / "out", expected, tmp_path / "unbroken")


def test_a_periodic_axis_is_left_uncut_if_painting_finds_that_its_ends_differ(tmp_path):
    mesh = {axis: {"lines": [0, cells], "cells": cells} for axis, cells in zip("xyz", (90, 8, 8), strict=True)}
    description = model(
        rules="openfdtd",
        frequencies=10,
        mesh=mesh,
        boundary={"x": "periodic"},
        geometry=[box("pec", [0, 3], [2, 5], [2, 5])],
        plane_wave={"theta": 0},
        run={"steps": 30},
    )
    assert any("differ at the two ends" in text for text in compare(description, tmp_path, 2).summary["warnings"])
    done = on_ranks(2, *run_line(tmp_path / "model.yaml", tmp_path / "cut", "--split", "2,1,1"), status=2)
    assert done.stderr.count("it is periodic and its two ends differ") == 1


def test_ranks_trace_the_pictures_of_one_process(tmp_path):
    copy_shape_files(tmp_path)
    path = write(crowded_model(1, 1), tmp_path)
    koshi("check", path, "-o", tmp_path / "one")
    on_ranks(4, "check", path, "-o", tmp_path / "four")
    names = ["geometry.vtu", *(picture.name for picture in (tmp_path / "one").glob("*.png"))]
    assert [name for name in names if not filecmp.cmp(tmp_path / "one" / name, tmp_path / "four" / name, False)] == []


def test_the_estimate_of_memory_is_that_of_the_blocks(tmp_path):
    def needed(*launch):
        done = launch[0](*launch[1:], "check", path, "--device", "cpu", status=2)
        return float(re.search(r"the model needs (\S+) GB", done.stderr)[1])

    path = write(antennas(mesh=uniform_mesh(0.004, 44, 32, 36), outputs=[]), tmp_path)
    assert needed(on_ranks, 4) == pytest.approx(needed(koshi) / 4, rel=0.02)


@needs_emulator
@pytest.mark.parametrize(("seed", "aware"), [(3002, "0"), (3004, "1")])
def test_ranks_that_share_a_gpu(tmp_path, seed, aware):
    """The emulator's device memory is the host's, so any MPI can stand in for one that is CUDA-aware."""
    compare(random_model(seed, 14), tmp_path, 2, "--device", "cuda", env={**ON_EMULATOR, "KOSHI_MPI_CUDA_AWARE": aware})


@needs_emulator
@pytest.mark.parametrize("pipeline", ["0", "1"])
def test_a_gpu_steps_its_inner_slots_while_halos_travel(tmp_path, pipeline):
    """The blocks are thick, and the tiles narrow, so that there are inner ones. Three of them share a card."""
    env = {**ON_EMULATOR, "KOSHI_GPU_PIPELINE": pipeline, "KOSHI_GPU_SHARED": "65536"}
    wide = antennas(20, mesh=uniform_mesh(1, 32, 32, 20), excite="together")
    path, expected = unbroken(wide, tmp_path, "--device", "cuda", env=env)
    line = run_line(path, tmp_path / "out", "--device", "cuda", "--split", "2,2,1")
    others = [":", "-n", 1, "env", "EMULATOR_CARD=another", KOSHI_MPI]
    trace = on_ranks(3, *line, *others, env={**env, "KOSHI_TRACE": "1"}).stderr
    assert_same_results(tmp_path / "out", expected, tmp_path / "unbroken")
    assert len(re.findall(r"; [1-9]\d* of \d+ overlap; 3 direct peers", trace)) == 4


@pytest.mark.parametrize(("last", "direct"), [("1", ["1", "2", "1"]), ("0", ["1", "1", "0"])])
def test_ranks_of_one_host_read_their_halos_from_shared_memory(tmp_path, last, direct):
    """Where the last offers none, the middle one has a peer of each kind."""
    path, expected = unbroken(antennas(40, excite="together"), tmp_path)
    line = run_line(path, tmp_path / "out", "--split", "3,1,1")
    others = [":", "-n", 1, "env", f"KOSHI_HALO_PEERS={last}", KOSHI_MPI]
    trace = on_ranks(2, *line, *others, env={"KOSHI_TRACE": "1", "KOSHI_CPU_SLABS": "0"}).stderr
    assert_same_results(tmp_path / "out", expected, tmp_path / "unbroken")
    assert [count for _, count in sorted(re.findall(r"rank (\d).* (\d) direct", trace))] == direct


@pytest.mark.parametrize(("free", "direct"), [(1e9, "1"), (1e6, "0")])
def test_halos_leave_mpi_room_in_shared_memory(tmp_path, free, direct):
    """Each rank's halos take 0.3 MB. MPI claims its own pages only as it touches them, and dies if there are none."""
    path = write(antennas(6, excite="together"), tmp_path)
    small = [f"LD_PRELOAD={MOCKS / 'file_system.so'}", f"MOCK_FREE={free}", "ASAN_OPTIONS=verify_asan_link_order=0"]
    line = run_line(path, tmp_path / "out", "--split", "2,1,1")
    trace = on_ranks(2, *small, KOSHI_MPI, *line, program="env", env={"KOSHI_TRACE": "1"}).stderr
    assert re.findall(r"(\d) direct peers", trace) == [direct] * 2, trace


def assert_same_waveforms(found, expected):
    for name, column in expected.table("waveforms").items():
        np.testing.assert_allclose(found.table("waveforms")[name], column, atol=1e-4 * np.abs(column).max())


@needs_emulator
@pytest.mark.parametrize("split", ["2,1,1", "1,2,1"])
def test_ranks_go_on_in_place_from_the_pipelines_periodic_checkpoint(tmp_path, split):
    pipeline, in_place = ({**ON_EMULATOR, "KOSHI_GPU_PIPELINE": switch} for switch in "10")
    koshi(*run_line(write(ring(25), tmp_path), tmp_path / "out", "--device", "cuda"), env=pipeline)
    path, _ = unbroken(ring(60), tmp_path)
    on_ranks(2, *run_line(path, tmp_path / "out", "--device", "cuda", "--split", split, "--resume"), env=in_place)
    found, expected = (Results(tmp_path / name) for name in ("out", "unbroken"))
    assert "in place" in found.summary["device"]
    assert_same_waveforms(found, expected)


@needs_emulator
def test_periodic_blocks_all_do_without_the_pipeline_if_one_must(tmp_path):
    """The blocks at the ends have a PML, and so would need more cells than the middle one for the pipeline to pay."""
    env = {**ON_EMULATOR, "EMULATOR_MULTIPROCESSORS": "1", "EMULATOR_BUS_BITS": "8", "KOSHI_GPU_RESIDENT": "0"}
    description = model(
        frequencies=10,
        mesh=uniform_mesh(1, 21, 3, 7),
        boundary={"x": "pml", "y": "periodic", "z": "pec"},
        ports=[{"at": [-9, 3, 0.5], "axis": "z"}],
        probes=[{"at": [12, -2, 0.5], "axis": "z"}],
        run={"steps": 60, "decay": 0},
    )
    path, _ = unbroken(description, tmp_path)
    on_ranks(3, *run_line(path, tmp_path / "out", "--device", "cuda", "--split", "3,1,1"), env=env)
    found, expected = (Results(tmp_path / name) for name in ("out", "unbroken"))
    assert "pipelined" not in found.summary["device"]
    assert_same_waveforms(found, expected)


def test_a_halo_larger_than_a_cache_passes_through_shared_memory(tmp_path):
    wide = antennas(30, mesh=uniform_mesh(1, 20, 70), geometry=[], excite="together")
    compare(wide, tmp_path, 2, team_options=["--split", "2,1,1"])


@needs_emulator
def test_gpus_that_cannot_reach_each_other_go_through_the_host(tmp_path):
    """The last of three ranks can open no other's memory, so the middle one has a peer of each kind."""
    path, expected = unbroken(antennas(20, excite="together"), tmp_path, "--device", "cuda", env=ON_EMULATOR)
    line = run_line(path, tmp_path / "out", "--device", "cuda", "--split", "3,1,1")
    last = [":", "-n", 1, "env", "EMULATOR_NO_IPC=1", KOSHI_MPI]
    trace = on_ranks(2, *line, *last, env={**ON_EMULATOR, "KOSHI_TRACE": "1"}).stderr
    assert_same_results(tmp_path / "out", expected, tmp_path / "unbroken")
    assert sorted(re.findall(r"rank (\d).* (\d) direct", trace)) == [("0", "1"), ("1", "1"), ("2", "0")]


def test_ising_temperatures_and_sizes_are_shared(tmp_path):
    compare(lattices(outputs=SNAPSHOTS, **SWEPT_LATTICES), tmp_path, 4)
    longer = lattices(1500, outputs=SNAPSHOTS, **SWEPT_LATTICES)
    path, expected = unbroken(longer, tmp_path)
    on_ranks(2, *run_line(path, tmp_path / "out", "--resume"))
    assert_same_results(tmp_path / "out", expected, tmp_path / "unbroken")


@pytest.mark.parametrize(
    "keys", [{"tempering": True}, {"schedule": [{"field": [0.2, -0.2]}]}], ids=["tempering", "schedule"]
)
def test_ising_measurements_come_back_from_other_ranks(tmp_path, keys):
    outputs = ["series", "histogram", "correlation", {"type": "snapshot", "every": 50}]
    compare(lattices(120, outputs=outputs, **keys, **SWEPT_LATTICES), tmp_path, 2)


def test_the_curves_of_a_batch_are_shared(tmp_path):
    x = np.linspace(0, 2, 40)
    rates = np.linspace(0.5, 2, 11)
    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "y.npy", 3 * np.exp(-np.outer(rates, x)))
    description = {**decays(0, []), "data": {"curves": {"x": "x.npy", "y": "y.npy"}}}
    del description["sweep"]
    assert compare(description, tmp_path, 3).table("fits")["k"] == pytest.approx(rates, rel=1e-8)


@pytest.mark.parametrize(("method", "precision"), [("levenberg_marquardt", "float64"), ("nelder_mead", "float32")])
def test_the_rows_of_one_long_curve_are_shared(tmp_path, method, precision):
    description = {**decays(100_001, []), "method": method, "precision": precision}
    description["data"]["generate"]["y"] += " + 0.01 * sin(1000 * x)"
    del description["sweep"]
    shared = compare(description, tmp_path, 3, "--device", "cpu").summary
    assert shared["unknowns"] == Results(tmp_path / "unbroken").summary["unknowns"]
    assert shared["unknowns"]["k"]["value"] == pytest.approx(1, abs=1e-3)


def test_a_sweep_is_shared_and_names_a_point_that_fails_on_another_rank(tmp_path):
    description = decays(50, [1, 2, 3, 4])
    compare(description, tmp_path, 2)
    description["data"]["generate"]["x"]["points"] = "50 * (rate - 2)^2"
    done = on_ranks(2, *run_line(write(description, tmp_path), tmp_path / "out"), status=1)
    assert done.stderr.count("no results at rate = 2") == 1
    assert list(Results(tmp_path / "out").table("points")["status"]) == [
        "converged",
        "failed",
        "converged",
        "converged",
    ]


@pytest.mark.parametrize("ranks", [2, 4])
def test_an_fdtd_sweep_is_shared_and_extended(tmp_path, ranks):
    """Two ranks take whole points; four split each mesh."""
    _, expected = unbroken(swept_antennas(70), tmp_path)
    for steps in (30, 70):
        on_ranks(ranks, *run_line(write(swept_antennas(steps), tmp_path), tmp_path / "out", "--resume"))
    assert_same_results(tmp_path / "out", expected, tmp_path / "unbroken")
    assert Results(tmp_path / "out").summary["device"].count(f"on {ranks} ranks") == 1


def test_mode_ports_are_split_among_ranks_and_resumed(tmp_path):
    _, expected = unbroken(coaxial_junction(150), tmp_path)
    for steps, ranks, options in [(40, 1, []), (150, 4, ["--split", "2,2,1"])]:
        on_ranks(ranks, *run_line(write(coaxial_junction(steps), tmp_path), tmp_path / "out", "--resume", *options))
    assert_same_results(tmp_path / "out", expected, tmp_path / "unbroken")


def mirrored_balls(steps):
    """A quarter of a dipole between balls of copper, whose cut cells and surface impedance cross the seams."""
    balls = [
        {"shape": "sphere", "material": material, "center": [x * centre[0], y * centre[1], centre[2]], "radius": radius}
        for material, centre, radius in (("copper", (17, 0, 3), 11.3), ("water", (9, 19, -7), 9.7))
        for x in (-1, 1)
        for y in (-1, 1)
    ]
    return antennas(
        steps,
        mesh=uniform_mesh(2, 44, 40, 24),
        boundary="pml",
        symmetry={"x": {"kind": "magnetic"}, "y": {"kind": "magnetic"}},
        geometry=[*balls, wire([0, 0, -16], [0, 0, 16])],
        ports=[{"at": [0, 0, 1], "axis": "z"}],
        loads=[],
        probes=[],
    )


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_emulator)])
def test_a_model_with_planes_of_symmetry_is_split_and_resumed(tmp_path, device):
    """Unlike a card, the emulator rounds the resident kernel's sums otherwise than the others'."""
    env, last = ({**ON_EMULATOR, "KOSHI_GPU_RESIDENT": "0"}, 24) if device == "cuda" else (None, 120)
    _, expected = unbroken(mirrored_balls(last), tmp_path, "--device", device, env=env)
    for steps, ranks, options in [(last // 3, 4, ["--split", "2,2,1"]), (last // 2, 1, []), (last, 3, [])]:
        line = run_line(write(mirrored_balls(steps), tmp_path), tmp_path / "out", "--resume", "--device", device)
        assert "afresh" not in on_ranks(ranks, *line, *options, env=env).stderr
        assert steps == last or list((tmp_path / "out/checkpoints").iterdir())
    assert_same_results(tmp_path / "out", expected, tmp_path / "unbroken")


def test_a_run_is_extended_on_other_numbers_of_ranks(tmp_path):
    _, expected = unbroken(antennas(130), tmp_path)
    for steps, ranks in [(25, 3), (50, 1), (85, 2), (130, 4)]:
        on_ranks(ranks, *run_line(write(antennas(steps), tmp_path), tmp_path / "out", "--resume"))
    assert_same_results(tmp_path / "out", expected, tmp_path / "unbroken")


@pytest.mark.parametrize(
    ("description", "ranks", "signalled"),
    [
        (antennas(run={"steps": 1500, "check_every": 18, "decay": 0}), 3, 2),
        (antennas(run={"steps": 1500, "check_every": 18, "decay": 0}), 2, 1),
        (lattices(150_000, **SWEPT_LATTICES), 2, 0),
    ],
    ids=["split mesh", "ports", "ising"],
)
def test_a_signal_to_one_rank_stops_all_and_one_process_resumes(tmp_path, description, ranks, signalled):
    path, expected = unbroken(description, tmp_path)
    line = run_line(path, tmp_path / "out")
    launcher = (MPIRUN, "-n", str(ranks), KOSHI_MPI)
    status, messages = interrupt(
        line, 2, signal.SIGTERM, SETTINGS, launcher, lambda launched: rank_processes(launched)[signalled]
    )
    assert status == 128 + signal.SIGTERM and messages.count("error: interrupted") == 1, messages
    assert Results(tmp_path / "out").summary["status"] == "interrupted"
    koshi(*line, "--resume")
    assert_same_results(tmp_path / "out", expected, tmp_path / "unbroken")


def test_fields_that_blow_up_are_found_as_by_one_process(tmp_path):
    materials = {"water": {"susceptibility": {"a": -3e11}}}
    line = run_line(write(antennas(3000, materials=materials), tmp_path), tmp_path / "out")
    (message,) = [text for text in koshi(*line, status=1).stderr.splitlines() if "blew up" in text]
    assert "this material" in message and on_ranks(3, *line, status=1).stderr.count(message) == 1
    assert Results(tmp_path / "out").summary["status"] == "diverged"


def test_a_wrong_input_is_reported_once(tmp_path):
    done = on_ranks(3, *run_line(write(antennas(boundry="pml"), tmp_path), tmp_path / "out"), status=2)
    assert done.stderr.count("did you mean 'boundary'") == 1
    done = on_ranks(2, *run_line(write(antennas(), tmp_path), tmp_path / "out", "--split", "2,2,1"), status=2)
    assert done.stderr.count("needs 4 ranks, but there are 2") == 1


@needs_emulator
@pytest.mark.parametrize("options", [["--split", "2,1,1"], []], ids=["split mesh", "ports"])
def test_a_device_that_fails_on_one_rank_ends_the_job_with_one_message(tmp_path, options):
    line = run_line(write(antennas(6), tmp_path), tmp_path / "out", "--device", "cuda", *options)
    second = [":", "-n", 1, "env", "EMULATOR_MEMORY=1000", KOSHI_MPI]
    done = subprocess.run(
        list(map(str, [MPIRUN, "-n", 1, KOSHI_MPI, *line, *second])),
        env={**os.environ, **SETTINGS, **ON_EMULATOR},
        capture_output=True,
        text=True,
    )
    errors = [line for line in done.stderr.splitlines() if ": error: " in line]
    assert done.returncode in (1, 2) and len(errors) == 1 and errors[0].endswith("(on rank 1)"), done.stderr


def test_a_search_takes_the_same_path_on_several_ranks(tmp_path):
    search = {"vary": {"n": {"min": 0.5, "max": 4}}, "minimize": "s_db(2, 2, 4)", "evaluations": 4}
    description = swept_antennas(40, optimize=search)
    del description["sweep"]
    path = write(description, tmp_path)
    koshi("optimize", *run_line(path, tmp_path / "one")[1:])
    on_ranks(3, "optimize", *run_line(path, tmp_path / "out")[1:])
    assert_same_results(tmp_path / "out", numbers(tmp_path / "one"), tmp_path / "one")
    assert Results(tmp_path / "out").summary["device"].endswith("on 3 ranks")


OFD = """OpenFDTD 4 2
xmesh = -0.03 12 0.03
ymesh = -0.03 12 0.03
zmesh = -0.05 10 -0.002 1 0.002 10 0.05
geometry = 1 1 0 0 0 0 -0.026 0.026
feed = Z 0 0 0 1 0 50
frequency1 = 2e9 3e9 4
solver = 200 50 1e-3
end
"""


def test_ofd_mpi_takes_the_flags_of_openfdtd(tmp_path):
    (tmp_path / "ofd_mpi").symlink_to(KOSHI_MPI)
    (tmp_path / "dipole.ofd").write_text(OFD)
    logs = []
    for ranks, flags in [(1, []), (4, ["-p", 2, 1, 2, "-n", 1])]:
        on_ranks(ranks, *flags, "dipole.ofd", program=tmp_path / "ofd_mpi", cwd=tmp_path)
        logs.append((tmp_path / "feed.log").read_bytes())
    assert logs[0] == logs[1]


# Runs in a network namespace of its own, which it joins to two more by a bridge. Nothing leaves those three.
TWO_HOSTS = """
set -e
mount -t tmpfs none /run
ip link set lo up
ip link add bridge0 type bridge
ip address add 192.0.2.1/24 dev bridge0
ip link set bridge0 up
for host in 192.0.2.2 192.0.2.3; do
    ip netns add $host
    ip link add to${host##*.} type veth peer name eth0 netns $host
    ip link set to${host##*.} master bridge0 up
    ip -n $host address add $host/24 dev eth0
    ip -n $host link set eth0 up
    ip -n $host link set lo up
done
exec "$@"
"""

# Stands in for ssh.
AGENT = """#!/bin/sh
host=$1
shift
exec ip netns exec "$host" unshare --uts sh -c "hostname host${host##*.}; $*"
"""


def test_ranks_on_separate_hosts(tmp_path):
    hosts = ["unshare", "--user", "--map-root-user", "--net", "--mount", "sh", "-c", TWO_HOSTS, "sh"]
    if not (shutil.which("unshare") and shutil.which("ip")) or subprocess.run([*hosts, "true"]).returncode:
        pytest.skip("this machine does not allow network namespaces")
    if "Open MPI" not in koshi("--version", program=MPIRUN).stdout:
        pytest.skip("this test starts its ranks with Open MPI")
    agent = tmp_path / "agent"
    agent.write_text(AGENT)
    agent.chmod(0o755)
    path, expected = unbroken(antennas(60), tmp_path)
    launch = [MPIRUN, "--host", "192.0.2.2:2,192.0.2.3:1", "--mca", "plm_rsh_agent", agent]
    env = {**SETTINGS, "OMPI_MCA_btl": "self,tcp", "OMPI_MCA_plm_rsh_no_tree_spawn": "1"}
    names = koshi(*hosts[1:], *launch, "hostname", program=hosts[0], env=env).stdout.split()
    assert sorted(names) == ["host2", "host2", "host3"]
    koshi(*hosts[1:], *launch, KOSHI_MPI, *run_line(path, tmp_path / "out"), program=hosts[0], env=env)
    assert Results(tmp_path / "out").summary["device"].endswith("on 3 ranks")
    assert_same_results(tmp_path / "out", expected, tmp_path / "unbroken")
