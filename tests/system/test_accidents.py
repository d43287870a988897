"""No interruption or accident loses a failure."""
import contextlib
import json
import os
import shutil
import signal
import subprocess

import pytest

from harness.load import load, running_load
from harness.nvidia import gpu_address
from harness.program import capture, check, eventually, serve
from harness.simulated import Simulation

SECOND = gpu_address(1)
BOARD = "sys/class/dmi/id/product_uuid"


def rechecked(daemon):
    daemon.control("recheck")
    return daemon.report()


def find_a_wrong_result(node, gpus, before=lambda: None):
    with serve(node, "cuda") as daemon:
        rechecked(daemon).is_clean()
        before()
        gpus.set(1, faulty_thread=5)
        rechecked(daemon).blames("wrong_result")
    gpus.set(1, faulty_thread=None)


def report_after_a_restart(node):
    with serve(node, "cuda") as daemon:
        return rechecked(daemon)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
@pytest.mark.parametrize("fault, reason", [({"bad_sm": 1}, "wrong_result"), ({"cuLaunchKernel": 719}, "kernel_failed")])
def test_what_a_load_has_found_outlasts_the_command(node, ending, fault, reason):
    gpus = Simulation(node, mflops=20)
    with serve(node, "cuda") as daemon:
        rechecked(daemon)
        with running_load(node, more=["--state-dir", node.state]) as test:
            gpus.set(1, **fault)
            test.wait_until_it_says("1 stopped after a fault")
            gpus.set(1, **dict.fromkeys(fault))
            test.process.send_signal(ending)
            assert test.process.wait(60) == (-ending if ending == signal.SIGKILL else 1)
        rechecked(daemon).blames(reason, device=SECOND)


def test_a_crash_under_load_gets_no_second_try(node):
    gpus = Simulation(node, mflops=20)
    with serve(node, "cuda") as daemon:
        rechecked(daemon)
        with running_load(node, more=["--state-dir", node.state]) as test:
            gpus.set(1, cuLaunchKernel="crash")
            test.report().blames("driver_crashed")
        assert test.progress.read_text().count("self-test") <= 1
        gpus.set(1, cuLaunchKernel=None)
        rechecked(daemon).blames("driver_crashed", "--load 1h")


def test_only_as_long_a_load_ends_what_one_found(node):
    gpus = Simulation(node, mflops=20)
    with serve(node, "cuda") as daemon:
        rechecked(daemon)
        gpus.set(1, heats_by=70, heat_up_ms=1000)
        load(node, seconds=6, more=["--state-dir", node.state]).blames("overheated", "--load 6s")
        gpus.set(1, heats_by=0)
        load(node, seconds=3, more=["--state-dir", node.state])
        rechecked(daemon).blames("overheated")


def test_an_all_reduce_without_the_bad_gpu_ends_nothing(node):
    gpus = Simulation(node, count=3, mflops=20).add_nccl().set(2, damages="all_reduce")
    with serve(node, "cuda") as daemon:
        rechecked(daemon)
        load(node, seconds=1, more=["--state-dir", node.state]).blames("peer_copy_corrupt")
        gpus.set(2, processes=1)
        load(node, seconds=1, more=["--state-dir", node.state])
        rechecked(daemon).blames("peer_copy_corrupt")
        gpus.set(2, processes=0, damages=None)
        load(node, seconds=1, more=["--state-dir", node.state])
        rechecked(daemon).is_clean()


@pytest.mark.parametrize("command", [check, capture])
def test_any_command_gives_a_wrong_result_to_the_daemon(node, command):
    gpus = Simulation(node)
    with serve(node, "cuda") as daemon:
        rechecked(daemon).is_clean()
        gpus.set(1, faulty_thread=5)
        command(node, "cuda", more=["--state-dir", node.state])
        gpus.set(1, faulty_thread=None)
        rechecked(daemon).blames("wrong_result", device=SECOND)


def test_a_wrong_result_is_stored_while_another_gpu_still_hangs(node):
    gpus = Simulation(node).set(0, cuLaunchKernel="hang").set(1, faulty_thread=5)
    with serve(node, "cuda", config="probes: {cuda: {timeout: 1h}}") as daemon:
        daemon.wait_for(reason="wrong_result")
        file = node.state / "state.json"
        eventually(lambda: file.exists() and "wrong_result" in file.read_text())
        daemon.process.kill()
    gpus.set(0, cuLaunchKernel=None).set(1, faulty_thread=None)
    report_after_a_restart(node).blames("wrong_result", device=SECOND)


@pytest.mark.parametrize("damage", [lambda file: os.truncate(file, 100), os.remove], ids=["cut", "gone"])
@pytest.mark.parametrize("name", ["state.json", "state.spare"])
def test_one_damaged_file_loses_no_hold(node, name, damage):
    find_a_wrong_result(node, Simulation(node))
    damage(node.state / name)
    report = report_after_a_restart(node)
    assert report.blames("wrong_result") and not report.document["findings"]


def test_a_full_disk_loses_no_hold(node):
    def fill():
        with contextlib.suppress(OSError):
            (node.state / "filler").write_bytes(bytes(4 << 20))

    node.state.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m,mode=755", "state", node.state], check=True)
    try:
        find_a_wrong_result(node, Simulation(node), before=fill)
        assert "wrong_result" not in (node.state / "state.json").read_text()
        report_after_a_restart(node).blames("wrong_result")
    finally:
        subprocess.run(["umount", node.state], check=True)


@pytest.mark.parametrize("has_its_cards", [True, False], ids=["new mainboard", "cloned disk"])
def test_holds_go_with_the_card_to_another_machine(node, has_its_cards):
    gpus = Simulation(node)
    node.write(BOARD, "4c4c4544-0000-1000-8000-000000000001\n")
    find_a_wrong_result(node, gpus)
    earlier = shutil.copytree(node.state, node.folder / "earlier", ignore=shutil.ignore_patterns("*.sock"))
    node.write(BOARD, "4c4c4544-0000-1000-8000-000000000002\n")
    node.reboot()
    if not has_its_cards:
        gpus.set(1, uuid="new", serial="1650000000999")
    for _ in range(2):
        assert report_after_a_restart(node).status == ("fail" if has_its_cards else "pass")
    for name in ("state.json", "history.jsonl"):
        assert (node.state / f"{name}.other-machine").read_bytes() == (earlier / name).read_bytes()
    assert json.loads((earlier / "state.json").read_text())["machine"]["firmware"]
