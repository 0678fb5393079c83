"""Starts koshi-mpi, under Open MPI or MPICH."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.support.program import BUILD, ROOT, Results, koshi
from tests.support.resuming import differing

KOSHI_MPI = BUILD / "koshi-mpi"
MPIRUN = os.environ.get("MPIRUN", "mpirun")
needs_mpi = pytest.mark.skipif(not (KOSHI_MPI.exists() and shutil.which(MPIRUN)), reason="this machine has no MPI")

# Lets Open MPI run as root, with more ranks than cores, and without a search for network hardware.
SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "^openib,ofi,uct,tcp",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "HWLOC_COMPONENTS": "-opencl,-gl",
}


def on_ranks(count, *arguments, env=None, program=KOSHI_MPI, **keys):
    return koshi("-n", count, program, *arguments, program=MPIRUN, env={**SETTINGS, **(env or {})}, **keys)


def rank_processes(launcher):
    """The ids of the koshi-mpi processes that descend from a process, by rank."""
    found = {}
    for task in Path(f"/proc/{launcher}/task").iterdir():
        for child in map(int, (task / "children").read_text().split()):
            if Path(f"/proc/{child}/comm").read_text().strip() != "koshi-mpi":
                found.update(rank_processes(child))
                continue
            for entry in Path(f"/proc/{child}/environ").read_text().split("\0"):
                if entry.startswith(("OMPI_COMM_WORLD_RANK=", "PMI_RANK=")):
                    found[int(entry.split("=")[1])] = child
    return found


def assert_same_results(folder, expected, expected_folder):
    """The stop test's sums are added in another order; all else has the same bytes."""
    unlike = differing(folder, expected)
    assert all(name.endswith("convergence.csv") for name in unlike), unlike
    for name in unlike:
        one, other = (Results((top / name).parent).table("convergence") for top in (folder, expected_folder))
        for column in other:
            np.testing.assert_allclose(one[column], other[column], rtol=1e-5)


def seeded_model(kind, seed, steps):
    text = subprocess.run(
        [BUILD / "tests" / "unit" / "test_fdtd_split", kind, str(seed)], capture_output=True, text=True, check=True
    ).stdout
    return text + f"run: {{steps: {steps}, decay: 0}}\n"


def random_model(seed, steps):
    """The text of one of the unit tests' models, which use every feature of the back ends."""
    return seeded_model("random", seed, steps).replace("[12, 20]}", "[12, 20], step: 45}")


def crowded_model(seed, steps):
    """Likewise, with every stage of painting. It needs `copy_shape_files` beside it."""
    return seeded_model("crowded", seed, steps)


def copy_shape_files(folder):
    for name in ("tetrahedron.stl", "block.npy"):
        shutil.copy(ROOT / "examples/fdtd" / name, folder)
