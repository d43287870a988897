"""Logged faults that no test of the device can end, old Xids, and what the log adds to the verdict over time."""
import os

import pytest

from harness.node import UPTIME
from harness.nvidia import gpu_address
from harness.program import check, eventually, serve
from harness.rdma import POLLING, Adapter, add_rails, add_roce_rails, set_routes
from harness.simulated import Simulation

DAY = 24 * 3600
GPU = gpu_address(0)
BUSY = {"processes": 1, "used_mib": 40000, "utilization": 99}
LOADED = "NVRM: loading NVIDIA UNIX x86_64 Kernel Module  550.90.07"


def xid(code):
    return f"NVRM: Xid (PCI:{GPU[:-2]}): {code}, pid=7, name=python3"


def fatal(address):
    return f"mlx5_core {address}: poll_health:819:(pid 0): Fatal error 1 detected"


def look(daemon):
    daemon.control("recheck")
    return daemon.report()


def test_a_fault_goes_with_its_virtual_function(node):
    add_rails(node, 1)
    function = Adapter(node, "mlx5_8", "0000:18:00.2").make_virtual()
    node.log(fatal(function.address))
    with serve(node, "kernel_log") as daemon:
        look(daemon).blames("nic_fatal", status="warn")
        function.unregister()
        node.remove(f"sys/bus/pci/devices/{function.address}")
        look(daemon).is_clean()
    check(node, "kernel_log").blames("nic_fatal", status="warn")
    node.log(fatal("0000:40:00.0"))
    check(node, "kernel_log").blames("nic_fatal", device="0000:40:00.0")


@pytest.mark.parametrize("probe", ["rdma", "rdma_link"])
@pytest.mark.parametrize("setting", ["exclude: [mlx5_1]", "exclude: ['0000:19:*']", "exclude: eth1",
                                     "include: ['mlx5_0/1']"])
def test_an_adapter_that_the_config_leaves_out_only_warns(node, probe, setting):
    rails = add_roce_rails(node, 2)
    config = f"probes: {{{probe}: {{{setting}}}}}"
    node.log(fatal(rails[1].address))
    check(node, "kernel_log", config=config).blames("nic_fatal", status="warn")
    node.log(fatal(rails[0].address))
    check(node, "kernel_log", config=config).blames("nic_fatal", device="mlx5_0")


def test_an_included_adapter_that_lost_its_name_still_fails(node):
    rail, = add_rails(node, 1)
    rail.unregister()
    node.log(fatal(rail.address))
    check(node, "kernel_log", config="probes: {rdma: {include: ['mlx5_*']}}").blames("nic_fatal")
    check(node, "kernel_log", config="probes: {rdma: {exclude: ['0000:18:*']}}").blames("nic_fatal", status="warn")


def test_the_management_nic_fails_only_where_the_config_expects_it(node):
    node.log(fatal(Adapter(node, "mlx5_8", "0000:40:00.0", interface="front0").address))
    set_routes(node, ("front0", "0.0.0.0/0", 0))
    check(node, "kernel_log").blames("nic_fatal", status="warn")
    check(node, "kernel_log", config="expect: {rdma_ports: 1}").blames("nic_fatal")
    add_rails(node, 1)
    check(node, "kernel_log", config="expect: {rdma_ports: 1}").blames("nic_fatal", status="warn")


def test_an_adapter_that_no_loopback_tests_fails_for_a_day(node):
    rails = add_rails(node, 2)
    rails[1].set_port(**POLLING)
    node.log(fatal(rails[1].address), seconds_ago=2 * DAY)
    check(node, "kernel_log").blames("nic_fatal", "accelvitals clear mlx5_1", status="warn")
    check(node, "kernel_log", config="probes: {kernel_log: {old_after: 3d}}").blames("nic_fatal")
    node.log(fatal(rails[0].address), seconds_ago=2 * DAY)
    check(node, "kernel_log").blames("nic_fatal", device="mlx5_0")


@pytest.mark.parametrize("seconds_ago", [60, -500], ids=["stamped before", "the log's clock is ahead"])
@pytest.mark.parametrize("is_logged_after", [False, True])
def test_a_clear_in_a_pause_ends_what_was_logged_before_it(node, seconds_ago, is_logged_after):
    with serve(node, "kernel_log") as daemon:
        daemon.wait_until_ready().control("pause")
        node.log(xid(119), seconds_ago=seconds_ago)
        daemon.wait_for(reason="xid_fatal")
        daemon.control("clear")
        if is_logged_after:
            node.log(xid(74), seconds_ago=seconds_ago)
        daemon.control("resume")
        report = look(daemon)
        assert [problem["evidence"]["line"] for problem in report.problems] == [xid(74)] * is_logged_after
        assert "Xid 119" not in str(report.document["probes"])


def test_a_clear_ends_nothing_of_the_next_boot(node):
    with serve(node, "kernel_log") as daemon:
        daemon.wait_until_ready().control("pause")
        daemon.control("clear")
    node.reboot()
    node.log(xid(119), seconds_ago=UPTIME - 1)
    with serve(node, "kernel_log") as daemon:
        daemon.control("resume")
        look(daemon).blames("xid_fatal")


def start_job(node, minor=0, seconds_ago=3600):
    node.write(f"proc/driver/nvidia/gpus/{GPU}/information", "Device Minor: \t 0\n")
    node.add_process(4242, "/usr/bin/python3")
    ticks = (UPTIME - seconds_ago) * os.sysconf("SC_CLK_TCK")
    node.write("proc/4242/stat", f"4242 (python3) S {'0 ' * 18}{ticks} 0\n")
    node.link("proc/4242/fd/5", f"/dev/nvidia{minor}")
    node.link("proc/4242/fd/6", "/dev/nvidia-uvm")


@pytest.mark.parametrize("code, age, job, reason", [
    (119, 3 * DAY, {}, "xid_old"),
    (48, 3 * DAY, {}, "xid_old"),
    (119, 3600 * 2, {}, "xid_fatal"),
    (119, 3 * DAY, {"minor": 1}, "xid_fatal"),
    (119, 3 * DAY, {"seconds_ago": 4 * DAY}, "xid_fatal"),
    (54, 3 * DAY, {}, "xid_fatal"),
    (79, 3 * DAY, {}, "gpu_off_bus")])
def test_an_old_xid_under_a_newer_job_warns(node, code, age, job, reason):
    start_job(node, **job)
    node.log(xid(code), seconds_ago=age)
    check(node, "kernel_log").blames(reason, status="warn" if reason == "xid_old" else "fail")


def test_an_old_xid_warns_from_the_start_and_until_there_is_news(node):
    start_job(node)
    node.log(xid(119), seconds_ago=3 * DAY)
    with serve(node, "kernel_log") as daemon:
        look(daemon).blames("xid_old", status="warn")
        assert "xid_fatal" not in daemon.get("/history")[1]
    node.remove("proc/4242")
    with serve(node, "kernel_log") as daemon:
        look(daemon).blames("xid_old", status="warn")
        node.log(xid(119))
        look(daemon).blames("xid_fatal")


def test_an_xid_that_was_seen_fresh_never_grows_old(node):
    node.log(xid(119))
    with serve(node, "kernel_log") as daemon:
        look(daemon).blames("xid_fatal")
    node.write("proc/uptime", f"{UPTIME + 3 * DAY}.00 0.00\n")
    start_job(node, seconds_ago=-DAY)
    with serve(node, "kernel_log") as daemon:
        look(daemon).blames("xid_fatal")


def test_the_cuda_probe_tells_of_a_job_and_its_kernel_ends_the_warning(node):
    gpus = Simulation(node, **BUSY)
    node.log(xid(74), seconds_ago=3 * DAY)
    check(node, "kernel_log", "cuda").blames("xid_old", status="warn")
    with serve(node, "kernel_log", "cuda") as daemon:
        daemon.wait_for(reason="xid_old")
        gpus.set(**dict.fromkeys(BUSY, 0))
        eventually(lambda: not look(daemon).problems)


def test_the_quiet_time_is_a_setting(node):
    Simulation(node)
    node.log(xid(119), seconds_ago=0)
    with serve(node, "kernel_log", "cuda", config="probes: {kernel_log: {quiet_time: 1s}}") as daemon:
        eventually(lambda: not look(daemon).problems, seconds=45)


@pytest.mark.parametrize("line, seconds_ago, is_start", [
    (LOADED, 5, True),
    (LOADED, 600, False),
    (f"pci {GPU}: [10de:2330] type 00 class 0x030200", 5, True),
    ("mlx5_core 0000:18:00.0: firmware version: 28.41.1000", 5, True),
    ("mlx5_core 0000:18:00.2: firmware version: 28.41.1000", 5, False),
    ("mlx5_core 0000:18:00.3: firmware version: 28.41.1000", 5, False)])
def test_a_logged_start_gives_links_time_to_train(node, line, seconds_ago, is_start):
    node.add_pci(GPU, vendor=0x10DE, device=0x2330, kind=0x030200)
    add_rails(node, 1)[0].set_port(**POLLING)
    Adapter(node, "mlx5_8", "0000:18:00.2").make_virtual()
    node.log(line, seconds_ago=seconds_ago)
    report = check(node, "kernel_log", "rdma_link", config="expect: {rdma_ports: 1}")
    assert (report.status, report.cause["reason"]) == (("unknown", "starting") if is_start else ("fail", "port_down"))


def test_a_gpu_that_falls_off_the_bus_in_three_boots_needs_service(node):
    Simulation(node)
    for _ in range(3):
        with serve(node, "kernel_log", "gpu") as daemon:
            look(daemon).is_clean()
            node.log(xid(79))
            assert look(daemon).status == "fail"
        node.reboot()
    with serve(node, "kernel_log", "gpu") as daemon:
        look(daemon).blames("recurring_fault", action="service_hardware", device=GPU)


def test_xid_48_with_a_failed_remap_says_to_replace(node):
    Simulation(node).set(0, remap_failed=1, ecc_uncorrected=1)
    node.log(xid(48))
    cause = check(node, "kernel_log", "gpu").cause
    assert (cause["action"], cause["device"]) == ("service_hardware", GPU)
    assert "replace" in cause["fix"].lower()
