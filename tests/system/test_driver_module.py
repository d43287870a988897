"""Why there is no kernel module, or why it does not drive a GPU."""
import subprocess

import pytest

from harness.driver import healthy, only
from harness.node import KERNEL
from harness.nvidia import (B200, H100, K80, OPEN_BANNER, OPEN_LICENCE, T4, V100, add_gpus, add_kernel,
                            add_modprobe_helper, gpu_address, load_module)
from harness.parts import driver_version, part
from harness.program import check

MODULES = f"usr/lib/modules/{KERNEL}"
SECURE_BOOT = "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
ONLY_NVIDIA = "nvidia 56717312 0 - Live 0x0 (POE)\n"


@pytest.fixture
def version():
    return driver_version("r535")


@pytest.fixture
def unbuilt(node):
    add_kernel(add_gpus(node, loaded=False), None)
    return add_modprobe_helper(node)


@pytest.fixture
def dkms(unbuilt, version):
    """DKMS has all that it needs."""
    unbuilt.write(f"usr/src/nvidia-{version}/dkms.conf", "")
    unbuilt.link(f"var/lib/dkms/nvidia/{version}/source", f"/usr/src/nvidia-{version}")
    unbuilt.write("usr/sbin/dkms", "")
    unbuilt.write(f"{MODULES}/build/Makefile", "")
    return unbuilt


def log_build(node, version, lines, kernel=KERNEL):
    node.write(f"var/lib/dkms/nvidia/{version}/build/make.log",
               f"DKMS make.log for nvidia-{version} for kernel {kernel} (x86_64)\n"
               f"{lines}\nmake: *** [modules] Error 2\n")


def with_open_module(node, model):
    add_gpus(node, loaded=False, model=model, licence=OPEN_LICENCE)
    load_module(node, driver_version("r535"), flavour=OPEN_BANNER)
    return node


def unbind(node, index):
    node.remove(f"sys/devices/pci0000:00/{gpu_address(index)}/driver")


def test_dkms_has_not_run(dkms, version):
    log_build(dkms, version, "a.c:1:1: error: of an older kernel", kernel="6.8.0-40-generic")
    cause = only(dkms, "module_not_built", KERNEL, f"dkms install --force nvidia/{version} -k {KERNEL}")
    assert "older kernel" not in cause["message"]


def test_headers_are_missing(dkms):
    dkms.link(f"{MODULES}/build", f"/usr/src/linux-headers-{KERNEL}")
    only(dkms, "module_not_built", f"apt-get install linux-headers-{KERNEL} linux-headers-generic")


def test_dkms_is_missing(dkms):
    dkms.remove("usr/sbin/dkms")
    dkms.remove("var/lib/dkms")
    only(dkms, "module_not_built", "apt-get install dkms")


def test_stale_dkms_tree(dkms):
    dkms.link("var/lib/dkms/nvidia/390.48/source", "/usr/src/nvidia-390.48")
    only(dkms, "module_not_built", "rm -r /var/lib/dkms/nvidia/390.48")


COMPILER_WARNING = ("warning: the compiler differs from the one used to build the kernel\n"
                    "  The kernel was built by: x86_64-linux-gnu-gcc-12 (Ubuntu 12.3.0) 12.3.0\n")


@pytest.mark.parametrize("error, remedy", [
    ("cc: error: unrecognized command-line option '-ftrivial-auto-var-init=zero'", "gcc-12"),
    ("nv-mmap.c:318:9: error: assignment of read-only member 'vm_flags'", "upgrade the driver"),
    ("objcopy: nvidia.o: No space left on device", "disk space"),
], ids=["compiler", "kernel", "disk"])
def test_dkms_gives_its_own_reason(dkms, version, error, remedy):
    log_build(dkms, version, COMPILER_WARNING + error)
    cause = only(dkms, "module_not_built", error, "make.log")
    assert remedy in cause["fix"]


def test_prebuilt_module_of_ubuntu(unbuilt):
    unbuilt.record_packages({"linux-modules-nvidia-535-server-6.8.0-40-generic": "6.8.0-40.40"})
    only(unbuilt, "module_not_built", f"apt-get install linux-modules-nvidia-535-server-{KERNEL}")


@pytest.mark.parametrize("program, command", [("sbin/akmods", "akmods --force"), ("bin/nvidia-uninstall", "--dkms")])
def test_other_builders(unbuilt, program, command):
    unbuilt.become("rhel").write(f"usr/{program}", "")
    only(unbuilt, "module_not_built", command, "dnf install kernel-devel")


def test_module_of_another_kernel_was_copied_in(node):
    only(add_gpus(node, loaded=False, built_for="6.8.0-40-generic"), "module_not_built", "6.8.0-40-generic")


def test_depmod_has_not_run(node):
    add_gpus(node, loaded=False).write(f"{MODULES}/modules.dep", "kernel/drivers/net/ethernet/nvidia/forcedeth.ko:\n")
    only(node, "module_not_built", f"depmod {KERNEL}")


def test_no_driver_at_all_is_one_finding(node):
    node.add_pci(gpu_address(0), vendor=0x10DE, device=B200, kind=0x030200)
    add_kernel(node.become("debian"), None)
    only(node, "module_not_built", "No NVIDIA driver is installed", "nvidia-open-kernel-dkms")


def test_not_loaded_warns_only_where_the_first_job_loads_it(node):
    only(add_gpus(node, loaded=False), "module_not_loaded", "modprobe nvidia")
    node.write("usr/bin/nvidia-modprobe", "program", mode=0o755)
    only(node, "module_not_loaded")
    node.write("etc/modprobe.d/blacklist-framebuffer.conf", "blacklist nvidiafb\ninstall nvidiafb /bin/false\n")
    only(add_modprobe_helper(node), "module_not_loaded", "first job", status="warn")


@pytest.mark.parametrize("path, line", [("etc/modprobe.d/off.conf", "install nvidia /bin/false"),
                                        ("usr/lib/modprobe.d/blacklist-nvidia.conf", "alias nvidia off"),
                                        ("proc/cmdline", "module_blacklist=i915,nvidia")])
def test_loading_is_forbidden(node, path, line):
    add_modprobe_helper(add_gpus(node, loaded=False)).write(path, line + "\n")
    only(node, "module_not_loaded", line)


@pytest.mark.parametrize("damage", [lambda sound: sound[:200], lambda sound: sound[:62] + b"\xff\x00" + sound[64:]],
                         ids=["truncated", "no string table"])
def test_damaged_module_fails_only_if_none_is_loaded(node, version, damage):
    file = add_modprobe_helper(add_gpus(node, loaded=False)).root / MODULES / "updates/dkms/nvidia.ko"
    file.write_bytes(damage(file.read_bytes()))
    only(node, "module_not_loaded", "cannot be read")
    load_module(node, version)
    healthy(node).one(check="next_boot", status="skip")


@pytest.mark.parametrize("path, content", [(SECURE_BOOT, b"\x06\0\0\0\x01"),
                                           ("sys/module/module/parameters/sig_enforce", "Y\n"),
                                           ("sys/kernel/security/lockdown", "none [integrity] confidentiality\n")],
                         ids=["efi", "sig_enforce", "lockdown"])
def test_unsigned_module_is_rejected(node, version, path, content):
    add_modprobe_helper(add_gpus(node, loaded=False)).write(path, content)
    only(node, "secure_boot_rejected", "not signed", "mokutil")
    load_module(node, version)
    node.log("nvidia: module verification failed: signature and/or required key missing - tainting kernel")
    healthy(node)


def test_signer_of_a_real_module_is_read(node):
    """A signed module of Debian's kernel stands in for NVIDIA's."""
    real = next(part("kernel").glob("lib/modules/*/kernel/drivers/net/ethernet/mellanox/mlx4/mlx4_core.ko"))
    signer = subprocess.check_output(["/sbin/modinfo", "-F", "signer", real], text=True).strip()
    add_gpus(node, loaded=False).write(f"{MODULES}/updates/dkms/nvidia.ko", real.read_bytes())
    node.write(SECURE_BOOT, b"\x06\0\0\0\x01")
    node.log("Loading of module with unavailable key is rejected")
    assert only(node, "secure_boot_rejected")["evidence"]["signer"] == signer


def test_secure_boot_that_does_not_bind_modules(node):
    add_gpus(node, loaded=False).write(SECURE_BOOT, b"\x06\0\0\0\x00")
    only(node, "module_not_loaded")
    node.write(SECURE_BOOT, b"\x06\0\0\0\x01")
    node.write("sys/kernel/security/lockdown", "[none] integrity confidentiality\n")
    only(node, "module_not_loaded")


def test_signed_module_is_judged_by_the_log_and_the_keyring(node):
    add_gpus(node, loaded=False, signed=True).write(SECURE_BOOT, b"\x06\0\0\0\x01")
    only(node, "module_not_loaded", "Key was rejected by service")
    node.log("Loading of module with unavailable key is rejected")
    only(node, "secure_boot_rejected", "Site key", "not enrolled")
    key = "0a1b I------ 1 perm 1f010000 0 0 asymmetri {}: 61482a: X509.rsa 61482a []\n"
    node.write("proc/keys", key.format("Site key"))
    only(node, "module_not_loaded")
    node.reboot()
    node.write("proc/keys", key.format("Build time autogenerated kernel key"))
    only(node, "secure_boot_rejected")


@pytest.mark.parametrize("bound, module", [("nouveau", "nouveau"), ("NovaCore", "nova_core"),
                                           ("nova-core", "nova_core")])
def test_kernels_own_driver_holds_the_gpus(node, bound, module):
    add_gpus(node, loaded=False)
    for index in range(2):
        node.bind(gpu_address(index), bound)
    only(node, "nouveau_bound", f"blacklist {module}", "update-initramfs", device=None)


def test_nouveau_on_a_display_card_beside_working_gpus_only_warns(node):
    add_gpus(node).write("proc/modules", (node.root / "proc/modules").read_text() + "nouveau 1 0 - Live 0x0\n")
    healthy(node)
    node.add_pci("0000:02:00.0", vendor=0x10DE, device=0x128B, kind=0x030000, driver="nouveau")
    only(node, "nouveau_bound", status="warn", device="0000:02:00.0")
    only(node, "nouveau_bound", config="expect: {gpus: 3}")


def test_gpu_that_the_module_did_not_take(node):
    unbind(add_gpus(node), 1)
    node.remove("dev/nvidia1")
    only(node, "gpu_unbound", device=gpu_address(1))
    unbind(node, 0)
    only(node, "gpu_unbound", "none of the 2 GPUs", device=None)


def test_open_module_before_turing(node, version):
    only(add_gpus(node, loaded=False, model=V100, licence=OPEN_LICENCE), "module_wrong_flavour", "10de:1db5",
         "apt-get install nvidia-dkms-535`")
    load_module(node, version, flavour=OPEN_BANNER)
    only(node, "module_wrong_flavour", "proprietary")
    add_kernel(node, version)
    only(node, "module_wrong_flavour", "on disk by now")


def test_proprietary_module_on_blackwell(node):
    only(add_gpus(node.become("rhel"), model=B200), "module_wrong_flavour", "kmod-nvidia-open-dkms")
    node.write("proc/driver/nvidia/version", "\0garbled")
    healthy(node)


@pytest.mark.parametrize("model", [T4, H100, B200])
def test_open_module_from_turing_on(node, model):
    healthy(with_open_module(node, model)).one("open", check="module")


def test_driver_that_dropped_the_gpu(node):
    only(add_gpus(node, loaded=False, model=K80), "gpu_unsupported", "branch 470")
    healthy(add_gpus(node, "r470", model=K80))


def test_uvm_is_not_loaded(node):
    add_gpus(node).write("proc/modules", ONLY_NVIDIA)
    node.remove("dev/nvidia-uvm")
    only(node, "module_not_loaded", "modprobe nvidia_uvm")
    only(add_modprobe_helper(node), "module_not_loaded", status="warn")
    node.remove(f"{MODULES}/updates/dkms/nvidia-uvm.ko")
    only(node, "module_not_loaded", "has none")


def test_uvm_on_disk_would_not_fit_the_loaded_module(node):
    add_kernel(add_modprobe_helper(add_gpus(node)), "550.54.15")
    node.write("proc/modules", ONLY_NVIDIA)
    check(node, "driver").blames("module_not_loaded", "550.54.15", subject="nvidia_uvm")


@pytest.mark.parametrize("model, needed, other", [(T4, "gsp_tu10x.bin", "gsp_ga10x.bin"),
                                                  (H100, "gsp_ga10x.bin", "gsp_tu10x.bin")])
def test_open_module_needs_its_gpus_firmware(node, version, model, needed, other):
    with_open_module(node, model).remove(f"usr/lib/firmware/nvidia/{version}/{other}")
    healthy(node)
    node.remove(f"usr/lib/firmware/nvidia/{version}/{needed}")
    only(node, "gsp_firmware_missing", needed, f"--reinstall nvidia-firmware-535-{version}", status="warn")
    node.log("NVRM: GPU 0000:19:00.0: RmInitAdapter failed! (0x61:0x56:1598)")
    only(node, "gsp_firmware_missing", needed)
    node.write(f"usr/lib/firmware/updates/nvidia/{version}/{needed}.zst", "packed")
    healthy(node)


def test_proprietary_module_can_do_without_firmware(node, version):
    add_gpus(node, model=T4).remove("usr/lib/firmware")
    healthy(node)
    node.log(f"nvidia 0000:19:00.0: Direct firmware load for nvidia/{version}/gsp_tu10x.bin failed with error -2")
    only(node, "gsp_firmware_missing", "error -2", status="warn")
    node.log("NVRM: GPU 0000:19:00.0: RmInitAdapter failed! (0x61:0x56:1598)")
    report = check(node, "driver", "kernel_log")
    report.blames("gsp_firmware_missing")
    report.one(probe="kernel_log", reason="gpu_init_failed", caused_by="gsp_firmware_missing")
