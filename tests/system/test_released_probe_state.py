"""Probes' states of format 2 and a history of format 1, as release 5e1b99f wrote them, open whole.

That release's daemon wrote tests/compatibility/probe-state-2 on the node of `build_node`, with five GPUs. Never change
the files or write them anew. Here the log is empty and no counter moves, so what is found comes from the files.
"""
import datetime
import json
import re
import shutil
import time
from pathlib import Path

import pytest

from harness.nvidia import gpu_address
from harness.parts import REPOSITORY
from harness.program import run, serve
from harness.rdma import POLLING, add_rails
from harness.simulated import Simulation

RELEASED = REPOSITORY / "tests/compatibility/probe-state-2"
PROBES = ["driver", "gpu", "cuda", "kernel_log", "rdma_link", "host"]
NOISY, MISCOMPUTED, TWICE_FAILED, HALTED, GONE = map(gpu_address, range(5))
LASTING = {"wrong_result", "gpu_missing", "nvlink_down", "port_down"}


def count_pcie_errors(node, address, correctable=0, fatal=0):
    node.write_all(f"sys/bus/pci/devices/{address}", {
        "aer_dev_correctable": f"TOTAL_ERR_COR {correctable}", "aer_dev_fatal": f"TOTAL_ERR_FATAL {fatal}"})


def count_memory_errors(node, count):
    node.write_all("sys/devices/system/edac/mc/mc0", {"ue_count": count, "ce_count": 0})


def build_node(node, gpu_count):
    gpus = Simulation(node, count=gpu_count)
    for address in (NOISY, HALTED):
        count_pcie_errors(node, address)
    return gpus, add_rails(node, 4, domain=1)


def add_lasting_signs(node, gpus, rails):
    gpus.set(0, nvlink_recoveries=6).set(nvlinks_down=1).set(0, nvlinks_down=0)
    rails[0].count(link_downed=3)
    rails[1].count(link_downed=2)
    rails[2].set_port(**POLLING)
    count_pcie_errors(node, NOISY, correctable=9000)
    count_pcie_errors(node, HALTED, fatal=1)
    count_memory_errors(node, 3)


def moved_to_now(source):
    """With this machine's boot id, and with the times of both clocks moved so that the last run ended now."""
    state = json.loads(source)
    last = state["probes"]["kernel_log"]["result"]
    ticks = time.monotonic_ns() // 10**6 - last["finished_at_ms"]
    wall = datetime.datetime.now(datetime.UTC) - datetime.datetime.fromisoformat(last["finished"])
    source = re.sub(r"(?<=[\[:,])\d+(?=[\],}])", lambda number: str(
        int(number[0]) + ticks * (abs(int(number[0]) - last["finished_at_ms"]) < 100_000)), source)
    source = re.sub(r"\d{4}-[\d-]+T[\d:]+Z", lambda date: (
        datetime.datetime.fromisoformat(date[0]) + wall).strftime("%Y-%m-%dT%H:%M:%SZ"), source)
    return source.replace(state["boot"].split("/")[0], Path("/proc/sys/kernel/random/boot_id").read_text().strip())


@pytest.fixture
def rails(node):
    gpus, rails = build_node(node, gpu_count=4)
    add_lasting_signs(node, gpus.set(processes=1), rails)
    node.state.mkdir()
    (node.state / "state.json").write_text(moved_to_now((RELEASED / "state.json").read_text()))
    shutil.copy(RELEASED / "history.jsonl", node.state)
    node.logged = 100
    node.log("usb 1-1: new device")
    return rails


def rechecked(daemon):
    daemon.control("recheck")
    return daemon.report()


def assert_what_outlives_a_reboot(report):
    assert "state_discarded" not in json.dumps(report.document)
    report.one(reason="wrong_result", device=MISCOMPUTED, status="fail")
    report.one(GONE, reason="gpu_missing", status="fail")
    report.one("where it had", reason="nvlink_down", device=HALTED, status="fail")
    report.one("ticket 812", reason="port_down", device="mlx5_2/1", status="warn")


@pytest.mark.parametrize("restarts", [0, 1], ids=["at once", "after it was saved anew"])
def test_in_the_same_boot_each_probe_goes_on_where_it_was(node, rails, restarts):
    for _ in range(restarts):
        with serve(node, *PROBES) as daemon:
            daemon.control("recheck")
    with serve(node, *PROBES) as daemon:
        report = rechecked(daemon)
        assert_what_outlives_a_reboot(report)
        report.one("Xid 74", reason="xid_fatal", device=HALTED, status="fail")
        report.one("Xid 63", reason="xid_warning", device=NOISY)
        report.one("Xid 31 (2 times)", reason="xid_counted", device=NOISY)
        assert not report.find(probe="kernel_log", device=TWICE_FAILED)
        assert daemon.metrics()[f'xid_errors_total{{device="{TWICE_FAILED}",code="48"}}'] == 1
        report.one(reason="nvlink_errors", device=NOISY)
        report.one("9000 correctable", reason="aer_errors", device=NOISY)
        report.one(reason="aer_fatal", device=HALTED, status="fail")
        report.one("2 uncorrectable", reason="host_memory_errors")  # the first had been cleared
        report.one("3 link drops", reason="link_flapping", device="mlx5_0/1", status="fail")
        report.one(check="flaps", device="mlx5_1/1", status="pass")

        rails[1].count(link_downed=3)
        rechecked(daemon).one("3 link drops", reason="link_flapping", device="mlx5_1/1")
        # What the probes used to hold is the verdict's now.
        daemon.control("clear")
        assert {each["reason"] for each in rechecked(daemon).problems} == LASTING


def test_a_reboot_keeps_the_count_of_failures_and_ends_what_it_cures(node, rails):
    node.reboot()
    Simulation(node, count=4, processes=1).set(3, nvlinks_down=1)
    node.log(f"NVRM: Xid (PCI:{TWICE_FAILED[:-2]}): 48, pid=7, name=python3, Ch 00000008")
    count_pcie_errors(node, HALTED)
    count_memory_errors(node, 0)
    with serve(node, *PROBES, config="verdict: {after_boot: 0}") as daemon:
        report = rechecked(daemon)
        assert_what_outlives_a_reboot(report)
        assert {each["reason"] for each in report.problems if each["device"] != TWICE_FAILED} == LASTING
        report.one(reason="recurring_fault", device=TWICE_FAILED)


def test_the_history_is_whole(node, rails):
    with serve(node, *PROBES) as daemon:
        daemon.control("recheck")
    shown = json.loads(run("history", "--state-dir", node.state, "--format=json").stdout)["events"]
    stored = [json.loads(line) for line in (RELEASED / "history.jsonl").read_text().splitlines()[1:]]
    assert stored and {each["message"] for each in stored} <= {each["message"] for each in shown}
