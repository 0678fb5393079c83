"""A line port that faces away from its model is warned of, and one that faces it is not."""

import json
import re

import pytest

from tests.support.models import box, wr90
from tests.support.program import koshi
from tests.system.test_fdtd_lines import line


def backwards(keys):
    first, *others = keys["ports"]
    return {**keys, "ports": [{**first, "travel": {"+x": "-x", "-x": "+x"}[first["travel"]]}, *others]}


def guide_port(x, travel):
    return {"type": "waveguide", "from": [x, 0, 0], "to": [x, 22.86, 10.16], "travel": travel}


def strip_port(x, travel):
    return {"type": "microstrip", "from": [x, 0, 0], "to": [x, 0, 1.6], "travel": travel}


TUBE = [box("pec", [0, 60], [-2, 25], [-2, 12]), box("air", [2, 61], [0, 22.86], [0, 10.16])]
IN_A_BOX = {"mesh": {"x": {"range": [0, 60]}}}
FACING = {
    "guide between two ports": wr90(ports=[guide_port(10, "+x"), guide_port(50, "-x")], **IN_A_BOX),
    "guide with a slab": wr90(
        ports=[guide_port(40, "-x")], geometry=[box("fr4", [20, 25], [0, 22.86], [0, 10.16])], **IN_A_BOX
    ),
    "open-ended guide": wr90(ports=[guide_port(12, "+x")], geometry=TUBE, boundary="mur", mesh={"margin": 10}),
    "strip between two ports": {**line(60), "ports": [strip_port(15, "+x"), strip_port(45, "-x")]},
    "strip to a patch": {
        **line(60),
        "geometry": [*line(60)["geometry"], box("pec", [45, 60], [0, 8], 1.6)],
        "ports": [strip_port(25, "+x")],
    },
}


@pytest.mark.parametrize("name", FACING)
def test_a_line_port_that_faces_backwards_is_warned_of(tmp_path, name):
    def said(keys):
        (tmp_path / "model.yaml").write_text(json.dumps(keys))
        return koshi("check", tmp_path / "model.yaml", "--threads", 1).stderr

    keys = FACING[name]
    assert "leads nowhere" not in said(keys)
    travel = re.escape(keys["ports"][0]["travel"])
    assert re.search(f"warning: port 1 faces .* leads nowhere.* meant as {travel}", said(backwards(keys)))
