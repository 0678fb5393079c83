"""Ising results over many seeds, and to a precision that takes minutes."""

import numpy as np
import pytest

from tests.support.ising import CRITICAL_BETA, kaufman, misses, model, over_seeds
from tests.support.program import solve

CUBIC_BETA = 0.2216546
THREADS = ("--threads", 2, "--quiet")


@pytest.mark.parametrize("share", [0.5, 0.75])
@pytest.mark.parametrize("coupling", [1, -1])
@pytest.mark.parametrize("size", [[64, 64], [16, 16, 16]], ids=["square", "cubic"])
def test_default_runs_in_the_ordered_phase_have_the_right_energy(size, coupling, share, tmp_path):
    """The cubic lattice is judged by cluster updates of the ferromagnet, which has the same energy."""
    beta = (CRITICAL_BETA if len(size) == 2 else CUBIC_BETA) / share
    if len(size) == 2:
        right = kaufman(size[0], beta)["e"]
    else:
        judge = model(size, beta=beta, algorithm="swendsen_wang", start="cold", run={"steps": 20000, "replicas": 16})
        right = solve(judge, tmp_path / "judge", *THREADS).table("observables")["e"][0]
    results = solve(over_seeds(100, model(size, beta=beta, coupling=coupling)), tmp_path, *THREADS)
    errors = misses(results.table("observables"), "e", right)
    print(f"worst {errors.max():.2f}; within 2: {np.mean(errors <= 2):.2f}")
    assert np.all(errors <= 5) and results.summary["warnings"] == []


def test_the_correlation_length_at_the_critical_point(tmp_path):
    file = model(64, beta=CRITICAL_BETA, algorithm="wolff", run={"steps": 20000, "replicas": 32})
    table = solve(file, tmp_path, *THREADS).table("observables")
    print(f"xi / L = {table['xi'][0] / 64:.4f} +- {table['xi_err'][0] / 64:.4f}")
    assert misses(table, "xi", 0.9050 * 64)[0] <= 3


def test_the_critical_point_of_the_cubic_lattice(tmp_path):
    sizes = {"parameters": {"L": 4}, "sweep": {"L": [4, 6, 8, 12, 16, 24, 32]}}
    beta = {"from": "0.2216 - 0.15 / L^1.6", "to": "0.2216 + 0.15 / L^1.6", "points": 4}
    file = model(["L"] * 3, beta=beta, run={"warmup": 20000, "steps": 200000, "replicas": 4}, **sizes)
    critical = solve(file, tmp_path, *THREADS).summary["critical"]
    print(critical)
    for name, value in {"beta_c": CUBIC_BETA, "gamma_over_nu": 1.9637}.items():
        assert abs(critical[name]["value"] - value) <= 2 * critical[name]["error"]
