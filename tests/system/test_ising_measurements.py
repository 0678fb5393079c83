"""Correlations, histograms, series, reweighting and schedules, against exact values and against the lattices."""

import json

import numpy as np
import pytest

from tests.support import ising
from tests.support.ising import CRITICAL_BETA, misses, model
from tests.support.program import EMULATOR, koshi, solve
from tests.support.resuming import differing, interrupt, numbers, run_line, unbroken

EVERYTHING = ["series", "histogram", {"type": "correlation", "every": 3}, {"type": "snapshot", "every": 7}]
LOOP = [{"field": {"from": -1, "to": 1, "points": 41}}, {"field": {"from": 1, "to": -1, "points": 41}}]


@pytest.mark.parametrize(("length", "beta", "coupling"), [(16, 0.8, 1), (501, 0.8, 1), (70000, 1, -1)])
def test_the_correlation_length_of_a_chain(length, beta, coupling, tmp_path):
    run = {"steps": 200000 if length < 1000 else 6000}
    table = solve(model([length, 1], beta=beta, coupling=coupling, run=run), tmp_path).table("observables")
    exact = np.sqrt(np.tanh(beta)) / (1 - np.tanh(beta))
    assert misses(table, "xi", exact)[0] <= 4 and table["xi_err"][0] < (0.04 if length < 1000 else 0.3) * exact


def test_the_correlation_length_at_the_critical_point(tmp_path):
    table = solve(model(24, beta=CRITICAL_BETA, algorithm="wolff", run={"steps": 60000}), tmp_path).table("observables")
    assert table["xi"][0] / 24 == pytest.approx(0.9050, abs=0.015)
    assert table["xi_err"][0] / 24 < 0.005


@pytest.mark.parametrize(
    ("boundary", "size", "coupling", "field"),
    [("periodic", (4, 4, 1), 1, 0), ("open", (5, 1, 3), -1, 0.5), ("helical", (3, 5, 1), 1, 0.2)],
)
def test_correlations_and_histograms_agree_with_enumeration(boundary, size, coupling, field, tmp_path):
    outputs = [{"type": "correlation", "every": 2}, "histogram"]
    file = model(size, boundary=boundary, beta=0.35, coupling=coupling, field=field, outputs=outputs)
    results = solve({**file, "run": {"steps": 50000, "replicas": 2}}, tmp_path, plots=field == 0)
    states = ising.States(boundary, size, 0.35, coupling, field)
    assert misses(results.table("observables"), "xi", states.correlation_length())[0] <= 4
    pairs, modes = results.table("correlation"), results.table("structure_factor")
    assert len(pairs["r"]) == len(modes["k"]) == sum(side // 2 + 1 for side in size if side > 1)
    for axis, r, g, error in zip(*(pairs[column] for column in ("axis", "r", "g", "g_err")), strict=True):
        assert abs(g - states.correlation("xyz".index(axis), int(r))) <= 4 * error + 1e-12
    for axis, k, s, error in zip(*(modes[column] for column in ("axis", "k", "s", "s_err")), strict=True):
        assert abs(s - states.structure_factor("xyz".index(axis), k)) <= 4 * error
    bins = results.table("histograms")
    for quantity, values in (("e", states.energy / states.count), ("m", states.m)):
        own = bins["quantity"] == quantity
        assert bins["count"][own].sum() == 100000
        for value, width, found in zip(bins["value"][own], bins["width"][own], bins["probability"][own], strict=True):
            if quantity == "m" or field == 0:
                assert found == pytest.approx(states.weight @ (abs(values - value) < width / 2), abs=0.015)


def test_reweighted_curves_match_kaufman_between_the_temperatures(tmp_path):
    file = model(16, temperature=[2.6, 2, 2.2, 2.4, 2.2, 9], algorithm="wolff", run={"steps": 20000})
    results = solve(file, tmp_path)
    curve, rows = results.table("reweighted"), results.table("observables")
    assert len(curve["beta"]) == 25 and np.all(np.diff(curve["beta"]) > 0) and curve["temperature"].max() < 2.61
    exact = [ising.kaufman(16, beta) for beta in curve["beta"]]
    for column in ("e", "c"):
        assert np.all(misses(curve, column, np.array([row[column] for row in exact])) <= 4)
    assert curve["c_err"][16] < 0.8 * rows["c_err"][2]


def test_reweighting_holds_for_an_antiferromagnet_in_a_field(tmp_path):
    file = model(4, coupling=-1, field=1.3, beta=[0.2, 0.4, 0.6], run={"steps": 100000})
    curve = solve(file, tmp_path).table("reweighted")
    exact = [ising.enumerate_states("periodic", (4, 4, 1), beta, -1, 1.3).exact for beta in curve["beta"][4::8]]
    for column in ("e", "c", "order", "order_chi", "order_binder"):
        chosen = {name: values[4::8] for name, values in curve.items()}
        assert np.all(misses(chosen, column, np.array([row[column] for row in exact])) <= 4), column


@pytest.mark.parametrize(("boundary", "size"), [("periodic", (67, 9, 1)), ("helical", (10, 12, 11))])
def test_series_and_histograms_are_those_of_the_lattices(boundary, size, tmp_path):
    outputs = [{"type": "snapshot", "every": 1}, {"type": "series", "every": 2}, "histogram"]
    run = {"warmup": 4, "steps": 30, "replicas": 2}
    results = solve(
        model(size, boundary=boundary, beta=0.2, coupling=-1, field=0.3, run=run, outputs=outputs), tmp_path
    )
    lattices = np.load(results.folder / "snapshot_0001.npy")
    assert lattices.shape == (34, *(side for side in size[::-1] if side > 1))
    spins = lattices[5::2].reshape(15, -1).astype(int)
    chequers = (-1) ** np.indices(size[::-1]).sum(axis=0).ravel()
    bonds = sum(spins[:, a] * spins[:, b] for a, b in ising.bonds(boundary, size))
    expected = {"energy": bonds - 0.3 * spins.sum(1), "magnetisation": spins.sum(1), "staggered": spins @ chequers}
    for name, sums in expected.items():
        series = np.load(results.folder / f"{name}_0001.npy")
        assert series.shape == (2, 15) and series[0] == pytest.approx(sums / spins.shape[1])
    bins = results.table("histograms")
    own = bins["quantity"] == "m"
    assert bins["value"][own] @ bins["probability"][own] == pytest.approx(results.table("observables")["m"][0])


def test_a_histogram_joins_its_bins_on_a_large_lattice(tmp_path):
    file = model(128, temperature=1.5, field=1e-5, run={"steps": 300}, outputs=["histogram", "series"])
    results = solve(file, tmp_path)
    bins, m = results.table("histograms"), np.load(results.folder / "magnetisation_0001.npy")
    own = bins["quantity"] == "m"
    assert bins["width"][own][0] > 8 * 2 / 128**2 and m.min() < -0.9 and m.max() > 0.9
    for value, width, count in zip(bins["value"][own], bins["width"][own], bins["count"][own], strict=True):
        assert count == np.sum(abs(m - value) < width / 2)


def test_a_loop_of_fields_shows_hysteresis(tmp_path):
    outputs = [{"type": "snapshot", "every": 50, "format": "npy"}]
    file = model(64, temperature=1.5, schedule=LOOP, run={"warmup": 0, "steps": 50}, outputs=outputs)
    results = solve(file, tmp_path, plots=True)
    table, lattices = results.table("observables"), np.load(results.folder / "snapshot_0001.npy")
    assert list(table["stage"]) == [1] * 41 + [2] * 41
    assert table["field"] == pytest.approx([*np.linspace(-1, 1, 41), *np.linspace(1, -1, 41)], abs=1e-12)
    assert table["m"][20] < -0.95 and table["m"][61] > 0.95 and table["m"][40] > 0.99
    assert lattices.shape == (82, 64, 64)
    assert lattices.mean(axis=(1, 2))[[20, 61]] == pytest.approx(table["m"][[20, 61]], abs=0.02)
    assert results.summary["warnings"] == [] and results.summary["flips"] == 82 * 50 * 64**2
    before = numbers(results.folder)
    koshi("post", results.folder, "--no-plots")
    assert differing(results.folder, before) == []


@pytest.mark.parametrize("algorithm", ["metropolis", "heat_bath", "swendsen_wang"])
def test_slow_stages_each_reach_their_own_equilibrium(algorithm, tmp_path):
    schedule = [{"beta": [0.1, 0.3]}, {"field": [0.5, -0.3], "steps": 30000}, {"temperature": 2, "warmup": 500}]
    table = solve(model(4, algorithm=algorithm, schedule=schedule), tmp_path).table("observables")
    points = [(0.1, 0), (0.3, 0), (0.3, 0.5), (0.3, -0.3), (0.5, -0.3)]
    assert list(zip(table["beta"], table["field"], strict=True)) == points
    exact = [ising.enumerate_states("periodic", (4, 4, 1), beta, 1, field).exact for beta, field in points]
    for column in ("e", "m"):
        assert np.all(misses(table, column, np.array([row[column] for row in exact])) <= 4)


def test_each_temperature_goes_through_the_schedule(tmp_path):
    file = model(16, parameters={"L": 1}, sweep={"L": [1, 2]}, temperature=[1, 5], start="cold", run={"steps": 200})
    table = solve({**file, "schedule": [{"field": [-0.1, 0]}]}, tmp_path, plots=True).table("observables")
    assert list(table["temperature"]) == [1, 1, 5, 5] * 2
    assert np.all(table["m"][:2] > 0.99) and np.all(abs(table["m"][2:4]) < 0.2)


@pytest.mark.parametrize("size", [(70, 9, 1), (5, 4, 3), (12, 1, 1)])
def test_a_run_starts_from_a_saved_lattice(size, tmp_path):
    first = solve(model(size, beta=0.3, run={"steps": 5}, outputs=["snapshot"]), tmp_path / "first")
    saved = np.load(first.folder / "snapshot_0001.npy")
    free = {"coupling": 0, "field": 1e-8, "beta": 1, "run": {"warmup": 0, "steps": 1}}
    file = model(size, start={"file": "../first/results/snapshot_0001.npy"}, outputs=["snapshot"], **free)
    # Metropolis takes every flip but for one in 1e8 here, so one step reverses the lattice.
    results = solve(file, tmp_path / "second")
    assert np.array_equal(np.load(results.folder / "snapshot_0001.npy"), -saved)
    (first.folder / "snapshot_0001.npy").unlink()
    koshi("post", results.folder, "--no-plots")


COURSES = {
    "tempering": model(9, coupling=-1, temperature=[3, 2.4, 2.7], tempering=True),
    "tempered clusters": model(6, temperature=[2.4, 2.7], tempering=True, algorithm="wolff"),
    "schedule": model([12, 10], boundary="helical", temperature=[2, 3], schedule=[{"field": [0.3, 0, -0.2]}]),
    "turns": model([11, 8], temperature=[1.5, 1.7], field=0.01),
}


@pytest.mark.parametrize("course", COURSES)
def test_every_device_gives_the_same_measurements(course, tmp_path):
    file = {**COURSES[course], "run": {"warmup": 10, "steps": 21, "replicas": 2}, "outputs": EVERYTHING}
    expected = numbers(solve(file, tmp_path / "reference", "--device", "reference").folder)
    assert differing(solve(file, tmp_path / "cpu", "--device", "cpu", "--threads", 3).folder, expected) == []
    if (EMULATOR / "libcuda.so.1").exists():
        on_gpu = solve(file, tmp_path / "cuda", "--device", "cuda", env={"LD_LIBRARY_PATH": str(EMULATOR)})
        assert differing(on_gpu.folder, expected) == []


@pytest.mark.parametrize("course", COURSES)
def test_every_measurement_survives_an_interruption(course, tmp_path):
    file = {**COURSES[course], "run": {"warmup": 10, "steps": 130, "replicas": 2}, "outputs": EVERYTHING}
    path, expected = unbroken(file, tmp_path)
    for reports in (12, 20):
        assert "interrupted at" in interrupt(run_line(path, tmp_path / "out", "--resume"), reports)[1]
    koshi(*run_line(path, tmp_path / "out", "--resume"))
    assert differing(tmp_path / "out", expected) == []
    koshi("post", tmp_path / "out", "--no-plots")
    assert differing(tmp_path / "out", expected) == []


def test_a_tempered_run_is_extended(tmp_path):
    file = {**COURSES["tempering"], "parameters": {"n": 300}, "run": {"warmup": 10, "steps": "n"}}
    path, expected = unbroken({**file, "outputs": EVERYTHING}, tmp_path)
    for steps in (120, 300):
        koshi(*run_line(path, tmp_path / "out", "--resume", "--set", f"n={steps}"))
    assert differing(tmp_path / "out", expected) == []


@pytest.mark.parametrize(
    ("keys", "fragment"),
    [
        ({"schedule": [{"field": [1, 2], "beta": [1, 2, 3]}]}, "as many of each"),
        ({"beta": [1, 2], "schedule": [{"beta": 1}]}, "lists several"),
        ({"beta": None, "schedule": [{"field": 1}, {"beta": 1}]}, "needs 'temperature' or 'beta'"),
        ({"schedule": [{"beta": [1, 0]}]}, "heat_bath"),
        ({"schedule": [{"field": {"from": 0, "to": 1, "points": 6000}}] * 2}, "over 10000 rows"),
        ({"schedule": [{"field": [0, 1], "steps": 1e15}]}, "shorten it"),
        ({"schedule": [{"field": 1}], "algorithm": "wolff"}, "swendsen_wang"),
        ({"schedule": [{"field": 1}], "tempering": True}, "stay fixed"),
        ({"tempering": True}, "two or more"),
        ({"start": {"file": "absent.npy"}}, "cannot read"),
        ({"start": {"file": "narrow.npy"}}, "holds a lattice of 3 x 4 x 1"),
        ({"start": {"file": "bits.npy"}}, "2 * a - 1"),
        ({"start": {"file": "bits.npy", "state": "hot"}}, "keep one"),
        ({"outputs": [{"type": "snapshot", "every": 5, "format": "text"}]}, "one array"),
        ({"outputs": [{"type": "series", "every": 20000}]}, "lower 'every'"),
        ({"outputs": ["series", "series"]}, "two series"),
        ({"outputs": [{"type": "snapshot", "every": 1}], "run": {"steps": 1e14}}, "raise 'every'"),
    ],
)
def test_mistakes_are_refused(keys, fragment, tmp_path):
    np.save(tmp_path / "narrow.npy", np.ones((4, 3)))
    np.save(tmp_path / "bits.npy", np.eye(4))
    file = {key: value for key, value in {**model(4, beta=0.3), **keys}.items() if value is not None}
    (tmp_path / "bad.yaml").write_text(json.dumps(file))
    message = koshi("run", tmp_path / "bad.yaml", "-o", tmp_path / "out", status=2).stderr
    assert message.startswith(f"{tmp_path / 'bad.yaml'}:1:") and fragment in message
    assert not (tmp_path / "out").exists()
