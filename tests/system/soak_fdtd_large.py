"""Models too slow or too large for every run: a published filter, and a mesh whose offsets pass 32 bits."""

import os

import numpy as np
import pytest
import skrf

from tests.bench.bench_fdtd import corner_model
from tests.support.models import dips, sheen_filter
from tests.support.program import solve


def test_sheens_filter_on_the_automatic_mesh(tmp_path):
    """The second zero misses the published 8.02 GHz, as it does in openEMS, whose figure is used here."""
    keys = sheen_filter(frequencies={"from": 5, "to": 10, "points": 251}, run={"decay": 1e-2})
    network = skrf.Network(str(solve(keys, tmp_path).folder / "sparameters.s2p"))
    first, second = dips(network.f, network.s_db[:, 1, 0], -25) / 1e9
    assert first == pytest.approx(7.03, rel=0.02) and second == pytest.approx(8.24, rel=0.01)


@pytest.mark.skipif(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") < 16e9, reason="needs 11 GB")
def test_the_far_corner_of_a_mesh_of_over_2_to_the_31_samples(tmp_path):
    """The wave has not reached the far walls when the run ends, so the mesh's size cannot matter."""
    options = "--device", os.environ.get("DEVICE") or "cpu", "--threads", os.cpu_count()
    small, large = (solve(corner_model(side), tmp_path / str(side), *options) for side in (170, 720))
    assert 6 * np.prod(large.summary["cells"]) > 2**31
    assert large.summary["memory_bytes"] == pytest.approx(30 * 720**3, rel=0.1)
    wanted, found = (np.load(run.folder / "near_field_1.npy") for run in (small, large))
    assert np.abs(found - wanted).max() <= 1e-5 * np.abs(wanted).max() > 0
