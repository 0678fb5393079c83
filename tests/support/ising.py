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


def over_seeds(count, file, **run):
    seeds = {"from": 1, "to": count, "points": count}
    return {**file, "parameters": {"seed": 1}, "sweep": {"seed": seeds}, "run": {**run, "seed": "seed"}}


def misses(table, column, exact):
    """In standard errors, for each row. What is exact by definition misses by nothing."""
    miss = abs(table[column] - exact)
    return np.where(miss < 1e-12, 0, miss / np.maximum(table[f"{column}_err"], 1e-300))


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


class States:
    """All states of a small lattice, with their weights."""

    def __init__(self, boundary, size, beta, coupling, field):
        self.boundary, self.size, self.count = boundary, size, int(np.prod(size))
        self.is_polarised = field != 0 and coupling >= 0
        self.places = np.indices(size[::-1]).reshape(3, -1)[::-1]
        states = np.arange(2**self.count, dtype=np.uint32)
        self.spins = np.array([2 * (states >> site & 1).astype(np.int8) - 1 for site in range(self.count)])
        self.signs = (-1 if coupling < 0 else 1) ** self.places.sum(axis=0)
        self.m = self.spins.mean(axis=0)
        self.order = abs(self.signs.astype(np.int8) @ self.spins) / self.count
        bond_sum = sum(self.spins[a] * self.spins[b] for a, b in bonds(boundary, size))
        self.energy = -coupling * bond_sum - field * self.count * self.m
        self.weight = np.exp(-beta * (self.energy - self.energy.min()))
        self.weight /= self.weight.sum()

    def correlation(self, axis, distance):
        stride, length, place = int(np.prod(self.size[:axis])), self.size[axis], self.places[axis]
        sites = np.arange(self.count)
        others = sites + distance * stride
        if self.boundary == "periodic":
            others -= (place + distance >= length) * length * stride
        paired = place + distance < length if self.boundary == "open" else sites >= 0
        return self.weight @ (self.spins[sites[paired]] * self.spins[others[paired] % self.count]).mean(axis=0)

    def structure_factor(self, axis, k):
        return self.weight @ abs(self.signs * np.exp(1j * k * self.places[axis]) @ self.spins) ** 2 / self.count

    def correlation_length(self):
        axis = 2 - int(np.argmax(self.size[::-1]))
        k = 2 * np.pi / self.size[axis]
        at_zero = self.structure_factor(axis, 0) - self.is_polarised * self.count * (self.weight @ self.m) ** 2
        return np.sqrt(at_zero / self.structure_factor(axis, k) - 1) / (2 * np.sin(k / 2))


def enumerate_states(boundary, size, beta, coupling=1.0, field=0.0, **run):
    """A case whose exact values are sums over all states."""
    states = States(boundary, size, beta, coupling, field)
    count, weight, energy, m, order = states.count, states.weight, states.energy, states.m, states.order
    exact = {"e": weight @ energy / count, "c": beta**2 * (weight @ energy**2 - (weight @ energy) ** 2) / count}
    exact.update(m=weight @ m, abs_m=weight @ abs(m), m2=weight @ m**2, m4=weight @ m**4)
    exact["binder"] = 1 - exact["m4"] / (3 * exact["m2"] ** 2)
    if coupling < 0:
        exact["order"] = weight @ order
        exact["order_chi"] = beta * count * (weight @ order**2 - exact["order"] ** 2)
        exact["order_binder"] = 1 - weight @ order**4 / (3 * (weight @ order**2) ** 2)
    if field != 0:
        exact["chi_connected"] = beta * count * (exact["m2"] - exact["m"] ** 2)
    return Case(boundary, size, beta, coupling, field, with_susceptibility(exact, beta, size), **run)


def kaufman(side, beta):
    """e and c of the periodic square lattice, by differences of Kaufman's ln Z."""

    def log_z(coupling):
        gamma = np.arccosh(np.cosh(2 * coupling) / np.tanh(2 * coupling) - np.cos(np.pi * np.arange(2 * side) / side))
        gamma[0] = 2 * coupling + np.log(np.tanh(coupling))
        halves = [side * gamma[first::2].astype(np.longdouble) / 2 for first in (0, 1)]
        products = sum(np.prod(2 * function(half)) for function in (np.cosh, np.sinh) for half in halves)
        return np.log(products / 2) / side**2 + np.log(2 * np.sinh(2 * coupling)) / 2

    step = 2e-5
    below, middle, above = (log_z(beta + shift) for shift in (-step, 0, step))
    return {"e": float(below - above) / (2 * step), "c": beta**2 * float(below - 2 * middle + above) / step**2}


def coverage(algorithm, side, exact, runs, steps, folder, *options):
    """The standard errors by which independent runs at the critical point miss the exact values."""
    run = {"warmup": steps // 10, "steps": steps, "seed": "seed"}
    sweep = {"parameters": {"seed": 1}, "sweep": {"seed": {"from": 1, "to": runs, "points": runs}}}
    file = model(side, beta=CRITICAL_BETA, algorithm=algorithm, run=run, **sweep)
    table = solve(file, folder / f"coverage-{algorithm}", "--quiet", *options).table("observables")
    return {column: (table[column] - value) / table[f"{column}_err"] for column, value in exact.items()}
