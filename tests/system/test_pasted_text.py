"""What comes along with YAML that is copied from a page is named, where it stands."""

import pytest

from tests.support.program import koshi
from tests.support.texts import DIPOLE_YAML

SPACES = {"\u00a0": "no-break space", "\u3000": "ideographic space"}
PLACES = [  # a text, the same with _ for the space, and where that stands
    ("koshi: 1", "koshi:_1", "1:7"),
    ("boundary: mur", "boundary:_mur", "9:10"),
    ("title: ", "title:_", "17:7"),
    ("  y: {", "__y: {", "7:1"),
    ("  y: {", "  _y: {", "7:3"),
    ("  - {name: feed", "  -_{name: feed", "15:4"),
    ("  - {name: feed", "__- {name: feed", "15:1"),
    ("axis: z", "axis:_z", "15:38"),
    ("ports:", "_\nports:", "14:1"),
]


def refusal(tmp_path, text):
    (tmp_path / "model.yaml").write_text(text)
    return koshi("check", "model.yaml", cwd=tmp_path, status=2).stderr


@pytest.mark.parametrize("space", SPACES, ids=SPACES.values())
def test_false_spaces(tmp_path, space):
    for old, new, position in PLACES:
        message = refusal(tmp_path, DIPOLE_YAML.replace(old, new.replace("_", space)))
        assert message.startswith(f"model.yaml:{position}: ") and SPACES[space] in message, new


def test_such_spaces_in_text_and_comments_are_not_blamed(tmp_path):
    text = "# note:\u3000this\ntitle: note:\u3000that\n" + DIPOLE_YAML.replace("title:", "#")
    assert "brackets" in refusal(tmp_path, text.replace("decay: 1e-3}", "decay: 1e-3"))


@pytest.mark.parametrize(
    ("before", "after", "line"),
    [("```yaml\n", "```\n", 1), ("", "```", 18), ("~~~\n", "~~~\n", 1), ("Try:\n```\n", "", 2)],
)
def test_code_fences(tmp_path, before, after, line):
    message = refusal(tmp_path, before + DIPOLE_YAML + after)
    assert message.startswith(f"model.yaml:{line}:1: ") and "code fence" in message


@pytest.mark.parametrize("wrapped", ["5 - 1\n  * 2", "5 - 1\n  - 1", "\n  - 5 - 1\n    * 2"])
def test_a_wrapped_expression_is_not_taken_for_a_list(tmp_path, wrapped):
    (tmp_path / "model.yaml").write_text(DIPOLE_YAML.replace("{from: 2, to: 3, points: 3}", wrapped))
    assert "16 x 16 x 21 cells" in koshi("check", "model.yaml", cwd=tmp_path).stdout


def test_a_name_after_a_minus_is_not_taken_for_the_end_of_a_range(tmp_path):
    text = DIPOLE_YAML.replace("{from: 2, to: 3, points: 3}", "5-inflow") + "parameters: {inflow: 2}\n"
    (tmp_path / "model.yaml").write_text(text)
    assert "subtraction" not in koshi("check", "model.yaml", cwd=tmp_path).stderr
