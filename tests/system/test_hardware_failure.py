"""Which failures count toward the cap for hardware."""
import json

import pytest

from harness.program import report_of, run
from harness.scripted import Scripted, check_plugins, finding, serve_plugins

BROKEN = finding("fail", "scripted_fault", device="gpu0", layer="hardware", action="reset_gpu")


@pytest.mark.parametrize("scene, expected", [("healthy", False), ("upgrade", False), ("dying-gpu", True)])
def test_the_demos(scene, expected):
    assert json.loads(run("demo", scene, "--format=json").stdout)["hardware_failure"] is expected


@pytest.mark.parametrize("status, declared, expected", [
    ("fail", {"layer": "hardware", "action": "reboot"}, True),
    ("fail", {"layer": "hardware", "action": "check_fabric"}, True),
    ("fail", {"layer": "device_nodes", "action": "service_hardware"}, True),
    ("fail", {"layer": "api_calls", "action": "fix_software", "recovery": "same_condition"}, True),
    ("warn", {"layer": "hardware", "action": "service_hardware"}, False),
    ("fail", {"layer": "hardware", "action": "fix_software"}, False),
    ("fail", {"layer": "kernel_module", "action": "reboot"}, False),
    ("fail", {"layer": "device_nodes", "action": "reboot", "recovery": "reset"}, False),
    ("fail", {"layer": "api_calls", "action": "reset_gpu"}, False)])
def test_what_a_finding_declares_decides(node, status, declared, expected):
    report = check_plugins(node, Scripted(node, "one", finding(status, "any", **declared)))
    assert report.document["hardware_failure"] is expected


def test_a_device_that_is_gone_with_its_driver_is_software(node):
    driver = finding("fail", "no_driver", check="driver", layer="kernel_module", role="source", action="fix_software")
    port = finding("fail", "gone", layer="device_nodes", role="symptom", action="service_hardware")
    assert not check_plugins(node, Scripted(node, "one", driver, port)).document["hardware_failure"]


@pytest.mark.parametrize("config", ["probes: {gpus: {required: false}}", "overrides: {scripted_fault: warn}"])
def test_what_the_site_lets_only_warn_does_not_count(node, config):
    site = Scripted(node, "site", finding("fail", "other"))
    report = check_plugins(node, Scripted(node, "gpus", BROKEN), site, config=config)
    assert report.status == "fail" and not report.document["hardware_failure"]


def test_every_form_tells_of_it_though_the_cause_is_software(node):
    rollout = finding("fail", "rollout", layer="kernel_module", action="reboot")
    corrupt = finding("fail", "corrupt", device="gpu0", layer="api_calls", recovery="same_condition")
    with serve_plugins(node, Scripted(node, "one", rollout), Scripted(node, "two", corrupt)) as daemon:
        daemon.control("recheck")
        assert daemon.get("/readyz")[1] == "fail: rollout (one); hardware failure\n"
        assert report_of("status", "--state-dir", node.state).document["hardware_failure"]
        assert daemon.control("status", "--format=nagios", code=2).endswith(" | hardware_failure=1\n")
