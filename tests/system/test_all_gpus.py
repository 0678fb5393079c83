"""--device opencl:all, on the two devices that PoCL makes of the processor."""

import pytest

from tests.support.program import Results, koshi
from tests.support.ranks import assert_same_results
from tests.support.resuming import antennas, run_line, unbroken

TWO_DEVICES = {"POCL_DEVICES": "pthread pthread", "POCL_MAX_PTHREAD_COUNT": "1"}


@pytest.mark.parametrize("excite", ["each", "together"])
def test_two_devices_share_the_ports_or_the_mesh(tmp_path, excite):
    if "opencl:1" not in koshi("devices", env=TWO_DEVICES).stdout:
        pytest.skip("this machine has no two OpenCL devices")
    path, expected = unbroken(antennas(30, excite=excite), tmp_path, "--device", "opencl", env=TWO_DEVICES)
    koshi(*run_line(path, tmp_path / "out", "--device", "opencl:all"), env=TWO_DEVICES)
    assert_same_results(tmp_path / "out", expected, tmp_path / "unbroken")
    assert Results(tmp_path / "out").summary["device"].endswith(" devices")
