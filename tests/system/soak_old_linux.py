"""koshi builds and runs with the least versions that docs/install.md states.

OLD_TOOLCHAIN names a conda environment of sysroot_linux-64=2.28, gcc_linux-64=8, yaml, libpng, zlib and liblapack.
"""

import os
import re

import pytest

from tests.support.library import execute
from tests.support.program import ROOT, Results, koshi

TOOLCHAIN = os.environ.get("OLD_TOOLCHAIN")


@pytest.mark.skipif(not TOOLCHAIN, reason="OLD_TOOLCHAIN is not set")
def test_the_program_needs_no_more_than_glibc_2_28(tmp_path):
    libraries = f"{TOOLCHAIN}/lib"
    settings = {
        "BUILD": tmp_path,
        "CC": f"{TOOLCHAIN}/bin/x86_64-conda-linux-gnu-gcc",
        "CPPFLAGS": f"-isystem {TOOLCHAIN}/include",
        "LDFLAGS": f"-L{libraries} -Wl,-rpath,{libraries} -Wl,-rpath-link,{libraries}",
        "CUDA": 0,
    }
    environment = {"PATH": os.environ["PATH"]}
    execute("make", f"-j{os.cpu_count()}", *(f"{k}={v}" for k, v in settings.items()), cwd=ROOT, env=environment)
    needed = re.findall(r"GLIBC_2\.(\d+)", execute("objdump", "-T", tmp_path / "koshi"))
    assert max(map(int, needed)) <= 28
    koshi("run", ROOT / "examples/fdtd/dipole.yaml", "-o", tmp_path / "results", program=tmp_path / "koshi")
    results = Results(tmp_path / "results")
    assert results.summary["status"] == "converged" and results.summary["warnings"] == []
    assert results.table("far_field_peaks")["directivity_dbi"][0] == pytest.approx(2.15, abs=0.15)
