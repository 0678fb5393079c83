"""What make decides on machines unlike this one. Stand-ins play their tools, and nothing large is compiled."""

import os
import re
import shutil
import subprocess

import pytest

from tests.support.program import ROOT

# Plays a toolkit whose headers are in $HEADERS.
NVCC = """case "$*" in
*--list-gpu-code*) printf 'sm_%s\\n' 52 75 80 86 89 90 100 110 120 ;;
*-MF*) echo "probe.o : $HEADERS/cuda.h" >"$(echo "$*" | sed 's/.*-MF \\([^ ]*\\).*/\\1/')" ;;
esac"""


def tool(folder, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)


def plan(folder, *settings, env=None):
    """What make says, and the commands that it would run."""
    ours = ("MAKE", "MFLAGS", "CUDA", "NVCC", "GUI", "HDF5", "MPI", "OPENCL", "BUILD")
    clean = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    clean |= {"PATH": f"{folder}:{clean['PATH']}", "HEADERS": str(folder)} | (env or {})
    done = subprocess.run(
        ["make", "-n", f"BUILD={folder}/build", *settings], cwd=ROOT, env=clean, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def targets(commands):
    return sorted(set(re.findall(r"code=(\w+)", commands)))


def left_out(commands, part):
    return [line for line in commands.splitlines() if line.startswith(f"building without {part}:")]


@pytest.mark.parametrize(
    ("cards", "expected"),
    [
        ("exit 9", ["compute_75"]),
        ("echo 6.1", ["compute_75"]),
        ("echo 12.0; echo 8.6; echo 8.6; echo 6.1", ["compute_120", "sm_120", "sm_86"]),
    ],
)
def test_the_kernels_are_built_for_the_cards_that_are_present(tmp_path, cards, expected):
    tool(tmp_path, "nvcc", NVCC)
    tool(tmp_path, "nvidia-smi", cards)
    assert targets(plan(tmp_path)) == expected


def test_a_package_has_code_for_every_generation(tmp_path):
    tool(tmp_path, "nvcc", NVCC)
    tool(tmp_path, "nvidia-smi", "echo 8.6")
    assert set(targets(plan(tmp_path, "deb"))) == {f"sm_{n}" for n in (75, 80, 90, 100, 110, 120)} | {"compute_120"}


@pytest.mark.parametrize(
    "complaint",
    [
        "host_config.h:143:2: error: #error -- unsupported GNU version! gcc versions later than 11 are not supported!",
        "nvcc fatal   : Value 'c++17' is not defined for option 'std'",
    ],
)
def test_a_toolkit_that_cannot_compile_is_left_out_with_one_line(tmp_path, complaint):
    tool(tmp_path, "nvcc", f'echo "{complaint}" >&2; exit 1')
    commands = plan(tmp_path)
    (line,) = left_out(commands, "CUDA")
    assert complaint[-25:] in line and "KOSHI_WITH_CUDA" not in commands and not targets(commands)


def test_headers_in_the_systems_folder_are_not_named_again(tmp_path):
    """With /usr/bin/nvcc, that would keep the C++ library from finding the C library's headers."""
    tool(tmp_path, "nvcc", NVCC)
    commands = plan(tmp_path, "test-programs", env={"HEADERS": "/usr/include"})
    assert "KOSHI_WITH_CUDA" in commands and not re.search(r"-isystem (/usr/include|\S*/\.\./include)\s", commands)


@pytest.mark.skipif(not shutil.which("nvcc"), reason="the CUDA Toolkit is not installed")
def test_the_real_toolkit_is_found_behind_a_wrapper(tmp_path):
    tool(tmp_path, "nvcc", f'exec {shutil.which("nvcc")} "$@"')
    commands = plan(tmp_path)
    assert "KOSHI_WITH_CUDA" in commands or left_out(commands, "CUDA")
    assert f"{tmp_path}/../include" not in commands


def test_an_old_libmicrohttpd_leaves_the_launcher_out_with_one_line(tmp_path):
    (tmp_path / "microhttpd.h").write_text("#define MHD_VERSION 0x00095900\n#define MHD_YES 1\n")
    commands = plan(tmp_path, "CUDA=0", f"CPPFLAGS=-I{tmp_path}")
    (line,) = left_out(commands, "koshi-gui")
    assert "0.9.71" in line and "gui/server.c" not in commands


def test_gnuplot_is_started_without_the_functions_of_glibc_2_29(tmp_path):

    (tmp_path / "old.h").write_text("#include <features.h>\n#undef __GLIBC_MINOR__\n#define __GLIBC_MINOR__ 28\n")
    (tmp_path / "main.c").write_text(
        '#include "common/process.h"\nint main(int count, char **words) { char said[200];\n'
        '  const int status = koshi_run_program((const char *const *)words + 2, words[1], "", said, sizeof said);\n'
        '  printf("%d %s", status, status ? "" : said); return count < 0; }\n'
    )
    sources = [ROOT / f"common/{name}.c" for name in ("process", "process_posix", "system", "system_posix")]
    flags = ["-D_GNU_SOURCE", f"-I{ROOT}", "-include", "old.h", "-Dposix_spawn_file_actions_addchdir_np=absent"]
    subprocess.run(
        [
            "cc",
            *flags,
            "main.c",
            *sources,
            "-o",
            "start",
            "-lm",
            "-ldl",
            "-pthread",
            "-ffunction-sections",
            "-Wl,--gc-sections",
        ],
        cwd=tmp_path,
        check=True,
    )
    folder = tmp_path / "a $(b) 'c'"
    folder.mkdir()

    def start(*words):
        return subprocess.run([tmp_path / "start", folder, *words], capture_output=True, text=True).stdout

    assert start("pwd", "-P") == f"0 {folder.resolve()}\n" and start("echo", "$HOME; *") == "0 $HOME; *\n"
    assert start("no-such-program") == "-1 "
