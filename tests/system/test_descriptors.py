"""A daemon that has no descriptor left waits for one, and goes on as before."""
import contextlib
import os
import resource
import select
import socket
import time
from pathlib import Path

from harness.program import eventually
from harness.scripted import FAIL, KERNEL_LOG, PASS, SOFTWARE, Scripted, serve_plugins, with_plugins


@contextlib.contextmanager
def descriptor_limit(daemon, limit):
    usual = resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, (limit, usual[1]))
    yield
    resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, usual)


def in_use(daemon):
    return len(os.listdir(f"/proc/{daemon.process.pid}/fd"))


def processor_seconds(daemon):
    fields = Path(f"/proc/{daemon.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def control_client(node):
    client = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    client.settimeout(30)
    client.connect(str(node.state / "control.sock"))
    client.send(b"no request")
    return client


def test_daemon_outlasts_each_degree_of_shortage(node):
    plugin = Scripted(node, "one", PASS, wake_on=SOFTWARE)
    config = "probes: {one: {interval: 100ms}}"
    with serve_plugins(node, plugin, config=config) as daemon:
        daemon.wait_until_ready()
        for limit in range(in_use(daemon) + 14, -1, -2):
            with descriptor_limit(daemon, limit), control_client(node), control_client(node):
                daemon.reload(with_plugins(node, config))
                node.ldconfig()
                time.sleep(0.2)
        daemon.wait_until_ready().control("recheck")
        daemon.report().one(probe="one", status="pass")
        assert '"fail"' not in daemon.get("/history")[1]


def test_clients_wait_without_costing_processor_time(node):
    with serve_plugins(node, Scripted(node, "one", PASS, wake_on=SOFTWARE)) as daemon:
        daemon.wait_until_ready()
        with descriptor_limit(daemon, 3):
            control, http = control_client(node), socket.create_connection(("127.0.0.1", daemon.port), 30)
            http.send(b"GET /readyz HTTP/1.1\r\n\r\n")
            before = processor_seconds(daemon)
            time.sleep(3)
            assert processor_seconds(daemon) - before < 0.3
        with control, http:
            assert b"did not understand" in control.recv(1000) and b" 200 " in http.recv(1000)


def test_file_watches_outlast_a_shortage(node):
    plugin = Scripted(node, "one", PASS, wake_on=SOFTWARE)
    with serve_plugins(node, plugin) as daemon:
        daemon.wait_until_ready()
        # Enough to poll with, and too few to list a folder.
        with descriptor_limit(daemon, 8):
            node.write("usr/lib/modules/new/modules.dep", "")
            node.link("etc/ld.so.preload", "/dev/null")
            time.sleep(0.5)
        eventually(lambda: len(plugin.runs()) > 1)
        time.sleep(2)
        plugin.does(FAIL)
        node.write("usr/lib/modules/new/nvidia.ko", "")
        daemon.wait_for(status="fail")


def test_http_clients_leave_descriptors_for_the_workers(node):
    plugin = Scripted(node, "one", PASS, wake_on=KERNEL_LOG)
    with serve_plugins(node, plugin) as daemon, contextlib.ExitStack() as clients:
        daemon.wait_until_ready()
        with descriptor_limit(daemon, 64):
            for _ in range(100):
                clients.enter_context(socket.create_connection(("127.0.0.1", daemon.port))).send(
                    b"GET /readyz HTTP/1.1\r\n\r\n")
            daemon.control("recheck")
            assert len(plugin.runs()) == 2 and daemon.get("/readyz")[0] == 200


def test_watchdog_is_fed_during_a_shortage(node):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(node.folder / "notify"))
        manager.settimeout(30)
        env = {"NOTIFY_SOCKET": str(node.folder / "notify"), "WATCHDOG_USEC": "150000"}
        with serve_plugins(node, Scripted(node, "one", PASS), env=env) as daemon:
            daemon.wait_until_ready()
            with descriptor_limit(daemon, 3):
                time.sleep(0.2)
                while select.select([manager], [], [], 0)[0]:
                    manager.recv(1000)
                assert b"WATCHDOG=1" in [manager.recv(1000) for _ in range(3)]
