"""`sweep`, as all kinds share it."""

import json

import pytest

from tests.support.ising import model
from tests.support.program import Results, koshi, solve


def swept(sweep, **parameters):
    return model("L", beta="b", parameters={"L": 4, "b": 0.3, **parameters}, sweep=sweep, run={"steps": 2000})


def write(file, folder):
    (folder / "model.yaml").write_text(json.dumps(file, indent=1))
    return folder / "model.yaml"


def test_every_combination_gets_a_folder_and_the_tables_are_joined(tmp_path):
    results = solve(swept({"L": [4, "2 * 3"], "b": {"from": 0.1, "to": 0.3, "points": 3}}), tmp_path, plots=True)
    table = results.table("observables")
    assert list(table)[-2:] == ["param_L", "param_b"]
    assert list(table["param_L"]) == list(table["lx"]) == [4, 4, 4, 6, 6, 6]
    assert list(table["param_b"]) == list(table["beta"]) == [0.1, 0.2, 0.3] * 2
    assert list(results.table("points")["folder"]) == [f"points/000{n}" for n in range(1, 7)]
    assert results.summary["points"][4]["parameters"] == {"L": 6, "b": 0.2}
    assert (results.folder / "energy.png").exists()

    point = Results(results.folder / "points/0005")
    alone = solve({**swept({}), "parameters": {"L": 6, "b": 0.2}}, tmp_path / "alone")
    assert point.table("observables")["e"][0] == table["e"][4] == alone.table("observables")["e"][0]
    assert (point.folder / "report.html").exists()


def test_one_failed_point_does_not_end_the_rest(tmp_path):
    done = koshi("run", write(swept({"b": [0.2, 0, 0.4]}), tmp_path), "-o", tmp_path / "out", "--no-plots", status=1)
    assert "1 of the 3 points failed" in done.stderr
    results = Results(tmp_path / "out")
    assert list(results.table("observables")["param_b"]) == [0.2, 0.4]
    assert list(results.table("points")["status"]) == ["complete", "failed", "complete"]
    assert results.summary["status"] == "failed" and results.warned("no results at b = 0")
    assert "(at b = 0)" in koshi("check", tmp_path / "model.yaml", status=2).stderr


@pytest.mark.parametrize(
    ("sweep", "fragment"),
    [
        ({"LL": [4, 6]}, "did you mean 'L'"),
        ({"width": [4, 6]}, "add it under 'parameters'"),
        ({"L": []}, "empty list"),
        ([4, 6], "takes parameters with their values"),
        ({"L": [0, -1]}, "(at L = 0)"),
        ({"d": ["1 mm", "2 GHz"]}, "takes a length"),
        ({"L": {"from": 1, "to": 200, "points": 200}, "b": {"from": 1, "to": 2, "points": 50}}, "over 9999 points"),
    ],
)
def test_a_wrong_sweep_leaves_earlier_results(sweep, fragment, tmp_path):
    earlier = solve(swept({"L": [4]}), tmp_path)
    message = koshi("run", write(swept(sweep, d=1), tmp_path), "-o", earlier.folder, status=2).stderr
    assert fragment in message and message.startswith(str(tmp_path / "model.yaml:"))
    assert Results(earlier.folder).summary == earlier.summary


def test_values_are_given_in_the_files_units(tmp_path):
    file = {**swept({"d": ["1.6 mm", 2, "0.1 in"]}, d=1), "units": {"length": "mm"}}
    assert list(solve(file, tmp_path).table("points")["param_d"]) == [1.6, 2, 2.54]


def test_set_holds_a_swept_parameter_still(tmp_path):
    table = solve(swept({"L": [4, 6], "b": [0.1, 0.2]}), tmp_path, "--set", "L=5").table("observables")
    assert list(table["lx"]) == list(table["param_L"]) == [5, 5]


def test_a_new_run_moves_the_whole_sweep_aside(tmp_path):
    solve(swept({"L": [4, 5, 6]}), tmp_path)
    results = solve(swept({"L": [7]}), tmp_path)
    assert [path.name for path in (results.folder / "points").iterdir()] == ["0001"]
    assert (tmp_path / "results.previous/points/0003/observables.csv").exists()


def test_post_redoes_every_point_and_the_top(tmp_path):
    results = solve(swept({"b": [0.2, 0.3]}), tmp_path)
    before = (results.folder / "observables.csv").read_text()
    koshi("post", results.folder)
    assert (results.folder / "observables.csv").read_text() == before
    assert (results.folder / "energy.png").exists() and (results.folder / "points/0002/history_energy.png").exists()


def test_post_also_redoes_one_point_alone(tmp_path):
    point = solve(swept({"b": [0.2, 0.3]}), tmp_path).folder / "points/0002"
    koshi("post", point)
    assert (point / "history_energy.png").exists() and list(Results(point).table("observables")["beta"]) == [0.3]
