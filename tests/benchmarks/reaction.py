"""With every interval an hour long: from a fault to a 503 on /readyz, and from the end of a trouble that gives no event
to a 200. And /readyz beside 3,000 slow clients."""
import contextlib
import ctypes
import resource
import socket
import statistics
import time

from benchmarks._bench import Budgets, bare_node
from harness.nvidia import add_gpus, add_libraries, gpu_address
from harness.program import eventually, serve
from harness.rdma import ACTIVE, DISABLED, Adapter
from harness.servers import output_of
from harness.simulated import Simulation

ROUNDS = 5
CONFIG = """
probes: {driver: {interval: 1h}, kernel_log: {interval: 1h}, rdma_link: {interval: 1h}}
overrides: {link_flapping: warn}  # three pulls would fail the port for an hour
verdict: {recurring_failures: 0}  # and three Xids would condemn the GPU
"""
CLONE_NEWNET = 0x40000000


def seconds_to_notice(daemon, fault, cure):
    times = []
    for _ in range(ROUNDS):
        daemon.wait_until_ready()
        time.sleep(1)
        fault()
        start = time.monotonic()
        eventually(lambda: daemon.get("/readyz")[0] == 503)
        times.append(time.monotonic() - start)
        cure()
    return times


def seconds_to_recover(daemon, trouble, cure):
    """The trouble lasts 1 to 10 s. The worst case is one that ends just after a retry."""
    times = []
    for length in (1, 4.2, 5.2, 7, 10):
        daemon.wait_until_ready()
        trouble()
        daemon.control("recheck")
        assert daemon.get("/readyz")[0] == 503
        time.sleep(length)
        cure()
        start = time.monotonic()
        daemon.wait_until_ready()
        times.append(time.monotonic() - start)
    return times


def enter_own_network():
    assert ctypes.CDLL(None).unshare(CLONE_NEWNET) == 0, "this benchmark needs root"
    output_of("ip", "-batch", "-", input="link set lo up\nlink add eth0 up type veth peer cable\nlink set cable up")


def set_cable(adapter, state):
    """The link event is the kernel's own. The port's state is a file, since no soft-RoCE runs outside the guest."""
    adapter.set_port(**(ACTIVE if state == "up" else DISABLED))
    output_of("ip", "link", "set", "cable", state)


def seconds_beside_slow_clients(daemon):
    hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(8192, hard_limit), hard_limit))
    openings = [b"", b"GET /readyz HTTP/1.1\r\nHo", b"GET /metrics HTTP/1.1\r\n\r\n" * 100]
    times = []
    with contextlib.ExitStack() as clients:
        for count in range(3000):
            clients.enter_context(socket.create_connection(("127.0.0.1", daemon.port))).send(openings[count % 3])
            if count % 100 == 99:
                start = time.monotonic()
                assert daemon.get("/readyz")[0] == 200
                times.append(time.monotonic() - start)
    return times


def main():
    budgets = Budgets()

    def show(name, times, limit=1):
        budgets.show(name, f"median {statistics.median(times):.3f} s, worst {max(times):.3f} s of {len(times)}",
                     f"under {limit} s", max(times) < limit)

    enter_own_network()
    with bare_node() as node:
        adapter = Adapter(add_gpus(node, "r535"), "mlx5_0", "0000:0c:00.0", interface="eth0")
        xid = f"NVRM: Xid (PCI:{gpu_address(0)[:-2]}): 48, An uncorrectable double bit error"
        with serve(node, "driver", "kernel_log", "rdma_link", config=CONFIG) as daemon:
            show("library swap", seconds_to_notice(daemon, lambda: add_libraries(node, "r470"),
                                                   lambda: add_libraries(node, "r535")))
            show("Xid", seconds_to_notice(daemon, lambda: node.log(xid), lambda: daemon.control("clear")))
            show("pulled cable", seconds_to_notice(daemon, lambda: set_cable(adapter, "down"),
                                                   lambda: set_cable(adapter, "up")))
            show("/readyz beside 3,000 clients", seconds_beside_slow_clients(daemon.wait_until_ready()))
    with bare_node() as node:
        gpus = Simulation(node)
        with serve(node, "cuda", config="probes: {cuda: {interval: 1h}}") as daemon:
            times = seconds_to_recover(daemon, lambda: gpus.set(cuInit=802), lambda: gpus.set(cuInit=0))
            show("ready after the fabric is", times, 15)
    budgets.exit()


if __name__ == "__main__":
    main()
