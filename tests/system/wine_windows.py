"""The Windows zip, unpacked and run under Wine beside the Linux build. `make windows-test` runs this."""

import json
import os
import re
import shlex
import shutil
import subprocess
import zipfile
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest

from tests.support.launcher import ENDLESS_ISING, QUICK_FIT, Launcher, until
from tests.support.program import BUILD, ROOT, Results, koshi
from tests.system.test_boards import gerber_line, model

pytestmark = pytest.mark.skipif(not shutil.which("wine"), reason="Wine is not installed")

WINE = {
    "WINEPREFIX": str(BUILD / "windows/wine"),
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",  # no downloads, and no entries in the user's menu
    "LC_ALL": "C.UTF-8",
}
COMPILER = shlex.split(os.environ.get("WINDOWS_CC", "x86_64-w64-mingw32-gcc-posix"))

RECORDER = """#include <process.h>
#include <stdio.h>
int main(void) {
    char name[32];
    sprintf(name, "%d.script", _getpid());
    FILE *copy = fopen(name, "wb");
    for (int c; (c = getchar()) != EOF;)
        fputc(c, copy);
}
"""


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("windows") / "プログラム files"
    with zipfile.ZipFile(BUILD / "koshi-windows.zip") as archive:
        archive.extractall(folder)
    env = {**os.environ, **WINE}
    os.makedirs(WINE["WINEPREFIX"], exist_ok=True)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}  # Wine's services would hold a pipe open
    subprocess.run(["wineserver", "--persistent"], env=env, **quiet)
    subprocess.run(["wine", "wineboot"], env=env, check=True, **quiet)
    yield folder / "koshi"
    subprocess.run(["wineserver", "--kill"], env=env)


@pytest.fixture
def work(tmp_path):
    folder = tmp_path / "作業 folder"
    folder.mkdir()
    return folder


@pytest.fixture
def windows(package, work):
    def run(*arguments, status=0, env=None):
        return koshi(
            package / "koshi.exe", *arguments, program="wine", cwd=work, env={**WINE, **(env or {})}, status=status
        )

    return run


def assert_same_table(ours, theirs, name, columns, tolerance):
    """Within `tolerance` of each column's largest value."""
    for column in columns:
        found, expected = (Results(folder).table(name)[column] for folder in (ours, theirs))
        difference = np.abs(found - expected).max() / np.abs(expected).max()
        print(f"{name}.{column}: {difference:.1e}")
        assert difference <= tolerance


# The fields are float32; the two C libraries may round the last bit of a double differently.
@pytest.mark.parametrize(
    ("example", "table", "columns", "tolerance"),
    [
        ("fdtd/dipole.yaml", "ports", ["r_ohm", "x_ohm", "reflection_db"], 1e-6),
        ("board/inverted_f.yaml", "ports", ["r_ohm", "x_ohm"], 1e-6),
        ("fdtd/waveguide_iris.yaml", "lines", ["impedance_ohm", "beta_rad_per_m"], 1e-6),
        ("ising/field.yaml", "observables", ["e", "abs_m", "chi", "binder", "e_err"], 1e-9),
        ("fit/decay.yaml", "residuals", ["model", "residual", "model_error"], 1e-9),
    ],
)
def test_an_example_gives_the_numbers_of_linux(windows, package, work, example, table, columns, tolerance):
    options = ["--device=cpu", "--no-plots"]
    path = "Z:" + str(package / "examples" / example).replace("/", "\\")
    windows("run", path, "-o", "結果 1\\inner", "--threads=2", *options)
    koshi("run", ROOT / "examples" / example, "-o", work / "linux", "--threads=1", *options)
    assert_same_table(work / "結果 1/inner", work / "linux", table, columns, tolerance)
    assert b"\r" not in (work / f"結果 1/inner/{table}.csv").read_bytes()


def test_zipped_gerber_files_are_read(windows, work):
    gerber_line(work / "fab")
    shutil.make_archive(work / "基板", "zip", work / "fab")
    (work / "line.yaml").write_text(json.dumps(model("基板.zip", parts={"C1": "2 pF"})))
    windows("run", "line.yaml", "-o", "windows", "--device=cpu", "--no-plots")
    koshi("run", work / "line.yaml", "-o", work / "linux", "--threads=1", "--no-plots")
    assert_same_table(work / "windows", work / "linux", "ports", ["reflection_db"], 1e-6)


def test_every_command_is_linked_in(windows):
    commands = re.findall(r"^  ([a-z]+) ", koshi("--help").stdout, re.MULTILINE)
    assert {"run", "optimize", "refine", "gui"} <= set(commands)
    for command in commands:
        assert f"'koshi {command}' has no option" in windows(command, "--absent", status=2).stderr


def test_opencl_is_loaded_at_run_time(windows, work):
    if not list(Path("/etc/OpenCL/vendors").glob("*.icd")):
        pytest.skip("there is no OpenCL device for Wine to pass on")
    for device in ("opencl", "cpu"):
        windows("run", ROOT / "examples/fdtd/dipole.yaml", "-o", device, "--device", device, "--no-plots")
    assert Results(work / "opencl").summary["device"].startswith("opencl")
    assert_same_table(work / "opencl", work / "cpu", "ports", ["r_ohm", "x_ohm"], 1e-4)


@pytest.mark.parametrize("encoding", ["cp932", "utf-16", "utf-16-be", "utf-32", "utf-8-sig"])
def test_encodings_and_a_second_run(windows, work, encoding):
    title = "格子です" + ("" if encoding == "cp932" else " 𠮷")
    (work / "模型 a.yaml").write_bytes(f"{QUICK_FIT}title: {title}\n".replace("\n", "\r\n").encode(encoding))
    for _ in range(3):
        assert "模型 a-results" in windows("run", "模型 a.yaml", "--no-plots").stdout
    assert sorted(path.name for path in work.iterdir()) == ["模型 a-results", "模型 a-results.previous", "模型 a.yaml"]
    assert Results(work / "模型 a-results").summary["title"] == title


def test_a_long_path_and_a_missing_gnuplot(windows, work):
    (work / "fit.yaml").write_text(QUICK_FIT)
    deep = "/".join(["長い" * 30] * 5)
    assert "gnuplot is missing" in windows("run", "fit.yaml", "-o", deep).stderr
    assert Results(work / deep).summary["unknowns"]["a"]["value"] == pytest.approx(3)


def test_plots_are_asked_of_gnuplot(windows, work):
    """A stand-in for gnuplot.exe keeps the script that it is given, and Linux's gnuplot draws it."""
    (work / "tools").mkdir()
    subprocess.run([*COMPILER, "-x", "c", "-", "-o", work / "tools/gnuplot.exe"], input=RECORDER, text=True, check=True)
    (work / "fit.yaml").write_text(QUICK_FIT)
    windows("run", "fit.yaml", env={"WINEPATH": f"Z:{work}/tools"})
    subprocess.run(["gnuplot", *(work / "fit-results").glob("*.script")], cwd=work / "fit-results", check=True)
    assert list((work / "fit-results").glob("*.png.partial"))


def test_a_program_links_with_the_library(package, work):
    source, program = package / "examples/library/curves.c", package / "curves.exe"
    subprocess.run(
        [*COMPILER, source, f"-I{package}/include", f"-L{package}/lib", "-lkoshi", "-o", program], check=True
    )
    printed = koshi(program, program="wine", cwd=work, env=WINE).stdout
    converged, spread = re.match(r"(\d+) of 10000 converged; centres are off by ([\d.]+)", printed).groups()
    assert int(converged) == 10000 and float(spread) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("command", [["koshi-gui.exe"], ["koshi.exe", "gui"]])
def test_the_launcher_runs_stops_and_resumes(windows, package, work, command):
    (work / "long.yaml").write_text(ENDLESS_ISING)
    (work.parent / "outside.yaml").write_text(QUICK_FIT)
    with Launcher(work, command=["wine", package / command[0], *command[1:]], env=WINE) as gui:
        assert "function" in gui.request("GET", f"{gui.view}/page/main.js").text
        assert gui.get("setup")["devices"].startswith("cpu")
        for name in ("..\\outside.yaml", "../outside.yaml", f"Z:{work.parent}/outside.yaml", "long.yaml:stream.yaml"):
            assert gui.api("GET", "file", path=name).status == 403

        example = gui.post("example", name="examples/fdtd/dipole.yaml")
        name, text = "dipole/アンテナ & 1.yaml", gui.get("file", path=example)["text"]
        assert gui.post("file", text, path=name)["saved"]
        assert gui.post("check", text, path=name, draw=1, device="cpu")["drawn"]
        assert list(work.rglob(".koshi-*")) == []
        run = gui.post("run", path=name, device="cpu")
        assert gui.wait_for(run)["exit_status"] == 0
        assert "Half-wave dipole" in gui.request("GET", f"{gui.view}/results/{quote(run)}/results/report.html").text
        awkward = 'a "b\\" c\\'
        assert f"'{awkward}'" in gui.post("check", text, path=name, device=awkward)["output"]

        run = gui.post("run", path="long.yaml", device="cpu", threads=1)
        for attempt in (1, 2):
            until(lambda attempt=attempt: "flips/ns" in gui.log(run).split("$ koshi")[attempt])
            assert "another run" in windows("run", "long.yaml", "-o", f"{run}/results", status=2).stderr
            gui.post("stop", run=run)
            assert gui.wait_for(run)["exit_status"] == 130
            assert Results(work / run / "results").summary["status"] == "interrupted"
            gui.post("run", path="long.yaml", device="cpu", threads=1, resume=run)
