"""The cupti probe: real copies for loading, and a simulated one for tracing."""
import shutil

import pytest

from harness.node import LIB
from harness.nvidia import add_libraries, add_toolkit, gpu_address
from harness.parts import cc, part, toolkit_files
from harness.program import capture, check, measure, report_of
from harness.simulated import Simulation

EXPECT_12 = "expect: {cupti: [libcupti.so.12]}"


def add_cupti(node, release, folder=LIB):
    source = part("cupti11") / LIB if release == 11 else toolkit_files(f"cuda{release}") / "lib"
    node.install(source, folder, "libcupti.so*")
    node.ldconfig()


def test_none_installed_or_expected(node):
    assert [(f["status"], f["reason"]) for f in check(node, "cupti").findings] == [("skip", "not_installed")]


@pytest.mark.parametrize("folder", [
    LIB, "usr/local/cuda-12.9/lib64", "usr/local/cuda-12.9/targets/sbsa-linux/lib",
    "usr/local/cuda-12.9/extras/CUPTI/lib64",
    "opt/conda/lib", "opt/conda/envs/train/lib/python3.11/site-packages/nvidia/cuda_cupti/lib",
    "usr/local/lib/python3.12/dist-packages/nvidia/cu12/lib"])
def test_copy_in_each_layout(node, folder):
    add_cupti(node, 12, folder)
    check(node, "cupti").is_clean().one("libcupti.so.12", "28", check="load", subject=f"/{folder}/libcupti.so.12")


def test_three_releases_load_apart_and_each_is_held_against_the_driver(node):
    add_libraries(node, "r535")
    for release in (11, 12, 13):
        add_cupti(node, release, f"srv/{release}")
    config = "probes: {cupti: {paths: [/srv/11, /srv/12, /srv/13]}}"
    report = check(node, "cupti", config=config)
    assert len(report.find(check="load", status="pass")) == 3
    assert {f["subject"][5:7]: (f["status"], f["reason"]) for f in report.find(check="fit")} == {
        "11": ("pass", None), "12": ("pass", "minor_version_compat"), "13": ("warn", "driver_too_old")}
    assert 'cupti_info{path="/srv/12/libcupti.so.12",soname="libcupti.so.12",version="28"}' in measure(node, "cupti",
                                                                                                       config=config)


def test_expected_copy_that_the_driver_is_too_old_for(node):
    add_libraries(node, "r470")
    add_cupti(node, 12)
    check(node, "cupti", config=EXPECT_12).blames("driver_too_old", "525")


def test_expected_soname_is_missing_and_no_link_is_advised(node):
    add_cupti(node, 11)
    cause = check(node, "cupti", config="expect: {cupti: [libcupti.so.11.0]}").blames("cupti_missing",
                                                                                      "libcupti.so.11.8")
    assert "cuda-cupti-11-0" in cause["fix"] and "ln " not in cause["fix"]


def test_default_toolkits_copy_off_the_path(node):
    folder = f"{add_toolkit(node, '12.9')}/extras/CUPTI/lib64"
    add_cupti(node, 12, folder)
    check(node, "cupti").one(folder, reason="cupti_not_on_path", status="warn")
    assert [f["reason"] for f in check(node, "cupti", config=EXPECT_12).problems] == ["cupti_missing"]
    node.search_first(folder)
    check(node, "cupti", config=EXPECT_12).is_clean()


@pytest.mark.parametrize("is_link", [True, False])
@pytest.mark.parametrize("name, poses", [
    ("libcupti.so.11.0", True), ("libcupti.so.12", True), ("libcupti.so.11", False), ("libcupti.so", False),
    ("libcupti.so.11.8.87", False), ("libcupti.so.2022.1.0", False)])
def test_name_of_another_release(node, name, poses, is_link):
    add_cupti(node, 11)
    if is_link:
        node.link(f"{LIB}/{name}", "libcupti.so.11.8")
    else:
        shutil.copy(node.root / LIB / "libcupti.so.11.8", node.vacate(f"{LIB}/{name}"))
    assert [(f["reason"], f["subject"]) for f in check(node, "cupti").problems] == (
        [("cupti_wrong_soname", f"/{LIB}/{name}")] if poses else [])


def test_users_copy_is_read_and_never_run(node):
    source = '__attribute__((constructor)) void run() { creat("/ran", 0600); }'
    cc(node.root / "opt/conda/lib/libcupti.so.12", source, "-shared", "-Wl,-soname,libcupti.so.12")
    shutil.chown(node.root / "opt/conda", "nobody")
    check(node, "cupti").one(check="load", status="skip", reason="library_untrusted")
    assert not (node.root / "ran").exists()


@pytest.mark.parametrize("config, status", [("", "warn"), (EXPECT_12, "fail")])
@pytest.mark.parametrize("source, reason", [
    (None, "library_corrupt"), ("int other;", "library_corrupt"),
    ("int cuptiGetVersion() { abort(); }", "driver_crashed")])
def test_broken_copy_fails_the_node_only_if_expected(node, source, reason, config, status):
    file = cc(node.root / LIB / "libcupti.so.12", source or "", "-shared", "-Wl,-soname,libcupti.so.12")
    if source is None:
        file.write_bytes(b"")
    check(node, "cupti", config=config).one(reason=reason, status=status)


@pytest.mark.parametrize("trace", ["all", "misses_first"])
def test_trace_finds_the_kernel_on_an_idle_gpu(node, trace):
    gpus = Simulation(node, trace=trace).add_cupti().set(0, processes=1)
    check(node, "cupti").is_clean().one(check="trace", status="pass", device=gpu_address(1))
    assert not gpus.journal("open 0", "breach")


@pytest.mark.parametrize("settings, status, reason", [
    ({"trace": "nothing"}, "warn", "cupti_trace_failed"), ({"trace": "other_kernel"}, "warn", "cupti_trace_failed"),
    ({"trace": "no_times"}, "warn", "cupti_trace_failed"), ({"cuptiSubscribe": 15}, "warn", "cupti_trace_failed"),
    ({"cuptiActivityEnable": 35}, "warn", "not_permitted"), ({"cuptiActivityEnable": 41}, "skip", "not_supported"),
    ({"cuptiSubscribe": 39}, "skip", "gpu_busy"), ({"processes": 1}, "skip", "gpu_busy"),
    ({"cuCtxSynchronize": 719}, "skip", "not_run")])
def test_trace_that_does_not_work(node, settings, status, reason):
    Simulation(node, **settings).add_cupti()
    check(node, "cupti").one(check="trace", status=status, reason=reason)


def test_expected_copy_must_trace(node):
    Simulation(node, trace="nothing").add_cupti()
    check(node, "cupti", config=EXPECT_12).blames("cupti_trace_failed")
    check(node, "cupti", config=EXPECT_12 + "\nprobes: {cupti: {trace: never}}").is_clean()


def test_a_replay_can_expect_what_the_capture_did_not(node):
    Simulation(node, trace="nothing").add_cupti()
    file, config = capture(node, "cupti"), node.folder / "other.yaml"
    report_of("replay", file).one(reason="cupti_trace_failed", status="warn")
    config.write_text(EXPECT_12)
    report_of("replay", file, "--config", config).blames("cupti_trace_failed")
    config.write_text("expect: {cupti: [libcupti.so.13]}")
    report_of("replay", file, "--config", config).blames("cupti_missing")
