"""Real mounts, sound and dead, in a mount namespace of their own.

Run as a program, this file holds the namespace and serves its FUSE mounts. It ends when its standard input closes,
which also happens if the tests are killed. The kernel then releases every process that waits for one of them.
"""
import contextlib
import ctypes
import errno
import json
import os
import stat
import struct
import subprocess
import sys
import threading
import time
from pathlib import Path

LOOKUP, FORGET, GETATTR, OPEN, READ, STATFS, INIT, INTERRUPT, BATCH_FORGET = 1, 2, 3, 14, 15, 17, 26, 36, 42
MS_BIND, MNT_DETACH = 4096, 2


def serve_fuse(device, version, delay):
    """A folder with one file, version.txt. The first answer takes `delay` seconds; with None, no answer comes."""
    def attributes(inode):
        mode = stat.S_IFDIR | 0o755 if inode == 1 else stat.S_IFREG | 0o644
        return struct.pack("6Q10I", inode, len(version), 1, 0, 0, 0, 0, 0, 0, mode, 1, 0, 0, 0, 4096, 0)

    with contextlib.suppress(OSError):
        while request := os.read(device, 1 << 20):
            _, operation, unique, inode = struct.unpack_from("IIQQ", request)
            if operation in (FORGET, BATCH_FORGET, INTERRUPT) or (operation != INIT and delay is None):
                continue
            if operation != INIT:
                time.sleep(delay)
                delay = 0
            body = {INIT: struct.pack("4I2HI", 7, 22, 0, 0, 0, 0, 4096), GETATTR: bytes(16) + attributes(inode),
                    STATFS: bytes(80), OPEN: bytes(16), READ: version.encode()}.get(operation)
            if operation == LOOKUP and request[40:] == b"version.txt\0":
                body = struct.pack("Q32x", 2) + attributes(2)
            error = 0 if body else errno.ENOENT if operation == LOOKUP else errno.ENOSYS
            os.write(device, struct.pack("IiQ", 16 + len(body or b""), -error, unique) + (body or b""))


def hold_namespace():
    libc = ctypes.CDLL(None, use_errno=True)
    print(flush=True)
    for line in sys.stdin:
        kind, point, *more = json.loads(line)
        if kind == "unmount":
            result = libc.umount2(point.encode(), MNT_DETACH)
        elif kind == "bind":
            result = libc.mount(more[0].encode(), point.encode(), None, MS_BIND, None)
        else:
            device = os.open("/dev/fuse", os.O_RDWR)
            options = f"fd={device},rootmode=40000,user_id=0,group_id=0"
            result = libc.mount(b"server:/apps", point.encode(), b"fuse.test", 0, options.encode())
            if kind == "served":
                threading.Thread(target=serve_fuse, args=(device, *more), daemon=True).start()
            if kind == "disconnected":
                os.close(device)
        print(os.strerror(ctypes.get_errno()) if result else "", flush=True)


class Mounts:
    """Paths are relative to the node's root. Only a program that is started with `prefix` sees the mounts."""

    def __init__(self, node, holder):
        self.node = node
        self.holder = holder
        assert holder.stdout.readline() == "\n"
        self.prefix = ["nsenter", f"--mount=/proc/{holder.pid}/ns/mnt"]

    def ask(self, kind, path, *more):
        point = self.node.root / path
        if not point.exists():
            point.mkdir(parents=True)
        print(json.dumps([kind, str(point), *more]), file=self.holder.stdin, flush=True)
        assert self.holder.stdout.readline() == "\n"

    def dead(self, path):
        """A caller waits until it is killed."""
        self.ask("dead", path)

    def stuck(self, path):
        """A caller waits, and cannot be killed."""
        self.ask("served", path, "", None)

    def disconnected(self, path):
        """Every call fails."""
        self.ask("disconnected", path)

    def toolkit(self, path, release, delay=0):
        self.ask("served", path, f"CUDA Version {release}.89\n", delay)

    def bind(self, source, path):
        self.ask("bind", path, str(source))

    def unmount(self, path):
        self.ask("unmount", path)

    def processes_named(self, start):
        namespace = os.readlink(f"/proc/{self.holder.pid}/ns/mnt")
        found = set()
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (process / "comm").read_text().startswith(start) and os.readlink(process / "ns/mnt") == namespace:
                    found.add(process.name)
        return found


@contextlib.contextmanager
def mount_namespace(node):
    with subprocess.Popen(["unshare", "--mount", "--propagation=private", sys.executable, "-I", "-B", __file__],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        yield Mounts(node, holder)


if __name__ == "__main__":
    hold_namespace()
