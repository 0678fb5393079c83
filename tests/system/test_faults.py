"""When the machine or the folder lets a run down, the error is clear and nothing of the user's is lost."""

import fcntl
import json
import os
import resource
import shutil
import signal
import subprocess

import pytest

from tests.support.program import EMULATOR, KOSHI, ROOT, koshi, solve
from tests.support.texts import DIPOLE_YAML

MODELS = {
    "fdtd": DIPOLE_YAML,
    "ising": "{koshi: 1, kind: ising, lattice: {size: [8, 8]}, beta: [0.3, 0.5], run: {steps: 2000}}",
    "fit": (ROOT / "examples/fit/decay.yaml").read_text().replace("decay.csv", str(ROOT / "examples/fit/decay.csv")),
}
each_kind = pytest.mark.parametrize("text", MODELS.values(), ids=MODELS)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@each_kind
def test_a_bad_file_leaves_earlier_results_untouched(tmp_path, text):
    folder = solve(text, tmp_path).folder
    before = contents(folder)
    (tmp_path / "model.yaml").write_text(
        text.replace("koshi: 1", "koshi: 1, nonsense: 2" if text[0] == "{" else "koshi: 1\nnonsense: 2")
    )
    assert "nonsense" in koshi("run", tmp_path / "model.yaml", "-o", folder, status=2).stderr
    assert contents(folder) == before and not (tmp_path / "results.previous").exists()


def test_a_new_run_keeps_the_last_one_and_the_users_notes(tmp_path):
    folder = solve(DIPOLE_YAML, tmp_path).folder
    (folder / "notes.txt").write_text("mine")
    first = (folder / "ports.csv").read_bytes()
    solve(DIPOLE_YAML.replace("1.1", "3"), tmp_path)
    assert (tmp_path / "results.previous/ports.csv").read_bytes() == first != (folder / "ports.csv").read_bytes()
    for _ in range(2):
        solve(DIPOLE_YAML, tmp_path)
    assert [path.read_text() for path in tmp_path.rglob("notes.txt")] == ["mine"]


def test_a_folder_of_other_files_is_refused(tmp_path):
    (tmp_path / "model.yaml").write_text(DIPOLE_YAML)
    (tmp_path / "summary.json").write_text("mine")
    before = contents(tmp_path)
    for output in (tmp_path, tmp_path / "summary.json"):
        assert "-o" in koshi("run", tmp_path / "model.yaml", "-o", output, status=2).stderr
    assert contents(tmp_path) == before


def test_two_runs_cannot_share_a_folder(tmp_path):
    folder = solve(DIPOLE_YAML, tmp_path).folder
    before = contents(folder)
    with open(folder / ".koshi-files", "a") as manifest:
        fcntl.flock(manifest, fcntl.LOCK_EX)
        assert "another" in koshi("run", tmp_path / "model.yaml", "-o", folder, status=2).stderr
    assert contents(folder) == before


def run_limited(model, folder, prepare):
    command = [KOSHI, "run", model, "-o", folder, "--no-plots", "--threads", "1"]
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=prepare)


@each_kind
@pytest.mark.parametrize("room", [100, 1500])
def test_a_full_disk_leaves_whole_files_and_the_last_run(tmp_path, text, room):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    folder = solve(text, tmp_path).folder
    before = contents(folder)
    done = run_limited(tmp_path / "model.yaml", folder, limit_files)
    assert done.returncode == 1 and "disk" in done.stderr
    assert contents(tmp_path / "results.previous") == before
    for name, content in contents(folder).items():
        if name.name == "summary.json":
            assert json.loads(content)["status"] == "failed"
        elif name.name != ".koshi-files":
            assert len(content) == len(before[name]), name


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "model.yaml").write_text(DIPOLE_YAML)
    done = run_limited(tmp_path / "model.yaml", "/proc/koshi-results", None)
    assert done.returncode == 1 and "/proc/koshi-results" in done.stderr


@each_kind
@pytest.mark.parametrize("script", [None, "kill -SEGV $$", "cat >/dev/null; echo nonsense; exit 1"])
def test_numbers_survive_a_missing_or_crashing_gnuplot(tmp_path, text, script):
    tools = tmp_path / "tools"
    tools.mkdir()
    if script:
        (tools / "cat").symlink_to(shutil.which("cat"))
        (tools / "gnuplot").write_text(f"#!/bin/sh\n{script}\n")
        (tools / "gnuplot").chmod(0o755)
    results = solve(text, tmp_path, plots=True, env={"PATH": str(tools)})
    assert sum("gnuplot" in warning for warning in results.summary["warnings"]) == 1
    assert list(results.folder.glob("*.csv")) and (results.folder / "report.html").exists()
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in results.folder.glob("*.png"))


@pytest.mark.skipif(not (EMULATOR / "libcuda.so.1").exists(), reason="koshi was built without CUDA")
def test_a_small_gpu_steps_in_place_and_a_smaller_one_is_refused(tmp_path):
    def card(megabytes):
        return {
            "LD_LIBRARY_PATH": str(EMULATOR),
            "EMULATOR_MEMORY": str(int(megabytes * 1e6)),
            "KOSHI_GPU_RESIDENT": "0",
        }

    text = DIPOLE_YAML.replace("decay: 1e-3", "steps: 3")
    assert "in place" in solve(text, tmp_path, "--device", "cuda", env=card(0.9)).summary["device"]
    before = contents(tmp_path)
    done = koshi("run", "model.yaml", "-o", "results", "--device", "cuda", cwd=tmp_path, env=card(0.1), status=2)
    assert "would fit" in done.stderr and contents(tmp_path) == before


@pytest.mark.skipif(not (EMULATOR / "libcuda.so.1").exists(), reason="koshi was built without CUDA")
def test_a_card_that_is_too_old_is_refused_before_solving(tmp_path):
    (tmp_path / "model.yaml").write_text(DIPOLE_YAML)
    card = {"LD_LIBRARY_PATH": str(EMULATOR), "EMULATOR_GENERATION": "3"}
    done = koshi("run", "model.yaml", "--device", "cuda", cwd=tmp_path, env=card, status=2)
    assert "compute capability 3.0" in done.stderr and not (tmp_path / "model-results").exists()
    assert "cuda:0" not in koshi("devices", env=card).stdout


@pytest.mark.parametrize("device", ["cuda:99", "opencl:99"])
def test_a_named_device_that_is_absent_is_an_error(tmp_path, device):
    (tmp_path / "model.yaml").write_text(DIPOLE_YAML)
    assert f"no device {device}" in koshi("run", "model.yaml", "--device", device, cwd=tmp_path, status=2).stderr
    assert not (tmp_path / "model-results").exists()


@each_kind
def test_a_german_locale_changes_no_byte(tmp_path, text):
    made = subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"], capture_output=True)
    if made.returncode:
        pytest.skip("the German locale's sources are not installed")
    plain = solve(text, tmp_path / "plain").folder
    german = solve(text, tmp_path / "german", env={"LOCPATH": os.fspath(tmp_path), "LC_ALL": "de_DE"}).folder
    for table in [*plain.glob("*.csv"), *plain.glob("*.s1p")]:
        assert (german / table.name).read_bytes() == table.read_bytes()
