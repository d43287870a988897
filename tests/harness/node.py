"""A node's file tree for --root, with this machine's glibc and a real loader cache."""
import os
import shutil
import stat
import subprocess
import time
from pathlib import Path

from harness.parts import need_root

LIB = "usr/lib/x86_64-linux-gnu"
KERNEL = "6.8.0-45-generic"
UPTIME = 10 * 24 * 3600
C_RUNTIME = ["ld-linux-x86-64.so.2", "libc.so.6", "libm.so.6", "libdl.so.2", "librt.so.1", "libpthread.so.0",
             "libutil.so.1", "libgcc_s.so.1", "libstdc++.so.6"]


def link_or_copy(source, destination):
    try:
        os.link(source, destination)
    except OSError:
        shutil.copy(source, destination)


class Node:
    """An Ubuntu host with no accelerator. Paths are relative to its root."""

    def __init__(self, folder):
        self.folder = folder
        self.root = folder / "root"
        self.config = folder / "config.yaml"
        self.state = folder / "state"
        self.booted = int(time.time()) - UPTIME
        self.logged = 0
        self.journals = []  # files in which fakes note what was done to them
        self.write_all("etc", {"os-release": "ID=ubuntu\nID_LIKE=debian", "hostname": "gpu-017",
                               "ld.so.conf": "include /etc/ld.so.conf.d/*.conf", "ld.so.conf.d/system.conf": f"/{LIB}"})
        self.write_all("proc", {"sys/kernel/osrelease": KERNEL, "sys/kernel/random/boot_id": "first-boot",
                                "stat": f"btime {self.booted}", "uptime": f"{UPTIME}.00 0.00", "modules": "",
                                "devices": "Character devices:\n  1 mem\n\nBlock devices:"})
        self.write("dev/kmsg", "")
        self.link("lib", "usr/lib")
        self.link("lib64/ld-linux-x86-64.so.2", f"/{LIB}/ld-linux-x86-64.so.2")
        for name in C_RUNTIME:
            shutil.copy(f"/{LIB}/{name}", self.vacate(f"{LIB}/{name}"))
        self.add_process(1, "/usr/lib/systemd/systemd")
        self.add_pci("0000:00:00.0", vendor=0x8086, device=0x09A2, kind=0x060000)
        self.ldconfig()

    def remove(self, pattern):
        for path in list(self.root.glob(pattern)) if "*" in pattern else [self.root / pattern]:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)

    def vacate(self, path):
        """Makes room for a new file. Writing in place could change a hard-linked original."""
        self.remove(path)
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        return self.root / path

    def write(self, path, content, mode=0o644):
        file = self.vacate(path)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        file.chmod(mode)
        return file

    def write_all(self, folder, files):
        """One line in each file, as sysfs has it."""
        for name, value in files.items():
            self.write(f"{folder}/{name}", f"{value}\n")

    def link(self, path, target):
        self.vacate(path).symlink_to(target)

    def install(self, source, folder, pattern="*.so*"):
        for file in Path(source).glob(pattern):
            if file.is_symlink():
                self.link(f"{folder}/{file.name}", os.readlink(file))
            else:
                link_or_copy(file, self.vacate(f"{folder}/{file.name}"))

    def ldconfig(self):
        need_root()
        subprocess.run(["/sbin/ldconfig", "-X", "-r", self.root], check=True, stderr=subprocess.DEVNULL)

    def search_first(self, folder):
        """Puts a folder in the loader cache, ahead of the system's."""
        self.write(f"etc/ld.so.conf.d/00-{Path(folder).name}.conf", f"/{folder}\n")
        self.ldconfig()

    def become(self, distribution):
        """'debian', 'rhel', 'sles' or another ID of os-release."""
        like = {"rhel": "fedora", "rocky": "rhel centos fedora", "sles": "suse"}.get(distribution, "")
        self.write("etc/os-release", f'ID="{distribution}"\nID_LIKE="{like}"\n')
        return self

    def become_container(self):
        """It keeps the host's /proc and /sys, but has no kernel files and no init system."""
        for path in ("usr/lib/modules", "usr/lib/firmware", "boot"):
            self.remove(path)
        self.write(".dockerenv", "")
        self.add_process(1, "/usr/bin/sleep")
        return self

    def record_packages(self, packages, status="installed"):
        """Adds {name: version} to dpkg's database."""
        file = self.root / "var/lib/dpkg/status"
        entries = (f"Package: {name}\nStatus: install ok {status}\nVersion: {version}\nDescription: a\n b\n\n"
                   for name, version in packages.items())
        self.write("var/lib/dpkg/status", (file.read_text() if file.exists() else "") + "".join(entries))

    def add_process(self, pid, program):
        self.write(f"proc/{pid}/comm", Path(program).name[:15] + "\n")
        self.link(f"proc/{pid}/exe", program)

    def add_pci(self, address, vendor, device, kind, driver=None):
        folder = f"sys/devices/pci0000:00/{address}"
        self.write_all(folder, {"vendor": f"{vendor:#06x}", "device": f"{device:#06x}", "class": f"{kind:#08x}"})
        self.write(f"{folder}/config", (device << 16 | vendor).to_bytes(64, "little"))
        self.link(f"sys/bus/pci/devices/{address}", f"../../../devices/pci0000:00/{address}")
        if driver:
            self.bind(address, driver)
        return folder

    def bind(self, address, driver):
        (self.root / "sys/bus/pci/drivers" / driver).mkdir(parents=True, exist_ok=True)
        self.link(f"sys/devices/pci0000:00/{address}/driver", f"../../../bus/pci/drivers/{driver}")

    def add_device(self, path, major, minor, mode=0o666):
        need_root()
        os.mknod(self.vacate(path), stat.S_IFCHR, os.makedev(major, minor))
        os.chmod(self.root / path, mode)

    def log(self, *messages, seconds_ago=60, priority=3):
        """Appends records as /dev/kmsg gives them."""
        with open(self.root / "dev/kmsg", "a") as file:
            for message in messages:
                escaped = message.replace("\n", "\\x0a")
                file.write(f"{priority},{self.logged},{(UPTIME - seconds_ago) * 10**6 + self.logged},-;{escaped}\n")
                self.logged += 1

    def reboot(self):
        self.write("proc/sys/kernel/random/boot_id", f"boot-{time.monotonic_ns()}\n")
        self.write("dev/kmsg", "")
        self.logged = 0

    def script(self, body, name="probe.sh"):
        """A site's script. It lies outside the root, as the config does."""
        file = self.folder / name
        file.write_text(f"#!/bin/sh\n{body}\n")
        file.chmod(0o755)
        return file
