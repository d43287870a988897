"""check, status and explain: formats, exit codes, and what a terminal sees."""
import contextlib
import json
import os
import pty
import socket
import subprocess

import pytest

from harness.program import ENVIRONMENT, PATIENCE, PROGRAM, eventually, flags, metrics_in, report_of, run
from harness.scripted import FAIL, HANG, PASS, Scripted, check_plugins, finding, is_running, serve_plugins, step
from harness.scripted import with_plugins


def arguments(node, *plugins, config=""):
    return ["check", *flags(node, [plugin.name for plugin in plugins], with_plugins(node, config))]


@pytest.mark.parametrize("status, code, nagios, label, gauge", [
    ("pass", 0, 0, "OK", 0), ("warn", 0, 1, "WARNING", 1), ("unknown", 3, 3, "UNKNOWN", 2),
    ("fail", 1, 2, "CRITICAL", 3)])
def test_every_format_gives_the_status(node, status, code, nagios, label, gauge):
    words = arguments(node, Scripted(node, "one", finding(status, "scripted_fault", message="a | b")))
    assert report_of(*words).status == status
    text, one_line, metrics = (run(*words, "--format", name) for name in ("text", "nagios", "prometheus"))
    assert text.returncode == code and text.stdout.startswith(f"{status.upper()}  gpu-017")
    assert one_line.returncode == nagios and one_line.stdout.startswith(f"{label} - ")
    assert one_line.stdout.count("\n") == 1 and "|" not in one_line.stdout
    assert metrics.returncode == code and metrics_in(metrics.stdout)["node_status"] == gauge


@pytest.mark.parametrize("words, said", [
    ([], "name a command"), (["chekc"], "did you mean 'check'?"), (["check", "--format", "jsn"], "mean 'json'?"),
    (["check", "--format", "xml"], "unknown format 'xml' (valid: "),
    (["check", "--frob"], "--frob"), (["check", "--root", "/never/there"], "not a folder"),
    (["serve", "--listen", "19405"], "HOST:PORT"), (["pause", "soon"], "not a duration")])
def test_usage_error_exits_2(words, said):
    done = run(*words)
    assert (done.returncode, done.stdout) == (2, "") and said in done.stderr


def test_misspelt_probe_is_unknown_to_nagios(node):
    done = run("check", *flags(node, ["kernel-log"], ""), "--format=nagios")
    assert done.returncode == 3 and done.stdout.startswith("UNKNOWN") and "mean 'kernel_log'?" in done.stdout


def test_report_that_proves_nothing_warns(node):
    plugin = Scripted(node, "one", finding("skip"))
    check_plugins(node, plugin).blames("nothing_checked", status="warn")
    plugin.does(PASS, ("hardware", 0))
    check_plugins(node, plugin).blames("no_hardware", status="warn")
    assert check_plugins(node, plugin, config="expect: {gpus: 8}").status == "pass"


def test_one_fault_is_one_cause(node):
    upper = Scripted(node, "a", finding("fail", "no_call", layer="api_calls", role="symptom"), builds_on="b")
    lower = Scripted(node, "b", finding("fail", "no_module", layer="kernel_module", role="source"))
    apart = Scripted(node, "c", finding("fail", "no_port", layer="api_calls", role="symptom"))
    report = check_plugins(node, upper, lower, apart)
    report.blames("no_module", caused_by=None)
    report.one(probe="a", caused_by="no_module")
    report.one(probe="c", caused_by=None)


def test_text_puts_cause_and_fix_first_and_folds_healthy_devices(node):
    healthy = [finding(device=f"dev{n}", seen="evidence") for n in range(8)]
    words = arguments(node, Scripted(node, "one", *healthy, finding("fail", "bad", "other", message="It broke.")))
    lines = run(*words).stdout.splitlines()
    assert [line.split(None, 1)[1] for line in lines[1:3]] == ["It broke.", "Mend it."]
    assert sum("dev0" in line or "dev5" in line for line in lines) == 1 and "evidence" not in "".join(lines)
    assert run(*words, "-v").stdout.count("seen: evidence") == 8


@pytest.mark.parametrize("variables, coloured", [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)])
def test_colour_is_for_terminals_that_want_it(node, variables, coloured):
    words = arguments(node, Scripted(node, "one", FAIL))
    assert "\x1b" not in run(*words).stdout
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as screen, open(theirs, "wb") as terminal:
        subprocess.run([PROGRAM, *words], stdout=terminal, env=ENVIRONMENT | variables, timeout=PATIENCE)
        assert (b"\x1b[" in screen.read(4096)) == coloured


def test_slow_check_says_what_it_waits_for_and_can_be_interrupted(node):
    plugin = Scripted(node, "slow", step("cuInit", "gpu0"), HANG)
    with subprocess.Popen([PROGRAM, *arguments(node, plugin)], stderr=subprocess.PIPE, text=True) as process:
        assert any("waiting for slow (cuInit on gpu0)" in line for line in process.stderr)
        process.terminate()
    assert process.returncode == 3 and not is_running(plugin.runs()[0])


def test_explain_knows_reasons_and_the_plugins_codes(node):
    Scripted(node, "one")
    node.config.write_text(with_plugins(node))

    def explain(*words):
        return run("explain", "--config", node.config, *words)

    assert "action: reboot" in explain("Driver-Hung").stdout
    assert explain("4242").stdout == "A scripted code.\n"
    listed = json.loads(explain("--format=json").stdout)
    assert {"scripted_fault", "paused", "stale"} <= {entry["code"] for entry in listed if entry["meaning"]}
    unknown = explain("driver_hang")
    assert unknown.returncode == 2 and "did you mean 'driver_hung'?" in unknown.stderr


@pytest.mark.parametrize("way", ["--listen", "--state-dir"])
def test_status_prints_the_daemons_report(node, way):
    plugins = Scripted(node, "sick", FAIL, ("metric", "reading", 7)), Scripted(node, "well", PASS)
    with serve_plugins(node, *plugins) as daemon:
        daemon.control("recheck")
        status = ["status", way, daemon.address if way == "--listen" else node.state]
        assert report_of(*status).findings == daemon.report().findings
        assert report_of(*status, "--probe=well").status == "pass"
        assert metrics_in(run(*status, "--format=prometheus").stdout)["reading"] == 7
        assert run(*status, "--probe=other").returncode == 2
        assert run(*status, "--wait=100ms").returncode == 1


def test_status_waits_until_the_node_is_fit(node):
    gate = node.folder / "gate"
    with serve_plugins(node, Scripted(node, "slow", ("wait", gate), PASS)) as daemon:
        command = [PROGRAM, "status", "--listen", daemon.address, f"--wait={PATIENCE}s"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            assert "has not finished its first run" in process.stderr.readline()
            gate.touch()
            assert process.stdout.read().startswith("PASS")
        assert process.returncode == 0


def test_status_without_a_daemon_is_unknown():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        report_of("status", "--listen", address).blames("daemon_unreachable", address, status="unknown")


def test_serve_names_a_port_that_is_taken(node):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run("serve", f"--listen=127.0.0.1:{taken.getsockname()[1]}", "--state-dir", node.state,
                   *flags(node, ["kernel_log"], ""))
    assert done.returncode == 2 and "Address already in use" in done.stderr


def test_systemd_hears_ready_status_watchdog_and_stopping(node):
    heard = []
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        name = f"accelvitals-test-{os.getpid()}"
        manager.bind("\0" + name)
        manager.setblocking(False)

        def has_heard(*messages):
            with contextlib.suppress(BlockingIOError):
                while True:
                    heard.append(manager.recv(4096).decode())
            return set(messages) <= set(heard)

        variables = {"NOTIFY_SOCKET": "@" + name, "WATCHDOG_USEC": "900000"}
        with serve_plugins(node, Scripted(node, "sick", FAIL), env=variables):
            eventually(lambda: has_heard("READY=1", "WATCHDOG=1", "STATUS=fail: scripted_fault (sick)"))
        assert has_heard("STOPPING=1")
