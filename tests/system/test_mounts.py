"""Mounts that do not answer: what jobs can do without only warns, and what they need is waited for."""
import pytest

from harness.node import LIB
from harness.nvidia import add_compat, add_toolkit
from harness.parts import toolkit_files
from harness.program import check, eventually, report_of, serve
from harness.simulated import Simulation

PROBES = ("driver", "cuda", "cupti")
IMPATIENT = "probes: {driver: {timeout: 5s}, cuda: {timeout: 5s}, cupti: {timeout: 5s}}"


@pytest.fixture
def gpu_node(node):
    Simulation(node, count=1).add_cupti()
    add_toolkit(node, "12.2")
    return node


def only_warns_of(report, point):
    assert [(f["status"], f["reason"], f["subject"]) for f in report.problems] == [
        ("warn", "mount_unresponsive", f"/{point}")], str(report)
    assert f"/{point}" in report.problems[0]["fix"]
    report.one(check="kernel", status="pass")


@pytest.mark.parametrize("point", [
    "usr/local/cuda-11.8", "usr/local/cuda-11.8/include", "usr/local/cuda-11.8/extras", "opt", "opt/cuda", "opt/conda",
    "opt/conda/envs/my env", "srv/cupti", "net/linked", "net/configured"])
def test_dead_mount_under_optional_software_warns(gpu_node, mounts, point):
    gpu_node.link("usr/local/cuda-11.4", "/net/linked/cuda-11.4")
    gpu_node.write("etc/ld.so.conf.d/00-apps.conf", "/net/configured/lib\n")
    mounts.dead(point)
    report = check(gpu_node, *PROBES, config="probes: {cupti: {paths: [/srv/cupti]}}", prefix=mounts.prefix)
    only_warns_of(report, point)
    report.one(check="trace", status="pass")


def test_mount_whose_program_has_gone_warns(gpu_node, mounts):
    mounts.disconnected("opt/conda")
    report = check(gpu_node, *PROBES, prefix=mounts.prefix)
    only_warns_of(report, "opt/conda")
    report.one("not connected", status="warn")


def test_mount_that_answers_is_searched_and_one_that_nothing_names_is_left_alone(gpu_node, mounts):
    mounts.toolkit("usr/local/cuda-11.8", "11.8")
    mounts.stuck("opt/apps")
    check(gpu_node, *PROBES, prefix=mounts.prefix).is_clean().one(check="toolkit", subject="/usr/local/cuda-11.8")
    assert not mounts.processes_named("av-mount")


def test_cached_cupti_on_a_dead_mount_does_not_hold_up_another_copy(gpu_node, mounts):
    gpu_node.install(toolkit_files("cuda12") / "lib", "net/apps", "libcupti.so*")
    gpu_node.search_first("net/apps")
    mounts.dead("net/apps")
    only_warns_of(check(gpu_node, *PROBES, prefix=mounts.prefix), "net/apps")


def test_dead_compat_folder_does_not_hide_a_missing_library(gpu_node, mounts):
    gpu_node.remove(f"{LIB}/libnvidia-ml.*")
    mounts.dead("usr/local/cuda-12.2/compat")
    report = check(gpu_node, "driver", prefix=mounts.prefix)
    report.blames("library_missing", "libnvidia-ml")
    report.one(reason="mount_unresponsive", subject="/usr/local/cuda-12.2/compat")


def test_dead_mount_under_the_default_toolkit_is_unknown(gpu_node, mounts):
    mounts.dead("usr/local/cuda-12.2")
    check(gpu_node, "cuda", config=IMPATIENT, prefix=mounts.prefix).blames("probe_timeout", status="unknown")


def test_dead_mount_under_the_picked_libcuda_is_unknown(gpu_node, mounts):
    add_compat(gpu_node, "r535", "net/driver")
    mounts.dead("net/driver")
    report = check(gpu_node, *PROBES, config=IMPATIENT, prefix=mounts.prefix)
    assert report.status == "unknown" and len(report.find(reason="probe_timeout")) == len(PROBES), str(report)


def test_slow_default_toolkit_is_waited_for(gpu_node, mounts):
    mounts.toolkit("usr/local/cuda-12.2", "13.0", delay=3)
    check(gpu_node, "cuda", prefix=mounts.prefix).blames("driver_too_old", "13.0")


def test_without_a_root_the_machines_own_mounts_are_guarded(node, mounts):
    mounts.dead("conda")
    report = report_of("check", "--probe=cuda", "--config=/dev/null", env={"CONDA_PREFIX": str(node.root / "conda")},
                       prefix=mounts.prefix)
    report.one(reason="mount_unresponsive", subject=str(node.root / "conda"))


def test_daemon_stays_ready_leaves_one_process_and_sees_the_repair(gpu_node, mounts):
    mounts.stuck("opt/conda")
    with serve(gpu_node, "cuda", prefix=mounts.prefix) as daemon:
        only_warns_of(daemon.wait_until_ready().report(), "opt/conda")
        waiting = mounts.processes_named("av-mount")
        for _ in range(3):
            daemon.control("recheck")
        daemon.report().one("cannot be killed", reason="mount_unresponsive")
        assert len(waiting) == 1 and mounts.processes_named("av-mount") == waiting
        mounts.unmount("opt/conda")
        eventually(lambda: not daemon.report().problems)
