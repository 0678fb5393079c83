"""Circuit boards, as KiCad and Gerber files of our own."""

import json
import re
import shutil
import zipfile

import numpy as np
import pytest
import skrf
from PIL import Image

from tests.support.program import ROOT, koshi, solve

EXAMPLE = ROOT / "examples/board/inverted_f.kicad_pcb"
LAMINATE = {"dielectric": {"thickness": 0.5, "epsilon": 3.55}, "mask": {"thickness": 0}}
WIDTH = 1.1  # 50 ohm on that laminate
PADS = {"J1.1": 0.8, "C1.1": 5.2, "C1.2": 6.8, "J2.1": 11.2}


def kicad_line(value="2pF", pieces=1, more=""):
    """A microstrip line, 12 mm long, with a part in its middle."""
    text = "(kicad_pcb (version 20240108) (layers (0 F.Cu signal) (31 B.Cu signal))\n"
    text += "(gr_rect (start 0 0) (end 12 6) (width 0.1) (layer Edge.Cuts))\n"
    text += "(gr_rect (start 0 0) (end 12 6) (width 0) (fill solid) (layer B.Cu))\n"
    for reference in ("J1", "C1", "J2"):
        text += f'(footprint x (at 0 3) (property Reference {reference}) (property Value "{value}")\n'
        for name, x in PADS.items():
            if name.startswith(reference):
                text += f"  (pad {name[-1]} smd rect (at {x} 0) (size 1.2 {WIDTH}) (layers F.Cu))\n"
        text += ")\n"
    for ends in (np.linspace(0.8, 5.2, pieces + 1), np.linspace(6.8, 11.2, pieces + 1)):
        for start, end in zip(ends, ends[1:], strict=False):
            text += f"(segment (start {start} 3) (end {end} 3) (width {WIDTH}) (layer F.Cu))\n"
    return f"{text}{more}(via (at 6 5) (size 0.6) (drill 0.3) (layers F.Cu B.Cu)))\n"


def gerber_line(folder):
    def at(x, y):
        return f"X{round(x * 1e4)}Y{round(y * 1e4)}"

    head = f"%FSLAX34Y34*%\n%MOMM*%\n%ADD10R,1.2X{WIDTH}*%\n%ADD11C,{WIDTH}*%\n%ADD12C,0.6*%\n"
    frame = f"{at(0, 0)}D02*" + "".join(f"{at(*corner)}D01*" for corner in ((12, 0), (12, -6), (0, -6), (0, 0)))
    top = "D10*" + "".join(f"%TO.P,{name.replace('.', ',')}*%{at(x, -3)}D03*" for name, x in PADS.items())
    top += f"%TD*%D11*{at(0.8, -3)}D02*{at(5.2, -3)}D01*{at(6.8, -3)}D02*{at(11.2, -3)}D01*D12*{at(6, -5)}D03*"
    folder.mkdir()
    for name, body in {"line.gtl": top, "line.gbl": f"G36*{frame}G37*", "line.gko": f"D12*{frame}"}.items():
        (folder / name).write_text(f"{head}{body}\nM02*\n")
    (folder / "line.drl").write_text("M48\nMETRIC\nT1C0.3\n%\nT1\nX6.0Y-5.0\nM30\n")


def model(file="line.kicad_pcb", ports=({"pad": "J1.1"}, {"pad": "J2.1"}), more=None, **board):
    return {
        "koshi": 1,
        "kind": "fdtd",
        "units": {"length": "mm", "frequency": "GHz"},
        "frequencies": {"from": 1, "to": 5, "points": 9},
        "board": {"file": file, "stackup": LAMINATE, **board},
        "ports": ports,
        "excite": [1],
        **(more or {}),
    }


def check(folder, keys, *options, status=0):
    (folder / "model.yaml").write_text(json.dumps(keys))
    return koshi("check", folder / "model.yaml", "--threads", 1, *options, status=status)


def transmission(results):
    return np.abs(skrf.Network(str(results.folder / "sparameters.s2p")).s[:, 1, 0])


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("line")
    (folder / "line.kicad_pcb").write_text(kicad_line())
    (folder / "vna.s1p").write_text("# GHz S DB R 50\n0.5 -1 0\n2 -4 0\n3 -7 0\n")
    return solve(model(more={"measured": "vna.s1p"}), folder)


def test_a_capacitor_with_the_boards_value_passes_what_the_circuit_does(solved):
    reactance = 1 / (2 * np.pi * np.array([1e9, 1.5e9]) * 2e-12)
    assert solved.summary["warnings"] == []
    assert 20 * np.log10(transmission(solved)[:2]) == pytest.approx(-10 * np.log10(1 + (reactance / 100) ** 2), abs=0.3)


def test_zipped_gerber_files_and_a_touchstone_part_give_the_same(solved, tmp_path):
    gerber_line(tmp_path / "fab")
    with zipfile.ZipFile(tmp_path / "fab.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for file in (tmp_path / "fab").iterdir():
            archive.writestr(f"fab/{file.name}", file.read_bytes().replace(b"\n", b"\r\n"))
        archive.writestr("__MACOSX/fab/._line.gtl", b"\0\5")
    rows = "# Hz S RI R 75\n"
    for f in np.linspace(0.5e9, 6e9, 12):
        through = 150 / (150 + 1 / (2j * np.pi * f * 2e-12))
        rows += f"{f} " + " ".join(f"{s.real} {s.imag}" for s in (1 - through, through, through, 1 - through)) + "\n"
    (tmp_path / "part.s2p").write_text(rows)
    results = solve(model("fab.zip", parts={"C1": "part.s2p"}), tmp_path)
    assert results.summary["warnings"] == []
    assert transmission(results) == pytest.approx(transmission(solved), rel=2e-3)


def test_results_are_redone_from_their_folder_alone_with_the_measurement(solved, tmp_path):
    shutil.copytree(solved.folder, tmp_path / "moved")
    koshi("post", tmp_path / "moved")
    assert (tmp_path / "moved/sparameters.s2p").read_text() == (solved.folder / "sparameters.s2p").read_text()
    assert "S11, measured" in (tmp_path / "moved/report.html").read_text()
    koshi("check", tmp_path / "moved/input.yaml")


def cells(folder, text, **board):
    (folder / "line.kicad_pcb").write_text(text)
    return [int(n) for n in re.findall(r"(\d+) (?:x|cells)", check(folder, model(**board)).stdout.splitlines()[0])]


def test_the_mesh_does_not_depend_on_how_copper_is_split_nor_resolve_far_routing(tmp_path):
    plain = cells(tmp_path, kicad_line())
    assert cells(tmp_path, kicad_line(pieces=7)) == plain
    tracks = "".join(f"(segment (start 2 {y}) (end 10 {y}) (width 0.1) (layer F.Cu))" for y in (0.3, 0.5, 0.7))
    assert np.prod(cells(tmp_path, kicad_line(more=tracks))) < 1.2 * np.prod(plain)


def test_copper_beside_the_line_is_resolved_unless_vias_stitch_it_to_ground(tmp_path):
    comb = "(segment (start 1 1.9) (end 11 1.9) (width 0.5) (layer F.Cu))"
    comb += "".join(f"(segment (start {x} 1.9) (end {x} 1) (width 0.1) (layer F.Cu))" for x in (2.4, 2.6, 2.8))

    def with_vias(places):
        vias = "".join(f"(via (at {x} 1.9) (size 0.5) (drill 0.2) (layers F.Cu B.Cu))" for x in places)
        return cells(tmp_path, kicad_line(more=comb + vias))[0]

    assert with_vias([1, 4, 7, 10]) + 10 < with_vias([10])


def test_two_planes_that_lie_close_each_keep_their_level(tmp_path):
    plane = "(gr_rect (start 0 0) (end 12 6) (width 0) (fill solid) (layer In2.Cu))"
    text = kicad_line(more=plane).replace("(31 B.Cu", "(1 In1.Cu signal) (2 In2.Cu signal) (31 B.Cu")
    (tmp_path / "line.kicad_pcb").write_text(text)
    stackup = {**LAMINATE, "dielectric 3": {"thickness": 0.07}}
    assert "70 µm from z = 0 to 0.07" in check(tmp_path, model(stackup=stackup)).stdout
    case = [{"shape": "box", "material": "pec", "x": [13, 15], "y": [-4, -2], "z": z} for z in ([-1, 0.064], [0.16, 1])]
    assert " to 0.07, sets" in check(tmp_path, model(stackup=stackup, more={"geometry": case})).stdout


ZONE = "(zone (layer F.Cu) (fill) (polygon (pts (xy 0 0) (xy 12 0) (xy 12 1))))"


@pytest.mark.parametrize(
    ("keys", "more", "message"),
    [
        (model(stackup={}), "", "dielectric 1: {thickness: ? mm, epsilon: ?, loss_tangent: ?}"),
        (model(stackup={"core": {"epsilon": 3}}), "", "no layer 'core'"),
        (model(), ZONE, "error: this zone is not filled"),
        (model(crop={"y": [-6, -1]}), "", "y from 0.00 to 6.00 mm"),
        (model(crop={"x": [0, 9]}), "", "port 2 cannot be placed: it lies outside"),
        (model(ports=[{"pad": "J1.2"}]), "", "it has J1.1"),
        (model(ports=[{"pads": ["J1.1", "C1.1"]}]), "", "copper joins the pads"),
        (model(ports=[{"on_board": [6, 5], "layers": ["F.Cu", "B.Cu"]}]), "", "a via joins"),
        (model(ports=[{"on_board": [2, 1], "layers": ["F.Cu", "B.Cu"]}]), "", "first layer has no copper"),
        (model(parts={"C11": "1 pF"}), "", "did you mean 'C1'"),
    ],
)
def test_faults_are_named(tmp_path, keys, more, message):
    (tmp_path / "line.kicad_pcb").write_text(kicad_line(more=more))
    assert message in check(tmp_path, keys, status=2).stderr


def test_what_is_left_out_is_named_unless_it_is_cropped_away(tmp_path):
    text = "(gr_text a (at 3 5) (layer F.Cu) (effects (font (size 0.5 0.5))))"
    (tmp_path / "line.kicad_pcb").write_text(kicad_line("tbd", more=ZONE + text))
    warnings = check(tmp_path, model(crop={"y": [1.5, 6]})).stderr
    assert "left open: C1 (tbd)" in warnings and "lettering" in warnings


def test_a_gerber_file_of_no_known_layer_is_refused_until_it_is_named(tmp_path):
    gerber_line(tmp_path / "fab")
    (tmp_path / "fab/line.gbl").rename(tmp_path / "fab/film2.art")
    assert "which layer 'film2.art' is" in check(tmp_path, model("fab"), status=2).stderr
    assert "warning" not in check(tmp_path, model("fab", layers={"film2.art": "B.Cu"})).stderr


def test_a_damaged_layer_is_refused_whatever_its_ending(tmp_path):
    gerber_line(tmp_path / "fab")
    (tmp_path / "fab/line.g2").write_bytes((tmp_path / "fab/line.gbl").read_bytes().replace(b"G37", b"\0G37"))
    assert re.search(r"line\.g2:.*(zero|binary|not text)", check(tmp_path, model("fab"), status=2).stderr)


def test_a_starter_is_a_model_and_its_layers_are_drawn(tmp_path):
    koshi("convert", EXAMPLE, "-o", tmp_path / "model.yaml")
    text = (tmp_path / "model.yaml").read_text()
    assert '  - {pad: "J1.1"}' in text and "dielectric 1: {thickness: 0.8, epsilon: 4.4" in text
    (tmp_path / "model.yaml").write_text(text.replace("to: 6", "to: 3"))
    koshi("check", tmp_path / "model.yaml", "-o", tmp_path / "out", "--threads", 1)
    shares = np.bincount(np.array(Image.open(tmp_path / "out/layer_2_read.png")).ravel())
    assert shares[2] / shares[1:].sum() == pytest.approx(29.4 * 19.7 / (30 * 28), rel=5e-3)
    assert (tmp_path / "out/layer_1_meshed.png").exists()
