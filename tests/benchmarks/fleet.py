"""The time and memory of `fleet` on 1,000 loopback endpoints. Every 20th is silent, the last one among them."""
import json
import resource
import time

from benchmarks._bench import Budgets
from harness.endpoints import endpoints, http_reply
from harness.program import run

TIMEOUT = 5


def main():
    files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (files, files))
    healthy, broken = (run("demo", scene, "--format=json").stdout for scene in ("healthy", "upgrade"))
    fit, unfit = http_reply(healthy), http_reply(broken, 503)
    with endpoints([None if index % 20 == 19 else unfit if index % 20 == 0 else fit for index in range(1000)]) as hosts:
        start = time.monotonic()
        done = run("fleet", *hosts, f"--timeout={TIMEOUT}s", "--format=json", prefix=["/usr/bin/time", "-f", "%M"])
        seconds = time.monotonic() - start
    sizes = {group["status"]: len(group["nodes"]) for group in json.loads(done.stdout)["groups"]}
    assert sizes == {"pass": 900, "fail": 50, "unknown": 50}, sizes
    megabytes = int(done.stderr.split()[-1]) * 1024 / 10**6
    budgets = Budgets()
    budgets.show("1,000 endpoints, 50 silent", f"{seconds:.2f} s; a report has {len(healthy) / 1000:.0f} KB",
                 f"under {TIMEOUT + 2} s", seconds < TIMEOUT + 2)
    budgets.show("peak memory", f"{megabytes:.0f} MB", "under 100 MB", megabytes < 100)
    budgets.exit()


if __name__ == "__main__":
    main()
