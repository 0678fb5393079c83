"""Seeded models of curved and turned metal that give no mesh, each with a way to read its answer."""

import numpy as np

from tests.support.models import C0, ETA0, box, impedance, model
from tests.support.program import solve

LIGHT = C0 / 1e6  # mm GHz


def cylinder(material, start, end, radius):
    return {"shape": "cylinder", "material": material, "from": list(start), "to": list(end), "radius": radius}


def hollow(kind, random):
    """A cut-out round the origin, the half width of a block that holds it, and its lowest mode with E along z."""
    centre, size = random.uniform(-2, 2, 3), random.uniform(15, 40)
    if kind == "sphere":
        shape = {"shape": "sphere", "material": "gas", "center": centre.tolist(), "radius": size}
        return shape, size + 5, 2.743707 * LIGHT / (2 * np.pi * size)
    if kind == "turned":
        a, b, height = 1.5 * size, size * random.uniform(1, 1.5), 0.6 * size
        shape = box("gas", [-a / 2, a / 2], [-b / 2, b / 2], [-height / 2, height / 2], rotate=random.uniform(3, 87))
        return shape, np.hypot(a, b) / 2 + 5, LIGHT / 2 * np.hypot(1 / a, 1 / b)
    axis = np.array([*random.normal(size=2) * (kind == "tilted"), 1.5])
    axis *= size * random.uniform(0.3, 0.6) / np.linalg.norm(axis)
    return cylinder("gas", centre - axis, centre + axis, size), 1.2 * size + 5, 2.404826 * LIGHT / (2 * np.pi * size)


def shell_round(shape, wall):
    """The metal that leaves such a wall when the shape is cut out of it."""
    if shape["shape"] == "box":
        return {**shape, "material": "pec", **{axis: [shape[axis][0] - wall, shape[axis][1] + wall] for axis in "xyz"}}
    shell = {**shape, "material": "pec", "radius": shape["radius"] + wall}
    if shape["shape"] == "cylinder":
        run = np.subtract(shape["to"], shape["from"])
        step = wall * run / np.linalg.norm(run)
        shell |= {"from": (shape["from"] - step).tolist(), "to": (shape["to"] + step).tolist()}
    return shell


def cavity_error(folder, kind, seed, wall=None, **keys):
    """In a block of metal, or with a wall of that thickness."""
    shape, half, exact = hollow(kind, np.random.default_rng(seed))
    cavity = model(
        frequencies={"from": 0.85 * exact, "to": 1.15 * exact, "points": 11},
        boundary="pec",
        materials={"gas": {"conductivity": 2e-4 * exact}},  # for a Q of 280
        geometry=[shell_round(shape, wall) if wall else box("pec", *[[-half, half]] * 3), shape],
        ports=[{"at": [0.1, 0.2, 0], "axis": "z", "impedance": 3e4}],
        **keys,
    )
    found = solve(cavity, folder).table("resonances")["frequency_hz"] / 1e9 / exact - 1
    return found[np.argmin(np.abs(found))]


def coax_errors(folder, seed):
    """Of the capacitance, from two lengths of open line; and of the delay, from the resonance of a shorted one."""
    random = np.random.default_rng(seed)
    outer, epsilon, (x, y) = random.uniform(1, 6), random.uniform(1, 4), random.uniform(-1, 1, 2)
    inner, speed = outer / random.uniform(2, 6), LIGHT / np.sqrt(epsilon)

    def line(length, gap, port, frequencies):
        keys = model(
            frequencies=frequencies,
            boundary="pec",
            materials={"filling": {"epsilon": epsilon}},
            geometry=[
                box("pec", [-outer - 1.5, outer + 1.5], [-outer - 1.5, outer + 1.5], [0, length]),
                cylinder("filling", [x, y, 0], [x, y, length], outer),
                cylinder("pec", [x, y, gap], [x, y, length - gap], inner),
            ],
            ports=[port],
        )
        return solve(keys, folder / f"{length:.3f}")

    def capacitance(length):
        """The line's own share of the port's admittance is j tan(k length) / Z."""
        frequency, port = speed / (3000 * outer), {"from": [x, y, 0], "to": [x, y, outer]}
        admittance = 1 / impedance(line(length, outer, port, [frequency, 30 * frequency]))[0]
        turn = 2 * np.pi * frequency / speed * (length - 2 * outer)
        return admittance.imag / (2e9 * np.pi * frequency) * turn / np.tan(turn)

    found = (capacitance(90 * outer) - capacitance(30 * outer)) / (60e-3 * outer)
    length = outer * random.uniform(6, 20)
    exact, probe = speed / (2 * length), {"from": [x + inner, y, length / 2], "to": [x + outer, y, length / 2]}
    modes = line(length, 0, {**probe, "impedance": 1e4}, [0.8 * exact, 1.2 * exact]).table("resonances")
    wanted = 2 * np.pi * epsilon / (ETA0 * C0 * np.log(outer / inner))
    return found / wanted - 1, exact * 1e9 / modes["frequency_hz"][0] - 1


def peak_resistance(results):
    """In GHz. Near a resonance 1 / R is a parabola."""
    frequencies, inverse = results.table("ports")["frequency_hz"] / 1e9, 1 / np.abs(impedance(results).real)
    near = slice(np.argmin(inverse) - 1, np.argmin(inverse) + 2)
    square, linear, _ = np.polyfit(frequencies[near], inverse[near], 2)
    return -linear / (2 * square)


def resonator(length, width, height, epsilon, feed, angle, refinement):
    """A patch or a half-wave trace on a board that stays as it is, with a probe `feed` from its middle."""
    centre = LIGHT / (2 * length * np.sqrt(epsilon))
    board = [-0.7 * np.hypot(length, width), 0.7 * np.hypot(length, width)]
    return model(
        frequencies={"from": 0.8 * centre, "to": 1.3 * centre, "points": 501},
        boundary={"z": ["pec", "pml"]},
        mesh={"z": {"range": [0, length / 2]}, "refinement": refinement},
        materials={"board": {"epsilon": epsilon, "loss_tangent": 0.003}},
        geometry=[
            box("board", board, board, [0, height]),
            box("pec", [-length / 2, length / 2], [-width / 2, width / 2], height, rotate=angle),
        ],
        ports=[{"from": [-feed, 0, 0], "to": [-feed, 0, height], "rotate": angle}],
    )


def turned_resonances(folder, kind, seed, refinement=1):
    """In GHz: as it is, and turned."""
    random = np.random.default_rng(seed)
    length, epsilon, angle = random.uniform(12, 30), random.uniform(2.2, 6), random.uniform(2, 88)
    height = length * random.uniform(0.03, 0.07)
    width = length * random.uniform(1, 1.3) if kind == "patch" else height * random.uniform(1.2, 2.5)
    return [
        peak_resistance(solve(resonator(length, width, height, epsilon, length / 4, by, refinement), folder / str(by)))
        for by in (0, angle)
    ]
