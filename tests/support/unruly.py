"""Seeded models that try the stability of cut cells: slivers, bodies that touch, high contrasts, metal in the PML."""

import numpy as np

from tests.support.models import box, model, wire
from tests.support.program import solve

HALF = 6  # the mesh's half width


def graded_axis(random):
    inner = np.sort(random.choice(np.arange(-4, 5), 2, replace=False)) + random.uniform(-0.3, 0.3, 2)
    lines = [-HALF, *inner.tolist(), HALF]
    return {"lines": lines, "cells": [max(1, round(span * random.uniform(0.7, 1.5))) for span in np.diff(lines)]}


def body(random, material):
    """Half of all sizes and places lie a hair from a whole number, and so from each other."""

    def number(low, high):
        value = random.uniform(low, high)
        hair = random.choice([-1, 1]) * 10 ** random.uniform(-7, -1)
        return float(value if random.random() < 0.5 else max(round(value), low + 0.2) + hair)

    start, end = ([number(-7, 7) for _ in range(3)] for _ in range(2))
    turn = [{"axis": axis, "angle": float(random.choice([0, 45, 0.01, random.uniform(0, 90)]))} for axis in "xz"]
    spans = [[low, low + number(0.5, 8)] for low in start]
    kind = random.choice(["sphere", "cylinder", "cone", "box", "sheet", "foil", "wire"])
    if kind == "sphere":
        return {"shape": "sphere", "material": material, "center": start, "radius": number(0.5, 5)}
    if kind in ("cylinder", "cone"):
        end = [*start[:2], end[2] + 0.5] if random.random() < 0.4 else end
        rod = {"shape": str(kind), "material": material, "from": start, "to": end, "radius": number(0.1, 3)}
        return rod | ({"end_radius": number(0, 2)} if kind == "cone" else {})
    if kind == "wire" and material in ("pec", "copper"):
        end = [*start[:2], end[2] + 0.5] if random.random() < 0.5 else end
        return wire(start, end, material=material, radius=10 ** random.uniform(-2, 0))
    if kind in ("sheet", "foil") and material in ("pec", "copper"):
        spans[2] = start[2] if kind == "sheet" else [start[2], start[2] + 0.035]
    return box(material, *spans, rotate=turn)


def unruly_model(seed, steps):
    random = np.random.default_rng(seed)
    walls = [["pec", "pml"], ["pml", "pmc"], "pml", "pec", "pmc", "periodic"]
    names = ["pec", "pec", "copper", "air", "dense", "magnetic"]
    feed = [float(place) for place in random.uniform(-3, 3, 3)]
    return model(
        frequencies=[5, 25],
        mesh={axis: graded_axis(random) for axis in "xyz"},
        boundary={axis: walls[random.integers(len(walls))] for axis in "xyz"},
        pml={"layers": 5},
        materials={"dense": {"epsilon": 100 ** random.random()}, "magnetic": {"epsilon": 2, "permeability": 5}},
        geometry=[body(random, "pec"), *(body(random, str(name)) for name in random.choice(names, 7))],
        ports=[{"at": feed, "axis": "z"}],
        run={"steps": steps, "decay": 0, "check_every": 500},
    )


def assert_bounded(folder, seed, steps):
    """In a closed model the field goes on ringing, and its mean size wanders."""
    results = solve(unruly_model(seed, steps), folder)
    history = results.table("convergence")
    for field in (history["mean_e_v_per_m"], history["mean_h_a_per_m"]):
        assert results.summary["steps"] == steps
        assert field[len(field) // 2 :].max() <= 3 * field[: len(field) // 4].max()
