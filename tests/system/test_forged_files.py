"""Stored files whose checksum is good but whose contents are not, of the kinds that `make fuzz` found harmful."""

import shutil
import struct
import zlib

import pytest

from tests.support.program import ROOT, koshi

STORED = ROOT / "tests/compatibility/release-1"
CONTENTS = 32  # where those of a checkpoint start
WOLFF = -4 - 256 - 8 * 8  # eight counters, before the spins and the checksum
LATTICE = "checkpoints/temperature-0001.koshi"

FORGED = {  # the folder, the file, and what is written where
    "a Wolff chain at another step": ("sweep-interrupted", f"points/0001/{LATTICE}", WOLFF, "<q", -5),
    "an endless Wolff step": ("sweep-interrupted", f"points/0001/{LATTICE}", WOLFF + 7 * 8, "<q", 2**62),
    "a site with other neighbours": ("sweep-interrupted", f"points/0001/{LATTICE}", WOLFF + 8 * 8, "B", 0),
    "a lattice finished too soon": ("ising-interrupted", LATTICE, CONTENTS + 8, "B", 7),
    "a stop test in the future": ("fdtd-continued", "checkpoints/excitation-0001.koshi", CONTENTS + 28, "<d", 1e300),
    "an unknown status": ("fits-interrupted", "checkpoints/point-0001.koshi", CONTENTS, "<i", 99),
}


@pytest.mark.parametrize("case", FORGED)
def test_checkpoints(tmp_path, case):
    run, name, offset, form, value = FORGED[case]
    folder = shutil.copytree(STORED / run, tmp_path / "results")
    contents = bytearray((folder / name).read_bytes())
    struct.pack_into(form, contents, offset, value)
    (folder / name).write_bytes(contents[:-4] + struct.pack("<I", zlib.crc32(contents[:-4])))
    done = koshi("run", folder / "input.yaml", "-o", folder, "--resume", "--threads", 1, "--no-plots", status=2)
    assert f"{name}: error: this checkpoint is damaged" in done.stderr
