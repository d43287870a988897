"""Counters and settings of rdma_link that can mislead."""
from harness.program import measure
from harness.rdma import ACTIVE, DISABLED, Adapter, add_rails, add_roce_rails, links, set_routes, watched


def test_losses_of_carrier_fail_only_where_the_link_is_seen_to_drop(node):
    flapping = add_roce_rails(node, 2)[1]
    with watched(node) as look:
        node.write("sys/class/net/eth0/carrier_down_count", "4\n")
        look().blames("link_flapping", "lost its carrier 3 times", "ethtool -G", status="warn", device="mlx5_0/1")
        for count in (2, 3, 4):
            node.write("sys/class/net/eth1/carrier_down_count", f"{count}\n")
            # The carrier goes before the port's state follows, and that is one drop.
            assert bool(look().find(device="mlx5_1/1", reason="link_flapping")) == (count == 4)
            for state in (DISABLED, ACTIVE):
                flapping.set_port(**state)
                report = look()
        report.blames("link_flapping", "3 link drops", device="mlx5_1/1")


def test_a_member_flaps_while_its_bond_stays_up(node):
    Adapter(node, "mlx5_bond_0", "0000:18:00.0", interface="bond0")
    node.write_all("sys/class/net", {"bond0/bonding/slaves": "eth0 eth1", "eth0/bonding_slave/link_failure_count": 50,
                                     "eth1/bonding_slave/link_failure_count": 7})
    with watched(node) as look:
        node.write("sys/class/net/eth1/bonding_slave/link_failure_count", "9\n")
        look().is_clean()
        node.write("sys/class/net/eth1/bonding_slave/link_failure_count", "10\n")
        look().blames("link_flapping", "eth1, a member", "3 link drops", status="warn")


def test_rails_whose_vlans_are_in_one_subnet(node):
    add_roce_rails(node, 2)
    for vlan in ("eth0.7", "eth0.8", "eth1.7"):
        node.link(f"sys/class/net/{vlan}/lower_{vlan[:4]}", f"../{vlan[:4]}")
    for scope in ("all", "eth0.7", "eth0.8", "eth1.7"):
        node.write_all(f"proc/sys/net/ipv4/conf/{scope}", {"arp_ignore": 0, "arp_filter": 0})
    set_routes(node, ("eth0.7", "198.51.100.0/24", 0), ("eth0.8", "198.51.100.0/24", 0))
    links(node).is_clean()
    set_routes(node, ("eth0.7", "198.51.100.0/24", 0), ("eth1.7", "198.51.100.0/24", 0))
    links(node).blames("subnet_shared", "eth0.7 and eth1.7", status="warn")


def test_a_full_congestion_counter_is_no_fault_and_no_measurement(node):
    add_rails(node, 2)[0].count(port_xmit_wait=2**32 - 1)
    links(node).is_clean()
    series = [name for name in measure(node, "rdma_link") if "transmit_wait" in name]
    assert len(series) == 1 and "mlx5_1" in series[0]


def test_ack_timeouts_alone_do_not_blame_the_cable(node):
    rail, = add_rails(node, 1)
    with watched(node) as look:
        rail.count(local_ack_timeout_err=10**6)
        assert "cable" not in look().one("A peer that crashed", reason="link_errors", status="warn")["fix"]
        rail.count(port_rcv_errors=60000)
        look().blames("link_errors", "cable", status="warn")


def test_firmware_is_held_to_the_config(node):
    add_rails(node, 2)[1].set(fw_ver="28.39.1002")
    links(node, "expect: {rdma_firmware: ['28.41.*', 28.39.1002]}").is_clean()
    links(node, "expect: {rdma_firmware: 28.41.1000}").blames(
        "nic_firmware_unexpected", "28.39.1002 on mlx5_1", "expects 28.41.1000", status="warn")
