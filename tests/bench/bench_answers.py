"""The time to an answer: whole jobs with default settings, on real parts. It leads docs/performance.md.

KOSHI_BESIDE names another build of koshi, such as release 1's, which then solves each model in the same run.
"""

import argparse
import os
import resource
import statistics
import tempfile
import time
from pathlib import Path

from tests.support.program import KOSHI, ROOT, Results, koshi

PARTS = ["patch", "helix", "bow_ties", "microstrip_filter", "waveguide_iris", "iris_filter", "horn"]
SLOW_TO_DECAY = ["meandered_ifa", "pillbox"]


def path_of(name):
    return next(path for folder in ("examples", "tests") for path in (ROOT / folder).rglob(f"{name}.yaml"))


def processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def job(program, name, arguments):
    """Its time and its steps."""
    clock = processor_seconds if arguments.cpu_time else time.perf_counter
    with tempfile.TemporaryDirectory() as folder:
        options = ["-o", Path(folder, "out"), "--device", arguments.device, "--threads", arguments.threads]
        start = clock()
        koshi("run", path_of(name), *options, "--no-plots", program=program)
        return clock() - start, Results(Path(folder, "out")).summary["steps"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=PARTS + SLOW_TO_DECAY)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", default=os.cpu_count())
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine: count processor time")
    arguments = parser.parse_args()
    beside, ratios = os.environ.get("KOSHI_BESIDE"), {}
    for name in arguments.models:
        seconds, steps = job(KOSHI, name, arguments)
        line = f"{name:20} {seconds:8.2f} s {steps:7} steps"
        if beside:
            before, steps_before = job(beside, name, arguments)
            ratios[name] = before / seconds
            line += f"   beside {before:8.2f} s {steps_before:7} steps: {ratios[name]:5.1f} times sooner"
        print(line, flush=True)
    if all(name in ratios for name in PARTS):
        print(f"geometric mean of the first {len(PARTS)}: {statistics.geometric_mean(ratios[n] for n in PARTS):.1f}")


if __name__ == "__main__":
    main()
