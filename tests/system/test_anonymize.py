"""capture --anonymize on whole nodes. tests/unit/capture plants a marker in each field of the probes' types."""
import json
import re

import pytest

from harness.nvidia import add_compat, gpu_address
from harness.program import Report, capture, report_of, serve, unpacked
from harness.rdma import POLLING, Adapter, add_rails
from harness.scripted import FAIL, Scripted, with_plugins
from harness.simulated import Simulation

NO_LOOPBACK = "probes: {rdma: {enabled: false}}\n"


def hidden(node, *probes, secrets, config="", more=()):
    """The anonymized capture. Each secret is in the plain one and not in this, and both replay to the same reasons."""
    def replayed(*flags):
        file = capture(node, *probes, config=config, more=[*more, *flags])
        reasons = sorted([each[field] or "" for field in ("probe", "check", "status", "reason")]
                         for each in report_of("replay", file).findings)
        return json.dumps(unpacked(file)), reasons

    plain, before = replayed()
    assert [secret for secret in secrets if secret.lower() not in plain.lower()] == []
    text, after = replayed("--anonymize")
    assert [secret for secret in secrets if secret.lower() in text.lower()] == []
    assert after == before
    return text


def xid(words):
    return f"NVRM: Xid (PCI:{gpu_address(0)[:-2]}): 79, {words}, GPU has fallen off the bus."


@pytest.mark.parametrize("name", ["deepthought", "8xh100-acme-03", "n17.hpc.acme.edu"])
def test_a_host_is_replaced_in_any_spelling(node, name):
    Simulation(node)
    node.write("etc/hostname", name + "\n")
    short = name.split(".")[0]
    node.log(xid(f"on {short.upper()}"), f"NVRM: first\n{short}_0 and {name}",
             "NVRM: loading NVIDIA UNIX Open Kernel Module  535.309.01  Release Build  (jdoe@buildbox)  Tue Mar  5")
    hidden(node, "kernel_log", secrets=[name, short, "jdoe", "buildbox"])


@pytest.mark.parametrize("name", ["gpu", "bus", "nvidia", "fail", "19"])
def test_a_host_with_a_common_word_for_a_name_changes_no_verdict(node, name):
    Simulation(node)
    node.write("etc/hostname", name + "\n")
    node.log(f"NVRM: GPU {gpu_address(0)}: GPU has fallen off the bus.")
    document = json.loads(hidden(node, secrets=[]))
    assert document["node"] == "node" and Report(document["report"]).blames("gpu_off_bus")


def test_a_guid_and_a_mac_get_one_stand_in_for_all_spellings(node):
    Adapter(node, "mlx5_0", "0001:18:00.0", interface="enxbe3af2b6059f")
    node.log("mlx5_core 0001:18:00.0: a088:c203:0018:0000 0xa088c20300180000 be:3a:f2:b6:05:9f BE3AF2B6059F end")
    text = hidden(node, "rdma_link", "kernel_log",
                  secrets=["a088c20300180000", "a088:c203", "be3af2b6059f", "be:3a:f2"])
    guid, number, mac, bare = re.search(r"00\.0: (\S+) (\S+) (\S+) (\S+) end", text).groups()
    assert f'"node_guid": "{guid}"' in text and number == "0x" + guid.replace(":", "")
    assert bare == mac.replace(":", "") and f'"enx{bare}"' in text


@pytest.mark.parametrize("choice, status", [("magrathea", "pass"), ("=magrathea", "fail"), ("enxbe3", "pass"),
                                            ("^magra,enx", "fail"), ("magrat0", "fail"), ("=magrathea0", "pass")])
def test_the_start_of_an_interfaces_name_still_chooses_it(node, choice, status):
    Simulation(node)
    node.write("etc/nccl.conf", f"NCCL_SOCKET_IFNAME={choice}\n")
    for name in ("magrathea0", "enxbe3af2b6059f"):
        node.write(f"sys/class/net/{name}/mtu", "1500\n")
    hidden(node, "host", secrets=["magra", "be3af2b6059f"])
    found = report_of("replay", node.folder / "node.capture").one(check="nccl_config")
    assert (found["status"] == "pass") == (status == "pass")


def test_a_sites_folders_and_programs_are_replaced(node):
    Simulation(node)
    add_compat(node, "r470")
    node.vacate("scratch/trillian/compat")
    (node.root / "usr/local/cuda/compat").rename(node.root / "scratch/trillian/compat")
    node.write("etc/ld.so.conf.d/00-compat.conf", "/scratch/trillian/compat\n")
    node.ldconfig()
    node.add_process(4242, "/usr/bin/heartofgold")
    node.log(xid("pid=4242, name=heartofgold"), "NVRM: cannot open /home/j\u00fcrgensen/x")
    text = hidden(node, secrets=["trillian", "heartofgold", "rgensen"])
    assert re.search(r"/scratch/dir\d+/compat/libcuda\.so\.1", text) and "compat_too_old" in text


def test_a_scripts_output_keeps_its_words_but_not_its_names(node):
    script = node.script("echo gpu-017 cannot reach https://ci:tok3n@vogon.io/x?key=k3y9 or db1.sirius.org\n"
                         "echo ask zaphod@betelgeuse, see /home/marvin/notes: marvin knows; exit 2")
    text = hidden(node, "site", config=f"probes: {{site: {{command: [{script}]}}}}",
                  secrets=["gpu-017", "tok3n", "vogon", "k3y9", "sirius", "zaphod", "betelgeuse", "marvin"])
    assert "node cannot reach https://" in text


def test_each_field_of_a_daemons_memory_has_a_row(node):
    """The value of a field that has none becomes "unclassed1"."""
    node.write("proc/sys/kernel/random/boot_id", "0f3c1c5e-7b1a-4c7e-9d55-2a6b8e4f9a10\n")
    Simulation(node).add_cupti().set(1, remap_failed=1)
    port = add_rails(node, 2, domain=1)[1]
    Scripted(node, "mine", FAIL)
    node.log(xid("pid=1, name=systemd, on gpu-017"))
    config = with_plugins(node, NO_LOOPBACK + "expect: {gpus: 2}\noverrides: {rate_low: warn}")
    with serve(node, config=config) as daemon:
        daemon.control("recheck")
        port.set_port(**POLLING)
        daemon.control("recheck")
        daemon.control("accept", "mlx5_1/1", "port_down", "--for", "1h", "--note", "Slartibartfast has the cable")
        daemon.control("clear", gpu_address(0))
        serial = daemon.report().document["devices"][0]["serial"]
    text = hidden(node, config=config, more=["--state-dir", node.state],
                  secrets=["gpu-017", "Slartibartfast", serial, "0f3c1c5e-7b1a", "a088:c203:0018"])
    assert re.findall(r".{0,40}unclassed\d", text) == []
