"""Runs that are stopped, killed or extended must end with the bytes of an unbroken run."""

import resource
import signal
import subprocess

import numpy as np
import pytest

from tests.support.program import KOSHI, Results, koshi
from tests.support.resuming import (
    ON_EMULATOR,
    SNAPSHOTS,
    antennas,
    decays,
    differing,
    interrupt,
    lattices,
    needs_emulator,
    numbers,
    ring,
    run_line,
    survive_kills,
    swept_antennas,
    unbroken,
    write,
)


def stopped(path, folder, lines, *options, number=signal.SIGINT, env=None):
    status, messages = interrupt(run_line(path, folder, *options), lines, number, env)
    assert status == 128 + number, messages
    assert "--resume" in messages
    results = Results(folder)
    assert results.summary["status"] == "interrupted"
    return results


@pytest.mark.parametrize(("number", "lines"), [(signal.SIGINT, 3), (signal.SIGTERM, 160)])
def test_an_interrupted_fdtd_run_has_partial_results_and_resumes(tmp_path, number, lines):
    path, expected = unbroken(antennas(run={"steps": 2700, "check_every": 18, "decay": 0}), tmp_path)
    partial = stopped(path, tmp_path / "out", lines, number=number)
    assert 0 < partial.summary["steps"] < 5400
    assert set(partial.table("ports")["port"]) == ({1} if partial.summary["steps"] <= 2700 else {1, 2})
    koshi(*run_line(path, tmp_path / "out", "--resume"))
    assert differing(tmp_path / "out", expected) == []


@pytest.mark.parametrize(
    ("device", "env", "steps"),
    [
        ("cpu", {}, 100),
        ("reference", {}, 20),
        ("opencl", {}, 50),
        pytest.param("cuda", ON_EMULATOR, 7, marks=needs_emulator),
    ],
)
def test_a_run_that_reached_its_step_limit_is_extended(tmp_path, device, env, steps):
    if device == "opencl" and "opencl:0" not in koshi("devices").stdout:
        pytest.skip("this machine has no OpenCL device")
    options = ["--device", device]
    _, expected = unbroken(antennas(2 * steps + 5), tmp_path, *options, env=env)
    koshi(*run_line(write(antennas(steps), tmp_path), tmp_path / "out", *options), env=env)
    assert Results(tmp_path / "out").summary["status"] == "max_steps"
    line = run_line(write(antennas(2 * steps + 5), tmp_path), tmp_path / "out", "--resume", *options)
    progress = koshi(*line, env={**env, "KOSHI_PROGRESS_SECONDS": "1e-9"}).stderr
    assert all(int(report.split("step ")[1].split(",")[0]) > steps for report in progress.split(" %  ")[1:])
    assert differing(tmp_path / "out", expected) == []


@needs_emulator
@pytest.mark.parametrize(("first", "second"), [("resident", "pipelined"), ("pipelined", "resident")])
def test_a_periodic_run_goes_on_by_another_method(tmp_path, first, second):
    def run(method, steps, output, *options):
        switch = "KOSHI_GPU_RESIDENT" if method == "resident" else "KOSHI_GPU_PIPELINE"
        env = {**ON_EMULATOR, "EMULATOR_MULTIPROCESSORS": "18", switch: "1"}
        koshi(*run_line(write(ring(steps), tmp_path), tmp_path / output, "--device", "cuda", *options), env=env)
        assert method in Results(tmp_path / output).summary["device"]

    run(second, 50, "unbroken")
    run(first, 25, "out")
    run(second, 50, "out", "--resume")
    waveforms = [Results(tmp_path / name).table("waveforms") for name in ("out", "unbroken")]
    assert all(np.array_equal(waveforms[0][column], values) for column, values in waveforms[1].items())


def test_a_limit_may_be_raised_through_its_parameter_and_outlives_post(tmp_path):
    path, expected = unbroken(antennas("n", parameters={"n": 90}), tmp_path)
    koshi(*run_line(path, tmp_path / "out", "--set", "n=40"))
    koshi("post", tmp_path / "out", "--no-plots")
    assert len(list((tmp_path / "out" / "checkpoints").iterdir())) == 2
    koshi(*run_line(path, tmp_path / "out", "--resume"))
    assert differing(tmp_path / "out", expected) == []
    assert "past the limit" in koshi(*run_line(path, tmp_path / "out", "--resume", "--set", "n=50"), status=2).stderr


@pytest.mark.parametrize(
    ("algorithm", "size", "first", "second"),
    [
        ("metropolis", 24, "cpu", "reference"),
        ("heat_bath", 15, "reference", "cpu"),
        ("wolff", 16, "cpu", "cpu"),
        ("swendsen_wang", 16, "cpu", "cpu"),
        pytest.param("wolff", 6, "cuda", "cpu", marks=needs_emulator),
    ],
)
def test_an_ising_run_resumes_on_any_device(tmp_path, algorithm, size, first, second):
    steps = 400 if first == "cuda" else 6000 if first == second else 1500
    description = lattices(steps, lattice={"size": [size, size]}, algorithm=algorithm, outputs=SNAPSHOTS)
    description["run"]["replicas"] = 2
    path, expected = unbroken(description, tmp_path)
    stopped(path, tmp_path / "out", 1, "--device", first, "--checkpoint-every", 1e-6, env=ON_EMULATOR)
    koshi(*run_line(path, tmp_path / "out", "--resume", "--device", second))
    assert differing(tmp_path / "out", expected) == []


def first_share(progress):
    return int(progress.split(" %  ")[0].split()[-1])


@pytest.mark.parametrize(
    ("algorithm", "replicas", "lengths", "device"),
    [
        ("metropolis", 1, (900, 1024, 2048, 3001), "cpu"),
        ("heat_bath", 10, (821, 1700), "cpu"),
        ("swendsen_wang", 300, (31, 70), "cpu"),
        ("wolff", 2, (1025, 2100), "cpu"),
        pytest.param("wolff", 1, (5, 9), "cuda", marks=needs_emulator),
    ],
)
def test_a_finished_ising_run_is_extended(tmp_path, algorithm, replicas, lengths, device):
    run = {"steps": "n", "warmup": 10, "replicas": replicas}
    description = lattices(lattice={"size": 6}, algorithm=algorithm, outputs=SNAPSHOTS, run=run)
    path, expected = unbroken({**description, "parameters": {"n": lengths[-1]}}, tmp_path)
    for steps in lengths:
        line = run_line(path, tmp_path / "out", "--resume", "--set", f"n={steps}", "--device", device)
        progress = koshi(*line, env={**ON_EMULATOR, "KOSHI_PROGRESS_SECONDS": "1e-9"}).stderr
        koshi("post", tmp_path / "out", "--no-plots")
    assert first_share(progress) >= 100 * lengths[-2] // lengths[-1]
    assert differing(tmp_path / "out", expected) == []
    assert Results(tmp_path / "out").summary["flips"] == Results(tmp_path / "unbroken").summary["flips"]


@pytest.mark.parametrize("keys", [{}, {"parameters": {"L": 8}, "sweep": {"L": [8, 9]}, "lattice": {"size": "L"}}])
def test_an_ising_extension_needs_the_same_warm_up_and_more_steps(tmp_path, keys):
    _, expected = unbroken(lattices(run={"steps": 1500, "warmup": 50}, **keys), tmp_path)
    out = tmp_path / "out"
    koshi(*run_line(write(lattices(run={"steps": 500}, **keys), tmp_path), out))
    before = numbers(out)
    for run, advice in [({"steps": 1500}, "write 'warmup: 50'"), ({"steps": 499, "warmup": 50}, "raise 'steps'")]:
        path = write(lattices(run=run, **keys), tmp_path)
        assert advice in koshi(*run_line(path, out, "--resume"), status=2).stderr
        assert differing(out, before) == []
    koshi(*run_line(write(lattices(run={"steps": 1500, "warmup": 50}, **keys), tmp_path), out, "--resume"))
    assert differing(out, expected) == []
    assert not (tmp_path / "out.previous").exists()


def test_an_ising_run_with_an_animation_is_extended_from_its_start(tmp_path):
    outputs = [*SNAPSHOTS, {"type": "animation", "frames": 4}]
    _, expected = unbroken(lattices(90, outputs=outputs), tmp_path)
    koshi(*run_line(write(lattices(50, outputs=outputs), tmp_path), tmp_path / "out"))
    koshi(*run_line(write(lattices(90, outputs=outputs), tmp_path), tmp_path / "out", "--resume"))
    assert Results(tmp_path / "out").warned("starts from its first step again")
    assert differing(tmp_path / "out", expected) == []


def test_the_last_state_of_a_shorter_ising_run_does_not_outlive_its_extension(tmp_path):
    _, expected = unbroken(lattices(50, outputs=SNAPSHOTS), tmp_path)
    longer = write(lattices(10**9, outputs=SNAPSHOTS), tmp_path, "longer.yaml")
    stopped(longer, tmp_path / "unbroken", 1, "--resume", "--checkpoint-every", 1e9)
    assert any("snapshot" in name for name in expected) and not list((tmp_path / "unbroken").glob("snapshot*"))


def test_an_interrupted_ising_run_gives_its_averages_so_far(tmp_path):
    path = write(lattices(3_000_000, temperature=[1.5]), tmp_path)
    table = stopped(path, tmp_path / "out", 6).table("observables")
    assert table["e"][0] == pytest.approx(-1.9511, abs=0.002)  # Onsager's value
    assert 0 < table["e_err"][0] < 0.002


def test_an_interrupted_sweep_resumes(tmp_path):
    description = lattices(100_000, parameters={"L": 8}, sweep={"L": [8, 16]}, lattice={"size": ["L", "L"]})
    path, expected = unbroken(description, tmp_path)
    partial = stopped(path, tmp_path / "out", 3)
    assert set(partial.table("points")["status"]) == {"interrupted"}
    koshi(*run_line(path, tmp_path / "out", "--resume"))
    assert differing(tmp_path / "out", expected) == []
    assert not (tmp_path / "out" / "checkpoints").exists()


def test_an_interrupted_fdtd_sweep_resumes(tmp_path):
    path, expected = unbroken(
        swept_antennas(0, excite="together", outputs=[], run={"check_every": 18, "decay": 0.03}), tmp_path
    )
    steps = Results(tmp_path / "unbroken" / "points" / "0001").summary["steps"]
    partial = stopped(path, tmp_path / "out", steps // 18 + 2)
    assert partial.table("points")["status"][0] == "converged"
    koshi(*run_line(path, tmp_path / "out", "--resume"))
    assert differing(tmp_path / "out", expected) == []


def test_a_sweep_of_fits_does_not_solve_its_finished_points_again(tmp_path):
    rates = [0.25 * n for n in range(1, 13)]
    path, expected = unbroken(decays(5000, rates), tmp_path)
    table = Results(tmp_path / "unbroken").table("unknowns")
    assert table["value"][table["unknown"] == "k"] == pytest.approx(rates, rel=1e-8)
    partial = stopped(path, tmp_path / "out", 2)
    assert partial.table("points")["status"][0] == "converged"
    first = tmp_path / "out" / "points" / "0001" / "summary.json"
    written = first.stat().st_mtime_ns
    koshi(*run_line(path, tmp_path / "out", "--resume"))
    assert first.stat().st_mtime_ns == written
    assert differing(tmp_path / "out", expected) == []


@pytest.mark.parametrize(
    "description",
    [
        antennas(run={"steps": 360, "check_every": 18, "decay": 0}),
        lattices(30_000, parameters={"L": 8}, sweep={"L": [8, 9, 16]}, lattice={"size": ["L", "L"]}, outputs=SNAPSHOTS),
    ],
    ids=["fdtd", "ising sweep"],
)
def test_killing_a_run_at_random_moments_changes_nothing(tmp_path, description):
    survive_kills(description, tmp_path, 4)


def test_a_full_disk_leaves_the_last_checkpoint_usable(tmp_path):
    _, expected = unbroken(antennas(120), tmp_path)
    koshi(*run_line(write(antennas(40), tmp_path), tmp_path / "out"))
    saved = tmp_path / "out" / "checkpoints" / "excitation-0001.koshi"
    before = saved.read_bytes()
    line = run_line(write(antennas(120), tmp_path), tmp_path / "out", "--resume", "--checkpoint-every", 1e-6)
    limit = len(before) // 2
    cramped = subprocess.run(
        [KOSHI, *line],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
    )
    assert "a checkpoint was left out" in cramped.stderr
    assert saved.read_bytes() == before
    koshi(*line)
    assert differing(tmp_path / "out", expected) == []


@pytest.fixture
def halfway(tmp_path):
    koshi(*run_line(write(antennas(30), tmp_path), tmp_path / "out"))
    return tmp_path / "out"


@pytest.mark.parametrize(
    "spoil",
    [lambda data: data[:-1], lambda data: b"", lambda data: data[:5000] + bytes([data[5000] ^ 1]) + data[5001:]],
    ids=["cut", "empty", "one bit"],
)
def test_a_damaged_checkpoint_is_refused_and_nothing_is_lost(tmp_path, halfway, spoil):
    saved = halfway / "checkpoints" / "excitation-0002.koshi"
    saved.write_bytes(spoil(saved.read_bytes()))
    before = numbers(halfway)
    message = koshi(*run_line(write(antennas(60), tmp_path), halfway, "--resume"), status=2).stderr
    assert "excitation-0002.koshi: error: this checkpoint is damaged" in message
    assert differing(halfway, before) == [] and Results(halfway).summary["status"] == "max_steps"


def test_a_checkpoint_of_another_model_is_refused(tmp_path, halfway):
    other = write(antennas(60, pml={"layers": 5}), tmp_path, "other.yaml")
    assert "holds a run of another model" in koshi(*run_line(other, halfway, "--resume"), status=2).stderr
    assert Results(halfway).summary["status"] == "max_steps"
    (halfway / "input.yaml").write_bytes(other.read_bytes())
    assert "belongs to another model" in koshi(*run_line(other, halfway, "--resume"), status=2).stderr
    assert Results(halfway).summary["status"] == "max_steps" and (halfway / "ports.csv").exists()


@needs_emulator
def test_a_checkpoint_of_another_kind_of_device_is_refused(tmp_path, halfway):
    line = run_line(write(antennas(60), tmp_path), halfway, "--resume", "--device", "cuda")
    assert "was written on the CPU" in koshi(*line, status=2, env=ON_EMULATOR).stderr
    assert Results(halfway).summary["status"] == "max_steps"


def test_the_results_of_a_shorter_run_do_not_outlive_its_extension(tmp_path, halfway):
    assert (halfway / "recording.koshi").exists()
    stopped(write(antennas(100_000), tmp_path), halfway, 1, "--resume")
    assert not (halfway / "recording.koshi").exists()


def test_a_folder_that_was_only_checked_is_not_taken_for_a_finished_run(tmp_path):
    path = write({key: value for key, value in decays(20, []).items() if key != "sweep"}, tmp_path)
    koshi("check", path, "-o", tmp_path / "out")
    koshi(*run_line(path, tmp_path / "out", "--resume"))
    assert Results(tmp_path / "out").summary["status"] == "converged"


def test_resuming_starts_a_new_run_and_leaves_a_finished_one_alone(tmp_path):
    line = run_line(write(lattices(), tmp_path), tmp_path / "out", "--resume")
    koshi(*line)
    written = (tmp_path / "out" / "summary.json").stat().st_mtime_ns
    assert "finished already" in koshi(*line).stdout
    assert (tmp_path / "out" / "summary.json").stat().st_mtime_ns == written


def line_through(path, slope):
    points = np.arange(6.0)[:, None] * [1, slope]
    np.save(path, points) if path.suffix == ".npy" else np.savetxt(path, points)


def straight_line(data, **keys):
    return {"koshi": 1, "kind": "fit", "data": data, "model": "a * x", "unknowns": {"a": 1}, **keys}


@pytest.mark.parametrize(("name", "data"), [("d.txt", "d.txt"), ("d.npy", {"file": "d.npy"})])
def test_a_finished_run_is_solved_again_if_its_data_have_changed(tmp_path, name, data):
    line = run_line(write(straight_line(data), tmp_path), tmp_path / "out", "--resume")
    for slope, is_new in [(2, True), (2, False), (3, True)]:
        line_through(tmp_path / name, slope)
        assert ("finished already" not in koshi(*line).stdout) == is_new
        assert Results(tmp_path / "out").summary["unknowns"]["a"]["value"] == pytest.approx(slope)


def test_finished_points_are_not_kept_beside_changed_curves(tmp_path):
    np.save(tmp_path / "x.npy", np.arange(6.0))
    np.save(tmp_path / "y.npy", np.arange(12.0).reshape(2, 6))
    keys = {"parameters": {"n": 1}, "sweep": {"n": [1, 900]}, "run": {"steps": "n"}, "method": "nelder_mead"}
    path = write(straight_line({"curves": {"x": "x.npy", "y": "y.npy"}}, **keys), tmp_path)
    koshi(*run_line(path, tmp_path / "out"))
    koshi(*run_line(path, tmp_path / "out", "--resume"))
    before = numbers(tmp_path / "out")
    np.save(tmp_path / "y.npy", -np.arange(12.0).reshape(2, 6))
    assert "'y.npy' has changed" in koshi(*run_line(path, tmp_path / "out", "--resume"), status=2).stderr
    assert differing(tmp_path / "out", before) == []


@pytest.mark.parametrize("command", ["run", "optimize"])
def test_a_sweep_or_a_search_is_not_resumed_with_other_voxels(tmp_path, command):
    description = swept_antennas(10, excite="together", outputs=[])
    description["geometry"][0].update(shape="voxels", file="v.npy", materials=["none", "water"])
    del description["geometry"][0]["material"]
    description["optimize"] = {"vary": {"n": {"min": 1, "max": 3}}, "minimize": "vswr(1, 4)", "evaluations": 2}
    np.save(tmp_path / "v.npy", np.ones((2, 2, 2), np.uint8))
    line = [command, *run_line(write(description, tmp_path), tmp_path / "out", "--resume")[1:]]
    koshi(*line)
    koshi("post", tmp_path / "out", "--no-plots")
    koshi(*line)
    np.save(tmp_path / "v.npy", np.zeros((2, 2, 2), np.uint8))
    assert "'v.npy' has changed" in koshi(*line, status=2).stderr
    np.save(tmp_path / "v.npy", np.ones((2, 2, 2), np.uint8))
    write({**description, "run": {"steps": 10, "check_every": 5}}, tmp_path)
    assert "another model" in koshi(*line, status=2).stderr


def test_a_step_limit_that_also_shapes_the_model_cannot_be_raised(tmp_path):
    loads = [{"at": [12, 0, 10], "axis": "z", "resistance": "2*n"}]
    description = antennas("n", parameters={"n": 10, "spare": 0}, sweep={"spare": [0]}, loads=loads)
    line = run_line(write(description, tmp_path), tmp_path / "out", "--resume")
    koshi(*line)
    assert "another model" in koshi(*line, "--set", "n=20", status=2).stderr


def test_forgetting_to_resume_keeps_the_unfinished_run(tmp_path):
    path = write(lattices(100_000), tmp_path)
    stopped(path, tmp_path / "out", 2)
    assert "out.unfinished" in koshi(*run_line(path, tmp_path / "out")).stderr
    koshi(*run_line(path, tmp_path / "out.unfinished", "--resume"))
    assert differing(tmp_path / "out.unfinished", numbers(tmp_path / "out")) == []


def test_checkpoints_can_be_turned_off(tmp_path):
    path = write(antennas(20), tmp_path)
    koshi(*run_line(path, tmp_path / "out", "--checkpoint-every", 0))
    assert not (tmp_path / "out" / "checkpoints").exists()
    assert "number of seconds" in koshi(*run_line(path, tmp_path / "out", "--checkpoint-every", "1h"), status=2).stderr
