"""The launcher's page, used in headless Chromium."""

import json
import os
import re
import shutil
import signal

import pytest

from tests.support.launcher import ENDLESS_ISING, PATIENCE, QUICK_FIT, Launcher, needs_launcher, until
from tests.support.program import ROOT, Results, koshi

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=1000 * PATIENCE)
CHROMIUM = shutil.which("chromium-headless-shell") or shutil.which("chromium")  # the first starts tabs faster
pytestmark = [needs_launcher, pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")]

OFD_DIPOLE = """OpenFDTD 4 2
title = A short dipole
xmesh = -0.05 10 0.05
ymesh = -0.05 10 0.05
zmesh = -0.075 5 -0.025 5 0.025 5 0.075
geometry = 1 1 0 0 0 0 -0.025 0.025
feed = Z 0 0 0 1 0 50
frequency1 = 2e9 3e9 4
solver = 500 50 1e-3
end
"""


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield driver.chromium.launch(executable_path=CHROMIUM, args=[offline, "--disable-gpu"])


@pytest.fixture
def gui(tmp_path):
    with Launcher(tmp_path) as launcher:
        yield launcher


@pytest.fixture
def visit(browser, gui):
    """Opens a tab, on a file if given its text. Any error in a tab's console fails the test."""
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    context.set_default_timeout(1000 * PATIENCE)
    errors = []
    context.on("console", lambda message: message.type == "error" and errors.append(message.text))
    context.on("weberror", lambda failure: errors.append(failure.error))

    def open_tab(text=None, name="model.yaml"):
        if text:
            (gui.folder / name).write_text(text)
        page = context.new_page()
        page.goto(gui.address + (f"#{name}" if text else ""))
        expect(page.locator("#device option").first).to_be_attached()
        page.evaluate("document.getElementById('device').value = 'cpu'; document.getElementById('threads').value = 1")
        return page

    yield open_tab
    context.close()
    assert errors == []


def retype(page, old, new):
    """Selects a piece of the editor's text and types over it."""
    start = page.input_value("#text").index(old)
    page.focus("#text")
    page.locator("#text").evaluate("(area, range) => area.setSelectionRange(...range)", [start, start + len(old)])
    page.keyboard.type(new)


def checked(page):
    expect(page.locator("#problems:not(.stale) .pill").first).to_be_visible()
    return page.locator("#problems")


def report(page):
    """The report in the results pane, once a plot shows there."""
    frame = page.frame_locator("#results-view iframe:not(.loading):only-of-type")
    expect(frame.locator("figure img").first).to_be_visible()
    assert frame.locator("figure img").first.evaluate("picture => picture.naturalWidth") > 100
    return frame


def run_to_the_end(page, name):
    page.click("#run")
    expect(page.locator("#results-name")).to_have_text(name)
    return report(page)


def run_stop_and_resume(page, gui, run, plotted):
    """The solver is held still while the page is used, or on a fast machine it would be done before the Stop."""
    page.click("#run")
    until(lambda: (gui.folder / run).exists() and "\nprogress\t" in gui.log(run))
    solver = gui.solver_of(run)
    os.kill(solver, signal.SIGSTOP)
    try:
        expect(page.locator("#convergence")).to_contain_text(plotted)
        page.get_by_role("button", name="Stop", exact=True).click()
        expect(page.locator("#progress-state")).to_have_text("Stopping")
    finally:
        os.kill(solver, signal.SIGCONT)
    expect(page.locator("#progress-state")).to_have_text("Stopped")
    page.get_by_role("button", name="Resume").click()


def test_an_antenna_from_example_to_plots(visit, gui):
    page = visit()
    page.get_by_role("button", name="FDTD Half-wave dipole", exact=True).click()
    expect(checked(page)).to_have_text("No problems")
    expect(page.locator("#facts")).to_contain_text(re.compile("30 × 30 × 31.*Memory.*MB.*Expected time"))
    expect(page.frame_locator("#model-view iframe").locator(".controls")).to_contain_text("port")

    retype(page, "boundary", "boundry")
    expect(page.locator("#paint .bad .marked")).to_have_text("boundry")
    expect(checked(page)).to_contain_text("did you mean 'boundary'?")
    retype(page, "boundry: pml", "boundary: mur\nrun: {steps: 6000, decay: 0}")
    expect(page.locator("#paint .marked")).to_have_count(0)

    page.get_by_label("length").fill("60")
    assert "parameters: {length: 60}" in page.input_value("#text")
    run_stop_and_resume(page, gui, "koshi-runs/0001-dipole", "time step")
    expect(report(page).locator("h1")).to_have_text("Half-wave dipole")

    assert "--resume" in page.text_content("#log")
    koshi("run", "dipole/dipole.yaml", "-o", "direct", "--device=cpu", "--threads=1", "--no-plots", cwd=gui.folder)
    resumed, direct = (
        Results(gui.folder / name).table("ports") for name in ("koshi-runs/0001-dipole/results", "direct")
    )
    assert list(resumed["x_ohm"]) == list(direct["x_ohm"])
    assert resumed["frequency_hz"][resumed["reflection_db"].argmin()] < 2.3e9  # at 50 mm it is near 2.5 GHz


def test_an_ising_sweep(visit, gui):
    page = visit()
    page.get_by_role("button", name="simple cubic").click()
    expect(page.locator("#parameters")).to_contain_text("swept")
    retype(page, "[4, 6, 8, 12, 16, 20]", "[6, 8]")
    retype(page, "points: 9", "points: 3")
    expect(page.locator("#facts")).to_contain_text("2 points")
    run_stop_and_resume(page, gui, "koshi-runs/0001-cubic", "energy per spin")
    report(page)
    page.select_option("#results-point", label="L = 8")
    expect(page.frame_locator("#results-view iframe").last.locator("h1")).to_contain_text("L = 8")
    assert set(Results(gui.folder / "koshi-runs/0001-cubic/results").table("observables")["lx"]) == {6, 8}


def test_two_fits_compared_by_keyboard_alone(visit, gui):
    page = visit()
    keys = page.keyboard

    def reach(selector, key="Tab"):
        for _ in range(60):
            if page.locator(selector).first.evaluate("element => element === document.activeElement"):
                return
            keys.press(key)
        raise AssertionError(f"{key} does not reach {selector}")

    expect(page.locator("#opener-examples button").first).to_be_focused()
    reach("#opener button:has-text('A decay')", "ArrowDown")
    keys.press("Enter")
    expect(page.locator("#text")).to_be_focused()
    for number, addition in ((1, ""), (2, "precision: float32\n")):
        reach("#text")
        keys.press("Control+End")
        keys.type(addition)
        keys.press("Escape")
        keys.press("Control+Enter")
        expect(page.locator("#results-name")).to_have_text(f"000{number}-decay")
        expect(report(page).locator("main")).to_contain_text("tau")
    reach("#tab-results")
    keys.press("ArrowRight")
    for row in (1, 2):
        reach(f"#run-rows tr:nth-child({row}) input")
        keys.press("Space")
    reach("#compare-two", "Shift+Tab")
    keys.press("Enter")
    expect(page.locator("#compare .chart path")).to_have_count(2)
    page.locator("#compare .chart").hover()
    expect(page.locator("#compare .chart .readout")).to_contain_text(re.compile(r": \S+, \w+: \S*\d"))
    page.locator("#compare .legend input").first.uncheck()
    expect(page.locator("#compare .chart path")).to_have_count(1)
    expect(page.locator("#compare .diff")).to_have_text(re.compile(r"^\+ +\d+ +precision: float32$"))
    shown = page.locator("#compare tr", has_text="unknowns.tau.value").locator("td").all_text_contents()
    taus = [
        Results(gui.folder / f"koshi-runs/000{n}-decay/results").summary["unknowns"]["tau"]["value"] for n in (1, 2)
    ]
    assert [float(text) for text in shown] == pytest.approx(taus, rel=1e-6)


def test_an_ofd_file(visit, gui):
    page = visit(OFD_DIPOLE, "short.ofd")
    expect(page.locator("#facts")).to_contain_text("10 × 10 × 15")
    retype(page, "= Z", "= Q")
    expect(page.locator("#gutter .bad")).to_have_text("7")
    retype(page, "= Q", "= Z")
    expect(page.locator("#gutter .bad")).to_have_count(0)
    run_to_the_end(page, "0001-short")
    page.click("#results-files summary")
    with page.expect_download() as download:
        page.get_by_role("link", name="ofd.log").click()
    assert "A short dipole" in download.value.path().read_text()


def test_a_run_outlives_its_tab(visit, gui):
    page = visit(ENDLESS_ISING)
    page.click("#run")
    expect(page.locator("#progress-state")).to_have_text("Running")
    page.close()
    before = gui.log("koshi-runs/0001-model")
    until(lambda: gui.log("koshi-runs/0001-model") != before)
    page = visit()
    expect(page.locator("#convergence path")).to_be_attached()
    page.click("#quit")
    page.locator("#question").get_by_role("button", name="Quit").click()
    expect(page.locator("body > .empty")).to_contain_text("koshi has quit")
    assert gui.process.wait(PATIENCE) == 0
    assert Results(gui.folder / "koshi-runs/0001-model/results").summary["status"] == "interrupted"


def test_changes_from_another_editor(visit, gui):
    page = visit(QUICK_FIT)
    path = gui.folder / "model.yaml"
    checked(page)
    path.write_text(QUICK_FIT + "title: theirs\n")
    expect(page.locator("#text")).to_have_value(QUICK_FIT + "title: theirs\n")

    for choice, winner in (("Load the file", "second"), ("Save mine over it", "mine")):
        retype(page, re.search("title: .*", page.input_value("#text"))[0], "title: mine")
        theirs = QUICK_FIT + ("title: second\n" if winner == "second" else "title: third\n")
        path.write_text(theirs)
        page.keyboard.press("Control+s")
        expect(page.locator("#clash-lines")).to_contain_text("title: mine")
        assert path.read_text() == theirs
        page.get_by_role("button", name=choice).click()
        expect(page.locator("#clash")).to_be_hidden()
        assert path.read_text() == page.input_value("#text") == f"{QUICK_FIT}title: {winner}\n"

    (gui.folder / "taken.yaml").write_text("kept")
    page.click("#save-as")
    page.fill("#question-answer", "taken.yaml")
    page.keyboard.press("Enter")
    expect(page.locator("#question")).to_contain_text("already exists")
    assert (gui.folder / "taken.yaml").read_text() == "kept"
    page.get_by_role("button", name="Replace it").click()
    expect(page.locator("#file-name")).to_have_text("taken.yaml")
    assert (gui.folder / "taken.yaml").read_text() == path.read_text()


def test_fields_edit_the_text_however_it_is_written(visit):
    page = visit(QUICK_FIT + "parameters: {  # 格子 🙂\n  p: '1', q: 2,\n  r: 3}  # p: 1\n")
    for name, value in (("p", "max(1, 2)"), ("r", "q / 4"), ("q", "-5"), ("p", "7")):
        page.locator(f"#parameters [name={name}]").fill(value)
        expect(checked(page)).to_have_text("No problems")
    assert page.input_value("#text").endswith("  p: 7, q: -5,\n  r: q / 4}  # p: 1\n")
    page.press("#text", "Control+z")
    expect(page.locator("#parameters [name=p]")).to_have_value("max(1, 2)")


def test_users_text_stays_text(visit, gui):
    markup = "<img src=x onerror=console.error(1)><marquee>"
    text = f"{QUICK_FIT}title: {json.dumps(markup)}\n"
    (gui.folder / f"{markup}.yaml").write_text(text)
    koshi("run", f"{markup}.yaml", "--threads=1", "--no-plots", cwd=gui.folder)
    page = visit()
    page.get_by_role("button", name=f"{markup}.yaml").click()
    expect(page.locator("#file-name")).to_have_text(f"{markup}.yaml")
    frame = run_to_the_end(page, f"0001-{markup}")
    expect(frame.locator("h1")).to_have_text(markup)
    assert gui.token not in frame.locator("body").evaluate("() => location.href + document.referrer")
    page.fill("#text", f"{text}{json.dumps(markup)}: 1\n")
    expect(checked(page)).to_contain_text(markup)
    page.click("#tab-runs")
    expect(page.locator("#run-rows small")).to_have_text([markup] * 2)
    for box in page.locator("#run-rows input").all():
        box.check()
    page.click("#compare-two")
    expect(page.locator("#compare table")).to_contain_text(markup)
    assert page.locator("marquee, img[src=x]").count() == frame.locator("marquee").count() == 0


def test_ten_thousand_shapes(visit):
    """The page paints only the lines in view, and leaves meshing to koshi and drawing to a frame of its own."""
    head = (ROOT / "examples/fdtd/sphere.yaml").read_text().split("geometry:")[0].replace("cell: 2", "cell: 1.25")
    corners = [[-40 + 2.5 * (n % 25), -40 + 3.75 * (n // 25 % 20), -40 + 3.75 * (n // 500)] for n in range(10000)]
    sides = [[[low, low + 1.25] for low in corner] for corner in corners]
    shapes = "".join(f"  - {{shape: box, material: pec, x: {x}, y: {y}, z: {z}}}\n" for x, y, z in sides)
    page = visit(f"{head}rules: openfdtd\nplane_wave: {{theta: 90, phi: 0}}\ngeometry:\n{shapes}")
    view = page.frame_locator("#model-view iframe:not(.loading)")
    faces = view.locator("#scene").evaluate(
        "scene => JSON.parse(scene.textContent).facets.trim().split(' ').length / 7"
    )
    assert faces == 6 * len(corners)
    page.focus("#text")
    page.keyboard.press("Control+End")
    page.keyboard.type("oops: 1")
    expect(page.locator("#paint .marked")).to_have_text("oops")
    assert int(page.text_content("#gutter .bad")) > 10000
    assert page.locator("#paint > div").count() < 60


def test_an_optimisation(visit, gui):
    search = "optimize: {vary: {length: {min: 40, max: 70}}, minimize: 's_db(1, 1, 2.2)', evaluations: 6}\n"
    model = (ROOT / "examples/fdtd/dipole.yaml").read_text().split("outputs:")[0]
    page = visit(model.replace("cells: [30]", "cells: [14]").replace("boundary: pml", "boundary: mur") + search)
    expect(page.locator("#command [value=optimize]")).to_be_enabled()
    page.select_option("#command", "optimize")
    expect(run_to_the_end(page, "0001-model").locator("main")).to_contain_text("s_db(1, 1, 2.2)")
    assert (gui.folder / "koshi-runs/0001-model/results/best.yaml").exists()
