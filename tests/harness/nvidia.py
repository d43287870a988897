"""Puts NVIDIA's stack on a node: real libraries, with /proc, /sys and /dev written to match."""
import functools
import json
import os
import subprocess
import tempfile
from pathlib import Path

from harness.node import KERNEL, LIB
from harness.parts import cc, driver_files, driver_version, toolkit_files

K80, V100, T4, H100, RTX4090, B200 = 0x102D, 0x1DB5, 0x1EB8, 0x2330, 0x2684, 0x2901
OPEN_LICENCE = "Dual MIT/GPL"
OPEN_BANNER = "Open Kernel Module for x86_64"


def gpu_address(index):
    return f"0000:{0x19 + index:02x}:00.0"


def add_libraries(node, branch):
    node.remove(f"{LIB}/libcuda.*")
    node.remove(f"{LIB}/libcudadebugger.*")
    node.remove(f"{LIB}/libnvidia-*")
    node.install(driver_files(branch), LIB)
    node.ldconfig()


@functools.cache
def module_bytes(*fields):
    info = "\\0".join(fields)
    with tempfile.TemporaryDirectory() as folder:
        source = f'__attribute__((section(".modinfo"))) char i[] = "{info}";'
        return cc(Path(folder) / "m.ko", source, "-c").read_bytes()


def add_kernel(node, module_version, kernel=KERNEL, compress=(), licence="NVIDIA", signed=False,
               module="updates/dkms/nvidia", built_for=None):
    """An installed kernel, with the NVIDIA modules unless the version is None. It dates from now."""
    folder = f"usr/lib/modules/{kernel}"
    node.remove(folder)
    for index in ("order", "builtin", "builtin.modinfo"):
        node.write(f"{folder}/modules.{index}", "")
    modules = {"kernel/drivers/video/fbdev/nvidia/nvidiafb": ["license=GPL"]}
    if module_version:
        for path in (module, f"{module}-uvm"):
            modules[path] = [f"version={module_version}", f"license={licence}"]
        node.write_all(f"usr/lib/firmware/nvidia/{module_version}", {"gsp_ga10x.bin": "code", "gsp_tu10x.bin": "code"})
    for path, fields in modules.items():
        file = node.write(f"{folder}/{path}.ko", module_bytes(*fields, f"vermagic={built_for or kernel} SMP"))
        if signed:
            signer = b"Site key"
            trailer = bytes([0, 4, 1, len(signer), 1, 0, 0, 0]) + (4).to_bytes(4, "big")
            file.write_bytes(file.read_bytes() + signer + b"ksign" + trailer + b"~Module signature appended~\n")
        if compress:
            subprocess.run([*compress, file], check=True)
    subprocess.run(["/sbin/depmod", "--basedir", node.root, kernel], check=True)
    node.write_all("boot", {f"vmlinuz-{kernel}": "kernel", f"initrd.img-{kernel}": "initramfs"})


def date_before_boot(node, *patterns, seconds=3600):
    for pattern in patterns:
        for file in node.root.glob(pattern):
            os.utime(file, (node.booted - seconds,) * 2)


def load_module(node, version, count=2, flavour="x86_64 Kernel Module"):
    node.write_all("proc", {
        "driver/nvidia/version": f"NVRM version: NVIDIA UNIX {flavour}  {version}  Fri May 31 09:35:42 UTC 2024",
        "driver/nvidia/params": "ModifyDeviceFiles: 1\nDeviceFileMode: 438\nEnableGpuFirmware: 18",
        "modules": "nvidia_uvm 1540096 0 - Live 0x0 (POE)\nnvidia 56717312 1 nvidia_uvm, Live 0x0 (POE)",
        "devices": "Character devices:\n  1 mem\n195 nvidia\n195 nvidiactl\n509 nvidia-uvm\n\nBlock devices:"})
    node.write_all("sys/module", {"nvidia/version": version, "nvidia_uvm/version": version})
    node.add_device("dev/nvidiactl", 195, 255)
    node.add_device("dev/nvidia-uvm", 509, 0)
    for index in range(count):
        node.bind(gpu_address(index), "nvidia")
        node.add_device(f"dev/nvidia{index}", 195, index)
        # Reading the real file calls into the driver, so here a reader would block for ever.
        os.mkfifo(node.vacate(f"proc/driver/nvidia/gpus/{gpu_address(index)}/information"))


def add_gpus(node, branch="r535", count=2, loaded=True, model=H100, **module):
    """GPUs, and a driver that was installed before this boot."""
    for index in range(count):
        node.add_pci(gpu_address(index), vendor=0x10DE, device=model, kind=0x030200)
    add_libraries(node, branch)
    add_kernel(node, driver_version(branch), **module)
    date_before_boot(node, "usr/lib/modules/**/*.ko*", "boot/*")
    if loaded:
        load_module(node, driver_version(branch), count)
    return node


def upgrade(node, branch="r535", **module):
    """New libraries and a new module on disk, under whatever module is loaded."""
    add_libraries(node, branch)
    add_kernel(node, driver_version(branch), **module)
    return node


def add_compat(node, branch, folder="usr/local/cuda/compat"):
    """A driver's libcuda and compilers, first on the loader's path."""
    for pattern in ("libcuda*", "libnvidia-ptxjit*", "libnvidia-nvvm*"):
        node.install(driver_files(branch), folder, pattern)
    node.search_first(folder)
    return node


def add_modprobe_helper(node):
    """With it, the first job loads the modules and makes the device nodes."""
    node.write("usr/bin/nvidia-modprobe", "program", mode=0o4755)
    return node


def add_toolkit(node, release, default=True, libraries=None):
    """A toolkit as NVIDIA's packages lay it out. `libraries` names the part whose real libraries it gets."""
    folder = f"usr/local/cuda-{release}"
    node.write(f"{folder}/version.json", json.dumps({"cuda": {"name": "CUDA SDK", "version": f"{release}.1"}}))
    for name, real in {"lib64": "lib", "include": "include"}.items():
        (node.root / folder / "targets/x86_64-linux" / real).mkdir(parents=True)
        node.link(f"{folder}/{name}", f"targets/x86_64-linux/{real}")
    if libraries:
        node.install(toolkit_files(libraries) / "lib", f"{folder}/lib64")
        node.install(toolkit_files(libraries) / "lib/stubs", f"{folder}/lib64/stubs")
    if default:
        node.link("usr/local/cuda", f"/{folder}")
        node.search_first("usr/local/cuda/lib64")
    return folder
