"""Past each limit in docs/commands.md a file is refused, by a program that has little memory and CPU time."""

import io
import os
import resource
import subprocess

import numpy as np
import pytest

from tests.support.program import KOSHI

MODEL = {
    "koshi": "1",
    "kind": "fdtd",
    "frequencies": "1e7",
    "mesh": "{x: &axis {lines: [0, 4], cells: 4}, y: *axis, z: *axis}",
    "ports": "{at: [2, 2, 1.5], axis: z}",
}
BALL = "shape: sphere, material: pec, center: [1, 1, 1], radius: 1"
PRISM = f"shape: prism, material: pec, axis: z, span: [1, 2], points: {[[1, 2]] * 999}"
OFD = "OpenFDTD 4 2\nxmesh = 0 4 4\nymesh = 0 4 4\nzmesh = 0 4 4\nfeed = Z 2 2 1.5 1 0 50\nfrequency1 = 1e7 2e7 1\n"


def model(**keys):
    return "".join(f"{key}: {value}\n" for key, value in (MODEL | keys).items())


def ising(rest):
    return f"{{koshi: 1, kind: ising, {rest}}}"


def fit(generated, unknowns="{a: 1}"):
    return f"{{koshi: 1, kind: fit, model: a * x, unknowns: {unknowns}, data: {{generate: {generated}}}}}"


def span(points):
    return f"{{from: 1, to: 2, points: {points}}}"


def copies(*counts):
    return "repeat: " + str([{"count": count, "step": [1e-9, 0, 0]} for count in counts])


def names(count, value):
    return "{" + ", ".join(f"n{n}: {value}" for n in range(count)) + "}"


def aliases(first, levels, width):
    """Anchors of which each holds `width` aliases to the one before."""
    lists = (f"&a{n + 1} [{', '.join([f'*a{n}'] * width)}]" for n in range(levels))
    return f"[&a0 {first}, {', '.join(lists)}]"


def check(path, *options, action="check", megabytes=150, seconds=1):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (seconds,) * 2)

    command = [KOSHI, action, path, "--device", "cpu", "--threads", "1", *options]
    return subprocess.run(command, preexec_fn=cap, capture_output=True, text=True)


def assert_refused(done, message):
    assert done.returncode == 2 and message in done.stderr, f"exit status {done.returncode}\n{done.stderr}"


PAST_A_LIMIT = {
    "nesting": (model(title="[" * 100_000), "nest over 32"),
    "nesting by aliases": (model(title=aliases("1", 40, 1)), "nest over 32"),
    "values by aliases": (model(title=aliases("1", 12, 10)), "over 50000000 values"),
    "values by the last alias": (model(title=aliases("1", 24, 2)), "over 50000000 values"),
    "bytes by aliases": (model(title=aliases("1+" * 5000 + "1", 5, 10)), "over 256 MiB"),
    "brackets": (model(frequencies="(" * 100_000 + "1"), "nest over 66"),
    "signs": (model(frequencies="+-" * 100_000 + "1"), "nest over 66"),
    "powers": (model(frequencies="1^" * 100_000 + "1"), "nest over 66"),
    "parameters": (model(parameters=names(10_001, 1)), "over 10000 parameters"),
    "frequencies": (model(frequencies=span(100_001)), "over 100000 entries"),
    "a vast range": (model(frequencies=span("1e8")), "over 100000 entries"),
    "a list": (model(frequencies=[1e7] * 100_001), "over 100000 entries"),
    "frequencies of outputs": (
        model(outputs=f"[&o {{type: near_field, frequencies: {span(60_000)}}}, *o]"),
        "100000 frequencies",
    ),
    "outputs": (model(outputs=f"[&o {{type: far_field, frequencies: {span(90_000)}}}{', *o' * 1000}]"), "over 1000 "),
    "directions": (model(outputs="{type: far_field, step: 0.05}"), "over 20000000 points"),
    "sweep": (model(parameters=names(3, 1), sweep=names(3, span(22))), "over 9999 points"),
    "a vast sweep": (model(parameters=names(1, 1), sweep=names(1, span("1e8"))), "over 100000 entries"),
    "copies": (model(geometry=f"{{{BALL}, {copies(2000, 1001)}}}"), "over 2000000"),
    "copies of several shapes": (model(geometry=f"[&s {{{BALL}, {copies(1_000_000)}}}, *s, *s]"), "over 2000000"),
    "copies and one more": (model(geometry=f"[{{{BALL}, {copies(2000, 1000)}}}, {{{BALL}}}]"), "over 2000000"),
    "copies of loads": (
        model(loads=f"[&l {{at: [1, 1, 1.5], axis: z, resistance: 1, {copies(1_000_000)}}}, *l, *l]"),
        "over 2000000",
    ),
    "repetitions": (model(geometry=f"{{{BALL}, {copies(*[1] * 101)}}}"), "over 100 entries"),
    "corners": (model(geometry=f"{{{PRISM}, {copies(100_000)}}}"), "over 20000000 corners"),
    "materials": (model(materials=names(255, "{epsilon: 2}")), "254"),
    "a material's numbers": (model(materials="{m: {permeability: 1e300}}"), "to 1e30"),
    "a pole's numbers": (model(materials="{m: {lorentz: {delta_epsilon: 1, frequency: 1e300}}}"), "to 1e30"),
    "a high frequency": (model(frequencies="[1e7, 1e300]"), "to 1e30"),
    "a low frequency": (model(frequencies="[1e-300, 1e7]"), "from 1e-30"),
    "cells of a segment": (model(mesh="{x: {lines: [0, 4], cells: 60001}}"), "60000"),
    "cells of an axis": (model(mesh="{x: {lines: [0, 2, 4], cells: [60000, 1]}}"), "over 60000 cells"),
    "cells of an automatic mesh": (model(mesh="{x: {range: [0, 1e6]}}"), "over 60000 cells"),
    "cells in all": (model(mesh="{x: &a {lines: [0, 4], cells: 60000}, y: *a, z: *a}"), "would fit"),
    "cells in .ofd": (OFD.replace("0 4 4", "0 60001 4"), "60000"),
    "frequencies in .ofd": (OFD.replace("2e7 1", "2e7 100000"), "99999"),
    "materials in .ofd": (OFD + "material = 1 2 0 1 0\n" * 255, "highest is 255"),
    "temperatures": (ising(f"lattice: {{size: 4}}, beta: {span(10_001)}"), "over 10000 entries"),
    "replicas": (ising("lattice: {size: 4}, beta: 1, run: {replicas: 4097}"), "4096"),
    "sites": (ising("lattice: {size: 1e9}, beta: 1"), "past the limit"),
    "unknowns": (fit("{x: [1, 2], y: x}", names(501, 1)), "500"),
    "variables": (fit(names(1001, 1)), "over 1000 variables"),
    "generated points": (fit(f"{{x: {span(100_000_001)}, y: x}}"), "over 100000000 entries"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_past_a_limit(tmp_path, name):
    text, message = PAST_A_LIMIT[name]
    (tmp_path / "model").write_text(text)
    assert_refused(check(tmp_path / "model"), message)


LONG_WIRES = {
    "each touches all": "from: [0, 0, 0], to: [1e6, 1, 1], repeat: {count: 2000, step: [10, 0, 0]}",
    "each passes the ends of all": "from: [0, 0, 0], to: [1e6, 0, 0], repeat: {count: 10000, step: [10, 10, 0]}",
}


@pytest.mark.parametrize("name", LONG_WIRES)
def test_many_wires_too_long_to_mesh(tmp_path, name):
    """The automatic mesh compares all pairs of up to 4000 wires before it can refuse, so these get more room."""
    wires = f"{{shape: wire, material: pec, radius: 0.01, {LONG_WIRES[name]}}}"
    (tmp_path / "model").write_text(model(mesh="{}", geometry=wires))
    assert_refused(check(tmp_path / "model", megabytes=500, seconds=10), "over 60000 cells")


AT_A_LIMIT = {
    "brackets": model(frequencies="(" * 65 + "1e7" + ")" * 65),
    "parameters": model(parameters=names(10_000, 1), frequencies="1e7 * n9999"),
    "frequencies": model(frequencies="{from: 1e7, to: 2e7, points: 100000}"),
    "materials": model(materials=names(254, "{epsilon: 2}")),
    "generated points": fit(f"{{x: {span(100_001)}, y: x}}"),
}


@pytest.mark.parametrize("name", AT_A_LIMIT)
def test_within_a_limit(tmp_path, name):
    (tmp_path / "model").write_text(AT_A_LIMIT[name])
    done = check(tmp_path / "model")
    assert done.returncode == 0, done.stderr


def test_a_file_past_the_size_limit_is_not_read(tmp_path):
    with open(tmp_path / "model", "wb") as file:
        file.truncate((256 << 20) + 1)
    assert_refused(check(tmp_path / "model"), "256 MiB")


def array_header(*shape):
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(stream, {"descr": "|u1", "fortran_order": False, "shape": shape})
    return stream.getvalue()


TABLE = "{koshi: 1, kind: fit, model: a * x, unknowns: {a: 1}, data: {file: named, columns: {x: 1, y: 2}}}"
VOXELS = model(geometry="{shape: voxels, file: named, materials: [pec], x: [0, 1], y: [0, 1], z: [0, 1]}")
MEMORY = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
NAMED_FILES = {  # the model, how the file starts, and how many zeros follow, which take no room on the disk
    "STL": (model(geometry="{shape: stl, material: pec, file: named}"), b"s", 2_000_000_000, "1907 MiB"),
    "voxels": (VOXELS, array_header(2048, 1024, 1024), 2**31, "over 2147483647 voxels"),
    "bytes of a table": (TABLE, b"1,2\n", MEMORY // 4, "over the limit of"),
    "columns of a table": (TABLE, (b"1," * 16384 + b"1\n") * 20, 0, "at most 16384 columns"),
    "columns of an array": (TABLE, array_header(10_000, 16385), 10_000 * 16385, "over 16384 columns"),
    "bytes of an array": (TABLE, array_header(MEMORY // 8, 2), MEMORY // 8 * 2, "but this machine has"),
}


@pytest.mark.parametrize("name", NAMED_FILES)
def test_a_named_file_past_a_limit(tmp_path, name):
    text, start, zeros, message = NAMED_FILES[name]
    (tmp_path / "model").write_text(text)
    with open(tmp_path / "named", "wb") as file:
        file.write(start)
        file.truncate(len(start) + zeros)
    done = check(tmp_path / "model")
    (tmp_path / "named").unlink()
    assert_refused(done, message)


def test_a_table_of_the_most_columns(tmp_path):
    (tmp_path / "model").write_text(TABLE)
    (tmp_path / "named").write_text(("1," * 16383 + "1\n") * 20)
    done = check(tmp_path / "model")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(("start", "value"), [("title: [", "1,"), (OFD + "xmesh = ", "1 ")], ids=["yaml", "ofd"])
def test_values_are_counted_before_they_are_read(tmp_path, start, value):
    """The caps leave room for copies of the 100 MB, but not for the gigabytes of a tree."""
    path = tmp_path / "model"
    path.write_text(start + value * 50_000_001)
    done = check(path, megabytes=600, seconds=4)
    path.unlink()
    assert_refused(done, "over 50000000 values")


def test_many_loads_cost_no_more_each(tmp_path):
    """Comparing each of them with all the others takes over half a minute."""
    rows = [{"count": 35, "step": step} for step in ([1, 0, 0], [0, 1, 0], [0, 0, 1])]
    loads = f"{{at: [3, 3, 1.5], axis: z, resistance: 50, repeat: {rows}}}"
    (tmp_path / "model").write_text(model(mesh="{x: &a {lines: [0, 40], cells: 40}, y: *a, z: *a}", loads=loads))
    done = check(tmp_path / "model", seconds=3)
    assert done.returncode == 0, done.stderr


def test_a_short_run_of_an_endless_pulse_is_short(tmp_path):
    """Hertz typed for gigahertz: summing each step of this pulse takes minutes."""
    (tmp_path / "model").write_text(model(frequencies=0.001, run="{steps: 10}", outputs="{type: far_field, step: 90}"))
    done = check(tmp_path / "model", "-o", tmp_path / "results", "--no-plots", action="run", seconds=3)
    assert done.returncode == 0 and "check the units" in done.stderr
