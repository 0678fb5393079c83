"""Fits NIST's 27 certified nonlinear regression problems from both starts, with default settings."""

import argparse
import math
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.program import solve

FIRST_PARAMETER_LINE, FIRST_DATA_LINE = 41, 61


def digits(value, certified):
    if value is None or not math.isfinite(value):
        return 0
    return min(11, max(0, -math.log10(abs(value / certified - 1) + 1e-300)))


def fit(path, equation, start, device):
    """The correct digits of the worst parameter and of the worst standard error, and the summary."""
    lines = path.read_text().splitlines()[FIRST_PARAMETER_LINE - 1 : FIRST_DATA_LINE - 1]
    rows = {words[0]: list(map(float, words[2:])) for words in map(str.split, lines) if words[1:2] == ["="]}
    response, formula = equation.split(" = ")
    columns = ["y", "x1", "x2"] if "x1" in formula else ["y", "x"]
    model = {
        "koshi": 1,
        "kind": "fit",
        "data": {
            "file": str(path.resolve()),
            "skip_lines": FIRST_DATA_LINE - 1,
            "columns": {name: number for number, name in enumerate(columns, 1)},
        },
        "response": response,
        "model": formula,
        "unknowns": {name: row[start] for name, row in rows.items()},
    }
    with tempfile.TemporaryDirectory() as folder:
        summary = solve(model, folder, "--device", device).summary
    found = summary["unknowns"]
    values = min(digits(found[name]["value"], row[2]) for name, row in rows.items())
    errors = min(digits(found[name]["error"], row[3]) for name, row in rows.items())
    return values, errors, summary


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    if options.device.startswith("opencl"):
        print("fit: skipped, since OpenCL serves FDTD only")
        return 0
    folder = options.reference / "fit" / "nist"
    equations = re.findall(r"^\| (\w+) \|.*`(.* = .*)` \|$", (folder / "README.md").read_text(), re.MULTILINE)
    cases = [(folder / f"{name}.dat", equation, start) for name, equation in equations for start in (0, 1)]
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(lambda case: fit(*case, options.device), cases))
    print("problem    start  values  errors  steps  stop")
    for (path, _, start), (values, errors, summary) in zip(cases, results, strict=True):
        note = ", refined on the CPU" if summary["refined_curves"] else ""
        print(f"{path.stem:10} {start + 1:5} {values:7.1f} {errors:7.1f} {summary['steps']:6}  {summary['stop']}{note}")
    good_values = sum(values >= 6 and summary["status"] == "converged" for values, _, summary in results)
    good_errors = sum(errors >= 4 for _, errors, _ in results)
    print(
        f"fit on {options.device}: of {len(results)} cases, {good_values} reach 6 digits in the values (the least is "
        f"{min(result[0] for result in results):.1f}) and {good_errors} reach 4 in the errors"
    )
    return 0 if good_values == len(results) == 54 and good_errors >= 52 else 1


if __name__ == "__main__":
    sys.exit(main())
