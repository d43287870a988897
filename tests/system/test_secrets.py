"""No command line, URL or unknown setting is published whole, also from what an earlier release stored."""
import json

import pytest

from harness.node import LIB
from harness.nvidia import add_gpus, upgrade
from harness.parts import driver_version
from harness.program import capture, report_of, run, serve, unpacked
from harness.scripted import PASS, Scripted, with_plugins

SECRET = "hunter2"
URL = f"http://apt:{SECRET}@proxy.example.org:3128"
APT = f"apt-get -o Acquire::http::Proxy={URL} install nvidia-driver-535"


def upgraded_by(node, command):
    upgrade(add_gpus(node, "r470")).write(
        "var/log/apt/history.log", f"Start-Date: 2031-03-02  06:25:41\nCommandline: {command}\nUpgrade: "
        f"libnvidia-compute-535:amd64 ({driver_version('r470')}, {driver_version('r535')})\n")


def published(node, *probes, config=""):
    """All that a daemon on this node shows, stores and captures."""
    with serve(node, *probes, config=config) as daemon:
        daemon.control("recheck")
        texts = [daemon.get(path)[1] for path in ("/", "/health", "/history", "/metrics")]
    texts += [daemon.log.read_text(), run("history", "-v", "--state-dir", node.state).stdout]
    texts.append(json.dumps(unpacked(capture(node, *probes, config=config, more=["--state-dir", node.state]))))
    return "\n".join(texts)


def test_only_the_program_of_an_upgrade_is_named(node):
    upgraded_by(node, APT)
    text = published(node, "driver")
    assert "installed by `apt-get` at" in text and SECRET not in text
    assert not [file for file in ("state.json", "history.jsonl") if SECRET in (node.state / file).read_text()]


def test_a_scripts_arguments_stay_in_the_config(node):
    script = node.script("echo the disk is full; exit 2")
    text = published(node, "disk", config=f"probes: {{disk: {{command: [{script}, --token, {SECRET}]}}}}")
    assert f"Run `{script}` with its arguments" in text and SECRET not in text


def test_a_rejected_command_is_not_quoted(node):
    node.config.write_text(f"probes: {{disk: {{command: 'curl -u me:{SECRET} localhost'}}}}")
    done = run("validate", "--config", node.config)
    assert done.returncode == 2 and "'command' takes" in done.stderr and SECRET not in done.stdout + done.stderr


def test_a_modprobe_rule_is_quoted_without_its_arguments(node):
    add_gpus(node, loaded=False).write("etc/modprobe.d/off.conf", f"install nvidia /bin/false || curl {URL}\n")
    text = published(node, "driver")
    assert "`install nvidia /bin/false` in" in text and SECRET not in text


def test_unknown_settings_and_variables_are_not_captured(node):
    add_gpus(node).write("proc/driver/nvidia/params", f'DeviceFileMode: 438\nRegistryDwords: "{SECRET}"\n')
    node.write("etc/nccl.conf", f"NCCL_SOCKET_IFNAME=eth0\nNCCL_PROFILER_URL={URL}\n")
    node.write("proc/cmdline", f"ro ds=nocloud;s={URL}\n")
    variables = {"http_proxy": URL, "NCCL_TOKEN": SECRET, "CUDA_TOKEN": SECRET, "LD_LIBRARY_PATH": f"/{LIB}"}
    text = json.dumps(unpacked(capture(node, env=variables)))
    assert "DeviceFileMode: 438" in text and "eth0" in text and SECRET not in text


def test_an_outside_plugins_options_and_state_are_not_captured(node):
    Scripted(node, "mine", PASS, ("count",))
    config = with_plugins(node, f"probes: {{mine: {{timeout: 77s, paths: [/{SECRET}]}}}}")
    text = published(node, "mine", config=config)
    assert "77s" in text and SECRET not in text
    stored, captured = json.loads((node.state / "state.json").read_text()), unpacked(node.folder / "node.capture")
    assert stored["probes"]["mine"]["state"] != "" and captured["state"]["probes"]["mine"]["state"] == ""
    report_of("replay", node.folder / "node.capture").is_clean()


@pytest.mark.parametrize("output", ["text", "json"])
def test_an_older_capture_does_not_print_its_command_lines(node, output):
    upgraded_by(node, "apt-get")
    script = node.script("exit 2")
    text = json.dumps(unpacked(capture(node, "driver", "disk", config=f"probes: {{disk: {{command: [{script}]}}}}")))
    older = text.replace('"apt-get"', f'"{APT}"').replace(f"`{script}`", f"`{script} --token {SECRET}`")
    assert APT in older and "--token" in older
    (node.folder / "older.capture").write_text(older)
    shown = run("replay", node.folder / "older.capture", "-v", "--format", output).stdout
    assert "`apt-get`" in shown and f"`{script}`" in shown and SECRET not in shown


def test_older_state_and_history_do_not_print_their_command_lines(node):
    upgraded_by(node, "apt-get")
    published(node, "driver")
    for file in (node.state / "state.json", node.state / "history.jsonl"):
        assert "`apt-get`" in file.read_text()
        file.write_text(file.read_text().replace("`apt-get`", f"`{APT}`"))
    assert SECRET not in run("history", "-v", "--state-dir", node.state).stdout
    text = published(node, "driver")
    assert "`apt-get`" in text and SECRET not in text
