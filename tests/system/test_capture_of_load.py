"""`capture --deep` and `--load`, and their replays."""
import json

import pytest

from harness.nvidia import gpu_address
from harness.program import Report, capture, report_of, serve, unpacked
from harness.simulated import Simulation

DEEP, LOAD = ["--deep", "--budget=2m"], ["--load=3s", "--budget=2m"]


@pytest.mark.parametrize("test, fault, reason", [
    (DEEP, {}, None), (DEEP, {"processes": 1}, "not_covered"), (DEEP, {"damages": "peer_copy"}, "peer_copy_corrupt"),
    (LOAD, {}, None), (LOAD, {"bad_sm": 1}, "wrong_result"), (LOAD, {"heats_by": 80, "heat_up_ms": 1}, "overheated"),
    (LOAD, {"damages": "all_reduce"}, "peer_copy_corrupt"), (LOAD, {"loaded.slowdown": 0x88}, "power_brake")])
def test_the_replay_gives_the_report_of_the_test(node, test, fault, reason):
    Simulation(node, mflops=20).add_nccl().set(1, **fault)
    file = capture(node, "cuda", "gpu", config="probes: {gpu: {slowdown_for: 500ms}}", more=test)
    live, replayed = Report(unpacked(file)["report"]), report_of("replay", file)
    assert (replayed.cause or {}).get("reason") == reason
    # A live report has a failure in the place of the moment when it was found.
    assert replayed.status == live.status and sorted(replayed.timeless(), key=str) == sorted(live.timeless(), key=str)


def test_a_load_is_judged_anew_and_no_daemon_hears_of_it(node):
    Simulation(node, mflops=20).add_nccl()
    file = capture(node, "cuda", more=[*LOAD, "--anonymize"])
    assert unpacked(file)["capture_format"] == 2 and str(node.root) not in json.dumps(unpacked(file))
    report_of("replay", file).is_clean().one(check="load", device=gpu_address(0), status="pass")
    with serve(node, "cuda") as daemon:
        daemon.wait_until_ready()
        stricter = node.write("stricter.yaml", f"expect: {{load_tflops: 900}}\nstate_dir: {node.state}")
        report_of("replay", file, "--config", stricter).blames("speed_below_floor", "900 TFLOPS")
        daemon.report().is_clean()


def test_a_plain_capture_keeps_the_format_that_earlier_releases_read(node):
    Simulation(node)
    assert unpacked(capture(node, "cuda"))["capture_format"] == 1
