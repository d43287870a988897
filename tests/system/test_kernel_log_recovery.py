"""A logged fault ends once other probes show that the device works again."""
import pytest

from harness.node import UPTIME
from harness.program import check, eventually, serve
from harness.scripted import Scripted, finding

GPU, OTHER, NIC = "0000:3b:00.0", "0000:5e:00.0", "0000:5c:00.0"
WITNESSES = {"kernel": "cuda", "recovery_action": "gpu", "ecc": "gpu", "qp_loopback": "rdma"}
PROBES = ["kernel_log", "cuda", "gpu", "rdma"]


def xid(code):
    return f"NVRM: Xid (PCI:{GPU[:-2]}): {code}, pid=7, name=python3"


def witnesses(node, device, *checks):
    """A config in which stand-ins for the active probes pass these checks."""
    entries = []
    for name in PROBES[1:]:
        passes = [finding(check=each, device=device) for each in checks if WITNESSES[each] == name]
        entries.append(f"{name}: {{plugin: {Scripted(node, name, finding(), *passes).file}}}")
    return f"probes: {{{', '.join(entries)}}}"


@pytest.mark.parametrize("line, device, checks, is_over", [
    (xid(119), GPU, ["kernel"], True),
    (xid(119), OTHER, ["kernel"], False),
    (xid(119), GPU, ["recovery_action", "ecc"], False),
    (xid(74), GPU, ["kernel", "ecc"], False),
    (xid(74), GPU, ["kernel", "recovery_action"], False),
    (xid(136), GPU, ["kernel", "recovery_action"], False),
    (xid(48), GPU, ["kernel"], False),
    (xid(48), GPU, ["kernel", "ecc", "recovery_action"], False),
    (xid(54), GPU, ["kernel", "recovery_action"], False),
    (f"nvidia {GPU}: PCIe Bus Error: severity=Uncorrected (Fatal)", GPU, ["kernel"], True),
    (f"efa {NIC} rdmap92s0: Admin queue is closed", "mlx5_3/1", ["qp_loopback"], True),
    (f"mlx5_core {NIC}: poll_health:819:(pid 0): Fatal error 1 detected", "mlx5_3/1", ["qp_loopback"], True),
])
def test_what_proves_a_recovery(node, line, device, checks, is_over):
    node.write(f"sys/bus/pci/devices/{NIC}/infiniband/mlx5_3/node_type", "1: CA")
    node.log(line, seconds_ago=UPTIME // 2)
    assert (check(node, *PROBES, config=witnesses(node, device, *checks)).status != "fail") == is_over


@pytest.mark.parametrize("asked, checks, is_over", [
    (GPU, ["kernel", "recovery_action"], True),
    (GPU, ["kernel"], False),
    (OTHER, ["kernel", "recovery_action"], False)])
def test_no_recovery_action_proves_a_reset_after_a_request(node, asked, checks, is_over):
    request = f"NVRM: Xid (PCI:{asked[:-2]}): 154, GPU recovery action changed from 0x0 (None) to 0x1 (PF FLR)"
    node.log(xid(48), request, seconds_ago=UPTIME // 2)
    report = check(node, *PROBES, config=witnesses(node, GPU, *checks))
    assert (not report.find(reason="xid_fatal", device=GPU)) == is_over


def test_a_pass_right_after_the_fault_proves_no_reset(node):
    with serve(node, *PROBES, config=witnesses(node, GPU, "kernel", "recovery_action")) as daemon:
        daemon.wait_until_ready()
        node.log(xid(119), seconds_ago=0)
        for probe in ("kernel_log", "cuda", "kernel_log"):
            daemon.control("recheck", f"--probe={probe}")
        daemon.report().blames("xid_fatal")

        node.log("NVRM: loading NVIDIA UNIX x86_64 Kernel Module  550.90.07", seconds_ago=0)
        daemon.wait_for(reason="reset_unproven")
        daemon.control("recheck", "--probe=cuda")
        eventually(lambda: not daemon.report().problems)
