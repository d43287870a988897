"""The gpu probe's readings that are only exported, on a simulated NVML."""
import re

import pytest

from harness.nvidia import gpu_address
from harness.parts import REPOSITORY
from harness.program import check, measure
from harness.simulated import Simulation

FIELDS = {"gpu_memory_temperature_celsius", "gpu_energy_joules_total", "gpu_throttled_seconds_total"}
FIELD_SETTINGS = ("memory_celsius", "millijoules", "power_throttle_ns", "thermal_throttle_ns")


def families(node):
    return {name.split("{")[0] for name in measure(node, "gpu")}


def test_readings_are_in_base_units(node):
    Simulation(node, count=1, sm_mhz=1410, slowdown=0x1 | 0x4 | 0x40, power_throttle_ns=7_500_000_000,
               thermal_throttle_ns=250_000_000, pcie_current_generation=1, remap_failed=1, used_mib=79)
    series = {re.sub(f'device="{gpu_address(0)}",?', "", name): value for name, value in measure(node, "gpu").items()}
    assert series.items() >= {
        'gpu_clock_hertz{clock="sm"}': 1410e6, 'gpu_clock_hertz{clock="memory"}': 2619e6,
        "gpu_memory_temperature_celsius{}": 41, "gpu_energy_joules_total{}": 9_000_000_000.5,
        'gpu_throttled_seconds_total{reason="sw_power_cap"}': 7.5,
        'gpu_throttled_seconds_total{reason="sw_thermal_slowdown"}': 0.25,
        'gpu_throttled{reason="sw_power_cap"}': 1, 'gpu_throttled{reason="hw_thermal_slowdown"}': 1,
        'gpu_throttled{reason="hw_slowdown"}': 0, 'gpu_throttled{reason="sw_thermal_slowdown"}': 0,
        'gpu_throttled{reason="hw_power_brake_slowdown"}': 0,
        "gpu_pcie_link_generation{}": 1, "gpu_pcie_link_max_generation{}": 5,
        "gpu_row_remap_failed{}": 1, "gpu_memory_free_bytes{}": 81000 << 20}.items()


@pytest.mark.parametrize("settings, absent", [
    ({"sm_mhz": None, "memory_mhz": None}, {"gpu_clock_hertz"}),
    ({"nvmlDeviceGetClockInfo": 999}, {"gpu_clock_hertz"}), ({"nvmlDeviceGetClockInfo": 4}, {"gpu_clock_hertz"}),
    (dict.fromkeys(FIELD_SETTINGS), FIELDS), ({f"{name}_error": 999 for name in FIELD_SETTINGS}, FIELDS),
    ({"memory_celsius": 0}, {"gpu_memory_temperature_celsius"})])
def test_a_missing_reading_gives_no_series_and_no_finding(node, settings, absent):
    gpus = Simulation(node, count=1)
    before, findings = families(node), check(node, "gpu").is_clean().timeless()
    gpus.set(**settings)
    assert before - families(node) == absent
    assert check(node, "gpu").timeless() == findings


def test_the_table_of_dcgm_names_holds_only_real_metrics(node):
    Simulation(node, count=1, retired_single=0)
    named = set(re.findall(r"(?:`|accelvitals_)(gpu_\w+)", (REPOSITORY / "docs/dcgm.md").read_text()))
    assert named - families(node) == {"gpu_job_info"}  # no job runs here
