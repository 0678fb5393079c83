"""Sweeps, searches and refinements of FDTD models."""

import json

import numpy as np
import pytest

from tests.support.models import C0, box, dipole, impedance, model, uniform_mesh, wire
from tests.support.program import Results, koshi, solve


def perform(command, keys, folder, *options, status=0):
    (folder / "model.yaml").write_text(json.dumps(keys))
    done = koshi(command, folder / "model.yaml", "-o", folder / "results", "--threads", 1, *options, status=status)
    return Results(folder / "results") if status == 0 else done.stderr


def circuit(**keys):
    """A port across a resistor and a capacitor in a closed box of a few cells, which solves in milliseconds."""
    corners = [[0, 0, 0], [2, 0, 0], [2, 0, 2], [0, 0, 2]]
    defaults = {
        "parameters": {"r": 20, "c": 2},
        "frequencies": {"from": 1.5, "to": 3.5, "points": 5},
        "mesh": uniform_mesh(2, (-4, 6), 4, (-4, 6)),
        "boundary": "pec",
        "geometry": [wire(corners[n - 1], corners[n]) for n in range(4)],
        "ports": [{"at": [0, 0, 1], "axis": "z"}],
        "loads": [{"at": [2, 0, 1], "axis": "z", "resistance": "r", "capacitance": "c * 1 pF"}],
        "run": {"steps": 3000, "decay": 1e-3},
        "optimize": {
            "vary": {"r": {"min": 10, "max": 100}, "c": {"min": 0.5, "max": 4}},
            "minimize": "s_db(1, 1, 2.5)",
        },
    }
    return model(**{**defaults, **keys})


def searching(**keys):
    return circuit(
        optimize={key: value for key, value in {**circuit()["optimize"], **keys}.items() if value is not None}
    )


def test_search_matches_a_load_and_writes_a_model_that_gives_the_same(tmp_path):
    results = perform("optimize", circuit(), tmp_path)
    found, history = results.summary["optimize"], results.table("history")
    assert found["stopped_by"] == "tolerance"
    assert found["objective"] < -35
    assert abs(found["parameters"]["r"] - 50) < 5
    assert list(history) == ["evaluation", "param_r", "param_c", "objective"]
    assert history["objective"].min() == pytest.approx(found["objective"])
    assert results.table("ports")["reflection_db"][2] == pytest.approx(found["objective"])
    assert (results.folder / "history.png").exists()
    assert np.array_equal(impedance(solve(results.folder / "best.yaml", tmp_path / "again")), impedance(results))

    before = impedance(results)
    koshi("post", results.folder, "--no-plots")
    assert np.array_equal(impedance(results), before)
    assert len(results.table("history")["objective"]) == found["evaluations"]
    assert Results(results.folder).summary["optimize"] == found
    assert "Models solved" in (results.folder / "report.html").read_text()


@pytest.mark.parametrize("expression", ["s_db(1, 1, 2.5)", "vswr(1, 2.3, 2.7) + abs(r - 45) / 20"])
def test_trust_region_does_as_well_as_the_simplex_in_half_the_solves(tmp_path, expression):
    simplex, region = (
        perform("optimize", searching(minimize=expression, method=method), tmp_path, "--no-plots").summary["optimize"]
        for method in ("simplex", None)
    )
    assert region["stopped_by"] == simplex["stopped_by"] == "tolerance"
    assert region["objective"] < simplex["objective"] + 0.005
    assert region["evaluations"] <= simplex["evaluations"] / 2


@pytest.mark.parametrize("method", ["trust_region", "simplex"])
def test_resumed_search_replays_its_history_and_ends_in_the_same_place(tmp_path, method):
    whole = perform("optimize", searching(evaluations=14, method=method), tmp_path, "--no-plots").table("history")
    short = perform("optimize", searching(evaluations=6, method=method), tmp_path, "--no-plots")
    koshi("post", short.folder, "--no-plots")
    assert short.warned("had not settled") and Results(short.folder).warned("had not settled")
    assert len(Results(short.folder).summary["warnings"]) == len(short.summary["warnings"])
    resumed = perform("optimize", searching(evaluations=14), tmp_path, "--no-plots", "--resume")
    assert resumed.summary["optimize"]["replayed"] == 6
    assert np.array_equal(resumed.table("history")["objective"], whole["objective"])
    narrower = searching(evaluations=16, vary={"r": {"min": 10, "max": 21}, "c": {"min": 0.5, "max": 4}})
    assert resumed.summary["optimize"]["parameters"]["r"] > 21
    assert (
        perform("optimize", narrower, tmp_path, "--no-plots", "--resume").summary["optimize"]["parameters"]["r"] <= 21
    )
    assert "another model" in perform("optimize", searching(minimize="vswr(1, 2)"), tmp_path, "--resume", status=2)


@pytest.mark.parametrize("method", ["trust_region", "simplex"])
def test_search_stops_at_its_goal_and_backs_away_from_refused_models(tmp_path, method):
    keys = searching(goal=-15, method=method, vary={"r": {"min": 10, "max": 100}, "c": {"min": -13, "max": 2.1}})
    keys["parameters"]["c"] = 1.4
    results = perform("optimize", keys, tmp_path, "--no-plots")
    objective = results.table("history")["objective"]
    assert results.summary["optimize"]["stopped_by"] == "goal"
    assert objective[-1] <= -15 < np.nanmin(objective[:-1])
    assert np.isnan(objective).any()
    assert results.warned("gave no value")


def test_functions_of_results_agree_with_the_tables(tmp_path):
    def value(expression, keys):
        keys = {**keys, "optimize": {"vary": {"r": {"min": 10, "max": 30}}, "maximize": expression, "evaluations": 1}}
        return perform("optimize", keys, tmp_path, "--no-plots").summary["optimize"]["objective"]

    dense = solve(circuit(frequencies={"from": 1.5, "to": 3.5, "points": 2001}), tmp_path / "dense").table("ports")
    for expression, wanted in {
        "resistance(1, 2)": dense["r_ohm"][500],
        "reactance(1, 2000 MHz)": dense["x_ohm"][500],
        "s_deg(1, 1, 2)": dense["reflection_deg"][500],
        "s_db(1, 1, 2, 3)": dense["reflection_db"][500:1501].max(),
        "s_db_min(1, 1, 2, 3)": dense["reflection_db"][500:1501].min(),
        "vswr(1, 2, 3)": dense["vswr"][500:1501].max(),
        "resonance(1)": dense["frequency_hz"][np.argmin(dense["reflection_db"])] / 1e9,
    }.items():
        assert value(expression, circuit()) == pytest.approx(wanted, rel=1e-3), expression

    antenna = dipole(35, parameters={"r": 20}, outputs=[{"type": "far_field", "frequencies": [2.4], "step": 30}])
    antenna |= {"pml": {"layers": 4}, "run": {"decay": 1e-2}}
    peak = solve(antenna, tmp_path / "antenna").table("far_field_peaks")
    both = value("gain_dbi(2.4) + 10 * realized_gain_dbi(2.4, 90, 0) + 100 * efficiency(2.4)", antenna)
    assert both == pytest.approx(
        peak["gain_dbi"][0] + 10 * peak["realized_gain_dbi"][0] + 100 * peak["efficiency"][0], abs=0.2
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"minimize": "s_bd(1, 1, 2)"}, "did you mean 's_db'"),
        ({"minimize": "s_db(2, 1, 2)"}, "no port 2"),
        ({"minimize": "s_db(1, 1, 2.45e9)"}, "not a frequency in the band"),
        ({"minimize": "s_db(1, 2.5)"}, "s_db takes"),
        ({"minimize": "gain_dbi(2.5)"}, "add {type: far_field"),
        ({"minimize": "r"}, "uses no result"),
        ({"minimize": None}, "either 'minimize' or 'maximize'"),
        ({"vary": {"rr": {"min": 1, "max": 2}}}, "did you mean 'r'"),
        ({"vary": {"r": {"min": 2, "max": 1}}}, "'min' must be below"),
        ({"vary": {"r": {"min": 2}}}, "needs 'max'"),
    ],
)
def test_mistakes_in_a_search_are_found_before_solving(tmp_path, keys, message):
    for command in ("check", "optimize"):
        assert message in perform(command, searching(**keys), tmp_path, status=2)
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize("threads", [1, 3])
def test_sweep_gives_each_point_its_own_answer_and_outlives_a_failure(tmp_path, threads):
    (tmp_path / "model.yaml").write_text(json.dumps(circuit(sweep={"c": [1, -1, 2, 3, 4]})))
    koshi("run", tmp_path / "model.yaml", "-o", tmp_path / "results", "--threads", threads, "--no-plots", status=1)
    results = Results(tmp_path / "results")
    assert [point["status"] == "failed" for point in results.summary["points"]] == [False, True, False, False, False]
    for c in (1, 4):
        alone = impedance(solve(circuit(), tmp_path / "alone", "--set", f"c={c}"))
        assert np.allclose(impedance(results)[results.table("ports")["param_c"] == c], alone, rtol=1e-9)


def test_sweep_overlays_its_curves_and_post_does_so_again(tmp_path):
    results = solve(circuit(sweep={"r": [20, 50]}), tmp_path)
    koshi("post", results.folder)
    assert (results.folder / "reflection.png").exists()
    assert "r = 50" in (results.folder / "report.html").read_text()


def test_refinement_finds_the_resonance_of_a_cavity_and_covers_its_error(tmp_path):
    """The first mode of a lossy box of 100 x 20 x 80 mm, seen through a port so weak that it moves nothing."""
    cavity = model(
        frequencies={"from": 2.3, "to": 2.5, "points": 3},
        mesh=uniform_mesh(10, (0, 100), (0, 20), (0, 80)),
        boundary="pec",
        materials={"fill": {"conductivity": 0.0015}},
        geometry=[box("fill", [0, 100], [0, 20], [0, 80])],
        ports=[{"from": [50, 0, 40], "to": [50, 20, 40], "impedance": 1e6}],
        pulse={"width": "3 ns"},
        refine=[1, 2, 3],
        run={"steps": 30000, "decay": 1e-4},
    )
    results = perform("refine", cavity, tmp_path, "--no-plots")
    exact = C0 / 2 * np.hypot(1 / 0.1, 1 / 0.08)
    figure = next(figure for figure in results.summary["refine"] if figure["quantity"] == "peak_resistance_hz")
    errors = np.abs(np.array(figure["values"]) - exact)
    assert abs(figure["extrapolated"] - exact) < errors[2] / 2
    assert errors[0] < figure["first_error"] < 2 * errors[0]
    assert errors[2] < figure["finest_error"] < errors[0]
    assert results.summary["cells"] == [30, 6, 24]
    assert set(results.table("refinement")["factor"]) == {1, 2, 3}

    before = impedance(results)
    koshi("post", results.folder, "--no-plots")
    assert np.array_equal(impedance(results), before)
    assert Results(results.folder).summary["refine"] == results.summary["refine"]
    assert f"{figure['extrapolated'] / 1e9:#.5g} GHz" in (results.folder / "report.html").read_text()
    for unconfirmed in perform("refine", {**cavity, "refine": [1, 1.2]}, tmp_path, "--no-plots").summary["refine"]:
        assert unconfirmed["first_error"] >= 2.999 * abs(unconfirmed["values"][0] - unconfirmed["extrapolated"]) > 0
    assert "each at least a tenth" in perform("refine", {**cavity, "refine": [2, 1]}, tmp_path, status=2)
