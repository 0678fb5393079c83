"""The command line itself, the examples, and the manual's generated pages and links."""

import re

import pytest

from tests.support.program import ROOT, koshi

EXAMPLES = sorted(ROOT.glob("examples/*/*.yaml"))
RECIPES = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/antenna.md").read_text(), re.S)


@pytest.mark.parametrize(
    ("arguments", "fragment"),
    [
        (["rnu", "a.yaml"], "did you mean 'run'"),
        (["run"], "needs an argument"),
        (["run", "a.yaml", "b.yaml"], "too many"),
        (["run", "a.yaml", "--treads", "2"], "did you mean --threads"),
        (["run", "a.yaml", "--threads", "0"], "--threads"),
        (["run", "a.yaml", "--device", "gpu"], "cuda"),
        (["run", "missing.yaml"], "missing.yaml"),
        (["run", ROOT / "examples/fdtd/dipole.yaml", "--set", "lenght=3"], "did you mean 'length'"),
        ([ROOT / "examples/fdtd/dipole.yaml"], "koshi run"),
        (["post", ROOT / "examples"], "koshi run"),
    ],
)
def test_a_wrong_command_says_what_to_do(tmp_path, arguments, fragment):
    assert fragment in koshi(*arguments, status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_devices_always_has_the_cpu():
    assert re.match(r"cpu +\d+ threads", koshi("devices").stdout)


def test_bench_gives_the_speed_as_a_share_of_the_copy_limit():
    _, row = koshi("bench", "--device", "reference").stdout.splitlines()
    prefixes = {"k": 1e3, "M": 1e6, "G": 1e9}
    limit, speed = (float(number) * prefixes[prefix] for number, prefix in re.findall(r"(\S+) (.)cell/s", row))
    share = re.fullmatch(r"100\^3 .* (\d+) %  reference", row)[1]
    assert speed > 0 and int(share) == pytest.approx(100 * speed / limit, abs=0.6)


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_example_is_commented_and_draws_no_warning(path):
    assert "# " in path.read_text()
    assert [line for line in koshi("check", path, "--threads", 1).stderr.splitlines() if "%  meshing" not in line] == []


@pytest.mark.parametrize("kind", ["fdtd", "ising", "fit"])
def test_key_reference_is_current(kind):
    assert (ROOT / f"docs/keys-{kind}.md").read_text() == koshi("keys", kind).stdout, "run 'make docs'"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_in_the_manual_lead_somewhere():
    pages = [ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").glob("*.md")]
    linked = set()
    for page in pages:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = (page.parent / name).resolve() if name else page
            assert target.exists() and (not anchor or anchor in anchors(target)), f"{page.name}: {name}#{anchor}"
            linked.add(target if name else None)
    assert set(pages[1:]) <= linked


def test_the_gallery_has_every_example():
    gallery = (ROOT / "docs/gallery.md").read_text()
    assert [path.name for path in EXAMPLES if f"(../{path.relative_to(ROOT)})" not in gallery] == []


@pytest.mark.parametrize("recipe", RECIPES, ids=range(len(RECIPES)))
def test_a_recipe_is_a_model_that_draws_no_warning(recipe, tmp_path):
    (tmp_path / "model.yaml").write_text("koshi: 1\nkind: fdtd\nunits: {length: mm, frequency: GHz}\n" + recipe)
    assert "warning" not in koshi("check", tmp_path / "model.yaml", "--threads", 1).stderr
