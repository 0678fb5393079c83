"""Microstrip and waveguide ports, loss in dielectrics and metals, and the automatic mesh on printed circuits."""

import json
import re

import numpy as np
import pytest
import skrf
from skrf.media import DefinedGammaZ0, MLine, RectangularWaveguide

from tests.support.models import C0, box, dips, microstrip_board, model, turned, wr90
from tests.support.program import koshi, solve

BROAD, NARROW = 22.86e-3, 10.16e-3


def network(results, ports=2):
    return skrf.Network(str(results.folder / f"sparameters.s{ports}p"))


def guide_beta(f, epsilon=1):
    return np.sqrt((2 * np.pi * f / C0) ** 2 * epsilon - (np.pi / BROAD) ** 2)


def test_wr90_has_the_analytic_phase_and_no_reflection(tmp_path):
    results = solve(wr90(), tmp_path)
    n = network(results)
    phase = guide_beta(n.f) * 0.05
    assert np.all(np.abs(np.angle(n.s[:, 1, 0] * np.exp(1j * phase))) < 0.005 * phase)
    assert np.all(n.s_db[:, 0, 0] < -60)
    assert np.allclose(results.table("ports")["reflection_db"][: len(n.f)], n.s_db[:, 0, 0], atol=1e-3)
    assert np.allclose(np.abs(n.s[:, 1, 0]), 1, atol=2e-3)
    assert results.summary["passivity"] < 1.002
    assert results.summary["reciprocity_error"] < 1e-3
    assert results.summary["warnings"] == []
    wave_impedance = 2 * np.pi * n.f * 4e-7 * np.pi / guide_beta(n.f)
    assert np.allclose(results.table("lines")["impedance_ohm"][: len(n.f)], wave_impedance, rtol=0.02)


def test_slab_in_a_turned_guide_with_deembedding(tmp_path):
    """The ports refer to the two faces of a slab that fills the guide, whose S matrix has a closed form."""
    keys = wr90(materials={"slab": {"epsilon": 2.5}}, geometry=[box("slab", [20, 26], [0, 22.86], [0, 10.16])])
    keys = turned(keys)
    keys["ports"][0] |= {"travel": "+y", "deembed": 20}
    keys["ports"][1] |= {"travel": "-y", "deembed": 24}
    n = network(solve(keys, tmp_path))
    outer, inner = guide_beta(n.f), guide_beta(n.f, 2.5)
    step, delay = (outer - inner) / (outer + inner), np.exp(-1j * inner * 6e-3)
    assert np.allclose(n.s[:, 0, 0], step * (1 - delay**2) / (1 - (step * delay) ** 2), atol=0.02)
    assert np.allclose(n.s[:, 1, 0], delay * (1 - step**2) / (1 - (step * delay) ** 2), atol=0.02)


@pytest.mark.parametrize(("low", "high"), [(8, 12.4), (7, 13)])
def test_loss_tangent_holds_across_the_band_and_is_causal(tmp_path, low, high):
    keys = wr90(
        20,
        frequencies={"from": low, "to": high, "points": 7},
        materials={"fill": {"epsilon": 1.5, "loss_tangent": 0.05, "frequency": 10}},
        geometry=[box("fill", [0, 20], [0, 22.86], [0, 10.16])],
    )
    n = network(solve(keys, tmp_path))
    beta = (-np.unwrap(np.angle(n.s[:, 1, 0] * np.exp(1j * guide_beta(n.f, 1.5) * 0.02)))) / 0.02 + guide_beta(n.f, 1.5)
    epsilon = ((beta + 1j * np.log(np.abs(n.s[:, 1, 0])) / 0.02) ** 2 + (np.pi / BROAD) ** 2) / (
        2 * np.pi * n.f / C0
    ) ** 2
    assert np.allclose(-epsilon.imag / epsilon.real, 0.05, rtol=0.025)
    assert np.allclose(epsilon.real, 1.5 * (n.f / 1e10) ** (-0.1 / np.pi), rtol=0.01)


def test_walls_of_real_metal_give_the_guide_its_loss(tmp_path):
    keys = wr90(
        frequencies={"from": 9.9, "to": 10.1, "points": 3},
        materials={"poor": {"conductivity": 2e5}},
        geometry=[box("poor", [0, 50], [-2, 24.86], [-2, 12.16]), box("air", [-1, 51], [0, 22.86], [0, 10.16])],
        mesh={"cells_per_wavelength": 15},
    )
    n = network(solve(keys, tmp_path))
    wanted = RectangularWaveguide(n.frequency, a=BROAD, b=NARROW, rho=1 / 2e5).alpha
    assert np.allclose(-np.log(np.abs(n.s[:, 1, 0])) / 0.05, wanted, rtol=0.05)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"frequencies": [6, 9]}, "carries no wave below"),
        ({"boundary": "pml"}, "has no metal wall"),
        ({"geometry": [box("pec", [0, 9], [0, 22.86], [0, 10.16])]}, "has only metal ahead of it"),
        ({"ports": [{**wr90()["ports"][0], "modes": 2}]}, "only a mode port takes 'modes'"),
        ({"ports": [{**wr90()["ports"][0], "travel": "+y"}, wr90()["ports"][1]]}, "rectangle across its travel"),
        ({"ports": [{**wr90()["ports"][0], "travel": "-x"}, wr90()["ports"][1]]}, "travels out of the mesh"),
        ({"ports": [{**wr90()["ports"][0], "type": "lumped"}]}, "takes no 'travel'"),
    ],
)
def test_mistakes_in_a_waveguide_port(tmp_path, change, message):
    (tmp_path / "model.yaml").write_text(json.dumps(wr90(**change)))
    assert message in koshi("check", tmp_path / "model.yaml", status=2).stderr


def line(length=30, **keys):
    """Half of a 3 mm strip on 1.6 mm of permittivity 4.3, which has twice the impedance of the whole."""
    ends = ((0, "+x"), (length, "-x"))
    defaults = {
        "frequencies": {"from": 2, "to": 6, "points": 5},
        "boundary": {"x": "mur", "y": ["pmc", "mur"], "z": ["pec", "mur"]},
        "mesh": {"margin": 12},
        "materials": {"board": {"epsilon": 4.3}},
        "geometry": [box("board", [0, length], [0, 12], [0, 1.6]), box("pec", [0, length], [0, 1.5], 1.6)],
        "ports": [
            {"type": "microstrip", "from": [x, 0, 0], "to": [x, 0, 1.6], "travel": way, "impedance": 100}
            for x, way in ends
        ],
        "run": {"decay": 1e-3},
    }
    return model(**{**defaults, **keys})


def test_microstrip_has_the_impedance_and_permittivity_of_the_design_formulas(tmp_path):
    results = solve(line(50), tmp_path)
    n, table = network(results), results.table("lines")
    wanted = MLine(n.frequency, w=3e-3, h=1.6e-3, t=None, ep_r=4.3, tand=0, rho=None, diel="frequencyinvariant")
    assert np.allclose(table["effective_permittivity"][:5], wanted.ep_reff_f.real, rtol=0.02)
    # The formulas define impedance by power and current, which agrees with voltage over current only at low frequency.
    assert table["impedance_ohm"][0] / 2 == pytest.approx(wanted.z0[0].real, rel=0.02)
    z, turn = table["impedance_ohm"][:5] / 100, table["beta_rad_per_m"][:5] * 0.05
    step = (z - 1) / (z + 1)
    assert np.allclose(n.s[:, 0, 0], step * (1 - np.exp(-2j * turn)) / (1 - step**2 * np.exp(-2j * turn)), atol=0.02)
    phase = wanted.beta * 0.05
    assert np.all(np.abs(np.angle(n.s[:, 1, 0] * np.exp(1j * phase))) < 0.012 * phase)
    assert results.summary["passivity"] < 1.02


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        ({"travel": "-x"}, 2, "finds no strip"),
        ({"from": [0, 6, 0], "to": [0, 6, 1.6]}, 2, "finds no strip"),
        ({"from": [0, 0, 1.6], "to": [0, 0, 1.6], "type": "mode"}, 2, "rectangle across its travel"),
    ],
)
def test_mistakes_in_a_microstrip_port(tmp_path, change, status, message):
    keys = line(9)
    keys["ports"][0] |= change
    (tmp_path / "model.yaml").write_text(json.dumps(keys))
    assert message in koshi("check", tmp_path / "model.yaml", status=status).stderr


def test_sheens_patch_on_the_papers_mesh_has_its_resonances(tmp_path):
    """The paper's cells have their lines on the strips' rims. openEMS, with lines inside them, gives 7.62."""
    dx, dy = 0.389, 0.4
    keys = microstrip_board(
        [([14 * dx, 46 * dx], [50 * dy, 90 * dy]), ([19 * dx, 25 * dx], [4 * dy, 50 * dy])],
        [0, 60 * dx],
        [0, 100 * dy],
        [(22 * dx, 4 * dy, "+y")],
        mesh={
            "x": {"lines": [0, 60 * dx], "cells": 60},
            "y": {"lines": [0, 100 * dy], "cells": 100},
            "z": {"lines": [0, 0.794, 4.24], "cells": [3, 13]},
        },
        boundary={"x": "mur", "y": "mur", "z": ["pec", "mur"]},
        run={"decay": 1e-2},
    )
    n = network(solve(keys, tmp_path), 1)
    found = dips(n.f, n.s_db[:, 0, 0], -6) / 1e9
    assert found[0] == pytest.approx(7.6, rel=0.007)
    assert np.any((found > 18.0 * 0.97) & (found < 18.4 * 1.03))


def boxed_line(*shapes, metal="pec", kind="microstrip", length=120, **keys):
    """A 4 mm strip, 2 mm above the floor of a closed box, on a mesh that solves in a moment."""
    defaults = {
        "frequencies": {"from": 0.5, "to": 1.5, "points": 3},
        "boundary": "pec",
        "mesh": {
            "x": {"lines": [-4, length + 4], "cells": length // 2 + 4},
            "y": {"lines": [-8, 12], "cells": 20},
            "z": {"lines": [0, 6], "cells": 6},
        },
        "geometry": [*shapes, box(metal, [0, length], [-2, 2], 2)],
        "ports": end_ports(0, kind, length),
        "run": {"decay": 1e-3},
    }
    return model(**{**defaults, **keys})


def end_ports(y, kind, length=120):
    ends = ((0, "+x"), (length, "-x"))
    return [
        {"type": kind, "from": [x, y, 0], "to": [x, y, 2]} | ({} if kind == "lumped" else {"travel": way})
        for x, way in ends
    ]


def layer(material, z, x=(-4, 124)):
    return box(material, list(x), [-8, 12], z)


def test_a_load_on_the_line_is_part_of_the_model(tmp_path):
    results = solve(boxed_line(loads=[{"from": [30, 0, 0], "to": [30, 0, 2], "resistance": 100}]), tmp_path)
    n, table = network(results), results.table("lines")
    bare = DefinedGammaZ0(n.frequency, z0_port=50, z0=table["impedance_ohm"][3:], gamma=2j * np.pi * n.f / C0)
    wanted = bare.line(30, "mm") ** bare.shunt_resistor(100) ** bare.line(90, "mm")
    assert np.allclose(n.s, wanted.s, atol=0.02)
    assert results.summary["warnings"] == []


def test_a_sample_on_the_strip_is_not_taken_for_the_line(tmp_path):
    keys = boxed_line(layer("sample", [2, 5], (40, 80)), materials={"sample": {"epsilon": 10}})
    assert np.allclose(solve(keys, tmp_path).table("lines")["effective_permittivity"], 1, rtol=0.01)


def test_the_foot_of_a_wide_band_does_not_spoil_the_rest(tmp_path):
    table = solve(boxed_line(frequencies={"from": 1e-4, "to": 1.5, "points": 3}), tmp_path).table("lines")
    assert np.allclose(table["effective_permittivity"], 1, rtol=0.01)


LOSSY = {
    "board": {"epsilon": 4, "loss_tangent": 0.05},
    "poor": {"conductivity": 1e5},
    "ferrite": {"permeability": 2, "magnetic_conductivity": 800},
}


@pytest.mark.parametrize(
    ("shapes", "metal"),
    [
        ([], "poor"),
        ([layer("board", [1, 2])], "pec"),
        ([layer("board", [0, 1])], "pec"),
        ([layer("ferrite", [2, 4])], "pec"),
    ],
    ids=["metal", "upper layer", "lower layer", "magnetic cover"],
)
def test_a_line_loses_what_it_does_between_lumped_ports(tmp_path, shapes, metal):
    """Two lengths of line between the same lumped ports give exp(-gamma times their difference) as an eigenvalue."""

    def solved(kind, length):
        keys = boxed_line(*shapes, metal=metal, kind=kind, length=length, materials=LOSSY)
        return solve(keys, tmp_path / f"{kind}{length}")

    long, short = (network(solved("lumped", length)).t for length in (80, 40))
    alpha = np.abs(np.log(np.abs(np.linalg.eigvals(long @ np.linalg.inv(short))))).mean(axis=1) / 0.04
    results = solved("microstrip", 80)
    assert np.allclose(results.table("lines")["alpha_np_per_m"][:3], alpha, rtol=0.03)
    assert np.allclose(np.log(np.abs(np.linalg.eigvals(network(results).t))).max(axis=1), alpha * 0.08, rtol=0.03)


@pytest.mark.parametrize("gap", [1, 2])
def test_coupled_lines_keep_their_coupling(tmp_path, gap):
    """A gap of 1 is a single cell. Lumped ports add under 1 nH. A port that is not driven is a resistor too."""

    def coupler(kind, name, **keys):
        ports = end_ports(0, kind) + end_ports(4 + gap, kind)
        return solve(boxed_line(box("pec", [0, 120], [2 + gap, 6 + gap], 2), ports=ports, **keys), tmp_path / name)

    results = coupler("microstrip", "all")
    s = network(results, 4).s
    assert np.allclose(s[0], network(coupler("lumped", "lumped"), 4).s[0], atol=2 * np.pi * 0.5e9 * 1e-9 / 50)
    assert np.allclose(network(coupler("microstrip", "one", excite=[1]), 4).s[:, :, 0], s[:, :, 0], atol=0.01)
    assert results.summary["warnings"] == []
    assert np.allclose(results.table("lines")["effective_permittivity"], 1, rtol=1e-4)


NEIGHBOUR = box("pec", [0, 120], [3, 9], 2)
FENCE = [{"shape": "wire", "material": "pec", "from": [x, 5, 0], "to": [x, 5, 2]} for x in range(2, 120, 8)]
DEEMBEDDED = {"ports": [port | {"deembed": 10} for port in end_ports(0, "microstrip")]}
POSTS = [box("pec", [x, x + 2], [4, 5], [0, 2]) for x in range(2, 120, 8)]


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ([NEIGHBOUR], "de-embedded as if the metal beside its line were grounded"),
        ([NEIGHBOUR, *FENCE], None),
        ([NEIGHBOUR, *POSTS], None),
        ([box("pec", [0, 120], [-7, 7], 4)], None),
    ],
    ids=["loose", "fence", "posts", "second ground"],
)
def test_what_may_lie_beside_a_de_embedded_line(tmp_path, shapes, message):
    (tmp_path / "model.yaml").write_text(json.dumps(boxed_line(*shapes, **DEEMBEDDED)))
    said = koshi("check", tmp_path / "model.yaml", "--threads", 1).stderr
    assert re.search(message, said) if message else "port" not in said


@pytest.mark.parametrize(
    ("shapes", "keys"),
    [
        ([NEIGHBOUR], {}),
        ([NEIGHBOUR, *FENCE], {}),
        ([box("pec", [0, 120], [-2, 2], 4)], {}),
        ([box("pec", [4, 6], [-6, 6], 4)], {}),
        ([box("pec", [2, 60], [-6, 8], 2)], {}),
        ([], {"loads": [{"from": [4, 2, 0], "to": [4, 2, 2], "resistance": 50}]}),
        ([], {"loads": [{"from": [0, 2, 0], "to": [0, 2, 2], "resistance": 200}]}),
    ],
    ids=["loose", "fence", "broadside", "crossing", "one cell of feed", "near load", "load on the plane"],
)
def test_a_port_leaves_what_lies_round_it_as_it_is(tmp_path, shapes, keys):
    """The two kinds differ by a lumped port's own inductance, which is up to 1.2 nH: 0.045 in S at 300 MHz."""
    keys = keys | {"frequencies": [0.3, 0.4]}
    line, lumped = (network(solve(boxed_line(*shapes, kind=k, **keys), tmp_path / k)) for k in ("microstrip", "lumped"))
    assert np.allclose(line.s[0], lumped.s[0], atol=0.045)
    assert np.allclose(np.sum(np.abs(line.s[0]) ** 2, axis=0), np.sum(np.abs(lumped.s[0]) ** 2, axis=0), atol=0.01)


def test_a_port_at_the_edge_of_an_antennas_ground_takes_little_of_its_power(tmp_path):
    """A window of seven heights there took 7 %."""
    board = [box("board", [-32, 32], [-40, 45], [0, 1.6]), box("pec", [-32, 32], [-40, 45], 0)]
    keys = model(
        frequencies=[2.2, 2.8],
        mesh={"refinement": 0.6},
        materials={"board": {"epsilon": 3.5}},
        geometry=[*board, box("pec", [-20, 20], [0, 31], 1.6), box("pec", [-1.7, 1.7], [-40, 0], 1.6)],
        ports=[{"type": "microstrip", "from": [0, -40, 0], "to": [0, -40, 1.6], "travel": "+y"}],
        outputs=[{"type": "far_field", "frequencies": [2.5], "step": 15}],
    )
    assert solve(keys, tmp_path).table("far_field_peaks")["efficiency"][0] == pytest.approx(1, abs=0.01)
