"""The list of devices, and the names that commands take for them."""
import json

import pytest

from harness.nvidia import gpu_address
from harness.program import capture, check, flags, report_of, run, serve, unpacked
from harness.rdma import Adapter, add_roce_rails, watched
from harness.simulated import Simulation

FIRST, SECOND = gpu_address(0), gpu_address(1)
SERIAL = "1650000000777"


@pytest.fixture
def gpus(node):
    simulation = Simulation(node, 2)
    simulation.set(1, serial=SERIAL)
    node.write("sys/bus/pci/slots/7/address", SECOND[:-2] + "\n")
    return simulation


def by_name(document):
    return {device["device"]: device for device in document["devices"]}


def listed(daemon):
    daemon.control("recheck")
    return by_name(json.loads(daemon.control("devices", "--format=json")))


def test_a_lost_gpu_keeps_its_names_until_it_is_cleared(node, gpus):
    with serve(node, "driver", "gpu") as daemon:
        before = listed(daemon)[SECOND]
        assert {"index": 1, "serial": SERIAL, "slot": "7", "present": True, "status": "pass"}.items() <= before.items()
        assert by_name(daemon.report().document)[FIRST]["slot"] is None
        page = daemon.get("/")[1]
        assert "<b>GPU 1</b>" in page and SERIAL in page and "driver 535." in page and '"refresh"' in page
    node.reboot()
    node.remove(f"sys/bus/pci/devices/{SECOND}")
    lost = before | {"present": False, "status": "fail"}
    table = run("devices", *flags(node, ["driver"], ""), "--state-dir", node.state).stdout.splitlines()
    assert table[0].split()[:4] == ["GPU", "STATUS", "PRESENT", "INDEX"]
    assert table[2].split()[:6] == [SECOND, "fail", "no", "1", before["uuid"], SERIAL]
    hidden = capture(node, "driver", more=["--state-dir", node.state, "--anonymize"])
    assert not [name for name in (SERIAL, before["uuid"]) if name in json.dumps(unpacked(hidden))]
    assert by_name(report_of("replay", hidden).document)[SECOND]["index"] == 1
    with serve(node, "driver") as daemon:
        assert listed(daemon)[SECOND] == lost
        assert f"GPU 1 ({SECOND})" in daemon.report().blames("gpu_missing")["message"]
        assert by_name(report_of("status", "--listen", daemon.address).document)[SECOND] == lost
        daemon.control("history", "--device", SERIAL)
        assert "unknown device" in daemon.control("history", "--device", "GPU 5", code=2)
        daemon.control("forget", SERIAL)
        assert list(listed(daemon)) == [FIRST]


def test_every_name_is_taken_and_none_is_guessed(node, gpus):
    with serve(node, "driver", "gpu") as daemon:
        uuid = listed(daemon)[SECOND]["uuid"]
        for name in ("1", "GPU 1", "gpu1", f"GPU 1 ({SECOND})", uuid, uuid.upper()[4:], SERIAL, f"PCI:{SECOND[:-2]}"):
            assert f"on {SECOND} " in daemon.control("accept", name, "gpu_off_bus", "--for=1h", code=2)
        for name in ("2", uuid[:-1] + "f", "7"):
            said = daemon.control("clear", name, code=2)
            assert "unknown device" in said and f"{FIRST} and {SECOND}" in said
        gpus.set(0, serial=SERIAL)
        assert listed(daemon)[FIRST]["serial"] == SERIAL
        assert f"2 devices: {FIRST} and {SECOND}" in daemon.control("clear", SERIAL, code=2)


def test_messages_give_the_index_and_commands_the_address(node, gpus):
    gpus.set(1, ecc_uncorrected=2)
    report = check(node, "gpu")
    assert f"GPU 1 ({SECOND})" in report.document["summary"] and "GPU GPU" not in report.document["summary"]
    assert SECOND in report.cause["fix"] and f"({SECOND})" not in report.cause["fix"]
    assert [device["status"] for device in report.document["devices"]] == ["pass", "fail"]


def test_ports_have_names_and_the_slot_of_a_bridge_above(node):
    add_roce_rails(node, 1)
    adapter = Adapter(node, "mlx5_4", "0000:42:00.0", above=("0000:3f:01.0", "0000:40:00.0", "0000:41:02.0"))
    adapter.set_port(**{"lid": "0x1a", "gids/0": "fe80:0000:0000:0000:a088:c203:0042:0001"})
    node.write("sys/bus/pci/slots/3/address", "0000:40:00\n")
    with watched(node, "expect: {rdma_ports: 2}") as look:
        port = {"device": "mlx5_4/1", "kind": "port", "status": "pass", "present": True,
                "guid": "a088:c203:0042:0001", "lid": 26, "interface": None, "slot": "3"}
        assert by_name(look().document)["mlx5_4/1"] == port
        assert by_name(look("forget", "eth0").document)["mlx5_0/1"]["guid"] == "a088:c203:0018:0000"
        adapter.unregister()
        assert by_name(look().document)["mlx5_4/1"] == port | {"present": False, "status": "fail"}
        assert list(by_name(look("forget", "0xA088C20300420001").document)) == ["mlx5_0/1"]
