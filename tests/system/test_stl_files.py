"""STL files as programs really write them give the cells of the clean file, or a message that names the cause."""

import pytest

from tests.support.program import solve
from tests.system.test_fdtd_shapes import around, binary_stl, check, cuboid, stl, text_stl

TRIANGLES = cuboid([-4.0, 2.0], [-3.0, 2.0], [-2.0, 2.0])
TEXT, BINARY = text_stl(TRIANGLES).decode(), binary_stl(TRIANGLES)
AS_WRITTEN = {
    "capitals, tabs and CRLF": TEXT.upper().replace(" ", "\t").replace("\n", "\r\n").encode(),
    "UTF-16": TEXT.encode("utf-16"),
    "a name in Shift-JIS": TEXT.replace("part", "部品").encode("shift_jis"),
    "one line": " ".join(TEXT.split()).encode(),
    "end and a blank": TEXT.replace("end", "end ").encode(),
    "exponents, and normals that are no numbers": TEXT.replace(".0", ".0E+000")
    .replace("0 0 0", "nan -1.#IND 0")
    .encode(),
    "a solid for each face": b"".join(text_stl(TRIANGLES[t : t + 2]) for t in range(0, 12, 2)),
    "inside out": text_stl([triangle[::-1] for triangle in TRIANGLES]),
    "colours in the attributes": BINARY[:84] + b"".join(BINARY[n : n + 48] + b"\x1f\xfc" for n in range(84, 684, 50)),
    "no count": BINARY[:80] + bytes(4) + BINARY[84:],
    "padded to a block": BINARY.ljust(1024, b"\0"),
}


def waveforms(folder, contents):
    (folder / "part.stl").write_bytes(contents)
    results = solve(around([stl("glass")], run={"steps": 60}), folder)
    assert not results.warned("shape 1")
    return (results.folder / "waveforms.csv").read_bytes()


def test_every_form_paints_the_same_cells(tmp_path):
    clean = waveforms(tmp_path, BINARY)
    assert waveforms(tmp_path, binary_stl(cuboid([-4, 2], [-3, 2], [-2, 1]))) != clean
    for form, contents in AS_WRITTEN.items():
        assert waveforms(tmp_path, contents) == clean, form


REFUSED = {
    "a blank in a number": (TEXT.replace("-4.0", "-4 .0", 1).encode(), "part.stl:4:1: error: a vertex takes three"),
    "four corners": (TEXT.replace(" endloop", "vertex 0 0 0 endloop", 1).encode(), "this facet has 4 corners"),
    "a second solid that is cut": ((TEXT + TEXT.partition("endfacet")[0]).encode(), "cut short"),
    "too low a count": (BINARY[:80] + b"\x0a\0\0\0" + BINARY[84:], "does not fit"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_is_refused(tmp_path, name):
    contents, message = REFUSED[name]
    (tmp_path / "part.stl").write_bytes(contents)
    assert message in check(tmp_path, around([stl("pec")]), status=2)
