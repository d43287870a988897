"""How the daemon begins, holds and ends what the GPU probes find."""
import time

import pytest

from harness.nvidia import gpu_address
from harness.program import check, eventually, run, serve
from harness.simulated import Simulation

FIRST, SECOND = gpu_address(0), gpu_address(1)
BUSY = {"processes": 1, "used_mib": 40000, "utilization": 99}
IDLE = {"processes": 0, "used_mib": 0, "utilization": 0}


def rechecked(daemon):
    assert run("recheck", "--state-dir", daemon.node.state).returncode in (0, 1, 3)
    return daemon.report()


@pytest.mark.parametrize("ending", ["clear", "another card"])
def test_wrong_result_ends_only_with_a_repair(node, ending):
    gpus = Simulation(node).set(1, faulty_thread=5)
    with serve(node, "cuda") as daemon:
        rechecked(daemon).blames("wrong_result", device=SECOND)
        for change in ({"faulty_thread": None}, {"mig_instances": 2}, {"mig_instances": None, "nvmlDevice": 999},
                       {"nvmlDevice": 0, "nvmlDeviceGetSerial": 999}, {"nvmlDeviceGetSerial": 0}):
            gpus.set(1, **change)
            rechecked(daemon).blames("wrong_result", device=SECOND)
    with serve(node, "cuda") as daemon:
        rechecked(daemon).blames("wrong_result", device=SECOND)
    node.reboot()
    with serve(node, "cuda") as daemon:
        rechecked(daemon).blames("wrong_result", device=SECOND)
        if ending == "clear":
            daemon.control("clear", SECOND)
        else:
            gpus.set(1, uuid="spare")
        rechecked(daemon).is_clean()


@pytest.mark.parametrize("ending", ["clear", "load"])
def test_idling_does_not_end_overheating(node, ending):
    gpus = Simulation(node, count=1, slowdown=0x48, **BUSY)
    with serve(node, "gpu", config="probes: {gpu: {slowdown_for: 200ms}}") as daemon:
        eventually(lambda: rechecked(daemon).status == "fail")
        for change in (IDLE, {"slowdown": 1}, {}, {"slowdown": 0x48}, {}, {"slowdown": 0x20}, {"slowdown": 1}):
            gpus.set(**change)
            rechecked(daemon).blames("thermal_slowdown")
        assert f"accelvitals clear {FIRST}" in daemon.report().cause["fix"]
        if ending == "clear":
            daemon.control("clear", FIRST)
        else:
            gpus.set(slowdown=0, milliwatts=200_000, **BUSY)
            for _ in range(4):
                time.sleep(0.2)
                rechecked(daemon).blames("thermal_slowdown", "at 525 W or more")
            gpus.set(milliwatts=600_000)
        eventually(lambda: rechecked(daemon).status == "pass")


@pytest.mark.parametrize("fault, blindness, reason", [
    ("ecc_uncorrected", {"nvmlDeviceGetTotalEccErrors": 999}, "ecc_uncorrectable"),
    ("remap_failed", {"nvmlDeviceGetRemappedRows": 999, "tpc_pending": 1}, "row_remap_failed"),
    ("remap_failed", {"rows_corrected": None, "mig_instances": 2}, "row_remap_failed"),
    ("sram_threshold", {"nvmlDeviceGetSramEccErrorStatus": 4}, "sram_threshold_exceeded"),
    ("recovery_action", {"recovery_action_error": 999}, "gpu_needs_reset"),
    ("nvlinks_down", {"nvmlDeviceGetNvLinkState": 999, "nvmlDeviceGetUUID": 999}, "nvlink_down")])
def test_reading_that_fails_ends_no_fault(node, fault, blindness, reason):
    gpus = Simulation(node, count=1)
    with serve(node, "gpu") as daemon:
        rechecked(daemon).is_clean()
        gpus.set(**{fault: 1})
        rechecked(daemon).blames(reason)
        sighted = dict(gpus.settings)
        gpus.set(**blindness)
        rechecked(daemon).blames(reason)
        gpus.settings = sighted
        gpus.set(**{fault: 0})
        rechecked(daemon).is_clean()


@pytest.mark.parametrize("ending", ["clear", "repair done"])
def test_error_count_that_is_zeroed_without_persistence_ends_no_fault(node, ending):
    gpus = Simulation(node, count=1, persistence=0, ecc_uncorrected=1, remap_pending=int(ending != "clear"))
    with serve(node, "gpu") as daemon:
        rechecked(daemon).blames("ecc_uncorrectable", f"accelvitals clear {FIRST}")
        for change in ({"ecc_uncorrected": 0}, {"persistence": 1}):
            gpus.set(**change)
            rechecked(daemon).blames("ecc_uncorrectable")
        if ending == "clear":
            daemon.control("clear", FIRST)
        gpus.set(remap_pending=0)
        rechecked(daemon).is_clean()


def test_unlisted_gpu_fails_until_nvml_lists_it(node):
    gpus = Simulation(node, gpus=1)
    with serve(node, "gpu") as daemon:
        rechecked(daemon).blames("gpu_not_listed", device=SECOND)
        gpus.set(nvmlInit_v2=20)
        rechecked(daemon).blames("gpu_not_listed", device=SECOND)
        gpus.set(nvmlInit_v2=0, gpus=2)
        rechecked(daemon).is_clean()


@pytest.mark.parametrize("defect, reason", [
    ({"stuck_byte": 900_001}, "wrong_result"), ({"damages": "peer_copy"}, "peer_copy_corrupt"),
    ({"cuMemcpyDtoDAsync_v2": 214}, "kernel_failed")])
def test_deep_failure_reaches_the_daemon_and_outlasts_its_runs(node, defect, reason):
    gpus = Simulation(node).set(1, **defect)
    deep = ["--deep", "--budget=2m", "--state-dir", node.state]
    with serve(node, "cuda") as daemon:
        rechecked(daemon).is_clean()
        check(node, "cuda", more=deep).blames(reason, device=SECOND)
        rechecked(daemon).blames(reason, device=SECOND)
        gpus.set(1, **dict.fromkeys(defect))
        check(node, "cuda", more=deep)
        assert rechecked(daemon).status == ("fail" if reason == "wrong_result" else "pass")


@pytest.mark.parametrize("program, reason, status", [
    ("python3", "driver_busy", "unknown"), ("nv-hostengine", "driver_hung", "fail")])
def test_driver_that_a_job_keeps_waiting(node, program, reason, status):
    Simulation(node, nvmlInit_v2="hang", **BUSY)
    node.add_process(4242, f"/usr/bin/{program}")
    node.link("proc/4242/fd/5", "/run/nvidia/driver/dev/nvidia-uvm")
    with serve(node, "gpu", config="probes: {gpu: {timeout: 10s}}") as daemon:
        daemon.wait_for(reason=reason).blames(reason, status=status)
