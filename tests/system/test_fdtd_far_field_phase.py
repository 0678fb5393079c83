"""Far-field phases are those of E = F exp(-j k r) / r, with r from the origin."""

import numpy as np
import pytest

from tests.support.program import solve


def dipole(x):
    return {
        "koshi": 1,
        "kind": "fdtd",
        "units": {"length": "mm", "frequency": "GHz"},
        "frequencies": {"from": 0.9, "to": 1.1, "points": 3},
        "boundary": "pml",
        "geometry": {"shape": "wire", "material": "pec", "from": [x, 0, -70], "to": [x, 0, 70], "radius": 0.5},
        "ports": {"at": [x, 0, 0], "axis": "z"},
        "outputs": {"type": "far_field", "cut": "xy", "step": 90, "frequencies": [1]},
    }


@pytest.mark.parametrize("x", [40, -23])
def test_a_resonant_dipole_radiates_a_quarter_period_ahead_of_its_current(tmp_path, x):
    """E_theta = j eta I exp(j k x cos(phi)) / (2 pi r); for x = 40 mm, nec2c has 138, 90 and 42 degrees."""
    table = solve(dipole(x), tmp_path).table("far_field")
    wanted = 90 + 360 * x / 299.79 * np.cos(np.radians(table["phi_deg"]))
    assert np.abs(table["theta_phase_deg"] - wanted).max() < 4
