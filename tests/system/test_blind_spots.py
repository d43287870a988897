"""What accelvitals cannot judge warns, and what only looks like that does not."""
import pytest

from harness.nvidia import gpu_address
from harness.program import check
from harness.rdma import DISABLED, POLLING, Adapter, add_rails, links, watched
from harness.simulated import Simulation


@pytest.mark.parametrize("vendor, kind, maker", [
    (0x1002, 0x120000, "AMD"), (0x1002, 0x038000, "AMD"), (0x1da3, 0x120000, "Gaudi"),
    (0x8086, 0x038000, "Intel")])
def test_another_vendors_gpus(node, vendor, kind, maker):
    add_rails(node, domain=1)
    node.add_pci("0000:19:00.0", vendor, 0x74a1, kind)
    check(node, "driver", "rdma_link").blames("accelerator_unsupported", maker, "0000:19:00.0", status="warn")


def test_another_vendors_gpu_beside_nvidias(node):
    Simulation(node)
    node.add_pci("0000:00:02.0", 0x8086, 0xa780, 0x038000)
    node.add_pci("0000:02:00.0", 0x1002, 0x515e, 0x030000)
    check(node, "driver").is_clean()
    node.add_pci("0000:90:00.0", 0x1002, 0x74a1, 0x120000)
    check(node, "driver").blames("accelerator_unsupported", "1 accelerator from AMD", status="warn")


def test_a_gpu_whose_readings_mostly_fail(node):
    gpus = Simulation(node).set(1, nvmlDeviceGetTotalEccErrors=999)
    check(node, "gpu").is_clean()
    gpus.set(1, nvmlDeviceGetRemappedRows=999, nvmlDeviceGetFieldValues=999)
    check(node, "gpu").blames("gpu_unreadable", "999", status="warn", device=gpu_address(1))


def test_a_rail_that_was_never_active(node):
    rails = add_rails(node, 4)
    rails[3].set_port(**POLLING)
    links(node).blames("port_down", "never seen active", "forget mlx5_3/1", status="warn")
    links(node, "expect: {rdma_ports: 3}").is_clean()
    rails[2].set_port(**POLLING)
    links(node).is_clean()


@pytest.mark.parametrize("is_crossed", [False, True])
def test_uncabled_second_ports_are_no_rails(node, is_crossed):
    for card in range(4):
        for function in range(2):
            adapter = Adapter(node, f"mlx5_{2 * card + function}", f"0000:1{card}:00.{function}")
            if (function == 1) != (is_crossed and card == 0):
                adapter.set_port(**POLLING)
    links(node).is_clean()


@pytest.mark.parametrize("counter, writes, status", [
    ("rx_write_requests", 12, "warn"), ("rx_write_requests", 10**7, "fail"), ("InRdmaWrites", 10**7, "fail")])
def test_a_general_purpose_nic_fails_only_once_it_has_carried_rdma(node, counter, writes, status):
    nic = Adapter(node, "bnxt_re0", "0000:41:00.0", interface="eth0", driver="bnxt_en")
    with watched(node) as look:
        nic.set_port(**{f"hw_counters/{counter}": writes})
        look().is_clean()
        nic.set_port(**DISABLED, **{f"hw_counters/{counter}": 0})
        look().blames("port_down", status=status)
