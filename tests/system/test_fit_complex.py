"""Complex models, special functions and Touchstone files, judged by NumPy, SciPy and scikit-rf."""

import numpy as np
import pytest
import skrf
from scipy import special

from tests.support.fitting import DEVICES, assert_agrees, by_least_squares, column, fit, refusal

F = np.linspace(5.9995, 6.0005, 101)
RESONATOR = {
    "model": "1 - q / qc * exp(j * phase) / (1 + 2 * j * q * (f - f0) / f0)",
    "unknowns": {"f0": "f_at_min", "q": 3e4, "qc": 5e4, "phase": 0.1},
}


def resonator(p):
    return 1 - p[1] / p[2] * np.exp(1j * p[3]) / (1 + 2j * p[1] * (F - p[0]) / p[0])


def noisy(seed):
    return resonator([6.00002, 4e4, 6e4, 0.3]) + np.random.default_rng(seed).normal(0, 0.01, (F.size, 2)) @ [1, 1j]


def judged(s21):
    """The centre is searched in kilohertz from 6 GHz, so that differences resolve it."""
    values, covariance, _ = by_least_squares(
        lambda p: (resonator([6 + 1e-6 * p[0], *p[1:]]) - s21).view(float), [20, 4e4, 6e4, 0.3]
    )
    scale = np.array([1e-6, 1, 1, 1])
    return values * scale + [6, 0, 0, 0], covariance * np.outer(scale, scale)


@pytest.mark.parametrize("device", DEVICES)
def test_a_resonator_from_a_touchstone_file(tmp_path, device):
    s21 = noisy(1)
    rows = "".join(
        f"{1e3 * f:.12g} 0.1 0 {s.real:.17g} {s.imag:.17g} 0.2 0 0.3 0\n" for f, s in zip(F, s21, strict=True)
    )
    (tmp_path / "notch.s2p").write_text("! bench\n# MHz S RI R 50\n" + rows)
    keys = {**RESONATOR, "units": {"frequency": "GHz"}, "data": {"file": "notch.s2p"}, "response": "s21"}
    results = fit(tmp_path, keys, "--device", device, plots=device == "cpu")
    assert_agrees(results, *judged(s21), 1e-4)
    assert (results.summary["points"], results.summary["dof"]) == (101, 198)
    table = results.table("residuals")
    assert table["part"].tolist() == [0, 1] * 101
    np.testing.assert_allclose(table["model"], resonator(column(results, "value")).view(float), atol=1e-8)
    if device == "cpu" and not results.warned("gnuplot"):
        assert all((results.folder / f"fit{ending}.png").exists() for ending in ("", "_phase", "_plane", "_residuals"))


def test_a_batch_of_complex_curves_from_their_parts(tmp_path):
    s21 = np.array([noisy(seed) for seed in (2, 3, 4)])
    keys = {**RESONATOR, "data": {"generate": {"y": "re + j * im"}, "where": "f > 0"}}
    fits = fit(tmp_path, keys, f=F, re=s21.real, im=s21.imag).table("fits")
    for curve, (values, covariance) in enumerate(map(judged, s21)):
        assert (fits["q"][curve], fits["q_error"][curve]) == pytest.approx((values[1], covariance[1, 1] ** 0.5), 1e-5)


FUNCTIONS = {
    "z^3 + z^-2 + z^0.7 + 2^z + z^z": lambda z, x: z**3 + z**-2 + z**0.7 + 2**z + z**z,
    "sqrt(-z) + log(z) + log10(z) + log2(j * z)": lambda z, x: np.sqrt(-z) + np.log(z) + np.log10(z) + np.log2(1j * z),
    "sin(z) + 2 * cos(z) + 3 * tan(z)": lambda z, x: np.sin(z) + 2 * np.cos(z) + 3 * np.tan(z),
    "sinh(z) + 2 * cosh(z) + 3 * tanh(z)": lambda z, x: np.sinh(z) + 2 * np.cosh(z) + 3 * np.tanh(z),
    "conj(z) * abs(z) + arg(z) - j * imag(z) / j": lambda z, x: z.conj() * abs(z) + np.angle(z) - z.imag,
    "if(x > 1, z, -j * real(z))": lambda z, x: np.where(x > 1, z, -1j * z.real),
    "faddeeva(z) + faddeeva(-z)": lambda z, x: special.wofz(z) + special.wofz(-z),
    "voigt(x - 1, a, b) + j * voigt(x, 0, b)": lambda z, x: (
        special.voigt_profile(x - 1, z.real / x, z.imag) + 1j * special.voigt_profile(x, 0, z.imag)
    ),
    "gamma(a * x - 2.5) + j * lgamma(b + x)": lambda z, x: (
        special.gamma(z.real - 2.5) + 1j * special.gammaln(z.imag + x)
    ),
    "besselj(0, 9 * a * x) + j * bessely(1, b + x)": lambda z, x: special.j0(9 * z.real) + 1j * special.y1(z.imag + x),
    "besseli(2, a * x) + j * besselk(0, b + x)": lambda z, x: special.iv(2, z.real) + 1j * special.k0(z.imag + x),
}


@pytest.mark.parametrize("device", ["cpu", DEVICES[2]])
@pytest.mark.parametrize("formula", FUNCTIONS)
def test_values_and_slopes_of_functions(tmp_path, formula, device):
    x = np.linspace(0.2, 1.9, 11)

    def residuals(p):
        return FUNCTIONS[formula](p[0] * x + 1j * p[1], x).astype(complex).view(float)

    keys = {"define": {"z": "a * x + j * b"}, "model": formula, "response": "0 * j", "sigma": 1}
    keys |= {"unknowns": {"a": 0.7, "b": 0.4}, "run": {"steps": 0}}
    results = fit(tmp_path, keys, "--device", device, x=x)
    start = np.array([0.7, 0.4])
    slopes = np.array([(residuals(start + step) - residuals(start - step)) / 2e-6 for step in 1e-6 * np.eye(2)])
    np.testing.assert_allclose(results.table("residuals")["model"], residuals(start), 1e-9, 1e-12)
    assert results.summary["rss"] == pytest.approx(np.sum(residuals(start) ** 2), 1e-9)
    np.testing.assert_allclose(column(results, "error") ** 2, np.diag(np.linalg.inv(slopes @ slopes.T)), 1e-5)


def test_a_name_spelt_j_is_not_the_imaginary_unit(tmp_path):
    x = np.arange(1.0, 5)
    assert column(fit(tmp_path, {"model": "j * x", "unknowns": {"j": 1}}, x=x, y=3 * x), "value") == pytest.approx(3)
    for keys, more in ({"parameters": {"j": 2}}, {}), ({}, {"j": 0 * x + 2}), ({"define": {"j": 2}}, {}):
        results = fit(tmp_path, {"model": "a * j * x", "unknowns": {"a": 1}, **keys}, x=x, y=3 * x, **more)
        assert column(results, "value") == pytest.approx(1.5)


def test_a_branch_that_is_not_taken_may_have_no_value(tmp_path):
    x = np.linspace(0, 10, 50)
    y = 2 * np.sqrt(np.maximum(6.3 - x, 0)) + 1 + np.random.default_rng(5).normal(0, 0.02, 50)
    keys = {"model": "if(x < c, a * sqrt(c - x), 0) + b", "unknowns": {"a": 1, "c": 7, "b": 0}}
    expected = by_least_squares(lambda p: p[0] * np.sqrt(np.maximum(p[1] - x, 0)) + p[2] - y, [2, 6.3, 1])
    assert_agrees(fit(tmp_path, keys, x=x, y=y), *expected[:2])


@pytest.mark.parametrize(
    ("keys", "fragment"),
    [
        ({"model": "a * j * x"}, "the model is complex and the response is real"),
        ({"response": "j * y"}, "the response is complex and the model is real"),
        ({"model": "erf(a * j)"}, "'erf' takes real values"),
        ({"model": "a * (j * x > 1)"}, "'>' takes real values"),
        ({"sigma": "j"}, "a real value belongs here"),
        ({"derive": {"z": "a * j"}}, "a real value belongs here"),
    ],
)
def test_complex_values_where_real_ones_belong(tmp_path, keys, fragment):
    assert fragment in refusal(tmp_path, {"model": "a * x", "unknowns": {"a": 1}, **keys}, x=F, y=F)


def reading(name, parameter):
    return {"data": {"file": name}, "response": parameter, "model": "a * j * f", "unknowns": {"a": 1}}


def read(folder, name, parameter):
    table = fit(folder, reading(name, parameter)).table("residuals")
    return table["f"][::2], table["response"].view(complex)


@pytest.mark.parametrize(("ports", "form"), [(1, "db"), (2, "ma"), (3, "ri"), (5, "db")])
def test_touchstone_files_that_scikit_rf_writes(tmp_path, ports, form):
    s = np.random.default_rng(ports).normal(size=(4, ports, ports, 2)) @ [1, 1j]
    network = skrf.Network(frequency=skrf.Frequency(1, 4, 4, "MHz"), s=s)
    network.write_touchstone(str(tmp_path / f"n.s{ports}p"), form=form)
    for row, other in (1, ports), (ports, 1):
        f, values = read(tmp_path, f"n.s{ports}p", f"s{row}{other}")
        np.testing.assert_allclose(f, network.f)
        np.testing.assert_allclose(values, s[:, row - 1, other - 1], 1e-10)


TWO_PORT = "1 1 0 2 0 3 0 4 0\n2 1 0 2 1 3 0 4 0\n"
VERSION_2 = "[Version] 2.0\n# Hz S RI R 50\n[Number of Ports] 2\n[Number of Frequencies] 2\n[Reference] 50\n75\n"
TOUCHSTONE = {
    "noise data": ("n.s2p", "# hz ri\n" + TWO_PORT + "! noise\n1 0.7 0.6 69 0.4\n", "s21"),
    "as Windows saves it": ("N.S2P", ("\ufeff#HZ RI\n" + TWO_PORT).replace("\n", " ! x\r\n").replace(" ", "\t"), "s21"),
    "rows first": ("n.ts", VERSION_2 + "[Two-Port Data Order] 12_21\n[Network Data]\n" + TWO_PORT + "[End]\n", "s12"),
    "a triangle": ("n.ts", VERSION_2 + "[Matrix Format] Lower\n[Network Data]\n" + TWO_PORT.replace(" 3 0", ""), "s12"),
    "impedances": ("n.s1p", "# Hz Z RI R 4\n1 0,5 0\n2 0,5 0,25\n", "z11"),
}


@pytest.mark.parametrize("case", TOUCHSTONE)
def test_forms_of_touchstone(tmp_path, case):
    name, text, parameter = TOUCHSTONE[case]
    (tmp_path / name).write_bytes(text.encode())
    f, values = read(tmp_path, name, parameter)
    assert (f.tolist(), values.tolist()) == ([1, 2], [2, 2 + 1j])


@pytest.mark.parametrize(
    ("text", "fragment"),
    [
        (TWO_PORT, "n.s2p:1:1: error: there is no option line"),
        ("# Hz H RI\n" + TWO_PORT, "n.s2p:1:1: error: the option 'H'"),
        ("# Hz RI\n" + TWO_PORT.replace("2 0 3", "2 3"), "n.s2p:3:1: error: a frequency of 2 ports has 9 numbers"),
        ("# Hz RI\n" + TWO_PORT[:-4], "end within a frequency"),
        ("# Hz RI\n" + TWO_PORT.replace("2 1 3", "2 l 3"), "n.s2p:3:1: error: 'l' is not a number"),
        (VERSION_2 + "[Network Data]\n" + TWO_PORT[:18], "do not have the [Number of Frequencies]"),
        (VERSION_2 + "[Mixed-Mode Order] D1,2 C1,2\n", "mixed-mode"),
        ("", "the network data are missing"),
    ],
)
def test_damaged_touchstone_files(tmp_path, text, fragment):
    (tmp_path / "n.s2p").write_text(text)
    assert fragment in refusal(tmp_path, reading("n.s2p", "s21"))


def test_a_touchstone_file_with_columns_is_a_plain_table(tmp_path):
    (tmp_path / "n.s2p").write_text("# Hz S RI R 50\n" + TWO_PORT)
    keys = {"data": {"file": "n.s2p", "columns": {"x": 1, "y": 5}}, "model": "a * x", "unknowns": {"a": 1}}
    assert fit(tmp_path, keys).table("residuals")["response"].tolist() == [0, 1]
