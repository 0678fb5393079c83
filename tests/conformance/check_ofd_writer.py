"""Reads each of OpenFDTD's own files, writes it as .ofd again, and checks that this reads back as the same model."""

import argparse
import math
import sys
import tempfile
import warnings
from pathlib import Path

from tests.support.library import koshi


def mesh_lines(axis):
    segments = zip(axis["lines"], axis["lines"][1:], axis["cells"], strict=False)
    return [low + (high - low) * n / cells for low, high, cells in segments for n in range(cells)] + axis["lines"][-1:]


def plain(model):
    """Without what the writer may choose freely: how the mesh is cut into segments, and a list that nothing uses."""
    keys = model.to_dict()
    keys["mesh"] = {name: mesh_lines(axis) for name, axis in keys["mesh"].items()}
    if "outputs" not in keys and "plane_wave" not in keys:
        keys.pop("field_frequencies", None)
    return keys


def differences(first, second, path):
    if isinstance(first, dict) and isinstance(second, dict):
        for key in {**first, **second}:
            yield from differences(first.get(key), second.get(key), f"{path}.{key}")
    elif isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        for index, pair in enumerate(zip(first, second, strict=True)):
            yield from differences(*pair, f"{path}.{index}")
    elif first != second:
        numbers = isinstance(first, int | float) and isinstance(second, int | float)
        if not (numbers and math.isclose(first, second, rel_tol=1e-12, abs_tol=1e-15)):
            yield f"{path}: {first} became {second}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", type=Path)
    parser.add_argument("--device", help="ignored: nothing is solved")
    files = sorted((parser.parse_args().reference / "ofd").rglob("*.ofd"))
    warnings.simplefilter("ignore", koshi.ModelWarning)
    faults = []
    with tempfile.TemporaryDirectory() as folder:
        again = Path(folder, "again.ofd")
        for file in files:
            model = koshi.load(file)
            model.write(again)
            faults += differences(plain(model), plain(koshi.load(again)), file.name)
    print(*faults, f"{len(files)} .ofd files written again, with {len(faults)} differences", sep="\n")
    return bool(faults) or not files


if __name__ == "__main__":
    sys.exit(main())
