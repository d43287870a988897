"""The folder that is carried to a real GPU, on simulated ones."""
import json
import subprocess

import pytest

from harness.nvidia import gpu_address
from harness.parts import BUILD, REPOSITORY
from harness.program import ENVIRONMENT, report_of, unpacked
from harness.servers import free_port
from harness.simulated import Simulation

SMI = """#!/bin/sh
cat <<END
<?xml version="1.0" ?>
<nvidia_smi_log>
\t<gpu id="00000000:19:00.0">
\t\t<product_name>NVIDIA H100 80GB HBM3</product_name>
\t\t<serial>{serial}</serial>
\t\t<fb_memory_usage>
\t\t\t<total>81559 MiB</total>
\t\t</fb_memory_usage>
\t\t<bar1_memory_usage>
\t\t\t<total>131072 MiB</total>
\t\t</bar1_memory_usage>
\t\t<temperature>
\t\t\t<gpu_temp>{celsius} C</gpu_temp>
\t\t\t<memory_temp>N/A</memory_temp>
\t\t</temperature>
\t</gpu>
</nvidia_smi_log>
END
"""


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kit") / "a kit"
    subprocess.run([REPOSITORY / "scripts/hardware-kit", folder], env=ENVIRONMENT | {"ACCELVITALS_BUILD": str(BUILD)},
                   check=True)
    return folder


def run_kit(kit, node, **readings):
    """Its exit code, each step's outcome, and the folder of results."""
    smi = node.folder / "bin/nvidia-smi"
    smi.parent.mkdir()
    smi.write_text(SMI.format(**readings))
    smi.chmod(0o755)
    variables = {"PATH": f"{smi.parent}:{ENVIRONMENT['PATH']}", "KIT_PORT": str(free_port())}
    done = subprocess.run([kit / "run", "--load", "2s", "--root", node.root], cwd=node.folder, env=variables)
    [results] = node.folder.glob("results-*")
    summary = (results / "summary.txt").read_text().splitlines()
    heads = [line[3:].split(" (")[0] for line in summary if line.startswith("== ")]
    return done.returncode, dict(head.split(": ") for head in heads), results


def test_it_is_under_50_mb(kit):
    assert sum(file.stat().st_size for file in kit.rglob("*") if file.is_file()) < 50e6


def test_healthy_node(kit, node):
    gpus = Simulation(node).add_cupti().add_nccl().add_library("libcublas.so.12")
    node.write("etc/hostname", "secret-host\n")
    code, steps, results = run_kit(kit, node, serial=1650000000001, celsius=35)
    summary = (results / "summary.txt").read_text()
    assert steps.pop("trace_unprivileged") in ("ok", "skipped")
    assert (code, len(steps), set(steps.values())) == (0, 10, {"ok"}), summary
    for words in ("4 readings compared, 0 differ", "bare launch", "pattern test 3000.0 GB/s", "cuBLAS 5e-05 TFLOPS",
                  "bus bandwidth", "libnvidia-ptxjitcompiler", "field 230): 0", "1 processes", "the job alone: "):
        assert words in summary
    shared = summary + json.dumps(unpacked(results / "node.capture"))
    assert not [secret for secret in ("secret-host", "1650000000001", "GPU-5ea7") if secret in shared]
    report_of("replay", results / "node.capture").one(check="kernel", device=gpu_address(0), status="pass")
    assert not gpus.journal("breach")


def test_it_goes_on_past_failures(kit, node):
    Simulation(node, count=1, cuLaunchKernel=719)
    code, steps, results = run_kit(kit, node, serial=1650000000002, celsius=70)
    assert code == 1 and (steps["capture"], steps["readings"], steps["trace"]) == ("ok", "ok", "skipped")
    assert {steps[name] for name in ("check", "nvidia_smi", "deep", "load", "beside_a_job", "benchmarks")} == {"FAILED"}
    summary = (results / "summary.txt").read_text()
    assert "Cause" in summary and "cuLaunchKernel returned 719" in summary
    assert "serial differs" in summary and "ours 33, nvidia-smi 70 C" in summary and "16500" not in summary
