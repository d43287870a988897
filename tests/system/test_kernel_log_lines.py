"""The kernel's lines about PCIe, IOMMUs, NVLink, NVSwitches and adapters, and their healthy look-alikes."""
import pytest

from harness.program import check, serve
from harness.rdma import Adapter

GPU, NIC, DISK = "0000:3b:00.0", "0000:3c:00.0", "0000:3d:00.0"
ROOT, GPU_PORT, NIC_PORT, DISK_PORT = "0000:00:03.0", "0000:3a:00.0", "0000:3a:01.0", "0000:3a:02.0"
LOADED = "NVRM: loading NVIDIA UNIX x86_64 Kernel Module  550.90.07"
RX_DETECT = "NVRM: knvlinkUpdatePostRxDetectLinkMask_IMPL: Failed to update Rx Detect Link mask!"
PEERMEM_REFUSED = "nvidia_peermem: Unknown symbol ib_register_peer_memory_client (err -2)"
POLL = "RIP: 0010:mlx5e_poll_ico_cq+0x8b/0x1a0 [mlx5_core]"


@pytest.fixture
def node(node):
    for address, port, vendor, kind in [(GPU, GPU_PORT, "0x10de", "0x030200"), (DISK, DISK_PORT, "0x144d", "0x010802")]:
        folder = f"sys/devices/pci0000:00/{ROOT}/{port}/{address}"
        node.write_all(folder, {"vendor": vendor, "device": "0x2330", "class": kind})
        node.link(f"sys/bus/pci/devices/{address}", f"/{folder}")
    Adapter(node, "mlx5_0", NIC, above=(ROOT, NIC_PORT))
    return node


def logged(node, *lines, **how):
    node.reboot()
    node.log(*lines, **how)
    return check(node, "kernel_log")


def xid(code, detail=""):
    return f"NVRM: Xid (PCI:{GPU[:-2]}): {code}, {detail}"


def sxid(code, detail):
    return f"nvidia-nvswitch0: SXid (PCI:0000:05:00.0): {code}, {detail}"


def action(old, new):
    return xid(154, f"GPU recovery action changed from {old:#x} (Any Name) to {new:#x} (PF FLR)")


def lockup(seconds):
    return f"watchdog: BUG: soft lockup - CPU#12 stuck for {seconds}s! [ksoftirqd/12:88]"


def health(level):
    return f"mlx5_core {NIC}: print_health_info:431:(pid 0): Health issue observed, firmware internal error, " \
           f"severity({level}) LEVEL:"


def test_lines_that_fail(node):
    for lines, reason, device in [
        ([f"pcieport {ROOT}: AER: Uncorrected (Fatal) error received: {GPU}"], "pcie_fatal_logged", GPU),
        ([f"pcieport {ROOT}: AER: Uncorrectable (Fatal) error message received from {NIC}"],
         "pcie_fatal_logged", "mlx5_0"),
        ([f"pcieport {GPU_PORT}: PCIe Bus Error: severity=Uncorrectable (Fatal), type=Data Link Layer, (Receiver ID)"],
         "pcie_fatal_logged", GPU),
        ([f"pcieport {GPU_PORT}: DPC: containment event, status:0x1f01 source:0x0000"], "pcie_fatal_logged", GPU),
        ([sxid(10004, "PMGR OVERT Threshold reached. Shutting Down")], "sxid_fatal", "0000:05:00.0"),
        ([sxid(10006, "NVSWITCH Temperature 120C | OVERT Threshold 115C")], "sxid_fatal", "0000:05:00.0"),
        ([sxid(26006, "SOE HALTED")], "sxid_fatal", "0000:05:00.0"),
        ([xid(173)], "xid_fatal", GPU),
        ([health(2)], "nic_fatal", "mlx5_0"),
        ([f"mlx5_core {NIC}: Firmware over 120000 MS in pre-initializing state, aborting"], "nic_fatal", "mlx5_0"),
        ([f"efa {NIC} rdmap60s0: Admin queue is closed"], "nic_fatal", "mlx5_0"),
        ([lockup(226850), "Modules linked in: mlx5_core", POLL], "nic_fatal", None),
        ([lockup(22), " mlx5e_napi_poll+0x142/0x680 [mlx5_core]"] * 3, "nic_fatal", None),
    ]:
        logged(node, *lines).blames(reason, device=device)


def test_lines_that_warn_for_a_day(node):
    for lines, reason, device in [
        ([f"nvidia {GPU}: AER: can't recover (no error_detected callback)"], "pcie_error_logged", GPU),
        ([f"pcieport {NIC_PORT}: DPC: containment event, status:0x2009",
          f"pcieport {NIC_PORT}: AER: device recovery successful"], "pcie_error_logged", "mlx5_0"),
        ([f"nvidia {GPU}: AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x000f address=0x2000]"], "iommu_fault", GPU),
        (["AMD-Vi: Event logged [IO_PAGE_FAULT device=3c:00.0 domain=0x000f address=0x2000]"], "iommu_fault", "mlx5_0"),
        (["DMAR: [DMA Read NO_PASID] Request device [0x3b:0x00.0] fault addr 0x1000"], "iommu_fault", GPU),
        ([f"arm-smmu-v3 arm-smmu-v3.1.auto: event: F_TRANSLATION client: {GPU} sid: 0x100"], "iommu_fault", GPU),
        ([RX_DETECT], "nvlink_discovery_failed", None),
        (["NVRM: GPU0 nvCheckOkFailedNoLog: Check failed: Reset required [NV_ERR_RESET_REQUIRED]"],
         "xid_warning", None),
        (["nvidia-peermem nv_get_p2p_free_callback:127 ERROR detected invalid context"], "peermem_error", None),
        ([PEERMEM_REFUSED], "peermem_error", None),
        ([sxid(10004, "Thermal Slowdown Engaged | PMGR WARN Threshold reached")], "xid_warning", "0000:05:00.0"),
        ([sxid(26008, "SOE Watchdog error")], "xid_warning", "0000:05:00.0"),
        ([health(3)], "nic_warning", "mlx5_0"),
        ([lockup(22), POLL, " mlx5e_napi_poll+0x142/0x680 [mlx5_core]"], "nic_warning", None),
    ]:
        logged(node, *lines).blames(reason, status="warn", device=device)
        logged(node, *lines, seconds_ago=25 * 3600).is_clean()


def test_look_alikes_raise_no_alarm(node):
    logged(node, f"pcieport {ROOT}: AER: Uncorrected (Fatal) error received: {DISK}",
           f"nvme {DISK}: PCIe Bus Error: severity=Uncorrected (Fatal), type=Inaccessible",
           f"pcieport {DISK_PORT}: DPC: containment event, status:0x1f01",
           f"pcieport {DISK_PORT}: AER: device recovery failed",
           f"nvme {DISK}: AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x000f]",
           "DMAR: [DMA Read] Request device [3d:00.0]",
           f"nvidia {GPU}: PCIe Bus Error: severity=Corrected, type=Physical Layer",
           f"pcieport {ROOT}: AER: Uncorrected (Non-Fatal) error received: {GPU}",
           f"pcieport {ROOT}: DPC: error containment capabilities: Int Msg #0",
           f"a {GPU} [12]: segfault at 0 in containment event",
           "nvidia-peermem[12]: segfault in detected invalid context",
           xid(162), sxid(10005, "Thermal slowdown Disengaged"), sxid(12021, "Correctable, Link 3 ECC error"),
           health(6),
           f"mlx5_core {NIC}: Waiting for FW pre-initializing, timeout abort in 99s",
           POLL, lockup(900), "Modules linked in: mlx5_core", "RIP: 0010:zap_pte_range+0x1/0x2",
           " ? mlx5e_napi_poll+0x142/0x680 [mlx5_core]", " </TASK>", POLL).is_clean()


def test_an_error_of_a_bridge_counts_for_all_that_is_below_it(node):
    report = logged(node, f"pcieport {ROOT}: AER: Multiple Uncorrected (Fatal) error received: {ROOT}")
    assert {problem["device"] for problem in report.problems} == {GPU, "mlx5_0"}


def test_xid_154_is_judged_by_its_number(node):
    for number, cure in [(1, "reset_gpu"), (6, "reset_gpu"), (7, "reboot")]:
        logged(node, action(0, number)).blames("xid_fatal", action=cure)
    logged(node, action(0, 99)).blames("xid_warning", status="warn")
    logged(node, xid(48), action(0, 1), action(1, 0)).is_clean()


def test_xid_78_explains_why_a_vgpu_does_not_start(node):
    failed = f"NVRM: GPU {GPU}: RmInitAdapter failed! (0x22:0x6a:762)"
    logged(node, xid(78), failed).blames("gpu_init_failed", "guest driver", action="fix_software")
    logged(node, xid(78), LOADED, failed).blames("gpu_init_failed", action="reboot")


def test_how_the_faults_without_a_device_end(node):
    logged(node, RX_DETECT, LOADED).is_clean()
    logged(node, lockup(900), POLL, LOADED).blames("nic_fatal")
    logged(node, lockup(900), POLL, seconds_ago=7200).blames("nic_fatal", status="warn")
    node.write("sys/module/nvidia_peermem/initstate", "live\n")
    logged(node, PEERMEM_REFUSED).is_clean()
    node.log(lockup(900), POLL, RX_DETECT)
    with serve(node, "kernel_log") as daemon:
        daemon.wait_for(reason="nic_fatal")
        daemon.control("clear")
        daemon.report().is_clean()
