"""The size of a capture of eight GPUs and ports, and the time of its replay beside that of `check`."""
import statistics
import time

from benchmarks._bench import Budgets, full_node
from harness.program import capture, flags, run


def milliseconds(*arguments):
    def once():
        start = time.monotonic()
        assert run(*arguments).stdout
        return (time.monotonic() - start) * 1000
    return statistics.median(once() for _ in range(21))


def main():
    budgets = Budgets()
    with full_node() as node:
        file = capture(node)
        size = file.stat().st_size
        replay, check = milliseconds("replay", file), milliseconds("check", *flags(node, (), ""))
    budgets.show("capture", f"{size / 1000:.0f} KB", "under 1 MB", size < 10**6)
    budgets.show("replay, median of 21", f"{replay:.0f} ms; check: {check:.0f} ms", "under 100 ms", replay < 100)
    budgets.exit()


if __name__ == "__main__":
    main()
