"""The driver probe away from a plain Ubuntu host, and what it must leave alone."""
import os
import re

import pytest

from harness.driver import healthy, only
from harness.node import KERNEL, LIB
from harness.nvidia import add_compat, add_gpus, add_kernel, add_libraries, gpu_address
from harness.parts import driver_files, driver_version
from harness.program import check

OPERATOR = "run/nvidia/driver"


@pytest.fixture
def container(node):
    """It was given the second of the host's two GPUs."""
    add_gpus(node).become_container().remove("dev/nvidia0")
    node.remove(f"proc/driver/nvidia/gpus/{gpu_address(0)}")
    node.add_pci("0000:07:00.0", vendor=0x10DE, device=0x22A3, kind=0x068000, driver="nvidia-nvswitch")
    return node


def move(node, path, to):
    os.rename(node.root / path, node.vacate(to))


def test_container_with_injected_libraries(container):
    healthy(container)
    container.remove(".dockerenv")
    healthy(container)
    healthy(add_compat(container, "r575", LIB)).one(reason="forward_compat")


def test_container_names_both_causes_of_a_mismatch(container):
    add_libraries(container, "r470")
    only(container, "driver_version_mismatch", "modinfo", "reboot", "image")


def test_image_that_kept_the_runtimes_mount_points(container):
    for name in ("libcuda", "libnvidia-ml"):
        container.write(f"{LIB}/{name}.so.418.56", "")
    healthy(container)
    for name in ("libcuda", "libnvidia-ml"):
        container.link(f"{LIB}/{name}.so.1", f"{name}.so.418.56")
    only(container, "library_corrupt", "runc", "libnvidia-ml.so.1")


def test_container_without_a_gpu_node(container):
    container.remove("dev/nvidia1")
    only(container, "device_node_missing", "start the container again")


def test_sandbox_with_no_bus_and_no_module_list(container):
    for path in ("sys", "proc/modules", "proc/devices", "proc/driver/nvidia/gpus", ".dockerenv"):
        container.remove(path)
    container.add_device("dev/nvidia-uvm", 234, 0)
    healthy(container, "expect: {gpus: 1}")
    container.remove("proc/driver")
    healthy(container).one(check="module", status="skip")
    only(container, "gpu_missing", config="expect: {gpus: 2}")


def test_wsl(node):
    node.write("proc/sys/kernel/osrelease", "5.15.153.1-microsoft-standard-WSL2\n")
    node.add_device("dev/dxg", 10, 127)
    for name in ("libcuda.so.1", "libnvidia-ml.so.1"):
        os.link((driver_files("r535") / name).resolve(), node.vacate(f"usr/lib/wsl/lib/{name}"))
    node.search_first("usr/lib/wsl/lib")
    healthy(node, 'expect: {gpus: 1, driver: ">=550"}')
    node.install(driver_files("r470"), LIB)
    node.write("var/lib/dpkg/info/libnvidia-compute-470.list", f"/{LIB}/libcuda.so.{driver_version('r470')}\n")
    node.ldconfig()
    only(node, "library_shadowed", "apt-get purge libnvidia-compute-470", status="warn", subject="libcuda.so")
    node.remove("etc/ld.so.conf.d/00-*")
    node.ldconfig()
    only(node, "library_shadowed", "/usr/lib/wsl/lib", subject="libcuda.so.1")


def test_gpu_operator(node):
    add_gpus(node)
    for path in ("usr/lib/firmware", f"usr/lib/modules/{KERNEL}", "dev/nvidia0", "dev/nvidia1", "dev/nvidiactl",
                 "dev/nvidia-uvm", LIB, "etc/ld.so.cache"):
        move(node, path, f"{OPERATOR}/{path}")
    for path in ("lib", "lib64"):
        (node.root / OPERATOR / path).symlink_to(os.readlink(node.root / path) if path == "lib" else LIB)
    for kernel in (KERNEL, "6.8.0-51-generic"):
        add_kernel(node, None, kernel=kernel)
    report = healthy(node)
    report.one(OPERATOR, check="module")
    assert all(report.one(check=name)["status"] == "pass" for name in ("module_version", "firmware", "device_nodes"))

    node.write(f"{OPERATOR}/{LIB}/libnvidia-ml.so.{driver_version('r535')}", "")
    only(node, "library_corrupt", "nvidia-driver-daemonset")

    for path in (f"{OPERATOR}/*", "proc/driver", "sys/module"):
        node.remove(path)
    node.write("proc/modules", "")
    only(node, "module_not_loaded", "GPU Operator")


@pytest.mark.parametrize("loaded", [False, True], ids=["building", "loaded but not mounted"])
def test_the_gpu_operators_driver_gets_time_after_a_boot(node, loaded):
    add_gpus(node, loaded=loaded)
    for path in (f"{LIB}/libcuda*", f"{LIB}/libnvidia-*", "usr/lib/firmware", f"usr/lib/modules/{KERNEL}"):
        node.remove(path)
    add_kernel(node, None)
    node.ldconfig()
    (node.root / OPERATOR).mkdir(parents=True)
    node.write("proc/uptime", "20.00 0.00\n")
    check(node, "driver").blames("starting", status="unknown")
    node.write("proc/uptime", "400.00 0.00\n")
    assert check(node, "driver").status == "fail"


def test_rhel_layout(node):
    add_gpus(node.become("rhel"), module="extra/nvidia", compress=("xz",))
    move(node, LIB, "usr/lib64")
    node.link("lib64", "usr/lib64")
    move(node, f"boot/initrd.img-{KERNEL}", f"boot/initramfs-{KERNEL}.img")
    node.remove("etc/ld.so.conf.d/*")
    node.ldconfig()
    healthy(node).one("/usr/lib64/libcuda.so.535", subject="libcuda.so.1")
    node.write(f"usr/lib64/libcuda.so.{driver_version('r535')}", "")
    only(node, "library_corrupt", "dnf reinstall $(rpm -qf /usr/lib64/libcuda.so.535")


def test_arm_node(node):
    """The libraries are the x86-64 ones with their machine field changed: only their headers are read."""
    add_gpus(node, "r470")
    arm = "usr/lib/aarch64-linux-gnu"
    for file in list((node.root / LIB).iterdir()):
        if file.is_symlink():
            node.link(f"{arm}/{file.name}", os.readlink(file))
        elif file.name.startswith(("libcuda", "libnvidia", "libc.", "ld-")):
            content = file.read_bytes()
            node.write(f"{arm}/{file.name.replace('x86-64.so.2', 'aarch64.so.1')}",
                       content[:18] + b"\xb7\0" + content[20:])
    node.remove("lib64")
    node.remove("etc/ld.so.cache")
    node.link("usr/lib/ld-linux-aarch64.so.1", f"/{arm}/ld-linux-aarch64.so.1")
    healthy(node).one(arm, subject="libcuda.so.1")
    node.remove(f"{arm}/libnvidia-ml*")
    only(node, "library_missing", "libnvidia-ml.so.1")


def test_hypervisors_have_no_gpu_of_their_own(node):
    node.add_pci(gpu_address(0), vendor=0x10DE, device=0x2330, kind=0x030200, driver="vfio-pci")
    assert not check(node, "driver").problems
    node.bind(gpu_address(0), "nvidia")
    node.write("sys/module/nvidia_vgpu_vfio/version", "535.1\n")
    assert not check(node, "driver").problems


@pytest.mark.parametrize("content", [None, b"", b"\xff\0 9 nvidia: \x80" * 900], ids=["missing", "empty", "garbled"])
def test_bad_files_invent_no_fault(node, content):
    add_gpus(node)
    for path in ("proc/driver/nvidia/version", "proc/driver/nvidia/params", "proc/devices", "proc/stat",
                 f"usr/lib/modules/{KERNEL}/modules.dep", f"sys/devices/pci0000:00/{gpu_address(0)}/config",
                 "etc/ld.so.cache", "proc/modules", "sys/module/nvidia/version", "proc/sys/kernel/osrelease",
                 "etc/os-release"):
        sound = (node.root / path).read_bytes()
        if content is None:
            node.remove(path)
        else:
            node.write(path, content)
        problems = check(node, "driver").problems
        node.write(path, sound)
        assert not problems, path


def test_it_opens_no_device_and_reads_little(node):
    trace = node.folder / "trace"
    check(add_compat(add_gpus(node), "r575"), "driver",
          prefix=["strace", "-fqqy", "-o", trace, "-e", "trace=open,openat,read,pread64,mmap"]).is_clean()
    calls = trace.read_text()
    assert not re.search(r"open.*(/dev/nvidia|/information)", calls)
    assert not re.search(r"mmap.*PROT_EXEC.*lib(cuda|nvidia)", calls)
    read = [int(size) for size in re.findall(r"read(?:64)?\(\d+<[^>]*/lib(?:cuda|nvidia).* = (\d+)", calls)]
    assert 0 < sum(read) < 1 << 20
