"""Data as people save it: each file is read exactly, or refused with its line and the cause."""

import io
import json

import numpy as np
import pytest

from tests.support.fitting import fit
from tests.support.program import Results, koshi

X, Y = [0.5, 1.25, 2, 3.75, 5], [1107, -2.5, 0.003, 42.125, 7]
PLAIN = "time,counts\n0.5,1107\n1.25,-2.5\n2,3e-3\n3.75,42.125\n5,7\n"
BODY = PLAIN.partition("\n")[2]
GERMAN = PLAIN.replace(",", ";").replace(".", ",")
ROW_NAMES = "".join(f'"{number}",{line}\n' for number, line in enumerate(BODY.splitlines(), 1))
BY_NAME, BY_NUMBER = {"columns": {"x": "time", "y": "counts"}}, {"columns": {"x": 1, "y": 2}}


def quoted(text, separator):
    return "".join(",".join(f'"{cell}"' for cell in line.split(separator)) + "\n" for line in text.splitlines())


def read(folder, contents, keys, status=0):
    if isinstance(contents, np.ndarray):
        with open(folder / "data", "wb") as file:
            np.save(file, contents)
    else:
        (folder / "data").write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    model = {"koshi": 1, "kind": "fit", "data": {"file": "data", **keys}, "model": "a * x", "unknowns": {"a": 1}}
    (folder / "fit.yaml").write_text(json.dumps(model))
    done = koshi("run", "fit.yaml", "--no-plots", cwd=folder, status=status)
    return done.stderr if status else Results(folder / "fit-results")


READABLE = {
    "plain": (PLAIN, BY_NAME),
    "default columns": (PLAIN, {}),
    "no header": (BODY, {}),
    "a spreadsheet's title, with default columns": ("Run five,\n" + PLAIN, {}),
    "header in the other order": ("Y,X\n" + "".join(f"{y},{x}\n" for x, y in zip(X, Y, strict=True)), {}),
    "decimal commas": (GERMAN, BY_NAME),
    "decimal commas and blanks": (GERMAN.replace(";", "  "), BY_NAME),
    "decimal commas in quotes": (quoted(GERMAN, ";"), BY_NAME),
    "thousands": (GERMAN.replace("1107", "1.107,0"), BY_NAME),
    "thousands, as told": (GERMAN.replace("1107", "1.107"), {**BY_NAME, "decimal": "comma"}),
    "thousands by a space": (GERMAN.replace("1107", "1\u202f107"), BY_NAME),
    "tabs": (PLAIN.replace(",", "\t"), BY_NAME),
    "aligned": (PLAIN.replace(",", " \t  ").replace("\n", " \n  "), BY_NAME),
    "comma and blank": (PLAIN.replace(",", ", "), BY_NAME),
    "trailing separators": (PLAIN.replace("\n", ",\n"), BY_NAME),
    "byte-order mark and CRLF": (PLAIN.replace("\n", "\r\n").encode("utf-8-sig"), BY_NAME),
    "UTF-16": (GERMAN.replace(";", "\t").encode("utf-16"), BY_NAME),
    "Windows-1252": (("Messung bei 25 °C\n" + GERMAN).encode("cp1252"), BY_NAME),
    "Excel's note": ("sep=;\n" + GERMAN, BY_NAME),
    "titles": ('Run 5, "cold" stage\nTemperature,25\n\n' + PLAIN, BY_NAME),
    "titles and no header": ("Run 5\n" + BODY.replace(",", " "), BY_NUMBER),
    "units under the header": ("time,counts\ns,1/s\n" + BODY, BY_NAME),
    "comments": (PLAIN.replace("\n2,", '\n# a "note\n% more\n2,').replace(",7", ",7 # last"), BY_NAME),
    "header in a comment": ("# made today\n# time counts\n" + BODY, BY_NAME),
    "empty rows": (PLAIN.replace("\n2,", "\n\n,\n  \n2,").rstrip(), BY_NAME),
    "joined files": (PLAIN.replace("\n2,", "\ntime,counts\n2,"), BY_NAME),
    "notes in some rows": (PLAIN.replace("counts", "counts,note").replace("-2.5", '-2.5,"a, ""b"""'), BY_NAME),
    "Fortran and typeset numbers": (PLAIN.replace("3e-3", "+3.0D-03").replace("-2.5", "\u22122.5"), BY_NAME),
    "full-width digits": (PLAIN.replace("-2.5", "－２．５").encode("cp932"), BY_NAME),
    "joined files with their marks": ("\ufeff" + PLAIN.replace("\n2,", "\n\ufefftime,counts\n2,"), BY_NAME),
    "units in brackets and a rule": ("time,counts\n(s),[1/s]\n---,===\n" + BODY, BY_NAME),
    "R's row names": ('"time" "counts"\n' + ROW_NAMES.replace(",", " "), BY_NAME),
    "the same with commas, and default columns": ('"time","counts"\n' + ROW_NAMES, {}),
    "a footer": (PLAIN + ">>>>>End of data<<<<<\n\nRows,5,of,5\nMean,230\n", BY_NAME),
    "a footer among blanks": (GERMAN.replace(";", " ") + "End of spectral data\n", BY_NAME),
    "cells with units": (
        "time,counts\n500 ms,1.107kV\n1.25 s,-2.5 V\n2s,3 mV\n3.75 s,42.125\u00a0V\n5 s,7 V\n",
        BY_NAME,
    ),
    "skipped lines": ("1,2\n3\n" + BODY, {"skip_lines": 2}),
    "array": (np.array([X, Y]).T.copy(), {}),
    "array, big-endian and by columns": (np.array([X, Y], ">f8").T, BY_NUMBER),
}


@pytest.mark.parametrize("name", READABLE)
def test_is_read_exactly(tmp_path, name):
    results = read(tmp_path, *READABLE[name])
    table = results.table("residuals")
    assert (table["x"].tolist(), table["response"].tolist()) == (X, Y)
    assert results.summary["missing_points"] == 0
    assert results.warned("data:") == (name in ("titles and no header", "units under the header"))


DOUBTFUL = {  # each has the five good rows, and one more whose line is named
    "text under the header": (PLAIN.replace("\n", "\nOVER,OVER\n", 1), BY_NAME, 2),
    "the same, with columns by number": (PLAIN.replace("\n", "\nOVER,OVER\n", 1), BY_NUMBER, 2),
    "the same, under a comment": ("# time counts\nOVER,OVER\n" + BODY, BY_NAME, 2),
    "a letter for a first digit": (PLAIN.replace("\n", "\nl.5,2\n", 1).replace(",", " "), BY_NUMBER, 2),
    "text in the last row": (PLAIN + "OVER,OVER\n", BY_NAME, 7),
    "a total": (PLAIN + "Total,1153\n", BY_NAME, 7),
    "a total with a label": ("name,time,counts\n" + ROW_NAMES.replace('"', "p") + "Sum,12.5,1153\n", BY_NAME, 7),
    "units in the first row": ("0.1s,12mV\n" + BODY, {}, 1),
}


@pytest.mark.parametrize("name", DOUBTFUL)
def test_a_row_of_text_is_not_left_out_in_silence(tmp_path, name):
    contents, keys, line = DOUBTFUL[name]
    results = read(tmp_path, contents, keys)
    assert results.table("residuals")["x"].tolist() == X
    assert results.warned(f"data:{line}:1: warning: this row has text in place of numbers")


def test_the_numbers_that_pandas_puts_over_columns_are_pointed_out(tmp_path):
    assert read(tmp_path, "0,1\n" + BODY, {}).warned("set 'skip_lines: 1'")
    results = read(tmp_path, "0,1\n" + BODY, {"skip_lines": 1})
    assert results.table("residuals")["x"].tolist() == X and not results.warned("data:")


MOMENTS = {  # each is 0, 90 and 176400 seconds from its first
    "ISO": (["2024-02-28 23:00:00", "2024-02-28T23:01:30.000", "2024-03-02"], {}),
    "zones": (["2024-02-28T23:00:00Z", "2024-02-29T00:01:30+01:00", "2024-03-01 19:00 -0500"], {}),
    "German": (["28.02.2024 23:00", "28.02.2024 23:01:30", "2.3.2024 0:00"], {}),
    "American": (["2/28/2024 11:00 PM", "2/28/2024 11:01:30 PM", "3/2/2024 12:00 AM"], {}),
    "British, as told": (["1/3/2024 23:00", "1/3/2024 23:01:30", "4/3/2024"], {"dates": "day_first"}),
    "names of months": (["28-Feb-2024 23:00", "Feb 28, 2024 23:01:30", "2 March 2024"], {}),
    "durations": (["0:00:00", "01:30.0", "49:00:00"], {}),
}


@pytest.mark.parametrize("name", MOMENTS)
def test_dates_and_times_are_seconds_from_the_first(tmp_path, name):
    cells, keys = MOMENTS[name]
    results = read(
        tmp_path, "time;y\n" + "".join(f"{cell};1\n" for cell in cells), keys | {"columns": {"x": 1, "y": 2}}
    )
    assert results.table("residuals")["x"].tolist() == [0, 90, 176400]


@pytest.mark.parametrize("header", ["time counts", "time clock counts", "time,clock,counts"])
def test_a_date_takes_the_time_beside_it(tmp_path, header):
    rows = "2023-12-31 23:59:00 1\n2024-01-01 00:01:00.5 2\n".replace(" ", header[4])
    assert read(tmp_path, f"{header}\n{rows}", BY_NAME).table("residuals")["x"].tolist() == [0, 120.5]


def test_cells_with_units_and_times_come_in_the_units_of_the_file(tmp_path):
    (tmp_path / "t.csv").write_text("x;y\n0,5 min;900 µA\n1 h;1,1 mA\n")
    keys = {"units": {"time": "ms"}, "data": {"file": "t.csv"}, "model": "a * x", "unknowns": {"a": 1}}
    table = fit(tmp_path, keys).table("residuals")
    assert (table["x"].tolist(), table["response"].tolist()) == ([3e4, 3.6e6], [9e-4, 1.1e-3])
    printed = koshi("run", tmp_path / "model.yaml", "--no-plots", "-o", tmp_path / "again").stdout
    assert "x is in units of 1 ms\ny is in A\n" in printed


def test_points_between_tabs_are_decimal_unless_a_column_shows_otherwise(tmp_path):
    assert read(tmp_path, "x\ty\n1\t1.200\n2\t2.400\n", {}).table("residuals")["response"].tolist() == [1.2, 2.4]
    error = read(tmp_path, "x\ty\tgain\n1\t1.200\t0,5\n2\t2.400\t1\n", {}, status=2)
    assert "'1.200' does not go with the decimal comma of line 2" in error


LABELLED = {  # rows, then the curves and their points
    "first": ("#1,1,3\n#1,2,5\nB,1,30\n#B,2,99\n# B,2,99\n# a, b, c\nB,3,71\n", {"#1": 2, "B": 2}),
    "all": ("#1,1,3\n#1,2,5\n##1,3,99\n#2,1,30\n", {"#1": 2, "#2": 1}),
    "among numbers": ("1,1,3\n#1,2,99\n2,1,30\n#3,1,1\n", {"1": 1, "2": 1, "#3": 1}),
}


@pytest.mark.parametrize("separator", [",", ", ", "\t"])
@pytest.mark.parametrize("name", LABELLED)
def test_a_label_may_begin_with_a_hash(tmp_path, name, separator):
    rows, curves = LABELLED[name]
    results = read(tmp_path, f"s,x,y\n{rows}".replace(",", separator), {"group": "s"})
    fits = results.table("fits")
    assert dict(zip(fits["curve"], fits["points"], strict=True)) == curves
    assert results.warned("was read as the label of a curve")


def test_a_hash_in_a_table_without_groups_is_a_comment_but_not_in_silence(tmp_path):
    results = read(tmp_path, "s,x,y\n#1,1,3\nB,1,30\nC,2,50\n", {})
    assert results.summary["points"] == 2 and results.warned("data:2:1: warning: this row and any like it")


def saved(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


POINTS = np.array([X, Y]).T.copy()
ARRAY_FILES = {
    "version 2": saved(POINTS, (2, 0)),
    "version 3": saved(POINTS, (3, 0)),
    "another writer": b'\x93NUMPY\1\0\x36\0{"shape":(5L,2L),"fortran_order":False,"descr":"=f8"}\n' + POINTS.tobytes(),
    "a second array behind it": saved(POINTS) * 2,
}


@pytest.mark.parametrize("name", ARRAY_FILES)
def test_array_files(tmp_path, name):
    results = read(tmp_path, ARRAY_FILES[name], {})
    assert results.table("residuals")["response"].tolist() == Y
    assert results.warned("the rest is left out") == (name == "a second array behind it")


@pytest.mark.parametrize("kind", ["<f2", "<f4", ">f4", "i1", "<i2", ">i4", "<i8", "u1", "<u8"])
def test_array_types(tmp_path, kind):
    values = np.array([[1, 100], [2, 3 if "u" in kind else -3]])
    assert read(tmp_path, values.astype(kind), {}).table("residuals")["response"].tolist() == values[:, 1].tolist()


def test_rows_with_missing_values_are_counted(tmp_path):
    text = "time,counts,other\n1,,1\n2,NaN,1\n#N/A,3,1\n4,4,\n5,5,NA\n6,6,1\n"
    results = read(tmp_path, text, BY_NAME)
    assert results.table("residuals")["x"].tolist() == [4, 5, 6]
    assert results.summary["missing_points"] == 3 and results.warned("data:2:1: warning: 3 rows with missing values")


REFUSED = {
    "a letter for a digit": (PLAIN.replace("42.125", "42.l25"), BY_NAME, "data:5:6: error: '42.l25' in column 2"),
    "the same in the first row": (BODY.replace("1107", "11O7"), BY_NUMBER, "data:1:5: error: '11O7'"),
    "the same among blanks": ("run time counts\nA 1.O 2\nA 2 3\nA 3 4\nA 4 5\n", BY_NAME, "data:2:3: error: '1.O'"),
    "a first row that is too long": (PLAIN.replace("0.5,", "0.5,oops,"), BY_NAME, "data:2:10: error: this row has 3"),
    "a unit": (PLAIN.replace("1107", "1107 mV"), BY_NAME, "data:2:5: error: '1107 mV'"),
    "one decimal comma": (PLAIN.replace("1.25", "1,25"), BY_NAME, "data:3:6: error: this row has 3 cells"),
    "commas for both": ("time,counts\n0,5,1,5\n1,5,2,5\n2,5,3,5\n", BY_NUMBER, "data:1:1: error: this header has 2"),
    "mixed marks": (GERMAN.replace("-2,5", "-2.5"), BY_NAME, "data:3:6: error: '-2.5' does not go with the decimal"),
    "thousands or decimals": ('x,y\n1,"1,107"\n2,942\n', {}, "data:2:4: error: '1,107' may have"),
    "the same with points": ("x;y\n1;1.107\n2;942\n", {}, "data:2:3: error: '1.107' may have"),
    "a gap between blanks": ("1 2 3\n4 6\n7 8 9\n1 2 4\n", BY_NUMBER, "data:2:1: error: this row has 2 cells"),
    "the same between tabs": ("x\ty\n1\t600\n2\t1.200\n", {}, "data:3:3: error: '1.200' may have"),
    "a total between the rows": (PLAIN.replace("\n2,", "\nTotal,1104\n2,"), BY_NAME, "data:4:1: error: 'Total'"),
    "a last row that is cut short": (PLAIN + "6\n", BY_NAME, "data:7:1: error: this row has 1 cell"),
    "row names without quotes": ("time counts\n1 10 3\n2 20 5\n", BY_NAME, "data:1:1: error: this header has 2"),
    "units of two kinds": ("x,y\n1,2 mV\n2,3 mA\n", {}, "data:3:3: error: '3 mA' cannot be converted"),
    "a unit that is left off": ("x,y\n1,2 mV\n2,3\n3,4 mV\n4,5 mV\n", {}, "data:3:3: error: '3' in column 2"),
    "units that change in a cell of their own": ("1 900 mV\n2 1.1 V\n", BY_NUMBER, "data:2:3: error: the unit beside"),
    "a damaged row with a hash label": ("s,x,y\n#1,1,2.O\n#1,2,5\n#1,3,7\n", {"group": "s"}, "data:2:6: error: '2.O'"),
    "day or month": ("x,y\n01/02/2024,1\n02/02/2024,2\n", {}, "data:2:1: error: '01/02/2024' may have the day"),
    "both orders": ("x,y\n13/02/2024,1\n02/14/2024,2\n", {}, "data:3:1: error: '02/14/2024' is no date with the day"),
    "no such day": ("x,y\n2023-02-28,1\n2023-02-29,2\n", {}, "data:3:1: error: '2023-02-29' is no date"),
    "a short year": ("x,y\n14.02.24,1\n15.02.24,2\n", {}, "may be the year"),
    "hours or minutes": ("x,y\n12:30,1\n12:45,2\n", {}, "may be hours and minutes"),
    "midnight": ("x,y\n23:59:00,1\n00:01:00,2\n", {}, "data:3:1: error: the time goes back"),
    "a misspelt column": (PLAIN, {"columns": {"x": "time", "y": "count"}}, "did you mean 'counts'"),
    "a repeated heading": (PLAIN.replace("counts", "time"), {"columns": {"x": "time"}}, "more than one column"),
    "a column too many": (PLAIN, {"columns": {"x": 1, "y": 3}}, "count from 1 to 2"),
    "three unnamed columns": ("1 2 3\n4 5 6\n", {}, "add 'columns"),
    "nothing": ("", {}, "no rows of numbers"),
    "only a header": ("time,counts\n", {}, "no rows of numbers"),
    "a workbook": (b"PK\3\4\0\0", {}, "save the table as CSV"),
    "complex numbers": (np.ones((3, 2), complex), {}, "plain real numbers"),
    "records": (np.ones(3, [("shape", float), ("y", float)]), {}, "holds records"),
    "dates": (np.ones((3, 2), "M8[s]"), {}, "plain real numbers"),
    "a later version": (saved(POINTS, (3, 0)).replace(b"NUMPY\3", b"NUMPY\4"), {}, "versions 1 to 3"),
    "a zero byte": (PLAIN.replace("-2.5", "-2\0"), {}, "data:3:8: error: there is a zero byte"),
    "three axes": (np.ones((3, 2, 2)), {}, "one axis or two"),
    "a cut array": (b"\x93NUMPY\1\0\x25\0{'descr': '<f8', 'shape': (99, 2), }\n12345678", {}, "shorter than"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_is_refused(tmp_path, name):
    contents, keys, fragment = REFUSED[name]
    assert fragment in read(tmp_path, contents, keys, status=2)
