"""Which of the driver's libraries the loader picks. The libraries are NVIDIA's own."""
import pytest

from harness.driver import healthy, only
from harness.node import LIB
from harness.nvidia import RTX4090, add_compat, add_gpus, add_libraries, add_toolkit
from harness.parts import driver_files, driver_version
from harness.program import check

REQUIRED = ["libcuda", "libnvidia-ml", "libnvidia-ptxjitcompiler"]


@pytest.fixture
def version():
    return driver_version("r535")


def add_older_copy(node, folder, pattern="libcuda*"):
    node.install(driver_files("r470"), folder, pattern)
    node.search_first(folder)


@pytest.mark.parametrize("name", REQUIRED)
def test_required_library_is_missing(node, name):
    add_gpus(node).remove(f"{LIB}/{name}.*")
    only(node, "library_missing", "libnvidia-compute-535", subject=f"{name}.so.1")


def test_all_libraries_missing_is_one_finding(node):
    add_gpus(node).remove(f"{LIB}/libcuda.*")
    node.remove(f"{LIB}/libnvidia-*")
    only(node, "library_missing", *(f"{name}.so.1" for name in REQUIRED))


@pytest.mark.parametrize("soname", ["libcuda.so.1", "libnvidia-nvvm.so.4"])
def test_dangling_link(node, version, soname):
    name = soname.rpartition(".")[0]
    add_gpus(node).link(f"{LIB}/{soname}", f"{name}.525.105.17")
    only(node, "library_missing", "525.105.17", f"ln -sf {name}.{version}")


def test_dangling_link_before_a_good_copy_is_harmless(node):
    add_older_copy(add_gpus(node), "opt/old")
    node.remove("opt/old/libcuda.so.470*")
    healthy(node)


@pytest.mark.parametrize("size, words", [(0, "is empty"), (100_000, "truncated")])
@pytest.mark.parametrize("name", ["libcuda", "libnvidia-ml"])
def test_empty_or_truncated(node, version, name, size, words):
    with open(driver_files("r535") / f"{name}.so.1", "rb") as real:
        add_gpus(node).write(f"{LIB}/{name}.so.{version}", real.read(size))
    node.write("var/lib/dpkg/info/libnvidia-compute-535:amd64.list", f"/{LIB}/{name}.so.{version}\n")
    only(node, "library_corrupt", words, "--reinstall libnvidia-compute-535")


def test_other_libraries_count_only_when_present_and_broken(node, version):
    add_gpus(node).remove(f"{LIB}/libnvidia-nvvm*")
    node.remove(f"{LIB}/libcuda.so")
    healthy(node)
    node.write(f"{LIB}/libnvidia-encode.so.1", "")
    only(node, "library_corrupt", "libnvidia-encode", status="warn")
    node.write(f"{LIB}/libnvidia-gpucomp.so.{version}", "")
    check(node, "driver").blames("library_corrupt", "libnvidia-gpucomp")


@pytest.mark.parametrize("name", ["libcuda", "libnvidia-ml"])
def test_stub(node, name):
    stubs = add_toolkit(add_gpus(node), "12.9", libraries="cuda12") + "/lib64/stubs"
    healthy(node)
    node.link(f"{stubs}/{name}.so.1", f"{name}.so")
    node.search_first(stubs)
    check(node, "driver").blames("library_stub", "00-stubs.conf", subject=f"{name}.so.1")


def test_stub_under_the_development_name_only_warns(node):
    stubs = add_toolkit(add_gpus(node), "12.9", libraries="cuda12") + "/lib64/stubs"
    node.search_first(stubs)
    node.link(f"{LIB}/libcuda.so", f"/{stubs}/libcuda.so")
    only(node, "library_stub", status="warn", subject="libcuda.so")


@pytest.mark.parametrize("pattern", ["libcuda*", "libnvidia-ml*", "*.so*"])
def test_another_drivers_copy_comes_first(node, version, pattern):
    add_older_copy(add_gpus(node), "opt/old", pattern)
    only(node, "library_shadowed", "/opt/old/lib", f".so.{version}", "00-old.conf", action="fix_software")


def test_newer_leftovers_in_the_same_folder(node, version):
    add_gpus(node, "r470").install(driver_files("r535"), LIB, "libnvidia-ml*")
    only(node, "library_shadowed", f"Remove /{LIB}/libnvidia-ml.so.{version}")


def test_spare_copies_off_the_path_are_harmless(node):
    add_gpus(node).install(driver_files("r470"), LIB, "*.so.470*")
    node.install(driver_files("r575"), "usr/local/cuda/compat")
    healthy(node)


def test_debian_alternatives(node):
    add_gpus(node.become("debian")).remove(f"{LIB}/libcuda.*")
    for branch, folder in (("r535", "current"), ("r470", "tesla-470")):
        node.install(driver_files(branch), f"{LIB}/nvidia/{folder}")
    only(node, "library_missing", "update-glx --auto nvidia")
    node.link(f"{LIB}/libcuda.so.1", "/etc/alternatives/nvidia--libcuda.so.1")
    node.link("etc/alternatives/nvidia--libcuda.so.1", f"/{LIB}/nvidia/current/libcuda.so.1")
    healthy(node)
    node.link("etc/alternatives/nvidia--libcuda.so.1", f"/{LIB}/nvidia/tesla-470/libcuda.so.1")
    only(node, "library_shadowed", "update-glx --config nvidia", "current")


@pytest.mark.parametrize("folder", ["usr/local/cuda/compat", LIB])
def test_compat_is_judged_by_its_note(node, folder):
    healthy(add_compat(add_gpus(node), "r575", folder)).one(reason="forward_compat")
    only(add_compat(add_gpus(node, "r470"), "r575", folder), "compat_unsupported", "535, 550, 560")


def test_compat_older_than_the_driver(node):
    only(add_compat(add_gpus(node), "r470"), "compat_too_old", "00-compat.conf")


def test_compat_on_geforce(node):
    only(add_compat(add_gpus(node, model=RTX4090), "r575"), "compat_unsupported", "GeForce")


def test_compat_with_no_note_is_not_passed_and_not_failed(node):
    healthy(add_compat(add_gpus(node, "r470"), "r535")).one(subject="libcuda.so.1", status="skip")


def test_compat_of_the_drivers_own_version(node):
    healthy(add_compat(add_gpus(node, model=RTX4090), "r535"))


def test_compat_without_its_compiler_warns(node):
    add_gpus(node).install(driver_files("r575"), "usr/local/cuda/compat", "libcuda.*")
    node.search_first("usr/local/cuda/compat")
    only(node, "driver_install_inconsistent", "ptxjitcompiler", status="warn")


def test_without_a_gpu_what_is_installed_is_still_checked(node, version):
    check(node, "driver").blames("no_hardware", status="warn")
    add_libraries(node, "r575")
    healthy(node)
    add_libraries(node, "r535")
    node.write(f"{LIB}/libcuda.so.{version}", "")
    only(node, "library_corrupt")
