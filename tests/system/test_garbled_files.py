"""A seeded fuzz of what the probes read in /proc, sysfs and the kernel log. FUZZ_ROUNDS and FUZZ_SEED change it."""
import os
import random

from harness.nvidia import add_gpus, gpu_address
from harness.program import check
from harness.rdma import Adapter, set_routes

ODD = [b"", b"\n", b"-1", b"0x", b"9" * 30, b"18446744073709551615", b"9223372036854775807", b"2147483648", b"N/A",
       b"\xff\xfe", b"\0", b":", b",", b" ", b"(", b"1e999", b"nan", b".", b"x" * 70_000]


def garbled(valid, chance):
    data = bytearray(valid)
    for _ in range(chance.randint(1, 4)):
        start = chance.randint(0, len(data))
        end = start + chance.choice([0, 1, 3, 10, len(data)])
        data[start:end] = chance.choice([*ODD, chance.randbytes(4), valid[chance.randint(0, len(valid)):]])
    return chance.choice(ODD) if chance.random() < 0.2 else bytes(data)


def test_garbled_files_crash_no_probe(node):
    add_gpus(node)
    Adapter(node, "mlx5_0", "0000:0c:00.0").add_verbs_node(0)
    Adapter(node, "mlx5_1", "0000:0d:00.0", interface="eth1").add_verbs_node(1)
    set_routes(node, ("eth0", "0.0.0.0/0", 0), ("eth1", "192.0.2.0/24", 0))
    gpu = gpu_address(0)
    node.log(f"NVRM: Xid (PCI:{gpu[:-2]}): 48, pid=7, name=job, An uncorrectable double bit error",
             f"NVRM: Xid (PCI:{gpu[:-2]}): 154, GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset)",
             f"NVRM: GPU {gpu}: GPU has fallen off the bus.",
             f"NVRM: GPU {gpu}: RmInitAdapter failed! (0x62:0x40:2015)",
             "nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 20034, Fatal, Link 30 LTSSM Fault Up",
             "mlx5_core 0000:0c:00.0: poll_health:971:(pid 0): device's health compromised")
    files = sorted(file for folder in ("proc", "sys") for file in (node.root / folder).rglob("*") if file.is_file())
    valid = {file: file.read_bytes() for file in [*files, node.root / "dev/kmsg"] if not file.is_symlink()}
    chance = random.Random(int(os.environ.get("FUZZ_SEED", 1)))
    outcomes = set()
    for _ in range(int(os.environ.get("FUZZ_ROUNDS", 60))):
        chosen = {*chance.sample(list(valid), len(valid) // 8), node.root / "dev/kmsg"}
        for file, content in valid.items():
            file.write_bytes(garbled(content, chance) if file in chosen else content)
        report = check(node, "driver", "rdma", "rdma_link", "kernel_log")
        assert not report.find(status="unknown"), str(report)
        outcomes.add(str(report))
    assert len(outcomes) > 1
