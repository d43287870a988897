"""The driver probe on an eight-GPU tree, beside modinfo on the same module. Times include starting the worker."""
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import yaml

from harness.node import KERNEL, LIB, Node
from harness.nvidia import add_gpus, module_bytes
from harness.parts import PARTS, driver_files, driver_version, part
from harness.program import check, serve

MODULES = f"usr/lib/modules/{KERNEL}"
PACKERS = {"": None, ".zst": ["zstd", "-qc"], ".xz": ["xz", "-1c"]}


def eight_gpu_node(folder):
    """With as many PCI functions, processes, libraries and modules as a real one."""
    node = add_gpus(Node(folder), count=8)
    for index in range(4):
        node.add_pci(f"0000:{7 + index:02x}:00.0", vendor=0x10DE, device=0x22A3, kind=0x068000,
                     driver="nvidia-nvswitch")
    for index in range(250):
        node.add_pci(f"0001:{index:02x}:00.0", vendor=0x8086, device=0x09A2, kind=0x088000)
    for pid in range(2, 1500):
        node.add_process(pid, "/kworker")
    node.add_process(1500, "/usr/bin/nv-fabricmanager")
    node.write("run/nvidia-fabricmanager/nv-fabricmanager.pid", "1500\n")
    for index in range(1000):
        node.link(f"{LIB}/libother{index}.so.1", "libm.so.6")
    node.record_packages({f"package{index}": "1.0\nDepends: " + "a, " * 300 for index in range(1500)})
    mounts = [{"hostPath": f"/{LIB}/libother{index}.so.1", "containerPath": f"/lib/libother{index}.so.1",
               "options": ["ro", "nosuid", "nodev", "bind"]} for index in range(50)]
    node.write("etc/cdi/nvidia.yaml", yaml.dump({"kind": "nvidia.com/gpu", "containerEdits": {"mounts": mounts}}))
    return node


def install_module(node, suffix):
    """Real NVIDIA code, from libcuda, gives it a size and an entropy like the real module's."""
    content = module_bytes(f"version={driver_version('r535')}", "license=NVIDIA")
    content += (driver_files("r535") / "libcuda.so.1").read_bytes()
    if PACKERS[suffix]:
        content = subprocess.run(PACKERS[suffix], input=content, capture_output=True, check=True).stdout
    index = next(part("kernel").glob("lib/modules/*/modules.dep")).read_text()
    node.write(f"{MODULES}/modules.dep", f"{index}updates/dkms/nvidia.ko{suffix}:\nupdates/dkms/nvidia-uvm.ko:\n")
    return node.write(f"{MODULES}/updates/dkms/nvidia.ko{suffix}", content)


def median_ms(measure, rounds):
    return 1000 * statistics.median(measure() for _ in range(rounds))


def duration_of(report):
    return report.is_clean().document["probes"][0]["duration_seconds"]


def cpu_of_workers(daemon):
    fields = Path(f"/proc/{daemon.process.pid}/stat").read_text().split()
    return (int(fields[15]) + int(fields[16])) / os.sysconf("SC_CLK_TCK")


def run_of_daemon(daemon):
    daemon.control("recheck")
    return duration_of(daemon.report())


def modinfo(module):
    start = time.perf_counter()
    subprocess.run(["/sbin/modinfo", "-F", "version", module], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main():
    print(f"{'module':16}{'daemon':>10}{'its CPU':>10}{'first run':>12}{'modinfo':>10}   (ms)")
    with tempfile.TemporaryDirectory(dir=PARTS) as folder:
        node = eight_gpu_node(Path(folder))
        for suffix in PACKERS:
            module = install_module(node, suffix)
            with serve(node, "driver") as daemon:
                daemon.wait_until_ready()
                before = cpu_of_workers(daemon)
                later = median_ms(lambda: run_of_daemon(daemon), 100)
                cpu = (cpu_of_workers(daemon) - before) * 1000 / 100
            first = median_ms(lambda: duration_of(check(node, "driver")), 7)
            peer = median_ms(lambda: modinfo(module), 7)
            print(f"{module.name:16}{later:10.0f}{cpu:10.0f}{first:12.0f}{peer:10.0f}")


if __name__ == "__main__":
    main()
