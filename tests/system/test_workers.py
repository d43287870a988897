"""Whatever a plugin or a script does costs one finding."""
import signal

import pytest

from harness.parts import cc
from harness.program import check, eventually
from harness.scripted import FAIL, HANG, PASS, Scripted, check_plugins, finding, is_running, serve_plugins, step

SEGV = ("signal", int(signal.SIGSEGV))
DONE = ("write", 3, r'{"done":{"error":"","refused":false}}\n', 1)
QUICK = "probes: {bad: {timeout: 4s}}"


@pytest.mark.parametrize("lines, status, reason, words", [
    ([step("cuInit", "gpu0"), SEGV], "fail", "driver_crashed", "cuInit on gpu0 ended the process with SIGSEGV"),
    ([step("cuInit", kind="advisory"), SEGV], "warn", "driver_crashed", "cuInit"),
    ([step("cuInit"), ("signal", int(signal.SIGKILL))], "unknown", "probe_crashed", "SIGKILL"),
    ([step("parsing", kind="own"), SEGV], "unknown", "probe_crashed", "SIGSEGV"),
    ([("write", 2, "last words", 1), SEGV], "unknown", "probe_crashed", "last words"),
    ([("throw", "out of ideas")], "unknown", "probe_crashed", "out of ideas"),
    ([("write", 3, "garbage \udcff\\n", 1), HANG], "unknown", "probe_crashed", "this is no record"),
    ([("write", 3, "[" * 1000 + r"\n", 1)], "unknown", "probe_crashed", "more than 16 levels of nesting"),
    ([("write", 3, "x" * 4096, 1000), HANG], "unknown", "probe_crashed", "longer than 1 MiB"),
    ([("write", 1, "x" * 65536, 2000), HANG], "unknown", "probe_crashed", "more than 64 MiB"),
    ([("metric", "bad name{", 1)], "unknown", "probe_crashed", "invalid name"),
    ([finding("fail", "")], "unknown", "probe_crashed", "no reason code"),
    ([PASS] * 2001, "unknown", "probe_crashed", "more than 2,000 findings"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_misbehaving_worker_costs_one_finding(node, lines, status, reason, words):
    bad = Scripted(node, "bad", *lines)
    report = check_plugins(node, bad, Scripted(node, "good", PASS))
    report.blames(reason, words, status=status)
    report.one(probe="good", status="pass")
    assert len(report.problems) == 1 and not is_running(bad.runs()[0])


@pytest.mark.parametrize("lines, driver, status, reason, words", [
    ([("ignore_term",), step("cuInit", "gpu0"), HANG], "gpus", "fail", "driver_hung", "cuInit on gpu0 did not return"),
    ([HANG], "gpus", "unknown", "probe_timeout", "did not finish within 4s"),
    ([DONE, HANG], "gpus", "fail", "driver_hung", "Closing the devices"),
    ([DONE, HANG], "", "unknown", "probe_timeout", "did not exit"),
], ids=["in a call", "elsewhere", "at exit with a driver", "at exit"])
def test_hang_is_ended_and_keeps_the_findings_before_it(node, lines, driver, status, reason, words):
    bad = Scripted(node, "bad", PASS, *lines, driver=driver)
    report = check_plugins(node, bad, config=QUICK)
    report.blames(reason, words, status=status)
    report.one(status="pass")
    assert not is_running(bad.runs()[0])


def test_chatter_and_a_grandchild_are_harmless(node):
    child = node.folder / "child"
    plugin = Scripted(node, "one", ("write", 1, "noise \udcff", 5000), ("grandchild", child), ("wait", child), PASS)
    check_plugins(node, plugin).is_clean()
    assert not any(is_running(pid) for pid in child.read_text().split())


def test_one_bad_part_hides_no_other(node):
    parts = [line for name in "abcdef" for line in [("in", name), finding(device=name)]]
    plugin = Scripted(node, "one", *(("part", name) for name in "abcdefg"), *parts, ("in", "g"), step("f", "g"), SEGV)
    report = check_plugins(node, plugin)
    report.blames("driver_crashed", device="g")
    assert [each["device"] for each in report.find(status="pass")] == list("abcdef")


def test_failure_is_confirmed_once_where_the_probe_asks(node):
    plugin = Scripted(node, "one", ("retry",), ("once", node.folder / "failed", *FAIL), PASS)
    check_plugins(node, plugin).is_clean()
    plugin.does(("retry",), FAIL)
    check_plugins(node, plugin).blames("scripted_fault")
    assert len(plugin.runs()) == 4


@pytest.mark.parametrize("spoil, words", [
    (lambda file: file.chmod(0o666), "is writable by everyone"),
    (lambda file: file.parent.chmod(0o777), "is writable by everyone"),
    (lambda file: file.write_text("no ELF"), "file too short"),
    (lambda file: cc(file, "int other;", "-shared"), "does not export accelvitals_probe"),
    (lambda file: cc(file, "static long p[32] = {99}; void *accelvitals_probe() { return p; }", "-shared"), "ABI 99"),
    (lambda file: cc(file, "static long p[32] = {1, 16}; void *accelvitals_probe() { return p; }", "-shared"),
     "too old"),
], ids=["file mode", "folder mode", "garbage", "no entry", "ABI", "size"])
def test_unfit_plugin_is_refused_by_name(node, spoil, words):
    plugin = Scripted(node, "one", PASS)
    spoil(plugin.file)
    check_plugins(node, plugin).blames("plugin_refused", plugin.file, words, status="unknown")
    assert not plugin.runs()


def check_script(node, script, *words):
    return check(node, "site", config=f"probes: {{site: {{command: {[str(script), *words]}}}}}")


@pytest.mark.parametrize("ending, status, reason", [
    ("exit 0", "pass", None), ("exit 1", "warn", "command_warning"), ("exit 2", "fail", "command_failed"),
    ("exit 3", "unknown", "command_unknown"), ("exit 127", "unknown", "command_unknown"),
    ("sleep 60 & exit 0", "pass", None)])
def test_script_speaks_nagios(node, ending, status, reason):
    script = node.script(f'echo "$1 in $ACCELVITALS_ROOT | load=1"; echo more; {ending}')
    check_script(node, script, "a $b").one("more", status=status, reason=reason, message=f"a $b in {node.root}")


def test_script_that_is_missing_unsafe_or_killed_is_unknown(node):
    check_script(node, node.folder / "absent").blames("plugin_refused", "No such file", status="unknown")
    script = node.script("kill -SEGV $$")
    check_script(node, script).blames("probe_crashed", "SIGSEGV", status="unknown")
    script.chmod(0o777)
    check_script(node, script).blames("plugin_refused", "writable by everyone", status="unknown")


def test_slow_probe_delays_no_other_and_ends_with_the_daemon(node):
    slow, quick = Scripted(node, "slow", HANG), Scripted(node, "quick", PASS)
    with serve_plugins(node, slow, quick, config="probes: {quick: {interval: 20ms}}") as daemon:
        eventually(lambda: len(quick.runs()) > 5 and slow.runs())
        daemon.report().blames("pending", status="unknown", probe="slow")
    assert len(slow.runs()) == 1 and not is_running(slow.runs()[0])


def test_worker_dies_with_a_killed_daemon(node):
    slow = Scripted(node, "slow", HANG)
    with serve_plugins(node, slow) as daemon:
        worker = eventually(slow.runs)[0]
        daemon.process.kill()
    eventually(lambda: not is_running(worker))


def test_worker_holds_nothing_of_the_daemons(node):
    script = node.script("ls -l /proc/$$/fd /proc/$PPID/fd | grep -c socket; env | grep -E 'NOTIFY|LD_BIND'; exit 0")
    config = f"probes: {{site: {{command: [{script}]}}}}"
    Scripted(node, "unused")
    with serve_plugins(node, config=config, more=["--probe=site"], env={"NOTIFY_SOCKET": "", "LD_BIND_NOW": ""}) as d:
        d.wait_until_ready().report().one(message="0", evidence={"exit_code": "0"})
