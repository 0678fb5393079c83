"""What each release stored, and programs written for it, still work. Mend koshi, never what was stored."""

import csv
import re
import shutil
import sys
import zlib

import numpy as np
import pytest
import skrf

from tests.support.library import compile_c, execute
from tests.support.program import ROOT, Results, koshi, solve

RELEASES = sorted((ROOT / "tests/compatibility").glob("release-*"))
ROUNDING = {"fdtd": 1e-4, "ising": 1e-9, "fit": 1e-6}  # of a column's largest value; FDTD's fields are float32
# Stored checkpoints whose models now have another plan.
CORRECTED = {"release-1/fdtd-walls", "release-1/fdtd-interrupted"}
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
        elif heading == "minor_db":  # of a linear polarisation, the last bit of a difference
            yield heading, 10 ** (np.maximum(values, -150) / 10)
        elif "phase" not in heading:
            yield heading, 10 ** (values / 10) if heading.endswith(("_db", "_dbi", "_dbsm")) else values


def assert_close(found, expected, rounding, what):
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    np.testing.assert_allclose(found, expected, rtol=0, atol=rounding * scale, err_msg=what)


def far_fields(folder):
    table = Results(folder).table("far_field")
    parts = ("theta", "phi")
    return np.array([10 ** (table[f"{p}_db"] / 20) * np.exp(1j * np.radians(table[f"{p}_phase_deg"])) for p in parts])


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
    for array in stored.rglob("near_field*.npy"):
        assert_close(np.load(folder / array.relative_to(stored)), np.load(array), rounding, array.name)
    if (stored / "far_field.csv").exists():
        was_ahead = stored.parent.name == "release-1" and before["rules"] == "accurate"
        assert_close(far_fields(folder), far_fields(stored) * (-1j if was_ahead else 1), rounding, "far-field phases")
    for touchstone in stored.glob("*.s?p"):
        found, expected = (skrf.Network(str(path)).s for path in (folder / touchstone.name, touchstone))
        assert_close(found, expected, rounding, touchstone.name)


def assert_solved_afresh(done, stored, folder):
    """The run says why, and the earlier one lies whole beside it."""
    assert "cannot be continued, because" in done.stderr and "solved afresh" in done.stderr
    assert Results(folder).summary["status"] != "interrupted"
    (kept,) = (path for path in folder.parent.iterdir() if path.is_dir() and path != folder)
    for path in stored.rglob("*"):
        if path.is_file() and path.name != ".koshi-files":
            assert (kept / path.relative_to(stored)).read_bytes() == path.read_bytes()
    assert Results(kept).table("ports")["r_ohm"].size


@ANY_CPU
@holding("*/summary.json")
def test_stored_runs_give_their_numbers_again(stored, simd, tmp_path):
    interrupted = stored.name.endswith("-interrupted")
    left_out = shutil.ignore_patterns(*([] if interrupted else ["*.csv", "near_field*.npy", "*.s?p"]))
    folder = shutil.copytree(stored, tmp_path / "results", ignore=left_out)
    options = ["--threads", 1, "--no-plots"]
    run = ["run", next(stored.glob("input.*")), "-o", folder, "--device", "cpu", *options]
    env = {"KOSHI_SIMD": simd}
    if interrupted:
        assert any(folder.rglob("checkpoints/*.koshi"))
        done = koshi(*run, "--resume", env=env)
        if f"{stored.parent.name}/{stored.name}" in CORRECTED:
            assert_solved_afresh(done, stored, folder)
            return
        assert list(tmp_path.iterdir()) == [folder], "the run was moved aside and started again"
    elif Results(stored).summary["kind"] == "fit":  # which stores nothing to redo its results from
        koshi(*run, env=env)
    else:
        koshi("post", folder, *options, env=env)
    assert_same_numbers(folder, stored.with_name(stored.name.removesuffix("-interrupted")))


@holding("*/recording.koshi")
def test_stored_runs_are_drawn_with_their_shapes_and_keep_their_warnings(stored, tmp_path):
    folder = shutil.copytree(stored, tmp_path / "results")
    koshi("post", folder, "--threads", 1, env={"PATH": ""})  # without gnuplot, which takes most of the time
    assert 'NumberOfCells="0"' not in (folder / "geometry.vtu").read_text()
    after = Results(folder)
    assert all(after.warned(warning.split(": warning: ")[1]) for warning in Results(stored).summary["warnings"])
    assert (folder / "recording.koshi").read_bytes() == (stored / "recording.koshi").read_bytes()


def extend(stored, folder, tmp_path):
    longer = tmp_path / "longer.yaml"
    longer.write_text((stored / "input.yaml").read_text().replace("steps: 120", "steps: 200"))
    return koshi("run", longer, "-o", folder, "--resume", "--device", "cpu", "--threads", 1, "--no-plots")


def test_a_run_with_default_walls_is_extended_only_between_the_same_walls(tmp_path):
    stored = RELEASES[0] / "fdtd-walls"
    folder = shutil.copytree(stored, tmp_path / "results")
    done = extend(stored, folder, tmp_path)
    if "release-1/fdtd-walls" in CORRECTED:
        assert_solved_afresh(done, stored, folder)
    else:
        assert "afresh" not in done.stderr and Results(folder).summary["steps"] == 200


def test_a_checkpoint_whose_plan_is_unchanged_is_continued(tmp_path):
    stored = RELEASES[0] / "fdtd-continued"
    folder = shutil.copytree(stored, tmp_path / "results")
    done = extend(stored, folder, tmp_path)
    unbroken = solve(tmp_path / "longer.yaml", tmp_path / "unbroken")
    assert "afresh" not in done.stderr and not list(tmp_path.glob("results.*"))
    assert Results(folder).summary["steps"] == unbroken.summary["steps"] > Results(stored).summary["steps"]
    (unbroken.folder / "far_field_peaks.csv").unlink()  # whose axial ratio, of a linear polarisation, is rounding
    assert_same_numbers(folder, unbroken.folder)


def give_another_plan(checkpoint):
    contents = bytearray(checkpoint.read_bytes()[:-4])
    contents[24] ^= 1  # in the plan's fingerprint
    checkpoint.write_bytes(contents + zlib.crc32(contents).to_bytes(4, "little"))


@pytest.mark.parametrize("release", ["first", "present"])
def test_a_checkpoint_of_another_plan_is_kept_whole_and_solved_afresh(release, tmp_path):
    stored = shutil.copytree(RELEASES[0] / "fdtd-walls", tmp_path / "stored")
    if release == "present":
        stored = solve((stored / "input.yaml").read_text(), tmp_path / "present").folder
    give_another_plan(stored / "checkpoints/excitation-0001.koshi")
    folder = shutil.copytree(stored, tmp_path / "work/results")
    done = extend(stored, folder, tmp_path)
    assert_solved_afresh(done, stored, folder)
    assert ("release 1 began it" if release == "first" else "other media or sources") in done.stderr


def test_a_sweep_never_mixes_two_plans(tmp_path):
    text = (RELEASES[0] / "fdtd-walls/input.yaml").read_text().replace("axis: z}", "axis: z, impedance: R}")
    stored = solve(text + "parameters: {R: 50}\nsweep: {R: [50, 75]}\n", tmp_path / "stored").folder
    give_another_plan(stored / "points/0002/checkpoints/excitation-0001.koshi")
    folder = shutil.copytree(stored, tmp_path / "work/results")
    assert_solved_afresh(extend(stored, folder, tmp_path), stored, folder)


def test_post_takes_the_mesh_and_the_ports_from_the_recording(tmp_path):
    """A shape's file is not among the keys that post compares, so a change to it would move an automatic mesh."""
    stored = RELEASES[0] / "fdtd-antenna"
    shutil.copy(stored / "input_1.stl", tmp_path / "tetrahedron.stl")
    solved = solve((stored / "input.yaml").read_text().replace("steps: 900", "steps: 300"), tmp_path)
    folder = shutil.copytree(solved.folder, tmp_path / "again")
    (folder / "input_1.stl").write_text(re.sub(r"(vertex \S+)", r"\g<1>1", (stored / "input_1.stl").read_text()))
    koshi("post", folder, "--threads", 1, "--no-plots")
    assert Results(folder).summary["cells"] == solved.summary["cells"]
    assert Results(folder).warned("before the pulse does")
    for table in solved.folder.glob("*.csv"):
        assert (folder / table.name).read_bytes() == table.read_bytes()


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
    """With the changelog's one step for it: a lattice in a field now begins ordered, unless it is told otherwise."""
    text = (stored / "program.py").read_text().replace("lattice.update(run=", 'lattice.update(start="hot", run=')
    (tmp_path / "program.py").write_text(text)
    assert execute(sys.executable, tmp_path / "program.py", stored, cwd=tmp_path) == "all is as it was\n"
