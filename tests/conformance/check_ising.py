"""Holds every Ising algorithm to the exact values in REFERENCE/ising, and its error bars to their meaning."""

import argparse
import csv
import math
import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.support import ising
from tests.support.program import ROOT, solve

COLUMNS = {"e": "e", "C": "c", "m": "m", "abs_m": "abs_m", "m2": "m2", "m4": "m4", "U4": "binder"}

# Spin updates that one row of exact.csv may cost, on a CPU and on a GPU.
BUDGET = {"metropolis": (1e9, 6e10), "heat_bath": (1e9, 6e10), "wolff": (2.5e7, 1.5e9), "swendsen_wang": (4e7, 3e9)}


def read(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def enumerated_cases(reference, on_gpu):
    for row in read(reference / "enumerated.csv"):
        size, beta = tuple(int(row[side]) for side in ("Lx", "Ly", "Lz")), float(row["beta"])
        exact = ising.with_susceptibility({ours: float(row[theirs]) for theirs, ours in COLUMNS.items()}, beta, size)
        run = {"steps": 4000, "replicas": 64} if on_gpu else {"steps": 60000}
        yield ising.Case(row["boundary"], size, beta, float(row["J"]), float(row["h"]), exact, **run)


def expected_tau(algorithm, side, beta):
    """A generous guess, in steps, from the correlation length and the dynamic exponent."""
    length = min(side, 1 / max(abs(beta - ising.CRITICAL_BETA), 1e-9))
    if algorithm in ("wolff", "swendsen_wang"):
        return 1 + length**0.25
    return (2 + 0.025 * length**2.17) * (4 if algorithm == "heat_bath" else 1)


def exact_cases(reference, algorithm, on_gpu):
    """The rows for which a run of a thousand autocorrelation times is within the budget."""
    for row in read(reference / "exact.csv"):
        side, beta = int(row["L"]), float(row["beta"])
        tau = expected_tau(algorithm, side, beta)
        cost, replicas = side**2, 1
        if on_gpu and algorithm == "wolff":  # clusters follow one another, at some microseconds each
            cost = max(cost, 2e3 * side**2 * max(1 - beta / ising.CRITICAL_BETA, 0) ** 1.75)
        affordable = BUDGET[algorithm][on_gpu] / cost
        if affordable < 1000 * tau:
            continue
        steps = min(affordable, max(1000 * tau, 2e5 if on_gpu else 2e4))
        if on_gpu:
            replicas = min(64, int(steps / (60 * tau)))
        exact = {"e": float(row["e"]), "c": float(row["C"])}
        run = {"warmup": math.ceil(30 * tau), "steps": int(steps / replicas), "replicas": replicas}
        yield ising.Case("periodic", (side, side, 1), beta, 1.0, 0.0, exact, **run)


def check_values(algorithm, reference, folder, device):
    on_gpu = device.startswith("cuda")
    enumerated = [case for case in enumerated_cases(reference, on_gpu) if ising.applies(algorithm, case)]
    exact = list(exact_cases(reference, algorithm, on_gpu))
    scores = ising.deviations(algorithm, enumerated, folder / "enumerated", "--device", device)
    scores += ising.deviations(algorithm, exact, folder / "exact", "--device", device)
    case, column, worst = max(scores, key=lambda score: np.nan_to_num(abs(score[2]), nan=np.inf))
    print(
        f"{algorithm:14} {len(enumerated)} enumerated and {len(exact)} exact rows, {len(scores)} values: "
        f"{ising.share_within(scores, 2):.1%} within 2, {ising.share_within(scores, 4):.2%} within 4, "
        f"worst {worst:+.1f} ({column}, {case.boundary} {case.size}, "
        f"beta {case.beta:.4g}, J {case.coupling:g}, h {case.field:g})"
    )
    return ising.share_within(scores, 4) >= 0.995 and ising.share_within(scores, 6) == 1


def check_coverage(algorithm, reference, folder, device):
    row = next(row for row in read(reference / "exact.csv") if row["L"] == "16" and row["beta"].startswith("0.4406"))
    steps = {"metropolis": 10000, "heat_bath": 40000}.get(algorithm, 3000)
    misses = ising.coverage(
        algorithm, 16, {"e": float(row["e"]), "c": float(row["C"])}, 200, steps, folder, "--device", device
    )
    shares = {column: np.mean(abs(miss) <= 2) for column, miss in misses.items()}
    print(f"{algorithm:14} 200 runs at 16 x 16, within 2 errors: e {shares['e']:.1%}, c {shares['c']:.1%}")
    return all(0.90 <= share <= 0.99 for share in shares.values())  # three binomial deviations around 94.5 %


def check_finite_size(folder, device):
    critical = solve(ROOT / "examples/ising/finite_size.yaml", folder / "sizes", "--device", device).summary["critical"]
    exact = {"beta_c": ising.CRITICAL_BETA, "gamma_over_nu": 1.75, "beta_over_nu": 0.125, "one_over_nu": 1}
    for name, value in exact.items():
        fitted = critical[name]
        print(
            f"{name:14} {fitted['value']:.5f} +- {fitted['error']:.5f}, {fitted['value'] / value - 1:+.3%} from exact"
        )
    return (
        abs(critical["beta_c"]["value"] / ising.CRITICAL_BETA - 1) <= 0.001
        and abs(critical["gamma_over_nu"]["value"] / 1.75 - 1) <= 0.01
        and all(abs(critical[name]["value"] - value) <= 4 * critical[name]["error"] for name, value in exact.items())
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--only", choices=[*ising.ALGORITHMS, "finite_size"])
    arguments = parser.parse_args()
    if arguments.device.startswith("opencl"):
        print("Ising: skipped, as OpenCL serves FDTD only")
        return
    passed = []
    with tempfile.TemporaryDirectory() as scratch:
        for algorithm in ising.ALGORITHMS:
            for check in (check_values, check_coverage) if arguments.only in (None, algorithm) else ():
                passed.append(check(algorithm, arguments.reference / "ising", Path(scratch), arguments.device))
        if arguments.only in (None, "finite_size"):
            passed.append(check_finite_size(Path(scratch), arguments.device))
    print(f"Ising on {arguments.device}: {sum(passed)} of {len(passed)} checks passed")
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
