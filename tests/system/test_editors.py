"""`koshi schema` and `koshi new`."""

import json
import re

import jsonschema
import pytest
import yaml

from tests.support.program import ROOT, koshi, solve

KINDS = ["fdtd", "ising", "fit"]


@pytest.fixture(scope="module")
def validator():
    return jsonschema.Draft7Validator(json.loads(koshi("schema").stdout))


def test_the_schema_is_one(validator):
    jsonschema.Draft7Validator.check_schema(validator.schema)


def test_the_schema_accepts_every_example(validator):
    files = [*ROOT.glob("examples/*/*.yaml"), *ROOT.glob("solver/starters/*.yaml")]
    documents = {file.name: yaml.safe_load(file.read_text()) for file in files}
    inputs = {name: document for name, document in documents.items() if "koshi" in document}
    assert len(inputs) > 10
    for name, document in inputs.items():
        assert [error.message for error in validator.iter_errors(document)] == [], name


@pytest.mark.parametrize(
    ("old", "new", "valid"),
    [
        ("shape: wire", "shape: WIRE", True),
        ("impedance: 50", "impedance: 0.05 kohm", True),
        ("boundary: pml", "boundary: {x: mur, z: [pml, mur]}", True),
        ("boundary: pml", "boundry: pml", False),
        ("boundary: pml", "boundary: pnl", False),
        ("boundary: pml", "beta: 1", False),
        ("shape: wire", "shape: box", False),
        ("impedance: 50", "impedance: -50", False),
        ("at: [0, 0, 0]", "at: [0, 0]", False),
        ("points: 51", "count: 51", False),
        ("koshi: 1", "koshi: 2", False),
    ],
)
def test_the_schema_judges_as_the_parser_does(validator, old, new, valid, tmp_path):
    text = koshi("new", "fdtd", "-o", "-").stdout
    assert old in text
    (tmp_path / "model.yaml").write_text(text.replace(old, new))
    koshi("check", tmp_path / "model.yaml", "--threads", 1, status=0 if valid else 2)
    assert validator.is_valid(yaml.safe_load(text.replace(old, new))) == valid


@pytest.mark.parametrize("kind", KINDS)
def test_the_schema_has_the_help_of_every_key(validator, kind):
    text = json.dumps(validator.schema["allOf"][KINDS.index(kind)], ensure_ascii=False)
    keys = re.findall(r"^\| `(\w+)` ", koshi("keys", kind).stdout, re.M)
    assert len(keys) > 20 and all(f'"{key}": {{"description": ' in text for key in keys)


@pytest.mark.parametrize("kind", KINDS)
def test_a_starter_solves_as_written_and_overwrites_nothing(kind, tmp_path):
    koshi("new", kind, cwd=tmp_path)
    file = tmp_path / f"{kind}.yaml"
    summary = solve(file, tmp_path).summary
    assert summary["status"] in ("converged", "complete") and summary["warnings"] == []
    file.write_text("mine")
    assert "exists already" in koshi("new", kind, cwd=tmp_path, status=2).stderr
    assert file.read_text() == "mine"


@pytest.mark.parametrize("kind", KINDS)
def test_a_starters_suggestions_are_valid(validator, kind):
    text, count = re.subn(r"^( *)# (?=- \{|[a-z]+: )", r"\1", koshi("new", kind, "-o", "-").stdout, flags=re.M)
    assert count >= 2
    validator.validate(yaml.safe_load(text))


def test_an_unknown_kind_gets_the_nearest(tmp_path):
    assert "did you mean 'ising'" in koshi("new", "isng", cwd=tmp_path, status=2).stderr


@pytest.mark.parametrize("parts", ["none", {"C1": "2 pF", "L1": {"inductance": "1 nH"}, "C2": "maker.s2p"}])
def test_the_schema_accepts_a_boards_parts(validator, parts):
    assert validator.is_valid({"koshi": 1, "kind": "fdtd", "board": {"file": "a.zip", "parts": parts}, "excite": [1]})
