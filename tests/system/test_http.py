"""The routes, and clients that misuse them."""
import contextlib
import gzip
import json
import re
import resource
import socket
import subprocess
from pathlib import Path

import pytest

from harness.parts import part
from harness.program import PATIENCE, eventually
from harness.scripted import FAIL, HANG, PASS, Scripted, finding, serve_plugins

ODD = '"quoted" \\ <script>alert(1)</script> \x1b[2J caf\udce9 {x="y"}'


@pytest.fixture
def daemon(node):
    readings = [("metric", "reading", n, "device", f"dev{n}") for n in range(500)]
    with serve_plugins(node, Scripted(node, "sick", FAIL), Scripted(node, "well", PASS, *readings)) as served:
        served.control("recheck")
        yield served


def connect(daemon):
    return socket.create_connection(("127.0.0.1", daemon.port), timeout=PATIENCE)


def exchange(daemon, request):
    with connect(daemon) as client:
        client.sendall(request)
        return client.makefile("rb").read()


def test_routes(daemon):
    codes = {"/health": 503, "/health/": 503, "/health/sick": 503, "/health/well": 200, "/health/other": 404,
             "/health?probe=well": 200, "/health?probe=well%2Csick": 503, "/health?format=xml": 400, "/readyz": 503,
             "/readyz?probe=well": 200, "/readyz?probe=other": 404, "/livez": 200, "/livez?verbose": 200,
             "/metrics": 200, "/history": 200, "/": 200, "/recheck": 404, "/../etc/passwd": 404}
    assert {path: daemon.get(path)[0] for path in codes} == codes
    assert daemon.get("/readyz")[1] == "fail: scripted_fault (sick)\n"
    assert daemon.get("/health?format=text")[1].startswith("FAIL  gpu-017")
    assert [probe["name"] for probe in json.loads(daemon.get("/health/well")[1])["probes"]] == ["well"]
    assert daemon.request("/").headers["Content-Type"] == "text/html; charset=utf-8"
    head = daemon.request("/metrics", "HEAD")
    assert head.body == b"" and int(head.headers["Content-Length"]) == len(daemon.request("/metrics").body)
    assert daemon.metrics()['probe_runs_total{probe="well"}'] <= 2
    assert not re.search("plugins|libssl|libcrypt", Path(f"/proc/{daemon.process.pid}/maps").read_text())


def test_metrics_of_the_contract(daemon):
    labels = 'probe="sick",check="main",device="",subject=""'
    verdict = 'reason="scripted_fault",status="fail",action="none"'
    assert daemon.metrics().items() >= {
        "node_status": 3, 'probe_status{probe="well"}': 0, f"check_status{{{labels}}}": 3,
        f"problem{{{labels},{verdict}}}": 1, f"cause{{{verdict}}}": 1, 'reading{device="dev7"}': 7,
        "config_reload_ok": 1, "paused": 0, "stuck_workers": 0, "state_saved": 1}.items()


def test_gzip_is_for_those_who_ask(daemon):
    plain = daemon.request("/metrics", headers={"Accept-Encoding": "gzip;q=0, br"})
    packed = daemon.request("/metrics", headers={"Accept-Encoding": "deflate, gzip"})
    assert (plain.headers["Content-Encoding"], packed.headers["Content-Encoding"]) == (None, "gzip")
    assert gzip.decompress(packed.body) == plain.body and len(packed.body) < len(plain.body) / 3


def test_bad_requests_are_refused(daemon):
    codes = {b"POST /health HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi": 405, b"\x16\x03\x01 hello\r\n\r\n": 400,
             b"GET /health HTTP/1.1\r\nContent-Length: 5\r\n\r\nhello": 413,
             b"GET /health HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n": 413,
             b"GET /" + b"x" * 9000 + b" HTTP/1.1\r\n\r\n": 431,
             b"GET / HTTP/1.1\r\n" + b"Name: value\r\n" * 2000 + b"\r\n": 431, b"GET /livez HTTP/1.0\r\n\r\n": 200}
    assert [int(exchange(daemon, request).split()[1]) for request in codes] == list(codes.values())


def test_absolute_uris(daemon):
    codes = {"http://gpu-017:19405/readyz?probe=well": 200, "HTTPS://[::1]/readyz": 503, "http://gpu-017": 200,
             "http://gpu-017?x=/other": 200, "http://livez/other": 404, "/other?x=http://a/livez": 404,
             "ftp://a/livez": 404}
    assert {target: int(exchange(daemon, f"GET {target} HTTP/1.0\r\n\r\n".encode()).split()[1])
            for target in codes} == codes


def test_pipelined_requests_are_answered_in_order(daemon):
    replies = exchange(daemon, b"GET /livez HTTP/1.1\r\n\r\nGET /readyz HTTP/1.1\r\nConnection: close\r\n\r\n")
    assert re.findall(rb"HTTP/1.1 (\d+)", replies) == [b"200", b"503"]


def test_trickling_does_not_extend_a_request(daemon):
    def is_dropped():
        try:
            client.send(b"x")
            return False
        except OSError:
            return True

    with connect(daemon) as client:
        client.send(b"GET /livez HTTP/1.1\r\nName: ")
        eventually(is_dropped)


def test_readiness_answers_beside_3000_idle_trickling_and_deaf_clients(daemon):
    hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(8192, hard_limit), hard_limit))
    openings = [b"", b"GET /readyz HTTP/1.1\r\nHo", b"GET /metrics HTTP/1.1\r\n\r\n" * 2]
    with contextlib.ExitStack() as clients:
        for count in range(3000):
            clients.enter_context(connect(daemon)).send(openings[count % 3])
            if count % 300 == 299:
                assert daemon.get("/readyz?probe=well")[0] == 200
        assert len(list(Path(f"/proc/{daemon.process.pid}/fd").iterdir())) < 600


def test_result_is_pending_then_valid_then_stale(node):
    gate = node.folder / "gate"
    plugin = Scripted(node, "one", ("wait", gate), PASS, ("metric", "reading", 1))
    with serve_plugins(node, plugin) as daemon:
        assert daemon.get("/readyz") == (503, "unknown: pending (one)\n")
        gate.touch()
        assert daemon.wait_until_ready().metrics()["reading"] == 1
    # Each part stays within its deadline, but all of them together outlast the result.
    with serve_plugins(node, plugin, config="probes: {one: {interval: 10ms, timeout: 500ms}}") as daemon:
        eventually(lambda: "reading" in daemon.metrics())
        plugin.does(*[("part", "slow")] * 40, ("in", "slow"), HANG)
        daemon.wait_for(reason="stale", status="unknown")
        assert daemon.get("/readyz")[0] == 503 and "reading" not in daemon.metrics()


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_text_from_a_probe_stays_text(node, log_format):
    odd = finding("fail", "scripted_fault", device=ODD, subject=ODD, message=ODD, fix=ODD, seen=ODD)
    repeated = [("metric", "reading", 1, "name", ODD)] * 2
    plugin = Scripted(node, "odd", odd, *repeated, ("metric", "node_status", 0))
    shown = ODD.replace("\x1b", "\ufffd").replace("\udce9", "\ufffd")
    with serve_plugins(node, plugin, config=f"log_format: {log_format}") as daemon:
        daemon.wait_for(device=shown, message=shown, evidence={"seen": shown})
        assert daemon.history()[-1]["message"] == shown
        assert "<script>" not in daemon.get("/")[1] and "\x1b" not in daemon.get("/health?format=text&verbose")[1]
        metrics = daemon.get("/metrics")[1]
    subprocess.run([part("prometheus") / "usr/bin/promtool", "check", "metrics"], input=metrics, text=True, check=True)
    assert metrics.count("accelvitals_reading{") == 1 and "\naccelvitals_node_status 0" not in metrics
    lines = daemon.log.read_text().splitlines()
    assert len(lines) == 3 and shown in (json.loads(lines[1])["message"] if log_format == "json" else lines[1])
