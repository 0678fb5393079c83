"""koshi deletes only what it wrote, unchanged, and that a later solve of the same input has superseded."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

from tests.support.library import execute
from tests.support.program import KOSHI, MOCKS, ROOT, Results, koshi

QUICK = ["--threads", 1, "--device", "cpu", "--no-plots"]
MODEL = """koshi: 1
kind: fdtd
units: {length: mm, frequency: GHz}
parameters: {R: RESISTANCE, S: 50}
frequencies: {from: 2, to: 6, points: 3}
boundary: pec
mesh: {x: &axis {lines: [0, 20], cells: 4}, y: *axis, z: *axis}
ports: [{at: [10, 10, 7.5], axis: z, impedance: S}]
loads: [{at: [10, 5, 7.5], axis: z, resistance: R}]
run: {steps: 200, decay: 0}
optimize: {vary: {S: {min: 10, max: 90}}, minimize: 's_db(1, 1, 4)', evaluations: 4}
"""
OFD = (ROOT / "tests/compatibility/release-1/ofd/input.ofd").read_text()
TROUBLED = {"LD_PRELOAD": str(MOCKS / "file_system.so"), "ASAN_OPTIONS": "verify_asan_link_order=0"}


def write_model(path, resistance=9):
    path.parent.mkdir(exist_ok=True)
    path.write_text(OFD if path.suffix == ".ofd" else MODEL.replace("RESISTANCE", str(resistance)))
    return path


def run(work, *arguments, command="run", **options):
    return koshi(command, *arguments, *(QUICK[:4] if command == "check" else QUICK), cwd=work, **options)


def stopped(number, at):
    return TROUBLED | {"MOCK_SIGNAL": str(int(number)), "MOCK_AT": str(at)}


def all_contents(work):
    return {path.read_bytes() for path in work.rglob("*") if path.is_file()}


def folders(work):
    return sorted(path.name for path in work.iterdir() if path.is_dir())


def edit(path, remark="mine"):
    with open(path, "a") as file:
        file.write(f"# {remark}\n")
    return path.read_bytes()


@pytest.fixture
def work(tmp_path):
    write_model(tmp_path / "m.yaml")
    return tmp_path


def test_the_last_two_solves_stay_and_each_move_and_deletion_is_told(work):
    told = [run(work, "m.yaml", "-o", "K").stderr for _ in range(4)]
    assert folders(work) == ["K", "K.previous"]
    assert ["'K.previous'" in text and "moved" in text for text in told] == [False, True, True, True]
    assert ["deleted" in text for text in told] == [False, False, True, True]
    assert not Results(work / "K").warned("previous")


def test_pictures_of_a_model_do_not_supersede_its_solve(work):
    run(work, "m.yaml", "-o", "K")
    solved = all_contents(work / "K")
    for _ in range(3):
        run(work, "m.yaml", "-o", "K", command="check")
    assert all_contents(work / "K.previous") == solved and folders(work) == ["K", "K.previous"]


def test_a_file_that_asks_for_its_geometry_only_does_not_either(work):
    run(work, "m.yaml", "-o", "K")
    solved = all_contents(work / "K")
    (work / "m.yaml").write_text((work / "m.yaml").read_text() + "plots: {geometry_only: true}\n")
    for _ in range(3):
        run(work, "m.yaml", "-o", "K")
    assert solved <= all_contents(work)


def test_an_interrupted_search_outlives_other_commands_and_can_be_resumed(work):
    run(work, "m.yaml", "-o", "K", command="optimize", env=stopped(signal.SIGINT, 6), status=130)
    search = {(work / "K" / name).read_bytes() for name in ("history.csv", "best.yaml", "search.txt")}
    assert "K.unfinished" in run(work, "m.yaml", "-o", "K", command="check").stderr
    for command in ("run", "run", "refine", "run", "run"):
        run(work, "m.yaml", "-o", "K", command=command)
    assert search <= all_contents(work / "K.unfinished")
    before = folders(work)
    run(work, "m.yaml", "-o", "K.unfinished", "--resume", command="optimize")
    assert Results(work / "K.unfinished").summary["optimize"]["replayed"] == 2 and folders(work) == before


@pytest.mark.parametrize("name", ["best.yaml", "input.yaml", "ports.csv"])
@pytest.mark.parametrize("when", ["K", "K.previous"])
def test_a_run_with_an_edited_file_is_never_deleted(work, name, when):
    for _ in range(1 + (when != "K")):
        run(work, "m.yaml", "-o", "K", command="optimize")
    edited = edit(work / when / name)
    for _ in range(4):
        run(work, "m.yaml", "-o", "K", command="optimize")
    assert folders(work) == ["K", "K.previous", "K.previous-1"]
    assert (work / "K.previous-1" / name).read_bytes() == edited


def test_inputs_that_share_a_folder_keep_each_others_results(work):
    inputs = [work / "m.yaml", write_model(work / "m.ofd"), write_model(work / "sub/m.yaml", 20)]
    solves = []
    for path in inputs:
        run(work, path)
        solves.append(all_contents(work / "m-results"))
    for resistance in (30, 40, 50):
        run(work, "m.yaml", "--set", f"R={resistance}")
        solves.append(all_contents(work / "m-results"))
    assert set().union(*solves) <= all_contents(work)


@pytest.mark.skipif(not shutil.which("gnuplot"), reason="gnuplot is not installed")
def test_post_deletes_no_plot_unless_it_draws_plots(work):
    outputs = "outputs: [{type: near_field, plane: {z: 10}}]\n"
    (work / "more.yaml").write_text((work / "m.yaml").read_text() + outputs)
    koshi("run", "more.yaml", "-o", "K", "--threads", 1, cwd=work)
    plots = {path.name: path.read_bytes() for path in (work / "K").glob("*.png")}
    assert any("near" in name for name in plots)
    koshi("post", "K", "--no-plots", cwd=work)
    assert {path.name: path.read_bytes() for path in (work / "K").glob("*.png")} == plots
    koshi("post", "K", cwd=work, env={"PATH": str(work)})
    assert {path.name for path in (work / "K").glob("*.png")} >= set(plots)
    koshi("post", "K", "m.yaml", cwd=work)
    left = [path.name for path in (work / "K").glob("*.png")]
    assert left and not any("near" in name for name in left)


@pytest.mark.parametrize("inner", ["", "points/0002"])
def test_post_keeps_an_edited_table(work, inner):
    (work / "m.yaml").write_text((work / "m.yaml").read_text() + "sweep: {R: [5, 15]}\n")
    run(work, "m.yaml", "-o", "K")
    table = work / "K" / inner / "ports.csv"
    original, edited = table.read_bytes(), edit(table)
    assert "kept" in koshi("post", work / "K" / inner, "--no-plots").stderr
    assert table.read_bytes() == original and (work / "K/kept" / inner / "ports.csv").read_bytes() == edited
    assert "kept" not in koshi("post", work / "K", "--no-plots").stderr


@pytest.mark.parametrize("name", ["input.yaml", "best.yaml", "mine.yaml"])
def test_an_input_in_the_result_folder_stays_there(work, name):
    run(work, "m.yaml", "-o", "K", command="optimize")
    other = write_model(work / "K/other.yaml")
    if name == "mine.yaml":
        write_model(work / "K" / name)
    edited = edit(work / "K" / name)
    for _ in range(4):
        run(work / "K", name, "-o", ".")
        assert (work / "K" / name).read_bytes() == edited and other.exists()
    assert len(folders(work)) == 3  # the search, and the last two runs


def test_an_input_in_an_earlier_run_stays_there(work):
    for _ in range(2):
        run(work, "m.yaml", "-o", "K")
    before = all_contents(work / "K.previous")
    for _ in range(3):
        run(work, "K.previous/input.yaml", "-o", "K")
    assert all_contents(work / "K.previous") == before


def test_a_folder_of_the_users_that_has_the_name_is_left_alone(work):
    (work / "K.previous").mkdir()
    (work / "K.previous/ports.csv").write_text("mine")
    for _ in range(3):
        run(work, "m.yaml", "-o", "K")
    assert all_contents(work / "K.previous") == {b"mine"} and len(folders(work)) == 3


def test_runs_of_the_first_release_are_moved_and_never_deleted(work):
    stored = ROOT / "tests/compatibility/release-1/fdtd"
    shutil.copytree(stored, work / "K")
    shutil.copytree(stored, work / "L")
    for _ in range(3):
        run(work, "m.yaml", "-o", "K")
    assert all_contents(work / "K.previous-1") == all_contents(stored)
    edited = edit(work / "L/ports.csv")
    koshi("post", work / "L", "--no-plots")
    assert (work / "L/kept/ports.csv").read_bytes() == edited


def test_a_mount_point_keeps_its_earlier_runs_inside(work):
    (work / "K/lost+found").mkdir(parents=True)
    mounted = TROUBLED | {"MOCK_MOUNT": str((work / "K").resolve())}
    tables = []
    for resistance in (10, 20, 30):
        write_model(work / "m.yaml", resistance)
        told = run(work, "m.yaml", "-o", "K", env=mounted).stderr
        tables.append((work / "K/ports.csv").read_bytes())
    assert (work / "K/previous/ports.csv").read_bytes() == tables[1] != tables[2] and "'K/previous'" in told
    assert folders(work) == ["K"] and folders(work / "K") == ["checkpoints", "lost+found", "previous"]


def test_a_kill_at_any_moment_leaves_the_last_solve_whole(work):
    for at in range(1, 100):
        for folder in work.glob("K*"):
            shutil.rmtree(folder)
        for resistance in (10, 20):
            run(work, write_model(work / "m.yaml", resistance), "-o", "K")
        (work / "K/notes.txt").write_text("mine")
        last = {path.name: path.read_bytes() for path in (work / "K").glob("[!.n]*.*")}
        command = [KOSHI, "run", write_model(work / "m.yaml", 30), "-o", work / "K", *map(str, QUICK)]
        if subprocess.run(command, env=os.environ | stopped(signal.SIGKILL, at), capture_output=True).returncode == 0:
            break
        run(work, "m.yaml", "-o", "K", "--set", "R=40")
        whole = [
            all((folder / name).is_file() and (folder / name).read_bytes() == last[name] for name in last)
            for folder in work.glob("K.*")
        ]
        assert any(whole) and (work / "K/notes.txt").exists() and not list(work.rglob("*.partial")), at
    assert 15 < at < 99


class Bookkeeper:
    """Knows, from outside, what must not be lost."""

    def __init__(self, work):
        self.work = work
        self.edits = set()
        self.unsuperseded = {}  # (input, command, settings): the contents of its runs since the last that finished
        self.inputs = {}

    def runs(self):
        return {path.parent for path in self.work.glob("*/.koshi-files")}

    def note_run(self, identity, finished):
        names = ("ports.csv", "far_field.csv", "history.csv", "best.yaml", "recording.koshi")
        contents = {path.read_bytes() for name in names if (path := self.work / "K" / name).exists()}
        self.unsuperseded[identity] = contents if finished else contents | self.unsuperseded.get(identity, set())

    def check(self):
        present = all_contents(self.work)
        assert self.edits <= present
        for identity, contents in self.unsuperseded.items():
            assert contents <= present, identity
        for path, contents in self.inputs.items():
            assert path.read_bytes() == contents


@pytest.mark.parametrize("seed", range(int(os.environ.get("KOSHI_TEST_SEEDS", 4))))
def test_random_commands_edits_and_interruptions_lose_nothing(work, seed):
    rng = random.Random(seed)
    books = Bookkeeper(work)
    run(work, "m.yaml", "-o", "K")
    inputs = [work / name for name in ("m.yaml", "m.yaml", "m.ofd", "sub/m.yaml", "K/mine.yaml")]
    for step in range(50):
        path = write_model(rng.choice(inputs), 10 + step)  # so that no two solves give the same bytes
        books.inputs[path] = path.read_bytes()
        action = rng.choice(["run", "run", "run", "optimize", "check", "post", "edit"])
        if action == "edit":
            written = sorted(
                file for pattern in ("*.csv", "best.yaml", "input.*") for file in work.glob(f"K*/{pattern}")
            )
            for file in rng.sample(written, min(1, len(written))):
                before = file.read_bytes()
                books.edits = books.edits - {before} | {edit(file, step)}
                books.unsuperseded = {key: kept - {before} for key, kept in books.unsuperseded.items()}
        elif action == "post":
            subprocess.run([KOSHI, "post", rng.choice(sorted(books.runs())), "--no-plots"], capture_output=True)
        elif path.suffix == ".yaml" or action != "optimize":
            settings = ["--set", "S=60"] if path.suffix == ".yaml" and action == "run" and rng.random() < 0.3 else []
            trouble = stopped(rng.choice([signal.SIGINT, signal.SIGKILL]), rng.randint(1, 40))
            command = [KOSHI, action, path, "-o", "K", *settings, *QUICK[: 4 if action == "check" else 5]]
            runs, held = books.runs(), all_contents(work / "K")
            done = subprocess.run(
                list(map(str, command)),
                cwd=work,
                env=os.environ | (trouble if rng.random() < 0.3 else {}),
                capture_output=True,
                text=True,
            )
            assert done.returncode in (0, 130, -signal.SIGKILL), done.stderr
            if done.returncode >= 0 and action != "check" and all_contents(work / "K") != held:
                books.note_run((path, action, *settings), done.returncode == 0)
            if done.returncode == -signal.SIGKILL and b"/finished" in b"".join(all_contents(work / "K") - held):
                books.note_run((path, action, *settings), True)
            if done.returncode >= 0 and books.runs() != runs:
                assert "moved" in done.stderr or "is now in" in done.stderr
        books.check()


FIT = "{koshi: 1, kind: fit, data: %s, model: a * x + b, unknowns: {a: 1, b: 0}}"


@pytest.mark.parametrize("given", ["line.csv", "data/line.csv"])
def test_a_fits_folder_holds_its_table(tmp_path, given):
    table = tmp_path / given
    table.parent.mkdir(exist_ok=True)
    table.write_text("x,y\n0,1\n1,3.1\n2,4.9\n3,7\n")
    (tmp_path / "fit.yaml").write_text(FIT % given)
    run(tmp_path, "fit.yaml", "-o", "K")
    assert table.read_bytes() in all_contents(tmp_path / "K")
    table.unlink()
    first = Results(tmp_path / "K").table("residuals")
    for output in ("L", "K", "K"):
        run(tmp_path, "K/input.yaml", "-o", output)
        np.testing.assert_equal(Results(tmp_path / output).table("residuals"), first)


def test_a_fits_folder_names_data_that_are_too_large_to_copy(tmp_path):
    x = np.linspace(0, 1, 2_200_000)
    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "y.npy", (2 * x + np.sin(1e4 * x)).astype(np.float32))
    (tmp_path / "fit.yaml").write_text(FIT % "{curves: {x: x.npy, y: y.npy}}")
    run(tmp_path, "fit.yaml", "-o", "K")
    large = (tmp_path / "x.npy").read_bytes()
    checksum, size, path = (tmp_path / "K/sources.txt").read_text().split()
    assert (int(checksum, 16), int(size), Path(path)) == (zlib.crc32(large), len(large), (tmp_path / "x.npy").resolve())
    assert [file.name for file in (tmp_path / "K/inputs").iterdir()] == ["y.npy"]


FORKING = """
import os, sys, koshi
reader, writer = os.pipe()
def fork_once(*_):
    if not children:
        children.append(os.fork())
        if children == [0]:
            os.close(writer)
            os.read(0, 1)
            os._exit(0)
        if sys.argv[1] == "dies":
            os.close(writer)
            os.read(reader, 1)
            os._exit(0)
children = []
koshi.load("m.yaml").run(output="K", threads=1, device="cpu", plots=False, progress=fork_once)
assert children
"""


@pytest.mark.parametrize("parent", ["ends", "dies"])
def test_a_forked_child_does_not_keep_the_folder_locked(work, parent):
    environment = os.environ | {"PYTHONPATH": str(KOSHI.parent / "python")}
    with subprocess.Popen(
        [sys.executable, "-c", FORKING, parent], cwd=work, env=environment, stdin=subprocess.PIPE
    ) as p:
        assert p.wait() == 0  # its child lives on until the pipe is closed
        run(work, "m.yaml", "-o", "K")


def test_models_made_in_memory_keep_each_others_results(work):
    script = """
import koshi
for resistance in (10, 20, 30, 30, 30):
    model = koshi.load("m.yaml")
    model["parameters.R"] = resistance
    results = model.run(output="K", threads=1, device="cpu", plots=False)
print(results.headline)
"""
    assert "deleted the run" in execute(sys.executable, "-c", script, cwd=work)
    assert len(folders(work)) == 4 and json.loads((work / "K/summary.json").read_text())["status"] == "max_steps"
