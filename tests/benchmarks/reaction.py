"""From a fault to a 503 on /readyz, with every timer an hour away; and /readyz beside 3,000 slow clients."""
import contextlib
import resource
import socket
import statistics
import time

from benchmarks._bench import Budgets, bare_node
from harness.nvidia import add_gpus, add_libraries, gpu_address
from harness.program import PROGRAM, eventually, serve
from harness.vm import boot

ROUNDS = 5
CONFIG = "probes: {driver: {interval: 1h}, kernel_log: {interval: 1h}, rdma_link: {interval: 1h}}"
PULL_CABLE = """
    is_ready() { exec 4<>/dev/tcp/127.0.0.1/19405 && printf 'GET /readyz HTTP/1.0\\r\\n\\r\\n' >&4 &&
                 read -r _ code _ <&4 && [[ $code == 200 ]]; }
    ip link set cable0 up
    until is_ready; do sleep 0.2; done
    sleep 2
    ip link set cable0 down
    start=$EPOCHREALTIME
    while is_ready; do sleep 0.05; done
    echo $start $EPOCHREALTIME"""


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


def seconds_to_notice_cable():
    with boot() as vm:
        vm.add_soft_roce()
        # Three pulls would count as a flapping link, which fails for an hour.
        vm.write("/run/config.yaml", CONFIG[:-1] + "}\noverrides: {link_flapping: warn}")
        vm.run(f"{PROGRAM} serve --config=/run/config.yaml --probe=rdma_link --listen=127.0.0.1:19405 &")
        moments = [vm.run(PULL_CABLE).split() for _ in range(ROUNDS)]
    return [float(end) - float(start) for start, end in moments]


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

    def show(name, times):
        budgets.show(name, f"median {statistics.median(times):.3f} s, worst {max(times):.3f} s of {len(times)}",
                     "under 1 s", max(times) < 1)

    with bare_node() as node, serve(add_gpus(node, "r535"), "driver", "kernel_log", config=CONFIG) as daemon:
        show("library swap", seconds_to_notice(daemon, lambda: add_libraries(node, "r470"),
                                               lambda: add_libraries(node, "r535")))
        xid = f"NVRM: Xid (PCI:{gpu_address(0)[:-2]}): 48, An uncorrectable double bit error"
        show("Xid", seconds_to_notice(daemon, lambda: node.log(xid), lambda: daemon.control("clear")))
        show("/readyz beside 3,000 clients", seconds_beside_slow_clients(daemon.wait_until_ready()))
    show("pulled cable, in an emulated guest", seconds_to_notice_cable())
    budgets.exit()


if __name__ == "__main__":
    main()
