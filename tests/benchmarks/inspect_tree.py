"""`inspect FOLDER` beside `ldd -r` over the same files. It must be faster, in under 100 MB.

The folders are the arguments; by default, the CUDA toolkit's libraries. `ldd` runs the loader on each file, so name
only folders that you trust.
"""
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from harness.parts import toolkit_files
from harness.program import ENVIRONMENT, PROGRAM

ROUNDS = 5
MEMORY_LIMIT_MB = 100


def measure(command):
    """Median seconds, and the largest resident size in MB of the command or any process that it started."""
    seconds, memory = [], 0
    for _ in range(ROUNDS + 1):
        start = time.perf_counter()
        done = subprocess.run(["/usr/bin/time", "--quiet", "--format", "%M", *command], env=ENVIRONMENT,
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        seconds.append(time.perf_counter() - start)
        memory = max(memory, int(done.stderr.split()[-1]))
    return statistics.median(seconds[1:]), memory * 1024 / 1e6


def dynamic_files(folder):
    """The programs and libraries that `inspect` reads."""
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = set(subfolders) - {"stubs", "sysroot"}
        for file in (Path(parent, name) for name in names):
            if not file.is_symlink() and (".so" in file.name or os.access(file, os.X_OK)):
                with open(file, "rb") as stream:
                    if stream.read(5) == b"\x7fELF\x02":
                        yield file


def compare(folder):
    files = list(dynamic_files(folder))
    report = json.loads(subprocess.run([PROGRAM, "inspect", folder, "--format", "json"], env=ENVIRONMENT,
                                       capture_output=True).stdout)
    ours, our_memory = measure([PROGRAM, "inspect", folder])
    theirs, their_memory = measure(["ldd", "-r", *files])
    size = sum(file.stat().st_size for file in files)
    print(f"{folder}: {len(files)} files, {size / 1e9:.1f} GB; {report['status']}\n"
          f"  inspect {ours:7.3f} s {our_memory:5.0f} MB\n  ldd -r  {theirs:7.3f} s {their_memory:5.0f} MB")
    return report["status"] != "unknown" and ours < theirs and our_memory < MEMORY_LIMIT_MB


if __name__ == "__main__":
    toolkit = Path("/usr/local/cuda/lib64")
    folders = sys.argv[1:] or [toolkit if toolkit.is_dir() else toolkit_files("cuda12") / "lib"]
    sys.exit(not all([compare(folder) for folder in folders]))
