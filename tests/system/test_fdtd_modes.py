"""Mode ports against closed forms, on the default mesh and on seeded dimensions."""

import json
import os

import numpy as np
import pytest
import skrf
from scipy.optimize import brentq
from scipy.special import ellipk
from skrf.media import MLine

from tests.support.models import C0, box, model, wr90
from tests.support.program import koshi, solve

ETA0, MU0 = 376.730313, 4e-7 * np.pi
SEEDS = range(int(os.environ.get("KOSHI_TEST_SEEDS", "1")))
NO_GNUPLOT = {"PATH": ""}


def network(results):
    return skrf.Network(str(next(results.folder.glob("sparameters.s*p"))))


def calculated(keys, folder):
    """The rows of lines.csv that `koshi check -o` writes, by port, and its warnings."""
    (folder / "model.yaml").write_text(json.dumps(keys))
    said = koshi("check", folder / "model.yaml", "-o", folder / "lines", "--threads", 1, env=NO_GNUPLOT).stderr
    rows = np.genfromtxt(folder / "lines" / "lines.csv", delimiter=",", names=True)
    return [rows[rows["port"] == port] for port in np.unique(rows["port"])], said


def assert_uniform(results, is_line=False):
    """Gives the network, which for a line with conductors refers to that line's own impedance."""
    n = network(results)
    if is_line:
        n.renormalize(results.table("lines")["impedance_ohm"].reshape(n.nports, -1).T)
    half = n.nports // 2
    assert np.all(n.s_db[:, :half, :half] < -40)
    assert 0.98 < results.summary["passivity"] < 1.005
    assert results.summary["reciprocity_error"] < 0.005
    return n


def rod(material, radius, length):
    return {"shape": "cylinder", "material": material, "from": [0, 0, 0], "to": [0, 0, length], "radius": radius}


def windows(low, high, length, **keys):
    ends = ((0, "+z"), (length, "-z"))
    return [{"type": "mode", "from": [*low, z], "to": [*high, z], "travel": way, **keys} for z, way in ends]


def round_guide(r, band, length=10, metal="pec", **port):
    return model(
        frequencies={"from": band[0], "to": band[1], "points": 5},
        boundary="pec",
        geometry=[box(metal, [-r - 1, r + 1], [-r - 1, r + 1], [0, length]), rod("air", r, length)],
        ports=windows([-r, -r], [r, r], length, **port),
    )


def round_beta(f, r, root=1.841184):
    return np.sqrt((2 * np.pi * f / C0) ** 2 - (root / (r * 1e-3)) ** 2)


def test_a_round_guide_passes_both_polarisations_unmixed(tmp_path):
    results = solve(round_guide(11.9, [8.5, 9.5], 20, modes=2), tmp_path)
    n = assert_uniform(results)
    beta = round_beta(n.f, 11.9)
    assert np.allclose(results.table("lines")["beta_rad_per_m"], np.tile(beta, 4), rtol=0.005)
    assert np.allclose(
        n.s[:, 2:, :2], np.exp(-1j * beta * 0.02)[:, None, None] * np.eye(2), atol=0.005 * beta[0] * 0.02
    )
    assert results.summary["warnings"] == []


@pytest.mark.parametrize("seed", SEEDS)
def test_a_round_guide_of_copper_has_its_modes_and_their_loss(tmp_path, seed):
    r = np.random.default_rng(seed).uniform(4, 30)
    cutoff = 1.841184 * C0 / (2 * np.pi * r) / 1e6
    keys = round_guide(r, [1.52 * cutoff, 1.64 * cutoff], r / 2, "copper", modes=3)
    lines, said = calculated(keys | {"ports": keys["ports"][:1]}, tmp_path)
    f = lines[0]["frequency_hz"]
    k, surface = 2 * np.pi * f / C0, np.sqrt(np.pi * f * MU0 / 5.8e7)
    for line, root in zip(lines, (1.841184, 1.841184, 2.404826), strict=True):
        beta = round_beta(f, r, root)
        factor = 1 if root > 2 else 1 - (beta / k) ** 2 + 1 / (root**2 - 1)
        assert np.allclose(line["beta_rad_per_m"], beta, rtol=0.005)
        assert np.allclose(line["alpha_np_per_m"], surface * k * factor / (r * 1e-3 * ETA0 * beta), rtol=0.05)
        assert np.allclose(line["impedance_ohm"], ETA0 * (beta / k if root > 2 else k / beta), rtol=0.015)
    assert "port" not in said


def slab_mismatch(beta, f, epsilon, thickness, width=22.86e-3):
    """Zero at the transverse resonance of a guide with a slab against one side wall."""
    k = 2 * np.pi * f / C0
    inside, outside = np.sqrt(epsilon * k**2 - beta**2), np.sqrt(k**2 - beta**2 + 0j)
    rest = outside * (width - thickness)
    return (
        np.cos(inside * thickness) * np.sin(rest) / outside + np.sin(inside * thickness) / inside * np.cos(rest)
    ).real


def slab_beta(f, epsilon, thickness):
    grid = np.linspace(0.9999, 0.01, 400) * 2 * np.pi * f / C0 * np.sqrt(epsilon)
    first = np.argmax(slab_mismatch(grid, f, epsilon, thickness) < 0)
    return brentq(slab_mismatch, grid[first], grid[first - 1], (f, epsilon, thickness))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_guide_with_a_slab_along_it(tmp_path, seed):
    epsilon, thickness = np.random.default_rng(seed).uniform([2, 4], [5, 11])
    cutoff = brentq(lambda f: slab_mismatch(0, f, epsilon, thickness * 1e-3), 2e9, 6.55e9) / 1e9
    keys = wr90(
        20,
        frequencies={"from": 1.25 * cutoff, "to": 1.7 * cutoff, "points": 5},  # a guide's usual band starts there
        materials={"slab": {"epsilon": epsilon}},
        geometry=[box("slab", [0, 20], [0, thickness], [0, 10.16])],
    )
    results = solve(keys, tmp_path)
    beta = [slab_beta(f, epsilon, thickness * 1e-3) for f in assert_uniform(results).f]
    assert np.allclose(results.table("lines")["beta_rad_per_m"][:5], beta, rtol=0.005)


def coax(a, b, length, filling, metal="pec", **keys):
    defaults = {
        "frequencies": {"from": 0.5, "to": 6, "points": 12},
        "materials": {"filling": filling},
        "geometry": [rod(metal, 1.25 * b, length), rod("filling", b, length), rod(metal, a, length)],
        "ports": windows([-b, -b], [b, b], length),
    }
    return model(**{**defaults, **keys})


def test_a_round_coax_fed_as_a_microstrip(tmp_path):
    ends = ((0, "+z"), (30, "-z"))
    ports = [{"type": "microstrip", "from": [2.05, 0, z], "to": [0.635, 0, z], "travel": way} for z, way in ends]
    results = solve(coax(0.635, 2.05, 30, {"epsilon": 2.05}, ports=ports), tmp_path)
    assert_uniform(results, is_line=True)
    assert np.all(network(results).s_db[:, 0, 0] < -30)
    assert np.allclose(results.table("lines")["impedance_ohm"], 49.1, rtol=0.015)
    assert np.allclose(results.table("lines")["effective_permittivity"], 2.05, rtol=0.005)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("metal", "tangent"), [("copper", 0), ("pec", 0.002)])
def test_a_coax_has_its_impedance_and_loss(tmp_path, seed, metal, tangent):
    a, ratio, epsilon = np.random.default_rng(seed).uniform([0.3, 2.2, 1.2], [1, 4, 4])
    keys = coax(a, a * ratio, 5, {"epsilon": epsilon, "loss_tangent": tangent}, metal, boundary="pec")
    (line,), _ = calculated(keys | {"ports": keys["ports"][:1]}, tmp_path)
    f, z = line["frequency_hz"], ETA0 * np.log(ratio) / (2 * np.pi * np.sqrt(epsilon))
    resistance = np.sqrt(np.pi * f * MU0 / 5.8e7) * (1 + 1 / ratio) / (2e-3 * np.pi * a) * (metal == "copper")
    assert np.allclose(line["impedance_ohm"], z, rtol=0.015)
    assert np.allclose(
        line["alpha_np_per_m"], resistance / (2 * z) + np.pi * f / C0 * np.sqrt(epsilon) * tangent, rtol=0.05
    )


def cohn(k, epsilon):
    return 30 * np.pi / np.sqrt(epsilon) * ellipk(1 - k**2) / ellipk(k**2)


def stripline(strips, length, b=2, epsilon=2.2, **port):
    """Strips are y ranges, with a port at each end: first all those at x = 0."""
    ends = ((0, "+x"), (length, "-x"))
    return model(
        frequencies={"from": 1, "to": 9, "points": 9},
        boundary={"x": "pml", "y": "pml", "z": "pec"},
        materials={"d": {"epsilon": epsilon}},
        geometry=[box("d", [-3, length + 3], [-5, 5], [0, b]), *(box("pec", [0, length], y, b / 2) for y in strips)],
        ports=[
            {"type": "microstrip", "from": [x, sum(y) / 2, 0], "to": [x, sum(y) / 2, b / 2], "travel": way, **port}
            for x, way in ends
            for y in strips
        ],
    )


@pytest.mark.parametrize(
    ("w", "b", "epsilon"), [(1.66, 2, 2.2), *np.random.default_rng(0).uniform([0.3, 1, 2], [2, 2, 6], (len(SEEDS), 3))]
)
def test_a_stripline_has_cohns_impedance(tmp_path, w, b, epsilon):
    z = cohn(np.tanh(np.pi * w / (2 * b)), epsilon)
    results = solve(stripline([[-w / 2, w / 2]], 10, b, epsilon), tmp_path)
    assert_uniform(results, is_line=True)
    assert np.allclose(results.table("lines")["impedance_ohm"], z, rtol=0.01 if b == 2 else 0.015)
    assert np.allclose(results.table("lines")["effective_permittivity"], epsilon, rtol=0.003)


PAIR = [[0.15, 1.35], [-1.35, -0.15]]
EVEN, ODD = (cohn(np.tanh(0.3 * np.pi) * np.tanh(0.375 * np.pi) ** sign, 2.2) for sign in (1, -1))


@pytest.mark.parametrize("deembed", [2, 0][: len(SEEDS)])
def test_coupled_striplines_give_s_for_each_terminal(tmp_path, deembed):
    n = network(solve(stripline(PAIR, 10.106, deembed=deembed), tmp_path))
    turn = np.exp(-2j * np.pi * n.f / C0 * np.sqrt(2.2) * (10.106 - 2 * deembed) * 1e-3)
    wanted = 0
    for z, sign in ((EVEN, 1), (ODD, -1)):
        step = (z - 50) / (z + 50)
        back, through = np.array([step * (1 - turn**2), turn * (1 - step**2)]) / (1 - (step * turn) ** 2)
        wanted = wanted + np.array([back, sign * back, through, sign * through]).T / 2
    assert np.abs(n.s[:, :, 0] - wanted).max() < 0.01


def test_a_window_on_a_pair_has_its_even_and_odd_modes(tmp_path):
    port = {"type": "mode", "from": [0, -4, 0], "to": [0, 4, 2], "travel": "+x"}
    (even, odd), said = calculated(stripline(PAIR, 10) | {"ports": [port | {"modes": 2}]}, tmp_path)
    assert np.allclose([even["impedance_ohm"], odd["impedance_ohm"]], [[EVEN], [ODD]], rtol=0.015)
    assert "port" not in said
    assert "write 'modes: 2'" in calculated(stripline(PAIR, 10) | {"ports": [port]}, tmp_path)[1]


def microstrip(w, h, epsilon, length, band, **port):
    ends = ((0, "+x"), (length, "-x"))
    return model(
        frequencies={"from": band[0], "to": band[1], "points": 5},
        boundary={"x": "pml", "y": "pml", "z": ["pec", "pml"]},
        materials={"board": {"epsilon": epsilon}},
        geometry=[box("board", [0, length], [-12 * h, 12 * h], [0, h]), box("pec", [0, length], [-w / 2, w / 2], h)],
        ports=[{"type": "microstrip", "from": [x, 0, 0], "to": [x, 0, h], "travel": way, **port} for x, way in ends],
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_an_open_microstrip_has_the_design_formulas_figures_and_reflects_nothing(tmp_path, seed):
    h, ratio, epsilon = np.random.default_rng(seed).uniform([0.3, 0.7, 2], [1.6, 3, 10])
    band = np.array([0.5, 5]) / (h * np.sqrt(epsilon))
    frequencies = skrf.Frequency(*band, 5, "GHz")
    wanted = MLine(
        frequencies, w=ratio * h / 1e3, h=h / 1e3, t=None, ep_r=epsilon, tand=0, rho=None, diel="frequencyinvariant"
    )
    results = solve(microstrip(ratio * h, h, epsilon, 15 * h, band), tmp_path)
    n, table = assert_uniform(results, is_line=True), results.table("lines")
    assert table["impedance_ohm"][0] == pytest.approx(wanted.z0[0].real, rel=0.015)
    assert np.allclose(table["effective_permittivity"][:5], wanted.ep_reff_f.real, rtol=0.015)
    assert np.allclose(n.s[:, 1, 0], np.exp(-1j * table["beta_rad_per_m"][:5] * 15e-3 * h), atol=0.01)


def coplanar(w, gap, thickness=0):
    z = [1.6, 1.6 + thickness]
    return model(
        frequencies={"from": 1, "to": 3, "points": 5},
        boundary="pec",
        mesh={"z": {"range": [0, 6]}},
        materials={"core": {"epsilon": 4.5}},
        geometry=[
            box("core", [-2, 22], [-4, 4], [0, 1.6]),
            box("pec", [0, 20], [-w / 2, w / 2], z),
            box("pec", [-2, 22], [w / 2 + gap, 4], z),
            box("pec", [-2, 22], [-4, -w / 2 - gap], z),
        ],
        ports=[{"type": "microstrip", "from": [0, 0, 0], "to": [0, 0, 1.6], "travel": "+x"}],
    )


@pytest.mark.parametrize(("thickness", "z", "epsilon"), [(0.035, 52.15, 2.581), (0, 56.72, 2.777)])
def test_a_thick_coplanar_line_agrees_with_laplaces_equation(tmp_path, thickness, z, epsilon):
    (line,), _ = calculated(coplanar(0.7, 0.16, thickness), tmp_path)
    assert np.allclose(line["impedance_ohm"], z, rtol=0.015)
    assert np.allclose(line["effective_permittivity"], epsilon, rtol=0.015)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_coplanar_line_without_a_floor_has_the_conformal_maps_impedance(tmp_path, seed):
    w, gap, epsilon = np.random.default_rng(seed).uniform([0.3, 0.1, 2], [1, 0.4, 10])
    edge, h = w / 2 + gap, 3
    sheets = [box("pec", [0, 6], y, 0) for y in ([-w / 2, w / 2], [edge, 15], [-15, -edge])]
    keys = model(
        frequencies=[0.5, 1],
        materials={"core": {"epsilon": epsilon}},
        geometry=[box("core", [0, 6], [-15, 15], [-h, 0]), *sheets],
        ports=[{"type": "mode", "from": [0, -3, -3], "to": [0, 3, 3], "travel": "+x"}],
    )
    (line,), _ = calculated(keys, tmp_path)
    air, board = (
        ellipk(k**2) / ellipk(1 - k**2)
        for k in (w / 2 / edge, np.sinh(np.pi * w / 4 / h) / np.sinh(np.pi * edge / 2 / h))
    )
    effective = 1 + (epsilon - 1) / 2 * board / air
    assert np.allclose(line["impedance_ohm"], 30 * np.pi / (air * np.sqrt(effective)), rtol=0.015)
    assert np.allclose(line["effective_permittivity"], effective, rtol=0.015)


def test_a_cutoff_in_the_band_and_a_mode_that_is_left_out_are_named(tmp_path):
    ports = [port | {"type": "mode"} for port in wr90()["ports"]]
    keys = wr90(frequencies={"from": 10, "to": 14, "points": 5}, ports=ports)
    assert "carries more above about 13.0" in calculated(keys, tmp_path)[1]
    results = solve(keys | {"ports": [port | {"modes": 2} for port in ports]}, tmp_path / "both")
    assert ["cut off below 13.0" in warning for warning in results.summary["warnings"]] == [True, True]
    s = network(results).s
    assert np.allclose(np.abs(s[:, 2, 0]), 1, atol=0.005)
    assert np.abs(s[-1, 3, 1]) == pytest.approx(1, abs=0.005)


def test_ports_that_find_their_modes_on_a_thread_each_give_the_same_bits(tmp_path):
    ports = [port | {"type": "mode", "modes": 2} for port in wr90(10)["ports"]]
    keys = wr90(frequencies=[14, 15], mesh={"x": {"range": [0, 10]}}, ports=ports, run={"steps": 120, "decay": 0})
    alone, shared = (solve(keys, tmp_path / f"threads{n}", "--threads", n) for n in (1, 2))
    for name in ("lines.csv", "waveforms.csv"):
        assert (shared.folder / name).read_bytes() == (alone.folder / name).read_bytes()


def test_the_report_shows_each_mode_without_a_run(tmp_path):
    (tmp_path / "model.yaml").write_text(json.dumps(wr90(10, geometry=[box("fr4", [0, 10], [8, 12], [0, 10.16])])))
    koshi("check", tmp_path / "model.yaml", "-o", tmp_path / "lines", "--threads", 1)
    drawn = {path.stem for path in (tmp_path / "lines").rglob("*.png")}
    assert {"mode_1", "mode_2", "line_impedance", "line_permittivity", "line_loss"} <= drawn
    assert "Lines and guides" in (tmp_path / "lines" / "report.html").read_text()
