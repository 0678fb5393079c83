"""One model by every method that this machine has, and what splitting it over ranks costs: see docs/performance.md."""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.bench.bench_fdtd import benchmark
from tests.support.program import KOSHI, Results, koshi
from tests.support.ranks import KOSHI_MPI, MPIRUN, SETTINGS, rank_processes

HAS_MPI = KOSHI_MPI.exists() and shutil.which(MPIRUN)
OWN_CORES = {"OMPI_MCA_mpi_yield_when_idle": "0"}  # no timed run has more ranks than cores
HALO_STEPS = 6
LINK = 0.04  # ms/MB, at 200 Gbit/s


def command(folder, cells, steps, device, threads, ranks):
    model = Path(folder, "model.ofd")
    model.write_text(benchmark(cells, steps=steps).replace(" 200 0\n", f" {min(steps, 200)} 0\n"))
    launcher = [MPIRUN, "-n", ranks, KOSHI_MPI] if ranks else [KOSHI]
    options = ["--device", device, "--threads", threads, "--no-plots", "--checkpoint-every", 0]
    return [str(word) for word in [*launcher, "run", model, "-o", Path(folder, "results"), *options]]


def speed(name, folder, steps, device="cpu", threads=1, ranks=0, cells=200, env=None):
    program, *arguments = command(folder, cells, steps, device, threads, ranks)
    done = koshi(*arguments, program=program, env={**SETTINGS, **OWN_CORES, "KOSHI_TRACE": "1", **(env or {})})
    summary = Results(Path(folder, "results")).summary
    print(f"{name:30} {summary['cells_per_s'] / 1e9:8.3f} Gcell/s  {summary['steps']:5} steps  {summary['device']}")
    halos = sorted(line for line in done.stderr.splitlines() if line.startswith("halo"))
    print("".join(f"    {line}\n" for line in halos[:2]), end="", flush=True)
    return summary["cells_per_s"]


def peak_memory(folder, cells, ranks):
    """Bytes that each process has had in memory, from Linux's own count."""
    peaks = {}
    line = command(folder, cells, 20, "cpu", 1, ranks)
    quiet = subprocess.DEVNULL
    with subprocess.Popen(line, env={**os.environ, **SETTINGS}, stdout=quiet, stderr=quiet) as run:
        while run.poll() is None:
            try:
                for rank, process in rank_processes(run.pid).items():
                    peaks[rank] = 1024 * int(Path(f"/proc/{process}/status").read_text().split("VmHWM:")[1].split()[0])
            except (OSError, IndexError):  # a process has just ended
                pass
            time.sleep(0.005)
    assert run.returncode == 0 and len(peaks) == ranks
    return [peaks[rank] for rank in range(ranks)]


def bench_cpu(folder, cores, steps, repeats):
    pool = {"KOSHI_THREAD_POOL": "1"}
    many = min(2000, steps * max(1, cores // 4))
    speed("serial", folder, steps)
    two = speed("OpenMP, 2 threads", folder, steps, threads=2)
    openmp, native, spread = [], [], []
    for _ in range(repeats):  # in turn, so that a slow spell of the machine meets all
        openmp.append(speed(f"OpenMP, {cores} threads", folder, many, threads=cores))
        native.append(speed(f"native threads, {cores}", folder, many, threads=cores, env=pool))
        if HAS_MPI and cores > 2:
            spread.append(speed(f"MPI, {cores} ranks", folder, many, ranks=cores))
    print(f"the thread pool has {median(native) / median(openmp):.0%} of OpenMP's speed, by their medians")
    if not HAS_MPI:
        print("MPI: skipped, as this machine has none")
        return
    ranks = speed("MPI, 2 ranks", folder, steps, ranks=2)
    print(f"two ranks have {ranks / two:.0%} of two threads' speed")
    if spread:
        print(f"{cores} ranks have {median(spread) / median(openmp):.0%} of as many threads' speed, by their medians")


def bench_memory(folder, cells):
    (whole,) = peak_memory(folder, cells, 1)
    for ranks in (2, 4):
        shares = ", ".join(f"{peak * ranks / whole:.2f}" for peak in peak_memory(folder, cells, ranks))
        print(f"{cells}^3 cells take {whole / 1e6:.0f} MB; each of {ranks} ranks, over its share: {shares}", flush=True)


def project(gcells, least, most, host):
    """Cubic blocks, 2 x 2 x 2 with a halo on one side of each axis, or 8 x 8 x 8 with one on both."""
    for gpus, sides, costs in ((8, 1, (least, most)), (512, 2, (most + LINK, host))):
        for cells in (500, 1000):
            held = (cells + sides * (HALO_STEPS + 1)) ** 3
            megabytes, stepping = 24e-6 * (held - cells**3), 1e-6 * HALO_STEPS * held / gcells
            speeds = [1e-6 * HALO_STEPS * gpus * cells**3 / (stepping + megabytes * cost) for cost in costs]
            shown = " | ".join(
                f"{float(f'{total:.2g}'):.0f} Gcell/s, {100 * total / gpus / gcells:.0f} %" for total in speeds
            )
            print(f"| {gpus} | {cells}³ | {megabytes:.0f} MB | {stepping:.3g} ms | {shown} |")


def bench_shared_gpu(folder, cells=500):
    def run(name, ranks, **switches):
        env = {f"KOSHI_HALO_{key.upper()}": value for key, value in switches.items()}
        rate = speed(f"CUDA, {cells}^3, {name}", folder, 400, "cuda", threads=4, ranks=ranks, cells=cells, env=env)
        waveforms.add(Path(folder, "results", "waveforms.csv").read_bytes())
        return rate

    def cost(rate):
        """Milliseconds between exchanges, beyond stepping the blocks and their halos, for each MB that a rank takes."""
        halo = (HALO_STEPS + 1) * cells**2
        return 1e3 * HALO_STEPS * (cells**3 / rate - (cells**3 + 2 * halo) / one) / (24e-6 * halo)

    waveforms = set()
    one, two = run("one rank", 1), run("two ranks", 2)
    apart, staged = run("as two cards", 2, overlap="1"), run("through the host", 2, overlap="0", peers="0")
    print(f"two ranks have {two / one:.0%} of one's speed, and {'the same' if len(waveforms) == 1 else 'other'} bytes")
    costs = cost(two) / 2, cost(apart) / 2, cost(staged)  # the card serves the ranks in turn, and the host at once
    print("ms/MB: {:.3g} read in place, {:.3g} copied as between cards, {:.3g} through the host".format(*costs))
    project(one / 1e9, *costs)


def bench_gpus(folder):
    devices = koshi("devices").stdout.splitlines()
    for device, name in (("cuda", "CUDA"), ("opencl", "OpenCL")):
        if not any(line.startswith(f"{device}:0") and "pthread" not in line and "cpu-" not in line for line in devices):
            print(f"{name}: skipped, as this machine has no such GPU")
            continue
        speed(name, folder, 2000, device)
        if device == "cuda" and HAS_MPI:
            bench_shared_gpu(folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu", help="any other adds the GPUs")
    parser.add_argument("--steps", type=int, default=200, help="for one or two cores")
    parser.add_argument("--memory-cells", type=int, default=400, help="0 leaves the memory out")
    parser.add_argument("--repeats", type=int, default=5, help="of the runs on all cores")
    parser.add_argument(
        "--project",
        type=float,
        nargs=4,
        metavar=("GCELLS", "LEAST", "MOST", "HOST"),
        help="only prints the projection of docs/cluster.md, from a speed and three costs in ms/MB",
    )
    arguments = parser.parse_args()
    if arguments.project:
        project(*arguments.project)
        return
    with tempfile.TemporaryDirectory() as folder:
        if arguments.device != "cpu":
            bench_gpus(folder)
        bench_cpu(folder, int(koshi("devices").stdout.split()[1]), arguments.steps, arguments.repeats)
        if HAS_MPI and arguments.memory_cells:
            bench_memory(folder, arguments.memory_cells)


if __name__ == "__main__":
    main()
