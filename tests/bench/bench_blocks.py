"""The peak memory of each rank on a mesh that is full of material, from painting to pictures: see docs/cluster.md."""

import argparse
import sys
import tempfile
from pathlib import Path

from tests.support.models import box, model, uniform_mesh, wire
from tests.support.ranks import KOSHI_MPI, on_ranks
from tests.support.resuming import write

# Runs a rank, and leaves its peak in a file of its name.
WATCH = """import os, resource, subprocess, sys
subprocess.run(sys.argv[2:], check=True, close_fds=False)
rank = os.environ.get("OMPI_COMM_WORLD_RANK") or os.environ["PMI_RANK"]
open(f"{sys.argv[1]}/peak{rank}", "w").write(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
"""


def buried_lens(cells):
    half = cells // 2
    return model(
        frequencies=5,
        mesh=uniform_mesh(1, half),
        materials={"ground": {"epsilon": 3, "permeability": 1.5, "conductivity": 0.01}, "glass": {"epsilon": 6}},
        geometry=[
            box("ground", [-half, half], [-half, half], [-half, half]),
            {"shape": "sphere", "material": "glass", "center": [0, 0, 0], "radius": 0.8 * half},
            wire([0, 0, -half // 2], [0, 0, half // 2], radius=0.2),
        ],
        ports=[{"at": [0, 0, 0.5], "axis": "z"}],
        run={"steps": 12},
    )


def peaks(path, ranks):
    """In megabytes, by rank."""
    line = ["run", path, "-o", path.parent / "results", "--device", "cpu", "--threads", 1, "--checkpoint-every", 0]
    on_ranks(ranks, "-c", WATCH, path.parent, KOSHI_MPI, *line, program=sys.executable)
    return [1024 * int(Path(path.parent, f"peak{rank}").read_text()) / 1e6 for rank in range(ranks)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="ignored: this is the memory of the hosts")
    parser.add_argument("--cells", type=int, default=400, help="on a side")
    parser.add_argument("--ranks", type=int, nargs="+", default=[4, 8])
    arguments = parser.parse_args()
    if not KOSHI_MPI.exists():
        print("skipped, as this machine has no MPI")
        return
    print("| ranks | even share, MB | rank 0, MB | largest other, MB | rank 0 over its share |")
    print("|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as folder:
        path = write(buried_lens(arguments.cells), folder)
        (whole,) = peaks(path, 1)
        for ranks in arguments.ranks:
            first, *others = peaks(path, ranks)
            share = whole / ranks
            print(f"| {ranks} | {share:.0f} | {first:.0f} | {max(others):.0f} | {first / share:.2f} |", flush=True)


if __name__ == "__main__":
    main()
