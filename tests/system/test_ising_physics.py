"""Ising results against sums over all states and exact solutions. Seeds are fixed."""

import functools

import numpy as np
import pytest

from tests.support import ising
from tests.support.ising import ALGORITHMS, CRITICAL_BETA, model
from tests.support.program import solve

ONE_THREAD = ("--device", "cpu", "--threads", 1)

# The periodic 16 x 16 lattice at the critical point, from Kaufman's formula.
EXACT_16 = {"e": -1.4530648528, "c": 1.4987049594}


@functools.cache
def small_cases():
    lattices = [("periodic", (3, 3, 1)), ("periodic", (4, 4, 1)), ("periodic", (2, 2, 3)), ("periodic", (7, 1, 1))]
    lattices += [("open", (3, 4, 1)), ("open", (2, 3, 2)), ("helical", (3, 4, 1)), ("helical", (4, 4, 1))]
    lattices += [("helical", (2, 3, 2))]
    physics = [(CRITICAL_BETA, 1, 0), (0.3, 1, -0.5), (0.4, -1, 0), (0.5, -1, 1.5), (0, 1, 0)]
    return [ising.enumerate_states(*lattice, *numbers) for lattice in lattices for numbers in physics]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_small_lattices_agree_with_enumeration(algorithm, tmp_path):
    scores = ising.deviations(algorithm, small_cases(), tmp_path, *ONE_THREAD)
    assert len(scores) > 150
    assert ising.share_within(scores, 4) >= 0.995
    assert ising.share_within(scores, 6) == 1
    assert 0.88 <= ising.share_within(scores, 2) <= 0.995


def miss(table, column, exact):
    return abs(table[column][0] - exact) / table[f"{column}_err"][0]


@pytest.mark.parametrize(
    ("pitfall", "keys", "exact"),
    [
        ("half the coupling", model(16, beta=0.6), {"e": -1.90909}),
        ("free flips", model(16, beta=0, algorithm="heat_bath"), {"e": 0, "m2": 1 / 256}),
        ("odd periodic sides", model(9, beta=CRITICAL_BETA), {"e": -1.48308}),
        ("helix of even width", model(8, boundary="helical", beta=CRITICAL_BETA), {"e": -1.49175}),
        ("shared random numbers", model(32, beta=0.4), {"e": -1.10729, "c": 0.88581}),
        ("Wolff's measuring times", model(16, beta=CRITICAL_BETA, algorithm="wolff"), EXACT_16),
    ],
)
def test_known_pitfalls_are_avoided(pitfall, keys, exact, tmp_path):
    """Each of these faults is known to move its value by over 0.02."""
    results = solve({**keys, "start": "cold", "run": {"steps": 40000}}, tmp_path, *ONE_THREAD)
    table = results.table("observables")
    assert table["e_err"][0] < 0.007
    assert all(miss(table, column, value) <= 4 for column, value in exact.items()), pitfall
    assert results.summary["warnings"] == []


def test_error_bars_allow_for_autocorrelation(tmp_path):
    misses = ising.coverage("metropolis", 16, EXACT_16, 200, 8000, tmp_path, *ONE_THREAD)
    for column in EXACT_16:
        assert 0.90 <= np.mean(abs(misses[column]) <= 2) <= 0.99


def test_autocorrelation_times_are_those_of_chequerboard_metropolis(tmp_path):
    table = solve(model(32, beta=CRITICAL_BETA, run={"steps": 500000}), tmp_path, *ONE_THREAD).table("observables")
    assert table["tau_e"][0] == pytest.approx(17, rel=0.25)
    assert table["tau_m"][0] == pytest.approx(41, rel=0.25)


def test_replicas_shrink_the_error_as_independent_chains_do(tmp_path):
    one, many = (
        solve(
            model(16, beta=CRITICAL_BETA, run={"steps": 20000, "replicas": count}), tmp_path / str(count), *ONE_THREAD
        ).table("observables")
        for count in (1, 16)
    )
    assert one["e_err"][0] / many["e_err"][0] == pytest.approx(4, rel=0.35)
    assert miss(many, "e", EXACT_16["e"]) <= 4


def test_a_sweep_over_sizes_finds_the_critical_point(tmp_path):
    beta = {"from": "0.44 - 0.6 / L", "to": "0.44 + 0.6 / L", "points": 7}
    file = model("L", parameters={"L": 8}, sweep={"L": [12, 16, 24, 32]}, beta=beta, algorithm="swendsen_wang")
    results = solve(file, tmp_path, *ONE_THREAD, plots=True)
    exact = {"beta_c": CRITICAL_BETA, "temperature_c": 1 / CRITICAL_BETA}
    for name, value in {**exact, "one_over_nu": 1, "gamma_over_nu": 1.75, "beta_over_nu": 0.125}.items():
        fitted = results.summary["critical"][name]
        assert abs(fitted["value"] - value) <= 4 * fitted["error"] < value
    assert results.summary["critical"]["beta_c"]["value"] == pytest.approx(CRITICAL_BETA, rel=0.005)
    assert (results.folder / "collapse_binder.png").exists()


def test_units_of_energy_and_temperature_drop_out(tmp_path):
    joules, boltzmann = 4e-21, 1.380649e-23
    file = model(16, coupling=joules, boltzmann=boltzmann, temperature=joules / boltzmann / CRITICAL_BETA)
    table = solve(file, tmp_path, *ONE_THREAD).table("observables")
    assert table["beta"][0] * joules == pytest.approx(CRITICAL_BETA)
    assert miss(table, "e", EXACT_16["e"] * joules) <= 4
    assert miss(table, "c", EXACT_16["c"]) <= 4


@pytest.mark.parametrize(
    ("keys", "fragment"),
    [
        (model(64, beta=CRITICAL_BETA, run={"steps": 3000, "warmup": 3000}), "too short"),
        (model(128, beta=0.43, start="cold", run={"steps": 20000, "warmup": 0}), "thermalised"),
        (model(512, beta=1, algorithm="heat_bath", start="hot", run={"steps": 200}), "long-lived state"),
        (model(32, beta=0.6, field=1e-4, start="cold"), "does not answer the field"),
        (model(8, beta=5, start="cold"), "never changed"),
    ],
)
def test_doubtful_runs_are_warned_of(keys, fragment, tmp_path):
    assert solve(keys, tmp_path, *ONE_THREAD).warned(fragment)
