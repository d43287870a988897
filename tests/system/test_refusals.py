"""Modules and devices that the kernel has refused."""
import os

import pytest

from harness.driver import healthy, only
from harness.node import KERNEL, UPTIME
from harness.nvidia import add_gpus, add_kernel, add_modprobe_helper, gpu_address
from harness.program import check
from harness.rdma import Adapter, add_rails

GPUS = [gpu_address(0), gpu_address(1)]
NIC = "0000:03:00.0"
LOADED = "NVRM: loading NVIDIA UNIX x86_64 Kernel Module  535.183.01"
UVM_REFUSED = "nvidia_uvm: Unknown symbol radix_tree_preloads (err -2)"
REGISTERS, WIDE, NONE = (0xFA000000, 0xFAFFFFFF, 0x40200), (1 << 40, (1 << 41) - 1, 0x14220C), (0, 0, 0)


def set_bars(node, address, *rows):
    rows += (NONE,) * (13 - len(rows))
    node.write(f"sys/bus/pci/devices/{address}/resource", "".join("0x%016x 0x%016x 0x%016x\n" % row for row in rows))


def bar_refusal(address):
    return [f"NVRM: This PCI I/O region assigned to your NVIDIA device is invalid:\n"
            f"NVRM: BAR1 is 0M @ 0x0 (PCI:{address})",
            f"nvidia {address}: probe with driver nvidia failed with error -1"]


def never_promises_a_load(report):
    for problem in report.problems:
        assert "first job" not in problem["message"] and "modprobe " not in problem["fix"], problem
    return report


@pytest.fixture
def unloaded(node):
    return add_modprobe_helper(add_gpus(node, loaded=False))


@pytest.mark.parametrize("lines, advice", [
    (["nvidia: Unknown symbol follow_pfn (err -2)"], "supports this kernel"),
    (["nvidia: disagrees about version of symbol module_layout"], "another kernel"),
    (["nvidia: version magic '6.8.0 SMP ' should be '6.8.0 SMP preempt '"], "another kernel"),
    (["module nvidia: .gnu.linkonce.this_module section size must match the kernel's"], "another kernel"),
    (["nvidia: disagrees about version of symbol drm_open", "nvidia: Unknown symbol drm_open (err -22)"], "Rebuild")])
def test_a_refused_module_fails_until_it_has_loaded(unloaded, lines, advice):
    unloaded.log(*lines)
    never_promises_a_load(check(unloaded, "driver", "gpu", "cuda")).blames("module_refused", lines[0], advice)
    unloaded.log(LOADED)
    only(unloaded, "module_not_loaded", "first job", status="warn")


def test_what_refuses_no_module_of_ours(unloaded):
    unloaded.log("nvidia_drm: Unknown symbol drm_open (err -2)", "zfs: version magic 'a' should be 'b'",
                 "nvidia: module verification failed: signature and/or required key missing - tainting kernel",
                 f"pci {GPUS[0]}: BAR 8: no space for [mem size 0x2000000000 64bit pref]")
    unloaded.log("nvidia: Unknown symbol forged (err -2)", priority=11)
    only(unloaded, "module_not_loaded", status="warn")


def test_a_module_that_was_rebuilt_since_may_load(unloaded):
    unloaded.log("nvidia: disagrees about version of symbol module_layout", seconds_ago=UPTIME - 5)
    for file in unloaded.root.glob("usr/lib/modules/**/nvidia*.ko"):
        os.utime(file)
    only(unloaded, "module_not_loaded", status="warn")


def test_no_probe_promises_to_load_a_module_that_is_not_built(unloaded):
    add_kernel(unloaded, None)
    report = check(unloaded, "driver", "gpu", "cuda", "cupti")
    report.blames("module_not_built")
    assert not [problem for problem in report.problems if "first job" in problem["message"]]


def test_uvm_is_refused(node):
    add_modprobe_helper(add_gpus(node)).log(LOADED, UVM_REFUSED)
    healthy(node)
    node.write("proc/modules", "nvidia 56717312 0 - Live 0x0 (POE)\n")
    node.remove("sys/module/nvidia_uvm")
    never_promises_a_load(check(node, "driver")).blames("module_refused", UVM_REFUSED, subject="nvidia_uvm")


def test_no_gpu_has_its_bars(unloaded):
    unloaded.log(*bar_refusal(GPUS[0]), *bar_refusal(GPUS[1]))
    only(unloaded, "bar_unassigned", "BAR1 is 0M", "Above 4G")
    unloaded.log(LOADED)
    only(unloaded, "module_not_loaded", status="warn")


@pytest.mark.parametrize("rows, reason", [
    ((REGISTERS,), "bar_unassigned"),
    ((NONE, WIDE, NONE, WIDE), "bar_unassigned"),
    ((REGISTERS, (0, (1 << 37) - 1, 0x2014220C), NONE, WIDE), "bar_unassigned"),
    ((REGISTERS, WIDE, NONE, WIDE), "module_not_loaded"),
    ((WIDE, NONE, WIDE, NONE, WIDE), "module_not_loaded")])
def test_sysfs_shows_the_bars_when_the_log_has_rotated(unloaded, rows, reason):
    for address in GPUS:
        set_bars(unloaded, address, *rows)
    only(unloaded, reason, status="fail" if reason == "bar_unassigned" else "warn")


def test_one_gpu_lacks_a_bar(node):
    add_gpus(node).log(*bar_refusal(GPUS[1]), LOADED)
    healthy(node)
    node.remove(f"sys/bus/pci/devices/{GPUS[1]}/driver")
    only(node, "bar_unassigned", "BAR1 is 0M", device=GPUS[1])


def test_the_driver_does_not_know_the_gpus(unloaded):
    for address in GPUS:
        unloaded.log(f"NVRM: The NVIDIA GPU {address} (PCI ID: 10de:2330)\nNVRM: installed in this system is not "
                     "supported by the\nNVRM: NVIDIA 535 driver release.",
                     f"nvidia: probe of {address} failed with error -1")
    only(unloaded, "gpu_unbound", "not supported", action="fix_software")


@pytest.mark.parametrize("driver, lines, reason, action", [
    (None, ["mlx5_core: disagrees about version of symbol mlxfw_firmware_flash",
            "mlx5_core: Unknown symbol mlxfw_firmware_flash (err -22)"], "module_refused", "fix_software"),
    ("mlx5_core", ["mlx5_ib: Unknown symbol ib_umem_get_peer (err -2)"], "module_refused", "fix_software"),
    ("mlx5_core", ["ib_core: version magic '5.4 SMP' should be '6.8 SMP'"], "module_refused", "fix_software"),
    ("mlx5_core", ["mlx5_ib.rdma: probe of mlx5_core.rdma.0 failed with error -12"], "nic_driver_missing", "reboot"),
    (None, [f"mlx5_core {NIC}: Missing registers BAR, aborting", f"mlx5_core: probe of {NIC} failed with error -19"],
     "bar_unassigned", "fix_software"),
    (None, [f"mlx5_core {NIC}: wait_fw_init:201:(pid 8): Firmware over 120000 MS in pre-initializing state, aborting",
            f"mlx5_core: probe of {NIC} failed with error -110"], "nic_driver_missing", "reboot")])
def test_an_adapter_is_refused(node, driver, lines, reason, action):
    node.add_pci(NIC, vendor=0x15B3, device=0x1021, kind=0x020700, driver=driver)
    node.log(*lines)
    never_promises_a_load(check(node, "rdma")).blames(reason, lines[0], action=action)


def test_an_adapters_module_that_has_loaded_since_is_not_blamed(node):
    node.add_pci(NIC, vendor=0x15B3, device=0x1021, kind=0x020700, driver="mlx5_core")
    node.log("ib_core: Unknown symbol backport_dependency_symbol (err -2)")
    node.write("sys/module/ib_core/initstate", "live\n")
    check(node, "rdma").blames("nic_driver_missing", "modprobe mlx5_ib")


def test_ib_uverbs_is_refused(node):
    add_rails(node, 1)
    node.write("proc/sys/kernel/modprobe", "/sbin/modprobe\n")
    node.write(f"usr/lib/modules/{KERNEL}/modules.dep", "kernel/ib_uverbs.ko:\n")
    check(node, "rdma").blames("uverbs_unavailable", status="warn")
    node.log("ib_uverbs: disagrees about version of symbol ib_dealloc_pd_user")
    never_promises_a_load(check(node, "rdma")).blames("uverbs_unavailable", "ib_dealloc_pd_user", "OFED")


@pytest.mark.parametrize("module", ["irdma", "bnxt_re"])
def test_another_vendors_driver_counts_only_where_ports_are_lacking(node, module):
    node.log(f"{module}: disagrees about version of symbol ib_register_device")
    assert not check(node, "rdma").find(reason="module_refused")
    check(node, "rdma", config="expect: {rdma_ports: 1}").blames("module_refused", module)
    Adapter(node, "mlx5_0", NIC)
    assert not check(node, "rdma", config="expect: {rdma_ports: 1}").find(reason="module_refused")
