"""The report's plots in headless Chromium: what the pointer reads, and what could mislead."""

import json
import re
import shutil

import numpy as np
import pytest
import skrf
from PIL import Image

from tests.support.models import box, dipole, model, uniform_mesh, wire
from tests.support.program import koshi, solve

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium-headless-shell") or shutil.which("chromium")
pytestmark = pytest.mark.skipif(not (CHROMIUM and shutil.which("gnuplot")), reason="needs Chromium and gnuplot")
MARKUP = "</script><svg onload=console.error(1)>&"


@pytest.fixture(scope="module")
def visit():
    """Opens a folder's report, offline. Any error on a page fails the module."""
    errors = []
    with playwright.sync_playwright() as driver:
        context = driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"]).new_context(offline=True)
        context.on("console", lambda message: message.type == "error" and errors.append(message.text))
        context.on("weberror", lambda failure: errors.append(failure.error))

        def open_report(results):
            page = context.new_page()
            page.goto((results.folder / "report.html").as_uri())
            return page

        yield open_report
    assert errors == []


def figure(page, name):
    return page.locator("figure", has=page.locator(f"img[alt='{name}.png']"))


def read_at(plot, curve, share):
    """Points at a place along the line that gnuplot drew, and gives the numbers that are shown."""
    plot.scroll_into_view_if_needed()
    x, y = plot.locator(f"[id=gnuplot_plot_{curve}] path").last.evaluate(
        """(path, share) => {
            const place = path.getPointAtLength(share * path.getTotalLength()).matrixTransform(path.getScreenCTM());
            return [place.x, place.y];
        }""",
        share,
    )
    plot.page.mouse.move(x, y)
    readout = plot.locator(".readout > div").first.inner_text()
    dot = plot.locator(".dot").bounding_box()
    numbers = [float(number.replace("\u2212", "-")) for number in re.findall(r": ([^ ,]+)", readout)]
    return numbers, np.hypot(dot["x"] + dot["width"] / 2 - x, dot["y"] + dot["height"] / 2 - y)


@pytest.fixture(scope="module")
def four_ports(tmp_path_factory):
    """Four equal dipoles at the corners of a square."""
    corners = [(x, y) for x in (-10, 10) for y in (-10, 10)]
    keys = dipole(
        30,
        boundary="mur",
        geometry=[wire([x, y, -17.5], [x, y, 17.5]) for x, y in corners],
        ports=[{"at": [x, y, 0], "axis": "z", "name": f"{MARKUP}{x}{y}"} for x, y in corners],
        outputs={"type": "far_field", "cut": "xy", "weights": [1, 0, 0, 0]},
        run={"steps": 700},
    )
    return solve(keys, tmp_path_factory.mktemp("four"), plots=True)


def test_the_pointer_reads_the_values_of_the_tables(visit, four_ports):
    page, ports = visit(four_ports), four_ports.table("ports")
    network = skrf.Network(four_ports.folder / "sparameters.s4p")
    for share, row in [(0, 0), (1, 10)]:
        numbers, miss = read_at(figure(page, "reflection"), 1, share)
        assert numbers == pytest.approx([network.f[row] / 1e9, network.s_db[row, 0, 0]], rel=1e-4)
        assert miss < 1.5
    numbers, _ = read_at(figure(page, "smith"), 1, 1)
    assert numbers[:3] == pytest.approx([3, ports["r_ohm"][10], ports["x_ohm"][10]], rel=1e-4)
    (angle, gain), _ = read_at(figure(page, "far_field_1"), 1, 0.3)
    assert gain == pytest.approx(four_ports.table("far_field")["gain_dbi"][round(angle)], abs=1e-3)
    assert not list(four_ports.folder.glob("*.svg*"))


def test_a_click_on_the_key_hides_a_curve(visit, four_ports):
    plot = figure(visit(four_ports), "reflection")
    curve = plot.locator("[id=gnuplot_plot_2]")
    for display in ("none", "inline"):
        plot.get_by_role("button", name="S21").click()
        assert curve.evaluate("group => getComputedStyle(group).display") == display


def test_curves_have_their_own_colours_and_equal_ones_all_show(visit, four_ports):
    page = visit(four_ports)
    styles = (
        figure(page, "reflection")
        .locator("[id^=gnuplot_plot_]")
        .evaluate_all(
            """groups => groups.map(group => getComputedStyle([...group.querySelectorAll("path")].pop()))
                           .map(style => [style.stroke, parseFloat(style.strokeWidth)])"""
        )
    )
    assert len({colour for colour, _ in styles}) == len(styles) == 10
    assert (np.diff([styles[n][1] for n in (0, 4, 7, 9)]) < -2).all(), "S11, S22, S33 and S44 are equal"
    assert MARKUP[:20] in figure(page, "impedance").locator(".key").inner_text()
    assert len(re.findall(r"[\d.]+ GHz", figure(page, "smith").locator("svg").text_content())) > 3


@pytest.mark.parametrize("start, span", [(0, 1.8e7), (1234567, 9), (-4e5, 8e5)])
def test_tick_labels_stay_apart_and_differ(visit, tmp_path, start, span):
    data = {"generate": {"x": {"from": start, "to": start + span, "points": 9}, "y": f"sin(x * 3 / {span})"}}
    keys = {"koshi": 1, "kind": "fit", "data": data, "model": "a", "unknowns": {"a": 1}}
    plot = visit(solve(keys, tmp_path, plots=True)).locator(".plot svg").first
    labels = plot.locator("text").evaluate_all(
        "texts => texts.map(text => [text.textContent.trim(), text.getBoundingClientRect().toJSON()])"
    )
    numbers = [(text, place) for text, place in labels if re.fullmatch(r"[-+.\de]+", text)]
    row = [(text, place) for text, place in numbers if place["y"] == max(other["y"] for _, other in numbers)]
    assert len(row) >= 3 and len({text for text, _ in row}) == len(row)
    assert all(left["right"] + 3 < right["left"] for (_, left), (_, right) in zip(row, row[1:], strict=False))


def test_a_sweep_at_one_frequency_is_drawn_against_its_parameter(visit, tmp_path):
    keys = model(
        parameters={"angle": 0},
        sweep={"angle": [40, 0, 20]},
        frequencies=[3],
        mesh=uniform_mesh(10, 50),
        boundary="mur",
        geometry=[box("pec", [-20, 20], [-20, 20], 0)],
        plane_wave={"theta": "angle"},
        run={"steps": 200},
    )
    results = solve(keys, tmp_path, plots=True)
    plot = figure(visit(results), "backscatter")
    data = json.loads(plot.locator("script").text_content())
    (series,) = data["series"]
    assert data["labels"][0] == "angle" and series["columns"][0] == "0 20 40"
    wanted = 10 * np.log10(results.table("cross_sections")["backward_m2"][[1, 2, 0]])
    assert np.array(series["columns"][1].split(), float) == pytest.approx(wanted)


def test_a_small_part_in_a_large_box_gets_a_close_up(tmp_path):
    rod = {"shape": "cylinder", "material": "pec", "from": [0, 0, -20], "to": [0, 0, 20], "radius": 2}
    keys = model(frequencies=[3], geometry=[rod], plane_wave={"theta": 90}, mesh={"margin": 60})
    (tmp_path / "model.yaml").write_text(json.dumps(keys))
    koshi("check", tmp_path / "model.yaml", "-o", tmp_path / "drawn")

    def metal_share(name):
        pixels = np.array(Image.open(tmp_path / f"drawn/{name}_map.png").convert("RGB")).astype(int)
        return np.mean(pixels[..., 0] > pixels[..., 2] + 100)

    assert metal_share("section_z_detail") > 20 * metal_share("section_z") > 0
