"""The automatic mesh, and what `koshi check` says about meshes, shapes and ports."""

import json
import re

import numpy as np
import pytest
from scipy.special import ellipk

from tests.support.models import C0, box, dipole, impedance, model, patch, uniform_mesh, wire
from tests.support.program import ROOT, koshi, solve


def check(folder, keys, status=0):
    (folder / "model.yaml").write_text(json.dumps(keys))
    done = koshi("check", folder / "model.yaml", "--threads", 1, status=status)
    return done.stdout + done.stderr


def lines_of(folder, keys):
    """The mesh lines along each axis in mm, from the nodes of near fields."""
    outputs = [{"type": "near_field", "line": {b: 0 for b in "xyz" if b != a}} for a in "xyz"]
    results = solve({**keys, "outputs": outputs, "run": {"steps": 1}}, folder)
    return [1e3 * results.table(f"near_field_{n + 1}")[f"{a}_m"] for n, a in enumerate("xyz")]


def has(lines, position):
    return np.isclose(lines, position, atol=1e-6).any()


def test_lines_follow_the_patch(tmp_path):
    x, y, z = lines_of(tmp_path, patch("fr4"))
    assert has(x, -7) and has(y, 0) and has(z, 0) and has(z, 1.6)
    assert np.sum((z > 1e-6) & (z < 1.6 + 1e-6)) >= 3
    for lines, rim in ((x, 14.25), (y, 18.5)):
        inside, outside = lines[lines < rim][-1], lines[lines > rim][0]
        assert 0.25 < (rim - inside) / (outside - inside) < 0.45
        assert np.diff(lines[np.abs(lines) < 35]).max() < C0 / 3e6 / 4.3**0.5 / 19.5
    for lines in (x, y, z):
        cells = np.diff(lines)
        assert cells.max() < C0 / 3e6 / 19.5
        assert np.exp(np.abs(np.diff(np.log(cells))).max()) < 1.7
    assert x[-1] == pytest.approx(35 + C0 / 2.5e6 / 4)


def test_hints_are_kept_and_an_axis_may_be_given_by_hand(tmp_path):
    hand = {"lines": [-20, 0, 1.6, 20], "cells": [10, 2, 10]}
    mesh = {"largest": 2, "smallest": 0.7, "margin": 10, "y": {"range": [-50, 40]}, "z": hand}
    x, y, z = lines_of(tmp_path, patch("fr4", mesh=mesh))
    assert (x[0], x[-1], y[0], y[-1], len(z)) == pytest.approx((-45, 45, -50, 40, 23))
    assert 0.69 < np.diff(x).min() < np.diff(x).max() < 2.05


def test_nearly_coincident_faces_and_thin_copper_cost_no_time_step(tmp_path):
    def time_step(keys):
        said = check(tmp_path, keys)
        assert "warning" not in said
        return re.search(r"time step (\S+ \w+)", said)[1]

    untidy = patch("fr4")
    untidy["geometry"][1]["z"] = [-0.035, 0]
    untidy["geometry"][2]["z"] = [1.6001, 1.635]
    untidy["geometry"][0]["x"] = [-35.001, 35.002]
    found, wanted = (float(time_step(keys).split()[0]) for keys in (untidy, patch("fr4")))
    assert found == pytest.approx(wanted, rel=0.02)


def test_narrow_slot_gets_its_cells_or_a_warning(tmp_path):
    slotted = patch("fr4")
    slotted["geometry"].append(box("air", [2, 2.3], [-10, 10], 1.6, name="slot"))
    x = lines_of(tmp_path, slotted)[0]
    assert np.sum((x > 2) & (x < 2.3)) >= 3
    assert "'slot' has a strip or gap of 300" in check(tmp_path, {**slotted, "mesh": {"smallest": 0.5}})


def stripline(width, **mesh):
    """A strip midway between plates 4 mm apart, in air. Only its half above y = 0 is solved."""
    return model(
        frequencies=[3],
        boundary={"x": "pec", "y": ["pmc", "pec"], "z": "pec"},
        mesh={"x": {"lines": [0, 40], "cells": [20]}, "y": {"range": [0, 14]}, "z": {"range": [0, 4]}, **mesh},
        geometry=[box("pec", [2, 38], [0, width / 2], 2)],
        ports=[{"type": "microstrip", "from": [2, 0, 0], "to": [2, 0, 2], "travel": "+x", "impedance": 200}],
        run={"decay": 1e-3},
    )


def test_rims_of_a_strip_act_where_they_are_at_any_width(tmp_path):
    """Cohn's exact impedance of a thin stripline. The last mesh has a line on the rim, as one made by hand would."""

    def error(width, **mesh):
        m = np.tanh(np.pi * width / 8) ** 2
        return (
            solve(stripline(width, **mesh), tmp_path).table("lines")["impedance_ohm"][0]
            / (376.73 / 2 * ellipk(1 - m) / ellipk(m))
            - 1
        )

    errors = np.array([error(width) for width in np.linspace(3, 5, 9)])
    assert np.all(np.abs(errors) < 0.015)
    assert np.all(np.abs(np.diff(errors)) < 0.005)
    assert error(4, y={"lines": [0, 2, 14], "cells": [3, 18]}) == pytest.approx(0, abs=0.01)


def test_post_keeps_the_mesh_when_the_frequencies_change(tmp_path):
    keys = model(
        frequencies=[2, 2.5, 3],
        boundary="pml",
        geometry=[wire([0, 0, -27], [0, 0, 27])],
        ports=[{"at": [0, 0, 0], "axis": "z"}],
    )
    results = solve({**keys, "mesh": {"margin": 10}}, tmp_path)
    before, cells = impedance(results)[1], results.summary["cells"]
    (tmp_path / "less.yaml").write_text(json.dumps({**keys, "mesh": {"margin": 10}, "frequencies": [2.5]}))
    koshi("post", results.folder, tmp_path / "less.yaml", "--no-plots")
    assert impedance(results)[0] == before
    assert json.loads((results.folder / "summary.json").read_text())["cells"] == cells


def test_check_names_the_resolution_and_the_cell_that_sets_the_time_step(tmp_path):
    said = check(
        tmp_path, dipole(mesh={**uniform_mesh(5, 60), "y": {"lines": [-60, 0, 0.001, 60], "cells": [12, 1, 12]}})
    )
    assert "at least 20 cells per wavelength" in said
    assert re.search(r"smallest cell, 1 .m from y = 0 to 0.001, sets the time step", said)
    assert "warning: the cell from y = 0 to 0.001" in said


def test_check_shows_a_line_at_zero_without_rounding_error():
    assert re.search(r"from x = (\S+ to 0|0 to \S+), sets", koshi("check", ROOT / "examples/fdtd/bow_ties.yaml").stdout)


def test_sheet_a_hair_off_its_line_is_on_it(tmp_path):
    def with_sheet(x):
        keys = dipole(30, boundary="pec", run={"steps": 300})
        keys["geometry"].append(box("pec", x, [-20, 20], [-17.5, 17.5]))
        return solve(keys, tmp_path)

    assert np.array_equal(impedance(with_sheet(10)), impedance(with_sheet(10 + 1e-12)))
    assert not with_sheet(10 - 1e-12).warned("moved")


DIPOLE = wire([0, 0, -27.5], [0, 0, 27.5], name="arm")
ROD = {"shape": "cylinder", "material": "pec", "name": "rod", "from": [12, 12, -10], "to": [12, 12, 10], "radius": 0.5}


def feed(at, axis="z"):
    return {"ports": [{"name": "feed", "at": at, "axis": axis}]}


@pytest.mark.parametrize(
    ("keys", "status", "message"),
    [
        (feed([0, 0, 500]), 2, "port 'feed': z = 500 is outside the mesh"),
        (feed([70, 0, 0]), 2, "on the side of the PML"),
        (feed([60, 0, 0]), 2, "port 'feed' lies in the mesh's pml wall"),
        (feed([2.5, 0, 2.5], "x"), 0, "port 'feed' touches a conductor at one end only"),
        (feed([20, 0, 0]), 0, "port 'feed' touches no conductor"),
        ({**feed([0, 0, 0]), "geometry": [box("pec", [-10, 10], 0, [-12.5, 12.5])]}, 0, "port 'feed' is shorted"),
        ({"geometry": [DIPOLE, box("pec", [100, 110], 0, [0, 5], name="far")]}, 0, "'far' paints nothing"),
        ({"geometry": [DIPOLE, ROD]}, 0, "'rod' lies between mesh lines and was moved"),
        (
            {"geometry": [wire([3, 0, -27.5], [3, 0, 27.5], name="arm")]},
            0,
            "'arm' lies between mesh lines and was moved 2 mm",
        ),
        (
            {"geometry": [wire([3, 0, -27.5], [3, 0, 27.5], name="arm", radius=0.1)]},
            0,
            "'arm' lies between mesh lines and was moved 2 mm",
        ),
        (
            {"geometry": [DIPOLE, box("ro3010", [10, 30], [10, 30], [0, 20])]},
            0,
            "only 6 cells per wavelength in ro3010",
        ),
        ({"units": {"frequency": "GHz"}}, 0, "millimetres typed as metres"),
        ({"units": {"frequency": "GHz"}, "mesh": {"cells_per_wavelength": 10}}, 0, "wavelengths across"),
        ({"mesh": uniform_mesh(0.01, 60)}, 2, "cells would fit"),
        ({"mesh": {}, "boundary": "pec"}, 2, "nothing says how far the model reaches along x"),
        ({"mesh": {"x": {"cells": 3}}}, 2, "needs the 'lines'"),
        ({"geometry": [{**DIPOLE, "repeat": {"count": 3}}]}, 2, "give 'step' or 'rotate'"),
    ],
)
def test_mistakes_are_named_before_any_step(tmp_path, keys, status, message):
    assert message in check(tmp_path, dipole(**keys), status)
