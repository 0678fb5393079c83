"""Mistakes in a model file get an error or a warning with their position, in YAML and in .ofd."""

import json
import math
import os
import re

import pytest

from tests.support.models import dipole, impedance, uniform_mesh
from tests.support.program import koshi, solve
from tests.support.texts import DIPOLE_OFD, DIPOLE_YAML

REFUSED_YAML = [  # what is replaced, by what, the line of the error, and part of its message
    ("boundary:", "boundry:", 9, "did you mean 'boundary'"),
    ("boundary: mur", "boundary: mur\nboundary: pec", 10, "already given on line 9"),
    ("boundary: mur", "boundary: pnl", 9, "did you mean 'pml'"),
    ("shape: wire", "shape: wier", 13, "did you mean 'wire'"),
    ("material: foam", "material: faom", 12, "did you mean 'foam'"),
    ("epsilon: 1.1", 'epsilon: "2,2"', 10, "comma"),
    ("epsilon: 1.1", "epsilon: 2,2", 10, "comma"),
    ("epsilon: 1.1", "epsilon: max(1, 2)", 10, "quotes"),
    ("epsilon: 1.1", "epsilon: 1 / 0", 10, "finite"),
    ("epsilon: 1.1", "epsilon: -2", 10, "epsilon"),
    ("to: 3,", "to: 3 mm,", 4, "frequency"),
    ("  y: {", "\ty: {", 7, "tab"),
    ("at: [0, 0, 0]", "at: [0, 0, 500]", 15, "outside the mesh"),
    ("at: [0, 0, 0]", "at: [40, 0, 0]", 15, "wall"),
    ("at: [0, 0, 0]", "at: [0, 0]", 15, "three"),
    ("run: {", "run: {time_step: 20 ps, ", 16, "limit"),
    ("run: {", "run: {check_every: 0, ", 16, "check_every"),
    ("boundary: mur", "boundary: pml\npml: {layers: 0}", 10, "layers"),
    ("boundary: mur", "boundary: {x: [periodic, pec]}", 9, "periodic"),
    ("x: {lines: [-40, 40]", "x: {lines: [40, -40]", 6, "rise"),
    ("cells: [16]}", "cells: [50000]}", 6, "would fit"),
    (
        "ports:\n  - {name: feed, at: [0, 0, 0], axis: z}",
        "plane_wave: {theta: 90, polarization: 0}",
        14,
        "polarization",
    ),
    ("koshi: 1", "koshi: 2", 1, "newer"),
    ("{from: 2, to: 3, points: 3}", "\n  - 5\n    - 2", 5, "read as one value, '5 - 2'"),
    ("{from: 2, to: 3, points: 3}", "5\n  - 2", 4, "read as one value, '5 - 2'"),
    ("{from: 2, to: 3, points: 3}", "\n  - 6 - 1\n    - 2", 5, "read as one value, '6 - 1 - 2'"),
    ("epsilon: 1.1", 'epsilon: "1\\01"', 10, "zero byte"),
    ("ダイポール", '"C:\\Users\\me"', 17, "single quotes"),
    ("name: feed", 'name: "feed', 15, "never closed"),
    ("ダイポール", "!include title.txt", 17, "'!include' is a YAML tag"),
    ("{foam: {epsilon: 1.1}}", "{base: &b {epsilon: 1.1}, foam: {<<: *b}}", 10, "does not merge"),
    ("boundary: mur", "// walls\nboundary: mur", 9, "start the line with #"),
]

WARNED_YAML = [
    ("axis: z", "axis: x", "feed"),
    ("at: [0, 0, 0]", "at: [20, 20, 0]", "feed"),
    ("x: [10, 20], y: [10, 20]", "x: [100, 120], y: [10, 20]", "'block' paints nothing"),
    ("  z: {lines: [-52.5, 52.5], cells: [21]}\nboundary: mur", "boundary: {z: [pec, pml]}", "at z = -27.5"),
    ("x: [10, 20], y", "x: 10-20, y", "'10-20' is read as a subtraction"),
    ("length: mm", "length: m", "cells per wavelength"),
    ("epsilon: 1.1", "epsilon: 40", "cells per wavelength"),
    ("x: {lines: [-40, 40], cells: [16]}", "x: {lines: [-40, 0, 0.01, 40], cells: [8, 1, 8]}", "time step"),
    ("{from: 2, to: 3, points: 3}", "[2,45]", "comma"),
]

REFUSED_OFD = [
    ("frequency1 =", "frequncy1 =", 10, "frequency1"),
    ("geometry = 1 1 ", "geometry = 1 7 ", 8, "shape"),
    ("geometry = 2 1 ", "geometry = 3 1 ", 7, "material"),
    ("geometry = 2 1 ", "geometry = 256 1 ", 7, "256 is not defined"),
    ("material = 1 1.1", "material = 3 1.1", 6, "kind"),
    ("material = 1 1.1", "material = 1 2,2", 6, "point for decimals"),
    ("material = 1 1.1", "material = 1 high", 6, "number"),
    ("2e9 3e9", "2GHz 3GHz", 10, "takes no units"),
    ("2e9 3e9 2", "2 GHz 3 GHz 2", 10, "takes no units"),
    ("end", "load = Z 0 0 0.01 L 10 nH\nend", 13, "takes no units"),
    ("end", "pulsewidth = 0.5 ns\nend", 13, "takes no units"),
    ("solver = 600 50 1e-3", "solver = 600", 12, "3"),
    ("solver = 600 50", "solver = 600 0", 12, "1"),
    ("Z 0 0 0", "Z 0 0 5", 9, "outside the mesh"),
    ("Z 0 0 0", "Z 0.04 0 0", 9, "wall"),
    (
        "Z 0 0 0 1 0 50",
        "Z 0.05 0 0 1 0 50\nabc = 1 5 2 1e-5",
        9,
        "port 1: x = 0.05 is outside the mesh (-0.04 to 0.04), on the side of the PML",
    ),
    (" 16 ", " 50000 ", 3, "cells would fit"),
    ("end", "timestep = 2e-11\nend", 13, "limit"),
    ("end", "abc = 1 0 2 1e-5\nend", 13, "1"),
    ("feed = Z 0 0 0 1 0 50", "planewave = 90 0 0", 9, "polari"),
]

WARNED_OFD = [
    ("end", "tpa = 1 2\nend", "'tpa' is not an OpenFDTD key"),
    ("Z 0 0 0", "Z -0.02 0 0", "voltage"),
    ("Z 0 0 0", "Z -0.03 0 0", "port 1 touches no conductor"),
    ("Z 0 0 0", "X 0.0025 0 0.0025", "port 1 touches a conductor at one end only"),
    ("1 1 0 0 0 0", "1 1 -0.01 0.01 0 0", "port 1 is shorted"),
    ("end", "geometry = 1 13 -0.012 -0.011 -0.012 -0.011 0 0.01\nname = rod\nend", "'rod' paints nothing"),
    (
        "0 0 -0.0275 0.0275",
        "0.003 0.003 -0.0275 0.0275\nname = arm",
        "'arm' lies between mesh lines and was moved 2 mm",
    ),
    ("material = 1 1.1", "material = 1 40", "only 3.2 cells per wavelength in material_2"),
    ("-0.04 16 0.04", "-40 16 40", "millimetres typed as metres"),
    ("xmesh = -0.04 16", "xmesh = -0.04 8 0 1 1e-5 8", "the cell from x = 0 to 1e-05"),
    ("0.01 0.02 0 0.01", "0.01 0.04 0 0.01\nabc = 1 5 2 1e-5", "shape 1 runs into the PML"),
    ("1 0 50", "1 0 7 5", "'5' is past the end of 'feed = "),
    ("0 0.01\n", "0 0 .01\n", "'.01' is past the end of 'geometry = "),
    ("0.01 0.02 0.01 0.02 0 0.01", "0.1 0.2 0.01 0.02 0 0.01", "paints nothing"),
    ("feed = Z 0 0 0 1 0 50", "planewave = 45 0 1\npbc = 1 0 0", "periodic"),
]


def check(tmp_path, text, old, new, status):
    assert old in text
    path = tmp_path / ("model.ofd" if text is DIPOLE_OFD else "model.yaml")
    path.write_text(text.replace(old, new))
    return koshi("check", path.name, cwd=tmp_path, status=status).stderr


@pytest.mark.parametrize(
    ("text", "old", "new", "line", "fragment"),
    [(DIPOLE_YAML, *row) for row in REFUSED_YAML] + [(DIPOLE_OFD, *row) for row in REFUSED_OFD],
    ids=[row[1] for row in REFUSED_YAML + REFUSED_OFD],
)
def test_refused(tmp_path, text, old, new, line, fragment):
    message = check(tmp_path, text, old, new, 2).splitlines()[-1]
    assert re.fullmatch(rf"model\.\w+:{line}:\d+: error: .+; .+", message) and fragment in message, message


@pytest.mark.parametrize(
    ("text", "old", "new", "fragment"),
    [(DIPOLE_YAML, *row) for row in WARNED_YAML] + [(DIPOLE_OFD, *row) for row in WARNED_OFD],
    ids=[row[1] for row in WARNED_YAML + WARNED_OFD],
)
def test_warned(tmp_path, text, old, new, fragment):
    assert fragment not in check(tmp_path, text, old, old, 0)
    messages = check(tmp_path, text, old, new, 0)
    assert re.search(rf"^model\.\w+:\d+:\d+: warning: .*{re.escape(fragment)}", messages, re.MULTILINE), messages


def shouted(text):
    return re.sub(r"^[a-z]\w*", lambda key: key.group().upper(), text, flags=re.MULTILINE)


AS_SAVED = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "Shift-JIS": lambda text: text.encode("shift_jis"),
    "no last line end": lambda text: text.rstrip().encode(),
    "trailing blanks": lambda text: text.replace("\n", "  \n\n").encode(),
}
OFD_AS_TYPED = {
    "no blanks": lambda text: text.replace(" = ", "=").encode(),
    "tabs": lambda text: text.replace(" ", "\t").encode(),
    "upper case": lambda text: shouted(text).encode(),
    "empty first line": lambda text: ("\r\n" + text).encode(),
}


@pytest.mark.parametrize(
    ("text", "name", "forms"),
    [(DIPOLE_YAML, "模型 1.yaml", {}), (DIPOLE_OFD, "模型 1.OFD", OFD_AS_TYPED)],
    ids=["yaml", "ofd"],
)
def test_files_as_people_save_them_give_the_same_numbers(tmp_path, text, name, forms):
    clean = (solve(text, tmp_path).folder / "ports.csv").read_bytes()
    for form, save in {**AS_SAVED, **forms}.items():
        (tmp_path / name).write_bytes(save(text))
        results = solve(tmp_path / name, tmp_path)
        assert (results.folder / "ports.csv").read_bytes() == clean, form
        assert results.summary["title"] == "ダイポール", form


def test_json_as_python_writes_it_and_an_expression_over_two_lines(tmp_path):
    title = "📡 \\ud83d\\udce1 é"
    assert solve(dipole(20, title=title, run={"steps": 2}), tmp_path).summary["title"] == title
    text = DIPOLE_YAML.replace("{from: 2, to: 3, points: 3}", "!!float 2 * 2\n  - 1.5")
    assert solve(text, tmp_path).table("ports")["frequency_hz"].tolist() == [2.5e9]


@pytest.mark.parametrize(("dropped", "table"), [("frequency1", "far_field"), ("frequency2", "ports")])
def test_either_frequency_list_is_enough(tmp_path, dropped, table):
    text = re.sub(rf"{dropped} = .*", "plotfar0d = 90 0 1" if table == "far_field" else "", DIPOLE_OFD)
    assert len(solve(text, tmp_path).table(table)["frequency_hz"]) > 0


@pytest.mark.parametrize(
    ("frequencies", "table"),
    [
        ({}, "ports"),
        ({"frequencies": None, "outputs": {"type": "far_field", "frequencies": 2.5, "step": 90}}, "far_field"),
    ],
)
def test_either_frequency_list_is_enough_in_yaml(tmp_path, frequencies, table):
    keys = {key: value for key, value in dipole(30, **frequencies).items() if value}
    assert 2.5e9 in solve(keys, tmp_path).table(table)["frequency_hz"]


def test_ofd_sheet_a_hair_off_its_lines_is_on_them(tmp_path):
    def with_sheet(off):
        numbers = [-0.01 + off] * 2 + [-0.02 + off, 0.02 - off, -0.0175 + off, 0.0175 - off]
        results = solve(DIPOLE_OFD.replace("end", f"geometry = 1 1 {' '.join(map(repr, numbers))}\nend"), tmp_path)
        assert not results.warned("moved")
        return (results.folder / "ports.csv").read_bytes()

    assert (
        with_sheet(0)
        == with_sheet(1e-15)
        == with_sheet(-1e-15)
        != (solve(DIPOLE_OFD, tmp_path).folder / "ports.csv").read_bytes()
    )


CLOSED = {
    "closed.yaml": DIPOLE_YAML.replace("mur", "pec").replace("run: {", "run: {steps: 200, "),
    "closed.ofd": DIPOLE_OFD.replace("end", "pbc = 1 1 1\nend"),
}


@pytest.mark.parametrize("name", CLOSED)
def test_the_step_limit_is_said_plainly(tmp_path, name):
    (tmp_path / name).write_text(CLOSED[name])
    done = koshi("run", name, "--no-plots", "--threads", 1, cwd=tmp_path)
    assert "step limit" in done.stdout and "step limit" in (tmp_path / "closed-results/report.html").read_text()
    assert '"max_steps"' in (tmp_path / "closed-results/summary.json").read_text()


def test_ofd_fields_that_blow_up_stop_the_run_and_blame_the_material(tmp_path):
    (tmp_path / "gain.ofd").write_text(DIPOLE_OFD.replace("1 1.1 0 1 0", "2 1 -3e11 0 1e9"))
    message = koshi("run", "gain.ofd", "--no-plots", "--threads", 1, cwd=tmp_path, status=1).stderr.splitlines()[-1]
    assert re.fullmatch(r"gain.ofd:6:1: error: the fields blew up by step 1?\d1, near .* amplifies waves; .*", message)
    files = [path for path in (tmp_path / "gain-results").iterdir() if path.name != "report.html"]
    assert files and not any(re.search(rb"\b(nan|inf)\b", path.read_bytes(), re.IGNORECASE) for path in files)


@pytest.mark.parametrize("side", [1300, 20000])
def test_a_model_past_the_memory_gets_its_need_the_supply_and_a_mesh_that_fits(tmp_path, side):
    """A cell takes six floats and six ids, and both meshes have over 2^31 cells."""
    (tmp_path / "model.yaml").write_text(json.dumps(dipole(mesh=uniform_mesh(1, side // 2), boundary="mur")))
    if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") > 30 * side**3:
        pytest.skip("this machine has room for the model")
    said = koshi("check", tmp_path / "model.yaml", "--device", "cpu", status=2).stderr
    need, supply, fits = map(float, re.search(r"needs (\S+) GB.* has (\S+) GB; a mesh of about (\d+) x", said).groups())
    assert need == pytest.approx(30e-9 * side**3, rel=0.03)
    assert 0.7 * supply < 30e-9 * (fits + 16) ** 3 < supply


def test_the_mesh_offered_for_a_thin_model_allows_for_its_pml(tmp_path):
    mesh = {**uniform_mesh(1, 15000), "z": {"lines": [-20, 20], "cells": 40}}
    (tmp_path / "model.yaml").write_text(json.dumps(dipole(mesh=mesh, boundary="pml", pml={"layers": 8})))
    said = koshi("check", tmp_path / "model.yaml", "--device", "cpu", status=2).stderr
    supply, *cells = map(float, re.search(r"has (\S+) GB; a mesh of about (\d+) x (\d+) x (\d+)", said).groups())
    in_layers = 16e-9 * cells[0] * cells[1] * 2 * 8  # four floats of state a cell
    assert 0.6 * supply < 30e-9 * math.prod(count + 2 * 8 for count in cells) + in_layers < supply


def small_dipole(**keys):
    """A twentieth of a wavelength at the foot of its band."""
    wide = {"frequencies": [0.3, 6], "mesh": uniform_mesh(5, 20, z=42.5), "pml": {"layers": 16}}
    return dipole(**{**wide, **keys})


def test_a_small_antenna_runs_until_its_resistance_has_settled(tmp_path):
    settled = impedance(solve(small_dipole(run={"steps": 3000, "decay": 0}), tmp_path / "long"))[0].real
    default = solve(small_dipole(), tmp_path)
    assert impedance(default)[0].real == pytest.approx(settled, rel=0.05) and not default.warned("settled")
