"""[RUNS]: 20,000 probe runs with faults mixed in leave the daemon's memory, descriptors and children as they were."""
import random
import signal
import sys
import time
from pathlib import Path

from benchmarks._bench import Budgets, bare_node, resident_kib
from harness.scripted import FAIL, HANG, PASS, Scripted, finding, serve_plugins, step

SLACK_KIB = 256  # where the allocator's free pages happen to lie


def behaviours(node, chance):
    device = f"dev{chance.randrange(10**6)}"  # ever new keys, which a careless table would keep
    return [[PASS, ("count",)], [FAIL], [finding("warn", "odd", device=device), ("metric", "reading", 1, "d", device)],
            [step("cuInit", device), ("signal", int(signal.SIGSEGV))], [step("cuInit"), HANG], [("throw", "no")],
            [("write", 3, "garbage\\n", 1)], [("write", 1, "x" * 4096, 100), PASS], [("write", 3, "x" * 4096, 300)],
            [("grandchild", node.folder / "grandchildren"), PASS], [("part", "a"), ("part", "b"), PASS]]


def run_until(daemon, plugins, runs, chance):
    """Returns (runs, KiB, descriptors, children) of the daemon at rest."""
    def runs_so_far():
        return sum(value for name, value in daemon.metrics().items() if name.startswith("probe_runs_total"))

    deadline = time.monotonic() + 3600
    while runs_so_far() < runs:
        assert time.monotonic() < deadline
        for plugin in plugins:
            plugin.does(*chance.choice(behaviours(daemon.node, chance)))
        daemon.get(chance.choice(["/health", "/history", "/", "/readyz"]))
        time.sleep(0.05)
    daemon.control("pause")
    done = runs_so_far()
    time.sleep(6)  # a heartbeat returns free memory to the kernel
    own = Path(f"/proc/{daemon.process.pid}")
    children = sum(len(file.read_text().split()) for file in own.glob("task/*/children"))
    figures = done, resident_kib(daemon.process), len(list(own.glob("fd/*"))), children
    daemon.control("resume")
    return figures


def main(runs=20_000):
    runs, chance, budgets = int(runs), random.Random(1), Budgets()
    with bare_node() as node:
        plugins = [Scripted(node, f"p{number}", PASS) for number in range(6)]
        config = "probes:\n" + "".join(f"  {each.name}: {{interval: 10ms, timeout: 200ms}}\n" for each in plugins)
        with serve_plugins(node, *plugins, config=config) as daemon:
            # The first runs fill the history, which then stays at its limit.
            before = run_until(daemon, plugins, runs // 10, chance)
            after = run_until(daemon, plugins, before[0] + runs, chance)
    span = f"over {after[0] - before[0]:.0f} runs"
    budgets.show("resident KiB", f"{before[1]} to {after[1]} {span}", "no growth", after[1] <= before[1] + SLACK_KIB)
    budgets.show("descriptors", f"{before[2]} to {after[2]} {span}", "no growth", after[2] <= before[2])
    budgets.show("children and zombies", f"{before[3]} to {after[3]} {span}", "none", after[3] == 0)
    budgets.exit()


if __name__ == "__main__":
    main(*sys.argv[1:])
