"""`excite` as a list of ports."""

import json

import numpy as np
import pytest
import skrf

from tests.support.models import ETA0, box, impedance, model
from tests.support.program import koshi, solve

PAIR = {"positive": 1, "negative": 2}


def tee(**keys):
    """Three ports on parallel plates, with a step in them so that no two entries of S are alike."""
    places = {"left": 0, "middle": 35, "right": 100}
    defaults = {
        "frequencies": {"from": 2, "to": 3, "points": 5},
        "mesh": {a: {"lines": [0, 5 * cells], "cells": cells} for a, cells in zip("xyz", (20, 2, 1), strict=True)},
        "boundary": {"x": "pmc", "y": "pmc", "z": "pec"},
        "materials": {"step": {"epsilon": 3}},
        "geometry": [box("step", [60, 70], [0, 10], [0, 5])],
        "ports": [{"name": n, "from": [x, 5, 0], "to": [x, 5, 5], "impedance": ETA0 / 8} for n, x in places.items()],
        "probes": [{"from": [80, 5, 0], "to": [80, 5, 5]}],
        "outputs": [{"type": "near_field", "line": {"y": 5, "z": 2.5}, "frequencies": [2.5]}],
    }
    return model(**{**defaults, **keys})


def matrix(results):
    return skrf.Network(str(results.folder / "sparameters.s3p")).s


@pytest.mark.parametrize(("listed", "driven"), [(["right", 2], [1, 2]), ([2], [1])])
def test_listed_ports_give_their_rows_and_columns_of_s_and_their_own_results(tmp_path, listed, driven):
    whole, part = solve(tee(), tmp_path / "whole"), solve(tee(excite=listed), tmp_path / "part", plots=True)
    known = np.isin(np.arange(3), driven)
    known = known[:, None] | known[None, :]
    assert np.isnan(matrix(part)[:, ~known]).all()
    assert abs(matrix(part) - matrix(whole))[:, known].max() < 0.03
    assert abs(matrix(part) - matrix(whole))[:, driven, driven].max() < 0.002
    assert part.summary["steps"] < whole.summary["steps"] * (len(driven) + 0.5) / 3
    numbers = {port + 1 for port in driven}
    for table, column in {"ports": "port", "coupling": "port", "waveforms": "excited_port"}.items():
        assert set(part.table(table)[column]) == numbers
    assert np.array_equal(impedance(part, 2), impedance(whole, 2))
    name = "near_field_1_port2.npy" if len(driven) > 1 else "near_field_1.npy"
    assert np.array_equal(np.load(part.folder / name), np.load(whole.folder / "near_field_1_port2.npy"))

    before = matrix(part)
    koshi("post", part.folder, "--no-plots")
    assert np.array_equal(matrix(part), before, equal_nan=True)


def test_a_driven_pair_gives_its_rows_and_columns_of_mixed_mode_s(tmp_path):
    outputs = [{"type": "mixed_mode", "pairs": [PAIR]}, {"type": "group_delay"}]
    whole = solve(tee(outputs=outputs), tmp_path / "whole").table("mixed_mode")
    results = solve(tee(outputs=outputs, excite=[1, 2]), tmp_path / "part")
    part, known = results.table("mixed_mode"), whole["modes"] != "ss"
    assert list(part["modes"]) == list(whole["modes"][known])
    assert 10 ** (part["s_db"] / 20) == pytest.approx(10 ** (whole["s_db"][known] / 20), abs=0.03)
    assert np.isfinite(results.table("group_delay")["delay_s"]).all()


def test_an_idle_port_that_reflects_is_warned_of_and_does_not_spoil_the_driven_ones(tmp_path):
    keys = tee()
    keys["ports"][2]["resistance"] = 60
    whole, part = solve(keys, tmp_path / "whole"), solve({**keys, "excite": [1, 2]}, tmp_path / "part")
    assert part.warned("not driven sends back")
    assert abs(matrix(part) - matrix(whole))[:, :2, :2].max() < 0.01


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"excite": [4]}, "there is no port 4"),
        ({"excite": ["rigth"]}, "did you mean 'right'"),
        ({"excite": [[1]]}, "no port's name or number"),
        ({"excite": []}, "drives no port"),
        ({"excite": "togther"}, "did you mean 'together'"),
        ({"excite": [1], "outputs": [{"type": "bands"}]}, "a run for each port"),
        ({"excite": [1], "outputs": [{"type": "mixed_mode", "pairs": [PAIR]}]}, "add both to 'excite'"),
        (
            {
                "excite": [1],
                "parameters": {"a": 1},
                "optimize": {"vary": {"a": {"min": 0, "max": 2}}, "minimize": "s_db(3, 2, 2.5)"},
            },
            "port 2 is not driven",
        ),
    ],
)
def test_mistakes_are_named(tmp_path, keys, message):
    (tmp_path / "model.yaml").write_text(json.dumps(tee(**keys)))
    assert message in koshi("check", tmp_path / "model.yaml", status=2).stderr
