"""The source tree keeps the shape that docs/architecture.md gives it."""

import re

from tests.support.program import ROOT

SOURCE_ENDINGS = {".c", ".h", ".cu", ".cuh", ".cl"}


def folders_from_the_top():
    table = (ROOT / "docs/architecture.md").read_text().split("\n## ")[0]
    return [name for cell in re.findall(r"^\| (.*?) \|", table, re.M) for name in re.findall(r"`(\w+)/`", cell)]


def test_a_folder_includes_only_from_the_folders_above_it():
    folders = folders_from_the_top()
    assert folders == ["common", "kernels", "parser", "postproc", "solver", "datalib", "gui"]
    against_the_flow = [
        f"{file.relative_to(ROOT)} includes {header}"
        for level, folder in enumerate(folders)
        for file in (ROOT / folder).rglob("*")
        if file.suffix in SOURCE_ENDINGS
        for header in re.findall(r'^\s*#\s*include "(.*?)"', file.read_text(), re.M)
        if header.split("/")[0] not in folders[: level + 1] or ".." in header
    ]
    assert against_the_flow == []
