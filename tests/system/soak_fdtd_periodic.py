"""Periodic cells over more angles and for longer than `make test` has time for."""

import numpy as np
import pytest

from tests.support.program import solve
from tests.system.test_fdtd_periodic import array, grating, patches, scan_difference, stack_error


@pytest.mark.parametrize("polarization", ["theta", "phi"])
@pytest.mark.parametrize("theta", [0, 15, 30, 45, 60, 70])
def test_seeded_stacks(tmp_path, theta, polarization):
    errors = [stack_error(tmp_path, 100 * theta + seed, theta, polarization) for seed in range(3)]
    print("errors", theta, polarization, errors)
    assert np.max(errors) < 0.01


def test_scan_impedance(tmp_path):
    """At 60 degrees in the H plane a grating lobe is near, and the default mesh is off by 17 ohm in 200."""
    mesh = {**array(0, 0)["mesh"], "refinement": 2}
    angles = [(0, 0), (30, 0), (60, 0), (30, 90), (60, 90)]
    differences = np.array([scan_difference(tmp_path, *angle, mesh=mesh) for angle in angles])
    assert np.all(abs(differences) < 10) and np.all(abs(differences - differences[0]) < 5)


@pytest.mark.parametrize("frequency", [9.9, 10.1])
def test_a_run_beside_a_grazing_order_ends(tmp_path, frequency):
    """At 30 degrees, order 1 grazes at 9.99 GHz."""
    results = solve(grating(frequencies=[frequency], plane_wave={"theta": 30}), tmp_path)
    print("steps", results.summary["steps"], "absorption", results.table("orders")["absorption"])
    assert results.summary["status"] == "converged"
    np.testing.assert_allclose(results.table("orders")["absorption"], 0, atol=0.01)


def on_default_layers(epsilon, **keys):
    cell = patches(materials={"wet": {"epsilon": epsilon}}, **keys)
    cell["geometry"][1]["material"] = "pec"
    del cell["pml"]
    return cell


@pytest.mark.parametrize(
    "cell",
    [
        grating(frequencies=[10], plane_wave={"theta": 30}),
        grating(frequencies=[8], plane_wave={"theta": 75, "phi": 40, "polarization": "phi"}),
        on_default_layers(4, frequencies=[14], plane_wave={"theta": 60}),
        on_default_layers(9, frequencies=[9], plane_wave={"theta": 15}),
    ],
    ids=["grazing order", "grazing wave", "patches", "guided waves"],
)
def test_fields_stay_bounded(tmp_path, cell):
    table = solve({**cell, "run": {"steps": 200000, "decay": 0}}, tmp_path).table("convergence")
    for level in table["mean_e_v_per_m"], table["mean_h_a_per_m"]:
        quarters = [part.max() / level.max() for part in np.array_split(level, 4)]
        print("levels", quarters)
        assert quarters[3] < 1e-4
