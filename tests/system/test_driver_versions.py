"""The causes of "Driver/library version mismatch", and whether the next reboot will bring one."""
import time

import pytest

from harness.driver import healthy, only
from harness.node import KERNEL, LIB
from harness.nvidia import (OPEN_LICENCE, V100, add_gpus, add_kernel, add_libraries, date_before_boot, module_bytes,
                            upgrade)
from harness.parts import REPOSITORY, driver_files, driver_version
from harness.program import check, measure, serve

NEWER = "6.8.0-101-generic"
MODULE = f"usr/lib/modules/{KERNEL}/updates/dkms/nvidia.ko"


@pytest.fixture
def old():
    return driver_version("r470")


@pytest.fixture
def new():
    return driver_version("r535")


def booted_after_upgrade(node):
    upgrade(add_gpus(node, "r470"))
    date_before_boot(node, "usr/lib/modules/**/*.ko")
    date_before_boot(node, "boot/*", seconds=90000)
    return node


def test_healthy_node_passes_each_check_and_exports_its_versions(node, new):
    passed = {finding["check"] for finding in healthy(add_gpus(node)).find(status="pass")}
    assert passed == {"gpus", "module", "module_version", "next_boot", "firmware", "device_nodes", "device_access",
                      "library"}
    metrics = measure(node, "driver")
    assert metrics["gpus"] == 2
    info = next(series for series in metrics if series.startswith("driver_info"))
    assert all(label in info for label in (f'version="{new}"', f'on_disk="{new}"', 'flavour="proprietary"', KERNEL))


@pytest.mark.parametrize("compress", [(), ("xz",), ("zstd", "-q", "--rm"), ("gzip",)])
def test_reboot_pending(node, old, new, compress):
    upgrade(add_gpus(node, "r470"), compress=compress)
    if compress == ("gzip",):  # Debian's depmod passes over such files
        node.write(f"usr/lib/modules/{KERNEL}/modules.dep", "updates/dkms/nvidia.ko.gz:\n")
    cause = only(node, "reboot_pending", action="reboot", device=None)
    assert {"loaded": old, "on_disk": new}.items() <= cause["evidence"].items()


def test_downgrade_needs_a_reboot_too(node):
    only(upgrade(add_gpus(node), "r470"), "reboot_pending", action="reboot")


def test_versions_are_compared_in_full(node, new):
    add_gpus(node)
    node.write("proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.309.02  Fri")
    only(upgrade(node), "reboot_pending", "535.309.02", new)


def test_reboot_pending_names_who_holds_the_module(node):
    upgrade(add_gpus(node, "r470")).add_process(70, "/usr/bin/dcgm-exporter")
    node.link("proc/70/fd/9", "/dev/nvidiactl")
    node.link("proc/1/fd/0", "/dev/null")
    assert only(node, "reboot_pending")["evidence"]["module_held_by"] == "dcgm-exporter"


APT_HISTORY = """
Start-Date: 2031-03-02  06:25:41
Commandline: /usr/bin/unattended-upgrade
Upgrade: vim:amd64 (1.0, 1.1), libnvidia-compute-535:amd64 ({old}-0ubuntu1, {new}-0ubuntu1)
End-Date: 2031-03-02  06:27:00

Start-Date: 2031-03-03  08:00:00
Commandline: apt install htop
Install: htop:amd64 (3.3.0-4)
"""


@pytest.mark.parametrize("path, log, words", [
    ("apt/history.log", APT_HISTORY, ["`/usr/bin/unattended-upgrade`", "Package-Blacklist"]),
    ("dpkg.log.1", "2031-03-02 06:25:41 upgrade libcuda1:amd64 {old}-1 {new}-1\n"
                   "2031-03-04 00:00:00 status installed libcuda1:amd64 {new}-1\n", []),
    ("dnf.rpm.log", "2031-03-02T08:25:41+0200 SUBDEBUG Upgrade: nvidia-driver-3:{new}-1.el9.x86_64\n"
                    "2031-03-02T08:26:00+0200 SUBDEBUG Upgraded: nvidia-driver-3:{old}-1.el9.x86_64\n", []),
    ("zypp/history", "2031-03-02 06:25:41|install|nvidia-compute-G06|{new}-1|x86_64|root@gpu|cuda|ab|\n", []),
    ("pacman.log", "[2031-03-02T06:25:41+0000] [ALPM] upgraded nvidia-utils ({old}-1 -> {new}-1)\n", []),
], ids=["apt", "dpkg", "dnf", "zypper", "pacman"])
def test_package_log_says_when_and_outweighs_a_packaged_modules_old_date(node, old, new, path, log, words):
    booted_after_upgrade(node).write(f"var/log/{path}", log.format(old=old, new=new))
    only(node, "reboot_pending", "2031-03-02T06:25:41Z", path, *words)


def test_package_log_is_read_in_the_nodes_time_zone(node, old, new):
    upgrade(add_gpus(node, "r470")).write("var/log/apt/history.log", APT_HISTORY.format(old=old, new=new))
    counts = b"".join(count.to_bytes(4, "big") for count in (0, 0, 0, 0, 1, 4))
    node.write("etc/localtime", b"TZif".ljust(20, b"\0") + counts + (9 * 3600).to_bytes(4, "big") + b"\0\0JST\0")
    only(node, "reboot_pending", "2031-03-01T21:25:41Z")


@pytest.mark.parametrize("distribution, command", [("ubuntu", "update-initramfs -u -k"), ("rocky", "dracut --force")])
def test_old_module_in_the_initramfs(node, old, new, distribution, command):
    before_boot = time.strftime("%F %T", time.gmtime(node.booted - 3600))
    node.become(distribution).write("var/log/dpkg.log", f"{before_boot} upgrade libcuda1:amd64 {old}-1 {new}-1\n")
    only(booted_after_upgrade(node), "initramfs_stale", old, new, command, KERNEL, action="fix_software")


def test_rebuilt_initramfs_leaves_only_the_reboot(node):
    only(booted_after_upgrade(node), "initramfs_stale", f"lsinitramfs /boot/initrd.img-{KERNEL}")
    node.write(f"boot/initrd.img-{KERNEL}", "rebuilt")
    only(node, "reboot_pending", action="reboot")


@pytest.mark.parametrize("distribution, command", [("debian", "--fix-broken"), ("rhel", "dnf distro-sync")])
def test_libraries_were_upgraded_and_the_module_was_not(node, old, new, distribution, command):
    add_libraries(add_gpus(node.become(distribution), "r470"), "r535")
    node.record_packages({"nvidia-kernel-dkms": f"{new}-1"}, status="half-configured")
    cause = only(node, "driver_install_inconsistent", old, new, command, action="fix_software")
    assert cause["evidence"]["unfinished_packages"] == "nvidia-kernel-dkms"


def test_libraries_of_two_drivers(node, old, new):
    add_gpus(node).remove(f"{LIB}/libnvidia-ml.*")
    node.install(driver_files("r470"), LIB, "libnvidia-ml.*")
    only(node, "driver_install_inconsistent", f"libnvidia-ml.so.{old}", f"libcuda.so.{new}")


def test_installer_beside_packages_is_named(node):
    add_libraries(add_gpus(node, "r470"), "r535")
    node.write("usr/bin/nvidia-uninstall", "program")
    only(node, "driver_install_inconsistent", "nvidia-uninstall")


def test_unloaded_module_of_another_version_is_not_called_unloaded(node):
    add_libraries(add_gpus(node, "r470", loaded=False), "r535")
    only(node, "driver_install_inconsistent")


def test_old_files_left_beside_an_upgrade_do_not_change_the_cause(node, new):
    add_gpus(node, "r470").install(driver_files("r535"), LIB)
    only(node, "driver_install_inconsistent")
    add_kernel(node, new)
    only(node, "reboot_pending")


@pytest.mark.parametrize("loaded", [True, False])
def test_module_that_came_only_for_the_new_kernel(node, new, loaded):
    add_libraries(add_gpus(node, "r470", loaded=loaded), "r535")
    add_kernel(node, None)
    add_kernel(node, new, kernel=NEWER)
    assert "boot loader" not in only(node, "reboot_pending", NEWER, action="reboot")["fix"]
    date_before_boot(node, "boot/*")
    only(node, "reboot_pending", "boot loader")


def test_reboot_is_not_advised_into_a_kernel_without_the_module(node):
    add_kernel(upgrade(add_gpus(node, "r470")), None, kernel=NEWER)
    check(node, "driver").blames("reboot_pending", "Do not reboot yet", NEWER, action="fix_software")


def test_debian_module_is_the_one_that_modprobe_d_chooses(node, old):
    add_gpus(node.become("debian"), module="updates/dkms/nvidia-current")
    healthy(node)
    folder = f"usr/lib/modules/{KERNEL}"
    node.write(f"{folder}/updates/dkms/nvidia-tesla-470.ko", module_bytes(f"version={old}", "license=NVIDIA"))
    index = (node.root / folder / "modules.dep").read_text()
    node.write(f"{folder}/modules.dep", index + "updates/dkms/nvidia-tesla-470.ko:\n")
    node.write("etc/modprobe.d/nvidia.conf", "install nvidia modprobe -i nvidia-tesla-470 $CMDLINE_OPTS\n")
    only(node, "next_kernel_unbuilt", old, status="warn")


def test_daemon_sees_a_module_replaced_in_place(node, old):
    with serve(add_gpus(node), "driver") as daemon:
        daemon.wait_until_ready().report().is_clean()
        (node.root / MODULE).write_bytes(module_bytes(f"version={old}", "license=NVIDIA", f"vermagic={KERNEL} SMP"))
        daemon.control("recheck")
        daemon.report().blames("next_kernel_unbuilt", old, status="warn")


@pytest.mark.parametrize("version, words", [(None, "has no NVIDIA module"), ("550.54.15", "module 550.54.15")])
@pytest.mark.parametrize("kernel", [NEWER, KERNEL])
def test_next_reboot_would_break_the_node(node, kernel, version, words):
    add_kernel(add_gpus(node), version, kernel=kernel)
    only(node, "next_kernel_unbuilt", kernel, words, status="warn")


def test_next_kernel_of_rhel(node, new):
    running, newer = "5.14.0-427.13.1.el9_4.x86_64", "5.14.0-427.42.1.el9_4.x86_64"
    add_gpus(node.become("rhel"), kernel=running, module="extra/nvidia", compress=("xz",))
    node.write("proc/sys/kernel/osrelease", running)
    add_kernel(node, new, kernel=newer, module="weak-updates/nvidia", built_for=running)
    healthy(node).one(newer, check="next_boot")
    add_kernel(node, None, kernel=newer)
    only(node, "next_kernel_unbuilt", f"dnf install kernel-devel-{newer}", status="warn")
    node.write("etc/default/grub", "GRUB_DEFAULT=saved\n")
    node.write("boot/grub2/grubenv", f"# GRUB Environment Block\nsaved_entry=0a1b-{running}\n####")
    healthy(node)


def test_next_kernel_with_the_wrong_flavour(node, new):
    add_kernel(add_gpus(node, model=V100), new, kernel=NEWER, licence=OPEN_LICENCE)
    only(node, "next_kernel_unbuilt", "open module", status="warn")


def test_next_kernel_with_an_unsigned_module_under_secure_boot(node, new):
    add_kernel(add_gpus(node, signed=True), new, kernel=NEWER)
    healthy(node)
    node.write("sys/module/module/parameters/sig_enforce", "Y\n")
    only(node, "next_kernel_unbuilt", "unsigned", status="warn")


def test_kernels_that_will_not_boot_do_not_warn(node):
    add_gpus(node)
    for kernel in ("6.8.0-9-generic", "6.8.0-45-lowlatency", "6.9.0-1+debug", "6.9.0-2-generic"):
        add_kernel(node, None, kernel=kernel)
    node.remove("boot/*6.9.0-2-generic")
    healthy(node)
    add_kernel(node, None, kernel=NEWER)
    node.write("etc/default/grub", f'GRUB_DEFAULT="Advanced options for Ubuntu>Ubuntu, with Linux {KERNEL}"\n')
    healthy(node)


@pytest.mark.parametrize("wanted, fits", [(">=535", True), ("535", True), (">=550", False), ("535.104.05", False)])
def test_expected_driver(node, new, wanted, fits):
    config = f'expect: {{driver: "{wanted}"}}'
    if fits:
        healthy(add_gpus(node), config).one(new, check="expected_version", status="pass")
    else:
        only(add_gpus(node), "driver_unexpected", new, wanted, config=config)


def test_a_rollout_can_make_the_old_driver_only_warn(node):
    manual = (REPOSITORY / "docs/configuration.md").read_text()
    config = manual.split("During a driver rollout")[1].split("```")[1].removeprefix("yaml")
    only(add_gpus(node), "driver_unexpected", config=config.split("overrides")[0])
    check(node, "driver", config=config).blames("driver_unexpected", status="warn")


def test_other_probes_fold_under_the_one_cause(node):
    report = check(upgrade(add_gpus(node, "r470")))
    report.blames("reboot_pending")
    assert [f for f in report.problems if f["status"] == "fail" and not f["caused_by"]] == [report.cause]
