"""Times the Ising module. With a CUDA device, also times it against the CPU over sizes, and shows what `auto` picks."""

import argparse
import json
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.support.ising import CRITICAL_BETA, model
from tests.support.program import BUILD, koshi, solve

SIDES = [8, 16, 32, 64, 128, 256, 512, 1024, 2048]
CROSSOVER_STEPS = 20000


def job(size, steps, warmup=0, beta=0.44, replicas=1, **keys):
    return model(size, beta=beta, start="cold", run={"warmup": warmup, "steps": steps, "replicas": replicas}, **keys)


def measure(label, file, folder, *options):
    started = time.perf_counter()
    summary = solve(file, folder, "--quiet", *options).summary
    summary["wall_s"] = time.perf_counter() - started
    timing = summary["timing"]
    print(
        f"{label:58} {summary['flips_per_ns']:9.4g} flips/ns  solving {timing['solve_s']:9.4g} s  "
        f"set-up {timing['setup_s']:5.2f} s  whole job {summary['wall_s']:6.2f} s",
        flush=True,
    )
    return summary


def plain_loop(threads):
    command = [BUILD / "tests/bench/ising_plain_loop", "3072", "30", str(threads)]
    return float(subprocess.run(command, capture_output=True, check=True).stdout.split()[0])


def compare_seams(cases, folder, options):
    for size, steps in cases:
        beta = 0.44 if len(size) == 2 else 0.2216
        even = measure(f"Metropolis, {size}", job(size, steps, beta=beta), folder, *options)
        for label, file in [
            ("helical", job(size, steps, beta=beta, boundary="helical")),
            ("a site shorter each way", job([side - 1 for side in size], steps, beta=beta)),
        ]:
            ratio = even["flips_per_ns"] / measure(f"  {label}", file, folder, *options)["flips_per_ns"]
            print(f"  {ratio:.2f} times slower")


def bench_cpu(folder, options):
    options = (*options, "--threads", 2)
    rounds = [  # in turn, so that all three meet the same load
        (
            measure("Metropolis, 3072², 2 threads", job(3072, 700), folder, *options)["flips_per_ns"],
            plain_loop(1),
            plain_loop(2),
        )
        for _ in range(5)
    ]
    packed, *plain = np.median(rounds, axis=0)
    for threads, speed in enumerate(plain, 1):
        label = f"  median {packed:.3g}; plain byte loop, {threads} thread(s)"
        print(f"{label:58} {speed:9.4g} flips/ns: koshi is {packed / speed:.1f} times that")
    measure("heat bath, 3072²", job(3072, 1000, algorithm="heat_bath"), folder, *options)
    measure("Metropolis, 256³", job([256] * 3, 300, beta=0.2216), folder, *options)
    compare_seams([([64] * 2, 100000), ([3072] * 2, 300), ([32] * 3, 10000), ([256] * 3, 150)], folder, options)
    measure("Metropolis, 32², 20 replicas", job(32, 50000, replicas=20), folder, *options)
    for algorithm in ("swendsen_wang", "wolff"):
        measure(
            f"{algorithm}, 1024², critical", job(1024, 50, 10, CRITICAL_BETA, algorithm=algorithm), folder, *options
        )


def bench_gpu(folder, options):
    measure("Metropolis, 32768², 3000 steps", {**job(32768, 3000), "start": "hot"}, folder, *options)
    measure("Metropolis, 3072², 100 steps", job(3072, 100), folder, *options)
    measure("Metropolis, 2048², a million steps", job(2048, 1000000), folder, *options)
    sizes = {"parameters": {"L": 8}, "sweep": {"L": list(range(8, 129, 8))}}
    many = job(["L", "L"], 100000, 10000, {"from": 0.35, "to": 0.54, "points": 20}, **sizes)
    measure("Metropolis, sizes 8 to 128, 20 temperatures, 100 000 steps", many, folder, *options)
    measure("heat bath, 16384²", job(16384, 300, algorithm="heat_bath"), folder, *options)
    measure("Metropolis, 640³", job([640] * 3, 300, beta=0.2216), folder, *options)
    compare_seams([([64] * 2, 50000), ([4096] * 2, 5000), ([32768] * 2, 300), ([640] * 3, 300)], folder, options)
    measure(
        "swendsen_wang, 4096², critical", job(4096, 400, 50, CRITICAL_BETA, algorithm="swendsen_wang"), folder, *options
    )
    wolff = measure("wolff, 4096², critical", job(4096, 50, 10, CRITICAL_BETA, algorithm="wolff"), folder, *options)
    brief = job(4096, 1, 10, CRITICAL_BETA, algorithm="wolff")
    one_core = measure("  on one CPU core", brief, folder, "--device", "cpu", "--threads", 1)
    print(f"  the GPU is {wolff['flips_per_ns'] / one_core['flips_per_ns']:.1f} times that")
    measure(
        "wolff, 64², critical, 1024 replicas",
        job(64, 200, 20, CRITICAL_BETA, 1024, algorithm="wolff"),
        folder,
        *options,
    )


def time_sizes(folder, gpu):
    times = []
    for side in SIDES:
        file = job(side, CROSSOVER_STEPS)
        row = {device: measure(f"{side}², {device}", file, folder, "--device", device) for device in ("cpu", gpu)}
        chosen = "cuda" if " on cuda" in koshi("check", folder / "model.yaml").stdout else "cpu"
        print(f"  auto takes {chosen}")
        times.append({"side": side, "cpu": row["cpu"], "cuda": row[gpu], "auto": chosen})
    return times


def plot_sizes(times, path):
    rows = [
        [row["side"], *(row[device]["wall_s"] for device in ("cpu", "cuda", row["auto"]))]
        + [row[device]["timing"]["solve_s"] for device in ("cpu", "cuda")]
        for row in times
    ]
    data = "\n".join(" ".join(map(str, row)) for row in rows)
    cpu, gpu = (times[0][device]["device"] for device in ("cpu", "cuda"))
    script = f"""$times << END\n{data}\nEND
        set terminal pngcairo noenhanced size 860,520 font 'sans,12'
        set logscale x 2; set logscale y; set xrange [7:2400]; set grid lt 1 lc rgb '#e4e4e4'
        set key top left Left reverse; set xlabel 'side of the square lattice'; set ylabel 'seconds'
        set title 'Metropolis at beta = 0.44, {CROSSOVER_STEPS} steps'
        plot $times using 1:2 with linespoints lw 2 pt 7 lc rgb '#0072B2' title '{cpu}: whole job', \\
            '' using 1:5 with lines dt 2 lw 2 lc rgb '#0072B2' title 'solving only', \\
            '' using 1:3 with linespoints lw 2 pt 7 lc rgb '#D55E00' title '{gpu}: whole job', \\
            '' using 1:6 with lines dt 2 lw 2 lc rgb '#D55E00' title 'solving only', \\
            '' using 1:4 with points pt 6 ps 2.6 lc rgb '#222222' title 'what auto picks'
    """
    path.write_bytes(subprocess.run(["gnuplot"], input=script.encode(), stdout=subprocess.PIPE, check=True).stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--only", choices=["speeds", "sizes"])
    parser.add_argument("--plot", type=Path, default=BUILD / "ising-devices.png", help="the times go beside it as JSON")
    arguments = parser.parse_args()
    if arguments.device.startswith("opencl"):
        print("Ising: skipped, as OpenCL serves FDTD only")
        return
    on_gpu = arguments.device.startswith("cuda")
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.only != "sizes":
            (bench_gpu if on_gpu else bench_cpu)(Path(scratch), ("--device", arguments.device))
        if on_gpu and arguments.only != "speeds":
            times = time_sizes(Path(scratch), arguments.device)
            arguments.plot.with_suffix(".json").write_text(json.dumps(times))
            if shutil.which("gnuplot"):
                plot_sizes(times, arguments.plot)


if __name__ == "__main__":
    main()
