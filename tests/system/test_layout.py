"""The source tree keeps the shape that docs/architecture.md gives it."""

import graphlib
import re

from tests.support.program import ROOT

SOURCE_ENDINGS = {".c", ".h", ".cu", ".cuh", ".cl"}


def folders_from_the_top():
    table = (ROOT / "docs/architecture.md").read_text().split("\n## ")[0]
    return [name for cell in re.findall(r"^\| (.*?) \|", table, re.M) for name in re.findall(r"`([\w/]+/)`", cell)]


def includes_in(*folders):
    return [
        (str(file.relative_to(ROOT)), header)
        for folder in folders
        for file in (ROOT / folder).rglob("*")
        if file.suffix in SOURCE_ENDINGS
        for header in re.findall(r'^\s*#\s*include "(.*?)"', file.read_text(), re.M)
    ]


def test_a_folder_includes_only_from_the_folders_above_it():
    folders = folders_from_the_top()
    tops = list(dict.fromkeys(folder.split("/")[0] for folder in folders))
    assert tops == ["common", "kernels", "parser", "mesher", "postproc", "solver", "datalib", "gui"]

    def row_of(path):
        return folders.index(max((folder for folder in folders if path.startswith(folder)), key=len))

    assert [(file, header) for file, header in includes_in(*tops) if row_of(header) > row_of(file)] == []


def test_no_files_of_the_front_end_or_the_kernels_depend_on_each_other_in_a_circle():
    needs = {}
    for file, header in includes_in("parser", "mesher", "kernels"):
        unit, needed = (path.split(".")[0] for path in (file, header))
        needs.setdefault(unit, set()).update({needed} - {unit})
    assert len(list(graphlib.TopologicalSorter(needs).static_order())) > 100


def test_answers_need_no_mesher_and_no_stepper():
    wanted = {header for _, header in includes_in("postproc")}
    assert {header for header in wanted if header.startswith("mesher/") and "/layout/" not in header} == set()
    assert "kernels/fdtd/backend.h" not in wanted


def test_each_file_of_the_mesher_has_its_own_header():
    assert [file.name for file in (ROOT / "mesher").rglob("*.c") if not file.with_suffix(".h").exists()] == []


def test_each_switch_is_read_in_one_place_and_is_in_the_manual_or_a_test():
    def texts(*patterns):
        return "".join(file.read_text() for pattern in patterns for file in ROOT.glob(pattern))

    tops = ("common", "kernels", "parser", "mesher", "postproc", "solver")
    assert re.findall(r'(?:getenv|get_variable)\("KOSHI_\w+', texts(*(f"{top}/**/*.c" for top in tops))) == []
    known = texts("docs/*.md", "tests/**/*.c", "tests/**/*.py")
    names = re.findall(r"^ +X\((\w+)\)", texts("common/switches.h"), re.MULTILINE)
    assert len(names) > 10 and [name for name in names if f"KOSHI_{name}" not in known] == []
