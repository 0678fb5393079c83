"""Each way to install koshi must work once its checkout has gone.

The routes are built without GPUs and reuse the objects of the main build; soak_install.py compiles them all afresh.
"""

import os
import re
import shlex
import shutil
import sys
import tarfile
from pathlib import Path

import numpy
import pytest
from PIL import Image

from tests.support.library import compile_c, execute
from tests.support.program import BUILD, ROOT, Results

SOLVE_IN_PYTHON = "import koshi, sys; print(koshi.__file__); koshi.load(sys.argv[1]).run(sys.argv[2], threads=1)"


def clean_environment(compiler):
    inherited = ("MAKE", "MFLAGS", "PYTHON", "BUILD", "KOSHI", "GIT_", "LD_LIBRARY_PATH", "WERROR")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(inherited)}
    environment.update(CUDA="0", OPENCL="0", HDF5="0", CFLAGS="-O1", CC=str(compiler), BUILT_OBJECTS=str(BUILD))
    return environment


def make_origin(folder, environment):
    """A repository of the working tree, changes included."""
    listed = execute("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for command in ("init", "add -A", "-c user.name=test -c user.email=test -c commit.gpgsign=false commit -m all"):
        execute("git", *command.split(), cwd=folder, env=environment)


def new_python(folder, requirement, environment):
    """A new virtual environment that holds only what pip installs for the requirement."""
    execute(sys.executable, "-m", "venv", "--without-pip", folder, env=environment)
    python = folder / "bin/python"
    execute(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", requirement, env=environment)
    return python


def check_dipole(folder):
    results = Results(folder)
    assert results.summary["status"] == "converged" and results.summary["warnings"] == []
    assert results.table("far_field_peaks")["directivity_dbi"][0] == pytest.approx(2.15, abs=0.15)
    plots = list(folder.glob("*.png"))
    assert len(plots) >= 5 and all(numpy.ptp(numpy.array(Image.open(plot).convert("L"))) > 100 for plot in plots)


def check_board(folder):
    """The example's parts match it; the bare board gives -10 dB."""
    ports = Results(folder).table("ports")
    assert ports["reflection_db"][ports["frequency_hz"] == 2.45e9] < -13


def check_c_library(prefix, folder, environment):
    source = folder / "example.c"
    source.write_text(re.search(r"```c\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)[1])
    environment = {**environment, "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    shared = shlex.split(execute("pkg-config", "--cflags", "--libs", "koshi", env=environment))
    static = shlex.split(execute("pkg-config", "--cflags", "--libs", "--static", "koshi", env=environment))
    static[static.index("-lkoshi")] = "-l:libkoshi.a"
    for flags, more in ((shared, {"LD_LIBRARY_PATH": str(prefix / "lib")}), (static, {})):
        printed = execute(compile_c(source, folder, *flags), cwd=folder, env={**environment, **more})
        assert printed == "capacitive\ninductive\n"


def check_help(prefix):
    program = prefix / "bin/koshi"
    manual = (prefix / "share/man/man1/koshi.1").read_text().replace("\\-", "-")
    assert all(f".B {word}" in manual for word in re.findall(r"^  ([a-z-]+)", execute(program, "--help"), re.M))
    script = 'source "$1"; COMP_CWORD=$2; _koshi "$3" "$4" "$5"; echo "${COMPREPLY[*]}"'
    completion = prefix / "share/bash-completion/completions/koshi"
    for position, typed, previous, expected in [
        (1, "sch", "koshi", "schema"),
        (2, "is", "new", "ising"),
        (3, "--no-p", "a.yaml", "--no-plots"),
        (2, "dip", "run", "dipole.yaml"),
    ]:
        arguments = [completion, position, program, typed, previous]
        offered = execute("bash", "-c", script, "-", *arguments, cwd=prefix / "share/doc/koshi/examples/fdtd")
        assert expected in offered.split()


def try_every_route(tmp_path, compiler):
    missing = [tool for tool in ("git", "dpkg-shlibdeps", "gnuplot", "pkg-config") if not shutil.which(tool)]
    if missing or not (ROOT / ".git").exists():
        pytest.skip(f"needs {', '.join(missing) or 'a git checkout'}")
    environment = clean_environment(compiler)
    origin, clone, prefix, packages = (tmp_path / name for name in ("origin", "clone", "my prefix", "packages"))

    def make(*arguments):
        execute("make", f"-j{os.cpu_count()}", *arguments, cwd=clone, env=environment)

    make_origin(origin, environment)
    execute("git", "clone", origin.as_uri(), clone, env=environment)
    make("install", "deb", "dist", f"PREFIX={prefix}")
    make("wheel", f"WHEEL_PYTHON={sys.executable}")
    assert execute("git", "status", "--porcelain", cwd=clone, env=environment) == ""

    stage = tmp_path / "stage"
    make("install", f"DESTDIR={stage}")
    (stage / "usr/local/share/doc/koshi/mine.txt").touch()
    make("uninstall", f"DESTDIR={stage}")
    assert [file.name for file in stage.rglob("*") if not file.is_dir()] == ["mine.txt"]

    built = {file.name for file in (clone / "build").iterdir()}
    shutil.move(clone / "build/dist", packages)
    from_git = new_python(tmp_path / "from-git", f"git+{origin.as_uri()}", environment)
    shutil.rmtree(clone)
    shutil.rmtree(origin)

    (wheel,), (deb,), (sources,) = (packages.glob(pattern) for pattern in ("*manylinux*.whl", "*.deb", "*.tar.gz"))
    from_wheel = new_python(tmp_path / "from-wheel", wheel, environment)
    system = tmp_path / "system"
    execute("dpkg-deb", "--extract", deb, system)
    depends = execute("dpkg-deb", "--field", deb, "Depends").strip()
    assert all(name in depends for name in ("libyaml", "libgeos", "libzip", "gnuplot"))
    execute("dpkg-checkbuilddeps", "-I", "-d", depends, os.devnull)
    with tarfile.open(sources) as archive:
        assert {"Makefile", "LICENSE", "koshi.h"} <= {Path(name).name for name in archive.getnames()}

    for program in ("koshi-gui", "koshi-mpi"):
        assert (prefix / "bin" / program).exists() == (system / "usr/bin" / program).exists() == (program in built)

    dipole = prefix / "share/doc/koshi/examples/fdtd/dipole.yaml"
    board = (prefix / "share/doc/koshi/examples/board/inverted_f.yaml").read_text().split("outputs:")[0]
    (tmp_path / "board.yaml").write_text(board)
    shutil.copy(prefix / "share/doc/koshi/examples/board/inverted_f.kicad_pcb", tmp_path)
    solve_board = "run", tmp_path / "board.yaml", "--threads", 1, "--no-plots", "-o"
    for route, program in (("make", prefix / "bin/koshi"), ("deb", system / "usr/bin/koshi")):
        execute(program, "run", dipole, "-o", tmp_path / route, "--threads", 1, cwd=tmp_path, env=environment)
        check_dipole(tmp_path / route)
    for program in (system / "usr/bin/koshi", from_wheel.with_name("koshi"), from_git.with_name("koshi")):
        execute(program, *solve_board, program.parent / "board", cwd=tmp_path, env=environment)
        check_board(program.parent / "board")
    for python in (from_wheel, from_git):
        home = python.parents[1]
        assert str(home) in execute(python, "-c", SOLVE_IN_PYTHON, dipole, "results", cwd=home, env=environment)
        check_dipole(home / "results")
        assert execute(python.with_name("koshi"), "--version", env=environment).startswith("koshi 1.")
    (carried,) = from_wheel.parents[1].glob("lib/*/site-packages/koshi/libkoshi.so")
    for file in (carried, carried.with_name("koshi")):
        loaded = execute("ldd", file, env=environment)
        assert all(re.search(rf"{name}.* => .*from-wheel", loaded) for name in ("libyaml", "libgeos", "libzip"))

    (library,) = system.glob("usr/lib/*/libkoshi.so.1")
    places = {"PYTHONPATH": str(system / "usr/lib/python3/dist-packages"), "LD_LIBRARY_PATH": str(library.parent)}
    script = "import koshi; print(koshi.fit('a * x', {'a': 1}, {'x': [1, 2], 'y': [3, 6]}).values['a'])"
    assert float(execute(sys.executable, "-c", script, cwd=tmp_path, env={**environment, **places})) == pytest.approx(3)
    check_c_library(prefix, tmp_path, environment)
    check_help(prefix)


def test_every_route_solves_the_dipole_and_a_board_without_the_checkout(tmp_path):
    try_every_route(tmp_path, compiler=ROOT / "tests/support/reusing_cc.sh")
