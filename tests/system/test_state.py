"""What the daemon remembers, logs and survives."""
import contextlib
import json
import os
import random
import re
import subprocess
import time

import pytest

from harness.program import ENVIRONMENT, PATIENCE, PROGRAM, eventually, flags, report_of
from harness.scripted import FAIL, HANG, PASS, Scripted, check_plugins, finding, serve_plugins, with_plugins

BUSY = finding("skip", "gpu_busy", role="deferral")


def own_reasons(daemon):
    return [each["reason"] for each in daemon.report().document["findings"]]


def run_daemon_once(node, plugin):
    with serve_plugins(node, plugin) as daemon:
        daemon.control("recheck")
        return daemon.report()


def test_restart_keeps_a_fit_node_ready_and_a_reboot_does_not(node):
    plugin = Scripted(node, "one", PASS)
    since = run_daemon_once(node, plugin).one()["since"]
    plugin.does(HANG)
    with serve_plugins(node, plugin) as daemon:
        assert daemon.get("/readyz")[0] == 200
        daemon.report().one(since=since)
    node.reboot()
    with serve_plugins(node, plugin) as daemon:
        daemon.report().blames("pending", status="unknown")


@pytest.mark.parametrize("action, after_reboot", [("reboot", "skip"), ("service_hardware", "fail")])
def test_failure_stands_while_its_check_may_not_run(node, action, after_reboot):
    plugin = Scripted(node, "one", finding("fail", "scripted_fault", action=action))
    run_daemon_once(node, plugin)
    plugin.does(BUSY)
    run_daemon_once(node, plugin).blames("scripted_fault", "not_rechecked")
    node.reboot()
    run_daemon_once(node, plugin).one(status=after_reboot)


@pytest.mark.parametrize("between", [PASS, finding(check="other")], ids=["a pass", "no longer applies"])
def test_held_failure_ends(node, between):
    plugin = Scripted(node, "one", FAIL)
    with serve_plugins(node, plugin) as daemon:
        daemon.control("recheck")
        for line in (between, BUSY):
            plugin.does(line)
            daemon.control("recheck")
        daemon.report().one(status="skip")


def test_check_reads_the_state_where_told_and_never_writes_it(node):
    plugin = Scripted(node, "one", FAIL)
    run_daemon_once(node, plugin)
    saved = (node.state / "state.json").read_bytes()
    plugin.does(BUSY, ("count",))
    check_plugins(node, plugin, more=["--state-dir", node.state]).blames("scripted_fault")
    check_plugins(node, plugin, config=f"state_dir: {node.state}").is_clean()
    assert (node.state / "state.json").read_bytes() == saved


def test_state_survives_a_kill_at_any_moment(node):
    plugin, moments, counts = Scripted(node, "one", ("count",)), random.Random(7), []
    for _ in range(8):
        with serve_plugins(node, plugin, config="probes: {one: {interval: 10ms}}") as daemon:
            assert own_reasons(daemon) == []
            eventually(lambda: daemon.metrics()['probe_runs_total{probe="one"}'])
            eventually((node.state / "state.json").exists)
            time.sleep(moments.uniform(0, 0.1))
            daemon.process.kill()
        counts.append(int(json.loads((node.state / "state.json").read_text())["probes"]["one"]["state"] or 0))
    assert counts == sorted(counts) and counts[-1] > 0


@pytest.mark.parametrize("content, kept_as", [
    ("", "damaged"), ('{"format":1,"boot":"x","probes":{"one":{"sta', "damaged"), ("\0" * 4096, "damaged"),
    ('{"format":2}', "newer")], ids=["empty", "cut", "zeros", "newer"])
def test_unusable_state_is_set_aside_with_a_warning(node, content, kept_as):
    node.state.mkdir()
    (node.state / "state.json").write_text(content)
    with serve_plugins(node, Scripted(node, "one", PASS)) as daemon:
        daemon.wait_until_ready().report().blames("state_discarded", f"state.json.{kept_as}", status="warn")
        daemon.control("clear", "node", "state_discarded")
        assert daemon.report().status == "pass"
    assert (node.state / f"state.json.{kept_as}").read_text() == content
    assert "state_discarded" in daemon.log.read_text()


def test_unwritable_state_warns_until_it_is_mended(node):
    node.state.write_text("a file in the folder's place")
    with serve_plugins(node, Scripted(node, "one", ("count",)), config="probes: {one: {interval: 50ms}}") as daemon:
        eventually(lambda: own_reasons(daemon) == ["state_not_saved"])
        assert daemon.wait_until_ready().metrics()["state_saved"] == 0
        node.state.unlink()
        eventually(lambda: own_reasons(daemon) == [])


def test_log_and_history_have_one_entry_a_change(node):
    plugin = Scripted(node, "one", PASS)
    with serve_plugins(node, plugin, more=["--log-format=json"]) as daemon:
        for line in (PASS, FAIL, FAIL, PASS, FAIL):
            plugin.does(line)
            daemon.control("recheck")
        history = daemon.history()
    changes = [("pass", "fail"), ("fail", "pass"), ("pass", "fail")]
    assert [(change["from"], change["to"]) for change in history] == changes
    logged = [json.loads(line) for line in daemon.log.read_text().splitlines()]
    assert [(line["previous"], line["status"]) for line in logged if "probe" in line] == changes
    with serve_plugins(node, plugin) as daemon:
        daemon.control("recheck")
        assert daemon.history() == history
        for line in (PASS, BUSY, PASS):
            plugin.does(line, finding(check="other"))
            daemon.control("recheck")
        assert len(daemon.history()) == len(history) + 1
        plugin.does(*(finding("warn", "scripted_fault", device=f"d{n}") for n in range(300)))
        daemon.control("recheck")
        assert len(daemon.history()) == 200


def test_blocked_log_warns_and_stops_nothing(node):
    plugin = Scripted(node, "one", PASS)
    command = [PROGRAM, "serve", "--listen=127.0.0.1:0", "--state-dir", node.state,
               *flags(node, ["one"], with_plugins(node, "probes: {one: {interval: 200ms}}"))]
    with subprocess.Popen(command, env=ENVIRONMENT, stderr=subprocess.PIPE, bufsize=0) as process:
        try:
            address = re.search(r"//(.*)/health", process.stderr.readline().decode())[1]

            def is_blocked():
                return "log_blocked" in str(report_of("status", "--listen", address).document["findings"])

            def drain():
                with contextlib.suppress(BlockingIOError):
                    os.read(process.stderr.fileno(), 1 << 20)
                return True

            plugin.does(*(finding("warn", "scripted_fault", device=f"d{n}", message="x" * 3000) for n in range(40)))
            eventually(is_blocked)
            os.set_blocking(process.stderr.fileno(), False)
            eventually(lambda: drain() and not is_blocked())
            plugin.does(*(finding("fail", "scripted_fault", device=f"d{n}", message="x" * 3000) for n in range(40)))
            eventually(lambda: report_of("status", "--listen", address).status == "fail")
        finally:
            process.terminate()
            assert process.wait(PATIENCE) == 0
