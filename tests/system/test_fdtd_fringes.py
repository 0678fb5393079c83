"""A guide's cut-off modes may reach its ports. S must be what it would be if the guide went on."""

import numpy as np
import pytest
import skrf

from tests.support.models import box, model
from tests.support.program import solve

A, B = 22.86, 10.16


def iris(reach, plate, **keys):
    """A plate across WR-90, with ports `reach` from it, de-embedded to 12 mm."""
    ends = ((-reach, "+x"), (reach, "-x"))
    return model(
        frequencies={"from": 8.2, "to": 12.4, "points": 8},
        mesh={
            "x": {"lines": [-reach, reach], "cells": [round(reach / 0.75)]},
            "y": {"lines": [0, A], "cells": [16]},
            "z": {"lines": [0, B], "cells": [6]},
        },
        boundary="pec",
        geometry=[box("pec", 0, *plate)],
        ports=[
            {"type": "waveguide", "from": [x, 0, 0], "to": [x, A, B], "travel": way, "deembed": reach - 12}
            for x, way in ends
        ],
        **keys,
    )


@pytest.mark.parametrize(
    ("plate", "keys"),
    [
        (([0, 3 * A / 8], [0, B]), {}),
        (([0, A / 2], [0, B / 2]), {}),
        (([0, A], [0, B / 2]), {"symmetry": {"y": {"kind": "magnetic", "at": A / 2}}}),
    ],
    ids=["TE20", "a corner, with TE01 too", "TE11 and TM11 in half a guide"],
)
def test_ports_half_a_width_from_an_iris_give_the_s_of_distant_ones(tmp_path, plate, keys):
    runs = [solve(iris(reach, plate, **keys), tmp_path / str(reach)) for reach in (12, 60)]
    near, far = (skrf.Network(run.folder / "sparameters.s2p").s for run in runs)
    errors = np.abs(near - far).max(axis=(1, 2))
    print("errors:", errors.round(4))
    assert errors[:-2].max() < 0.003 and errors[-2] < 0.01
    assert runs[0].warned("a cut-off mode reaches this port") == (errors[-1] > 0.02)  # 5 % under TE20's cutoff
    assert runs[1].summary["warnings"] == []
