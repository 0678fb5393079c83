"""Fifty kills of each kind of run, and a disk that really fills up. Run with -s to see how many kills met a write."""

import random
import subprocess

import pytest

from tests.support.program import KOSHI, koshi
from tests.support.ranks import KOSHI_MPI, MPIRUN, SETTINGS, assert_same_results, needs_mpi, rank_processes
from tests.support.resuming import (
    SNAPSHOTS,
    antennas,
    differing,
    lattices,
    run_line,
    survive_kills,
    swept_antennas,
    unbroken,
    write,
)

RUNS = {
    "fdtd": antennas(run={"steps": 360, "check_every": 18, "decay": 0}),
    "fdtd sweep": swept_antennas(0, excite="together", run={"check_every": 54, "decay": 0.03}),
    "ising sweep": lattices(
        30_000, parameters={"L": 8}, sweep={"L": [8, 9, 16]}, lattice={"size": ["L", "L"]}, outputs=SNAPSHOTS
    ),
}


@pytest.mark.parametrize("name", RUNS)
def test_fifty_kills(tmp_path, name):
    print(f"{name}: {survive_kills(RUNS[name], tmp_path, 50)} kills left a checkpoint half written")


@needs_mpi
def test_fifty_kills_of_one_rank_among_two_to_four(tmp_path):
    choices = random.Random(2)
    in_writing = survive_kills(
        RUNS["fdtd"],
        tmp_path,
        50,
        start=lambda: [MPIRUN, "-n", str(choices.randint(2, 4)), KOSHI_MPI],
        victim=lambda launcher: choices.choice(list(rank_processes(launcher).values())),
        env=SETTINGS,
        compare=lambda folder, expected: assert_same_results(folder, expected, tmp_path / "unbroken"),
    )
    print(f"ranks: {in_writing} kills left a checkpoint half written")


# In a mount namespace of its own, the results are copied to a small disk, extended there, and copied back.
ON_A_SMALL_DISK = """
results=$1
shift
mkdir disk && mount -t tmpfs -o size=$(($(du -sk "$results" | cut -f1) + 100))k none disk || exit 77
cp -a "$results" disk/
"$@"
rm -r "$results" && cp -a "disk/$results" .
"""


def test_a_disk_that_fills_up(tmp_path):
    _, expected = unbroken(antennas(120), tmp_path)
    koshi(*run_line(write(antennas(40), tmp_path), tmp_path / "out"))
    saved = tmp_path / "out" / "checkpoints" / "excitation-0001.koshi"
    before = saved.read_bytes()
    path = write(antennas(120), tmp_path)
    line = run_line(path, "disk/out", "--resume", "--checkpoint-every", 1e-6)
    namespace = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", ON_A_SMALL_DISK, "sh", "out"]
    done = subprocess.run([*namespace, KOSHI, *line], cwd=tmp_path, capture_output=True, text=True)
    if done.returncode:
        pytest.skip("this machine does not allow a mount namespace")
    assert "No space left on device" in done.stderr and saved.read_bytes() == before
    koshi(*run_line(path, tmp_path / "out", "--resume"))
    assert differing(tmp_path / "out", expected) == []
