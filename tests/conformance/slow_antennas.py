"""The automatic mesh against openEMS and the published microstrip cases, at full size. Takes about half an hour on one
core; `--device cuda` after the script's name is passed on.

usage: slow_antennas.py FOLDER [OPTION]...
"""

import json
import sys
from pathlib import Path

import numpy as np

from tests.support.models import PATCHES, patch, sheen_filter, sheen_patch
from tests.support.program import Results, koshi

# Peak resistance and least reflection in GHz, from openems_patch.py on its three meshes, each 1.5 times finer.
OPENEMS = {
    "fr4": ((2.4198, 2.4257, 2.4285), (2.4343, 2.4417, 2.4463)),
    "ptfe": ((5.6628, 5.6828, 5.6924), (5.7472, 5.7728, 5.7872)),
    "ceramic": ((3.2913, 3.3009, 3.3062), (3.3287, 3.3419, 3.3507)),
}


def limit(values):
    """Aitken's extrapolation of three values."""
    first, second = np.diff(values)
    return values[2] + second**2 / (first - second)


def refine(name, model):
    folder = Path(sys.argv[1]) / name
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.yaml").write_text(json.dumps(model))
    koshi("refine", folder / "model.yaml", "-o", folder / "results", *sys.argv[2:])
    return Results(folder / "results").summary["refine"]


def half_patch(name):
    """The half above y = 0, against a magnetic wall, which doubles the port's impedance."""
    whole = patch(name, boundary={"x": "pml", "y": ["pmc", "pml"], "z": "pml"})
    for shape in whole["geometry"]:
        shape["y"] = [0, shape["y"][1]]
    whole["ports"][0]["impedance"] = 100
    return whole


def main():
    passed = True
    for name in PATCHES:
        figures = refine(name, half_patch(name))
        for quantity, theirs in zip(("peak_resistance_hz", "least_reflection_hz"), OPENEMS[name], strict=True):
            ours = next(figure for figure in figures if figure["quantity"] == quantity)
            values, wanted = np.array(ours["values"]) / 1e9, limit(theirs)
            off, estimate = values[0] / wanted - 1, ours["first_error"] / 1e9 / wanted
            # The two programs' ports differ in thickness, which moves the dip and which no refinement can see.
            passed = passed and abs(off) < min(0.01, estimate)
            print(
                f"{name} {quantity}: {values.round(4)} to {ours['extrapolated'] / 1e9:.4f}; openEMS {wanted:.4f};",
                f"default mesh off by {off:.2%}, estimated {estimate:.2%}",
                flush=True,
            )
    for name, model, quantity in (
        ("sheen_patch", sheen_patch, "least_reflection_hz"),
        ("sheen_filter", sheen_filter, "least_transmission_hz"),
    ):
        for figure in refine(name, model(refine=[0.7, 1, 1.4], run={"decay": 1e-3})):
            if figure["quantity"] == quantity:
                values = np.array([*figure["values"], figure["extrapolated"]], dtype=float) / 1e9
                print(f"{name} {quantity}: {values[:-1].round(3)} to {values[-1]:.3f}", flush=True)
    sys.exit(not passed)


if __name__ == "__main__":
    main()
