"""A storm of one Xid does not push a job's other events out of the history."""
import itertools
import json

import pytest

from harness.nvidia import gpu_address
from harness.program import eventually, run, serve
from harness.simulated import Simulation

VICTIM = 4242


def xid(code, pid, gpu=0, name="python3", channel=0):
    return f"NVRM: Xid (PCI:{gpu_address(gpu)[:-2]}): {code}, pid={pid}, name={name}, Ch {channel:08x}"


def add_job(node, pid, job):
    node.add_process(pid, "/usr/bin/python3")
    node.write(f"proc/{pid}/cgroup", f"0::/system.slice/slurmstepd.scope/job_{job}/step_0/user/task_0\n")


def xids(node, *flags):
    done = run("history", "--state-dir", node.state, "--format", "json", *flags)
    assert done.returncode == 0, done.stderr
    return [each for each in json.loads(done.stdout)["events"] if each["kind"] == "xid"]


def storm(lines, pids, gpus, numbers=itertools.count()):
    """No two lines are the same, so none is counted as a repeat."""
    return [xid(13, 5000 + number // gpus % pids, number % gpus, channel=number)
            for number in itertools.islice(numbers, lines)]


def after_a_restart(node):
    """The daemon cuts the file when it starts."""
    node.log(xid(43, 1))
    with serve(node, "kernel_log") as daemon:
        daemon.control("recheck")
    return [(each["evidence"]["code"], each["evidence"].get("count")) for each in xids(node, "--job", "977")]


@pytest.mark.parametrize("readings, lines, pids, gpus", [
    (8, 100, 1, 1), (3, 500, 10000, 1), (9, 560, 10000, 8), (1, 3000, 10000, 8), (1, 30000, 1, 1),
    (1, 30000, 100000, 8)])
@pytest.mark.parametrize("is_read_before", [True, False])
def test_another_jobs_events_outlast_a_storm(node, is_read_before, readings, lines, pids, gpus):
    add_job(node, VICTIM, 977)
    add_job(node, 5000, 978)
    with serve(node, "kernel_log") as daemon:
        daemon.control("recheck")
        first = [*storm(5, pids, gpus), xid(13, VICTIM), xid(31, VICTIM)]
        if is_read_before:
            node.log(*first, seconds_ago=600)
            daemon.control("recheck")
        for reading in range(readings):
            node.log(*(first if reading == 0 and not is_read_before else []), *storm(lines, pids, gpus))
            daemon.control("recheck")
    assert after_a_restart(node) == [("13", None), ("31", None)]


def test_a_jobs_own_storm_leaves_its_other_xid(node):
    add_job(node, 5000, 977)
    node.log(xid(31, 5000), seconds_ago=600)
    with serve(node, "kernel_log") as daemon:
        for _ in range(8):
            node.log(*storm(100, 1, 1))
            daemon.control("recheck")
    assert after_a_restart(node)[0] == ("31", None)


@pytest.mark.parametrize("lines", [3000, 30000])
def test_a_job_that_has_ended_keeps_its_event_in_a_storm(node, lines):
    """Only the daemon still knows whose pid it was."""
    gpus = Simulation(node).sees_all_processes().set(0, processes=1, first_pid=VICTIM)
    add_job(node, VICTIM, 977)
    with serve(node, "gpu", "kernel_log") as daemon:
        daemon.control("recheck")
        eventually(lambda: any("977" in series for series in daemon.metrics()))
        node.remove(f"proc/{VICTIM}")
        gpus.set(0, processes=0)
        node.log(*storm(5, 100000, 1), xid(13, VICTIM), *storm(lines, 100000, 1))
        daemon.control("recheck")
    assert after_a_restart(node) == [("13", None)]
