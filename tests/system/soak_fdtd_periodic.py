"""Periodic cells over more angles and for longer than `make test` has time for."""

import numpy as np
import pytest

from tests.support.program import solve
from tests.system.test_fdtd_periodic import grating, patches, scan_error, stack_error


@pytest.mark.parametrize("polarization", ["theta", "phi"])
@pytest.mark.parametrize("theta", [0, 15, 30, 45, 60, 70])
def test_seeded_stacks(tmp_path, theta, polarization):
    errors = [stack_error(tmp_path, 100 * theta + seed, theta, polarization) for seed in range(3)]
    print("errors", theta, polarization, errors)
    assert np.max(errors) < 0.01


@pytest.mark.parametrize(("theta", "phi"), [(0, 0), (30, 0), (60, 0), (30, 90), (60, 90)])
def test_scan_impedance(tmp_path, theta, phi):
    assert scan_error(tmp_path, theta, phi) < 0.05


@pytest.mark.parametrize("frequency", [9.9, 10.1])
def test_a_run_beside_a_grazing_order_ends(tmp_path, frequency):
    """At 30 degrees, order 1 grazes at 9.99 GHz."""
    results = solve(grating(frequencies=[frequency], plane_wave={"theta": 30}), tmp_path)
    print("steps", results.summary["steps"], "absorption", results.table("orders")["absorption"])
    assert results.summary["status"] == "converged"
    np.testing.assert_allclose(results.table("orders")["absorption"], 0, atol=0.01)


@pytest.mark.parametrize(
    "cell",
    [
        grating(frequencies=[10], plane_wave={"theta": 30}),
        grating(frequencies=[8], plane_wave={"theta": 80, "phi": 40, "polarization": "phi"}),
        {key: value for key, value in patches(frequencies=[14], plane_wave={"theta": 60}).items() if key != "pml"},
        {
            key: value
            for key, value in patches(
                frequencies=[14], plane_wave={"theta": 60}, materials={"wet": {"epsilon": 4}}
            ).items()
            if key != "pml"
        },
    ],
    ids=["grazing order", "grazing wave", "patches", "guided waves"],
)
def test_fields_stay_bounded(tmp_path, cell):
    level = solve({**cell, "run": {"steps": 200000, "decay": 0}}, tmp_path).table("convergence")["mean_h_a_per_m"]
    quarters = [part.max() / level.max() for part in np.array_split(level, 4)]
    print("levels", quarters)
    assert quarters[3] < max(1.05 * quarters[2], 1e-5)
