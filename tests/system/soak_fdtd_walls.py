"""The long form of the microstrip test: 300 x 30 x 20 graded cells for 200 000 steps, in each axis order."""

import os

import numpy as np
import pytest

from tests.support.models import impedance, turned
from tests.support.program import solve
from tests.system.test_fdtd_absorbers import check_quiet
from tests.system.test_fdtd_walls import check_microstrip, microstrip


@pytest.mark.parametrize("wall", ["mur", "pml", "pec", "pmc", "periodic"])
def test_microstrip_stays_quiet(tmp_path, wall):
    line, found = microstrip(wall, 200000, 300), []
    for _ in range(3):
        results = solve(line, tmp_path, "--device", os.environ.get("DEVICE") or "auto")
        check_microstrip(results, wall)
        found.append(impedance(results))
        line = turned(line)
    assert np.allclose(found[1:], found[0], rtol=0.01)


def test_fitted_layers_stay_quiet(tmp_path):
    check_quiet(tmp_path, 200000)
