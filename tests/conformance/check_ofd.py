"""Compares koshi with OpenFDTD's results for its samples, as .ofd and again converted to YAML.

The error measures are those of the reference's expected/README.md.
"""

import argparse
import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from tests.support.program import Results, koshi

ETA = 4e-7 * np.pi * 299792458


def phasor(decibels, degrees):
    return 10 ** (np.asarray(decibels) / 20) * np.exp(1j * np.radians(degrees))


def far_vector(columns):
    return np.stack([phasor(columns[f"{part}_db"], columns[f"{part}_phase_deg"]) for part in ("theta", "phi")])


def rows(table, mask):
    assert mask.any(), "no rows match"
    return {name: column[mask] for name, column in table.items()}


def at(table, frequency, **columns):
    mask = np.isclose(table["frequency_hz"], frequency, rtol=1e-6)
    for name, value in columns.items():
        mask &= table[name] == value
    return rows(table, mask)


def circuit_errors(results, expected):
    for number, feed in enumerate(expected["feeds"], 1):
        table = results.table("ports")
        found = rows(table, table["port"] == number)
        z = np.array(feed["r_ohm"]) + 1j * np.array(feed["x_ohm"])
        yield "zin", np.abs(found["r_ohm"] + 1j * found["x_ohm"] - z) / np.abs(z)
        yield "zin", np.abs(phasor(found["reflection_db"], 0) - phasor(feed["reflection_db"], 0))
        yield "zin", np.abs(1 / found["vswr"] - 1 / np.array(feed["vswr"]))
    for entry in expected["s_parameters"]:
        table = results.table("probes")
        found = rows(table, table["probe"] == entry["point"])
        s = phasor(entry["db"], entry["deg"])
        yield "s", np.abs(phasor(found["s_db"], found["s_deg"]) - s) / np.maximum(1, np.abs(s))
    for entry in expected["coupling"]:
        table = results.table("coupling")
        found = rows(table, (table["probe"] == entry["point"]) & (table["port"] == entry["feed"]))
        c = phasor(entry["db"], entry["deg"])
        yield "coupling", np.abs(phasor(found["coupling_db"], found["coupling_deg"]) - c) / np.abs(c).max()
    for name, values in (expected["cross_section"] or {}).items():
        yield "cross", np.abs(results.table("cross_sections")[name] / values - 1)


def far_errors(results, expected, keys):
    def shown(found):
        """The field as OpenFDTD's logs scale it."""
        scale = phasor(found["realized_gain_dbi"] - found["gain_dbi"], 0) if keys["matchingloss"] else 1
        return far_vector(found) * scale

    def error(found, entry):
        wanted = far_vector(entry)
        return np.linalg.norm(found - wanted, axis=0) / np.linalg.norm(wanted, axis=0).max()

    first_cut = 2 if expected["far0d"] else 1
    if expected["far0d"]:
        table = results.table("far_field")
        yield "far", error(shown(rows(table, table["output"] == 1)), expected["far0d"])
    for entry in expected["far1d"]:
        found = at(results.table("far_field"), entry["freq_hz"], output=first_cut + entry["request"] - 1)
        field = shown(found)
        if keys["far1dnorm"]:
            field /= np.linalg.norm(field, axis=0).max()
        angles = found["phi_deg" if entry["plane"] in "ZH" else "theta_deg"]
        yield "far", error(field[:, [np.argmin(np.abs(angles - angle)) for angle in entry["angle_deg"]]], entry)
    for entry in expected["far2d"]:
        table = results.table("far_field_peaks")
        found = at(table, entry["freq_hz"], output=table["output"].max())
        is_antenna = "gain_dbi" in found
        peak = found["realized_gain_dbi" if keys["matchingloss"] else "gain_dbi"] if is_antenna else found["rcs_dbsm"]
        mean = found["efficiency"] * 10 ** ((peak - found["gain_dbi"]) / 10) if is_antenna else found["scattering_m2"]
        yield "far", np.abs(phasor(peak - entry["max_db"], 0) - 1)
        yield "far", np.abs(np.sqrt(mean / entry["mean"]) - 1)


def near_errors(results, expected):
    numbers = sorted(int(path.stem.split("_")[2]) for path in results.folder.glob("near_field_*_x.npy"))
    lines = len({entry["request"] for entry in expected["near1d"]})
    for entry in expected["near1d"] + expected["near2d"]:
        is_plane = "normal" in entry
        values = np.load(results.folder / f"near_field_{numbers[entry['request'] - 1 + lines * is_plane]}.npy")
        field = values[np.argmin(np.abs(np.array(expected["freq2_hz"]) - entry["freq_hz"]))]
        if is_plane:
            field = field.squeeze(1 + "XYZ".index(entry["normal"]))
            for axis, key in ((1, "nodes1"), (2, "nodes2")):
                field = field.take(np.array(entry[key]) - entry[key][0], axis)
        wanted = np.stack([np.array(entry[f"{a}_abs"]) * phasor(0, entry[f"{a}_deg"]) for a in "xyz"])
        yield "near", np.linalg.norm(field.reshape(3, -1) - wanted, axis=0) / entry["peak"]


def run_errors(results, expected):
    summary, history = results.summary, expected["history"]
    assert summary["cells"] == expected["cells"], summary["cells"]
    assert summary["steps"] == expected["steps"], f"{summary['steps']} steps, not {expected['steps']}"
    assert (summary["status"] == "converged") == expected["converged"], summary["status"]
    assert abs(summary["dt_s"] / expected["dt_s"] - 1) < 1e-8
    table = results.table("convergence")
    assert list(table["steps"] - 1) == history["step"]
    for found, wanted in ((table["mean_e_v_per_m"], history["e"]), (table["mean_h_a_per_m"] * ETA, history["h"])):
        yield "history", np.abs(found - wanted) / max(wanted)


def judge(results, expected, source):
    """The worst error of each quantity, and the names of those that are over their limit."""
    lines = [line.split() for line in source.read_text(errors="replace").splitlines()]
    keys = {key: [key, "=", "1"] in lines for key in ("matchingloss", "far1dnorm")}
    floor = 0.1 if expected["name"] == "coax2wg" else 0.01 if expected["boundary"] == "pml" else 0.003
    worst = {}
    for checks in (run_errors, circuit_errors, near_errors, lambda *both: far_errors(*both, keys)):
        for name, errors in checks(results, expected):
            worst[name] = np.max([worst.get(name, 0), np.max(errors)])
    return worst, [name for name, error in worst.items() if not error <= max(floor, expected["tolerance"].get(name, 0))]


def check(path, reference, options, with_yaml):
    expected = json.loads(path.read_text())
    source = reference / "ofd" / expected["input"]
    with tempfile.TemporaryDirectory() as folder:
        try:
            models = [source]
            if with_yaml:
                models.append(Path(folder, "converted.yaml"))
                koshi("convert", source, "-o", models[1])
            tables = []
            for model in models:
                koshi("run", model, "-o", Path(folder, model.suffix[1:]), "--no-plots", *options)
                tables.append(
                    {table.name: table.read_bytes() for table in Path(folder, model.suffix[1:]).glob("*.csv")}
                )
            worst, failed = judge(Results(Path(folder, "ofd")), expected, source)
            assert tables[0] == tables[-1], "the converted file gives other numbers"
        except AssertionError as problem:
            return False, f"FAILED {path.stem}: {problem}"
    figures = ", ".join(f"{name} {error:.1e}" for name, error in worst.items())
    return not failed, f"{'FAILED' if failed else 'ok    '} {path.stem:16} {figures}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", type=Path)
    parser.add_argument("names", nargs="*", help="by default all but benchmark200, which is added on a GPU")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--no-yaml", action="store_true")
    arguments = parser.parse_args()
    paths = sorted(arguments.reference.glob("ofd/ex[pt]*/*.json"))
    if arguments.names:
        paths = [path for path in paths if path.stem in arguments.names]
    elif arguments.device in ("cpu", "reference"):
        paths = [path for path in paths if path.stem != "benchmark200"]
    options = ["--device", arguments.device, "--threads", "1"]
    passed = 0
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for ok, line in pool.map(lambda path: check(path, arguments.reference, options, not arguments.no_yaml), paths):
            print(line, flush=True)
            passed += ok
    print(f"ofd: {passed} passed, {len(paths) - passed} failed")
    return 0 if paths and passed == len(paths) else 1


if __name__ == "__main__":
    sys.exit(main())
