"""Which ports jobs need. Only those can fail the node, in rdma, rdma_link and kernel_log alike."""
import pytest

from harness.program import check
from harness.rdma import (ACTIVE, DISABLED, POLLING, Adapter, add_rails, add_roce_rails, add_verbs_libraries, links,
                          options, set_routes, watched)

PROBES = ("rdma", "rdma_link", "kernel_log")
STORAGE = {"interface": "stor0", "gbps": 100, "board": "MT_0000000359"}


def expecting(count):
    return f"expect: {{rdma_ports: {count}}}\n"


def add_kubelet(node):
    node.add_process(700, "kubelet")
    node.write("var/lib/kubelet/config.yaml", "kind: KubeletConfiguration\n")


def add_function(node, port, number=2):
    name = f"{port.name}v{number}"
    return Adapter(node, name, f"{port.address[:-1]}{number}", interface=f"eth_{name}").make_virtual()


def for_tcp(driver):
    return lambda node: Adapter(node, "nic0", "0000:40:00.0", **STORAGE, driver=driver)


def behind_open_vswitch(node):
    node.link("sys/class/net/stor0/master", "../bond0")
    node.link("sys/class/net/bond0/master", "../ovs-system")
    set_routes(node, ("br-ex", "0.0.0.0/0", 0))
    return Adapter(node, "nic0", "0000:40:00.0", **STORAGE)


def accelerated(node):
    node.link("sys/class/net/stor0/master", "../eth1")
    node.link("sys/class/net/eth1/device/driver", "/sys/bus/vmbus/drivers/hv_netvsc")
    return Adapter(node, "nic0", "0000:40:00.0", **STORAGE)


@pytest.mark.parametrize("add", [for_tcp("bnxt_en"), for_tcp("ice"), behind_open_vswitch, accelerated])
def test_a_nic_that_no_job_uses_fails_nothing_unless_it_is_included(node, add):
    nic = add(node)
    node.log(f"mlx5_core {nic.address}: poll_health:971:(pid 0): Fatal error 1 detected")
    assert not check(node, *PROBES).find(status="fail")
    report = check(node, *PROBES, config="probes: {rdma: {include: [nic0]}, rdma_link: {include: [nic0]}}")
    assert {finding["probe"] for finding in report.find(status="fail")} == {"rdma", "kernel_log"}
    add_rails(node, 2)
    with watched(node, expecting(2)) as look:
        nic.count(symbol_error=9000)
        assert not look().find(status="fail")
        nic.set_port(**DISABLED)
        assert not look().find(status="fail")
        nic.unregister()
        assert not look().find(status="fail")


def test_rails_of_another_vendor_fail_once_they_are_expected(node):
    rails = [Adapter(node, f"bnxt_re{index}", f"0000:2{index}:00.0", interface=f"eth{index}", driver="bnxt_en")
             for index in range(4)]
    Adapter(node, "mlx5_0", "0000:40:00.0", **STORAGE)
    Adapter(node, "irdma0", "0000:41:00.0", interface="front0", driver="ice")
    links(node, expecting(4)).is_clean()
    with watched(node) as look:
        rails[1].set_port(**DISABLED)
        look().blames("port_down", "set expect.rdma_ports", status="warn")
    links(node, expecting(5)).blames("port_down", device="bnxt_re1/1")


@pytest.mark.parametrize("add", [for_tcp("bnxt_en"), accelerated])
def test_a_nic_for_tcp_does_not_stand_in_for_a_dead_rail(node, add):
    add(node)
    add_rails(node, 4)[2].set_port(**POLLING)
    links(node, expecting(4)).blames("port_down", device="mlx5_2/1")


def test_a_rail_with_the_default_route_counts_before_a_nic_for_tcp(node):
    add_roce_rails(node)
    set_routes(node, ("eth0", "0.0.0.0/0", 0))
    for_tcp("ice")(node)
    links(node, expecting(4)).is_clean().one("4 of 4", check="ports")


def test_a_pod_gives_a_port_back_switched_off(node):
    rails = add_roce_rails(node, 2)
    rails[0].switch(False)
    links(node, expecting(2)).blames("port_down", "ip link set eth0 up")
    add_kubelet(node)
    links(node, expecting(2)).is_clean().one(reason="port_idle", device="mlx5_0/1")
    with watched(node, expecting(2) + options("max_drops: 0")) as look:
        rails[0].switch(True)
        look().is_clean()
        node.write("sys/class/net/eth0/carrier_down_count", "2\n")
        rails[0].switch(False)
        look().is_clean()
        rails[1].set_port(**DISABLED)
        look().blames("port_down", "eth1 has no carrier")


def test_an_unused_port_that_is_switched_off_hides_no_dead_rail(node):
    add_kubelet(node)
    add_roce_rails(node)[1].set_port(**DISABLED)
    Adapter(node, "mlx5_8", "0000:40:00.0", **STORAGE).switch(False)
    Adapter(node, "mlx5_9", "0000:18:00.1", interface="spare0").switch(False)
    assert [problem["device"] for problem in links(node, expecting(4)).problems] == ["mlx5_1/1"]


@pytest.mark.parametrize("config", ["", expecting(1)])
def test_virtual_functions_of_the_management_nic_come_and_go(node, config):
    port, = add_roce_rails(node, 1)
    set_routes(node, ("eth0", "0.0.0.0/0", 0))
    function = add_function(node, port)
    with watched(node, config) as look:
        function.set_port(**DISABLED)
        assert not look().problems


def test_jobs_run_on_virtual_functions_of_disabled_ports(node):
    ports = add_roce_rails(node)
    functions = [add_function(node, port) for port in ports]
    ports[0].set_port(**DISABLED)
    links(node, expecting(4)).blames("port_down", device="mlx5_0/1")
    for port in ports:
        port.set_port(**DISABLED)
    links(node, expecting(4)).is_clean().one("virtual functions carry", device="mlx5_0/1")
    functions[1].set_port(**DISABLED)
    assert [problem["device"] for problem in links(node, expecting(4)).problems] == ["mlx5_1v2/1"]
    functions[1].set_port(**ACTIVE)
    node.log(f"mlx5_core {ports[0].address}: poll_health:971:(pid 0): Fatal error 1 detected")
    check(node, "kernel_log").blames("nic_fatal")
    # A virtual function can be told to keep its link whatever the cable does.
    for port in ports:
        node.write(f"sys/class/net/{port.interface}/carrier", "0\n")
    links(node, expecting(4)).blames("port_down", "no carrier")


def test_virtual_functions_meet_a_large_count_and_hide_no_lost_card(node):
    for port in add_roce_rails(node, 2):
        for number in range(1, 5):
            add_function(node, port, number)
    links(node, expecting(8)).is_clean()
    links(node, expecting(3)).blames("ports_missing", "2 of 3")


def test_a_port_without_a_gid_table_is_no_rdma_port(node):
    add_verbs_libraries(node)
    for rail in add_roce_rails(node, 2):
        node.remove(f"{rail.folder}/ports/1/gids/0")
    report = check(node, "rdma", "rdma_link")
    assert not report.problems and len(report.find(reason="port_ignored")) == 4
    links(node, expecting(2)).blames("ports_missing", "0 of 2", "enable_roce", action="fix_software")


@pytest.mark.parametrize("storage", [STORAGE, {"gbps": 200}])
def test_a_storage_port_hides_no_dead_rail(node, storage):
    rails = add_rails(node, 4)
    Adapter(node, "mlx5_8", "0000:40:00.0", **storage)
    Adapter(node, "mlx5_9", "0000:18:00.1").set_port(**POLLING)
    for count in (4, 5):
        assert not links(node, expecting(count)).find(reason="port_down")
    rails[2].set_port(**POLLING)
    assert links(node, expecting(4)).one(reason="port_down", status="warn")["device"] == "mlx5_2/1"
    links(node, expecting(4) + options("exclude: [mlx5_8]")).blames("port_down", device="mlx5_2/1")


@pytest.mark.parametrize("name", ["smi-mlx5_0", "planes0"])
def test_a_subnet_management_device_has_no_uverbs_entry(node, name):
    add_verbs_libraries(node)
    card = add_rails(node, 1)[0].add_verbs_node(0)
    Adapter(node, name, card.address, ports=4)
    report = check(node, "rdma", "rdma_link", config=expecting(1))
    assert not report.find(reason="uverbs_unavailable")
    report.one("1 of 1", check="ports")
    report.one("subnet management", probe="rdma", device=name)


def test_an_excluded_port_is_not_called_absent(node):
    add_rails(node, 4)
    report = links(node, expecting(4) + options("exclude: [mlx5_1]"))
    report.blames("ports_missing", "3 of 4", "leaves out mlx5_1/1", "Lower expect.rdma_ports", action="fix_software")


@pytest.mark.parametrize("count, helps", [(3, True), (4, False)])
def test_clear_is_advised_only_where_it_helps(node, count, helps):
    rail = add_rails(node, 4)[3]
    with watched(node, expecting(count)) as look:
        rail.set_port(**POLLING)
        assert ("accelvitals forget" in look().cause["fix"]) == helps
        rail.unregister()
        assert ("lower expect.rdma_ports" in look().cause["fix"]) != helps
        assert (look("forget", "mlx5_3").status == "pass") == helps
