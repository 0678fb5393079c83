"""The longer examples against the independent values of docs/gallery.md. soak_fdtd_ports.py has those of mode ports."""

import numpy as np
import pytest
import skrf

from tests.support.ising import CRITICAL_BETA, kaufman, misses
from tests.support.models import dips
from tests.support.program import ROOT, solve

EXAMPLES = ROOT / "examples"


def test_microstrip_filter(tmp_path):
    """The two zeros of S21, as Sheen, Ali, Abouzahra and Kong published them."""
    network = skrf.Network(str(solve(EXAMPLES / "fdtd/microstrip_filter.yaml", tmp_path).folder / "sparameters.s2p"))
    assert dips(network.f, network.s_db[:, 1, 0], -25) == pytest.approx([7.03e9, 8.02e9], rel=0.02)


def test_monopole_on_block_loses_nothing(tmp_path):
    results = solve(EXAMPLES / "fdtd/monopole_on_block.yaml", tmp_path, "--set", "cells=80")
    assert results.table("far_field_peaks")["efficiency"][0] == pytest.approx(1, abs=0.01)


def test_inverted_f_accounts_for_all_its_power(tmp_path):
    results = solve(EXAMPLES / "board/inverted_f.yaml", tmp_path)
    assert results.table("losses")["share"].sum() == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize(("name", "side"), [("transition", 32), ("correlations", 48), ("annealing", 48)])
def test_the_energy_is_kaufmans(tmp_path, name, side):
    table = solve(EXAMPLES / f"ising/{name}.yaml", tmp_path).table("observables")
    trusted = np.isin(table["doubt"].astype(str), ["", "nan"])
    found = misses(table, "e", np.array([kaufman(side, beta)["e"] for beta in table["beta"]]))[trusted]
    assert len(found) >= 4 and found.max() < 4


def test_field_starts_from_yangs_magnetisation(tmp_path):
    table = solve(EXAMPLES / "ising/field.yaml", tmp_path).table("observables")
    (row,) = np.flatnonzero((table["temperature"] == 2) & (np.abs(table["field"]) < 1e-9))
    assert misses(table, "abs_m", (1 - np.sinh(1) ** -4) ** 0.125)[row] < 4


# The last is Müller-Hartmann and Zittartz's close approximation, cosh(beta h) = sinh(2 beta)^2, at h = 2.
@pytest.mark.parametrize(
    ("name", "beta"),
    [("finite_size", CRITICAL_BETA), ("cubic", 0.2216546), ("antiferromagnet", np.arccosh((1 + 5**0.5) / 2) / 2)],
)
def test_the_critical_point(tmp_path, name, beta):
    found = solve(EXAMPLES / f"ising/{name}.yaml", tmp_path).summary["critical"]["beta_c"]
    assert abs(found["value"] - beta) < 3 * found["error"]
