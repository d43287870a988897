"""The gpu probe on a simulated NVML. What takes minutes to show is in tests/unit/gpu."""
import pytest

from harness.node import LIB
from harness.nvidia import add_gpus, gpu_address
from harness.parts import cc
from harness.program import check, eventually, measure, serve
from harness.simulated import Simulation

FIRST, SECOND = gpu_address(0), gpu_address(1)
NO_NVLINK = {"nvlinks": None, "fabric_state": 0}


@pytest.mark.parametrize("branch", ["r470", "r535"])
def test_healthy_gpus_and_nvml_is_closed_again(node, branch):
    gpus = Simulation(node, branch=branch)
    report = check(node, "gpu").is_clean()
    report.one(check="slowdown", device=FIRST, status="pass")
    report.one(check="fabric", device=FIRST, status="skip" if branch == "r470" else "pass")
    assert gpus.journal("nvml", "breach") == ["nvmlInit", "nvmlShutdown"]


@pytest.mark.parametrize("settings", [
    {"model": "Tesla T4", "pcie_width": 8, "pcie_generation": 3, "lifetime_corrected": 1, "rows_corrected": None,
     "retired_single": 0, "retired_double": 0, "retirement_pending": 0, **NO_NVLINK},
    {"pcie_replays": 174, "nvlink_replays": 9, "nvlink_crc": 10**7},
    {"lifetime_uncorrected": 3, "ecc_corrected": 5000, "rows_corrected": 2, "rows_uncorrected": 7},
    {"slowdown": 0x1 | 0x2 | 0x4 | 0x10 | 0x100}, {"slowdown": 0x48},
    {"nvlinks_down": 18, "fabric_state": 1}, {"fabric_struct": 2}, {"mig_instances": 7}])
def test_what_looks_alarming_on_healthy_gpus(node, settings):
    Simulation(node, **settings)
    check(node, "gpu").is_clean()


@pytest.mark.parametrize("settings, reason, status, action", [
    ({"recovery_action": 1}, "gpu_needs_reset", "fail", "reset_gpu"),
    ({"recovery_action": 4}, "gpu_needs_reset", "fail", "reset_gpu"),
    ({"recovery_action": 2}, "gpu_needs_reboot", "fail", "reboot"),
    ({"recovery_action": 3}, "gpu_needs_attention", "warn", "restart_job"),
    ({"recovery_action": 42}, "gpu_needs_attention", "warn", "none"),
    ({"ecc_uncorrected": 2}, "ecc_uncorrectable", "fail", "reset_gpu"),
    ({"remap_failed": 1}, "row_remap_failed", "fail", "service_hardware"),
    ({"remap_pending": 1}, "memory_repair_pending", "warn", "reset_gpu"),
    ({"retirement_pending": 1}, "memory_repair_pending", "warn", "reset_gpu"),
    ({"tpc_pending": 1}, "memory_repair_pending", "warn", "reset_gpu"),
    ({"retired_single": 60, "retired_double": 3}, "memory_worn_out", "fail", "service_hardware"),
    ({"unrepairable": 1}, "memory_worn_out", "fail", "service_hardware"),
    ({"rows_uncorrected": 512}, "memory_worn_out", "warn", "service_hardware"),
    ({"sram_threshold": 1}, "sram_threshold_exceeded", "fail", "service_hardware"),
    ({"nvmlDevice": 15}, "gpu_off_bus", "fail", "reboot"),
    ({"nvmlDevice": 999}, "nvml_failed", "fail", "reboot"),
    ({"nvmlDeviceGetTemperature": 15}, "gpu_off_bus", "fail", "reboot"),
    ({"nvmlDeviceGetPowerUsage": 16}, "gpu_needs_reset", "fail", "reset_gpu"),
    ({"nvmlDeviceGetHandleByIndex_v2": 8}, "gpu_power_missing", "fail", "service_hardware"),
    ({"nvmlDeviceGetSerial": 14}, "inforom_corrupt", "warn", "service_hardware"),
    ({"nvmlDeviceGetRemappedRows": 4}, "not_permitted", "warn", "none"),
    ({"pcie_width": 8}, "pcie_width_low", "warn", "service_hardware"),
    ({"nvlinks_down": 6}, "nvlink_down", "fail", "reset_gpu"),
    ({"nvlinks_down": 18}, "nvlink_down", "fail", "reset_gpu"),
    ({"fabric_status": 3}, "fabric_unhealthy", "fail", "reset_gpu"),
    ({"milliwatt_limit": 300_000}, "power_limit_low", "warn", "fix_software"),
    ({"fabric_state": 2}, "fabric_not_ready", "fail", "check_fabric"),
    ({"fabric_status": 999}, "fabric_not_ready", "fail", "check_fabric"),
    ({"fabric_summary": 2}, "fabric_unhealthy", "fail", "check_fabric"),
    ({"fabric_struct": 2, "fabric_mask": 0x19A}, "fabric_unhealthy", "fail", "check_fabric"),
    ({"fabric_mask": 0x2AA}, "fabric_unhealthy", "fail", "check_fabric"),
    ({"fabric_mask": 0x1A9}, "fabric_unhealthy", "warn", "check_fabric"),
    ({"mig_instances": 0}, "mig_no_instances", "fail", "fix_software"),
    ({"persistence": 0}, "persistence_off", "warn", "fix_software")])
def test_fault_of_one_gpu(node, settings, reason, status, action):
    Simulation(node).set(1, **settings)
    report = check(node, "gpu")
    report.blames(reason, status=status, action=action, device=SECOND)
    assert len(report.problems) == 1 and report.one(check="ecc", device=FIRST, status="pass")


@pytest.mark.parametrize("limits, config, warned", [
    ([700, 700, 600], "", []), ([300, 300, 300], "", []), ([300, 300, 400], "", []), ([700, 700, 500], "", [2]),
    ([700, 700, 600], "max_power_limit_gap: 10", [2]), ([700, 700, 200], "max_power_limit_gap: 100", [])])
def test_power_limit_among_siblings(node, limits, config, warned):
    gpus = Simulation(node, count=4).set(3, model="Tesla T4", milliwatt_limit=70_000, **NO_NVLINK)
    for index, watts in enumerate(limits):
        gpus.set(index, milliwatt_limit=watts * 1000)
    problems = check(node, "gpu", config=f"probes: {{gpu: {{{config}}}}}").problems
    assert [(f["reason"], f["device"]) for f in problems] == [("power_limit_low", gpu_address(i)) for i in warned]


def test_expected_vbios(node):
    Simulation(node).set(1, vbios="96.00.CF.00.01")
    check(node, "gpu", config="expect: {vbios: [96.00.74.00.01, 96.00.cf.00.01]}").is_clean()
    check(node, "gpu", config="expect: {vbios: 96.00.74.00.01}").blames("vbios_unexpected", "96.00.CF", device=SECOND,
                                                                        status="warn")


def test_limits_of_memory_repairs_are_options(node):
    Simulation(node, count=1, rows_uncorrected=9)
    check(node, "gpu", config="probes: {gpu: {max_remapped_rows: 9}}").is_clean()
    check(node, "gpu", config="probes: {gpu: {max_remapped_rows: 8}}").blames("memory_worn_out", status="warn")


@pytest.mark.parametrize("settings, words", [({"mig_instances": 2}, "rows under MIG"), ({}, "rows or retired pages")])
def test_remapped_rows_that_are_not_reported_do_not_pass(node, settings, words):
    Simulation(node, count=1, rows_corrected=None, **settings)
    check(node, "gpu").is_clean().one(words, check="memory_repair", status="skip")


@pytest.mark.parametrize("empty", [[1], [0, 1]])
def test_no_mig_instance_only_warns_where_pods_make_them(node, empty):
    gpus = Simulation(node)
    for index in empty:
        gpus.set(index, mig_instances=0)
    check(node, "gpu", "cuda").blames("mig_no_instances", "nvidia-smi mig")
    node.write("var/lib/kubelet/config.yaml", "")
    check(node, "gpu", "cuda").blames("mig_no_instances", "dynamic MIG", status="warn")


def test_readings_that_need_more_privilege_than_the_service_has(node):
    Simulation(node, count=1, mig_instances=2, nvmlDeviceGetSramEccErrorStatus=4, nvmlDeviceGetMemoryInfo_v2=4,
               nvmlDeviceGetMemoryInfo=4)
    report = check(node, "gpu").is_clean()
    report.one("SRAM threshold", check="memory_repair")
    report.one(check="mig", status="pass")


def test_gpu_of_another_container(node):
    Simulation(node).set(0, nvmlDevice=4)
    assert {f["device"] for f in check(node, "gpu").is_clean().findings} == {None, SECOND}


def test_not_supported_is_neither_a_pass_nor_a_zero(node):
    Simulation(node, count=1, ecc_corrected=None, ecc_uncorrected=None, recovery_action=None, milliwatts=None,
               **NO_NVLINK)
    assert {f["check"] for f in check(node, "gpu").find(reason="not_supported")} == {"ecc", "recovery_action",
                                                                                     "nvlink", "fabric"}
    assert not [name for name in measure(node, "gpu") if name.startswith(("gpu_ecc", "gpu_power_watts", "gpu_nvlink"))]


@pytest.mark.parametrize("settings, checks", [
    ({"nvmlDeviceGetTotalEccErrors": 999}, {"ecc"}), ({"nvmlDeviceGetRemappedRows": 999}, {"memory_repair"}),
    ({"nvmlDeviceGetSramEccErrorStatus": 999}, {"memory_repair"}), ({"retired_double_error": 999}, {"memory_repair"}),
    ({"recovery_action_error": 999}, {"recovery_action"}), ({"nvlink_crc_error": 999}, {"nvlink"}),
    ({"nvmlDeviceGetNvLinkState": 999}, {"nvlink"}), ({"nvmlDeviceGetGpuFabricInfoV": 999}, {"fabric"}),
    ({"nvmlDeviceGetPcieReplayCounter": 999}, {"pcie"}), ({"nvmlDeviceGetPersistenceMode": 999}, {"persistence"}),
    ({"nvmlDeviceGetCurrentClocksEventReasons": 999}, {"slowdown"}),
    ({"nvmlDeviceGetMigMode": 999, "nvlinks_down": 6}, {"mig", "nvlink"}),
    ({"mig_instances": 2, "nvmlDeviceGetMigDeviceHandleByIndex": 999}, {"mig"})])
def test_an_error_is_no_evidence(node, settings, checks):
    Simulation(node).set(1, **settings)
    report = check(node, "gpu").is_clean()
    assert {f["check"] for f in report.find(reason="not_run")} == checks | {"nvml"}
    for name in checks:
        report.one("nvmlDeviceGet", "returned 999", check=name, device=SECOND)


def test_field_that_is_newer_than_the_driver(node):
    Simulation(node, count=1, recovery_action_error=2)
    assert not check(node, "gpu").find(reason="not_run")


@pytest.mark.parametrize("call", ["nvmlInit_v2", "nvmlDeviceGetHandleByIndex_v2", "nvmlDeviceGetPciInfo_v3",
                                  "nvmlDeviceGetTemperature"])
@pytest.mark.parametrize("answer", ["once 15", "once 999", 20, 23])
def test_one_odd_answer_or_a_shortage_on_the_host(node, call, answer):
    Simulation(node, **{call: answer})
    assert not check(node, "gpu").problems


def test_library_that_the_address_space_has_no_room_for(node):
    Simulation(node)
    library = (node.root / LIB / "libnvidia-ml.so.1").resolve()
    cc(library, "char room[1UL << 47];", "-shared", "-Wl,-soname,libnvidia-ml.so.1")
    check(node, "gpu").one("lacks the resources", check="nvml", reason="not_run")


def describe(node, index, more=""):
    path = f"proc/driver/nvidia/gpus/{gpu_address(index)}/information"
    node.remove(path)
    node.write(path, f"Model: \t\t H100\nDevice Minor: \t {index}\n{more}")


@pytest.mark.parametrize("listed", [0, 1])
def test_gpu_on_the_bus_that_nvml_does_not_list(node, listed):
    Simulation(node, gpus=listed)
    report = check(node, "gpu", "cuda")
    missing = [FIRST, SECOND][listed:]
    assert [f["device"] for f in report.find(reason="gpu_not_listed", status="fail")] == missing
    assert [f["device"] for f in report.find(check="kernel", reason="not_run") if f["device"]] == missing


def test_the_kernel_log_explains_an_unlisted_gpu(node):
    Simulation(node, gpus=1)
    node.log(f"NVRM: GPU {SECOND}: RmInitAdapter failed! (0x62:0x40:2477)")
    check(node, "gpu", "kernel_log").one(reason="gpu_not_listed", caused_by="gpu_init_failed")


@pytest.mark.parametrize("how", ["no node", "renamed node", "masked", "excluded", "passed through"])
def test_gpu_that_this_process_was_not_given(node, how):
    Simulation(node, gpus=1)
    describe(node, 0)
    describe(node, 1, "GPU Excluded:\t Yes\n" if how == "excluded" else "GPU Excluded:\t No\n")
    if how in ("no node", "renamed node"):
        node.remove("dev/nvidia1")
    if how == "renamed node":
        (node.root / "dev/nvidia0").rename(node.root / "dev/nvidia1")
    if how == "masked":
        node.remove(f"proc/driver/nvidia/gpus/{SECOND}")
    if how == "passed through":
        node.bind(SECOND, "vfio-pci")
    assert not check(node, "gpu", "cuda").is_clean().find(device=SECOND)


@pytest.mark.parametrize("sign, status", [
    ("run/nvidia/driver/.empty", "unknown"), ("var/lib/kubelet/config.yaml", "unknown"), ("etc/motd", "fail")])
def test_library_that_an_installer_has_yet_to_bring(node, sign, status):
    Simulation(node)
    node.remove(f"{LIB}/libnvidia-ml.so*")
    node.write(sign, "")
    check(node, "gpu").blames("library_missing")
    node.write("proc/uptime", "20.00 0.00")
    assert check(node, "gpu").status == status


def test_measurements(node):
    Simulation(node, count=1, utilization=35, used_mib=2, ecc_corrected=4, nvlink_crc=6, pcie_replays=106)
    series = {name.replace(f'device="{FIRST}"', ""): value for name, value in measure(node, "gpu").items()}
    assert series.items() >= {
        "gpu_temperature_celsius{}": 33, "gpu_power_watts{}": 71.5, "gpu_utilization_ratio{}": 0.35,
        "gpu_memory_used_bytes{}": 2 << 20, 'gpu_ecc_errors_total{,kind="corrected"}': 4, "gpu_nvlinks_active{}": 18,
        'gpu_nvlink_errors_total{,kind="crc"}': 6, "gpu_pcie_replays_total{}": 106,
        "gpu_power_limit_watts{}": 700, "gpu_pcie_link_generation{}": 5,
        'gpu_info{,uuid="GPU-5ea70000-0000-0000-0000-000000000000",model="NVIDIA H100 80GB HBM3",'
        'serial="1650000000001",vbios="96.00.74.00.01",index="0"}': 1}.items()


@pytest.mark.parametrize("code, reason, status", [
    (18, "driver_mismatch", "fail"), (999, "nvml_failed", "fail"), (4, "not_permitted", "warn")])
def test_nvml_does_not_start(node, code, reason, status):
    Simulation(node, nvmlInit_v2=code)
    check(node, "gpu").blames(reason, f"returned {code}", status=status)


def test_hang_names_the_gpu_and_keeps_what_was_read_before_it(node):
    Simulation(node).set(1, nvmlDeviceGetFieldValues="hang")
    report = check(node, "gpu", config="probes: {gpu: {timeout: 10s}}")
    report.blames("driver_hung", "nvmlDeviceGetFieldValues", device=SECOND)
    report.one(check="ecc", device=FIRST, status="pass")


def test_one_fault_seen_by_three_probes_is_one_cause(node):
    Simulation(node).set(1, recovery_action=1, cuCtxSynchronize=719)
    node.log(f"NVRM: Xid (PCI:{SECOND[:-2]}): 119, pid=1, name=job, Timeout waiting for RPC from GSP!")
    report = check(node, "cuda", "gpu", "kernel_log")
    report.blames("xid_fatal")
    assert {f["reason"]: f["caused_by"] for f in report.problems} == {
        "xid_fatal": None, "gpu_needs_reset": "xid_fatal", "kernel_failed": "xid_fatal"}


def test_the_log_sends_the_reader_from_a_symptom_to_its_cause(node):
    gpus = Simulation(node)
    node.log(f"NVRM: Xid (PCI:{SECOND[:-2]}): 119, pid=1, name=job, Timeout waiting for RPC from GSP!")
    with serve(node, "gpu", "kernel_log", config="probes: {gpu: {interval: 1s}}") as daemon:
        daemon.wait_for(reason="xid_fatal")
        gpus.set(1, recovery_action=1)
        eventually(lambda: "Fix: Repair its cause, xid_fatal." in daemon.log.read_text())


@pytest.mark.parametrize("branch", ["r470", "r535"])
def test_real_nvml_with_no_driver_behind_it(node, branch):
    check(add_gpus(node, branch), "gpu").blames("nvml_failed", "Driver Not Loaded")
