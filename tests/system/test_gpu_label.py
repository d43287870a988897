"""The tests that wait for a real GPU must be able to pass, fail and skip."""
import subprocess

import pytest

from harness.parts import REPOSITORY
from harness.program import ENVIRONMENT, PROGRAM
from harness.simulated import Simulation


def run_check(name, node):
    return subprocess.run([REPOSITORY / "tests/gpu/run-check", name, PROGRAM, "--root", node.root],
                          env={**ENVIRONMENT, "LOAD_TIME": "1s"}, check=False).returncode


@pytest.mark.parametrize("name, fault", [
    ("kernel", {"processes": 1}), ("deep", {"flipped_byte": 1_100_000}), ("trace", {"trace": "nothing"}),
    ("load", {"bad_sm": 1}), ("nvml", {"ecc_uncorrected": 1})])
def test_run_check(node, name, fault):
    assert run_check(name, node) == 77
    gpus = Simulation(node, count=1).add_cupti()
    assert run_check(name, node) == 0
    gpus.set(**fault)
    assert run_check(name, node) == 1
