"""Mixed-mode S, group delay, step responses and bands, against scikit-rf and against circuits with closed forms."""

import json
import shutil

import numpy as np
import pytest
import skrf

from tests.support.models import C0, ETA0, box, model, uniform_mesh
from tests.support.program import Results, koshi, solve

PAIRS = [{"name": "near", "positive": 1, "negative": 2}, {"name": "=far", "positive": 3, "negative": 4}]
BAND = {"from": 0.025, "to": 10, "points": 400}


def coupled_strips(**keys):
    """Two strips over a ground, of which one has a stub that turns some of one mode into the other."""
    strips = [box("pec", [0, 30], y, 1) for y in ([1, 3], [-3, -1])]
    return model(
        frequencies=BAND,
        mesh=uniform_mesh(1, (-4, 34), (-8, 10), (0, 6)),
        boundary={"x": "mur", "y": "mur", "z": ["pec", "mur"]},
        materials={"board": {"epsilon": 3}},
        geometry=[box("board", [-1, 31], [-6, 8], [0, 1]), *strips, box("pec", [12, 15], [3, 6], 1)],
        ports=[{"from": [x, y, 0], "to": [x, y, 1]} for x in (0, 30) for y in (2, -2)],
        **keys,
    )


@pytest.fixture(scope="module")
def strips(tmp_path_factory):
    """The outputs are added by `post`, to a run that had none."""
    folder = tmp_path_factory.mktemp("strips")
    outputs = [
        {"type": "mixed_mode", "pairs": PAIRS},
        {"type": "group_delay"},
        {"type": "tdr", "duration": "1 ns"},
        {"type": "tdr", "duration": "1 ns", "pairs": PAIRS},
        {"type": "bands"},
        {"type": "mixed_mode", "pairs": PAIRS[1:]},
    ]
    solved = solve(coupled_strips(), folder)
    assert not {"mixed_mode.csv", "tdr.csv", "group_delay.csv", "bands.csv"} & {p.name for p in solved.folder.iterdir()}
    (folder / "more.yaml").write_text(json.dumps(coupled_strips(outputs=outputs)))
    koshi("post", solved.folder, folder / "more.yaml", "--threads", 1)
    return Results(solved.folder), skrf.Network(solved.folder / "sparameters.s4p")


def curve(results, name, output, to, source, modes):
    table = results.table(name)
    rows = (table["output"] == output) & (table["to_port"] == to) & (table["from_port"] == source)
    rows &= table["modes"] == modes
    assert rows.any()
    return {heading: column[rows] for heading, column in table.items()}


def phasors(rows):
    return 10 ** (rows["s_db"] / 20) * np.exp(1j * np.radians(rows["s_deg"]))


def mixed(network, pairs):
    network = network.copy()
    network.se2gmm(p=pairs)
    return network


def test_mixed_mode_s_is_that_of_scikit_rf(strips):
    results, network = strips
    wanted = mixed(network, 2).s
    modes = [(1, "d"), (2, "d"), (1, "c"), (2, "c")]
    for i, (to, first) in enumerate(modes):
        for j, (source, second) in enumerate(modes):
            rows = curve(results, "mixed_mode", 1, to, source, first + second)
            assert np.abs(phasors(rows) - wanted[:, i, j]).max() < 1e-8
    assert np.abs(wanted[:, 3, 0]).max() > 0.1, "the stub converts"
    rows = curve(results, "mixed_mode", 1, 2, 1, "cd")
    assert (rows["to_name"][0], rows["from_name"][0]) == ("'=far", "near")


def test_ports_outside_the_pairs_stay_single_ended(strips):
    results, network = strips
    rows = curve(results, "mixed_mode", 6, 1, 2, "ds")
    assert np.abs(phasors(rows) - (network.s[:, 2, 0] - network.s[:, 3, 0]) / np.sqrt(2)).max() < 1e-8


def test_group_delay_is_that_of_scikit_rf(strips):
    results, network = strips
    for to, source in [(3, 1), (4, 2)]:
        found = curve(results, "group_delay", 2, to, source, "ss")["delay_s"]
        wanted = network.group_delay[:, to - 1, source - 1].real
        assert np.abs(found / wanted - 1)[4:-1].max() < 0.01


@pytest.mark.parametrize(("output", "modes"), [(3, "ss"), (4, "dd")])
def test_step_responses_are_those_of_scikit_rf(strips, output, modes):
    results, network = strips
    network = (network if modes == "ss" else mixed(network, 2)).extrapolate_to_dc(kind="cubic")
    for to in (1, 2, 3)[: 3 if modes == "ss" else 2]:
        one = skrf.Network(frequency=network.frequency, s=network.s[:, to - 1, 0])
        times, wanted = one.step_response(window="hamming", pad=2000)
        rows = curve(results, "tdr", output, to, 1, modes)
        assert rows["time_s"][-1] == pytest.approx(1e-9, rel=0.02)
        assert np.abs(rows["step"] - np.interp(rows["time_s"], times, wanted)).max() < 0.01


def test_the_plots_are_drawn(strips):
    names = ["differential_1", "common_mode_1", "mode_conversion_1", "group_delay_2", "tdr_3", "tdt_4"]
    assert all((strips[0].folder / f"{name}.png").exists() == bool(shutil.which("gnuplot")) for name in names)


def plate_line(length=90, **keys):
    """Parallel plates of 376.7 ohm between magnetic walls, 0.5 mm square, driven at both ends."""
    across = {"lines": [0, 0.5], "cells": 1}
    defaults = {
        "frequencies": {"from": 0.1, "to": 20, "points": 5},
        "mesh": {"x": {"lines": [0, length], "cells": 4 * length}, "y": {"lines": [0, 0.5], "cells": 2}, "z": across},
        "boundary": {"x": "pmc", "y": "pmc", "z": "pec"},
        "ports": [{"from": [x, 0.25, 0], "to": [x, 0.25, 0.5], "impedance": ETA0} for x in (0, length)],
    }
    return model(**{**defaults, **keys})


def test_reflectometry_finds_a_stretch_of_dielectric(tmp_path):
    keys = plate_line(
        materials={"glass": {"epsilon": 2.25}},
        geometry=[box("glass", [30, 60], [0, 0.5], [0, 0.5])],
        outputs=[{"type": "tdr"}, {"type": "tdr", "rise_time": "80 ps"}],
    )
    results = solve(keys, tmp_path)
    there = 2 * 0.03 / C0
    rows = curve(results, "tdr", 1, 1, 1, "ss")
    impedance = np.interp([there / 2, 1.75 * there], rows["time_s"], rows["impedance_ohm"])
    assert impedance == pytest.approx([ETA0, ETA0 / 1.5], rel=0.01)
    rows = curve(results, "tdr", 2, 2, 1, "ss")
    rising = rows["time_s"] < 0.105 / C0 + 100e-12
    start, middle, end = np.interp(0.96 * np.array([0.1, 0.5, 0.9]), rows["step"][rising], rows["time_s"][rising])
    assert end - start == pytest.approx(80e-12, rel=0.03) and middle == pytest.approx(0.105 / C0, rel=0.01)


def resonator(**keys):
    """L and C in series across the plates, which short them at 503 MHz."""
    load = {"from": [2, 0.25, 0], "to": [2, 0.25, 0.5], "inductance": "200 nH", "capacitance": "0.5 pF"}
    return plate_line(4, loads=[load], frequencies=[0.1, 1.2], **keys)


def test_bands_of_a_notch_filter_do_not_hang_on_the_listed_frequencies(tmp_path):
    results = solve(resonator(outputs=[{"type": "bands"}]), tmp_path)
    f = np.linspace(1e8, 12e8, 110001)
    z = 2j * np.pi * f * 200e-9 + 1 / (2j * np.pi * f * 0.5e-12)
    s11, s21 = np.abs(ETA0 / (ETA0 + 2 * z)), np.abs(2 * z / (ETA0 + 2 * z))
    for to, stopped in [(1, f[s11 > 10**-0.5]), (2, f[s21 < s21.max() * 10**-0.15])]:
        rows = curve(results, "bands", 1, to, 1, "ss")
        assert np.isnan([rows["low_hz"][0], rows["high_hz"][1], *rows["width_hz"]]).all()
        assert [rows["high_hz"][0], rows["low_hz"][1]] == pytest.approx(stopped[[0, -1]], rel=0.003)


def test_band_edges_lie_on_their_levels(strips, tmp_path):
    results, _ = strips
    table = results.table("bands")
    folder = shutil.copytree(results.folder, tmp_path / "results")
    edges = [(n, table[end][n]) for end in ("low_hz", "high_hz") for n in np.flatnonzero(np.isfinite(table[end]))]
    assert len(edges) > 2
    keys = {**coupled_strips(), "frequencies": sorted({edge / 1e9 for _, edge in edges})}
    (tmp_path / "edges.yaml").write_text(json.dumps(keys))
    koshi("post", folder, tmp_path / "edges.yaml", "--threads", 1, "--no-plots")
    network = skrf.Network(folder / "sparameters.s4p")
    for n, edge in edges:
        entry = network.s_db[np.argmin(np.abs(network.f - edge)), int(table["to_port"][n]) - 1]
        assert entry[int(table["from_port"][n]) - 1] == pytest.approx(table["level_db"][n], abs=0.002)


def objective(keys, expression, folder):
    keys = {**keys, "parameters": {"a": 1}}
    keys["optimize"] = {"vary": {"a": {"min": 0, "max": 2}}, "minimize": f"{expression} + 0 * a", "evaluations": 1}
    (folder / "search.yaml").write_text(json.dumps(keys))
    koshi("optimize", folder / "search.yaml", "-o", folder / "search", "--threads", 1, "--no-plots")
    return Results(folder / "search").summary["optimize"]["objective"]


def test_a_search_can_name_the_figures_of_a_network(strips, tmp_path):
    assert objective(plate_line(), "group_delay_ns(2, 1, 5)", tmp_path) == pytest.approx(0.09e9 / C0, rel=0.003)
    assert objective(plate_line(), "bandwidth(1, 1) + band_center(2, 1)", tmp_path) == pytest.approx(19.9 + 10.05)
    wanted = mixed(strips[1], 2).s_db[199]
    found = objective(coupled_strips(), "sdd_db(3, 4, 1, 2, 5) + 10 * scd_db(3, 4, 1, 2, 5)", tmp_path)
    assert found == pytest.approx(wanted[1, 0] + 10 * wanted[3, 0], abs=1e-3)


@pytest.mark.parametrize(
    ("output", "change", "message"),
    [
        ({"type": "mixed_mode"}, {}, "needs its pairs"),
        ({"type": "bands", "pairs": {"positive": 1, "negative": 3}}, {}, "there is no port 3"),
        ({"type": "tdr", "pairs": {"positive": 1, "negative": 1}}, {}, "in a pair already"),
        ({"type": "group_delay"}, {"excite": "together"}, "a run for each port"),
        ({"type": "tdr"}, {"frequencies": [5, 20]}, "starts at 2 GHz or below"),
        ({"type": "tdr", "rise_time": "10 ps"}, {}, "allows a rise time of 44"),
        ({"type": "tdr", "step": 5}, {}, "'step'"),
        ({"type": "far_field", "weights": [1]}, {}, "1 weights for 2 ports"),
        ({"type": "far_field", "weights": [0, 0]}, {}, "every weight is 0"),
        ({"type": "far_field", "correlation": True}, {"excite": "together"}, "a run for each port"),
    ],
)
def test_mistakes_are_refused_before_solving(tmp_path, output, change, message):
    (tmp_path / "model.yaml").write_text(json.dumps(plate_line(outputs=[output], **change)))
    assert message in koshi("check", tmp_path / "model.yaml", status=2).stderr
