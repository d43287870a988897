"""No operator's command makes a sick node look fit."""
import json
import re

import pytest

from harness.load import running_load
from harness.nvidia import gpu_address
from harness.parts import REPOSITORY
from harness.program import check, eventually, flags, run, serve
from harness.rdma import POLLING, add_rails, watched
from harness.simulated import Simulation

FIRST, SECOND = gpu_address(0), gpu_address(1)
PROBES = ["driver", "gpu", "cuda", "kernel_log"]
REBOOT_ASKED = "GPU recovery action changed from 0x0 (None) to 0x2 (Node Reboot Required)"


def xid(address, code, words="pid=7, name=python3, Ch 00000008"):
    return f"NVRM: Xid (PCI:{address[:-2]}): {code}, {words}"


def rechecked(daemon):
    daemon.control("recheck")
    return daemon.report()


def reasons(daemon):
    return {each["reason"] for each in rechecked(daemon).problems}


def miscompute_once(gpus, daemon):
    gpus.set(1, faulty_thread=5)
    rechecked(daemon).blames("wrong_result")
    gpus.set(1, faulty_thread=None)


def follow_the_fix(daemon, finding):
    [command] = re.findall(r"`accelvitals ((?:clear|forget) [^`]*)`", finding["fix"])
    return daemon.control(*command.split())


def test_clear_does_not_retire_a_dead_rail_and_forget_does(node):
    rails = add_rails(node, 4)
    with watched(node) as look:
        rails[3].set_port(**POLLING)
        for command in (["clear", "mlx5_3/1"], ["clear", "mlx5_3", "port_down"], ["clear"]):
            look().blames("port_down")
            look(*command).blames("port_down", "accelvitals forget mlx5_3/1")
        look("forget", "mlx5_3/1").is_clean()
        rails[3].set_port(state="4: ACTIVE", phys_state="5: LinkUp")
        look().is_clean()
        rails[3].set_port(**POLLING)
        look().blames("port_down")


def test_a_printed_fix_ends_only_its_own_finding(node):
    gpus = Simulation(node)
    with serve(node, *PROBES) as daemon:
        miscompute_once(gpus, daemon)
        node.log(xid(SECOND, 74),
                 "nvidia-peermem nv_get_p2p_free_callback:127 ERROR detected invalid context, skipping")
        report = rechecked(daemon)
        follow_the_fix(daemon, report.one("clear node peermem_error", reason="peermem_error"))
        assert reasons(daemon) == {"wrong_result", "xid_fatal"}
        follow_the_fix(daemon, report.one(reason="xid_fatal"))
        assert reasons(daemon) == {"wrong_result"}
        assert f"`accelvitals clear {SECOND} wrong_result`" in daemon.control("clear")
        daemon.control("forget", SECOND)
        follow_the_fix(daemon, rechecked(daemon).blames("wrong_result"))
        rechecked(daemon).is_clean()


def test_a_name_that_matches_nothing_says_what_would(node):
    Simulation(node)
    with serve(node, *PROBES, config="expect: {gpus: 3}") as daemon:
        rechecked(daemon).blames("gpu_missing")
        for command in (["accept", "1", "gpu_missing", "--for=1h"], ["clear", "1", "gpu_missing"]):
            assert f"`accelvitals {command[0]} node gpu_missing`" in daemon.control(*command, code=2)
        assert SECOND in daemon.control("forget", "7", code=2)
        assert "one device" in daemon.control("forget", "node", code=2)
        daemon.control("forget", SECOND)
        assert rechecked(daemon).blames("gpu_missing") and not daemon.report().document["acceptances"]


def test_history_keeps_the_serial_of_a_forgotten_card(node):
    gpus = Simulation(node)
    with serve(node, *PROBES) as daemon:
        serial = rechecked(daemon).document["devices"][1]["serial"]
        for folder in ("sys/bus/pci/devices", "sys/bus/pci/drivers/nvidia", "proc/driver/nvidia/gpus"):
            node.remove(f"{folder}/{SECOND}")
        gpus.set(gpus=1)
        daemon.control("clear")
        follow_the_fix(daemon, rechecked(daemon).blames("gpu_missing"))
        assert len(rechecked(daemon).is_clean().document["devices"]) == 1
    assert serial in run("history", "--state-dir", node.state, "--device", SECOND).stdout


def test_an_accepted_xid_hides_no_other(node):
    Simulation(node)
    node.log(xid(SECOND, 74))
    with serve(node, "kernel_log") as daemon:
        rechecked(daemon)
        daemon.control("accept", SECOND, "xid_fatal", "--for=7d")
        node.log(xid(SECOND, 74))
        assert rechecked(daemon).status == "warn"
        node.log(xid(SECOND, 95))
        assert rechecked(daemon).status == "fail"


def test_an_acceptance_that_has_ended_is_not_stored(node):
    node.log(xid(SECOND, 74))
    with serve(node, "kernel_log") as daemon:
        rechecked(daemon)
        daemon.control("accept", SECOND, "xid_fatal", "--for=1s")
        eventually(lambda: daemon.report().status == "fail")
    assert json.loads((node.state / "state.json").read_text())["acceptances"] == []


def test_a_fault_recurs_although_it_is_cleared_each_time(node):
    Simulation(node)
    with serve(node, "kernel_log") as daemon:
        for recurs in (False, False, True, True):
            node.log(xid(SECOND, 74))
            assert ("recurring_fault" in reasons(daemon)) == recurs
            daemon.control("clear", SECOND)
            assert not reasons(daemon)


def test_bystanders_of_a_lost_gpu_are_not_condemned(node):
    gpus = Simulation(node, count=3)
    for _ in range(3):
        node.reboot()
        gpus.set(recovery_action=0)
        with serve(node, *PROBES) as daemon:
            rechecked(daemon)
            node.log(xid(FIRST, 154, REBOOT_ASKED))
            rechecked(daemon)
            node.log(xid(SECOND, 79), xid(gpu_address(2), 74), xid(gpu_address(2), 154, REBOOT_ASKED))
            gpus.set(recovery_action=2)
            report = rechecked(daemon)
    assert [each["device"] for each in report.find(reason="recurring_fault")] == [SECOND]


def test_turning_on_mig_ends_no_nvlink_down(node):
    gpus = Simulation(node, count=1)
    with serve(node, "gpu") as daemon:
        rechecked(daemon)
        gpus.set(nvlinks_down=1)
        rechecked(daemon).blames("nvlink_down")
        gpus.set(mig_instances=2)
        rechecked(daemon).blames("nvlink_down", "MIG is on")


def test_in_a_pause_the_log_is_read_and_check_opens_no_gpu(node):
    gpus = Simulation(node)
    with serve(node, *PROBES) as daemon:
        rechecked(daemon)
        daemon.control("pause", "2h")
        calls = gpus.log.read_text()
        report = check(node, *PROBES, more=["--state-dir", node.state, "--load=1s"])
        assert report.status == "unknown"
        assert {each["probe"] for each in report.find(reason="paused")} == {"gpu", "cuda"}
        assert calls and gpus.log.read_text() == calls
        node.log(xid(SECOND, 79))
        daemon.wait_for(reason="gpu_off_bus").blames("gpu_off_bus")
    assert "Xid 79" in run("history", "--state-dir", node.state).stdout


def test_a_pause_stops_a_load(node):
    Simulation(node, mflops=20)
    with serve(node, "gpu") as daemon, running_load(node, more=["--state-dir", node.state]) as test:
        daemon.control("pause")
        assert test.process.wait(60) == 3 and "pause" in test.progress.read_text()


def test_a_rejected_reload_warns_until_one_is_taken(node):
    Simulation(node)
    with serve(node, "driver") as daemon:
        daemon.control("recheck")
        daemon.reload("expcet: {gpus: 2}")
        eventually(lambda: daemon.report().status == "warn")
        daemon.report().blames("config_rejected", "accelvitals validate", status="warn")
        daemon.reload("expect: {gpus: 2}")
        eventually(lambda: daemon.report().status == "pass")


@pytest.mark.parametrize("is_repaired", [False, True])
def test_the_runbook_undrains_only_after_a_repair_that_worked(node, is_repaired):
    """The fault shows only under load, so the daemon's own runs pass."""
    runbook = (REPOSITORY / "docs/runbook.md").read_text()
    [line] = re.findall(r"## After a hardware repair.*?```sh\n(.*?)\n```", runbook, re.DOTALL)
    test, clear = (part.split()[1:] for part in line.replace("DEVICE", SECOND).replace("10m", "2s").split("&&"))
    gpus = Simulation(node, mflops=20)
    with serve(node, *PROBES) as daemon:
        miscompute_once(gpus, daemon)
        gpus.set(1, bad_sm=None if is_repaired else 1, bad_after_ms=500)
        if run(*test, *flags(node, PROBES, ""), "--state-dir", node.state).returncode == 0:
            daemon.control(*clear)
        assert rechecked(daemon).status == ("pass" if is_repaired else "fail")
        assert is_repaired or not [each for each in daemon.history() if each["from"] == "fail"]
