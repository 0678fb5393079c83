"""Thin wires beside other conductors, on seams, and with loads, against closed forms and nec2c 1.3."""

import json
import re

import numpy as np
import pytest

from tests.support.models import C0, ETA0, box, impedance, model, uniform_mesh, wire
from tests.support.program import koshi, solve

ON_GROUND = {"x": "pml", "y": "pml", "z": ["pec", "pml"]}


def spectrum(results):
    table = results.table("probes")
    return table["voltage_v"] * np.exp(1j * np.radians(table["voltage_deg"]))


def twin_line(spacing, radius, **mesh):
    """An eighth of a wavelength long and shorted, so that its reactance is its impedance."""
    length = C0 / 8e6
    return model(
        frequencies=[1],
        boundary={"x": "pec", "y": "pec", "z": ["pmc", "pec"]},
        mesh={"x": {"range": [-25, 27]}, "y": {"range": [-25, 25]}, "z": {"range": [0, length]}, **mesh},
        geometry=[wire([x, 0, 0], [x, 0, length], radius=radius) for x in (0, spacing)],
        ports=[{"from": [0, 0, 0], "to": [spacing, 0, 0], "impedance": 150}],
        run={"decay": 1e-3},
    )


@pytest.mark.parametrize(("spacing", "radius"), [(1.4, 0.5), (2.2, 0.5), (2.8, 0.5), (2, 0.1)])
def test_twin_line_has_its_impedance(tmp_path, spacing, radius):
    results = solve(twin_line(spacing, radius), tmp_path)
    assert impedance(results)[0].imag == pytest.approx(ETA0 / np.pi * np.arccosh(spacing / 2 / radius), rel=0.04)
    assert results.summary["warnings"] == []


@pytest.mark.parametrize("angle", [0, 45])
def test_inverted_l_close_to_the_ground(tmp_path, angle):
    """nec2c, with 2 and 33 segments: 0.459 - j2.1 ohm. The reactance moves by 7 ohm for 2 % of frequency."""
    keys = model(
        frequencies=[0.42, 0.433, 0.446],
        boundary=ON_GROUND,
        mesh={"z": {"range": [0, 120]}, "margin": 100},
        geometry=[wire([0, 0, 0], [0, 0, 10], radius=0.5), wire([0, 0, 10], [162, 0, 10], radius=0.5, rotate=angle)],
        ports=[{"from": [0, 0, 0], "to": [0, 0, 5]}],
    )
    z = impedance(solve(keys, tmp_path))[1]
    assert z.real == pytest.approx(0.459, rel=0.12) and abs(z.imag + 2.1) < 7


def loaded_whip(**keys):
    defaults = {
        "frequencies": [0.5, 0.55, 0.6],
        "boundary": ON_GROUND,
        "mesh": {"z": {"range": [0, 130]}, "margin": 70},
        "geometry": [wire([0, 0, 0], [0, 0, 60], radius=0.5)],
        "ports": [{"from": [0, 0, 0], "to": [0, 0, 4]}],
        "loads": [{"from": [0, 0, 28], "to": [0, 0, 32], "inductance": "150 nH", "resistance": 3}],
        "run": {"decay": 1e-3},
    }
    return model(**{**defaults, **keys})


def test_loading_coil_is_not_shunted_by_its_cell(tmp_path):
    """nec2c, with 15 segments: 15.0 + j19.7 ohm. The reactance moves by 14 ohm for each per cent of frequency."""
    results = solve(loaded_whip(), tmp_path)
    z = impedance(results)[1]
    assert z.real == pytest.approx(15.0, rel=0.08) and abs(z.imag - 19.7) < 20
    assert results.summary["warnings"] == []


def short_gap_dipole(**keys):
    gap = {"from": [0, 0, -1], "to": [0, 0, 1]}
    defaults = {
        "frequencies": [0.8, 0.95, 1.1],
        "boundary": "pml",
        "mesh": {"margin": 50},
        "geometry": [wire([0, 0, -75], [0, 0, 75], radius=0.5)],
        "ports": [{**gap, "impedance": 300}],
        "probes": [gap],
        "run": {"decay": 1e-3},
    }
    return model(**{**defaults, **keys})


def test_port_divides_its_voltage_with_the_antenna_alone(tmp_path):
    results = solve(short_gap_dipole(), tmp_path)
    z = impedance(results)
    assert np.allclose(spectrum(results), z / (z + 300), rtol=0.03)


def test_near_field_one_node_from_a_wire_follows_the_next(tmp_path):
    """Close to a wire the radial field falls as 1 / r; by nec2c, r E falls by 8 % from 9 to 20 mm."""
    keys = short_gap_dipole(
        geometry=[wire([0, 0, -75], [0, 0, 75], radius=0.05)],
        outputs=[{"type": "near_field", "line": {"y": 0, "z": 50}, "frequencies": [0.95]}],
    )
    table = solve(keys, tmp_path).table("near_field_1")
    first, second = (table["x_m"] * np.hypot(table["ex_re"], table["ex_im"]))[table["x_m"] > 1e-6][:2]
    assert first / second == pytest.approx(1.08, abs=0.08)


@pytest.mark.parametrize("radius", [{}, {"radius": 0.02}, {"radius": 1.2}], ids=["bare", "thin", "thick"])
@pytest.mark.parametrize("run", [{}, {"time_step": "0.75 ps"}], ids=["chosen", "given"])
def test_lowered_gaps_stay_stable_side_by_side(tmp_path, radius, run):
    """Lossless loads in a closed box, sharing cells with each other, a dielectric, a seam and a magnetic wall."""
    coil = {"inductance": "1 uH"}
    keys = model(
        frequencies=[3],
        boundary={"x": "periodic", "y": ["pmc", "pec"], "z": "pec"},
        mesh={**uniform_mesh(3, (0, 12), (0, 12)), "z": {"lines": [0, 8], "cells": [8]}},
        geometry=[
            box("rt5880", [3, 9], [0, 3], [0, 4]),
            *(wire([x, y, 0], [x, y, 7], **radius) for x, y in ((0, 0), (3, 0), (3, 3), (9, 6))),
        ],
        ports=[{"at": [9, 6, 0.5], "axis": "z", "resistance": 1e7}],
        loads=[{"from": [x, y, 3], "to": [x, y, 5], **coil} for x, y in ((0, 0), (3, 0), (3, 3), (9, 6))],
        probes=[{"at": [3, 3, 3.5], "axis": "z"}],
        run={"steps": 8000, "decay": 0, **run},
    )
    early, late = np.abs(solve(keys, tmp_path).table("waveforms")["probe1_v"]).reshape(2, -1).max(axis=1)
    assert late < 2 * early


def grating(x):
    return model(
        frequencies=[2, 6],
        boundary={"x": "periodic", "y": "periodic", "z": "pml"},
        mesh={"x": {"range": [0, 10]}, "y": {"range": [0, 10]}, "z": {"range": [-30, 30]}},
        geometry=[wire([x, 0, 0], [x, 10, 0], radius=0.05)],
        plane_wave={"theta": 0, "polarization": "phi"},
        probes=[{"from": [5, 0, -20], "to": [5, 10, -20]}],
    )


@pytest.mark.parametrize("x", [0, 5, 10])
def test_grating_transmits_the_same_wherever_the_seam_lies(tmp_path, x):
    """The grid is a shunt reactance of (pitch / wavelength) ln(pitch / (2 pi radius)) times that of free space."""
    twice = 2j * 10 / (C0 / 2e6) * np.log(10 / (2 * np.pi * 0.05))
    assert abs(spectrum(solve(grating(x), tmp_path))[0]) / 0.01 == pytest.approx(abs(twice / (1 + twice)), rel=0.03)


def test_single_edge_turns_as_a_span_does(tmp_path):
    def solved(place):
        half_turn = {"repeat": {"count": 2, "rotate": 180}}
        keys = model(
            frequencies=[3],
            boundary="pec",
            mesh=uniform_mesh(4, 18, 20, 12),
            geometry=[wire([-14, 8, 0], [14, 8, 0], **half_turn)],
            ports=[{**place, **half_turn}],
            probes=[{**place, **half_turn}],
            run={"steps": 300},
        )
        return solve(keys, tmp_path).table("waveforms")

    single, span = solved({"at": [0, 8, 0], "axis": "x"}), solved({"from": [-2, 8, 0], "to": [2, 8, 0]})
    for column in ("port2_v", "probe2_v"):
        assert np.allclose(single[column], span[column], atol=1e-6)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (twin_line(2, 0.1, y={"lines": [-25, 25], "cells": [10]}), "its cells are 5 mm wide along y"),
        (
            twin_line(1.4, 0.5, x={"lines": [-21, 21], "cells": 30}, y={"lines": [-21, 21], "cells": 30}),
            "too thick for a thin wire 1.4 mm from another conductor",
        ),
        (
            loaded_whip(
                mesh=uniform_mesh(20, 60, z=(0, 120)),
                geometry=[wire([0, 0, 0], [0, 0, 60])],
                ports=[{"at": [0, 0, 10], "axis": "z"}],
                loads=[{"at": [0, 0, 30], "axis": "z", "inductance": "150 nH"}],
                run={"time_step": "38 ps"},
            ),
            "load 1 is shunted by",
        ),
    ],
)
def test_what_the_mesh_leaves_wrong_is_named(tmp_path, keys, message):
    (tmp_path / "model.yaml").write_text(json.dumps(keys))
    done = koshi("check", tmp_path / "model.yaml", "--threads", 1)
    assert message in done.stdout + done.stderr


def checked(tmp_path, keys):
    (tmp_path / "model.yaml").write_text(json.dumps(keys))
    done = koshi("check", tmp_path / "model.yaml", "--threads", 1)
    return (done.stdout + done.stderr).splitlines()


def warnings_of(tmp_path, keys):
    return "\n".join(line for line in checked(tmp_path, keys) if "warning" in line)


def test_joints_half_way_between_lines_hold(tmp_path):
    """Half a ring on the ground is an inductor, and with a break a capacitor. Joints lie at 7.5 mm."""
    piece = wire([15, 0, 0], ["15 * cos(pi / 6)", 0, "15 * sin(pi / 6)"], radius=0.25)
    keys = model(
        frequencies=[1],
        boundary="pec",
        mesh={**uniform_mesh(3, 30, 6), "z": {"lines": [0, 30], "cells": [10]}},
        geometry=[{**piece, "repeat": {"count": 6, "rotate": {"axis": "y", "angle": -30}}}],
        ports=[{"from": [15, 0, 0], "to": [15, 0, 3], "impedance": 300}],
        run={"decay": 1e-3},
    )
    assert impedance(solve(keys, tmp_path))[0].imag > 0


def coil(radius, pitch, pieces, **mesh):
    angle = 2 * np.pi / pieces
    piece = wire([radius, 0, 4], [radius * np.cos(angle), radius * np.sin(angle), 4 + pitch / pieces], radius=0.25)
    return model(
        frequencies=[1],
        boundary="pec",
        mesh={"x": {"range": [-30, 30]}, "y": {"range": [-30, 30]}, "z": {"range": [0, 14 + 4 * pitch]}, **mesh},
        geometry=[{**piece, "repeat": {"count": 4 * pieces, "rotate": 360 / pieces, "step": [0, 0, pitch / pieces]}}],
        ports=[{"from": [radius, 0, 0], "to": [radius, 0, 4]}],
    )


@pytest.mark.parametrize("pieces", [12, 48])
def test_turns_of_a_coil_get_cells_between_them_or_a_warning(tmp_path, pieces):
    """Without regard to the turns, no cell is under 1 mm."""
    lines = checked(tmp_path, coil(6, 2, pieces))
    assert not any("warning" in line for line in lines) and "µm" in lines[-1]
    assert "joins shape 1 to another of its copies" in warnings_of(tmp_path, coil(6, 2, pieces, smallest=3))


@pytest.mark.parametrize(("height", "joined"), [(0, False), (0.9, True)])
def test_wires_that_cross_only_in_the_mesh_are_named(tmp_path, height, joined):
    keys = model(
        frequencies=[1],
        boundary="pec",
        mesh=uniform_mesh(2, 12, 12, 12),
        geometry=[wire([-8, 0, 0], [8, 0, 0]), wire([0, -8, height], [0, 8, height], radius=0.1)],
        ports=[{"at": [5, 0, 0], "axis": "x"}],
    )
    assert ("the mesh joins" in warnings_of(tmp_path, keys)) == joined


def test_wire_is_no_neighbour_of_its_own_staircase(tmp_path):
    keys = coil(19, 28, 24)
    keys["geometry"][0]["radius"] = 0.5
    keys["geometry"][0]["repeat"]["count"] = 120
    keys["geometry"].append({"shape": "cylinder", "material": "pec", "from": [0, 0, 0], "to": [0, 0, 0], "radius": 55})
    keys.update(frequencies=[2.1, 2.7], boundary="pml", mesh={})
    assert warnings_of(tmp_path, keys) == ""


def test_thickness_of_copper_is_no_gap(tmp_path):
    """Neither under a load on top of it, nor between a wall and a ground drawn just outside that."""

    def time_step(load, ground):
        keys = model(
            frequencies=[6],
            boundary="pec",
            mesh={"z": {"range": [0, 5]}, "largest": 2},
            geometry=[
                box("pec", [-5, 5], [-4, 4], [ground, 0]),
                box("fr4", [-5, 5], [-4, 4], [0.4, 0.8]),
                *(box("copper", x, [-0.75, 0.75], [0.8, 0.835]) for x in ([-3, -0.25], [0.25, 3])),
            ],
            ports=[{"from": [-3, 0, 0], "to": [-3, 0, 0.8]}],
            loads=[{"from": [-0.25, 0, load], "to": [0.25, 0, load], "capacitance": "1 pF"}],
        )
        return float(re.search(r"time step (\S+) fs", " ".join(checked(tmp_path, keys)))[1])

    plain = time_step(0.8, 0)
    assert time_step(0.835, 0) == plain
    assert time_step(0.8, -0.035) == pytest.approx(plain, rel=0.1)
