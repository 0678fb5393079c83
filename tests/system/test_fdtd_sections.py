"""The sections that `koshi check` draws show what is solved, where it matters."""

import json

import numpy as np
import pytest
from PIL import Image

from tests.support.models import box, model, uniform_mesh, wire
from tests.support.program import koshi


def draw(folder, **keys):
    (folder / "model.yaml").write_text(json.dumps(model(frequencies=[2, 3], **keys)))
    koshi("check", folder / "model.yaml", "-o", folder / "drawn", "--threads", 1)


def colours(folder, name):
    return np.asarray(Image.open(folder / "drawn" / f"section_{name}_map.png").convert("RGB")).astype(int)


def is_metal(pixels):
    return (pixels[..., 0] > pixels[..., 2] + 60) & (pixels[..., 1] > 80)


def test_conformal_metal_is_round_and_a_section_meets_the_shapes(tmp_path):
    balls = [{"shape": "sphere", "material": "pec", "center": [0, y, 0], "radius": 7} for y in (-12, 12)]
    draw(tmp_path, mesh=uniform_mesh(2, 24), geometry=balls, plane_wave={"theta": 0})
    metal = is_metal(colours(tmp_path, "z"))
    y, x = np.meshgrid(*[(np.arange(720) + 0.5) / 15 - 24] * 2, indexing="ij")
    beyond = np.hypot(x, np.abs(y) - 12) - 7
    assert metal[beyond < -0.1].all() and not metal[beyond > 0.1].any()
    assert is_metal(colours(tmp_path, "y")).mean() > 0.3 * np.pi * 7**2 / 48**2


def test_a_section_runs_through_the_middle_of_a_window(tmp_path):
    port = {"type": "mode", "from": [0, -4, -4], "to": [0, 4, 4], "travel": "+x"}
    pin = box("pec", [0, 8], [-1, 1], [-1, 1])
    draw(tmp_path, mesh=uniform_mesh(1, (0, 8), 4, 4), boundary="pec", geometry=[pin], ports=[port])
    assert is_metal(colours(tmp_path, "y")).mean() == pytest.approx(0.25, abs=0.02)


def test_cells_too_fine_for_the_picture_get_a_close_up_and_leave_no_blank(tmp_path):
    axis = {"lines": [-60, -3, 3, 60], "cells": [12, 30, 12]}
    ports = [{"from": [0, 0, 0], "to": [0, 0, 0.2]}]
    draw(tmp_path, mesh=dict.fromkeys("xyz", axis), geometry=[wire([0, 0, -50], [0, 0, 50])], ports=ports)
    for name, least in (("y", 8), ("y_finest", 2)):
        row = colours(tmp_path, name)[5, 342:378, 0]
        assert (row == 205).sum() >= least
