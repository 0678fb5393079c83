"""The Python package, and through it the C library."""

import copy
import gc
import io
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import skrf

from tests.support.library import ENVIRONMENT, execute, koshi, small_dipole
from tests.support.program import BUILD, ROOT, Results, solve
from tests.system.test_boards import LAMINATE, kicad_line

pytestmark = pytest.mark.filterwarnings("ignore:.*warning.*:UserWarning")


def long_run():
    return koshi.Ising(lattice={"size": 64}, beta=0.4, run={"steps": 1e9})


def test_results_are_those_of_the_command_line(tmp_path):
    model = small_dipole()
    model.add_near_field(plane={"y": 0})
    model["ports.0.name"] = '=SUM(A1), "quoted"\nline'
    model.write(tmp_path / "dipole.yaml")
    theirs, ours = solve(tmp_path / "dipole.yaml", tmp_path), model.run(threads=1)
    assert ours.status == "converged" and {"ports", "near_field_1"} <= set(ours.tables)
    for name in ours.tables:
        for heading, column in theirs.table(name).items():
            if heading != "name":
                np.testing.assert_array_equal(ours.table(name)[heading], column)
    assert ours.table("ports")["name"][0] == model["ports.0.name"]
    for name in ours.arrays:
        np.testing.assert_array_equal(ours.array(name), np.load(theirs.folder / f"{name}.npy"), strict=True)
    assert koshi.Results(theirs.folder).summary == theirs.summary


@pytest.mark.parametrize("impedances", [[50], [50, 50], [50, 75], [50, 75, 100]])
def test_network_is_what_scikit_rf_reads_from_the_file(impedances):
    model = small_dipole(run={"steps": 300})
    model["frequencies"] = np.linspace(2, 3, len(impedances))
    for port, impedance in enumerate(impedances[1:], start=1):
        model.add_wire(material="pec", from_=[8 * port, 8, -25], to=[8 * port, 8, 25 - 7 * port])
        model.add_port(at=[8 * port, 8, 0], axis="z", impedance=impedance)
    results = model.run(threads=1)
    ours, theirs = results.network(), skrf.Network(results.folder / f"sparameters.s{len(impedances)}p")
    for part in ("f", "s", "z0"):
        np.testing.assert_array_equal(getattr(ours, part), getattr(theirs, part))


def test_errors_carry_the_solvers_message(tmp_path):
    model = small_dipole()
    with pytest.raises(koshi.InputError, match="unknown key 'radus' in a shape; did you mean 'radius'"):
        model.add("geometry", shape="sphere", radus=1)
    with pytest.raises(TypeError, match="radus"):
        model.add_sphere(radus=1)
    for value in (float("nan"), 1j, {1, 2}, np.array([1, np.inf]), "a\0b", np.array([1j])):
        with pytest.raises(koshi.InputError):
            model["frequencies"] = value
    assert model.to_dict() == small_dipole().to_dict()
    with pytest.raises(koshi.InputError, match="unknown device"):
        model.run(device="tpu")
    with pytest.raises(koshi.InputError, match="no parameter 'h'"):
        model.run(parameters={"h": 1})
    with pytest.raises(koshi.FileError, match="cannot write"):
        model.write(tmp_path / "absent" / "model.yaml")
    with pytest.raises(koshi.InputError, match="have no far_field.csv"):
        model.run(threads=1).table("far_field")
    model["ports.0.at"] = [0, 0, 500]
    with pytest.raises(koshi.InputError, match=r"outside the mesh.*\n.*at: \[0, 0, 500\]"):
        model.validate()


def test_warnings_point_at_the_caller_and_can_stop_a_run(tmp_path):
    model = small_dipole()
    model.add_box(material="pec", name="astray", x=[500, 600], y=[0, 1], z=[0, 1])
    with pytest.warns(koshi.ModelWarning) as caught:
        assert "10 x 10 x 13 cells" in model.validate()
    assert any("astray" in str(warning.message) and warning.filename == __file__ for warning in caught)
    with warnings.catch_warnings(), pytest.raises(koshi.ModelWarning):
        warnings.simplefilter("error")
        model.run(threads=1)


def test_progress_can_cancel_raise_and_draw(monkeypatch):
    shares = []
    with pytest.raises(koshi.Interrupted):
        long_run().run(threads=1, progress=lambda share, _: shares.append(share) or len(shares) < 3)
    assert len(shares) == 3 and shares == sorted(shares) and 0 <= shares[-1] < 1
    with pytest.raises(ZeroDivisionError):
        long_run().run(threads=1, progress=lambda *_: 1 / 0)
    monkeypatch.setattr(sys.modules["koshi._progress"].Bar, "INTERVAL", 0)
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    small_dipole().run(threads=1, progress=True)
    assert re.search(r"\r\[[# ]{20}\] +\d+ %", sys.stderr.getvalue()) and sys.stderr.getvalue().endswith(" \r")


def test_a_cancelled_run_resumes(tmp_path):
    model = small_dipole(run={"steps": 3000, "decay": 0})
    with pytest.raises(koshi.Interrupted):
        model.run(tmp_path / "out", plots=False, threads=1, progress=lambda share, _: share < 0.01)
    assert koshi.Results(tmp_path / "out").status == "interrupted"
    shares = []
    resumed = model.run(tmp_path / "out", plots=False, threads=1, resume=True, progress=lambda s, _: shares.append(s))
    assert min(share for share in shares if share > 0) > 0.01  # meshing reports a share of 0
    np.testing.assert_array_equal(resumed.s_parameters().s, model.run(threads=1).s_parameters().s)


def test_ctrl_c_stops_a_run(request):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs ignore it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    with pytest.raises(KeyboardInterrupt):
        long_run().run(threads=1, progress=lambda *_: os.kill(os.getpid(), signal.SIGINT))
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_the_library_prints_nothing_and_leaves_nothing(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    found = koshi.fit("a * x", {"a": 1}, {"x": [1, 2, 3], "y": [2, 4.1, 6]})
    with pytest.raises(koshi.InputError, match=r"^model.yaml:\d+:\d+: error: .*'b'"):
        koshi.fit("a * x + b", {"a": 1}, {"x": [1, 2, 3], "y": [2, 4, 6]})
    assert len(list(tmp_path.iterdir())) == 1
    kept = found.results.save(tmp_path / "kept")
    del found
    gc.collect()
    assert list(tmp_path.iterdir()) == [kept.folder] and len(kept.table("residuals")["x"]) == 3
    assert capfd.readouterr() == ("", "")


def test_results_never_show_a_later_run(tmp_path):
    first = small_dipole(44).run(tmp_path / "out", plots=False, threads=1)
    ports = first.table("ports")
    small_dipole(60).run(tmp_path / "out", plots=False, threads=1)
    np.testing.assert_array_equal(first.table("ports")["x_ohm"], ports["x_ohm"])
    with pytest.raises(koshi.InputError, match="no longer holds this run"):
        first.table("waveforms")


def test_damaged_results_are_refused(tmp_path):
    model = small_dipole()
    model.add_near_field(plane={"y": 0})
    folder = model.run(tmp_path / "out", plots=False, threads=1).folder
    readers = {"near_field_1.npy": "array", "waveforms.csv": "table", "sparameters.s1p": "s_parameters"}
    for name, reader in readers.items():
        whole = (folder / name).read_bytes()
        for length in (0, 9, whole.rindex(b" " if reader == "s_parameters" else whole[-3:])):
            (folder / name).write_bytes(whole[:length])
            with pytest.raises(koshi.InputError, match="not as koshi wrote it"):
                getattr(koshi.Results(folder), reader)(*([] if reader == "s_parameters" else [name]))


def test_threads_share_one_model():
    model = koshi.Ising(parameters={"b": 0.4}, lattice={"size": 16}, beta="b", run={"steps": 2000})

    def energy(beta):
        return model.run(parameters={"b": beta}, threads=1).table("observables")["e"][0]

    betas = np.linspace(0.2, 0.6, 6)
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(energy, betas))
    assert together == list(map(energy, betas)) and np.all(np.diff(together) < 0)


def test_a_forked_process_can_use_threads_too():
    script = """if True:
        import multiprocessing
        from tests.support.library import koshi
        def energy(model):
            return model.run(threads=2).table("observables")["e"].tolist()
        model = koshi.Ising(lattice={"size": 16}, beta=[0.2, 0.3, 0.4], run={"steps": 500})
        alone = energy(model)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply_async(energy, [model]).get(timeout=60) == alone)
    """
    assert execute(sys.executable, "-c", script, cwd=ROOT) == "True\n"


def test_a_sweep_has_points():
    model = koshi.Ising(parameters={"L": 4}, sweep={"L": np.array([4, 8])}, lattice={"size": "L"}, beta=0.3)
    model.set_run(steps=200)
    model.set_run(seed=5)
    assert model["run"] == {"steps": 200, "seed": 5}
    assert [point.table("observables")["lx"][0] for point in model.run(threads=1).points] == [4, 8]


def test_studies_run_too():
    model = small_dipole(parameters={"z0": 20}, optimize={"vary": {"z0": {"min": 10, "max": 200}}})
    model["ports.0.impedance"] = "z0"
    model["optimize.minimize"] = "s_db(1, 1, 2.5)"
    best = model.run(study="optimize", threads=1)
    ports = best.table("ports")  # a real reference reflects least when it equals |Z|
    assert best.s_parameters().impedances[0] == pytest.approx(np.hypot(ports["r_ohm"], ports["x_ohm"])[2], rel=0.05)
    model.set_refine(factors=[1, 1.3, 1.6])
    assert "refinement" in model.run(study="refine", threads=1).tables
    with pytest.raises(koshi.InputError):
        long_run().run(study="refine")


def test_fit_agrees_with_the_closed_form():
    random = np.random.default_rng(2)
    x, sigma = np.arange(12, dtype=">i2"), random.uniform(0.1, 0.3, 12)
    y = np.asfortranarray(3 * x + 1 + sigma * random.normal(size=(5, 12)))
    (slopes, _), covariance = np.polyfit(x, y.T, 1, w=1 / sigma, cov="unscaled")
    unknowns = {"steps": {"start": 1, "min": -np.inf}, "b": 0}  # also the name of a column of fits.csv
    batch = koshi.fit("steps * x + b", unknowns, {"x": x, "y": y}, sigma=sigma, starts=np.ones((5, 2)))
    np.testing.assert_allclose(batch.values["steps"], slopes, rtol=1e-9)
    np.testing.assert_allclose(batch.errors["steps"], np.sqrt(covariance[0, 0, 0]), rtol=1e-9)
    assert list(batch.status) == ["converged"] * 5
    masked = np.ma.masked_greater(np.append(y[0], 1e6), 1e5)
    one = koshi.fit("steps * x + b", unknowns, {"x": np.append(x, 12), "y": masked, "sigma": np.append(sigma, 1)})
    assert one.values["steps"] == pytest.approx(slopes[0], rel=1e-9) and one.dof == 10
    with pytest.raises(koshi.InputError, match=r"do not agree \(x \(12,\), y \(12, 5\)\)"):
        koshi.fit("a * x", {"a": 1}, {"x": x, "y": y.T})


def test_files_and_arrays_follow_a_model(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples/fit", tmp_path / "from")
    (tmp_path / "to").mkdir()
    monkeypatch.chdir(tmp_path / "from")
    model = koshi.load("decay.yaml")
    monkeypatch.chdir(tmp_path / "to")
    expected = model.run(threads=1).summary["unknowns"]
    model.write("moved.yaml")
    model.write("../beside.yaml")
    assert "file: from/decay.csv" in (tmp_path / "beside.yaml").read_text()
    assert solve(tmp_path / "to/moved.yaml", tmp_path / "a").summary["unknowns"] == expected

    table = Results(tmp_path / "a/results").table("residuals")
    model["data"] = {"file": np.column_stack([table["t"], table["response"]]), "columns": {"t": 1, "y": 2}}
    model.write("arrays.yaml")
    np.testing.assert_array_equal(np.load("arrays-1.npy"), model["data.file"])
    stored = model.run("out", plots=False, threads=1).folder / "input.yaml"
    for file in (tmp_path / "to/arrays.yaml", stored):
        assert solve(file, tmp_path / "b").summary["unknowns"] == expected
    for twin in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model), model.copy()):
        assert type(twin) is koshi.Fit and twin.run(threads=1).summary["unknowns"] == expected


def test_a_loaded_file_keeps_its_line_numbers(tmp_path):
    (tmp_path / "bad.yaml").write_text("# a comment\nkoshi: 1\nkind: ising\nlattice: {size: 8}\n\nbeta: -1\n")
    model = koshi.load(tmp_path / "bad.yaml")
    with pytest.raises(koshi.InputError, match="bad.yaml:6:7: error"):
        model.run()
    model["beta"] = "1 / 4"
    assert model.evaluate("beta") == 0.25 and model.validate()


def test_a_german_host_gets_the_same_bytes(tmp_path):
    if not shutil.which("localedef") or not os.path.exists("/usr/share/i18n/locales/de_DE"):
        pytest.skip("needs localedef and the sources of the locales")
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"], check=True)
    script = """if True:
        import locale, sys
        from tests.support.library import small_dipole
        locale.setlocale(locale.LC_ALL, sys.argv[1])
        results = small_dipole(50.5).run(threads=2)
        print(locale.localeconv()["decimal_point"], results.table("ports"), (results.folder / "ports.csv").read_text())
    """
    environment = {**ENVIRONMENT, "LOCPATH": str(tmp_path)}
    german, plain = (execute(sys.executable, "-c", script, name, cwd=ROOT, env=environment) for name in ("de_DE", "C"))
    assert german[0] + plain[0] == ",." and german[1:] == plain[1:]


def test_only_the_headers_functions_are_exported():
    declared = set(re.findall(r"^KOSHI_API [^(]*\b(\w+)\(", (ROOT / "solver/koshi.h").read_text(), re.M))
    for options, name in (("-D", "libkoshi.so"), ("-g", "libkoshi.a")):
        listed = execute("nm", options, "--defined-only", BUILD / "lib" / name)
        assert set(re.findall(r"^\w+ \w (\S+)", listed, re.M)) == declared
    wanted = execute("nm", "-D", "--undefined-only", BUILD / "lib/libkoshi.so")
    assert not re.search(r" (_?exit|printf|puts|stdout|setlocale|signal|sigaction|chdir)\b", wanted)
    assert all(name.startswith("koshi_") for name in declared)


def test_a_board_its_part_and_its_measurement_follow_a_model(tmp_path, monkeypatch):
    def write_part(farads):
        rows = (f"{f} 0 {-1 / (2 * np.pi * f * farads) / 50}\n" for f in np.linspace(0.5e9, 6e9, 12))
        (tmp_path / "part.s1p").write_text("# Hz Z RI R 50\n" + "".join(rows))

    (tmp_path / "line.kicad_pcb").write_text(kicad_line())
    (tmp_path / "vna.s1p").write_text("# GHz S DB R 50\n1 -1 0\n2 -4 0\n")
    write_part(2e-12)
    monkeypatch.chdir(tmp_path)
    model = koshi.Fdtd(units={"length": "mm", "frequency": "GHz"}, frequencies=[1, 5], measured="vna.s1p")
    model.set_board(file="line.kicad_pcb", stackup=LAMINATE, parts={"C1": "part.s1p"})
    model.add_port(pad="J1.1")
    model.add_port(pad="J2.1")
    model.add_bands(match_level=-3)
    monkeypatch.chdir(tmp_path.parent)
    for farads in (2e-12, 8e-12):
        write_part(farads)
        results = model.run(output=tmp_path / "results", threads=1, plots=False, resume=True)
        through = 100 / abs(100 + 1 / (2j * np.pi * 1e9 * farads))
        assert abs(results.s_parameters().s[0, 1, 0]) == pytest.approx(through, rel=0.04)
    assert {"bands", "ports"} <= set(results.tables)
