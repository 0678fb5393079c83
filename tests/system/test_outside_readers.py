"""The corners of the formats that koshi writes, judged by their specifications and by other people's readers."""

import html.parser
import json
import shutil

import numpy as np
import pytest
import skrf

from tests.support.models import dipole, uniform_mesh, wire
from tests.support.program import Results, koshi, solve
from tests.support.texts import DIPOLE_OFD


@pytest.mark.parametrize("references", [[50] * 5, [50, 75, 50, 37.5, 100]], ids=["version 1", "version 2"])
def test_touchstone_of_five_ports_at_frequencies_in_any_order(tmp_path, references):
    places = [-20, -10, 0, 10, 20]
    keys = dipole(
        30,
        frequencies=[3, 2, 2.5, 2],
        boundary="mur",
        geometry=[wire([x, 0, -17.5 + x / 2], [x, 0, 17.5]) for x in places],
        ports=[{"at": [x, 0, 0], "axis": "z", "impedance": z} for x, z in zip(places, references, strict=True)],
    )
    results = solve(keys, tmp_path)
    path = results.folder / "sparameters.s5p"
    lines = [line for line in path.read_text("ascii").splitlines() if line[0] != "!"]
    # Each row of the matrix starts a line, and a line has at most four pairs.
    assert [len(line.split()) for line in lines if line[0] not in "#["] == ([9, 2] + [8, 2] * 4) * 3
    heads = ["[Version]", "#", "[Number", "[Number", "[Reference]", "[Network", "[End]"]
    assert [line.split()[0] for line in lines if line[0] in "#["] == (heads if len(set(references)) > 1 else ["#"])
    network, table = skrf.Network(str(path)), results.table("ports")
    assert network.f.tolist() == [2e9, 2.5e9, 3e9] and np.array_equal(network.z0[0], references)
    assert np.allclose(network.s, network.s.transpose(0, 2, 1), atol=0.01)
    z = (table["r_ohm"] + 1j * table["x_ohm"])[table["frequency_hz"] == 3e9]
    assert np.allclose(network.s[2].diagonal(), (z - references) / (z + references), atol=0.02)


def test_vtk_reads_a_volume_off_the_origin_and_a_model_with_no_shapes(tmp_path):
    readers = pytest.importorskip("vtkmodules.vtkIOXML")
    from vtkmodules.util.numpy_support import vtk_to_numpy

    volume = {"type": "near_field", "field": "h", "frequencies": 2.5, "x": [-10, 5], "y": [0, 20], "z": [-5, 5]}
    folder = solve(dipole(mesh=uniform_mesh(5, 20), boundary="mur", geometry=[], outputs=volume), tmp_path).folder
    errors = []

    def read(reader, name):
        reader.AddObserver("ErrorEvent", lambda *_: errors.append(name))
        reader.SetFileName(str(folder / name))
        reader.Update()
        return reader.GetOutput()

    grid = read(readers.vtkXMLRectilinearGridReader(), "near_field_1.vtr")
    assert grid.GetDimensions() == (4, 5, 3) and np.allclose(grid.GetBounds(), np.array([-10, 5, 0, 20, -5, 5]) / 1e3)
    field = np.load(folder / "near_field_1.npy")[0].T.reshape(-1, 3)
    parts = [vtk_to_numpy(grid.GetPointData().GetArray(f"H_{part}_2500000000_Hz")) for part in ("real", "imag", "abs")]
    assert np.array_equal(parts[0] + 1j * parts[1], field) and np.allclose(parts[2], np.linalg.norm(field, axis=1))
    koshi("check", tmp_path / "model.yaml", "-o", folder / "look")
    assert read(readers.vtkXMLUnstructuredGridReader(), "look/geometry.vtu").GetNumberOfCells() <= 1
    assert not errors
    with open(folder / "near_field_1.npy", "rb") as file:
        assert np.lib.format.read_magic(file) == (1, 0)
        np.lib.format.read_array_header_1_0(file)
        assert file.tell() % 64 == 0


def test_near2d_log_holds_the_array_in_openfdtds_columns(tmp_path):
    folder = solve(DIPOLE_OFD.replace("end", "plotnear2d = E Y 0\nend"), tmp_path).folder
    rows = (folder / "near2d.log").read_text().splitlines()[2:]
    field = np.load(folder / "near_field_1.npy")[0].reshape(3, -1).T.astype(complex)
    parts = ["".join(f"{abs(value):11.3e}{np.angle(value, deg=True):9.3f}" for value in node) for node in field]
    assert [row[57:] for row in rows] == parts
    assert rows[1][:57] == f"    0    1  -4.000e-02   0.000e+00  -4.750e-02{np.linalg.norm(field[1]):11.3e}"


TEXTS = [
    "</script><img src=x>",
    "`touch pwned`'; system('touch pwned') #\\",
    '=HYPERLINK("x")',
    "＝1",
    "-inf",
    "a\tb\nc,@d",
]


class Tags(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.seen = []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.seen.append((tag, dict(attributes).get("src", "")[:5]))


def assert_harmless(results):
    assert not results.warned("gnuplot") and not list(results.folder.parent.rglob("pwned"))
    assert ("img", "x") not in Tags(results.folder / "report.html").seen


def as_cells(texts):
    return ["'" + text if text[0] in "=＝-" else text for text in texts]


@pytest.mark.skipif(not shutil.which("gnuplot"), reason="gnuplot is not installed")
def test_names_of_materials_ports_and_probes_stay_text(tmp_path):
    keys = dipole(
        20,
        title="\n".join(TEXTS),
        boundary="mur",
        materials={TEXTS[0]: {"epsilon": 2}},
        excite="together",
        ports=[{"at": [x, 0, 0], "axis": "z", "name": name} for x, name in ((0, TEXTS[1]), (5, TEXTS[5]))],
        probes=[{"at": [5 * n - 15, 5, 0], "axis": "z", "name": name} for n, name in enumerate(TEXTS)],
        run={"steps": 50},
    )
    keys["geometry"].append({"shape": "sphere", "material": TEXTS[0], "center": [-9, -9, 0], "radius": 8})
    results = solve(keys, tmp_path / "`touch pwned` 'é' %s", plots=True)
    assert_harmless(results)
    assert results.summary["title"] == keys["title"]
    assert list(dict.fromkeys(results.table("probes")["name"])) == as_cells(TEXTS)


@pytest.mark.skipif(not shutil.which("gnuplot"), reason="gnuplot is not installed")
def test_headings_and_groups_of_a_table_stay_text(tmp_path):
    def cell(text):
        return '"' + text.replace('"', '""') + '"'

    rows = [f"{x},{2 * x + x % 2},{cell(group)}\n" for group in TEXTS for x in range(4)]
    (tmp_path / "data.csv").write_text(f"{cell(TEXTS[1])},{cell(TEXTS[0])},run\n" + "".join(rows))
    data = {"file": "data.csv", "columns": {"x": TEXTS[1], "y": TEXTS[0]}, "group": "run"}
    name = "-=1 `touch pwned` %n.yaml"
    (tmp_path / name).write_text(
        json.dumps({"koshi": 1, "kind": "fit", "data": data, "model": "a * x", "unknowns": {"a": 1}})
    )
    koshi("run", f"./{name}", "--threads", 1, cwd=tmp_path)
    results = Results(tmp_path / name.replace(".yaml", "-results"))
    assert_harmless(results)
    assert results.summary["title"] == name and results.table("fits")["curve"].tolist() == as_cells(TEXTS)
