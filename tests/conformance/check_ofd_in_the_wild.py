"""Runs users' own .ofd files, and compares them with the figures in that folder's README.

The two largest need a GPU; on the CPU they are only read and painted.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.support.models import ETA0
from tests.support.program import koshi, solve


def close(found, wanted, tolerance=3e-3):
    assert np.allclose(found, wanted, rtol=tolerance, atol=0), f"{found} is not {wanted}"


def means(results, step):
    table = results.table("convergence")
    row = list(table["steps"]).index(step + 1)
    return [table["mean_e_v_per_m"][row], table["mean_h_a_per_m"][row] * ETA0]


def buried_pipe(results):
    table = results.table("cross_sections")
    close(table["backward_m2"], [0.068108, 2.6815, 9.5885, 25.039, 32.44, 28.863, 19.675, 32.31, 53.764, 56.59, 51.849])
    close(table["forward_m2"], [0.27153, 11.01, 12.7, 21.783, 24.776, 27.006, 27.289, 30.693, 41.242, 50.352, 57.456])
    close(means(results, 3000), [0.000268, 0.000298])
    close(results.summary["dt_s"], 1.9258e-11)
    assert results.summary["status"] == "max_steps" and results.warned("cells per wavelength")
    assert results.summary["title"].startswith("モノタロウ")


def tpa_slab(results):
    table, probe = results.table("cross_sections"), results.table("probes")
    close(
        [table["backward_m2"][0], table["forward_m2"][0], results.summary["dt_s"]], [1.3222e-15, 5.2222e-13, 6.4194e-17]
    )
    assert abs(probe["s_db"][0] + 63.856) < 1 and abs(probe["s_deg"][0] - 121.221) < 5
    assert results.warned("'tpa' is not an OpenFDTD key") and results.warned("'waveamp'")


def inset_patch(results):
    close(means(results, 1000) + means(results, 2000), [0.082631, 0.124045, 0.048117, 0.051196])
    close(results.summary["dt_s"], 1.1648e-12)


def large(cells):
    def check(results):
        assert results.summary["cells"] == cells, results.summary["cells"]
        for path in results.folder.glob("*.npy"):
            assert np.isfinite(np.load(path)).all(), path.name
        for name, column in results.table("far_field_peaks").items():
            assert np.isfinite(column).all(), name

    return check


CHECKS = {"buried_pipe": buried_pipe, "tpa_slab": tpa_slab, "inset_patch": inset_patch}
# The reflectarray's zmesh has 25 + 186 + 14 + 100 cells, though that README says 350.
GPU_CHECKS = {"soil_sphere": large([300, 300, 650]), "reflectarray": large([550, 550, 325])}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", type=Path)
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    failed = 0
    for name, check in {**CHECKS, **GPU_CHECKS}.items():
        (path,) = (arguments.reference / "ofd-in-the-wild").glob(f"{name}*.ofd")
        try:
            if name in GPU_CHECKS and arguments.device in ("cpu", "reference"):
                koshi("check", path)
                print(f"ok     {name}: read and painted; solving it is left to a GPU")
                continue
            with tempfile.TemporaryDirectory() as folder:
                results = solve(path, folder, "--device", arguments.device, "--threads", os.cpu_count())
                check(results)
            summary = results.summary
            speed, timing = summary["cells_per_s"] / 1e9, summary["timing"]
            print(f"ok     {name}: {summary['steps']} steps, {speed:.3g} Gcell/s, {timing}", flush=True)
        except AssertionError as problem:
            print(f"FAILED {name}: {problem}")
            failed += 1
    print(f"ofd-in-the-wild: {len(CHECKS) + len(GPU_CHECKS) - failed} passed, {failed} failed")
    return failed > 0


if __name__ == "__main__":
    sys.exit(main())
