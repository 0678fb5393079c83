"""Seeded random resonant models, and the comparison of their early answers with runs to -100 dB."""

import copy
import json
import math
import random

import numpy as np
import skrf

from tests.support.models import C0, ETA0, box, model, uniform_mesh, wire
from tests.support.program import Results, koshi, solve

EPSILON0 = 1 / (ETA0 * C0)


def spread(chance, low, high):
    return math.exp(chance.uniform(math.log(low), math.log(high)))


def lossy(epsilon, q, frequency):
    return {"epsilon": epsilon, "conductivity": 2e9 * np.pi * frequency * EPSILON0 * epsilon / q}


def axes(sizes, cells):
    return {axis: {"lines": [0, size], "cells": count} for axis, size, count in zip("xyz", sizes, cells, strict=True)}


def cavity(chance, highest_q):
    """A nearly square box, whose modes come in close pairs, with ports from far under to far over critical coupling."""
    q, x = spread(chance, highest_q / 100, highest_q), 70
    y, z = x * (1 + spread(chance, 0.3, 30) / q), chance.uniform(10, 30)
    nodes = chance.sample([(i, j) for i in range(1, 8) for j in range(1, 8) if i != j], chance.choice([1, 1, 2]))
    resistance = 8 * q * z / x * ETA0 / 14  # near critical coupling
    ports = [{"from": [x * i / 8, y * j / 8, 0], "to": [x * i / 8, y * j / 8, z / 2]} for i, j in nodes]
    for port in ports:
        port["impedance"] = port["resistance"] = resistance * spread(chance, 0.01, 10) if chance.random() < 0.6 else 50
    return model(
        frequencies={"from": 4.2, "to": chance.uniform(5, 6.5), "points": 81},
        mesh=axes((x, y, z), (8, 8, 2)),
        boundary="pec",
        materials={"filling": lossy(1, q, 4.8)},
        geometry=[box("filling", [0, x], [0, y], [0, z])],
        ports=ports,
    )


def chain(chance, highest_q):
    """Cavities of slightly different lengths, coupled through irises. The ports may hardly see the far ones."""
    count, q = chance.randint(2, 5), spread(chance, 100, min(highest_q, 5000))
    lines = np.cumsum([0, *(40 * (1 + chance.uniform(-1, 1) * spread(chance, 1e-3, 0.05)) for _ in range(count))])
    walls = [box("pec", float(x), [0, 40], [0, 5]) for x in lines[1:-1]]
    windows = [box("air", float(x), [14.9, chance.choice([25.1, 30.1])], [0, 5]) for x in lines[1:-1]]
    places = [lines[1] * chance.choice([0.25, 0.5]), lines[-1] - (lines[-1] - lines[-2]) / 4][: chance.randint(1, 2)]
    resistance = spread(chance, 300, 30000)
    return model(
        frequencies={"from": 4.6, "to": 5.8, "points": 121},
        mesh={**axes((1, 40, 5), (1, 8, 1)), "x": {"lines": lines.tolist(), "cells": [8] * count}},
        boundary="pec",
        materials={"filling": lossy(1, q, 5.3)},
        geometry=[box("filling", [0, float(lines[-1])], [0, 40], [0, 5]), *walls, *windows],
        ports=[
            {"from": [float(x), 15, 0], "to": [float(x), 15, 5], "impedance": resistance, "resistance": resistance}
            for x in places
        ],
        outputs=[{"type": "near_field", "plane": {"z": 2.5}, "field": "e", "frequencies": [5.2]}],
    )


def long_line(chance, highest_q):
    """Parallel plates, 4 to 25 wavelengths long, with steps in them that send faint or strong echoes back late."""
    cells = int(spread(chance, 100, 600))
    length, places = 5 * cells, sorted(chance.sample(range(cells // 3, cells - 10), chance.randint(1, 2)))
    steps = [box(f"step{n}", [5 * at, 5 * at + chance.choice([5, 10])], [0, 10], [0, 5]) for n, at in enumerate(places)]
    ends = [{"from": [x, 5, 0], "to": [x, 5, 5], "resistance": ETA0 / 2} for x in (0, length)]
    ports = [{**end, "impedance": ETA0 / 2} for end in ends[: chance.randint(1, 2)]]
    return model(
        frequencies={"from": 2, "to": 3, "points": 201},
        mesh=axes((length, 10, 5), (cells, 2, 1)),
        boundary={"x": "pmc", "y": "pmc", "z": "pec"},
        materials={
            "filling": lossy(1, min(highest_q, 40 * cells / 20), 2.5),
            **{f"step{n}": {"epsilon": 1 + spread(chance, 0.05, 6)} for n in range(len(places))},
        },
        geometry=[box("filling", [0, length], [0, 10], [0, 5]), *steps],
        ports=ports,
        loads=ends[len(ports) :],
    )


def antenna(chance, highest_q):
    """A dipole with neighbours that ring far longer than it does: loaded wires, or a ceramic block."""
    geometry, loads, materials = [wire([0, 0, -17.5], [0, 0, 17.5])], [], {}
    for at in chance.sample([(-15, 0), (15, 5), (0, 15), (5, -15), (-15, -15)], chance.randint(1, 2)):
        if chance.random() < 0.6:
            inductance = spread(chance, 1e-8, 1e-9 * min(highest_q, 1500))
            capacitance = 1 / ((2e9 * np.pi * chance.uniform(3, 4.2)) ** 2 * inductance)
            geometry.append(wire([*at, -12.5], [*at, 12.5]))
            loads.append({"at": [*at, 0], "axis": "z", "inductance": inductance, "capacitance": capacitance})
        else:
            materials["ceramic"] = lossy(chance.uniform(25, 45), spread(chance, 30, min(highest_q, 600)), 3.5)
            geometry.append(box("ceramic", [at[0] - 5, at[0] + 5], [at[1] - 5, at[1] + 5], [-7.5, 12.5]))
    return model(
        frequencies={"from": 2.8, "to": 4.4, "points": 161},
        mesh=uniform_mesh(5, 35, z=32.5),
        boundary="pml",
        pml={"layers": 6},
        materials=materials,
        geometry=geometry,
        loads=loads,
        ports=[{"at": [0, 0, 0], "axis": "z", "impedance": spread(chance, 10, 150)}],
        outputs=[{"type": "far_field", "frequencies": [3.5], "step": 30}],
    )


def trap(chance, highest_q):
    """A port on a strongly damped loop, and faintly coupled to it a tank of very high Q, in a small closed box."""
    q, corners = spread(chance, highest_q / 300, highest_q / 10), [[0, 0, 0], [2, 0, 0], [2, 0, 2], [0, 0, 2]]
    capacitance, y = spread(chance, 1e-12, 5e-12), chance.choice([2, 4, 6])
    tank = {"at": [chance.choice([0, 2, 4]), y, 1], "axis": "z", "circuit": "parallel", "capacitance": capacitance}
    omega = 2e9 * np.pi * chance.uniform(2.2, 2.8)
    tank |= {"inductance": 1 / (omega**2 * capacitance), "resistance": q / (omega * capacitance)}
    return model(
        frequencies={"from": 2, "to": 3, "points": 41},
        mesh=uniform_mesh(2, (-4, 8), (-4, 10), (-4, 6)),
        boundary="pec",
        geometry=[wire(corners[n - 1], corners[n]) for n in range(4)]
        + [wire([*tank["at"][:2], -4], [*tank["at"][:2], 4])],
        ports=[{"at": [0, 0, 1], "axis": "z"}],
        loads=[{"at": [2, 0, 1], "axis": "z", "resistance": spread(chance, 20, 200), "capacitance": 2e-12}, tank],
    )


FAMILIES = [cavity, chain, long_line, antenna, trap]


def resonator(seed, highest_q=30000):
    return FAMILIES[seed % len(FAMILIES)](random.Random(seed), highest_q)


def modes_of(results):
    """Frequency in GHz, and Q."""
    if not (results.folder / "resonances.csv").exists():
        return []
    table = results.table("resonances")
    return list(zip(table["frequency_hz"] / 1e9, np.nan_to_num(table["q"], nan=1e6), strict=True))


def on_the_peaks(keys, modes):
    """Adds frequencies on and beside each mode, where a forecast is hardest."""
    band, keys = keys["frequencies"], copy.deepcopy(keys)
    listed = band if isinstance(band, list) else np.linspace(band["from"], band["to"], band["points"]).tolist()
    near = [float(f * (1 + offset / q)) for f, q in modes for offset in (-1, -0.5, 0, 0.5, 1)]
    keys["frequencies"] = sorted({*listed, *(f for f in near if listed[0] < f < listed[-1])})
    return keys


def level(results, share):
    """Of the fields that still move, at that share of the slowest run."""
    table, worst = results.table("convergence"), 0
    for port in set(table["excited_port"]):
        fields = [table[name][table["excited_port"] == port] for name in ("mean_e_v_per_m", "mean_h_a_per_m")]
        end = int(share * len(fields[0]))
        worst = max(worst, min(field[max(0, int(0.97 * end) - 3) : end].max() / field.max() for field in fields))
    return worst


def solve_to_the_end(keys, folder, steps):
    """Without any forecast, until the fields are at -100 dB."""
    while True:
        results = solve({**keys, "run": {"steps": int(steps), "decay": 0, "check_every": 126}}, folder)
        half, end = level(results, 0.5), level(results, 1)
        if end <= 1e-5:
            return results
        assert steps < 3e7, f"the fields are still at {end}"
        steps *= min(20, max(1.5, 1 + 0.6 * math.log(end / 1e-5) / max(1e-3, math.log(half / end))))


def answers_of(results):
    """The S matrix, the gain in dB and the near field, each if there is one."""
    (touchstone,) = results.folder.glob("sparameters.s*p")
    answers = {"s": skrf.Network(str(touchstone)).s}
    if (results.folder / "far_field.csv").exists():
        answers["gain"] = results.table("far_field")["gain_dbi"]
    for file in sorted(results.folder.glob("near_field_1*.npy"))[:1]:
        answers["field"] = np.load(file)
    return answers


def errors_of(early, late):
    """In S; in the gain, within 10 dB of its peak; and in the near field, over its peak."""
    errors = {"s": abs(early["s"] - late["s"]).max()}
    if "gain" in late:
        errors["gain"] = abs(early["gain"] - late["gain"])[late["gain"] > late["gain"].max() - 10].max()
    if "field" in late:
        errors["field"] = abs(early["field"] - late["field"]).max() / abs(late["field"]).max()
    return errors


def assert_early_answer_holds(keys, folder):
    """Returns the steps of the early run over those of the long one."""
    early, late, _ = judge(keys, folder)
    errors = errors_of(answers_of(early), answers_of(late))
    assert early.summary["status"] == "converged"
    assert errors["s"] < 0.003 and errors.get("gain", 0) < 0.05 and errors.get("field", 0) < 0.006, errors
    return early.summary["steps"] / late.summary["steps"]


def judge(keys, folder):
    """The early run, the long one, and the model with the frequencies at which both were read."""
    modes = modes_of(solve(keys, folder / "first"))
    keys = on_the_peaks(keys, modes)
    for output in keys.get("outputs", []):
        output["frequencies"] += [float(f) for f, _ in sorted(modes, key=lambda mode: mode[1])[-1:]]
    early = solve(keys, folder / "early")
    ringing = max((11.5 * q / (np.pi * 1e9 * f * early.summary["dt_s"]) for f, q in modes), default=0)
    late = solve_to_the_end(keys, folder / "late", 3 * early.summary["steps"] / len(keys["ports"]) + ringing)
    missed = [(f, q) for f, q in modes_of(late) if all(abs(f - known) > f / q for known, _ in modes)]
    if missed:
        keys = on_the_peaks(keys, missed)
        for results in (early, late):
            stored = json.loads((results.folder.parent / "model.yaml").read_text())
            (folder / "more.yaml").write_text(json.dumps({**stored, "frequencies": keys["frequencies"]}))
            koshi("post", results.folder, folder / "more.yaml", "--no-plots")
    return Results(early.folder), Results(late.folder), keys
