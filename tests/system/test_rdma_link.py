"""The rdma_link probe on InfiniBand and PCI hardware, which only a file tree can show. Many tests are of healthy states
for which other monitors have drained nodes."""
import contextlib
import http.client
import shutil

import pytest

from harness.parts import part
from harness.program import check, eventually, measure, metrics_in, serve
from harness.rdma import (ACTIVE, DISABLED, POLLING, Adapter, add_rails, add_roce_rails, links, options, set_routes,
                          watched)
from harness.servers import free_port, is_listening, running

FOUR_RAILS = "expect: {rdma_ports: 4, rdma_rate_gbps: 400}\n"
FRONT = {"interface": "front0", "gbps": 100, "board": "MT_0000000359"}


@pytest.fixture
def rails(node):
    return add_rails(node, 4)


def test_no_device_fails_only_when_one_is_expected(node):
    links(node).one(reason="no_rdma", status="skip")
    links(node, FOUR_RAILS).blames("ports_missing", "0 of 4")


@pytest.mark.parametrize("files, reason, words", [
    (POLLING, "port_down", "no link (Polling)"),
    (DISABLED, "port_down", "ibportstate -C mlx5_2"),
    ({"state": "1: DOWN", "phys_state": "4: PortConfigurationTraining"}, "port_down", "fails to train"),
    ({"state": "2: INIT", "sm_lid": "0x0"}, "no_subnet_manager", "sminfo"),
    ({"state": "2: INIT", "sm_lid": "0x4"}, "port_not_configured", "LID 4"),
    ({"rate": "200 Gb/sec (2X NDR)"}, "rate_low", "400 is expected")])
def test_an_expected_port_is_explained_and_no_other_is_blamed(node, rails, files, reason, words):
    Adapter(node, "mlx5_8", "0000:40:00.0", **FRONT)
    Adapter(node, "mlx5_9", "0000:41:00.0", board="other").set_port(**POLLING)
    rails[2].set_port(**files)
    report = links(node, FOUR_RAILS)
    report.blames(reason, words, "3 of 4", device="mlx5_2/1", action="check_fabric")
    assert len(report.problems) == 1


def test_a_missing_card_is_not_blamed_on_a_slower_kind(node):
    add_rails(node, 3)
    Adapter(node, "mlx5_8", "0000:40:00.0", **FRONT)
    assert len((report := links(node, FOUR_RAILS)).problems) == 1
    report.blames("ports_missing", "3 of 4")


def test_a_fabric_that_is_all_down_blames_the_rails_only(node, rails):
    Adapter(node, "mlx5_8", "0000:40:00.0", **FRONT)
    for rail in rails:
        rail.set_port(state="2: INIT", sm_lid="0x0")
    assert [problem["reason"] for problem in links(node, FOUR_RAILS).problems] == ["no_subnet_manager"] * 4
    links(node).blames("no_subnet_manager", status="warn")


def test_a_zero_guid_is_named_before_the_subnet_manager(node, rails):
    rails[0].set(node_guid="0000:0000:0000:0000").set_port(state="2: INIT", sm_lid="0x4")
    links(node, FOUR_RAILS).blames("port_not_configured", "node GUID is zero")


def test_rates_are_compared_among_like_ports(node, rails):
    Adapter(node, "mlx5_8", "0000:40:00.0", **FRONT)
    links(node).is_clean()
    links(node, "expect: {rdma_rate_gbps: 400}").is_clean()
    rails[1].set_port(rate="2.5 Gb/sec (1X SDR)")
    links(node).blames("rate_low", "2.5 Gb/s", "3 ports", status="warn", device="mlx5_1/1")
    links(node, "expect: {rdma_rate_gbps: 400}").blames("rate_low", device="mlx5_1/1")
    rails[1].set_port(rate="")
    links(node, FOUR_RAILS).is_clean().one(check="rate", device="mlx5_1/1", status="skip")


def test_a_second_front_end_port_that_is_disabled(node, rails):
    Adapter(node, "mlx5_8", "0000:40:00.0", **FRONT)
    Adapter(node, "mlx5_9", "0000:40:00.1", **FRONT | {"interface": "front1", "gbps": 10}).set_port(**DISABLED)
    with watched(node, FOUR_RAILS) as look:
        look().is_clean().one(device="mlx5_9/1", reason="port_unused")


def test_the_management_nic_is_left_alone_even_once_its_route_is_gone(node, rails):
    front = Adapter(node, "mlx5_8", "0000:40:00.0", **FRONT)
    node.link("sys/class/net/vlan7/lower_front0", "../front0")
    with watched(node, FOUR_RAILS) as look:
        set_routes(node, ("ib0", "0.0.0.0/0", 200), ("vlan7", "0.0.0.0/0", 100))
        front.count(symbol_error=5000, link_downed=9)
        look().is_clean().one("management", device="mlx5_8/1", reason="port_ignored")
        set_routes(node)
        front.set_port(**DISABLED)
        look().is_clean()


def test_the_only_port_counts_although_it_has_the_default_route(node):
    only, = add_roce_rails(node, 1)
    set_routes(node, ("eth0", "0.0.0.0/0", 0))
    links(node, "expect: {rdma_ports: 1}").is_clean()
    only.set_port(**DISABLED)
    links(node, "expect: {rdma_ports: 1}").blames("port_down", "eth0 has no carrier")


def test_a_card_with_twelve_ports_of_which_four_carry_data(node):
    cards = add_rails(node, 2, ports=12)
    for card in cards:
        for port in set(range(1, 13)) - {3, 6, 9, 12}:
            card.set_port(port, **POLLING)
    node.link("sys/class/infiniband/smi0", f"/{cards[0].folder}")
    links(node, "expect: {rdma_ports: 8}").is_clean()
    cards[1].set_port(6, **POLLING)
    assert [problem["device"] for problem in links(node, "expect: {rdma_ports: 8}").problems] == ["mlx5_1/6"]


def test_no_counter_of_an_nvswitch_bridge_is_opened(node, rails):
    bridges = [Adapter(node, f"mlx5_{8 + index}", f"0000:05:00.{index}", gbps=100) for index in range(4)]
    node.write(f"{bridges[0].pci}/vpd", b"\x82\x10\0bridge\x90VA\x20MLX:MN=MLNX:SMDL=SW_MNG:MODL=C7010Z\x78")
    bridges[3].set_port(state="2: INIT", sm_lid="0x0")
    log = node.folder / "opened"
    strace = ["strace", "-f", "--decode-fds=path", "-e", "trace=openat,openat2", "-o", log]
    report = check(node, "rdma_link", config=FOUR_RAILS, prefix=strace)
    assert len(report.is_clean().find(reason="port_ignored")) == 4
    opened = [line for line in log.read_text().splitlines() if "counters/" in line]
    assert any("mlx5_0" in line for line in opened) and not any("0000:05:00" in line for line in opened)


def test_a_counter_that_holds_text_is_not_zero_and_is_not_read_again(node, rails):
    rails[0].count(symbol_error="N/A (no PMA)", link_downed="N/A (no PMA)")
    shutil.rmtree(node.root / rails[1].folder / "ports/1/counters")
    assert not any("symbol_error" in name and "mlx5_0" in name for name in measure(node, "rdma_link"))
    with watched(node) as look:
        rails[0].count(symbol_error=7)
        look().is_clean().one('"unreadable": "symbol_error"', check="errors", device="mlx5_0/1")
        node.reboot()
        assert "unreadable" not in look().one(check="errors", device="mlx5_0/1")["evidence"]


def test_ipoib_interfaces_that_are_down(node, rails):
    for index, rail in enumerate(rails):
        for folder in (f"{rail.pci}/net/ib{index}", f"sys/class/net/ib{index}"):
            node.write_all(folder, {"dev_port": 0, "operstate": "down", "flags": "0x1002", "mtu": 2044 << index % 2})
    links(node, FOUR_RAILS).is_clean()


def test_the_27_watt_warning(node, rails):
    node.log("mlx5_core 0000:18:00.0: mlx5_pcie_event:296:(pid 9): Detected insufficient power on the PCIe slot (27W).")
    check(node, "rdma_link", "kernel_log", config=FOUR_RAILS).is_clean()


def test_virtual_functions_neither_fail_nor_hide_their_port(node, rails):
    functions = [Adapter(node, f"mlx5_{8 + index}", f"0000:18:00.{index + 1}").make_virtual() for index in range(3)]
    with watched(node, FOUR_RAILS) as look:
        functions[0].set_port(**DISABLED)
        functions[1].unregister()
        look().is_clean()
    rails[0].set_port(**POLLING)
    links(node, FOUR_RAILS).blames("port_down", device="mlx5_0/1")


def test_a_pod_that_has_only_a_virtual_function_needs_it(node):
    Adapter(node, "mlx5_8", "0000:18:00.1").make_virtual().set_port(**POLLING)
    links(node).one(reason="port_unused")
    links(node, "expect: {rdma_ports: 1}").blames("port_down", "virtualization")


def test_efa_is_counted_and_its_rate_is_not_vouched_for(node):
    efa = Adapter(node, "rdmap24s0", "0000:18:00.0", driver="efa", gbps=100).set(node_type="7: unspecified")
    efa.set_port(link_layer="Unknown")
    links(node, "expect: {rdma_ports: 1}").is_clean().one(check="rate", status="skip")


@pytest.mark.parametrize("setting", ["exclude: [mlx5_1]", "exclude: ['mlx5_1/1']", "exclude: ['0000:19:*']",
                                     "exclude: eth1", "include: ['mlx5_[023]']"])
def test_a_site_leaves_ports_out(node, setting):
    add_roce_rails(node)[1].set_port(rate="100 Gb/sec (4X EDR)")
    links(node, options(setting)).is_clean().one(reason="port_ignored", device="mlx5_1/1")


def test_a_port_is_remembered_by_its_slot_across_names_and_reboots(node, rails):
    with watched(node):
        pass
    node.reboot()
    for rail in rails[1:]:
        rail.unregister()
    shifted = [Adapter(node, f"mlx5_{index + 1}", rail.address) for index, rail in enumerate(rails[2:])]
    with watched(node) as look:
        assert len(look().problems) == 1
        look().blames("port_down", "gone", rails[1].address)
        node.link(f"{rails[1].pci}/driver", "/sys/bus/pci/drivers/vfio-pci")
        look().is_clean()
        shifted[1].set_port(**POLLING)
        look().blames("port_down", "accelvitals forget mlx5_2/1", device="mlx5_2/1")
        links(node).blames("port_down", "never seen active", status="warn")
        check(node, "rdma_link", more=["--state-dir", node.state]).blames("port_down")
        look("forget", "mlx5_2").is_clean()


def test_drops_count_once_and_fail_at_the_third(node, rails):
    rails[0].count(link_downed=40)
    with watched(node) as look:
        for drops in (41, 42):
            rails[0].set_port(**POLLING)
            look().blames("port_down")
            rails[0].set_port(**ACTIVE).count(link_downed=drops)
            look().is_clean()
        rails[0].count(link_downed=43)
        look().blames("link_flapping", "3 link drops", device="mlx5_0/1")
        look("clear").is_clean()


def test_errors_are_judged_by_their_change(node, rails):
    rails[0].count(symbol_error=9000)
    links(node).one(check="errors", device="mlx5_0/1", reason="no_baseline")
    with watched(node, options("max_recoveries_per_minute: 20")) as look:
        rails[0].count(symbol_error=9120, link_error_recovery=20)
        rails[1].count(port_xmit_wait=10**9, rnr_nak_retry_err=10**6, np_cnp_sent=10**9)
        look().is_clean()
        rails[2].count(local_link_integrity_errors=1)
        look().blames("link_errors", "integrity", status="warn")
        rails[0].count(symbol_error=9121)
        look().blames("symbol_errors", "121 symbol errors within 1h")


def test_a_saturated_counter_warns_and_drops_are_still_seen(node, rails):
    rails[0].count(link_downed=255)
    links(node).blames("counter_saturated", "link_downed", "perfquery -R", status="warn")
    with watched(node, options("max_drops: 0")) as look:
        rails[0].set_port(**POLLING)
        look().one(reason="link_flapping")


def test_ports_that_still_train_after_a_boot_are_starting(node, rails):
    with watched(node):
        pass
    node.reboot()
    node.write("proc/uptime", "20.00 0.00\n")
    for rail in rails:
        rail.set_port(**POLLING)
    with watched(node) as look:
        look().blames("starting", status="unknown")
        node.write("proc/uptime", "1200.00 0.00\n")
        look().blames("port_down")


def test_an_adapter_that_appears_gets_time_to_train_but_a_virtual_function_gives_none(node, rails):
    rails[3].unregister()
    with watched(node, FOUR_RAILS) as look:
        Adapter(node, "mlx5_8", "0000:18:00.1").make_virtual()
        look().blames("ports_missing")
        Adapter(node, "mlx5_3", rails[3].address).set_port(**POLLING)
        look().blames("starting", status="unknown")


def test_an_unreadable_file_neither_makes_nor_ends_a_failure(node, rails):
    with watched(node, FOUR_RAILS) as look:
        rails[0].set_port(state="")
        look().blames("port_unreadable", status="unknown")
        for broken, unreadable, reason in [(POLLING, "state", "port_down"), ({"rate": "10 Gb/sec"}, "rate", "rate_low"),
                                           ({"rate": "10 Gb/sec"}, "state", "rate_low")]:
            rails[0].set_port(**ACTIVE | broken)
            look().blames(reason)
            rails[0].set_port(**{unreadable: ""})
            look().blames(reason)
        rails[0].set_port(**ACTIVE, rate="400 Gb/sec")
        look().is_clean()


def test_excluding_a_port_ends_its_failures(node, rails):
    with watched(node) as look:
        rails[0].count(symbol_error=9000, link_downed=9)
        rails[1].set_port(**POLLING)
        rails[2].unregister()
        assert len(look().find(status="fail")) == 4
    with watched(node, options("exclude: ['mlx5_[012]']")) as look:
        look().is_clean()


@pytest.mark.parametrize("config", ["", FOUR_RAILS])
def test_accepting_a_dead_port_is_enough(node, rails, config):
    with serve(node, "rdma_link", config=config) as daemon:
        daemon.control("recheck")
        rails[3].set_port(**POLLING, rate="10 Gb/sec (4X SDR)").count(symbol_error=9000, link_downed=9)
        daemon.control("recheck")
        daemon.report().blames("port_down")
        daemon.control("accept", "mlx5_3/1", "port_down", "--for", "7d")
        daemon.control("recheck")
        assert daemon.report().status == "warn", str(daemon.report())
        rails[3].set_port(**ACTIVE, rate="400 Gb/sec")
        daemon.control("recheck")
        daemon.report().blames("link_flapping")


def test_mtus_are_compared_as_rdma_sees_them(node):
    add_roce_rails(node)
    node.write("sys/class/net/eth1/mtu", "4200\n")
    links(node).is_clean()
    assert len(links(node, options("mtu: 1024")).problems) == 4
    node.write("sys/class/net/eth1/mtu", "4100\n")
    links(node).blames("mtu_mismatch", "2048", "4096", "eth1", status="warn")


def test_a_dead_bond_member(node):
    second = Adapter(node, "mlx5_1", "0000:18:00.1", interface="eth1")
    with watched(node) as look:
        second.unregister()
        Adapter(node, "mlx5_bond_0", "0000:18:00.0", interface="bond0")
        node.write_all("sys/class/net", {"bond0/bonding/slaves": "eth0 eth1", "eth0/bonding_slave/mii_status": "up",
                                         "eth1/bonding_slave/mii_status": "up"})
        look().is_clean().one(check="bond")
        node.write("sys/class/net/eth1/bonding_slave/mii_status", "down\n")
        look().blames("bond_degraded", "ethtool eth1", status="warn")


def test_each_pcie_link_is_held_to_the_lesser_of_its_ends(node):
    path = ["0000:00:01.0", "0000:01:00.0", "0000:02:00.0", "0000:18:00.0"]
    Adapter(node, "mlx5_0", path[3], above=path[:3])

    def set_link(depth, current, most):
        for which, (speed, width) in {"current": current, "max": most}.items():
            node.write_all("/".join(["sys/devices/pci0000:00", *path[:depth + 1]]),
                           {f"{which}_link_speed": f"{speed}.0 GT/s PCIe", f"{which}_link_width": width})

    for depth, most in enumerate([32, 32, 16, 32]):
        set_link(depth, (32 if depth < 2 else 16, 16), (most, 16))
    links(node).is_clean().one("16 GT/s x16", check="pcie")
    set_link(1, (32, 8), (32, 16))
    links(node).blames("nic_pcie_degraded", path[1], "x8", status="warn")
    node.write("proc/cpuinfo", "flags\t\t: fpu hypervisor\n")
    links(node).is_clean()


def test_mixed_firmware_is_judged_by_board(node, rails):
    Adapter(node, "mlx5_8", "0000:40:00.0", **FRONT).set(fw_ver="22.39.1002")
    links(node).is_clean()
    rails[3].set(fw_ver="28.39.1002")
    links(node).blames("firmware_mixed", "28.39.1002 on mlx5_3", status="warn")


def test_rails_in_one_subnet(node):
    add_roce_rails(node, 2)
    set_routes(node, ("eth0", "198.51.100.0/24", 0), ("eth1", "198.51.100.0/24", 0))
    for scope in ("all", "eth0", "eth1"):
        node.write_all(f"proc/sys/net/ipv4/conf/{scope}", {"arp_ignore": 0, "arp_filter": 0})
    links(node).blames("subnet_shared", "198.51.100.0/24", status="warn")
    node.write("proc/sys/net/ipv4/conf/all/arp_ignore", "1\n")
    links(node).is_clean()


def test_metrics_agree_with_node_exporter(node, rails):
    rails[1].count(port_rcv_data=1000, port_xmit_data=2000, symbol_error=3, link_downed=4, port_rcv_errors=5,
                   port_xmit_discards=6, link_error_recovery=7, port_xmit_wait=8)
    ours = measure(node, "rdma_link")
    port = free_port()
    with running(part("prometheus") / "usr/bin/prometheus-node-exporter", f"--web.listen-address=127.0.0.1:{port}",
                 "--collector.disable-defaults", "--collector.infiniband", f"--path.sysfs={node.root}/sys"):
        eventually(lambda: is_listening(port))
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("GET", "/metrics")
            theirs = metrics_in(connection.getresponse().read().decode().replace("node_infiniband_", "rdma_"))
    shared = {name: value for name, value in ours.items() if name in theirs and "mlx5_1" in name}
    assert len(shared) >= 13 and shared.items() <= theirs.items()
    assert ours["rdma_ports_active"] == 4
