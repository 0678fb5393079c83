"""Default Ising runs reach equilibrium in the ordered phase, and runs that do not are marked."""

import numpy as np
import pytest

from tests.support import ising
from tests.support.ising import CRITICAL_BETA, misses, model, over_seeds
from tests.support.program import koshi, solve


def yang(temperature):
    return (1 - np.sinh(2 / temperature) ** -4) ** 0.125


def test_an_antiferromagnet_in_a_field_has_no_domain_walls(tmp_path):
    results = solve(over_seeds(6, model(64, coupling=-1, field=0.1, temperature=0.7)), tmp_path)
    table = results.table("observables")
    single_flips = sum(cost * np.exp(-cost / 0.7) for cost in (7.8, 8.2)) / 2
    assert np.all(misses(table, "e", single_flips - 2) <= 4) and np.all(table["order"] > 0.9999)
    assert results.summary["warnings"] == []


def test_a_ferromagnet_has_no_stripes(tmp_path):
    results = solve(over_seeds(6, model(128, temperature=[1, 1.5, 2]), steps=2000), tmp_path)
    table = results.table("observables")
    assert np.all(misses(table, "abs_m", yang(table["temperature"])) <= 4)
    assert np.array_equal(table["order"], table["abs_m"])
    assert results.summary["warnings"] == []


@pytest.mark.parametrize("field", [0.002, -0.0005])
def test_a_weak_field_turns_the_whole_lattice(field, tmp_path):
    results = solve(over_seeds(4, model(32, temperature=1.5, field=field)), tmp_path)
    table = results.table("observables")
    m = yang(1.5) * np.tanh(field * 1024 * yang(1.5) / 1.5)
    assert np.all(misses(table, "m", m) <= 4) and np.all(table["m_err"] < 0.012)
    assert np.all(misses(table, "chi_connected", 1024 / 1.5 * (yang(1.5) ** 2 - m**2)) <= 4)
    assert results.summary["warnings"] == []


@pytest.mark.parametrize(
    ("boundary", "size", "coupling", "field"),
    [
        ("periodic", (4, 4, 1), 1, 0.03),
        ("periodic", (13, 1, 1), 1, -0.05),
        ("helical", (4, 4, 1), 1, 0.02),
        ("open", (5, 3, 1), -1, 0.4),
        ("periodic", (2, 2, 4), -1, 2),
    ],
)
def test_cold_lattices_in_a_field_agree_with_enumeration(boundary, size, coupling, field, tmp_path):
    exact = ising.enumerate_states(boundary, size, 0.9, coupling, field).exact
    file = model(size, boundary=boundary, beta=0.9, coupling=coupling, field=field, run={"steps": 200000})
    table = solve(file, tmp_path).table("observables")
    assert {column: value for column, value in exact.items() if not misses(table, column, value)[0] <= 4} == {}


@pytest.mark.parametrize(
    ("keys", "is_ordered", "turns"),
    [
        ({}, True, True),
        ({"algorithm": "metropolis"}, True, False),
        ({"start": "cold"}, True, False),
        ({"start": "hot"}, False, False),
        ({"run": {"warmup": 0, "steps": 50}}, False, False),
        ({"outputs": ["animation"]}, False, False),
        ({"schedule": [{"field": 1e-5}]}, False, False),
    ],
)
def test_files_that_ask_for_dynamics_keep_them(keys, is_ordered, turns, tmp_path):
    file = model(128, temperature=1.5, field=1e-5, **{"run": {"steps": 50}, **keys})
    m = solve(file, tmp_path).table("history")["m"]
    assert (abs(m[0]) > 0.9) == is_ordered
    assert (abs(np.diff(m)).max() > 1) == turns


@pytest.mark.parametrize("coupling", [1, -1])
def test_every_row_with_domain_walls_is_marked(coupling, tmp_path):
    stripes = np.where(np.arange(32) < 7, 1, -1) * np.ones((32, 1))
    np.save(tmp_path / "walls.npy", stripes * coupling ** np.add.outer(range(32), range(32)))
    file = model(32, coupling=coupling, field=1e-3, temperature=[0.4, 0.5, 5], start={"file": "walls.npy"})
    results = solve(over_seeds(3, file, steps=400, warmup=40), tmp_path, plots=coupling < 0)
    table = results.table("observables")
    assert ["trapped" in doubt for doubt in table["doubt"]] == [True, True, False] * 3
    assert results.warned("long-lived state")
    assert (results.folder / "report.html").read_text().count("trapped in a long-lived state") == 6


def test_an_antiferromagnet_has_the_critical_point_of_the_ferromagnet(tmp_path):
    beta = {"from": "0.44 - 0.4 / L", "to": "0.44 + 0.4 / L", "points": 3}
    file = model("L", parameters={"L": 8}, sweep={"L": [8, 12, 16, 24]}, coupling=-1, beta=beta, run={"steps": 100000})
    results = solve(file, tmp_path, plots=True)
    for name, value in {"beta_c": CRITICAL_BETA, "one_over_nu": 1, "gamma_over_nu": 1.75}.items():
        fitted = results.summary["critical"][name]
        assert abs(fitted["value"] - value) <= 3 * fitted["error"] < 0.2 * value
    assert (results.folder / "staggered_binder.png").exists()


def test_the_errors_of_exponents_cover_open_boundaries(tmp_path):
    """Without corrections to scaling these sizes give gamma / nu = 1.60."""
    sizes = {"parameters": {"L": 8}, "sweep": {"L": [8, 12, 16, 24]}}
    file = model("L", boundary="open", beta=["0.44 - 0.2 / L", "0.44 + 0.2 / L"], run={"steps": 300000}, **sizes)
    fitted = solve(file, tmp_path).summary["critical"]["gamma_over_nu"]
    assert abs(fitted["value"] - 1.75) <= 2 * fitted["error"] < 0.15


def test_sizes_with_one_temperature_to_a_point_are_fitted_without_reweighting(tmp_path):
    sweep = {"L": [8, 12, 16], "x": {"from": -0.6, "to": 0.6, "points": 7}}
    file = model("L", parameters={"L": 8, "x": 0}, sweep=sweep, beta="0.44 + x / L", run={"steps": 40000})
    results = solve(file, tmp_path)
    fitted = results.summary["critical"]["beta_c"]
    assert abs(fitted["value"] - CRITICAL_BETA) <= 3 * fitted["error"] < 0.02
    assert not (results.folder / "reweighted.csv").exists()


def test_tempering_samples_every_temperature_of_a_frustrated_lattice(tmp_path):
    betas = [0.6, 0.2, 1.2, 0.4, 0.85]
    file = model([5, 3], coupling=-1, field=0.5, beta=betas, tempering=True)
    results = solve({**file, "run": {"steps": 40000, "replicas": 2, "exchange_every": 1}}, tmp_path)
    table = results.table("observables")
    exact = [ising.enumerate_states("periodic", (5, 3, 1), beta, -1, 0.5).exact for beta in betas]
    for column in ("e", "c", "m", "order"):
        assert np.all(misses(table, column, np.array([row[column] for row in exact])) <= 4), column
    assert np.isnan(table["exchange_rate"][2]) and np.all(np.delete(table["exchange_rate"], 2) > 0.2)


def test_tempering_frees_a_lattice_that_local_flips_cannot_turn(tmp_path):
    file = model(12, temperature=[1.5, 1.8, 2.05, 2.3, 2.6], field=0.004, start="cold", run={"steps": 40000})
    m = yang(1.5) * np.tanh(0.004 * 144 * yang(1.5) / 1.5)
    assert solve(file, tmp_path / "plain").table("observables")["m"][0] > 0.9
    table = solve({**file, "tempering": True}, tmp_path / "tempered").table("observables")
    assert misses(table, "m", m)[0] <= 4 and table["m_err"][0] < 0.1


def test_tempering_warns_of_temperatures_that_are_too_far_apart(tmp_path):
    file = model(32, temperature=[1.5, 3], tempering=True, run={"steps": 500})
    assert solve(file, tmp_path).warned("add temperatures between them")


def test_a_long_run_is_forecast_after_a_trial(tmp_path):
    (tmp_path / "model.yaml").write_text(
        "{koshi: 1, kind: ising, lattice: {size: [201, 200, 200]}, beta: 0.22, algorithm: wolff, run: {steps: 1e8}}"
    )
    assert " h on cpu" in koshi("check", tmp_path / "model.yaml", "--device", "cpu").stdout
