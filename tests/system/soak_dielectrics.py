"""The long forms of the tests of curved dielectrics: more spheres, a ceramic resonator, and 200 000 steps."""

import numpy as np
import pytest

from tests.support.mie import mie
from tests.support.program import solve
from tests.system.test_fdtd_dielectrics import check_bounded, check_random_sphere, quarter_sphere


@pytest.mark.parametrize("seed", range(100, 112))
def test_spheres_through_their_first_resonances(tmp_path, seed):
    check_random_sphere(tmp_path, seed, 10, [0.9, 1.3, 1.7][seed % 3])


def test_a_ceramic_sphere_resonates_where_mie_says(tmp_path):
    gigahertz = np.linspace(4.3, 5.3, 501)
    keys = quarter_sphere({"epsilon": 38}, 5, gigahertz.tolist(), run={"decay": 1e-2})
    found = solve(keys, tmp_path).table("cross_sections")["scattering_m2"]
    exact = [mie(5e-3, 38, f * 1e9).scattering for f in gigahertz]
    assert gigahertz[np.argmax(found)] == pytest.approx(gigahertz[np.argmax(exact)], rel=0.002)


@pytest.mark.parametrize("seed", range(100))
def test_awkward_bodies_stay_bounded(tmp_path, seed):
    check_bounded(tmp_path, seed, 200000)
