"""One fault is one cause with one fix, whichever probes see it."""
import json

import pytest

from harness.nvidia import add_gpus, add_kernel, gpu_address
from harness.program import check, run
from harness.rdma import POLLING, add_rails

FIRMWARE = "mlx5_core {}: poll_health:819:(pid 0): device's health compromised - reached miss count"
PCIE = "mlx5_core {}: PCIe Bus Error: severity=Uncorrected (Fatal), type=Transaction Layer, (Receiver ID)"
EXPECTED = "expect: {rdma_ports: 4}"


@pytest.mark.parametrize("lines, reason", [
    ([FIRMWARE], "nic_fatal"), ([PCIE], "pcie_fatal_logged"), ([PCIE, FIRMWARE], "pcie_fatal_logged")])
def test_an_adapters_fault_explains_its_dead_port_and_no_other(node, lines, reason):
    rails = add_rails(node, 4)
    for rail in rails[2:]:
        rail.set_port(**POLLING)
    node.log(*(line.format(rails[2].address) for line in lines))
    report = check(node, "rdma_link", "kernel_log", config=EXPECTED)
    source = report.one(reason=reason, device="mlx5_2", caused_by=None)
    report.one(reason="port_down", device="mlx5_2/1", caused_by=reason, fix=source["fix"], action="reboot")
    report.one("cable", reason="port_down", device="mlx5_3/1", caused_by=None, action="check_fabric")


def test_a_warning_explains_no_failure(node):
    rails = add_rails(node, 4)
    rails[2].set_port(**POLLING)
    node.log(FIRMWARE.format(rails[2].address))
    report = check(node, "rdma_link", "kernel_log", config=EXPECTED + "\noverrides: {nic_fatal: warn}")
    report.blames("port_down", "cable")


@pytest.mark.parametrize("code, comes_first", [(79, True), (119, False)])
def test_a_fix_that_may_reboot_says_that_the_next_kernel_has_no_driver(node, code, comes_first):
    add_gpus(node).log(f"NVRM: Xid (PCI:{gpu_address(1)[:-2]}): {code}, pid=7, name=python3, it broke")
    usual = check(node, "driver", "kernel_log").cause["fix"]
    add_kernel(node, None, kernel="6.8.0-101-generic")
    report = check(node, "driver", "kernel_log")
    fix, hazard = report.cause["fix"], report.one(reason="next_kernel_unbuilt")
    assert usual in fix and hazard["message"] in fix and hazard["fix"] in fix
    assert (fix.index(hazard["message"]) < fix.index(usual)) == comes_first


def test_only_declared_reasons_are_explained():
    reasons = json.loads(run("explain", "--format", "json", "--config", "/dev/null").stdout)
    explained = {code for each in reasons for code in each.get("explains", "").split()}
    assert "port_down" in explained and explained <= {each["code"] for each in reasons}
