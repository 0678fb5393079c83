"""What an FDTD run writes, judged by outside readers, and `koshi post`."""

import html.parser
import re
import shutil

import numpy as np
import pytest
from PIL import Image

from tests.support.models import C0, model, uniform_mesh, wire
from tests.support.program import KOSHI, Results, koshi, solve
from tests.support.texts import DIPOLE_OFD, DIPOLE_YAML

OUTPUTS = """outputs:
  - {type: far_field, frequencies: [2.5], step: 30}
  - {type: near_field, plane: {y: 0}, frequencies: [2, 2.5], frames: 4}
"""
HOSTILE = "<script>alert(1)</script> `touch pwned` \"a_b^c\" 'x' @y $z \\ &amp;"
needs_gnuplot = pytest.mark.skipif(not shutil.which("gnuplot"), reason="gnuplot is not installed")


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    quoted = "'" + HOSTILE.replace("'", "''") + "'"
    text = DIPOLE_YAML.replace("ダイポール", quoted).replace("name: feed", "name: '=1+`touch pwned`'")
    folder = tmp_path_factory.mktemp("drawn")
    (folder / "model.yaml").write_text(text.replace("name: block", f"name: {quoted}") + OUTPUTS)
    koshi("run", "model.yaml", "-o", "results", "--threads", 1, cwd=folder)
    return Results(folder / "results")


def test_summary_has_the_promised_fields(drawn):
    summary = drawn.summary
    assert (summary["koshi"], summary["kind"], summary["status"]) == (1, "fdtd", "converged")
    assert summary["cells"] == [16, 16, 21] and summary["device"].startswith("cpu") and summary["memory_bytes"] > 0
    assert summary["cells_per_s"] == pytest.approx(16 * 16 * 21 * summary["steps"] / summary["timing"]["solve_s"])
    assert list(drawn.table("ports"))[:6] == ["port", "frequency_hz", "r_ohm", "x_ohm", "reflection_db", "vswr"]
    assert list(drawn.table("far_field"))[:5] == [
        "frequency_hz",
        "theta_deg",
        "phi_deg",
        "gain_dbi",
        "realized_gain_dbi",
    ]


def test_array_and_table_hold_the_same_near_field(drawn):
    field, table = np.load(drawn.folder / "near_field_2.npy"), drawn.table("near_field_2")
    assert field.shape == (2, 3, 17, 1, 22) and abs(field).max() > 0
    assert np.allclose(field[:, 2].ravel(), table["ez_re"] + 1j * table["ez_im"], rtol=1e-6, atol=0)
    assert np.allclose(np.load(drawn.folder / "near_field_2_z.npy"), np.linspace(-0.0525, 0.0525, 22))


def test_hdf5_holds_it_too(drawn):
    if not (drawn.folder / "fields.h5").exists():
        pytest.skip("koshi was built without HDF5")
    with pytest.importorskip("h5py").File(drawn.folder / "fields.h5") as file:
        assert np.array_equal(file["near_field_2/e"], np.load(drawn.folder / "near_field_2.npy"))
        assert list(file["near_field_2/frequency_hz"]) == [2e9, 2.5e9]


def test_vtk_reads_fields_and_geometry(drawn):
    readers = pytest.importorskip("vtkmodules.vtkIOXML")
    from vtkmodules.util.numpy_support import vtk_to_numpy

    def read(reader, name):
        reader.SetFileName(str(drawn.folder / name))
        reader.Update()
        return reader.GetOutput()

    grid = read(readers.vtkXMLRectilinearGridReader(), "near_field_2.vtr")
    assert np.allclose(grid.GetBounds(), [-0.04, 0.04, 0, 0, -0.0525, 0.0525], atol=1e-8)
    arrays = [vtk_to_numpy(grid.GetPointData().GetArray(n)) for n in range(grid.GetPointData().GetNumberOfArrays())]
    for field in np.load(drawn.folder / "near_field_2.npy"):
        for part in (field.real, field.imag):
            assert any(np.array_equal(array, part.T.reshape(-1, 3)) for array in arrays)
    geometry = read(readers.vtkXMLUnstructuredGridReader(), "geometry.vtu")
    assert geometry.GetNumberOfCells() > 0
    assert np.allclose(geometry.GetBounds(), [0, 0.02, 0, 0.02, -0.0275, 0.0275], atol=0.003)


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.links, self.words, self.scripts, self.tag = [], [], [], None
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tag = tag
        self.links += [value for name, value in attributes if name == "src" or tag == "link" and name == "href"]

    def handle_data(self, data):
        (self.scripts if self.tag == "script" else self.words).append(data)


@needs_gnuplot
def test_report_stands_alone_and_keeps_users_text_as_text(drawn):
    page = Page((drawn.folder / "report.html").read_text())
    assert len(page.links) >= 6 and all(link.startswith("data:") for link in page.links)
    assert HOSTILE in page.words and "alert(1)" not in page.scripts
    assert drawn.summary["title"] == HOSTILE and not drawn.warned("gnuplot")
    assert drawn.table("ports")["name"][0].startswith("'=")
    assert not list(drawn.folder.parent.rglob("pwned"))


@needs_gnuplot
def test_pictures_open_and_one_moves(drawn):
    frames = []
    for path in drawn.folder.glob("*.png"):
        with Image.open(path) as picture:
            assert np.asarray(picture.convert("L")).std() > 5, path.name
            frames.append(getattr(picture, "n_frames", 1))
    assert len(frames) >= 6 and 4 in frames


def tables_in(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.csv")}


def test_post_gives_what_a_run_would(tmp_path):
    folder = solve(DIPOLE_YAML + OUTPUTS, tmp_path).folder
    before = tables_in(folder)
    (folder / "ports.csv").unlink()
    koshi("post", folder, "--no-plots")
    assert tables_in(folder) == before

    other = DIPOLE_YAML.replace("points: 3", "points: 7") + OUTPUTS.replace("step: 30", "cut: xz")
    wanted = solve(other, tmp_path / "other").folder
    koshi("post", folder, tmp_path / "other/model.yaml", "--no-plots")
    assert tables_in(folder) == tables_in(wanted) != before


@pytest.mark.parametrize(
    ("old", "new", "fragment"),
    [("[2.5], step", "[2.6], step", "not recorded"), ("{y: 0}", "{y: 10}", "not recorded"), ("1.1", "1.2", "differs")],
)
def test_post_says_what_it_lacks_and_changes_nothing(tmp_path, old, new, fragment):
    folder = solve(DIPOLE_YAML + OUTPUTS, tmp_path).folder
    before = tables_in(folder)
    (tmp_path / "new.yaml").write_text((DIPOLE_YAML + OUTPUTS).replace(old, new))
    assert fragment in koshi("post", folder, tmp_path / "new.yaml", status=2).stderr
    assert tables_in(folder) == before


@pytest.mark.parametrize("values", ["[2]", "[1.5, 3]"])
def test_post_does_not_relabel_the_points_of_a_sweep(tmp_path, values):
    text = DIPOLE_YAML.replace("1.1", "foam") + "parameters: {foam: 1}\nsweep: {foam: [1.5, 2]}\n"
    folder = solve(text, tmp_path).folder
    before = tables_in(folder)
    (tmp_path / "new.yaml").write_text(text.replace("[1.5, 2]", values))
    assert "not the points" in koshi("post", folder, tmp_path / "new.yaml", status=2).stderr
    koshi("post", folder, "--no-plots")
    assert tables_in(folder) == before


def test_post_of_a_sweep_keeps_the_file_that_it_was_given(tmp_path):
    text = DIPOLE_YAML.replace("1.1", "foam") + "parameters: {foam: 1}\nsweep: {foam: [1.5, 2]}\n"
    folder = solve(text, tmp_path).folder
    (tmp_path / "new.yaml").write_text(text.replace("points: 3", "points: 7"))
    koshi("post", folder, tmp_path / "new.yaml", "--no-plots")
    koshi("post", folder, "--no-plots")
    assert len(Results(folder).table("ports")["r_ohm"]) == 2 * 7


def test_post_of_a_sweep_leaves_nothing_of_a_dropped_output(tmp_path):
    text = DIPOLE_YAML.replace("1.1", "foam") + "parameters: {foam: 1}\nsweep: {foam: [1.5, 2]}\n"
    folder = solve(text + "outputs: [{type: far_field, cut: xy, step: 90}]\n", tmp_path, "--no-plots").folder
    before = set(folder.rglob("*"))
    (tmp_path / "new.yaml").write_text(text)
    koshi("post", folder, tmp_path / "new.yaml", "--no-plots")
    dropped = {path for path in before if path.name.startswith("far_field")}
    assert folder / "far_field.csv" in dropped and set(folder.rglob("*")) == before - dropped


def test_post_finds_recorded_frequencies_in_any_order(tmp_path):
    def asking(frequencies):
        return DIPOLE_YAML + (
            "outputs:\n"
            "  - {type: near_field, line: {x: 0, y: 10}, frequencies: 2.9}\n"
            f"  - {{type: near_field, line: {{x: 0, y: 10}}, frequencies: {frequencies}}}\n"
            f"  - {{type: far_field, theta: 60, phi: 0, frequencies: {frequencies}}}\n"
        )

    results = solve(asking([2, 2.8, 2.2, 2.5]), tmp_path)
    near, gain = np.load(results.folder / "near_field_2.npy"), results.table("far_field")["gain_dbi"]
    (tmp_path / "new.yaml").write_text(
        asking([2.5, 2.9, 2, 2.2]).replace("0, frequencies: [2.5, 2.9", "0, frequencies: [2.5")
    )
    koshi("post", results.folder, tmp_path / "new.yaml")
    first = np.load(results.folder / "near_field_1.npy")[0]
    assert np.array_equal(np.load(results.folder / "near_field_2.npy"), [near[3], first, near[0], near[2]])
    assert list(results.table("far_field")["gain_dbi"]) == list(gain[[3, 0, 2]])
    assert (results.folder / "far_field_3.png").exists() == bool(shutil.which("gnuplot"))


def test_a_port_that_gets_back_more_than_it_gave_has_the_worst_vswr(tmp_path):
    """Cut short, a run shows a short wire as reflecting over 100 %; the usual formula would then go negative."""
    text = DIPOLE_YAML.replace("from: 2, to: 3, points: 3", "from: 0.3, to: 3, points: 60").replace(
        "decay: 1e-3", "steps: 200"
    )
    ports = solve(text, tmp_path).table("ports")
    assert ports["reflection_db"].max() > 0
    assert np.array_equal(ports["vswr"] == 1e6, ports["reflection_db"] > -1e-5) and ports["vswr"].min() >= 1


def test_post_refuses_a_damaged_recording(tmp_path):
    folder = solve(DIPOLE_YAML + OUTPUTS, tmp_path).folder
    whole = (folder / "recording.koshi").read_bytes()
    for place in range(0, len(whole), len(whole) // 9):
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 64]) + whole[place + 1 :]):
            (folder / "recording.koshi").write_bytes(damaged)
            assert "solve the model again" in koshi("post", folder, status=2).stderr


def test_converted_file_gives_the_same_numbers(tmp_path):
    text = DIPOLE_OFD.replace("end", "plotfar1d = X 12\nplotnear1d = E Z 0.01 0\nend")
    original = solve(text, tmp_path).folder
    koshi("convert", tmp_path / "model.ofd", "-o", tmp_path / "converted.yaml")
    assert tables_in(solve(tmp_path / "converted.yaml", tmp_path / "again").folder) == tables_in(original)


def test_openfdtd_scripts_keep_working(tmp_path):
    for name in ("ofd", "ofd_post"):
        (tmp_path / name).symlink_to(KOSHI)
    text = DIPOLE_OFD.replace("end", "plotfar1d = X 12\nplotnear2d = E Y 0\nend")
    wanted = solve(text, tmp_path / "plain")
    (tmp_path / "a.ofd").write_text(text)
    done = koshi("-n", 2, "-no-vector", "-out", "a.out", "a.ofd", program=tmp_path / "ofd", cwd=tmp_path)
    log = (tmp_path / "ofd.log").read_text()
    assert "=== normal end ===" in log and log in done.stdout
    rows = re.findall(r"^ +(\d\.\d+e\+09) +(\S+) +(\S+)", log.split("=== input impedance ===")[1], re.MULTILINE)[:3]
    table = wanted.table("ports")
    assert np.allclose(np.array(rows, float).T, [table["frequency_hz"], table["r_ohm"], table["x_ohm"]], atol=1e-3)
    koshi("-out", "a.out", "a.ofd", program=tmp_path / "ofd_post", cwd=tmp_path)
    for name in ("feed.log", "far1d.log", "near2d.log"):
        assert (tmp_path / name).read_bytes() == (wanted.folder / name).read_bytes()
    assert "missing.ofd" in koshi("missing.ofd", program=tmp_path / "ofd", cwd=tmp_path, status=1).stderr


def test_a_plane_wave_has_its_phase_zero_at_the_origin(tmp_path):
    def phasors(x):
        scene = model(
            frequencies=[2],
            mesh=uniform_mesh(5, x, 30, 30),
            boundary="pml",
            geometry=[wire([0, 0, -15], [0, 0, 15])],
            plane_wave={"theta": 90},
            probes=[{"at": [10, 10, 2.5], "axis": "z"}],
            outputs=[{"type": "far_field", "theta": 90, "phi": 0}, {"type": "near_field", "x": 10, "y": 10, "z": 0}],
        )
        results = solve(scene, tmp_path)
        koshi("post", results.folder, "--no-plots")
        near = results.table("near_field_2")
        degrees = [results.table("probes")["voltage_deg"], results.table("far_field")["theta_phase_deg"]]
        return np.concatenate([*np.exp(1j * np.radians(degrees)), near["ez_re"] + 1j * near["ez_im"]])

    centred = phasors((-30, 30))
    np.testing.assert_allclose(phasors((-30, 90)), centred, atol=0.01)
    assert abs(centred[2] - np.exp(2j * np.pi * 2e9 * 0.01 / C0)) < 0.15  # the wire scatters little
