"""Starts a launcher of the test's own, and talks to it."""

import contextlib
import http.client
import json
import os
import re
import subprocess
import time
from pathlib import Path
from urllib.parse import urlencode

import pytest

from tests.support.program import BUILD, KOSHI

needs_launcher = pytest.mark.skipif(not (BUILD / "koshi-gui").exists(), reason="koshi-gui needs libmicrohttpd")

PATIENCE = 120  # seconds; only a hang takes this long

QUICK_FIT = """koshi: 1
kind: fit
data: {generate: {x: {from: 0, to: 1, points: 20}, y: 3*x + 1}}
model: a*x + b
unknowns: {a: 1, b: 0}
"""

ENDLESS_ISING = """koshi: 1
kind: ising
lattice: {size: [256, 256]}
temperature: 3
run: {steps: 1000000000}
"""


def until(condition):
    """Waits for a true value, and returns it."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


class Launcher:
    def __init__(self, folder, *arguments, command=(KOSHI, "gui"), flags=("--port", "0", "--no-browser"), env=None):
        self.folder = folder
        self.process = subprocess.Popen(
            [*command, *arguments, *flags],
            cwd=folder,
            env={**os.environ, **(env or {})},
            stdout=subprocess.PIPE,
            text=True,
        )
        self.address = self.process.stdout.readline().strip()
        port, self.token = re.fullmatch(r"http://127\.0\.0\.1:(\d+)/\?token=([0-9a-f]{32})", self.address).groups()
        self.port = int(port)
        self.view = re.search(r'data-view="(.*?)"', self.request("GET", f"/?token={self.token}").text)[1]

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        try:
            if self.process.poll() is None:
                self.post("quit")
            assert self.process.wait(PATIENCE) == 0
        finally:
            self.process.kill()
            self.process.stdout.close()

    def request(self, method, target, body=None, headers=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, target, body, headers or {})
            response = connection.getresponse()
            response.text = response.read().decode(errors="replace")
            return response
        finally:
            connection.close()

    def api(self, method, route, body=None, headers=None, **query):
        target = f"/api/{route}?{urlencode({'token': self.token, **query})}"
        return self.request(method, target, body.encode() if isinstance(body, str) else body, headers)

    def _answer(self, *request, **query):
        response = self.api(*request, **query)
        assert response.status == 200, response.text
        return json.loads(response.text)

    def get(self, route, **query):
        return self._answer("GET", route, **query)

    def post(self, route, body="", **query):
        return self._answer("POST", route, body, **query)

    def log(self, run):
        return self.get("log", run=run)["text"]

    def solver_of(self, run):
        """The process id of this launcher's child for that run."""
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                is_child = f"\nPPid:\t{self.process.pid}\n".encode() in (process / "status").read_bytes()
                if is_child and run.encode() in (process / "cmdline").read_bytes():
                    return int(process.name)
        raise AssertionError(f"{run} is not running")

    def wait_for(self, run):
        """The run's record, once it has ended."""
        until(lambda: not next(one for one in self.get("runs") if one["folder"] == run)["activity"])
        return json.loads((self.folder / run / "run.json").read_text(encoding="utf-8"))
