"""Ising input files, devices and result folders, as a user meets them."""

import json

import numpy as np
import pytest
from PIL import Image

from tests.support.ising import ALGORITHMS, bonds, model
from tests.support.program import EMULATOR, ROOT, koshi, solve

CONTRACT = "lx,ly,lz,beta,field,e,e_err,abs_m,abs_m_err,c,c_err,chi,chi_err,binder,binder_err,tau_e,tau_m"
SHORT = {"warmup": 10, "steps": 40}
EMULATED = {"LD_LIBRARY_PATH": str(EMULATOR)}
needs_emulator = pytest.mark.skipif(not (EMULATOR / "libcuda.so.1").exists(), reason="built without CUDA")


def numbers(results):
    return (results.folder / "observables.csv").read_text() + (results.folder / "history.csv").read_text()


def test_a_few_lines_give_the_transition_with_plots(tmp_path):
    file = model(16, temperature={"from": 1.5, "to": 3.5, "points": 5}, title="<b>it's `here`</b>")
    results = solve(file, tmp_path, plots=True)
    assert (results.folder / "observables.csv").read_text().startswith(CONTRACT + ",")
    table = results.table("observables")
    assert table["beta"] == pytest.approx(1 / np.linspace(1.5, 3.5, 5))
    assert table["abs_m"][0] > 0.95 and table["abs_m"][-1] < 0.2
    assert results.summary["status"] == "complete"
    assert results.summary["flips_per_ns"] == pytest.approx(5 * 256 * 11000e-9 / results.summary["timing"]["solve_s"])
    for name in (
        "magnetisation",
        "energy",
        "specific_heat",
        "susceptibility",
        "binder",
        "history_energy",
        "snapshot_0005",
    ):
        Image.open(results.folder / f"{name}.png").verify()
    assert "<b>" not in (results.folder / "report.html").read_text()


@pytest.mark.parametrize("path", sorted((ROOT / "examples/ising").glob("*.yaml")), ids=lambda path: path.stem)
def test_examples_pass_their_check(path):
    assert "lattice" in koshi("check", path).stdout


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_seed_gives_the_same_chain_on_every_device(algorithm, tmp_path):
    file = model(
        [10, "L"],
        parameters={"L": 8},
        sweep={"L": [8, 9]},
        beta=[0.3, 0.5],
        algorithm=algorithm,
        run={**SHORT, "replicas": 2},
    )
    expected = numbers(solve(file, tmp_path / "reference", "--device", "reference"))
    for threads in (1, 3):
        assert numbers(solve(file, tmp_path / str(threads), "--device", "cpu", "--threads", threads)) == expected
    if (EMULATOR / "libcuda.so.1").exists():
        assert numbers(solve(file, tmp_path / "cuda", "--device", "cuda", env=EMULATED)) == expected
    assert numbers(solve({**file, "run": {**file["run"], "seed": 2}}, tmp_path / "other")) != expected


def test_a_temperature_gives_the_same_numbers_whatever_else_is_listed(tmp_path):
    alone = solve(model(8, beta=0.4, run=SHORT), tmp_path / "alone").table("observables")
    among = solve(model(8, beta=[0.2, 0.4], run=SHORT), tmp_path / "among").table("observables")
    assert alone["e"][0] == among["e"][1]


@pytest.mark.parametrize(("boundary", "size"), [("periodic", (70, 6, 1)), ("open", (5, 4, 3)), ("helical", (6, 5, 1))])
def test_snapshots_hold_the_state_that_was_measured_last(boundary, size, tmp_path):
    outputs = [{"type": "snapshot", "format": ["npy", "text"]}, {"type": "animation", "frames": 6}]
    file = model(size, boundary=boundary, beta=0.3, field=0.1, start="cold", run=SHORT, outputs=outputs)
    results = solve(file, tmp_path, plots=True)
    spins = np.load(results.folder / "snapshot_0001.npy")
    assert spins.shape == tuple(side for side in size[::-1] if side > 1)
    assert np.array_equal(np.loadtxt(results.folder / "snapshot_0001.txt").ravel(), spins.ravel())
    flat, history = spins.ravel().astype(int), results.table("history")
    energy = -sum(flat[a] * flat[b] for a, b in bonds(boundary, size)) - 0.1 * flat.sum()
    assert (history["step"][-1], history["e"][-1], history["m"][-1]) == pytest.approx(
        (50, energy / flat.size, flat.mean())
    )

    def shown(picture):
        zoom = picture.width // size[0]
        return np.where(np.array(picture.convert("L"))[::zoom, ::zoom] > 128, 1, -1)

    middle = spins.reshape(size[::-1])[size[2] // 2]
    assert np.array_equal(shown(Image.open(results.folder / "snapshot_0001.png")), middle)
    animation = Image.open(results.folder / "animation_0001.png")
    assert animation.n_frames == 6 and np.all(shown(animation) == 1)
    animation.seek(5)
    assert np.array_equal(shown(animation), middle)


@pytest.mark.parametrize(
    ("lines", "place", "fragment"),
    [
        ("lattice: {size: [8, 8]}\nbeta: [0.1, 0]", "4:7", "heat_bath"),
        ("lattice: {size: [8, 8]}\nbeta: 0.4\nalgorithm: wolff\nfield: 0.1", "6:8", "swendsen_wang"),
        ("lattice: {size: [8, 8]}\nbeta: 0.4\nalgorithm: wolff\nrun: {warmup: 0}", "6:15", "at least 10"),
        ("lattice: {size: [8, 8]}\nbeta: 0.4\ntemperature: 2", "5:14", "keep one"),
        ("lattice: {size: [8, 8]}", "1:1", "needs 'temperature' or 'beta'"),
        ("lattice: {size: [8, 8]}\ntemperature: 0", "4:14", "above zero"),
        ("lattice: {size: [8, 8]}\nbeta: -1", "4:7", "negative"),
        ("lattice: {size: [8, 16, 32, 64]}\nbeta: 1", "3:17", "sweep"),
        ("lattice: {size: [8, 0]}\nbeta: 1", "3:21", "must be from 1"),
        ("lattice: {size: 8.5}\nbeta: 1", "3:17", "whole number"),
        ("lattice: {size: 100001}\nbeta: 1\nalgorithm: wolff", "3:17", "even sides"),
        ("lattice: {size: [1e9, 1e9, 1e9]}\nbeta: 1", "3:17", "limit"),
        ("lattice: {size: 300000}\nbeta: 1\nrun: {replicas: 4000}", "3:17", "GB free"),
        ("lattice: {size: 8}\nbeta: 1\nalgorithm: wolf", "5:12", "did you mean 'wolff'"),
    ],
)
def test_mistakes_are_refused_and_leave_earlier_results(lines, place, fragment, tmp_path):
    earlier = solve(model(4, beta=0.3, run=SHORT), tmp_path)
    path = tmp_path / "bad.yaml"
    path.write_text(f"koshi: 1\nkind: ising\n{lines}\n")
    message = koshi("run", path, "-o", earlier.folder, status=2).stderr
    assert message.startswith(f"{path}:{place}: error: ") and fragment in message
    assert json.loads((earlier.folder / "summary.json").read_text()) == earlier.summary


def test_opencl_is_refused(tmp_path):
    path = ROOT / "examples/ising/transition.yaml"
    assert "FDTD only" in koshi("run", path, "-o", tmp_path / "out", "--device", "opencl", status=2).stderr


@needs_emulator
def test_auto_takes_the_gpu_only_for_long_jobs_that_fit(tmp_path):
    def chosen(side, memory=4 << 30):
        (tmp_path / "model.yaml").write_text(json.dumps(model(side, beta=0.44)))
        done = koshi("check", tmp_path / "model.yaml", "--threads", 4, env={**EMULATED, "EMULATOR_MEMORY": str(memory)})
        return done.stdout.split(" on ")[-1][:3], "too little free memory" in done.stderr

    assert chosen(16) == ("cpu", False)
    assert chosen(2048) == ("cud", False)
    assert chosen(32768, 150 << 20) == ("cpu", True)


@needs_emulator
def test_temperatures_that_do_not_fit_together_take_turns(tmp_path):
    file = model([9, 8], beta=[0.2, 0.3, 0.4, 0.5], run=SHORT)
    small_card = {**EMULATED, "EMULATOR_MEMORY": str(100_000_000 + 8000)}
    in_turns = solve(file, tmp_path / "turns", "--device", "cuda", env=small_card)
    assert numbers(in_turns) == numbers(solve(file, tmp_path / "together"))


def test_post_draws_what_a_run_without_plots_left_out(tmp_path):
    results = solve(model(8, beta=[0.3, 0.4], run={"steps": 3000}), tmp_path)
    before = numbers(results)
    assert not list(results.folder.glob("*.png"))
    koshi("post", results.folder)
    assert (results.folder / "energy.png").exists() and (results.folder / "snapshot_0002.png").exists()
    assert numbers(results) == before
    assert json.loads((results.folder / "summary.json").read_text())["flips_per_ns"] == results.summary["flips_per_ns"]

    (tmp_path / "other.yaml").write_text(json.dumps(model(8, beta=[0.3, 0.5], run={"steps": 3000})))
    assert "another lattice" in koshi("post", results.folder, tmp_path / "other.yaml", status=2).stderr
    samples = bytearray((results.folder / "samples.bin").read_bytes())
    samples[5000] ^= 1
    (results.folder / "samples.bin").write_bytes(samples)
    assert "damaged" in koshi("post", results.folder, status=2).stderr
