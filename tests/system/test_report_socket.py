"""The Unix socket that serves only the report."""
import json
import stat

import pytest

from harness.program import PATIENCE, flags, run
from harness.scripted import FAIL, Scripted, serve_plugins
from harness.servers import output_of


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.sock"


def serve_at(node, path):
    return serve_plugins(node, Scripted(node, "sick", FAIL), config=f"report_socket: {path}")


def ask(path, target, *more):
    body, code = output_of("curl", "--silent", "--max-time", str(PATIENCE), "--noproxy", "*",
                           "--unix-socket", path, "--write-out", "|%{http_code}", *more,
                           f"http://localhost{target}").rsplit("|", 1)
    return int(code), body


def test_it_gives_anyone_the_report_and_nothing_else(node, path):
    with serve_at(node, path) as daemon:
        daemon.control("recheck")
        assert stat.S_IMODE(path.stat().st_mode) == 0o666
        assert ask(path, "/readyz") == (503, "fail: scripted_fault (sick)\n")
        assert json.loads(ask(path, "/health")[1])["cause"]["reason"] == "scripted_fault"
        assert {ask(path, target)[0] for target in ("/", "/metrics", "/history", "/clear")} == {404}
        assert ask(path, "/health", "--data", '{"command": "clear"}')[0] == 405


def test_a_killed_daemons_socket_is_replaced(node, path):
    for _ in range(2):
        with serve_at(node, path) as daemon:
            assert ask(path, "/readyz")[0] == 503
            daemon.process.kill()


def test_a_live_socket_and_a_file_are_left_alone(node, path):
    def start_at(place):
        done = run("serve", "--listen=127.0.0.1:0", "--state-dir", node.folder / "second",
                   *flags(node, ["kernel_log"], f"report_socket: {place}"))
        assert done.returncode == 2
        return done.stderr

    file = node.write("notes", "mine\n")
    with serve_at(node, path):
        for place in (path, file):
            assert f"cannot listen on {place}: Address already in use" in start_at(place)
        assert ask(path, "/readyz")[0] == 503
    assert file.read_text() == "mine\n"
    assert "No such file" in start_at(path.parent / "absent/report.sock")
    assert "at most 107 bytes" in start_at(path.parent / ("x" * 107))
