"""More seeds for the tests of curved and turned metal, and the long form of those of stability."""

import numpy as np
import pytest

from tests.support.curved import cavity_error, coax_errors, turned_resonances
from tests.support.unruly import assert_bounded
from tests.system.test_fdtd_conformal import sphere_errors

SEEDS = range(10, 16)


@pytest.mark.parametrize("seed", range(100))
def test_unruly_models_stay_bounded(tmp_path, seed):
    assert_bounded(tmp_path, seed, 200000)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["round", "tilted", "turned", "sphere"])
def test_cavities(tmp_path, kind, seed):
    assert abs(cavity_error(tmp_path, kind, seed)) < 0.003


@pytest.mark.parametrize("seed", SEEDS)
def test_coaxial_lines(tmp_path, seed):
    assert np.all(np.abs(coax_errors(tmp_path, seed)) < [0.015, 0.005])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("kind", "limit"), [("patch", 0.004), ("trace", 0.005)])
def test_turned_resonators(tmp_path, kind, limit, seed):
    straight, turned = turned_resonances(tmp_path, kind, seed)
    assert turned == pytest.approx(straight, rel=limit)


@pytest.mark.parametrize("seed", SEEDS)
def test_metal_spheres(tmp_path, seed):
    assert np.all(np.abs(sphere_errors(tmp_path, seed)) < 0.05)
