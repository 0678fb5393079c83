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


def bench_cpu(folder, cores, steps):
    pool = {"KOSHI_THREAD_POOL": "1"}
    many = min(2000, steps * max(1, cores // 4))
    speed("serial", folder, steps)
    two = speed("OpenMP, 2 threads", folder, steps, threads=2)
    openmp, native = [], []
    for _ in range(3):  # in turn, so that a slow spell of the machine meets both
        openmp.append(speed(f"OpenMP, {cores} threads", folder, many, threads=cores))
        native.append(speed(f"native threads, {cores}", folder, many, threads=cores, env=pool))
    print(f"the thread pool has {median(native) / median(openmp):.0%} of OpenMP's speed, by their medians")
    if not HAS_MPI:
        print("MPI: skipped, as this machine has none")
        return
    ranks = speed("MPI, 2 ranks", folder, steps, ranks=2)
    print(f"two ranks have {ranks / two:.0%} of two threads' speed")
    if cores > 2:
        speed(f"MPI, {cores} ranks", folder, many, ranks=cores)


def bench_memory(folder, cells):
    (whole,) = peak_memory(folder, cells, 1)
    for ranks in (2, 4):
        shares = ", ".join(f"{peak * ranks / whole:.2f}" for peak in peak_memory(folder, cells, ranks))
        print(f"{cells}^3 cells take {whole / 1e6:.0f} MB; each of {ranks} ranks, over its share: {shares}", flush=True)


def bench_gpus(folder):
    devices = koshi("devices").stdout.splitlines()
    for device, name in (("cuda", "CUDA"), ("opencl", "OpenCL")):
        if not any(line.startswith(f"{device}:0") and "pthread" not in line and "cpu-" not in line for line in devices):
            print(f"{name}: skipped, as this machine has no such GPU")
            continue
        speed(name, folder, 2000, device)
        if device == "cuda" and HAS_MPI:
            ports = []
            for ranks in (1, 2):
                speed(f"CUDA, 500^3, {ranks} on the GPU", folder, 400, device, threads=4, ranks=ranks, cells=500)
                ports.append(Path(folder, "results", "waveforms.csv").read_bytes())
            waiting = {"KOSHI_HALO_OVERLAP": "0"}
            speed("the same without overlap", folder, 400, device, threads=4, ranks=2, cells=500, env=waiting)
            print(f"two ranks give {'the same bytes as' if ports[0] == ports[1] else 'other bytes than'} one")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu", help="any other adds the GPUs")
    parser.add_argument("--steps", type=int, default=200, help="for one or two cores")
    parser.add_argument("--memory-cells", type=int, default=400, help="0 leaves the memory out")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.device != "cpu":
            bench_gpus(folder)
        bench_cpu(folder, int(koshi("devices").stdout.split()[1]), arguments.steps)
        if HAS_MPI and arguments.memory_cells:
            bench_memory(folder, arguments.memory_cells)


if __name__ == "__main__":
    main()
