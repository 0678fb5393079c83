"""Uses release 1's Python package. Takes the folder that holds the stored results."""

import sys
from pathlib import Path

import koshi
import numpy as np

stored = Path(sys.argv[1])

antenna = koshi.Fdtd(units={"length": "mm", "frequency": "GHz"}, frequencies=koshi.span(3, 5, 3), pml={"layers": 2})
axis = {"lines": [0, 12], "cells": 4}
antenna.set_mesh(x=axis, y=axis, z=axis)
antenna["boundary"] = {"x": "pml", "y": "mur", "z": ["pec", "mur"]}
antenna.add_material("wet", epsilon=2, debye={"delta_epsilon": 1, "relaxation_time": "30 ps"})
antenna.add_sphere(material="wet", center=np.full(3, 4), radius="0.25 cm")
antenna.add_wire(material="pec", from_=[6, 6, 0], to=[6, 6, 9])
antenna.add("geometry", shape="wire", material="pec", from_=[6, 6, 3], to=[9, 6, 3])
for x in (6, 9):
    antenna.add_port(at=[x, 6, 1.5], axis="z")
antenna.add_load(at=[6, 6, 4.5], axis="z", resistance=9, inductance="2 nH")
antenna.set_run(steps=120, check_every=40)
antenna.add_far_field(cut="xz", step=90)
antenna.add_near_field(line={"y": 6, "z": 6})
assert abs(antenna.evaluate("geometry.0.radius") - 2.5) < 1e-12 and "loads.0" in antenna and antenna.validate()
antenna.copy().write("antenna.yaml")
assert koshi.load("antenna.yaml").to_dict() == antenna.to_dict()

before, after = koshi.Results(stored / "fdtd"), antenna.run(device="cpu", threads=1, progress=False)
assert after.status == before.status == "max_steps" and after.summary["cells"] == [4, 4, 4]
assert np.allclose(after.s_parameters()[1], before.s_parameters()[1], rtol=0, atol=1e-4)
assert set(before.tables) <= set(after.tables) and set(before.arrays) <= set(after.arrays)
assert after.array("near_field_2_port1").shape == before.array("near_field_2_port1").shape

lattice = koshi.Ising(temperature=[2, 3], parameters={"h": 0}, field="h")
lattice.set_lattice(size=[8, 6])
lattice.update(run={"warmup": 10, "steps": 32, "seed": 7})
energies = lattice.run(parameters={"h": 0.1}, device="cpu", threads=1).table("observables")["e"]
assert np.allclose(energies, koshi.Results(stored / "ising").table("observables")["e"], rtol=1e-9, atol=0)
assert len(koshi.Results(stored / "sweep").points) == 2

t = np.linspace(0, 5, 20)
batch = koshi.fit("a * exp(-t / tau)", {"a": "y_max", "tau": 1}, {"t": t, "y": 3 * np.exp(-t / np.array([[1], [2]]))})
assert np.allclose(batch.values["tau"], [1, 2]) and batch.errors["tau"].shape == (2,)

try:
    lattice["run.stpes"] = 1
except koshi.InputError as error:
    assert isinstance(error, koshi.Error)
    print("all is as it was")
