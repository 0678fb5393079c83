"""Times the fit module: the cubic problem, ten million points, a million small fits, and reading long tables."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.support.program import BUILD, KOSHI, Results

TWO_CORES = ("--device", "cpu", "--threads", "2")


def run(folder, model, *options):
    """The summary of a run, with its wall time and peak memory added."""
    (folder / "model.yaml").write_text(json.dumps({"koshi": 1, "kind": "fit", **model}))
    started = time.perf_counter()
    command = [KOSHI, "run", folder / "model.yaml", "-o", folder / "out", "--no-plots", "--quiet", *options]
    _, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, KOSHI, list(map(str, command))), 0)
    assert status == 0
    summary = Results(folder / "out").summary
    return {**summary, **summary["timing"], "wall_s": time.perf_counter() - started, "peak_mb": usage.ru_maxrss / 1024}


def show(label, summary, note=""):
    print(
        f"{label:26} solve {1e3 * summary['solve_s']:9.3f} ms, compile {1e3 * summary['compile_s']:6.1f} ms, transfer "
        f"{1e3 * summary['transfer_s']:6.1f} ms, whole job {summary['wall_s']:5.2f} s; {note} [{summary['device']}]",
        flush=True,
    )


def cubic_model(points):
    return {
        "data": {"generate": {"x": {"from": 0, "to": 50, "points": points}, "y": "((0.0014*x - 0.08)*x + 0.8)*x"}},
        "model": "((p3*x + p2)*x + p1)*x + p0",
        "unknowns": {
            f"p{k}": {"start": start, "step": step}
            for k, (start, step) in enumerate([(0.5, 0.1), (0.7, 0.1), (0, 0.1), (0, 0.01)])
        },
        "method": "nelder_mead",
        "run": {"steps": 200, "tolerance": 0},
    }


def cubic(folder, device):
    plain, ours = [], []
    for _ in range(11):
        plain.append(float(subprocess.check_output([BUILD / "tests/bench/fit_plain_loop"]).split()[0]))
        ours.append(run(folder, cubic_model(30000), *TWO_CORES))
    ours.sort(key=lambda summary: summary["solve_s"])
    loop = statistics.median(plain)
    show("cubic, median of 11", ours[5], f"{loop / ours[5]['solve_s']:.1f} times the plain loop's {1e3 * loop:.2f} ms")
    for _ in range(2 if device != "cpu" else 0):
        summary = run(folder, cubic_model(30000), "--device", device)
        show("cubic", summary, f"R = {summary['rss']:.6f}")


def long_curve(folder, device):
    on_cpu = run(folder, cubic_model(10**7), *TWO_CORES)
    show("ten million points", on_cpu, f"{on_cpu['evaluations'] / on_cpu['solve_s'] / 100:.2f} billion points/s")
    if device != "cpu":
        summary = run(folder, cubic_model(10**7), "--device", device)
        rate = summary["evaluations"] / summary["solve_s"]
        ratio = rate / (on_cpu["evaluations"] / on_cpu["solve_s"])
        show("ten million points", summary, f"{rate / 100:.1f} billion points/s, {ratio:.0f} times two cores")


def peaks_model(folder, curves):
    """Gaussian peaks on 64 points, with noise of 5 % of the typical height and starts up to 20 % off."""
    random = np.random.default_rng(1)
    truth = random.uniform([80, 26, 4, 8], [120, 38, 8, 12], (curves, 4)).astype(np.float32)
    height, centre, width, floor = truth.T[:, :, None]
    y = height * np.exp(-(((np.arange(64, dtype=np.float32) - centre) / width) ** 2) / 2) + floor
    np.save(folder / "y.npy", y + 5 * random.standard_normal(y.shape, np.float32))
    starts = truth * random.uniform(0.8, 1.2, truth.shape)
    starts[:, 1] = truth[:, 1] + truth[:, 2] * random.uniform(-0.2, 0.2, curves)
    np.save(folder / "starts.npy", starts)
    return {
        "data": {"curves": {"y": "y.npy"}, "generate": {"x": list(range(64))}, "starts": "starts.npy"},
        "model": "height * exp(-((x - centre) / width)^2 / 2) + floor",
        "unknowns": dict.fromkeys(["height", "centre", "width", "floor"], 1),
    }


def batch(folder, device):
    curves = 10**6
    model = peaks_model(folder, curves)
    for precision in ("float32", "float64"):
        runs = [run(folder, {**model, "precision": precision}, "--device", device) for _ in range(3)]
        summary = sorted(runs, key=lambda summary: summary["solve_s"] + summary["transfer_s"])[1]
        rate = curves / (summary["solve_s"] + summary["transfer_s"]) / 1e6
        note = (
            f"median of 3: {rate:.2f} million fits/s with any transfer, {summary['evaluations'] / curves:.1f} "
            f"evaluations each, {summary['curves_by_status']['converged']} converged, {summary['curves_in_doubt']} in "
            f"doubt; set-up {summary['setup_s']:.2f} s, testing and writing {summary['post_s']:.2f} s"
        )
        show(f"a million peaks, {precision}", summary, note)


def reading(folder, device):
    x = np.random.default_rng(2).uniform(0, 10, 10**5)
    rows = "".join(f"{t:.9g},{3 * np.exp(-t / 2) + 1 + 0.1 * np.sin(1e4 * t):.9g}\n" for t in x)
    for repeats in (10, 100):
        (folder / "long.csv").write_text("x,y\n" + rows * repeats)
        model = {"data": "long.csv", "model": "a * exp(-x / tau) + b", "unknowns": {"a": 1, "tau": 1, "b": 0}}
        summary = run(folder, model, *TWO_CORES)
        note = f"reading {summary['setup_s']:.2f} s, writing {summary['post_s']:.2f} s, {summary['peak_mb']:.0f} MB"
        show(f"{summary['points']} rows of text", summary, note)


def main():
    benchmarks = {function.__name__: function for function in (reading, cubic, long_curve, batch)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--only", choices=benchmarks, nargs="+", default=list(benchmarks))
    options = parser.parse_args()
    if options.device.startswith("opencl"):
        print("fit: skipped, since OpenCL serves FDTD only")
        return
    for name in options.only:
        with tempfile.TemporaryDirectory() as folder:
            benchmarks[name](Path(folder), options.device)


if __name__ == "__main__":
    main()
