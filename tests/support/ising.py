"""Solves many unrelated Ising models in few runs, and scores results against exact values."""

from dataclasses import dataclass

import numpy as np

from tests.support.program import solve

ALGORITHMS = ["metropolis", "heat_bath", "wolff", "swendsen_wang"]
CRITICAL_BETA = float(np.log(1 + np.sqrt(2)) / 2)


@dataclass
class Case:
    boundary: str
    size: tuple
    beta: float
    coupling: float
    field: float
    exact: dict  # by column of observables.csv
    warmup: int = 2000
    steps: int = 20000
    replicas: int = 1


def model(size, **keys):
    return {
        "koshi": 1,
        "kind": "ising",
        "lattice": {"size": size, "boundary": keys.pop("boundary", "periodic")},
        **keys,
    }


def applies(algorithm, case):
    """koshi refuses the others."""
    return not (algorithm == "wolff" and case.field != 0) and not (algorithm == "metropolis" and case.beta == 0)


def with_susceptibility(exact, beta, size):
    return {**exact, "chi": beta * np.prod(size) * (exact["m2"] - exact["abs_m"] ** 2)}


def _by_case(values):
    """An expression that is values[case]."""
    return " + ".join(f"({value!r}) * max(0, 1 - abs(case - {index}))" for index, value in enumerate(values))


def deviations(algorithm, cases, folder, *options, env=None):
    """(case, column, standard errors from the exact value) for every exact value. One sweep for each boundary."""
    scores = []
    for boundary in sorted({case.boundary for case in cases}):
        chosen = [case for case in cases if case.boundary == boundary and applies(algorithm, case)]
        if not chosen:
            continue
        keys = {key: _by_case([getattr(case, key) for case in chosen]) for key in ("beta", "coupling", "field")}
        run = {key: _by_case([getattr(case, key) for case in chosen]) for key in ("warmup", "steps", "replicas")}
        size = [_by_case([case.size[axis] for case in chosen]) for axis in range(3)]
        sweep = {"parameters": {"case": 0}, "sweep": {"case": list(range(len(chosen)))}}
        file = model(size, boundary=boundary, algorithm=algorithm, start="cold", run=run, **keys, **sweep)
        table = solve(file, folder / f"{algorithm}-{boundary}", "--quiet", *options, env=env).table("observables")
        for row, case in enumerate(chosen):
            for column, exact in case.exact.items():
                miss, error = table[column][row] - exact, table[f"{column}_err"][row]
                if error != 0 or abs(miss) > 1e-12:  # what is zero by definition is no evidence
                    scores.append((case, column, miss / error if error else np.inf))
    return scores


def share_within(scores, limit):
    """A NaN is within no limit."""
    return float(np.mean([abs(score) <= limit for *_, score in scores]))


def bonds(boundary, size):
    sites = np.arange(np.prod(size))
    pairs, stride = [], 1
    for length in size:
        inside = sites // stride % length < length - 1
        if length > 1 and boundary == "helical":
            pairs += zip(sites, (sites + stride) % len(sites), strict=True)
        elif length > 1:
            pairs += zip(sites[inside], sites[inside] + stride, strict=True)
            if boundary == "periodic":
                pairs += zip(sites[~inside], sites[~inside] - (length - 1) * stride, strict=True)
        stride *= length
    return pairs


def enumerate_states(boundary, size, beta, coupling=1.0, field=0.0, **run):
    """A case whose exact values are sums over all states."""
    count = int(np.prod(size))
    states = np.arange(2**count, dtype=np.uint32)
    spins = [(2 * (states >> site & 1).astype(np.int8) - 1) for site in range(count)]
    m = sum(spins) / count
    energy = -coupling * sum(spins[a] * spins[b] for a, b in bonds(boundary, size)) - field * count * m
    weight = np.exp(-beta * (energy - energy.min()))
    weight /= weight.sum()
    exact = {"e": weight @ energy / count, "c": beta**2 * (weight @ energy**2 - (weight @ energy) ** 2) / count}
    exact.update(m=weight @ m, abs_m=weight @ abs(m), m2=weight @ m**2, m4=weight @ m**4)
    exact["binder"] = 1 - exact["m4"] / (3 * exact["m2"] ** 2)
    return Case(boundary, size, beta, coupling, field, with_susceptibility(exact, beta, size), **run)


def coverage(algorithm, side, exact, runs, steps, folder, *options):
    """The standard errors by which independent runs at the critical point miss the exact values."""
    run = {"warmup": steps // 10, "steps": steps, "seed": "seed"}
    sweep = {"parameters": {"seed": 1}, "sweep": {"seed": {"from": 1, "to": runs, "points": runs}}}
    file = model(side, beta=CRITICAL_BETA, algorithm=algorithm, run=run, **sweep)
    table = solve(file, folder / f"coverage-{algorithm}", "--quiet", *options).table("observables")
    return {column: (table[column] - value) / table[f"{column}_err"] for column, value in exact.items()}
