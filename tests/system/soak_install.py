"""The ways to install, each compiling all of its own sources."""

from tests.system.test_install import try_every_route


def test_every_route_from_nothing(tmp_path):
    try_every_route(tmp_path, compiler="cc")
