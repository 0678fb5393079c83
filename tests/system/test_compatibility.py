"""What each release stored, and programs written for it, still work. Mend koshi, never what was stored."""

import csv
import shutil
import sys

import numpy as np
import pytest

from tests.support.library import compile_c, execute
from tests.support.program import ROOT, Results, koshi

RELEASES = sorted((ROOT / "tests/compatibility").glob("release-*"))
ROUNDING = {"fdtd": 1e-4, "ising": 1e-9, "fit": 1e-6}  # of a column's largest value; FDTD's fields are float32
ANY_CPU = pytest.mark.parametrize("simd", ["widest", "portable"])


def holding(pattern):
    folders = sorted({path.parent for release in RELEASES for path in release.glob(pattern)})
    assert folders
    return pytest.mark.parametrize("stored", folders, ids=lambda folder: f"{folder.parent.name}/{folder.name}")


def columns(path):
    """Decibels come as ratios, and phases not at all: near a null, rounding moves either without bound."""
    with open(path, newline="") as file:
        headings = next(csv.reader(file))
    for heading, values in zip(headings, np.genfromtxt(path, delimiter=",", skip_header=1, ndmin=2).T, strict=True):
        if heading == "axial_ratio_db":
            yield heading, 10 ** (-values / 20)
        elif "phase" not in heading:
            yield heading, 10 ** (values / 10) if heading.endswith(("_db", "_dbi", "_dbsm")) else values


def assert_close(found, expected, rounding, what):
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    np.testing.assert_allclose(found, expected, rtol=0, atol=rounding * scale, err_msg=what)


def assert_same_numbers(folder, stored):
    """A later release may add files, columns and fields of the summary."""
    before, after = Results(stored).summary, Results(folder).summary
    assert before.keys() <= after.keys() and before["status"] == after["status"]
    rounding = ROUNDING[before["kind"]]
    tables = sorted(stored.rglob("*.csv"))
    assert tables
    for table in tables:
        found = dict(columns(folder / table.relative_to(stored)))
        for heading, expected in columns(table):
            assert_close(found[heading], expected, rounding, f"{table.name}: {heading}")
    for array in stored.rglob("*.npy"):
        assert_close(np.load(folder / array.relative_to(stored)), np.load(array), rounding, array.name)


@ANY_CPU
@holding("*/summary.json")
def test_stored_runs_give_their_numbers_again(stored, simd, tmp_path):
    interrupted = stored.name.endswith("-interrupted")
    left_out = shutil.ignore_patterns(*([] if interrupted else ["*.csv", "*.npy"]))
    folder = shutil.copytree(stored, tmp_path / "results", ignore=left_out)
    options = ["--threads", 1, "--no-plots"]
    solve = ["run", next(stored.glob("input.*")), "-o", folder, "--device", "cpu", *options]
    env = {"KOSHI_SIMD": simd}
    if interrupted:
        assert any(folder.rglob("checkpoints/*.koshi"))
        koshi(*solve, "--resume", env=env)
        assert list(tmp_path.iterdir()) == [folder], "the run was moved aside and started again"
    elif Results(stored).summary["kind"] == "fit":  # which stores nothing to redo its results from
        koshi(*solve, env=env)
    else:
        koshi("post", folder, *options, env=env)
    assert_same_numbers(folder, stored.with_name(stored.name.removesuffix("-interrupted")))


@holding("*/search.txt")
def test_a_search_goes_on_from_its_history(stored, tmp_path):
    folder = shutil.copytree(stored, tmp_path / "results")
    (folder / "history.csv").unlink()
    longer = tmp_path / "longer.yaml"
    longer.write_text((stored / "input.yaml").read_text().replace("evaluations: 3", "evaluations: 5"))
    koshi("optimize", longer, "-o", folder, "--resume", "--device", "cpu", "--threads", 1, "--no-plots")
    found = dict(columns(folder / "history.csv"))
    for heading, expected in columns(stored / "history.csv"):
        assert len(found[heading]) > len(expected)
        assert_close(found[heading][: len(expected)], expected, ROUNDING["fdtd"], heading)


@holding("program.c")
def test_the_c_program(stored, tmp_path):
    assert execute(compile_c(stored / "program.c", tmp_path), stored, cwd=tmp_path) == "all is as it was\n"


@holding("program.py")
def test_the_python_program(stored, tmp_path):
    assert execute(sys.executable, stored / "program.py", stored, cwd=tmp_path) == "all is as it was\n"
