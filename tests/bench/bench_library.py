"""Times many shapes on 300 cells a side, from the first call of the library to the painted mesh."""

import argparse
import os
import tempfile
from itertools import product
from pathlib import Path

from tests.support.program import BUILD, koshi


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="ignored: all of this is work for the CPU")
    parser.add_argument("--threads", type=int, default=0)
    threads = parser.parse_args().threads
    print("| mix | shapes | build, s | write, s | load, s | check and paint, s | in all, s | CPU time, s |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for mix, shapes in product(("patches", "boxes", "all"), (10_000, 100_000)):
            before = os.times()
            done = koshi(
                shapes, Path(folder, "medium.yaml"), threads, mix, program=BUILD / "tests/bench/library_shapes"
            )
            stages = [float(seconds) for seconds in done.stdout.split()]
            spent = sum(os.times()[2:4]) - sum(before[2:4])
            print(
                f"| {mix} | {shapes} |", " | ".join(f"{seconds:.2f}" for seconds in (*stages, sum(stages), spent)), "|"
            )


if __name__ == "__main__":
    main()
