"""NAME...: builds these simulated nodes, and writes their captures. scripts/make-captures runs this.

The scenes of `accelvitals demo` go to demo/. The others stay here, and are made once: they show that a capture of an
earlier release still opens.
"""
import shutil
import sys
from pathlib import Path

from benchmarks._bench import bare_node
from harness.nvidia import add_compat, add_gpus, add_kernel, gpu_address, load_module
from harness.parts import driver_version
from harness.program import capture
from harness.rdma import POLLING, add_rails
from harness.simulated import Simulation

HERE = Path(__file__).parent
DEMO = HERE.parent.parent / "demo"
# The adapters are only sysfs files, so no loopback can run on them.
CONFIG = "probes: {rdma: {enabled: false}}\n"


def eight_gpus(node):
    return Simulation(node, 8).add_cupti(), add_rails(node, 8, domain=1)


def healthy(node):
    eight_gpus(node)
    return CONFIG + "expect: {gpus: 8, rdma_ports: 8}"


def upgrade(node):
    eight_gpus(node)[0].set(nvmlInit_v2=18, cuInit=803)
    add_kernel(node, driver_version("r535"))
    load_module(node, driver_version("r470"), 8)
    return CONFIG


def dying_gpu(node):
    eight_gpus(node)[0].set(5, remap_failed=1)
    node.log(f"NVRM: Xid (PCI:{gpu_address(5)[:-2]}): 64, pid=4021, name=python, Row Remapper Error: "
             "(0x0000000412d3a000) - All reserved rows for bank are remapped")
    return CONFIG


def bad_cable(node):
    eight_gpus(node)[1][3].set_port(rate="100 Gb/sec (1X NDR)").count(symbol_error=48211, link_error_recovery=37)
    return CONFIG + "expect: {rdma_ports: 8, rdma_rate_gbps: 400}"


def hung_driver(node):
    Simulation(node).set(1, nvmlDeviceGetTemperature="hang")
    return "probes: {gpu: {timeout: 4s}}"


def three_faults(node):
    Simulation(node).set(1, remap_failed=1)
    add_compat(node, "r470")
    add_rails(node, 4, domain=1)[2].set_port(**POLLING)
    return "expect: {rdma_ports: 4}"


def unassigned_bar(node):
    add_gpus(node, loaded=False)
    for address in map(gpu_address, range(2)):
        node.log("NVRM: This PCI I/O region assigned to your NVIDIA device is invalid:\n"
                 f"NVRM: BAR1 is 0M @ 0x0 (PCI:{address})", f"nvidia: probe of {address} failed with error -1")
    return ""


def bad_dimm(node):
    Simulation(node)
    node.write_all("sys/devices/system/edac/mc/mc1",
                   {"ue_count": 1, "dimm2/dimm_ue_count": 1, "dimm2/dimm_label": "B2"})
    return ""


def idle_mig_on_kubernetes(node):
    Simulation(node).set(1, mig_instances=0)
    node.write("var/lib/kubelet/config.yaml", "")
    return ""


def no_accelerator(node):
    return "probes: {disk: {command: [/bin/echo, the disk has room]}}"


SCENES = {DEMO: [healthy, upgrade, dying_gpu, bad_cable],
          HERE: [hung_driver, three_faults, unassigned_bar, bad_dimm, idle_mig_on_kubernetes, no_accelerator]}


def main(*names):
    known = {scene.__name__.replace("_", "-"): (folder, scene) for folder, scenes in SCENES.items() for scene in scenes}
    if not names or set(names) - set(known):
        raise SystemExit(f"name one or more of: {' '.join(known)}")
    for name in names:
        folder, scene = known[name]
        with bare_node() as node:
            node.write("etc/hostname", "simulated-node\n")
            config = scene(node)
            # A capture names its root, so the tree is shown at a place that says nothing of the machine that made it.
            bind = ["unshare", "--mount", "sh", "-c", 'mount --rbind "$0" /mnt && exec "$@"', node.root]
            node.root = Path("/mnt")
            shutil.copy(capture(node, config=config, prefix=bind), folder / f"{name}.capture")


if __name__ == "__main__":
    main(*sys.argv[1:])
