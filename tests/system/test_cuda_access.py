"""When the probes may call the driver: during an unload, in a confidential VM, and with MIG nodes missing."""
import pytest

from harness.program import check, eventually, serve
from harness.simulated import Simulation

PROBES = ("gpu", "cuda", "cupti")
CALLS = ("nvmlInit", "cuInit")
UVM = "nvidia_uvm 1540096 0 - Live 0x0\n"
PEERMEM = "nvidia_peermem 16384 0 - Live 0x0\n"
NVIDIA = "nvidia 56717312 1 - Live 0x0\n"


def left_alone(daemon):
    return {f["probe"] for f in daemon.report().find(reason="not_run") if "left alone" in f["message"]}


@pytest.mark.parametrize("rest, waiting", [(UVM, set(PROBES)), (PEERMEM, {"gpu"})])
def test_no_call_after_a_module_is_removed_until_it_is_back(node, rest, waiting):
    gpus = Simulation(node, count=1).add_cupti()
    node.write("proc/modules", UVM + PEERMEM + NVIDIA)
    with serve(node, *PROBES) as daemon:
        daemon.wait_until_ready()
        node.write("proc/modules", rest + NVIDIA)
        daemon.control("recheck")
        eventually(lambda: left_alone(daemon) == waiting)
        gpus.log.write_text("")
        daemon.control("recheck")
        assert not gpus.journal(*CALLS)
        node.write("proc/modules", UVM + PEERMEM + NVIDIA)
        daemon.control("recheck")
        daemon.wait_for(check="trace", status="pass")
        assert not left_alone(daemon) and gpus.journal("nvmlInit")


def test_failure_stands_during_an_unload(node):
    gpus = Simulation(node, count=1, nvmlDevice=16)
    with serve(node, "gpu") as daemon:
        reason = daemon.wait_for(status="fail").cause["reason"]
        node.write("proc/modules", NVIDIA)
        gpus.set(nvmlDevice=0)
        daemon.control("recheck")
        eventually(lambda: "not_rechecked" in daemon.report().blames(reason)["evidence"])


def test_nvml_is_read_where_nvidia_uvm_was_never_loaded(node):
    Simulation(node, count=1)
    node.write("proc/modules", NVIDIA)
    check(node, "gpu").one(check="listed", status="pass")


def hold(node, *names, program="/usr/bin/nvidia-persistenced"):
    node.add_process(700, program)
    for number, name in enumerate(names):
        node.link(f"proc/700/fd/{number}", f"/dev/{name}")


def confidential(node, **settings):
    gpus = Simulation(node, **settings)
    node.write("dev/sev-guest", "")
    hold(node, "nvidia0", "nvidia1")
    return gpus


@pytest.mark.parametrize("path, content, is_guest", [
    ("proc/cpuinfo", "flags\t\t: fpu hypervisor tdx_guest\nbugs\t\t:\n", True),
    ("proc/cpuinfo", "flags\t\t: fpu hypervisor sev sev_es sev_snp\n", True),
    ("sys/devices/platform/sev-guest/modalias", "platform:sev-guest\n", True), ("dev/tdx_guest", "", True),
    ("proc/cpuinfo", "flags\t\t: fpu sev sev_es sev_snp\n", False),
    ("proc/cpuinfo", "flags\t\t: fpu tdx_host_platform\n", False), ("dev/sev", "", False)])
def test_never_the_first_client_in_a_confidential_vm(node, path, content, is_guest):
    gpus = Simulation(node, count=1).add_cupti()
    node.write(path, content)
    report = check(node, *PROBES).is_clean()
    assert bool(gpus.journal(*CALLS)) != is_guest
    assert ("confidential VM" in report.one(check="init")["message"]) == is_guest


@pytest.mark.parametrize("names, program, may_call", [
    (["nvidiactl", "nvidia0", "nvidia1"], "nvidia-persistenced", True), (["nvidia0", "nvidia1"], "python3", True),
    (["nvidiactl", "nvidia0"], "nvidia-persistenced", False), (["nvidiactl"], "nvidia-persistenced", False),
    (["nvidia0", "nvidia1"], "accelvitals-worker", False), ([], "nvidia-persistenced", True)])
def test_confidential_gpus_are_tested_while_others_hold_them_all(node, names, program, may_call):
    gpus = Simulation(node)
    node.write("dev/sev-guest", "")
    hold(node, *names, program=program)
    report = check(node, "gpu", "cuda").is_clean()
    assert bool(gpus.journal(*CALLS)) == may_call == bool(report.find(check="kernel", status="pass"))


@pytest.mark.parametrize("call, reason", [("cuInit", "cuda_init_failed"), ("cuCtxCreate_v2", "kernel_failed")])
def test_error_802_in_a_confidential_vm_is_the_ready_state(node, call, reason):
    confidential(node, **{call: 802})
    cause = check(node, "cuda").blames(reason, "ready state", "conf-compute", action="fix_software")
    assert "fabric" not in str(cause)


def test_encrypted_copies_are_slow(node):
    confidential(node, host_gbps=4)
    check(node, "cuda", more=["--deep", "--budget=2m"]).is_clean()


def test_mig_instances_whose_nodes_nobody_has_made(node):
    Simulation(node, count=1, mig_instances=0)
    node.write_all("proc/driver/nvidia/capabilities/gpu0/mig/gi1", {
        "access": "DeviceFileMinor: 12\nDeviceFileMode: 292", "ci0/access": "DeviceFileMinor: 13\nDeviceFileMode: 292"})
    for probe in ("cuda", "gpu"):
        check(node, probe).blames("not_permitted", "/dev/nvidia-caps", "nvidia-smi -L", status="warn")
    for minor in (12, 13):
        node.add_device(f"dev/nvidia-caps/nvidia-cap{minor}", 237, minor)
    assert not check(node, "cuda", "gpu").find(reason="not_permitted")
