"""The launcher's guards and its handling of files and runs, each against a launcher that the test starts."""

import json
import os
import signal
import socket
from pathlib import Path

import numpy as np
import pytest

from tests.support.launcher import ENDLESS_ISING, QUICK_FIT, Launcher, needs_launcher, until
from tests.support.program import Results, koshi

pytestmark = needs_launcher

SECRET = "a secret of the neighbours"
LIMIT = 8 << 20
ROUTES = [("GET", route) for route in ("setup", "examples", "folder", "file", "runs", "log")] + [
    ("POST", route) for route in ("example", "file", "outline", "check", "run", "stop", "quit")
]


@pytest.fixture
def outside(tmp_path):
    """A folder beside the working one, whose name begins as that one's does."""
    folder = tmp_path / "work-neighbours"
    folder.mkdir()
    for name in ("secret.yaml", "summary.json", "log.txt"):
        (folder / name).write_text(SECRET)
    (folder / "data.csv").write_text("x,y\n1,2\n2,4\n3,6\n")
    np.save(folder / "data.npy", np.array([[1.0, 2], [2, 4], [3, 6]]))
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    yield folder
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before


@pytest.fixture
def gui(tmp_path):
    work = tmp_path / "work"
    work.mkdir()
    (work / "fit.yaml").write_text(QUICK_FIT)
    with Launcher(work) as launcher:
        yield launcher


def test_listens_on_loopback_only(gui):
    sockets = {os.readlink(link) for link in Path(f"/proc/{gui.process.pid}/fd").iterdir() if link.exists()}
    tables = [path for path in (Path("/proc/net/tcp"), Path("/proc/net/tcp6")) if path.exists()]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    listening = [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]
    assert listening == [f"0100007F:{gui.port:04X}"]


def test_every_route_needs_the_token(gui):
    view_key = gui.view.split("/")[-1]
    nearly = gui.token[:-1] + ("0" if gui.token[-1] != "0" else "1")
    for token in ("", nearly, gui.token[:-1], gui.token + "0", view_key):
        assert gui.request("GET", f"/?token={token}").status == 403
        for method, route in ROUTES:
            assert gui.api(method, route, token=token, path="fit.yaml").status == 403, route
    assert gui.request("GET", "/").status == 403
    assert gui.request("GET", f"{gui.view}/page/main.js").status == 200
    for target in ("/view/page/main.js", f"/view/{nearly}/page/main.js", f"/view//model?token={gui.token}"):
        assert gui.request("GET", target).status == 403
    assert gui.request("GET", f"{gui.view}/api/folder").status == 404
    assert gui.api("GET", "quit").status == 404
    with Launcher(gui.folder) as other:
        assert len({gui.token, other.token, gui.view, other.view}) == 4


def test_host_and_origin_are_checked(gui):
    own = f"127.0.0.1:{gui.port}"
    for host in ("site.invalid", f"site.invalid:{gui.port}", "localhost.invalid", f"{own}.invalid", "127.0.0.10", ""):
        assert gui.api("GET", "folder", headers={"Host": host}).status == 403, host
    for origin in ("http://site.invalid", "null", f"https://{own}", "http://127.0.0.1:1", f"http://{own}0"):
        assert gui.api("POST", "file", "x", headers={"Origin": origin}, path="new.yaml").status == 403, origin
    assert not (gui.folder / "new.yaml").exists()
    for host in (own, "localhost:9000"):  # the near end of a tunnel may have another port
        assert gui.api("GET", "folder", headers={"Host": host, "Origin": f"http://{host}"}).status == 200


def test_no_path_leads_out(gui, outside):
    (gui.folder / "inner").mkdir()
    (gui.folder / ".hidden.yaml").write_text(SECRET)
    (gui.folder / "door").symlink_to(outside)
    (gui.folder / "link.yaml").symlink_to(outside / "secret.yaml")
    (gui.folder / "dangling.yaml").symlink_to(outside / "new.yaml")
    up = f"../{outside.name}"
    names = [f"{up}/secret.yaml", f"inner/../{up}/secret.yaml", str(outside / "secret.yaml"), ".hidden.yaml"]
    for name in [*names, "door/secret.yaml", "door/new.yaml", "link.yaml", "dangling.yaml"]:
        replies = [gui.api("GET", "file", path=name), gui.request("GET", f"{gui.view}/results/{name}")]
        replies += [gui.api("POST", route, QUICK_FIT, path=name) for route in ("file", "check", "run")]
        assert [reply.status for reply in replies] == [403] * 5, name
    for name in ("..", up, "door", str(outside), "inner/.."):
        assert gui.api("GET", "folder", path=name).status == 403
        assert gui.api("GET", "log", run=name).status == 403
        assert gui.api("POST", "run", path="fit.yaml", resume=name).status == 403
        assert gui.get("runs", beside=name) == []
    assert gui.request("GET", f"{gui.view}/results/%2e%2e%2f{outside.name}/summary.json").status == 403
    assert gui.request("GET", f"{gui.view}/page/../../Makefile").status == 404
    assert gui.api("POST", "example", name=f"{up}/secret.yaml").status == 404
    assert [entry["path"] for entry in gui.get("folder")] == ["fit.yaml", "inner"]


def test_nothing_is_written_through_a_link(gui, outside):
    (gui.folder / "new.yaml.partial").symlink_to(outside / "secret.yaml")
    assert gui.post("file", "text", path="new.yaml")["saved"]
    (gui.folder / "decay").symlink_to(outside)
    assert gui.post("example", name="examples/fit/decay.yaml") == "decay-2/decay.yaml"
    (gui.folder / "koshi-runs").symlink_to(outside)
    assert gui.api("POST", "run", path="fit.yaml").status == 403
    (gui.folder / "koshi-runs").unlink()
    run = gui.post("run", path="fit.yaml")
    gui.wait_for(run)
    (gui.folder / run / "results/report.html.partial").symlink_to(outside / "secret.yaml")
    assert gui.api("POST", "run", path="fit.yaml", resume=run).status == 403


def test_only_inputs_and_results_are_served(gui):
    (gui.folder / "notes.txt").write_text(SECRET)
    os.mkfifo(gui.folder / "pipe.yaml")
    (gui.folder / "alias.yaml").symlink_to("fit.yaml")
    for name in ("notes.txt", "pipe.yaml"):
        assert gui.api("GET", "file", path=name).status == gui.api("POST", "file", "x", path=name).status == 403
    assert gui.request("GET", f"{gui.view}/results/notes.txt").status == 403
    assert gui.get("file", path="alias.yaml")["text"] == QUICK_FIT


@pytest.mark.parametrize("name", ["data.csv", "data.npy"])
def test_a_model_reads_no_data_from_outside(gui, outside, name):
    (gui.folder / name).symlink_to(outside / name)
    for path in (f"../{outside.name}/{name}", outside / name, name):
        text = f"koshi: 1\nkind: fit\ndata: {{file: {path}, columns: {{x: 1, y: 2}}}}\nmodel: a*x\nunknowns: {{a: 1}}\n"
        (gui.folder / "far.yaml").write_text(text)
        koshi("check", "far.yaml", cwd=gui.folder)
        verdict = gui.post("check", text, path="far.yaml")
        assert verdict["exit_status"] == 2
        assert ("outside the working folder" if name == "data.csv" else "Permission denied") in verdict["output"]
        assert gui.wait_for(gui.post("run", path="far.yaml"))["exit_status"] == 2


def test_requests_have_a_size_limit(gui):
    assert gui.api("POST", "file", headers={"Content-Length": str(LIMIT + 1)}, path="big.yaml").status == 413
    with pytest.raises(ConnectionError):
        gui.api("POST", "file", (b"#" * (1 << 20) for _ in range(9)), path="big.yaml")
    assert not (gui.folder / "big.yaml").exists()
    assert gui.api("GET", "file", path="a" * 5000 + ".yaml").status == 400
    assert gui.post("file", "#" * LIMIT, path="big.yaml")["saved"]


@pytest.mark.parametrize("name", ["a; touch made $(touch made) `touch made` '\".yaml", "--help.yaml", "格子 1.yaml"])
def test_names_reach_koshi_as_they_are(gui, name):
    assert gui.post("file", QUICK_FIT, path=name)["saved"]
    assert gui.post("check", "koshi: 1\nkind: fi\n", path=name)["output"].startswith(f"{name}:2:7: error")
    run = gui.post("run", path=name, threads=1)
    assert gui.wait_for(run)["exit_status"] == 0
    summary = Results(gui.folder / run / "results").summary
    assert summary["title"] == name and summary["unknowns"]["a"]["value"] == pytest.approx(3)
    assert gui.wait_for(gui.post("run", path=name, device="cpu; touch made"))["exit_status"] == 2
    assert gui.api("POST", "run", path=name, command="convert").status == 400
    assert {path.name for path in gui.folder.iterdir()} == {"fit.yaml", name, "koshi-runs"}


def test_reports_are_kept_apart_from_the_page(gui):
    run = gui.post("run", path="fit.yaml")
    gui.wait_for(run)
    for target in (f"{gui.view}/results/{run}/results/report.html", f"{gui.view}/model"):
        assert gui.request("GET", target).headers["Content-Security-Policy"].startswith("sandbox allow-scripts;")
    policy = gui.request("GET", f"/?token={gui.token}").headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy and "frame-ancestors 'none'" in policy


def test_saving_replaces_only_the_version_that_was_read(gui):
    path = gui.folder / "old.ofd"
    path.write_bytes("OpenFDTD 4 2\r\ntitle = 格子です\r\n".encode("cp932"))
    path.chmod(0o600)
    opened = gui.get("file", path=path.name)
    assert opened["text"] == "OpenFDTD 4 2\ntitle = 格子です\n"
    saved = gui.post("file", opened["text"] + "end\n", path=path.name, version=opened["version"])
    assert saved["saved"] and gui.get("file", path=path.name, version=saved["version"]) == {"version": saved["version"]}
    for version in (opened["version"], ""):
        assert not gui.post("file", "lost", path=path.name, version=version)["saved"]
    assert path.read_bytes() == "OpenFDTD 4 2\r\ntitle = 格子です\r\nend\r\n".encode()
    assert path.stat().st_mode & 0o777 == 0o600


def test_every_example_arrives_with_its_data(gui):
    examples = gui.get("examples")
    assert {example["kind"] for example in examples} == {"fdtd", "ising", "fit"}
    for example in examples:
        path = gui.post("example", name=example["name"])
        verdict = gui.post("check", gui.get("file", path=path)["text"], path=path, device="cpu", threads=1)
        assert verdict["exit_status"] == 0, verdict["output"]
    assert list(gui.folder.rglob(".*")) == []


def test_quitting_stops_the_runs_in_good_order(gui):
    (gui.folder / "long.yaml").write_text(ENDLESS_ISING)
    run = gui.post("run", path="long.yaml", threads=1, device="cpu")
    until(lambda: "flips/ns" in gui.log(run))
    assert gui.api("POST", "run", path="long.yaml", resume=run).status == 409
    gui.process.send_signal(signal.SIGTERM)
    gui.process.wait()
    assert json.loads((gui.folder / run / "run.json").read_text())["exit_status"] == 128 + signal.SIGINT
    assert Results(gui.folder / run / "results").summary["status"] == "interrupted"


def test_the_browser_gets_an_address_that_works_once(tmp_path):
    opener = tmp_path / "xdg-open"
    opener.write_text(
        f'#!/bin/sh\necho "$1$KOSHI_CONFINE" >{tmp_path}/told.partial && mv {tmp_path}/told.partial {tmp_path}/told\n'
    )
    opener.chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "BROWSER": str(opener)}
    with Launcher(tmp_path, flags=["--port=0"], env=env) as gui:
        until((tmp_path / "told").exists)
        target = (tmp_path / "told").read_text().strip().removeprefix(f"http://127.0.0.1:{gui.port}")
        assert gui.token not in target
        assert gui.request("GET", target).headers["Location"] == f"/?token={gui.token}"
        assert gui.request("GET", target).status == 403


def test_the_command_line(tmp_path):
    (tmp_path / "my models").mkdir()
    (tmp_path / "my models/a.yaml").write_text(QUICK_FIT)
    with Launcher(tmp_path, "my models/a.yaml") as gui:
        setup = gui.get("setup")
        assert (setup["folder"], setup["file"]) == (str(tmp_path / "my models"), "a.yaml")
    for words, complaint in (
        (["absent.yaml"], "cannot find"),
        (["--port", "x"], "whole number"),
        (["-p"], "no option"),
    ):
        assert complaint in koshi("gui", "--no-browser", *words, status=2, cwd=tmp_path).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot listen" in koshi("gui", "--no-browser", "--port", taken.getsockname()[1], status=1).stderr
