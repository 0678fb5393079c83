"""Builds the solver and the Python package with make when pip asks for a wheel."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BUILD = "build/wheel"
NEEDS = (
    "koshi could not be built. It needs GNU Make, a C compiler, LAPACK, and libyaml and libpng with their headers; "
    "circuit boards also need GEOS and libzip "
    "(on Debian: apt install make gcc liblapack-dev libyaml-dev libpng-dev libgeos-dev libzip-dev)."
)


class SolverHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        package = Path(self.root, BUILD, "python", "koshi")
        shutil.rmtree(package, ignore_errors=True)  # it may hold modules of an earlier version
        # HDF5 would bring dozens of libraries into the wheel, for arrays that Python gets anyway.
        settings = [f"BUILD={BUILD}", f"HOST_PYTHON={sys.executable}", f"HDF5={os.environ.get('HDF5', '0')}"]
        settings.append(f"CUDA_ARCHS={os.environ.get('CUDA_ARCHS', 'all')}")  # a wheel goes to other machines
        try:
            subprocess.run(["make", f"-j{os.cpu_count() or 1}", *settings, "python"], cwd=self.root, check=True)
        except (OSError, subprocess.CalledProcessError) as failure:
            raise SystemExit(NEEDS) from failure
        build_data["force_include"].update({str(file): f"koshi/{file.name}" for file in package.iterdir()})
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")
