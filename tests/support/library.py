"""The built Python package and C library, as users get them."""

import importlib
import os
import shlex
import subprocess
import sys
from pathlib import Path

from tests.support.program import BUILD

sys.path.insert(0, str(BUILD / "python"))
koshi = importlib.import_module("koshi")

ENVIRONMENT = {**os.environ, "PYTHONPATH": str(BUILD / "python")}


def execute(*command, cwd=None, env=ENVIRONMENT):
    """What a command prints; it must succeed."""
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}: exit status {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout


def compile_c(source, folder, *flags):
    """Links a program with the shared library, or as the flags say."""
    program = Path(folder) / Path(source).stem
    flags = flags or [f"-I{BUILD / 'include'}", f"-L{BUILD / 'lib'}", f"-Wl,-rpath,{BUILD / 'lib'}", "-lkoshi"]
    compiler = shlex.split(os.environ.get("CC", "cc"))
    execute(*compiler, "-std=c11", "-O1", "-Wall", "-Wextra", "-Werror", source, "-o", program, *flags, "-lm")
    return program


def small_dipole(length=50, **keys):
    """Solves in a few hundredths of a second."""
    across = {"lines": [-40, 40], "cells": 10}
    model = koshi.Fdtd(units={"length": "mm", "frequency": "GHz"}, frequencies=koshi.span(2, 3, 5), **keys)
    model.set_mesh(x=across, y=across, z={"lines": [-50, -length / 2, length / 2, 50], "cells": [3, 7, 3]})
    model.add_wire(material="pec", from_=[0, 0, -length / 2], to=[0, 0, length / 2])
    model.add_port(at=[0, 0, 0], axis="z")
    return model
