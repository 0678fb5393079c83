"""A run ends when the forecast of its ring-down has settled, and the answer is that of a run to the end."""

import numpy as np
import pytest

from tests.support.models import ETA0, box, model, uniform_mesh, wire
from tests.support.program import Results, koshi, solve
from tests.support.ranks import assert_same_results, needs_mpi, on_ranks
from tests.support.resonators import answers_of, assert_early_answer_holds, axes, errors_of, lossy, resonator
from tests.support.resuming import differing, interrupt, run_line, unbroken, write


@pytest.mark.parametrize("seed", [0, 1, 3, 4, 7])
def test_the_early_answer_is_that_of_a_run_to_the_end(tmp_path, seed):
    assert assert_early_answer_holds(resonator(seed, highest_q=600), tmp_path) < 0.4


def parasite(**keys):
    """A dipole, and a loaded wire that rings on after it."""
    defaults = {
        "frequencies": {"from": 3, "to": 4, "points": 41},
        "mesh": uniform_mesh(5, 30, 20, 27.5),
        "boundary": "pml",
        "pml": {"layers": 5},
        "geometry": [wire([0, 0, -17.5], [0, 0, 17.5]), wire([15, 0, -12.5], [15, 0, 12.5])],
        "ports": [{"at": [0, 0, 0], "axis": "z"}],
        "loads": [{"at": [15, 0, 0], "axis": "z", "inductance": "40 nH", "capacitance": "0.1 pF", "resistance": 30}],
        "outputs": [
            {"type": "near_field", "plane": {"y": 0}, "field": "h", "frequencies": [3.2, 3.7]},
            {"type": "far_field", "frequencies": [3.2, 3.5], "step": 30},
        ],
    }
    return model(**{**defaults, **keys})


def test_decay_is_the_level_to_which_the_forecast_settles_and_zero_forecasts_nothing(tmp_path):
    late = solve(parasite(run={"steps": 4000, "decay": 0}), tmp_path / "late")
    assert late.summary["steps"] == 4000 and late.summary["status"] == "max_steps"
    steps = []
    for decay in (1e-2, 1e-4):
        early = solve(parasite(run={"decay": decay}), tmp_path / str(decay))
        errors = errors_of(answers_of(early), answers_of(late))
        assert errors["s"] < decay and errors["field"] < 3 * decay and errors["gain"] < 30 * decay
        assert early.summary["ended_by"] == ["forecast"]
        steps.append(early.summary["steps"])
    assert steps[0] < steps[1] < 600
    cut = solve(parasite(run={"steps": steps[1], "decay": 0}), tmp_path / "cut")
    assert errors_of(answers_of(cut), answers_of(late))["s"] > 0.003


def test_a_plane_wave_on_a_ceramic_is_forecast_too(tmp_path):
    keys = parasite(materials={"ceramic": lossy(30, 100, 3.5)}, geometry=[box("ceramic", *[[-7.5, 7.5]] * 3)])
    keys |= {"mesh": uniform_mesh(5, 22.5), "plane_wave": {"theta": 60, "phi": 20}, "outputs": keys["outputs"][:1]}
    keys = {key: value for key, value in keys.items() if key not in ("ports", "loads")}
    early, late = (
        solve({**keys, "run": run}, tmp_path / str(n)) for n, run in enumerate([{}, {"steps": 9000, "decay": 0}])
    )
    assert early.summary["steps"] < late.summary["steps"] / 2
    for column in ("backward_m2", "scattering_m2"):
        expected = late.table("cross_sections")[column]
        assert early.table("cross_sections")[column] == pytest.approx(expected, abs=0.003 * expected.max())
    assert len(early.table("resonances")["q"]) >= 1


def test_a_faint_echo_from_the_far_end_of_a_folded_line_is_waited_for(tmp_path):
    """The dielectric makes the line five times as long as its diagonal says."""
    line = ETA0 / 2 / 5
    keys = model(
        frequencies={"from": 2, "to": 3, "points": 101},
        mesh=axes((400, 2, 1), (400, 2, 1)),
        boundary={"x": "pmc", "y": "pmc", "z": "pec"},
        materials={"slow": {"epsilon": 25}},
        geometry=[box("slow", [0, 400], [0, 2], [0, 1])],
        ports=[{"from": [0, 1, 0], "to": [0, 1, 1], "impedance": line}],
        loads=[{"from": [400, 1, 0], "to": [400, 1, 1], "resistance": 1.03 * line}],
    )
    early, late = solve(keys, tmp_path / "early"), solve({**keys, "run": {"steps": 40000, "decay": 0}}, tmp_path)
    assert early.summary["steps"] * early.summary["dt_s"] > 2 * 0.4 * 5 / 3e8
    assert errors_of(answers_of(early), answers_of(late))["s"] < 0.001


def test_a_decay_that_has_stalled_ends_the_run(tmp_path):
    """Rounding keeps the fields, and any forecast, far above this level."""
    stalled, late = (
        solve(parasite(run=run), tmp_path / str(n))
        for n, run in enumerate([{"decay": 1e-12}, {"steps": 4000, "decay": 0}])
    )
    assert stalled.summary["status"] == "converged" and not stalled.warned("limit")
    assert stalled.summary["ended_by"] == ["stall"]
    assert max(errors_of(answers_of(stalled), answers_of(late)).values()) < 1e-3


def test_a_run_resumed_in_any_round_ends_at_the_same_step_with_the_same_bits(tmp_path):
    path, expected = unbroken(parasite(run={"steps": 9999}), tmp_path)
    end = Results(tmp_path / "unbroken").summary["steps"]
    for limit in (end // 2, end - 45, end - 20, end - 7, end - 1):
        koshi(*run_line(write(parasite(run={"steps": limit}), tmp_path, "part.yaml"), tmp_path / "out", "--resume"))
        assert Results(tmp_path / "out").summary["status"] == "max_steps"
    koshi(*run_line(write(parasite(run={"steps": 9999}), tmp_path, "part.yaml"), tmp_path / "out", "--resume"))
    assert Results(tmp_path / "out").summary["steps"] == end
    assert differing(tmp_path / "out", expected) == []

    assert interrupt(run_line(path, tmp_path / "stopped"), 8)[0] == 130
    koshi(*run_line(path, tmp_path / "stopped", "--resume"))
    assert differing(tmp_path / "stopped", expected) == []
    koshi("post", tmp_path / "stopped", "--no-plots")
    assert differing(tmp_path / "stopped", expected) == []


@needs_mpi
@pytest.mark.parametrize("ports", [1, 2])
def test_ranks_forecast_alike_whether_they_share_the_mesh_or_the_ports(tmp_path, ports):
    keys = parasite()
    keys["ports"] += [{"at": [15, 0, 5], "axis": "z", "impedance": 5}][: ports - 1]
    path, expected = unbroken(keys, tmp_path)
    on_ranks(2, *run_line(path, tmp_path / "out"))
    assert Results(tmp_path / "out").summary["ended_by"] == ["forecast"] * ports
    assert_same_results(tmp_path / "out", expected, tmp_path / "unbroken")


def test_the_pulse_is_under_five_periods_long_in_the_open_and_a_given_width_is_kept(tmp_path):
    def middle(**keys):
        table = solve(parasite(outputs=[], **keys), tmp_path).table("waveforms")
        source = (table["port1_v"] + 50 * table["port1_a"]) ** 2
        return np.average(table["time_s"], weights=source)

    assert 2 * middle() * 3.5e9 < 5
    assert middle(pulse={"width": "2 ns"}) == pytest.approx(2e-9, rel=0.01)


def test_the_faint_tail_of_copper_is_waited_for(tmp_path):
    """Plates 0.2 mm apart lose Rs / (eta d), and at 0.1 GHz much of that shows after the pulse has left."""
    keys = model(
        frequencies=[0.1, 10],
        boundary={"x": "pmc", "y": "pmc", "z": "pec"},
        geometry=[box("copper", [0, 100], [-0.75, 0.75], z) for z in ([-0.2, 0], [0.2, 0.4])],
        ports=[{"from": [x, 0, 0], "to": [x, 0, 0.2]} for x in (0.5, 99.5)],
        excite=[1],
    )
    resistance = np.sqrt(np.pi * 1e8 * 4e-7 * np.pi / 5.8e7)
    loss = -np.log(abs(answers_of(solve(keys, tmp_path))["s"][0, 1, 0]))
    assert loss == pytest.approx(resistance / (ETA0 * 0.2e-3) * 0.099, rel=0.05)
