"""RDMA adapters in a node's tree, for what soft-RoCE cannot be: InfiniBand, EFA, iWARP, and anything on a PCI bus."""
import contextlib
import socket
import struct

from harness.node import LIB
from harness.parts import BUILD
from harness.program import check, serve

LOOP = BUILD / "tests/rdma_loop/rdma_loop"
ACTIVE = {"state": "4: ACTIVE", "phys_state": "5: LinkUp"}
POLLING = {"state": "1: DOWN", "phys_state": "2: Polling"}
DISABLED = {"state": "1: DOWN", "phys_state": "3: Disabled"}
COUNTERS = [*(f"counters/{name}" for name in (
    "link_downed", "symbol_error", "link_error_recovery", "port_rcv_errors", "port_xmit_discards", "port_xmit_wait",
    "local_link_integrity_errors", "excessive_buffer_overrun_errors", "port_rcv_data", "port_xmit_data")),
    *(f"hw_counters/{name}" for name in (
        "local_ack_timeout_err", "roce_slow_restart", "rnr_nak_retry_err", "np_cnp_sent"))]


class Adapter:
    """A ConnectX-7 with active ports. With `interface` it is RoCE. `above` names the PCI bridges, from the top."""

    def __init__(self, node, name, address, *, interface=None, gbps=400, board="MT_0000000838", ports=1, above=(),
                 driver="mlx5_core"):
        self.node, self.name, self.address, self.interface = node, name, address, interface
        self.pci = "/".join(("sys/devices/pci0000:00", *above, address))
        self.folder = f"{self.pci}/infiniband/{name}"
        node.write_all(self.pci, {"vendor": "0x15b3", "device": "0x1021",
                                  "class": "0x020000" if interface else "0x020700"})
        node.link(f"{self.pci}/driver", f"/sys/bus/pci/drivers/{driver}")
        node.link(f"sys/bus/pci/devices/{address}", f"/{self.pci}")
        node.link(f"sys/class/infiniband/{name}", f"../..{self.folder.removeprefix('sys')}")
        node.link(f"{self.folder}/device", f"../../../{address}")
        self.set(board_id=board, fw_ver="28.41.1000", hca_type="MT4129", node_type="1: CA",
                 node_guid=f"a088:c203:00{address[5:7]}:000{address[-1]}")
        for port in range(1, ports + 1):
            self.set_port(port, **ACTIVE, **dict.fromkeys(COUNTERS, 0), rate=f"{gbps} Gb/sec (4X NDR)", sm_lid="0x1",
                          link_layer="Ethernet" if interface else "InfiniBand")
        if interface:
            self.set_port(**{"gid_attrs/ndevs/0": interface, "gids/0": "::"})
            node.write_all(f"sys/class/net/{interface}", {"mtu": 9000, "flags": "0x1003", "carrier_down_count": 1})

    def set(self, **files):
        self.node.write_all(self.folder, files)
        return self

    def set_port(self, port=1, **files):
        """Each file changes at once, since a daemon may be reading it."""
        for name, value in files.items():
            draft = self.node.write(f"{self.folder}/draft", f"{value}\n")
            target = self.node.root / f"{self.folder}/ports/{port}/{name}"
            target.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(target)
        return self

    def count(self, **counters):
        return self.set_port(**{next(c for c in COUNTERS if c.endswith(f"/{name}")): n for name, n in counters.items()})

    def make_virtual(self):
        self.node.link(f"{self.pci}/physfn", f"../{self.address[:-1]}0")
        return self

    def switch(self, on):
        """As `ip link set` does."""
        self.node.write(f"sys/class/net/{self.interface}/flags", "0x1003\n" if on else "0x1002\n")
        return self.set_port(**(ACTIVE if on else DISABLED))

    def unregister(self):
        self.node.remove(f"sys/class/infiniband/{self.name}")
        self.node.remove(f"{self.pci}/infiniband")

    def add_verbs_node(self, index):
        """Its node is /dev/null's, which opens and is no device to anything."""
        entry = f"sys/class/infiniband_verbs/uverbs{index}"
        self.node.write("sys/class/infiniband_verbs/abi_version", "6\n")
        self.node.write_all(entry, {"ibdev": self.name, "dev": "1:3", "abi_version": 1})
        self.node.add_device(f"dev/infiniband/uverbs{index}", 1, 3)
        return self


def add_rails(node, count=8, domain=0, **options):
    """In PCI domain 0 they have the addresses of the simulated GPUs, so a node with both needs another."""
    return [Adapter(node, f"mlx5_{index}", f"{domain:04x}:{0x18 + index:02x}:00.0", **options)
            for index in range(count)]


def add_roce_rails(node, count=4):
    return [Adapter(node, f"mlx5_{index}", f"0000:{0x18 + index:02x}:00.0", interface=f"eth{index}")
            for index in range(count)]


def set_routes(node, *routes):
    """Each route is (interface, 'a.b.c.d/n', metric)."""
    rows = ["Iface\tDestination\tGateway \tFlags\tRefCnt\tUse\tMetric\tMask\t\tMTU\tWindow\tIRTT"]
    for interface, prefix, metric in routes:
        network, length = prefix.split("/")
        mask = socket.htonl(0xFFFFFFFF << 32 - int(length) & 0xFFFFFFFF)
        destination, = struct.unpack("=I", socket.inet_aton(network))
        flags = "0001" if mask else "0003"
        rows.append(f"{interface}\t{destination:08X}\t00000000\t{flags}\t0\t0\t{metric}\t{mask:08X}\t0\t0\t0")
    node.write("proc/net/route", "\n".join(rows) + "\n")


def add_verbs_libraries(node):
    """This machine's real libibverbs, with no provider."""
    for pattern in ("libibverbs.so.1*", "libnl-3.so.*", "libnl-route-3.so.*"):
        node.install(f"/{LIB}", LIB, pattern)
    node.ldconfig()


def links(node, config=""):
    return check(node, "rdma_link", config=config)


def options(text):
    return f"probes: {{rdma_link: {{{text}}}}}\n"


@contextlib.contextmanager
def watched(node, config=""):
    """A function that has a daemon look again, and gives its report."""
    with serve(node, "rdma_link", config=config) as daemon:
        def look(*command):
            if command:
                daemon.control(*command)
            daemon.control("recheck")
            return daemon.report()
        look()
        yield look
