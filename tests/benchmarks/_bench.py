"""What the daemon's benchmarks share."""
import contextlib
import re
import tempfile
from pathlib import Path

from harness.node import Node
from harness.parts import PARTS
from harness.rdma import Adapter
from harness.simulated import Simulation


@contextlib.contextmanager
def bare_node():
    with tempfile.TemporaryDirectory(dir=PARTS, prefix="scratch-") as folder:
        Path(folder).chmod(0o755)
        yield Node(Path(folder))


@contextlib.contextmanager
def full_node(count=8):
    """This many simulated GPUs, and as many InfiniBand ports. Those are only sysfs files, so no loopback runs."""
    with bare_node() as node:
        Simulation(node, count).add_cupti()
        for index in range(count):
            Adapter(node, f"mlx5_{index}", f"0001:{index:02x}:00.0")
        yield node


def resident_kib(process):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])


class Budgets:
    """Prints each figure beside its budget. The exit code says whether all held."""

    def __init__(self):
        self.all_hold = True

    def show(self, name, figure, budget, holds):
        self.all_hold &= holds
        print(f"{name:<34} {figure:<52} {budget}{'' if holds else '  MISSED'}", flush=True)

    def exit(self):
        raise SystemExit(not self.all_hold)
